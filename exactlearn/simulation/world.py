"""A batch of runs: the values drawn so far, and the value of any expression at them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sympy import And, Basic, Contains, Eq, Expr, Function, Mul, Piecewise, S, Sum

from exactlearn.errors import NoClosedForm
from exactlearn.learning.linear import Determinant, SolutionEntry
from exactlearn.model import statistics
from exactlearn.model.branching import Branching, Cases, Choice, Indicator, Select
from exactlearn.model.named import Computed, Defined
from exactlearn.model.node import Node, Noun
from exactlearn.model.queries import Binder, Expectation, Known, Probability
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Source, lineage, sources, substitute
from exactlearn.model.variables import RandomVariable, Seal

from . import fallbacks, laws, rounding
from .experiment import Array, Experiment, Shape
from .functions import OPERATIONS, add, at_first_least, cancelled, first_case, is_transcendental, order

_WORST_CONDITION = 1e14  # of a linear system that floats can solve
_MOST_TERMS = 1_000


class World:
    """`drawn` maps a variable or a slot to its values, and a sample to its draws by name.

    A statistic puts one more axis in front, for the draws.
    """

    def __init__(self, experiment: Experiment, shape: Shape, drawn: Mapping[Basic, Any]) -> None:
        self.experiment, self.shape, self.drawn = experiment, shape, dict(drawn)
        self.values: dict[Basic, Array] = {}
        self.outer: World | None = None  # the world around a statistic

    def within(self, size: int, drawn: Mapping[Basic, Array] | None = None) -> World:
        """The world of each of so many draws."""
        return World(self.experiment, (size, *self.shape), {**self.drawn, **(drawn or {})})

    def draw(self, found: Iterable[Source]) -> None:
        """Draws each source afresh. Parents must come first."""
        for source in found:
            if isinstance(source, Seal):
                self.drawn.update(zip(source.variables, laws.draw(source.law, self), strict=True))
            elif isinstance(source, Sample):
                each = self.within(int(source.n))
                each.draw(source.seals)
                self.drawn[source] = {variable.name: each.drawn[variable] for variable in source.templates}

    def inside(self, question: Binder) -> World:
        """A fresh draw of what the question binds, but for what it is given outright."""
        world = World(self.experiment, self.shape, self.drawn)
        pinned = _pinned(question)
        for bound, value in pinned.items():
            world.drawn[bound] = self.drawn[value] if isinstance(bound, Sample) else self(value)
        kept = sources(*pinned)
        world.draw(source for source in question.bound if source not in kept)
        return world

    def meets(self, question: Binder) -> Array:
        """Where the conditions that were not fixed outright hold."""
        pinned, held = _pinned(question), np.ones(self.shape, dtype=bool)
        for condition in question.given:
            if not isinstance(condition, Known):
                held &= self(condition) == 1
            elif condition.bound not in pinned:
                held &= order(self(condition.bound), self(condition.value)) == 0
        return held

    def unbiased(self, expr: Basic) -> Array:
        """Values with the expression's mean: an expectation that enters linearly is drawn, not evaluated."""
        if isinstance(expr, Defined):
            return self.unbiased(expr.definition)
        if not expr.has(Expectation, Probability):
            return self(expr)
        if isinstance(expr, (Expectation, Probability)) and _is_given_outright(expr):
            return self.inside(expr).unbiased(expr.body)
        if isinstance(expr, Branching):
            return self._branch(expr, [self.unbiased(option) for option in expr.options])
        if expr.is_Add or expr.is_Mul:  # each is drawn afresh, so factors are independent given this world
            return self._combined(expr, [self.unbiased(part) for part in expr.args])
        return self(expr)

    def __call__(self, expr: Basic) -> Array:
        if expr in self.drawn:
            return self.drawn[expr]
        if expr not in self.values:
            self.values[expr] = value = self._value(expr)
            self.experiment.count(np.shape(value))
            self._watch(expr, value)
        return self.values[expr]

    def _watch(self, expr: Basic, value: Array) -> None:
        parts = [self.drawn.get(part, self.values.get(part)) for part in expr.args]
        parts = [part for part in parts if isinstance(part, (np.ndarray, np.floating))]
        rounding.watch_value(expr, value, parts)
        if parts and is_transcendental(expr):
            rounding.watch_function(expr, value, parts)
        elif parts and (expr.is_Mul or expr.is_Pow):
            rounding.watch_product(expr, value, parts)

    def _value(self, expr: Basic) -> Array:
        if expr is S.true or expr is S.false:
            return np.float64(bool(expr))
        if isinstance(expr, Expr) and expr.is_number and not expr.has(Node):
            rounding.watch_constant(expr, value := fallbacks.as_float(expr))
            return value
        if isinstance(expr, Defined):
            return self(expr.definition)
        if isinstance(expr, statistics.Statistic):
            return self.outer(expr) if self.outer and not expr.free_slots else self._statistic(expr)
        if isinstance(expr, statistics.Draw):
            return self._at(self._draws(expr.sample)[expr.name], expr.position)
        if isinstance(expr, Branching):
            return self._branch(expr, [self(option) for option in expr.options])
        if isinstance(expr, Piecewise):
            return first_case([self(pair[1]) for pair in expr.args], [self(pair[0]) for pair in expr.args])
        if isinstance(expr, Contains):
            return self._member(*expr.args)
        if type(expr) in OPERATIONS:
            return self._combined(expr, [self(part) for part in expr.args])
        if isinstance(expr, SolutionEntry) and (solved := self._solution(*expr.args[:2])) is not None:
            return solved[..., int(expr.args[2]) - 1]
        if isinstance(expr, Determinant) and hasattr(expr.args[0], "flat"):
            return self._determinant(expr.args[0])
        if isinstance(expr, Sum) and (terms := _terms(expr)):
            return add(*map(self, terms))
        if isinstance(expr, Computed) and fallbacks.has_few_cases(expr, self):
            return fallbacks.pointwise(expr, self, self.drawn, self.experiment)
        if isinstance(expr, Noun) and (formula := fallbacks.formula(expr, self.experiment)) is not None:
            return self(formula)
        if not expr.args or isinstance(expr, RandomVariable):
            raise NoClosedForm(f"{expr} has no value to simulate with: put in a number with .subs()")
        if isinstance(expr, Function) and all(isinstance(part, Expr) for part in expr.args):
            return fallbacks.special(expr.func, [self(part) for part in expr.args], self.experiment)
        return fallbacks.pointwise(expr, self, self.drawn, self.experiment)

    def _combined(self, expr: Basic, parts: list[Array]) -> Array:
        value = OPERATIONS[type(expr)](*parts)
        if isinstance(expr, Mul):
            for factor, part in zip(expr.args, parts, strict=True):
                value = np.where(part == 0, 0.0, value) if isinstance(factor, Indicator) else value
        return value

    def _branch(self, expr: Branching, options: list[Array]) -> Array:
        if isinstance(expr, Choice):
            both = np.broadcast_arrays(*map(self, expr.args[0]), *options)
            self.experiment.count((len(both), *both[0].shape))
            return at_first_least(np.stack(both[: len(options)]), np.stack(both[len(options) :]))
        if isinstance(expr, Select):
            index, keys = expr.args[:2]
            return first_case([1.0 * (order(self(index), self(key)) == 0) for key in keys], options)
        assert isinstance(expr, Cases)
        return first_case([self(event) for event in expr.args[0]], options)

    def _member(self, element: Basic, members: Any) -> Array:
        if members in (S.Integers, S.Naturals, S.Naturals0):
            value = self(element)
            return 1.0 * ((order(value, np.rint(value)) == 0) & (np.rint(value) >= float(members.inf)))
        return self(members.as_relational(element))

    def _solution(self, matrix: Any, column: Any) -> Array | None:
        """None if a system is singular, or is not written out."""
        matrix, column = (part.definition if isinstance(part, Defined) else part for part in (matrix, column))
        if not (hasattr(matrix, "flat") and hasattr(column, "flat")):
            return None
        entries = np.stack(np.broadcast_arrays(*map(self, [*matrix, *column])), axis=-1)
        size = len(column)
        square = entries[..., :-size].reshape(*entries.shape[:-1], size, size)
        if not np.isfinite(entries).all() or (np.linalg.cond(square) > _WORST_CONDITION).any():
            return None
        return np.linalg.solve(square, entries[..., -size:, None])[..., 0]

    def _determinant(self, matrix: Any) -> Array:
        entries = np.stack(np.broadcast_arrays(*map(self, matrix)), axis=-1)
        square = entries.reshape(*entries.shape[:-1], *matrix.shape)
        return cancelled(np.linalg.det(square), np.linalg.norm(square, axis=-1).prod(axis=-1), entries)

    def _draws(self, sample: Sample) -> dict[str, Array]:
        """Each variable's draws, on an axis in front of all this world's."""
        return {
            name: np.expand_dims(values, tuple(range(1, len(self.shape) + 2 - values.ndim)))
            for name, values in self.drawn[sample].items()
        }

    def _at(self, rows: Array, position: Basic) -> Array:
        place = np.broadcast_to(np.rint(self(position)), self.shape)
        exists = (place >= 1) & (place <= len(rows))
        chosen = np.take_along_axis(rows, np.where(exists, place - 1, 0).astype(int)[None], axis=0)[0]
        return np.where(exists, chosen, np.nan)

    def _statistic(self, statistic: statistics.Statistic) -> Array:
        draws = self._draws(statistic.sample)
        each = self.within(int(statistic.sample.n), {s: draws[name] for name, s in statistic.slots.items()})
        each.outer = self
        self.experiment.count(each.shape)
        rows, *others = (np.broadcast_to(each(body), each.shape) for body in statistic.bodies)
        if isinstance(statistic, statistics.Total):
            return cancelled(rows.sum(axis=0), np.abs(rows).sum(axis=0), rows) * self(statistic.weight)
        if isinstance(statistic, statistics.SampleProduct):
            rounding.watch_product(statistic, product := rows.prod(axis=0), rows)
            return product
        if isinstance(statistic, statistics.Extreme):
            return rows.max(axis=0) if isinstance(statistic, statistics.Greatest) else rows.min(axis=0)
        if isinstance(statistic, statistics.Ranked):
            ranked = self._at(np.sort(rows, axis=0), statistic.rank)
            return np.where(np.isnan(rows).any(axis=0), np.nan, ranked)
        if isinstance(statistic, statistics.AtLeastScore):
            return at_first_least(rows, *others)
        raise NoClosedForm(f"{statistic} cannot be simulated: write it with the sample's sum, max or order")


