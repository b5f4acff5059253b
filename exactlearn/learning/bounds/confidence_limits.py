"""Certified upper confidence limits for a mean in [0, 1]."""

from flint import arb, ctx
from sympy import Expr

from exactlearn.limits.budget import over_budget, raised
from exactlearn.limits.clock import processor_time
from exactlearn.numbers.balls import ball, precision
from exactlearn.numbers.bisection import crossing
from exactlearn.numbers.quadrature import Goal

_SECONDS = 8.0
_GUARD_BITS = 64
_MOST_SQUARED_TERMS = 4 * 10**9  # a tail takes about sqrt(variance * bits) terms
_BETWEEN_TESTS = 16


def _lower_tail(m: int, k: int, odds: arb) -> arb:
    """P(Binomial(m, p) <= k), for odds p/(1 - p) at which the masses fall from k downwards."""
    ways = arb(m + 1).lgamma() - arb(k + 1).lgamma() - arb(m - k + 1).lgamma()
    first = (ways + k * odds.log() - m * odds.log1p()).exp()
    total, term, small = arb(1), arb(1), arb((1, _GUARD_BITS // 2 - ctx.prec))
    for j in range(k, 0, -1):
        ratio = j / (odds * (m - j + 1))
        term *= ratio
        if j % _BETWEEN_TESTS == 0 and term < small and ratio < 1:
            # The ratios fall, so a geometric series bounds the rest.
            return first * (total + (term / (1 - ratio)).union(arb(0)))
        total += term
    return first * total


def binomial_limit(m: int, k: int, delta: Expr, bits: int) -> arb:
    """The p at which P(Binomial(m, p) <= k) = delta, for 0 <= k < m and 0 < delta < 1."""
    if k * (m - k) * bits > (limit := raised(_MOST_SQUARED_TERMS)) * m:
        raise over_budget(
            f"the binomial tail at {k} of {m} has too many terms: ask for fewer digits, "
            "or use KLInverse(k/m, log(1/delta)/m), which is a little greater",
            k * (m - k) * bits,
            limit * m,
        )
    with precision(bits + _GUARD_BITS + 2 * m.bit_length()):
        level, rest = ball(delta, ctx.prec), ball(1 - delta, ctx.prec)

        def excess(odds: arb) -> arb:
            if odds.is_zero():
                return -rest
            if odds * (m - k) > k + 1:
                return level - _lower_tail(m, k, odds)
            return _lower_tail(m, m - k - 1, 1 / odds) - rest

        odds = crossing(excess, Goal(bits, processor_time() + raised(_SECONDS)))
        return 1 / (1 + 1 / odds)


def entropy_limit(mean: Expr, budget: Expr, bits: int) -> arb:
    """The p above the mean at which kl(mean || p) = budget, for 0 < mean < 1 and a positive budget."""
    # The two terms of kl cancel to first order, and so lose more digits the smaller the budget is.
    lost = abs(ball(budget, bits + _GUARD_BITS).log()).upper().ceil().unique_fmpz()
    with precision(bits + _GUARD_BITS + 2 * int(lost or 0)):
        q, rest, level = (ball(part, ctx.prec) for part in (mean, 1 - mean, budget))

        def rise(depth: arb) -> arb:
            """p - q, where 1 - p = (1 - q) exp(-depth)."""
            return -rest * (-depth).expm1()

        def excess(depth: arb) -> arb:
            return rest * depth - q * (rise(depth) / q).log1p() - level

        return q + rise(crossing(excess, Goal(bits, processor_time() + raised(_SECONDS))))
