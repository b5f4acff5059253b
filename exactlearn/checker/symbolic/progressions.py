"""Sums and products with dots whose indices are written in letters, as in a_k + a_{k+1} + ... + a_n."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from .conditionals import DOTS
from .terms import ONE, Path, Term, along, letter, minus, number, replaced_at, term

Linear = dict[Term, int]  # the coefficient of each letter, and of 1


def _linear(part: Term) -> Linear | None:
    if part.op == "number":
        return {ONE: part.label} if isinstance(part.label, int) else None
    if part.op == "name" and not part.args:
        return {part: 1}
    found = list(map(_linear, part.args)) if part.op in ("add", "negative") else [None]
    total: Linear = defaultdict(int)
    for each in found:
        if each is None:
            return None
        for name, coefficient in each.items():
            total[name] += -coefficient if part.op == "negative" else coefficient
    return {name: coefficient for name, coefficient in total.items() if coefficient}


def shifts(one: Term, other: Term, path: Path = ()) -> dict[Path, Linear] | None:
    """By how much the whole numbers in one term have moved in the other; None if more has changed."""
    if one == other:
        return {}
    if (shift := _linear(minus(other, one))) is not None:
        return {path: shift} if shift else {}
    if one[:2] != other[:2] or len(one.args) != len(other.args):
        return None
    found = [shifts(*pair, (*path, at)) for at, pair in enumerate(zip(one.args, other.args, strict=True))]
    return None if None in found else {path: by for each in found for path, by in (each or {}).items()}


def progression(operator: str, items: Sequence[Term]) -> list[Term] | None:
    """The items, with one sum or product for the run round the dots. Two terms show its steps of 1."""
    at = items.index(DOTS)
    if at < 2 or items.count(DOTS) > 1 or at + 1 == len(items):
        return None
    steps, to_end = (shifts(items[at - 2], other) for other in (items[at - 1], items[at + 1]))
    if not steps or not to_end or steps.keys() != to_end.keys():
        return None
    signs = {path: step[ONE] for path, step in steps.items() if step in ({ONE: 1}, {ONE: -1})}
    lengths = [{name: signs[path] * k for name, k in to_end[path].items()} for path in signs]
    if len(signs) < len(steps) or any(each != lengths[0] for each in lengths):
        return None
    index, body = letter("iota"), items[at - 2]
    for path, sign in signs.items():
        *_, start = along(body, path)
        body = replaced_at(body, path, term("add", start, index) if sign > 0 else minus(start, index))
    parts = (term("multiply", number(abs(k)), name) for name, k in lengths[0].items())
    signed = (p if k > 0 else term("negative", p) for p, k in zip(parts, lengths[0].values(), strict=True))
    whole = term("over", index, body, number(0), term("add", *signed), label=operator)
    return [*items[: at - 2], whole, *items[at + 2 :]]
