"""The lexer's state: its place in the text, the tokens so far and the brackets that are open."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .notations import PRIME
from .pieces import Operator
from .tree import Name, Numeral, Tree, Unreadable

Token = tuple[str, Any, str]  # the terminal, its tree or row, and the text for messages

MAX_NESTING = 30
NO_DIFFERENTIAL = "an integral has no plain differential"

_NEXT = re.compile(r"\s*(\\[A-Za-z]+|\\.|.?)")
_SCRIPTS = ("_SUP", "_SUB")
OPERAND_ENDS = ("ATOM", "CLOSE", "POSTFIX", "DIFFERENTIAL", "END")


def numeral(digits: str) -> Tree:
    if digits == "." or (digits[0] == "0" and digits[1:2].isdigit()):
        raise Unreadable(f"{digits} is not a whole numeral")
    return Numeral(digits)


@dataclass(slots=True)
class _Level:
    """An open bracket."""

    kind: str
    separates: bool = False  # whether a comma between digits separates two items
    head: str = ""  # the name or operator before it
    font: str = ""
    is_subscript: bool = False
    awaited: int = 0  # how many arguments TeX still takes here, each a group or one character


class Scanner:
    """`others` names the notations to be read in their second way; `met` collects those that occur.

    `read` parses a part of the text on its own.
    """

    def __init__(self, text: str, others: frozenset[str], read: Callable[[str], Tree]) -> None:
        self.text, self.others, self.read = text, others, read
        self.met: set[str] = set()
        self.tokens: list[Token] = []
        self.levels = [_Level("top")]
        self.position = 0
        self.piece = ""

    def _emit(self, terminal: str, value: Any = "") -> None:
        self.tokens.append((terminal, value, self.piece))

    def _operand(self, terminal: str, value: Any, arguments: int = 0) -> None:
        level = self.levels[-1]
        level.awaited = max(level.awaited - 1, 0) + arguments
        self.tokens.append((terminal, value, self.piece))

    def _open(self, terminal: str, value: Any, kind: str, separates: bool = False, head: str = "") -> None:
        level = _Level(kind, separates, head, self._font(), self._previous()[0] == "_SUB")
        self._operand(terminal, value)
        self.levels.append(level)
        if len(self.levels) > MAX_NESTING:
            raise Unreadable(f"its brackets are more than {MAX_NESTING} deep")

    def _close(self, terminal: str, value: Any, *openers: str) -> None:
        kind = self.levels.pop().kind
        if kind not in openers:
            raise Unreadable(NO_DIFFERENTIAL if kind == "integral" else f"nothing opens {self.piece}")
        self._emit(terminal, value)

    def _next(self) -> str:
        found = _NEXT.match(self.text, self.position)
        return found[1] if found else ""

    def _previous(self) -> Token:
        return self.tokens[-1] if self.tokens else ("", "", "")

    def _takes_other(self, notation: str) -> bool:
        self.met.add(notation)
        return notation in self.others

    def _follows_operand(self) -> bool:
        return self._previous()[0] in OPERAND_ENDS

    def _font(self) -> str:
        """That of a letter here. A script does not take the font of the name that carries it."""
        return "" if self._previous()[0] in _SCRIPTS else self.levels[-1].font

    def _name(self, stem: str, font: str = "") -> None:
        self._operand("ATOM", Name(stem, None, 0, "", font or self._font()))

    def _head(self) -> str:
        """The name or operator that was read last, its scripts apart; otherwise nothing."""
        depth = 0
        for place in range(len(self.tokens) - 1, max(len(self.tokens) - 40, -1), -1):
            terminal, value, _ = self.tokens[place]
            depth += (terminal == "CLOSE") - (terminal == "OPEN")
            if depth < 0 and value.name == "group":
                depth = 0
            elif depth == 0 and terminal not in _SCRIPTS and value is not PRIME:
                if place == 0 or self.tokens[place - 1][0] not in _SCRIPTS:
                    if isinstance(value, Operator):
                        return value.word
                    return value.stem if terminal == "ATOM" and isinstance(value, Name) else ""
            elif depth < 0:
                break
        return ""
