"""One relation between terms, with what it may assume, as a question for the library's judge of steps."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from sympy import And, Basic, Indexed, MatrixBase, MatrixSymbol, Symbol
from sympy.polys.polyerrors import BasePolynomialError

from exactlearn.engine import Search
from exactlearn.errors import ExactLearnError
from exactlearn.limits.budget import seconds_of
from exactlearn.limits.guard import within
from exactlearn.model.context import Context
from exactlearn.model.reading import protect
from exactlearn.proof.steps.instances import Instance
from exactlearn.proof.steps.search import Judge, note_general

from ..formulas import Unreadable
from ..judging.numeric import shown
from .derivatives import with_dependence
from .expressions import Expressions
from .names import Independence
from .shapes import LAYOUT, ROWS, Size, Typing, size_of, slots_of, typings
from .terms import ONE, ZERO, Term, free_keys, letter, replaced_at, subterms, untyped
from .usage import Usage

Answer = TypeVar("Answer")
Trial = tuple[dict[Any, Any], bool]  # an instance, and whether the claim holds there

_QUICK_SECONDS, _TRIAL_SECONDS, _FULL_SECONDS = 0.3, 0.4, 1.0
_TRIALS, _ENOUGH_TRIALS = 10, 5
_MOST_TYPINGS = 5
MISFIT = "its shapes do not fit, however its names are typed"
_MOST_SHOWN = 8
_COUNTS = [letter(stem) for stem in "nNmMKdpk"]
# SymPy's own ways of giving up on a formula that nobody foresaw.
FAILURES = (
    ExactLearnError,
    ArithmeticError,
    TypeError,
    ValueError,
    NotImplementedError,
    RecursionError,
    AttributeError,
    LookupError,
    BasePolynomialError,
)


class Relation(NamedTuple):
    left: Term
    sign: str
    right: Term


def attempt(seconds: float, work: Callable[[], Answer]) -> Answer | None:
    try:
        return within(seconds_of(seconds), work)
    except FAILURES:
        return None


def _unshared(left: Sequence[Term], right: Sequence[Term]) -> tuple[list[Term], list[Term]]:
    rest = list(right)
    plain = list(map(untyped, right))
    own = []
    for part in left:
        if (key := untyped(part)) in plain and key != ZERO:
            del rest[plain.index(key)], plain[plain.index(key)]
        else:
            own.append(part)
    return own, rest


def essence(left: Term, right: Term) -> tuple[Term, Term]:
    """An equation that says the same, without the terms and the scalar factors that its sides share."""
    if left.op != right.op or (left.shape is None) != (right.shape is None):
        return left, right
    if left.op == "add" or (
        left.op == "multiply" and not any(arg.shape for side in (left, right) for arg in side.args)
    ):
        rests = _unshared(left.args, right.args)
        empty = ZERO._replace(shape=left.shape) if left.op == "add" else ONE
        one, other = (
            rest[0] if len(rest) == 1 else left.with_args(rest) if rest else empty for rest in rests
        )
        return essence(one, other) if len(rests[0]) == len(rests[1]) == 1 else (one, other)
    differing = [
        at
        for at, pair in enumerate(zip(left.args, right.args, strict=False))
        if untyped(pair[0]) != untyped(pair[1])
    ]
    if len(differing) != 1 or left.label != right.label or len(left.args) != len(right.args):
        return left, right
    place = differing[0]
    if (left.args[place].shape is None) != (right.args[place].shape is None) or left.args[place].shape:
        return left, right
    if left.op in ("negative", "divide") or (left.op == "function" and left.label in ("exp", "log")):
        return essence(left.args[place], right.args[place])
    if (
        place == 1
        and (left.op == "integral" or left.label == "sum")
        and left.args[1].op == right.args[1].op == "add"
    ):
        bodies = (
            left.args[1].with_args(rest) if rest else ZERO
            for rest in _unshared(left.args[1].args, right.args[1].args)
        )
        return replaced_at(left, (1,), next(bodies)), replaced_at(right, (1,), next(bodies))
    return left, right


class Typed:
    """The question under one typing of its names."""

    def __init__(
        self, question: Question, typing: Typing, terms: Sequence[Term], is_whole: bool = False
    ) -> None:
        self.question, self.terms = question, terms
        groups = [
            typing.groups[0] if is_whole or question.claim.sign != "=" else essence(*typing.groups[0]),
            *typing.groups[1:],
        ]
        build = Expressions(typing, terms, question.usage, question.independence)
        signs = (relation.sign for relation in (question.claim, *question.given))
        claim, *given = (build.relation(a, sign, b) for (a, b), sign in zip(groups, signs, strict=True))
        self.typing, self.claim, self.is_exact = typing, protect(claim), build.is_exact
        self.is_conventional = build.is_conventional
        self.assumptions = [*given, *build.assumptions()]

    @cached_property
    def judge(self) -> Judge:
        context = Context(map(protect, self.assumptions))
        note_general([self.claim], context)
        return Judge(self.claim, Search(context))

    def is_proved(self, is_quick: bool = True) -> bool:
        """Assumptions that contradict each other prove nothing, so under any it must be seen to hold once."""

        def work() -> bool:
            if self.judge.proof(is_quick) is None:
                return False
            is_plain = len(self.assumptions) < 2 and not any(a.is_Equality for a in self.assumptions)
            return (
                is_plain or next(self.judge.trials(range(_TRIALS)), (None, not self._is_contradictory()))[1]
            )

        return bool(attempt(_QUICK_SECONDS if is_quick else _FULL_SECONDS, work))

    def _is_contradictory(self) -> bool:
        context = self.judge.search.context
        return sum(a.is_Equality for a in self.assumptions) > 2 or (
            bool(context.conditions) and Context().truth(And(*context.conditions)) is False
        )

    def _tried(self, numbers: range, is_enough: Callable[[Trial], bool]) -> list[Trial]:
        found: list[Trial] = []

        def work() -> None:
            for trial in islice(self.judge.trials(numbers), _ENOUGH_TRIALS):
                found.append(trial)
                if is_enough(trial):
                    return

        attempt(_TRIAL_SECONDS, work)
        return found

    @cached_property
    def trials(self) -> list[Trial]:
        """Up to the first in which it fails. The first have positive values, as most quantities do."""
        return self._tried(range(1, _TRIALS), lambda trial: not trial[1])

    @property
    def is_refuted(self) -> bool:
        return not all(held for _, held in self.trials)

    def fails_throughout(self) -> bool | None:
        """Whether it fails for probabilities, for larger numbers and for both; None with no instance."""
        found = (
            self._tried(range(1, 4), lambda trial: trial[1]) if self.claim.free_symbols else self.trials[-1:]
        )
        return not any(held for _, held in found) if found else None

    @property
    def is_tested(self) -> bool:
        """Whether it is an equation that holds in enough instances, in which no symbol keeps to one value."""
        if (
            not (self.claim.is_Equality and self.is_exact and len(self.trials) == _ENOUGH_TRIALS)
            or self.is_refuted
        ):
            return False
        symbols = (key for key in self.trials[0][0] if isinstance(key, Symbol))
        return all(len({point.get(symbol) for point, _ in self.trials}) > 1 for symbol in symbols)

    def counterexample(self) -> str:
        whole = attempt(_QUICK_SECONDS, lambda: Typed(self.question, self.typing, self.terms, is_whole=True))
        return whole._instance() if whole and whole.is_refuted else "in a small example the sides differ"

    def _instance(self) -> str:
        point = self.trials[-1][0]
        sides = attempt(
            _FULL_SECONDS, lambda: [_value(Instance(point)(side)) for side in self.judge.claim.args]
        )
        left, right = sides or ("", "")
        named = {
            key: value for key, value in point.items() if isinstance(key, (Symbol, MatrixSymbol, Indexed))
        }
        values = [
            f"{_name(key)} = {_value(value)}"
            for key, value in sorted(named.items(), key=lambda item: str(item[0]))
            if " " not in _name(key).replace(", ", "")
        ]
        others = any(isinstance(key, Basic) and key not in named for key in point) or any(
            isinstance(key, type) and key.__name__ != "Event" for key in point
        )
        where = (
            "at " + ", ".join(values)
            if values and len(values) <= _MOST_SHOWN and not others
            else "in a small example"
        )
        if not (left and right) or len(left + right) > 120:
            return f"{where} the sides differ"
        return f"{where} the left side is {left}, and the right side is {right}"


def _name(key: Basic) -> str:
    if not isinstance(key, Indexed):
        return key.name
    name = key.base.name
    for index in key.indices:
        name = name.replace("#", str(index), 1)
    return name


def _value(value: Basic) -> str:
    if not value.is_Matrix and not value.is_number:
        raise Unreadable("it has no one value")
    if isinstance(value, MatrixBase):
        return "[" + "; ".join(", ".join(map(_value, row)) for row in value.tolist()) + "]"
    return str(value) if value.is_Rational and len(str(value)) < 12 else shown(value)


@dataclass
class Question:
    claim: Relation
    usage: Usage
    independence: Independence
    given: Sequence[Relation] = ()

    @cached_property
    def _terms(self) -> list[Term]:
        return with_dependence([side for each in (self.claim, *self.given) for side in each[::2]])

    def _typings(self) -> Iterator[tuple[float, Typing]]:
        terms, slot = self._terms, slots_of(self._terms)
        groups = list(zip(terms[::2], terms[1::2], strict=True))
        for cost, typing in typings(groups, self.usage.costs(terms, slot), slot):
            self._name_sizes(typing, terms)
            yield cost, typing

    def _name_sizes(self, typing: Typing, terms: Sequence[Term]) -> None:
        """Those that were declared; and if one is left, it is the one count that is written."""
        for slot, shape in typing.shapes.items():
            declared = self.usage.current("sizes", slot.key) or ()
            for size, written in zip(
                (size for size in shape or () if not size.is_one), declared, strict=False
            ):
                size.unify(size_of(written))
        parts = [part for group in typing.groups for side in group for part in subterms(side)]
        counted: list[Size] = [part.label for part in parts if part.op == "list" and part.label]
        counted += [
            p.args[0].shape[0]
            for p in parts
            if p.op == "function" and p.label in ("trace", "det", "abs") and p.args[0].shape
        ]
        counted += [p.shape[0] for p in parts if p.op == "name" and p.label.stem == "1"]
        if unnamed := list(dict.fromkeys(size.root for size in counted if size.root.value is None)):
            free = frozenset().union(*map(free_keys, terms))
            taken = [size.root.value for size in counted]
            counts = [
                each
                for each in sorted(_COUNTS, key=taken.__contains__)
                if each.label in free and typing.kinds.get(typing.slot(each), "scalar") == "scalar"
            ]
            if (
                counts
                and (len(unnamed) == 1 or counts[0].label.stem in "nN")
                and (counts[0].label.stem not in "pk" or not any(p.op == "over" for p in parts))
            ):
                unnamed[0].unify(Size(counts[0]))

    @cached_property
    def likeliest(self) -> Typed:
        for _, typing in self._typings():
            return Typed(self, typing, self._terms)
        raise Unreadable(MISFIT)

    def refusal(self) -> str:
        """What in it is not read, if anything."""
        try:
            _ = self.likeliest
        except FAILURES as error:
            return str(error) if isinstance(error, Unreadable) else "it could not be worked out"
        return ""

    def _is_proved_under(self, typing: Typing, is_quick: bool) -> bool:
        typed = attempt(_QUICK_SECONDS, lambda: Typed(self, typing, self._terms))
        return typed is not None and typed.is_proved(is_quick)

    def is_proved(self, is_quick: bool = True) -> bool:
        """Under the likeliest types, with either layout of gradients and of data."""
        if (first := attempt(_QUICK_SECONDS, lambda: self.likeliest)) is None:
            return False
        if first.is_proved(is_quick):
            return True
        kinds = first.typing.kinds
        if ROWS not in kinds and not any(
            p.op == "derivative" and p.shape for s in first.typing.groups[0] for p in subterms(s)
        ):
            return False
        others = (typing for _, typing in islice(self._typings(), 1, _MOST_TYPINGS))
        layouts = (
            t for t in others if all(kind == kinds[s] or s in (LAYOUT, ROWS) for s, kind in t.kinds.items())
        )
        return any(self._is_proved_under(typing, is_quick) for typing in layouts)

    def is_proved_otherwise(self) -> bool:
        """Under some less likely types."""
        return any(
            self._is_proved_under(typing, True) for _, typing in islice(self._typings(), 1, _MOST_TYPINGS)
        )
