"""One relation under one reading, with the forms that the facts and the usual conventions give it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

from .conventions import covariances, meanings, moments, spellings
from .densities import totals
from .equivalences import as_equation, is_up_to_a_constant
from .facts import Fact, Rule
from .independences import without_parameters
from .questions import Question
from .rewriting import Form, bearing_on, distance, forms
from .roles import Independence
from .sayings import Simplification
from .simplifications import UNTAGGED, simplifications
from .terms import ONE, Relation, Term, free_keys, symmetric
from .usage import Usage
from .writing import written

MOST_GIVEN = 4
_MOST_FORMS, _MOST_ESTIMATES = 6, 24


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
        for each in moments(*claim.sides, background.words)
        if each.left not in claim.sides and stated.isdisjoint([*each.sides, *each.right.args[:1]])
    ]
    facts = [*background.facts, *(Fact(*each, is_property=True) for each in known), *usual]
    return replace(background, facts=facts, stale=background.stale.union(usual))


def _one_each(rules: Sequence[Rule]) -> list[Rule]:
    return list({rule.pattern: rule for rule in reversed(rules)}.values())[::-1]


class StepForms:
    def __init__(self, claim: Relation, background: Background) -> None:
        self.claim, self.background = claim, _with_conventions(claim, background)
        self.is_equation = claim.sign in ("=", "propto")
        self._questions: dict[tuple[Relation, ...], Question] = {}
        self.untagged = Form(claim).then(UNTAGGED)
        self.plain = self.question(Form(claim))

    def meanings_in(self, claim: Relation) -> list[Rule]:
        usage = self.background.usage
        return [
            rule
            for old, new, why in meanings(*claim.sides, self.background.words, usage)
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
        found = forms(starts, [*rules, *changes, *spellings(self.claim, self.background.variables), *stated])
        near = [form for form in found if form.rules and distance(form.claim) <= distance(self.claim) + 1]
        return [form for place, form in enumerate(near) if place < _MOST_ESTIMATES or form in starts]

    def _hides_a_variable(self, rule: Rule) -> bool:
        """What is left would pass for a constant."""
        if not (self.background.variables and is_up_to_a_constant(self.claim)):
            return False
        lost = {key.stem for key in free_keys(rule.pattern)} - {key.stem for key in free_keys(rule.value)}
        return any(each.label.stem in lost for each in self.background.variables)

    @cached_property
    def simplifications(self) -> list[Simplification]:
        return list(simplifications(self.untagged.claim, self.background.words, self.background.usage))

    @cached_property
    def rewritings(self) -> list[Form]:
        said = [each.rule for each in self.simplifications if each.is_said]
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
