"""Estimates one average in batches, with an interval that allows for what the runs did not show.

The exact variance only ever widens an interval, so a fault in the engine cannot turn into agreement.
"""

from __future__ import annotations

from math import comb, exp, inf, isqrt, lgamma, log, log1p, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from sympy import Add, Basic, Mul, S, Tuple

from exactlearn.engine import enclose, exact
from exactlearn.errors import ExactLearnError, NoClosedForm, TooLarge, Undefined
from exactlearn.model.branching import Branching, Indicator
from exactlearn.model.named import Defined
from exactlearn.model.queries import Binder, Expectation, Probability, Variance
from exactlearn.model.reading import coordinates

from .experiment import Array, Experiment
from .fallbacks import as_float
from .result import shortened
from .world import World

_FEWEST_CARRYING = 20  # runs that share the spread, below which a normal interval cannot be trusted
_POWERS = 5
RUNS = 100_000
FEWEST_RUNS = 100
_FEWEST_KEPT = 30
_NUMBERS_IN_BATCH = 8 * 10**6
_USUAL_WORK = 4 * 10**8  # past which the default number of runs is lowered


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    doubt: str = ""  # why the interval may miss more often than its level says
    runs: int = 0  # that met the conditions


def _at_most(hits: int, runs: int, p: float) -> float:
    """The binomial distribution function, for p at least hits / runs."""
    ways = lgamma(runs + 1) - lgamma(hits + 1) - lgamma(runs - hits + 1)
    counts = np.arange(hits, max(0, hits - 50 - 10 * isqrt(hits)), -1)
    ratios = np.cumprod(counts / (runs - counts + 1) * (1 - p) / p)
    return exp(ways + hits * log(p) + (runs - hits) * log1p(-p)) * float(1 + ratios.sum())


def _upper_limit(hits: int, runs: int, tail: float) -> float:
    low, high = hits / runs, 1.0
    while high - low > 1e-13:
        middle = (low + high) / 2
        low, high = (middle, high) if _at_most(hits, runs, middle) > tail else (low, middle)
    return high


def proportion(hits: int, runs: int, miss: float) -> Estimate:
    """Clopper and Pearson's interval, which keeps its level at every probability."""
    low = 1 - _upper_limit(runs - hits, runs, miss / 2)
    return Estimate(hits / runs, low, _upper_limit(hits, runs, miss / 2))


class Moments:
    """The sums of a^i b^j over the runs, for two columns a and b that the first batch centres and scales."""

    def __init__(self) -> None:
        self.runs = 0
        self.ones: int | None = 0  # while the first column holds nothing but 0 and 1
        self.sums = np.zeros((_POWERS, _POWERS))
        self.centres, self.scales = np.zeros(2), np.ones(2)

    def add(self, columns: Array) -> None:
        if not (size := columns.shape[1]):
            return
        if not self.runs:
            self.centres = np.median(columns, axis=1)
            widths = np.abs(columns - self.centres[:, None]).max(axis=1)
            self.scales = np.where(widths > 0, widths, 1.0)
        self.runs += size
        is_binary = np.isin(columns[0], (0, 1)).all()
        self.ones = self.ones + int(columns[0].sum()) if self.ones is not None and is_binary else None
        a, b = (columns - self.centres[:, None]) / self.scales[:, None]
        self.sums += np.vander(a, _POWERS, increasing=True).T @ np.vander(b, _POWERS, increasing=True)

    def mean(self, miss: float) -> Estimate:
        value, half, doubt = _normal(self.sums[:, 0] / self.runs, self.runs, miss)
        if self.ones is not None:
            return proportion(self.ones, self.runs, miss)._replace(doubt=doubt, runs=self.runs)
        value, half = self.centres[0] + self.scales[0] * value, self.scales[0] * half
        return Estimate(value, value - half, value + half, doubt, self.runs)

    def covariance(self, miss: float) -> Estimate:
        means = self.sums / self.runs
        central = _recentring(means[1, 0]) @ means @ _recentring(means[0, 1]).T
        value, half, doubt = _normal(np.diag(central), self.runs, miss)
        # The error of the two means, which is all the error for a fair coin's variance.
        half += (1 + critical_value(miss) ** 2) * sqrt(abs(central[2, 0] * central[0, 2])) / self.runs
        scale = self.scales.prod()
        value, half = scale * value * self.runs / (self.runs - 1), scale * half
        return Estimate(value, value - half, value + half, doubt, self.runs)


def critical_value(miss: float) -> float:
    return -NormalDist().inv_cdf(miss / 2)


def _recentring(mean: float) -> Array:
    """The matrix that takes moments about 0 to moments about the mean."""
    return np.array([[comb(i, j) * (-mean) ** max(i - j, 0) for j in range(_POWERS)] for i in range(_POWERS)])


def _normal(moments: Array, runs: int, miss: float) -> tuple[float, float, str]:
    """The mean, the half-width of its interval, and any doubt. Skew and few runs widen the interval."""
    _, _, second, third, fourth = _recentring(moments[1]) @ moments
    if second <= 0:
        return moments[1], 0.0, "Every run gave the same value, so a rare outcome may have been missed."
    z = critical_value(miss)
    z += abs(third) / second**1.5 * (2 * z**2 + 1) / (6 * sqrt(runs)) + (z**3 + z) / (4 * runs)
    doubt = (
        "A few runs carry most of the spread, so the interval is unreliable: the mean or variance may be "
        "infinite, or rest on rare outcomes. Pass more runs=, or ask for a probability."
    )
    is_shared = runs * second**2 >= _FEWEST_CARRYING * fourth
    return moments[1], z * sqrt(second / (runs - 1)), "" if is_shared else doubt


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


def widened(question: Binder, found: Estimate, miss: float, grid_error: float) -> Estimate:
    # By Cauchy-Schwarz, misplacing a probability e moves a mean by about sqrt(e) standard deviations.
    if is_proportion(question):
        bias = sqrt(grid_error) / 2
        return found._replace(low=found.low - bias, high=found.high + bias)
    half = deviation(question) * (critical_value(miss) / sqrt(found.runs) + sqrt(grid_error))
    return found._replace(low=min(found.low, found.value - half), high=max(found.high, found.value + half))


def deviation(question: Binder) -> float:
    """The standard deviation of one run; infinite if it is not found."""
    try:
        if isinstance(question, Expectation):
            variance = _variance(question)
        else:
            first, second = (coordinates(question.body) * 2)[:2]
            centred = (part - _value(question.ask(Expectation, part)) for part in (first, second))
            variance = question.ask(Variance, Mul(*centred))
        value = as_float(_value(variance))
    except ExactLearnError:
        return inf
    return sqrt(value) if value >= 0 else inf


def _value(query: Basic) -> Basic:
    try:
        return exact(query)
    except NoClosedForm:
        return enclose(query, 6)[1]


def _variance(expr: Basic) -> Basic:
    """The variance that `World.unbiased` adds, by drawing the expectations in the expression."""
    if isinstance(expr, Defined):
        return _variance(expr.definition)
    if isinstance(expr, Probability):
        return expr * (1 - expr)
    if isinstance(expr, Expectation):
        inner = _variance(expr.body)
        return expr.ask(Variance, expr.body) + (expr.ask(Expectation, inner) if inner != 0 else 0)
    if not expr.has(Expectation, Probability):
        return S.Zero
    if isinstance(expr, Branching):
        return expr.with_options(map(_variance, expr.options))
    if expr.is_Mul:
        return Mul(*(_variance(part) + part**2 for part in expr.args)) - expr**2
    return Add(*map(_variance, expr.args)) if expr.is_Add else S.Zero
