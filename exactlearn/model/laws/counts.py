"""Finite laws on the integers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from math import comb
from typing import Any

from flint import fmpq
from sympy import Add, Basic, Contains, Expr, Integer, Mul, S, Tuple, bernoulli, ceiling, exp, floor
from sympy.functions.combinatorial.numbers import stirling

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import check_size
from exactlearn.numbers.polynomials import normal_form
from exactlearn.numbers.rationals import from_fmpq

from ..branching import Cases, Maximum, Minimum
from ..distribution import Atoms, Convention, Counterparts, Distribution, Requirement, as_integers
from ..reading import read_expression
from .finite import Finite
from .formulas import LONGEST_TABLE, ByFormula, OnIntegers, choose, first_terms, power

_MOST_DIVIDING = 10**9


def probability(p: Expr) -> Iterator[Requirement]:
    for condition in (p >= 0, p <= 1):
        yield condition, f"a probability must lie between 0 and 1, not at {p}"


def count(n: Expr, name: str) -> Requirement:
    return Contains(n, S.Naturals0), f"{name} must be a whole number, not {n}"


def falling(x: Expr, length: int) -> Expr:
    return Mul(*(x - step for step in range(length)))


def from_factorial_moments(order: int, factorial_moment: Callable[[int], Expr]) -> Expr:
    """E[X^order], from E[X(X-1)...(X-j+1)] for each j."""
    return Add(*(stirling(order, j) * factorial_moment(j) for j in range(order + 1)))


def _successes(law: Bernoulli | Binomial, n: Expr, success: Expr, failure: Expr) -> Distribution:
    """`sympy.stats` lets each success and each failure count for any amount."""
    if (success, failure) == (1, 0):
        return law
    if law.size is None:
        raise NoClosedForm(
            "a Binomial with succ= or fail= needs a number of trials: give one, or leave them out"
        )
    success, failure = read_expression(success), read_expression(failure)
    return Finite([(k * success + (n - k) * failure, mass) for k, mass in law.table()])


class Counting(Distribution):
    """A law whose number of atoms depends on some of its parameters."""

    sizing: slice  # which of the args

    @property
    def is_table(self) -> bool:
        symbols = Tuple(*self.args[self.sizing]).free_symbols
        return self.size is not None or not any(symbol.is_Symbol for symbol in symbols)


class CountingOnIntegers(Counting, OnIntegers):
    """It answers from its table if it has one, and otherwise by summing its formula."""

    def mgf_at(self, t: Expr) -> Expr:
        return (Distribution if self.size is not None else OnIntegers).mgf_at(self, t)


class Bernoulli(Distribution):
    """1 with probability `p`, else 0."""

    counterparts = Counterparts(
        numpy=lambda random, size, p: random.random(size) < p,
        scipy=lambda stats, p: stats.bernoulli(p),
        sympy={"Bernoulli": lambda p, *amounts: _successes(Bernoulli(p), S.One, *amounts)},
    )
    spellings = "bern ber be b"
    is_whole = True

    def __new__(cls, p: Any) -> Bernoulli:
        return cls.read(p)

    def requirements(self) -> Iterable[Requirement]:
        return probability(self.args[0])

    @property
    def size(self) -> int:
        return 2

    def table(self) -> Atoms:
        return [(S.Zero, 1 - self.args[0]), (S.One, self.args[0])]

    def weight(self, point: Expr) -> Expr:
        return power(self.args[0], point) * power(1 - self.args[0], 1 - point)

    def plus(self, other: Distribution) -> Distribution | None:
        return Binomial.make(S.One, *self.args).plus(other)

    def repeated(self, count: Expr) -> Distribution:
        return Binomial.make(count, *self.args)


class Binomial(CountingOnIntegers):
    """The number of successes in `n` independent trials, each of probability `p`."""

    counterparts = Counterparts(
        numpy=lambda random, size, n, p: random.binomial(as_integers(n), p, size),
        scipy=lambda stats, n, p: stats.binom(n, p),
        sympy={"Binomial": lambda n, p, *amounts: _successes(Binomial(n, p), n, *amounts)},
    )
    spellings = "binom bin bi b"
    sizing = slice(1)

    def __new__(cls, n: Any, p: Any) -> Binomial:
        return cls.read(n, p)

    def requirements(self) -> Iterable[Requirement]:
        return [count(self.args[0], "the number of trials"), *probability(self.args[1])]

    @property
    def size(self) -> int | None:
        return self.args[0].p + 1 if self.args[0].is_Integer else None

    @property
    def extent(self) -> tuple[Expr, Expr]:
        n, p = self.args
        return n if p == 1 else S.Zero, S.Zero if p == 0 else n

    def table(self) -> Atoms:
        n, p = self.args
        return [(Integer(k), comb(n.p, k) * p**k * (1 - p) ** (n - k)) for k in range(n + 1)]

    def summands(self) -> tuple[Distribution, int] | None:
        n, p = self.args
        return (Bernoulli.make(p), n.p) if n.is_Integer and n > 0 else None

    def moment(self, order: int) -> Expr:
        n, p = self.args
        return from_factorial_moments(order, lambda j: falling(n, j) * p**j)

    def weight(self, point: Expr) -> Expr:
        n, p = self.args
        return choose(n, point) * power(p, point) * power(1 - p, n - point)

    @property
    def _is_long(self) -> bool:
        return (self.size or 0) > LONGEST_TABLE and self.args[1].is_Rational and 0 < self.args[1] < 1

    def cdf_inside(self, point: Expr) -> Expr:
        n, p = self.args
        if not (self._is_long and point.is_number):
            return super().cdf_inside(point)
        return power(1 - p, n) * first_terms(int(floor(point)) + 1, -p / (1 - p), -n)

    def cdf_at(self, point: Basic) -> Expr:
        return ByFormula.cdf_at(self, point) if self._is_long else super().cdf_at(point)

    def quantile_at(self, level: Expr) -> Expr | None:
        return None if self._is_long and level.is_number else super().quantile_at(level)

    def mgf_at(self, t: Expr) -> Expr:
        n, p = self.args
        return (1 - p + p * exp(t)) ** n

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        n, p = self.args
        return Binomial.make(n, 1 - p) if (slope, shift) == (-1, n) else super().scaled(slope, shift)

    def plus(self, other: Distribution) -> Distribution | None:
        if not isinstance(other, (Bernoulli, Binomial)) or other.args[-1] != self.args[1]:
            return None
        return Binomial.make(self.args[0] + other.extent[1], self.args[1])

    def repeated(self, count: Expr) -> Distribution:
        return Binomial.make(count * self.args[0], self.args[1])

    @classmethod
    def from_mass_ratio(cls, ratio: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        odds = normal_form(ratio * (x + 1) / (high - x)) if low == 0 and not high.is_infinite else x
        return None if odds.has(x) else cls.make(high, normal_form(odds / (1 + odds)))


class DiscreteUniform(CountingOnIntegers):
    """Equal masses on the integers from `low` to `high`, both included."""

    counterparts = Counterparts(
        numpy=lambda random, size, low, high: random.integers(
            as_integers(low), as_integers(high), size, endpoint=True
        ),
        scipy=lambda stats, low, high: stats.randint(low, high + 1),
        sympy={"Die": lambda sides: DiscreteUniform(1, sides)},
    )
    spellings = "dunif du"
    sizing = slice(2)

    def __new__(cls, low: Any, high: Any) -> DiscreteUniform:
        return cls.read(low, high)

    def requirements(self) -> Iterable[Requirement]:
        for end in self.args:
            yield Contains(end, S.Integers), f"its ends must be integers, and one is {end}"
        yield self.args[0] <= self.args[1], "its low end must not exceed its high end"

    @property
    def width(self) -> Expr:
        return self.args[1] - self.args[0] + 1

    @property
    def size(self) -> int | None:
        return self.width.p if self.width.is_Integer else None

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return self.args[0], self.args[1]

    def table(self) -> Atoms:
        mass = 1 / self.width
        return [(self.args[0] + step, mass) for step in range(self.width)]

    def moment(self, order: int) -> Expr:
        low, high = self.args
        return (bernoulli(order + 1, high + 1) - bernoulli(order + 1, low)) / ((order + 1) * self.width)

    def weight(self, point: Expr) -> Expr:
        return 1 / self.width

    def quantile_at(self, level: Expr) -> Expr:
        return Maximum(self.args[0], self.args[0] - 1 + ceiling(level * self.width))

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        if slope not in (1, -1) or not shift.is_integer:
            return None
        return DiscreteUniform.make(*(slope * end + shift for end in self.args[:: int(slope)]))

    @classmethod
    def from_mass_ratio(cls, ratio: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        return cls.make(low, high) if ratio == 1 and not (low.is_infinite or high.is_infinite) else None

    def cdf_at(self, point: Basic) -> Expr:
        return Maximum(S.Zero, Minimum(S.One, (floor(point) - self.args[0] + 1) / self.width))


class Hypergeometric(CountingOnIntegers):
    """The successes among `draws` taken without replacement from a `population` that holds `successes`."""

    counterparts = Counterparts(
        numpy=lambda random, size, total, k, n: random.hypergeometric(
            *map(as_integers, (k, total - k, n)), size
        ),
        scipy=lambda stats, total, k, n: stats.hypergeom(total, k, n),
        sympy={"Hypergeometric": lambda total, k, n: Hypergeometric(total, k, n)},
    )
    spellings = "hypergeom hyper hyp hg hgeom"
    conventions = (
        Convention(lambda m, k, n: Hypergeometric(m, k, n), "Hypergeometric(population, successes, draws)"),
        Convention(lambda k, f, n: Hypergeometric(k + f, k, n), "Hypergeometric(successes, failures, draws)"),
        Convention(lambda n, k, m: Hypergeometric(m, k, n), "Hypergeometric(draws, successes, population)"),
        Convention(lambda n, m, k: Hypergeometric(m, k, n), "Hypergeometric(draws, population, successes)"),
    )
    sizing = slice(3)

    def __new__(cls, population: Any, successes: Any, draws: Any) -> Hypergeometric:
        return cls.read(population, successes, draws)

    def requirements(self) -> Iterable[Requirement]:
        population, successes, draws = self.args
        yield count(population, "the population")
        for number, name in ((successes, "successes"), (draws, "draws")):
            yield count(number, f"the number of {name}")
            yield number <= population, f"there cannot be more {name} than the population"

    @property
    def size(self) -> int | None:
        return min(self.args[1:]).p + 1 if all(arg.is_Integer for arg in self.args) else None

    @property
    def extent(self) -> tuple[Expr, Expr]:
        population, successes, draws = self.args
        return Maximum(S.Zero, draws + successes - population), Minimum(successes, draws)

    def table(self) -> Atoms:
        population, successes, draws = map(int, self.args)
        fewest = min(draws, population - draws)
        bits = fewest * (3 * population // max(fewest, 1)).bit_length()
        work = (min(successes, draws) + 1) * (bits // 64) ** 2  # Python divides digit by digit
        check_size(work, _MOST_DIVIDING, "operations to list this law", "draw fewer, or ask for one mass")
        least, failures = max(0, draws + successes - population), population - successes
        ways = comb(successes, least) * comb(failures, draws - least)
        mass = fmpq(ways, comb(population, draws))
        atoms = [(Integer(k), S.Zero) for k in range(least)]
        for k in range(least, min(successes, draws) + 1):
            atoms.append((Integer(k), from_fmpq(mass)))
            mass *= fmpq((successes - k) * (draws - k), (k + 1) * (failures - draws + k + 1))
        return atoms

    def moment(self, order: int) -> Expr:
        population, successes, draws = self.args

        def factorial_moment(j: int) -> Expr:
            # With fewer than j members the formula reads 0/0.
            formula = falling(successes, j) * falling(draws, j) / falling(population, j)
            return Cases([(formula, population >= j), (S.Zero, S.true)])

        return from_factorial_moments(order, factorial_moment)

    def weight(self, point: Expr) -> Expr:
        population, successes, draws = self.args
        ways = choose(successes, point) * choose(population - successes, draws - point)
        return ways / choose(population, draws)
