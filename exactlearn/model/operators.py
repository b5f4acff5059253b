"""Python's operators on expressions that hold random variables or nouns.

`X + Y`, `abs(X)` and `Max(X, Y)` are SymPy's own classes. Its hooks act only after cancellation, and not on
functions at all, so the methods themselves are wrapped. A wrapper acts only on a call from users' code about
an expression that `is_modelled`. SymPy and the engine, which compare and cancel all the time, see no change.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from itertools import takewhile
from numbers import Number
from sys import _getframe
from traceback import walk_stack
from typing import Any

import sympy
from sympy import And, Basic, Eq, Expr, Float, Lambda, MatrixBase, Ne, Tuple
from sympy.core.function import Application
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean, BooleanFunction
from sympy.matrices.repmatrix import RepMatrix
from sympy.parsing import sympy_parser

from exactlearn.errors import InvalidModel
from exactlearn.numbers import sympy_hooks
from exactlearn.numbers.reading import is_list, read_number

from . import matrix_operators
from .cancellation import (
    Cancelled,
    ZeroTimes,
    is_misjudged,
    is_modelled,
    kept_in_product,
    kept_in_sum,
    partial_terms,
    without_cancelling,
)
from .node import Node, PythonEquality, PythonInequality, Scalar, is_users
from .reading import is_event, protect

Method = Callable[..., Any]


class NoTruthValue(InvalidModel, TypeError):
    """SymPy raises `TypeError` for the truth of a relation, and programs may catch that."""


def _concerns_us(*operands: Any) -> bool:
    return any(
        is_modelled(operand) if isinstance(operand, Basic) else _concerns_us(*operand.values())
        for operand in operands
        if isinstance(operand, (Basic, MatrixBase))
    )


def _wrap_binary(owner: type, name: str, handle: Method) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def method(self: Any, other: Any, *modulus: Any) -> Any:
        if is_users[_getframe(1).f_globals.get("__name__")] and not modulus and _concerns_us(self, other):
            return handle(original, self, other)
        return original(self, other, *modulus) if modulus else original(self, other)

    setattr(owner, name, method)


def _wrap(owner: type, name: str, handle: Method) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def method(self: Any, *args: Any, **options: Any) -> Any:
        if is_users[_getframe(1).f_globals.get("__name__")]:
            return handle(original, self, *args, **options)
        return original(self, *args, **options)

    setattr(owner, name, method)


def _is_scalar(value: Any) -> bool:
    return isinstance(value, Expr) and not value.is_Matrix and not isinstance(value, Lambda)


def _read(operand: Any) -> Any:
    """Floats are read before SymPy can add them up, so that 0.1*X + 0.2*X is 3*X/10."""
    is_written = isinstance(operand, (str, Number, Float)) and not isinstance(operand, (bool, complex))
    return read_number(operand) if is_written else operand


def _as_event(is_equal: bool) -> Method:
    """`==` and `!=`. Between two modelled expressions, Python's own answer is still their sameness."""

    marker = PythonEquality if is_equal else PythonInequality

    def handle(original: Method, self: Basic, other: Any) -> Any:
        if is_event(self) or isinstance(self, MatrixBase):
            answer = original(self, other)
            if isinstance(self, MatrixBase):
                sides = [
                    Tuple(*side.flat())
                    for side in (self, other)
                    if getattr(side, "shape", 0) == self.shape and isinstance(side, MatrixBase)
                ]
            else:
                sides = [sympy.S(side) for side in (self, other) if isinstance(side, bool) or is_event(side)]
            return marker.make(*sides) if len(sides) == 2 and answer is not is_equal else answer
        try:
            other = _read(int(other) if isinstance(other, bool) else other)
        except InvalidModel:
            if not isinstance(other, str):
                raise
        is_point = isinstance(self, Tuple) and isinstance(other, (tuple, Tuple)) and len(self) == len(other)
        other = Tuple(*map(_read, other)) if is_point else other
        if not all(map(_is_scalar, (*self, *other) if is_point else (self, other))):
            return original(self, other)
        if self == other:
            return is_equal
        if is_modelled(self) and is_modelled(other):
            return marker.make(self, other)
        if is_point:
            event = And(*map(Eq, self, other))
            return event if is_equal else ~event
        return (Eq if is_equal else Ne)(self, other, evaluate=False)

    return handle


def _arithmetic(keep: Callable[[Expr, Expr, Expr], Expr], is_reflected: bool = False) -> Method:
    def handle(original: Method, self: Expr, other: Any) -> Any:
        result = original(self, other := _read(other))
        operands = (other, self) if is_reflected else (self, other)
        return keep(result, *operands) if all(map(_is_scalar, (result, *operands))) else result

    return handle


def _refuse_truth(self: Basic) -> bool:
    raise NoTruthValue(
        f"Python's if, and, or, not, in, max and min cannot tell whether {self} holds. Write Piecewise or "
        "Indicator for a case, &, | and ~ to join events, and Max or Min; or take exact(...) of it first"
    )


def _wrap_truth(owner: type) -> None:
    original = getattr(owner, "__bool__", None)

    def method(self: Basic) -> bool:
        if is_users[_getframe(1).f_globals.get("__name__")] and is_modelled(self):
            return _refuse_truth(self)
        return original is None or original(self)

    owner.__bool__ = method  # type: ignore[attr-defined]


