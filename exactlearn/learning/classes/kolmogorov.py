"""The thresholds' deviations under a continuous law, whose own laws are the same whichever it is."""

from __future__ import annotations

import json
from collections.abc import Iterable
from math import comb
from typing import Any

from sympy import Basic, Contains, Expr, Integer, Rational, S, floor

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.laws.base import Atoms, Distribution, Requirement
from exactlearn.model.laws.formulas import Continuous
from exactlearn.model.named import Computed
from exactlearn.model.node import Scalar
from exactlearn.model.reading import read_expression
from exactlearn.model.samples import Sample
from exactlearn.model.scope import FREE, Substitution
from exactlearn.model.variables import Seal
from exactlearn.numbers import kolmogorov
from exactlearn.numbers.rationals import ratio

from .points import sign

_MOST_COUNTED = 200
_MOST_CHECKED_PIECES = 25
_MOST_IN_CASES = 20
_MOST_PAIRS = 2_000
_LAST = 10**6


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
            if sign(2 * n * level - 1) < 0 or sign(level - 1) >= 0:
                return top if sign(level - 1) >= 0 else S.Zero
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


class Kolmogorov(_OfSize, Continuous):
    """The law of sup |F_n - F|, for n draws from any continuous law."""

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

    @property
    def size(self) -> int | None:
        return int(self.args[0]) if self.args[0].is_Integer else None

    def table(self) -> Atoms:
        """Merged in order, the samples make a walk back to 0; reflection counts those that reach k."""
        if (n := _size(self.args[0])) > (limit := raised(_MOST_PAIRS)):
            raise over_budget(f"the two-sample law is listed for up to {limit:,} draws each: take fewer")
        ending = [comb(2 * n, n - shift) for shift in range(n + 1)]
        reaching = [2 * (sum(ending[k :: 2 * k]) - sum(ending[2 * k :: 2 * k])) for k in range(1, n + 2)]
        return [(Rational(k + 1, n), ratio(reaching[k] - reaching[k + 1], ending[0])) for k in range(n)]


class SummarySeal(Seal):
    """A statistic known by its law alone. It takes its sample's name, so that the two never meet.

    Its origin holds that name, and what tells it from other such statistics.
    """

    def _describe(self, names: tuple[str, ...], law: Distribution, scope: int, origin: str) -> None:
        super()._describe(names, law, scope, origin)
        self.generation = _LAST  # the later of two claims gives the complaint

    def rewritten(self, rewrite: Substitution, scope: int) -> Seal:
        return SummarySeal(self.names, rewrite(self.law), scope, self.origin)

    def claims(self) -> Iterable[tuple[object, object, str]]:
        name, sampled, _ = json.loads(self.origin)
        complaint = (
            "under a continuous law, the deviation's own law is known, but not its joint law with anything "
            "else of the same sample: ask about it alone, or give independent samples each a name="
        )
        yield ("sample", name) if name else ("sample of", tuple(sampled)), (self.origin, self.law), complaint

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return SummarySeal, (self.names, self.law, self.scope, self.origin)


def deviation_variable(sample: Sample, against_ghost: bool) -> Expr:
    law = (Smirnov if against_ghost else Kolmogorov)(sample.n)
    identity = f"{sample.args[1]} {sample.primes} {sample.variables[0].name} {sample.seals[-1].law}"
    origin = json.dumps([sample.name, sample.seals[-1].names, identity])
    name = "D" + sample.primes + (f"_{sample.name}" if sample.name else "")
    return SummarySeal((name,), law, FREE, origin).variables[0]
