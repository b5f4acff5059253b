"""Matrices of any size: norms, inner products, gradients, sums, and the check that shapes fit."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any, Self

from sympy import (
    Add,
    Basic,
    BlockMatrix,
    Derivative,
    Determinant,
    Eq,
    Expr,
    Function,
    HadamardProduct,
    ImmutableMatrix,
    IndexedBase,
    Integral,
    Lambda,
    MatAdd,
    MatMul,
    MatPow,
    MatrixBase,
    MatrixExpr,
    MatrixSlice,
    MatrixSymbol,
    Mul,
    Ne,
    S,
    Sum,
    Symbol,
    Trace,
    Tuple,
    ZeroMatrix,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.core.symbol import Str
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.printing.precedence import PRECEDENCE

from exactlearn.errors import InvalidModel

from .node import Algebraic, Node, Noun, Scalar, moves_with
from .printing import Pen
from .reading import read_expression, read_query
from .scope import Guarded, Source, Substitution, renamed, substitute


class MatrixNode(Node, MatrixExpr):
    """A node whose value is a matrix. SymPy calls `doit` at each operation, which must change nothing."""

    precedence = PRECEDENCE["Atom"]

    def _entry(self, i: Any, j: Any, **hints: Any) -> Expr:
        return MatrixElement(self, i, j)

    def doit(self, **hints: Any) -> Basic:
        return self

    def _eval_derivative(self, symbol: Basic) -> Basic:
        is_moved = moves_with(self, symbol)
        return EntrywiseDerivative.make(self, Tuple(symbol, 1)) if is_moved else ZeroMatrix(*self.shape)


class UnknownMatrix(Algebraic, MatrixNode):
    """The value of an unknown matrix-valued function, with args (name, arguments, rows, columns)."""

    @classmethod
    def of(cls, name: str, points: Sequence[Basic], rows: Expr, cols: Expr) -> Self:
        return cls.make(Str(name), Tuple(*points), rows, cols)

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[2], self.args[3]

    def notation(self, pen: Pen) -> str:
        return pen.name(self.args[0].name) + pen.round(pen.list(self.args[1]))


def entry_of(matrix: Expr, row: Expr, column: Expr) -> Expr:
    """It is not worked out, as SymPy's indexing would."""
    return Expr.__new__(MatrixElement, matrix, S(row), S(column))


def row_of(matrix: Expr, position: Expr) -> Expr:
    """Counted from 0. SymPy's slicing would compare the position with the size."""
    return Basic.__new__(MatrixSlice, matrix, Tuple(position, position + 1, 1), Tuple(0, matrix.cols, 1))


def read_matrix(value: Any) -> MatrixExpr:
    """A matrix expression, with SymPy's `Sum` of matrices read as a `MatrixSum`."""
    matrix = typed(read_query(value)) if isinstance(value, (Basic, MatrixBase)) else value
    if not isinstance(matrix, MatrixExpr):
        raise InvalidModel(f"{value} is not a matrix: write Matrix([[...], ...]) or use a MatrixSymbol")
    return matrix


class OverIndex(Guarded):
    """A node that binds an index, with args (term, (index, low, high), ...)."""

    @property
    def free_symbols(self) -> set[Basic]:
        term, (index, low, high) = self.args[:2]
        return {s for s in term.free_symbols if not s.has(index)} | low.free_symbols | high.free_symbols

    def substituted(self, rewrite: Substitution) -> Basic:
        term, (index, *ends), *others = self.args
        if any(
            index in new.free_symbols for old, new in rewrite.values.items() if term.has(old) and old != index
        ):
            term, index = substitute(term, {index: (fresh := renamed(index, term))}), fresh
        return self.make(rewrite.without([index])(term), Tuple(index, *map(rewrite, ends)), *others)

    def _eval_subs(self, old: Basic, new: Basic) -> Basic | None:
        index = self.args[1][0]
        return self if old == index else substitute(self, {old: new}) if new.has(index) else None


class MatrixAggregate(OverIndex, MatrixNode):
    """A sum or an integral of matrices."""

    precedence = PRECEDENCE["Add"]
    of_scalars: type[Expr]

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[0].shape

    def _entry(self, i: Any, j: Any, **hints: Any) -> Expr:
        term, (index, *ends) = self.args
        if Tuple(i, j).has(index):
            term, index = substitute(term, {index: (fresh := renamed(index, Tuple(term, i, j)))}), fresh
        return self.of_scalars(term[i, j], (index, *ends))


