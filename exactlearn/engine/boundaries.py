"""Makes an answer right at every point of its conditions, by asking again where its formulas say nothing.

Three things are kept apart: where the model is valid, where the quantity exists, and what a formula needs.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from sympy import And, Basic, Expr, MatrixBase, Not, Or, Pow, S, Tuple

from exactlearn import decide
from exactlearn.calculus.entries import BINDING
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.normal_form import unnested
from exactlearn.kernel.rule import Rule
from exactlearn.model.branching import Cases, Surprisal, public_form
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.queries import Binder
from exactlearn.model.reading import is_event
from exactlearn.model.scope import sources, substitute

from .piecewise import pinned, serves
from .singularities import Case, Singularities, cases_without, edges, parameters_of

if TYPE_CHECKING:
    from .search import Search

DEEPEST = 2  # cases within cases; beyond this, the conditions leave a boundary out
_MOST_CASES = 12


@dataclass(frozen=True)
class ByBoundary(Rule):
    """The premises are the answers in the special cases, and then in the general one if that can occur."""

    reason = "taking the special cases apart"
    has_cases = True

    cases: tuple[Case, ...]

    def value(self, premises: Sequence[Derivation]) -> Basic:
        *special, general = premises
        rows = zip(self.cases, special, strict=False)
        own = [(answer.value, case.event) for case, answer in rows if not _serves(general, case, answer)]
        value = Cases([*own, (general.value, S.true)])
        return unnested(value) if own else value

    def check(self, step: Step, context: Context) -> bool:
        conditions = (*context.conditions, *context.facts)
        ruled_out = {case.event: S.false for case in self.cases}
        elsewhere = Context([*(substitute(c, ruled_out) for c in conditions), *map(Not, ruled_out)])
        expected = [(case.at(step.left), case.context(conditions)) for case in self.cases]
        for case, (_, there) in zip(self.cases, expected, strict=True):
            there.require(case.event)
        expected += [] if context.truth(Or(*ruled_out)) else [(step.left, elsewhere)]
        if len(step.premises) != len(expected) or not all(
            premise.query == query and all(map(there.grants, premise.conditions))
            for premise, (query, there) in zip(step.premises, expected, strict=True)
        ):
            return False
        if is_event(step.left) and step.right is S.true:
            return all(premise.value is S.true for premise in step.premises)
        return bool(self.value(step.premises) == step.right)


def _serves(general: Derivation, case: Case, special: Derivation) -> bool:
    formula = public_form(general.value, Surprisal)  # users' own log(0) is not -oo
    if isinstance(formula, MatrixBase) and isinstance(special.value, MatrixBase):
        return serves(Tuple(*formula.flat()), dict(case.values), Tuple(*special.value.flat()))
    if _is_scalar(formula):
        # At n = 1, b * b**(n - 2) cancels to 1, though as it stands it has no value at b = 0.
        powers = (power for power in formula.atoms(Pow) if power.base.free_symbols and power.exp.free_symbols)
        if any(case.at(power.exp).is_negative and case.at(power.base).is_zero is None for power in powers):
            return False
        return serves(Tuple(formula), dict(case.values), Tuple(special.value))
    return bool(case.defined_at(formula) == special.value)


def _is_scalar(value: Basic) -> bool:
    return isinstance(value, Expr) and not value.is_Matrix


def within(derivation: Derivation, case: Iterable[Basic]) -> Derivation:
    events = tuple(event for event in case if event is not S.true)
    return replace(derivation, conditions=derivation.conditions + events, case=events)


class Boundary:
    """What a search left out. `stated` are the assumptions and the model's own conditions."""

    def __init__(self, query: Basic, search: Search, stated: Sequence[Basic]) -> None:
        self.query, self.search, self.stated = query, search, tuple(stated)
        context = search.context
        self.parameters = parameters_of(query)
        self.restrictions = [c for c in (*context.conditions, *context.facts) if c in context.restrictions]
        self.existence = [c for c in context.conditions if c not in (*self.stated, *self.restrictions)]
        values = {key: derivation.value for key, derivation in search.found.items() if key != query}
        self.singularities = Singularities(self.parameters, context, values)

    def needs_of_query(self) -> list[Basic]:
        """Where the operations around its nouns, and the bodies of its questions, have values."""
        return [*self.search.domain, *self.singularities.needs([self.query], of="query")]

    def needs_of(self, values: Iterable[Basic]) -> list[Basic]:
        """Where the values, and the conditions that were found with them, have a meaning."""
        laws = [value for value in values if isinstance(value, Distribution)]
        proper = [
            need
            for law in laws
            for need, _ in law.requirements()
            if not (sources(need) or need.has(*BINDING))
        ]
        needs = self.singularities.needs([*values, *self.existence])
        return [*self.restrictions, *needs, *(n for n in proper if not self.search.context.grants(n))]

    def cases(self, needs: Iterable[Basic], known: Iterable[Basic]) -> list[Case]:
        """Where one of the needs fails, or one of those of a formula on the way."""
        steps = (step for found in self.search.found.values() for step in found.steps)
        sides = [self.query, *(side for step in steps for side in (step.left, step.right))]
        on_the_way = self.singularities.needs(sides, of="step")
        region = [*self.stated, *(need for need in known if not self.singularities.needs([need], of="step"))]
        wanted = (
            need for need in dict.fromkeys([*needs, *on_the_way]) if need.free_symbols <= self.parameters
        )
        found = (case for need in wanted for case in cases_without(need, region))
        return list(dict.fromkeys(found))[:_MOST_CASES]

    def conditions(
        self, needs: Iterable[Basic], answers: dict[Case, Derivation], left_out: list[Case]
    ) -> Context:
        """Each need holds, but in the cases that have answers of their own."""
        context = Context([*self.stated, *self.search.context.facts])
        for need in dict.fromkeys([*self.existence, *needs]):
            spared = (case.event for case, answer in answers.items() if not _meets(answer, case, need))
            if (condition := Or(*spared, need)) in self.existence or not context.grants(condition):
                context.require(condition)
        for case in (*left_out, *answers):
            granted = case.context([*context.conditions, *context.facts])
            wanted = answers[case].conditions if case in answers else [S.false]
            if decide.satisfiable(granted.conditions) is not False:
                context.require(Or(Not(case.event), And(*(c for c in wanted if not granted.grants(c)))))
        return context

    def assumed_in(self, case: Case) -> Context:
        return case.context([*self.stated, *self.search.context.facts])

    def joined(self, general: Derivation, answers: dict[Case, Derivation], context: Context) -> Derivation:
        """One derivation for all the cases."""
        if not answers:
            added = (c for c in context.conditions if not self.search.context.grants(c))
            return replace(general, conditions=(*general.conditions, *added))
        rule = ByBoundary(tuple(answers))
        premises = [within(answer, [case.event]) for case, answer in answers.items()]
        if not context.truth(Or(*(case.event for case in answers))):
            premises.append(within(general, (Not(case.event) for case in answers)))
        value = S.true if is_event(self.query) and general.value is S.true else rule.value(premises)
        step = Step(self.query, "=", value, rule, premises=tuple(premises))
        return Derivation(self.query, (step,), value, context.conditions + context.facts, general.decimals)


