"""Functions, and classes of them, of which only a little is known: for statements about them all."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from sympy import Basic, Expr, S, Tuple
from sympy.core.function import UndefinedFunction
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel, NoClosedForm

from .context import Context, Statement
from .named import Computed
from .node import Node, Scalar
from .printing import Pen
from .reading import read_expression


class OfFunction(Statement):
    """A property of the unknown function with this name."""

    adjective: str

    def __new__(cls, function: Any) -> Self:
        if not isinstance(function, UndefinedFunction):
            raise InvalidModel(
                f'{cls.__name__} takes an unknown function, such as Function("psi"); got {function}'
            )
        return cls.make(Str(function.name))

    def notation(self, pen: Pen) -> str:
        return pen.name(self.args[0].name) + pen.words(f" is {self.adjective}")


class Borel(OfFunction):
    """That an unknown function is Borel measurable."""

    adjective = "Borel"


class Bounded(OfFunction):
    """That an unknown function is bounded."""

    adjective = "bounded"


class ArbitraryClass(Node):
    """Any nonempty class of Borel functions. `bound=M` says that |f(x)| <= M for every f and x."""

    # args: (name, whether it is countable, a tuple that holds the bound if there is one)

    def __new__(cls, name: str = "F", *, countable: bool = False, bound: Any = None) -> ArbitraryClass:
        if not (isinstance(name, str) and name and name.isprintable()):
            raise InvalidModel(f"a class's name must be visible text, not {name!r}")
        bounds = Tuple() if bound is None or bound == S.Infinity else Tuple(read_expression(bound))
        if bounds and bounds[0].is_negative:
            raise InvalidModel(f"a bound on |f| cannot be negative, and this is {bound}")
        return cls.make(Str(name), S.true if countable else S.false, bounds)

    @property
    def is_countable(self) -> bool:
        return self.args[1] is S.true

    @property
    def bound(self) -> Expr | None:
        return next(iter(self.args[2]), None)

    def sup(self, expression: Callable[[Member], Any]) -> Expr:
        """The supremum over the class, as in `F.sup(lambda f: S.mean(f(X)) - E(f(X)))`."""
        body = read_expression(expression(Member.make(self)))
        if any(inner.functions == self for inner in body.atoms(Supremum)):
            raise InvalidModel(f"a supremum over {self} holds another: take them over two named classes")
        return Supremum.make(body, self)

    def notation(self, pen: Pen) -> str:
        name = self.args[0].name
        is_letter = pen.is_latex and len(name) == 1 and "A" <= name <= "Z"
        return rf"\mathcal{{{name}}}" if is_letter else pen.name(name)


class Member(Node):
    """The function that a supremum ranges over."""

    def __call__(self, *point: Any) -> Expr:
        return MemberValue.make(self, *map(read_expression, point))

    def notation(self, pen: Pen) -> str:
        name = self.args[0].args[0].name
        return pen.name(name.lower() if len(name) == 1 else "f")


class _Undetermined(Computed, Scalar):
    meaning = "it depends on the class"

    @property
    def functions(self) -> ArbitraryClass:
        raise NotImplementedError

    def compute(self, context: Context) -> Basic:
        raise NoClosedForm(
            f"the value depends on which class {self.functions} is: give a Dictionary, or use prove"
        )


class MemberValue(_Undetermined):
    """With args (member, *point)."""

    @property
    def functions(self) -> ArbitraryClass:
        return self.args[0].args[0]

    def notation(self, pen: Pen) -> str:
        return pen(self.args[0]) + pen.round(pen.list(self.args[1:]))


class Supremum(_Undetermined):
    """With args (an expression in the class's member, the class)."""

    precedence = 40  # it reaches as far as a sum does

    @property
    def functions(self) -> ArbitraryClass:
        return self.args[1]

    def notation(self, pen: Pen) -> str:
        body, member, functions = self.args[0], pen(Member.make(self.functions)), pen(self.functions)
        return pen.either(
            f"sup({pen(body)}, {member} in {functions})",
            rf"\sup_{{{member} \in {functions}}} {pen.factor(body)}",
        )
