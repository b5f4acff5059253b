"""The real roots of an equation in one unknown: all of them, or a refusal."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import gcd, lcm
from typing import NamedTuple

import sympy
from sympy import (
    Add,
    Basic,
    Dummy,
    Eq,
    Expr,
    Mul,
    Poly,
    Pow,
    Rational,
    S,
    Symbol,
    cos,
    exp,
    log,
    pi,
    sin,
    tan,
)
from sympy.core.relational import Relational

from exactlearn.errors import NoClosedForm
from exactlearn.numbers.polynomials import is_zero, normal_form

from .polynomials import factors, is_rational, like_terms, linear, polynomial, polynomial_at
from .signs import SignOracle

_MOST_HALF_TURNS = 200
_MOST_SIMPLE_HALF_TURNS = 20
_LETTER = Symbol("x")  # the variable that a CRootOf shows
_KERNEL = Dummy("u", positive=True, dummy_index=3 * 10**6)
_MONOTONE = {  # the inverse, and the ends of the range
    log: (exp, S.NegativeInfinity, S.Infinity),
    sympy.erfinv: (sympy.erf, S.NegativeInfinity, S.Infinity),
    sympy.erf: (sympy.erfinv, S.NegativeOne, S.One),
    sympy.erfc: (lambda level: sympy.erfinv(1 - level), S.Zero, S(2)),
    sympy.atan: (tan, -pi / 2, pi / 2),
    sympy.asin: (sin, -pi / 2, pi / 2),
    sympy.acos: (cos, S.Zero, pi),
}
_HYPERBOLIC = (sympy.sinh, sympy.cosh, sympy.tanh)

_Guards = tuple[Basic, ...]


class Root(NamedTuple):
    value: Expr
    guards: _Guards  # the conditions on the parameters under which it is a root


class Unsolved(NoClosedForm):
    """No rule finds all the roots."""


def roots(
    expr: Expr,
    level: Expr,
    x: Expr,
    extent: tuple[Expr, Expr],
    known: SignOracle | None = None,
    simple: bool = False,
) -> list[Root]:
    """Every isolated solution of expr = level in the extent, and perhaps some outside it or the domain.

    What `known` answers about the parameters does not become a guard. With `simple`, each root is listed
    once, and a level at which roots merge or run off to infinity is refused.
    """
    return list(_Solver(x, extent, known, simple).solve(expr, level, ()))


@dataclass(frozen=True)
class _Solver:
    x: Expr
    extent: tuple[Expr, Expr]
    known: SignOracle | None
    simple: bool
    is_rearranged: bool = False

    def _if(self, guards: _Guards, left: Expr, relation: str, right: Expr = S.Zero) -> list[_Guards]:
        """The guards with the comparison added; nothing if it is false."""
        if self.known:
            return [guards] if self.known.compare(left, relation, right) else []
        claim = Relational(left, right, relation)
        return [] if claim is S.false else [guards if claim is S.true else (*guards, claim)]

    def _if_reached(self, guards: _Guards, margin: Expr) -> list[_Guards]:
        """For roots that exist where the margin is positive, and merge where it is zero."""
        self._check_simple(margin != 0)
        return self._if(guards, margin, ">" if self.simple else ">=")

    def _check_simple(self, is_regular: bool) -> None:
        if self.simple and not is_regular:
            raise NoClosedForm("the density is infinite or jumps at this value: condition on one beside it")

    def solve(self, expr: Expr, level: Expr, guards: _Guards) -> Iterator[Root]:
        x = self.x
        if not expr.has(x):
            return
        if level == 0 and not self.simple and (expr.is_Mul or expr.is_Pow):
            for factor in expr.args if expr.is_Mul else () if expr.exp.is_negative else [expr.base]:
                yield from self.solve(factor, level, guards)
            return
        if self.known and is_rational(expr, x):  # by factors, which give a rather than sqrt(a**2)
            yield from self._of_quotient(expr, level, guards)
            return
        constant, rest = expr.as_independent(x, as_Add=True)
        scale, core = rest.as_independent(x, as_Add=False)
        if expr == x:
            yield Root(level, guards)
        elif core != expr:
            for held in self._if(guards, scale, "!="):
                yield from self.solve(core, (level - constant) / scale, held)
        elif expr.is_Pow or isinstance(expr, exp):
            base, power = expr.as_base_exp()
            yield from self._of_power(base, power, level, guards)
        elif is_rational(expr, x):
            yield from self._of_quotient(expr, level, guards)
        elif type(expr) in _MONOTONE:
            yield from self._of_monotone(expr, level, guards)
        elif isinstance(expr, (sin, cos, tan)):
            yield from self._of_wave(expr, level, guards)
        elif self.simple or not ((gap := expr - level).is_positive or gap.is_negative):
            yield from self._by_rewriting(expr, level, guards)

    def _of_quotient(self, expr: Expr, level: Expr, guards: _Guards) -> Iterator[Root]:
        x, top, bottom = self.x, expr, S.One
        if not self.known or (weights := polynomial(expr - level, x)) is None:
            top, bottom = normal_form(expr).as_numer_denom()
            weights = polynomial(top - level * bottom, x)
        if weights is None:
            raise Unsolved(f"no rule inverts {expr}")
        if self.simple and len(weights) > 1 and any(end.is_infinite for end in self.extent):
            self._check_simple(len(weights) >= len(polynomial(bottom, x) or ()))
        pieces = factors(top - level * bottom, x)[1] if len(weights) > 2 and not self.simple else []
        if sum(count for _, count in pieces) > 1:
            for piece, _ in pieces:
                yield from self._of_polynomial(polynomial(piece, x) or [], guards)
        else:
            yield from self._of_polynomial(weights, guards)

    def _of_polynomial(self, weights: list[Expr], guards: _Guards) -> Iterator[Root]:
        if (degree := len(weights) - 1) < 1:
            return
        for held in self._if(guards, weights[-1], "!="):
            centre = normal_form(-weights[-2] / (degree * weights[-1]))  # the mean of the roots
            if degree == 1:
                yield Root(centre, held)
            else:
                yield from (self._of_quadratic if degree == 2 else self._of_higher)(weights, centre, held)
        for held in [] if self.simple or degree == 1 else self._if(guards, weights[-1], "=="):
            yield from self._of_polynomial(weights[:-1], held)

    def _of_quadratic(self, weights: list[Expr], centre: Expr, guards: _Guards) -> Iterator[Root]:
        square = normal_form(centre**2 - weights[0] / weights[2])
        if square.is_nonpositive and not self.simple:  # its root would be imaginary wherever it is not 0
            yield from (Root(centre, held) for held in self._if(guards, square, "=="))
            return
        for held in self._if_reached(guards, square):
            yield from (Root(centre + side * sympy.sqrt(square), held) for side in (-1, 1))

    def _of_higher(self, weights: list[Expr], centre: Expr, guards: _Guards) -> Iterator[Root]:
        """c (x - centre)^n + d has roots in radicals. Otherwise the coefficients must be rational."""
        x, lead, degree = self.x, weights[-1], S(len(weights) - 1)
        formula, least = polynomial_at(weights, x), normal_form(polynomial_at(weights, centre))
        if is_zero(lead * (x - centre) ** degree + least - formula):
            yield from self._of_power(x - centre, degree, normal_form(-least / lead), guards)
        elif all(weight.is_Rational for weight in weights):
            found = Poly(weights[::-1], _LETTER).real_roots()
            self._check_simple(len(set(found)) == len(found))
            yield from (Root(value, guards) for value in dict.fromkeys(found))
        else:
            raise Unsolved(f"no rule inverts {formula}")

    def _of_power(self, base: Expr, power: Expr, level: Expr, guards: _Guards) -> Iterator[Root]:
        if not base.has(self.x) and self._if((), base, ">"):
            for held in self._if(guards, level, ">"):
                yield from self.solve(power * log(base), log(level), held)
        elif power.has(self.x):
            raise Unsolved(f"no rule inverts {base**power}")
        else:
            for nonzero in self._if(guards, power, "!="):
                for value, held in self._bases(base, power, level, nonzero):
                    yield from self.solve(base, value, held)

    def _bases(self, base: Expr, power: Expr, level: Expr, guards: _Guards) -> Iterator[Root]:
        """The values of the base whose power is the level."""
        self._check_simple(level != 0)
        if power.is_odd:
            for held in self._if(guards, level, "!=") if self.simple or not power.is_positive else [guards]:
                side = self.known.sign(level) if self.known else sympy.sign(level)
                size = side * level if self.known else abs(level)
                yield Root(1 / level if power == -1 else side * size ** (1 / power), held)
            return
        for held in self._if_reached(guards, level) if power.is_positive else self._if(guards, level, ">"):
            yield from (
                Root(side * level ** (1 / power), held) for side in ((1, -1) if power.is_even else (1,))
            )
        if not (self.simple or power.is_positive or power.is_negative):
            yield from (Root(S.Zero, held) for held in self._if(guards, level, "=="))
        if power.is_even or power.is_integer is False or (base == self.x and self.extent[0].is_nonnegative):
            return
        if self.simple:
            raise Unsolved(f"no rule inverts {base**power}")
        for held in self._if(guards, level, "!="):  # whether a negative base counts depends on the power
            value = -((self.known.sign(level) * level if self.known else abs(level)) ** (1 / power))
            yield Root(value, (*held, Eq(Pow(value, power, evaluate=False), level, evaluate=False)))

    def _of_monotone(self, function: Expr, level: Expr, guards: _Guards) -> Iterator[Root]:
        (inverse, least, most), within = _MONOTONE[type(function)], [guards]
        is_closed = isinstance(function, (sympy.asin, sympy.acos)) and not self.simple
        for end, relation in ((least, ">"), (most, "<")) if least.is_finite else ():
            within = [held for g in within for held in self._if(g, level, relation + "=" * is_closed, end)]
        for held in within:
            yield from self.solve(function.args[0], inverse(level), held)

    def _of_wave(self, wave: Expr, level: Expr, guards: _Guards) -> Iterator[Root]:
        """One root in each half turn that the angle can reach."""
        within = [guards]
        for margin in () if isinstance(wave, tan) else (level + 1, 1 - level):
            within = [held for g in within for held in self._if_reached(g, margin)]
        line = linear(wave.args[0], self.x)
        for held in within:
            ends = [(line[0] * end + line[1]) / pi for end in self.extent] if line else [S.NaN]
            most = _MOST_SIMPLE_HALF_TURNS if self.simple else _MOST_HALF_TURNS
            if not all(end.is_number and end.is_finite for end in ends) or max(ends) - min(ends) > most:
                raise Unsolved(f"no rule inverts {wave}")
            for turn in range(sympy.floor(min(ends)) - 1, sympy.ceiling(max(ends)) + 1):
                side = -1 if turn % 2 else 1
                if isinstance(wave, cos):
                    angle = (turn + turn % 2) * pi + side * sympy.acos(level)
                else:
                    angle = turn * pi + (
                        side * sympy.asin(level) if isinstance(wave, sin) else sympy.atan(level)
                    )
                yield from self.solve(wave.args[0], angle, held)

    def _by_rewriting(self, expr: Expr, level: Expr, guards: _Guards) -> Iterator[Root]:
        """For an expression that holds the unknown in several places."""
        x, u = self.x, _KERNEL
        expr = expr.rewrite(_HYPERBOLIC, exp) if expr.has(*_HYPERBOLIC) else expr
        if (kernel := _in_one_kernel(expr, x)) and is_rational(kernel[0], u):
            formula, rate, inverse = kernel
            in_u = replace(self, x=u, extent=(S.Zero, S.Infinity))
            for nonzero in self._if(guards, rate, "!="):
                for value, held in in_u._of_quotient(formula, level, nonzero):
                    for valid in self._if(held, value, ">" if inverse.has(log) or self.simple else ">="):
                        yield Root(inverse.xreplace({u: value}), valid)
        elif self.simple or self.is_rearranged:
            raise Unsolved(f"no rule inverts {expr}")
        elif joined := _one_logarithm(expr, x):
            yield from replace(self, is_rearranged=True).solve(joined, level, guards)
        else:
            yield from replace(self, is_rearranged=True).solve(_collected(expr - level, x), S.Zero, guards)


def _common_measure(values: list[Expr]) -> Expr | None:
    """The greatest quantity of which each value is a whole multiple."""
    ratios = [normal_form(value / values[0]) for value in values]
    if not all(ratio.is_Rational for ratio in ratios):
        return None
    return values[0] * Rational(gcd(*(r.p for r in ratios)), lcm(*(r.q for r in ratios)))


def _in_one_kernel(expr: Expr, x: Expr) -> tuple[Expr, Expr, Expr] | None:
    """The expression in u = exp(c x) or u = x^c; then c, and x in terms of u."""
    u = _KERNEL
    lines = {part: line for part in sorted(expr.atoms(exp), key=str) if (line := linear(part.exp, x))}
    if lines and (rate := _common_measure([slope for slope, _ in lines.values()])) is not None:
        powers = {part: exp(shift) * u ** normal_form(slope / rate) for part, (slope, shift) in lines.items()}
        rewritten = expr.xreplace(powers)
        return None if rewritten.has(x) else (rewritten, rate, log(u) / rate)
    exponents = [part.exp for part in expr.atoms(Pow) if part.base == x]
    if all(e.is_Rational for e in exponents) and (degree := lcm(*(e.q for e in exponents))) > 1:
        return expr.xreplace({x: u**degree}), Rational(1, degree), u**degree
    return None


def _one_logarithm(expr: Expr, x: Expr) -> Expr | None:
    """A sum of multiples of logarithms as one, which has a value wherever they all do."""
    terms = [term.as_independent(x, as_Add=False) for term in Add.make_args(expr)]
    if not all(isinstance(part, log) for _, part in terms):
        return None
    if (unit := _common_measure([weight for weight, _ in terms])) is None:
        return None
    return unit * log(
        Mul(*(part.args[0] ** normal_form(weight / unit) for weight, part in terms)), evaluate=False
    )


def _collected(expr: Expr, x: Expr) -> Expr:
    """The numerator, with like terms joined. If it has no constant term, it is divided by an exponential."""
    weights = like_terms(expr, x)
    first = Mul.make_args(min(weights, key=lambda part: (part != 1, sympy.default_sort_key(part))))
    unit = Mul(*(factor for factor in first if isinstance(factor, exp)))
    return Add(*(weight * sympy.powsimp(part / unit) for part, weight in weights.items()))
