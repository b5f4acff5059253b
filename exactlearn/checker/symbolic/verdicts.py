"""The verdict on one symbolic step: a proof from the facts, else a missing hypothesis, else a slip."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, takewhile

from exactlearn.limits.budget import seconds_of
from exactlearn.limits.clock import deadline, processor_time

from ..findings import Finding
from ..formulas import WrittenNumber
from ..judging.numeric import shown, slack_of
from .conventions import meanings, totals
from .facts import Fact, Form, bearing_on, distance, forms
from .hypotheses import Hypothesis, usual_hypotheses
from .names import Independence
from .questions import Question, Relation, Typed, attempt
from .slips import Edit, edits
from .terms import ONE, ZERO, Term, free_keys, fresh, has, is_alike, substituted, subterms, term
from .usage import Usage

_MOST_FORMS, _MOST_GIVEN, _MOST_HYPOTHESES, _MOST_EDITS = 6, 4, 24, 150
_PROOF_SECONDS, _EDIT_SECONDS = 0.5, 1.5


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
        """Sides are proportional in a variable if their ratio is the same at two of its values."""
        left, sign, right = claim
        if sign == "propto":
            other = {
                x: fresh(x._replace(label=x.label._replace(accent="check")), left, right)
                for x in self.variables
            }
            products = (term("multiply", a, substituted(b, other)) for a, b in ((left, right), (right, left)))
            claim = Relation(next(products), "=", next(products)) if other else Relation(left, "=", right)
        return Question(claim, self.usage, self.independence, given)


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
        for form in self.forms[:2]:
            given = self._given(form, self.background.facts) if not self.is_equation else []
            question = self._question(form, given)
            is_near = distance(form.claim) <= (
                3
                if not self.is_equation or has(Term("list", None, form.claim[::2]), "integral", "over")
                else 1
            )
            typed = self._typed(question) if is_near and (form is self.forms[0] or not form.rules) else None
            if typed is None or typed.is_refuted:
                continue
            if question.is_proved(is_quick=False):
                return ok([*form.used, *given])
            if typed.is_tested:
                return Verdict(Finding("ok", evidence="tested"), form.used)
        return None

    @staticmethod
    def _typed(question: Question) -> Typed | None:
        return attempt(0.3, lambda: question.likeliest[0])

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
        if attempt(1, lambda: any(typed.is_proved() for typed in self.plain.others())):
            return True
        older = self.background.older
        wider = replace(self.background, facts=[*older, *self.background.facts], older=())
        return bool(older) and Step(self.claim, wider).proof() is not None

    @cached_property
    def suspects(self) -> list[tuple[Form, Typed]]:
        """The forms that are close to an identity, and that an instance refutes."""
        found: list[tuple[Form, Typed]] = []
        for form in (
            self.forms[:3]
            if self.is_equation and (self.claim.sign == "=" or self.background.variables)
            else ()
        ):
            if distance(form.claim) > 1 or (found and distance(form.claim) > distance(found[0][0].claim)):
                break
            if not self.background.stale.isdisjoint(form.used):
                continue
            typed = self._typed(self._question(form))
            if typed is not None and not typed.is_conventional and typed.is_refuted:
                found.append((form, typed))
        return found

    def counterexample(self, form: Form) -> str:
        """One that meets every fact on its names, the older ones too; or else nothing."""
        given = bearing_on(form, [*self.background.older, *self.background.facts])
        typed = self._typed(self._question(form, given)) if len(given) <= _MOST_GIVEN else None
        return typed.counterexample() if typed is not None and typed.fails_throughout() else ""

    def needs(self) -> str:
        """A usual hypothesis under which it holds, and which removes no term that the author kept."""
        form, typed = self.suspects[0]
        given = [fact.relation for fact in self._given(form, self.background.facts) if fact.is_property]
        for hypothesis in islice(usual_hypotheses(typed), _MOST_HYPOTHESES):
            if self._holds_under(hypothesis, form.claim, given):
                zeros = (Relation(part, "=", ZERO) for part in _summands(form.claim.right))
                removed = (zero for zero in zeros if self._holds_under(hypothesis, zero, given))
                if all(self.background.question(zero, given).is_proved() for zero in removed):
                    return hypothesis.words
        return ""

    def _holds_under(self, hypothesis: Hypothesis, claim: Relation, given: Sequence[Relation]) -> bool:
        background = replace(
            self.background, independence=hypothesis.independence or self.background.independence
        )
        return background.question(claim, [*given, *hypothesis.given]).is_proved()

    def mending(self, is_right: bool) -> tuple[Edit, Form] | None:
        """A small edit of one side, after which the step is proved."""
        left, sign, right = self.claim
        side, other = (right, left) if is_right else (left, right)
        end = deadline(seconds_of(_EDIT_SECONDS))
        tried = [
            (form, [f for f in self._given(form, self.background.facts) if f.is_property])
            for form, _ in self.suspects[:2]
        ]
        for edit in islice(edits(side, other), _MOST_EDITS):
            mended = edit.applied(side)
            for form, given in tried:
                new = form.of(Relation(left, sign, mended) if is_right else Relation(mended, sign, right))
                if distance(new.claim) == 0 and self._question(new, given).is_proved():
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
            and not any(shape for shape in typed.typing.shapes.values())
            and not any(key.tag.count("#") or key.accent for key in form.keys)
            for form, typed in self.suspects[:1]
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
