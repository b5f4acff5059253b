"""What a lecturer writes beside a finite sum: the table of outcomes, or the generating polynomial."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import prod

from sympy import Add, Basic, Mul, Pow, S, Symbol, sift

from exactlearn.errors import Undefined
from exactlearn.model.branching import Indicator
from exactlearn.model.queries import Binder, Expectation, Probability
from exactlearn.model.samples import Sample
from exactlearn.model.scope import TEMPLATE, Source, substitute
from exactlearn.model.statistics import OfSample, Total
from exactlearn.model.structure import all_listable, integrand
from exactlearn.model.variables import RandomVariable
from exactlearn.model.working import Aside, Filled, Outcomes, WeightedSum, Working

from ..finite.program import occurrences
from ..finite.tabulate import tabulate

_ROWS = 12  # the longest table that is shown
_JOINT_ROWS = 8  # and the longest with several variables
_OUTCOMES_TRIED = 100_000
_POLYNOMIALS = 2


def _size(source: Source) -> int:
    """A bound on the number of outcomes that matter, for deciding what is worth showing."""
    if not isinstance(source, Sample):
        return source.law.size or _ROWS
    atoms = prod(map(_size, source.seals))
    return (source.n.p + 1) ** min(atoms - 1, 20)


def is_small(question: Binder, outcomes: int = 2_000) -> bool:
    return all_listable(question.bound) and prod(map(_size, question.bound)) <= outcomes


def _outcomes(exprs: Sequence[Basic], question: Binder, limit: int) -> Outcomes | None:
    table = tabulate(exprs, frozenset([question.scope]))
    if len(table) > _ROWS * limit:
        return None
    atoms = table.atoms(range(len(exprs)))
    return Outcomes(tuple(exprs), *zip(*atoms, strict=True)) if len(atoms) <= limit else None


def _generating_polynomials(question: Binder, leaves: Sequence[Basic]) -> Iterator[Aside]:
    z = Symbol("z")
    for leaf in leaves if len(leaves) <= _POLYNOMIALS else ():
        if isinstance(leaf, Total) and question.random_in(leaf) == {leaf.sample}:
            templates = {template.name: template for template in leaf.sample.templates}
            if question.random_in(*leaf.bodies) or prod(map(_size, leaf.sample.seals)) > _ROWS:
                continue
            atoms = tabulate(leaf.at(templates).args, frozenset([TEMPLATE])).atoms([0])
            base = Add(*(Mul(mass, z**value) for (value,), mass in atoms))
            total = Total.make(*leaf.args)
            yield Aside(
                "The law of the sum is read off its generating polynomial",
                question.ask(Expectation, Pow(z, total, evaluate=False)),
                Pow(base, leaf.sample.n, evaluate=False),
            )


def _leaves(question: Binder, expr: Basic) -> list[Basic]:
    random = {
        s for s in expr.free_symbols if isinstance(s, (RandomVariable, OfSample)) and question.random_in(s)
    }
    return sorted(set(occurrences(expr, random)), key=lambda leaf: (len(str(leaf)), str(leaf)))


def leaf_outcomes(question: Binder, expr: Basic) -> Outcomes | None:
    """The joint table of the variables and statistics in the expression, if it is short."""
    leaves = _leaves(question, expr)
    if not leaves or not is_small(question, _OUTCOMES_TRIED):
        return None
    try:
        return _outcomes(leaves, question, _ROWS if len(leaves) == 1 else _JOINT_ROWS)
    except Undefined:  # a statistic may not exist where the expression does not use it
        return None


def show_outcomes(question: Binder, values: int) -> Working:
    """By the outcomes of the variables if they are few, else by the values of the integrand."""
    body = integrand(question)
    leaves, table = _leaves(question, body), leaf_outcomes(question, body)
    if table is None and values <= _ROWS and not isinstance(question, Probability):
        leaves, table = [body], _outcomes([body], question, _ROWS)
    if table is None:
        return Working(before=tuple(_generating_polynomials(question, leaves)))
    terms: list[tuple[Basic, Basic | Filled | None]] = []
    for row, mass in zip(table.rows, table.masses, strict=True):
        values_here = dict(zip(leaves, row, strict=True))
        if leaves == [body]:
            terms.append((mass, row[0]))
        elif (decided := _guard(body, values_here)) is S.One:
            terms.append((mass, None))
        elif decided is not S.Zero:
            terms.append((mass, Filled(decided, values_here)))
    return Working(before=(table,), lines=(WeightedSum(tuple(terms)),) if terms else ())


def _guard(body: Basic, values: dict[Basic, Basic]) -> Basic:
    """The integrand with its indicator factors worked out at one outcome."""
    guards, rest = sift(Mul.make_args(body), lambda factor: isinstance(factor, Indicator), binary=True)
    held = substitute(Mul(*guards), values)
    return held if held is S.Zero else held * Mul(*rest)
