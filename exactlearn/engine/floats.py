"""Values, densities and cdfs as floats, for a plot or for a library that computes in floats."""

from collections.abc import Callable
from contextlib import suppress
from math import inf, nan

from flint import arb
from sympy import Basic, Dummy, Expr, Rational, S

from exactlearn import calculus
from exactlearn.errors import ExactLearnError, InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.scope import sources
from exactlearn.numbers.balls import ball

from .enclosure import enclose
from .verbs import exact

PLACE = Dummy("x", real=True)
_BITS, _UNSEEN = 96, 1e-24


def numeric_law(law: Distribution) -> Distribution:
    """The law, evaluated, once it is known to have numbers for all its parameters."""
    found = exact(law)
    if found.has(Arbitrary):
        raise InvalidModel("an Arbitrary law stands for every law of its kind: choose a particular one")
    if sources(found):
        raise InvalidModel(
            f"{found} depends on a random variable: take Law(X) of a variable X that has it, "
            "or condition on a value with given=Eq(...)"
        )
    if symbols := found.free_symbols:
        names = ", ".join(sorted(map(str, symbols)))
        raise InvalidModel(f"the law depends on {names}: put in numbers with .subs()")
    return found


def to_float(query: Basic, digits: int = 17) -> float:
    """The query's value, good to so many digits. It need have no closed form, and may be infinite."""
    if query.is_Rational:
        return _nearest(query)
    try:
        return _nearest(enclose(query, digits)[0])
    except (Undefined, NoClosedForm):  # an infinity, or a value that only SymPy's calculus finds
        value = exact(query)
    if value in (S.Infinity, S.NegativeInfinity):
        return inf if value is S.Infinity else -inf
    return _nearest(enclose(value, digits)[0])


def _nearest(value: Rational) -> float:
    try:
        return int(value.p) / int(value.q)
    except OverflowError:
        raise TooLarge("a value is past 10^308, the largest float: rescale it, or take its log") from None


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
