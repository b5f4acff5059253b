"""Matrix expressions and claims at exact values, by plain substitution. The rules trust this."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from itertools import combinations
from typing import Any, Self

import mpmath
from sympy import (
    Add,
    Adjoint,
    And,
    Basic,
    Derivative,
    Determinant,
    DiagMatrix,
    Eq,
    Expr,
    FunctionMatrix,
    Ge,
    Gt,
    Identity,
    ImmutableMatrix,
    Indexed,
    Integer,
    Integral,
    Lambda,
    Limit,
    MatAdd,
    MatMul,
    MatPow,
    MatrixBase,
    MatrixExpr,
    MatrixSlice,
    MatrixSymbol,
    Mul,
    Ne,
    Not,
    OneMatrix,
    Or,
    Product,
    Q,
    Rational,
    S,
    Sum,
    Symbol,
    Trace,
    Transpose,
    ZeroMatrix,
    eye,
    sqrt,
)
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn import decide
from exactlearn.decide.unknowns import facts, meets
from exactlearn.errors import ExactLearnError, NoClosedForm, Undefined
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.matrices import MatrixSum
from exactlearn.model.matrix_statements import DEFINITE, SEMIDEFINITE, taken_apart
from exactlearn.model.scope import Substitution
from exactlearn.model.statistics import Draw, Statistic
from exactlearn.model.unknown_functions import Borel, Bounded
from exactlearn.numbers import matrices
from exactlearn.numbers.polynomials import is_zero

MOST_ENTRIES = 20_000
_MOST_TERMS, MOST_MINORS = 200, 6


def checked_shape(rows: Expr, cols: Expr) -> tuple[int, int]:
    if not all(size.is_Integer and size > 0 for size in (rows, cols)):
        raise Undefined(f"no matrix is written out as {rows} by {cols}")
    if rows * cols > (limit := raised(MOST_ENTRIES)):
        raise over_budget(
            f"a matrix of over {limit} entries is not written out",
            rows * cols,
            limit,
        )
    return int(rows), int(cols)


def _between(low: Expr, high: Expr, size: Any = S.Infinity) -> range:
    if not (low.is_Integer and high.is_Integer and 0 <= high - low <= _MOST_TERMS):
        raise Undefined(f"the range from {low} to {high} is not written out")
    if size is not S.Infinity and not 0 <= low < high <= size:
        raise Undefined(f"the positions from {low} to {high} lie outside the matrix")
    return range(low, high)


class _MatrixAlgebra(Substitution):
    """Carries out the operations on matrices of known size."""

    def __call__(self, expr: Basic) -> Basic:
        value = super().__call__(expr)
        if isinstance(value, Expr) and not value.is_Matrix and is_undefined(value):
            raise Undefined(f"{expr} has no real value here")
        return value

    def _with(self, values: Mapping[Basic, Basic]) -> Substitution:
        return _MatrixAlgebra({**self.values, **values})

    def _compound(self, expr: Basic) -> Basic:
        if isinstance(expr, MatrixExpr):
            return self._matrix(expr)
        if isinstance(expr, MatrixElement):
            parent, row, col = map(self, expr.args)
            return parent[_between(row, row + 1, parent.rows)[0], _between(col, col + 1, parent.cols)[0]]
        if isinstance(expr, (Determinant, Trace)):
            return (
                matrices.determinant(self(expr.arg))
                if isinstance(expr, Determinant)
                else self(expr.arg).trace()
            )
        return super()._compound(expr)

    def _terms(self, body: Basic, index: Symbol, low: Expr, high: Expr) -> list[Any]:
        return [self._with({index: Integer(at)})(body) for at in _between(self(low), self(high) + 1)]

    def _matrix(self, expr: MatrixExpr) -> ImmutableMatrix:
        rows, cols = checked_shape(*(self(S(size)) for size in expr.shape))
        if isinstance(expr, MatrixBase):
            return ImmutableMatrix(rows, cols, [self(entry) for entry in expr.flat()])
        if isinstance(expr, (Identity, ZeroMatrix, OneMatrix)):
            filled = S.One if isinstance(expr, OneMatrix) else S.Zero
            return (
                ImmutableMatrix(eye(rows)) if expr.is_Identity else ImmutableMatrix([[filled] * cols] * rows)
            )
        if isinstance(expr, (MatAdd, MatrixSum)):
            terms = map(self, expr.args) if expr.is_MatAdd else self._terms(expr.args[0], *expr.args[1])
            return sum(terms, ImmutableMatrix.zeros(rows, cols))
        if isinstance(expr, MatMul):
            parts = list(map(self, expr.args))
            scale = Mul(*(part for part in parts if not part.is_Matrix))
            return scale * reduce(matrices.product, (part for part in parts if part.is_Matrix))
        if isinstance(expr, (Transpose, Adjoint)):
            return self(expr.arg).T
        if (
            isinstance(expr, MatPow)
            and (2 * (power := self(expr.exp))).is_Integer
            and abs(power) <= _MOST_TERMS
        ):
            base, identity = self(expr.base), ImmutableMatrix(eye(rows))
            base = base if power.is_Integer else _square_root(base)
            if power < 0 and (volume := matrices.determinant(base)).is_number and not volume.is_nonzero:
                raise Undefined(f"{expr} may not exist here")
            base = matrices.solve(base, identity) if power < 0 else base
            return reduce(matrices.product, [base] * abs(power.p), identity)
        if isinstance(expr, DiagMatrix):
            return ImmutableMatrix.diag(*self(expr.args[0]).flat())
        if isinstance(expr, MatrixSlice) and expr.rowslice[2] == expr.colslice[2] == 1:
            parent = self(expr.parent)
            cuts = zip((expr.rowslice, expr.colslice), parent.shape, strict=True)
            return parent.extract(*(list(_between(self(cut[0]), self(cut[1]), size)) for cut, size in cuts))
        if isinstance(expr, FunctionMatrix):
            return ImmutableMatrix(rows, cols, lambda row, col: self(expr.lamda(row, col)))
        raise NoClosedForm(f"no rule gives the entries of {expr}")


def _square_root(matrix: ImmutableMatrix) -> ImmutableMatrix:
    """That of a definite matrix, if its entries are short fractions. Floats only propose it."""
    if matrix.is_diagonal() and all(entry.is_positive for entry in matrix.diagonal()):
        return matrix.applyfunc(sqrt)
    if all(entry.is_Rational for entry in matrix) and holds(DEFINITE, matrix):
        rows = mpmath.sqrtm(mpmath.matrix(matrix.tolist())).tolist()
        root = ImmutableMatrix(
            [[Rational(float(x.real)).limit_denominator(1000) for x in row] for row in rows]
        )
        if root * root == matrix and holds(DEFINITE, root):
            return root
    raise NoClosedForm(f"{matrix} has no short square root")


def explicit(matrix: MatrixExpr) -> ImmutableMatrix | None:
    """The entries, which may hold symbols and statistics; None if they cannot be listed."""
    if isinstance(matrix, MatrixBase) or matrix.has(MatrixSymbol):
        return matrix if isinstance(matrix, MatrixBase) else None
    try:
        return _MatrixAlgebra()(matrix)
    except ExactLearnError:
        return None


class AtPoint(_MatrixAlgebra):
    """Gives every unknown its value, which must be as it was declared. Only random variables remain."""

    def __init__(self, point: Mapping[Any, Any], indices: Mapping[Basic, Basic] | None = None) -> None:
        super().__init__(indices)
        self.point = point

    def __call__(self, expr: Basic) -> Basic:
        if isinstance(expr, Symbol) and expr not in self.values:
            return self._number(expr, self._chosen(expr))
        return super().__call__(expr)

    def _with(self, values: Mapping[Basic, Basic]) -> Self:
        return type(self)(self.point, {**self.values, **values})

    def _chosen(self, unknown: Any) -> Any:
        try:
            return self.point[unknown]
        except KeyError:
            raise Undefined(f"{unknown} has no value") from None

    def _number(self, unknown: Expr, value: Expr) -> Expr:
        if not (value.is_number and value.is_real and meets(value, facts(unknown))):
            raise Undefined(f"{unknown} cannot be {value}")
        return value

    def _compound(self, expr: Basic) -> Basic:
        if isinstance(expr, MatrixSymbol):
            shape, value = checked_shape(*map(self, expr.shape)), self._chosen(expr)
            if value.shape != shape or not all(entry.is_number and entry.is_real for entry in set(value)):
                raise Undefined(f"{expr} is a real matrix of shape {shape}")
            return value
        if isinstance(expr, Indexed):
            indices = list(map(self, expr.indices))
            if not all(index.is_Integer for index in indices):
                raise Undefined(f"{expr} has no value")
            return self._number(expr, self._chosen(expr.base[tuple(indices)]))
        if isinstance(expr, AppliedUndef):  # a constant function, which is Borel and bounded
            return self._number(expr, self._chosen(expr.func).expr)
        if isinstance(expr, Sum):
            *inner, outer = expr.limits
            return Add(*self._terms(Sum(expr.function, *inner) if inner else expr.function, *outer))
        if isinstance(expr, Statistic):
            sample = self(expr.sample)
            draws = (
                {name: Draw.assemble(sample, Integer(position), Str(name)) for name in expr.slots}
                for position in _between(S.One, sample.n + 1)
            )
            rows = [self(expr.at(draw)) for draw in draws]
            return self(expr.combine(rows))
        if isinstance(expr, (Integral, Product, Limit, Derivative, Lambda)):
            raise NoClosedForm(f"the variable of {expr} takes no value")
        if isinstance(expr, (Borel, Bounded)):
            return S.true
        kind, matrix = taken_apart(expr)
        if kind is None:
            return super()._compound(expr)
        return S(holds(kind, self(matrix)))


def sign(number: Expr) -> int:
    if number.is_Rational:
        return (number.p > 0) - (number.p < 0)
    if is_zero(number):
        return 0
    for side in (1, -1):
        if number.is_number and decide.truth(Gt(side * number, 0, evaluate=False)):
            return side
    raise NoClosedForm(f"cannot find the sign of {number}")


def is_symmetric(matrix: MatrixBase) -> bool:
    rows = matrix.tolist()
    pairs = ((rows[i][j], rows[j][i]) for i in range(matrix.rows) for j in range(i))
    return matrix.is_square and all(one == other or is_zero(one - other) for one, other in pairs)


def low_direction(matrix: MatrixBase, strict: bool) -> ImmutableMatrix | None:
    """For a matrix of numbers, a nonzero v with v'Mv < 0, or <= 0 if strict; None if there is none."""
    form, basis, size = ((matrix + matrix.T) / 2).tolist(), eye(matrix.rows).tolist(), matrix.rows
    for at in range(size):
        pivot, side = form[at][at], sign(form[at][at])
        if side < 0 or (strict and not side):
            return ImmutableMatrix(basis[at])
        for row in (row for row in range(at + 1, size) if sign(form[row][at])):
            ratio = form[row][at] / pivot if side else (abs(form[row][row]) + 1) / form[row][at]
            basis[row] = [mine - ratio * other for mine, other in zip(basis[row], basis[at], strict=True)]
            if not side:
                return ImmutableMatrix(basis[row])
            form[row] = [mine - ratio * other for mine, other in zip(form[row], form[at], strict=True)]
    return None


