"""Directional derivatives of expressions in scalars, indexed data and matrices.

A gradient is the derivative in the direction of each entry, so no other calculus is needed. Unknown
functions are taken to be smooth.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import sympy
from sympy import (
    Abs,
    Add,
    Basic,
    Derivative,
    Determinant,
    Dummy,
    Expr,
    Function,
    HadamardProduct,
    Identity,
    ImmutableMatrix,
    Indexed,
    Integral,
    Inverse,
    KroneckerDelta,
    MatAdd,
    MatMul,
    MatPow,
    MatrixBase,
    MatrixSlice,
    Mul,
    Piecewise,
    Pow,
    Product,
    S,
    Subs,
    Sum,
    Trace,
    Transpose,
    Tuple,
    ZeroMatrix,
    log,
    sign,
)
from sympy.core.function import AppliedUndef
from sympy.core.symbol import Str
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.model.branching import Indicator, StandIn
from exactlearn.model.cancellation import Cancelled
from exactlearn.model.matrices import (
    Dot,
    EntrywiseDerivative,
    Gradient,
    MatrixAggregate,
    MatrixIntegral,
    Norm,
    OneByOne,
    entry_of,
)
from exactlearn.model.named import Defined
from exactlearn.model.node import Node, Noun, Scalar
from exactlearn.model.random_vectors import RandomColumn, UnlikeDraw
from exactlearn.model.scope import substitute
from exactlearn.model.statistics import Draw, Total
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.functions import FUNCTIONS

from .ring import unsupported

_LINEAR = (
    Transpose,
    Trace,
    OneByOne,
    MatrixElement,
    MatrixSlice,
    sympy.DiagMatrix,
    Gradient,
    EntrywiseDerivative,
)
_KINKS = (Abs, sign, Piecewise, StandIn, Indicator, sympy.Heaviside, sympy.floor, sympy.ceiling)


class Partial(Scalar):
    """A partial derivative of an unknown function, with args (name, arguments, rows (slot, row, column))."""

    is_real = True


def basis(size: Expr, position: Expr) -> Expr:
    """A column of the identity, counted from 0."""
    return Basic.__new__(MatrixSlice, Identity(size), Tuple(0, size, 1), Tuple(position, position + 1, 1))


def _total(terms: list[Expr | None]) -> Expr | None:
    kept = [term for term in terms if term is not None]
    return None if not kept else kept[0] if len(kept) == 1 else (MatAdd if kept[0].is_Matrix else Add)(*kept)


def _with(expr: Basic, place: int, new: Basic) -> Expr:
    args = (*expr.args[:place], new, *expr.args[place + 1 :])
    if isinstance(expr, (Node, MatrixSlice, MatrixElement, Derivative)):
        return Basic.__new__(type(expr), *args)
    return expr.func(*args)


class Differential:
    """The derivative as one variable moves: a symbol, an indexed entry, or an entry of a matrix.

    `closed_form` gives an expectation, a series or an integral in a form that can be differentiated.
    """

    def __init__(self, variable: Expr, closed_form: Callable[[Expr, Basic], Expr]) -> None:
        self.variable, self.closed_form = variable, closed_form
        self.moving = variable.parent if isinstance(variable, MatrixElement) else variable
        self.moving = variable.base if isinstance(variable, Indexed) else self.moving
        self._signs = self.moving, getattr(self.moving, "label", self.moving)  # a law shows only the label
        self.of = cache(self._of)

    def __call__(self, expr: Expr) -> Expr:
        found = self.of(expr)
        return found if found is not None else ZeroMatrix(*expr.shape) if expr.is_Matrix else S.Zero

    def _of(self, expr: Basic) -> Expr | None:
        """None for 0."""
        variable = self.variable
        if expr == self.moving and isinstance(variable, MatrixElement):
            rows, cols = expr.shape
            return MatMul(basis(rows, variable.i), Transpose(basis(cols, variable.j)))
        if isinstance(expr, Indexed) and expr.base == self.moving:
            return Mul(*map(KroneckerDelta, expr.indices, variable.indices))
        if expr == variable:
            return S.One
        if isinstance(expr, (RandomVariable, RandomColumn, Draw, UnlikeDraw)) or not expr.has(*self._signs):
            return None
        if expr.is_Add or expr.is_MatAdd:
            return _total(list(map(self.of, expr.args)))
        if expr.is_Mul or isinstance(expr, (MatMul, HadamardProduct, Dot)):
            slopes = enumerate(map(self.of, expr.args))
            return _total([_with(expr, place, slope) for place, slope in slopes if slope is not None])
        if isinstance(expr, Gradient) and expr.args[1] != expr.args[2]:
            if expr.args[2].has(self.moving):
                raise unsupported(f"the derivative of {expr}")
            if self.moving in expr.variables:
                return None
        if isinstance(expr, (*_LINEAR, Derivative)):
            if any(
                arg.has(self.moving)
                for arg in expr.args[1:]
                if isinstance(expr, (MatrixElement, MatrixSlice))
            ):
                raise unsupported(f"the derivative of {expr} in its position")
            return None if (inner := self.of(expr.args[0])) is None else _with(expr, 0, inner)
        if isinstance(expr, MatrixBase):
            return ImmutableMatrix(*expr.shape, list(map(self, expr.flat())))
        if isinstance(expr, sympy.BlockMatrix):
            return sympy.BlockMatrix([list(map(self, row)) for row in expr.blocks.tolist()])
        if isinstance(expr, (Sum, MatrixAggregate, Product, Integral, Total)):
            return self._of_aggregate(expr)
        if isinstance(expr, (MatPow, Determinant, Norm, ElementwiseApplyFunction)):
            return self._of_matrix_function(expr)
        if isinstance(expr, (AppliedUndef, Partial)):
            return self._of_unknown(expr)
        if isinstance(expr, Subs):
            inner = None if self.moving in expr.variables else self.of(expr.expr)
            moved = (
                (Differential(v, self.closed_form).of(expr.expr), self.of(at))
                for v, at in zip(*expr.args[1:], strict=True)
            )
            terms = [(inner, S.One), *moved]
            return _total([b * Subs(a, *expr.args[1:]) for a, b in terms if a is not None and b is not None])
        if isinstance(expr, Defined):
            return None if isinstance(expr, Cancelled) else self.of(expr.definition)
        if isinstance(expr, Noun):
            return self.of(self.closed_form(expr, self.moving))
        return self._by_chain_rule(expr)

    def _by_chain_rule(self, expr: Basic) -> Expr | None:
        if expr.is_Pow:
            base, exponent = expr.args
            slopes = [
                exponent * Pow(base, exponent - 1),
                log(base) * expr if self.of(exponent) is not None else 0,
            ]
        elif isinstance(expr, Abs) and not expr.args[0].has(*_KINKS):
            slopes = [sign(expr.args[0])]
        elif (
            isinstance(expr, Function)
            and not isinstance(expr, _KINKS)
            and getattr(FUNCTIONS.get(type(expr)), "shape", "smooth") == "smooth"
        ):
            slopes = [expr.fdiff(k + 1) if self.of(arg) is not None else 0 for k, arg in enumerate(expr.args)]
        else:
            raise unsupported(f"the derivative of {expr}")
        if Tuple(*slopes).atoms(Derivative) - expr.atoms(Derivative):
            raise unsupported(f"the derivative of {expr}")
        return _total([a * b for a, b in zip(slopes, map(self.of, expr.args), strict=True) if b is not None])

    def _of_matrix_function(self, expr: Expr) -> Expr | None:
        matrix = expr.args[isinstance(expr, ElementwiseApplyFunction)]
        if expr.args[1:] and expr.args[not isinstance(expr, ElementwiseApplyFunction)].has(self.moving):
            raise unsupported(f"the derivative of {expr}")
        if (change := self.of(matrix)) is None:
            return None
        if isinstance(expr, Determinant):
            return expr * Trace(MatMul(Inverse(matrix), change))
        if isinstance(expr, ElementwiseApplyFunction):
            (x,), body = expr.function.variables, expr.function.expr
            slope = sympy.Lambda(x, Differential(x, self.closed_form)(body))
            return HadamardProduct(ElementwiseApplyFunction(slope, matrix), change)
        if isinstance(expr, Norm):
            return Dot.make(matrix, change) / expr if expr.args[1] == 2 else self.of(by_entries(expr))
        if not expr.exp.is_Integer:
            raise unsupported(f"the derivative of {expr}")
        if expr.exp == -1:
            return MatMul(S.NegativeOne, expr, change, expr)
        return (
            self.of(MatMul(*[matrix if expr.exp > 0 else Inverse(matrix)] * abs(expr.exp.p)))
            if expr.exp
            else None
        )

    def _of_aggregate(self, expr: Expr) -> Expr | None:
        if isinstance(expr, Total):
            return expr.make(*expr.args[:2], self(expr.args[2]))
        body, *inner, (index, *ends) = expr.args
        body = type(expr)(body, *inner) if inner else body
        if isinstance(expr, Integral) and not ends:
            if index == self.variable:
                return body
            raise unsupported(f"the derivative of {expr}")
        if index in self.variable.free_symbols:
            index, body = (new := Dummy(index.name, **index.assumptions0)), substitute(body, {index: new})
        limits, slope = Tuple(index, *ends), self.of(body)
        moved = [self.of(end) for end in ends]
        is_regular = not limits.has(S.Infinity, S.NegativeInfinity)
        if isinstance(expr, (Integral, MatrixIntegral)):  # Leibniz's rule needs a smooth integrand
            powers = (power for power in body.atoms(Pow, MatPow) if power.base.has(index))
            is_regular &= not body.has(log, *_KINKS) and all(p.exp.is_Integer and p.exp > 0 for p in powers)
        elif moved != [None, None]:
            raise unsupported(f"the derivative of {expr} in a limit")
        if slope is not None and not is_regular:
            return self.of(self.closed_form(expr, self.moving))
        if isinstance(expr, Product):
            return None if slope is None else expr * Sum(slope / body, limits)
        inside = None if slope is None else getattr(expr, "make", type(expr))(slope, limits)
        edges = zip(moved, ends, (-1, 1), strict=True)
        return _total(
            [inside, *(side * v * substitute(body, {index: at}) for v, at, side in edges if v is not None)]
        )

    def _of_unknown(self, expr: Expr) -> Expr | None:
        name, points, taken = (
            expr.args if isinstance(expr, Partial) else (Str(expr.name), Tuple(*expr.args), ())
        )
        terms: list[Expr | None] = []
        for slot, point in enumerate(points):
            if (change := self.of(point)) is None:
                continue
            if not point.is_Matrix:
                terms.append(change * Partial.make(name, points, Tuple(*taken, Tuple(slot, 0, 0))))
                continue
            place, limits = entry_limits(point)
            slope = Partial.make(name, points, Tuple(*taken, Tuple(slot, *place)))
            terms.append(Sum(entry_of(change, *place) * slope, *limits))
        return _total(terms)


def entry_limits(matrix: Expr) -> tuple[list[Expr], list[Tuple]]:
    """The place of any entry, and the limits of a sum over them all."""
    place = [S.Zero if size == 1 else Dummy("k", integer=True) for size in matrix.shape]
    limits = [Tuple(at, 0, size - 1) for at, size in zip(place, matrix.shape, strict=True) if size != 1]
    return place, limits or [Tuple(Dummy("k", integer=True), 0, 0)]


def by_entries(norm: Norm) -> Expr:
    """A norm of finite order, as the root of a sum."""
    (vector, order), (place, limits) = norm.args, entry_limits(norm.args[0])
    if order is S.Infinity:
        raise unsupported(f"{norm} as a sum")
    entry = entry_of(vector, *place)
    return Pow(
        Sum((entry if order == 2 else Abs(entry, evaluate=False)) ** order, *limits),
        1 / order,
        evaluate=False,
    )
