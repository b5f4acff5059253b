"""The verdict on one symbolic step: a proof from the facts, else a missing hypothesis, else a slip."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, takewhile

from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import deadline, processor_time

from ..findings import Finding
from ..formulas import WrittenNumber
from ..judging.numeric import shown, slack_of
from .conventions import meanings, totals
from .equivalences import as_equation, same_optimum
from .facts import Fact, Form, bearing_on, distance, forms, is_near
from .hypotheses import Hypothesis, usual_hypotheses
from .names import Independence
from .questions import Question, Relation, Typed, attempt
from .slips import Edit, edits
from .terms import ONE, ZERO, Term, free_keys, has, is_alike, subterms
from .usage import Usage

_MOST_FORMS, _MOST_GIVEN, _MOST_HYPOTHESES, _MOST_EDITS = 6, 4, 24, 150
_LIKELY_EDITS = 8  # these are tried with every rewriting of the step
_PROOF_SECONDS, _EDIT_SECONDS = 0.4, 1.0


@dataclass(frozen=True)
class Verdict:
    finding: Finding
    used: tuple[Fact, ...] = ()
    reading: str = ""


@dataclass(frozen=True)
class Background:
    """What a step may rest on. `older` facts can only excuse it."""

    usage: Usage
    independence: Independence
    facts: Sequence[Fact] = ()
    older: Sequence[Fact] = ()
    stale: frozenset[Fact] = frozenset()  # formulas from another scope, which convict no step
    cited: Sequence[str] = ()
    variables: Sequence[Term] = ()  # in which sides may be proportional

    def question(self, claim: Relation, given: Sequence[Relation] = ()) -> Question:
        return Question(as_equation(claim, self.variables), self.usage, self.independence, given)


def ok(used: Sequence[Fact] = ()) -> Verdict:
    return Verdict(Finding("ok"), tuple(used))


class Step:
    """One relation, under one reading."""

    def __init__(self, claim: Relation, background: Background) -> None:
        whole = (
            Fact(Relation(each, "=", ONE), "a density totals 1", is_property=True)
            for each in dict.fromkeys(totals(*claim[::2]))
        )
        self.claim, self.background = claim, replace(background, facts=[*background.facts, *whole])
        self.is_equation = claim.sign in ("=", "propto")
        self.plain = background.question(claim)

    @cached_property
    def forms(self) -> list[Form]:
        """The step itself and its rewritings, the most promising first."""
        start = Form(self.claim)
        meant = [
            Fact(Relation(old, "=", new), why, is_general=False, is_convention=True)
            for old, new, why in meanings(*self.claim[::2])
        ]
        found = forms(self.claim, [*self.background.facts, *meant], self.background.cited)
        found = [form for form in found if distance(form.claim) <= distance(self.claim)][:_MOST_FORMS]
        return sorted([start, *found], key=lambda form: round(form.rank, 1))

    def _given(self, form: Form, facts: Sequence[Fact]) -> list[Fact]:
        is_equation = self.is_equation
        found = [
            fact
            for fact in bearing_on(form, facts)
            if fact.relation.sign == "=" or not is_equation or _is_a_sign(fact)
        ]
        return sorted(found, key=lambda fact: fact.relation.left.op == "name" and fact.relation.sign == "=")[
            :_MOST_GIVEN
        ]

    def _question(self, form: Form, given: Sequence[Fact] = (), more: Sequence[Relation] = ()) -> Question:
        if not (form.rules or given or more) and form.claim == self.claim:
            return self.plain
        return self.background.question(form.claim, [*(fact.relation for fact in given), *more])

    def _ways(self, facts: Sequence[Fact]) -> Iterator[tuple[Form, list[Fact]]]:
        yield from ((form, []) for form in self.forms)
        for form in dict.fromkeys([self.forms[0], Form(self.claim)]):
            given = self._given(form, facts) if distance(form.claim) < 4 else []
            yield from [(form, given)] if given else ()
            yield from ((form, [fact]) for fact in given[:2] if len(given) > 1)

    def quick_proof(self) -> Verdict | None:
        return (
            ok()
            if (is_alike(self.claim.left, self.claim.right) and "=" in self.claim.sign)
            or self.plain.is_proved()
            else None
        )

    def proof(self) -> Verdict | None:
        end = deadline(seconds_of(_PROOF_SECONDS))
        for form, given in takewhile(lambda _: processor_time() < end, self._ways(self.background.facts)):
            is_new = bool(form.rules or given)
            is_same = form.claim.sign == "=" and is_alike(form.claim.left, form.claim.right)
            if is_new and (
                is_same
                or (
                    (distance(form.claim) < 3 or form is self.forms[0] or given)
                    and self._question(form, given).is_proved()
                )
            ):
                return ok([*form.used, *given])
        if found := self.by_objectives():
            return found
        for form in self.forms[:2]:
            given = self._given(form, self.background.facts) if not self.is_equation else []
            question = self._question(form, given)
            is_close = distance(form.claim) <= (
                3
                if not self.is_equation or has(Term("list", None, form.claim[::2]), "integral", "over")
                else 1
            )
            typed = self._typed(question) if is_close and (form is self.forms[0] or not form.rules) else None
            if (
                typed is None
                or typed.is_refuted
                or (
                    self.is_equation
                    and not typed.trials
                    and not has(Term("list", None, form.claim[::2]), "integral", "over")
                )
            ):
                continue
            if question.is_proved(is_quick=False):
                return ok([*form.used, *given])
            if typed.is_tested:
                return Verdict(Finding("ok", evidence="tested"), form.used)
        return None

    def by_objectives(self) -> Verdict | None:
        """That the factor between two objectives is positive is only seen in instances."""
        for form in self.forms[:2]:
            for is_affine, is_increasing in same_optimum(form.claim):
                typed = self._typed(self.background.question(is_increasing))
                if (
                    typed
                    and typed.trials
                    and not typed.is_refuted
                    and self.background.question(is_affine).is_proved()
                ):
                    return Verdict(Finding("ok", evidence="tested"), form.used)
        return None

    @staticmethod
    def _typed(question: Question) -> Typed | None:
        return attempt(0.3, lambda: question.likeliest)

    def rounding(self, figure: WrittenNumber) -> Verdict | None:
        """The verdict on a figure that is the left side rounded, once the facts have made that a number."""
        for form in (form for form in self.forms if not form.keys):
            typed = self._typed(self._question(form))
            if (
                typed
                and (gap := typed.claim.lhs - typed.claim.rhs).is_number
                and slack_of(figure, "=").reaches(gap, gap)
            ):
                return Verdict(Finding("rounded", f"the left side is {shown(typed.claim.lhs)}"), form.used)
        return None

    # A step that is not proved.

    def is_excused(self) -> bool:
        """Whether another typing, or a fact that is out of scope, makes it true."""
        if attempt(1, self.plain.is_proved_otherwise):
            return True
        older = self.background.older
        wider = replace(self.background, facts=[*older, *self.background.facts], older=())
        return bool(older) and Step(self.claim, wider).proof() is not None

    @cached_property
    def suspects(self) -> list[tuple[Form, Typed]]:
        """The forms that are close to an identity, and that an instance refutes."""
        is_decided = self.claim.sign == "=" or (self.is_equation and self.background.variables)
        current = (form for form in self.forms if self.background.stale.isdisjoint(form.used))
        near = [form for form in current if is_decided and is_near(form.claim)]
        typings = (
            (form, self._typed(self._question(form)))
            for form in dict.fromkeys([*near[:2], *(f for f in near if not f.rules)])
        )
        return [
            (form, typed)
            for form, typed in typings
            if typed and not typed.is_conventional and typed.is_refuted
        ]

    def counterexample(self, form: Form) -> str:
        """One that meets the facts on its names, older ones too: all at once, or each that can be met."""
        facts = [
            fact
            for fact in bearing_on(form, [*self.background.older, *self.background.facts])
            if not fact.is_derived
        ]
        shown = self._typed(self._question(form))
        for given in [facts[:_MOST_GIVEN], *([fact] for fact in facts if len(facts) > 1)]:
            typed = self._typed(self._question(form, given))
            if (verdict := typed and typed.fails_throughout()) is False:
                return ""
            if typed and verdict and len(given) == len(facts):
                return typed.counterexample()
        return shown.counterexample() if shown and shown.fails_throughout() is not False else ""

    def needs(self) -> str:
        """A usual hypothesis under which it holds, and which removes no term that the author kept."""
        form, typed = self.suspects[0]
        given = [fact.relation for fact in self._given(form, self.background.facts) if fact.is_property]
        for hypothesis in islice(usual_hypotheses(typed), _MOST_HYPOTHESES):
            if self._holds_under(hypothesis, form.claim, given):
                zeros = (
                    Relation(part, "=", ZERO) for part in (*_summands(form.claim.right), form.claim.right)
                )
                removed = (zero for zero in zeros if self._holds_under(hypothesis, zero, given))
                if all(self.background.question(zero, given).is_proved() for zero in removed):
                    return hypothesis.words
        return ""

    def _holds_under(self, hypothesis: Hypothesis, claim: Relation, given: Sequence[Relation]) -> bool:
        background = replace(
            self.background, independence=hypothesis.independence or self.background.independence
        )
        return background.question(claim, [*given, *hypothesis.given]).is_proved()

    def mending(
        self, is_right: bool, kinds: Collection[str], nearby: Sequence[Term | None]
    ) -> tuple[Edit, Form] | None:
        """A small edit of one side, after which the step is proved. `nearby` sides equal it too."""
        left, sign, right = self.claim
        side, other = (right, left) if is_right else (left, right)
        end = deadline(seconds_of(_EDIT_SECONDS))
        suspects = [form for form, _ in self.suspects] or [Form(self.claim)]
        every = dict.fromkeys(
            [*suspects, *(f for f in self.forms if self.background.stale.isdisjoint(f.used))]
        )
        given = {
            form: [f for f in self._given(form, self.background.facts) if f.is_property] for form in every
        }
        has_calculus = (has(left, "integral", "over") or has(right, "integral", "over")) and not has(
            side, "query"
        )
        options = (
            edit for edit in edits(side, other, *filter(None, nearby)) if edit.kind in kinds or not kinds
        )
        for count, edit in enumerate(islice(options, _MOST_EDITS)):
            mended = edit.applied(side)
            is_quick = not (has_calculus and (count < 2 or edit.kind == "limit") and count < _LIKELY_EDITS)
            for form in every if count < _LIKELY_EDITS else suspects[:2]:
                new = form.of(Relation(left, sign, mended) if is_right else Relation(mended, sign, right))
                if distance(new.claim) <= distance(form.claim) and self._question(new, given[form]).is_proved(
                    is_quick
                ):
                    return edit, form
            if processor_time() > end:
                break
        return None

    def is_closed(self) -> bool:
        """Whether both sides are explicit formulas in the same names, so that nothing can be assumed."""
        return any(
            typed.is_exact
            and not form.rules
            and free_keys(form.claim.left) == free_keys(form.claim.right)
            and not any(has(side, "call", "query") or _has_decimals(side) for side in form.claim[::2])
            and not any(p.label == "binomial" and p.args[0].op == "number" for p in subterms(form.claim.left))
            and not any(shape for shape in typed.typing.shapes.values())
            and not any(key.tag.count("#") or key.accent for key in form.keys)
            for form, typed in self.suspects
        )


def _is_a_sign(fact: Fact) -> bool:
    return fact.relation.left.op == "number" or fact.relation.right.op == "number"


def _has_decimals(side: Term) -> bool:
    return any(part.op == "number" and part.label.denominator > 4 for part in subterms(side))


def _summands(side: Term) -> list[Term]:
    return list(
        dict.fromkeys(
            arg
            for part in subterms(side)
            if part.op == "add"
            for arg in part.args
            if has(arg, "query", "over", "integral")
        )
    )[:8]
