"""Quantiles of laws on the integers, by exact comparisons of the cdf with the level."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from sympy import Basic, Expr, Integer

from exactlearn.errors import TooLarge
from exactlearn.model.context import Context
from exactlearn.model.derivation import Step
from exactlearn.model.laws.base import CdfAt, Distribution, QuantileAt
from exactlearn.model.laws.written import Written

from ..base import Move
from .questions import no_formula, reaches, unmixed

if TYPE_CHECKING:
    from ...search import Search

_FARTHEST = 2**64


def _on_integers(law: Distribution) -> bool:
    return law.is_whole or (law.size is not None and all(value.is_integer for value, _ in law.table()))


def first_integer(question: QuantileAt, value: Callable[[Basic], Expr], context: Context) -> Integer:
    """The least integer at which the cdf reaches the level."""
    law = question.args[0]

    def is_reached(point: int) -> bool:
        held = context.truth(reaches(value(CdfAt.make(law, Integer(point))), question))
        if held is None:
            raise no_formula(question)
        return held

    origin = int(law.extent[0]) if law.extent[0].is_Integer else 0
    direction = -1 if is_reached(origin) else 1
    near, far = origin, origin + direction
    while is_reached(far) == (direction < 0):
        if abs(far - origin) > _FARTHEST:
            raise TooLarge(f"{question} lies too far out to find by comparisons: rescale the variable")
        near, far = far, origin + 2 * (far - origin)
    low, high = sorted((near, far))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_reached(middle) else (middle, high)
    return Integer(high)


def _is_endless(law: Distribution, side: int, context: Context) -> bool:
    """Whether there is mass beyond every bound, below (side 0) or above (side 1)."""
    if not law.extent[side].is_infinite:
        return False
    if isinstance(law, Written):
        return context.truth(law.weight(law.point).subs(law.point, _beyond(law, side)) > 0) is True
    return law.is_continuous or context.truth(law.moment(2) > law.moment(1) ** 2) is True


def _beyond(law: Written, side: int) -> Expr:
    """Stands for every integer, or every real number, far out on one side."""
    step = law.point.func("j", positive=True, **{"integer" if law.is_whole else "real": True})
    start = law.extent[1 - side]
    return (0 if start.is_infinite else start) + (step if side else -step)


class Endless(Move):
    """Q(0) = -oo if F(x) > 0 for every x, and Q(1) = oo if F(x) < 1 for every x."""

    applies_to = QuantileAt
    reason = "there is mass beyond every bound"

    @staticmethod
    def _end(question: QuantileAt, context: Context) -> Expr | None:
        law, level = question.args
        if level not in (0, 1):
            return None
        parts = (part for weight, part in unmixed(law) if context.truth(weight > 0))
        return law.extent[level] if any(_is_endless(part, int(level), context) for part in parts) else None

    @classmethod
    def attempt(cls, expr: QuantileAt, search: Search) -> Step | None:
        end = cls._end(expr, search.context)
        return None if end is None else Step(expr, "=", end, cls())

    def check(self, step: Step, context: Context) -> bool:
        return isinstance(step.left, QuantileAt) and bool(self._end(step.left, context) == step.right)


class FirstInteger(Move):
    """Q(u) = k if F(k - 1) < u <= F(k), for a law on the integers."""

    applies_to = QuantileAt
    reason = "the distribution function passes the level here, and not one step before"

    @staticmethod
    def _fits(question: Basic) -> bool:
        return isinstance(question, QuantileAt) and all(
            _on_integers(law) for _, law in unmixed(question.args[0])
        )

    @classmethod
    def attempt(cls, expr: QuantileAt, search: Search) -> Step | None:
        if not cls._fits(expr):
            return None
        point = first_integer(expr, search.value, search.context)
        premises = tuple(search.derive(CdfAt.make(expr.args[0], k)) for k in (point - 1, point))
        return Step(expr, "=", point, cls(), premises=premises)

    def check(self, step: Step, context: Context) -> bool:
        if not (self._fits(step.left) and step.right.is_Integer):
            return False
        found = {premise.query: premise.value for premise in step.premises}
        totals = [found.get(CdfAt.make(step.left.args[0], k)) for k in (step.right - 1, step.right)]
        return None not in totals and [context.truth(reaches(t, step.left)) for t in totals] == [False, True]
