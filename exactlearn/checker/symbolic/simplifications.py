"""Usual hypotheses under which a part of a step is simpler. Each is a fact where the text says it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from .conditionals import (
    DOTS,
    asked,
    asking,
    given,
    is_chance,
    is_density,
    is_parameter,
    members,
    without_case,
)
from .facts import Rule, rule_of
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
_INDEPENDENT = r"independen|i\.?i\.?d\b|random sample"
_SCREENED = r"conditional(?:ly)? independen|independent[^.]*\bgiven|markov|d-separat|not depend|depends only"
_BELOW, _ABOVE = r"(?:<|\\leq?|≤)", r"(?:>|\\geq?|≥)"
_MOST_DROPPED = 12


class Simplification(NamedTuple):
    words: str
    cue: str  # a pattern of the words that say it
    change: Callable[[Term], Term]

    @property
    def rule(self) -> Rule:
        return rule_of(self.words, self.change)

    def is_said(self, text: str) -> bool:
        return bool(re.search(rf"(?<!not )(?<!non)(?<!-)(?<![a-z])(?:{self.cue})", text, re.IGNORECASE))


def _replacing(values: Mapping[Term, Term]) -> Callable[[Term], Term]:
    return lambda part: values.get(part, part)


def _partitions(parts: Sequence[Term]) -> Iterator[Simplification]:
    for whole in (part for part in parts if part.op == "add"):
        totals = [{total: case for case, total in without_case(each)} for each in whole.args]
        for total in totals[0]:
            cases = [each.get(total) for each in totals]
            if None not in cases and len(set(cases)) == len(cases):
                words = f"exactly one of {listed(list(filter(None, cases)))} holds"
                is_binary = {case.args[1] for case in cases if case and case.op == "relation"} == {ZERO, ONE}
                yield Simplification(
                    words, _CASES + "|binary|bernoulli" * is_binary, _replacing({whole: total})
                )


def _as_product(part: Term, products: Sequence[Term]) -> Term | None:
    items, conditions = asked(part), given(part)
    if sample := members(items):
        return term("over", letter("i"), asking(part, sample[:1], conditions), ONE, sample[1], label="prod")
    if len(items) > 1:
        return None if DOTS in items else term("multiply", *(asking(part, [x], conditions) for x in items))
    if items[0].op == "over" and items[0].label == "intersection":
        index, body, *ends = items[0].args
        return term("over", index, asking(part, [body], conditions), *ends, label="prod")
    # p(y | X), where the step has the product of p(y_i | x_i).
    for product in products:
        index, body, *ends = product.args
        if body.op == "call" and body != part and body.args[0] == part.args[0] and body.label == part.label:
            pairs = list(zip(part.args[1:], body.args[1:], strict=False))
            is_whole = len(ends) < 2 or (ends[0] == ONE and ends[1].op == "name")
            if (
                is_whole
                and len(part.args) == len(body.args)
                and all(_is_member(b, a, index) for a, b in pairs)
            ):
                return product
    return None


def _is_member(member: Term, whole: Term, index: Term) -> bool:
    is_named = member.op == whole.op == "name" and member.label.stem.lower() == whole.label.stem.lower()
    return member == whole or (is_named and member.args == (index,) and not whole.args)


def _independences(parts: Sequence[Term]) -> Iterator[Simplification]:
    laws = [part for part in parts if is_chance(part) or is_density(part)]
    products = [part for part in parts if part.label == "prod"]
    for part in laws:
        if product := _as_product(part, products):
            conditions = [each for each in given(part) if not is_parameter(each)]
            is_sample = product.op == "over"
            subject = f"the {written(asked(product.args[1])[0])}" if is_sample else listed(asked(part))
            words = f"{subject} are independent" + (f" given {listed(conditions)}" if conditions else "")
            cue = _INDEPENDENT + "|likelihood" if is_sample else _SCREENED if conditions else None
            yield Simplification(words, cue or _naming(asked(part)), _replacing({part: product}))
    conditioned = [part for part in parts if (part in laws or part.op == "query") and DOTS not in given(part)]
    drops = [(part, item) for part in conditioned for item in given(part)]
    for part, item in drops[:_MOST_DROPPED]:
        rest = [each for each in given(part) if each != item]
        subject = (
            written(asked(part)[0]) if len(asked(part)) == 1 else f"({', '.join(map(written, asked(part)))})"
        )
        words = f"{subject} is independent of {written(item)}" + (f" given {listed(rest)}" if rest else "")
        cue = _SCREENED if rest else _naming([*asked(part), item])
        yield Simplification(words, cue, _replacing({part: asking(part, asked(part), rest)}))


def _naming(items: Sequence[Term]) -> str:
    """The words that say of just these that they are independent."""
    stems = sorted({key.stem for item in items for key in free_keys(item)} - set("ijkn"))
    return (
        "".join(rf"(?=[^.]*[$\\{{ ]{re.escape(stem)}[_$}}])" for stem in stems) + r"[^.]*(?<!not )independen"
    )


def without_parameters(claim: Relation) -> Rule | None:
    """Authors write a density's parameters where they matter. What is never asked is left out throughout."""
    laws = [[part for part in dict.fromkeys(subterms(side)) if is_density(part)] for side in claim.sides]
    named = {key.stem.lower() for side in laws for part in side for x in asked(part) for key in free_keys(x)}
    left, right = ({item for part in side for item in given(part)} for side in laws)
    unasked = {
        x for x in left | right if named.isdisjoint({k.stem.lower() for k in free_keys(x)} - {*"ijkn"})
    }
    dropped = unasked if claim.sign == "propto" else unasked & left & right

    def change(part: Term) -> Term:
        kept = [each for each in given(part) if each not in dropped] if is_density(part) else []
        return asking(part, asked(part), kept) if is_density(part) else part

    is_distinct = all(len(set(map(change, side))) == len(side) for side in laws)
    has_several = max(map(len, laws)) > 1
    return rule_of("parameters may be left out", change) if dropped and is_distinct and has_several else None


