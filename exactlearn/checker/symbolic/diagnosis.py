"""What is the matter with a step that is not proved: a missing hypothesis, or a slip that an edit mends."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, takewhile

from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import deadline, processor_time

from .edits import Edit, edits
from .facts import Fact, Rule
from .forms import MOST_GIVEN
from .hypotheses import Hypothesis, usual_hypotheses
from .problems import Problem
from .questions import Question
from .rewriting import Form, bearing_on, distance, is_near
from .steps import Step
from .terms import ZERO, Relation, Term, free_keys, has, has_decimals, subterms

_MOST_EDITS, _MOST_SUMMANDS, _MOST_FACTS = 150, 8, 12
_LIKELY_EDITS = 8  # these are tried with every rewriting of the step
_FARTHEST = 4  # the distance between sides that one hypothesis may bridge
_EDIT_SECONDS, _HYPOTHESIS_SECONDS = 1.0, 0.6


class Diagnosis:
    def __init__(self, step: Step) -> None:
        self.step, self.background = step, step.background
        sure = (form for form in step.rewritings if self.background.stale.isdisjoint(form.used))
        self.forms = step.best_of(sure)
        self.distance = distance(self.forms[0].claim)

    @cached_property
    def refuted(self) -> dict[Form, Question]:
        """The forms that are close to an identity, and that floats or an instance show to be none."""
        sign = self.step.claim.sign
        is_decided = sign == "=" or (sign == "propto" and self.background.variables)
        near = [form for form in self.forms if is_decided and is_near(form.claim)]
        questions = {form: self.step.question(form) for form in near}
        return {
            form: question
            for form, question in questions.items()
            if question.agreement is False
            or (
                question.agreement is None
                and (form in near[:2] or not form.rules)
                and (question.fails_formally or question.is_refuted)
            )
        }

    def _properties(self, form: Form) -> list[Fact]:
        return [fact for fact in self.step.given(form) if fact.is_property]

    def counterexample(self, form: Form, edit: Edit | None) -> str:
        """One that meets the facts on its names, older ones too: all at once, or each that can be met."""
        known = bearing_on(form, [*self.background.older, *self.background.facts])
        facts = [fact for fact in known if not fact.is_derived]
        plain = self.step.question(form)
        if not plain.problem or plain.problem.is_conventional:
            return ""
        if self.step.question(form, self._properties(form)).agreement:
            return ""
        is_rescaled = edit and edit.kind in ("sign", "factor") and plain.fails_formally
        if not (plain.fails_in_floats or is_rescaled or plain.problem.fails_throughout()):
            return ""
        for given in [facts[:MOST_GIVEN], *([fact] for fact in facts[:_MOST_FACTS] if len(facts) > 1)]:
            problem = self.step.question(form, given).problem if given else None
            fails = problem and problem.fails_fairly()
            if fails is False or (fails is None and len(given) == 1 and given[0].is_upper_bound):
                return ""
            if fails and len(given) == len(facts):
                return self.step.question(form, given).counterexample()
        return plain.counterexample()

    def is_excused(self) -> bool:
        """Whether other types, or a fact that has ended, make it true."""
        older, facts = self.background.older, self.background.facts
        wider = Step(self.step.claim, replace(self.background, facts=[*older, *facts], older=()))
        return self.step.plain.is_proved_otherwise() or bool(older and wider.proof())

    def needs(self) -> str:
        """A usual hypothesis under which it holds, and which removes no term that the author kept."""
        for each in self.step.simplifications:
            if not each.is_said and self._holds_after(each.rule):
                return each.words
        form, end = next(iter(self.refuted), None), deadline(seconds_of(_HYPOTHESIS_SECONDS))
        if form is None or distance(form.claim) > _FARTHEST:
            return ""
        given = [fact.relation for fact in self._properties(form)]
        zeros = [Relation(part, "=", ZERO) for part in (*_summands(form.claim.right), form.claim.right)]
        for hypothesis in takewhile(lambda _: processor_time() < end, usual_hypotheses(self.refuted[form])):
            if form.claim not in hypothesis.given and self._holds_under(hypothesis, form.claim, given):
                removed = (zero for zero in zeros if self._holds_under(hypothesis, zero, given))
                if all(self.background.question(zero, given).is_proved() for zero in removed):
                    return hypothesis.words
        return ""

    def _holds_after(self, change: Rule) -> bool:
        start = self.step.untagged.then(change)
        found = [start, *map(start.then, self.step.meanings_in(start.claim))]
        return any(is_near(form.claim) and self.step.is_quickly_proved(form) for form in found)

    def _holds_under(self, hypothesis: Hypothesis, claim: Relation, given: Sequence[Relation]) -> bool:
        independence = hypothesis.independence or self.background.independence
        background = replace(self.background, independence=independence)
        return background.question(claim, [*given, *hypothesis.given]).is_proved()

    def mending(
        self, is_right: bool, kinds: Collection[str], nearby: Sequence[Term]
    ) -> tuple[Edit, Form] | None:
        """A small edit of one side, after which the step is proved. `nearby` sides equal it too."""
        claim, end = self.step.claim, deadline(seconds_of(_EDIT_SECONDS))
        side, other = claim.sides[:: -1 if is_right else 1]
        suspects = sorted(self.refuted, key=lambda form: distance(form.claim)) or [Form(claim)]
        has_calculus = claim.has("integral", "over") and not claim.has("query")
        values = [rule.value for form in suspects[:2] for rule in form.rules]
        options = (edit for edit in edits(side, other, *nearby, *values) if edit.kind in kinds or not kinds)
        most = _MOST_EDITS // (1 + 2 * bool(distance(suspects[0].claim)))
        for count, edit in enumerate(takewhile(lambda _: processor_time() < end, islice(options, most))):
            mended = Relation(other, claim.sign, edit.applied(side))
            mended = mended if is_right else Relation(mended.right, claim.sign, other)
            is_likely = count < _LIKELY_EDITS
            is_quick = not (has_calculus and is_likely and (count < 2 or edit.kind == "limit"))
            for form in dict.fromkeys([*suspects, *self.forms]) if is_likely else suspects[:2]:
                if self._is_mended(form, mended, edit, is_likely and form in suspects[:2], is_quick):
                    return edit, form
        return None

    def _is_mended(self, form: Form, mended: Relation, edit: Edit, is_likely: bool, is_quick: bool) -> bool:
        """Floats come first. Where they show nothing of the step itself, only likely edits are tried."""
        new, old = form.of(mended), self.step.question(form)
        if distance(new.claim) > distance(form.claim):
            return False
        kinds = (
            old.typing.kinds if old.typing and edit.kind != "transpose" and new.keys == form.keys else None
        )
        properties = self._properties(form) if is_likely else []
        is_open = properties or (old.agreement is None and (is_likely or not old.typing))
        is_mended = (
            replace(self.step.question(new), kinds=kinds).agreement and self.step.full_proof(new)
        ) or (is_open and self.step.question(new, properties).is_proved(is_quick))
        return bool(is_mended) and (ZERO in mended.sides or not self.step.vanishes(new))

    def exact_problem(self) -> Problem | None:
        """The step as it stands, if it is refuted and holds no notation that we take for unknown."""
        problem = self.step.plain.problem if Form(self.step.claim) in self.refuted else None
        return problem if problem and problem.is_exact and problem.is_refuted else None

    def is_closed(self) -> bool:
        """Whether both sides are explicit formulas in the same scalars, so that nothing can be assumed."""
        claim = self.step.claim
        problem = self.exact_problem()
        return (
            problem is not None
            and not any(problem.typing.shapes.values())
            and free_keys(claim.left) == free_keys(claim.right)
            and not any("#" in key.tag or key.accent for key in claim.keys)
            and not (claim.has("call", "query") or any(map(has_decimals, claim.sides)))
            # Such a coefficient bounds its index.
            and not any(
                part.label == "binomial" and part.args[0].op == "number" for part in subterms(claim.left)
            )
        )


def _summands(side: Term) -> list[Term]:
    """Those that a hypothesis could make 0."""
    found = (arg for part in subterms(side) if part.op == "add" for arg in part.args)
    return [arg for arg in dict.fromkeys(found) if has(arg, "query", "over", "integral")][:_MOST_SUMMANDS]
