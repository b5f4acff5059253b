"""Long sums of numbers, in which each term is a rational multiple of the one before."""

from __future__ import annotations

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly
from sympy import Expr, Mul, Pow, S

from exactlearn.limits.budget import over_budget, roughly, share
from exactlearn.model.scope import substitute
from exactlearn.numbers.growth import check_growth
from exactlearn.numbers.polynomials import normal_form
from exactlearn.numbers.rationals import from_fmpq, to_fmpq
from exactlearn.symbolic.polynomials import is_rational, polynomial

from .factorials import gamma_quotient, rising
from .result import K
from .summands import Summand

_MOST_BITS = 12_000_000


def _quotient(expr: Expr) -> tuple[fmpz_poly, fmpz_poly] | None:
    """A rational function of the index, if its coefficients are rational."""
    found = []
    for part in expr.as_numer_denom():
        if (weights := polynomial(part, K)) is None or not all(weight.is_Rational for weight in weights):
            return None
        found.append(fmpq_poly([to_fmpq(weight) for weight in weights]))
    top, bottom = found
    return top.numer() * bottom.denom(), bottom.numer() * top.denom()


def term_by_term(term: Summand) -> Expr | None:
    """Adds the two halves of the range in turn, so that few of the products are of long numbers."""
    if not (term.low.is_Integer and term.high.is_Integer) or term.others is not S.One:
        return None
    low, high = int(term.low), int(term.high)
    for arg in term.gammas:  # a factorial in the denominator may end the range early
        slope, offset = arg.diff(K), arg.xreplace({K: S.Zero})
        if not offset.is_Rational:
            return None
        if offset.is_Integer and slope > 0:
            low = max(low, int(-offset // slope) + 1)
        elif offset.is_Integer:
            high = min(high, int((offset - 1) // -slope))
    if low > high:
        return S.Zero
    scale, rational = normal_form(term.rational).as_independent(K, as_Add=False)
    step = Mul(term.ratio, *(rising(arg, int(arg.diff(K))) ** power for arg, power in term.gammas.items()))
    weight, ratio = (_quotient(part) if is_rational(part, K) else None for part in (rational, step))
    if weight is None or ratio is None:
        return None
    polynomials = (*weight, *ratio)
    each = sum(max(abs(p(low)), abs(p(high))).bit_length() for p in polynomials)
    if (needed := (high - low) * each) > (limit := int(_MOST_BITS * share())):
        message = f"this needs {roughly(needed)} bits in the terms of a sum, and the limit is {limit:,}"
        raise over_budget(f"{message}: use a shorter range, or try enclose", needed, limit)

    def between(start: int, stop: int) -> tuple[fmpz, fmpz, fmpz]:
        """(p, q, t): the ratios multiply to p/q, and the terms add up to t/q times the first kernel."""
        if stop - start == 1:
            top, bottom, up, down = (p(start) for p in polynomials)
            down = down if start < high else fmpz(1)
            return up * bottom, down * bottom, top * down
        (p, q, t), (r, s, u) = between(start, middle := (start + stop) // 2), between(middle, stop)
        return p * r, q * s, t * s + p * u

    _, bottom, top = between(low, high + 1)
    if not bottom:
        return None
    for base, slope, offset in term.geometric:
        check_growth(Pow, [base, slope * low + offset])
    first = Mul(*(gamma_quotient([substitute(g, {K: S(low)})], []) ** k for g, k in term.gammas.items()))
    number, rest = (scale * first * term.geometric_at(S(low))).as_coeff_Mul(rational=True)
    return from_fmpq(fmpq(top, bottom) * to_fmpq(number)) * rest
