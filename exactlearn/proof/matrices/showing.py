"""How a counterexample is written: the values, the matrix that they give, and the vector that shows it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sympy import Basic, Determinant, MatrixBase, MatrixSymbol, Q, S, Symbol, Tuple

from exactlearn.kernel.derivation import Step
from exactlearn.model.node import Node
from exactlearn.model.pen import Pen
from exactlearn.model.scope import sources
from exactlearn.model.working import Aside, Working
from exactlearn.numbers import matrices

from . import values
from .squares import Product, unused_name
from .statements import DEFINITE, SEMIDEFINITE, taken_apart

_REASONS = {
    Q.invertible: "it sends a nonzero vector to 0",
    Q.fullrank: "a combination of its rows or columns is 0",
    Q.singular: "its determinant is not 0",
    Q.symmetric: "it differs from its transpose",
    DEFINITE: "a nonzero vector gives its quadratic form a value of 0 or less",
    SEMIDEFINITE: "its quadratic form takes a negative value",
}


class _Assignments(Node):
    """n = 2, k = 2, Psi: the pairs, and then the first arg, whose value is to follow."""

    def notation(self, pen: Pen) -> str:
        last, *pairs = self.args
        written = pen.each(pairs, lambda pair: f"{pen(pair[0])} = {pen(pair[1])}")
        return pen.either(", ", r",\ ").join([*written, pen(last)])


def counterexample_in_words(step: Step, point: Mapping[Any, Any]) -> str:
    kind, matrix = taken_apart(step.left)
    words = ("here " if point else "") + _REASONS[kind]
    if step.premises:
        return f"{words}, with positive probability"
    return f"{words}, whatever the data" if sources(values.AtPoint(point)(matrix)) else words


def counterexample_written_out(step: Step, point: Mapping[Any, Any]) -> Working:
    kind, matrix = taken_apart(step.left)
    entries = values.AtPoint(point)(matrix)
    before = []
    if point:
        pairs = [(key if isinstance(key, Basic) else Symbol(key.name), value) for key, value in point.items()]
        *earlier, (last, value) = sorted(pairs, key=lambda pair: bool(pair[1].is_Matrix))
        before.append(Aside("take", _Assignments.make(last, *(Tuple(*pair) for pair in earlier)), value))
    name = matrix
    if not matrix.is_symbol:
        name = MatrixSymbol(unused_name("MGHN", matrix), *entries.shape)
        before.append(Aside("then the matrix is" if point else "write", name, entries))
    if kind == Q.singular or (kind == Q.invertible and sources(entries)):
        return Working(tuple(before), (Determinant(name), matrices.determinant(entries)))
    if kind == Q.symmetric or sources(entries):
        return Working(tuple(before))
    return _with_vector(kind, name, entries, before, unused_name("vuz", matrix))


def _with_vector(kind: Any, name: Basic, entries: MatrixBase, before: list[Aside], letter: str) -> Working:
    vector = MatrixSymbol(letter, entries.rows, 1)
    if kind in (DEFINITE, SEMIDEFINITE):
        direction: Any = values.low_direction(entries, kind == DEFINITE)
        form = matrices.product(direction.T, matrices.product(entries, direction))
        lines = (Product.make(S.true, vector, name, vector), form[0])
    else:
        is_wide = entries.rows < entries.cols
        direction = matrices.null_vector(entries.T if is_wide else entries)
        lines = (Product.make(S(is_wide), name, vector), S.Zero)
    return Working((*before, Aside("try the vector", vector, direction)), lines)
