"""Carries a verdict to the parameters at which the formulas behind it say nothing."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from sympy import Basic, Not, S

from exactlearn.engine.boundaries import DEEPEST, Boundary
from exactlearn.engine.search import Search
from exactlearn.engine.singularities import Case, edges, parameters_of
from exactlearn.errors import InvalidModel, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.context import Context
from exactlearn.model.scope import sources, substitute
from exactlearn.model.working import Aside, Working

from .parameters.claims import filled_in, unevaluated
from .parameters.rules import certainty
from .verdict import Verdict, deduction, proved, refuted, unknown

_TOO_DEEP = "it has too many special cases: rule some out with assuming="

Prove = Callable[[Basic, Search, int], Verdict]


@dataclass(frozen=True)
class FailsInCase(Rule):
    """A claim fails if it does so for some values of its parameters that the conditions allow."""

    reason = "it fails in that case"
    has_cases = True

    case: Case

    def working(self, step: Step) -> Working:
        return Working(tuple(Aside("take", *pair) for pair in self.case.values))

    def check(self, step: Step, context: Context) -> bool:
        there = self.case.context([*context.conditions, *context.facts])
        return step.right is S.false and any(
            premise.query == self.case.at(step.left)
            and premise.value is S.false
            and all(map(Context(premise.conditions).grants, (*there.conditions, *there.facts)))
            for premise in step.premises
        )


def extended(general: Verdict, search: Search, stated: Sequence[Basic], depth: int, prove: Prove) -> Verdict:
    """The verdict on the whole claim, from that on its general case."""
    claim = general.claim
    if not search.found or not parameters_of(claim):
        return general
    boundary = Boundary(claim, search, stated)
    own = boundary.needs_of_query()
    asked = [certainty(claim)] if sources(claim) else unevaluated(claim)
    values = [search.found[part].value for part in asked if part in search.found]
    needs = [need for need in boundary.needs_of(values) if need not in own]
    cases = boundary.cases([*needs, *boundary.existence], own)
    point = dict(general.counterexample or {})
    if general.status == "refuted" and all(substitute(case.event, point) is S.false for case in cases):
        return general
    verdicts = {case: _verdict_in(case, boundary, depth, prove) for case in cases}
    for case, verdict in verdicts.items():
        if verdict is not None and verdict.status == "refuted":
            return _refuted(case, verdict, boundary)
    elsewhere = [Not(case.event) for case in cases]
    if general.status == "refuted":  # at a point where its formulas do not hold
        again = search.within(Context([*stated, *search.context.facts, *elsewhere]))
        general = prove(claim, again, depth + 1) if depth < DEEPEST else unknown(claim, _TOO_DEEP)
    if general.status != "proved" or general.derivation is None:
        return general
    answers = {case: v.derivation for case, v in verdicts.items() if v is not None and v.derivation}
    undefined = [case for case, verdict in verdicts.items() if verdict is None]
    covered = Context([*stated, *boundary.existence, *own, *elsewhere])
    gaps = [case.event for case in cases if case not in answers and case not in undefined]
    if gaps := gaps + [Not(need) for need in needs if not covered.grants(need)]:
        return unknown(
            claim, f"it holds in general, but is not settled where {gaps[0]}: rule that out with assuming="
        )
    context = boundary.conditions(needs, answers, undefined)
    return proved(boundary.joined(general.derivation, answers, context))


def at_edges(refusal: Undefined, boundary: Boundary, depth: int, prove: Prove) -> Verdict:
    """The verdict on a claim that has no meaning in general, but may have one at p = 0 or the like."""
    verdicts = {
        case: _verdict_in(case, boundary, depth, prove)
        for case in edges(boundary.stated, boundary.parameters)
    }
    for case, verdict in verdicts.items():
        if verdict is not None and verdict.status == "refuted":
            return _refuted(case, verdict, boundary)
    raise refusal


def _verdict_in(case: Case, boundary: Boundary, depth: int, prove: Prove) -> Verdict | None:
    """None if the claim is not defined there."""
    if depth >= DEEPEST:
        return unknown(boundary.query, _TOO_DEEP)
    try:
        return prove(case.at(boundary.query), boundary.search.within(boundary.assumed_in(case)), depth + 1)
    except (InvalidModel, Undefined):
        return None


def _refuted(case: Case, part: Verdict, boundary: Boundary) -> Verdict:
    claim = boundary.query
    point = filled_in(part, claim, [*boundary.stated, case.event])
    if point is None or part.derivation is None:
        return unknown(claim, f"it fails where {case.event}, but no allowed values were found there")
    derivation = deduction(claim, False, FailsInCase(case), [part.derivation])
    return refuted(replace(derivation, conditions=(*boundary.stated, *boundary.search.context.facts)), point)
