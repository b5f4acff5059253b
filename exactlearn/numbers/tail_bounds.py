"""Certified bounds on the far end of an integral or a series. A finite bound proves absolute convergence."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import reduce
from operator import mul

import sympy
from flint import acb, arb, ctx, fmpq
from sympy import Add, Expr, Mul, Piecewise, Pow, S

from .analytic import extension
from .balls import ball, open_options, side_of
from .functions import by_definitions, row_of
from .rationals import to_fmpq

Scale = tuple[fmpq, fmpq]  # (p, q) stands for t**p * log(t)**q, which grows

ZERO, ONE = fmpq(0), fmpq(1)
LINEAR, LOGARITHMIC = (ONE, ZERO), (ZERO, ONE)
_MOST_DERIVATIVES = 4


class Unbounded(Exception):
    """No bound was found from this start. There may be one from a later start."""


@dataclass(frozen=True)
class Germ:
    """factor * t**power * log(t)**logs * exp(sum of rate * scale), for some point of each ball at each t."""

    factor: acb
    power: fmpq = ZERO
    logs: fmpq = ZERO
    rates: dict[Scale, acb] = field(default_factory=dict)

    def __mul__(self, other: Germ) -> Germ:
        rates = {s: self.rates.get(s, acb()) + other.rates.get(s, 0) for s in {*self.rates, *other.rates}}
        kept = {scale: rate for scale, rate in rates.items() if not rate.is_zero()}
        return Germ(self.factor * other.factor, self.power + other.power, self.logs + other.logs, kept)

    def __pow__(self, exponent: fmpq) -> Germ:
        if exponent.q != 1 and not (self.factor.real > 0 and self.has_real_rates):
            raise Unbounded
        rates = {scale: rate * acb(exponent) for scale, rate in self.rates.items()}
        factor = self.factor ** acb(abs(exponent))
        return Germ(
            1 / factor if exponent < 0 else factor, self.power * exponent, self.logs * exponent, rates
        )

    @property
    def has_real_rates(self) -> bool:
        return all(rate.imag.is_zero() for rate in self.rates.values())

    @property
    def is_real(self) -> bool:
        return self.factor.is_finite() and self.factor.imag.is_zero() and self.has_real_rates

    @property
    def shape(self) -> Germ:
        return replace(self, factor=acb(1))


def within(size: arb, is_real: bool = True) -> acb:
    """The ball about zero that holds every number of at most this size."""
    interval = arb(0, size.abs_upper())
    return acb(interval, 0 if is_real else interval)


class HalfLine:
    """The t with log(t) >= depth, for a depth of at least 1."""

    def __init__(self, depth: arb) -> None:
        self.depth = depth

    def _at_start(self, scale: Scale) -> arb:
        return (self.depth * scale[0]).exp() * self.depth ** arb(scale[1])

    def _peak(self, power: fmpq, logs: fmpq) -> arb:
        """An upper bound of t**power * log(t)**logs."""
        if (power, logs) > (ZERO, ZERO):
            raise Unbounded
        if logs <= 0 or self.depth * power + logs < 0:
            return self._at_start((power, logs)).upper()
        return ((arb(-logs / power) / arb.const_e()) ** arb(logs)).upper()

    def _greatest(self, germ: Germ) -> arb:
        """An upper bound on the size of the germ's shape."""
        if not germ.rates:
            return self._peak(germ.power, germ.logs)
        rates = {scale: rate.real.upper() for scale, rate in germ.rates.items()}
        rates[LOGARITHMIC] = rates.get(LOGARITHMIC, arb(0)) + germ.power
        if germ.logs > 0:  # log(u) / u falls from u = e on
            rates[LOGARITHMIC] += germ.logs * self.depth.max(arb.const_e()).log() / self.depth
        top = max(rates)
        share = (
            rate.max(0) * self._peak(s[0] - top[0], s[1] - top[1]) for s, rate in rates.items() if s != top
        )
        rate = sum(share, rates[top]).upper()
        if not rate <= 0 or top[1] < 0:
            raise Unbounded
        return (rate * self._at_start(top)).exp().upper()

    def values(self, germ: Germ) -> acb:
        """A ball that holds all its values."""
        if germ.factor.is_zero() or not (germ.rates or germ.power or germ.logs):
            return germ.factor
        size = self._greatest(germ)
        return germ.factor * (acb(size.union(arb(0))) if germ.has_real_rates else within(size, False))

    def least(self, germ: Germ) -> arb:
        """A lower bound on its size."""
        return (germ.factor.abs_lower() / self._greatest(germ.shape**-ONE)).lower()

    def add(self, one: Germ, other: Germ) -> Germ:
        if one.factor.is_zero() or other.factor.is_zero():
            return other if one.factor.is_zero() else one
        for large, small in ((one, other), (other, one)):
            try:
                return replace(large, factor=large.factor + self.values(small * large.shape**-ONE))
            except Unbounded:
                continue
        scales = {*one.rates, *other.rates}
        rates = {s: one.rates.get(s, acb(0)).union(other.rates.get(s, acb(0))) for s in scales}
        size = within(abs(one.factor) + abs(other.factor), one.is_real and other.is_real)
        return Germ(size, max(one.power, other.power), max(one.logs, other.logs), rates)

    def exp(self, germ: Germ) -> Germ:
        if not germ.rates and (germ.power, germ.logs) > (ZERO, ZERO):
            return Germ(acb(1), rates={(germ.power, germ.logs): germ.factor})
        try:
            return Germ(self.values(germ).exp())
        except Unbounded:
            if not (germ.is_real and germ.factor.real < 0):
                raise
        rate = self.least(germ * Germ(acb(1), -ONE))  # it falls at least as fast as a line
        return Germ(within(arb(1)), rates={LINEAR: acb(-rate)})

    def log(self, germ: Germ) -> Germ:
        if not (germ.factor.real > 0 and germ.has_real_rates):
            raise Unbounded
        slow = (self.depth.max(arb.const_e()).log() / self.depth).union(arb(0))
        total = Germ(acb(germ.power + germ.logs * slow), *LOGARITHMIC)
        for term in (*(Germ(rate, *scale) for scale, rate in germ.rates.items()), Germ(germ.factor.log())):
            total = self.add(total, term)
        return total

    def integral(self, germ: Germ, step: int = 0) -> arb:
        """An upper bound on the integral of its size; with a step of 1, on its sum from a whole start."""
        if germ.factor.is_zero():
            return arb(0)
        # Against t**-(1 + spare), whose sum exceeds its integral by the first term at most.
        spare = ONE if max(germ.rates, default=LOGARITHMIC) > LOGARITHMIC else self._spare(germ)
        size = abs(germ.factor) * self._greatest(germ * Germ(acb(1), 1 + spare))
        return (size * (-self.depth * spare).exp() * (1 / spare + step * (-self.depth).exp())).upper()

    @staticmethod
    def _spare(germ: Germ) -> fmpq:
        room = (-1 - germ.power - germ.rates.get(LOGARITHMIC, acb(0)).real).lower()
        if not room > 0:
            raise Unbounded
        return room.fmpq() * 7 / 8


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
