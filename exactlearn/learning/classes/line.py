"""Thresholds, and unions of intervals: classes that see only the order of the points."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import accumulate, combinations
from typing import TYPE_CHECKING, Any

from sympy import (
    Add,
    And,
    Basic,
    Dummy,
    Eq,
    Expr,
    Integer,
    Interval,
    Lambda,
    Or,
    Rational,
    S,
    Sum,
    Symbol,
    Tuple,
)

from exactlearn.limits.budget import check_size
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.laws.finite import Dirac
from exactlearn.model.laws.formulas import choose
from exactlearn.model.printing import Pen
from exactlearn.model.queries import E
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources, substitute
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers import rademacher_averages

from ..losses import incurred
from ..optima import ACTION, LeastPoints, LeastValue
from ..predictors import feature_symbols
from .base import MOST_LABELLINGS, InfiniteClass, as_number, extra_loss, read_index
from .points import in_order, is_continuous, read_points

if TYPE_CHECKING:
    from ..tasks import Task

_MOST_DRAWS = 12
_X = Symbol("x", real=True)
_J = Dummy("j", integer=True, dummy_index=10**6)


def _true_threshold(task: Task) -> Basic | None:
    """The event that the outcome is 1, if it is a threshold and the loss rewards the right label."""
    outcome, (feature,) = task.outcome, task.features
    if isinstance(outcome, RandomVariable) and isinstance(outcome.source.law, Dirac):
        outcome = outcome.source.law.args[0]
    if not (isinstance(outcome, Indicator) and hasattr(event := outcome.args[0], "gts")):
        return None
    rewards = extra_loss(task.loss, S.One).is_negative and extra_loss(task.loss, S.Zero).is_positive
    return event if rewards and event.gts == feature and not sources(event.lts) else None


def _fitted_threshold(task: Task, sample: Sample, x: Expr) -> Expr:
    """The label of x by the greatest best threshold."""
    (feature,) = task.features
    if (truth := _true_threshold(task)) is not None:  # it is the least draw labelled 1
        law = feature.source.law if is_continuous([feature]) else None
        if law is not None and (top := law.extent[1]).is_finite and not sources(top):
            # Past the end of the law's range a threshold is as good as oo, and this has a law for every n.
            return Indicator(x >= sample.min(Cases([(feature, truth), (top, S.true)])))
        return Indicator(sample.sum(Indicator(feature <= x) * task.outcome) >= 1)
    if sample.n.is_Integer:
        check_size(int(sample.n), _MOST_DRAWS, "draws written out, for ERM with noisy labels", "take fewer")
    example = Tuple(feature, extra_loss(task.loss, task.outcome))
    rows = [
        substitute(example, dict(zip(sample.variables, draw, strict=True))) for draw in read_points(sample)
    ]
    # x is labelled 1 if a threshold at or below it beats all those above it, and the constant 0.
    costs = [sum(extra * Indicator(other >= point) for other, extra in rows) for point, _ in rows]
    rivals = list(zip((point for point, _ in rows), costs, strict=True))
    wins = (
        And(
            point <= x,
            cost < 0,
            *((other <= x) | (cost < rival) for other, rival in rivals if other != point),
        )
        for point, cost in rivals
    )
    return Indicator(Or(*wins))


def _risk_by_threshold(task: Task) -> Expr:
    return E(incurred(task.loss, Indicator(task.features[0] >= ACTION), task.outcome))


def binomial_sum(top: Expr, last: Expr, stride: int = 1) -> Expr:
    """The sum of C(top, stride j) over j from 0 to last."""
    if not last.is_Integer:
        return Sum(choose(top, stride * _J), (_J, 0, last))
    return Add(*(choose(top, Integer(stride * j)) for j in range(last + 1)))


class Thresholds(InfiniteClass):
    """The functions 1{x >= t}, for all real t.

    ERM takes the greatest of the best thresholds, which is a data point. Where it is best to label no
    point 1, that is the limit t = oo, the constant 0. (On a `Sample` of a bounded continuous feature with
    noiseless labels, the top of its range stands for oo.)
    """

    counting = "a threshold falls before all the points, or just after one of them"
    shattering = "one point takes either label, and of two points the left cannot be 1 while the right is 0"

    def __new__(cls) -> Thresholds:
        return cls.make()

    def notation(self, pen: Pen) -> str:
        return pen.operator("Thresholds") + pen.either("()", "")

    @property
    def dimension(self) -> Expr:
        return S.One

    def growth(self, n: Expr) -> Expr:
        return n + 1

    def count(self, points: Sequence[Tuple]) -> Expr:
        return self.growth(Integer(len(points)))

    def masks(self, points: Sequence[Tuple]) -> Collection[int]:
        return [2 ** len(points) - 2**start for start in range(len(points) + 1)]

    def member(self, points: Sequence[Tuple], mask: int) -> Lambda | None:
        start = len(points) - mask.bit_count()
        if mask != 2 ** len(points) - 2**start:
            return None
        return Lambda(_X, Indicator(_X >= (points[start][0] if mask else points[-1][0] + 1)))  # noqa: SIM300

    def fitted(self, points: Sequence[Tuple], mask: int) -> Lambda:
        return self.member(points, mask) if mask else Lambda(_X, S.Zero)

    def cheapest(self, points: Sequence[Tuple], costs: Sequence[Expr]) -> int:
        tails = list(accumulate(reversed(costs), initial=S.Zero))
        ones = min(range(len(tails)), key=lambda count: in_order([tails[count]]))
        return 2 ** len(points) - 2 ** (len(points) - ones)

    def rademacher_average(self, points: Sequence[Tuple], weights: Sequence[int], absolute: bool) -> Rational:
        return rademacher_averages.best_tail(weights, absolute)

    def oracle_key(self, points: Sequence[Tuple], mask: int) -> Basic:
        ends = [S.NegativeInfinity, *(point[0] for point in points), S.Infinity]
        start = len(points) - mask.bit_count()
        return Interval.Lopen(ends[start], ends[start + 1])

    def erm_in_general(self, task: Task, sample: Sample) -> Lambda:
        (x,) = feature_symbols(1, task, sample)
        return Lambda(x, _fitted_threshold(task, sample, x))

    def least_risk(self, task: Task) -> Expr:
        return LeastValue.make(_risk_by_threshold(task), S.Reals)

    def best_members(self, task: Task) -> Basic:
        return LeastPoints.make(_risk_by_threshold(task), S.Reals)


def _runs(points: Sequence[Tuple], mask: int) -> list[tuple[Expr, Expr]]:
    switches = [place for place in range(len(points) + 1) if (mask ^ mask << 1) >> place & 1]
    return [(points[a][0], points[b - 1][0]) for a, b in zip(switches[::2], switches[1::2], strict=True)]


class Intervals(InfiniteClass):
    """The indicators of unions of at most k closed intervals; the empty union is one.

    ERM takes the fewest intervals, then the least total length, then the leftmost.
    """

    counting = "j runs of 1s have their 2j ends in different gaps, of which m points leave m + 1"
    shattering = "2k points hold at most k runs of 1s, and 1, 0, 1, ..., 1 on 2k + 1 points has one more"

    def __new__(cls, k: Any = 1) -> Intervals:
        return cls.make(read_index(k, "the number of intervals"))

    @classmethod
    def assemble(cls, *args: Basic) -> Intervals:
        return cls(*args)

    @property
    def dimension(self) -> Expr:
        return 2 * self.args[0]

    def growth(self, n: Expr) -> Expr:
        return binomial_sum(n + 1, self.args[0], stride=2)

    def count(self, points: Sequence[Tuple]) -> Expr:
        return self.growth(Integer(len(points)))

    def masks(self, points: Sequence[Tuple]) -> Collection[int]:
        most = as_number(self.args[0])
        check_size(int(self.count(points)), MOST_LABELLINGS, "labellings in a list", "count them with Growth")
        gaps = [2**gap for gap in range(len(points) + 1)]
        return [
            sum(ends[1::2]) - sum(ends[::2]) for j in range(most + 1) for ends in combinations(gaps, 2 * j)
        ]

    def member(self, points: Sequence[Tuple], mask: int) -> Lambda | None:
        if len(runs := _runs(points, mask)) > as_number(self.args[0]):
            return None
        inside = (Eq(_X, a) if a == b else And(_X >= a, _X <= b) for a, b in runs)  # noqa: SIM300
        return Lambda(_X, Indicator(Or(*inside)))

    def preference(self, points: Sequence[Tuple], mask: int) -> Any:
        runs = _runs(points, mask)
        return in_order(
            [Integer(len(runs)), Add(*(b - a for a, b in runs)), *(e for run in runs for e in run)]
        )

    def cheapest(self, points: Sequence[Tuple], costs: Sequence[Expr]) -> int:
        # best[s] is the best start with s ends placed, as (cost, length, *ends); an odd s is inside a run.
        most = 2 * min(as_number(self.args[0]), len(points))
        best: dict[int, tuple[Expr, ...]] = {0: (S.Zero, S.Zero)}

        def offer(ends: int, start: tuple[Expr, ...]) -> None:
            best[ends] = min(best.get(ends, start), start, key=in_order)

        for place, ((x,), cost) in enumerate(zip(points, costs, strict=True)):
            for ends in reversed(range(1, most, 2)):
                if before := best.get(ends - 1):
                    offer(ends, (before[0], before[1] - x, *before[2:], Integer(place)))
                if inside := best.get(ends):
                    best[ends] = inside = (inside[0] + cost, *inside[1:])
                    offer(ends + 1, (inside[0], inside[1] + x, *inside[2:], Integer(place + 1)))
        closed = (best[ends] for ends in sorted(best) if ends % 2 == 0)
        gaps = [2 ** int(end) for end in min(closed, key=lambda found: in_order(found[:1]))[2:]]
        return sum(gaps[1::2]) - sum(gaps[::2])

    def rademacher_average(self, points: Sequence[Tuple], weights: Sequence[int], absolute: bool) -> Rational:
        return rademacher_averages.best_runs(weights, as_number(self.args[0]), absolute)
