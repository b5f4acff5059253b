"""The laws of the Kolmogorov-Smirnov statistics, which are the same under every continuous law."""

from __future__ import annotations

from collections.abc import Iterable
from math import comb
from typing import Any

from sympy import Basic, Contains, Expr, Integer, Rational, S, floor

from exactlearn import decide
from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import check_size
from exactlearn.numbers import kolmogorov
from exactlearn.numbers.rationals import ratio

from ..branching import Cases
from ..context import Context
from ..distribution import Atoms, Counterparts, Distribution, Requirement
from ..named import Computed
from ..node import Scalar
from ..reading import read_expression
from .formulas import Continuous

_MOST_COUNTED = 200
_MOST_CHECKED_PIECES = 25
_MOST_IN_CASES = 20
_MOST_PAIRS = 2_000


def _size(n: Expr) -> int:
    if not n.is_Integer:
        raise NoClosedForm(f"the deviation's law has no formula in {n}: give the sample's size as a number")
    return int(n)


class KolmogorovCdf(Computed, Scalar):
    """With args (n, level)."""

    text, latex = "K_%s(%s)", r"K_{%s}\left(%s\right)"
    meaning = (
        "the volume in which each i-th least of n uniform draws is within the level of i/n and (i - 1)/n"
    )
    is_real = True
    is_density = False

    def compute(self, context: Context) -> Basic:
        n, level = _size(self.args[0]), self.args[1]
        top = S.Zero if self.is_density else S.One
        if level.is_number:
            from_low, from_high = decide.sign(2 * n * level - 1), decide.sign(level - 1)
            if from_low is None or from_high is None:
                raise NoClosedForm(f"cannot tell whether {level} lies between 1/{2 * n} and 1: simplify it")
            if from_low < 0 or from_high >= 0:
                return top if from_high >= 0 else S.Zero
            if level.is_Rational and not self.is_density:
                return kolmogorov.cdf(n, level)
            return kolmogorov.formula(n, int(floor(2 * n * level)), level, self.is_density)
        kolmogorov.check_size(n, _MOST_IN_CASES)
        formulas = [S.Zero, *(kolmogorov.formula(n, k, level, self.is_density) for k in range(1, 2 * n)), top]
        changes = (k for k in range(2 * n) if formulas[k] != formulas[k + 1])
        return Cases([*((formulas[k], level < Rational(k + 1, 2 * n)) for k in changes), (top, S.true)])

    def check(self, value: Basic, context: Context) -> bool:
        n, level = _size(self.args[0]), self.args[1]
        if level.is_Rational and level > 0 and n <= _MOST_COUNTED and not self.is_density:
            return bool(value == kolmogorov.cdf_by_counting(n, level))
        return _pieces_hold(n) and super().check(value, context)


def _pieces_hold(n: int) -> bool:
    return n > _MOST_CHECKED_PIECES or kolmogorov.pieces_agree(n)


class KolmogorovDensity(KolmogorovCdf):
    text, latex = "K_%s'(%s)", r"K_{%s}'\left(%s\right)"
    meaning = "the derivative of Kolmogorov's distribution function"
    is_density = True


class KolmogorovMoment(Computed, Scalar):
    """With args (order, n)."""

    text, latex = "integral(t^%s dK_%s(t))", r"\int_0^1 t^{%s} \, dK_{%s}(t)"
    meaning = "Kolmogorov's distribution function is a polynomial between multiples of 1/2n: integrating each"
    is_real = True

    def compute(self, context: Context) -> Basic:
        return kolmogorov.moment(_size(self.args[1]), int(self.args[0]))

    def check(self, value: Basic, context: Context) -> bool:
        return _pieces_hold(_size(self.args[1])) and super().check(value, context)


class _OfSize(Distribution):
    def __new__(cls, n: Any) -> Any:
        return cls.assemble(read_expression(n))

    def requirements(self) -> Iterable[Requirement]:
        yield Contains(self.args[0], S.Naturals), "its sample size must be a whole number of at least 1"

    @property
    def sampling_cost(self) -> int:
        return 2 * _size(self.args[0])


def _one_sample_gap(random: Any, size: tuple[int, ...], n: Any) -> Any:
    from numpy import arange, maximum, sort

    gaps = sort(random.random((*size, int(n)))) - arange(n) / n
    return maximum(gaps, 1 / n - gaps).max(axis=-1)


def _two_sample_gap(random: Any, size: tuple[int, ...], n: Any) -> Any:
    from_first = random.random((*size, 2 * int(n))).argsort() < n
    return abs((2 * from_first - 1).cumsum(axis=-1)).max(axis=-1) / n


class Kolmogorov(_OfSize, Continuous):
    """The law of sup |F_n - F|, for n draws from any continuous law."""

    counterparts = Counterparts(numpy=_one_sample_gap, scipy=lambda stats, n: stats.kstwo(n))

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return 1 / (2 * self.args[0]), S.One

    def weight(self, point: Expr) -> Expr:
        return KolmogorovDensity.make(self.args[0], point).compute(Context())

    def cdf_inside(self, point: Expr) -> Expr:
        return KolmogorovCdf.make(self.args[0], point)

    def moment(self, order: int) -> Expr:
        return KolmogorovMoment.make(Integer(order), self.args[0]) if order else S.One


class Smirnov(_OfSize):
    """The law of sup |F_n - F'_n|, for two independent samples of n draws from one continuous law."""

    counterparts = Counterparts(numpy=_two_sample_gap)

    @property
    def size(self) -> int | None:
        return int(self.args[0]) if self.args[0].is_Integer else None

    def table(self) -> Atoms:
        """Merged in order, the samples make a walk back to 0; reflection counts those that reach k."""
        check_size(n := _size(self.args[0]), _MOST_PAIRS, "draws in each of two samples", "take fewer")
        ending = [comb(2 * n, n - shift) for shift in range(n + 1)]
        reaching = [2 * (sum(ending[k :: 2 * k]) - sum(ending[2 * k :: 2 * k])) for k in range(1, n + 2)]
        return [(Rational(k + 1, n), ratio(reaching[k] - reaching[k + 1], ending[0])) for k in range(n)]