class MatrixIntegral(Algebraic, MatrixAggregate):
    """SymPy's `Integral` of a matrix over one scalar."""

    of_scalars = Integral

    def notation(self, pen: Pen) -> str:
        term, (x, low, high) = pen.factor(self.args[0]), map(pen, self.args[1])
        return pen.either(f"integral({term}, {x}={low}..{high})", rf"\int_{{{low}}}^{{{high}}} {term}\, d{x}")


class MatrixSum(MatrixAggregate):
    """`MatrixSum(term, (i, low, high))`: SymPy's `Sum` of matrices, with `.T`, `.I` and a shape."""

    of_scalars = Sum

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

    def notation(self, pen: Pen) -> str:
        return written_sum(pen, pen.factor(self.args[0]), *map(pen, self.args[1]))


def written_sum(pen: Pen, term: str, index: str, low: str, high: str) -> str:
    return pen.either(f"sum({term}, {index}={low}..{high})", rf"\sum_{{{index}={low}}}^{{{high}}} {term}")


class OneByOne(Scalar):
    """The only entry of a 1 by 1 matrix."""

    is_real = True

    @property
    def precedence(self) -> int:
        return PRECEDENCE["Add"] if self.args[0].is_MatAdd else PRECEDENCE["Mul"] - 1

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        return args[0][0, 0] if isinstance(args[0], MatrixBase) or args[0].is_ZeroMatrix else cls.make(*args)

    def notation(self, pen: Pen) -> str:
        return pen(self.args[0])


class Norm(Algebraic, Noun, Scalar):
    """The `p`-norm of a vector, for `p` from 1 to `oo`; of a matrix, the Frobenius norm."""

    is_real = is_nonnegative = True

    def __new__(cls, v: Any, p: Any = 2) -> Self:
        vector, order = read_matrix(v), read_expression(p)
        if order.is_extended_positive is False or (order - 1).is_negative:
            raise InvalidModel(f"a norm needs p >= 1, and this is {p}")
        if order != 2 and 1 not in vector.shape:
            raise InvalidModel(
                f"{described(vector)}, and books differ on a matrix's {p}-norm: leave p out for the "
                "Frobenius norm, or write a Sum over the entries"
            )
        return cls.make(vector, order)

    def notation(self, pen: Pen) -> str:
        vector, order = self.args
        label = "F" if 1 not in vector.shape else "" if order == 2 else pen(order)
        bars = pen.either("||%s||", r"\left\|%s\right\|") % pen(vector)
        return bars + (pen.either("_%s", "_{%s}") % label if label else "")


class Dot(Algebraic, Noun, Scalar):
    """The inner product of two vectors, or of two matrices entry by entry."""

    is_real = True

    def __new__(cls, u: Any, v: Any) -> Self:
        first, second = read_matrix(u), read_matrix(v)
        require_alike("an inner product", first, second)
        return cls.make(first, second)

    def notation(self, pen: Pen) -> str:
        return pen.either("<%s>", r"\left\langle %s\right\rangle") % pen.list(self.args)


