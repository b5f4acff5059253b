"""The Dirichlet posterior, after multinomial counts or draws of a category."""

from __future__ import annotations

from sympy import Add, And, Basic, Contains, Eq, Expr, Integer, Or, S, Tuple

from exactlearn.errors import NoClosedForm
from exactlearn.model.branching import Indicator
from exactlearn.model.context import Context
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.joint import Dirichlet
from exactlearn.model.laws.multinomial import Multinomial
from exactlearn.model.queries import Binder, Known
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Substitution, depth_of, sources
from exactlearn.model.variables import RandomVariable, Seal

from ...finite.tabulate import count_of
from ..conditioning import impossible
from ..reduction import FreshVariables, restated
from .family import JointRule, holds
from .forms import conditions_of, is_twin
from .shares import divided


def _priors(question: Binder) -> list[Seal]:
    return [s for s in divided(question) if isinstance(s.law, Dirichlet) and not question.random_in(s.law)]


def _redrawn(
    question: Binder, prior: Seal, totals: dict[RandomVariable, Expr], trials: Expr
) -> dict[Basic, Basic]:
    """A share that is not asked about takes the remaining trials, so that random counts visibly add up."""
    if spare := [share for share in prior.variables if not question.body.has(share)]:
        totals = totals | {
            spare[-1]: totals[spare[-1]] + Add(*prior.law.args[0], trials) - Add(*totals.values())
        }
    posterior = FreshVariables(question, [prior]).draw(Dirichlet.make(Tuple(*totals.values())), *prior.names)
    return dict(zip(prior.variables, posterior, strict=True))


class DirichletPosterior(JointRule):
    reason = "the counts add to the concentrations of a Dirichlet prior"

    @classmethod
    def rewrite(cls, expr: Binder, context: Context, needs: list[Basic]) -> Basic | None:
        items = conditions_of(expr)
        seen: dict[Basic, Basic] = {}
        for item in items:
            if isinstance(item, (Known, Eq)) and not expr.random_in(item.args[1]):
                seen.setdefault(item.args[0], item)
        for prior in _priors(expr):
            totals = dict(zip(prior.variables, prior.law.args[0], strict=True))
            values: dict[Basic, Basic] = {}
            trials = S.Zero
            for child in (s for s in expr.bound if isinstance(s, Seal) and prior in s.parents):
                if (found := cls._counts(expr, child, prior, seen)) is None:
                    continue
                point, counts, possible = found
                trials += child.law.args[0] if isinstance(child.law, Multinomial) else 1
                if not all(is_twin(seen[v]) for v in child.variables if v in seen):
                    needs += cls._required(expr, possible, context)
                values.update(zip(child.variables, point, strict=True))
                for share, count in counts:
                    totals[share] += count
            if values:
                used = {seen[variable] for variable in values if variable in seen}
                replace = Substitution(values | _redrawn(expr, prior, totals, trials))
                return restated(expr, replace, (item for item in items if item not in used))
        return None

    @staticmethod
    def _counts(
        question: Binder, child: Seal, prior: Seal, seen: dict[Basic, Basic]
    ) -> tuple[list[Expr], list[tuple[Basic, Expr]], Basic] | None:
        """The observed value of a draw, how often it shows each share, and when it can occur."""
        law, point = child.law, [seen[v].args[1] if v in seen else None for v in child.variables]
        if not isinstance(law, (Multinomial, Finite)) or question.random_in(law.args[0]):
            return None
        if not set(law.args[1]) <= set(prior.variables):
            return None
        if isinstance(law, Multinomial) and sum(k is None for k in point) <= 1:
            rest = law.args[0] - Add(*(k for k in point if k is not None))
            point = [rest if k is None else k for k in point]
            possible = And(law.support(point), *(Contains(k, S.Integers) for k in point))
            return point, list(zip(law.args[1], point, strict=True)), possible
        if isinstance(law, Multinomial) or len(point) > 1 or point[0] is None:
            return None
        if not all(value.is_number for value in law.args[0]):
            return None
        events = [Eq(point[0], value) for value in law.args[0]]
        return point, list(zip(law.args[1], map(Indicator.assemble, events), strict=True)), Or(*events)

    @staticmethod
    def _required(question: Binder, possible: Basic, context: Context) -> list[Basic]:
        if holds(possible, context):
            return []
        if sources(possible):
            raise NoClosedForm(f"cannot show that what is given in {question} can occur: give numbers")
        if context.truth(possible) is False:
            raise impossible(question)
        return list(And.make_args(possible))


class SamplePosterior(JointRule):
    """The same for a whole sample of categories, whose counts are random."""

    reason = DirichletPosterior.reason

    @classmethod
    def rewrite(cls, expr: Binder, context: Context, needs: list[Basic]) -> Basic | None:
        known = next((c for c in expr.given if is_twin(c) and isinstance(c.bound, Sample)), None)
        if known is None or len(known.bound.templates) > 1 or len(known.bound.parents) != 1:
            return None
        (prior,), law = known.bound.parents, known.bound.templates[0].source.law
        others = [item for item in expr.given if item is not known]
        if prior not in _priors(expr) or known.bound in expr.random_in(expr.body, *others):
            return None
        if not (isinstance(law, Finite) and set(law.args[1]) <= set(prior.variables)):
            return None
        if not all(value.is_number for value in law.args[0]):
            return None
        totals = dict(zip(prior.variables, prior.law.args[0], strict=True))
        for value, share in law.table():
            totals[share] += count_of(known.value, Integer(1 + depth_of(expr)), Tuple(value))
        return restated(expr, Substitution(_redrawn(expr, prior, totals, known.bound.n)), others)
