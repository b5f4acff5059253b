"""Integrals of powers: polynomials, rational functions, and the gamma form."""

from __future__ import annotations

from math import comb, perm

from sympy import Add, Dummy, Expr, Pow, S, atan, exp, gamma, log, lowergamma, sqrt, uppergamma

from exactlearn.model.scope import substitute
from exactlearn.numbers.growth import check_growth
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.pieces import inner_point
from exactlearn.symbolic.polynomials import linear, partial_fractions, polynomial, polynomial_at, shifted
from exactlearn.symbolic.signs import is_infinite

from .cases import Known
from .factorials import gamma_quotient
from .integrands import Integrand
from .result import Result, X

_ORDER = Dummy("s", positive=True)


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


def _upper_gamma(order: Expr, start: Expr, known: Known) -> Expr | None:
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
    far = S.Infinity if direction > 0 else S.Zero
    starts = [
        far
        if is_infinite(end)
        else S.Zero
        if known.same(end, root) and direction > 0
        else S.Infinity
        if known.same(end, root)
        else rate * substitute(term.distance(root), {X: end}) ** k
        for end in (term.low, term.high)
    ]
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