class Gradient(Algebraic, Guarded, MatrixNode, Noun):
    """The derivatives of a scalar in the entries of `w`, a `MatrixSymbol` or a matrix of symbols.

    `.subs(w, point)` gives the gradient at that point.
    """

    # args: (f, w, the point at which it is taken, which starts as w)
    power = ""

    def __new__(cls, f: Any, w: Any) -> Self:
        variable = read_matrix(w) if isinstance(w, (MatrixExpr, MatrixBase)) else w
        is_listed = isinstance(variable, MatrixBase) and all(entry.is_Symbol for entry in variable)
        if not (isinstance(variable, MatrixSymbol) or (is_listed and len(set(variable)) == len(variable))):
            raise InvalidModel(
                f"{cls.__name__} is taken in a MatrixSymbol or a Matrix of different Symbols, not in {w}: "
                "for one Symbol, use Derivative"
            )
        if cls is Hessian and variable.cols != 1:
            raise InvalidModel(f"a Hessian is taken in a column, and {described(variable)}")
        return cls.make(as_scalar(typed(read_query(f))), variable, variable)

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[1].shape

    @property
    def variables(self) -> list[Basic]:
        return self.args[1].flat() if isinstance(self.args[1], MatrixBase) else [self.args[1]]

    @property
    def free_symbols(self) -> set[Basic]:
        return self.args[0].free_symbols.difference(self.variables) | self.args[2].free_symbols

    def substituted(self, rewrite: Substitution) -> Basic:
        function, variable, point = self.args
        arriving = Tuple(
            *(new for old, new in rewrite.values.items() if function.has(old) and old not in self.variables)
        )
        if arriving.has(*self.variables):  # what arrives must not move with the variable
            twins = {x: primed(x) for x in self.variables}
            function, variable = (substitute(part, twins) for part in (function, variable))
        inner = rewrite.without(self.variables)
        return self.make(inner(function), inner(variable), rewrite(point))

    def _eval_subs(self, old: Basic, new: Basic) -> Basic:
        return self.substituted(Substitution({old: new}))

    def notation(self, pen: Pen) -> str:
        function, variable, point = self.args
        at = "" if point == variable else f"{pen(variable)} = {pen(point)}"
        return pen.either(
            f"{type(self).__name__}({pen(function)}, {at or pen(variable)})",
            rf"\nabla{self.power}_{{{pen(variable)}}} {pen.round(pen(function))}"
            + (at and rf"\big|_{{{at}}}"),
        )


def primed(unknown: Basic) -> Basic:
    """Another symbol, matrix or indexed family that is declared alike."""
    if isinstance(unknown, IndexedBase):
        return IndexedBase(primed(unknown.label))
    name = f"{unknown.name}\u2032"
    return MatrixSymbol(name, *unknown.shape) if unknown.is_Matrix else Symbol(name, **unknown.assumptions0)


class Hessian(Gradient):
    """The second derivatives of a scalar in the entries of the column `w`."""

    power = "^{2}"

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[1].rows, self.args[1].rows


def described(expr: Basic) -> str:
    return f"{expr} is {expr.rows} by {expr.cols}" if expr.is_Matrix else f"{expr} is a scalar"


def fits(one: Any, other: Any) -> bool:
    return bool(one == other or S(one - other).expand() == 0)


def require_alike(operation: str, first: Basic, *others: Basic) -> None:
    for other in others:
        if not (first.is_Matrix and other.is_Matrix and all(map(fits, first.shape, other.shape))):
            raise InvalidModel(
                f"{operation} needs equal shapes, but {described(first)} and {described(other)}"
            )


def require_square(matrix: MatrixExpr) -> None:
    if not fits(*matrix.shape):
        raise InvalidModel(
            f"{described(matrix)}, and this needs a square matrix: give both sides one size, "
            "or use Q.fullrank"
        )


def is_one_by_one(expr: Basic) -> bool:
    return bool(expr.is_Matrix) and expr.shape == (1, 1)


def as_scalar(expr: Basic) -> Basic:
    if expr.is_Matrix and not is_one_by_one(expr):
        raise InvalidModel(
            f"{described(expr)}, where a scalar is needed: take its Trace, its Norm or an entry"
        )
    return OneByOne.assemble(expr) if expr.is_Matrix else expr


def added(terms: list[Basic]) -> Basic:
    if not all(term.is_Matrix for term in terms) and all(is_one_by_one(t) or not t.is_Matrix for t in terms):
        return Add(*map(as_scalar, terms))
    require_alike("a sum", *terms)
    return MatAdd(*terms)


def multiplied(factors: list[Basic]) -> Basic:
    """A 1 by 1 factor that does not fit its neighbour is a scalar."""
    scalars = [factor for factor in factors if not factor.is_Matrix]
    chain: list[Basic] = []
    for factor in (factor for factor in factors if factor.is_Matrix):
        if not chain or fits(chain[-1].cols, factor.rows):
            chain.append(factor)
        elif is_one_by_one(factor):
            scalars.append(as_scalar(factor))
        elif chain[0].rows == chain[-1].cols == 1:
            scalars, chain = [*scalars, as_scalar(multiplied(chain))], [factor]
        else:
            raise InvalidModel(f"a product does not fit: {described(chain[-1])} and {described(factor)}")
    if not chain or (len(chain) == 1 and not scalars):
        return chain[0] if chain else Mul(*scalars)
    return MatMul(*scalars, *chain)


