"""Events of which nothing is known, and the statement that events or variables are independent."""

from __future__ import annotations

from typing import Any, Self

from sympy import Basic, Expr, MatrixBase, Tuple
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from exactlearn.errors import InvalidModel

from .context import Statement
from .distribution import Distribution
from .matrices import typed
from .node import Algebraic, Node
from .printing import Pen
from .reading import read_query
from .scope import Source, sources
from .variables import rv


class SampleSpace(Algebraic, Distribution):
    """The unknown law of the outcome that all named events speak of."""

    is_implicit = True


class Event(Node, Boolean):
    """With args (the outcome, a name)."""

    @property
    def free_symbols(self) -> set[Basic]:
        return {self.args[0]}

    def notation(self, pen: Pen) -> str:
        return pen.name(self.args[1].name)


def events(names: str) -> Any:
    """Events with these names, and any joint probabilities. They are independent of variables from `rv`."""
    split = names.replace(",", " ").split() if isinstance(names, str) else []
    if not split or len(set(split)) < len(split) or not "".join(split).isprintable():
        raise InvalidModel(f'events takes different names with spaces between, as in "A B"; got {names!r}')
    found = tuple(Event.make(rv("(outcome)", SampleSpace.make(Str("events"))), Str(name)) for name in split)
    return found[0] if len(found) == 1 else found


def _read_random(value: Any) -> Basic:
    item = Tuple(*value) if isinstance(value, MatrixBase) else typed(read_query(value))
    if not isinstance(item, (Expr, Boolean, Tuple, Source)) or not sources(item):
        raise InvalidModel(f"{value} is not random: give events, variables, or tuples of variables")
    return item


class Independent(Algebraic, Statement):
    """That events, variables or tuples of variables are mutually independent, perhaps `given` others."""

    def __new__(cls, *items: Any, given: Any = None) -> Self:
        if len(items) < 2:
            raise InvalidModel("Independent takes two or more events or variables")
        known = () if given is None else given if isinstance(given, (list, tuple)) else [given]
        return cls.make(Tuple(*map(_read_random, items)), Tuple(*map(_read_random, known)))

    def notation(self, pen: Pen) -> str:
        (*first, last), given = self.args
        words = pen.list(first) + pen.words(" and ") + pen(last) + pen.words(" are independent")
        return words + (pen.words(" given ") + pen.list(given) if given else "")
