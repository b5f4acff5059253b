"""The k-nearest-neighbour rule."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Eq, Expr, Lambda, S, Tuple

from exactlearn.engine import exact
from exactlearn.engine.guard import guarded
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Choice, Indicator
from exactlearn.model.context import Context
from exactlearn.model.named import Defined
from exactlearn.model.node import Scalar
from exactlearn.model.pen import Pen
from exactlearn.model.queries import Law
from exactlearn.model.reading import read_expression
from exactlearn.model.samples import Sample
from exactlearn.model.variables import RandomVariable

from ..loss_properties import all_or_nothing_costs
from ..options import read_flag
from ..predictors import feature_symbols
from .data import check_sampled, named_draws, read_examples

if TYPE_CHECKING:
    from ..tasks import Task

MOST_COMPARED = 40


def _write_sum(pen: Pen, values: str, k: Basic, distances: str) -> str:
    return pen.operator("sum") + pen.round(values + pen.words(f" at the {k} least of ") + distances)


class NeighbourSum(Defined, Scalar):
    """With args (k, distances, values). Numbers are sorted at once, and others compared only if asked."""

    meaning = "an example counts if fewer than k are nearer; of two as near, the earlier is nearer"

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        k, distances, values = args
        if k == len(values):
            return Add(*values)
        if not all(length.is_Rational for length in distances):
            return cls.make(*args)
        nearest = sorted(range(len(distances)), key=distances.args.__getitem__)[:k]
        return Add(*(values[i] for i in nearest))

    @property
    def definition(self) -> Basic:
        k, distances, values = self.args
        if len(distances) > (limit := raised(MOST_COMPARED)):
            raise over_budget(
                f"neighbours of a point that is not a number: give at most {limit} rows",
                len(distances),
                limit,
            )

        def nearer(i: int) -> Expr:
            own = distances[i]
            earlier = (Indicator(other <= own) for other in distances[:i])
            return Add(*earlier, *(Indicator(other < own) for other in distances[i + 1 :]))

        return Add(*(value * Indicator(nearer(i) < k) for i, value in enumerate(values) if value != 0))

    @property
    def free_symbols(self) -> set[Basic]:
        return Tuple(*self.args).free_symbols

    def notation(self, pen: Pen) -> str:
        k, distances, values = self.args
        return _write_sum(pen, pen(values), k, pen(distances))


def _counted(outcomes: Iterable[Basic], labels: Tuple) -> Tuple:
    return Tuple(*(Indicator(Eq(outcome, labels[0])) if labels else outcome for outcome in outcomes))


class SampleNeighbours(Defined, Scalar):
    """The total of the nearest draws' outcomes, or their votes for one label.

    The args are (k, sample, the outcome at the least distance, labels). The labels are () for a total, and
    (this label, all labels) for votes.
    """

    meaning = "the draws, one by one"

    @property
    def labels(self) -> Tuple:
        return self.args[3]

    @property
    def definition(self) -> Basic:
        k, data, nearest, labels = self.args
        if not data.n.is_Integer or data.n > MOST_COMPARED:
            raise (TooLarge if data.n.is_Integer else NoClosedForm)(
                f"{k} neighbours are found draw by draw, among at most {MOST_COMPARED} and not {data.n}; "
                "only task.expected_risk takes any size, for features with a density"
            )
        if k > data.n:
            raise InvalidModel(f"there are not {k} neighbours among {data.n} example(s): lower k")
        distances, outcomes = zip(*map(nearest.at, named_draws(data)), strict=True)
        return NeighbourSum.assemble(k, Tuple(*distances), _counted(outcomes, labels))

    @property
    def free_symbols(self) -> set[Basic]:
        return self.args[2].free_symbols

    def notation(self, pen: Pen) -> str:
        k, _, nearest, labels = self.args
        _, (score, outcome) = nearest.written(pen)
        counted = pen.applied("1", f"{outcome} = {pen(labels[0])}") if labels else outcome
        return _write_sum(pen, counted, k, score)


def distance(one: Sequence[Basic], other: Sequence[Basic]) -> Expr:
    """It orders points as the Euclidean distance does."""
    gaps = [a - b for a, b in zip(one, other, strict=True)]
    return abs(gaps[0]) if len(gaps) == 1 else Add(*(gap**2 for gap in gaps))


def _labels(outcomes: Sequence[Basic], outcome: Basic) -> list[Basic]:
    if all(value.is_number for value in outcomes):
        return sorted(set(outcomes))
    if isinstance(outcome, Indicator):
        return [S.Zero, S.One]
    is_listed = isinstance(outcome, RandomVariable) and outcome.source.law.dimension == 1
    law = outcome.source.law if is_listed else exact(Law(outcome))
    labels = {label for label, _ in law.table()} if law.size else set()
    if not labels or not all(label.is_number for label in labels):
        raise InvalidModel(f"a vote needs finitely many numbers as labels, unlike {outcome}: pass vote=False")
    return sorted(labels)


@guarded
def nearest_neighbour(task: Task, data: Any, k: Any = 1, vote: bool | None = None) -> Lambda:
    """The predictor from the outcomes of the `k` examples that are nearest in Euclidean distance.

    Of examples equally near, the earlier is taken. Under the 0-1 loss they vote, and a tied vote goes to
    the least label; under other losses their outcomes are averaged. `vote` overrides that choice.
    """
    count = read_expression(k)
    if not (count.is_Integer and count > 0):
        raise InvalidModel(f"k is a whole number of neighbours, at least 1, not {k}")
    if not task.features or isinstance(task.outcome, Tuple):
        raise InvalidModel("nearest neighbours need features, and an outcome that is one number")
    votes = bool(all_or_nothing_costs(task.loss, Context())) if vote is None else read_flag(vote, "vote")
    if isinstance(data, Sample):
        check_sampled(task, data)
        size, point = data.n, feature_symbols(len(task.features), task, data)
        nearest = data.argmin(distance(task.features, point), task.outcome)
        outcomes = Tuple(task.outcome)
    else:
        inputs, listed = zip(*read_examples(task, data), strict=True)
        size, point = S(len(inputs)), feature_symbols(len(task.features), *listed, *chain(*inputs))
        distances, outcomes = Tuple(*(distance(features, point) for features in inputs)), Tuple(*listed)
        nearest = Choice.assemble(distances, outcomes)
    if (count - size).is_positive:
        raise InvalidModel(f"there are not {count} neighbours among {size} example(s): lower k")
    if count == 1:
        return Lambda(point, nearest)

    def total(labels: Tuple) -> Expr:
        if isinstance(data, Sample):
            return SampleNeighbours.make(count, data, nearest, labels)
        return NeighbourSum.make(count, distances, _counted(outcomes, labels))

    if not votes:
        return Lambda(point, total(Tuple()) / count)
    labels = Tuple(*_labels(outcomes, task.outcome))
    return Lambda(point, Choice.assemble(Tuple(*(count - total(Tuple(c, labels)) for c in labels)), labels))