def holds(kind: Any, matrix: MatrixBase) -> bool:
    """Whether a matrix of numbers is of this kind."""
    if kind in (DEFINITE, SEMIDEFINITE):
        return is_symmetric(matrix) and low_direction(matrix, kind == DEFINITE) is None
    verdicts = [decide.truth(test) for test in in_entries(kind, matrix)]
    if None in verdicts or not all(entry.is_number for entry in set(matrix)):
        raise NoClosedForm(f"cannot tell what kind of matrix {matrix} is")
    return all(verdicts)


def in_entries(kind: Any, matrix: MatrixBase) -> list[Basic]:
    """Relations between the entries that say as much as the kind; if it is definite, given symmetry."""
    size, everywhere = matrix.rows, range(matrix.rows)
    if kind == Q.fullrank:
        tall = matrix if matrix.rows >= matrix.cols else matrix.T
        return in_entries(Q.invertible, matrices.product(tall.T, tall))
    if not matrix.is_square:
        return [S.false]
    if kind in (Q.invertible, Q.singular):
        return [(Ne if kind == Q.invertible else Eq)(matrices.determinant(matrix), 0, evaluate=False)]
    if kind in (DEFINITE, SEMIDEFINITE):
        if 2**size > (most := raised(2**MOST_MINORS)):
            raise over_budget(
                f"the minors of a matrix with over {most.bit_length() - 1} rows are not listed",
                2**size,
                most,
            )
        leading = [range(order + 1) for order in everywhere]
        principal = [chosen for order in everywhere for chosen in combinations(everywhere, order + 1)]
        minors = (matrix.extract(list(at), list(at)) for at in (leading if kind == DEFINITE else principal))
        return [(Gt if kind == DEFINITE else Ge)(matrices.determinant(m), 0, evaluate=False) for m in minors]
    if kind == Q.orthogonal:
        excess = matrices.product(matrix.T, matrix) - eye(size)
    else:
        excess = matrix - (matrix.T if kind == Q.symmetric else ImmutableMatrix.diag(*matrix.diagonal()))
    return [Eq(entry, 0, evaluate=False) for entry in dict.fromkeys(excess.flat()) if not is_zero(entry)]


def failure(kind: Any, matrix: MatrixBase) -> Basic:
    """An event on which the claim fails, whether or not definite is taken to mean symmetric."""
    form = (matrix + matrix.T) / 2 if kind in (DEFINITE, SEMIDEFINITE) else matrix
    tests = (test.func(*test.args) for test in in_entries(kind, form))
    return Or(*map(Not, tests))


def is_allowed(at: AtPoint, context: Context) -> bool:
    """Whether the point meets every condition and assumption."""
    parts = (part for condition in context.conditions + context.facts for part in And.make_args(condition))
    return all(Context().grants(at(part)) for part in parts)


def fails(kind: Any, matrix: MatrixBase) -> bool:
    """Whether a matrix of numbers refutes the claim, whether or not definite is taken to mean symmetric."""
    return not holds(kind, (matrix + matrix.T) / 2 if kind in (DEFINITE, SEMIDEFINITE) else matrix)