def _meets(answer: Derivation, case: Case, need: Basic) -> bool:
    there = case.defined_at(need)
    return there is not None and Context(answer.conditions).grants(there)


def completed(general: Derivation, search: Search, stated: Sequence[Basic], depth: int) -> Derivation:
    """The derivation with a case, or else a condition, for each boundary at which it would not hold."""
    query, value = general.query, general.value
    if not parameters_of(query):
        return general
    boundary = Boundary(query, search, stated)
    own = boundary.needs_of_query()
    needs = [need for need in boundary.needs_of([value]) if need not in own]
    # A condition that the user wrote may well be impossible. Any other is tested, as is one with no value.
    is_written = any(is_event(item) for question in query.atoms(Binder) for item in question.given)
    is_trusted = is_written and not boundary.singularities.needs(boundary.existence)
    trusted, doubted = (boundary.existence, []) if is_trusted else ([], boundary.existence)
    answers: dict[Case, Derivation] = {}
    left_out: list[Case] = []
    for case in boundary.cases([*needs, *doubted], [*own, *trusted]):
        answer = _answer_in(case, boundary, depth)
        is_same = answer is not None and _serves(general, case, answer)
        if answer and not is_same and isinstance(value, Distribution) and _holds(case, needs, boundary):
            continue  # one law has many spellings, as Geometric(1) and Dirac(1)
        if answer is None or not (is_same or _is_scalar(value)):
            left_out.append(case)
        elif not (is_same and _changes_nothing(answer, case, boundary, [*needs, *doubted])):
            answers[case] = answer
    if not (own or needs or answers or left_out):
        return general
    return boundary.joined(general, answers, boundary.conditions([*own, *needs], answers, left_out))


def _holds(case: Case, needs: list[Basic], boundary: Boundary) -> bool:
    there = (case.defined_at(need) for need in needs)
    return all(need is not None and boundary.assumed_in(case).truth(need) is not False for need in there)


def despite(
    refusal: Undefined, query: Basic, search: Search, stated: Sequence[Basic], depth: int
) -> Derivation:
    """What does not exist in general may do so at the one value that the conditions leave, or at an edge."""
    context, boundary = Context([*stated, *search.context.facts]), Boundary(query, search, stated)
    fixed = (pinned([condition], context) for condition in stated)
    case = Case(tuple(next((point for point in fixed if query.free_symbols & point.keys()), {}).items()))
    if case.values and (answer := _answer_in(case, boundary, depth)):
        step = Step(query, "=", answer.value, ByBoundary((case,)), premises=(within(answer, [case.event]),))
        conditions = Context([*stated, *context.facts, *answer.conditions])
        return Derivation(query, (step,), answer.value, conditions.conditions + conditions.facts)
    if (
        not depth
        and "assuming=" not in str(refusal)
        and (
            edge := next(
                (c for c in edges(stated, boundary.parameters) if _answer_in(c, boundary, depth)), None
            )
        )
    ):
        raise Undefined(f"{refusal}. It does exist where {edge.event}: to ask there, pass that as assuming=")
    raise refusal


def confirm_absent(query: Basic, search: Search, *where: Basic) -> None:
    """Refuses if the quantity has a finite value there, as it may at a place that conditions leave out."""
    for condition in where:
        search.context.require(condition)
    try:
        value = search.answer(query).value
    except (InvalidModel, Undefined):
        return
    if not value.has(S.Infinity, S.NegativeInfinity):
        raise NoClosedForm(f"no one formula gives {query} both in general and where {And(*where)}: ask there")


def _answer_in(case: Case, boundary: Boundary, depth: int) -> Derivation | None:
    if depth >= DEEPEST:
        return None
    try:
        return boundary.search.within(boundary.assumed_in(case)).answer(case.at(boundary.query), depth + 1)
    except (InvalidModel, Undefined, NoClosedForm, TooLarge):
        return None


def _changes_nothing(answer: Derivation, case: Case, boundary: Boundary, needs: list[Basic]) -> bool:
    general = case.context([*boundary.search.context.conditions, *boundary.search.context.facts])
    return all(_meets(answer, case, need) for need in needs) and all(map(general.grants, answer.conditions))
