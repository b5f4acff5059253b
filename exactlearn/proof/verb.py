"""`prove`: offers a claim to each kind of argument, and carries the verdict to the boundary cases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sympy import Basic, Integral, Limit, Not, S, Sum, binomial, exp, factorial, gamma

from exactlearn.engine import (
    DEEPEST,
    Boundary,
    Case,
    Search,
    check_consistent,
    check_samples,
    edges,
    parameters_of,
    read_assumptions,
    require_valid,
)
from exactlearn.errors import InternalError, InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.limits.guard import guarded
from exactlearn.model.context import Context
from exactlearn.model.kinks import with_plain_kinks
from exactlearn.model.node import Noun
from exactlearn.model.reading import read_event
from exactlearn.model.scope import Substitution, sources, substitute
from exactlearn.model.working import Aside, Working

from .general import search as general
from .matrices import search as matrices
from .measurability import search as measurability
from .parameters import search as parameters
from .parameters.rules import certainty
from .parameters.search import filled_in, unevaluated
from .sigma import search as sigma
from .steps import independence
from .steps import search as steps
from .steps.rules import ByAlgebra, FailsAt
from .verdict import Verdict, deduction, proved, refuted, unknown

_TOO_DEEP = "it has too many special cases: rule some out with assuming="

_TRANSCENDENTAL = (exp, gamma, factorial, binomial)

Prove = Callable[[Basic, Search, int], Verdict]
# Each gives None for a claim that is not of its kind.
_ARGUMENTS = (sigma, measurability, matrices, independence, parameters, general)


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


class Prover:
    """The claim's conditions, and a search that evaluates nouns under them."""

    def __init__(self, search: Search, with_steps: bool = True) -> None:
        self.search, self.with_steps = search, with_steps
        self.context = search.context

    def prove(self, claim: Basic) -> Verdict:
        if not (self.with_steps and steps.is_step(claim)):
            return self._argued(claim)
        steps.note_general([claim], self.context)
        is_only_ours = steps.is_only_ours(claim, self.context)
        judge = steps.Judge(claim, self.search, adds_moments=is_only_ours)
        if is_only_ours:
            return judge.verdict()
        # The solver is slow to give up on an identity in exponentials or gamma functions.
        is_plain = claim.is_Equality and not claim.has(Noun, Sum, Integral, Limit)
        if is_plain and claim.has(*_TRANSCENDENTAL) and (found := judge.proof(is_quick=True)) is not None:
            return found
        verdict = self._argued(claim)
        return (
            verdict
            if verdict.status != "unknown" or (found := judge.verdict()).status == "unknown"
            else found
        )

    def _argued(self, claim: Basic) -> Verdict:
        reason = ""
        for argument in _ARGUMENTS:
            try:
                verdict = argument.attempt(claim, self)
            except (NoClosedForm, TooLarge) as refusal:
                verdict = unknown(claim, str(refusal))
            if verdict is not None and verdict.status != "unknown":
                return verdict
            reason = reason if verdict is None else verdict.reason
        return unknown(claim, reason or "no rule applies to a claim of this kind")


class _PlainKinks(Substitution):
    """Writes each kink with `Abs`, `Max` or `Min`, which the rules for every law know."""

    def _compound(self, expr: Basic) -> Basic:
        return with_plain_kinks(super()._compound(expr))


def prove(claim: Any, assuming: Any = None) -> Verdict:
    """Decides a relation between nouns, a `Q` predicate or a statement about measurability.

    The claim ranges over all values that the laws' own conditions and the assumptions allow, and at
    which it is defined. Relations between random variables are meant almost surely.
    """
    try:
        return _within_limits(claim, assuming)
    except InternalError as failure:
        return unknown(claim, str(failure))


@guarded
def _within_limits(claim: Any, assuming: Any) -> Verdict:
    statement, search = read_event(claim), Search(Context())
    check_samples(statement)
    try:
        for assumption in read_assumptions(assuming):
            search.assume(assumption)
        verdict = verdict_on(statement, search, 0)
        if verdict.status == "unknown" and (respelt := _PlainKinks()(statement)) != statement:
            return verdict_on(respelt, search, 0)
        return verdict
    except RecursionError:
        raise TooLarge("the claim is nested too deeply: prove it in parts") from None


def verdict_on(claim: Basic, search: Search, depth: int = 0, with_steps: bool = True) -> Verdict:
    context = search.context
    decimals = require_valid(claim, search)
    check_consistent(context)
    stated = context.conditions
    try:
        verdict = Prover(search, with_steps).prove(claim)
    except Undefined as refusal:
        if depth >= DEEPEST:
            raise
        return at_edges(refusal, Boundary(claim, search, stated), depth, verdict_on)
    if verdict.derivation is not None:
        derivation = replace(
            verdict.derivation, conditions=context.conditions + context.facts, decimals=decimals
        )
        verdict = replace(verdict, derivation=derivation)
    check_consistent(Context(c for c in context.conditions if c not in context.restrictions))
    if verdict.derivation is not None and isinstance(
        verdict.derivation.steps[-1:] and verdict.derivation.steps[-1].rule, (ByAlgebra, FailsAt)
    ):
        return verdict  # it has no formula that fails at a boundary
    return extended(verdict, search, stated, depth, verdict_on)
