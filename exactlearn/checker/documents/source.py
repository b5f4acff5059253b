"""Positions in a text. Markup is blanked out rather than removed, so that offsets stay true."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass

from ..items import Place

# Stands for a comment. It counts as white space, but a line of it does not end a paragraph.
FILLER = "\x1f"
# Stands for code, which keeps its neighbours apart.
HOLE = "\ufffc"
BLANK_LINE = re.compile(r"\n[ \t]*\n")
# A group in braces, nested up to four deep.
GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})*+\}"

Edit = tuple[int, str]  # an offset, and what to write over the text there


class Source:
    """A file or a notebook cell."""

    def __init__(self, text: str, path: str = "", cell: int | None = None) -> None:
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.path = path
        self.cell = cell
        self.line_starts = array("q", [0])
        self.line_starts.extend(match.end() for match in re.finditer("\n", self.text))
        self.line_starts.append(len(self.text) + 1)
        # The places on one line share one copy of it.
        self._line = (0, "")

    def place(self, offset: int) -> Place:
        number = bisect_right(self.line_starts, offset)
        start = self.line_starts[number - 1]
        if self._line[0] != number:
            self._line = (number, self.text[start : self.line_starts[number] - 1])
        return Place(self.path, number, offset - start + 1, self._line[1], self.cell)


@dataclass(slots=True)
class Span:
    """Where a formula stands."""

    start: int  # with its delimiters
    end: int
    offset: int  # of its text
    text: str
    inline: bool = False
    bare: bool = False  # without delimiters


@dataclass(slots=True)
class Mark:
    """A "heading", a "directive", an "include", a "table", a "fault" in the markup, or one of STRUCTURE."""

    kind: str
    start: int
    end: int
    text: str = ""
    name: str = ""  # of an environment or the like; for an item, the style of its label
    level: int = 0  # of a section
    opener: "Mark | None" = None  # which a "close" closes
    rows: tuple[tuple[str, ...], ...] = ()

    def closed_at(self, offset: int) -> "Mark":
        return Mark("close", offset, offset, opener=self)


STRUCTURE = ("section", "open", "close", "lead", "item", "theorem")


class Finder:
    """Searches forwards, remembering each answer, so that many unclosed delimiters cost one search."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._found: dict[str, tuple[int, int, int]] = {}

    def find(self, pattern: str, start: int) -> tuple[int, int]:
        """The extent of the next match; both ends are the length of the text if there is none."""
        known = self._found.get(pattern)
        if known is None or not known[0] <= start <= known[1]:
            match = re.compile(pattern).search(self._text, start)
            size = len(self._text)
            known = self._found[pattern] = (start, *(match.span() if match else (size, size)))
        return known[1], known[2]

    def paragraph_end(self, start: int) -> int:
        return self.find(BLANK_LINE.pattern, start)[0]


def overwrite(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for start, new in sorted(edits):
        if start >= position:
            pieces += [text[position:start], new]
            position = start + len(new)
    return "".join([*pieces, text[position:]])


def hole(start: int, end: int) -> Edit:
    return start, HOLE.ljust(end - start, FILLER)


def blank(match: re.Match[str]) -> str:
    return " " * len(match[0])


def tidy(text: str) -> str:
    return " ".join(text.split())


def directive_in(text: str, start: int, end: int) -> list[Mark]:
    """The directive, if any, in the comment whose words stand between two offsets."""
    match = _DIRECTIVE.match(text, start, end)
    return [Mark("directive", match.end(), end, text[match.end() : end].rstrip())] if match else []


_DIRECTIVE = re.compile(r"[%\s-]*+exactlearn\s*+:\s*+", re.IGNORECASE)
