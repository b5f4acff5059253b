"""Lets users write a 1 by 1 product as a scalar, where SymPy raises an error or calls an equation false."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import wraps
from sys import _getframe
from typing import Any

import sympy
from sympy import Basic, Expr, MatrixBase, MatrixExpr, MatrixSymbol
from sympy.tensor.array.array_derivatives import ArrayDerivative

from exactlearn.errors import InvalidModel

from .matrices import Gradient, Hessian, MatrixNode, as_scalar, compared, fits, is_one_by_one, typed
from .node import Node, is_users, moves_with

_SIGNS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}


def _operands(*values: Any) -> list[Basic] | None:
    """None unless they are expressions, and one has a matrix that is not written out."""
    if not all(isinstance(value, (Expr, MatrixBase, int, float)) for value in values):
        return None
    exprs = [sympy.sympify(value, strict=True) for value in values]
    kinds = (MatrixSymbol, MatrixNode, sympy.Identity, sympy.OneMatrix)
    if not any(expr.has(*kinds) for expr in exprs):
        return None
    return [expr if expr.is_Matrix or expr.is_commutative else typed(expr) for expr in exprs]


def _as_scalars(name: str, left: Basic, right: Basic) -> tuple[Basic, Basic]:
    """The operands, with a 1 by 1 matrix as a scalar where the operation would otherwise not fit."""
    both = left.is_Matrix and right.is_Matrix
    if name == "mul":
        if not both or fits(left.cols, right.rows):
            return left, right
    elif name in ("add", "sub") and both:
        return left, right
    elif name in ("truediv", "pow") and is_one_by_one(right):
        return left, as_scalar(right)
    elif name == "truediv" or (name == "pow" and right.is_Integer):
        return left, right
    first, second = (as_scalar(side) if is_one_by_one(side) else side for side in (left, right))
    return first, second


def _wrap(owner: type, method: str, handle: Callable[[Basic, Basic], Any]) -> None:
    original = getattr(owner, method)

    @wraps(original)
    def wrapper(self: Any, other: Any) -> Any:
        frame = _getframe(1)
        if frame.f_code.co_name == "binary_op_wrapper":  # a scalar has handed the operation over
            while frame.f_back and frame.f_code.co_name in _HANDING_OVER:
                frame = frame.f_back
        if is_users[frame.f_globals.get("__name__")] and (operands := _operands(self, other)):
            return handle(*operands)
        return original(self, other)

    setattr(owner, method, wrapper)


_HANDING_OVER = ("binary_op_wrapper", "_func", "__sympifyit_wrapper", "method", "handle", "__pow__")


def _wrap_arithmetic(name: str) -> None:
    operation = getattr(operator, name)
    _wrap(MatrixExpr, f"__{name}__", lambda left, right: operation(*_as_scalars(name, left, right)))
    _wrap(MatrixExpr, f"__r{name}__", lambda right, left: operation(*_as_scalars(name, left, right)))


def relation_of_matrices(sign: str, left: Any, right: Any) -> Basic | None:
    """For a relation that a user writes. One whose shapes do not fit is left for the verbs to refuse."""
    if (operands := _operands(left, right)) is None or not any(side.is_Matrix for side in operands):
        return None
    if operands[0] == operands[1]:
        return None
    try:
        return compared(operands[0], sign, operands[1])
    except InvalidModel:
        return sympy.Rel(*operands, sign, evaluate=False)


def _wrap_differentiation() -> None:
    """SymPy's `diff` in a matrix gives 0 for each node that it does not know."""
    original = ArrayDerivative._dispatch_eval_derivative_n_times

    def derivative(expr: Basic, variable: Basic, count: Expr) -> Any:
        nodes = expr.atoms(Node) if isinstance(variable, MatrixSymbol) else ()
        if not any(moves_with(node, variable) for node in nodes):
            return original(expr, variable, count)
        if count not in (1, 2):
            raise InvalidModel(f"only a Gradient or a Hessian can be taken in the matrix {variable}")
        return (Gradient if count == 1 else Hessian)(expr, variable)

    ArrayDerivative._dispatch_eval_derivative_n_times = staticmethod(derivative)


def install() -> None:
    _wrap_differentiation()
    for name in ("add", "sub", "mul", "truediv", "pow"):
        _wrap_arithmetic(name)
    for name, sign in _SIGNS.items():
        _wrap(MatrixExpr, f"__{name}__", lambda left, right, sign=sign: compared(left, sign, right))  # type: ignore[misc]
    absolute, size = MatrixExpr.__abs__, sympy.Abs.__new__

    def of_number(cls: type, value: Any, **options: Any) -> Any:
        is_scalar = isinstance(value, Expr) and not value.is_commutative and _operands(value)
        value = typed(value) if is_scalar else value
        return size(cls, as_scalar(value) if is_scalar and is_one_by_one(value) else value, **options)

    sympy.Abs.__new__ = staticmethod(of_number)
    MatrixExpr.__abs__ = lambda self: sympy.Abs(self) if is_one_by_one(self) else absolute(self)
