"""Expressions compiled once into operations on columns, each due as soon as its inputs exist."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from math import inf

from sympy import Add, And, Basic, Mul, Or, S
from sympy.concrete.expr_with_limits import ExprWithLimits

from exactlearn.model.branching import Indicator, Minimum
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.scope import Source, substitute
from exactlearn.model.statistics import OfSample

from .columns import Column, Value, apply, constant, first_gap
from .operations import all_held, attempt, guard, operands, operate

_ASSOCIATIVE = (Add, Mul, And, Or, Minimum)
_CONSTANT = -1
_SHORT = 1_000  # rows, in a constant column that is worth keeping


@dataclass(eq=False)
class Operation:
    """How to get one column. An input has no function, and its expression is its key."""

    expr: Basic
    stage: int
    function: Callable[[Sequence[Column]], Column] | None = None
    inputs: Sequence[Operation] = ()
    needed_until: float = 0

    @property
    def key(self) -> Hashable:
        return self if self.function else self.expr


def occurrences(expr: Basic, wanted: Container[Basic]) -> Iterator[Basic]:
    """The outermost wanted subexpressions, from left to right."""
    if expr in wanted:
        yield expr
    elif not isinstance(expr, Source):
        for arg in expr.args:
            yield from occurrences(arg, wanted)


def _fill(expr: Basic, leaves: Sequence[Basic], columns: Sequence[Column]) -> Column:
    def value(*values: Value) -> Value:
        return first_gap(values) or attempt(
            expr, lambda: substitute(expr, dict(zip(leaves, values, strict=True)))
        )

    return apply(value, columns)


class Program:
    """Long sums, products and maxima are accumulated stage by stage, so that inputs can be forgotten."""

    def __init__(self, exprs: Sequence[Basic], stages: Mapping[Basic, int]) -> None:
        self.inputs = {leaf: Operation(leaf, stage) for leaf, stage in stages.items()}
        self.compiled = dict(self.inputs)
        self.due: dict[int, list[Operation]] = defaultdict(list)
        self.outputs = [self._compile(expr) for expr in exprs]
        for output in self.outputs:
            output.needed_until = inf

    def keep(self, leaf: Basic, until: int) -> None:
        self.inputs[leaf].needed_until = max(self.inputs[leaf].needed_until, until)

    def carried_past(self, stage: int) -> int:
        """How many columns are still needed after the stage, at most."""
        operations = [*self.inputs.values(), *(each for due in self.due.values() for each in due)]
        return sum(each.stage <= stage < each.needed_until for each in operations)

    def _emit(self, expr: Basic, function: Callable[..., Column], inputs: Sequence[Operation]) -> Operation:
        operation = Operation(expr, max(source.stage for source in inputs), function, inputs)
        for source in inputs:
            source.needed_until = max(source.needed_until, operation.stage)
        self.due[operation.stage].append(operation)
        return operation

    def _compile(self, expr: Basic) -> Operation:
        if expr not in self.compiled:
            self.compiled[expr] = self._translate(expr)
        return self.compiled[expr]

    def _translate(self, expr: Basic) -> Operation:
        if not expr.args or next(occurrences(expr, self.inputs), None) is None:
            return Operation(expr, _CONSTANT)
        if isinstance(expr, (OfSample, ExprWithLimits)):
            leaves = list(dict.fromkeys(occurrences(expr, self.inputs)))
            return self._emit(expr, partial(_fill, expr, leaves), [self.inputs[leaf] for leaf in leaves])
        inputs = [self._compile(operand) for operand in operands(expr)]
        if not isinstance(expr, _ASSOCIATIVE):
            return self._emit(expr, partial(operate, expr), inputs)
        guards = [each for each in inputs if isinstance(expr, Mul) and isinstance(each.expr, Indicator)]
        if not guards:
            return self._accumulate(expr, inputs, partial(operate, expr))
        held = self._accumulate(expr, guards, all_held)
        if len(guards) == len(inputs):
            return held
        rest = self._accumulate(expr, [each for each in inputs if each not in guards], partial(operate, expr))
        return self._emit(expr, guard, [held, rest])

    def _accumulate(self, expr: Basic, inputs: Sequence[Operation], join: Callable[..., Column]) -> Operation:
        varying = sorted((each for each in inputs if each.stage != _CONSTANT), key=lambda each: each.stage)
        so_far = [each for each in inputs if each.stage == _CONSTANT]
        if not varying:
            return Operation(expr.func(*(each.expr for each in so_far)), _CONSTANT)
        for _, arrivals in groupby(varying, key=lambda each: each.stage):
            so_far += arrivals
            if len(so_far) > 1:
                so_far = [self._emit(expr, join, so_far)]
        return so_far[0]

    @staticmethod
    def column(operation: Operation, columns: Mapping[Hashable, Column], rows: int) -> Column:
        if operation.stage != _CONSTANT:
            return columns[operation.key]
        expr = operation.expr
        return constant(attempt(expr, lambda: S.NaN) if is_undefined(expr) else expr, rows)

    def run(self, stage: int, present: Mapping[Hashable, Column], rows: int) -> dict[Hashable, Column]:
        """Carries out what is due at the stage, and gives the columns that later stages need."""
        columns = dict(present)
        constants: dict[Operation, Column] = {}
        for operation in self.due[stage]:
            assert operation.function
            for each in operation.inputs:
                if each.stage == _CONSTANT and each not in constants and rows <= _SHORT:
                    constants[each] = self.column(each, columns, rows)
            inputs = [constants.get(each) or self.column(each, columns, rows) for each in operation.inputs]
            columns[operation] = operation.function(inputs)
        owners = ((key if isinstance(key, Operation) else self.inputs.get(key)) for key in columns)
        return {owner.key: columns[owner.key] for owner in owners if owner and owner.needed_until > stage}


def evaluated(exprs: Sequence[Basic], leaves: Mapping[Basic, Column], rows: int) -> list[Column]:
    """The columns of expressions whose leaves are all at hand."""
    program = Program(exprs, dict.fromkeys(leaves, 0))
    columns = program.run(0, leaves, rows)
    return [program.column(output, columns, rows) for output in program.outputs]
