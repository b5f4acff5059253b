"""Searches for the facts that make the two sides of a step most alike."""

from __future__ import annotations

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from itertools import count

from ..models.laws import conventions_for
from .facts import Fact, Rule
from .scripts import INDEX_LETTERS
from .terms import (
    FACTOR,
    Key,
    Relation,
    Term,
    all_keys,
    free_keys,
    size,
    subterms,
)

_MOST_EXPANDED, _MOST_RULES, _DEEPEST, _LARGEST = 10, 40, 5, 700
_UBIQUITOUS = frozenset(
    Key(stem, font=font, tag=tag)
    for stem in (*INDEX_LETTERS, *"I01pd")
    for font in ("", "bold")
    for tag in ("", "#")
    if not (font or tag) or stem in "I01"
)


@lru_cache(maxsize=5_000)
def _features(whole: Term) -> frozenset[object]:
    """Its names, and the kinds of operator that algebra alone does not remove."""
    parts = list(subterms(whole))
    kinds = {
        part.op if part.op != "query" else "P" if part.label[0] == "P" else "E"
        for part in parts
        if part.op in ("query", "integral", "matrix")
    }
    kinds |= {part.label for part in parts if part.op == "over"} | {
        "sum" for part in parts if part.label == "prod"
    }
    calls = {(part.args[0].label, len(part.args), part.label) for part in parts if part.op == "call"}
    laws = {
        key
        for key, count, _ in calls
        if (count > 2 and conventions_for(key.stem, count - 2) and len(key.stem) != 1) or key.stem == "N"
    }
    calls = {call for call in calls if call[0] not in laws}
    laws |= {part.label for part in parts if part.op == "name" and part.label.accent == FACTOR}
    return frozenset({*free_keys(whole) - laws, *kinds - {"prod"}, *calls})


def is_near(claim: Relation) -> bool:
    """Whether a small edit could make it an identity: one side has hardly a name that the other has not."""
    wholes = ({x.stem if isinstance(x, Key) else x for x in _features(side)} for side in claim.sides)
    one, other = sorted(map(set, wholes if claim.has("over") else map(_features, claim.sides)), key=len)
    return len(one - other) <= (len(one & other) > 1)


def distance(claim: Relation) -> int:
    """How many names and kinds of operator stand on one side only."""
    left, right = _features(claim.left), _features(claim.right)
    return len(right - left if claim.sign == "propto" else left ^ right)


@dataclass(frozen=True)
class Form:
    """A step, after some rewriting."""

    claim: Relation
    rules: tuple[Rule, ...] = field(default=(), compare=False)

    @cached_property
    def used(self) -> tuple[Fact, ...]:
        return tuple(rule.fact for rule in self.rules)

    def then(self, rule: Rule) -> Form:
        left, sign, right = self.claim
        new = Relation(rule.applied(left), sign, rule.applied(right))
        return self if new == self.claim else Form(new, (*self.rules, rule))

    def of(self, claim: Relation) -> Form:
        """Another step, rewritten in the same way."""
        return reduce(Form.then, self.rules, Form(claim))

    @cached_property
    def keys(self) -> frozenset[Key]:
        return self.claim.keys

    @cached_property
    def rank(self) -> float:
        return (
            distance(self.claim)
            + 0.3 * len(self.used)
            + (size(self.claim.left) + size(self.claim.right)) / 1000
        )

    def _has_rival(self, fact: Fact) -> bool:
        """Whether a name would have two meanings at once, from which anything may follow."""
        left = fact.relation.left
        is_stated = left.op == "name" and not fact.is_derived
        return is_stated and any(each.relation.left == left and not each.is_derived for each in self.used)

    def rewritings(self, rules: Sequence[Rule]) -> Iterator[Form]:
        left, _, right = self.claim
        present = all_keys(left) | all_keys(right)
        tried = 0
        for rule in rules:
            if rule.fact in self.used or not rule.needed <= present or self._has_rival(rule.fact):
                continue
            new = self.then(rule)
            if new != self and size(new.claim.left) + size(new.claim.right) < _LARGEST:
                yield new
                if (tried := tried + 1) == _MOST_RULES:
                    return


def forms(starts: Sequence[Form], rules: Sequence[Rule]) -> list[Form]:
    """What the rules make of a step, the most alike sides first. Earlier rules are preferred."""
    serial = count()
    found = {start: next(serial) for start in dict.fromkeys(starts)}
    pending = [(0.0, place, start) for start, place in found.items()]
    for _ in range(_MOST_EXPANDED + len(pending)):
        if not pending:
            break
        form = heapq.heappop(pending)[2]
        for new in form.rewritings(rules) if len(form.used) < _DEEPEST else ():
            if new not in found:
                found[new] = next(serial)
                heapq.heappush(pending, (new.rank, found[new], new))
    return sorted(found, key=lambda form: (round(form.rank, 1), found[form]))


def bearing_on(form: Form, facts: Sequence[Fact]) -> list[Fact]:
    """The facts that speak only of the step's own names, and of indices and sizes, the latest first."""
    found = (
        fact
        for fact in reversed(facts)
        if fact not in form.used
        and not fact.is_convention
        and fact.keys - _UBIQUITOUS <= form.keys
        and fact.keys & form.keys
    )
    return list({fact.relation: fact for fact in found}.values())
