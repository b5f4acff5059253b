"""The beta integrals: complete, incomplete, with logarithms, and with an incomplete gamma function."""

from __future__ import annotations

from sympy import Add, Dummy, Expr, Pow, S, asin, betainc_regularized, gamma, log, lowergamma, pi

from exactlearn.model.scope import substitute
from exactlearn.numbers.growth import check_growth
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.polynomials import linear, shifted
from exactlearn.symbolic.signs import is_infinite

from .cases import Known
from .factorials import gamma_quotient
from .integrands import Integrand
from .long_sums import term_by_term
from .result import K, Result, X
from .summands import Summand

_A, _B = Dummy("a", positive=True), Dummy("b", positive=True)
_LARGEST_SHAPE = 60
_MOST_LOGARITHMS = 6


def beta_share(a: Expr, b: Expr, z: Expr, known: Known) -> Expr:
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
