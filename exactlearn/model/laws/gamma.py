"""The gamma family, with the exponential and chi-squared laws."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import Expr, Mul, S, exp, gamma, lowergamma

from exactlearn.errors import InvalidModel, TooLarge
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import normal_form

from ..branching import Surprisal
from ..distribution import Convention, Counterparts, Distribution, Requirement
from ..reading import read_expression
from .formulas import MOST_TERMS, Continuous, finite_where, first_terms, just_one, line, positive, power


def _rate(keyword: str, value: Any) -> Expr:
    number = read_expression(value)
    if number.is_extended_positive is False or number.is_infinite:
        raise InvalidModel(f"a {keyword} must be positive and finite, not {number}")
    return number if keyword == "rate" else 1 / number


class GammaFamily(Continuous):
    extent = S.Zero, S.Infinity

    @property
    def parts(self) -> tuple[Expr, Expr]:
        """The shape and the rate."""
        raise NotImplementedError

    def requirements(self) -> Iterable[Requirement]:
        shape, rate = self.parts
        yield positive(shape.as_content_primitive()[1] if shape.free_symbols else shape, "shape")
        yield positive(rate.base if rate.is_Pow and rate.exp == -1 else rate, "rate or scale")

    @property
    def moment_scales(self) -> tuple[Expr, ...]:
        return self.parts[0] / self.parts[1], 1 / self.parts[1]

    def weight(self, point: Expr) -> Expr:
        shape, rate = self.parts
        check_growth(gamma, [shape])
        return power(rate, shape) * power(point, shape - 1) * exp(-rate * point) / gamma(shape)

    def moment(self, order: int) -> Expr:
        shape, rate = self.parts
        return Mul(*(shape + i for i in range(order))) / rate**order

    def mgf_at(self, t: Expr) -> Expr:
        shape, rate = self.parts
        return (
            S.Infinity if (t < rate) is S.false else finite_where(t < rate, power(rate / (rate - t), shape))
        )

    def cdf_inside(self, point: Expr) -> Expr:
        shape, rate = self.parts
        if shape.is_Integer:
            return 1 - exp(-rate * point) * first_terms(shape.p, rate * point)
        if (2 * shape).is_Integer and shape > MOST_TERMS:  # SymPy writes this case out
            raise TooLarge(f"this cdf is a sum of over {MOST_TERMS:,} terms: use enclose for its digits")
        check_growth(gamma, [shape])
        return lowergamma(shape, rate * point) / gamma(shape)

    def quantile_at(self, level: Expr) -> Expr | None:
        shape, rate = self.parts
        return Surprisal(1 - level) / rate if shape == 1 else None

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        shape, rate = self.parts
        if slope == 1 or shift != 0 or not slope.is_positive:
            return super().scaled(slope, shift)
        return named(shape, rate / slope)

    def plus(self, other: Distribution) -> Distribution | None:
        if not isinstance(other, GammaFamily) or other.parts[1] != self.parts[1]:
            return None
        return (other if type(other) is ChiSquared else self).reshaped(self.parts[0] + other.parts[0])

    def repeated(self, count: Expr) -> Distribution:
        return self.reshaped(count * self.parts[0])

    def reshaped(self, shape: Expr) -> GammaFamily:
        """The law with the same rate and this shape, which is chi-squared if this one is."""
        return ChiSquared.make(2 * shape) if type(self) is ChiSquared else Gamma.make(shape, self.parts[1])

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        found = line(score * x, x) if (low, high) == (0, S.Infinity) else None
        if found is None or found[0] == 0:
            return None
        shape, rate = normal_form(found[1] + 1), normal_form(-found[0])
        return Gamma.make(shape, rate) if cls is Gamma else named(shape, rate)


def named(shape: Expr, rate: Expr) -> GammaFamily:
    """The member of the family under its most particular name."""
    if shape == 1:
        return Exponential.make(rate)
    return (
        ChiSquared.make(2 * shape) if rate == S.Half and (2 * shape).is_integer else Gamma.make(shape, rate)
    )


class Exponential(GammaFamily):
    """The exponential law. Books differ on its parameter, so name it: `rate=` or `mean=`."""

    counterparts = Counterparts(
        numpy=lambda random, size, rate: random.standard_exponential(size) / rate,
        scipy=lambda stats, rate: stats.expon(scale=1 / rate),
        sympy={"Exponential": lambda rate: Exponential(rate=rate)},
    )
    spellings = "expon expo exp e"
    conventions = (
        Convention(lambda r: Exponential(rate=r), "Exp(rate=r), not Exp(mean=r)", "rate lambda"),
        Convention(lambda r: Exponential(mean=r), "Exp(mean=r), not Exp(rate=r)", "mean scale"),
    )
    keywords = ("rate",)

    def __new__(cls, *unnamed: Any, rate: Any = None, mean: Any = None) -> Exponential:
        keyword, value = just_one("Exponential", unnamed, rate=rate, mean=mean)
        return cls.read(_rate(keyword, value)).written_with([value])

    @property
    def parts(self) -> tuple[Expr, Expr]:
        return S.One, self.args[0]


class ChiSquared(GammaFamily):
    """The law of the sum of the squares of `k` independent standard normal variables."""

    counterparts = Counterparts(
        numpy=lambda random, size, k: random.chisquare(k, size),
        scipy=lambda stats, k: stats.chi2(k),
        sympy={"ChiSquared": lambda k: ChiSquared(k)},
    )
    spellings = "chisquare chisq"

    def __new__(cls, k: Any) -> ChiSquared:
        return cls.read(k)

    def requirements(self) -> Iterable[Requirement]:
        yield positive(self.args[0], "degrees of freedom")

    @property
    def parts(self) -> tuple[Expr, Expr]:
        return self.args[0] / 2, S.Half


class Gamma(GammaFamily):
    """The gamma law. Books differ on its second parameter, so name it: `rate=` or `scale=`."""

    counterparts = Counterparts(
        numpy=lambda random, size, shape, rate: random.standard_gamma(shape, size) / rate,
        scipy=lambda stats, shape, rate: stats.gamma(shape, scale=1 / rate),
        sympy={"Gamma": lambda shape, scale: Gamma(shape, scale=scale)},
    )
    spellings = "gam ga g erlang erl"
    conventions = (
        Convention(lambda a, b: Gamma(a, rate=b), "Gamma(a, rate=b), not Gamma(a, scale=b)", "rate lambda"),
        Convention(lambda a, b: Gamma(a, scale=b), "Gamma(a, scale=b), not Gamma(a, rate=b)", "scale"),
    )
    keywords = ("rate",)

    def __new__(cls, shape: Any, *unnamed: Any, rate: Any = None, scale: Any = None) -> Gamma:
        keyword, value = just_one("Gamma", unnamed, rate=rate, scale=scale)
        return cls.read(shape, _rate(keyword, value)).written_with([shape, value])

    @property
    def parts(self) -> tuple[Expr, Expr]:
        return self.args[0], self.args[1]
