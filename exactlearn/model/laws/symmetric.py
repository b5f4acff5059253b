"""Symmetric laws on the whole line with heavier tails than the normal law's."""

from __future__ import annotations

from collections.abc import Iterable
from math import comb, factorial
from typing import Any

from sympy import Abs, Add, Expr, Mul, Rational, S, atan, betainc_regularized, exp, gamma, pi, sign, sqrt, tan

from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import coefficients, normal_form

from ..branching import Cases, Surprisal
from ..distribution import Convention, Counterparts, Distribution, Requirement
from .formulas import MOST_TERMS, Continuous, finite_where, positive, power


class LocationScale(Continuous):
    def __new__(cls, location: Any, scale: Any) -> LocationScale:
        return cls.read(location, scale)

    def requirements(self) -> Iterable[Requirement]:
        yield positive(self.args[1], "scale")

    def standardised(self, point: Expr) -> Expr:
        return (point - self.args[0]) / self.args[1]

    def scaled(self, slope: Expr, shift: Expr) -> Distribution:
        return self.make(slope * self.args[0] + shift, Abs(slope) * self.args[1])


class Laplace(LocationScale):
    """The law with density exp(-|x - location| / scale) / (2 scale)."""

    counterparts = Counterparts(
        numpy=lambda random, size, location, scale: random.laplace(location, scale, size),
        scipy=lambda stats, location, scale: stats.laplace(location, scale),
        sympy={"Laplace": lambda location, scale: Laplace(location, scale)},
    )
    spellings = "lap doubleexponential"
    conventions = (
        Convention(lambda m, b: Laplace(m, b), "Laplace(m, scale=b), not Laplace(m, rate=b)", "scale b"),
        Convention(lambda m, b: Laplace(m, 1 / b), "Laplace(m, rate=b)", "rate"),
        Convention(lambda b: Laplace(0, b), "Laplace(scale=b), not Laplace(rate=b)", "scale b"),
        Convention(lambda b: Laplace(0, 1 / b), "Laplace(rate=b)", "rate"),
    )

    @property
    def moment_scales(self) -> tuple[Expr, ...]:
        return self.args

    def weight(self, point: Expr) -> Expr:
        return exp(-Abs(point - self.args[0]) / self.args[1]) / (2 * self.args[1])

    def moment(self, order: int) -> Expr:
        location, scale = self.args
        return Add(
            *(
                comb(order, j) * factorial(j) * scale**j * location ** (order - j)
                for j in range(0, order + 1, 2)
            )
        )

    def mgf_at(self, t: Expr) -> Expr:
        location, scale = self.args
        return finite_where(Abs(t) * scale < 1, exp(location * t) / (1 - (scale * t) ** 2))

    def cdf_inside(self, point: Expr) -> Expr:
        z = self.standardised(point)
        return Cases([(exp(z) / 2, point <= self.args[0]), (1 - exp(-z) / 2, S.true)])

    def quantile_at(self, level: Expr) -> Expr:
        z = Cases([(-Surprisal(2 * level), level <= S.Half), (Surprisal(2 - 2 * level), S.true)])
        return self.args[0] + self.args[1] * z


def _heavy_tailed_mgf(t: Expr) -> Expr:
    """The generating function of a law whose tails fall like a power."""
    return Cases([(S.One, (t >= 0) & (t <= 0)), (S.Infinity, S.true)])


def _between_infinities(level: Expr, inside: Expr) -> Expr:
    return Cases([(S.NegativeInfinity, level <= 0), (S.Infinity, level >= 1), (inside, S.true)])


