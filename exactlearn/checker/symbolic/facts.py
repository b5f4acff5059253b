"""Earlier equations and inequalities, and the forms into which they rewrite a step."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from itertools import count

from ..items import Scope
from ..models.laws import conventions_for
from .lowering import INDEX_LETTERS
from .questions import Relation
from .terms import BINDERS, Key, Term, all_keys, free_keys, is_letter, matches, size, substituted, subterms

_MOST_EXPANDED, _MOST_RULES, _DEEPEST, _LARGEST = 10, 40, 5, 700
_DENSITIES = ("p", "q", "P", "pi")


@dataclass(frozen=True, eq=False)
class Fact:
    relation: Relation
    text: str
    scope: Scope = ()
    is_general: bool = True  # whether it holds for every index and argument
    labels: tuple[str, ...] = ()
    is_derived: bool = False  # it was proved from other facts
    is_property: bool = False  # of a matrix or a law, from the words that describe it
    is_convention: bool = False  # it gives the usual meaning of a notation that the text has not defined

    @cached_property
    def keys(self) -> frozenset[Key]:
        return free_keys(self.relation.left) | free_keys(self.relation.right)

    @cached_property
    def is_formula(self) -> bool:
        """Whether it is an equation with names on both sides, and so gives no value."""
        left, sign, right = self.relation
        return sign == "=" and bool(free_keys(left) and free_keys(right)) and size(left) + size(right) > 3

    @cached_property
    def rules(self) -> list[Rule]:
        left, sign, right = self.relation
        if (
            sign == "="
            and left.op == "call"
            and not left.label
            and all(size(arg) < 4 and free_keys(arg) for arg in left.args[1:])
            and left.args[0].label.stem[0].isupper() | (left.args[0].label.stem in ("ell", "l"))
        ):
            # A function is often written without its arguments later on.
            bare = (
                [Rule(left.args[0], right, frozenset(), self)]
                if left.args[0].label not in free_keys(right)
                else []
            )
        else:
            bare = []
        pairs = ((left, right), (right, left))[: 1 if self.is_convention else 2] if sign == "=" else ()
        return bare + [
            Rule(old, new, _variables(old, new) if self.is_general else frozenset(), self)
            for old, new in pairs
            if _is_pattern(old)
            and (self.is_convention or old not in subterms(new))
            and (old is left or new.op != "number")
        ]


def _is_pattern(part: Term) -> bool:
    if part.op == "name" and part.label.stem in ("I", "0", "1"):
        return False
    return (bool(free_keys(part)) or part.op == "over") and part.op not in ("list", "negative")


def _variables(pattern: Term, value: Term) -> frozenset[Term]:
    """Its indices, and those of its arguments that the value is written in."""
    found, used = set(), free_keys(value)
    for part in subterms(pattern):
        if part.op in ("name", "entry"):
            inside = (each for index in part.args[part.op == "entry" :] for each in subterms(index))
            found |= {
                each
                for each in inside
                if is_letter(each) and (each.label.stem in "ijkl" or each.label in used)
            }
        elif part.op == "call" and (part is pattern or pattern.op in ("function", "at")):
            found |= {each for each in part.args[1:] if each.op == "name" and each.label in used}
        elif part.op == "at" or (part.op == "relation" and pattern.op == "query"):
            last = part.args[-1]
            found |= (
                {last} if is_letter(last) and last.label in used and last.label.stem[0].islower() else set()
            )
    return frozenset(each for each in found if each.label in free_keys(pattern))


@dataclass(frozen=True, eq=False)
class Rule:
    pattern: Term
    value: Term
    variables: frozenset[Term]
    fact: Fact

    @cached_property
    def keys(self) -> frozenset[Key]:
        """Those that a term must hold for the rule to fit."""
        return free_keys(self.pattern) - {key for each in self.variables for key in free_keys(each)}

    def _instance(self, pattern: Term, found: Term) -> Term | None:
        values: dict[Term, Term] = {}
        if not matches(pattern, found, self.variables, values):
            return None
        # p(x) and p(y) are different functions.
        is_density = values and any(
            p.op == "call" and p.args[0].label.stem in _DENSITIES and not p.args[0].label.tag
            for p in subterms(pattern)
        )
        if is_density and any(
            new.op == "name" and new.label.stem != old.label.stem and old.label.stem not in INDEX_LETTERS
            for old, new in values.items()
        ):
            return None
        return substituted(self.value, {old: new for old, new in values.items() if old != new})

    def applied(self, whole: Term) -> Term:
        """At each place where it fits, but for those where a name of its own is bound."""
        pattern = self.pattern
        if whole.op == pattern.op and (found := self._instance(pattern, whole)) is not None:
            return found
        if not whole.args or not self.keys <= all_keys(whole):
            return whole
        args = list(whole.args)
        if whole.op == pattern.op and whole.op in ("multiply", "add"):
            for start in range(len(args) - len(pattern.args) + 1):
                run = slice(start, start + len(pattern.args))
                if (found := self._instance(pattern, whole.with_args(args[run]))) is not None:
                    return whole.with_args(
                        [*map(self.applied, args[:start]), found, *map(self.applied, args[run.stop :])]
                    )
        kept = int(whole.op == "call")
        if whole.op in (*BINDERS, "derivative"):
            is_own = not (self.fact.is_convention or self.keys.isdisjoint(free_keys(args[0])))
            kept = 2 if is_own and (whole.op != "derivative" or pattern.op == "name") else 1
        return whole.with_args([*args[:kept], *map(self.applied, args[kept:])])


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
    return frozenset({*free_keys(whole) - laws, *kinds - {"prod"}, *calls})


def is_near(claim: Relation) -> bool:
    """Whether a small edit could make it an identity: one side has hardly a name that the other has not."""
    one, other = sorted((_features(claim.left), _features(claim.right)), key=len)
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
        return Form(Relation(rule.applied(left), sign, rule.applied(right)), (*self.rules, rule))

    def of(self, claim: Relation) -> Form:
        """Another step, rewritten in the same way."""
        return reduce(Form.then, self.rules, Form(claim))

    @cached_property
    def keys(self) -> frozenset[Key]:
        return free_keys(self.claim.left) | free_keys(self.claim.right)

    @cached_property
    def rank(self) -> float:
        return (
            distance(self.claim)
            + 0.3 * len(self.used)
            + (size(self.claim.left) + size(self.claim.right)) / 1000
        )

    def rewritings(self, rules: Sequence[Rule]) -> Iterator[Form]:
        left, _, right = self.claim
        present = all_keys(left) | all_keys(right)
        tried = 0
        for rule in rules:
            if rule.fact in self.used or not rule.keys <= present:
                continue
            new = self.then(rule)
            if new != self and size(new.claim.left) + size(new.claim.right) < _LARGEST:
                yield new
                if (tried := tried + 1) == _MOST_RULES:
                    return


def forms(claim: Relation, facts: Sequence[Fact], cited: Iterable[str] = ()) -> list[Form]:
    """What the facts make of a step, the most alike sides first. Cited and later facts are preferred."""
    labels = set(cited)
    ordered = sorted(facts, key=lambda fact: not labels.isdisjoint(fact.labels))[::-1]
    rules = [rule for fact in ordered for rule in fact.rules]
    serial, start = count(), Form(claim)
    found, pending = {start: 0}, [(0.0, 0, start)]
    for _ in range(_MOST_EXPANDED):
        if not pending:
            break
        form = heapq.heappop(pending)[2]
        for new in form.rewritings(rules) if len(form.used) < _DEEPEST else ():
            if new not in found:
                found[new] = next(serial)
                heapq.heappush(pending, (new.rank, found[new], new))
    del found[start]
    return sorted(found, key=lambda form: (round(form.rank, 1), found[form]))


def bearing_on(form: Form, facts: Sequence[Fact]) -> list[Fact]:
    """The facts that speak only of the step's own names, the latest first."""
    indices = (
        {Key(stem) for stem in (*INDEX_LETTERS, "I", "0", "1", "p", "d")}
        | {Key(stem, font="bold") for stem in "I01"}
        | {Key("I", font=font, tag="#") for font in ("", "bold")}
    )
    found = (
        fact
        for fact in reversed(facts)
        if fact not in form.used
        and not fact.is_convention
        and fact.keys - indices <= form.keys
        and fact.keys & form.keys
    )
    return list({fact.relation: fact for fact in found}.values())
