"""SymPy's operations on arrays of floats."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
import sympy

from exactlearn.model.branching import Indicator, Maximum, Minimum, Surprisal
from exactlearn.numbers.functions import FUNCTIONS, row_of

from .experiment import Array
from .rounding import TIE, watch_tie


def cancelled(total: Array, size: Array, *terms: Array) -> Array:
    """A sum, or 0 where it is only the rounding error of terms of this size."""
    watch_tie(tied := np.abs(total) < TIE * size, *terms)
    return np.where(tied, 0.0, total)


def add(*terms: Array) -> Array:
    return cancelled(reduce(np.add, terms), reduce(np.add, map(np.abs, terms)), *terms)


def _order(left: Array, right: Array) -> Array:
    is_tied = (left == right) | (np.abs(left - right) < TIE * (np.abs(left) + np.abs(right)))
    return np.where(is_tied, 0.0, np.sign(left - right))


def order(left: Array, right: Array) -> Array:
    """-1, 0 or 1, as the left is less, tied or greater."""
    sign = _order(left, right)
    watch_tie(sign == 0, left, right)
    return sign


def first_case(events: Sequence[Array], options: Sequence[Array]) -> Array:
    value: Array = np.float64(np.nan)
    for event, option in zip(events[::-1], options[::-1], strict=True):
        value = np.where(event == 0, value, option * event)
    return value


def at_first_least(scores: Array, options: Array) -> Array:
    """Along the first axis, the option at the earliest least score."""
    least = scores.min(axis=0)
    is_least = _order(scores, least) == 0
    watch_tie(is_least.sum(axis=0) > 1, scores)
    place = np.argmax(is_least, axis=0)
    return np.where(np.isnan(least), np.nan, np.take_along_axis(options, place[None], axis=0)[0])


def _relation(*signs: int) -> Callable[[Array, Array], Array]:
    def holds(left: Array, right: Array) -> Array:
        sign = order(left, right)
        return np.where(np.isnan(sign), np.nan, np.isin(sign, signs))

    return holds


def _all(*events: Array) -> Array:
    return np.where(reduce(np.fmin, events) == 0, 0.0, reduce(np.minimum, events))


def _floor(value: Array) -> Array:
    nearest = np.rint(value)
    return np.where(order(value, nearest) == 0, nearest, np.floor(value))


class _NumPy:
    """What the float forms in the table of functions are given: NumPy, with ties allowed for."""

    add, floor, order = map(staticmethod, (add, _floor, order))

    def __getattr__(self, name: str) -> Any:
        return getattr(np, name)


_FLOATS = {kind: partial(row.floats, _NumPy()) for kind, row in FUNCTIONS.items() if row.floats}
_greatest, _least = _FLOATS[sympy.Max], _FLOATS[sympy.Min]

OPERATIONS: dict[Any, Callable[..., Array]] = {
    **_FLOATS,
    sympy.Add: add,
    sympy.Mul: lambda *factors: reduce(np.multiply, factors),
    sympy.Pow: lambda base, power: np.where((base == 0) & (power < 0), np.nan, np.power(base, power)),
    Maximum: _greatest,
    Minimum: _least,
    sympy.Eq: _relation(0),
    sympy.Ne: _relation(-1, 1),
    sympy.Lt: _relation(-1),
    sympy.Le: _relation(-1, 0),
    sympy.Gt: _relation(1),
    sympy.Ge: _relation(0, 1),
    sympy.And: _all,
    sympy.Or: lambda *events: 1 - _all(*(1 - event for event in events)),
    sympy.Not: lambda event: 1 - event,
    sympy.Xor: lambda *events: sum(events) % 2,
    sympy.Implies: lambda first, second: 1 - _all(first, 1 - second),
    sympy.Equivalent: lambda *events: 1 - _greatest(*events) + _least(*events),
    sympy.ITE: lambda event, first, second: first_case([event, 1.0], [first, second]),
    Indicator: lambda event: event,
    Surprisal: lambda chance: np.where(order(chance, 1.0) > 0, np.nan, -np.log(chance)),
}


def is_transcendental(expr: sympy.Basic) -> bool:
    """Whether its value at a fraction is seldom one. A function with no row is taken to be so."""
    if isinstance(expr, sympy.Pow):
        return not expr.exp.is_integer
    is_rational = isinstance(expr, (sympy.Piecewise, sympy.factorial, sympy.binomial))
    return isinstance(expr, sympy.Function) and not is_rational and row_of(expr).shape == "smooth"
