"""Integrals of a polynomial times the exponential of a line or a parabola, with waves and erf."""

from __future__ import annotations

from sympy import Add, Expr, Mul, S, asin, atan, cos, erf, exp, pi, sin, sqrt

from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import is_zero, normal_form
from exactlearn.symbolic.polynomials import linear, polynomial, polynomial_at
from exactlearn.symbolic.signs import is_infinite

from .cases import Case, Result, X
from .integrands import Integrand

_MOST_ERFS = 20


def _parabola(exponent: Expr, known: Case) -> tuple[Expr, Expr, Expr] | None:
    """(a, b, c) for the exponent -a x^2 + b x + c, with a >= 0. A coefficient that is zero is written so."""
    weights = polynomial(exponent, X)
    if weights is None or len(weights) > 3:
        return None
    c, b, square = [*weights, S.Zero, S.Zero][:3]
    if known.positive(-square):
        return -square, b, c
    return (S.Zero, S.Zero if known.zero(b) else b, c) if known.zero(square) else None


def _reduced(weights: list[Expr], a: Expr, b: Expr) -> tuple[list[Expr], Expr]:
    """(Q, r) with P e^q = (Q e^q)' + r e^q, for q = -a x^2 + b x. Only a parabola leaves an r."""
    if a is S.Zero and b is S.Zero:
        return [S.Zero, *(weight / (j + 1) for j, weight in enumerate(weights))], S.Zero
    found = [S.Zero] * (len(weights) + 2)
    for j in reversed(range(len(weights))):
        rest = weights[j] - (j + 1) * found[j + 1]
        if a is S.Zero:
            found[j] = normal_form(rest / b)
        elif j:
            found[j - 1] = normal_form((b * found[j] - rest) / (2 * a))
    return found, S.Zero if a is S.Zero else normal_form(weights[0] - found[1] - b * found[0])


def _bell(a: Expr, b: Expr, c: Expr) -> tuple[Expr, Expr]:
    """Half the area under exp(-a x^2 + b x + c), and the argument of its erf."""
    half = sqrt(pi) * exp(normal_form(c + b**2 / (4 * a))) / (2 * sqrt(a))
    return half, sqrt(a) * (X - normal_form(b / (2 * a)))


def _primitive(weights: list[Expr], exponent: Expr, known: Case) -> Expr | None:
    if (shape := _parabola(exponent, known)) is None:
        return None
    found, rest = _reduced(weights, *shape[:2])
    primitive = polynomial_at(found, X) * exp(exponent)
    if rest is S.Zero:
        return primitive
    half, arg = _bell(*shape)
    return primitive + rest * half * erf(arg)


def exponential(term: Integrand) -> Result | None:
    """By parts, P(x) exp(bx) integrates to (P/b - P'/b^2 + ...) exp(bx)."""
    if term.powers or term.others or (exponent := polynomial(term.exponent, X)) is None or len(exponent) > 2:
        return None
    return term.between(_primitive(term.weights, term.exponent, term.known))


def gaussian(term: Integrand) -> Result | None:
    """By parts down to exp(-x^2), whose integral is sqrt(pi) erf(x) / 2."""
    if term.powers or term.others:
        return None
    return term.between(_primitive(term.weights, term.exponent, term.known))


def _lone_factor(term: Integrand, *kinds: type) -> tuple[Expr, Expr, Expr] | None:
    """The term's one further factor, with the slope and intercept of its argument."""
    if term.powers or len(term.others) != 1 or not isinstance(factor := term.others[0], kinds):
        return None
    line = linear(term.others[0].args[0], X)
    return None if line is None or term.known.zero(line[0]) else (factor, *line)


def wave(term: Integrand) -> Result | None:
    """P(x) exp(bx) cos(wx) integrates to (A(x) cos(wx) + B(x) sin(wx)) exp(bx)."""
    found, exponent = _lone_factor(term, sin, cos), polynomial(term.exponent, X)
    if found is None or exponent is None or len(exponent) > 2:
        return None
    (factor, w, _), b = found, [*exponent, S.Zero][1]
    cosines, sines = ([S.Zero] * (len(term.weights) + 1) for _ in range(2))
    for j, weight in reversed(list(enumerate(term.weights))):
        p = (weight if isinstance(factor, cos) else 0) - (j + 1) * cosines[j + 1]
        q = (weight if isinstance(factor, sin) else 0) - (j + 1) * sines[j + 1]
        cosines[j], sines[j] = (normal_form(top / (b**2 + w**2)) for top in (b * p - w * q, w * p + b * q))
    parts = ((cosines, cos), (sines, sin))
    return term.between(
        Add(
            *(
                polynomial_at(weights, X) * kind(factor.args[0]) * exp(term.exponent)
                for weights, kind in parts
            )
        )
    )


