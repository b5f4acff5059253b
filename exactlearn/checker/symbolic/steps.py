"""The ways of proving one relation from the facts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import deadline, processor_time

from ..findings import Evidence, Finding, Kind
from ..formulas import WrittenNumber
from ..judging.numeric import shown, slack_of
from .derivatives import with_definitions
from .edits import edits
from .equivalences import same_optimum
from .facts import Fact
from .forms import StepForms
from .monotonicity import differing, ordered, sufficient
from .rewriting import Form, bearing_on, distance
from .terms import ONE, ZERO, Relation, free_keys, is_alike, subterms

_MOST_AGREEING, _MOST_EDITS = 2, 40
# A few instances show nothing of these.
_IRREGULAR = ("query", "indicator", "cases", "abs", "norm", "max", "min")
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


class Step(StepForms):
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
        left, sign, right = self.claim
        mended = (each.applied(right) for each in islice(edits(right, left), _MOST_EDITS))
        forms = (form.of(Relation(left, sign, each)) for each in mended if not is_alike(left, each))
        return any(self.question(each).agreement for each in forms)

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
