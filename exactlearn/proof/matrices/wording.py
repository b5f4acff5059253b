"""One term of a quadratic form, and how a form or a counterexample is written."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from sympy import Add, Basic, Determinant, Expr, MatrixBase, MatrixExpr, MatrixSymbol, Q, S, Symbol, Tuple
from sympy.printing.precedence import PRECEDENCE

from exactlearn.kernel.derivation import Step
from exactlearn.model.matrices import written_sum
from exactlearn.model.matrix_statements import DEFINITE, SEMIDEFINITE, taken_apart
from exactlearn.model.node import Node
from exactlearn.model.printing import Pen
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources
from exactlearn.model.working import Aside, Working
from exactlearn.numbers import matrices

from . import values
from .algebra import Ranges, multiplied

_LONGEST_UNNAMED = 48  # characters of a matrix that is written inside its own form
_REASONS = {
    Q.invertible: "it sends a nonzero vector to 0",
    Q.fullrank: "a combination of its rows or columns is 0",
    Q.singular: "its determinant is not 0",
    Q.symmetric: "it differs from its transpose",
    DEFINITE: "a nonzero vector gives its quadratic form a value of 0 or less",
    SEMIDEFINITE: "its quadratic form takes a negative value",
}


@dataclass(frozen=True)
class Square:
    """weight (Bv)' core (Bv), summed over the ranges. B is the product of `outer`; the core may be I."""

    weight: Expr
    outer: tuple[MatrixExpr, ...] = ()
    core: MatrixExpr | None = None
    ranges: Ranges = ()


class Product(Node):
    """Matrices side by side, the first of them transposed if the first arg is true."""

    precedence = PRECEDENCE["Add"]  # so that it is bracketed inside another

    def notation(self, pen: Pen) -> str:
        transposes, *factors = self.args
        written = [pen.factor(factor) for factor in factors]
        if transposes:
            stem = written[0] if factors[0].is_symbol else pen.round(pen(factors[0]))
            written[0] = pen.either(f"{stem}.T", f"{stem}^{{T}}")
        return pen.either("*", " ").join(written)


class _Squared(Node):
    """The square of a number, or of the length of a vector."""

    precedence = PRECEDENCE["Pow"]

    def notation(self, pen: Pen) -> str:
        part, is_vector = self.args
        if is_vector:
            return pen.either("|%s|^2", r"\lVert %s \rVert^{2}") % pen(part)
        return (pen(part) if part.is_Symbol else pen.round(pen(part))) + pen.either("^2", "^{2}")


class _Form(Node):
    """With a tuple (weight, square, ranges) for each term."""

    precedence = PRECEDENCE["Add"]

    def notation(self, pen: Pen) -> str:
        return " + ".join(pen.each(self.args, lambda term: self._term(pen, *term))) or "0"

    @staticmethod
    def _term(pen: Pen, weight: Expr, square: Basic, ranges: Tuple) -> str:
        with ExitStack() as stack:
            for over in ranges:
                if isinstance(over[1], Sample):
                    stack.enter_context(pen.drawing(over[0].p, (over[1], "i")))
            scale = pen.round(pen(weight)) if not pen.is_latex and "/" in pen(weight) else pen.factor(weight)
            text = pen(square) if weight is S.One else scale + pen.either("*", r"\,") + pen(square)
        for over in reversed(ranges):
            limits = ("i", "1", pen(over[1].n)) if isinstance(over[1], Sample) else map(pen, over)
            text = written_sum(pen, text, *limits)
        return text


class _Positive(Node):
    """The end of a chain of equations, and that it is above 0 if the second arg is true, else not below."""

    def notation(self, pen: Pen) -> str:
        return pen(self.args[0]) + (" > 0" if self.args[1] else pen.either(" >= 0", r" \ge 0"))


def unused_name(options: str, around: Basic) -> str:
    """The first of the letters that no symbol's name begins with."""
    taken = {str(symbol)[0] for symbol in around.free_symbols}
    return next((letter for letter in options if letter not in taken), options[0] + "'")


def _square(square: Square, vector: MatrixSymbol) -> Basic:
    if square.core is not None:
        image = Product.make(S.false, *square.outer, vector) if square.outer else vector
        return Product.make(S.true, image, square.core, image)
    outer = multiplied(square.outer, vector.rows)
    if isinstance(outer, MatrixBase) and outer.rows == 1:
        terms = (entry * Symbol(f"{vector.name}_{at}") for at, entry in enumerate(outer, 1))
        return _Squared.make(Add(*terms), S.false)
    image = Product.make(S.false, *square.outer, vector)
    return _Squared.make(image, S(outer.rows != 1 or not square.outer))


def form_written_out(matrix: MatrixExpr, squares: Sequence[Square], strict: bool) -> Working:
    """v'Mv = a sum of squares > 0, with the multiple of |v|^2 last."""
    vector = MatrixSymbol(unused_name("vuz", matrix), matrix.rows, 1)
    is_short = not isinstance(matrix, MatrixBase) and len(str(matrix)) <= _LONGEST_UNNAMED
    name = matrix if is_short else MatrixSymbol(unused_name("MGHN", matrix), *matrix.shape)
    ordered = sorted(squares, key=lambda square: not square.outer and square.core is None)
    form = _Form.make(*(Tuple(s.weight, _square(s, vector), Tuple(*s.ranges)) for s in ordered))
    return Working(
        before=() if name is matrix else (Aside("let", name, matrix),),
        lines=(Product.make(S.true, vector, name, vector), _Positive.make(form, S(strict))),
    )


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
