"""The shapes that a notation can have: the classes of the rows in `notations.TABLE`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from sympy import Basic

from .tree import Application, Name, Over, Record, Tree

if TYPE_CHECKING:
    from .builder import Builder

Meaning = Callable[["Builder", Application], Any]
# What a spelling does at the top level of a formula, where it is split into statements and chains.
Role = Literal["", "sign", "arrow", "operator", "bracket", "comma", "stop", "gap"]


class Notation(Record):
    name: str
    spellings: str  # with spaces between: commands, words and characters, the usual LaTeX first
    _: KW_ONLY
    role: Role = ""
    terminal: str = "ATOM"  # in the grammar

    @cached_property
    def words(self) -> list[str]:
        return self.spellings.split()

    def of(self, *operands: Tree) -> Tree:
        raise NotImplementedError

    def closes(self, spelling: str) -> bool:
        """For a pair of brackets."""
        return self.words.index(spelling) % 2 == 1

    def usual(self, spelling: str) -> str:
        """What stands for this spelling once a formula is cleaned."""
        return self.words[self.terminal == "OPEN" and self.closes(spelling)]

    def __repr__(self) -> str:
        return f"<{self.name}>"


class Syntax(Notation):
    """A part of the grammar itself, such as + or a comma. Some make a `node` of their operands."""

    node: Callable[..., Tree] = Tree

    def of(self, *operands: Tree) -> Tree:
        return self.node(*operands)


class Brackets(Notation):
    """They only group. Opening and closing spellings alternate."""

    _: KW_ONLY
    role: Role = "bracket"
    terminal: str = "OPEN"


class Accent(Notation):
    r"""\bar X: a part of the name."""

    _: KW_ONLY
    terminal: str = "UNARY"


class Unread(Notation):
    """Its role is known, but a side that holds it is not read."""


class ValueNotation(Notation):
    """It makes an `Application`, whose value its meaning gives."""

    meaning: Meaning
    _: KW_ONLY
    subscript: bool = False  # whether a function or a fence may carry one

    def of(self, *operands: Tree) -> Tree:
        return Application(self, operands)


class NamedConstant(ValueNotation):
    r"""\infty"""


class Function(ValueNotation):
    r"""sin x, \sin x or \operatorname{sin}(x): each word is a command too."""

    _: KW_ONLY
    bare: bool = False  # whether plain letters are this word even with no bracket after them
    family: Literal["", "circular", "inverse circular", "logarithm"] = ""
    inverse: str = ""  # the spelling of what the power -1 may mean
    ambiguity: str = ""  # its key in READINGS, if it has several without a subscript
    over: LargeOperator | None = None  # what it is with a variable below it


class LetterFunction(Function):
    r"""\Phi(x): a function before one argument in brackets, and otherwise a name."""


class Fence(ValueNotation):
    r"""\lfloor x \rfloor. Opening and closing spellings alternate. Several items inside are one tuple."""

    _: KW_ONLY
    role: Role = "bracket"
    terminal: str = "OPEN"


class Command(ValueNotation):
    r"""\binom{n}{k}; or with one argument, if its terminal is "UNARY"."""

    _: KW_ONLY
    terminal: str = "BINARY"


class Postfix(ValueNotation):
    """n!"""

    _: KW_ONLY
    terminal: str = "POSTFIX"


class Infix(ValueNotation):
    r"""A \odot B. It binds as \times does."""

    _: KW_ONLY
    role: Role = "operator"
    terminal: str = "TIMES"


class Superscript(Notation):
    """A^T. Its spellings are ^ with a character, then commands. On a base that it `fits`, it is no power."""

    meaning: Callable[[Any], Any]
    fits: Callable[[Any], bool]

    def of(self, *operands: Tree) -> Tree:
        return Name(self.words[0][1:], font="upright")

    def usual(self, spelling: str) -> str:
        return next((word for word in self.words if word[0] == "\\"), spelling)


class LargeOperator(Notation):
    r"""\sum_{i=1}^n: it binds the variable below it, in the rest of its term."""

    meaning: Callable[[Builder, Over], Any]
    below: Literal["range", "variable", "limit"] = "range"  # a "variable" may lack its range


class Query(Notation):
    """Var(X | A). Its meaning takes the bodies, and then the list of conditions."""

    meaning: Callable[..., Basic]
    bodies: int = 1
