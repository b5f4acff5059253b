"""What every step of a measurability proof shares: its needs, and their check. It is trusted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse

import sympy
from sympy import And, Basic, S, Tuple

from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.base import Distribution
from exactlearn.model.named import Defined, unfolded
from exactlearn.model.node import Noun
from exactlearn.model.scope import Source
from exactlearn.model.statistics import Slot, Statistic
from exactlearn.model.working import Aside, Working

from .domains import always, is_total
from .statements import MeasurableMap, free_slots, has_data, subject


@dataclass(frozen=True)
class Needs:
    """Claims to be proved, assumptions to be granted, and where the outermost operation is defined."""

    claims: tuple[Basic, ...] = ()
    hypotheses: tuple[Basic, ...] = ()
    domain: Basic = S.true


def is_constant(claim: MeasurableMap) -> bool:
    """Whether the expression is a real value that does not vary. Parameters range where it is defined."""
    expr = unfolded(claim.expr)
    if claim.varies(expr) or not (is_total(expr) or not has_data(expr)):
        return False
    return not isinstance(expr, Distribution) and _is_finite(expr)


def _is_finite(expr: Basic) -> bool:
    if isinstance(expr, (Source, Noun, sympy.Set)):
        return True
    return not (is_undefined(expr) or (expr.is_Atom and expr.is_infinite)) and all(map(_is_finite, expr.args))


def is_evident(claim: Basic) -> bool:
    """Constants and the variables themselves need no line of their own."""
    return isinstance(claim, MeasurableMap) and (claim.expr in claim.variables.args or is_constant(claim))


def about(claim: MeasurableMap, part: Basic, where: Basic = S.true) -> MeasurableMap:
    """The claim for a part of the expression, which is needed only where the event holds."""
    guard = S.true if is_total(part) else And(claim.guard, where)
    scopes = {slot.scope for slot in free_slots(Tuple(part, guard))}
    draws = Tuple(*(draw for draw in claim.draws if draw[0].p in scopes))
    if isinstance(part, Slot):  # a coordinate is stated once, however deep its statistic stands
        part, draws = Slot.make(S.One, part.args[1]), Tuple(*(Tuple(1, sample) for _, sample in draws))
    return MeasurableMap.make(part, *claim.args[1:3], guard, draws)


def within(claim: MeasurableMap, statistic: Statistic) -> MeasurableMap:
    """The claim at a statistic's current draw, which hides an outer draw of the same scope."""
    guard = S.true if any(map(statistic.binds, free_slots(claim.guard))) else claim.guard
    outer = (draw for draw in claim.draws if draw[0].p != statistic.scope)
    return MeasurableMap.make(*claim.args[:3], guard, Tuple(*outer, Tuple(*statistic.args[:2])))


def of_parts(claim: MeasurableMap, parts: Iterable[Basic], defined: Basic = S.true) -> Needs:
    return Needs(tuple(about(claim, part) for part in parts), domain=defined)


def is_fixed(claim: MeasurableMap, *counts: Basic) -> bool:
    return not any(has_data(count) or claim.has_variables(count) or not _is_finite(count) for count in counts)


class Inference(Rule):
    """A rule about measurability, whose claim must also be defined wherever its guard holds."""

    def requirements(self, claim: Basic, context: Context) -> Needs | None:
        """None if the rule does not fit the claim."""
        raise NotImplementedError

    def needs(self, claim: Basic, context: Context) -> Iterator[list[Basic]]:
        if (found := self.requirements(claim, context)) is not None and is_defined(claim, found, context):
            yield [*filterfalse(is_evident, found.claims), *found.hypotheses]


def is_defined(claim: Basic, needs: Needs, context: Context) -> bool:
    whole = subject(claim)
    return needs.domain is S.true or always(needs.domain, whole.guard, whole.variables, context)


class Lemma(Inference):
    """A line of the table. It sees a named noun as its definition."""

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        raise NotImplementedError

    def requirements(self, claim: Basic, context: Context) -> Needs | None:
        whole = subject(claim)
        return self.fit(unfolded(whole.expr), whole, context) if isinstance(whole, MeasurableMap) else None

    def working(self, step: Step) -> Working:
        named = subject(step.left).expr
        return Working(
            (Aside("by definition,", named, unfolded(named)),) if isinstance(named, Defined) else ()
        )
