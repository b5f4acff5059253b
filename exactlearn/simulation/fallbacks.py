"""What NumPy cannot do: special functions, and the inner nouns that are handed to `exact`."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from sympy import Basic, Expr, Rational, S

from exactlearn.calculus.numerical import contexts, safely
from exactlearn.engine import exact
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder
from exactlearn.model.scope import in_order, sources, substitute
from exactlearn.model.statistics import OfSample, Slot
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.functions import FUNCTIONS

from .experiment import Array, Experiment

Values = Callable[[Basic], Array]  # of any expression, in a batch of runs

_FEW_POINTS = 800
_MOST_POINTS = 2_000
_WORK_OF_POINT = 400_000
_WORK_OF_CALL = 100_000
_LONGEST_DENOMINATOR = 10**7


def as_float(number: Basic) -> Array:
    """NaN unless it is real."""
    if number is S.true or number is S.false:
        return np.float64(bool(number))
    value = number.evalf(20) if isinstance(number, Expr) else S.NaN
    return np.float64(float(value) if value.is_Number else np.nan)


def _distinct(columns: Sequence[Array]) -> tuple[Array, Array]:
    """The different rows of the columns, and the place of each entry among them."""
    rows = np.stack(np.broadcast_arrays(*columns), axis=-1)
    points, places = np.unique(rows.reshape(-1, len(columns)), axis=0, return_inverse=True)
    return points, places.reshape(rows.shape[:-1])


def special(function: Any, arguments: Sequence[Array], experiment: Experiment) -> Array:
    """A function that NumPy lacks, at each different point."""
    points, places = _distinct(arguments)
    experiment.numbers += _WORK_OF_CALL * len(points)
    experiment.spend(_WORK_OF_CALL * len(points))
    values = np.full(len(points), np.nan)
    for place in np.flatnonzero(np.isfinite(points).all(axis=1)):
        values[place] = _at_point(function, [x if x % 1 else int(x) for x in points[place].tolist()])
    return values[places]


def _at_point(function: Any, point: list[float]) -> float:
    """By mpmath if the function has a row, and else by SymPy."""
    if (row := FUNCTIONS.get(function)) is None:
        return as_float(function(*map(S, point)))
    mp = contexts().precise
    return float(safely(lambda at: row.mpmath(mp, *map(mp.mpf, at)), point, mp))


def formula(noun: Basic, experiment: Experiment) -> Basic | None:
    """The noun's exact value in terms of what it leaves free, if there is one."""
    if noun not in experiment.evaluated:
        try:
            value = exact(noun)
        except NoClosedForm:
            value = None
        experiment.evaluated[noun] = None if value == noun else value
    return experiment.evaluated[noun]


def _random_parts(expr: Basic) -> Iterator[Basic]:
    if isinstance(expr, (RandomVariable, OfSample, Slot)):
        yield expr
    elif isinstance(expr, Binder):
        for source in in_order(sources(expr)):
            if not isinstance(source, Seal):
                raise _beyond(expr)
            yield from source.variables
    else:
        for part in expr.args:
            yield from _random_parts(part)


def _beyond(expr: Basic) -> NoClosedForm:
    return NoClosedForm(
        f"the inner part {expr} can be neither drawn nor given a formula: simulate it by itself, "
        "at fixed values"
    )


def as_rational(value: float) -> Rational:
    fraction = Fraction(value).limit_denominator(_LONGEST_DENOMINATOR)
    return Rational(fraction if np.isclose(float(fraction), value, atol=0) else Fraction(value))


def has_few_cases(expr: Basic, values: Values) -> bool:
    """Whether to evaluate it case by case, as a formula for all the cases can be far harder to find."""
    parts = [] if expr.has(Binder) else list(dict.fromkeys(_random_parts(expr)))
    return bool(parts) and len(_distinct([values(part) for part in parts])[0]) <= _FEW_POINTS


def pointwise(expr: Basic, values: Values, drawn: Container[Basic], experiment: Experiment) -> Array:
    """Evaluates the expression once for each different value of the random parts in it."""
    parts = list(dict.fromkeys([*_random_parts(expr), *(s for s in expr.free_symbols if s in drawn)]))
    if not parts:
        raise _beyond(expr)
    points, places = _distinct([values(part) for part in parts])
    if len(points) > _MOST_POINTS:
        raise _beyond(expr)
    known = experiment.grids.setdefault(expr, {})
    if expr.has(Noun):
        experiment.evaluated.setdefault(expr, None)
    for point in map(tuple, points):
        if point not in known and np.isfinite(point).all():
            experiment.spend(_WORK_OF_POINT)
            try:
                given = dict(zip(parts, map(as_rational, point), strict=True))
                known[point] = as_float(exact(substitute(expr, given)))
            except Undefined:
                known[point] = np.nan
    found = np.array([known.get(tuple(point), np.nan) for point in points])
    return found[places]