def _wrap_relation(kind: Any) -> None:
    """This holds for every caller, since SymPy decides a relation again whenever it rebuilds one."""
    original = kind.__new__

    @wraps(original)
    def new(cls: Any, lhs: Any, rhs: Any, **options: Any) -> Any:
        is_written = not options and is_users[_getframe(1).f_globals.get("__name__")]
        if (
            is_written
            and (relation := matrix_operators.relation_of_matrices(cls.rel_op, lhs, rhs)) is not None
        ):
            return relation
        if options.get("evaluate", True) and _is_scalar(lhs) and _is_scalar(rhs) and is_misjudged(lhs, rhs):
            options["evaluate"] = False
        return original(cls, lhs, rhs, **options)

    kind.__new__ = staticmethod(new)


def _wrap_parser() -> None:
    """Dozens of SymPy's methods run a string that they are given. They all come here to do it."""
    original = sympy_parser.parse_expr

    @wraps(original)
    def parse_expr(text: str, *args: Any, **options: Any) -> Any:
        stack = (frame for frame, _ in walk_stack(_getframe(1)))
        inside = takewhile(lambda frame: not is_users[frame.f_globals.get("__name__")], stack)
        subjects = (frame.f_locals.get("self") for frame in inside)
        if not text.isidentifier() and any(map(_takes_no_code, subjects)):
            return read_number(text)
        return original(text, *args, **options)

    sympy_parser.parse_expr = parse_expr


def _takes_no_code(subject: Any) -> bool:
    return isinstance(subject, Basic) and subject.has(Node, Lambda)


def _subs(original: Method, self: Basic, *args: Any, **options: Any) -> Any:
    if len(args) not in (1, 2) or (len(args) == 1 and not is_list(args[0])):
        return original(self, *args, **options)
    pairs = [args] if len(args) == 2 else list(args[0].items() if hasattr(args[0], "items") else args[0])
    is_ordered = len(args) == 2 or not (hasattr(args[0], "items") or isinstance(args[0], set))
    if self.has(Node):
        pairs = [(sympy.Symbol(old) if isinstance(old, str) else old, _argument(new)) for old, new in pairs]
    result = original(self, pairs if is_ordered else dict(pairs), **options)
    if options.get("simultaneous") or not is_ordered:
        return _checked(result, self, [pairs])
    return _checked(result, self, [[pair] for pair in pairs])


def _call(original: Method, self: Lambda, *args: Any) -> Any:
    read = [_argument(arg) if self.has(Node) or isinstance(arg, str) else arg for arg in args]
    return _checked(original(self, *read), self.expr, [list(zip(self.signature, read, strict=True))])


def _argument(value: Any) -> Any:
    return Tuple(*map(_argument, value)) if isinstance(value, (tuple, list)) else _read(value)


def _checked(result: Basic, expr: Basic, rounds: list[list[Any]]) -> Basic:
    """SymPy's result, unless it cancelled a term that may not exist, or captured a symbol."""
    pairs = [pair for pairs in rounds for pair in pairs]
    if not _concerns_us(expr, *(new for _, new in pairs)):
        return result
    if not all(getattr(old, "is_symbol", False) and _is_scalar(new) for old, new in pairs):
        return result
    for each in rounds:
        expr = without_cancelling(protect(expr), {old: protect(new) for old, new in each})
    was_captured = not expr.atoms(sympy.Dummy) <= result.atoms(sympy.Dummy)
    return expr if was_captured or expr.has(Cancelled) else result


def _wrap_inverse(kind: Any) -> None:
    """exp(log(X)) and sin(asin(X)) are X only where the inner function has a value."""
    original, keep = kind.__new__, ZeroTimes.of if kind is sympy.exp else Cancelled.of

    def new(cls: type, *args: Any, **options: Any) -> Any:
        result = original(cls, *args, **options)
        if is_users[_getframe(1).f_globals.get("__name__")] and _concerns_us(*args):
            return result + sum(map(keep, partial_terms(args[0]) - partial_terms(result)))
        return result

    kind.__new__ = staticmethod(new)


def install() -> None:
    for owner in (Expr, sympy.Rational, sympy.Integer, Float, sympy.NumberSymbol, Tuple, Boolean, RepMatrix):
        _wrap_binary(owner, "__eq__", _as_event(True))
        _wrap_binary(owner, "__ne__", _as_event(False))
    operations: dict[str, Callable[[Expr, Expr, Expr], Expr]] = {
        "add": kept_in_sum,
        "sub": lambda result, a, b: kept_in_sum(result, a, -b),
        "mul": kept_in_product,
        "truediv": lambda result, a, b: kept_in_product(result, a, b, 1 / b),
        "floordiv": lambda result, a, b: kept_in_product(result, a, b, 1 / b),
        "mod": lambda result, a, b: result if result.has(sympy.Mod) else kept_in_product(result, a, b, 1 / b),
        "pow": kept_in_product,
    }
    for name, keep in operations.items():
        _wrap_binary(Expr, f"__{name}__", _arithmetic(keep))
        _wrap_binary(Expr, f"__r{name}__", _arithmetic(keep, is_reflected=True))
    for name in ("mul", "truediv"):  # as a number, 0 has operators of its own
        _wrap_binary(type(sympy.S.Zero), f"__{name}__", _arithmetic(operations[name]))
    for name in ("__lt__", "__le__", "__gt__", "__ge__"):
        _wrap_binary(Expr, name, lambda original, self, other: original(self, _read(other)))
    for owner in (
        Scalar,
        sympy.Add,
        sympy.Mul,
        sympy.Pow,
        Application,
        BooleanFunction,
        Relational,
        sympy.Contains,
    ):
        _wrap_truth(owner)
    for kind in (Eq, Ne, sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge):
        _wrap_relation(kind)
    _wrap(Basic, "subs", _subs)
    _wrap(Lambda, "__call__", _call)
    for name in ("exp", "sin", "cos", "tanh"):
        _wrap_inverse(getattr(sympy, name))
    _wrap_parser()
    matrix_operators.install()
    sympy_hooks.install()
