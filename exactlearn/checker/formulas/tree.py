"""A formula as it was written, before any name has a meaning or any ambiguity a reading."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, TypeGuard, dataclass_transform

from sympy import Expr

from exactlearn.errors import InvalidModel

if TYPE_CHECKING:
    from .shapes import LargeOperator, Query, ValueNotation


class Unreadable(InvalidModel):
    """A formula cannot be read whole. The message says why, in a few words."""


@dataclass_transform(frozen_default=True)
class Record:
    """Each subclass is a dataclass. mypy keeps it frozen: doing so at run time would slow the parser."""

    def __init_subclass__(cls) -> None:
        dataclass(cls, eq=False, repr=False)


class Tree(Record):
    """A node. Its fields are nodes, tuples of them, or plain values."""

    method: ClassVar[str]  # of the builder: `on_raised_call` for a `RaisedCall`

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.method = "on" + re.sub("[A-Z]", r"_\g<0>", cls.__name__).lower()

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and self.__dict__ == other.__dict__

    def __hash__(self) -> int:
        return hash((type(self), *self.__dict__.values()))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.__dict__.values()))})"


class Numeral(Tree):
    text: str  # digits, with a point and an exponent if it has them


class Repeating(Tree):
    text: str
    period: str


class Name(Tree):
    stem: str
    subscript: Tree | None = None
    primes: int = 0
    accent: str = ""  # "bar", "hat", ...
    font: str = ""  # "bold", "script", "blackboard", "upright", or "unknown" for an undefined command
    superscript: Tree | None = None  # the index or label in x^{(i)}, without its brackets


class Dots(Tree):
    """An ellipsis among terms, factors or items."""


class Built(Tree):
    value: Expr  # stands for a part that is built already


class Ambiguous(Tree):
    ambiguity: str
    options: tuple[Tree, ...]  # one for each of its readings, in the order of READINGS


class Unary(Tree):
    operand: Tree


class Negative(Unary):
    """-x"""


class PlusOrMinus(Unary):
    """±x; and ∓x is its negative"""


class Accented(Unary):
    accent: str  # on something other than a name


class Subscripted(Unary):
    subscript: Tree  # on something other than a name: (AB)_{ij}, (x)_+


class InRound(Unary):
    """(x)"""


class InSquare(Unary):
    """[x]"""


class Percent(Unary):
    """x%"""


class Degrees(Unary):
    """x°"""


class Negation(Unary):
    """not A"""


class IndicatorOf(Unary):
    """1{A}"""


class WithUnit(Unary):
    unit: str


class Several(Tree):
    items: tuple[Tree, ...]


class Addition(Several):
    """a + b - c"""


class Juxtaposition(Several):
    """Factors side by side, with no sign between."""


class Multiplication(Several):
    """Factors with a sign between."""


class Listing(Several):
    """Items with commas between."""


class SetOf(Several):
    """{a, b, c}"""


class Conjunction(Several):
    """A and B"""


class Disjunction(Several):
    """A or B"""


class Division(Tree):
    top: Tree
    bottom: Tree


class Power(Tree):
    base: Tree
    exponent: Tree


class Call(Tree):
    """A name before a bracket: a function or a factor."""

    name: Name
    arguments: tuple[Tree, ...]


class RaisedCall(Tree):
    """p^2(1-p) or f^{-1}(x)"""

    name: Name
    exponent: Tree
    arguments: tuple[Tree, ...]


class Application(Tree):
    """A row of the table of notations, with what it acts on."""

    notation: ValueNotation
    operands: tuple[Tree, ...]
    subscript: Tree | None = None  # such as the base of a logarithm, or the order of a norm


class QueryOf(Tree):
    """E, P, Var or the like."""

    notation: Query
    subscript: Tree | None
    bodies: tuple[Tree, ...]
    given: tuple[Tree, ...]


class MatrixOf(Tree):
    rows: tuple[tuple[Tree, ...], ...]  # of a matrix


class CaseList(Tree):
    cases: tuple[tuple[Tree, Tree | None], ...]  # each value with its event, or with None for "otherwise"


class IntervalOf(Tree):
    """An interval, with its brackets."""

    opening: str
    low: Tree
    high: Tree
    closing: str


class Towards(Tree):
    point: Tree
    side: str  # "+", "-" or "+-"


class Comparison(Tree):
    sides: tuple[Tree, ...]
    signs: tuple[str, ...]  # = != < <= > >=, or ~ in a subscript


class ElementOf(Tree):
    element: Tree
    among: Tree


class Given(Tree):
    asked: Tree
    condition: Tree


class Scoped(Tree):
    variable: Name  # bound in the body and a condition, and free in the other fields
    body: Tree


class Over(Scoped):
    """A large operator of the table of notations, such as a sum, a maximum or a limit."""

    notation: LargeOperator
    domain: Tree | None
    condition: Tree | None = None  # on the variable, as in a sum over j ≠ i


class Integration(Scoped):
    """With no limits it is indefinite, or over all values. With `low` alone, that is its region."""

    low: Tree | None
    high: Tree | None


class Evaluation(Scoped):
    """The body between two limits, or at the lower one."""

    low: Tree
    high: Tree | None


class Differentiation(Tree):
    variable: Tree | None  # a name, or a power of one as σ²; None for a gradient that names none
    order: int
    body: Tree
    is_gradient: bool = False  # written with ∇


DOTS = Dots()
INDEX_LETTERS = frozenset(("i", "j", "k", "l", "ell"))
MARKS = frozenset(("*", "+", "-", "·", ":", "dagger", "perp"))  # the stems of names that are only signs
ONE, TWO = Numeral("1"), Numeral("2")
EVENTS = (Comparison, ElementOf, Conjunction, Disjunction, Negation)
_JOINTS: dict[type[Tree], str] = {
    Juxtaposition: "",
    Addition: "+",
    Listing: ",",
    Division: "/",
    Multiplication: "×",
    Given: "|",
}


def children(tree: Tree) -> list[Tree]:
    return _trees_in(tree.__dict__.values())


def _trees_in(fields: Iterable[Any]) -> list[Tree]:
    found = []
    for field in fields:
        if isinstance(field, Tree):
            found.append(field)
        elif type(field) is tuple:
            found += _trees_in(field)
    return found


def walk(tree: Tree) -> Iterator[Tree]:
    pending = [tree]
    while pending:
        tree = pending.pop()
        yield tree
        if type(tree) is not Numeral:
            pending += _trees_in(tree.__dict__.values())


def rewritten(part: Any, rule: Callable[[Tree], Tree]) -> Any:
    """The tree with the rule applied to each node, from the leaves up."""
    if isinstance(part, Tree):
        return rule(type(part)(*(rewritten(field, rule) for field in part.__dict__.values())))
    return tuple(rewritten(item, rule) for item in part) if type(part) is tuple else part


def holds(tree: Tree, *kinds: type[Tree]) -> bool:
    return any(isinstance(part, kinds) for part in walk(tree))


def has_shape(tree: Tree, *shapes: type[ValueNotation]) -> TypeGuard[Application]:
    return isinstance(tree, Application) and isinstance(tree.notation, shapes)


def has_dots(items: Iterable[object]) -> bool:
    return Dots in map(type, items)


def is_integer(tree: Tree | None) -> TypeGuard[Numeral]:
    return isinstance(tree, Numeral) and tree.text.isdigit()


def is_smaller(one: Numeral, other: Numeral) -> bool:
    """For whole numbers of any length."""
    return (len(one.text), one.text) < (len(other.text), other.text)


def items_of(tree: Tree) -> tuple[Tree, ...]:
    return tree.items if isinstance(tree, Listing) else (tree,)


def equated(tree: Tree | None) -> tuple[Tree, ...]:
    """The two sides of a = b; otherwise nothing."""
    return tree.sides if isinstance(tree, Comparison) and tree.signs == ("=",) else ()


def stem_of(tree: Tree | None) -> str:
    """The stem of a name that carries no subscript, prime or accent; otherwise nothing."""
    is_plain = isinstance(tree, Name) and not (
        tree.subscript or tree.superscript or tree.primes or tree.accent
    )
    return tree.stem if isinstance(tree, Name) and is_plain else ""


def is_transposition(exponent: Tree | None) -> bool:
    """For T and -T, which in a plain font may be numbers too."""
    return stem_of(exponent.operand if isinstance(exponent, Negative) else exponent) in ("T", "dagger")


def spelling(tree: Tree, index: Callable[[Tree], str] | None = None) -> str:
    """Such as "K'", "X_1" or "Xbar_n"; or the text of a subscript. `index` spells a name's subscript."""
    if isinstance(tree, Name):
        below = "" if tree.subscript is None else "_" + (index or spelling)(tree.subscript)
        below += "" if tree.superscript is None else f"^({spelling(tree.superscript)})"
        return tree.stem + tree.accent + below + "'" * tree.primes
    if isinstance(tree, Numeral):
        return tree.text
    if isinstance(tree, Ambiguous):
        return spelling(tree.options[0])
    parts = [spelling(part) for part in children(tree)]
    if isinstance(tree, Negative):
        return "-" + parts[0]
    if isinstance(tree, Comparison):
        return "".join(side + sign for side, sign in zip(parts, (*tree.signs, ""), strict=True))
    if type(tree) in _JOINTS:
        return _JOINTS[type(tree)].join(parts).replace("+-", "-")
    word = tree.notation.name if isinstance(tree, (Application, QueryOf, Over)) else tree.method[3:]
    return f"{'' if isinstance(tree, InRound) else word}({','.join(parts)})"


