"""Sums and extremes over a sample's draws as its statistics, and the independence that a question needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise

from sympy import Add, Basic, Dummy, Expr, Product, Sum, Symbol, Tuple, expand_mul

from exactlearn.model.samples import Sample
from exactlearn.model.scope import Source, ancestry, sources, substitute
from exactlearn.model.statistics import Draw, OfSample, Total

from ..formulas import Builder, Unreadable
from ..formulas.patterns import pattern
from ..formulas.tree import Application, IntervalOf, Name, Over, SetOf, has_dots, stem_of, walk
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
        if isinstance(domain, IntervalOf):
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


def _stem(name: str) -> str:
    return name.partition("_")[0]


def _check_joint_law(part: Basic, families: Mapping[Source, str], known: Declarations, is_term: bool) -> None:
    found = [source for source in ancestry(sources(part)) if source in families]
    firsts = list({families[source]: source for source in reversed(found)}.values())[::-1]
    is_one_line = all(earlier in ancestry([later]) for earlier, later in pairwise(firsts))
    names = [families[source] for source in firsts]
    stems = set(map(_stem, names))
    if not is_one_line and not known.are_independent(stems):
        written = " and ".join(name.replace("*", "i") for name in names)
        raise Unreadable(
            f"the answer depends on whether {written} are independent, and the text does not say"
        )
    if known.dependent_draws and any(isinstance(source, Sample) for source in found):
        statistics = [symbol for symbol in part.free_symbols if isinstance(symbol, OfSample)]
        is_linear = is_term and isinstance(part.as_coeff_Mul()[1], Total)
        one_draw = len(statistics) == 1 and isinstance(statistics[0], Draw)
        if not (is_linear or one_draw or known.are_independent(stems)):
            raise Unreadable("the text speaks of dependence, so the draws may not be independent")


def check_independence(
    parts: Sequence[Basic], is_plain_mean: bool, families: Mapping[Source, str], known: Declarations
) -> None:
    """`families` gives each source's declaration; copies that the notation makes independent share one."""
    for part in Add.make_args(expand_mul(parts[0], deep=False)) if is_plain_mean else [Tuple(*parts)]:
        _check_joint_law(part, families, known, is_plain_mean)
