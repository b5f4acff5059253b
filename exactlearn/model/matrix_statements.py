"""What may be claimed or assumed of a matrix."""

from __future__ import annotations

from typing import Any, Self

from sympy import (
    AppliedPredicate,
    Basic,
    Function,
    Number,
    Pow,
    Q,
    S,
    Symbol,
)
from sympy.core.numbers import ComplexInfinity, ImaginaryUnit

from .context import Statement
from .matrices import read_matrix, require_square
from .printing import Pen


class PositiveSemidefinite(Statement):
    """That a real matrix M is symmetric, with v'Mv >= 0 for every vector v."""

    def __new__(cls, matrix: Any) -> Self:
        square = read_matrix(matrix)
        require_square(square)
        return cls.make(square)

    def notation(self, pen: Pen) -> str:
        return pen(self.args[0]) + pen.words(" is positive semidefinite")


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
