"""Integrals of powers: polynomials, rational functions, and the gamma and beta integrals."""

from __future__ import annotations

from math import comb, perm

from sympy import (
    Add,
    Dummy,
    Expr,
    Pow,
    S,
    asin,
    atan,
    betainc_regularized,
    exp,
    gamma,
    log,
    lowergamma,
    pi,
    sqrt,
    uppergamma,
)

from exactlearn.model.scope import substitute
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.pieces import inner_point
from exactlearn.symbolic.polynomials import linear, partial_fractions, polynomial, polynomial_at, shifted
from exactlearn.symbolic.signs import is_infinite

from .cases import Case, K, Result, X
from .integrands import Integrand
from .simplification import gamma_quotient
from .summands import Summand, term_by_term

_ORDER = Dummy("s", positive=True)
_A, _B = Dummy("a", positive=True), Dummy("b", positive=True)
_LARGEST_SHAPE = 60
_MOST_LOGARITHMS = 6


def _primitive(weights: list[Expr]) -> Expr:
    return polynomial_at([S.Zero, *(weight / (j + 1) for j, weight in enumerate(weights))], X)


def power_rule(term: Integrand) -> Result | None:
    """The integral of x^n is x^(n+1)/(n+1)."""
    if term.powers or term.others or term.exponent is not S.Zero:
        return None
    return term.between(_primitive(term.weights))


def rational_function(term: Integrand) -> Result | None:
    """Partial fractions: 1/(x-r) gives a logarithm, and 1/(x^2+c) an arctangent."""
    if term.kernel is not S.One or (split := partial_fractions(term.rational, X, term.known)) is None:
        return None
    parts = [_primitive(polynomial(split[0], X) or [])]
    for top, bottom, power in split[1]:
        weights = polynomial(bottom, X) or []
        if len(weights) > 3:
            return None
        slope, constant = linear(top, X) or (S.Zero, top)
        side = term.known.sign(substitute(bottom, {X: inner_point(term.low, term.high)}))
        of_derivative = log(side * bottom) if power == 1 else bottom ** (1 - power) / (1 - power)
        if len(weights) == 2:
            parts.append(constant * of_derivative)
            continue
        centre = -weights[1] / 2
        if term.known.zero(gap := normal_form(weights[0] - centre**2)):
            return None
        parts.append(slope / 2 * of_derivative)
        scale = constant + slope * centre
        for n in range(power - 1, 0, -1):
            parts.append(scale * (X - centre) / (2 * n * gap * bottom**n))
            scale *= (2 * n - 1) / (2 * n * gap)
        if term.known.positive(gap):
            parts.append(scale * atan((X - centre) / sqrt(gap)) / sqrt(gap))
        else:
            for width in (sqrt(-gap), -sqrt(-gap)):
                parts.append(scale * log(term.distance(centre + width)) / (2 * width))
    return term.between(Add(*parts))


def _about_one_root(term: Integrand) -> tuple[Expr, list[tuple[Expr, Expr, int]]] | None:
    """A root r, and triples (c, a, k): apart from its exponential, the term is a sum of c u^a log(u)^k."""
    logarithm, count = term.others[0].as_base_exp() if term.others else (None, S.Zero)
    if len(term.powers) > 1 or len(term.others) > 1 or not (count.is_Integer and 0 <= count <= 50):
        return None
    if logarithm is not None and not isinstance(logarithm, log):
        return None
    inside = term.exponent if logarithm is None else logarithm.args[0]
    lines = [line for part in (inside, *(p.base for p in inside.atoms(Pow))) if (line := linear(part, X))]
    if not term.powers and (not lines or term.known.zero(lines[0][0])):
        return None
    root = next(iter(term.powers)) if term.powers else normal_form(-lines[0][1] / lines[0][0])
    if term.known.less(term.low, root) and term.known.less(root, term.high):
        return None
    scaled = (S.One, S.One) if logarithm is None else term.monomial(inside, root)
    if scaled is None:
        return None
    logs = [comb(count, k) * log(scaled[0]) ** (count - k) * scaled[1] ** k for k in range(count + 1)]
    weights = shifted(term.weights, root, S(term.side(root)))
    power = term.powers.get(root, S.Zero)
    return root, [(w * c, power + j, k) for j, w in enumerate(weights) for k, c in enumerate(logs) if w and c]


