"""A sum or a product over a range of integers: cut at its kinks, tested for existence, then looked up."""

from __future__ import annotations

from collections.abc import Callable

from sympy import Add, Expr, Mul, Pow, Product, S, Sum, binomial, ceiling, exp, floor

from exactlearn.decide.cases import Kink
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.branching import Branching, Indicator
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.scope import substitute
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.pieces import crossings, first_kink, formula_at
from exactlearn.symbolic.polynomials import by_kernel, factors, is_rational, linear
from exactlearn.symbolic.signs import is_infinite

from . import series_forms
from .cases import Case, K, Result, total
from .growth import T, Tail, combined_tail, divergence, steady_tail
from .last_resort import ask_sympy
from .simplification import gamma_quotient
from .steps import by_remainders
from .summands import Summand, term_by_term

FORMS: tuple[tuple[Callable[[Summand], Expr | None], str], ...] = (
    (series_forms.faulhaber, "the sums of powers"),
    (series_forms.geometric, "the geometric series"),
    (series_forms.telescoping, "partial fractions, which telescope or leave a p-series"),
    (series_forms.logarithmic, "the logarithmic series"),
    (series_forms.p_series, "the p-series"),
    (series_forms.exponential_series, "the exponential series"),
    (series_forms.binomial_theorem, "the binomial theorem"),
    (series_forms.negative_binomial, "the negative binomial series"),
    (series_forms.gamma_ratio, "a quotient of factorials, which telescopes"),
    (series_forms.vandermonde, "Vandermonde's identity"),
    (term_by_term, "adding the terms"),
    (series_forms.poisson_tail, "the tail of the exponential series"),
    (series_forms.negative_binomial_tail, "the tail of the negative binomial series"),
    (series_forms.binomial_tail, "the tail of the binomial sum"),
)


def _term_at(expr: Expr, index: Expr, known: Case) -> Expr:
    at = {K: index}
    # A factor 0 would hide 0**a, which divides by zero if a < 0. Only a guard may rule that out.
    powers = [] if expr.has(Branching, Indicator) else sorted(expr.atoms(Pow), key=str)
    zeros = [part for part in powers if part.base.has(K) and substitute(part.base, at) is S.Zero]
    if any(known.positive(-substitute(part.exp, at)) for part in zeros) or is_undefined(
        value := substitute(expr, at)
    ):
        raise Undefined(f"its term at {index} has no value")
    ends = [c for c in value.atoms(binomial) if c.args[0] == c.args[1] and known.proves(c.args[0] >= 0)]
    return substitute(value, dict.fromkeys(ends, S.One))


def _is_empty(low: Expr, high: Expr, known: Case) -> bool:
    """The range that is only just empty is asked about apart, since most formulas cover it."""
    if is_infinite(low) or is_infinite(high):
        return low is S.Infinity or high is S.NegativeInfinity
    return known.less(high + 1, low) or known.same(high + 1, low)


def summed(expr: Expr, low: Expr, high: Expr, known: Case) -> Result:
    if expr is S.Zero:
        return Result(expr)
    if _is_empty(low, high, known):
        return Result(S.Zero, ("the range is empty",))
    if (high - low).is_Integer and high - low < series_forms.FEW:
        terms = (_term_at(expr, low + step, known) for step in range(high - low + 1))
        return Result(Add(*terms), ("adding the terms",))
    if is_infinite(low):
        top = S.NegativeOne if is_infinite(high) else high
        below = summed(substitute(expr, {K: -K}), -top, S.Infinity, known)
        return total([below, summed(expr, top + 1, high, known)]) if is_infinite(high) else below
    if found := by_remainders(expr, low, high, known, summed):
        return found
    while kink := first_kink(expr, K):
        if (points := crossings(kink.switch, K, low, high, known)) is None:
            return ask_sympy(Sum(expr, (K, low, high)), known)
        for point in points:
            if not known.less(point, low) and not known.less(high, point):
                return _halved(expr, kink, point, low, high, known) or _cut(expr, point, low, high, known)
        expr = substitute(expr, {kink.part: formula_at(kink, {K: low}, known)})
    if expr is S.Zero or is_infinite(expr):
        return Result(expr)
    if expr.has(S.NaN, S.ComplexInfinity):
        raise Undefined("some of its terms have no value")
    return _peeled(expr, low, high, known) or _smooth(expr, low, high, known)


def _halved(expr: Expr, kink: Kink, point: Expr, low: Expr, high: Expr, known: Case) -> Result | None:
    """The sums on the two sides of a kink, if the term at it follows the formula of one of them."""
    if not (line := linear(kink.switch, K)) or not line[0].is_Rational:
        return None
    below, at, above = (kink.formula(side if line[0] > 0 else -side) for side in (-1, 0, 1))
    if at not in (below, above):
        return None
    start = ceiling(point) if at == above else floor(point) + 1
    halves = ((below, low, start - 1), (above, start, high))
    parts = (summed(substitute(expr, {kink.part: formula}), a, b, known) for formula, a, b in halves)
    return total(parts).after("splitting the range")


