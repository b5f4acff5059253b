"""The Rademacher complexity of an infinite class, from how often each point occurs."""

from __future__ import annotations

from collections.abc import Sequence
from math import comb
from typing import Any

from sympy import Basic, Expr, S, Tuple, binomial, ceiling, floor

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import check_size
from exactlearn.model.branching import Indicator
from exactlearn.model.context import Context
from exactlearn.model.distribution import equals
from exactlearn.model.named import Computed
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.samples import Sample
from exactlearn.model.statistics import Total
from exactlearn.numbers import rademacher_averages

from .base import InfiniteClass
from .labellings import write_points
from .line import Intervals, Thresholds
from .points import check_outcomes, is_continuous, support

_MOST_CHECKED = 16
_MOST_DRAWS = 10_000


def _bars(pen: Pen, functions: Basic, absolute: Basic, where: str) -> str:
    total = pen.either(f"sum(sigma_i f(x_i), x in {where})", rf"\sum_{{x_i \in {where}}} \sigma_i f(x_i)")
    total = pen.either(f"|{total}|", rf"\Big|{total}\Big|") if absolute else total
    among = pen(functions)
    return pen.applied("E", pen.either(f"sup({total}, f in {among})", rf"\sup_{{f \in {among}}} {total}"))


class RademacherAverage(Computed, Scalar):
    """E sup of the sum of sigma_i f(x_i), with args (class, absolute, points, how often each occurs)."""

    is_real = True

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        counts = args[3]
        if isinstance(counts[0], Total) and (n := counts[0].sample.n).is_Integer:
            check_outcomes(comb(int(n) + len(counts) - 1, len(counts) - 1), "the Rademacher complexity")
        return cls.make(*args)

    @property
    def meaning(self) -> str:  # type: ignore[override]
        if isinstance(self.args[0], (Thresholds, Intervals)):
            return "the signs, in the order of the points, make a walk: counting its paths by their best sum"
        return "the best labelling for each choice of signs"

    def notation(self, pen: Pen) -> str:
        functions, absolute, points, counts = self.args
        where = write_points(pen, points)
        if any(count != 1 for count in counts):
            where += pen.words(" taken ") + pen.round(pen.list(counts)) + pen.words(" times")
        return _bars(pen, functions, absolute, where)

    def _weighted(self) -> tuple[list[Tuple], list[int]]:
        functions, _, points, counts = self.args
        if not all(count.is_Integer for count in counts):
            raise NoClosedForm("this needs the draws one by one: give the sample's size as a number")
        present = [(point, int(count)) for point, count in zip(points, counts, strict=True) if count]
        kept, places = functions.arranged([point for point, _ in present])
        weights = [0] * len(kept)
        for place, (_, count) in zip(places, present, strict=True):
            weights[place] += count
        return kept, weights

    def compute(self, context: Context) -> Basic:
        return self.args[0].rademacher_average(*self._weighted(), bool(self.args[1]))

    def check(self, value: Basic, context: Context) -> bool:
        """On a few points, by the list of labellings, which knows nothing of walks."""
        points, weights = self._weighted()
        if sum(weights) > _MOST_CHECKED:
            return super().check(value, context)
        return bool(
            value == rademacher_averages.best_listed(weights, self.args[0].masks(points), bool(self.args[1]))
        )


class RademacherAverageOnLine(Computed, Scalar):
    """The same on n different points of the line, with args (class, absolute, n)."""

    is_real = True
    meaning = "draws from a continuous law almost surely differ, and only their order matters"

    def notation(self, pen: Pen) -> str:
        return _bars(pen, self.args[0], self.args[1], "S")

    def compute(self, context: Context) -> Basic:
        functions, absolute, n = self.args
        if n.is_Integer:
            check_size(int(n), _MOST_DRAWS, "draws whose signs are counted", "take fewer")
            return on_points(functions, [Tuple(i) for i in range(n)], absolute)
        if (functions, absolute) not in ((Thresholds(), S.false), (Intervals(), S.true)):
            raise NoClosedForm(f"no formula in {n} is known for this class: give the size as a number")
        walk_range = (n + 1 + 2 * ceiling(n / 2)) * binomial(n, floor(n / 2)) / 2**n - 1
        return walk_range if absolute else walk_range / 2


def on_points(functions: InfiniteClass, points: Sequence[Tuple], absolute: Any) -> Expr:
    return RademacherAverage.make(functions, S(bool(absolute)), Tuple(*points), Tuple(*[S.One] * len(points)))


def on_sample(functions: InfiniteClass, sample: Sample, features: Sequence[Basic], absolute: bool) -> Expr:
    functions.arranged([Tuple(*[S.Zero] * len(features))])
    if functions.width == 1 and is_continuous(features):
        return RademacherAverageOnLine.make(functions, S(absolute), sample.n)
    if (values := support(features)) is None:
        raise NoClosedForm(
            f"the complexity of {functions} on a Sample needs a finite law, or a continuous one on the line: "
            "otherwise list the points"
        )
    counts = (sample.sum(Indicator(equals(Tuple(*features), value))) for value in values)
    return RademacherAverage.assemble(functions, S(absolute), Tuple(*values), Tuple(*counts))
