"""Nouns in the branches of a table. Each need exist only where its branch is taken."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import And, Basic, Mul, Not, Or, S, Tuple, sift

from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.context import Context
from exactlearn.model.node import Noun
from exactlearn.model.scope import Source, indices_of, sources, substitute
from exactlearn.model.structure import inner_nouns

from ..boundaries import within
from .substitution import Substitute

if TYPE_CHECKING:
    from ..search import Search


def guarded(expr: Basic) -> Iterator[tuple[Basic, Cases]]:
    """The outermost parts that hold nouns behind events that are not random, each as a table."""
    if not expr.args or isinstance(expr, (Noun, Source)) or indices_of(expr):
        return
    guards, rest = sift(expr.args if expr.is_Mul else (), lambda a: isinstance(a, Indicator), binary=True)
    table = Cases([(Mul(*rest), And(*(g.args[0] for g in guards))), (S.Zero, S.true)]) if guards else expr
    if isinstance(table, Cases) and not sources(table.args[0]) and table.options.has(Noun):
        yield expr, table
    else:
        yield from (found for arg in expr.args for found in guarded(arg))


def _branches(table: Cases, context: Context) -> Iterator[tuple[Basic, Basic | None]]:
    """Each option, with the event that it is taken; or with None, if it never is."""
    earlier: list[Basic] = []
    for event, option in zip(*table.args, strict=True):
        taken = And(event, *earlier)
        yield option, None if context.truth(taken) is False else taken
        earlier.append(Not(event))


class CaseByCase(Rule):
    """(q if A, else r) = (v if A, else w), where q = v given A, and r = w otherwise."""

    reason = "the value in each case"
    has_cases = True

    @staticmethod
    def _result(table: Cases, premises: Sequence[Derivation], context: Context) -> tuple[Basic, list[Basic]]:
        """The table of values, and what each needs where its branch is taken."""
        options, needs, found = [], [], iter(premises)
        for option, taken in _branches(table, context):
            if taken is None or not option.has(Noun):
                options.append(S.Zero if taken is None else option)
                continue
            premise, there = next(found, None), Context([*context.conditions, *context.facts, taken])
            if premise is None or premise.query != option:
                return S.NaN, []
            options.append(premise.value)
            needs += [Or(Not(taken), need) for need in premise.conditions if not there.grants(need)]
        return table.with_options(options), needs

    @classmethod
    def attempt(cls, expr: Basic, search: Search) -> Step | None:
        if (found := next(guarded(expr), None)) is None:
            return None
        (part, table), context = found, search.context
        if deciding := inner_nouns(Tuple(table.args[0])):
            return Substitute.replacing(expr, deciding, search)
        premises = []
        for option, taken in _branches(table, context):
            if taken is not None and option.has(Noun):
                inner = search.within(Context([*context.conditions, *context.facts, taken]))
                value = inner.derive(option)
                own = inner.context.conditions + inner.context.facts
                premises.append(within(replace(value, conditions=own), And.make_args(taken)))
                context.restrictions += tuple(Or(Not(taken), need) for need in inner.context.restrictions)
        values, needs = cls._result(table, premises, context)
        for need in needs:
            context.require(need)
        return Step(expr, "=", substitute(expr, {part: values}), cls(), tuple(needs), tuple(premises))

    def check(self, step: Step, context: Context) -> bool:
        if (found := next(guarded(step.left), None)) is None:
            return False
        values, needs = self._result(found[1], step.premises, context)
        return all(map(context.grants, needs)) and substitute(step.left, {found[0]: values}) == step.right
