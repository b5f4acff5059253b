"""What an infinite class offers in place of a dictionary's list of entries."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from sympy import Basic, Dummy, Expr, Integer, Lambda, Rational, S, Symbol, Tuple

from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.limits.budget import check_size
from exactlearn.limits.guard import guarded
from exactlearn.model.context import Context
from exactlearn.model.named import Defined
from exactlearn.model.node import Node, Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.reading import read_expression
from exactlearn.model.samples import Sample
from exactlearn.numbers import rademacher_averages

from ..dictionaries import Dictionary
from ..examples import read_examples
from ..loss_properties import all_or_nothing_costs
from ..losses import check_values, incurred
from ..minimisers import Minimisers
from ..predictors import apply, feature_symbols
from .points import distinct, labels_of, read_points, support

if TYPE_CHECKING:
    from ..tasks import Task

MOST_LABELLINGS = 200_000
_MOST_ENTRIES = 600
_LARGEST_INDEX = 1_000


def read_index(value: Any, what: str) -> Expr:
    index = read_expression(value)
    if not (index.is_integer and index.is_positive):
        raise InvalidModel(
            f"{what} must be a whole number of at least 1, or a Symbol with integer=True and positive=True; "
            f"got {index}"
        )
    if index.is_Integer and index > _LARGEST_INDEX:
        raise TooLarge(f"{what} can be at most {_LARGEST_INDEX:,}: use a Symbol for a formula")
    return index


def as_number(index: Expr) -> int:
    if not index.is_Integer:
        raise NoClosedForm(f"on given points the class must be a definite one: give {index} as a number")
    return int(index)


class InfiniteClass(Node):
    """A class of 0-1 valued functions, known through the labellings that it gives to finitely many points.

    Below, `points` are different and in increasing order, and a labelling of them is a bit mask.
    """

    counting: str  # why the growth function is what it is
    shattering: str  # why the VC dimension is what it is

    @property
    def width(self) -> Expr:
        """How many coordinates a point has."""
        return S.One

    @property
    def dimension(self) -> Expr:
        raise NotImplementedError

    def growth(self, n: Expr) -> Expr:
        """The most labellings of n >= 1 points."""
        raise NotImplementedError

    def general_position(self, n: int) -> list[Tuple]:
        """n points with as many labellings as any n points have."""
        return [Tuple(*(i ** (power + 1) for power in range(as_number(self.width)))) for i in range(n)]

    def masks(self, points: Sequence[Tuple]) -> Collection[int]:
        raise NotImplementedError

    def count(self, points: Sequence[Tuple]) -> Expr:
        return Integer(len(self.masks(points)))

    def member(self, points: Sequence[Tuple], mask: int) -> Lambda | None:
        """A member that gives the labelling, if any does."""
        raise NotImplementedError

    def rademacher_average(self, points: Sequence[Tuple], weights: Sequence[int], absolute: bool) -> Rational:
        """E sup of the sum of sigma_i f(x_i), where each point counts as often as its weight says."""
        rademacher_averages.check_listable(weights)
        return rademacher_averages.best_listed(weights, self.masks(points), absolute)

    def preference(self, points: Sequence[Tuple], mask: int) -> Any:
        """A key by which labellings sort as the tie rule ranks them."""
        return labels_of(mask, range(len(points)))

    def cheapest(self, points: Sequence[Tuple], costs: Sequence[Expr]) -> int:
        """The labelling whose 1s cost least in all, by the tie rule."""
        raise NotImplementedError

    def fitted(self, points: Sequence[Tuple], mask: int) -> Lambda:
        """The predictor that ERM returns for a labelling."""
        return self.member(points, mask)

    def oracle_key(self, points: Sequence[Tuple], mask: int) -> Basic:
        return Tuple(*labels_of(mask, range(len(points))))

    def arranged(self, points: Sequence[Tuple]) -> tuple[list[Tuple], list[int]]:
        for point in points:
            if len(point) != as_number(self.width):
                raise InvalidModel(
                    f"{self} takes points with {self.width} coordinate(s), and got one with {len(point)}: "
                    "for rows that hold the outcome too, use task.loss_class(F)"
                )
        return distinct(points)

    def _ranked(self, points: Sequence[Tuple]) -> list[int]:
        what = f"labellings of these {len(points)} values by {self}"
        check_size(int(self.count(points)), _MOST_ENTRIES, what, "take a law with fewer values")
        return sorted(self.masks(points), key=lambda mask: self.preference(points, mask))

    @guarded
    def on(self, points: Any) -> Dictionary:
        """A dictionary with one predictor for each labelling of the points, in the order of the tie rule."""
        kept, _ = self.arranged(read_points(points))
        return Dictionary([self.fitted(kept, mask) for mask in self._ranked(kept)])

    def _values(self, task: Task) -> list[Tuple] | None:
        self.arranged([Tuple(*(S.Zero for _ in task.features))])
        if all_or_nothing_costs(task.loss, Context()):
            _check_labels(outcome[0] for outcome in support([task.outcome]) or ())
        return support(task.features)

    def _refusal(self, what: str) -> NoClosedForm:
        return NoClosedForm(
            f"no rule gives {what} over {self} unless the features take finitely many values: "
            "give them a finite law, or list some members in a Dictionary"
        )

    def erm(self, task: Task, data: Any) -> Lambda:
        """The member with the least empirical risk; each class states its tie rule."""
        if isinstance(data, Sample):
            task.empirical_risk(0, data)  # refuses a sample that lacks the task's variables
            values = self._values(task)
            return self.erm_in_general(task, data) if values is None else task.erm(self.on(values), data)
        rows = read_examples(task, data)
        if all_or_nothing_costs(task.loss, Context()):
            _check_labels(outcome for _, outcome in rows)
        points, places = self.arranged([Tuple(*features) for features, _ in rows])
        costs = [S.Zero] * len(points)
        extra = {outcome: extra_loss(task.loss, outcome) for outcome in {outcome for _, outcome in rows}}
        for place, (_, outcome) in zip(places, rows, strict=True):
            costs[place] += extra[outcome]
        return self.fitted(points, self.cheapest(points, costs))

    def erm_in_general(self, task: Task, sample: Sample) -> Lambda:
        raise self._refusal("ERM on a Sample")

    def oracle_risk(self, task: Task) -> Expr:
        """The infimum of the risk over the class."""
        values = self._values(task)
        least = self.least_risk(task) if values is None else task.oracle_risk(self.on(values)).definition
        return ClassRisk.make(least, self)

    def least_risk(self, task: Task) -> Expr:
        raise self._refusal("the least risk")

    def oracles(self, task: Task) -> Basic:
        """The best thresholds; for other classes, the best labellings of the features' values in order."""
        if (values := self._values(task)) is None:
            return self.best_members(task)
        points, _ = self.arranged(values)
        masks = self._ranked(points)
        keys = Tuple(*(self.oracle_key(points, mask) for mask in masks))
        return Minimisers.make(keys, Tuple(*(task.risk(self.fitted(points, mask)) for mask in masks)))

    def best_members(self, task: Task) -> Basic:
        raise self._refusal("the best members")

    def loss_class(self, task: Task) -> LossClass:
        """The members' losses, as functions of (*features, outcome)."""
        self._values(task)
        return LossClass.make(self, task.loss)


