"""The structure of a question: its inner nouns, its independent parts, and whether its laws are tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sympy import Basic, Expr
from sympy.utilities.iterables import connected_components

from .branching import Indicator
from .node import Noun
from .queries import Binder, Probability
from .samples import Sample
from .scope import Source
from .variables import Seal


def integrand(question: Binder) -> Expr:
    return Indicator(question.body) if isinstance(question, Probability) else question.body


def independent_groups(question: Binder, parts: Sequence[Basic]) -> list[list[Basic]]:
    """The parts, in groups that share no bound randomness with each other."""
    first_user: dict[Source, int] = {}
    links = [
        (place, first_user.setdefault(source, place))
        for place, part in enumerate(parts)
        for source in question.random_in(part)
    ]
    links += [(b, a) for a, b in links]
    components = connected_components((list(range(len(parts))), links))
    return [[parts[place] for place in sorted(component)] for component in components]


def is_listable(source: Source) -> bool:
    """Whether the source's own law is a table, whatever its parents are."""
    if isinstance(source, Sample):
        return bool(source.n.is_Integer) and all(map(is_listable, source.seals))
    return source.law.is_table


def all_listable(found: Iterable[Source]) -> bool:
    return all(map(is_listable, found))


def inner_nouns(expr: Basic) -> list[Basic]:
    return outermost(expr, (Noun,))


def outermost(expr: Basic, kinds: tuple[type, ...]) -> list[Basic]:
    """The outermost parts of these kinds, strictly inside it or the laws that it binds, and in no noun."""
    pending = list(expr.args)
    for source in expr.bound if isinstance(expr, Binder) else ():
        if isinstance(source, Sample):
            pending += [source.n, *(seal.law for seal in source.seals)]
        else:
            pending.append(source.law)
    return [part for part in distinct_parts(pending, (Noun, *kinds)) if isinstance(part, kinds)]


def distinct_parts(exprs: Iterable[Basic], closed: tuple[type, ...] = ()) -> Iterable[Basic]:
    """Each compound part once, in preorder. Sources are left out, and parts of `closed` kinds not entered."""
    pending = list(exprs)[::-1]
    seen: dict[Basic, None] = {}
    while pending:
        part = pending.pop()
        if part.args and not isinstance(part, Source) and part not in seen:
            seen[part] = None
            pending.extend(() if isinstance(part, closed) else reversed(part.args))
    return seen


def model_parts(*exprs: Basic) -> list[Basic]:
    """Each compound part once, with those of the laws and the samples."""
    seen: dict[Basic, None] = {}
    pending = list(exprs)
    while pending:
        if (part := pending.pop()) not in seen:
            seen[part] = None
            pending += (
                [part.law] if isinstance(part, Seal) else [arg for arg in part.args if not arg.is_Number]
            )
    return [part for part in seen if part.args]


def is_evaluated(expr: Basic) -> bool:
    return not isinstance(expr, Noun) and not inner_nouns(expr)
