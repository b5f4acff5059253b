"""Probabilities under laws so large that the exact value would be too long."""

from __future__ import annotations

from collections.abc import Callable

from flint import arb
from sympy import Add, Basic, Dummy, Expr, Mul, S, floor

from exactlearn import decide
from exactlearn.calculus.cases import Case
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.bounded import Beta
from exactlearn.model.laws.countable import NegativeBinomialFamily, Poisson
from exactlearn.model.laws.counts import Binomial
from exactlearn.model.laws.gamma import GammaFamily
from exactlearn.model.queries import Binder, Expectation, Law
from exactlearn.model.scope import substitute
from exactlearn.model.statistics import OfSample, Total
from exactlearn.model.variables import rv
from exactlearn.numbers.balls import ball
from exactlearn.numbers.special import beta_below, gamma_above, gamma_below
from exactlearn.symbolic.pieces import pieces

from ..rules.iterated import factors_of
from .operations import Effort, Opaque

_LARGE = 2_000  # terms in the exact distribution function
_LOST_BITS = 96  # to the size of the parameters, which the exponents have too

X = Dummy("x", real=True)
_Tail = tuple[Callable[..., arb], tuple[Expr, ...]]


def is_large(law: Basic) -> bool:
    if not isinstance(law, (Binomial, Poisson, NegativeBinomialFamily, GammaFamily, Beta)):
        return False
    if not all(arg.is_number for arg in law.args):
        return False
    if isinstance(law, NegativeBinomialFamily):
        size = law.parts[0] / law.parts[1]
    else:
        size = law.parts[0] if isinstance(law, GammaFamily) else Add(*law.args)
    is_sure = isinstance(law, (Binomial, NegativeBinomialFamily)) and law.moment(2) == law.moment(1) ** 2
    return not is_sure and decide.sign(size - _LARGE) == 1


def _tails(law: Distribution, point: Expr) -> tuple[_Tail, _Tail]:
    """The chances of at most the point and of more, for a point inside the extent."""
    if isinstance(law, GammaFamily):
        args = law.parts[0], law.parts[1] * point
        return (gamma_below, args), (gamma_above, args)
    if isinstance(law, Poisson):
        args = point + 1, law.args[0]
        return (gamma_above, args), (gamma_below, args)
    if isinstance(law, Binomial):
        a, b, x = law.args[0] - point, point + 1, 1 - law.args[1]
    elif isinstance(law, NegativeBinomialFamily):
        a, b, x = law.parts[0], point - law.parts[2] + 1, law.parts[1]
    else:
        (a, b), x = law.args, point
    return (beta_below, (a, b, x)), (beta_below, (b, a, 1 - x))


def cdf(law: Distribution, point: Expr, effort: Effort) -> Expr:
    """By the smaller tail, so that one minus it loses no digits."""
    point = floor(point) if law.is_whole else point
    low, high = law.extent
    if point is S.Infinity or decide.sign(point - high) in (0, 1):
        return S.One
    if point is S.NegativeInfinity or decide.sign(point - low) in ((-1,) if law.is_whole else (-1, 0)):
        return S.Zero
    is_upper = decide.sign(point - law.moment(1)) == 1
    function, args = _tails(law, point)[is_upper]
    below = law.cdf(point)
    tail = Opaque(
        1 - below if is_upper else below,
        lambda goal: function(*(ball(arg, goal.bits + _LOST_BITS) for arg in args)),
        effort,
    )
    return 1 - tail if is_upper else tail


def chance(law: Distribution, indicator: Expr) -> Expr | None:
    """The mean of a product of indicators in X, in terms of the cdf. None if its jumps are not known."""
    total = S.Zero
    for low, high, value, _ in pieces(indicator, X, S.NegativeInfinity, S.Infinity, Case(Context())):
        is_atom = law.is_whole and high.is_finite and decide.sign(high - floor(high)) == 0
        last = high - 1 if is_atom else high  # a whole number at a jump is a piece of its own
        at_end = substitute(indicator, {X: high}) if is_atom else S.Zero
        if value not in (0, 1) or at_end not in (0, 1):
            return None
        total += value * (law.cdf(last) - law.cdf(low)) + at_end * (law.cdf(high) - law.cdf(last))
    return total


def as_binomial(question: Binder, value: Callable[[Basic], Basic]) -> Basic | None:
    """The question about a binomial count, if it is about one total of draws that take two values."""
    totals = question.body.atoms(OfSample)
    if len(totals) != 1 or not isinstance(total := totals.pop(), Total) or question.given:
        return None
    sample = total.sample
    if tuple(question.bound) != (sample,) or sample.shared or not sample.n.is_Integer:
        return None
    law = value(Law(total.at({variable.name: variable for variable in sample.templates})[0]))
    if law.size != 2:
        return None
    (low, _), (high, p) = law.table()
    count = rv("count", Binomial.make(sample.n, p))
    counted = total.weight * (sample.n * low + (high - low) * count)
    body = substitute(Mul(*factors_of(question)), {total: counted})
    return Expectation(body)
