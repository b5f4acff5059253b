"""What a document holds, in reading order, once its markup is gone."""

from dataclasses import dataclass
from typing import Literal

BlockKind = Literal[
    "section", "item", "exercise", "example", "theorem", "definition", "proof", "solution", "other"
]
Link = Literal["", "implies", "iff", "row"]


@dataclass(frozen=True, slots=True)
class Place:
    """A position in the source, counted from 1. In a notebook, the line counts within the cell."""

    path: str
    line: int
    column: int
    source_line: str
    cell: int | None = None


@dataclass(frozen=True, slots=True)
class Block:
    """A part of a document with which its values and laws end."""

    kind: BlockKind
    number: int  # no two in a document have the same


# The blocks round a place, outermost first. A proof lies in its theorem, and a solution in its exercise.
Scope = tuple[Block, ...]


def reaches(stated: Scope, used: Scope) -> bool:
    """Whether what was stated in one scope still holds in the other."""
    return used[: len(stated)] == stated


@dataclass(frozen=True, slots=True)
class Side:
    text: str  # with macros expanded, and without alignment marks, labels, tags and comments
    written: str  # as it stands in the source


@dataclass(frozen=True, slots=True)
class RelationSign:
    """A relation sign. `relation` is one of = ~= < <= > >= != := propto, ~ ("has the law") and "other"."""

    relation: str
    written: str
    place: Place


@dataclass(frozen=True, slots=True)
class Chain:
    """Sides with a sign between each two."""

    sides: tuple[Side, ...]
    signs: tuple[RelationSign, ...]
    before: str = ""  # the sentence so far, with its formulas, up to 300 characters
    after: str = ""  # the rest of the sentence, likewise
    implication: bool = False  # whether an arrow such as \implies or \iff stands next to it
    scope: Scope = ()
    labels: tuple[str, ...] = ()  # by which \eqref and the like point to it
    is_displayed: bool = False
    # What joins it to the chain before: an arrow, or the next row of one display.
    link: Link = ""
    case: str = ""  # a label that leads it and names a hypothesis or a model, as H_0 does


@dataclass(frozen=True, slots=True)
class Prose:
    """A paragraph's words, with its formulas. It comes before the chains in it."""

    text: str
    scope: Scope = ()


@dataclass(frozen=True, slots=True)
class Table:
    """Its cells, with macros expanded and without dollars. It comes before the chains in it."""

    rows: tuple[tuple[str, ...], ...]
    place: Place
    scope: Scope = ()


@dataclass(frozen=True, slots=True)
class Heading:
    """A marked-up heading, which ends all declarations."""


@dataclass(frozen=True, slots=True)
class Directive:
    """A comment `exactlearn: let ...` or `exactlearn: assume ...`."""

    kind: str
    chains: tuple[Chain, ...]
    text: str
    place: Place


@dataclass(frozen=True, slots=True)
class Skipped:
    """Something that could not be read, such as a macro that never ends or a missing \\input."""

    reason: str
    written: str
    place: Place


Item = Chain | Prose | Table | Heading | Directive | Skipped
