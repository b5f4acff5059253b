"""Looks for a proof from the rules for every law, or for a small counterexample. None of it is trusted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from sympy import Abs, Add, And, AppliedPredicate, Basic, Eq, Expr, Mul, Ne, S, Symbol
from sympy.core.relational import Relational

from exactlearn.engine import Integrability, MissingHypothesis, Search, guarded_parts
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.alpha_equivalence import same, signature
from exactlearn.model.branching import Choice, Indicator, Select
from exactlearn.model.context import Context, Statement
from exactlearn.model.distribution import Distribution
from exactlearn.model.named import unfolded
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder, Covariance, Probability, Variance
from exactlearn.model.reading import is_event
from exactlearn.model.samples import Sample
from exactlearn.model.scope import lineage, sources
from exactlearn.model.structure import all_listable
from exactlearn.model.unknown_functions import MemberValue
from exactlearn.model.variables import RandomVariable

from ..verdict import Verdict, deduction, proved, unknown
from . import identities
from .arithmetic import Unknowns, contradict, follows, is_identity
from .identities import ByCases, KnownValues, selection_events
from .inequalities import CauchySchwarz, Consequence, Jensen, Monotonicity, as_average, pushed, related
from .instances import open_parts, refute
from .questions import (
    Given,
    Question,
    average,
    generators,
    is_known,
    opened,
    opened_average,
    parents_of,
    parts,
)

if TYPE_CHECKING:
    from ..verb import Prover

_TAKING_APART = (
    identities.GivenEvent,
    identities.DropIndependent,
    identities.Tower,
    identities.CovarianceExpanded,
    identities.Linearity,
    identities.SameLaw,
)
_LAST = (identities.ByCases, identities.Independence, identities.PutBackKnown, identities.ForAnyNumbers)
_MOST_STEPS = 60
_MOST_LEMMAS = 24
_FEW_TRIALS, _MOST_TRIALS = 6, 60


def _replacing(expr: Basic, values: Iterable[Derivation | None]) -> Step | None:
    premises = tuple(filter(None, values))
    right = identities.KnownValues.applied(expr, premises)
    return Step(expr, "=", right, identities.KnownValues(), premises=premises) if premises else None


class Normaliser:
    def __init__(self, search: Search) -> None:
        self.search = search
        self.finite = Integrability(search.context)
        self._chains: dict[Basic, Derivation] = {}
        self._found: dict[Basic, Derivation | None] = {}

    def chain(self, expr: Basic) -> Derivation:
        if expr not in self._chains:
            steps: list[Step] = []
            current = expr
            while len(steps) < _MOST_STEPS and (step := self._next_step(current)):
                steps.append(step)
                current = step.right
            self._chains[expr] = Derivation(expr, tuple(steps), current)
        return self._chains[expr]

    def _next_step(self, expr: Basic) -> Step | None:
        return (
            self._first((identities.Definitions,), expr)
            or self._values(expr, conditional=False)
            or self._first(_TAKING_APART, expr)
            or self._values(expr, conditional=True)
            or self._first(_LAST, expr)
            or _replacing(expr, map(self._through_parents, dict.fromkeys(parts(expr))))
        )

    def _first(self, rules: tuple[type[identities.Identity], ...], expr: Basic) -> Step | None:
        for rule in rules:
            if (right := rule.applied(expr, self.finite)) is not expr and not same(right, expr):
                return Step(expr, "=", right, rule())
        return None

    def _values(self, expr: Basic, conditional: bool) -> Step | None:
        """Puts in what the engine finds. Samples are left to the identities, which serve every size."""
        questions = (part for part in dict.fromkeys(parts(expr)) if isinstance(part, Binder))
        asked = (q for q in questions if bool(q.given) == conditional and not q.has(MemberValue, Sample))
        return _replacing(expr, map(self._value, asked))

    def _through_parents(self, expr: Basic) -> Derivation | None:
        """E[g] = E[E[g | the variables in the laws' parameters]], where the inner one has a value."""
        question = opened_average(expr)
        if question is None or question.given or expr.has(MemberValue, Sample):
            return None
        parents = parents_of(question.body)
        if not parents or is_known(question.body, parents) or not self.finite.holds(expr, order=0):
            return None
        inner = average(question.integrand, parents)
        if (found := self._value(inner)) is None or found.value.has(Binder):
            return None
        tower = Step(expr, "=", average(inner), identities.Tower())
        if not tower.rule.check(tower, self.search.context) or not (step := _replacing(tower.right, [found])):
            return None
        return Derivation(expr, (tower, step), step.right)

    def _value(self, question: Binder) -> Derivation | None:
        if question not in self._found:
            try:
                found = self.search.derive(question)
            except (NoClosedForm, TooLarge):
                found = None
            self._found[question] = found if found and self.finite.holds(found.value, order=0) else None
        return self._found[question]


def _between(left: Expr, sign: str, right: Expr, rule: Rule, *premises: Derivation) -> Derivation:
    step = Step(left, sign, right, rule, premises=premises)
    return Derivation(related(left, sign, right), (step,), S.true)


def _sides(claim: Basic) -> tuple[Expr, str, Expr] | None:
    if not isinstance(claim, Relational) or claim.rel_op == "!=" or not isinstance(claim.lhs, Expr):
        return None
    return claim.lhs, "=" if claim.rel_op == "==" else claim.rel_op, claim.rhs


class GeneralProver:
    def __init__(self, search: Search) -> None:
        self.context = search.context
        self.normaliser = Normaliser(search)
        self.finite = self.normaliser.finite

    def directly(self, claim: Basic) -> Derivation | None:
        return (
            self._by_jensen(claim)
            or self._by_averaging(claim, conditioning=True)
            or self._by_arithmetic(claim, list(self._partitions(claim)))
            or self._by_averaging(claim, conditioning=False)
        )

    def with_lemmas(self, claim: Basic) -> Derivation | None:
        return self._by_arithmetic(claim, [*self._partitions(claim), *self._lemmas(claim)])

    def contradictory(self) -> list[Basic]:
        """The assumptions on expectations, if no law can meet them all."""
        assumed = self._assumed()
        lemmas = [lemma.query for fact in assumed for lemma in self._lemmas(fact)]
        return assumed if assumed and contradict(self._normal([*assumed, *lemmas]), self.context) else []

    def _assumed(self) -> list[Basic]:
        relations = (fact for fact in self.context.facts if fact.is_Relational and not fact.has(S.Infinity))
        return [fact for fact in relations if self.finite.holds(fact, order=0)]

    def _by_arithmetic(self, claim: Basic, lemmas: Sequence[Derivation] = ()) -> Derivation | None:
        usable = self._assumed()
        known: list[Basic] = [*usable, *(lemma.query for lemma in lemmas)]
        if not self._follows(claim, known):
            return None
        for fact in reversed(known[:]):
            if self._follows(claim, rest := [other for other in known if other is not fact]):
                known = rest
        used = [lemma for lemma in lemmas if lemma.query in known]
        premises = (*self._chains([claim, *known]), *used)
        return deduction(
            claim, True, self._consequence(claim), premises, (fact for fact in usable if fact in known)
        )

    def _follows(self, claim: Basic, known: Sequence[Basic]) -> bool:
        normal, *lemmas = self._normal([claim, *known])
        return follows(normal, lemmas, self.context)

    def _consequence(self, claim: Basic) -> Consequence:
        return Consequence(by_solver=not is_identity(*self._normal([claim])))

    def _normal(self, claims: Sequence[Basic]) -> list[Basic]:
        chains = self._chains(claims)
        return [KnownValues.applied(claim, chains) for claim in claims]

    def _chains(self, claims: Sequence[Basic]) -> list[Derivation]:
        """Each side of each claim, in normal form."""
        sides = dict.fromkeys(side for claim in claims for side in _operands(claim))
        return [chain for chain in map(self.normaliser.chain, sides) if chain.steps]

    def _by_jensen(self, claim: Basic) -> Derivation | None:
        """One side is an expectation of convex functions, and the other has the expectation inside them."""
        if (sides := _sides(claim)) is None or sides[1] not in ("<=", ">="):
            return None
        left, sign, right = sides
        for inner, way, outer in ((left, sign, right), (right, "<=" if sign == ">=" else ">=", left)):
            steps: list[Step] = []
            while not same(further := pushed(outer, 1 if way == "<=" else -1, self.context), outer):
                if not self.finite.holds(further, order=0):
                    break
                steps.insert(0, Step(further, way, outer, Jensen()))
                outer = further
                if self._follows(equation := related(inner, "=", outer), ()):
                    premises = tuple(self._chains([equation]))
                    start = Step(inner, "=", outer, self._consequence(equation), premises=premises)
                    return Derivation(claim, (*([] if inner == outer else [start]), *steps), S.true)
        return None

    def _by_averaging(self, claim: Basic, conditioning: bool) -> Derivation | None:
        """Both sides are expectations, of quantities that compare alike, perhaps given something more."""
        if (sides := _sides(claim)) is None or (conditioning and claim.is_Equality):
            return None
        left, sign, right = sides
        for given in dict.fromkeys([(), *_conditions_in(claim)]):
            for openings in ((True, True), (True, False), (False, True)):
                bodies = as_average(left, given, openings[0]), as_average(right, given, openings[1])
                if bodies[0] is None or bodies[1] is None or all(is_known(b, given) for b in bodies):
                    continue
                if not self.finite.holds(*bodies, *(t for body in bodies for t in Add.make_args(body))):
                    continue
                for finer in _finer(bodies, given) if conditioning else [None]:
                    rule = Monotonicity((bodies[0], bodies[1]), given, finer)
                    try:
                        low, high = rule.compared()
                    except InvalidModel:
                        continue  # two variables of one name cannot stand in one expectation
                    inner = related(low, sign, high)
                    if premise := self._by_jensen(inner) or self._by_arithmetic(inner):
                        return _between(left, sign, right, rule, premise)
        return None

    def _lemmas(self, claim: Basic) -> Iterator[Derivation]:
        """Inequalities that hold of the expectations in the claim, before and after they are taken apart."""
        chains = self._chains([claim])
        atoms = Unknowns()
        for stage in (*(chain.value for chain in chains), claim):
            atoms.hide(stage)
        on_the_way = (part for chain in chains for step in chain.steps for part in parts(step.left))
        nouns = [
            *map(unfolded, atoms.atoms),
            *(p for p in on_the_way if isinstance(p, (Variance, Covariance))),
        ]
        found = (lemma for noun in dict.fromkeys(nouns) for lemma in self._lemmas_on(noun) if lemma)
        yield from islice({signature(lemma.query): lemma for lemma in found}.values(), _MOST_LEMMAS)

    def _partitions(self, claim: Basic) -> Iterator[Derivation]:
        """The probabilities of a selector's choices total 1."""
        steps = (step for chain in self._chains([claim]) for step in chain.steps)
        for part in (part for step in steps if isinstance(step.rule, ByCases) for part in parts(step.left)):
            question = opened_average(part)
            if question and isinstance(question.body, (Select, Choice)):
                chances = (average(Indicator(e), question.given) for e in selection_events(question.body))
                yield from filter(None, [self._pointwise(Add(*chances), "=", S.One)])

    def _lemmas_on(self, noun: Expr) -> Iterator[Derivation | None]:
        question = opened(noun)
        if question is None or any(map(is_event, question.given)):
            return
        body, given = question.body, question.given
        if question.kind is Covariance:
            first, second = (part - average(part, given) for part in body)
            yield self._cauchy_schwarz(first, second, given)
        elif question.kind is Variance:
            yield self._pointwise(S.Zero, "<=", noun)
            if len(ends := _ends(body)) == 2:
                yield self._pointwise(S.Zero, "<=", average((body - ends[0]) * (ends[1] - body), given))
        elif question.kind is Probability:
            yield from self._markov(question)
        elif question.is_average:
            yield from self._bounds(noun, question)
            first, *rest = Mul.make_args(body)
            if rest or isinstance(body, Abs):
                yield self._cauchy_schwarz(first, Mul(*rest), given)

    def _bounds(self, noun: Expr, question: Question) -> Iterator[Derivation | None]:
        for side, sign in ((1, "<="), (-1, ">=")):
            bound = pushed(noun, side, self.context)
            if bound is not noun and self.finite.holds(bound, order=0):
                yield _between(bound, sign, noun, Jensen())
        for end in dict.fromkeys([S.Zero, *_ends(question.body), S.One]):
            yield self._pointwise(end, "<=", noun) or self._pointwise(noun, "<=", end)

    def _markov(self, question: Question) -> Iterator[Derivation | None]:
        """t 1{g >= t} <= g where g is nonnegative, and the same for the squares."""
        event = question.body
        if isinstance(event, Relational) and event.rel_op not in ("==", "!=") and not sources(event.lts):
            chance = average(question.integrand, question.given)
            for power in (1, 2):
                if self.finite.holds(event.gts, order=power):
                    yield self._pointwise(
                        event.lts**power * chance, "<=", average(event.gts**power, question.given)
                    )

    def _pointwise(self, left: Expr, sign: str, right: Expr) -> Derivation | None:
        return self._by_averaging(related(left, sign, right), conditioning=False)

    def _cauchy_schwarz(self, first: Expr, second: Expr, given: Given) -> Derivation | None:
        rule = CauchySchwarz((first, second), given)
        left, right = rule.sides()
        return _between(left, "<=", right, rule) if self.finite.holds(first, second, order=2) else None


def _ends(expr: Basic) -> list[Expr]:
    """The finite bounds of a variable."""
    extent = expr.source.law.extent if isinstance(expr, RandomVariable) else ()
    return [end for end in extent if not end.is_infinite and not sources(end)]


def _operands(claim: Basic) -> Iterator[Basic]:
    for arg in claim.args:
        yield from _operands(arg) if is_event(arg) else [arg]


def _conditions_in(*exprs: Basic) -> list[Given]:
    questions = (opened_average(unfolded(part)) for expr in exprs for part in parts(expr))
    return list(dict.fromkeys(question.given for question in questions if question and question.given))


def _finer(bodies: Sequence[Expr], given: Given) -> Iterator[Given]:
    """What it may help to condition on: all that one side mentions, what is given inside, or the parents."""
    first, second = map(lineage, bodies)
    smaller = [generators(one) for one, other in ((first, second), (second, first)) if one and one < other]
    for finer in dict.fromkeys([*smaller, *_conditions_in(*bodies), parents_of(*bodies) or given]):
        if finer != given and all(is_known(item, finer) for item in given):
            yield finer


def _given_events(claim: Basic) -> Iterator[Basic]:
    """The conditions in the claim, but for equations, on which one may condition even if they are null."""
    for question in filter(None, map(opened, parts(claim))):
        if question.given and all(map(is_event, question.given)):
            event = And(*question.given)
            if not event.has(Eq) or all_listable(lineage(event)):
                yield event


def _has_unknown_law(claim: Basic) -> bool:
    return any(not isinstance(part, Symbol) for part in open_parts(claim, Context()))


def attempt(claim: Basic, prover: Prover) -> Verdict | None:
    if claim.has(Statement, AppliedPredicate) or not (claim.has(Noun) or sources(claim)):
        return None
    if any(
        isinstance(side, Distribution) and sources(side) for part in claim.atoms(Eq, Ne) for side in part.args
    ):
        return unknown(claim, "a law in it has a random parameter: compare the Law of a variable that has it")
    for event in _given_events(claim):
        # Without it the claim is not defined, unless that part of it stands in a branch.
        add = prover.context.restrict if next(guarded_parts(claim), None) else prover.context.require
        add(Probability(event) > 0)
    arguer = GeneralProver(prover.search)
    if clash := arguer.contradictory():
        raise InvalidModel(f"no law meets all of {', '.join(map(str, clash))}: drop or correct an assumption")
    try:
        arguer.finite.order(claim)
    except MissingHypothesis as missing:
        refutation = refute(claim, prover.context, slice(_FEW_TRIALS * 4))
        return unknown(claim, str(missing)) if refutation is None else refutation
    needed = tuple(arguer.finite.used)
    for argue, trials in (
        (arguer.directly, slice(_FEW_TRIALS)),
        (arguer.with_lemmas, slice(_FEW_TRIALS, _MOST_TRIALS)),
    ):
        if derivation := argue(claim):
            *steps, last = derivation.steps
            return proved(
                replace(derivation, steps=(*steps, replace(last, hypotheses=last.hypotheses + needed)))
            )
        if (refutation := refute(claim, prover.context, trials)) is not None:
            return refutation
    if not _has_unknown_law(claim):
        return None  # the engine's own refusal says more
    return unknown(
        claim, "the rules for every law do not prove it, and no small law that was tried refutes it"
    )
