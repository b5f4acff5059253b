"""Applies the identities until only expectations that no rule can take apart are left."""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Basic

from exactlearn.engine.integrability import Integrability
from exactlearn.engine.search import Search
from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.model.function_classes import MemberValue
from exactlearn.model.likeness import same
from exactlearn.model.queries import Binder
from exactlearn.model.samples import Sample

from . import identities
from .questions import average, is_known, opened_average, parents_of, parts

_TAKING_APART = (
    identities.GivenEvent,
    identities.DropIndependent,
    identities.Tower,
    identities.SpreadOut,
    identities.Linearity,
    identities.SameLaw,
)
_LAST = (identities.ByCases, identities.Independence, identities.PutBackKnown, identities.ForAnyNumbers)
_MOST_STEPS = 60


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
