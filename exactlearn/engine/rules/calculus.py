"""SymPy's own unevaluated operations: sums, products, integrals, limits, derivatives and matrix algebra."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sympy import (
    Add,
    Basic,
    Derivative,
    Integral,
    Limit,
    MatrixBase,
    MatrixExpr,
    MatrixSymbol,
    Mul,
    Product,
    S,
    Subs,
    Sum,
)
from sympy.matrices.expressions import Determinant, Trace
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn import calculus
from exactlearn.calculus.sites import BINDING, Site, first_site, own_conditions
from exactlearn.errors import NoClosedForm
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.limits.budget import MOST_DRAWS, check_count
from exactlearn.model.branching import public_form
from exactlearn.model.cancellation import WithoutCancelling, kept_in_product, kept_in_sum, without_cancelling
from exactlearn.model.context import Context
from exactlearn.model.node import Noun
from exactlearn.model.reading import protect
from exactlearn.model.scope import indices_of, sources, substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.variables import RandomVariable
from exactlearn.model.working import Aside, Working

from .parameters import Parameters

if TYPE_CHECKING:
    from ..search import Search

_MOST_TERMS = 10 * MOST_DRAWS

_UNEVALUATED = (
    Derivative,
    Subs,
    MatrixExpr,
    MatrixElement,
    Determinant,
    Trace,
    Sum,
    Product,
    Integral,
    Limit,
)


def written_out(series: Sum | Product) -> Basic:
    """A sum or product over a range of integers, term by term; any other as it is."""
    *inner, (index, low, high) = series.limits
    if not (high - low).is_Integer or high < low - 1:
        return series
    if high - low > _MOST_TERMS and not series.has(Noun) and not sources(series):
        return series
    check_count(int(high - low), _MOST_TERMS, "terms written out one by one")
    term = series.func(series.function, *inner) if inner else series.function
    terms = (without_cancelling(term, {index: low + step}) for step in range(high - low + 1))
    listed = list(terms)
    return (
        kept_in_sum(Add(*listed), *listed)
        if isinstance(series, Sum)
        else kept_in_product(Mul(*listed), *listed)
    )


class _Writer(WithoutCancelling):
    def _compound(self, expr: Basic) -> Basic:
        if isinstance(expr, (Sum, Product)) and (terms := written_out(expr)) is not expr:
            return self(terms)
        return super()._compound(expr)


class WriteOut(Rule):
    """The sum of f(k) for k from a to b = f(a) + ... + f(b), and likewise a product."""

    reason = "writing out the terms"

    @classmethod
    def rewrite(cls, expr: Basic, work: Workspace) -> Basic | None:
        right = _Writer()(expr) if expr.has(Sum, Product) else expr
        return None if right == expr else right


def _pending(expr: Basic) -> list[Basic]:
    return [part for part in expr.atoms(*_UNEVALUATED) if not isinstance(part, (MatrixBase, MatrixSymbol))]


class Calculus(Rule):
    """Derivatives and matrix algebra, once the nouns in them are known."""

    reason = "carrying out the operations"

    @classmethod
    def rewrite(cls, expr: Basic, work: Workspace) -> Basic | None:
        if not (pending := _pending(expr)):
            return None
        if expr.has(*BINDING):  # derivatives under an integral sign go first; the rest is for ClosedForm
            inner = [part for part in pending if isinstance(part, Derivative) and not part.has(*BINDING)]
            right = substitute(expr, {part: protect(public_form(part).doit()) for part in inner})
            return None if right == expr else right
        right = protect(public_form(expr).doit())
        if not (pending := _pending(right)):
            return right
        raise NoClosedForm(f"no rule gives the value of {pending[0]}: give numbers for its limits or sizes")


@dataclass(frozen=True)
class ClosedForm(Rule):
    """One integral, sum, product or limit, innermost first. Its check is numerical, and not the table's."""

    result: calculus.Result
    reason = "evaluating"
    checked_by = "numerical"

    @classmethod
    def attempt(cls, expr: Basic, search: Search) -> Step | None:
        if (site := first_site(expr, (), {})) is None:
            return None
        hypotheses = tuple(claim for claim in own_conditions(site) if search.context.truth(claim) is None)
        for claim in hypotheses:
            search.context.require(claim)
        fixed = cls._parameters(site, search.context)
        result = search.calculate(fixed.hide(site.problem), fixed.context)
        return Step(expr, "=", site.put(fixed.reveal(result.value)), cls(result), hypotheses)

    @staticmethod
    def _parameters(site: Site, context: Context) -> Parameters:
        """Random variables are held fixed, so none may change with an index."""
        fixed = Parameters(site.problem, context, site.conditions)
        indices = {*indices_of(site.problem), *site.names}
        for leaf in site.problem.atoms(RandomVariable, OfSample):
            if not indices.isdisjoint(leaf.free_symbols - {leaf}):
                raise NoClosedForm(
                    f"no rule gives {site.problem}, in which {leaf} is another variable at each value of "
                    "the index: give numbers for the limits, or use the statistics of a Sample"
                )
        return fixed

    def explain(self, step: Step) -> str:
        return self.result.reason or self.reason

    def working(self, step: Step) -> Working:
        site, primitive = first_site(step.left, (), {}), self.result.antiderivative
        if site is None or primitive is None or primitive is S.Zero or sources(site.problem):
            return Working()
        left = Integral(site.problem.function, site.problem.limits[0][0])
        return Working(
            before=(Aside("an antiderivative", left.xreplace(site.names), substitute(primitive, site.names)),)
        )

    def check(self, step: Step, context: Context) -> bool:
        site = first_site(step.left, (), {})
        if site is None:
            return False
        fixed, value = self._parameters(site, context), self.result.value
        return site.put(fixed.reveal(value)) == step.right and calculus.confirmed(
            fixed.hide(site.problem), value, fixed.context
        )
