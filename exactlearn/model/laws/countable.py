"""Laws on infinitely many integers."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import Contains, Expr, Integer, Mul, S, ceiling, exp, factorial, floor, log

from exactlearn.errors import InvalidModel
from exactlearn.numbers.balls import ball, precision
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import normal_form

from ..branching import Cases, Maximum
from ..distribution import Atoms, Convention, Counterparts, Distribution, Requirement
from ..printing import Pen
from .counts import from_factorial_moments
from .formulas import MOST_TERMS, OnIntegers, choose, finite_where, first_terms, line, positive, power

_BITS = 512


class Poisson(OnIntegers):
    """The Poisson law with this mean."""

    counterparts = Counterparts(
        numpy=lambda random, size, rate: random.poisson(rate, size),
        scipy=lambda stats, rate: stats.poisson(rate),
        sympy={"Poisson": lambda rate: Poisson(rate)},
    )
    spellings = "poiss pois poi po p"

    def __new__(cls, rate: Any) -> Poisson:
        return cls.read(rate)

    def requirements(self) -> Iterable[Requirement]:
        yield self.args[0] >= 0, f"its rate cannot be negative, and is {self.args[0]}"

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return S.Zero, S.Zero if self.args[0] == 0 else S.Infinity

    @property
    def moment_scales(self) -> tuple[Expr, ...]:
        return self.args

    def weight(self, point: Expr) -> Expr:
        check_growth(factorial, [point])
        return exp(-self.args[0]) * power(self.args[0], point) / factorial(point)

    def cdf_inside(self, point: Expr) -> Expr:
        (rate,) = self.args
        if rate == 0:
            return S.One
        last = floor(point)
        return exp(-rate) * first_terms(last.p + 1, rate) if last.is_Integer else super().cdf_inside(point)

    def moment(self, order: int) -> Expr:
        return from_factorial_moments(order, lambda j: self.args[0] ** j)

    def mgf_at(self, t: Expr) -> Expr:
        return exp(self.args[0] * (exp(t) - 1))

    def plus(self, other: Distribution) -> Distribution | None:
        return Poisson.make(self.args[0] + other.args[0]) if isinstance(other, Poisson) else None

    def repeated(self, count: Expr) -> Distribution:
        return Poisson.make(count * self.args[0])

    @classmethod
    def from_mass_ratio(cls, ratio: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        rate = normal_form(ratio * (x + 1))
        return cls.make(rate) if (low, high) == (0, S.Infinity) and not rate.has(x) else None


class NegativeBinomialFamily(OnIntegers):
    """The failures before some successes, plus a start."""

    @property
    def parts(self) -> tuple[Expr, Expr, Expr]:
        """The number of successes, the probability of each, and the least value."""
        raise NotImplementedError

    def requirements(self) -> Iterable[Requirement]:
        p = self.parts[1]
        for condition in (p > 0, p <= 1):
            yield condition, f"its probability must be above 0 and at most 1, not {p}"

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return self.parts[2], self.parts[2] if self.size else S.Infinity

    @property
    def size(self) -> int | None:
        """If every trial succeeds there is one value, and the formula would hold powers of 0."""
        return 1 if self.parts[1] is S.One else None

    def table(self) -> Atoms:
        return [(self.parts[2], S.One)] if self.size else super().table()

    @property
    def moment_scales(self) -> tuple[Expr, ...]:
        return self.parts[0] / self.parts[1], 1 / self.parts[1]

    def weight(self, point: Expr) -> Expr:
        successes, p, start = self.parts
        failures = point - start
        if successes.is_Integer:
            ways = choose(failures + successes - 1, successes - 1)
        else:
            ways = choose(failures + successes - 1, failures)
        return ways * power(p, successes) * power(1 - p, failures)

    def cdf_inside(self, point: Expr) -> Expr:
        successes, p, start = self.parts
        count = floor(point) + 1 - start
        if p == 1:
            return S.One
        if successes.is_Integer and successes <= (count if count.is_Integer else MOST_TERMS):
            return 1 - power(1 - p, count) * first_terms(successes.p, p, count)
        if count.is_Integer:
            return power(p, successes) * first_terms(count.p, 1 - p, successes)
        return super().cdf_inside(point)

    def moment(self, order: int) -> Expr:
        successes, p, start = self.parts

        def of_failures(exponent: int) -> Expr:
            return from_factorial_moments(
                exponent, lambda j: Mul(*(successes + i for i in range(j))) * ((1 - p) / p) ** j
            )

        terms = (choose(S(order), S(j)) * start ** (order - j) * of_failures(j) for j in range(order + 1))
        return normal_form(sum(terms, S.Zero))

    def mgf_at(self, t: Expr) -> Expr:
        successes, p, start = self.parts
        rest = (1 - p) * exp(t)
        return finite_where(rest < 1, exp(t * start) * power(p / (1 - rest), successes))

    @staticmethod
    def _named(successes: Expr, p: Expr, start: Expr) -> Distribution | None:
        if start not in (0, successes):
            return None
        return (
            Geometric.make(p, start)
            if successes == 1
            else NegativeBinomial.make(successes, p, S.Zero if start == 0 else S.One)
        )

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        successes, p, start = self.parts
        return self._named(successes, p, start + shift) if slope == 1 else None

    def plus(self, other: Distribution) -> Distribution | None:
        if not isinstance(other, NegativeBinomialFamily) or other.parts[1] != self.parts[1]:
            return None
        return self._named(self.parts[0] + other.parts[0], self.parts[1], self.parts[2] + other.parts[2])

    def repeated(self, count: Expr) -> Distribution | None:
        successes, p, start = self.parts
        return self._named(count * successes, p, count * start)

    @classmethod
    def from_mass_ratio(cls, ratio: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        found = line(ratio * (x - low + 1), x) if high is S.Infinity and not low.is_infinite else None
        if found is None or found[0] == 0:
            return None
        return cls._named(normal_form(found[1] / found[0] + low), normal_form(1 - found[0]), low)


class Geometric(NegativeBinomialFamily):
    """The wait for a success: `start=1` counts the trials, and `start=0` the failures before it."""

    counterparts = Counterparts(
        numpy=lambda random, size, p, start: random.geometric(p, size) - 1 + start,
        scipy=lambda stats, p, start: stats.geom(p, loc=start - 1),
        sympy={"Geometric": lambda p: Geometric(p, start=1)},
    )
    spellings = "geom geo ge g"
    conventions = (
        Convention(
            lambda p: Geometric(p, start=1),
            "Geom(p, start=1), which counts the trials, not start=0",
            "start=1 counts=trials",
        ),
        Convention(
            lambda p: Geometric(p, start=0),
            "Geom(p, start=0), which counts the failures",
            "start=0 counts=failures",
        ),
        Convention(lambda p: Geometric(p, start=1), spellings="firstsuccess fs"),
    )
    keywords = ("start",)

    def __new__(cls, p: Any, *unnamed: Any, start: int | None = None) -> Geometric:
        if unnamed or start not in (0, 1):
            raise InvalidModel(
                "books differ on the geometric law: pass start=1 to count trials, or start=0 for failures"
            )
        return cls.read(p, start)

    @property
    def parts(self) -> tuple[Expr, Expr, Expr]:
        return S.One, *self.args

    def quantile_at(self, level: Expr) -> Expr | None:
        p, start = self.args
        if p == 1 or level == 0:
            return start
        if level == 1:
            return finite_where(p >= 1, start)
        quotient = log(1 - level) / log(1 - p)
        if quotient.is_number:
            with precision(_BITS):
                whole = ball(quotient, _BITS).ceil().unique_fmpz()
            # A quotient that may be a whole number is left to the exact comparison of powers.
            return None if whole is None else Integer(int(whole)) + start - 1
        trials = Maximum(S.One, ceiling(quotient))
        return Cases([(start, p >= 1), (S.Infinity, level >= 1), (trials + start - 1, S.true)])


class NegativeBinomial(NegativeBinomialFamily):
    """The wait for so many successes: `counts="trials"` includes them, and `counts="failures"` does not."""

    counterparts = Counterparts(
        numpy=lambda random, size, r, p, trials: random.negative_binomial(r, p, size) + trials * r,
        scipy=lambda stats, r, p, trials: stats.nbinom(r, p, loc=trials * r),
        sympy={"NegativeBinomial": lambda r, p: NegativeBinomial(r, p, counts="failures")},
    )
    spellings = "negbinomial negbinom negbin nbinom nbin nb pascal"
    conventions = (
        Convention(
            lambda r, p: NegativeBinomial(r, p, counts="failures"),
            "NegBin(r, p, counts=failures), not counts=trials",
            "counts=failures",
        ),
        Convention(
            lambda r, p: NegativeBinomial(r, p, counts="trials"),
            "NegBin(r, p, counts=trials)",
            "counts=trials",
        ),
        Convention(
            lambda r, p: NegativeBinomial(r, 1 - p, counts="failures"),
            "NegBin(r, p) as the successes before r failures",
        ),
    )

    # args: (successes, p, 1 if it counts trials and else 0)

    def __new__(cls, successes: Any, p: Any, *unnamed: Any, counts: str | None = None) -> NegativeBinomial:
        if unnamed or counts not in ("failures", "trials"):
            raise InvalidModel(
                'books differ on the negative binomial law: pass counts="failures" or counts="trials"'
            )
        return cls.read(successes, p, int(counts == "trials"))

    @property
    def parts(self) -> tuple[Expr, Expr, Expr]:
        successes, p, counts_trials = self.args
        return successes, p, counts_trials * successes

    def requirements(self) -> Iterable[Requirement]:
        yield from super().requirements()
        yield positive(self.args[0], "number of successes")
        if self.args[2]:
            yield Contains(self.args[0], S.Integers), "to count trials, its successes must be a whole number"

    def notation(self, pen: Pen) -> str:
        counted = pen.words("counts=" + ("trials" if self.args[2] else "failures"))
        return pen.operator("NegativeBinomial") + pen.round(f"{pen.list(self.args[:2])}, {counted}")
