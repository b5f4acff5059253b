"""Sums, products, maxima and minima over all the draws of a sample, as that sample's statistics."""

from __future__ import annotations

from sympy import Basic, Dummy, Expr, Product, Sum, Symbol

from exactlearn.model.scope import substitute
from exactlearn.model.statistics import Draw

from ..formulas import Builder
from ..formulas.patterns import pattern
from ..formulas.tree import Application, Between, Name, Over, SetOf, has_dots, stem_of, walk
from .declarations import INDICES, Declarations

EXTREMES = {"max": "max", "sup": "max", "min": "min", "inf": "min"}


def _statistic(method: str, term: Expr, index: Symbol, ends: tuple[Expr, Expr] | None) -> Expr | None:
    """None unless the index takes the term through each draw of one sample, as it does with no ends."""
    draws = {draw for draw in term.atoms(Draw) if draw.position.has(index)}
    if len(draws) != 1:
        return None
    (draw,) = draws
    sample, shift = draw.sample, draw.position - index
    is_whole = shift == 0 if ends is None else (ends[0] + shift, ends[1] + shift) == (1, sample.n)
    body = substitute(term, {draw: sample.variables[0]})
    return getattr(sample, method)(body) if is_whole and index not in body.free_symbols else None


def as_statistics(expr: Basic) -> Basic:
    statistics = {}
    for series in expr.atoms(Sum, Product):
        (index, low, high), *inner = series.limits
        method = "sum" if isinstance(series, Sum) else "product"
        if not inner and (found := _statistic(method, series.function, index, (low, high))) is not None:
            statistics[series] = found
    return substitute(expr, statistics)


def extreme_of_draws(tree: Application | Over, builder: Builder, known: Declarations) -> Expr | None:
    """max(X_1, ..., X_n), max X_i, or the same with its index written below; None for any other."""
    method = EXTREMES.get(tree.notation.name)
    if not (method and any(isinstance(part, Name) and part.stem in known.samples() for part in walk(tree))):
        return None
    index, ends = Dummy("i", integer=True), None
    if isinstance(tree, Over):
        variable, body, domain = tree.variable, tree.body, tree.domain
        if isinstance(domain, Between):
            ends = builder.whole_ends(domain)
        elif isinstance(domain, SetOf) and has_dots(domain.items):
            before, term, last, after = pattern(domain.items, builder.build)
            if before or after:
                return None
            with builder.binding(variable, builder.build(term(index))):
                return _statistic(method, builder.build(body), index, (0, last))
        elif domain is not None:
            return None
    elif has_dots(tree.operands):
        before, term, last, after = pattern(tree.operands, builder.build)
        return None if before or after else _statistic(method, builder.build(term(index)), index, (0, last))
    else:
        body, *others = tree.operands
        indices = {stem_of(part) for part in walk(body)}.intersection(INDICES)
        if others or len(indices) != 1 or (variable := Name(indices.pop())).stem in builder.bound:
            return None
    with builder.binding(variable, index):
        return _statistic(method, builder.build(body), index, ends)