def compared(left: Basic, sign: str, right: Basic) -> Basic:
    """The relation, undecided. Beside a matrix, 0 is the zero matrix."""
    if left.is_Matrix or right.is_Matrix:
        shape = (left if left.is_Matrix else right).shape
        if shape == (1, 1) and all(is_one_by_one(side) or not side.is_Matrix for side in (left, right)):
            is_kept = left.is_Matrix and right.is_Matrix and sign in ("==", "!=")
            left, right = (left, right) if is_kept else (as_scalar(left), as_scalar(right))
        else:
            left, right = (ZeroMatrix(*shape) if side is S.Zero else side for side in (left, right))
            require_alike("a comparison", left, right)
            if sign not in ("==", "!="):
                raise InvalidModel(
                    f"{described(left)}, so {sign} is ambiguous: compare entries, or use PositiveSemidefinite"
                )
    return Relational(left, right, sign, evaluate=False)


def typed(expr: Basic) -> Basic:
    """The expression with each 1 by 1 matrix that serves as a scalar marked so. Shapes must fit."""
    if not expr.args or isinstance(expr, (Source, MatrixSymbol, Lambda)) or not expr.has(MatrixExpr):
        return expr
    if isinstance(expr, BlockMatrix):
        rows = [[typed(block) for block in row] for row in expr.blocks.tolist()]
        return expr if rows == expr.blocks.tolist() else BlockMatrix(rows)
    args = list(map(typed, expr.args))
    if isinstance(expr, (Eq, Ne)) and not all(isinstance(side, Expr) for side in args):
        return expr
    if isinstance(expr, Relational):
        return compared(args[0], expr.rel_op, args[1])
    if expr.is_Add or expr.is_MatAdd:
        return added(args) if any(arg.is_Matrix for arg in args) else Add(*args)
    if expr.is_Mul or expr.is_MatMul:
        return multiplied(args)
    if hasattr(expr, "of_any_size") and not isinstance(args[0], MatrixBase):  # a noun for listed matrices
        return expr.of_any_size(*args)
    if isinstance(expr, (MatPow, Trace, Determinant)):
        require_square(args[0])
    elif isinstance(expr, HadamardProduct):
        require_alike("a product entry by entry", *args)
    elif isinstance(expr, Sum) and args[0].is_Matrix and not is_one_by_one(args[0]):
        return MatrixSum(*args)
    elif isinstance(expr, Integral) and args[0].is_Matrix and {*map(len, args[1:])} == {3}:
        return (
            reduce(MatrixIntegral.make, args)
            if args[0].shape != (1, 1)
            else Integral(as_scalar(args[0]), *args[1:])
        )
    elif isinstance(expr, AppliedUndef):  # a function of a vector is still a number
        function = expr.func if expr.is_commutative else Function(expr.name, real=True)
        return function(*(as_scalar(arg) if is_one_by_one(arg) else arg for arg in args))
    elif expr.is_Pow and args[0].is_Matrix and not is_one_by_one(args[0]):
        return typed(MatPow(*args))
    elif isinstance(expr, Derivative) and len(args) == 2 and args[1][0].is_Matrix and args[1][1] == 1:
        return Gradient(args[0], args[1][0])
    elif isinstance(expr, Derivative) and args[0].is_Matrix and not is_one_by_one(args[0]):
        return EntrywiseDerivative.make(*args)
    elif expr.is_Function or expr.is_Pow or isinstance(expr, (Sum, Integral, Derivative, ExprCondPair)):
        args = args if expr.is_Boolean else list(map(as_scalar, args))
    if isinstance(expr, MatrixBase):
        return ImmutableMatrix(*expr.shape, list(map(as_scalar, args[2])))
    if all(new is old for new, old in zip(args, expr.args, strict=True)):
        return expr
    return expr.make(*args) if isinstance(expr, Node) else expr.func(*args)


class EntrywiseDerivative(Algebraic, MatrixNode, Noun):
    """SymPy's `Derivative` of a matrix in scalars, with the same args."""

    @property
    def shape(self) -> tuple[Expr, Expr]:
        return self.args[0].shape

    def notation(self, pen: Pen) -> str:
        variables = (pen(variable) for variable, count in self.args[1:] for _ in range(count))
        operators = (pen.either("d/d%s ", r"\frac{\partial}{\partial %s}") % name for name in variables)
        return "".join(operators) + pen.round(pen(self.args[0]))
