"""Relations between sums, means, limits and suprema, from those between what they are taken of."""

from __future__ import annotations

from collections.abc import Iterator

from .simplifications import as_disjoint
from .terms import BINDERS, EVENTS, Relation, Term, free_keys, is_alike

_WITH_HEAD = (*BINDERS, "call", "derivative")
_GREATEST, _LEAST = ("sup", "max"), ("inf", "min")


def _body(part: Term) -> Term:
    return part.args[0].args[0] if part.op == "query" else part.args[1]


def _operator(part: Term) -> tuple[object, ...] | None:
    """All but its body, if it is increasing in that."""
    if part.op == "query" and part.label[0] == "E":
        return part.label, part.args[1]
    if part.op == "over" and part.label in ("sum", *_GREATEST, *_LEAST):
        return part.label, part.args[0], *part.args[2:]
    return None


def ordered(claim: Relation) -> tuple[Term, Term]:
    return claim.sides if "<" in claim.sign else (claim.right, claim.left)


def differing(claim: Relation) -> Iterator[Relation]:
    """Ever smaller parts of an equation's sides, which are alike elsewhere."""
    left, right = claim.sides
    while claim.sign == "=" and left[:2] == right[:2] and len(left.args) == len(right.args):
        pairs = [pair for pair in zip(left.args, right.args, strict=True) if pair[0] != pair[1]]
        if len(pairs) != 1 or left.op == "name" or (left.op in _WITH_HEAD and pairs[0][0] is left.args[0]):
            return
        outer, (left, right) = left, pairs[0]
        if outer.op in ("over", "call", "function", "list") and left.op not in EVENTS:
            yield Relation(left, "=", right)


def sufficient(claim: Relation) -> Iterator[tuple[Relation, bool]]:
    """Ever simpler claims that imply it, each with whether it is still outside every mean."""
    low, high = ordered(claim)
    is_outside, opened = True, []
    if claim.sign in ("<=", ">=") and as_disjoint(low) != low:  # the union bound
        yield Relation(as_disjoint(low), "<=", high), True
    while claim.sign in ("<=", ">="):
        if (operator := _operator(low)) and operator == _operator(high):
            is_outside &= low.op != "query"
            low, high = _body(low), _body(high)
        elif low.label in _GREATEST and operator and low.args[0].label not in free_keys(high):
            low = _body(low)
        elif (
            high.label in _LEAST
            and (operator := _operator(high))
            and high.args[0].label not in free_keys(low)
        ):
            high = _body(high)
        elif high.label in _GREATEST and _operator(high) in opened and is_alike(low, _body(high)):
            high = low
        elif low.label in _LEAST and _operator(low) in opened and is_alike(_body(low), high):
            low = high
        else:
            return
        opened.append(operator or ())
        yield Relation(low, "<=", high), is_outside