def names_in(tree: Tree) -> set[str]:
    return {spelling(part) for part in walk(tree) if isinstance(part, Name)}


def lone_names(tree: Tree) -> frozenset[str]:
    """The spellings of the names that stand somewhere other than before a bracket or in a subscript."""
    found, pending = set(), [tree]
    while pending:
        tree = pending.pop()
        if isinstance(tree, Name):
            found.add(spelling(tree))
        elif isinstance(tree, Differentiation):  # the g in dg/dx is a function
            pending += [] if isinstance(tree.body, Name) else [tree.body]
        elif not isinstance(tree, Numeral):
            pending += children(tree)[isinstance(tree, (Call, RaisedCall)) :]
    return frozenset(found)


def free_names(tree: Tree) -> set[Name]:
    """The names, those in subscripts too, that no sum, integral or the like in the tree binds."""
    if isinstance(tree, Scoped):
        inside = [tree.body, *filter(None, [tree.condition])] if isinstance(tree, Over) else [tree.body]
        outside = filter(None, [tree.domain]) if isinstance(tree, Over) else children(tree)[2:]
        return (set().union(*map(free_names, inside)) - {tree.variable}).union(*map(free_names, outside))
    return ({tree} if isinstance(tree, Name) else set()).union(*map(free_names, children(tree)))
