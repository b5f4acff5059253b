"""The one protocol of rules. A rule is written once, and that serves both to take a step and to check it.

An equation gives `rewrite`. A deduction gives `needs`. A computation that can be checked by other means
overrides `check`, and names those means in `checked_by`. Its docstring is its formula.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar

from sympy import Basic, S

from exactlearn.errors import NoClosedForm
from exactlearn.model.context import Context
from exactlearn.model.working import Aside, Working

from .derivation import Derivation, Step
from .normal_form import agree

if TYPE_CHECKING:
    from exactlearn.engine.search import Search


class Workspace:
    """What a rule may use, and what it adds to its step."""

    def __init__(self, context: Context, derive: Callable[[Basic], Derivation]) -> None:
        self.context, self.derive = context, derive
        self.premises: dict[Basic, Derivation] = {}
        self.asides: list[Aside] = []
        self.required: list[Basic] = []  # for the quantity to exist
        self.restrictions: list[Basic] = []  # for the rule's formula alone

    @classmethod
    def given(cls, context: Context, premises: Iterable[Derivation] = ()) -> Workspace:
        """One that has no answers but these, and leaves the context as it is."""
        known = {premise.query: premise for premise in premises}

        def derive(query: Basic) -> Derivation:
            if query not in known:
                raise NoClosedForm(f"the step does not show {query}")
            return known[query]

        return cls(copy(context), derive)

    def ask(self, query: Basic) -> Any:
        """The value of a smaller question, which becomes a premise."""
        self.premises[query] = self.derive(query)
        return self.premises[query].value


class Rule:
    """Why a step holds."""

    reason: ClassVar[str]
    applies_to: ClassVar[Any] = Basic  # the kinds of left side on which the search tries it
    tidies: ClassVar[bool] = False  # whether its right side is already in the form of an answer
    is_final: ClassVar[bool] = False  # whether no further rule is to be tried on its right side
    relations: ClassVar[tuple[str, ...]] = ("=",)  # those that its steps may have
    concludes: ClassVar[Basic] = S.true  # of a claim whose needs are met
    uses_inequalities: ClassVar[bool] = False  # whether a premise may be a chain of inequalities
    has_cases: ClassVar[bool] = False  # whether each premise has conditions of its own, which `check` judges
    checked_by: ClassVar[str] = "theorem"  # unless `check` works by other means than the search did

    @classmethod
    def rewrite(cls, expr: Any, work: Workspace) -> Basic | None:
        """The right side, or None if the rule's hypotheses do not hold."""
        return None

    def needs(self, claim: Basic, context: Context) -> Iterable[Sequence[Basic]]:
        """Lists of claims. The rule settles the claim if all those in one list are assumed or proved."""
        return ()

    @classmethod
    def right_side(cls, expr: Basic) -> Any:
        """That of a rule which needs no conditions and no premises."""
        return cls.rewrite(expr, Workspace.given(Context()))

    @classmethod
    def attempt(cls, expr: Any, search: Search) -> Step | None:
        if (right := cls.rewrite(expr, work := Workspace(search.context, search.derive))) is None:
            return None
        for condition in work.required:
            search.context.require(condition)
        for condition in work.restrictions:
            search.context.restrict(condition)
        hypotheses, premises = (*work.required, *work.restrictions), tuple(work.premises.values())
        return Step(expr, "=", right, cls(), hypotheses, premises, asides=tuple(work.asides))

    def check(self, step: Step, context: Context) -> bool:
        """Whether the step follows from its premises, judged without trusting the search."""
        if step.right is self.concludes and any(
            all((need in step.hypotheses and context.grants(need)) or step.proves(need) for need in way)
            for way in self.needs(step.left, context)
        ):
            return True
        work = Workspace.given(context, step.premises)
        try:
            right = self.rewrite(step.left, work) if isinstance(step.left, self.applies_to) else None
        except NoClosedForm:
            return False
        is_granted = all(map(context.grants, (*work.required, *work.restrictions)))
        return right is not None and is_granted and agree(right, step.right, context)

    def evidence(self, step: Step) -> str:
        return self.checked_by

    def explain(self, step: Step) -> str:
        """The few words that stand beside the step."""
        return self.reason

    def working(self, step: Step) -> Working:
        """What a lecturer would write between the step's two sides. Built only when it is shown."""
        return Working(before=step.asides)
