"""A parameter of a learning noun, with the condition under which it makes sense."""

from __future__ import annotations

from sympy import Basic, Expr, S
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel
from exactlearn.model.context import Context
from exactlearn.model.named import Computed
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.scope import sources


class Restricted(Computed, Scalar):
    """With args (value, condition, the condition in words). On symbols, the condition joins the answer's."""

    @classmethod
    def of(cls, value: Expr, condition: Basic, words: str) -> Expr:
        return value if condition is S.true else cls.assemble(value, condition, Str(words))

    @classmethod
    def assemble(cls, *args: Basic) -> Expr:
        _, condition, words = args
        if condition is S.false:
            raise InvalidModel(f"{words.name}, and here that is false: change the numbers")
        return cls.make(*args)

    @property
    def meaning(self) -> str:  # type: ignore[override]
        return self.args[2].name

    def notation(self, pen: Pen) -> str:
        return pen.factor(self.args[0])

    def compute(self, context: Context) -> Basic:
        value, condition, _ = self.args
        if not sources(condition) and not context.grants(condition):
            context.require(condition)
        return value
