"""Usual hypotheses under which a part of a step is simpler. Each is a fact where the text says it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

from .conditionals import (
    asked,
    asking,
    given,
    is_chance,
    without_case,
)
from .facts import rule_of
from .independences import independences
from .sayings import Simplification, replacing, says, says_of
from .terms import (
    ONE,
    ZERO,
    Relation,
    Term,
    factors,
    free_keys,
    fresh,
    has,
    is_letter,
    letter,
    mapped,
    minus,
    subterms,
    term,
)
from .usage import Usage
from .writing import listed, written

_CASES = r"total prob|LOTP|partition|sum rule|marginali|conditioning on|exhaustive|bayes"
_BELOW, _ABOVE = r"(?:<|\\leq?|≤)", r"(?:>|\\geq?|≥)"


def _partitions(parts: Sequence[Term], words: str) -> Iterator[Simplification]:
    for whole in (part for part in parts if part.op == "add"):
        totals = [{total: case for case, total in without_case(each)} for each in whole.args]
        for total in totals[0]:
            cases = [each.get(total) for each in totals]
            if None not in cases and len(set(cases)) == len(cases):
                text = f"exactly one of {listed(list(filter(None, cases)))} holds"
                is_binary = {case.args[1] for case in cases if case and case.op == "relation"} == {ZERO, ONE}
                yield Simplification(
                    text, says(words, _CASES + "|binary|bernoulli" * is_binary), replacing({whole: total})
                )


def _supports(parts: Sequence[Term], words: str) -> Iterator[Simplification]:
    """That the limits of a sum or an integral against a density take in all its values."""
    for whole in (p for p in parts if (p.op == "integral" or p.label == "sum") and len(p.args) == 4):
        variable, body, low, high = whole.args
        laws = (
            p for p in subterms(body) if is_chance(p) or (p.op == "call" and p.args[0].label.stem in "fp")
        )
        if any(variable in (x, *x.args[1:]) for law in laws for x in asked(law)):
            a, x, b = (re.escape(written(each)) for each in (low, variable, high))
            cue = rf"{a} ?{_BELOW} ?{x} ?{_BELOW} ?{b}(?!\w)|[\w ]*[(\[]{a}, ?{b}[)\]]"
            cue += rf"|{x} ?= ?{a}, ?[\d, \\a-z.]*, ?{b}(?!\w)"
            if high == letter("infinity"):
                cue += rf"|{x} ?{_ABOVE} ?{a}(?![\d.]\d)|{x} ?= ?{a}, ?[\d, ]*(?:\\\w?dots|\.\.\.)(?! ?,)"
                cue += "|non-?negative|exponential|poisson" * (low == ZERO)
            text = f"{written(variable)} lies between {written(low)} and {written(high)}"
            yield Simplification(
                text, says(words, cue), replacing({whole: whole.with_args([variable, body])})
            )


def _is_random(side: Term) -> bool:
    return any(key.stem[0].isupper() or key.accent for key in free_keys(side))


def _continuous(part: Term) -> Term:
    """Each bound as in a < X ≤ b."""
    if part.op != "relation" or part.label[0] not in "<>":
        return part
    is_turned = _is_random(part.args[1]) and not _is_random(part.args[0])
    return part._replace(label=part.label[0] + "=" * ((part.label[0] == "<") != is_turned))


def _counted(name: Term, part: Term) -> Term:
    """P(X ≤ k) and the like, as sums of masses from 0."""
    event = asked(part)[0] if is_chance(part) and len(asked(part)) == 1 else ZERO
    if event.op != "relation" or event.label[0] not in "<>" or event.args[0] != name:
        return part
    (variable, bound), value = event.args, fresh(letter("k"), part)
    if has(bound, "divide", "function") or any(p.op == "number" and p.label % 1 for p in subterms(bound)):
        return part
    last = bound if event.label in ("<=", ">") else minus(bound, ONE)
    mass = asking(part, [term("relation", variable, value, label="=")], given(part))
    total = term("over", value, mass, ZERO, last, label="sum")
    return total if "<" in event.label else minus(ONE, total)


def _binary(name: Term, part: Term) -> Term:
    if part.op == "power" and part.args[0] == name and part.args[1].op == "number" and part.args[1].label:
        return name
    if part.op == "multiply" and name in part.args:
        others = [each for each in part.args if each != name]
        flat = [
            x
            for each in others
            for x in (each.args if each.op == "multiply" and name in each.args else [each])
        ]
        return (
            part.with_args([name, *(x for x in flat if x != name)])
            if [*factors(part)].count(name) > 1
            else part
        )
    if is_chance(part) and asked(part) == [term("relation", name, ONE, label="=")]:
        return term("query", term("list", name), part.args[1], label=("E", part.label[1]))
    return part


def _as_label(part: Term) -> Term:
    """1{y = 1} is y, and 1{y = 0} is 1 - y."""
    event = part.args[0] if part.op == "indicator" else ZERO
    if event.label != "=" or event.args[0].op != "name" or event.args[1] not in (ZERO, ONE):
        return part
    return event.args[0] if event.args[1] == ONE else minus(ONE, event.args[0])


def _kinds_of_variable(parts: Sequence[Term], words: str, usage: Usage) -> Iterator[Simplification]:
    if not says(words, "discrete"):
        cue = r"continuous (?:random|r\.?v|var|dist)|(?:is|are|be) continuous|standard normal"
        yield Simplification("the variables are continuous", says(words, cue), _continuous)
    yield Simplification(
        "the labels are 0 or 1", says(words, r"binary|bernoulli|\\\{ ?0, ?1 ?\\\}"), _as_label
    )
    bodies = [part.args[0] for part in parts if part.op == "query"]
    names = (part for body in bodies for part in subterms(body) if part.op == "name" and _is_random(part))
    for name in dict.fromkeys(names):
        is_said = says_of(words, name, "bin|pois|geom|negative bin|integer-valued")
        yield Simplification(f"{written(name)} is a count", is_said, partial(_counted, name))
        if usage.ever("binary"):
            is_said = says_of(words, name, "indicator|ber")
            yield Simplification(f"{written(name)} is 0 or 1", is_said, partial(_binary, name))


def as_disjoint(part: Term) -> Term:
    if not is_chance(part) or len(asked(part)) > 1:
        return part
    union = asked(part)[0]
    if union.op == "or":
        return term("add", *(as_disjoint(asking(part, [each], given(part))) for each in union.args))
    if union.op == "over" and union.label == "union":
        index, body, *ends = union.args
        return term("over", index, asking(part, [body], given(part)), *ends, label="sum")
    return part


def _disjoint_events(parts: Sequence[Term], words: str) -> Iterator[Simplification]:
    for part in (part for part in parts if as_disjoint(part) != part):
        union = asked(part)[0]
        events = list(union.args) if union.op == "or" else [union.args[1]]
        text = (
            f"{listed(events)} are disjoint" if union.op == "or" else f"the {written(events[0])} are disjoint"
        )
        is_said = says(words, "disjoint|mutually exclusive|partition", events)
        yield Simplification(text, is_said, replacing({part: as_disjoint(part)}))


def _along_a_path(part: Term) -> Term | None:
    """∂L/∂z ∂z/∂w as ∂L/∂w."""
    if part.op != "multiply" or any(
        each.op != "derivative" or each.args[1].op != "name" for each in part.args
    ):
        return None
    is_path = all(outer.args[0] == inner.args[1] for outer, inner in pairwise(part.args))
    return part.args[0].with_args([part.args[-1].args[0], part.args[0].args[1]]) if is_path else None


def _chain_rules(parts: Sequence[Term], words: str) -> Iterator[Simplification]:
    """A derivative as the sum over the paths that are written."""
    summed: set[Term] = set()
    for part in parts:
        paths = part.args if part.op == "add" else part.args[1:2] if part.label == "sum" else (part,)
        whole, *others = map(_along_a_path, paths)
        if whole and part not in summed and len(set(paths)) == len(paths) and set(others) <= {whole}:
            if part.label == "sum" and part.args[0].label in free_keys(whole):
                continue
            summed.update(paths)
            yield Simplification(
                "the chain rule has no other terms",
                says(words, "chain rule|back-?prop"),
                replacing({part: whole}),
            )


def _untagged(part: Term) -> Term:
    letters = part.args[0].label.tag.replace(",", "").replace("|", "").lower() if part.op == "call" else ""
    points = "".join(each.label.stem if is_letter(each) else "?" for each in part.args[1:])
    is_named = (
        letters and letters == points and part.args[0].label.stem in "fp" and not part.args[0].label.accent
    )
    return part.with_args([letter("p"), *part.args[1:]]) if is_named else part


UNTAGGED = rule_of("a density is known by its arguments", _untagged)  # f_{X,Y}(x, y) as p(x, y)


def simplifications(claim: Relation, words: str, usage: Usage) -> Iterator[Simplification]:
    """Those that change the step."""
    if not claim.has("query", "call", "derivative", "indicator") or claim.sign not in ("=", "propto"):
        return
    parts = list(dict.fromkeys(part for side in claim.sides for part in subterms(side)))
    kinds = (
        _partitions,
        _disjoint_events,
        _chain_rules,
        _supports,
        partial(_kinds_of_variable, usage=usage),
        independences,
    )
    for each in (each for kind in kinds for each in kind(parts, words)):
        if any(mapped(side, each.change) != side for side in claim.sides):
            yield each
