"""The k-nearest-neighbour rule, and its expected risk.

Given the test point and the k-th nearest example, k - 1 examples fall inside the ball through it, and the
other n - k outside, independently. So one average over two points replaces an integral over all n + 1.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, combinations_with_replacement
from math import comb, factorial, prod
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Dummy, Eq, Expr, Lambda, Mul, Poly, S, Tuple

from exactlearn.engine import exact
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.limits.budget import over_budget, raised
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Choice, Indicator
from exactlearn.model.context import Context
from exactlearn.model.named import Defined
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import E, Expectation, Law
from exactlearn.model.reading import read_expression
from exactlearn.model.samples import Sample
from exactlearn.model.scope import FREE, lineage, sources, substitute
from exactlearn.model.variables import RandomVariable

from ..examples import check_sampled, named_draws, read_examples
from ..loss_properties import all_or_nothing_costs
from ..options import read_flag
from ..predictors import feature_symbols, shown

if TYPE_CHECKING:
    from ..tasks import Task

MOST_COMPARED = 40
_MOST_TALLIES = 200

Inside = Callable[[Callable[[Basic], Expr]], Expr]  # E[g(outcome); in the ball], for a function g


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

    Of examples equally near, the earlier is taken. Where every miss costs the same they vote, and a tie goes
    to the least label; under other losses their outcomes are averaged. `vote` overrides that choice.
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


class NeighbourRisk(Defined, Scalar):
    meaning = "one example (*) is the k-th nearest, k - 1 fall nearer than it, and the others farther"

    def notation(self, pen: Pen) -> str:
        return pen.applied("E", "R" + pen.round(pen.list(self.parts)))


def _has_no_ties(task: Task) -> bool:
    plain = all(isinstance(f, RandomVariable) and f.source.law.is_continuous for f in task.features)
    return plain and len(set(task.features)) == len(task.features)


def _by_tallies(
    loss: Expr, votes: dict[Basic, Dummy], last: Basic, others: int, inside: Inside
) -> Expr | None:
    """The loss for each tally of the other neighbours' labels, times its multinomial chance."""
    if comb(others + len(votes) - 1, others) > _MOST_TALLIES:
        return None
    chances = {label: inside(lambda y, label=label: Indicator(Eq(y, label))) for label in votes}  # type: ignore[misc]
    terms = []
    for tally in map(Counter, combinations_with_replacement(votes, others)):
        ways = factorial(others) // prod(map(factorial, tally.values()))
        by_last = (
            Indicator(Eq(last, own))
            * substitute(loss, {v: S(tally[c] + int(c == own)) for c, v in votes.items()})
            for own in votes
        )
        terms.append(ways * Mul(*(chances[label] ** count for label, count in tally.items())) * Add(*by_last))
    return Add(*terms)


def _by_moments(loss: Expr, total: Dummy, last: Basic, others: int, inside: Inside) -> Expr | None:
    """A loss that is a polynomial in the neighbours' total needs only that total's moments."""
    if not loss.is_polynomial(total):
        return None
    coefficients = Poly(substitute(loss, {total: total + last}), total).all_coeffs()[::-1]
    orders = range(len(coefficients))
    single = [inside(lambda y, order=order: y**order) for order in orders]  # type: ignore[misc]
    moments = single
    for _ in range(others - 1):
        moments = [Add(*(comb(j, i) * moments[i] * single[j - i] for i in range(j + 1))) for j in orders]
    return Add(*(c * moment for c, moment in zip(coefficients, moments, strict=True)))


def neighbour_risk(task: Task, predictor: Basic) -> Expr | None:
    """None unless the predictor sees its sample only through this task's k nearest neighbours."""
    if not predictor.has(SampleNeighbours) or not _has_no_ties(task):
        return None
    loss = task.loss_at(predictor, task.features, task.outcome)
    sums = sorted(loss.atoms(SampleNeighbours), key=str)
    if len({found.args[:3] for found in sums}) != 1:
        return None
    k, data, nearest = sums[0].args[:3]
    stand_ins = {found: Dummy(real=True) for found in sums}
    loss = substitute(loss, stand_ins)
    if data.shared or not sources(loss) <= lineage(*task.features, task.outcome) or k == data.n:
        return None
    (_, last), (seals, other) = data.fresh_draw("*", FREE), data.fresh_draw("0", FREE)
    (radius, last_outcome), (reach, outcome) = nearest.at(last), nearest.at(other)
    if radius != distance([last.get(feature.name, feature) for feature in task.features], task.features):
        return None

    def inside(function: Callable[[Basic], Expr]) -> Expr:
        return Expectation.over(seals, function(outcome) * Indicator(reach < radius))

    if all(found.labels for found in sums):
        votes = {found.labels[0]: stand_in for found, stand_in in stand_ins.items()}
        is_whole_vote = all(found.labels[1] == sums[0].labels[1] for found in sums) and len(votes) == len(
            sums
        )
        every = {label: votes.get(label, Dummy()) for label in sums[0].labels[1]}
        near = _by_tallies(loss, every, last_outcome, int(k) - 1, inside) if is_whole_vote else None
    else:
        near = (
            _by_moments(loss, stand_ins[sums[0]], last_outcome, int(k) - 1, inside) if not sums[1:] else None
        )
    if near is None:
        return None
    if not (data.n - k).is_nonnegative:
        raise InvalidModel(
            f"{data.n} may be fewer than {k} examples: write the size as m + {k - 1}, with m >= 1"
        )
    ways = Mul(*(data.n - i for i in range(k))) / factorial(k - 1)
    risk = ways * E(near * (1 - inside(lambda _: S.One)) ** (data.n - k))
    return NeighbourRisk.make(risk, shown(predictor))
