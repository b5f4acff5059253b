"""SymPy's operations on arrays of floats."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import sympy

from exactlearn.model.branching import Indicator, Maximum, Minimum, Surprisal

from .experiment import Array
from .rounding import TIE, watch_tie

_RATIONAL = (
    *(sympy.Abs, sympy.sign, sympy.Heaviside, sympy.KroneckerDelta, sympy.Piecewise),
    *(sympy.floor, sympy.ceiling, sympy.frac, sympy.Mod, sympy.factorial, sympy.binomial),
)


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


def _each(function: Callable[..., float]) -> Callable[..., Array]:
    def guarded(*values: float) -> float:
        try:
            return function(*values)
        except OverflowError:
            return math.inf
        except ValueError:
            return math.nan

    return np.vectorize(guarded, otypes=[float])


def _binomial(n: float, k: float) -> float:
    if k < 0 or (0 <= n < k and n % 1 == 0 == k % 1):
        return 0.0
    if n < 0 and k % 1 == 0:
        return (-1) ** int(k) * _binomial(k - n - 1, k)
    if 0 <= k <= n:
        return math.exp(math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1))
    return math.gamma(n + 1) / math.gamma(k + 1) / math.gamma(n - k + 1)


def _greatest(*values: Array) -> Array:
    return reduce(np.maximum, values)


def _least(*values: Array) -> Array:
    return reduce(np.minimum, values)


OPERATIONS: dict[Any, Callable[..., Array]] = {
    sympy.Add: add,
    sympy.Mul: lambda *factors: reduce(np.multiply, factors),
    sympy.Pow: lambda base, power: np.where((base == 0) & (power < 0), np.nan, np.power(base, power)),
    sympy.Max: _greatest,
    Maximum: _greatest,
    sympy.Min: _least,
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
    sympy.KroneckerDelta: _relation(0),
    sympy.sign: lambda value: order(value, 0.0),
    sympy.Heaviside: lambda value, middle: np.heaviside(order(value, 0.0), middle),
    sympy.floor: _floor,
    sympy.ceiling: lambda value: -_floor(-value),
    sympy.frac: lambda value: add(value, -_floor(value)),
    sympy.Mod: lambda value, unit: add(value, -unit * _floor(value / unit)),
    sympy.Abs: np.abs,
    sympy.asin: np.arcsin,
    sympy.acos: np.arccos,
    sympy.atan: np.arctan,
    sympy.atan2: np.arctan2,
    sympy.factorial: _each(lambda value: math.gamma(value + 1)),
    sympy.loggamma: _each(math.lgamma),
    sympy.binomial: _each(_binomial),
    **{getattr(sympy, name): _each(getattr(math, name)) for name in ("erf", "erfc", "gamma")},
    **{
        getattr(sympy, name): getattr(np, name)
        for name in ("exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
}


def is_transcendental(expr: sympy.Basic) -> bool:
    """Whether its value at a fraction is seldom one. A function that NumPy lacks is taken to be so."""
    if isinstance(expr, sympy.Pow):
        return not expr.exp.is_integer
    return isinstance(expr, sympy.Function) and not isinstance(expr, _RATIONAL)
