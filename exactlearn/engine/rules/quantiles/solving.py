"""Where a strictly increasing formula meets a level."""

from __future__ import annotations

from collections.abc import Iterator
from math import lcm

from sympy import And, Dummy, Expr, Ne, Poly, Pow, Rational, S, Symbol, exp, log, sign
from sympy.core.intfunc import igcd

from exactlearn.errors import NoClosedForm
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import is_zero, normal_form

from ...calculus.shapes import evaluated, is_rational, linear, polynomial
from ..roots import Root, roots

_HIGHEST_DEGREE = 100
_LETTER = Symbol("x")  # the variable that a CRootOf shows
_POSITIVE = Dummy("u", positive=True, dummy_index=3 * 10**6)


def _common_measure(rates: list[Expr]) -> Expr | None:
    ratios = [normal_form(rate / rates[0]) for rate in rates]
    if not all(ratio.is_Rational for ratio in ratios):
        return None
    return rates[0] * Rational(igcd(0, *(r.p for r in ratios)), lcm(*(r.q for r in ratios)))


def _in_one_kernel(formula: Expr, x: Expr, low: Expr) -> tuple[Expr, Expr] | None:
    """The formula in u = exp(c x) or u = x^c, and x in terms of u."""
    u = _POSITIVE
    lines = {part: linear(part.exp, x) for part in formula.atoms(exp) if part.has(x)}
    if lines and all(lines.values()):
        found = {part: line for part, line in sorted(lines.items(), key=str) if line}
        if (rate := _common_measure([slope for slope, _ in found.values()])) is None:
            return None
        powers = {part: exp(shift) * u ** normal_form(slope / rate) for part, (slope, shift) in found.items()}
        rewritten = formula.xreplace(powers)
        return None if rewritten.has(x) else (rewritten, log(u) / rate)
    exponents = [part.exp for part in formula.atoms(Pow) if part.base == x]
    if low.is_nonnegative and exponents and all(exponent.is_Rational for exponent in exponents):
        inverse = u ** lcm(*(exponent.q for exponent in exponents))
        return formula.xreplace({x: inverse}), inverse
    return None


def _solutions(formula: Expr, level: Expr, x: Expr, extent: tuple[Expr, Expr]) -> Iterator[Root]:
    if is_rational(formula, x):
        weights = polynomial(normal_form(formula - level).as_numer_denom()[0], x) or []
        if 1 < len(weights) <= _HIGHEST_DEGREE + 1 and all(weight.is_Rational for weight in weights):
            yield from ((root, ()) for root in dict.fromkeys(Poly(weights[::-1], _LETTER).real_roots()))
            return
        if len(weights) > 3:
            formula, level = _as_power(weights, x), S.Zero
    elif (
        x != _POSITIVE
        and (kernel := _in_one_kernel(formula, x, extent[0]))
        and is_rational(kernel[0], _POSITIVE)
    ):
        for root, guards in _solutions(kernel[0], level, _POSITIVE, (S.Zero, S.Infinity)):
            if (is_allowed := root > 0 if root.is_real is not False else S.false) is not S.false:
                yield substitute(kernel[1], {_POSITIVE: root}), (*guards, is_allowed)
        return
    yield from roots(formula, level, x, extent)


def _as_power(weights: list[Expr], x: Expr) -> Expr:
    """The polynomial with these coefficients, as c (x - centre)^n + d if it is one."""
    formula, degree = evaluated(weights, x), len(weights) - 1
    centre = normal_form(-weights[-2] / (degree * weights[-1]))
    power = weights[-1] * (x - centre) ** degree + normal_form(substitute(formula, {x: centre}))
    return power if is_zero(power - formula) else formula


def crossing(
    formula: Expr, level: Expr, x: Expr, extent: tuple[Expr, Expr], context: Context, guesses: list[Expr]
) -> Expr | None:
    """The one solution strictly within the extent, given a context in which there is one."""
    low, high = extent

    def inside(point: Expr) -> bool | None:
        return context.truth(And(low.is_infinite or point > low, high.is_infinite or point < high))

    for guess in guesses:
        is_usable = guess.is_finite is not False and not is_undefined(guess) and inside(guess)
        if is_usable and is_zero(substitute(formula, {x: guess}) - level):
            return guess
    try:
        found = [root for root in _solutions(formula, level, x, extent) if not is_undefined(root[0])]
    except NoClosedForm:
        return None
    possible = []
    for root, guards in found:
        # An odd root is right at 0 as well.
        needed = (
            g for g in guards if not (isinstance(g, Ne) and root.has(sign(g.lhs - g.rhs), abs(g.lhs - g.rhs)))
        )
        exists = context.truth(And(*needed))
        within = exists is not False and inside(root)
        if exists and within:
            return root
        if within is not False:
            possible.append(root if exists else None)
    return possible[0] if len(possible) == 1 else None
