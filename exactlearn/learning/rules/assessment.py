"""The risk of a learning rule, set beside the best possible risk and beside its training error."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

from sympy import Basic, Expr, ImmutableMatrix

from exactlearn.engine.guard import guarded
from exactlearn.engine.sweep import sweep
from exactlearn.errors import InvalidModel
from exactlearn.model.named import Defined
from exactlearn.model.node import Scalar
from exactlearn.model.queries import E, Law
from exactlearn.model.reading import read_expression
from exactlearn.model.samples import Sample
from exactlearn.model.scope import lineage, sources
from exactlearn.numbers.lists import read_list

from ..predictors import known_to, read_predictor, shown
from .data import trained
from .neighbour_risk import neighbour_risk

if TYPE_CHECKING:
    from ..tasks import Task

_MOST_SIZES = 10_000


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
