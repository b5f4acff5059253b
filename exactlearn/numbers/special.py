"""Special functions, where FLINT or Python needs help with a convention or with the choice of method."""

import math

from flint import acb, arb, ctx

NOWHERE = acb(arb.nan(), arb.nan())

_LARGE_SHAPE = 100
_DEVIATIONS = 10
_MANY_BITS = 4_000
_MOST_TERMS = 1_000_000


def gamma_below(shape: arb, x: arb) -> arb:
    """The regularised lower incomplete gamma function. FLINT's is slow and wide for a large shape."""
    if not (shape > _LARGE_SHAPE and x > 0):
        return x.gamma_lower(shape, regularized=1)
    if not x < shape - _DEVIATIONS * shape.sqrt():
        with ctx.workprec(ctx.prec + _DEVIATIONS**2):  # for what the subtraction loses
            return 1 - gamma_above(shape, x)
    total, term, small = arb(0), arb(1), arb((1, -ctx.prec))
    for count in range(1, _MOST_TERMS):
        total, term = total + term, term * x / (shape + count)
        if term < small:
            break
    rest = term / (1 - x / shape)  # the terms fall faster than a geometric series
    return (total + rest.union(arb(0))) * (shape * x.log() - x - (shape + 1).lgamma()).exp()


def gamma_above(shape: arb, x: arb) -> arb:
    return x.gamma_upper(shape, regularized=1)


def _is_long_series(a: arb, b: arb) -> bool:
    return bool(ctx.prec >= _MANY_BITS and a > 0 and b > 0 and a + b < _LARGE_SHAPE)


def beta_from_zero(a: arb, b: arb, x: arb, regularized: int = 0) -> arb:
    if not (_is_long_series(a, b) and x > 0 and x < 1):
        return x.beta_lower(a, b, regularized=regularized)
    # These terms are all positive. FLINT's own choice of series loses a share of the digits.
    value = x**a * (1 - x) ** b / a * x.hypgeom([a + b, 1], [a + 1])
    return value * (a + b).gamma() / (a.gamma() * b.gamma()) if regularized else value


def beta_below(a: arb, b: arb, x: arb) -> arb:
    """The regularised incomplete beta function, by way of the smaller tail."""
    if not (a > 0 and b > 0):
        return arb.nan()
    turn = arb(0.5) if _is_long_series(a, b) else a / (a + b)
    if x > turn:
        return 1 - beta_from_zero(b, a, 1 - x, regularized=1)
    return beta_from_zero(a, b, x, regularized=1)


def polygamma(order: arb, x: arb) -> arb:
    value = acb(x).polygamma(acb(order)) if order.is_integer() and order >= 0 else NOWHERE
    return value.real if value.imag.is_zero() else arb.nan()


def harmonic(n: arb, order: arb | None = None) -> arb:
    if order is None or order == 1:
        return (n + 1).digamma() + arb.const_euler()
    return order.zeta() - order.zeta(n + 1)


def lambert(x: arb, branch: arb | None = None) -> arb:
    return x.lambertw() if branch is None else x.lambertw(-1) if branch == -1 else arb.nan()


def log(x: arb, base: arb | None = None) -> arb:
    return x.log() if base is None else x.log() / base.log()


def asinh(z: acb) -> acb:
    """Off its cuts, which lie on the imaginary axis. FLINT's own is not finite on a large complex ball."""
    if abs(z.real) > 1:
        side = 1 if z.real > 0 else -1
        return side * ((side * z).log() + (1 + (1 + z**-2).sqrt()).log())
    return z.asinh() if abs(z.imag) < 1 or abs(z.real) > 0 else NOWHERE


def atan(z: acb) -> acb:
    """Off its cuts, which lie on the imaginary axis."""
    return z.atan() if abs(z.imag) < 1 or abs(z.real) > 0 else NOWHERE


def inverse_erf(z: acb) -> acb:
    """erfinv, continued upwards and downwards from the real axis. FLINT has it on real balls only.

    Krawczyk's test shows that erf(w) = z has exactly one root in a box for every z, which is then analytic.
    """
    if z.imag.is_zero():
        return acb(z.real.erfinv())
    z = acb(z.real, arb(0, z.imag.abs_upper()))  # it holds real points, which fix the branch
    centre = acb(z.real.mid().erfinv().mid())
    step = (z - centre.erf()) * arb.const_sqrt_pi() / 2 * (centre * centre).exp()
    reach = arb(0, 2 * step.abs_upper())
    box = acb(reach, reach)
    image = step + (1 - (-box * (2 * centre + box)).exp()) * box
    return centre + image if image.is_finite() and box.contains_interior(image) else NOWHERE


def binomial(n: float, k: float) -> float:
    if n < 0 <= k and k % 1 == 0:
        return (-1) ** int(k) * binomial(k - n - 1, k) if k else 1.0
    if any(part < 0 and part % 1 == 0 for part in (k, n - k)):  # a pole of the denominator
        return 0.0
    if 0 <= k <= n:
        return math.exp(math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1))
    return math.gamma(n + 1) / math.gamma(k + 1) / math.gamma(n - k + 1)
