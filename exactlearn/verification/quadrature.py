"""Compares an answer without parameters with a lattice rule, which uses no formula but a law's own.

It refutes only a gap that chance, rounding and the outcomes that no point reached all fail to explain.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations_with_replacement
from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np
from sympy import And, Basic, Eq, Le, Lt, Tuple

from exactlearn.model.branching import Indicator
from exactlearn.model.laws.base import Distribution, QuantileAt
from exactlearn.model.laws.formulas import ByFormula
from exactlearn.model.queries import Binder, Expectation, Known, Law, Probability, average_over
from exactlearn.model.reading import coordinates
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.simulation import rounding, spread
from exactlearn.simulation.averaging import is_proportion
from exactlearn.simulation.borrowed import as_float
from exactlearn.simulation.experiment import Array, Experiment
from exactlearn.simulation.lattice import MULTIPLIERS, SHIFTS, Lattice
from exactlearn.simulation.world import World

_CRITICAL = 8.7  # standard errors: Student's t on 31 degrees of freedom exceeds it once in 10^9
_ROUNDING = 1e-7  # these three are relative to the value
_CLOSE = 2e-3
_ROUGH = 5e-2
_NOISE = 1e-12  # that floats leave of a value of 0
_MOST_NUMBERS = 10**8  # computed for one estimate


class Opinion(NamedTuple):
    agrees: bool
    kind: str
    is_close: bool = False  # whether it would have seen an error of a few parts in 1,000


class _Gap(NamedTuple):
    """Between an estimate and the answer."""

    size: float
    error: float  # the standard error
    unit: float
    unseen: Callable[[], float]  # how much of it the outcomes that were missed may explain

    @property
    def by_chance(self) -> float:
        return _CRITICAL * self.error + _ROUNDING * self.unit

    @property
    def is_close(self) -> bool:
        return max(self.size, self.error) <= _CLOSE * self.unit


class _Runs:
    """The body of a question at each point, with the point's weight under the question's conditions."""

    def __init__(self, question: Binder, lattice: Lattice) -> None:
        world = World(lattice, lattice.weights.shape, {})
        events = [part for given in question.given for part in And.make_args(_as_event(given))]
        observed = dict(pair for event in events for pair in _observation(event))
        likelihood: Array = 1.0
        for source in question.bound:
            if isinstance(source, Seal) and (variable := source.variables[0]) in observed:
                at = world(observed[variable])
                world.drawn[variable] = np.broadcast_to(at, world.shape)
                low, high = map(world, source.law.extent)
                inside = (low <= at) & (at <= high)
                likelihood = likelihood * np.where(inside, lattice.density(source.law, world, at), 0)
            else:
                world.draw([source])
        greatest = np.max(likelihood)
        for event in events:
            likelihood = np.where(world(event) == 1, likelihood, 0.0)
        value = world.unbiased if isinstance(question, Expectation) else world
        columns = [value(part) for part in coordinates(question.body)]
        weights = lattice.weights * likelihood
        self.columns = [np.where(weights > 0, column, 0.0) for column in columns]
        self.weights = weights / weights.mean()
        # A set that a share of 1/points should fall in escapes every shift less often than once in 10^9.
        missed = 1 / lattice.points + max(0.0, 1 - lattice.weights.mean()) + lattice.grid_error
        self.unseen = float(missed * np.mean(lattice.weights**2) * greatest / weights.mean())

    def mean(self, column: Array) -> tuple[float, float]:
        """With its standard error."""
        origin = column[np.argmax(self.weights)] if np.ndim(column) else column  # so a constant stays exact
        value = origin + np.mean(self.weights * (column - origin))
        by_shift = (self.weights * (column - value)).reshape(SHIFTS, -1).mean(axis=1)
        return float(value), float(by_shift.std(ddof=1)) / sqrt(SHIFTS)


def _as_event(condition: Basic) -> Basic:
    return Eq(*condition.args, evaluate=False) if isinstance(condition, Known) else condition


def _observation(event: Basic) -> Iterator[tuple[Basic, Basic]]:
    """A variable and the number that it is given as, whose likelihood then stands for the event."""
    for variable, value in (event.args, event.args[::-1]) if isinstance(event, Eq) else ():
        law = variable.source.law if isinstance(variable, RandomVariable) else None
        if isinstance(law, ByFormula) and value.is_number and (law.is_continuous or value.is_Integer):
            yield variable, value


Sampler = Callable[[Binder], _Runs]


def _of_average(question: Binder, low: float, high: float, sample: Sampler) -> list[_Gap]:
    """The answer is that the average lies from `low` to `high`."""
    runs = sample(question)
    column = runs.columns[0]
    if not isinstance(question, (Expectation, Probability)):
        column = (column - runs.mean(column)[0]) * (runs.columns[-1] - runs.mean(runs.columns[-1])[0])
    value, error = runs.mean(column)

    def unseen() -> float:
        if is_proportion(question):
            return runs.unseen
        # By Cauchy-Schwarz, from the part of the exact variance that the points do not show.
        shown, doubt = runs.mean((column - value) ** 2)
        deviation = spread.deviation(question)
        return sqrt(runs.unseen * (abs(deviation**2 - shown) + _CRITICAL * doubt)) + runs.unseen * deviation

    unit = min(filter(None, (abs(low), abs(high))), default=0.0) or runs.mean(np.abs(column))[0]
    return [_Gap(float(np.max([low - value, value - high, 0.0])), error, unit, unseen)]


def _of_quantile(noun: QuantileAt, value: Basic, sample: Sampler) -> list[_Gap]:
    law, level = noun.args[0], float(noun.args[1])
    less = average_over(law, "X", lambda x: Indicator.make(Lt(x, value, evaluate=False)))
    at_most = average_over(law, "X", lambda x: Indicator.make(Le(x, value, evaluate=False)))
    return [*_of_average(less, 0, level, sample), *_of_average(at_most, level, 1, sample)]


def _of_law(question: Law, law: Distribution, sample: Sampler) -> list[_Gap]:
    """By the first two moments of bounded functions of the coordinates."""
    seal = Seal(tuple(f"X_{i}" for i in range(law.dimension)), law, 1, origin="fresh")
    both = sample(question), sample(Law.over([seal], Tuple(*seal.variables)))
    centres = [float(np.median(column[both[1].weights > 0])) for column in both[1].columns]
    distances = (np.abs(x - centre) for x, centre in zip(both[1].columns, centres, strict=True))
    units = [float(np.median(far[far > 0])) if far.any() else 1.0 for far in distances]
    probes: list[list[Array]] = [
        [1.0, *(np.tanh((x - c) / (2 * u)) for x, c, u in zip(runs.columns, centres, units, strict=True))]
        for runs in both
    ]
    gaps = []
    for i, j in combinations_with_replacement(range(law.dimension + 1), 2):
        (one, e1), (other, e2) = (runs.mean(p[i] * p[j]) for runs, p in zip(both, probes, strict=True))
        gaps.append(_Gap(abs(one - other), e1 + e2, 0.25, lambda: 2 * sum(runs.unseen for runs in both)))
    return gaps


def by_quadrature(query: Basic, value: Any) -> Opinion | None:
    """None if the points cannot tell."""
    if isinstance(query, Law):
        measure = partial(_of_law, query, value)
    elif isinstance(query, QuantileAt):
        measure = partial(_of_quantile, query, value)
    elif abs(number := float(as_float(value))) < inf:
        measure = partial(_of_average, query, number, number)
    else:
        return None
    plain, lattices = Experiment(0), list[Lattice]()

    def gaps_at(points: int) -> list[_Gap]:
        def sample(question: Binder) -> _Runs:
            lattices.append(Lattice(points, plain))
            return _Runs(question, lattices[-1])

        with np.errstate(all="ignore"):
            return measure(sample)

    few, many = MULTIPLIERS
    gaps, points = gaps_at(few), few
    is_affordable = sum(lattice.work for lattice in lattices) * many / few < _MOST_NUMBERS
    if is_affordable and not all(gap.is_close and gap.size <= gap.by_chance for gap in gaps):
        gaps, points = gaps_at(many), many
    kind = "numerical" if all(lattice.is_quadrature for lattice in lattices) else "simulation"
    with np.errstate(all="ignore"):
        is_refuted = any(g.size > g.by_chance + _NOISE and g.size > g.by_chance + g.unseen() for g in gaps)
    if is_refuted:
        with rounding.watched() as signs:
            gaps_at(points)
        return None if signs else Opinion(False, kind)
    if all(gap.is_close for gap in gaps):
        return Opinion(True, kind, is_close=True)
    is_rough = all(gap.size <= gap.by_chance <= _ROUGH * gap.unit for gap in gaps)
    return Opinion(True, "simulation") if is_rough else None
