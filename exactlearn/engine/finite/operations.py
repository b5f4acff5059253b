"""Each operation of an expression, on whole columns: by NumPy where the values are rational."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from math import lcm, prod
from typing import Any

import numpy as np
import sympy
from sympy import Basic, S, Tuple
from sympy.core.relational import Relational

from exactlearn import decide
from exactlearn.decide.logic import COMPARISONS
from exactlearn.errors import ExactLearnError, InvalidModel, NoClosedForm, Undefined
from exactlearn.limits.budget import check_bits, check_table
from exactlearn.model.branching import Branching, Cases, Choice, Indicator, Maximum, Minimum, Select
from exactlearn.model.extended_reals import is_undefined, rebuilt

from .columns import (
    Array,
    Column,
    Flags,
    Gap,
    Scaled,
    Value,
    apply,
    choose,
    constant,
    first_gap,
    multiply,
    wide_enough,
)


def operands(expr: Basic) -> Sequence[Basic]:
    """The expressions whose columns `operate` needs."""
    if isinstance(expr, Branching):
        return [part for arg in expr.args for part in (arg if isinstance(arg, Tuple) else [arg])]
    return expr.args


def operate(expr: Basic, columns: Sequence[Column]) -> Column:
    """The column of the expression, from those of its operands."""
    if isinstance(expr, Branching):
        result = _branch(expr, columns)
    elif all(isinstance(column, Scaled) for column in columns):
        result = _arithmetic(expr, columns)  # type: ignore[arg-type]
    elif all(isinstance(column, Flags) for column in columns):
        result = _logic(expr, [column.numbers for column in columns])
    else:
        result = None
    return apply(lambda *values: _one_value(expr, values), columns) if result is None else result


def guard(columns: Sequence[Column]) -> Column:
    """A value times an indicator, whose 0 outweighs an undefined or infinite value."""
    indicator, value = columns
    if isinstance(indicator, Scaled):
        return choose(indicator.numbers, [constant(S.Zero, len(indicator.numbers)), value])

    def times(factor: Value, number: Value) -> Value:
        if factor is S.Zero or isinstance(factor, Gap):
            return factor
        return number if isinstance(number, Gap) else factor * number

    return apply(times, columns)


def all_held(columns: Sequence[Column]) -> Column:
    """A product of indicators, in which a 0 outweighs one that is undefined."""
    if all(isinstance(column, Scaled) for column in columns):
        return Scaled(reduce(multiply, (column.numbers for column in columns)))

    def times(*factors: Value) -> Value:
        if any(factor is S.Zero for factor in factors):
            return S.Zero
        return first_gap(factors) or sympy.Mul(*factors)

    return apply(times, columns)


def _aligned(columns: Sequence[Scaled]) -> tuple[list[Array], int]:
    denominator = lcm(*(column.denominator for column in columns))
    return [column.over(denominator) for column in columns], denominator


def add(columns: Sequence[Scaled]) -> Scaled:
    (first, *rest), denominator = _aligned(columns)
    if first.dtype != object:
        first = wide_enough(first, sum(c.bound * (denominator // c.denominator) for c in columns))
    return Scaled(reduce(operator.add, rest, first), denominator)


def _arithmetic(expr: Basic, columns: Sequence[Scaled]) -> Column | None:
    first = columns[0]
    if isinstance(expr, sympy.Add):
        return add(columns)
    if isinstance(expr, sympy.Mul):
        return Scaled(reduce(multiply, (c.numbers for c in columns)), prod(c.denominator for c in columns))
    if isinstance(expr, sympy.Pow) and expr.exp.is_Integer and expr.exp > 0:
        power = expr.exp.p
        bits = power * (max(first.bound, first.denominator) - 1).bit_length()
        check_bits(bits, "a power")
        check_table(len(first.numbers), bits)
        return Scaled(wide_enough(first.numbers, first.bound**power) ** power, first.denominator**power)
    if isinstance(expr, sympy.Abs):
        return Scaled(abs(first.numbers), first.denominator)
    if isinstance(expr, Minimum):
        numbers, denominator = _aligned(columns)
        return Scaled(reduce(np.maximum if isinstance(expr, Maximum) else np.minimum, numbers), denominator)
    if isinstance(expr, Relational):
        return Flags(COMPARISONS[expr.rel_op](*_aligned(columns)[0]))
    return None


def _logic(expr: Basic, flags: Sequence[Array]) -> Column | None:
    if isinstance(expr, Indicator):
        return Scaled(flags[0].astype(np.int64))
    if isinstance(expr, (sympy.And, sympy.Or)):
        return Flags(reduce(operator.and_ if isinstance(expr, sympy.And) else operator.or_, flags))
    return Flags(~flags[0]) if isinstance(expr, sympy.Not) else None


def _first_true(flags: Sequence[Array]) -> Array:
    """In each row, the position of the first flag that is set; past the end if none is."""
    positions = np.full(len(flags[0]), len(flags))
    for position in reversed(range(len(flags))):
        positions[flags[position]] = position
    return positions


def _branch(expr: Branching, columns: Sequence[Any]) -> Column | None:
    deciders, options = columns[: -len(expr.options)], columns[-len(expr.options) :]
    if isinstance(expr, Cases) and all(isinstance(column, Flags) for column in deciders):
        positions = _first_true([column.numbers for column in deciders])
    elif not all(isinstance(column, Scaled) for column in deciders):
        return None
    elif isinstance(expr, Choice):
        scores = _aligned(deciders)[0]
        least = reduce(np.minimum, scores)
        positions = _first_true([score == least for score in scores])
    else:
        index, *keys = _aligned(deciders)[0]
        positions = _first_true([index == key for key in keys])
    (unmatched,) = np.nonzero(positions == len(options))
    if len(unmatched):
        stray = isinstance(expr, Select) and Select.stray(deciders[0].at(unmatched[0]), expr.args[1])
        options = [*options, constant(Gap(InvalidModel(stray) if stray else _missing(expr)), len(positions))]
    return choose(positions, options)


def _missing(expr: Basic) -> Undefined:
    subject = "the value of a function or loss" if expr is S.NaN else expr
    return Undefined(
        f"{subject} does not exist at an outcome that has positive probability: "
        "exclude that outcome with given=, or cover it with a Piecewise"
    )


def attempt(expr: Basic, work: Callable[[], Basic]) -> Value:
    """The value that the work gives for the expression, or the reason why there is none."""
    try:
        value = work()
    except (InvalidModel, Undefined) as error:
        return Gap(error)
    except (ZeroDivisionError, TypeError, ValueError):  # SymPy's ways to refuse Mod(1, 0) and the like
        return Gap(_missing(expr))
    return Gap(_missing(expr)) if is_undefined(value) else value


def _one_value(expr: Basic, values: Sequence[Value]) -> Value:
    if isinstance(expr, Branching):
        return _one_branch(expr, values)
    if isinstance(expr, (sympy.And, sympy.Or)) and any(value is expr.zero for value in values):
        return expr.zero
    if gap := first_gap(values):
        return gap
    if isinstance(expr, Relational):
        return _compare(expr, *values)
    return attempt(expr, lambda: rebuilt(expr, list(values)))


def _compare(relation: Relational, left: Any, right: Any) -> Value:
    if isinstance(left, Tuple) or isinstance(right, Tuple):
        return attempt(relation, lambda: relation.func(left, right))
    difference = S.Zero if left == right else left - right
    if not difference.is_number:
        return attempt(relation, lambda: relation.func(left, right))
    order = decide.sign(difference)
    if order is None:
        return Gap(NoClosedForm(f"cannot tell whether {left} equals {right}: simplify them first"))
    return S.true if COMPARISONS[relation.rel_op](order, 0) else S.false


def _one_branch(expr: Branching, values: Sequence[Value]) -> Value:
    count = len(expr.options)
    deciders, options = values[:-count], values[-count:]
    for decider in deciders:
        if isinstance(decider, Gap):
            return decider
        if isinstance(expr, Cases) and decider is S.true:
            break
    # An option that is a gap goes in as a marker, so that its own reason survives if it is the one chosen.
    gaps = {sympy.Dummy(): option for option in options if isinstance(option, Gap)}
    markers = iter(gaps)
    filled = Tuple(*(next(markers) if isinstance(option, Gap) else option for option in options))
    known = [S.false if isinstance(decider, Gap) else decider for decider in deciders]
    head = (known[0], Tuple(*known[1:])) if isinstance(expr, Select) else (Tuple(*known),)
    value = attempt(expr, lambda: expr.assemble(*head, filled))
    if isinstance(value, Gap) or not gaps:
        return value
    return gaps[value] if value in gaps else value.xreplace(dict.fromkeys(gaps, S.NaN))


def first_error(column: Column) -> ExactLearnError | None:
    """The reason why some row has no value, if one has none."""
    if isinstance(column, (Scaled, Flags)):
        return None
    gap = first_gap(column.values[code] for code in np.unique(column.numbers))
    return gap.error if gap else None
