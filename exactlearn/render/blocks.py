"""What a derivation is laid out as. Formulas in blocks are written already; words are still plain text."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any


class Maths(str):
    """A formula among the words of a sentence."""


Words = tuple[str, ...]


@dataclass(frozen=True)
class Sentence:
    words: Words


@dataclass(frozen=True)
class Line:
    """`left relation right`, and why. Without a left side it carries on from the line before."""

    left: str
    relation: str
    right: str
    reason: str = ""


@dataclass(frozen=True)
class Alignment:
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Tabular:
    """Rows of formulas. The headings are the first row or, if it lies `sideways`, the first column."""

    rows: tuple[tuple[str, ...], ...]
    sideways: bool = False


Block = Sentence | Alignment | Tabular
Writers = Mapping[type[Block], Callable[[Any], Any]]  # a format has one for each kind of block


def listed(items: Iterable[Words]) -> Words:
    """a, b and c."""
    items = list(items)
    joints = ["", *[", "] * (len(items) - 2), " and "]
    return tuple(word for joint, item in zip(joints, items, strict=False) for word in (joint, *item))


def with_signs(words: str) -> str:
    """Plain text with its typed relations as the signs that they stand for."""
    return words.replace(" <= ", " ≤ ").replace(" >= ", " ≥ ").replace(" != ", " ≠ ")