def gaussian_wave(term: Integrand) -> Result | None:
    """For a normal X, E exp(iwX) = exp(iwm - w^2 v/2); each factor X moves the mean by iwv."""
    found = _lone_factor(term, sin, cos)
    if found is None or not (is_infinite(term.low) and is_infinite(term.high)):
        return None
    if (shape := _parabola(term.exponent, term.known)) is None or shape[0] is S.Zero:
        return None
    (factor, w, phase), variance = found, 1 / (2 * shape[0])
    mean = normal_form(shape[1] * variance)
    angle = w * mean + phase
    moments = [(S.Zero, S.Zero), (cos(angle), sin(angle))]
    for j in range(len(term.weights) - 1):
        (old_re, old_im), (re, im) = moments[-2:]
        moments.append(
            (
                normal_form(mean * re - variance * (w * im - j * old_re)),
                normal_form(mean * im + variance * (w * re + j * old_im)),
            )
        )
    pairs = zip(term.weights, moments[1:], strict=True)
    average = Add(*(weight * moment[isinstance(factor, sin)] for weight, moment in pairs))
    return Result(2 * _bell(*shape)[0] * exp(-(w**2) * variance / 2) * average)


def error_function(term: Integrand) -> Result | None:
    """By parts, as erf' is Gaussian, down to integrals of a Gaussian times erfs alone."""
    powers = [part.as_base_exp() for part in term.others]
    if term.powers or not all(isinstance(f, erf) and k.is_Integer and 0 < k <= _MOST_ERFS for f, k in powers):
        return None
    lines = [linear(factor.args[0], X) for factor, _ in powers]
    if not lines or not all(line and not term.known.zero(line[0]) for line in lines):
        return None
    found = _with_erfs(term, term.weights, term.exponent, [f.args[0] for f, k in powers for _ in range(k)])
    if found is None or (parts := term.between(found[0])) is None:
        return None
    return parts if found[1] is S.Zero else Result(parts.value + found[1])


def _with_erfs(
    term: Integrand, weights: list[Expr], exponent: Expr, args: list[Expr]
) -> tuple[Expr, Expr] | None:
    """An antiderivative of one part of P exp(exponent) erf(arg)..., and the integral of the other part."""
    if (shape := _parabola(exponent, term.known)) is None:
        return None
    found, rest = _reduced(weights, *shape[:2])
    primitive, value = polynomial_at(found, X) * exp(exponent) * Mul(*map(erf, args)), S.Zero
    for arg in dict.fromkeys(args if any(found) else ()):
        others = list(args)
        others.remove(arg)
        scaled = [2 * args.count(arg) * arg.diff(X) * weight / sqrt(pi) for weight in found]
        if (inner := _with_erfs(term, scaled, exponent - arg**2, others)) is None:
            return None
        primitive, value = primitive - inner[0], value - inner[1]
    if rest is S.Zero:
        return primitive, value
    half, own = _bell(*shape)
    sides = [side for arg in args for side in (1, -1) if is_zero(own - side * arg)]
    if len(sides) == len(args):
        return primitive + Mul(*sides) * rest * half * erf(own) ** (len(args) + 1) / (len(args) + 1), value
    share = _average_of_erfs(term, shape[0], normal_form(shape[1] / (2 * shape[0])), args)
    return None if share is None else (primitive, value + 2 * rest * half * share)


def _average_of_erfs(term: Integrand, a: Expr, mean: Expr, args: list[Expr]) -> Expr | None:
    """E[erf(arg)...; low < X < high] for a normal X of variance 1/(2a), from the orthant probabilities."""
    slopes, levels = [arg.diff(X) for arg in args], [normal_form(substitute(arg, {X: mean})) for arg in args]
    sides = [side for end, side in ((term.low, -1), (term.high, 1)) if is_infinite(end)]
    if len(sides) == 2 and len(args) == 1:
        return erf(levels[0] / sqrt(normal_form(1 + slopes[0] ** 2 / a)))
    at_mean = all(is_infinite(end) or term.known.same(end, mean) for end in (term.low, term.high))
    if not at_mean or not all(map(term.known.zero, levels)):
        return None
    if len(args) == 1:
        return sum(sides) * atan(slopes[0] / sqrt(a)) / pi
    if len(args) == 2:
        spreads = Mul(*(sqrt(normal_form(a + slope**2)) for slope in slopes))
        return len(sides) * asin(normal_form(Mul(*slopes) / spreads)) / pi
    return S.Zero if len(args) % 2 and len(sides) == 2 else None
