"""The record of how a value was found."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from sympy import Basic, S

from exactlearn.model import upward
from exactlearn.model.working import Aside

if TYPE_CHECKING:
    from .rule import Rule


class Style(TypedDict, total=False):
    detail: Literal["answer", "steps", "working"]
    numbers: Literal["auto", "decimals", "fractions"]
    digits: int
    places: int
    notation: str
    model: bool
    full: bool


def composed(relations: Iterable[str]) -> str | None:
    """The relation between the ends of a chain; None if its steps point both ways."""
    signs = set(relations) - {"="}
    if not signs:
        return "="
    return next((min(signs, key=len) for way in ({"<", "<="}, {">", ">="}) if signs <= way), None)


@dataclass(frozen=True)
class Step:
    """`left relation right`, by a rule, from hypotheses on the parameters and from earlier results.

    A deduction is the step `claim = true`, or `claim = false`.
    """

    left: Basic
    relation: str
    right: Basic
    rule: Rule
    hypotheses: tuple[Basic, ...] = ()
    premises: tuple[Derivation, ...] = ()
    conditions: tuple[Basic, ...] | None = None  # that it was taken under, if not all of its derivation's
    asides: tuple[Aside, ...] = ()  # for the reader alone

    def proves(self, claim: Basic, value: Basic = S.true) -> bool:
        """Whether a premise gives the claim this truth value."""
        return any(premise.query == claim and premise.value is value for premise in self.premises)

    @property
    def found(self) -> dict[Basic, Basic]:
        """The value of each premise's query."""
        return {premise.query: premise.value for premise in self.premises}


@dataclass(frozen=True, repr=False, eq=False)
class Derivation:
    """A chain of steps from a query to its value, which holds wherever the conditions do.

    The query may be a claim, whose value is true or false. The steps of a true relation may then run
    from one of its sides to the other.
    """

    query: Basic
    steps: tuple[Step, ...]
    value: Basic
    conditions: tuple[Basic, ...] = ()
    decimals: int = 0  # the most decimal places that the user wrote in the model's laws
    case: tuple[Basic, ...] = ()  # for a premise, those of its conditions that pick it out

    @property
    def relation(self) -> str | None:
        """How the query stands to the value."""
        return "=" if self.runs_between_sides else composed(step.relation for step in self.steps)

    @property
    def runs_between_sides(self) -> bool:
        return self.query.is_Relational and bool(self.steps) and self.steps[0].left != self.query

    def verify(self) -> bool:
        """Whether the steps meet, each holds by its rule, and no check by other means disagrees."""
        return upward.evidence(self) is not None

    def evidence(self) -> frozenset[str]:
        """The kinds of check that `verify()` rests on, or none if it fails.

        They are "enumeration", "algebra", "solver", "numerical", "simulation", and "theorem" for a trusted
        rule that was only applied again.
        """
        return upward.evidence(self) or frozenset()

    def latex(self, **style: Unpack[Style]) -> str:
        r"""The derivation as LaTeX for the body of a document that loads amsmath and amssymb.

        `detail` is "answer", "steps" (the main chain) or "working" (with lemmas, tables and arithmetic).
        `numbers` is "auto", "decimals" or "fractions". The answer is rounded to `digits` significant digits
        or to decimal `places`. `notation` gives examples to follow, such as r"\mathbb{E}(X), \Pr[A]".
        `model=False` leaves out the opening sentence, and `full=True` gives a long answer unabridged.
        """
        return upward.render().latex(self, **style)

    def markdown(self, **style: Unpack[Style]) -> str:
        """The derivation as Markdown with dollar-sign mathematics. The options are those of `latex`."""
        return upward.render().markdown(self, **style)

    def text(self, **style: Unpack[Style]) -> str:
        """The derivation for a terminal. The options are those of `latex`."""
        return upward.render().text(self, **style)

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()
