"""Nouns of exact linear algebra: matrices that have names, and the solutions of linear systems."""

from __future__ import annotations

from typing import Any

from sympy import Add, Basic, Expr, ImmutableMatrix, Integer, MatrixBase, MatrixExpr, Ne, S, fraction
from sympy import Determinant as SymPyDeterminant
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.data.listed import read_data
from exactlearn.model.named import Computed, Defined
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.reading import protect
from exactlearn.model.scope import sources
from exactlearn.numbers import matrices
from exactlearn.numbers.flint_matrices import sum_of_squares
from exactlearn.numbers.packed import Packed, Table, unpacked
from exactlearn.numbers.polynomials import is_zero
from exactlearn.numbers.presentation import expression_length
from exactlearn.proof.measurability.statements import SolvesSystem

_LONGEST_SUM = 200_000  # signs, roughly, in a sum of squares over its common denominator


def read_table(data: Any, what: str) -> Table:
    """Rows of numbers; a flat list is one column. Many rationals are packed."""
    return data if isinstance(data, Packed) else read_data(data, what).as_table()


def same_entries(first: MatrixBase, second: Basic) -> bool:
    if not isinstance(second, MatrixBase) or first.shape != second.shape:
        return False
    return all(one == other or is_zero(one - other) for one, other in zip(first, second, strict=True))


class MatrixValued(MatrixExpr):
    """For nouns whose value is a matrix."""

    @property
    def size(self) -> tuple[int, int]:
        raise NotImplementedError

    @property
    def shape(self) -> tuple[Integer, ...]:
        return tuple(map(Integer, self.size))

    def _entry(self, i: Any, j: Any, **hints: Any) -> Expr:
        return RandomEntry.make(self, S(i), S(j)) if sources(self) else MatrixElement(self, i, j)


class RandomEntry(Scalar):
    """With args (matrix, row, column). Unlike SymPy's entry, it accepts a matrix for each of some cases."""

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        matrix, i, j = args
        if isinstance(matrix, Cases):
            return matrix.with_options(cls.assemble(option, i, j) for option in matrix.options)
        return matrix[i, j]

    def notation(self, pen: Pen) -> str:
        return pen(self.args[0]) + pen.square(pen.list(self.args[1:]))


class SolutionEntry(Computed, SolvesSystem, Scalar):
    """With args (matrix, column, position counted from 1)."""

    text, latex = "(%s^-1 %s)_%s", r"\left({%s}^{-1} %s\right)_{%s}"
    meaning = "solving the linear system"

    def _solution(self, context: Context) -> MatrixBase:
        solution = matrices.solve(*self.args[:2])
        if self.args[0].free_symbols:
            invertible = Ne(matrices.determinant(self.args[0]), 0)
            if not sources(invertible) and not context.grants(invertible):
                context.require(invertible)
        return solution

    def compute(self, context: Context) -> Basic:
        return self._solution(context)[self.args[2] - 1]

    def check(self, value: Basic, context: Context) -> bool:
        (matrix, column, position), solution = self.args, self._solution(context)
        return value == solution[position - 1] and same_entries(matrices.product(matrix, solution), column)


class NamedMatrix(Defined, MatrixValued):
    @property
    def size(self) -> tuple[int, int]:
        return self.definition.shape


class Determinant(Computed, Scalar):
    """The determinant of a square matrix."""

    text, latex = "det(%s)", r"\det %s"
    meaning = "expanding the determinant"
    of_any_size = SymPyDeterminant

    @guarded
    def __new__(cls, matrix: Any) -> Determinant:
        square = (
            protect(matrix)
            if isinstance(matrix, MatrixExpr)
            else unpacked(read_table(matrix, "a determinant's matrix"))
        )
        if square.rows != square.cols:
            raise InvalidModel(f"a determinant needs a square matrix, not one of shape {square.shape}")
        return cls.make(square)

    def compute(self, context: Context) -> Basic:
        if not isinstance(self.args[0], MatrixBase):
            raise NoClosedForm(f"the entries of {self.args[0]} are not known: give an explicit matrix")
        return matrices.determinant(self.args[0])


def afford_squares(denominators: int, length: int) -> None:
    """Refuses to add the squares of formulas with so many different denominators, and signs in all."""
    needed, limit = (denominators - 1) * length, raised(_LONGEST_SUM)
    if needed > limit:
        raise over_budget(
            "these squares would add up to a formula of thousands of long terms: give the symbols "
            "numbers, or ask for the entries themselves, such as leave_one_out_residuals",
            needed,
            limit,
        )


class SquaredLength(Computed, Scalar):
    """The sum of the squares of a matrix's entries."""

    text, latex = "|%s|^2", r"\left\|%s\right\|^2"
    meaning = "adding up the squares"
    checked_by = "algebra"

    def compute(self, context: Context) -> Basic:
        if (total := sum_of_squares(self.args[0])) is not None:
            return total
        entries = self.args[0].flat()
        denominators = {fraction(entry)[1].as_coeff_Mul()[1] for entry in entries}
        afford_squares(len(denominators), sum(map(expression_length, entries)))
        return Add(*(entry**2 for entry in entries))

    def check(self, value: Basic, context: Context) -> bool:
        column = self.args[0].reshape(len(self.args[0]), 1)
        return same_entries(matrices.product(column.T, column), ImmutableMatrix([value]))


def squared_length(column: MatrixExpr) -> Expr:
    """Random entries are written out, so that expectations can be taken term by term."""
    if sources(column):
        return Add(*(column[i, 0] ** 2 for i in range(column.rows)))
    return SquaredLength.make(column)
