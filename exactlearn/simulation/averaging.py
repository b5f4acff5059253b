"""Estimates one expectation, probability, variance or covariance, in batches of bounded size."""

from __future__ import annotations

import numpy as np
from sympy import Tuple

from exactlearn.errors import NoClosedForm, TooLarge, Undefined
from exactlearn.model.branching import Indicator
from exactlearn.model.queries import Binder, Expectation, Probability, Variance

from .experiment import Array, Experiment
from .intervals import Estimate, Moments
from .result import shortened
from .world import World

RUNS = 100_000
FEWEST_RUNS = 100
_FEWEST_KEPT = 30
_NUMBERS_IN_BATCH = 8 * 10**6
_USUAL_WORK = 4 * 10**8  # past which the default number of runs is lowered


def is_proportion(question: Binder) -> bool:
    return isinstance(question, Probability) or (
        isinstance(question, Expectation) and isinstance(question.body, Indicator)
    )


def _batch(question: Binder, experiment: Experiment, size: int) -> Array:
    """Two columns, with an entry for each run that meets the conditions."""
    world = World(experiment, (size,), {}).inside(question)
    if isinstance(question, Expectation):
        columns = [world.unbiased(question.body)] * 2
    else:
        bodies = question.body if isinstance(question.body, Tuple) else [question.body] * 2
        columns = [world(body) for body in bodies]
    kept = np.stack([np.broadcast_to(column, size) for column in columns])[:, world.meets(question)]
    if not np.isfinite(kept).all():
        fault = "does not exist" if np.isnan(kept).any() else "is infinite, or too large for a float,"
        raise Undefined(
            f"what {shortened(question)} averages {fault} in some runs: "
            "exclude them with given= or a Piecewise"
        )
    return kept


def _cost(question: Binder, experiment: Experiment, size: int) -> float:
    """The numbers computed for each run, in a trial batch."""
    before = experiment.numbers
    _batch(question, experiment, size)
    return max(1.0, (experiment.numbers - before) / size)


def plan(questions: list[Binder], experiment: Experiment, runs: int | None) -> tuple[int, list[int]]:
    """The number of runs, and each question's batch size. They depend on the work, never on the clock."""
    costs = [_cost(question, experiment, 2) for question in questions]
    if runs is None:
        runs = min(RUNS, int(float(f"{_USUAL_WORK / sum(costs):.0e}")))
        if runs < FEWEST_RUNS:
            raise TooLarge(
                f"one run computes {sum(costs):,.0f} numbers: use smaller samples, or pass runs={FEWEST_RUNS}"
            )
    experiment.afford(runs * sum(costs))
    return runs, [max(1, min(RUNS, int(_NUMBERS_IN_BATCH / cost))) for cost in costs]


def estimate(question: Binder, experiment: Experiment, runs: int, batch: int, miss: float) -> Estimate:
    """`miss` is the chance allowed that the interval misses the true value."""
    moments = Moments()
    for done in range(0, runs, batch):
        moments.add(_batch(question, experiment, min(batch, runs - done)))
    if moments.runs < runs:
        held = f"condition of {shortened(question)} held in {moments.runs:,} of {runs:,} runs"
        if moments.runs < _FEWEST_KEPT:
            raise NoClosedForm(
                f"the {held}, too few to estimate from. If it is rare, pass more runs=. If it fixes a "
                "continuous variable, give a window such as abs(X - 1) < 0.01 in its place"
            )
        experiment.notes[f"The {held}."] = None
    if is_proportion(question):
        found = moments.mean(miss)
        return found._replace(doubt="") if moments.ones is not None else found
    if isinstance(question, Expectation):
        return moments.mean(miss)
    found = moments.covariance(miss)
    return found._replace(low=max(found.low, 0.0)) if isinstance(question, Variance) else found
