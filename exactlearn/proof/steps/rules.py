"""The rules by which a step is proved or refuted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from typing import Any

from sympy import Abs, And, Basic, Derivative, Eq, Indexed, Integral, S, Symbol, Tuple
from sympy.core.relational import Relational

from exactlearn.algebra import Algebra, Setting
from exactlearn.algebra.quantifiers import places
from exactlearn.engine import EngineValues, Search
from exactlearn.errors import ExactLearnError, NoClosedForm, TooLarge, Undefined
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import deadline
from exactlearn.limits.guard import within
from exactlearn.model.branching import Indicator, StandIn
from exactlearn.model.context import Context, ForEvery
from exactlearn.model.events import Event
from exactlearn.model.matrices import EntrywiseDerivative, Gradient, compared, typed
from exactlearn.model.queries import Law, P, Probability
from exactlearn.model.reading import protect
from exactlearn.model.scope import substitute
from exactlearn.model.variables import Seal
from exactlearn.model.working import Aside, Working

from .assumed import Assumed
from .counterexamples import instances
from .inequalities import SOLVER, Comparison
from .instances import Instance
from .problem import Problem

SECONDS = 3.0  # for checking a step; finding one has less
CALCULUS_SECONDS = 1.0  # for SymPy to try one integral or series
_SECOND_OPINIONS = 5
_KINKED = (Abs, StandIn, Indicator, Probability)  # with these, an equation may follow from two inequalities


def assumptions_of(context: Context) -> tuple[list[Basic], set[Basic]]:
    stated = [typed(protect(a)) for a in (*context.conditions, *context.facts) if not isinstance(a, ForEvery)]
    return stated, {symbol for fact in context.facts if isinstance(fact, ForEvery) for symbol in fact.args}


def related(left: Basic, relation: str, right: Basic) -> Basic:
    return compared(left, "==" if relation == "=" else relation, right)


def relation_of(step: Step) -> Basic:
    return related(step.left, step.relation, step.right)


def in_one_step(
    claim: Basic, rule: Rule, hypotheses: tuple[Basic, ...], premises: tuple[Derivation, ...]
) -> Derivation:
    """The proof of a relation, as a chain from one side to the other."""
    relation = "=" if claim.is_Equality else claim.rel_op
    return Derivation(claim, (Step(claim.lhs, relation, claim.rhs, rule, hypotheses, premises),), S.true)


def _with_definitions(derivative: Basic, assumptions: Sequence[Basic], general: set[Basic]) -> Basic:
    """A name that is defined in terms of a variable moves with it, unless that has been given a value too."""
    variables = (
        derivative.variables if isinstance(derivative, Gradient) else [x for x, _ in derivative.args[1:]]
    )
    rules = [a.args for a in assumptions if a.is_Equality and a.lhs.is_symbol and not a.rhs.has(a.lhs)]
    body = derivative.args[0]
    moving: list[Basic] = []
    for _ in () if any(name in variables for name, _ in rules) else rules:
        moving += [getattr(name, "base", name) for name, formula in rules if formula.has(*variables, *moving)]
    for _ in rules:
        for name, formula in (
            rule for rule in rules if getattr(rule[0], "base", rule[0]) in moving and rule[0] not in variables
        ):
            is_pattern = isinstance(name, Indexed) and {*name.indices} <= general
            entries = [e for e in body.atoms(Indexed) if e.base == name.base] if is_pattern else [name]
            body = body.xreplace(
                {e: substitute(formula, dict(zip(places(name), places(e), strict=True))) for e in entries}
            )
    return (
        Basic.__new__(type(derivative), body, *derivative.args[1:])
        if body != derivative.args[0]
        else derivative
    )


def judged_form(claim: Basic, assumptions: Sequence[Basic], general: set[Basic]) -> Basic:
    """With total derivatives. An equation in antiderivatives, true up to a constant, is differentiated."""
    claim = typed(claim)
    derivatives = claim.atoms(Derivative, Gradient, EntrywiseDerivative) if assumptions else ()
    moved = {old: new for old in derivatives if (new := _with_definitions(old, assumptions, general)) != old}
    if moved and claim.is_Relational:
        claim = claim.func(*(side.xreplace(moved) for side in claim.args), evaluate=False)
    variables = {limits[0] for part in claim.atoms(Integral) for limits in part.limits if len(limits) == 1}
    if claim.is_Equality and len(variables) == 1 and not claim.lhs.is_Matrix:
        return Eq(*(Derivative(side, *variables, evaluate=False) for side in claim.args), evaluate=False)
    return claim


def argue(claim: Relational, setting: Setting, is_quick: bool = False) -> tuple[Algebra, list[str]] | None:
    """The algebra in which the claim is proved, with the lemmas that it took."""
    if not claim.is_Equality and (found := _by_comparison(claim, setting, is_quick)):
        return found
    if "=" in claim.rel_op and (algebra := setting.equating(claim.lhs, claim.rhs, is_quick)):
        return algebra, []
    is_kinked = claim.is_Equality and not claim.lhs.is_Matrix and claim.has(*_KINKED)
    return _by_comparison(claim, setting, is_quick) if is_kinked and not is_quick else None


def _by_comparison(claim: Relational, setting: Setting, is_quick: bool) -> tuple[Algebra, list[str]] | None:
    pairs = [claim.args, claim.args[::-1]] if claim.is_Equality else [(claim.lts, claim.gts)]

    def means() -> Iterator[tuple[Algebra, bool]]:
        yield from ((algebra, False) for algebra in setting.algebras(claim))
        yield setting.algebra(), True

    for algebra, uses_solver in islice(means(), 1 if is_quick else None):
        with suppress(NoClosedForm, Undefined):
            if (
                reasons := Comparison(algebra, uses_solver).proof(pairs, claim.rel_op in ("<", ">"))
            ) is not None:
                return algebra, reasons
    return None


@dataclass(frozen=True, eq=False)
class ByAlgebra(Rule):
    """The sides have one normal form, or their gap is a sum of multiples of the lemmas of `lemmas.py`.

    Small exact instances are its second opinion.
    """

    name: Callable[[], str] = field(default=lambda: "algebra")
    by_solver: bool = False
    relations = ("=", "<=", "<", ">=", ">")
    has_cases = True

    @cached_property
    def _reason(self) -> str:
        return self.name()

    def explain(self, step: Step) -> str:
        return self._reason

    def __reduce__(self) -> tuple[Any, ...]:
        return ByAlgebra, (partial(str, self._reason), self.by_solver)

    def evidence(self, step: Step) -> str:
        return "solver" if self.by_solver else "algebra"

    def check(self, step: Step, context: Context) -> bool:
        assumptions, general = assumptions_of(context)
        claim = judged_form(relation_of(step), assumptions, general)
        values = EngineValues.asking(Search(context), claim, CALCULUS_SECONDS)
        setting = values.setting(assumptions, general, SECONDS)
        try:
            found = argue(claim, setting)
            if found is None or values.unproved_conditions(found[0]) or (SOLVER in found[1]) > self.by_solver:
                return False
        except ExactLearnError:
            return False
        tried = instances(
            Problem(claim, assumptions, general), range(_SECOND_OPINIONS), deadline(seconds_of(SECONDS))
        )
        with suppress(TooLarge):  # a second opinion can only take a pass away
            return within(seconds_of(SECONDS), lambda: all(held for _, held in tried))
        return True


class ByPremise(Rule):
    """A step is its own claim, proved by another argument."""

    relations = ByAlgebra.relations
    has_cases = uses_inequalities = True

    def explain(self, step: Step) -> str:
        (premise,) = step.premises
        return premise.steps[-1].rule.explain(premise.steps[-1]) if premise.steps else "arithmetic"

    def evidence(self, step: Step) -> str:
        return "algebra"

    def check(self, step: Step, context: Context) -> bool:
        is_granted = all(context.grants(c) for premise in step.premises for c in premise.conditions)
        return is_granted and step.proves(relation_of(step))


def shown(point: Mapping[Any, Any]) -> dict[Any, Any]:
    """The point for a reader: the chances of the events, in place of the law of the outcome."""
    found = {
        key: value
        for key, value in point.items()
        if key is not Event and not getattr(key, "is_implicit", False)
    }
    for law in (key for key in point if getattr(key, "is_implicit", False)):
        for outcome, mass in point[law].table():
            found[P(_meet(point[Event], outcome))] = mass
    return dict(sorted(found.items(), key=lambda item: (not isinstance(item[0], Symbol), str(item[0]))))


def _meet(events: list[Basic], outcome: Any) -> Basic:
    return And(*(event if int(outcome) >> place & 1 else ~event for place, event in enumerate(events)))


@dataclass(frozen=True, eq=False)
class FailsAt(Rule):
    """The claim fails at a point that meets every assumption."""

    point: Mapping[Any, Any]
    judged: Basic  # the claim as it was read, for the working
    reason = "it fails for these values"
    checked_by = "algebra"

    def working(self, step: Step) -> Working:
        taken = (
            (k(*v.variables), v.expr) if isinstance(k, type) else (k, v) for k, v in shown(self.point).items()
        )
        seals = sorted(self.judged.atoms(Seal), key=str)
        laws = {s.law: s.variables[0] if len(s.variables) == 1 else Tuple(*s.variables) for s in seals}
        asides = [Aside("take", Law(laws[key]) if key in laws else key, value) for key, value in taken]
        if isinstance(claim := self.judged, Relational):
            sides = ((side, Instance(self.point)(side)) for side in claim.args)
            asides += [
                Aside("then", side, value)
                for side, value in sides
                if side != value and side not in self.point
            ]
        return Working(before=tuple(asides))

    def check(self, step: Step, context: Context) -> bool:
        claim = judged_form(step.left, *assumptions_of(context))
        try:
            fails = step.right is S.false and Instance(self.point).truth(claim) is S.false
            return fails and Assumed(*assumptions_of(context)).allows(self.point)
        except ExactLearnError:
            return False
