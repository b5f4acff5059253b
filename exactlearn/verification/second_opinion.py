"""Checks that a question has a value by means that use no theorem, at several values of its parameters."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from sympy import Add, And, Basic, Derivative, Eq, S, Subs, Symbol, Tuple

from exactlearn.engine import reference
from exactlearn.engine.calculus.comparison import trial_points
from exactlearn.engine.calculus.sites import BINDING
from exactlearn.engine.rules.base import integrand
from exactlearn.engine.rules.iterated import Near
from exactlearn.engine.rules.substitution import outermost
from exactlearn.engine.rules.tables import is_small
from exactlearn.errors import ExactLearnError
from exactlearn.model.branching import Indicator
from exactlearn.model.cancellation import without_cancelling
from exactlearn.model.context import Context
from exactlearn.model.laws.base import LawFunction, QuantileAt
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder, Expectation, Known, Law, Probability
from exactlearn.model.reading import coordinates, protect
from exactlearn.model.samples import Sample
from exactlearn.model.scope import ancestry, sources, substitute
from exactlearn.model.variables import RandomVariable
from exactlearn.simulation.arithmetic import Unfolding
from exactlearn.simulation.borrowed import as_rational
from exactlearn.simulation.experiment import Experiment
from exactlearn.simulation.world import World

from .quadrature import Opinion, by_quadrature

_MOST_DRAWS = 100  # in the samples of a question that goes to quadrature
_DIGITS = 30


def second_opinion(query: Basic, value: Basic, context: Context) -> list[Opinion]:
    """One for each trial point that gives any, up to the first that disagrees."""
    query = Unfolding()(query) if isinstance(query, LawFunction) else query
    if not isinstance(query, (Binder, QuantileAt)) or query.has(Near) or context.facts:
        return []
    opinions = []
    for instance in _instances(query, protect(value), context):
        with suppress(ExactLearnError):  # the question is beyond these means, or has no meaning there
            if opinion := _judge(*_with_variables_drawn(*instance)):
                opinions.append(opinion)
                if not opinion.agrees:
                    break
    return opinions


def _instances(query: Basic, value: Basic, context: Context) -> Iterator[tuple[Basic, Basic]]:
    conditions = Tuple(*context.conditions)
    unknowns = {s for s in query.free_symbols | value.free_symbols if not isinstance(s, RandomVariable)}
    if not unknowns:
        yield from () if sources(conditions) else [(query, value)]
    elif all(isinstance(s, Symbol) for s in unknowns | conditions.free_symbols):
        for point in trial_points(sorted(unknowns | conditions.free_symbols, key=str), value, context):
            with suppress(ExactLearnError):
                yield without_cancelling(query, point), substitute(value, point)


def _with_variables_drawn(query: Basic, value: Basic) -> tuple[Basic, Basic]:
    """An identity between random variables need only hold almost surely, so they are drawn and not chosen."""
    if free := sources(query, value):
        world = World(Experiment(0), (1,), {})
        world.draw(ancestry(free))
        point = {
            variable: as_rational(float(values[0]))
            for variable, values in world.drawn.items()
            if isinstance(variable, RandomVariable) and np.isfinite(values[0]) and _fits_a_float(variable)
        }
        return substitute(query, point), substitute(value, point)
    return query, value


def _fits_a_float(variable: RandomVariable) -> bool:
    law = variable.source.law
    if law.size is None:
        return law.is_continuous or law.is_whole
    return all(number.is_Rational for value, _ in law.table() for number in coordinates(value))


def _judge(query: Basic, value: Basic) -> Opinion | None:
    if not isinstance(query, (Binder, QuantileAt)) or query.free_symbols or value.free_symbols:
        return None
    question = query.args[0] if isinstance(query, QuantileAt) else query
    if isinstance(query, Binder) and not isinstance(query, Law) and _can_be_listed(query):
        return _by_enumeration(query, value)
    samples = (source for source in getattr(question, "bound", ()) if isinstance(source, Sample))
    draws = Add(*(sample.n for sample in samples))
    return by_quadrature(query, value) if draws.is_Integer and draws <= _MOST_DRAWS else None


def _can_be_listed(question: Binder) -> bool:
    return is_small(question) and not outermost(question, (Noun, Derivative, Subs, *BINDING))


def _by_enumeration(question: Binder, value: Basic) -> Opinion | None:
    event = And(*(Eq(*given.args) if isinstance(given, Known) else given for given in question.given))
    columns = [Indicator(event), *coordinates(integrand(question))]
    law = reference.joint_law(columns, frozenset([question.scope]))
    rows = [(row[1], row[-1], mass) for row, mass in law.items() if row[0] == 1 and mass != 0]
    total = Add(*(mass for *_, mass in rows))
    mean = Add(*(first * mass for first, _, mass in rows)) / total
    if not isinstance(question, (Expectation, Probability)):
        mean = Add(*((first - mean) * last * mass for first, last, mass in rows)) / total
    if mean.is_Rational and value.is_Rational:
        return Opinion(mean == value, "enumeration", is_close=True)
    found, claimed = (number.evalf(_DIGITS) for number in (mean, value))
    if not all(number.is_Number and number.is_finite for number in (found, claimed)):
        return None
    tolerance = S(10) ** (5 - _DIGITS) * (1 + abs(found))
    return Opinion(bool(abs(found - claimed) < tolerance), "enumeration", is_close=True)
