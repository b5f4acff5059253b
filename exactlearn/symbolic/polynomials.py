"""Reading an expression as a polynomial, a quotient or a sum of products, in one variable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import comb, prod

from sympy import Add, Expr, Mul, Poly, S, factor_list, together

from exactlearn.errors import NoClosedForm
from exactlearn.numbers.polynomials import coefficients, normal_form

from .signs import SignOracle

MOST_DEGREE = 200  # a higher power is kept as a power, like a symbolic one
MOST_TERMS = 2_000


def is_rational(expr: Expr, x: Expr) -> bool:
    if expr == x or not expr.has(x):
        return True
    if expr.is_Pow:
        return bool(expr.exp.is_Integer and abs(expr.exp) <= MOST_DEGREE) and is_rational(expr.base, x)
    return bool(expr.is_Add or expr.is_Mul) and all(is_rational(arg, x) for arg in expr.args)


def polynomial(expr: Expr, x: Expr) -> list[Expr] | None:
    """The coefficients, constant first."""
    if not expr.has(x):
        return [expr]
    if expr == x:
        return [S.Zero, S.One]
    if not is_rational(expr, x) or (found := coefficients(expr, [x])) is None:
        return None
    return [found.get((power,), S.Zero) for power in range(max(found, default=(0,))[0] + 1)]


def linear(expr: Expr, x: Expr) -> tuple[Expr, Expr] | None:
    """(slope, intercept), if the expression is of degree one."""
    found = polynomial(expr, x)
    return (found[1], found[0]) if found and len(found) == 2 else None


def polynomial_at(weights: Sequence[Expr], at: Expr) -> Expr:
    return Add(*(weight * at**power for power, weight in enumerate(weights)))


def shifted(weights: Sequence[Expr], origin: Expr, scale: Expr = S.One) -> list[Expr]:
    """The coefficients of p(origin + scale*u) in u."""
    return [
        scale**j * Add(*(comb(i, j) * w * origin ** (i - j) for i, w in enumerate(weights) if i >= j and w))
        for j in range(len(weights))
    ]


def factors(expr: Expr, x: Expr) -> tuple[Expr, list[tuple[Expr, int]]]:
    """A polynomial as a constant times powers of irreducible polynomials."""
    constant, found = S.One, {}  # type: tuple[Expr, dict[Expr, int]]
    for part in Mul.make_args(expr):
        base, power = part.as_base_exp() if part.has(x) else (part, S.One)
        scale, pieces = (S.One, [(base, 1)])
        if base.has(x) and not linear(base, x):
            scale, pieces = factor_list(base, x)
        constant *= scale**power
        for piece, count in pieces:
            if piece.has(x):
                found[piece] = found.get(piece, 0) + count * int(power)
            else:
                constant *= piece ** (count * power)
    return constant, list(found.items())


def like_terms(expr: Expr, x: Expr) -> dict[Expr, Expr]:
    """The numerator multiplied out: the weight of each of its parts in x."""
    weights: dict[Expr, Expr] = {}
    for term in Add.make_args(together(expr).as_numer_denom()[0].expand(multinomial=False)):
        weight, part = term.as_independent(x, as_Add=False)
        weights[part] = weights.get(part, S.Zero) + weight
    return weights


def partial_fractions(
    rational: Expr, x: Expr, known: SignOracle
) -> tuple[Expr, list[tuple[Expr, Expr, int]]] | None:
    """A polynomial, and triples (top, monic bottom, power). None if two bottoms share a root."""
    top, bottom = normal_form(rational).as_numer_denom()
    constant, found = factors(bottom, x)
    whole = Poly(top / constant, x).to_field()
    bottoms: dict[Expr, int] = {}
    for factor, power in found:
        weights = polynomial(factor, x) or [S.Zero]
        if known.zero(weights[-1]):
            return None
        whole = Poly(whole.as_expr() / weights[-1] ** power, x).to_field()
        monic = polynomial_at([normal_form(weight / weights[-1]) for weight in weights], x)
        bottoms[monic] = bottoms.get(monic, 0) + power
    monics = [(Poly(monic, x).to_field(), power) for monic, power in bottoms.items()]
    for place, (one, _) in enumerate(monics):
        if any(known.zero(normal_form(one.resultant(other).as_expr())) for other, _ in monics[:place]):
            return None
    product_of_all = prod((monic**power for monic, power in monics), start=Poly(1, x))
    fractions = []
    for monic, power in monics:
        rest = (whole * product_of_all.quo(monic**power).invert(monic**power)).rem(monic**power)
        for exponent in range(power, 0, -1):
            rest, digit = rest.div(monic)
            if not digit.is_zero:
                fractions.append((digit.as_expr(), monic.as_expr(), exponent))
    return whole.quo(product_of_all).as_expr(), fractions


def _products(expr: Expr, x: Expr) -> Iterator[Expr]:
    """The terms of the expression multiplied out. Rational functions are left whole."""
    if is_rational(expr, x):
        yield expr
    elif expr.is_Add:
        for arg in expr.args:
            yield from _products(arg, x)
    elif expr.is_Mul:
        options = [list(_products(arg, x)) for arg in expr.args]
        if prod(map(len, options)) > MOST_TERMS:
            raise NoClosedForm(f"it has over {MOST_TERMS:,} terms when multiplied out")
        yield from (Mul(*choice) for choice in product(*options))
    elif expr.is_Pow and expr.base.is_Add and expr.exp.is_Integer and 0 < expr.exp <= MOST_DEGREE:
        power = expr.base
        for _ in range(expr.exp - 1):
            power = Add(*_products(Mul(power, expr.base, evaluate=False), x))
        yield from _products(power, x)
    else:
        yield expr


def by_kernel(expr: Expr, x: Expr) -> list[tuple[Expr, Expr]]:
    """Pairs (rational function, kernel) whose products add up to the expression, one for each kernel."""
    groups: dict[Expr, list[Expr]] = {}
    for term in _products(expr, x):
        parts = Mul.make_args(term)
        kernel = Mul(*(part for part in parts if not is_rational(part, x)))
        groups.setdefault(kernel, []).append(Mul(*(part for part in parts if is_rational(part, x))))
    pairs = ((normal_form(Add(*ones)) if ones[1:] else ones[0], kernel) for kernel, ones in groups.items())
    return [(rational, kernel) for rational, kernel in pairs if rational is not S.Zero]
