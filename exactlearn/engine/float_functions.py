"""A law's density, mass or cdf as a function of a float, for curves and for SciPy."""

from collections.abc import Callable
from contextlib import suppress
from math import nan

from flint import arb
from sympy import Dummy, Expr, Rational

from exactlearn import calculus
from exactlearn.errors import ExactLearnError, NoClosedForm, Undefined
from exactlearn.numbers.balls import ball

from .floats import to_float
from .verbs import exact

PLACE = Dummy("x", real=True)
_BITS, _UNSEEN = 96, 1e-24


def by_ball(formula: Expr, place: float = 0, digits: int = 10) -> float | None:
    """A plain formula in `PLACE` needs none of the engine's search, which would be most of a curve's time."""
    with suppress(NoClosedForm, Undefined):
        found = ball(formula, _BITS, {PLACE: arb(place)})
        is_sharp = found.rel_accuracy_bits() > 3.2 * digits or (digits <= 10 and found.rad() < _UNSEEN)
        if found.is_finite() and is_sharp:
            return float(found)
    return None


def float_function(function: Callable[[Expr], Expr], digits: int) -> Callable[[float], float]:
    """It uses one formula for all places where there is one, and is NaN where the function has no value."""
    formula = None
    with suppress(ExactLearnError), calculus.time_limit(0):
        formula = exact(function(PLACE))

    def value(place: float) -> float:
        if formula is not None and (found := by_ball(formula, place, digits)) is not None:
            return found
        with suppress(Undefined):
            return to_float(function(Rational(repr(place))), digits)
        return nan

    return value
