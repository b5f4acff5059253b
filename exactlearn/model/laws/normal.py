"""The normal law."""

from __future__ import annotations

from collections.abc import Iterable
from math import comb, prod
from typing import Any

from sympy import Add, Expr, S, erf, erfinv, exp, pi, sqrt

from exactlearn.errors import InvalidModel
from exactlearn.numbers.polynomials import normal_form

from .. import upward
from ..pen import Pen
from ..reading import read_expression
from .base import Distribution, Requirement
from .formulas import Continuous, line


class Normal(Continuous):
    """The normal law. Books differ on its second parameter, so name it: `variance=` or `std=`."""

    # args: (mean, variance, std). Given the variance, std is its root; given std, its sign is a condition.

    def __new__(cls, mean: Any, *unnamed: Any, variance: Any = None, std: Any = None) -> Normal:
        if unnamed or (variance is None) == (std is None):
            raise InvalidModel("write Normal(mean, variance=...) or Normal(mean, std=...), with just one")
        if std is not None:
            return cls.read(mean, read_expression(std) ** 2, std).written_with([mean, std])
        spread = read_expression(variance)
        if spread.is_extended_positive is False:
            raise InvalidModel(f"a variance must be positive, not {spread}; for 0 use Dirac(mean)")
        return cls.read(mean, spread, upward.guarded(lambda: sqrt(spread))).written_with([mean, variance])

    @classmethod
    def of(cls, mean: Expr, variance: Expr) -> Normal:
        """The law for a variance that is known to be positive."""
        spread = normal_form(variance)
        return cls.make(normal_form(mean), spread, sqrt(spread))

    def requirements(self) -> Iterable[Requirement]:
        _, variance, std = self.args
        is_plain = std.is_Rational or std.is_Symbol
        spread = std if (is_plain and std.is_positive) or std != sqrt(variance) else variance
        yield S.true if spread.is_positive else spread > 0, "its spread must be positive; for 0 use Dirac"

    @property
    def sizes(self) -> tuple[Expr, ...]:
        return self.args[0], self.args[2]

    def moment(self, order: int) -> Expr:
        mean, variance, _ = self.args
        return Add(
            *(
                comb(order, 2 * j) * prod(range(1, 2 * j, 2)) * variance**j * mean ** (order - 2 * j)
                for j in range(order // 2 + 1)
            )
        )

    def mgf_at(self, t: Expr) -> Expr:
        return exp(self.args[0] * t + self.args[1] * t**2 / 2)

    def weight(self, point: Expr) -> Expr:
        mean, variance, std = self.args
        return exp(-((point - mean) ** 2) / (2 * variance)) / (std * sqrt(2 * pi))

    def cdf_inside(self, point: Expr) -> Expr:
        mean, _, std = self.args
        return (1 + erf((point - mean) / (std * sqrt(2)))) / 2

    def quantile_at(self, level: Expr) -> Expr:
        mean, _, std = self.args
        return mean + std * sqrt(2) * erfinv(2 * level - 1)

    def scaled(self, slope: Expr, shift: Expr) -> Normal:
        return self.of(slope * self.args[0] + shift, slope**2 * self.args[1])

    def plus(self, other: Distribution) -> Normal | None:
        if not isinstance(other, Normal):
            return None
        return self.of(self.args[0] + other.args[0], self.args[1] + other.args[1])

    def repeated(self, count: Expr) -> Normal:
        return self.of(count * self.args[0], count * self.args[1])

    @classmethod
    def with_trend(cls, trend: Expr, x: Expr, low: Expr, high: Expr) -> Normal | None:
        slope, level = line(trend, x) or (S.Zero, S.Zero)
        return (
            cls.of(-level / slope, -1 / slope)
            if slope != 0 and low.is_infinite and high.is_infinite
            else None
        )

    def notation(self, pen: Pen) -> str:
        mean, variance = map(pen, self.args[:2])
        return pen.either(f"Normal({mean}, variance={variance})", rf"N\left({mean}, {variance}\right)")
