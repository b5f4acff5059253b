"""The values that an expression takes over the rows of a table, held exactly."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from math import lcm
from typing import Any, TypeAlias

import numpy as np
from sympy import Basic, Rational, S

from exactlearn.errors import ExactLearnError
from exactlearn.limits.budget import SYMBOLIC_VALUES, check_count
from exactlearn.limits.guard import paced

Array = np.ndarray
INT64_SAFE = 2**62
_COMMON_DENOMINATOR_BITS = 20_000
_STACKED = 20_000  # values of all options, few enough to copy


class Gap:
    """In place of a value that does not exist. It is an error only if it reaches the answer."""

    def __init__(self, error: ExactLearnError) -> None:
        self.error = error


Value: TypeAlias = Basic | Gap


def first_gap(values: Iterable[Value]) -> Gap | None:
    return next((value for value in values if isinstance(value, Gap)), None)


def objects(items: Iterable[Any]) -> Array:
    return np.fromiter(items, dtype=object)


def integers(numbers: Sequence[int]) -> Array:
    """An array of machine integers if they are small enough, else of Python's."""
    small = not numbers or (max(numbers) < INT64_SAFE and min(numbers) > -INT64_SAFE)
    return np.array(numbers, dtype=np.int64) if small else objects(numbers)


def magnitude(numbers: Array) -> int:
    return int(max(numbers.max(), -numbers.min())) if len(numbers) else 0


def wide_enough(numbers: Array, bound: int) -> Array:
    """The array in a type that can hold results up to the bound."""
    return numbers if bound < INT64_SAFE or numbers.dtype == object else numbers.astype(object)


def narrowest(bound: int) -> np.dtype[Any]:
    """The shortest signed type that holds numbers up to the bound."""
    return np.min_scalar_type(-bound - 1)


def multiply(first: Array, second: Array) -> Array:
    if first.dtype == object or second.dtype == object:
        return first * second
    return wide_enough(first, magnitude(first) * magnitude(second)) * second


def scale(numbers: Array, factor: int) -> Array:
    if factor == 1:
        return numbers
    bound = INT64_SAFE if numbers.dtype == object else max(1, magnitude(numbers)) * abs(factor)
    return wide_enough(numbers, bound) * factor


