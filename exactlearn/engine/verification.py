"""Rechecks a derivation: each step by its own rule's check, and that the steps meet."""

from collections.abc import Iterator
from itertools import pairwise

from sympy import Derivative, S, Subs

from exactlearn.errors import InvalidModel, Undefined
from exactlearn.model.branching import public_form
from exactlearn.model.context import Context
from exactlearn.model.derivation import Derivation, Step, composed
from exactlearn.model.node import Noun
from exactlearn.model.queries import Expectation, Probability
from exactlearn.model.reading import is_event

from .calculus.sites import BINDING
from .guard import guarded
from .rules.base import Move
from .rules.conditioning import knowns
from .rules.enumeration import ConditionalTable
from .rules.substitution import is_evaluated, outermost
from .rules.tables import is_small
from .search import Search
from .validity import require_valid

_LATE_CONDITIONS = 4
_IMPLIED: dict[str | None, tuple[str, ...]] = {
    "=": ("==", "<=", ">="),
    "<=": ("<=",),
    ">=": (">=",),
    "<": ("<", "<=", "!="),
    ">": (">", ">=", "!="),
}


@guarded
def verify(derivation: Derivation) -> bool:
    """Raises `TooLarge`, rather than guess, if a step is beyond the plain means of checking it."""
    context = Context(derivation.conditions)
    needed = Search(Context())
    try:
        require_valid(derivation.query, needed)
        granted = all(map(context.grants, needed.context.conditions))
        finished = is_event(derivation.query) or (
            derivation.relation == "=" and is_evaluated(derivation.value)
        )
        return granted and finished and _Audit(context).chain_holds(derivation)
    except (InvalidModel, Undefined):
        return False


def _ends_meet(derivation: Derivation) -> bool:
    query, steps = derivation.query, derivation.steps
    first, last = (steps[0].left, steps[-1].right) if steps else (query, query)
    relation = composed(step.relation for step in steps)
    if not derivation.runs_between_sides:
        return relation is not None and first == query and derivation.value in (last, public_form(last))
    claims = (claim for claim in (query, query.reversed) if claim.args == (first, last))
    return derivation.value is S.true and any(claim.rel_op in _IMPLIED.get(relation, ()) for claim in claims)


class _Audit:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.passed: set[Derivation] = set()

    def chain_holds(self, derivation: Derivation) -> bool:
        if derivation in self.passed:
            return True
        steps = derivation.steps
        holds = (
            _ends_meet(derivation)
            and all(one.right == following.left for one, following in pairwise(steps))
            and all(map(self.step_holds, steps))
            and self.enumeration_agrees(derivation)
        )
        if holds:
            self.passed.add(derivation)
        return bool(holds)

    def enumeration_agrees(self, derivation: Derivation) -> bool:
        """A theorem is checked by applying it again, so a small question is also answered without any."""
        question = derivation.query
        if not isinstance(question, (Expectation, Probability)) or not derivation.value.is_Rational:
            return True
        if (
            derivation.relation != "="
            or question.free_symbols
            or knowns(question)
            or outermost(question, (Noun, Derivative, Subs, *BINDING))
            or not is_small(question)
        ):
            return True
        return ConditionalTable().check(
            Step(question, "=", derivation.value, ConditionalTable()), self.context
        )

    def step_holds(self, step: Step) -> bool:
        return (
            step.relation in step.rule.relations
            and (step.rule.uses_inequalities or all(premise.relation == "=" for premise in step.premises))
            and all(map(self.context.grants, step.hypotheses))
            and all(map(verify if step.rule.has_cases else self.chain_holds, step.premises))
            and any(step.rule.check(step, context) for context in self._contexts(step))
        )

    def _contexts(self, step: Step) -> Iterator[Context]:
        """The conditions, then fewer: a step may have been taken before the later ones were known."""
        yield self.context
        # A value that holds under fewer conditions holds under all. A counterexample need not.
        conditions = self.context.conditions if isinstance(step.rule, Move) else ()
        for count in range(len(conditions) - 1, max(len(conditions) - _LATE_CONDITIONS, 0) - 1, -1):
            yield Context([*conditions[:count], *self.context.facts])
