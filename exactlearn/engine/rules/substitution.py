"""Putting values that have been found in place of nouns, and working out the arithmetic."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sympy import Basic

from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.normal_form import agree, tidy
from exactlearn.kernel.rule import Rule
from exactlearn.model.cancellation import without_cancelling
from exactlearn.model.context import Context
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder
from exactlearn.model.scope import substitute
from exactlearn.model.structure import inner_nouns
from exactlearn.model.working import Filled, Working

if TYPE_CHECKING:
    from ..search import Search


def _filled(expr: Basic, premises: Iterable[Derivation]) -> Basic:
    """In the body of a question, a value may not cancel a factor that can be zero."""
    fill = without_cancelling if isinstance(expr, Binder) else substitute
    return fill(expr, {premise.query: premise.value for premise in premises})


class Substitute(Rule):
    """Equals may replace equals."""

    reason = "substituting the values found"
    tidies = True
    checked_by = "algebra"

    @classmethod
    def attempt(cls, expr: Basic, search: Search) -> Step | None:
        return cls.replacing(expr, nouns, search) if (nouns := inner_nouns(expr)) else None

    @classmethod
    def replacing(cls, expr: Basic, parts: list[Basic], search: Search) -> Step:
        premises = tuple(map(search.derive, parts))
        right = _filled(expr, premises)
        return Step(expr, "=", tidy(right, search.context), cls(), premises=premises)

    def working(self, step: Step) -> Working:
        return Working(lines=() if isinstance(step.right, Noun) else (Filled(step.left, step.found),))

    def check(self, step: Step, context: Context) -> bool:
        return agree(_filled(step.left, step.premises), step.right, context)


class Arithmetic(Rule):
    """The same value, in the form of an answer."""

    reason = "simplifying"
    tidies = True
    checked_by = "algebra"

    @classmethod
    def attempt(cls, expr: Basic, search: Search) -> Step | None:
        right = tidy(expr, search.context)
        return None if right == expr else Step(expr, "=", right, cls())

    def check(self, step: Step, context: Context) -> bool:
        return agree(step.left, step.right, context)
