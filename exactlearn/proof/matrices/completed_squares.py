"""Writes the quadratic form of an explicit matrix as a sum of squares. `CompletedSquares` checks it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Expr, Ge, Gt, ImmutableMatrix, Mul, S, denom, eye

from exactlearn.model.context import Context
from exactlearn.numbers.polynomials import is_zero, normal_form

from .algebra import layers, summed_constant
from .rules import CompletedSquares
from .values import is_symmetric
from .wording import Square

_MOST_PEELED, _LARGEST_SYMBOLIC = 60, 6


def _row(weight: Expr, entries: list[Expr]) -> Square:
    return Square(weight, (ImmutableMatrix([entries]),))


def _without(matrix: ImmutableMatrix, square: Square) -> ImmutableMatrix:
    return matrix - square.weight * square.outer[0].T * square.outer[0]


def _eliminated(matrix: ImmutableMatrix, context: Context) -> list[Square] | None:
    """Completes one square after another, as far as the pivots are positive."""
    if matrix == matrix[0, 0] * eye(matrix.rows):
        return [] if is_zero(matrix[0, 0]) else [Square(matrix[0, 0])]
    if matrix.rows > _LARGEST_SYMBOLIC and matrix.free_symbols and not matrix.is_diagonal():
        return None
    squares, rows = [], matrix.tolist()
    for at, pivots in enumerate(rows):
        pivot, others = pivots[at], [col for col in range(at + 1, len(rows)) if not is_zero(pivots[col])]
        if others and not context.truth(Gt(pivot, 0, evaluate=False)):
            return None
        ratios = {at: S.One} | {col: normal_form(pivots[col] / pivot) for col in others}
        if not is_zero(pivot):
            squares.append(_row(pivot, [ratios.get(col, S.Zero) for col in range(len(rows))]))
        for row in others:
            for col in others:
                rows[row][col] = normal_form(rows[row][col] - ratios[row] * pivots[col])
    return squares


def _by_parameter(matrix: ImmutableMatrix, context: Context) -> list[Square] | None:
    """Splits the matrix into multiples of matrices of numbers, as X'X + lambda I is."""
    terms = [entry.as_coefficients_dict() for entry in matrix.flat()]
    squares = []
    for scale in dict.fromkeys(key for entry in terms for key in entry):
        part = _eliminated(ImmutableMatrix(*matrix.shape, [entry.get(scale, 0) for entry in terms]), context)
        if part is None:
            return None
        squares += [replace(square, weight=scale * square.weight) for square in part]
    return squares


def _root(term: Expr) -> Expr:
    """The largest factor whose square visibly divides the term."""
    powers = (factor.as_base_exp() for factor in Mul.make_args(term) if not factor.is_number)
    return Mul(*(base ** (power / 2) for base, power in powers if power.as_coeff_Mul()[0].is_even))


def _outer_product(matrix: ImmutableMatrix) -> Square | None:
    """An outer product whose terms are all found in the matrix, from a square on its diagonal."""
    for at in reversed(range(matrix.rows)):
        for term in Add.make_args(matrix[at, at]):
            if (root := _root(term)) is S.One:
                continue
            entries = [
                root if col == at else _quotient(matrix[at, col], term / root) for col in range(matrix.cols)
            ]
            if sum(entry is not S.Zero for entry in entries) > 1:
                return _row(term / root**2, entries)
    return None


def _quotient(entry: Expr, divisor: Expr) -> Expr:
    """The entry over the divisor; of a sum, only the terms that it divides."""
    quotients = [term / divisor for term in Add.make_args(entry)]
    return Add(*(quotient for quotient in quotients if len(quotients) == 1 or denom(quotient).is_number))


def _outer_products(matrix: ImmutableMatrix) -> tuple[list[Square], ImmutableMatrix]:
    """Takes out outer products, as of one example's features, and gives them with what is left."""
    squares: list[Square] = []
    while len(squares) < _MOST_PEELED and (square := _outer_product(matrix)):
        squares.append(square)
        matrix = _without(matrix, square).applyfunc(lambda entry: S.Zero if is_zero(entry) else entry)
    return squares, matrix


def _peeled(matrix: ImmutableMatrix, context: Context) -> list[Square] | None:
    squares, left = _outer_products(matrix)
    rest = _eliminated(left, context) if squares else None
    return None if rest is None else squares + rest


def _sums_of_squares(matrix: ImmutableMatrix, context: Context) -> Iterator[list[Square]]:
    methods = (_eliminated,) if matrix.is_diagonal() else (_by_parameter, _peeled, _eliminated)
    for method in methods:
        squares = method(matrix, context)
        if squares is None:
            continue
        if matrix.is_diagonal() or all(context.truth(Ge(s.weight, 0, evaluate=False)) for s in squares):
            yield squares


def _spanning(squares: list[Square], size: int, context: Context) -> Iterator[tuple[Square, ...]]:
    """Squares that might be positive, and vanish together only at 0."""
    yield from ((square,) for square in squares if not square.outer)
    rows = [square for square in squares if square.outer]
    positive = [square for square in rows if context.truth(Gt(square.weight, 0, evaluate=False))]
    for chosen in (positive, rows):
        leading = {next(i for i, x in enumerate(s.outer[0]) if x is not S.Zero): s for s in chosen}
        if len(leading) == size:
            yield tuple(leading.values())


def completions(matrix: ImmutableMatrix, strict: bool, context: Context) -> Iterator[CompletedSquares]:
    fixed: list[Square] = []
    parts = layers(matrix, context)
    if not all(map(is_symmetric, parts.values())):
        return
    outside = parts.pop((), ImmutableMatrix.zeros(*matrix.shape))
    for ranges, share in parts.items():
        if (found := next(_sums_of_squares(share, context), None)) is None:
            found, left = _outer_products(share)  # a constant may stand outside, as n does for a sum of 1s
            if (total := summed_constant(left, ranges)) is None:
                return
            outside += total
        fixed += [replace(square, ranges=ranges) for square in found]
    for rest in _sums_of_squares(outside, context):
        for positive in _spanning(fixed + rest, matrix.rows, context) if strict else [()]:
            yield CompletedSquares((*fixed, *rest), positive)
