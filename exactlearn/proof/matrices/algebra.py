"""Matrix expressions as sums of products, and matrices of known size entry by entry. The rules trust this."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product
from math import prod

from sympy import (
    Add,
    Adjoint,
    Basic,
    DiagMatrix,
    Expr,
    Identity,
    ImmutableMatrix,
    Integer,
    Inverse,
    MatAdd,
    MatMul,
    MatPow,
    MatrixBase,
    MatrixExpr,
    Mul,
    S,
    Sum,
    Symbol,
    Transpose,
    Tuple,
    ZeroMatrix,
)
from sympy.core.symbol import Str

from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.context import Context
from exactlearn.model.matrices import MatrixSum
from exactlearn.model.scope import depth_of, substitute
from exactlearn.model.statistics import Slot, Total
from exactlearn.numbers.polynomials import is_zero, normal_form

_HIGHEST_POWER, _MOST_WORDS = 8, 2000

# What a sum runs over: (index, low, high), or (scope, sample) for the draws of a sample.
Ranges = tuple[Tuple, ...]
Word = tuple[MatrixExpr, ...]


@dataclass(frozen=True)
class Term:
    """The sum, over the ranges, of a number times a product. No factors make the identity."""

    weight: Expr
    factors: Word
    ranges: Ranges = ()


def count(over: Tuple) -> Expr:
    return over[1].n if len(over) == 2 else over[2] - over[1] + 1


def summed_constant(share: MatrixBase, ranges: Ranges) -> ImmutableMatrix | None:
    """The sum of the matrix over the ranges, if it is the same in every term."""
    share = share.applyfunc(normal_form)
    indices = [over[0] for over in ranges if len(over) == 3]
    if any(isinstance(symbol, Slot) or symbol in indices for symbol in share.free_symbols):
        return None
    return Mul(*map(count, ranges)) * share


def fresh_index(name: str, low: Expr, around: Basic, context: Context) -> Symbol:
    """An index of which nothing is known but the sign that its range gives it."""
    taken = Tuple(*context.conditions, *context.facts).atoms(Symbol) | around.atoms(Symbol)
    sign = {"positive": True} if low.is_positive else {"nonnegative": True} if low.is_nonnegative else {}
    while name in {symbol.name for symbol in taken}:
        name += "'"
    return Symbol(name, integer=True, **sign)


def _opened(body: Basic, limits: Tuple, outside: Basic, context: Context) -> tuple[Basic, Tuple]:
    """The term and range of a sum, with an index that no assumption and nothing outside mentions."""
    index, low, high = limits
    around = Tuple(
        low, high, *(body.atoms(Symbol) - {index}), *(s for s in outside.free_symbols if s.is_Symbol)
    )
    fresh = fresh_index(index.name, low, around, context)
    return substitute(body, {index: fresh}), Tuple(fresh, low, high)


def transposed(matrix: MatrixExpr) -> MatrixExpr:
    if isinstance(matrix, (Transpose, Adjoint)):
        return matrix.arg
    if isinstance(matrix, (MatrixBase, DiagMatrix, Identity)):
        return matrix if isinstance(matrix, DiagMatrix) else matrix.T
    if isinstance(matrix, Inverse):
        return Inverse(transposed(matrix.arg))
    if isinstance(matrix, MatAdd):
        return MatAdd(*map(transposed, matrix.args))
    if isinstance(matrix, MatMul):
        return MatMul(*(transposed(arg) if arg.is_Matrix else arg for arg in reversed(matrix.args)))
    return Transpose(matrix)


def factored(matrix: MatrixExpr) -> Term:
    """The matrix as a number times a product, with transposes moved inwards. Sums stay closed."""
    if isinstance(matrix, (Identity, ZeroMatrix)) and matrix.rows == matrix.cols:
        return Term(S.One if matrix.is_Identity else S.Zero, ())
    if isinstance(matrix, (Transpose, Adjoint)):
        inner = factored(matrix.arg)
        return Term(inner.weight, tuple(map(transposed, reversed(inner.factors))))
    if isinstance(matrix, MatMul):
        parts = [factored(arg) if arg.is_Matrix else Term(arg, ()) for arg in matrix.args]
    elif isinstance(matrix, MatPow) and matrix.exp.is_Integer and 1 < abs(matrix.exp) <= _HIGHEST_POWER:
        parts = [factored(matrix.base if matrix.exp > 0 else Inverse(matrix.base))] * abs(matrix.exp.p)
    else:
        return Term(S.One, (matrix,))
    return Term(Mul(*(part.weight for part in parts)), tuple(f for part in parts for f in part.factors))


def multiplied(factors: Word, size: Expr) -> MatrixExpr:
    return MatMul(*factors) if len(factors) > 1 else factors[0] if factors else Identity(size)


def summands(matrix: MatrixExpr, context: Context) -> list[Term]:
    """The terms of the matrix, like ones collected. Products of sums are not multiplied out."""

    def opened(part: MatrixExpr, scale: Expr, ranges: Ranges) -> Iterator[Term]:
        term = factored(part)
        weight, only = scale * term.weight, term.factors[0] if len(term.factors) == 1 else None
        if isinstance(only, MatAdd):
            for arg in only.args:
                yield from opened(arg, weight, ranges)
        elif isinstance(only, MatrixSum):
            body, over = _opened(only.args[0], only.args[1], Tuple(matrix, *ranges), context)
            yield from opened(body, weight, (*ranges, over))
        else:
            yield Term(weight, term.factors, ranges)

    weights: dict[tuple[Word, Ranges], Expr] = {}
    for term in opened(matrix, S.One, ()):
        weights[term.factors, term.ranges] = weights.get((term.factors, term.ranges), S.Zero) + term.weight
    return [Term(weight, *key) for key, weight in weights.items() if weight is not S.Zero]


def _words(matrix: MatrixExpr, symmetric: Collection[MatrixExpr]) -> list[Term]:
    """The matrix multiplied out, with each symmetric factor written in place of its transpose."""

    def choices(factor: MatrixExpr) -> list[Term]:
        if isinstance(factor, MatAdd):
            return [word for arg in factor.args for word in _words(arg, symmetric)]
        return [Term(S.One, (next((known for known in symmetric if transposed(known) == factor), factor),))]

    term = factored(matrix)
    options = list(map(choices, term.factors))
    if (needed := prod(map(len, options))) > (limit := raised(_MOST_WORDS)):
        raise over_budget(
            f"multiplying out gives over {limit} terms: name some parts as matrix symbols",
            needed,
            limit,
        )
    return [
        Term(Mul(term.weight, *(t.weight for t in chosen)), tuple(f for t in chosen for f in t.factors))
        for chosen in product(*options)
    ]


def same(one: MatrixExpr, other: MatrixExpr, symmetric: Collection[MatrixExpr] = ()) -> bool:
    """Whether multiplying out shows the matrices equal, if those listed are symmetric."""
    if one == other or one.shape != other.shape:
        return one == other
    excess: dict[Word, Expr] = {}
    for sign, matrix in ((1, one), (-1, other)):
        for word in _words(matrix, symmetric):
            excess[word.factors] = excess.get(word.factors, S.Zero) + sign * word.weight
    return all(map(is_zero, excess.values()))


def inverted(expr: Basic) -> Iterator[MatrixExpr]:
    """The outermost matrices that must be invertible for the expression to exist."""
    if isinstance(expr, MatPow) and not expr.exp.is_nonnegative:
        yield expr.base
    elif not isinstance(expr, MatrixBase) or expr.has(MatPow):
        for arg in expr.args:
            yield from inverted(arg)


def layers(matrix: MatrixBase, context: Context) -> dict[Ranges, ImmutableMatrix]:
    """Matrices whose sums over their ranges add up to this one: for sample statistics, one draw's share."""

    scope = Integer(depth_of(matrix))  # above that of any statistic inside another
    is_closed = not any(isinstance(symbol, Slot) for symbol in matrix.free_symbols)

    def shares(entry: Expr) -> Iterator[tuple[Ranges, Expr]]:
        for term in Add.make_args(entry):
            inner = [part for part in Mul.make_args(term) if isinstance(part, (Total, Sum, Add))]
            inner = [part for part in inner if part.has(Total, Sum)]
            scale = Mul(*(part for part in Mul.make_args(term) if part not in inner))
            only = inner[0] if len(inner) == 1 else None
            if isinstance(only, Add):
                yield from ((ranges, scale * share) for ranges, share in shares(only))
            elif isinstance(only, Total) and is_closed:
                draw = {name: Slot.make(scope, Str(name)) for name in only.slots}
                yield (Tuple(scope, only.sample),), scale * only.weight * only.at(draw)[0]
            elif isinstance(only, Sum) and len(only.limits) == 1 and count(only.limits[0]).is_finite:
                body, over = _opened(only.function, only.limits[0], matrix, context)
                yield (over,), scale * body
            else:
                yield (), term

    entries: dict[Ranges, list[Expr]] = {}
    for position, entry in enumerate(matrix):
        for ranges, share in shares(entry):
            entries.setdefault(ranges, [S.Zero] * len(matrix))[position] += share
    found = sorted(entries.items(), key=lambda item: not item[0])
    return {ranges: ImmutableMatrix(*matrix.shape, flat) for ranges, flat in found}
