"""The value of a question without parameters: by enumeration, by quadrature, or else by a lattice rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from math import inf, sqrt
from typing import Any, NamedTuple

import numpy as np
from sympy import Add, And, Basic, Expr, Integral, Mul, S, Sum, Tuple

from exactlearn.calculus.comparison import NUMERICAL_FAILURES, numerical_values
from exactlearn.calculus.numerical import contexts
from exactlearn.engine import ImproperLaw, enclose, is_small, joint_law
from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.limits.budget import budget
from exactlearn.model.branching import Indicator
from exactlearn.model.queries import Binder
from exactlearn.model.samples import Sample
from exactlearn.model.scope import ancestry, sources
from exactlearn.simulation import averaging, rounding
from exactlearn.simulation.averaging import is_proportion
from exactlearn.simulation.experiment import Array, Experiment
from exactlearn.simulation.lattice import MULTIPLIERS, SHIFTS, Lattice
from exactlearn.simulation.world import World

from .likelihood import Weighted, columns_of, events_of, moments, weighted

EFFORTS = range(len(MULTIPLIERS))
_CRITICAL = 8.7  # standard errors: Student's t on 31 degrees of freedom exceeds it once in 10^9
_MOST_NUMBERS = 2 * 10**8  # computed for one estimate
_MOST_DRAWS = 100
_DIGITS = 25
_SHARE_FOR_ENCLOSURE = 0.05  # of the budget
# The relative errors that are always allowed for.
_IN_EXACT, _IN_QUADRATURE, _IN_FLOATS = 1e-20, 1e-9, 1e-7


class Estimate(NamedTuple):
    """The value is within `radius + doubt()`. The doubt is slow to find, so only a refutation asks for it."""

    value: Any
    radius: Any
    size: Any  # of what was averaged
    kind: str = "algebra"
    doubt: Callable[[], float] = float
    excess: Any = 0  # by which the total probability surely differs from 1


Estimator = Callable[[int], Estimate]  # from an effort
Probe = Callable[[Tuple], Expr]  # a function of a point, with values from 0 to 1


def of_number(value: Basic) -> Estimate:
    rational = value if value.is_Rational else enclose(value, _DIGITS)[0]
    number = contexts().precise.mpf(rational.p) / rational.q
    return Estimate(number, _IN_EXACT * abs(number), abs(number))


def estimator(question: Binder, shift: Expr = S.Zero, probe: Probe | None = None) -> Estimator:
    """For a `Law`, it is of the mean of the probe."""
    if question.bound and is_small(question):
        columns = columns_of(question)
        found = _by_enumeration(question, [probe(columns)] if probe else columns)
        return lambda _: found
    problem, is_conditional = weighted(question, shift), bool(question.given)
    terms = moments(problem._replace(columns=Tuple(probe(problem.columns))) if probe else problem)

    @cache
    def estimate(effort: int) -> Estimate:
        # Quadrature is quick, but may miss a narrow piece, so it can only agree. An enclosure can refute.
        if terms and effort and (effort > 1 or estimate(0).doubt is _unknown):
            with suppress(NoClosedForm, TooLarge):
                return _from_moments(terms, _enclosed, is_conditional)
        for mp in (contexts().doubles, contexts().precise) if terms and not effort else ():
            with suppress(*NUMERICAL_FAILURES):
                found = _from_moments(terms or [], partial(_by_quadrature, mp), is_conditional)
                return found._replace(doubt=_unknown)
        return _by_lattice(question, problem, [*MULTIPLIERS][effort], probe)

    return estimate


def _unknown() -> float:
    return inf


def _by_enumeration(question: Binder, bodies: Sequence[Expr]) -> Estimate:
    columns = [Indicator(And(*events_of(question))), *bodies]
    try:
        law = joint_law(columns, frozenset([question.scope]))
    except ImproperLaw:
        return Estimate(0, 0, 0, "enumeration", excess=inf)
    rows = [(mass, *row) for (held, *row), mass in law.items() if held == 1]
    total = Add(*(row[0] for row in rows))
    mean = Add(*(row[0] * row[1] for row in rows)) / total
    if len(columns) > 2:
        mean = Add(*(mass * (first - mean) * last for mass, first, last in rows)) / total
    return of_number(mean)._replace(kind="enumeration")


def _enclosed(term: Expr) -> tuple[Any, Any]:
    with budget(_SHARE_FOR_ENCLOSURE):
        found = of_number(term)
    return found.value, found.size


def _by_quadrature(mp: Any, term: Expr) -> tuple[Any, Any]:
    if not isinstance(term, (Integral, Sum)):
        return _enclosed(term)
    (found,) = numerical_values(term, {}, mp, True)
    if not (mp.isfinite(found.value) and found.error <= _IN_QUADRATURE / 10 * found.size):
        raise NoClosedForm("the quadrature is too rough")
    return found.value, found.size


def _from_moments(
    terms: Sequence[Sequence[Expr]], term: Callable[[Expr], tuple[Any, Any]], is_conditional: bool
) -> Estimate:
    """`term` gives the value of a term, and the size of its parts."""
    total, *sums = ([sum(column) for column in zip(*map(term, row), strict=True)] for row in terms)
    if not total[0]:
        raise NoClosedForm("no outcome that meets the conditions was found")
    means, sizes = ([pair[place] / total[0] for pair in sums] for place in (0, 1))
    value, size = means[-1], sizes[-1]
    if len(means) > 1:
        value, size = value - means[0] * means[1], size + sizes[0] * sizes[1]
    excess = 0 if is_conditional else max(abs(total[0] - 1) - _IN_FLOATS, 0)
    return Estimate(value, _IN_QUADRATURE * size, size, "numerical", excess=excess)


def _by_lattice(question: Binder, problem: Weighted, points: int, probe: Probe | None) -> Estimate:
    found = ancestry(sources(problem.weight, problem.columns))
    draws = sum(source.n if isinstance(source, Sample) else 1 for source in found)
    if draws > _MOST_DRAWS or draws * points * SHIFTS * 10 > _MOST_NUMBERS:
        raise NoClosedForm("there are too many draws for a lattice")
    lattice = Lattice(points, Experiment(0))
    world = World(lattice, lattice.weights.shape, {})
    columns, factors = [probe(problem.columns)] if probe else problem.columns, Mul.make_args(problem.weight)
    with np.errstate(all="ignore"):
        with rounding.watched() as signs:  # it does no harm to a density or a continuous probe
            world.draw(found)
            for part in (*problem.columns, *(f for f in (*factors, *columns) if isinstance(f, Indicator))):
                world(part)
        likelihood = world(problem.weight)
        weights = lattice.weights * np.where(lattice.weights > 0, likelihood, 0.0)
        first, *others = (np.where(weights > 0, world(column), 0.0) for column in columns)
        mean = partial(_mean, weights / weights.mean())
        column = (first - mean(first)[0]) * (others[0] - mean(others[0])[0]) if others else first
        (value, error), size = mean(column), mean(np.abs(column))[0]
        shown, shown_error = mean((column - value) ** 2)
        # A set that a share of 1/points should fall in escapes every shift less often than once in 10^9.
        missed = 1 / points + max(0.0, 1 - lattice.weights.mean()) + lattice.grid_error
        missed *= np.mean(lattice.weights**2) * np.max(likelihood) / weights.mean()

    def doubt() -> float:
        if signs or probe or is_proportion(question):
            return inf if signs else missed
        # By Cauchy-Schwarz, from the part of the exact variance that the points do not show.
        deviation = averaging.deviation(question)
        unseen = abs(deviation**2 - shown) + _CRITICAL * shown_error
        return sqrt(missed * unseen) + missed * deviation

    kind = "numerical" if lattice.is_quadrature else "simulation"
    return Estimate(value, _CRITICAL * error + _IN_FLOATS * size, size, kind, doubt)


def _mean(weights: Array, column: Array) -> tuple[float, float]:
    """With its standard error, from the spread between the lattice's shifts."""
    origin = column[np.argmax(weights)]  # so that a constant stays exact
    value = origin + np.mean(weights * (column - origin))
    by_shift = (weights * (column - value)).reshape(SHIFTS, -1).mean(axis=1)
    return float(value), float(by_shift.std(ddof=1)) / sqrt(SHIFTS)
