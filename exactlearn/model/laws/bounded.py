"""Continuous laws on a bounded interval."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import (
    Add,
    Eq,
    Expr,
    Mul,
    S,
    asin,
    betainc_regularized,
    exp,
    factorial,
    gamma,
    hyper,
    pi,
    sin,
    sqrt,
)

from exactlearn.errors import InvalidModel
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import normal_form

from ..branching import Cases, Maximum
from ..distribution import Convention, Counterparts, Distribution, Requirement
from .counts import DiscreteUniform
from .formulas import MOST_TERMS, Continuous, choose, first_terms, line, positive, power


def _on_integers(low: Expr, high: Expr) -> Distribution:
    """Some write U(1, 6) for a die, but nobody writes U(0, 1) for a coin."""
    counts = high >= low + 2 if high.is_Integer and low.is_Integer else str(high) in ("n", "N")
    if low not in (0, 1) or not counts:
        raise InvalidModel("the ends of a uniform law must be in increasing order")
    return DiscreteUniform(low, high)


class Uniform(Continuous):
    """The uniform law on the interval from `low` to `high`."""

    counterparts = Counterparts(
        numpy=lambda random, size, low, high: random.uniform(low, high, size),
        scipy=lambda stats, low, high: stats.uniform(low, high - low),
        sympy={"Uniform": lambda low, high: Uniform(low, high)},
    )
    spellings = "unif uni u"
    conventions = (
        Convention(lambda a, b: Uniform(a, b), "U(a, b) on the whole interval, not DiscreteUniform(a, b)"),
        Convention(_on_integers, "U(a, b) on the integers from a to b"),
    )
    may_collapse = True

    def __new__(cls, low: Any, high: Any) -> Uniform:
        return cls.read(low, high)

    def requirements(self) -> Iterable[Requirement]:
        yield self.args[0] < self.args[1], "its low end must lie below its high end; for one point use Dirac"

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return self.args[0], self.args[1]

    def weight(self, point: Expr) -> Expr:
        return 1 / (self.args[1] - self.args[0])

    def moment(self, order: int) -> Expr:
        low, high = self.args
        return Add(*(low**j * high ** (order - j) for j in range(order + 1))) / (order + 1)

    def mgf_at(self, t: Expr) -> Expr:
        low, high = self.args
        if t == 0:
            return S.One
        return Cases([(S.One, Eq(t, 0)), ((exp(t * high) - exp(t * low)) / (t * (high - low)), S.true)])

    def cdf_inside(self, point: Expr) -> Expr:
        return (point - self.args[0]) * self.weight(point)

    def quantile_at(self, level: Expr) -> Expr:
        return self.args[0] + level * (self.args[1] - self.args[0])

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        ends = [slope * end + shift for end in self.args]
        if slope.is_positive:
            return Uniform.make(*ends)
        return Uniform.make(*ends[::-1]) if slope.is_negative else None

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        return cls.make(low, high) if score == 0 and not (low.is_infinite or high.is_infinite) else None


def beta_function(a: Expr, b: Expr) -> Expr:
    if a.is_Integer and b.is_Integer:
        return 1 / (a * choose(a + b - 1, a))
    for whole, other in ((a, b), (b, a)):
        if whole.is_Integer and whole <= 50:
            return gamma(whole) / Mul(*(other + i for i in range(whole)))
    check_growth(gamma, [a + b])
    return gamma(a) * gamma(b) / gamma(a + b)


class Beta(Continuous):
    """The law on [0, 1] whose density is proportional to x^(a - 1) (1 - x)^(b - 1)."""

    counterparts = Counterparts(
        numpy=lambda random, size, a, b: random.beta(a, b, size),
        scipy=lambda stats, a, b: stats.beta(a, b),
        sympy={"Beta": lambda a, b: Beta(a, b)},
    )
    spellings = "be bet"
    extent = S.Zero, S.One

    def __new__(cls, a: Any, b: Any) -> Beta:
        return cls.read(a, b)

    def requirements(self) -> Iterable[Requirement]:
        return [positive(shape, "shapes") for shape in self.args]

    def weight(self, point: Expr) -> Expr:
        a, b = self.args
        return power(point, a - 1) * power(1 - point, b - 1) / beta_function(a, b)

    def moment(self, order: int) -> Expr:
        a, b = self.args
        return Mul(*((a + i) / (a + b + i) for i in range(order)))

    def mgf_at(self, t: Expr) -> Expr:
        a, b = self.args
        if t == 0:
            return S.One
        return super().mgf_at(t) if a.is_Integer and b.is_Integer else hyper([a], [a + b], t)

    def cdf_inside(self, point: Expr) -> Expr:
        a, b = self.args
        if a == b and point == S.Half:
            return S.Half
        if b.is_Integer and b <= MOST_TERMS and not (a.is_Integer and a < b):
            return power(point, a) * first_terms(b.p, 1 - point, a)
        if a.is_Integer and a <= MOST_TERMS:
            return 1 - power(1 - point, b) * first_terms(a.p, point, b)
        if a == b == S.Half:
            return 2 * asin(sqrt(point)) / pi
        return betainc_regularized(a, b, 0, point)

    def quantile_at(self, level: Expr) -> Expr | None:
        a, b = self.args
        if a == b and level == S.Half:
            return S.Half
        if a == b == S.Half:
            return sin(pi * level / 2) ** 2
        return level ** (1 / a) if b == 1 else 1 - (1 - level) ** (1 / b) if a == 1 else None

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        return Beta.make(*self.args[::-1]) if (slope, shift) == (-1, 1) else super().scaled(slope, shift)

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        found = line(score * x * (1 - x), x) if (low, high) == (0, 1) else None
        return found and cls.make(normal_form(found[1] + 1), normal_form(1 - found[0] - found[1]))


class UniformSum(Continuous):
    """The Irwin-Hall law: that of the sum of so many independent draws from Uniform(0, 1)."""

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return S.Zero, self.args[0]

    def _spline(self, point: Expr, degree: Expr) -> Expr:
        (n,) = self.args
        later = ((-1) ** k * choose(n, S(k)) * Maximum(point - k, S.Zero) ** degree for k in range(1, n))
        return Add(point**degree, *later) / factorial(degree)

    def weight(self, point: Expr) -> Expr:
        return self._spline(point, self.args[0] - 1)

    def cdf_inside(self, point: Expr) -> Expr:
        return self._spline(point, self.args[0])
