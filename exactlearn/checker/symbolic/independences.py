"""Independence and conditional independence, as ways of rewriting probabilities and densities."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from .conditionals import (
    DOTS,
    asked,
    asking,
    given,
    is_chance,
    is_density,
    is_parameter,
    members,
)
from .facts import Rule, rule_of
from .progressions import shifts
from .sayings import Simplification, clauses, replacing, says, stems, subjects
from .terms import (
    ONE,
    Relation,
    Term,
    free_keys,
    letter,
    subterms,
    term,
)
from .writing import listed, written

_SAMPLE = r"independen|i\.?i\.?d\b|random sample|likelihood"
_GIVEN = re.compile(r"\bgiven\b|\bconditional on\b|\bconditioned on\b")
_MOST_DROPPED = 12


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


def _are_said_independent(words: str, items: Sequence[Term], conditions: Sequence[Term]) -> bool:
    """Of just these names, given just these others. Parameters are given throughout."""
    wanted = stems(each for each in conditions if not is_parameter(each))
    for clause in clauses(words, "independen"):
        if "pairwise" in clause and len(items) > 2:
            continue
        first, *rest = _GIVEN.split(clause, maxsplit=1)
        is_conditional = bool(rest) or "conditional" in first
        named = subjects(rest[0]) - stems(items) if rest else set()
        if stems(items) <= subjects(first) and (
            wanted <= named if wanted else not is_conditional or bool(conditions)
        ):
            return True
    return False


def _is_past(item: Term, rest: Sequence[Term]) -> bool:
    """Whether a later member of the same sequence is given too."""
    older, *others = (each.args[0] if each.op == "relation" else each for each in (item, *rest))
    if older.op != "name" or not older.args:
        return False
    later = (
        each for each in others if each.op == "name" and each.label.stem == older.label.stem and each.args
    )
    gaps = ((shifts(older.args[-1], each.args[-1]) or {}).get((), {}) for each in later)
    return any(gap.keys() == {ONE} and gap[ONE] > 0 for gap in gaps)


def independences(parts: Sequence[Term], words: str) -> Iterator[Simplification]:
    laws = [part for part in parts if is_chance(part) or is_density(part)]
    products = [part for part in parts if part.label == "prod"]
    for part in laws:
        if product := _as_product(part, products):
            conditions, is_sample = (
                [each for each in given(part) if not is_parameter(each)],
                product.op == "over",
            )
            subject = f"the {written(asked(product.args[1])[0])}" if is_sample else listed(asked(part))
            is_said = (
                says(words, _SAMPLE) if is_sample else _are_said_independent(words, asked(part), given(part))
            )
            text = f"{subject} are independent" + (f" given {listed(conditions)}" if conditions else "")
            yield Simplification(text, is_said, replacing({part: product}))
    conditioned = [part for part in parts if (part in laws or part.op == "query") and DOTS not in given(part)]
    drops = [(each, item) for each in conditioned for item in given(each)]
    for part, item in drops[:_MOST_DROPPED]:
        rest, items = [each for each in given(part) if each != item], asked(part)
        subject = written(items[0]) if len(items) == 1 else f"({', '.join(map(written, items))})"
        text = f"{subject} is independent of {written(item)}" + (f" given {listed(rest)}" if rest else "")
        is_markov = says(words, "markov") and "order" not in words and _is_past(item, rest)
        is_said = is_markov or (
            stems(items).isdisjoint(stems([item])) and _are_said_independent(words, [*items, item], rest)
        )
        yield Simplification(text, is_said, replacing({part: asking(part, items, rest)}))


def without_parameters(claim: Relation) -> Rule | None:
    """Authors write a density's parameters where they matter. What is never asked is left out throughout."""
    laws = [[part for part in dict.fromkeys(subterms(side)) if is_density(part)] for side in claim.sides]
    named = {key.stem.lower() for side in laws for part in side for x in asked(part) for key in free_keys(x)}
    left, right = ({item for part in side for item in given(part)} for side in laws)
    unasked = {
        x for x in left | right if named.isdisjoint({k.stem.lower() for k in free_keys(x)} - {*"ijkn"})
    }
    is_posterior = bool(laws[0]) and all(map(is_parameter, asked(laws[0][0])))  # the inputs are fixed too
    dropped = unasked if claim.sign == "propto" else unasked & left & right
    dropped = {
        x for x in dropped if is_parameter(x) or x not in left or (is_posterior and stems([x]) == {"x"})
    }

    def change(part: Term) -> Term:
        kept = [each for each in given(part) if each not in dropped] if is_density(part) else []
        return asking(part, asked(part), kept) if is_density(part) else part

    is_distinct = all(len(set(map(change, side))) == len(side) for side in laws)
    has_several = max(map(len, laws)) > 1
    return rule_of("parameters may be left out", change) if dropped and is_distinct and has_several else None
