"""Asks the library's judge of steps for a proof or for instances, each within a short time."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from sympy import And, Symbol
from sympy.polys.polyerrors import BasePolynomialError

from exactlearn.engine import Search
from exactlearn.errors import ExactLearnError
from exactlearn.limits.budget import seconds_of
from exactlearn.limits.guard import within
from exactlearn.model.context import Context
from exactlearn.model.reading import protect
from exactlearn.proof.steps.search import Judge, note_general

from .expressions import Expressions
from .terms import Relation

Answer = TypeVar("Answer")
Trial = tuple[dict[Any, Any], bool]  # an instance, and whether the claim holds there

QUICK_SECONDS, _TRIAL_SECONDS, _FULL_SECONDS = 0.3, 0.4, 1.0
_TRIALS, _ENOUGH_TRIALS = 10, 5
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


def attempt(seconds: float, work: Callable[[], Answer]) -> Answer | None:
    """Work that had to load modules, and failed, may have lost its time to that."""
    loaded = len(sys.modules)
    try:
        return within(seconds_of(seconds), work)
    except FAILURES:
        return attempt(seconds, work) if len(sys.modules) > loaded else None


def _holds_fairly(trial: Trial) -> bool:
    """A real value of 1 hides a wrong power, and one of 0 a wrong factor."""
    point, held = trial
    return held and not any(
        isinstance(x, Symbol) and not x.is_integer and v in (0, 1) for x, v in point.items()
    )


class Problem:
    """A claim and its assumptions, as the library's expressions."""

    def __init__(self, build: Expressions, relations: Sequence[Relation]) -> None:
        """The relations are typed, and the first is the claim."""
        claim, *given = (build.relation(*relation) for relation in relations)
        self.claim, self.assumptions = protect(claim), [*given, *build.assumptions()]
        self._proved: dict[bool, bool] = {}
        self.typing, self.is_exact, self.is_conventional = build.typing, build.is_exact, build.is_conventional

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

        if is_quick not in self._proved:
            self._proved[is_quick] = bool(attempt(QUICK_SECONDS if is_quick else _FULL_SECONDS, work))
        return self._proved[is_quick]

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

    @property
    def holds_in_trials(self) -> bool:
        return bool(self.trials) and not self.is_refuted

    def fails_throughout(self) -> bool | None:
        """Whether it fails for probabilities, for larger numbers and for both; None with no instance."""
        found = self._tried(range(1, 4), _holds_fairly) if self.claim.free_symbols else self.trials[-1:]
        return not (any(map(_holds_fairly, found)) or all(held for _, held in found)) if found else None

    def fails_fairly(self) -> bool | None:
        """Whether it fails in some instance; None if there is none, or only some that would hide a slip."""
        is_fixed = any(each.is_Equality for each in self.assumptions)
        return self.is_refuted or (
            False if any(is_fixed or _holds_fairly(each) for each in self.trials) else None
        )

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