def power_of_linear(term: Integrand) -> Result | None:
    """The integral of u^a is u^(a+1)/(a+1), or log(u) at a = -1; by parts for u^a log(u)^k."""
    if term.exponent is not S.Zero or (found := _about_one_root(term)) is None:
        return None
    u, parts = term.distance(found[0]), []
    for weight, power, k in found[1]:
        weight *= term.side(found[0])
        if term.known.zero(order := power + 1):
            parts.append(weight * log(u) ** (k + 1) / (k + 1))
        else:
            scales = ((-1) ** i * perm(k, i) / order ** (i + 1) for i in range(k + 1))
            parts += [weight * scale * u**order * log(u) ** (k - i) for i, scale in enumerate(scales)]
    return term.between(Add(*parts))


def _upper_gamma(order: Expr, start: Expr, known: Case) -> Expr | None:
    if start is S.Infinity:
        return S.Zero
    if known.zero(start):
        return gamma_quotient([order], []) if known.positive(order) else None
    return None if order.is_number and abs(order) > 200 else uppergamma(order, start)


def gamma_form(term: Integrand) -> Result | None:
    """The integral of u^(a-1) exp(-b u^k) over u > 0 is Gamma(a/k) / (|k| b^(a/k))."""
    if term.exponent is S.Zero or (found := _about_one_root(term)) is None:
        return None
    root, known = found[0], term.known
    offset = substitute(term.exponent, {X: root}) if linear(term.exponent, X) else S.Zero
    if (inside := term.monomial(term.exponent - offset, root)) is None or not known.positive(
        rate := -inside[0]
    ):
        return None
    if not (direction := known.sign(k := inside[1])):
        return None

    def start_at(end: Expr) -> Expr:
        if is_infinite(end) or known.same(end, root):
            return S.Infinity if is_infinite(end) == (direction > 0) else S.Zero
        return rate * substitute(term.distance(root), {X: end}) ** k

    starts = [start_at(term.low), start_at(term.high)]
    parts = []
    for weight, power, logs in found[1]:
        order = normal_form((power + 1) / k)
        ends = [_upper_gamma(order, start, known) for start in starts]
        if ends[0] is None or ends[1] is None or (logs and set(starts) != {S.Zero, S.Infinity}):
            return None
        check_growth(Pow, [rate, order])
        value = (ends[0] - ends[1]) / rate**order
        if S.Zero in starts and S.Infinity not in starts and not order.is_Integer:
            value = (-1) ** starts.index(S.Zero) * lowergamma(order, Add(*starts)) / rate**order
        if logs:  # each derivative in the order brings down a logarithm
            value = (gamma(_ORDER) / rate**_ORDER).diff(_ORDER, logs) / k**logs
            value = substitute(value, {_ORDER: order}) * (1 if starts[0] is S.Zero else -1)
        parts.append(weight * exp(offset) * term.side(root) * value / k)
    return Result(Add(*parts))


def beta_share(a: Expr, b: Expr, z: Expr, known: Case) -> Expr:
    """I_z(a, b), which is elementary if a shape is whole or both are halves."""
    if z is S.Zero or z is S.One or (a == b and z == S.Half):
        return z

    def is_small(shape: Expr) -> bool:
        return bool(shape.is_Integer and shape <= _LARGEST_SHAPE)

    rest = normal_form(1 - z)
    if a.is_Integer and b.is_Integer and z.is_Rational:  # P(Binomial(a + b - 1, z) >= a)
        powers, gammas = [(z / rest, S.One, S.Zero), (rest, S.Zero, a + b - 1)], {K + 1: -1, a + b - K: -1}
        tail = Summand(a, a + b - 1, known, gamma_quotient([a + b], []), powers, gammas)
        return term_by_term(tail)
    if is_small(b):
        return z**a * Add(*(rest**j * gamma_quotient([a + j], [a, S(j + 1)]) for j in range(b)))
    if is_small(a):
        return 1 - beta_share(b, a, rest, known)
    if not (is_small(a + S.Half) and is_small(b + S.Half)):
        return betainc_regularized(a, b, 0, z)

    def step(p: Expr, q: Expr) -> Expr:
        return z**p * rest**q * gamma_quotient([p + q], [p, q])

    found = S.Half + asin(normal_form(2 * z - 1)) / pi
    found -= Add(*(step(j + S.Half, S.Half) / (j + S.Half) for j in range(a - S.Half)))
    return found + Add(*(step(a, j + S.Half) / (j + S.Half) for j in range(b - S.Half)))


