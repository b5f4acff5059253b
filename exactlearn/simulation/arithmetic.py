"""Arithmetic on estimates: the range of a formula while each noun moves within its interval."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
from sympy import And, Basic, Or, Pow, S, Tuple, exp

from exactlearn.errors import NoClosedForm
from exactlearn.learning.listed import ListedCorrelation, mean_over_signs
from exactlearn.model.branching import Branching, Choice, Indicator, Minimum
from exactlearn.model.distribution import CdfAt, GeneratingFunctionAt, MassAt
from exactlearn.model.named import Defined
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder, Covariance, Expectation, Probability, Variance, average_over
from exactlearn.model.scope import Substitution
from exactlearn.numbers.functions import FUNCTIONS
from exactlearn.numbers.rationals import from_fmpq

from .averaging import Estimate
from .fallbacks import special
from .functions import OPERATIONS
from .world import World

FloatRange = tuple[float, float]

_AVERAGES = (Expectation, Probability, Variance, Covariance)
_MESH = 65


class Unfolding(Substitution):
    """Writes the outermost nouns as expectations, by their definitions."""

    def _compound(self, expr: Basic) -> Basic:
        if isinstance(expr, Defined):
            return self(expr.definition)
        if isinstance(expr, ListedCorrelation):
            rows = [list(map(from_fmpq, row)) for row in expr.args[0].numbers.tolist()]
            return mean_over_signs(rows, bool(expr.args[1]))
        if isinstance(expr, (CdfAt, MassAt, GeneratingFunctionAt)) and expr.args[0].dimension == 1:
            return average_over(expr.args[0], "X", partial(_averaged, expr))
        return expr if isinstance(expr, Noun) else super()._compound(expr)


def _averaged(noun: Basic, value: Any) -> Basic:
    point = noun.args[1]
    if isinstance(noun, GeneratingFunctionAt):
        return exp(point * value)
    return Indicator(value <= point if isinstance(noun, CdfAt) else And(value <= point, value >= point))


def questions_in(expr: Basic) -> Iterator[Binder]:
    """The averages that the formula combines."""
    if isinstance(expr, _AVERAGES):
        yield expr
    elif type(expr) in OPERATIONS or type(expr) in FUNCTIONS or isinstance(expr, (Branching, Tuple)):
        for part in expr.args:
            yield from questions_in(part)


def _image(operation: Any, *ranges: FloatRange) -> FloatRange:
    """From a mesh of each range that holds 0 and the ends of the others, where kinks and poles lie."""
    marks = [0.0, *(end for ends in ranges for end in ends)]
    axes = [np.clip([*marks, *np.nan_to_num(np.linspace(*ends, _MESH))], *ends) for ends in ranges]
    if operation in (OPERATIONS[And], OPERATIONS[Or]):
        axes = [np.array(ends) for ends in ranges]
    values = operation(*np.meshgrid(*axes, sparse=True))
    return (-np.inf, np.inf) if np.isnan(values).all() else (np.nanmin(values), np.nanmax(values))


def _range(expr: Basic, estimates: Mapping[Basic, Estimate], world: World) -> FloatRange:
    if expr in estimates:
        return estimates[expr].low, estimates[expr].high
    if not any(True for _ in questions_in(expr)):
        return (float(world(expr)),) * 2
    range_of = partial(_range, estimates=estimates, world=world)
    if isinstance(expr, Branching):
        possible = [range_of(option) for option in _possible(expr, range_of)] or [(-np.inf, np.inf)]
        return min(low for low, _ in possible), max(high for _, high in possible)
    parts = [range_of(part) for part in expr.args]
    operation = OPERATIONS.get(type(expr)) or (lambda *args: special(expr.func, args, world.experiment))
    if isinstance(expr, Pow) and parts[0][0] <= 0 <= parts[0][1] and parts[1][0] < 0:
        return -np.inf, np.inf
    if expr.is_Add or expr.is_Mul or isinstance(expr, (Minimum, And, Or)):
        return reduce(partial(_image, operation), parts)
    if len(parts) > 3:
        raise NoClosedForm(f"no interval is known for {expr}: simulate its nouns one by one")
    return _image(operation, *parts)


def _possible(expr: Branching, range_of: Any) -> Iterator[Basic]:
    """The options that the intervals do not rule out."""
    if isinstance(expr, Choice):
        scores = [range_of(score) for score in expr.args[0]]
        bar = min(high for _, high in scores)
        yield from (option for option, (low, _) in zip(expr.options, scores, strict=True) if low <= bar)
        return
    for event, option in zip(expr.events(), expr.options, strict=True):
        surely, possibly = (1, 1) if event is S.true else range_of(event)
        if possibly:
            yield option
        if surely == 1:
            return


def combine(formula: Basic, estimates: Mapping[Basic, Estimate], world: World) -> Estimate:
    world.drawn.update({noun: np.float64(found.value) for noun, found in estimates.items()})
    doubts = dict.fromkeys(found.doubt for found in estimates.values() if found.doubt)
    low, high = _range(formula, estimates, world)
    if not np.isfinite([low, high]).all():
        doubts["The interval is unbounded, as when a divisor may be 0: pass more runs=."] = None
    return Estimate(float(world(formula)), float(low), float(high), " ".join(doubts))
