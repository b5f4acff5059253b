"""Rules that reduce a question to smaller ones, often by putting new variables in place of its own."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sympy import Basic, S

from exactlearn.errors import NoClosedForm
from exactlearn.model.context import Context
from exactlearn.model.derivation import Derivation, Step
from exactlearn.model.laws.base import Distribution
from exactlearn.model.queries import Binder, Known, KnownTwin
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.model.working import Aside, Working

from ..agreement import agree
from .base import Move

if TYPE_CHECKING:
    from ..search import Search


@dataclass
class Workspace:
    """What a rule may use, and what it adds to its step."""

    context: Context
    ask: Callable[[Basic], Any]  # the value of a smaller question, which becomes a premise
    asides: list[Aside] = field(default_factory=list)
    required: list[Basic] = field(default_factory=list)  # for the quantity to exist
    restrictions: list[Basic] = field(default_factory=list)  # for the rule's formula alone


class Reduction(Move):
    """A theorem that may use the conditions and the answers to smaller questions.

    It is checked by reducing the question again, with the step's own premises as those answers.
    """

    def __init__(self, asides: tuple[Aside, ...] = ()) -> None:
        self.asides = asides

    @classmethod
    def reduce(cls, expr: Any, work: Workspace) -> Basic | None:
        """The right side, or None if the rule does not fit."""
        raise NotImplementedError

    @classmethod
    def attempt(cls, expr: Any, search: Search) -> Step | None:
        premises: dict[Basic, Derivation] = {}

        def ask(query: Basic) -> Basic:
            premises[query] = search.derive(query)
            return premises[query].value

        if (right := cls.reduce(expr, work := Workspace(search.context, ask))) is None:
            return None
        for condition in work.required:
            search.context.require(condition)
        for condition in work.restrictions:
            search.context.restrict(condition)
        hypotheses = (*work.required, *work.restrictions)
        return Step(expr, "=", right, cls(tuple(work.asides)), hypotheses, tuple(premises.values()))

    def working(self, step: Step) -> Working:
        return Working(before=self.asides)

    def check(self, step: Step, context: Context) -> bool:
        values = {premise.query: premise.value for premise in step.premises}

        def ask(query: Basic) -> Basic:
            if query not in values:
                raise NoClosedForm(f"the step does not show {query}")
            return values[query]

        def follows(known: Context) -> bool:
            try:
                right = self.reduce(step.left, work := Workspace(known, ask))
            except NoClosedForm:
                return False
            is_granted = all(map(context.grants, (*work.required, *work.restrictions)))
            return right is not None and is_granted and agree(right, step.right, context)

        # Later steps add conditions, so this one may have been taken under some of the first.
        earlier = (Context(context.conditions[:k]) for k in reversed(range(len(context.conditions))))
        return isinstance(step.left, self.applies_to) and (follows(context) or any(map(follows, earlier)))


class FreshVariables:
    """Makes bound variables, under names that the question does not use or has `released`."""

    def __init__(self, question: Binder, released: Iterable[Seal] = ()) -> None:
        self.scope = question.scope
        kept = set(question.bound).difference(released)
        self.used = {name for source in question.bound for name in str(source).split()}
        self.reusable = self.used.difference(*(str(source).split() for source in kept))
        self.used |= set(map(str, question.free_symbols))

    def _name(self, wanted: str) -> str:
        if not wanted or wanted in self.used - self.reusable:
            spare = (*"WVUTRQ", *(f"W_{i}" for i in range(1, len(self.used) + 2)))
            wanted = next(name for name in spare if name not in self.used)
        self.reusable.discard(wanted)
        self.used.add(wanted)
        return wanted

    def draw(self, law: Distribution, *wanted: str) -> tuple[RandomVariable, ...]:
        return Seal(tuple(map(self._name, wanted or [""])), law, self.scope, "derived").variables


def restated(
    question: Binder, replace: Callable[[Basic], Basic], given: Iterable[Basic] | None = None
) -> Basic:
    """The question with its bound side rewritten, under its own conditions or those `given`."""
    items = (
        (KnownTwin if item.is_twin else Known).make(replace(item.bound), item.value)
        if isinstance(item, Known)
        else replace(item)
        for item in (question.given if given is None else given)
    )
    return question.ask(
        type(question), replace(question.body), (item for item in items if item is not S.true)
    )
