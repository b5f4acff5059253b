"""A finite law as columns of values with integer weights over one denominator.

A symbolic mass such as p^2 (1 - p)/3 is the weight 1/3 and two more integer columns, for the exponents
of p and of 1 - p. Exponents add when masses multiply, so they are statistics like any other.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import lcm
from typing import Any

import numpy as np
from sympy import Add, Basic, Expr, Mul, Rational, S

from exactlearn.limits.budget import SYMBOLIC_VALUES, check_count, check_table
from exactlearn.model.branching import Cases
from exactlearn.numbers.polynomials import expand_sum
from exactlearn.numbers.rationals import ratio

from .columns import (
    Array,
    Column,
    Scaled,
    column_of,
    concatenate,
    groups,
    integers,
    magnitude,
    multiply,
    scale,
    wide_enough,
)
from .operations import add, first_error


@dataclass(frozen=True)
class Exponent:
    """The key of the column that holds the power of a symbolic factor of the masses."""

    base: Expr


def _factorise(mass: Expr) -> tuple[Rational, Mapping[Expr, int]]:
    if mass.is_Rational:
        return mass, {}
    coefficient, powers = S.One, Counter[Expr]()
    for factor in Mul.make_args(mass):
        base, power = (
            factor.args if factor.is_Pow and factor.exp.is_Integer and factor.exp > 0 else (factor, 1)
        )
        content, base = (base, S.One) if base.is_Rational else base.primitive()
        coefficient *= content**power
        if base is not S.One:
            powers[base] += int(power)
    return coefficient, powers


def _sum_by_group(numbers: Array, group: Array, count: int) -> Array:
    if numbers.dtype != object:
        numbers = wide_enough(numbers, magnitude(numbers) * len(numbers))
    sums = np.zeros(count, dtype=numbers.dtype)
    np.add.at(sums, group, numbers)
    return sums


@dataclass(frozen=True)
class Table:
    columns: Mapping[Any, Any]
    weights: Array
    denominator: int

    @staticmethod
    def certain() -> Table:
        return Table({}, np.ones(1, dtype=np.int64), 1)

    @staticmethod
    def weighted(masses: Sequence[Expr]) -> Table:
        """Rows with these masses, and no values yet."""
        coefficients, powers = zip(*map(_factorise, masses), strict=True)
        denominator = lcm(*{coefficient.q for coefficient in coefficients})
        bases = dict.fromkeys(base for row in powers for base in row)
        columns = {Exponent(base): Scaled(integers([row.get(base, 0) for row in powers])) for base in bases}
        return Table(columns, integers([c.p * (denominator // c.q) for c in coefficients]), denominator)

    @staticmethod
    def listing(keys: Sequence[Hashable], atoms: Sequence[tuple[Basic, Expr]]) -> Table:
        """The table of a law's atoms, with one key for each coordinate."""
        values = [value for value, _ in atoms]
        coordinates = [values] if len(keys) == 1 else zip(*values, strict=True)
        columns = dict(zip(keys, map(column_of, coordinates), strict=True))
        return Table.weighted([mass for _, mass in atoms]).with_columns(columns)

    @staticmethod
    def stacked(tables: Sequence[Table]) -> Table:
        """All the rows of the tables."""
        keys = dict.fromkeys(key for table in tables for key in table.columns)
        columns = {key: concatenate([table.column(key) for table in tables]) for key in keys}
        denominator = lcm(*(table.denominator for table in tables))
        weights = np.concatenate([scale(t.weights, denominator // t.denominator) for t in tables])
        return Table(columns, weights, denominator)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def exponents(self) -> list[Exponent]:
        return [key for key in self.columns if isinstance(key, Exponent)]

    def column(self, key: Hashable) -> Any:
        """The column under the key; zeros if there is none."""
        return self.columns[key] if key in self.columns else Scaled(np.zeros(len(self), dtype=np.int64))

    def with_columns(self, columns: Mapping[Any, Column]) -> Table:
        """The same rows and masses, with these values in place of the present ones."""
        kept = {key: self.columns[key] for key in self.exponents}
        return Table({**columns, **kept}, self.weights, self.denominator)

    def take(self, rows: Array) -> Table:
        columns = {key: column.take(rows) for key, column in self.columns.items()}
        return Table(columns, self.weights[rows], self.denominator)

    def merged(self) -> Table:
        """One row for each distinct combination of values."""
        first, group = groups(self.columns.values(), len(self))
        if len(first) == len(self):
            return self.take(first)
        columns = {key: column.take(first) for key, column in self.columns.items()}
        return Table(columns, _sum_by_group(self.weights, group, len(first)), self.denominator)

    def beside(self, other: Table) -> Table:
        """Row by row, the values of both tables and the product of their masses."""
        columns = {**self.columns, **other.columns}
        for key in set(self.exponents).intersection(other.exponents):
            columns[key] = add([self.columns[key], other.columns[key]])
        return Table(columns, multiply(self.weights, other.weights), self.denominator * other.denominator)

    def followed_by(self, other: Table, starts: Array, counts: Array) -> Table:
        """Each row beside each of its own run of rows of the other table."""
        rows = int(counts.sum())
        check_table(rows, (self.denominator * other.denominator).bit_length() + 64 * len(self.columns))
        mine = np.repeat(np.arange(len(self)), counts)
        theirs = np.arange(rows) + np.repeat(starts - (np.cumsum(counts) - counts), counts)
        return self.take(mine).beside(other.take(theirs))

    def times(self, other: Table) -> Table:
        """The joint table of two independent ones."""
        if len(self) == 1 and not self.columns and self.weights[0] == self.denominator:
            return other
        return self.followed_by(other, np.zeros(len(self), dtype=np.int64), np.full(len(self), len(other)))

    def reweighted(self, key: Hashable) -> Table:
        """The masses times the column under the key, which is dropped, as are rows left without mass."""
        column = self.defined(key)
        first, group = groups([column], len(self))
        factors = Table.weighted([column.at(row) for row in first]).take(group)
        rest = self.with_columns({other: c for other, c in self.columns.items() if other != key})
        return rest.beside(factors).take(np.flatnonzero(factors.weights != 0))

    def defined(self, key: Hashable) -> Any:
        """The column under the key, which must have a value in every row."""
        if error := first_error(self.columns[key]):
            raise error
        return self.columns[key]

    def _totals(self, numerators: Array, group: Array, count: int, denominator: int) -> list[Expr]:
        """For each group, the sum of the numerators times their rows' symbolic factors."""
        if not self.exponents:
            return [ratio(total, denominator) for total in _sum_by_group(numerators, group, count).tolist()]
        powers = [self.columns[key] for key in self.exponents]
        first, monomial = groups([Scaled(group), *powers], len(self))
        check_count(len(first), SYMBOLIC_VALUES, "terms in the parameters")
        terms: list[list[tuple[int, tuple[int, ...]]]] = [[] for _ in range(count)]
        for row, total in zip(first, _sum_by_group(numerators, monomial, len(first)), strict=True):
            terms[group[row]].append((int(total), tuple(int(power.numbers[row]) for power in powers)))
        bases = [key.base for key in self.exponents]
        return [expand_sum(polynomial, bases, denominator) for polynomial in terms]

    def atoms(self, keys: Iterable[Hashable]) -> list[tuple[tuple[Basic, ...], Expr]]:
        """The distinct values under the keys, each with its mass."""
        columns = [self.defined(key) for key in keys]
        first, group = groups(columns, len(self))
        check_count(len(first), SYMBOLIC_VALUES, "values listed with their masses")
        masses = self._totals(self.weights, group, len(first), self.denominator)
        return [(tuple(c.at(row) for c in columns), mass) for row, mass in zip(first, masses, strict=True)]

    def expectation(self, key: Hashable) -> Expr:
        column = self.defined(key)
        if not isinstance(column, Scaled):
            return weighted_sum((value, mass) for (value,), mass in self.atoms([key]))
        one_group = np.zeros(len(self), dtype=np.int64)
        products = multiply(self.weights, column.numbers)
        return self._totals(products, one_group, 1, self.denominator * column.denominator)[0]


def weighted_sum(atoms: Iterable[tuple[Expr, Expr]]) -> Expr:
    """The sum of values times masses, where an infinite value counts only if it has mass."""
    return Add(
        *(
            Cases([(value, mass > 0), (S.Zero, S.true)]) if value.is_infinite else value * mass
            for value, mass in atoms
        )
    )
