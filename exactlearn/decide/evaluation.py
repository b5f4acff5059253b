"""The exact truth of a formula at one point. Rationals stay in FLINT, so that trials are cheap."""

from collections.abc import Callable
from math import prod
from typing import TypeAlias

from flint import fmpq
from sympy import Add, Expr, Mul, Piecewise, Pow, S
from sympy.core.relational import Relational

from exactlearn.numbers.functions import FUNCTIONS
from exactlearn.numbers.rationals import from_fmpq, to_fmpq

from .logic import COMPARISONS, Formula, against_infinity, reduced, verdict
from .signs import sign
from .unknowns import is_transparent

_MAX_POWER_BITS = 1_000_000
_IRRATIONAL_BITS = 64
_MAX_ARGUMENT_BITS = 14  # beyond this, SymPy's automatic evaluation (of factorials, of roots) can be slow

Value: TypeAlias = fmpq | Expr
Point = dict[Expr, Value]

_RATIONAL_FUNCTIONS: dict[type, Callable[..., fmpq]] = {
    Add: lambda first, *rest: sum(rest, first),
    Mul: lambda first, *rest: prod(rest, start=first),
    **{kind: row.rational for kind, row in FUNCTIONS.items() if row.rational},
}


class _NoValue(Exception):
    """A term is not a real number at the point, or could not be shown to be one."""


def as_expr(value: Value) -> Expr:
    return from_fmpq(value) if isinstance(value, fmpq) else value


def as_value(expr: Expr) -> Value:
    return to_fmpq(expr) if expr.is_Rational else expr


def value_at(expr: Expr, point: Point) -> Expr | None:
    """None where the expression is undefined or undecided."""
    try:
        return as_expr(_value(expr, dict(point)))
    except _NoValue:
        return None


def holds(formula: Formula, point: Point) -> bool | None:
    """None where the formula is undefined or undecided."""
    return _holds(formula, dict(point))


def _holds(formula: Formula, known: Point) -> bool | None:
    def judge(relation: Relational) -> bool | None:
        try:
            return _compare(relation, known)
        except _NoValue:
            return None

    return verdict(formula, judge)


def _compare(relation: Relational, known: Point) -> bool | None:
    if (infinite := against_infinity(relation)) is not None:
        _value(infinite[0], known)
        return infinite[1]
    left, right = _value(relation.lhs, known), _value(relation.rhs, known)
    compare = COMPARISONS[relation.rel_op]
    if isinstance(left, fmpq) and isinstance(right, fmpq):
        return bool(compare(left, right))
    difference = sign(as_expr(left) - as_expr(right))
    return None if difference is None else bool(compare(difference, 0))


def _value(expr: Expr, known: Point) -> Value:
    if expr.is_Rational:
        return to_fmpq(expr)
    if expr not in known:
        known[expr] = _compute(expr, known)
    return known[expr]


def _compute(expr: Expr, known: Point) -> Value:
    kind = type(expr)
    if kind is Piecewise:
        for branch, condition in expr.args:
            taken = _holds(reduced(condition), known)
            if taken is None:
                break
            if taken:
                return _value(branch, known)
        raise _NoValue
    if not is_transparent(expr) or not all(isinstance(arg, Expr) for arg in expr.args):
        return _real(expr)
    args = [_value(arg, known) for arg in expr.args]
    if kind is Pow and _is_huge_power(*args):
        raise _NoValue
    if all(isinstance(arg, fmpq) for arg in args):
        if kind in _RATIONAL_FUNCTIONS:
            return _RATIONAL_FUNCTIONS[kind](*args)
        if kind is Pow and args[1].q == 1:
            return _power(*args)
    small = all(isinstance(arg, fmpq) and arg.height_bits() <= _MAX_ARGUMENT_BITS for arg in args)
    try:
        result = kind(*map(as_expr, args), evaluate=small or kind in (Add, Mul))
    except (ValueError, TypeError, ZeroDivisionError):  # SymPy's ways of saying "outside the domain"
        raise _NoValue from None
    return result if kind in (Add, Mul) and not result.is_Rational else _real(result)


def _is_huge_power(base: Value, exponent: Value) -> bool:
    bits = base.height_bits() if isinstance(base, fmpq) else _IRRATIONAL_BITS
    return isinstance(exponent, fmpq) and bits > 1 and bits * abs(exponent) > _MAX_POWER_BITS


def _power(base: fmpq, exponent: fmpq) -> Value:
    if not base and exponent < 0:
        raise _NoValue
    return base ** int(exponent.p)


def _real(constant: Expr) -> Value:
    if constant.is_Rational:
        return to_fmpq(constant)
    found = None if constant in (S.Infinity, S.NegativeInfinity) else sign(constant)
    if found is None:
        raise _NoValue
    return constant if found else fmpq(0)