class ClassRisk(Defined, Scalar):
    text, latex = "R*(%s)", r"R^{*}\left(%s\right)"
    meaning = "the least risk in the class; members that agree wherever the features fall count as one"


def _check_labels(outcomes: Iterable[Basic]) -> None:
    if any(outcome is S.NegativeOne for outcome in outcomes):
        raise InvalidModel("this class predicts 0 or 1, and an outcome is -1: recode it as (Y + 1)/2")


def extra_loss(loss: Lambda, outcome: Basic) -> Expr:
    """What predicting 1 costs more than predicting 0."""
    check_values(loss, [outcome])
    extra = incurred(loss, S.One, outcome) - incurred(loss, S.Zero, outcome)
    if extra.has(S.Infinity, S.NegativeInfinity, S.NaN):
        raise InvalidModel("this class predicts 0 or 1, where the loss is not finite: use one like zero_one")
    return extra


class LossClass(Node):
    """The losses of the members of an infinite class, with args (class, loss)."""

    @property
    def members(self) -> InfiniteClass:
        return self.args[0]

    def notation(self, pen: Pen) -> str:
        return pen.either("loss o ", r"\ell \circ ") + pen(self.members)

    def split(self, rows: Sequence[Tuple]) -> tuple[list[Tuple], list[Expr]]:
        """The features of each row, and the extra loss of predicting 1 there."""
        if any(len(row) != self.members.width + 1 for row in rows):
            raise InvalidModel(f"{self} takes rows of {self.members.width} feature(s) and then the outcome")
        return [row[:-1] for row in rows], [extra_loss(self.args[1], row[-1]) for row in rows]

    def of(self, member: Lambda) -> Lambda:
        # The arguments must not capture a parameter of the loss.
        features, outcome = feature_symbols(len(member.variables), self), Symbol("y", real=True)
        outcome = Dummy("y", real=True) if outcome in self.free_symbols else outcome
        return Lambda((*features, outcome), incurred(self.args[1], apply(member, features), outcome))

    @guarded
    def on(self, rows: Any) -> Dictionary:
        """A dictionary with the loss of one predictor for each labelling of the rows' features."""
        return Dictionary(map(self.of, self.members.on(self.split(read_points(rows))[0])))


def read_class(functions: Any, points: Any = None) -> Any:
    if isinstance(functions, type) and issubclass(functions, InfiniteClass):
        raise InvalidModel(f"call {functions.__name__} to make the class, as in {functions.__name__}(...)")
    if isinstance(functions, (InfiniteClass, LossClass)):
        return functions
    features = Tuple(*points.variables) if isinstance(points, Sample) else Tuple(Dummy())
    return Dictionary(functions)._over(features.args, features)
