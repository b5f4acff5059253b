"""A rule's value on one dataset, from the definitions of its statistics."""

from __future__ import annotations

from collections.abc import Mapping

from sympy import Basic, Integer
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.named import Defined
from exactlearn.model.node import Noun
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Source, substitute
from exactlearn.model.statistics import Draw, Ranked, Statistic

_MOST_TERMS = 1000


def draws_of(sample: Sample) -> list[dict[str, Basic]]:
    """The coordinates of each draw, by variable name."""
    if not sample.n.is_Integer:
        raise InvalidModel(f"the size {sample.n} is not a number")
    _check_terms(sample.n.p)
    return [
        {v.name: Draw.make(sample, Integer(position + 1), Str(v.name)) for v in sample.templates}
        for position in range(sample.n.p)
    ]


def _check_terms(count: int) -> None:
    if count > (limit := raised(_MOST_TERMS)):
        raise over_budget(
            f"a section through the non-Borel set would have over {limit} terms: use a smaller or a "
            "symbolic sample size",
            count,
            limit,
        )


def _outermost(expr: Basic) -> set[Basic]:
    if isinstance(expr, (Statistic, Defined)):
        return {expr}
    return set() if isinstance(expr, (Source, Noun)) else set().union(*map(_outermost, expr.args))


def written_out(expr: Basic, values: Mapping[Basic, Basic], repeats: int = 1) -> Basic:
    """The expression with these values for its draws and features."""
    found = dict(values)
    for part in _outermost(expr):
        if isinstance(part, Defined):
            found[part] = written_out(part.definition, values, repeats)
            continue
        draws = draws_of(part.sample)
        terms = repeats * len(draws)
        _check_terms(terms * len(draws) if isinstance(part, Ranked) else terms)
        rows = (part.at({name: values.get(c, c) for name, c in draw.items()}) for draw in draws)
        found[part] = part.combine([written_out(row, values, terms) for row in rows])
    return substitute(expr, found)
