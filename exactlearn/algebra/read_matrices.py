"""Reads matrices, their entries, traces, determinants and norms."""

from __future__ import annotations

from collections.abc import Callable

import sympy
from sympy import Dummy, Expr, Product, S, Tuple
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.model.matrices import Dot, Norm, UnknownMatrix, entry_of
from exactlearn.model.random_vectors import IndexedExtreme, RandomColumn
from exactlearn.model.reading import protect

from .derivatives import by_entries
from .read_sums import SumReader
from .reader import Scope, owners_in, reads, shape_in
from .ring import unsupported
from .terms import HALF, NONNEGATIVE, ONE, Kind, Matrix, Value


class MatrixReader(SumReader):
    def _from_entries(self, expr: Expr, entry: Callable[[Expr, Expr], Expr], scope: Scope) -> Matrix:
        shape = shape_in(expr)
        place = [S.Zero if size == 1 else Dummy("k", integer=True) for size in shape]
        indices, positions = [], []
        for at, size in zip(place, shape, strict=True):
            if at.is_Dummy:
                indices.append(self.index(ONE, self.size(size), scope.atoms))
                scope = scope.binding({at: indices[-1].value - 1})
            positions.append(indices[-1].value if at.is_Dummy else ONE)
        return self.matrix_total(indices, self.placed(self.read(entry(*place), scope), shape, *positions))

    def _position(self, size: Expr, at: Expr, scope: Scope) -> Value:
        return self._among(size, self.read(at, scope) + 1, scope)

    def _among(self, size: Expr, position: Value, scope: Scope) -> Value:
        """The position, which is known to be from 1 to the size if the claim reads it."""
        if position.atoms and scope.atoms.isdisjoint(position.atoms):
            self.defined_if(position - 1, NONNEGATIVE, scope)
            self.defined_if(self.size(size) - position, NONNEGATIVE, scope)
        return position

    @reads
    def _read_matrix_symbol(self, expr: sympy.MatrixSymbol | RandomColumn, scope: Scope) -> Matrix:
        for size in (shape := shape_in(expr)):
            self.size(size)
        return self.atom(Kind.MATRIX, expr, (), None, shape=shape, random=owners_in(expr))

    @reads
    def _read_unknown_matrix(self, expr: UnknownMatrix, scope: Scope) -> Matrix:
        name, points, *shape = expr.args
        slots = [
            sympy.MatrixSymbol(f"#{k}", *shape_in(point)) if point.is_Matrix else sympy.Symbol(f"#{k}")
            for k, point in enumerate(points)
        ]
        values = {slot: self.node(point, scope) for slot, point in zip(slots, points, strict=True)}
        return self._opaque(expr.make(name, Tuple(*slots), *shape), Scope(values))

    @reads
    def _read_constant_matrix(
        self, expr: sympy.Identity | sympy.ZeroMatrix | sympy.OneMatrix, scope: Scope
    ) -> Matrix:
        rows, cols = shape_in(expr)
        if isinstance(expr, sympy.OneMatrix):
            return self.multiply(self.unit(rows, None), self.unit(cols, None, True))
        return Matrix.of((), rows) if expr.is_Identity else Matrix(rows, cols)

    @reads
    def _read_listed_matrix(
        self, expr: sympy.ImmutableDenseMatrix | sympy.ImmutableSparseMatrix, scope: Scope
    ) -> Matrix:
        return self.listed([[self.read(entry, scope) for entry in row] for row in expr.tolist()])

    @reads
    def _read_matrix_sum(self, expr: sympy.MatAdd, scope: Scope) -> Matrix:
        return Matrix(*shape_in(expr), (term for arg in expr.args for term in self.read_matrix(arg, scope)))

    @reads
    def _read_matrix_product(self, expr: sympy.MatMul, scope: Scope) -> Matrix:
        scale = Value.product(self.read(arg, scope) for arg in expr.args if not arg.is_Matrix)
        return self.multiply(*(self.read_matrix(arg, scope) for arg in expr.args if arg.is_Matrix)) * scale

    @reads
    def _read_transpose(self, expr: sympy.Transpose | sympy.Adjoint, scope: Scope) -> Matrix:
        return self.transpose(self.read_matrix(expr.arg, scope))

    @reads
    def _read_matrix_power(self, expr: sympy.MatPow, scope: Scope) -> Matrix:
        base, exponent = expr.base, self.read(expr.exp, scope)
        if isinstance(base, sympy.DiagMatrix):
            return self._diagonal(base, lambda entry: entry**expr.exp, scope)
        if (
            isinstance(base, sympy.MatMul)
            and expr.exp == -1
            and all(f.rows == f.cols for f in base.args if f.is_Matrix)
        ):
            return self.node(
                sympy.MatMul(*(sympy.Inverse(f) if f.is_Matrix else 1 / f for f in base.args[::-1])), scope
            )
        matrix = self.read_matrix(base, scope)
        if expr.exp.is_negative and (base.rows == 1 or self.is_listed(matrix)):
            self._dividing(self.determinant(matrix), scope)
        elif expr.exp.is_negative and not self.is_invertible(matrix):
            if scope.occurs_with(matrix) or self.is_nonzero(self.determinant(matrix)):
                self.note_invertible(matrix)
            elif any(len(word) < 2 for word in matrix.terms):  # so it is invertible almost everywhere
                self.divisors[matrix] = None
            else:
                raise unsupported(f"{expr}, which may not exist")
        return self.matrix_power(matrix, exponent)

    @reads
    def _read_trace(self, expr: sympy.Trace, scope: Scope) -> Value:
        return self.trace(self.read_matrix(expr.arg, scope))

    @reads
    def _read_determinant(self, expr: sympy.Determinant, scope: Scope) -> Value:
        matrix = expr.arg
        if isinstance(matrix, sympy.DiagMatrix):
            index = Dummy("k", integer=True)
            return self.read(Product(_component(matrix.args[0], index), (index, 0, matrix.rows - 1)), scope)
        if isinstance(matrix, sympy.MatMul) and all(f.rows == f.cols for f in matrix.args if f.is_Matrix):
            parts = (sympy.Determinant(f) if f.is_Matrix else f**matrix.rows for f in matrix.args)
            return Value.product(self.read(part, scope) for part in parts)
        return self.determinant(self.read_matrix(matrix, scope))

    @reads
    def _read_element(self, expr: MatrixElement, scope: Scope) -> Value:
        matrix = self.read_matrix(expr.parent, scope)
        return self.entry(
            matrix, *(self._position(*pair, scope) for pair in zip(matrix.shape, expr.args[1:], strict=True))
        )

    @reads
    def _read_slice(self, expr: sympy.MatrixSlice, scope: Scope) -> Matrix:
        matrix, cuts = self.read_matrix(expr.parent, scope), []
        for (start, stop, step), size in zip((expr.rowslice, expr.colslice), matrix.shape, strict=True):
            before, length, after = (S(part).expand() for part in (start, stop - start, size - stop))
            if step != 1:
                return self._opaque(expr, scope)
            if length == 1:
                cuts.append(self.unit(size, self._position(size, start, scope)))
            else:
                cuts.append(self.blocks([part for part in (before, length, after) if part != 0])[before != 0])
        return self.multiply(self.transpose(cuts[0]), matrix, cuts[1])

    @reads
    def _read_block_matrix(self, expr: sympy.BlockMatrix, scope: Scope) -> Matrix:
        rows, cols = (
            self.blocks([S(s).expand() for s in sizes]) for sizes in (expr.rowblocksizes, expr.colblocksizes)
        )
        cells = ((row, expr.blocks[i, j], col) for i, row in enumerate(rows) for j, col in enumerate(cols))
        parts = (
            self.multiply(row, self.read_matrix(cell, scope), self.transpose(col)) for row, cell, col in cells
        )
        return Matrix(*shape_in(expr), (term for part in parts for term in part))

    def _diagonal(self, expr: sympy.DiagMatrix, function: Callable[[Expr], Expr], scope: Scope) -> Matrix:
        (size, _), at = shape_in(expr), Dummy("k", integer=True)
        index = self.index(ONE, self.size(size), scope.atoms)
        entry = self.read(function(_component(expr.args[0], at)), scope.binding({at: index.value - 1}))
        return self.matrix_total([index], self.placed(entry, (size, size), index.value, index.value))

    @reads
    def _read_diagonal_matrix(self, expr: sympy.DiagMatrix, scope: Scope) -> Matrix:
        return self._diagonal(expr, lambda entry: entry, scope)

    @reads
    def _read_hadamard_product(self, expr: sympy.HadamardProduct, scope: Scope) -> Matrix:
        return self._from_entries(
            expr, lambda *at: sympy.Mul(*(entry_of(arg, *at) for arg in expr.args)), scope
        )

    @reads
    def _read_function_matrix(self, expr: sympy.FunctionMatrix, scope: Scope) -> Matrix:
        return self._from_entries(expr, expr.lamda, scope)

    @reads
    def _read_elementwise(self, expr: ElementwiseApplyFunction, scope: Scope) -> Matrix:
        return self._from_entries(expr, lambda *at: protect(expr.function(entry_of(expr.expr, *at))), scope)

    @reads
    def _read_inner_product(self, expr: Dot, scope: Scope) -> Value:
        first, second = (self.read_matrix(arg, scope) for arg in expr.args)
        return self.trace(self.multiply(self.transpose(first), second))

    @reads
    def _read_norm(self, expr: Norm, scope: Scope) -> Value:
        vector, order = expr.args
        if order is S.Infinity:
            index = Dummy("k", integer=True)
            size = sympy.Abs(_component(vector, index - 1), evaluate=False)
            return self.read(
                IndexedExtreme.make(size, Tuple(index, 1, vector.rows * vector.cols), S.One), scope
            )
        if order != 2:
            return self.read(by_entries(expr), scope)
        square = self.read(Dot.make(vector, vector), scope)
        self.learn(square, NONNEGATIVE, always=True)
        return self.power(square, HALF)


def _component(vector: Expr, position: Expr) -> Expr:
    return entry_of(vector, *((position, 0) if vector.cols == 1 else (0, position)))
