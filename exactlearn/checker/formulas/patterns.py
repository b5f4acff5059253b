"""What the dots in a sum, product or set stand for, where only one pattern fits."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from sympy import Expr, Integer, S

from exactlearn.errors import ExactLearnError

from . import arithmetic
from .shapes import Postfix
from .tree import DOTS, Built, Numeral, Power, Tree, Unreadable, has_dots, has_shape, walk

Build = Callable[[Tree], Any]
Rule = Callable[[Expr], Expr]  # a changing number, from the position of its term, counted from 0

_UNCERTAIN = "the pattern before the dots is not certain"
_MOST_DOUBLINGS = 2_000


class Pattern(NamedTuple):
    """The items are those before, then `term(0)` to `term(last)`, then those after."""

    before: Sequence[Tree]
    term: Callable[[Expr], Tree]
    last: Expr
    after: Sequence[Tree]


class _Hole(Tree):
    number: int


def _fields(part: Tree | tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(vars(part).values()) if isinstance(part, Tree) else part


def _like(part: Tree | tuple[Any, ...], fields: Iterable[Any]) -> Any:
    return type(part)(*fields) if isinstance(part, Tree) else tuple(fields)


def _template(heads: Sequence[Any], tail: Sequence[Any], holes: list[tuple[Any, Any]]) -> Any:
    """What the terms share, with a hole wherever a numeral changes. `tail` holds the last term, if any."""
    first, every = heads[0], (*heads, *tail)
    if all(other == first for other in every):
        return first
    if all(isinstance(each, Tree) for each in tail) and all(isinstance(head, Numeral) for head in heads):
        holes.append((heads, tail))
        return _Hole(len(holes) - 1)
    if not isinstance(first, (Tree, tuple)) or not all(
        type(other) is type(first) and len(_fields(other)) == len(_fields(first)) for other in every
    ):
        raise Unreadable(_UNCERTAIN)
    columns = zip(*map(_fields, every), strict=True)
    return _like(first, (_template(each[: len(heads)], each[len(heads) :], holes) for each in columns))


def _filled(template: Any, values: Sequence[Expr]) -> Any:
    if isinstance(template, _Hole):
        value = values[template.number]
        return Numeral(str(value)) if value.is_Integer and 0 <= value.p < 10**18 else Built(value)
    if isinstance(template, (Tree, tuple)):
        return _like(template, (_filled(part, values) for part in _fields(template)))
    return template


def _term(template: Any, rules: Sequence[tuple[Rule, Expr]], at: Expr) -> Any:
    return _filled(template, [rule(at) for rule, _ in rules])


def _fits(heads: Sequence[Tree], tail: Sequence[Tree]) -> bool:
    try:
        _template(heads, tail, [])
    except Unreadable:
        return False
    return True


def _rules(seen: Sequence[Expr], end: Expr | None) -> list[tuple[Rule, Expr]]:
    """The progressions through the numbers seen that reach the end, each with the end's position."""
    first = seen[0]
    falls = end is not None and end.is_Rational and end < first
    step = seen[1] - first if len(seen) > 1 else Integer(-1 if falls else 1)
    rules: list[tuple[Rule, Expr]] = []
    if step and all(value == first + at * step for at, value in enumerate(seen)):
        last = S.Infinity if end is None else (end - first) / step
        if end is None or not last.is_number or (last.is_Integer and last >= len(seen) - 1):
            rules.append((lambda at: first + at * step, last))
    ratio = seen[1] / first if len(seen) > 1 and first else S.One
    # 1, 2, ... counts, and a symbolic end such as n does not continue a geometric progression.
    if (
        ratio > 0
        and ratio != 1
        and tuple(seen) != (1, 2)
        and all(value == first * ratio**at for at, value in enumerate(seen))
    ):
        last = S.Infinity if end is None else _position(first, ratio, end)
        if last is not None:
            rules.append((lambda at: first * arithmetic.power(ratio, at), last))
    return rules


def _position(value: Expr, ratio: Expr, end: Expr) -> Expr | None:
    for at in range(_MOST_DOUBLINGS):
        if value == end:
            return Integer(at)
        if not end.is_Rational or (value > end) == (ratio > 1) or arithmetic.bits(value) > _MOST_DOUBLINGS:
            break
        value *= ratio
    return None


def pattern(items: Sequence[Tree], build: Build) -> Pattern:
    at = items.index(DOTS)
    written, tail, after = items[:at], items[at + 1 : at + 2], items[at + 2 :]
    if not written or has_dots(items[at + 1 :]) or len(written) > 50:
        raise Unreadable(_UNCERTAIN)
    start = next((start for start in range(at) if _fits(written[start:], tail)), at)
    before, heads = written[:start], written[start:]
    holes: list[tuple[Any, Any]] = []
    template = _template(heads, tail, holes) if heads else None
    if not holes or (after and not isinstance(tail[0], Numeral) and isinstance(written[-1], Numeral)):
        raise Unreadable(_UNCERTAIN)  # in 1+2+...+n-1, the last term may be n-1
    options = []
    for numerals, ends in holes:
        seen, end = [build(each) for each in numerals], arithmetic.scalar(build(ends[0])) if ends else None
        if not all(value.is_Rational and arithmetic.bits(value) < 64 for value in seen) or (
            ends and any(isinstance(part, Power) or has_shape(part, Postfix) for part in walk(ends[0]))
        ):
            raise Unreadable(_UNCERTAIN)
        options.append(_rules(seen, end))
    found = [
        Pattern(before, partial(_term, template, rules), rules[0][1], after)
        for rules in _combinations(options)
    ]
    confirmed = [each for each in found if before and _continues(each, build)]
    is_counted = all(numerals[0].text in ("0", "1") for numerals, _ in holes)
    if (
        len(heads) + bool(confirmed) < (3 if not tail else 1 if is_counted else 2)
        or len(confirmed or found) != 1
    ):
        raise Unreadable(_UNCERTAIN)
    return (confirmed or found)[0]


def _combinations(options: list[list[tuple[Rule, Expr]]]) -> list[list[tuple[Rule, Expr]]]:
    """One rule for each hole, all of which end at the same position."""
    if len(options) > 6:
        raise Unreadable(_UNCERTAIN)
    return [list(rules) for rules in product(*options) if len({last for _, last in rules}) == 1]


def _continues(found: Pattern, build: Build) -> bool:
    """Whether the term written before the pattern, such as the 1 in 1 + 1/2 + 1/4, belongs to it."""
    try:
        return bool(build(found.term(S.NegativeOne)) == build(found.before[-1]))
    except ExactLearnError:
        return False