class Cauchy(LocationScale):
    """The Cauchy law, which has no mean."""

    counterparts = Counterparts(
        numpy=lambda random, size, location, scale: location + scale * random.standard_cauchy(size),
        scipy=lambda stats, location, scale: stats.cauchy(location, scale),
        sympy={"Cauchy": lambda location, scale: Cauchy(location, scale)},
    )
    conventions = Convention(lambda m, b: Cauchy(m, b)), Convention(lambda: Cauchy(0, 1))

    def weight(self, point: Expr) -> Expr:
        location, scale = self.args
        return scale / (pi * (scale**2 + (point - location) ** 2))

    def moment(self, order: int) -> Expr:
        return S.One if order == 0 else S.NaN if order % 2 else S.Infinity

    def mgf_at(self, t: Expr) -> Expr:
        return _heavy_tailed_mgf(t)

    def cdf_inside(self, point: Expr) -> Expr:
        return S.Half + atan(self.standardised(point)) / pi

    def quantile_at(self, level: Expr) -> Expr:
        return _between_infinities(level, self.args[0] + self.args[1] * tan(pi * (level - S.Half)))

    def plus(self, other: Distribution) -> Distribution | None:
        return Cauchy.make(*map(Add, self.args, other.args)) if isinstance(other, Cauchy) else None

    def repeated(self, count: Expr) -> Distribution:
        return Cauchy.make(*(count * arg for arg in self.args))

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        found = _student_parameters(score, x, low, high)
        return cls.make(found[0], sqrt(found[1])) if found and found[2] == 1 else None


def _student_parameters(score: Expr, x: Expr, low: Expr, high: Expr) -> tuple[Expr, Expr, Expr] | None:
    """(c, w, m), if this is the log derivative of (w + (x - c)^2)^(-m) on the whole line."""
    top, bottom = (coefficients(part, [x]) for part in normal_form(score).as_numer_denom())
    if not (
        low.is_infinite and high.is_infinite and top and bottom and (max(top), max(bottom)) == ((1,), (2,))
    ):
        return None
    centre = normal_form(-bottom.get((1,), S.Zero) / (2 * bottom[2,]))
    if normal_form(top[1,] * centre + top.get((0,), S.Zero)) != 0:
        return None
    width = normal_form(bottom.get((0,), S.Zero) / bottom[2,] - centre**2)
    return centre, width, normal_form(-top[1,] / (2 * bottom[2,]))


class StudentT(Continuous):
    """Student's law with `k` degrees of freedom."""

    counterparts = Counterparts(
        numpy=lambda random, size, k: random.standard_t(k, size),
        scipy=lambda stats, k: stats.t(k),
        sympy={"StudentT": lambda k: StudentT(k)},
    )
    spellings = "student t"

    def __new__(cls, k: Any) -> StudentT:
        return cls.read(k)

    def requirements(self) -> Iterable[Requirement]:
        yield positive(self.args[0], "degrees of freedom")

    def weight(self, point: Expr) -> Expr:
        (k,) = self.args
        check_growth(gamma, [k])
        return gamma((k + 1) / 2) / (gamma(k / 2) * sqrt(k * pi)) * power(1 + point**2 / k, -(k + 1) / 2)

    def moment(self, order: int) -> Expr:
        (k,) = self.args
        if order % 2:
            return finite_where(k > order, S.Zero, S.NaN)
        if (k > order) is S.false:
            return S.Infinity if order else S.One
        value = Mul(*(k * (2 * i - 1) / (k - 2 * i) for i in range(1, order // 2 + 1)))
        return finite_where(k > order, value) if order else S.One

    def mgf_at(self, t: Expr) -> Expr:
        return _heavy_tailed_mgf(t)

    def cdf_inside(self, point: Expr) -> Expr:
        (k,) = self.args
        squared_cosine = k / (k + point**2)
        if not (k.is_Integer and k <= MOST_TERMS):
            return S.Half + sign(point) * (1 - betainc_regularized(k / 2, S.Half, 0, squared_cosine)) / 2
        terms = [S.One] if k > 1 else []
        for j in range(2 + k % 2, k, 2):
            terms.append(terms[-1] * squared_cosine * Rational(j - 1, j))
        if k.is_even:
            return S.Half + point / sqrt(k + point**2) * Add(*terms) / 2
        return S.Half + (atan(point / sqrt(k)) + point * squared_cosine / sqrt(k) * Add(*terms)) / pi

    def quantile_at(self, level: Expr) -> Expr | None:
        (k,) = self.args
        if k == 1:
            return Cauchy.make(S.Zero, S.One).quantile_at(level)
        if k == 2:
            return _between_infinities(level, (2 * level - 1) / sqrt(2 * level * (1 - level)))
        return S.Zero if level == S.Half else None

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        return self if slope in (1, -1) and shift == 0 else None

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        found = _student_parameters(score, x, low, high)
        fits = found and found[0] == 0 and normal_form(2 * found[2] - 1 - found[1]) == 0
        return cls.make(found[1]) if found and fits else None
