"""Certified bounds on the far end of an integral or a series. A finite bound proves absolute convergence."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from operator import mul

import sympy
from flint import acb, arb, ctx, fmpq
from sympy import Add, Expr, Mul, Piecewise, Pow, S

from .analytic import extension
from .balls import ball, open_options, side_of
from .functions import by_definitions, row_of
from .germs import LINEAR, ONE, ZERO, Germ, HalfLine, Unbounded, within
from .rationals import to_fmpq

_MOST_DERIVATIVES = 4


def far_bound(expr: Expr, x: Expr, depth: arb, height: int = 0) -> arb:
    """Bounds the integral of |expr| from exp(depth) on, along any level line within `height` of the axis.

    A finite bound with a height also shows that the expression is analytic in that strip.
    """
    offset = acb(0, arb(0, (height * (-depth).exp()).upper())) if height else acb(0)
    return _Reader(x, Germ(1 + offset, ONE), depth).bound(expr, Germ(acb(1)))


def near_bound(expr: Expr, x: Expr, depth: arb) -> arb:
    """Bounds the integral of |expr| from 0 to exp(-depth)."""
    return _Reader(x, Germ(acb(1), -ONE), depth).bound(expr, Germ(acb(1), fmpq(-2)))


def terms_bound(expr: Expr, x: Expr, start: int) -> arb:
    """Bounds the sum of |expr| over the integers from `start` on, which is at least 3."""
    reader = _Reader(x, Germ(acb(1), ONE), arb(start).log(), is_whole=True)
    return reader.bound(expr, Germ(acb(1)), step=1)


class _Reader:
    def __init__(self, x: Expr, variable: Germ, depth: arb, is_whole: bool = False) -> None:
        self.x, self.variable, self.line, self.is_whole = x, variable, HalfLine(depth), is_whole
        self.derivatives = 0

    def bound(self, expr: Expr, jacobian: Germ, step: int = 0) -> arb:
        try:
            return self.line.integral(self.germ(expr) * jacobian, step)
        except Unbounded:
            return arb.pos_inf()

    def germ(self, expr: Expr) -> Germ:
        if expr == self.x:
            return self.variable
        if not expr.has(self.x):
            return Germ(acb(ball(expr, ctx.prec)))
        found = self._compound(expr)
        if not (found.factor.is_finite() and all(rate.is_finite() for rate in found.rates.values())):
            raise Unbounded
        if self.variable.power < 0 and found.factor.contains(0) and not (expr.is_Mul or expr.is_Pow):
            return self._vanishing(expr) or found
        return found

    def _vanishing(self, expr: Expr) -> Germ | None:
        """A function that is analytic and zero at x = 0 is the integral of its derivative."""
        is_smooth = all(row_of(part).shape == "smooth" for part in expr.atoms(sympy.Function))
        if self.derivatives >= _MOST_DERIVATIVES or expr.has(Piecewise) or not is_smooth:
            return None
        disc = within(arb((1, -ctx.prec // 2)), is_real=False)
        if not extension(expr, self.x)(disc).is_finite() or expr.xreplace({self.x: S.Zero}) != 0:
            return None
        self.derivatives += 1
        try:
            slope = self.germ(by_definitions(expr.diff(self.x), self.x))
        finally:
            self.derivatives -= 1
        if slope.rates or slope.logs or slope.power > 0:
            return None
        return Germ(slope.factor / acb(1 - slope.power), slope.power - 1)

    def _compound(self, expr: Expr) -> Germ:
        kind = type(expr)
        if kind is Add:
            return reduce(self.line.add, map(self.germ, expr.args))
        if kind is Mul:
            return reduce(mul, map(self.germ, expr.args))
        if kind is Pow:
            return self._power(*expr.args)
        if kind is sympy.exp:
            return self._exp(expr.exp)
        if kind is Piecewise:
            return self._cases(expr)
        if kind in (sympy.gamma, sympy.loggamma) and self.variable.power > 0 and self.variable.is_real:
            found = self._stirling(expr.args[0])
            return found if kind is sympy.gamma else self.line.log(found)
        inner = self.germ(expr.args[-1])
        if kind is sympy.log:
            return self.line.log(inner)
        if inner.is_real and (bounded := self._real_function(expr, inner)):
            return bounded
        if (function := row_of(expr).analytic) is None or any(arg.has(self.x) for arg in expr.args[:-1]):
            raise Unbounded
        fixed = (self.germ(arg).factor for arg in expr.args[:-1])
        return Germ(function(*fixed, self.line.values(inner)))

    def _cases(self, table: Expr) -> Germ:
        def sign(gap: Expr) -> int | None:
            found = self.germ(gap)
            return side_of(found.factor) if found.has_real_rates else None

        options = [self.germ(option) for option in open_options(table, sign)]
        if len(options) == 1:
            return options[0]
        if not options or not self.variable.is_real:
            raise Unbounded
        return reduce(self.line.add, (option * Germ(within(arb(1))) for option in options))

    def _exp(self, exponent: Expr) -> Germ:
        try:
            return reduce(mul, (self.line.exp(self.germ(term)) for term in Add.make_args(exponent)))
        except Unbounded:
            return self.line.exp(self.germ(exponent))

    def _power(self, base: Expr, exponent: Expr) -> Germ:
        if exponent.is_Rational:
            return self.germ(base) ** to_fmpq(exponent)
        if self.is_whole and exponent.is_integer and base.is_number and ball(base, ctx.prec) < 0:
            return Germ(within(arb(1))) * self._power(-base, exponent)
        logarithm = self.line.log(self.germ(base))
        return reduce(mul, (self.line.exp(logarithm * self.germ(term)) for term in Add.make_args(exponent)))

    def _stirling(self, argument: Expr) -> Germ:
        """Gamma(a t + b), with a remainder between 0 and 1/(12 z) in its logarithm."""
        shift, moving = argument.as_independent(self.x, as_Add=True)
        slope = moving / self.x
        if slope.has(self.x) or not (a := ball(slope, ctx.prec)) > 0:
            raise Unbounded
        b, half = ball(shift, ctx.prec), fmpq(1, 2)
        small = self.line.values(Germ(acb(1 / a), -ONE)).real  # 1 / (a t)
        ratio = 1 + b * small  # z / (a t), and also the mean value in log(1 + e) = e / (1 + theta e)
        if not ratio > 0:
            raise Unbounded
        rest = b * (1 + (b - half) * small) / ratio - b + small / (12 * ratio)
        factor = (2 * arb.pi()).sqrt() * a ** (b - half) * rest.exp()
        power = Germ(acb(1), to_fmpq(shift) - half) if shift.is_Rational else None
        power = power or self.line.exp(Germ(acb(b - half), ZERO, ONE))
        return power * Germ(acb(factor), rates={(ONE, ONE): acb(a), LINEAR: acb(a * a.log() - a)})

    def _real_function(self, expr: Expr, inner: Germ) -> Germ | None:
        """The functions that have a bound wherever their argument is real."""
        kind, unit = type(expr), Germ(within(arb(1)))
        if kind is sympy.Abs:
            return replace(inner, factor=acb(abs(inner.factor)))
        if kind is sympy.sign:
            return Germ(acb(inner.factor.real.sgn()))
        is_positive = inner.factor.real > 0
        if kind in (sympy.lowergamma, sympy.uppergamma) and is_positive and expr.args[0].is_positive:
            return None if expr.args[0].has(self.x) else unit * self.germ(sympy.gamma(expr.args[0]))
        if kind is sympy.betainc_regularized:
            return unit if self._is_cdf(expr, inner) else None
        try:
            self.line.values(inner)
            return None
        except Unbounded:
            pass
        if kind is sympy.floor:
            return self.line.add(inner, unit)
        if kind is sympy.erfc and is_positive and self.line.least(inner) > 1:
            mills = Germ(acb(arb(0.5).union(arb(1)) / arb.const_sqrt_pi())) * inner**-ONE
            return mills * self.line.exp(inner * inner * Germ(acb(-1)))
        if (kind is sympy.asinh or (kind is sympy.acosh and is_positive)) and self.line.least(inner) > 1:
            side = side_of(inner.factor)  # it lies between log |u| and log 3|u|
            return Germ(acb(side)) * self.line.log(inner * Germ(acb(arb(2, 1) * side))) if side else None
        row = row_of(expr)
        if not (row.is_total and row.analytic and len(row.values.limits()) == 2):
            return None
        low, high = (self.germ(end).factor for end in row.values[:2])
        if row.direction and (side := side_of(inner.factor)):  # it levels off
            nearest = row.analytic(acb(side * self.line.least(inner)))
            return Germ(nearest.union(high if side == row.direction else low))
        return Germ(low.union(high))

    def _is_cdf(self, expr: Expr, inner: Germ) -> bool:
        a, b, start, point = expr.args
        is_inside = inner.factor.real > 0 and self.germ(sympy.together(1 - point)).factor.real > 0
        return bool(a.is_positive and b.is_positive and start == 0 and is_inside)