def _terms(total: Sum) -> list[Basic]:
    """Those of a short sum with fixed limits."""
    (index, low, high), *others = total.limits
    if others or not (low.is_Integer and high.is_Integer and high - low < _MOST_TERMS):
        return []
    return [substitute(total.function, {index: S(place)}) for place in range(low, high + 1)]


def _is_in_range(value: Expr, law: Any) -> bool:
    low, high = law.extent
    return (value < low) is not S.true and (value > high) is not S.true


def _is_given_outright(question: Binder) -> bool:
    pinned = _pinned(question)
    return all(isinstance(known, Known) and known.bound in pinned for known in question.given)


def _pinned(question: Binder) -> dict[Basic, Basic]:
    """The given variables and samples, if nothing that they depend on is left to draw."""
    given = {
        known.bound: known.value
        for known in question.given
        if isinstance(known, Known) and isinstance(known.bound, (RandomVariable, Sample))
    }
    events = (event for condition in question.given for event in And.make_args(condition))
    for equation in (event for event in events if isinstance(event, Eq)):
        for variable, value in (equation.args, equation.args[::-1]):
            # Waiting for this value would take for ever.
            if isinstance(variable, RandomVariable) and variable.source.law.is_continuous and value.is_number:
                is_possible = question.binds(variable.source) and _is_in_range(value, variable.source.law)
                given |= {variable: value} if is_possible else {}
    needed = [source for source in lineage(*given) if question.binds(source)]
    parts = (
        part for source in needed for part in (source.variables if isinstance(source, Seal) else [source])
    )
    return given if all(part in given for part in parts) else {}
