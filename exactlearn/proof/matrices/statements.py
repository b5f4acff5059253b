"""What may be claimed or assumed of a matrix, and a sum of matrices to which others can be added."""

from __future__ import annotations

from typing import Any, Self

from sympy import (
    AppliedPredicate,
    Basic,
    Expr,
    Function,
    MatrixBase,
    MatrixExpr,
    Number,
    Pow,
    Q,
    S,
    Sum,
    Symbol,
    Tuple,
)
from sympy.core.numbers import ComplexInfinity, ImaginaryUnit
from sympy.printing.precedence import PRECEDENCE

from exactlearn.errors import InvalidModel
from exactlearn.model.context import Statement
from exactlearn.model.node import Node
from exactlearn.model.printing import Pen
from exactlearn.model.reading import read_expression, read_query


def read_matrix(value: Any) -> MatrixExpr:
    """A matrix expression, with SymPy's `Sum` of matrices read as a `MatrixSum`."""
    matrix = read_query(value) if isinstance(value, (Basic, MatrixBase)) else value
    if isinstance(matrix, Sum) and isinstance(matrix.function, (MatrixExpr, Sum)):
        return MatrixSum(matrix.function, *matrix.limits)
    if not isinstance(matrix, MatrixExpr):
        raise InvalidModel(f"{value} is not a matrix: write Matrix([[...], ...]) or use a MatrixSymbol")
    return matrix


class MatrixSum(Node, MatrixExpr):
    """`MatrixSum(term, (i, low, high))`. SymPy's own `Sum` cannot be added to a matrix."""

    precedence = PRECEDENCE["Add"]

    def __new__(cls, term: Any, *limits: Any) -> Any:
        total = read_matrix(term)
        for limit in limits or [()]:
            if not isinstance(limit, (tuple, Tuple)) or len(limit) != 3 or not isinstance(limit[0], Symbol):
                raise InvalidModel("write a sum of matrices as MatrixSum(term, (i, low, high))")
            index, low, high = limit[0], *map(read_expression, limit[1:])
            if False in (low.is_integer, high.is_integer) or Tuple(low, high, *total.shape).has(index):
                raise InvalidModel(
                    f"a sum of matrices runs between two integers, and neither they nor the size of its "
                    f"terms may depend on {index}"
                )
            total = cls.make(total, Tuple(index, low, high))
        return total

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[0].shape

    @property
    def free_symbols(self) -> set[Basic]:
        term, (index, low, high) = self.args
        return {s for s in term.free_symbols if not s.has(index)} | low.free_symbols | high.free_symbols

    def _eval_subs(self, old: Basic, new: Basic) -> Basic | None:
        return self if old == self.args[1][0] else None

    def _entry(self, i: Any, j: Any, **hints: Any) -> Expr:
        return Sum(self.args[0][i, j], self.args[1])

    def notation(self, pen: Pen) -> str:
        return written_sum(pen, pen.factor(self.args[0]), *map(pen, self.args[1]))


def written_sum(pen: Pen, term: str, index: str, low: str, high: str) -> str:
    return pen.either(f"sum({term}, {index}={low}..{high})", rf"\sum_{{{index}={low}}}^{{{high}}} {term}")


class PositiveSemidefinite(Statement):
    """That a real matrix M is symmetric, with v'Mv >= 0 for every vector v."""

    def __new__(cls, matrix: Any) -> Self:
        square = read_matrix(matrix)
        require_square(square)
        return cls.make(square)

    def notation(self, pen: Pen) -> str:
        return pen(self.args[0]) + pen.words(" is positive semidefinite")


def require_square(matrix: MatrixExpr) -> None:
    if matrix.rows != matrix.cols:
        raise InvalidModel(
            f"{matrix} is {matrix.rows} by {matrix.cols}, and this needs a square matrix: give both sides "
            "one size, or use Q.fullrank"
        )


DEFINITE, SEMIDEFINITE = Q.positive_definite, PositiveSemidefinite
KINDS = (DEFINITE, Q.invertible, Q.singular, Q.symmetric, Q.fullrank)
_ONLY_ASSUMED = (Q.orthogonal, Q.diagonal)


def taken_apart(claim: Basic) -> tuple[Any, Any]:
    """The kind of a statement about one matrix, and the matrix; for any other, None twice."""
    if isinstance(claim, PositiveSemidefinite):
        return SEMIDEFINITE, claim.args[0]
    if isinstance(claim, AppliedPredicate) and claim.function in (*KINDS, *_ONLY_ASSUMED):
        return claim.function, read_matrix(claim.arguments[0])
    return None, None


def is_real(expr: Basic) -> bool:
    """Whether nothing in the expression is an imaginary or infinite number, or declared to be one."""
    parts = expr.atoms(Symbol, Number, ImaginaryUnit, ComplexInfinity, Pow, Function)
    return not any(part is S.NaN or (part.is_real is False and not part.is_Matrix) for part in parts)
