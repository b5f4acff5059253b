"""The leave-one-out error of a rule."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Dummy, Expr, Integer, S, Tuple

from exactlearn.engine.guard import guarded
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Select
from exactlearn.model.named import Defined, ListedAverage
from exactlearn.model.node import Scalar
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources, substitute
from exactlearn.model.statistics import Draw, OfSample, Total

from ..restrictions import Restricted
from .data import Rows, check_sampled, drawn_examples, named_draws, read_examples, trained

if TYPE_CHECKING:
    from ..tasks import Task

MOST_ROWS = 300
MOST_DRAWS = 30


class LeaveOneOut(Defined, Scalar):
    """With args (definition, number of examples)."""

    text, latex = "LOO_%s", r"\hat{R}^{\mathrm{loo}}_{%s}"
    meaning = "the average loss on each example of the rule trained on all the others"


class ListedLeaveOneOut(ListedAverage, LeaveOneOut):
    """The last arg holds the loss on each example."""


def _averaged(losses: list[Expr]) -> Expr:
    return ListedLeaveOneOut.make(Add(*losses) / len(losses), Integer(len(losses)), Tuple(*losses))


def _check_size(size: Expr) -> None:
    if size == 1:
        raise InvalidModel("leaving out the only example leaves nothing to learn from: give at least two")


def _outer_statistics(expr: Basic, data: Sample) -> set[OfSample]:
    if isinstance(expr, OfSample) and expr.sample == data:
        return {expr}
    return set().union(*(_outer_statistics(arg, data) for arg in expr.args))


def _replaced(expr: Basic, data: Sample, value_of: Callable[[Any], Basic]) -> Basic:
    """The expression with a new value for each statistic of the sample, those inside others too."""
    while found := _outer_statistics(expr, data):
        expr = substitute(expr, {statistic: value_of(statistic) for statistic in found})
    if data in sources(expr):
        raise NoClosedForm("the rule is conditioned on its sample: write it in the sample's statistics")
    return expr


@guarded
def _by_subtraction(task: Task, predictor: Basic, fewer: Sample, data: Sample) -> Expr:
    """Where the rule sees only sums, each is the whole sample's sum less one example's term."""
    held = {variable: Dummy(variable.name, real=True) for variable in data.variables}
    *features, outcome = substitute(Tuple(*task.features, task.outcome), held)

    def without_one(total: Total) -> Expr:
        (term,) = total.at({variable.name: variable for variable in data.variables})
        return total.weight * (data.sum(term) - substitute(term, held))

    loss = task.loss_at(_replaced(predictor, fewer, without_one), features, outcome)
    return data.mean(substitute(loss, {stand_in: variable for variable, stand_in in held.items()}))


@guarded
def _by_draws(task: Task, predictor: Basic, fewer: Sample, data: Sample) -> list[Expr]:
    rows = named_draws(data)

    def on(kept: list[dict[str, Basic]]) -> Basic:
        def value_of(leaf: Any) -> Basic:
            if isinstance(leaf, Draw):
                positions = Tuple(*range(1, len(kept) + 1))
                return Select.assemble(leaf.position, positions, Tuple(*(row[leaf.name] for row in kept)))
            return leaf.combine([leaf.at(row) for row in kept])

        return _replaced(predictor, fewer, value_of)

    return [
        task.loss_at(on(rows[:i] + rows[i + 1 :]), *example)
        for i, example in enumerate(drawn_examples(task, data))
    ]


def _on_sample(task: Task, rule: Callable[[Any], Any], data: Sample) -> Expr:
    check_sampled(task, data)
    _check_size(data.n)
    fewer = data.resized(data.n - 1)
    predictor = trained(rule, fewer)
    if data in sources(predictor):
        raise InvalidModel("the rule looks at the whole sample: write it in the data that it is passed")
    while named := [noun for noun in predictor.atoms(Defined) if fewer in sources(noun)]:
        predictor = substitute(predictor, {noun: noun.definition for noun in named})
    leaves = _outer_statistics(predictor, fewer)
    if all(isinstance(leaf, Total) and not leaf.bodies[0].has(OfSample) for leaf in leaves):
        enough = Restricted.of(S.One, data.n >= 2, "leaving one example out needs at least two")
        return LeaveOneOut.make(enough * _by_subtraction(task, predictor, fewer, data), data.n)
    if not data.n.is_Integer or data.n > MOST_DRAWS:
        raise (TooLarge if data.n.is_Integer else NoClosedForm)(
            f"this rule's leave-one-out error is written out draw by draw, for at most {MOST_DRAWS} draws; "
            "its mean is task.expected_risk(rule(task.sample(n - 1)))"
        )
    return _averaged(_by_draws(task, predictor, fewer, data))


def leave_one_out(task: Task, rule: Callable[[Any], Any], data: Any) -> Expr:
    """The average loss on each example of the rule trained on the others, which keep their order.

    `rule` is a function from data to a predictor. Listed rows reach it as a list that also has the
    statistics of a `Sample`. On a `Sample` the error is random, and its mean is the expected risk at n - 1.
    """
    if isinstance(data, Sample):
        return _on_sample(task, rule, data)
    examples = read_examples(task, data)
    _check_size(Integer(len(examples)))
    if len(examples) > (limit := raised(MOST_ROWS)):
        raise over_budget(
            f"the rule would be trained {len(examples)} times: give at most {limit} rows",
            len(examples),
            limit,
        )
    return _averaged(
        [
            task.loss_at(trained(rule, Rows(task, examples[:i] + examples[i + 1 :])), *example)
            for i, example in enumerate(examples)
        ]
    )
