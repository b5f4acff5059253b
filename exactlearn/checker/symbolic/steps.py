"""One relation under one reading, and the ways of proving it from the facts."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import islice, takewhile

from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import deadline, processor_time

from ..findings import Evidence, Finding, Kind
from ..formulas import WrittenNumber
from ..judging.numeric import shown, slack_of
from .conventions import covariances, meanings, moments, spellings
from .densities import totals
from .derivatives import with_definitions
from .edits import edits
from .equivalences import as_equation, is_up_to_a_constant, same_optimum
from .facts import Fact, Rule
from .monotonicity import differing, ordered, sufficient
from .questions import Question
from .rewriting import Form, bearing_on, distance, forms
from .roles import Independence
from .simplifications import UNTAGGED, Simplification, simplifications, without_parameters
from .terms import ONE, ZERO, Relation, Term, free_keys, is_alike, subterms, symmetric
from .usage import Usage
from .writing import written

MOST_GIVEN = 4
_MOST_FORMS, _MOST_ESTIMATES, _MOST_AGREEING, _MOST_EDITS = 6, 24, 2, 40
_IRREGULAR = (
    "query",
    "indicator",
    "cases",
    "abs",
    "norm",
    "max",
    "min",
)  # a few instances show nothing of these
_SECONDS = 0.4  # after which no further rewriting is tried


@dataclass(frozen=True)
class Verdict:
    finding: Finding
    used: tuple[Fact, ...] = ()
    reading: str = ""


def ok(used: Sequence[Fact] = (), evidence: Evidence = "proved") -> Verdict:
    return Verdict(Finding("ok", evidence=evidence), tuple(used))


def unchecked(reason: str, kind: Kind = "claim", needs: str = "") -> Verdict:
    return Verdict(Finding("unchecked", reason, kind=kind, needs=needs))


@dataclass(frozen=True)
class Background:
    """What a step may rest on."""

    usage: Usage
    independence: Independence
    facts: Sequence[Fact] = ()
    older: Sequence[Fact] = ()  # these can only excuse a step
    stale: frozenset[Fact] = frozenset()  # these facts may prove a step, but convict none
    cited: Sequence[str] = ()
    variables: Sequence[Term] = ()  # in which sides may be proportional, or differ by a constant
    words: str = ""  # of the last paragraphs in scope

    def question(self, claim: Relation, given: Sequence[Relation] = ()) -> Question:
        return Question(as_equation(claim, self.variables), self.usage, self.independence, given)


def _with_conventions(claim: Relation, background: Background) -> Background:
    """A letter has its usual meaning only if the text gives it none, and that convicts no step."""
    known = [
        (Relation(whole, "=", ONE), "a density totals 1")
        for whole in dict.fromkeys(totals(*claim.sides, background.words))
    ]
    known += [(symmetric(each), "a covariance matrix is symmetric") for each in covariances(*claim.sides)]
    stated = {
        side
        for fact in background.facts
        if fact not in background.stale
        for side in fact.relation.sides
        if fact.relation.sign == "="
    }
    usual = [
        Fact(each, f"{written(each.left)} = {written(each.right)}, as is usual", is_property=True)
        for each in moments(*claim.sides)
        if each.left not in claim.sides and stated.isdisjoint([*each.sides, *each.right.args[:1]])
    ]
    facts = [*background.facts, *(Fact(*each, is_property=True) for each in known), *usual]
    return replace(background, facts=facts, stale=background.stale.union(usual))


def _one_each(rules: Sequence[Rule]) -> list[Rule]:
    return list({rule.pattern: rule for rule in reversed(rules)}.values())[::-1]


class Step:
    def __init__(self, claim: Relation, background: Background) -> None:
        self.claim, self.background = claim, _with_conventions(claim, background)
        self.is_equation = claim.sign in ("=", "propto")
        self._questions: dict[tuple[Relation, ...], Question] = {}
        self._nearly_true: dict[Form, bool] = {}
        self.untagged = Form(claim).then(UNTAGGED)
        self.plain = self.question(Form(claim))

    def meanings_in(self, claim: Relation) -> list[Rule]:
        usage = self.background.usage
        return [
            rule
            for old, new, why in meanings(*claim.sides, usage)
            if not usage.current("unusual", why)
            for rule in Fact(Relation(old, "=", new), why, is_general=False, is_convention=True).rules
        ]

    def rewritten(self, changes: Sequence[Rule]) -> list[Form]:
        """By the facts, with or without these changes first. The most promising come first."""
        cited, start = set(self.background.cited), Form(self.claim)
        facts = sorted(self.background.facts, key=lambda fact: not cited.isdisjoint(fact.labels))
        changed = [reduce(Form.then, changes, self.untagged), *map(self.untagged.then, changes)]
        starts = list(dict.fromkeys([start, *changed]))
        defined = {fact.relation.left.args[0] for fact in facts if fact.relation.left.op == "call"}
        rules = [rule for each in starts for rule in self.meanings_in(each.claim)]
        rules = list({(rule.pattern, rule.value): rule for rule in rules}.values())
        usual = _one_each([rule for rule in rules if defined.isdisjoint(rule.pattern.args[:1])])
        starts += [reduce(Form.then, usual, each) for each in starts[:2]]
        stated = (rule for fact in reversed(facts) for rule in fact.rules if not self._hides_a_variable(rule))
        found = forms(starts, [*rules, *changes, *spellings(self.claim), *stated])
        near = [form for form in found if form.rules and distance(form.claim) <= distance(self.claim) + 1]
        return [form for place, form in enumerate(near) if place < _MOST_ESTIMATES or form in starts]

    def _hides_a_variable(self, rule: Rule) -> bool:
        """What is left would pass for a constant."""
        lost = {key.stem for key in free_keys(rule.pattern)} - {key.stem for key in free_keys(rule.value)}
        variables = self.background.variables if is_up_to_a_constant(self.claim) else ()
        return any(each.label.stem in lost for each in variables)

    @cached_property
    def simplifications(self) -> list[Simplification]:
        return list(simplifications(self.untagged.claim, self.background.usage))

    @cached_property
    def rewritings(self) -> list[Form]:
        said = [each.rule for each in self.simplifications if each.is_said(self.background.words)]
        return self.rewritten([*said, *filter(None, [without_parameters(self.untagged.claim)])])

    @cached_property
    def forms(self) -> list[Form]:
        return self.best_of(self.rewritings)

    def best_of(self, rewritings: Iterable[Form]) -> list[Form]:
        """With the step itself."""
        found = [form for form in rewritings if distance(form.claim) <= distance(self.claim)]
        return sorted([Form(self.claim), *found[:_MOST_FORMS]], key=lambda form: round(form.rank, 1))

    def given(self, form: Form) -> list[Fact]:
        """The facts to assume. Definitions come last, since rewriting has tried them."""
        found = (
            fact
            for fact in bearing_on(form, self.background.facts)
            if fact.relation.sign == "="
            or not self.is_equation
            or any(s.op == "number" for s in fact.relation.sides)
        )
        return sorted(found, key=lambda f: f.relation.left.op == "name" and f.relation.sign == "=")[
            :MOST_GIVEN
        ]

    def question(self, form: Form, given: Sequence[Fact] = ()) -> Question:
        key = (form.claim, *(fact.relation for fact in given))
        if key not in self._questions:
            self._questions[key] = self.background.question(form.claim, key[1:])
        return self._questions[key]

    def is_quickly_proved(self, form: Form, given: Sequence[Fact] = ()) -> bool:
        is_same = form.claim.sign in ("=", "<=", ">=", "propto") and is_alike(*form.claim.sides)
        return is_same or (self.question(form, given).is_proved() and self._agrees_with_text(form, given))

    def _is_accidental(self, form: Form, given: Sequence[Fact] = ()) -> bool:
        """Whether the facts may only hide a slip: they make both sides 0, or stand in for a small edit."""
        facts = [fact for fact in (*form.used, *given) if not (fact.is_property or fact.is_convention)]
        if not facts or not self.is_equation:
            return False
        simpler = (each for each in (Form(self.claim), *self.rewritings) if len(each.rules) <= len(facts))
        base = next((each for each in simpler if not distance(each.claim)), None)
        if base is None or self.question(base).agreement is not False:
            return False
        has_zero = any(ZERO in subterms(side) for side in self.claim.sides)
        return (self.vanishes(form) and not has_zero) or self._is_nearly_true(base)

    def _is_nearly_true(self, form: Form) -> bool:
        if form not in self._nearly_true:
            left, sign, right = self.claim
            mended = (each.applied(right) for each in islice(edits(right, left), _MOST_EDITS))
            forms = (form.of(Relation(left, sign, each)) for each in mended if not is_alike(left, each))
            self._nearly_true[form] = any(self.question(each).agreement for each in forms)
        return self._nearly_true[form]

    def vanishes(self, form: Form) -> bool:
        return any(self.background.question(Relation(side, "=", ZERO)).agreement for side in form.claim.sides)

    def _agrees_with_text(self, form: Form, given: Sequence[Fact], is_quick: bool = True) -> bool:
        """Whether a proof took no name for constant, scalar or positive that the text says is not."""
        question = self.question(form, given)
        if question.has_arrays_as_scalars() or self._drops_a_component(form.claim):
            return False
        if len(self.plain.slots("matrix") & question.slots("scalar")) > 1:
            return False
        facts = [fact for fact in self.background.facts if fact not in self.background.stale]
        relations = [form.claim, *(fact.relation for fact in given)]
        claim, *others = with_definitions(relations, (fact.relation for fact in facts))
        if claim != form.claim and not self.background.question(claim, others).is_proved(is_quick):
            return False
        bounds = [fact for fact in bearing_on(form, facts) if fact.is_upper_bound]
        bounded = self.question(form, [*given, bounds[0]]).problem if bounds and self.is_equation else None
        plain = self.question(form, given).problem
        return not bounded or bounded.holds_in_trials or not (plain and plain.trials)

    def _drops_a_component(self, claim: Relation) -> bool:
        """Whether θ₁ is taken for a constant in a function of θ. θ₀ is one."""
        stems = {variable.label.stem for variable in self.background.variables if claim.sign == "propto"}
        dropped = free_keys(claim.left) - free_keys(claim.right)
        return any(
            p.label in dropped and p.label.stem in stems and p.args == (ONE,)
            for p in subterms(claim.left)
            if p.op == "name"
        )

    def quick_proof(self) -> Verdict | None:
        """By algebra alone."""
        return ok() if self.is_quickly_proved(Form(self.claim)) else None

    def proof(self) -> Verdict | None:
        """With the facts, or by the prover's slower means."""
        near = (form for form in (Form(self.claim), *self.rewritings) if distance(form.claim) < 4)
        for form in islice((form for form in near if self.question(form).agreement), _MOST_AGREEING):
            if (found := self.full_proof(form)) and not self._is_accidental(form):
                return found
        end = deadline(seconds_of(_SECONDS))
        for form, given in takewhile(lambda _: processor_time() < end, self._ways()):
            if self.is_quickly_proved(form, given) and not self._is_accidental(form, given):
                return ok([*form.used, *given])
        return self._by_monotonicity() or self._by_objectives() or self._by_every_means()

    def _ways(self) -> Iterator[tuple[Form, list[Fact]]]:
        best = self.forms[0]
        yield from (
            (form, []) for form in self.forms if form.rules and (form is best or distance(form.claim) < 3)
        )
        for form in dict.fromkeys([best, Form(self.claim), *self.forms[1:3]]):
            given = self.given(form) if distance(form.claim) < 4 else []
            yield from [(form, given)] if given else ()
            yield from (
                (form, [fact]) for fact in given[:2] if len(given) > 1 and len(form.rules) <= len(best.rules)
            )

    def _by_monotonicity(self) -> Verdict | None:
        bounds = [fact for fact in self.background.facts if fact.relation.sign in ("<", "<=", ">", ">=")]
        for claim, is_outside in sufficient(self.claim):
            if known := [fact for fact in bounds if all(map(is_alike, ordered(fact.relation), claim.sides))]:
                return ok(known[-1:])
            if is_alike(*claim.sides) or (
                is_outside and self.question(Form(claim)).is_proved(is_quick=False)
            ):
                return ok()
        return None

    def _by_objectives(self) -> Verdict | None:
        """That the factor between two objectives is positive is only seen in instances."""
        for form in self.forms[:2]:
            for is_affine, is_increasing in same_optimum(form.claim):
                is_flat = self.background.question(is_increasing._replace(sign="=")).agreement
                problem = None if is_flat else self.background.question(is_increasing).problem
                if problem and problem.holds_in_trials and self.background.question(is_affine).is_proved():
                    return ok(form.used, "tested")
        return None

    def _by_every_means(self) -> Verdict | None:
        """This is slow, so the sides must be much alike, and be seen to agree if they can be evaluated."""
        for form in (form for place, form in enumerate(self.forms[:2]) if not (place and form.rules)):
            is_hard = not self.is_equation or form.claim.has("integral", "over")
            given = [] if self.is_equation else self.given(form)
            question = self.question(form, given)
            if distance(form.claim) > (3 if is_hard else 1) or question.agreement is False:
                continue
            if question.agreement and not given:
                continue  # it has been tried
            problem = question.problem
            is_likely = problem and (problem.holds_in_trials or (is_hard and not problem.is_refuted))
            if is_likely and (found := self.full_proof(form, given)) and not self._is_accidental(form, given):
                return found
        return None

    def full_proof(self, form: Form, given: Sequence[Fact] = ()) -> Verdict | None:
        """By all of the prover's means, or else by exact instances."""
        if self.is_quickly_proved(form, given):
            return ok([*form.used, *given])
        for inner in (Form(each, form.rules) for each in differing(form.claim)):
            if self.question(inner).agreement and self.is_quickly_proved(inner):
                return ok(form.used)
        question = self.question(form, given)
        if question.problem is None:
            return None
        if question.is_proved(is_quick=False):
            return ok([*form.used, *given]) if self._agrees_with_text(form, given, False) else None
        parts = (part for side in form.claim.sides for part in subterms(side))
        is_smooth = not any(part.op in _IRREGULAR or part.label in _IRREGULAR for part in parts)
        is_tested = is_smooth and question.problem.is_tested and self._agrees_with_text(form, given, False)
        return ok(form.used, "tested") if is_tested else None

    def rounding(self, figure: WrittenNumber) -> Verdict | None:
        """The verdict on a figure that is the left side rounded, once the facts have made that a number."""
        for form in self.forms:
            if not form.keys and (problem := self.question(form).problem):
                left, right = problem.claim.args
                if (gap := left - right).is_number and slack_of(figure, "=").reaches(gap, gap):
                    return Verdict(Finding("rounded", f"the left side is {shown(left)}"), form.used)
        return None
