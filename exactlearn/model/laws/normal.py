"""The normal law."""

from __future__ import annotations

from collections.abc import Iterable
from math import comb, prod
from typing import Any

from sympy import Add, Expr, S, erf, erfinv, exp, pi, sqrt

from exactlearn.errors import InvalidModel
from exactlearn.limits.guard import guarded
from exactlearn.numbers.polynomials import normal_form

from ..distribution import Convention, Counterparts, Distribution, Requirement
from ..printing import Pen
from ..reading import read_expression
from .formulas import Continuous, line


def variance_and_std(value: Any, is_std: bool) -> tuple[Expr, Expr]:
    """Both, from the one that was given."""
    spread = read_expression(value)
    if is_std:
        return spread**2, spread
    if spread.is_extended_positive is False:
        raise InvalidModel(f"a variance must be positive, not {spread}; for 0 use Dirac")
    return spread, guarded(sqrt)(spread)


class Normal(Continuous):
    """The normal law. Books differ on its second parameter, so name it: `variance=` or `std=`."""

    counterparts = Counterparts(
        numpy=lambda random, size, mean, variance, _: random.normal(mean, variance**0.5, size),
        scipy=lambda stats, mean, _, std: stats.norm(mean, std),
        sympy={"Normal": lambda mean, std: Normal(mean, std=std)},
    )
    spellings = "n norm gaussian gauss"
    conventions = (
        Convention(lambda m, v: Normal(m, variance=v), "N(m, v) with v as the variance", "variance var"),
        Convention(lambda m, s: Normal(m, std=s), "N(m, s) with s as the standard deviation", "std sd sigma"),
    )
    may_collapse = True

    # args: (mean, variance, std). Given the variance, std is its root; given std, its sign is a condition.

    def __new__(cls, mean: Any, *unnamed: Any, variance: Any = None, std: Any = None) -> Normal:
        if unnamed or (variance is None) == (std is None):
            raise InvalidModel("write Normal(mean, variance=...) or Normal(mean, std=...), with just one")
        spread = variance if std is None else std
        return cls.read(mean, *variance_and_std(spread, std is not None)).written_with([mean, spread])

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
    def moment_scales(self) -> tuple[Expr, ...]:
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
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Normal | None:
        slope, level = line(score, x) or (S.Zero, S.Zero)
        return (
            cls.of(-level / slope, -1 / slope)
            if slope != 0 and low.is_infinite and high.is_infinite
            else None
        )

    def notation(self, pen: Pen) -> str:
        mean, variance = map(pen, self.args[:2])
        return pen.either(f"Normal({mean}, variance={variance})", rf"N\left({mean}, {variance}\right)")