def _cut(expr: Expr, point: Expr, low: Expr, high: Expr, known: Case) -> Result:
    """The terms before a point of the range, the term at it if it is whole, and those after it."""
    before, after = ceiling(point) - 1, floor(point) + 1
    parts = [summed(expr, low, before, known), summed(expr, after, high, known)]
    if point.is_integer or known.zero(after - before - 2):
        parts.append(Result(_term_at(expr, after - 1, known)))
    return total(parts).after("splitting the range")


def _peeled(expr: Expr, low: Expr, high: Expr, known: Case) -> Result | None:
    """The sum cut at the first pole within its range, or after the last term of a power of zero."""
    for part in sorted(expr.atoms(Pow), key=str):
        if part.base is S.Zero and (line := linear(part.exp, K)) and (side := known.sign(line[0])):
            edge = low if side > 0 else high
            if is_infinite(edge) or known.positive(-substitute(part.exp, {K: edge})):
                raise Undefined("some of its terms divide by zero")
            first = Result(_term_at(expr, edge, known), ("a power of zero counts in one term only",))
            others = (low + 1, high) if side > 0 else (low, high - 1)
            return total([first, summed(substitute(expr, {part: S.Zero}), *others, known)])
        if part.base.has(K) and not part.exp.is_positive and not part.exp.has(K):
            for point in crossings(part.base, K, low, high, known) or ():
                is_inside = not known.less(point, low) and not known.less(high, point)
                if is_inside and not point.is_number and not point.is_integer:
                    raise NoClosedForm("one of its terms may divide by zero")
                if is_inside and (point.is_number or part.exp.is_negative):
                    return _cut(expr, point, low, high, known)
    return None


def _smooth(expr: Expr, low: Expr, high: Expr, known: Case) -> Result:
    terms = [Summand.of(rational, kernel, low, high, known) for rational, kernel in by_kernel(expr, K)]
    tails = [term.tail() for term in terms] if is_infinite(high) else []
    if (tail := combined_tail(tails)) is Tail.UNKNOWN:
        tail = steady_tail(substitute(expr, {K: T}), known)
    if infinite := divergence([tail], known):
        return infinite
    if all(one.is_finite for one in tails) and not (tail is Tail.UNKNOWN and known.absolutely):
        results = [_look_up(term) for term in terms]
        if all(results):
            return total(filter(None, results))
    return ask_sympy(Sum(expr, (K, low, high)), known)


def _look_up(term: Summand) -> Result | None:
    for form, reason in FORMS:
        if (value := form(term)) is not None:
            return Result(value, (reason,))
    return None


def multiplied(expr: Expr, low: Expr, high: Expr, known: Case) -> Result:
    if _is_empty(low, high, known):
        return Result(S.One, ("the range is empty",))
    value = None if is_infinite(low) or first_kink(expr, K) else _product(expr, low, high, known)
    if value is None or value.has(S.NaN):
        return ask_sympy(Product(expr, (K, low, high)), known)
    return Result(value, ("multiplying factor by factor",))


def _product(expr: Expr, low: Expr, high: Expr, known: Case) -> Expr | None:
    """Exponents add up, and the product of k + a is a quotient of gamma functions."""
    base, power = expr.as_base_exp() if expr.has(K) else (expr, S.One)
    if not base.has(K):
        if (power.is_integer and not is_infinite(high)) or known.positive(base):
            count = normal_form(summed(power, low, high, known).value)
            if is_infinite(count):
                return exp(side * count) if (side := known.sign(base - 1)) else S.One
            check_growth(Pow, [base, count])
            return base**count if count.is_nonnegative or power.is_positive or not known.zero(base) else None
        return None
    if expr.is_Mul:
        parts = [_product(arg, low, high, known) for arg in expr.args]
        is_sound = all(part is not None for part in parts)
        if is_sound and is_infinite(high):  # factors that run off to 0 and to oo may balance each other
            is_sound = not any(part is S.Zero or is_infinite(part) for part in parts)
        return Mul(*parts) if is_sound else None
    if is_infinite(high) or power.has(K):
        return None
    if power != 1:
        inner = _product(base, low, high, known) if power.is_integer or base == K else None
        return None if inner is None else inner**power
    if line := linear(expr, K):
        side = known.sign(line[0])
        first = side * (low if side > 0 else high) + line[1] / (side * line[0] or 1)
        if not side or not known.positive(first):
            return None
        count = high - low + 1
        check_growth(Pow, [line[0], count])
        return (side * line[0]) ** count * gamma_quotient([first + count], [first])
    if not is_rational(expr, K):
        return None
    (above, tops), (below, bottoms) = (factors(part, K) for part in normal_form(expr).as_numer_denom())
    pieces = [*tops, *((factor, -count) for factor, count in bottoms)]
    if not all(linear(factor, K) for factor, _ in pieces):
        return None
    return _product(Mul(above / below, *(f**count for f, count in pieces), evaluate=False), low, high, known)
