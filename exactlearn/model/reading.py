"""Turning what users write into expressions and events that are safe inside a noun."""

from typing import Any

import sympy
from sympy import (
    And,
    Basic,
    Derivative,
    Dummy,
    Eq,
    Expr,
    Float,
    ImmutableMatrix,
    Integral,
    Lambda,
    MatrixBase,
    MatrixSymbol,
    Ne,
    Not,
    Or,
    Piecewise,
    Product,
    S,
    Subs,
    Sum,
    Symbol,
    Tuple,
)
from sympy.logic.boolalg import Boolean

from exactlearn.errors import InvalidModel
from exactlearn.numbers.reading import read_float, read_number

from .branching import Cases, Maximum, Minimum
from .node import Node, PythonEquality
from .scope import substitute


def protect(expr: Basic) -> Basic:
    """The expression with its floats read and with stand-ins for `Piecewise`, `Max` and `Min`."""
    if isinstance(expr, PythonEquality):
        event = _equality(*map(protect, expr.args))
        return Not(event) if expr.answer else event
    if isinstance(expr, Float):
        return read_float(expr)
    if isinstance(expr, (Node, MatrixSymbol)) or not expr.args:
        return expr
    if isinstance(expr, Piecewise):
        return Cases((protect(option), protect(event)) for option, event in expr.args)
    if isinstance(expr, (Sum, Product)) and (index := _misdeclared_index(expr)):
        return protect(expr.xreplace({index: Dummy(index.name, dummy_index=7 * 10**6, integer=True)}))
    args = [protect(arg) for arg in expr.args]
    if isinstance(expr, (Eq, Ne)) and all(map(is_event, args)):
        return _equality(*args) if isinstance(expr, Eq) else Not(_equality(*args))
    if isinstance(expr, Subs) and not args[0].has(Derivative, Integral):
        return substitute(args[0], dict(zip(args[1], args[2], strict=True)))
    if isinstance(expr, (sympy.Max, sympy.Min)):
        return (Maximum if isinstance(expr, sympy.Max) else Minimum)(*args)
    if all(new is old for new, old in zip(args, expr.args, strict=True)):
        return expr
    return expr.func(*args, evaluate=False) if expr.is_Relational and args[0].is_Matrix else expr.func(*args)


def _misdeclared_index(series: Sum | Product) -> Symbol | None:
    """An index that is declared positive, and starts below 1: SymPy would take 0**k for 0 there."""
    indices = (index for index, low, _ in series.limits if index.is_positive and low.is_positive is False)
    return next((index for index in indices if index not in series.free_symbols), None)


def _equality(first: Basic, second: Basic) -> Basic:
    if is_event(first):
        return Or(And(first, second), And(Not(first), Not(second)))
    return And(*map(Eq, coordinates(first), coordinates(second)))


def is_event(value: Any) -> bool:
    # SymPy's Symbol is a Boolean as well as an Expr.
    return isinstance(value, Boolean) and not isinstance(value, Symbol)


def read_expression(value: Any) -> Expr:
    """A number, or a SymPy expression whose value is one."""
    if not isinstance(value, Basic) or value.is_Rational:
        return read_number(value)
    expr = protect(value)
    if is_event(expr):
        raise InvalidModel(f"{expr} is an event, not a number: use P(event) or Indicator(event)")
    if not isinstance(expr, Expr) or expr.is_Matrix or isinstance(expr, Lambda):
        raise InvalidModel(
            f"{expr} is not a number or an expression in random variables; "
            "name a law with rv(name, law), and apply a predictor to its argument"
        )
    if expr is S.NaN or expr is S.ComplexInfinity or (expr.is_number and expr.is_extended_real is False):
        raise InvalidModel(f"{expr} is not a real number: look for 0/0 or a missing value in the model")
    return expr


def read_point(value: Any) -> Basic:
    """An expression, or a tuple of them."""
    if isinstance(value, (tuple, list, Tuple)) or getattr(value, "ndim", 0) == 1:
        return Tuple(*map(read_expression, value))
    return read_expression(value)


def read_event(value: Any) -> Basic:
    if isinstance(value, bool):
        raise InvalidModel(
            f"got Python's {bool(value)} in place of an event: between parameters or two like terms, write "
            "Eq(a, b) for a == b and Ne(a, b) for a != b; and write &, |, ~ for and, or, not"
        )
    if not is_event(value):
        raise InvalidModel(f"{value} is not an event: write a relation such as X > 0 or Eq(X, 1)")
    return protect(value)


def read_query(value: Any) -> Basic:
    """Anything that the verbs accept: an expression, event, law, set, matrix or tuple of these."""
    if isinstance(value, MatrixBase):
        return protect(ImmutableMatrix(value))
    if isinstance(value, (tuple, list)):
        return Tuple(*map(read_query, value))
    if isinstance(value, bool):
        return read_event(value)
    return protect(value) if isinstance(value, Basic) else read_number(value)


def coordinates(point: Basic) -> tuple[Basic, ...]:
    """A tuple's entries; anything else is a point with one coordinate."""
    return point.args if isinstance(point, Tuple) else (point,)


def as_tuple(point: Basic) -> Tuple:
    return point if isinstance(point, Tuple) else Tuple(point)


def _read_operands(values: tuple[Any, ...]) -> list[Expr]:
    if not values:
        raise InvalidModel("a maximum or a minimum needs at least one expression")
    return [read_expression(value) for value in values]


def Max(*values: Any) -> Expr:
    """The greatest of the expressions. It means SymPy's `Max`, which takes seconds to build from dozens."""
    return Maximum(*_read_operands(values))


def Min(*values: Any) -> Expr:
    """The least of the expressions. It means SymPy's `Min`, which takes seconds to build from dozens."""
    return Minimum(*_read_operands(values))
