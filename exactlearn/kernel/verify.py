"""Rechecks a derivation: that its steps meet, that each holds by its rule, and that other means agree."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

from sympy import Basic, S

from exactlearn import decide
from exactlearn.errors import InvalidModel, Undefined
from exactlearn.model.branching import public_form
from exactlearn.model.context import Context
from exactlearn.model.reading import is_event
from exactlearn.model.structure import is_evaluated

from .derivation import Derivation, Step, composed
from .trusted import is_trusted

_IMPLIED: dict[str | None, tuple[str, ...]] = {
    "=": ("==", "<=", ">="),
    "<=": ("<=",),
    ">=": (">=",),
    "<": ("<", "<=", "!="),
    ">": (">", ">=", "!="),
}


class Opinion(NamedTuple):
    """A check of a step by means that do not use its rule."""

    agrees: bool
    kind: str
    is_close: bool = False  # whether it would have seen an error of a few parts in 1,000


Validity = Callable[[Basic], Iterable[Basic]]  # the conditions under which a query's model makes sense
SecondOpinion = Callable[[Step, Basic, Context], list[Opinion]]  # on a step and the end of its chain


def audit(derivation: Derivation, validity: Validity, second_opinion: SecondOpinion) -> frozenset[str] | None:
    """The kinds of check that it passed, or None if it failed one.

    A second opinion can only take a pass away, so it need not be trusted.
    """
    auditor = _Auditor(validity, second_opinion)
    try:
        is_consistent = decide.satisfiable(Context(derivation.conditions).conditions) is not False
        return frozenset(auditor.kinds) if is_consistent and auditor.holds(derivation, False) else None
    except (InvalidModel, Undefined):
        return None


def _ends_meet(derivation: Derivation) -> bool:
    query, steps = derivation.query, derivation.steps
    first, last = (steps[0].left, steps[-1].right) if steps else (query, query)
    relation = composed(step.relation for step in steps)
    if not derivation.runs_between_sides:
        return relation is not None and first == query and derivation.value in (last, public_form(last))
    claims = (claim for claim in (query, query.reversed) if claim.args == (first, last))
    return derivation.value is S.true and any(claim.rel_op in _IMPLIED.get(relation, ()) for claim in claims)


@dataclass
class _Auditor:
    """A theorem `is_covered` once a second opinion has closely confirmed a value that rests on it."""

    validity: Validity
    second_opinion: SecondOpinion
    context: Context = field(default_factory=Context)
    passed: set[Derivation] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)

    def holds(self, derivation: Derivation, is_covered: bool) -> bool:
        """Under its own conditions."""
        context = Context(derivation.conditions)
        is_finished = derivation.relation == "=" and is_evaluated(derivation.value)
        return (
            all(map(context.grants, self.validity(derivation.query)))
            and (is_finished or is_event(derivation.query))
            and replace(self, context=context, passed=set()).chain_holds(derivation, is_covered)
        )

    def chain_holds(self, derivation: Derivation, is_covered: bool) -> bool:
        if derivation in self.passed:
            return True
        steps = derivation.steps
        if not _ends_meet(derivation) or any(one.right != other.left for one, other in pairwise(steps)):
            return False
        is_value = derivation.relation == "=" and not is_event(derivation.query)
        for step in steps:
            if not self.step_holds(step):
                return False
            kind = step.rule.evidence(step)
            is_wanted = kind == "theorem" and is_value and not is_covered
            if opinions := self.second_opinion(step, steps[-1].right, self.context) if is_wanted else []:
                if not all(opinion.agrees for opinion in opinions):
                    return False
                self.kinds.update(opinion.kind for opinion in opinions)
                is_covered = all(opinion.is_close for opinion in opinions)
            elif kind != "theorem" or not is_covered:
                self.kinds.add(kind)
            check = self.holds if step.rule.has_cases else self.chain_holds
            if not all(check(premise, is_covered) for premise in step.premises):
                return False
        self.passed.add(derivation)
        return True

    def step_holds(self, step: Step) -> bool:
        return (
            is_trusted(step.rule)
            and step.relation in step.rule.relations
            and (step.rule.uses_inequalities or all(premise.relation == "=" for premise in step.premises))
            and all(map(self.context.grants, step.hypotheses))
            and all(map(self.context.grants, step.conditions or ()))
            and step.rule.check(step, self._context_of(step))
        )

    def _context_of(self, step: Step) -> Context:
        # What holds under fewer conditions holds under all. A counterexample need not.
        if step.conditions in (None, self.context.conditions) or step.right is S.false:
            return self.context
        return Context([*(step.conditions or ()), *self.context.facts])