def _supports(parts: Sequence[Term]) -> Iterator[Simplification]:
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
            words = f"{written(variable)} lies between {written(low)} and {written(high)}"
            yield Simplification(words, cue, _replacing({whole: whole.with_args([variable, body])}))


def _is_random(side: Term) -> bool:
    return any(key.stem[0].isupper() or key.accent for key in free_keys(side))


def _continuous(part: Term) -> Term:
    """Each bound as in a < X ≤ b."""
    if part.op != "relation" or part.label[0] not in "<>":
        return part
    is_turned = _is_random(part.args[1]) and not _is_random(part.args[0])
    return part._replace(label=part.label[0] + "=" * ((part.label[0] == "<") != is_turned))


def _counted(part: Term) -> Term:
    """P(X ≤ k) and the like, as sums of masses from 0."""
    event = asked(part)[0] if is_chance(part) and len(asked(part)) == 1 else ZERO
    if event.op != "relation" or event.label[0] not in "<>" or event.args[0].op != "name":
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


def _kinds_of_variable(parts: Sequence[Term], usage: Usage) -> Iterator[Simplification]:
    cue = r"continuous (?:random|r\.?v|var|dist)|(?:is|are|be) continuous|standard normal"
    yield Simplification("the variables are continuous", cue, _continuous)
    cue = r"binomial|poisson|geometric|bin\W{1,8}\w|number of|integer-valued"
    yield Simplification("the variables are counts", cue, _counted)
    yield Simplification("the labels are 0 or 1", r"binary|bernoulli|\\\{ ?0, ?1 ?\\\}", _as_label)
    means = [part.args[0] for part in parts if part.op == "query" and part.label[0] == "E"]
    names = (part for body in means for part in subterms(body) if part.op == "name" and _is_random(part))
    for name in dict.fromkeys(names) if usage.ever("binary") else ():
        cue = rf"(?=[^.]*[$\\{{ ]{re.escape(name.label.stem)}[_$}} ])[^.]*(?:indicator|bern?\b|bernoulli)"
        yield Simplification(f"{written(name)} is 0 or 1", cue, partial(_binary, name))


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


def _along_a_path(part: Term) -> Term | None:
    """∂L/∂z ∂z/∂w as ∂L/∂w."""
    if part.op != "multiply" or any(
        each.op != "derivative" or each.args[1].op != "name" for each in part.args
    ):
        return None
    is_path = all(outer.args[0] == inner.args[1] for outer, inner in pairwise(part.args))
    return part.args[0].with_args([part.args[-1].args[0], part.args[0].args[1]]) if is_path else None


def _chain_rules(parts: Sequence[Term]) -> Iterator[Simplification]:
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
                "the chain rule has no other terms", "chain rule|back-?prop", _replacing({part: whole})
            )


def _untagged(part: Term) -> Term:
    letters = part.args[0].label.tag.replace(",", "").replace("|", "").lower() if part.op == "call" else ""
    points = "".join(each.label.stem if is_letter(each) else "?" for each in part.args[1:])
    is_named = (
        letters and letters == points and part.args[0].label.stem in "fp" and not part.args[0].label.accent
    )
    return part.with_args([letter("p"), *part.args[1:]]) if is_named else part


UNTAGGED = rule_of("a density is known by its arguments", _untagged)  # f_{X,Y}(x, y) as p(x, y)


def simplifications(claim: Relation, usage: Usage) -> Iterator[Simplification]:
    """Those that change the step."""
    parts = list(dict.fromkeys(part for side in claim.sides for part in subterms(side)))
    if not claim.has("query", "call", "derivative", "indicator") or claim.sign not in ("=", "propto"):
        return
    disjoint = Simplification("the events are disjoint", "disjoint|mutually exclusive|partition", as_disjoint)
    for each in (
        *_partitions(parts),
        disjoint,
        *_chain_rules(parts),
        *_supports(parts),
        *_kinds_of_variable(parts, usage),
        *_independences(parts),
    ):
        if any(mapped(side, each.change) != side for side in claim.sides):
            yield each
