"""What every exactlearn object needs in order to behave as a SymPy object."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from dis import opname
from functools import cached_property
from itertools import takewhile
from sys import _getframe
from traceback import walk_stack
from typing import Any, Self

from sympy import Basic, Expr, Float, Indexed, Lambda, Pow, Rational, S
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.assumptions import _assume_defined
from sympy.core.relational import Relational
from sympy.core.traversal import iterargs
from sympy.logic.boolalg import Boolean

from exactlearn.errors import InvalidModel
from exactlearn.numbers.digits import allow_printing
from exactlearn.numbers.reading import read_number

from . import upward
from .printing import Pen


class _Callers(dict[str | None, bool]):
    """Whether a module is a user's."""

    def __missing__(self, module: str | None) -> bool:
        package, _, inside = (module or "").partition(".")
        self[module] = package not in ("sympy", "mpmath", "exactlearn") or inside.startswith("worked_")
        return self[module]


is_users = _Callers()


class Node(Basic):
    """An object whose whole state is its `args`.

    Public constructors read users' input and bind variables. SymPy rebuilds objects all the time and
    must do neither again, so `func` is `rebuild` and not the class.
    """

    @classmethod
    def make(cls, *args: Basic) -> Self:
        """The object with exactly these args."""
        return Basic.__new__(cls, *args)

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        """The object for args that have been read already; subclasses check and simplify here."""
        return cls.make(*args)

    @classmethod
    def rebuild(cls, *args: Basic) -> Basic:
        """The object for args into which SymPy may have put floats or a `Piecewise`."""
        # Calling a Lambda puts Python's own numbers in place.
        protect = upward.reading().protect
        return cls.assemble(*(protect(arg) if isinstance(arg, Basic) else read_number(arg) for arg in args))

    @property
    def func(self) -> Callable[..., Basic]:
        return self.rebuild

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self).make, self.args

    def _eval_subs(self, old: Basic, new: Basic) -> Basic | None:
        """SymPy would replace, or capture, a bound symbol, and cancel X/(X + a) at a = 0."""
        is_at_risk = old.is_Symbol and isinstance(new, Expr) and self.has(Lambda, Pow, ExprWithLimits)
        return upward.substituted(self, old, new) if is_at_risk else None

    def notation(self, pen: Pen) -> str:
        return pen.call(type(self).__name__, self.args)

    def _written(self, pen: Pen) -> str:
        try:
            return self.notation(pen)
        except ValueError:  # Python's limit on the digits of an integer
            allow_printing(self)
            return self.notation(pen)

    def _sympystr(self, printer: Any) -> str:
        return self._written(Pen(printer, is_latex=False))

    def _latex(self, printer: Any) -> str:
        return self._written(Pen(printer, is_latex=True))

    def _pretty(self, printer: Any) -> Any:
        return printer.emptyPrinter(self)

    def _repr_latex_(self) -> str:
        return upward.notebook().typeset(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(upward.notebook().plain(self))


class Algebraic(Node):
    """A node, or a law, that only the normal forms of `algebra/` can work with."""


def _is_in_matrix_operation() -> bool:
    """SymPy calls `doit` on the factors of each matrix product that it builds."""
    modules = (frame.f_globals.get("__name__") or "" for frame, _ in walk_stack(_getframe(2)))
    return any(
        ".matrices.expressions" in name for name in takewhile(lambda m: m.startswith("sympy"), modules)
    )


class Noun(Node):
    """A node that stands for a value which the engine has yet to find."""

    def doit(self, **hints: Any) -> Basic:
        return self if isinstance(self, Scalar) and _is_in_matrix_operation() else upward.exact(self)

    def has(self, *patterns: Any) -> bool:
        """Many rules ask this of one noun, and most ask about classes."""
        if all(isinstance(pattern, type) for pattern in patterns):
            return any(issubclass(kind, patterns) for kind in self._kinds)
        return bool(super().has(*patterns))

    @cached_property
    def _kinds(self) -> frozenset[type]:
        return frozenset(map(type, iterargs(self)))


class PythonEquality(Node, Boolean):
    """What `X == Y` gives: false to Python, since the two are not the same, and an event to every noun."""

    answer = False

    def __bool__(self) -> bool:
        # `if X == Y` may ask which variable is which. A chain, `and` or `or` that gives a value does not.
        frame = _getframe(1)
        before, here = (opname[frame.f_code.co_code[frame.f_lasti - back]] for back in (2, 0))
        if (here.endswith("_OR_POP") or before == "COPY") and is_users[frame.f_globals.get("__name__")]:
            raise InvalidModel(
                f"Python's and, or and a == b == c cannot join events on {self.args[0]} and {self.args[1]}: "
                "write (a == b) & (b == c), or | for or"
            )
        return self.answer

    def notation(self, pen: Pen) -> str:
        return pen.words(str(self.answer))


class PythonInequality(PythonEquality):
    """What `X != Y` gives."""

    answer = True


def _comparing(name: str, sign: str) -> Callable[[Expr, Any], Any]:
    general = getattr(Expr, name)

    def method(self: Expr, other: Any) -> Any:
        other = read_number(other) if isinstance(other, (float, Float, Decimal, str)) else other
        # SymPy would spend a millisecond finding that it cannot decide this.
        if type(other) is int or isinstance(other, Rational):
            return Relational(self, other, sign, evaluate=False)
        return general(self, other)

    return method


def moves_with(expr: Basic, variable: Basic) -> bool:
    """Whether it may depend on a symbol, or on an entry of a matrix or of indexed data."""
    whole = variable.base.label if isinstance(variable, Indexed) else getattr(variable, "parent", variable)
    return not expr.free_symbols.isdisjoint((variable, whole))


class Scalar(Node, Expr):
    """A node whose value is a number, perhaps a random or an infinite one."""

    is_commutative = True
    is_extended_real = True
    is_number = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # With no way to learn a fact, SymPy would still search through all the others, for each object.
        if cls._prop_handler == Expr._prop_handler:
            for fact in _assume_defined:
                cls.default_assumptions.setdefault(fact, None)

    __lt__ = _comparing("__lt__", "<")
    __le__ = _comparing("__le__", "<=")
    __gt__ = _comparing("__gt__", ">")
    __ge__ = _comparing("__ge__", ">=")

    def _eval_derivative(self, symbol: Basic) -> Expr | None:
        return None if moves_with(self, symbol) else S.Zero

    def _eval_evalf(self, precision: int) -> None:
        return None
