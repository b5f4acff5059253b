"""Derivatives of formulas with cases. Branch by branch they are right only away from the kinks."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from sympy import (
    Abs,
    And,
    Basic,
    Derivative,
    DiracDelta,
    Eq,
    Expr,
    Heaviside,
    Limit,
    Ne,
    S,
    Subs,
    Tuple,
    sign,
)
from sympy.core.relational import Relational

from exactlearn.calculus.sites import BINDING
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.branching import Branching, Cases, Indicator, Minimum, public_form
from exactlearn.model.context import Context
from exactlearn.model.definedness import where_finite
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.node import Noun
from exactlearn.model.reading import protect
from exactlearn.model.scope import lineage, sources, substitute
from exactlearn.model.structure import outermost
from exactlearn.model.variables import Seal

from ..boundaries import confirm_absent

if TYPE_CHECKING:
    from ..search import Search

_KINKED = (Abs, sign, Heaviside, Minimum, Branching, Indicator)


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
