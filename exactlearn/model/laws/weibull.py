"""The Weibull law."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import Dummy, Expr, S, exp, expand, expand_power_base, gamma, powsimp

from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import is_zero, normal_form

from ..branching import Surprisal
from ..distribution import Convention, Counterparts, Distribution, Requirement
from ..scope import sources
from .formulas import Continuous, finite_where, is_algebraic, just_one, positive, power


def _with_factor(shape: Expr, factor: Expr) -> Weibull:
    """The law with P(X > x) = exp(-factor x^shape)."""
    Weibull(shape, scale=factor)  # both must be positive
    return Weibull(shape, scale=power(factor, -1 / shape))


class Weibull(Continuous):
    """The law with P(X > x) = exp(-(x / scale)^shape). Books differ on its parameters, so name `scale=`."""

    counterparts = Counterparts(
        numpy=lambda random, size, shape, scale: scale * random.weibull(shape, size),
        scipy=lambda stats, shape, scale: stats.weibull_min(shape, scale=scale),
        sympy={"Weibull": lambda scale, shape: Weibull(shape, scale=scale)},
    )
    spellings = "weib wei"
    conventions = (
        Convention(lambda k, s: Weibull(k, scale=s), "Weibull(shape, scale)", "shape k, scale"),
        Convention(lambda s, k: Weibull(k, scale=s), "Weibull(scale, shape)", "scale, shape k"),
        Convention(lambda k, r: Weibull(k, scale=1 / r), "Weibull(shape, rate)", "shape k, rate"),
        Convention(lambda r, k: Weibull(k, scale=1 / r), "Weibull(rate, shape)", "rate, shape k"),
        Convention(_with_factor, "Weibull(k, c) with the tail exp(-c x^k)", "shape k, rate"),
        Convention(
            lambda c, k: _with_factor(k, c), "Weibull(c, k) with the tail exp(-c x^k)", "rate, shape k"
        ),
        Convention(
            lambda k, b: _with_factor(k, 1 / b), "Weibull(k, b) with the tail exp(-x^k/b)", "shape k,"
        ),
    )
    keywords = ("scale",)
    extent = S.Zero, S.Infinity

    def __new__(cls, shape: Any, *unnamed: Any, scale: Any = None) -> Weibull:
        return cls.read(shape, just_one("Weibull", unnamed, scale=scale)[1])

    def requirements(self) -> Iterable[Requirement]:
        return map(positive, self.args, ("shape", "scale"))

    @property
    def moment_scales(self) -> tuple[Expr, ...] | None:
        shape, scale = self.args
        return None if sources(shape) else (scale,)

    def _hazard(self, point: Expr) -> Expr:
        """-log P(X > point)"""
        shape, scale = self.args
        return power(point, shape) / power(scale, shape)

    def weight(self, point: Expr) -> Expr:
        shape, scale = self.args
        return shape * power(point, shape - 1) * exp(-self._hazard(point)) / power(scale, shape)

    def moment(self, order: int) -> Expr:
        shape, scale = self.args
        check_growth(gamma, [1 + order / shape])
        return scale**order * gamma(1 + order / shape)

    def cdf_inside(self, point: Expr) -> Expr:
        return 1 - exp(-self._hazard(point))

    def quantile_at(self, level: Expr) -> Expr:
        shape, scale = self.args
        return finite_where(level < 1, scale * power(Surprisal(1 - level), 1 / shape))

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        return Weibull.make(self.args[0], slope * self.args[1]) if shift == 0 and slope.is_positive else None

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        # x f'/f = k - 1 - k (x / scale)^k
        if (low, high) != (0, S.Infinity) or not is_algebraic(score, x):
            return None
        t = Dummy(positive=True)
        level, rest = expand(score.xreplace({x: t}) * t).as_independent(t, as_Add=True)
        factor, moving = rest.as_independent(t, as_Add=False)
        base, shape = powsimp(moving).as_base_exp()
        if base != t or shape.has(t) or not is_zero(shape - level - 1):
            return None
        factor = normal_form(-factor / shape)
        is_improper = shape.is_positive is False or factor.is_positive is False
        return None if is_improper else cls.make(shape, expand_power_base(factor ** (-1 / shape)))
