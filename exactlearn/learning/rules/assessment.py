"""The risk of a learning rule, beside the best possible risk and its training and leave-one-out errors."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Dummy, Expr, ImmutableMatrix, Integer, S, Tuple

from exactlearn.engine import sweep
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.limits.budget import over_budget, raised
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Select
from exactlearn.model.named import Defined, ListedAverage
from exactlearn.model.node import Scalar
from exactlearn.model.queries import E, Law
from exactlearn.model.reading import read_expression
from exactlearn.model.samples import Sample
from exactlearn.model.scope import lineage, sources, substitute
from exactlearn.model.statistics import Draw, OfSample, Total
from exactlearn.numbers.reading import read_list

from ..examples import Rows, check_sampled, drawn_examples, named_draws, read_examples, trained
from ..predictors import known_to, read_predictor, shown
from ..restrictions import Restricted
from .neighbours import neighbour_risk

if TYPE_CHECKING:
    from ..tasks import Task

_MOST_SIZES = 10_000
MOST_ROWS = 300
MOST_DRAWS = 30


class ExcessRisk(Defined, Scalar):
    text, latex = "excess(%s)", r"\mathcal{E}\left(%s\right)"
    meaning = "the risk less the best risk that it is compared with"


class GeneralisationGap(Defined, Scalar):
    text, latex = "gap(%s)", r"\operatorname{gap}\left(%s\right)"
    meaning = "the risk less the average loss on the data, with its sign"


@guarded
def risk_law(task: Task, predictor: Any) -> Law:
    """The law of a learning rule's risk."""
    return Law(task.risk(predictor))


@guarded
def expected_risk(task: Task, predictor: Any) -> Expr:
    """A learning rule's risk, averaged over its samples."""
    risk = neighbour_risk(task, read_predictor(predictor))
    return E(task.risk(predictor)) if risk is None else risk


@guarded
def excess_risk(task: Task, predictor: Any, over: Any = None) -> Expr:
    """The risk less the Bayes risk, or less the least risk in the dictionary `over`. For a rule it is random.

    Where the sample shares variables with the test point, both risks are taken given them.
    """
    function = read_predictor(predictor)
    tested = lineage(*task.features, task.outcome)
    shared = [v for v in known_to(function) if not isinstance(v, Sample) and lineage(v) & tested]
    best = task.bayes_risk(given=shared) if over is None else task.oracle_risk(over, given=shared)
    return ExcessRisk.make(task.risk(function) - best, shown(function))


@guarded
def expected_excess_risk(task: Task, predictor: Any, over: Any = None) -> Expr:
    """The excess risk, averaged over the samples."""
    if (risk := neighbour_risk(task, read_predictor(predictor))) is not None:
        return risk - (task.bayes_risk() if over is None else task.oracle_risk(over))
    return E(excess_risk(task, predictor, over))


def generalisation_gap(task: Task, predictor: Any, data: Any = None) -> Expr:
    """The risk less the empirical risk, with its sign. The data are by default the rule's own sample."""
    function = read_predictor(predictor)
    if data is None:
        samples = [known for known in known_to(function) if isinstance(known, Sample)]
        if len(samples) != 1:
            raise InvalidModel(
                f"the predictor mentions {len(samples)} samples: pass the data for its gap too"
            )
        (data,) = samples
    return GeneralisationGap.make(task.risk(function) - task.empirical_risk(function, data), shown(function))


def learning_curve(
    task: Task,
    rule: Callable[[Any], Any],
    sizes: Iterable[Any],
    of: Any = None,
    given: Any = None,
    *,
    executor: Executor | None = None,
) -> ImmutableMatrix:
    """A matrix with a row for each size: the size, then the expected risk of the rule on so many examples.

    `rule` is a function from a sample to a predictor. `of` is a function of the predictor to take in place
    of the risk, such as `task.variance`, or a list of them; each is averaged over the sample. `given` holds
    the variables that all examples share. With an `executor`, the rows are evaluated on it at once.
    """
    measures = [task.expected_risk] if of is None else list(of) if isinstance(of, (list, tuple)) else [of]
    if any(isinstance(measure, Basic) or not callable(measure) for measure in measures):
        raise InvalidModel(f"of= takes functions of a predictor, such as task.excess_risk; got {of}")
    rows = []
    for size in read_list(sizes, "sample sizes", _MOST_SIZES):
        data = task.sample(size, given)
        predictor = trained(rule, data)
        values = [read_expression(measure(predictor)) for measure in measures]
        rows.append([data.n, *(E(value) if sources(value) else value for value in values)])
    if not rows:
        raise InvalidModel("a learning curve needs a list of sample sizes, such as [1, 2, 5]")
    if executor is None:
        return ImmutableMatrix(rows)
    queries = {row[0]: dict(enumerate(row[1:])) for row in rows}
    return ImmutableMatrix(sweep(queries.get, {"n": [row[0] for row in rows]}, executor=executor).rows)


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
