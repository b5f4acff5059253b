"""Reads random variables, draws, and the questions about them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import sympy
from sympy import Basic, Tuple
from sympy.core.relational import Relational

from exactlearn.errors import NoClosedForm
from exactlearn.model.branching import Indicator
from exactlearn.model.events import Event
from exactlearn.model.queries import (
    Binder,
    Covariance,
    Expectation,
    MatrixCovariance,
    MatrixExpectation,
    Probability,
    Variance,
)
from exactlearn.model.random_vectors import UnlikeDraw
from exactlearn.model.reading import is_event
from exactlearn.model.scope import lineage, sources
from exactlearn.model.statistics import Draw
from exactlearn.model.variables import RandomVariable

from .expectations import Given
from .read_derivatives import DerivativeReader
from .reader import Scope, is_owner, reads
from .scalars import INDICATOR
from .terms import NONNEGATIVE, POSITIVE, Atom, Kind, Value

_AVERAGES = (Expectation, Probability, Variance, Covariance, MatrixExpectation, MatrixCovariance)


def _laws_of(found: Iterable[Basic]) -> list[Any]:
    return [seal.law for source in found for seal in getattr(source, "seals", [source])]


class VariableReader(DerivativeReader):
    def variable(self, variable: Basic) -> Value:
        if isinstance(variable, Event):
            return self.atom(Kind.VARIABLE, variable, (), None, random=frozenset([variable]), **INDICATOR)
        atom = self.intern(Kind.VARIABLE, variable, (), None, random=frozenset([variable]))
        return self._supported(atom, variable.source.law)

    def _supported(self, atom: Atom, law: Any, scope: Scope | None = None) -> Value:
        """The variable's value, with what its law says of its range."""
        if atom not in self.memos["support"] and law.dimension == 1:
            self.memos["support"][atom] = True
            is_open = law.is_continuous or getattr(getattr(law, "interval", None), "is_open", False)
            for end, side in zip(law.extent, (1, -1), strict=True):
                with suppress(NoClosedForm):
                    gap = (atom.value - self.read(end, scope)) * side
                    self.learn(gap, POSITIVE if is_open else NONNEGATIVE)
        return self.value_of(atom)

    @reads
    def _read_variable(self, expr: RandomVariable | Event, scope: Scope) -> Value:
        return self.variable(expr)

    @reads
    def _read_draw(self, expr: Draw | UnlikeDraw, scope: Scope) -> Value:
        owner, name = expr.args[0], expr.name if isinstance(expr, Draw) else ""

        def build(position: Value) -> Value:
            atom = self.intern(Kind.DRAW, (owner, name), [position], build, random=frozenset([owner]))
            if name:
                law = next(variable for variable in owner.variables if variable.name == name).source.law
                return self.value_of(atom) if sources(law) else self._supported(atom, law)
            law, index, _ = owner.source.law.args
            return self._supported(atom, law, Scope({index: position}, True))

        count = owner.n if name else owner.source.law.args[2]
        return build(self._among(count, self.read(expr.args[1], scope), scope))

    @reads
    def _read_question(self, expr: Binder, scope: Scope) -> Any:
        opened = expr.opened() if isinstance(expr, _AVERAGES) else None
        laws = _laws_of(expr.bound)
        if opened is None:
            return self._opaque(expr, scope)
        if moving := sorted({x for law in laws for x in law.free_symbols if x in scope.values}, key=str):
            with suppress(NoClosedForm):  # a law's parameter is being summed or integrated over
                if len(moving) == 1 and all(self._is_valid(law, moving[0], scope) for law in laws):
                    return self.node(self.closed_form(expr, moving[0]), scope)
            return self._opaque(expr, scope)
        body, items = opened
        events = [item for item in items if is_event(item)]
        given = frozenset(i.args[0] if isinstance(i, Indicator) else i for i in items if not is_event(i))
        if not all(map(is_owner, given)) or (
            Tuple(*events).has(sympy.Eq) and any(x.is_continuous for x in _laws_of(lineage(*events)))
        ):
            return self._opaque(expr, scope)
        weight = Value.product(self.read(event, scope) for event in events)
        chance = self.expect(weight, given)
        if events:
            self._dividing(chance, scope)
        return self._average(
            expr,
            body,
            scope.binding({}, bool(events)),
            partial(self._mean, weight * self.reciprocal(chance), given),
        )

    def _is_valid(self, law: Any, parameter: Basic, scope: Scope) -> bool:
        claims = (claim for claim, _ in law.requirements() if isinstance(claim, (Relational, sympy.And)))
        return all(self.read(claim, scope).constant == 1 for claim in claims if claim.has(parameter))

    def _mean(self, weight: Value, given: Given, item: Any) -> Any:
        return (self.expect if isinstance(item, Value) else self.expect_matrix)(item * weight, given)

    def _average(self, expr: Binder, body: Basic, scope: Scope, mean: Callable[[Any], Any]) -> Any:
        if isinstance(expr, (Expectation, Probability, MatrixExpectation)):
            return mean(self.node(body, scope))
        first, second = (
            self.read_matrix(part, scope) for part in (body if isinstance(body, Tuple) else [body] * 2)
        )
        second = self.transpose(second)
        found = mean(self.multiply(first, second)) - self.multiply(mean(first), mean(second))
        if isinstance(expr, Variance):
            self.learn(self.trace(found), NONNEGATIVE)
        return found if expr.is_Matrix else self.trace(found)
