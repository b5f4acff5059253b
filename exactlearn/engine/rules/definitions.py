"""Rules that say what a noun means."""

from __future__ import annotations

from sympy import And, Basic, Eq, Tuple

from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.distribution import LawFunction
from exactlearn.model.named import Computed, Defined, Searched
from exactlearn.model.queries import Binder, Covariance, Expectation, Law, Variance
from exactlearn.model.scope import ancestry, sources, substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.structure import all_listable
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.model.working import Working

from ..finite.program import occurrences


class _InOwnWords(Rule):
    def explain(self, step: Step) -> str:
        return step.left.meaning

    def working(self, step: Step) -> Working:
        return step.left.working(step.right)

    def check(self, step: Step, context: Context) -> bool:
        return isinstance(step.left, self.applies_to) and step.left.check(step.right, context)

    def evidence(self, step: Step) -> str:
        return step.left.checked_by


class Definition(_InOwnWords):
    """A name = the expression that it was defined as."""

    applies_to = Defined

    @classmethod
    def rewrite(cls, expr: Defined, work: Workspace) -> Basic:
        return expr.definition


class CovarianceByMoments(Rule):
    """Cov(X, Y) = E[XY] - E[X] E[Y]"""

    applies_to = (Variance, Covariance)
    reason = "the mean of the product less the product of the means"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic:
        first, second = expr.body if isinstance(expr, Covariance) else (expr.body, expr.body)
        return expr.ask(Expectation, first * second) - expr.ask(Expectation, first) * expr.ask(
            Expectation, second
        )

    def explain(self, step: Step) -> str:
        return "the mean square less the squared mean" if isinstance(step.left, Variance) else self.reason


class LawFormula(Rule):
    """pmf, pdf, cdf, mgf or quantile at x = the law's own formula at x."""

    applies_to = LawFunction

    @classmethod
    def rewrite(cls, expr: LawFunction, work: Workspace) -> Basic | None:
        return expr.formula()

    def explain(self, step: Step) -> str:
        return step.left.meaning


class OwnLaw(Rule):
    """Law(X) = L, for X ~ L."""

    applies_to = Law
    reason = "the law that it was given"

    @classmethod
    def rewrite(cls, expr: Law, work: Workspace) -> Basic | None:
        if expr.given or len(expr.bound) != 1 or not isinstance(seal := expr.bound[0], Seal):
            return None
        coordinates = expr.body.args if isinstance(expr.body, Tuple) else (expr.body,)
        return seal.law if coordinates == seal.variables else None


class OwnRule(_InOwnWords):
    """A computed noun = the value that its own `compute` gives."""

    applies_to = Computed

    @classmethod
    def rewrite(cls, expr: Computed, work: Workspace) -> Basic:
        return expr.compute(work.context)


class OwnSearch(OwnRule):
    """The same for a noun that evaluates the nouns inside it itself."""

    applies_to = Searched


def _free_leaves(expr: Basic) -> list[Basic]:
    free = sources(expr)
    candidates = {
        s for s in expr.free_symbols if isinstance(s, (RandomVariable, OfSample)) and sources(s) <= free
    }
    laws = [s.law for s in expr.bound if isinstance(s, Seal)] if isinstance(expr, Binder) else []
    found = dict.fromkeys(leaf for part in [*expr.args, *laws] for leaf in occurrences(part, candidates))
    return [
        *found,
        *sorted((s for s in candidates if isinstance(s, RandomVariable) and s not in found), key=str),
    ]


class SplitOnFree(Rule):
    """A function of finite random variables is its value at each of their outcomes."""

    applies_to = (Computed, Binder)
    reason = "one case for each outcome"

    @staticmethod
    def _is_needed(expr: Basic) -> bool:
        if not sources(expr) or not all_listable(ancestry(sources(expr))):
            return False
        if not isinstance(expr, Binder):
            return True
        # A law such as Binomial(N, p) has a table only once the free N has a value.
        unlisted = (s for s in expr.bound if isinstance(s, Seal) and s.law.is_table and s.law.size is None)
        return any(not seal.parents.isdisjoint(sources(expr)) for seal in unlisted)

    @classmethod
    def rewrite(cls, expr: Basic, work: Workspace) -> Basic | None:
        if not cls._is_needed(expr) or not (leaves := _free_leaves(expr)):
            return None
        law = work.ask(
            Law.over(ancestry(sources(*leaves)), leaves[0] if len(leaves) == 1 else Tuple(*leaves))
        )
        outcomes = (v if isinstance(v, Tuple) else [v] for v, mass in law.table() if mass != 0)
        return Cases(
            (substitute(expr, dict(zip(leaves, values, strict=True))), And(*map(Eq, leaves, values)))
            for values in outcomes
        )
