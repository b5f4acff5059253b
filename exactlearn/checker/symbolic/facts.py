"""Earlier equations and inequalities, and the rewriting rules that they give."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ..items import Scope
from .scripts import INDEX_LETTERS
from .terms import (
    BINDERS,
    TWO,
    UNREAD,
    ZERO,
    Key,
    Relation,
    Term,
    all_keys,
    free_keys,
    is_letter,
    matches,
    size,
    substituted,
    subterms,
    term,
)
from .usage import key_of

_SCALES = ("sigma", "tau")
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
        return self.relation.keys

    @cached_property
    def is_formula(self) -> bool:
        """Whether it is an equation with names on both sides, and so gives no value."""
        left, sign, right = self.relation
        return sign == "=" and bool(free_keys(left) and free_keys(right)) and size(left) + size(right) > 3

    @property
    def is_upper_bound(self) -> bool:
        """Whether it could go against a sign or a convergence that the notation takes for granted."""
        low, high = self.relation.sides[:: 1 if "<" in self.relation.sign else -1]
        return self.relation.sign != "=" and low.op == "name" and (high == ZERO or high.op == "name")

    @cached_property
    def rules(self) -> list[Rule]:
        left, sign, right = self.relation
        is_read = not any(key_of(s).font == UNREAD for s in (left, right) if s.op in ("name", "call"))
        pairs = [(left, right)] if sign == "=" and is_read else []
        pairs += [(right, left)] if pairs and not self.is_convention and left.op != "number" else []
        if pairs and _is_objective(left) and left.args[0].label not in free_keys(right):
            pairs.append((left.args[0], right))
        return [
            Rule(old, new, _variables(old, new) if self.is_general else frozenset(), self)
            for old, new in pairs
            if _is_pattern(old) and (self.is_convention or old not in subterms(new))
        ]


def _is_objective(part: Term) -> bool:
    """Whether it is a function such as L(θ), which later lines may write without its arguments."""
    if part.op != "call" or part.label or not all(size(arg) < 4 and free_keys(arg) for arg in part.args[1:]):
        return False
    return part.args[0].label.stem[0].isupper() or part.args[0].label.stem in ("ell", "l")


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
        elif part.op == "call" and (
            part is pattern or pattern.op in ("function", "at") or part.args[0].label.stem == "P"
        ):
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

    @cached_property
    def needed(self) -> frozenset[Key]:
        """Those that a step must hold. From E[X] = μ, a μ is rewritten only in a step on X."""
        left, _, right = self.fact.relation
        is_backwards = self.pattern is right and size(right) < 4 and left.op != "name"
        brought = free_keys(self.value) - {key for key in free_keys(self.value) if key.stem in INDEX_LETTERS}
        return self.keys | brought if is_backwards else self.keys

    def _instance(self, pattern: Term, found: Term) -> Term | None:
        values: dict[Term, Term] = {}
        if not matches(pattern, found, self.variables, values):
            return None
        # L(σ) and L(σ²) are one function of σ.
        values = {
            old: new
            for old, new in values.items()
            if new != term("power", old, TWO) or old.label.stem not in _SCALES
        }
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


@dataclass(frozen=True, eq=False)
class _Change(Rule):
    change: Callable[[Term], Term]

    def applied(self, whole: Term) -> Term:
        kept = int(whole.op in ("call", "derivative", *BINDERS))
        return self.change(whole.with_args([*whole.args[:kept], *map(self.applied, whole.args[kept:])]))


def rule_of(words: str, change: Callable[[Term], Term]) -> Rule:
    """A convention that is applied to every part."""
    return _Change(
        ZERO, ZERO, frozenset(), Fact(Relation(ZERO, "=", ZERO), words, is_convention=True), change
    )
