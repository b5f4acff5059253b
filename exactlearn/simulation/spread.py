"""Intervals that allow for what the runs did not show: rare outcomes, and the error of a grid.

The exact variance only ever widens an interval, so a fault in the engine cannot turn into agreement.
"""

from __future__ import annotations

from math import inf, sqrt

from sympy import Add, Basic, Mul, S

from exactlearn.engine import exact
from exactlearn.engine.enclosure import enclose
from exactlearn.errors import ExactLearnError, NoClosedForm
from exactlearn.model.branching import Branching
from exactlearn.model.named import Defined
from exactlearn.model.queries import Binder, Expectation, Probability, Variance
from exactlearn.model.reading import coordinates

from .averaging import is_proportion
from .fallbacks import as_float
from .intervals import Estimate, critical_value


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
