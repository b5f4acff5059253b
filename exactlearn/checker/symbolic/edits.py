"""The small edits that may mend a false step: a sign, factor, exponent, index, limit or transpose."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from .terms import (
    HALF,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Path,
    Term,
    along,
    free_keys,
    is_letter,
    letter,
    located,
    number,
    replaced_at,
    subterms,
    term,
)
from .terms import size as nodes_in
from .writing import written

_LONGEST_QUOTE, _WORDS_ROUND = 70, 3


class Edit(NamedTuple):
    kind: str
    path: Path
    old: Term
    new: Term

    def applied(self, side: Term) -> Term:
        return replaced_at(side, self.path, self.new)

    def words(self, side: Term) -> str:
        """The change, with as much round it as is short and tells the place."""
        parts, path = dict(located(side)), self.path
        while (
            path
            and (len(written(parts[path])) < 4 or parts[path[:-1]].op in ("name", "power"))
            and len(written(parts[path[:-1]])) < _LONGEST_QUOTE
        ):
            path = path[:-1]
        if self.new == ZERO and parts[self.path[:-1]].op in ("add", "negative"):
            whole = next(
                p for p in reversed(list(along(side, self.path[:-1]))) if p.op != "negative" or p is side
            )
            return f"the term `{written(self.old)}` in `{written(whole)}` is one too many"
        if self.new == ONE and self.old.op == "divide":
            return f"the factor `{written(self.old)}` is one too many"
        old, new = (
            written(each)
            for each in (parts[path], replaced_at(parts[path], self.path[len(path) :], self.new))
        )
        if self.kind == "sign" and path and parts[path[:-1]].op == "add":
            old, new = (text if text.startswith("-") else "+" + text for text in (old, new))
        return " should be ".join(_quoted(old, new))


def _quoted(old: str, new: str) -> Iterator[str]:
    """Long ones are cut down to the words round their difference."""
    words = old.split(), new.split()
    start, end = (sum(takewhile(bool, map(eq, *(each[::step] for each in words)))) for step in (1, -1))
    is_long = max(len(old), len(new)) > _LONGEST_QUOTE
    start, end = (max(shared - _WORDS_ROUND, 0) * is_long for shared in (start, end))
    for each in words:
        yield f"`{'... ' * bool(start)}{' '.join(each[start : len(each) - end])}{' ...' * bool(end)}`"


def _negated(part: Term) -> Term:
    return part.args[0] if part.op == "negative" else term("negative", part)


def _neighbours(part: Term, seen: Sequence[Term]) -> list[Term]:
    """What a number, a limit or an index may have been meant to be."""
    if part.op == "number":
        value = part.label
        unit = Fraction(1, 10 ** len(str(float(value)).partition(".")[2])) if value.denominator > 1 else 1
        near = [value - unit, value + unit, *(each.label for each in seen if each.op == "number")]
        return [number(each) for each in dict.fromkeys(near) if each >= 0 and each != value]
    if part.op == "add" and len(part.args) == 2 and part.args[1] in (ONE, MINUS_ONE):
        return [part.args[0]]
    parts = part.args if part.op == "add" else (part,)
    return [term("add", *parts, ONE), term("add", *parts, MINUS_ONE)]


def edits(side: Term, other: Term, *nearby: Term) -> Iterator[Edit]:
    """Those of one side. The parts that the other side has too are tried last."""
    shared = {part for each in (other, *nearby) for part in subterms(each)}
    everything = [*subterms(side), *subterms(other)]
    numbers = [each for each in dict.fromkeys(everything) if each.op == "number"][:4]
    indices = list(dict.fromkeys(index for each in everything if each.op == "name" for index in each.args))[
        :4
    ]
    counts = [
        each.args[3]
        for each in everything
        if each.op == "over" and len(each.args) == 4 and is_letter(each.args[3])
    ]
    has_matrices = any(
        each.op == "transpose"
        or each.label in ("inner", "norm")
        or (each.op == "name" and each.label.font == "bold")
        for each in (*everything, *shared)
    )
    own, others = Counter(subterms(side)), Counter(subterms(other))
    parts = dict(located(side))
    found: list[tuple[float, Edit]] = []
    for path, part in parts.items():
        parent = parts[path[:-1]] if path else Term("add")
        place = path[-1] if path else 0
        options: list[tuple[str, Term]] = []
        is_limit = parent.op in ("over", "integral") and place > 1 and len(parent.args) == 4
        is_copied = path and nodes_in(parent) > 4 and others[parent] >= own[parent]
        if is_copied or (parent.op in ("over", "integral", "at", "derivative", "call") and place == 0):
            continue
        if parent.label == "norm" and place == len(parent.args) - 1:
            orders = (
                each for each in (ONE, TWO) if each != part and part not in (ONE, TWO) and part.op == "number"
            )
            found += [(0, Edit("exponent", path, part, each)) for each in orders]
            continue
        if (
            parent.op == "add"
            or (part.op == "negative" and parent.op != "name")
            or (parent.op == "power" and place == 1)
            or (
                parent.op in ("function", "call", "relation", "list", "matrix")
                and part.op != "add"
                and parent.label != "log"
            )
        ):
            options.append(("sign", _negated(part)))
        if parent.op == "name":
            options += [("index", each) for each in (*indices, *_neighbours(part, ())) if each != part]
        elif is_limit:
            options += [
                ("limit", each) for each in _neighbours(part, ()) if part.label != ("infinity", "", "", "", 0)
            ]
        elif part.op == "number" and part != HALF:
            kind = "exponent" if parent.op == "power" and place == 1 else "factor"
            options += [
                (kind, each)
                for each in dict.fromkeys([*_neighbours(part, numbers), ONE])
                if each != part and (each != ZERO or parent.op not in ("multiply", "divide", "power"))
            ]
        elif parent.op == "power" and place == 1 and part.op in ("name", "add"):
            options += [("exponent", each) for each in _neighbours(part, ())]
        elif (
            parent.op == "add"
            and (path or part.op != "add")
            and part != ZERO
            and not (part.op == "negative" and part.args[0].op == "number")
        ):
            sign, size = (_negated, part.args[0]) if part.op == "negative" else (lambda each: each, part)
            options += [
                ("factor", sign(term("multiply", scale, size)))
                for scale in dict.fromkeys([TWO, term("divide", ONE, TWO), *counts[:1]])
            ]
            options += [("term", ZERO)] if path and size == ONE else []
        elif parent.op == "divide" or (
            parent.op in ("function", "power") and place == 0 and part.op in ("multiply", "name")
        ):
            options.append(("factor", term("multiply", TWO, part)))
        if parent.op == "multiply" and part.op == "divide" and part.args[0] == ONE:
            options.append(("factor", ONE))
        if part.op == "power" and part.args[1] != HALF and not free_keys(part.args[1]) - free_keys(other):
            options.append(("exponent", part.args[0]))
        elif (
            part.op in ("name", "add")
            and parent.op in ("multiply", "divide", "add", "negative")
            and not (part.op == "add" and not path)
        ):
            options.append(("exponent", term("power", part, TWO)))
        if part.op == "name" and len(set(part.args)) == 2:
            options.append(("index", part.with_args(part.args[::-1])))
        if is_limit and part == ZERO and parent.op == "integral":
            options.append(("limit", term("negative", letter("infinity"))))
        if parent.op in ("list", "matrix", "relation", "over", "integral") and part.op == "multiply":
            options.append(("factor", term("multiply", TWO, part)))
        if part.op == "transpose":
            options.append(("transpose", part.args[0]))
        elif has_matrices and parent.op == "multiply" and part.op in ("name", "add", "multiply", "call"):
            options.append(("transpose", term("transpose", part)))
        for kind, new in options:
            is_seen = bool(path) and parent not in shared and replaced_at(parent, path[-1:], new) in shared
            is_odd = (
                (new == ONE and part.op == "divide")
                or (kind == "index" and part.op == "add")
                or (kind == "factor" and part.op == "number")
            )
            rank = (
                2 * (parent in shared)
                + (part in shared and kind != "sign") / 2
                + (kind in ("index", "exponent")) / 2
            )
            found.append((rank - 2 * is_seen - is_odd - (kind == "sign") / 2, Edit(kind, path, part, new)))
    return (edit for _, edit in sorted(found, key=lambda each: each[0]))
