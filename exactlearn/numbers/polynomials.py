"""Polynomial arithmetic on SymPy expressions, done in FLINT. All that is not arithmetic is opaque."""

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from typing import Any

from flint import fmpq
from sympy import Add, Dummy, Expr, Mul, Pow, S, exp

from exactlearn.errors import TooLarge, Undefined

from .powers import logarithm_rewrites, power_rewrites
from .presentation import expression_length, tidy
from .quotients import Field, Quotient, is_arithmetic, leaves
from .rationals import ratio

_TIDY_TERMS = 3_000
_TIDY_GENERATORS = 200
_READABLE_LENGTH = 60
_FEW_TERMS = 4
_ROOT_PASSES = 4

Terms = list[tuple[int, tuple[int, ...]]]


def coefficients(expr: Expr, variables: Sequence[Expr]) -> dict[tuple[int, ...], Expr] | None:
    """`expr` as a polynomial in distinct `variables`: its nonzero coefficients, by exponents.

    None if it is not a polynomial in them. Raises `TooLarge` if the expansion is.
    """
    count = len(variables)
    try:
        field = Field([expr], kept=variables)
        if any(generator.has(*variables) for generator in field.generators[count:]):
            return None
        quotient = field.read(expr)
    except Undefined:
        return None
    if any(degree > 0 for degree in quotient.bottom.degrees()[:count]):
        return None
    groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {}
    for exponents, weight in quotient.top.terms():
        groups.setdefault(tuple(map(int, exponents[:count])), {})[(0,) * count + exponents[count:]] = weight
    totals = {}
    for exponents, group in groups.items():
        part = field.cancel(Quotient(field.one.context().from_dict(group), quotient.bottom))
        totals[exponents] = field.write(part.top) / field.write(part.bottom)
    return {exponents: total for exponents, total in totals.items() if total is not S.Zero}


def expand_sum(
    terms: Iterable[tuple[int, tuple[int, ...]]], generators: Sequence[Expr], denominator: int
) -> Expr:
    """sum(c * prod(g**e)) / denominator in normal form, for terms (c, e)."""
    listed = [(int(weight), tuple(map(int, exponents))) for weight, exponents in terms if weight]
    if len(listed) > _FEW_TERMS:
        try:
            field = Field(generators)
            total = _horner(field, listed, [field.read(generator) for generator in generators])
            return write_normal(field, field.multiply(total, field.read(ratio(1, denominator))))
        except (TooLarge, Undefined):
            pass  # the sum as it stands is still right
    products = (Mul(ratio(weight, denominator), *map(Pow, generators, powers)) for weight, powers in listed)
    return normal_form(Add(*products))


def normal_form(expr: Any) -> Any:
    """The tidy form of an answer: cancelled, then the shorter of expanded and factored.

    What would grow much longer, such as 1 - (1 - p)**100, is left as it is.
    """
    if not isinstance(expr, Expr) or not is_arithmetic(expr):
        return expr
    try:
        result = _in_square_roots(_normal_form(expr, {}))
        rewrites = logarithm_rewrites(leaves([result]))
        return min(result, _normal_form(result, rewrites), key=expression_length) if rewrites else result
    except (TooLarge, Undefined):
        return expr


def is_zero(expr: Expr) -> bool:
    """True if `expr` is shown to be zero wherever it is defined. False means only "not shown"."""
    try:
        for _ in range(_ROOT_PASSES):
            if not is_arithmetic(expr):
                break
            found = leaves([expr])
            rewrites = power_rewrites(found)
            rewrites |= logarithm_rewrites(leaves([expr], rewrites))
            field = Field([expr], rewrites=rewrites)
            top = field.read(expr).top
            if top.is_zero() or not _has_powers(field):
                return bool(top.is_zero())
            if len(top) > _TIDY_TERMS:
                break
            previous, expr = expr, field.write(top)
            if expr == previous:
                break
    except (TooLarge, Undefined):
        return False
    return expr is S.Zero


def write_normal(field: Field, quotient: Quotient) -> Expr:
    """A quotient as an expression in normal form."""
    return tidy(*_reduced(field, quotient))


def _normal_form(expr: Expr, rewrites: dict[Expr, Expr]) -> Expr:
    field = Field([expr], rewrites=rewrites, max_terms=_TIDY_TERMS, max_generators=_TIDY_GENERATORS)
    field, quotient = _reduced(field, field.read(expr))
    allowed = max(_READABLE_LENGTH, 3 * expression_length(expr))
    # Writing out many terms is the slow part, so it is not begun just to be thrown away.
    if len(quotient.top) + len(quotient.bottom) > allowed:
        return expr
    result = tidy(field, quotient)
    return result if expression_length(result) <= allowed else expr


def _in_square_roots(expr: Expr) -> Expr:
    """Where n and sqrt(n) both occur, a formula may cancel or factor as one in sqrt(n)."""
    found = leaves([expr])
    halves = [leaf for leaf in found if type(leaf) is Pow and leaf.exp.is_Rational and leaf.exp.q == 2]
    roots = {leaf.base: Dummy() for leaf in halves if leaf.base.is_Symbol and leaf.base in found}
    if not roots:
        return expr
    rewrites = {leaf: roots[leaf.base] ** leaf.exp.p for leaf in halves if leaf.base in roots}
    written = _normal_form(expr, rewrites | {base: root**2 for base, root in roots.items()})
    written = written.xreplace({root: base**S.Half for base, root in roots.items()})
    return min(expr, written, key=expression_length)


def _reduced(field: Field, quotient: Quotient) -> tuple[Field, Quotient]:
    """Lowest terms, after SymPy has multiplied out roots such as sqrt(2)**2 and sqrt(2)*sqrt(3)."""
    quotient = field.cancel(quotient)
    if any(type(g) is Pow and g.exp.is_Rational for g in field.generators):
        top, bottom = field.write(quotient.top), field.write(quotient.bottom)
        field = Field([top, bottom])
        quotient = field.cancel(field.multiply(field.read(top), field.power(field.read(bottom), -1)))
    return field, quotient


def _has_powers(field: Field) -> bool:
    return any(type(generator) in (Pow, exp) for generator in field.generators)


def _horner(field: Field, terms: Terms, bases: list[Quotient]) -> Quotient:
    """The sum by Horner's rule, with the longest base outermost so that it is multiplied least often."""
    order = sorted(range(len(bases)), key=lambda i: -len(bases[i].top) - len(bases[i].bottom))

    @cache
    def power(index: int, exponent: int) -> Quotient:
        return field.power(bases[index], exponent)

    # Rows are merged from the innermost base outwards; a loop, as there may be very many bases.
    rows = [(tuple(exponents[i] for i in order), field.constant(weight)) for weight, exponents in terms]
    rows.sort(key=lambda row: row[0], reverse=True)
    for index in reversed(order):
        merged: dict[tuple[int, ...], tuple[int, Quotient]] = {}
        for exponents, value in rows:
            outer, exponent = exponents[:-1], exponents[-1]
            if outer in merged:
                higher, total = merged[outer]
                value = field.add(field.multiply(total, power(index, higher - exponent)), value)
            merged[outer] = (exponent, value)
        rows = [(outer, field.multiply(total, power(index, k))) for outer, (k, total) in merged.items()]
    return reduce(field.add, (value for _, value in rows))
