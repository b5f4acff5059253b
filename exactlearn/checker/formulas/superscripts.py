"""Telling the words and indices in a script from products and exponents."""

import re
from itertools import pairwise

from .readings import chosen
from .tree import (
    INDEX_LETTERS,
    TWO,
    Addition,
    InRound,
    InSquare,
    Juxtaposition,
    Listing,
    Name,
    Negative,
    Numeral,
    Power,
    Tree,
    free_names,
    is_integer,
    is_transposition,
    spelling,
    stem_of,
)

_COUNTERS = (INDEX_LETTERS - {"k"}) | {"t", "s"}


def _is_word(letters: str) -> bool:
    """True of "new" and "MLE", and false of "ijk" and "abc"."""
    is_alphabetical = all(ord(second) - ord(first) == 1 for first, second in pairwise(letters))
    has_vowel = re.search("[aeou]|^min$", letters, re.IGNORECASE)
    return len(letters) > 2 and letters.isalpha() and bool(has_vowel) and not is_alphabetical


def label(text: str) -> Tree:
    """A subscript of letters and digits alone."""
    if _is_word(text):
        return Name(text)
    parts = [Numeral(part) if part.isdigit() else Name(part) for part in re.findall(r"\d+|.", text)]
    return parts[0] if len(parts) == 1 else Juxtaposition(tuple(parts))


def _is_euler(base: Name) -> bool:
    return stem_of(base) == "e" and base.font != "bold"


def _shifted(index: Tree) -> str:
    """The letter in k, k+1 or k-1; otherwise nothing."""
    if isinstance(index, Addition) and len(index.items) == 2:
        step = index.items[1]
        return (
            stem_of(index.items[0])
            if is_integer(step.operand if isinstance(step, Negative) else step)
            else ""
        )
    return stem_of(index)


def _layer(script: Tree) -> Tree | None:
    """The index in a^{[l]}, which is how a network's layers are numbered."""
    script = chosen(script, {})
    is_index = isinstance(script, InSquare) and (_shifted(script.operand) or is_integer(script.operand))
    return script.operand if isinstance(script, InSquare) and is_index else None


def may_be_index(exponent: InRound, base: Name) -> bool:
    """For a superscript in brackets that is not certainly one."""
    letter = _shifted(exponent.operand)
    return letter in INDEX_LETTERS if _is_euler(base) else bool(letter) and base.superscript is None


def index_in(script: Tree, base: Name) -> tuple[Tree, Tree | None] | None:
    """The index or label that a superscript certainly is, and the exponent after it, as in x^{(i)T}."""
    if _is_euler(base):
        return None
    exponent = None
    match script:
        case Juxtaposition((first, last)) | Power(first, last):
            is_square = last == TWO and isinstance(first, InRound) and stem_of(first.operand)
            if is_square or (is_transposition(last) and (isinstance(first, InRound) or _layer(first))):
                script, exponent = first, last
    if layer := _layer(script):
        return layer, exponent
    if isinstance(script, InRound):
        index = script.operand
        counts = _shifted(index) and _COUNTERS.intersection(map(stem_of, free_names(index)))
        is_vector = base.font == "bold" and not isinstance(index, Negative)
        is_plain = isinstance(index, (Name, Listing)) or is_integer(index)
        return (index, exponent) if is_plain or counts or is_vector else None
    if isinstance(script, Name) and script.font == "upright" and len(script.stem) > 1:
        return script, None
    if isinstance(script, Juxtaposition) and all(len(stem_of(part)) == 1 for part in script.items):
        word = spelling(script)
        names_estimate = base.accent and word.isalpha() and not set(word) <= set("ijkmnpxyT")
        if _is_word(word) or names_estimate:
            return Name(word), None
    return None
