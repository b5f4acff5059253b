"""What a document holds, in reading order, once its markup is gone."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Place:
    """A position in the source, counted from 1. In a notebook, the line counts within the cell."""

    path: str
    line: int
    column: int
    source_line: str
    cell: int | None = None


@dataclass(frozen=True, slots=True)
class Side:
    text: str  # with macros expanded, and without alignment marks, labels, tags and comments
    written: str  # as it stands in the source


@dataclass(frozen=True, slots=True)
class RelationSign:
    """A relation sign. `relation` is one of = ~= < <= > >= != and ~ ("has the law"), or "other"."""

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


@dataclass(frozen=True, slots=True)
class Prose:
    """A paragraph's words, with its formulas. It comes before the chains in it."""

    text: str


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


Item = Chain | Prose | Heading | Directive | Skipped
