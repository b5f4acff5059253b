"""Piecewise linear functions of a sample's sums, compiled into a few passes over short integers."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from math import lcm
from typing import Any

import numpy as np
from flint import fmpq
from sympy import Abs, And, Basic, Not, Or, S
from sympy.core.relational import Relational

from exactlearn.decide.logic import COMPARISONS
from exactlearn.model.branching import Cases, Choice, Indicator, Maximum, Minimum
from exactlearn.numbers.rationals import to_fmpq

from .columns import INT64_SAFE, Array, Scaled, narrowest, objects

Forms = Callable[[int], Array]  # the values of a linear form, by its position


class NotPiecewiseLinear(Exception):
    """Or its values are too long for machine integers."""


@dataclass(frozen=True)
class Pass:
    run: Callable[[Forms], Any]
    bound: int


def _kind(bound: int) -> np.dtype[Any]:
    if bound >= INT64_SAFE:
        raise NotPiecewiseLinear
    return narrowest(bound)


def _combined(function: np.ufunc, parts: Sequence[Pass], bound: int) -> Pass:
    kind = _kind(bound)
    return Pass(lambda at: reduce(lambda a, b: function(a, b, dtype=kind), (p.run(at) for p in parts)), bound)


def _where(flags: Array, value: Array, otherwise: Array, kind: np.dtype[Any]) -> Array:
    # Far quicker than np.where. A difference that wraps round wraps back in the sum.
    change = np.multiply(flags.view(np.int8), np.subtract(value, otherwise, dtype=kind), dtype=kind)
    return np.add(otherwise, change, dtype=kind)


class Kinked:
    """`values` gives the function times `unit`. A form is what a draw of each atom adds, then a constant."""

    def __init__(self, expr: Basic, sums: Mapping[Basic, Scaled], atoms: int, draws: int) -> None:
        self.draws, self.zeros = draws, [fmpq()] * atoms
        self.lines: dict[Basic, Array | None] = {
            leaf: objects([*(fmpq(number, column.denominator) for number in column.numbers.tolist()), fmpq()])
            for leaf, column in sums.items()
        }
        self.forms: list[list[int]] = []
        self.unit = self._unit(expr)
        self.values = self._number(expr, fmpq(self.unit))

    def _line(self, expr: Basic) -> Array | None:
        if expr not in self.lines:
            line = objects([*self.zeros, to_fmpq(expr)]) if expr.is_Rational else None
            if expr.is_Add and all(self._line(arg) is not None for arg in expr.args):
                line = np.array([self.lines[arg] for arg in expr.args]).sum(axis=0)
            elif _is_multiple(expr) and (core := self._line(expr.args[1])) is not None:
                line = core * to_fmpq(expr.args[0])
            self.lines[expr] = line
        return self.lines[expr]

    def _unit(self, *exprs: Basic) -> int:
        """A multiplier that makes all their values whole."""
        units = []
        for expr in exprs:
            if (line := self._line(expr)) is not None:
                units += [int(entry.q) for entry in line]
            elif _is_multiple(expr):
                units.append(expr.args[0].q * self._unit(expr.args[1]))
            elif isinstance(expr, (Choice, Cases)):
                units.append(self._unit(*expr.options))
            elif expr.is_Add or isinstance(expr, (Abs, Minimum)):
                units.append(self._unit(*expr.args))
            elif not isinstance(expr, Indicator):
                raise NotPiecewiseLinear
        return lcm(*units)

    def _form(self, line: Array) -> Pass:
        *moves, start = form = [int(entry.p) for entry in line]
        bound = self.draws * max(map(abs, moves)) + abs(start)
        constant = _kind(bound).type(start)
        if not any(moves):
            return Pass(lambda at: constant, bound)
        position = len(self.forms)
        self.forms.append(form)
        return Pass(lambda at: at(position), bound)

    def _number(self, expr: Basic, factor: fmpq) -> Pass:
        """The expression times a multiple of its unit."""
        if (line := self._line(expr)) is not None:
            return self._form(line * factor)
        if _is_multiple(expr):
            return self._number(expr.args[1], factor * to_fmpq(expr.args[0]))
        if isinstance(expr, Indicator):
            flags, size = self._event(expr.args[0]), int(factor.p)
            kind = _kind(abs(size))
            return Pass(lambda at: np.multiply(flags(at).view(np.int8), size, dtype=kind), abs(size))
        if isinstance(expr, (Choice, Cases)):
            options = [self._number(option, factor) for option in expr.options]
            choose = self._choice if isinstance(expr, Choice) else self._cases
            return choose(expr.args[0].args, options, max(option.bound for option in options))
        parts = [self._number(arg, factor) for arg in expr.args]
        if expr.is_Add:
            return _combined(np.add, parts, sum(part.bound for part in parts))
        if isinstance(expr, Abs):
            (inner,) = parts
            return Pass(lambda at: abs(inner.run(at)) if factor > 0 else -abs(inner.run(at)), inner.bound)
        extreme = np.maximum if isinstance(expr, Maximum) == (factor > 0) else np.minimum
        return _combined(extreme, parts, max(part.bound for part in parts))

    def _compared(self, exprs: Sequence[Basic]) -> list[Pass]:
        """Numbers in the same order as the expressions: if all are linear, less the first."""
        unit = fmpq(self._unit(*exprs))
        lines = [line for line in map(self._line, exprs) if line is not None]
        if len(lines) == len(exprs):
            return [self._form((line - lines[0]) * unit) for line in lines]
        return [self._number(expr, unit) for expr in exprs]

    def _choice(self, exprs: Sequence[Basic], options: Sequence[Pass], bound: int) -> Pass:
        scores, kind = self._compared(exprs), _kind(bound)

        def run(at: Forms) -> Array:
            least, value = scores[0].run(at), options[0].run(at)
            for score, option in zip(scores[1:], options[1:], strict=True):
                rival = score.run(at)
                least, value = np.minimum(least, rival), _where(rival < least, option.run(at), value, kind)
            return value

        return Pass(run, bound)

    def _cases(self, exprs: Sequence[Basic], options: Sequence[Pass], bound: int) -> Pass:
        if exprs[-1] is not S.true:
            raise NotPiecewiseLinear
        cases, kind = list(zip(map(self._event, exprs[:-1]), options, strict=False)), _kind(bound)

        def run(at: Forms) -> Array:
            value = options[-1].run(at)
            for event, option in reversed(cases):
                value = _where(event(at), option.run(at), value, kind)
            return value

        return Pass(run, bound)

    def _event(self, event: Basic) -> Callable[[Forms], Array]:
        if isinstance(event, Relational):
            (left, right), compare = self._compared(event.args), COMPARISONS[event.rel_op]
            return lambda at: compare(left.run(at), right.run(at))
        if not isinstance(event, (And, Or, Not)):
            raise NotPiecewiseLinear
        parts = [self._event(arg) for arg in event.args]
        if isinstance(event, Not):
            return lambda at: ~parts[0](at)
        join = np.logical_and if isinstance(event, And) else np.logical_or
        return lambda at: reduce(join, (part(at) for part in parts))


def _is_multiple(expr: Basic) -> bool:
    return bool(expr.is_Mul and len(expr.args) == 2 and expr.args[0].is_Rational)
