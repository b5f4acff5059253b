"""Whether the words near a step state a hypothesis, and of which names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from ..models.cues import SENTENCE_END, letters_in
from .facts import Rule, rule_of
from .terms import Term, free_keys

_CLAUSE_END = re.compile(rf"{SENTENCE_END.pattern}|, (?:and|but|so|while) |; |\b[Tt]hen ")
_SUBJECT = re.compile(r"\$((?:[^$=(<>\\]|\\(?!cap|cup|in\b|sim|[lg]e))*)\$|\$[^$]*\$|\b([B-HJ-Z])\b")


class Simplification(NamedTuple):
    """A hypothesis, with the way in which it rewrites each part of a step."""

    words: str
    is_said: bool
    change: Callable[[Term], Term]

    @property
    def rule(self) -> Rule:
        return rule_of(self.words, self.change)


def replacing(values: Mapping[Term, Term]) -> Callable[[Term], Term]:
    return lambda part: values.get(part, part)


@lru_cache(maxsize=64)
def clauses(words: str, cue: str) -> list[str]:
    """Those that hold the cue, with no denial before it."""
    pattern = re.compile(rf"(?<!not )(?<!non)(?<!-)(?<![a-z])(?:{cue})", re.IGNORECASE)
    return (
        [each for each in _CLAUSE_END.split(words) if pattern.search(each)] if pattern.search(words) else []
    )


def stems(items: Iterable[Term]) -> set[str]:
    subjects = (item.args[0] if item.op == "relation" else item for item in items)
    return {key.stem.lower() for each in subjects for key in free_keys(each)} - {*"ijkmnt", "..."}


def subjects(clause: str) -> set[str]:
    """The stems of the names that it speaks of, unlike those in its equations."""
    return {stem.lower() for found in _SUBJECT.findall(clause) for stem in letters_in("".join(found))}


def says(words: str, cue: str, items: Iterable[Term] = ()) -> bool:
    names = stems(items)
    return any(names <= subjects(clause) for clause in clauses(words, cue))


def says_of(words: str, name: Term, kinds: str) -> bool:
    """As in "X is a Poisson count", "the indicators I_j" or "X ~ Poisson(2)"."""
    written = rf"\$\\?{re.escape(name.label.stem)}(?![A-Za-z])"
    verb = r"(?:is|be|are|has|have|denotes?) (?:an? |the )?(?:i\S*d\.? |independent )?"
    after = rf"{written}(?:[^$]*\$ {verb}|[^$=]*\\sim\W*(?:[a-z]+\{{)?)(?:{kinds})"
    return says(words, rf"{after}|(?:{kinds})[a-z]*(?: random)?(?: variables?)? {written}")