class Scaled:
    """Rational values: integers over one denominator."""

    def __init__(self, numbers: Array, denominator: int = 1) -> None:
        self.numbers = numbers
        self.denominator = denominator

    @cached_property
    def bound(self) -> int:
        return magnitude(self.numbers)

    def over(self, denominator: int) -> Array:
        """The numerators over a multiple of the denominator."""
        return scale(self.numbers, denominator // self.denominator)

    def take(self, rows: Array) -> Scaled:
        return Scaled(self.numbers[rows], self.denominator)

    def at(self, row: int) -> Basic:
        return Rational(int(self.numbers[row]), self.denominator)


class Flags:
    """Whether an event holds."""

    def __init__(self, numbers: Array) -> None:
        self.numbers = numbers

    def take(self, rows: Array) -> Flags:
        return Flags(self.numbers[rows])

    def at(self, row: int) -> Basic:
        return S.true if self.numbers[row] else S.false


class Coded:
    """Any other values: positions in a list of distinct SymPy objects."""

    def __init__(self, numbers: Array, values: Sequence[Value]) -> None:
        self.numbers = numbers
        self.values = values

    def take(self, rows: Array) -> Coded:
        return Coded(self.numbers[rows], self.values)

    def at(self, row: int) -> Value:
        return self.values[self.numbers[row]]


Column = Scaled | Flags | Coded


def column_of(values: Sequence[Any]) -> Column:
    """The values, in the plainest kind of column that holds them."""
    if all(isinstance(value, Rational) for value in values):
        denominator = 1
        for divisor in {value.q for value in values}:
            denominator = lcm(denominator, divisor)
            if (
                len(values) > 100
                and denominator.bit_length() > _COMMON_DENOMINATOR_BITS + divisor.bit_length()
            ):
                break
        else:
            return Scaled(integers([value.p * (denominator // value.q) for value in values]), denominator)
    if all(value is S.true or value is S.false for value in values):
        return Flags(np.array([value is S.true for value in values]))
    codes: dict[Value, int] = {}
    numbers = [codes.setdefault(value, len(codes)) for value in values]
    return Coded(np.array(numbers), list(codes))


def constant(value: Value, rows: int) -> Column:
    if isinstance(value, Rational):
        dtype = np.int64 if abs(value.p) < INT64_SAFE else object
        column = Scaled(np.full(rows, value.p, dtype=dtype), value.q)
        column.bound = abs(value.p)
        return column
    return column_of([value]).take(np.zeros(rows, dtype=np.int64))


def _ranks(numbers: Array) -> tuple[Array, int]:
    """Small nonnegative integers in the same order as the numbers, and a bound on them."""
    if numbers.dtype == object:
        rank = {number: place for place, number in enumerate(sorted(set(numbers)))}
        return np.fromiter(map(rank.__getitem__, numbers), dtype=np.int64), len(rank)
    low, high = int(numbers.min()), int(numbers.max())
    if high - low < 2**31:
        return numbers.astype(np.int64, copy=False) - low, high - low + 1
    distinct, ranks = np.unique(numbers, return_inverse=True)
    return ranks, len(distinct)


def groups(columns: Iterable[Column], rows: int) -> tuple[Array, Array]:
    """One row for each distinct combination of values, in increasing order, and each row's group."""
    key, span = np.zeros(rows, dtype=np.int64), 1
    for column in columns:
        ranks, size = _ranks(column.numbers)
        if span * size >= INT64_SAFE:
            distinct, key = np.unique(key, return_inverse=True)
            span = len(distinct)
        key, span = key * size + ranks, span * size
    if span > 4 * rows:
        _, first, group = np.unique(key, return_index=True, return_inverse=True)
        return first, group
    holder = np.full(span, -1)
    holder[key] = np.arange(rows)
    used = holder >= 0
    return holder[used], (np.cumsum(used) - 1)[key]


def apply(function: Callable[..., Value], columns: Sequence[Column]) -> Column:
    """A function of SymPy values, worked out once for each distinct combination of arguments."""
    first, group = groups(columns, len(columns[0].numbers))
    check_count(len(first), SYMBOLIC_VALUES, "different values worked out symbolically")
    rows = paced(first, "values worked out symbolically")
    return column_of([function(*(column.at(row) for column in columns)) for row in rows]).take(group)


def concatenate(columns: Sequence[Column]) -> Column:
    if all(isinstance(column, Flags) for column in columns):
        return Flags(np.concatenate([column.numbers for column in columns]))
    scaled = [column for column in columns if isinstance(column, Scaled)]
    if len(scaled) == len(columns):
        denominator = lcm(*(column.denominator for column in scaled))
        return Scaled(np.concatenate([column.over(denominator) for column in scaled]), denominator)
    values: list[Value] = []
    places = []
    for column in columns:
        first, group = groups([column], len(column.numbers))
        places.append(group + len(values))
        values.extend(column.at(row) for row in first)
    return column_of(values).take(np.concatenate(places))


def choose(positions: Array, options: Sequence[Column]) -> Column:
    """In each row, the value of the option at that row's position."""
    scaled = [option for option in options if isinstance(option, Scaled)]
    if len(scaled) == len(options) and len(options) * len(positions) <= _STACKED:
        denominator = lcm(*(option.denominator for option in scaled))
        stack = np.array([option.over(denominator) for option in scaled])
        return Scaled(stack[positions, np.arange(len(positions))], denominator)
    rows = [np.flatnonzero(positions == position) for position in range(len(options))]
    chosen = concatenate([option.take(mine) for option, mine in zip(options, rows, strict=True) if len(mine)])
    place = np.empty(len(positions), dtype=np.int64)
    place[np.concatenate(rows)] = np.arange(len(positions))
    return chosen.take(place)
