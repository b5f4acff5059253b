"""Matrix arithmetic that stays in FLINT from the data to the answer, on rationals or on formulas alike."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_poly
from sympy import Expr, ImmutableMatrix, S

from exactlearn.limits.budget import over_budget, raised

from . import matrices
from .packed import Packed, Table, as_rational, from_rational, unpacked
from .polynomials import write_normal
from .quotients import Field, Quotient
from .rationals import from_fmpq, to_fmpq

Grid = Any  # an `fmpq_mat` or a `Formulas`. A 1 by 1 grid serves as a number.

_MOST_PRODUCTS = 3_000_000  # of formulas, in one product of matrices


class Formulas:
    """A matrix of polynomials over one denominator, with the operations of `fmpq_mat`."""

    def __init__(self, field: Field, tops: Sequence[Sequence[fmpq_mpoly]], bottom: fmpq_mpoly) -> None:
        self.field, self.tops, self.bottom = field, tops, bottom

    def nrows(self) -> int:
        return len(self.tops)

    def ncols(self) -> int:
        return len(self.tops[0])

    def transpose(self) -> Formulas:
        return Formulas(self.field, list(zip(*self.tops, strict=True)), self.bottom)

    def scaled(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> Formulas:
        times = self.field.times
        tops = [[times(entry, top) for entry in row] for row in self.tops]
        return Formulas(self.field, tops, times(self.bottom, bottom))

    def __mul__(self, other: Formulas) -> Formulas:
        if (needed := self.nrows() * self.ncols() * other.ncols()) > (limit := raised(_MOST_PRODUCTS)):
            raise over_budget(
                "The matrices are too large to multiply with symbols. Give the symbols numbers.",
                needed,
                limit,
            )
        times, columns = self.field.times, other.transpose().tops
        tops: Any = [[sum(map(times, row, column)) for column in columns] for row in self.tops]
        return Formulas(self.field, tops, times(self.bottom, other.bottom))

    def __add__(self, other: Formulas) -> Formulas:
        extra = self.field.cancel(Quotient(other.bottom, self.bottom))
        first, second = self.scaled(extra.top, extra.top), other.scaled(extra.bottom, extra.bottom)
        pairs = zip(first.tops, second.tops, strict=True)
        tops = [[a + b for a, b in zip(one, two, strict=True)] for one, two in pairs]
        return Formulas(self.field, tops, first.bottom)

    def __sub__(self, other: Formulas) -> Formulas:
        return self + other.scaled(-self.field.one, self.field.one)

    def rational(self) -> fmpq_mat | None:
        if not (self.bottom.is_constant() and all(top.is_constant() for row in self.tops for top in row)):
            return None
        tops = fmpq_mat([[top.leading_coefficient() for top in row] for row in self.tops])
        return tops / self.bottom.leading_coefficient()


class Rationals:
    """What `fmpq_mat` lacks, and the way from SymPy and back."""

    def read(self, table: Table) -> Grid:
        return as_rational(table)

    def number(self, value: Expr) -> Grid:
        return fmpq_mat([[to_fmpq(value)]])

    def write(self, grid: Grid) -> ImmutableMatrix:
        return from_rational(grid)

    def lift(self, matrix: fmpq_mat) -> Grid:
        return matrix

    def rational(self, grid: Grid) -> fmpq_mat | None:
        return grid

    def times(self, number: Grid, grid: Grid) -> Grid:
        return grid * number[0, 0]

    def part(self, grid: Grid, rows: Iterable[int], columns: Sequence[int]) -> Grid:
        return fmpq_mat([[grid[i, j] for j in columns] for i in rows])

    def solve(self, left: Grid, right: Grid) -> Grid:
        """For a matrix known to be invertible."""
        return left.solve(right)

    def solve_shifted(self, matrix: Grid, shift: Grid, right: Grid) -> Grid:
        return self.solve(self.shifted(matrix, shift), right)

    def shifted(self, matrix: Grid, shift: Grid) -> Grid:
        return matrix + self.times(shift, self.identity(matrix.nrows()))

    def identity(self, size: int) -> Grid:
        matrix = fmpq_mat(size, size)
        for i in range(size):
            matrix[i, i] = 1
        return self.lift(matrix)

    def filled(self, rows: int, columns: int, value: Expr = S.One) -> Grid:
        return self.lift(fmpq_mat(rows, columns, [to_fmpq(value)] * (rows * columns)))

    def row(self, grid: Grid, index: int) -> Grid:
        return self.part(grid, [index], range(grid.ncols()))

    def diagonal(self, left: Grid, right: Grid) -> list[Grid]:
        """That of the product."""
        columns = right.transpose()
        return [self.row(left, i) * self.row(columns, i).transpose() for i in range(left.nrows())]

    def trace(self, left: Grid, right: Grid) -> Grid:
        """That of the product."""
        return reduce(lambda a, b: a + b, self.diagonal(left, right))

    def inverse_traces(self, matrix: Grid, shift: Grid) -> tuple[Grid, Grid]:
        """The traces of the inverse of matrix + shift I, and of its square."""
        rational = self.rational(matrix)
        if rational is None:
            inverse = self.solve_shifted(matrix, shift, unit := self.identity(matrix.nrows()))
            return self.trace(inverse, unit), self.trace(inverse, inverse)
        # They are the first derivative of log det, and minus the second.
        determinant = (-rational).charpoly()
        slope = determinant.derivative()
        value, first, second = (self._at(f, shift) for f in (determinant, slope, slope.derivative()))
        trace = self.solve(value, first)
        return trace, trace * trace - self.solve(value, second)

    def _at(self, polynomial: fmpq_poly, number: Grid) -> Grid:
        total = self.number(S.Zero)
        for weight in reversed(polynomial.coeffs()):
            total = total * number + self.lift(fmpq_mat([[weight]]))
        return total


class Symbolic(Rationals):
    """The same for `Formulas`, in the symbols of some expressions."""

    def __init__(self, entries: Iterable[Expr]) -> None:
        self.field = Field(entries)

    def read(self, table: Table) -> Grid:
        if (rational := as_rational(table)) is not None:
            return self.lift(rational)
        field, width = self.field, table.cols
        tops, bottom = field.cleared([field.cancel(field.read(entry)) for entry in unpacked(table).flat()])
        return Formulas(field, [tops[at : at + width] for at in range(0, len(tops), width)], bottom)

    def number(self, value: Expr) -> Grid:
        return self.read(ImmutableMatrix([value]))

    def write(self, grid: Grid) -> ImmutableMatrix:
        entries = [write_normal(self.field, Quotient(top, grid.bottom)) for row in grid.tops for top in row]
        return ImmutableMatrix(grid.nrows(), grid.ncols(), entries)

    def lift(self, matrix: fmpq_mat) -> Grid:
        one = self.field.one
        return Formulas(self.field, [[one * entry for entry in row] for row in matrix.tolist()], one)

    def rational(self, grid: Grid) -> fmpq_mat | None:
        return grid.rational()

    def times(self, number: Grid, grid: Grid) -> Grid:
        return grid.scaled(number.tops[0][0], number.bottom)

    def part(self, grid: Grid, rows: Iterable[int], columns: Sequence[int]) -> Grid:
        return Formulas(self.field, [[grid.tops[i][j] for j in columns] for i in rows], grid.bottom)

    def solve(self, left: Grid, right: Grid) -> Grid:
        rows = [[*one, *other] for one, other in zip(left.tops, right.tops, strict=True)]
        tops, pivot = matrices.solve_polynomials(self.field, rows)
        return Formulas(self.field, tops, pivot).scaled(left.bottom, right.bottom)

    def solve_shifted(self, matrix: Grid, shift: Grid, right: Grid) -> Grid:
        """For a rational matrix, Cayley and Hamilton's theorem gives the adjugate with no elimination."""
        rational, target = self.rational(matrix), self.rational(right)
        if rational is None:
            return super().solve_shifted(matrix, shift, right)
        if target is None:
            return self.solve_shifted(matrix, shift, self.identity(matrix.nrows())) * right
        determinant = (-rational).charpoly()
        term, total = target, right
        for weight in reversed(determinant.coeffs()[1:-1]):
            term = target * weight - rational * term
            total = self.times(shift, total) + self.lift(term)
        value = self._at(determinant, shift)
        return total.scaled(value.bottom, value.tops[0][0])


def arithmetic(*parts: Table | Expr) -> Rationals:
    """The arithmetic in which all these tables and numbers can be read."""
    listed = (part for part in parts if not isinstance(part, Packed))
    entries = [e for part in listed for e in (part.flat() if part.is_Matrix else [part]) if not e.is_Rational]
    return Symbolic(entries) if entries else Rationals()


def sum_of_squares(table: Table) -> Expr | None:
    """None unless the entries are rational."""
    if (rational := as_rational(table)) is None:
        return None
    terms = [entry * entry for entry in rational.entries()]
    while len(terms) > 1:  # in pairs, since unlike denominators make a running total long
        terms = [sum(terms[at : at + 2], fmpq(0)) for at in range(0, len(terms), 2)]
    return from_fmpq(terms[0])


def typical_bits(table: Table) -> int:
    """How long the rational entries are, as integers over their row's denominator, in a middling row."""
    if (rational := as_rational(table)) is None:
        return 1
    rows = range(0, table.rows, table.rows // 9 + 1)
    cleared = (Rationals().row(rational, i).numer_denom() for i in rows)
    lengths = sorted(max(int(e.bit_length()) for e in [*row.entries(), bottom]) for row, bottom in cleared)
    return lengths[len(lengths) // 2]