def _logarithms(term: Integrand, roots: list[Expr]) -> list[tuple[Expr, Expr, Expr]] | None:
    """For each further factor log(c |x - r|^p), the triple (c, p, r)."""
    found = []
    for part in term.others:
        base, count = part.as_base_exp()
        if not isinstance(base, log) or not (count.is_Integer and 0 < count <= _MOST_LOGARITHMS):
            return None
        fits = [(*shape, root) for root in roots if (shape := term.monomial(base.args[0], root))]
        if not fits:
            return None
        found += fits[:1] * count
    return found


def _roots(term: Integrand) -> tuple[Expr, Expr] | None:
    """The root nearest to the stretch and a second one. An end of the stretch may stand for either."""
    known, roots = term.known, list(term.powers)
    for end in (term.low, term.high):
        if len(roots) < 2 and not is_infinite(end) and not any(known.same(end, root) for root in roots):
            roots.append(end)
    if len(roots) != 2 or any(known.less(term.low, r) and known.less(r, term.high) for r in roots):
        return None
    one, other = roots
    if known.same(one, other):
        return None
    if term.side(one) != term.side(other):
        return (one, other) if term.side(one) > 0 else (other, one)
    return (one, other) if known.positive(term.side(one) * (one - other)) else (other, one)


def beta_form(term: Integrand) -> Result | None:
    """The integrals of u^(a-1) (1-u)^(b-1) on (0, 1) and of u^(a-1) / (1+u)^(a+b) on u > 0 are B(a, b)."""
    if term.exponent is not S.Zero or (roots := _roots(term)) is None:
        return None
    (near, far), known = roots, term.known
    side, is_between = term.side(near), term.side(near) != term.side(far)
    width = far - near if is_between else side * (near - far)

    def share(end: Expr) -> Expr:
        if is_infinite(end) or known.same(end, far):
            return S.One
        if known.same(end, near):
            return S.Zero
        return normal_form((end - near) / (width if is_between else end - far))

    start, end = map(share, (term.low, term.high)[::side])
    logs = _logarithms(term, [near, far])
    if logs is None or (logs and (start, end) != (0, 1)):
        return None
    # A logarithm is the derivative in an exponent. _A and _B are the exponents at the two roots, plus one.
    second = _B if is_between else 1 - _A - _B
    logged = width ** (_A + _B - 1) * gamma(_A) * gamma(second) / gamma(_A + second) if logs else S.One
    for scale, count, root in logs:
        logged = log(scale) * logged + count * logged.diff(_A if root == near else _B)
    parts, power = [], term.powers.get(far, S.Zero)
    for j, weight in enumerate(shifted(term.weights, near, S(side))):
        a = term.powers.get(near, S.Zero) + 1 + j
        b = power + 1 if is_between else -power - a
        if not weight:
            continue
        if not (known.positive(a) and known.positive(b)):
            return None
        check_growth(Pow, [width, a + power])
        whole = width ** (a + power) * gamma_quotient([a, b], [a + b])
        part = beta_share(a, b, end, known) - beta_share(a, b, start, known)
        parts.append(weight * (substitute(logged, {_A: a, _B: power + 1}) if logs else whole * part))
    return Result(Add(*parts))


def incomplete_gamma(term: Integrand) -> Result | None:
    """For independent gamma variables, P(A < B) is a value of the beta distribution function."""
    if len(term.others) != 1 or not isinstance(factor := term.others[0], lowergamma):
        return None
    (a, arg), known, root = factor.args, term.known, term.low
    if is_infinite(root) or not is_infinite(term.high) or not all(known.same(r, root) for r in term.powers):
        return None
    inner, line = term.monomial(arg, root), linear(term.exponent, X)
    if not inner or not line or inner[1] != 1 or not known.positive(rate := -line[0]):
        return None
    parts, z = [], normal_form(inner[0] / (inner[0] + rate))
    for j, weight in enumerate(shifted(term.weights, root)):
        order = Add(*term.powers.values()) + 1 + j
        if weight and not known.positive(order):
            return None
        parts += (
            [weight * gamma_quotient([a, order], []) * beta_share(a, order, z, known) / rate**order]
            if weight
            else []
        )
    return Result(Add(*parts) * S.Exp1 ** substitute(term.exponent, {X: root}))
