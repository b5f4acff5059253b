"""SymPy's own unevaluated operations: sums, products, integrals, limits, derivatives and matrix algebra."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Derivative,
    DiracDelta,
    Eq,
    Expr,
    Heaviside,
    Integral,
    Limit,
    MatrixBase,
    MatrixExpr,
    MatrixSymbol,
    Mul,
    Ne,
    Product,
    S,
    Subs,
    Sum,
    Tuple,
    sign,
)
from sympy.core.relational import Relational
from sympy.matrices.expressions import Determinant, Trace
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn import calculus
from exactlearn.calculus.entries import BINDING, Site, first_site, own_conditions
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.limits.budget import MOST_DRAWS, check_count
from exactlearn.model.branching import Branching, Cases, Indicator, Minimum, public_form
from exactlearn.model.cancellation import WithoutCancelling, kept_in_product, kept_in_sum, without_cancelling
from exactlearn.model.context import Context
from exactlearn.model.definedness import where_finite
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.node import Noun
from exactlearn.model.reading import protect
from exactlearn.model.scope import indices_of, lineage, sources, substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.structure import outermost
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.model.working import Aside, Working

from ..boundaries import confirm_absent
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
_KINKED = (Abs, sign, Heaviside, Minimum, Branching, Indicator)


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
        if site.problem.args[0].is_Matrix:
            raise NoClosedForm(f"no rule gives {site.problem}, whose terms are matrices: ask for an entry")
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


def _switches(expr: Basic) -> Iterator[Expr]:
    """The expressions at whose zeros the formula may change."""
    yield from (claim.lhs - claim.rhs for claim in public_form(expr, Branching).atoms(Relational))
    yield from (part.args[0] for part in expr.atoms(Abs, sign, Heaviside))
    yield from (a - b for part in expr.atoms(Minimum) for a, b in combinations(part.args, 2))


def _by_branches(expr: Expr, counts: tuple[Tuple, ...]) -> Expr:
    kinks = {
        part: Cases([(part.args[0], part.args[0] > 0), (-part.args[0], S.true)]) for part in expr.atoms(Abs)
    }
    kinks |= {part: Cases([(S.One, part.args[0]), (S.Zero, S.true)]) for part in expr.atoms(Indicator)}
    slope = public_form(substitute(expr, kinks)).diff(*counts) if counts else expr
    return protect(slope.replace(DiracDelta, lambda *_: S.Zero))


@dataclass(frozen=True)
class _Problem:
    """A derivative, perhaps at a point."""

    whole: Expr
    function: Expr
    counts: tuple[Tuple, ...]
    point: dict[Basic, Basic]

    @classmethod
    def first_in(cls, expr: Basic) -> _Problem | None:
        if isinstance(expr, Noun) or not expr.has(Derivative):
            return None
        in_quotients = (part for limit in expr.atoms(Limit) for part in limit.atoms(Subs))
        for whole in (*outermost(Tuple(expr), (Derivative, Subs, *BINDING)), *in_quotients):
            inner, point = whole, dict[Basic, Basic]()
            while isinstance(inner, Subs):
                inner, point = inner.expr, dict(zip(inner.variables, inner.point, strict=True)) | point
            if not isinstance(inner, Derivative) or inner.is_Matrix:
                continue
            if point or inner.expr.has(Noun, *_KINKED, *BINDING):
                return cls(whole, inner.expr, tuple(inner.variable_count), point)
        return None

    @property
    def variables(self) -> set[Basic]:
        return {variable for variable, _ in self.counts}

    def around(self, context: Context) -> Context:
        """The conditions that leave room for the variables to move."""
        kept = (c for c in context.conditions if not (isinstance(c, Eq) and c.free_symbols & self.variables))
        return Context(c for c in (*kept, *context.facts) if c.free_symbols.isdisjoint(self.point))

    def solved(self, premise: Derivation) -> tuple[Expr, list[Basic], list[Basic]]:
        """The derivative, where it exists, and where this formula gives it."""
        value = premise.value
        smooth = [Ne(s, 0) for s in dict.fromkeys(_switches(value)) if s.free_symbols & self.variables]
        for kink in filter(sources, smooth):
            if not all(isinstance(source, Seal) and source.law.is_continuous for source in lineage(kink)):
                raise NoClosedForm(f"{self.whole} may not exist at every outcome: take the mean first")
        finite = where_finite(value) if value.has(S.Infinity, S.NegativeInfinity) else S.true
        exists = [substitute(need, self.point) for need in (*premise.conditions, *And.make_args(finite))]
        if S.false in exists:
            raise Undefined(f"{self.whole} does not exist, since {self.function} has no finite value there")
        try:
            needs = [substitute(need, self.point) for need in smooth if not sources(need)]
        except Undefined:  # in a branch that is not taken there
            needs = [S.false]
        slope = S.NaN if S.false in needs else substitute(_by_branches(value, self.counts), self.point)
        if not self.point or not is_undefined(slope):
            return slope, exists, needs
        return self._by_definition(value), exists, []

    def _by_definition(self, value: Expr) -> Expr:
        (x, order), *others = self.counts
        if others or not order.is_Integer or x not in self.point:
            raise NoClosedForm(f"no rule gives {self.whole}, at a point where its formula changes")
        value = substitute(value, {key: number for key, number in self.point.items() if key != x})
        lower = (Tuple(x, order - 1),) if order > 1 else ()
        there = substitute(Derivative(value, *lower) if lower else value, {x: self.point[x]})
        return Limit((_by_branches(value, lower) - there) / (x - self.point[x]), x, self.point[x], "+-")


class Differentiate(Rule):
    """d/dx q = d/dx v, where q = v around x; branch by branch, away from the kinks of v."""

    reason = "differentiating"
    has_cases = True

    @classmethod
    def attempt(cls, expr: Basic, search: Search) -> Step | None:
        if (problem := _Problem.first_in(expr)) is None:
            return None
        context = search.context
        premise = search.within(problem.around(context)).answer(problem.function)
        try:
            slope, exists, needs = problem.solved(premise)
        except Undefined:
            point = (Eq(*pair, evaluate=False) for pair in problem.point.items())
            confirm_absent(problem.function, search.within(problem.around(context)), *point)
            raise
        if slope.has(Derivative) and not isinstance(slope, Limit):
            return None  # of an unknown function
        hypotheses: tuple[Basic, ...] = ()
        for need in (*exists, *needs):
            if not context.grants(need):
                (context.require if need in exists else context.restrict)(need)
                hypotheses += (need,)
        return Step(expr, "=", substitute(expr, {problem.whole: slope}), cls(), hypotheses, (premise,))

    def check(self, step: Step, context: Context) -> bool:
        problem = _Problem.first_in(step.left)
        if problem is None or [premise.query for premise in step.premises] != [problem.function]:
            return False
        slope, exists, needs = problem.solved(step.premises[0])
        is_granted = all(map(context.grants, (*exists, *needs)))
        return is_granted and bool(substitute(step.left, {problem.whole: slope}) == step.right)
