"""Writing a quotient of polynomials the way a person would: the shorter of expanded and factored."""

from functools import cache
from math import prod

from flint import fmpq, fmpq_mpoly
from sympy import Expr, Mul

from .quotients import Field, Quotient, height, is_arithmetic
from .rationals import from_fmpq

_FACTOR_TERMS = 200
_FACTOR_DEGREE = 60
_FACTOR_BITS = 2_000
_FACTOR_GENERATORS = 12
_BITS_PER_SIGN = 16

Factors = list[tuple[fmpq_mpoly, int]]


def tidy(field: Field, quotient: Quotient) -> Expr:
    """A quotient in lowest terms as a short SymPy expression."""
    if quotient.top.is_zero():
        return from_fmpq(fmpq(0))
    top_scale, above = _shorter(quotient.top)
    bottom_scale, below = _shorter(quotient.bottom)
    scale, factors = _oriented(field, top_scale / bottom_scale, above + [(f, -k) for f, k in below])
    if len(factors) == 1 and factors[0][1] == 1:
        return field.write(factors[0][0] * scale)
    return Mul(from_fmpq(scale), *(field.write(factor) ** k for factor, k in factors))


def expression_length(expr: Expr) -> int:
    """Roughly how many signs the expression takes to write. Leaves count as one."""

    @cache
    def length(part: Expr) -> int:
        if part.is_Rational:
            return 1 + max(part.p.bit_length(), part.q.bit_length()) // _BITS_PER_SIGN
        return sum(map(length, part.args)) if is_arithmetic(part) else 1

    return length(expr)


def _polynomial_length(polynomial: fmpq_mpoly) -> int:
    """The same measure for an expanded polynomial."""
    length = 0
    for exponents, weight in polynomial.terms():
        letters = sum(1 if k == 1 else 2 for k in exponents if k)
        length += letters + (_number_length(weight) if letters else max(1, _number_length(weight)))
    return length


def _number_length(value: fmpq) -> int:
    return 0 if abs(value) == 1 else 1 + value.height_bits() // _BITS_PER_SIGN


def _shorter(polynomial: fmpq_mpoly) -> tuple[fmpq, Factors]:
    """The polynomial as a number times powers of polynomials with whole coefficients."""
    if polynomial.is_constant():
        return polynomial.leading_coefficient(), []
    content = _content(polynomial)
    whole = polynomial / content
    scale, factors = _factored(whole)
    factored_length = sum(_polynomial_length(factor) + (k > 1) for factor, k in factors)
    if factored_length <= _polynomial_length(whole) + (len(whole) - 1) * _number_length(content):
        return content * scale, factors
    return content, [(whole, 1)]


def _content(polynomial: fmpq_mpoly) -> fmpq:
    first, *others = polynomial.coeffs()
    top, bottom = abs(first.p), first.q
    for weight in others:
        top, bottom = top.gcd(weight.p), bottom.lcm(weight.q)
    return fmpq(top, bottom)


def _factored(polynomial: fmpq_mpoly) -> tuple[fmpq, Factors]:
    """Irreducible factors if they are cheap to find; else repeated factors; else none."""
    monomial = polynomial.term_content()
    rest = polynomial / monomial
    used = sum(degree > 0 for degree in rest.degrees())
    factors = [(monomial, 1)] if not monomial.is_constant() else []
    if rest.is_constant():
        return rest.leading_coefficient(), factors
    terms, degree = len(rest), rest.total_degree()
    if used > _FACTOR_GENERATORS or terms > 10 * _FACTOR_TERMS or degree > 30 * _FACTOR_DEGREE:
        return fmpq(1), [*factors, (rest, 1)]
    cheap = terms <= _FACTOR_TERMS and degree <= _FACTOR_DEGREE and height(rest) <= _FACTOR_BITS
    scale, found = rest.factor() if cheap else rest.factor_squarefree()
    return scale, factors + [(factor, int(k)) for factor, k in found]


def _oriented(field: Field, scale: fmpq, factors: Factors) -> tuple[fmpq, Factors]:
    """Signs as people write them: 1 - p but n - 1, and no minus in front that a factor can absorb."""
    counts = [bool(g.is_NumberSymbol or (g.is_Symbol and g.is_integer)) for g in field.generators]
    flips = [_leads_negative(factor, counts) for factor, _ in factors]
    scale *= prod(-1 for (_, k), flip in zip(factors, flips, strict=True) if flip and k % 2)
    if scale < 0:
        for index, (factor, k) in enumerate(factors):
            if k % 2 and len({weight > 0 for weight in factor.coeffs()}) == 2:
                flips[index], scale = not flips[index], -scale
                break
    return scale, [(-factor if flip else factor, k) for (factor, k), flip in zip(factors, flips, strict=True)]


def _leads_negative(polynomial: fmpq_mpoly, counts: list[bool]) -> bool:
    """Whether the largest term is negative when counts are large and other generators are small."""

    def size(term: tuple[tuple[int, ...], fmpq]) -> int:
        return sum(k if count else -k for k, count in zip(term[0], counts, strict=True))

    return bool(max(polynomial.terms(), key=size)[1] < 0)
