"""The rule that takes an average over several variables at once, region by region."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from sympy import Basic, Integral, Mul, Symbol, exp

from exactlearn.errors import TooLarge
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.normal_form import agree
from exactlearn.kernel.rule import Rule
from exactlearn.model.branching import Indicator
from exactlearn.model.context import Context
from exactlearn.model.queries import Binder, Expectation, Probability
from exactlearn.model.scope import substitute
from exactlearn.model.structure import integrand
from exactlearn.model.working import Working

from ..iterated import Iterated, carried, factors_of, may_iterate
from .plain import integral_by_elimination
from .problem import BRANCHES, Problem, Unsuited
from .solving import CellIntegral, integral_by_cells

if TYPE_CHECKING:
    from ...search import Search


def _is_worthwhile(question: Binder, problem: Problem) -> bool:
    """One variable alone reads better by its cdf or by calculus, unless it ends a longer calculation."""
    if len(problem.variables) > 1:
        return True
    is_event = all(isinstance(f, Indicator) for f in factors_of(question) if question.random_in(f))
    return isinstance(question, Iterated) and len(question.bound) == 1 and not (problem.leaves or is_event)


def _is_allowed(question: Binder, problem: Problem, context: Context) -> bool:
    """The integral converges absolutely, so only the variables that are held fixed need Fubini's theorem."""
    return len(problem.variables) == len(question.bound) or may_iterate(question, context)


@dataclass(frozen=True)
class OverRegions(Rule):
    """E[g] = the sum, over convex regions on which g is one formula, of its integral against the density."""

    applies_to = (Expectation, Probability)

    problem: Problem
    solution: CellIntegral

    @classmethod
    def attempt(cls, expr: Binder, search: Search) -> Step | None:
        if not integrand(expr).has(*BRANCHES):
            return None
        try:
            problem = Problem.of(expr)
            if not (problem and _is_worthwhile(expr, problem) and _is_allowed(expr, problem, search.context)):
                return None
            solution = integral_by_cells(problem)
        except Unsuited:
            return None
        except TooLarge:
            if len(expr.bound) > 2:
                raise
            return None  # calculus may have a formula for a high degree
        return Step(expr, "=", carried(expr, solution.value), cls(problem, solution))

    def explain(self, step: Step) -> str:
        cells, orders = self.solution.cells, self.solution.orders
        if not cells:
            return "it is 0 wherever the variables have a density"
        where = "one convex region" if cells == 1 else f"{cells} convex regions"
        symmetry = f", in one of {orders} orders that are alike by symmetry" if orders > 1 else ""
        return f"integrating against the density over {where}{symmetry}"

    def working(self, step: Step) -> Working:
        problem = self.problem
        taken = {
            getattr(symbol, "name", str(symbol)) for symbol in (*step.left.free_symbols, *step.left.bound)
        }
        letters: dict[Basic, Basic] = {}
        for variable in problem.variables:
            name = variable.name.lower()
            while name in taken and name != variable.name:
                name += "'"
            taken.add(name)
            letters[variable] = Symbol(name, real=True)
        limits = [
            (letters[variable], *(substitute(end, letters) for end in extent))
            for variable, extent in zip(problem.variables, problem.extents, strict=True)
        ]
        function = substitute(Mul(*problem.factors, exp(problem.exponent)), letters)
        line = problem.fixed * Integral(function, *reversed(limits))
        return Working(lines=(step.left.ask(Expectation, line) if step.left.random_in(line) else line,))

    def check(self, step: Step, context: Context) -> bool:
        try:
            problem = Problem.of(step.left) if isinstance(step.left, self.applies_to) else None
        except Unsuited:
            return False
        if problem is None or not _is_allowed(step.left, problem, context):
            return False
        try:
            return agree(carried(step.left, integral_by_elimination(problem)), step.right, context)
        except Unsuited:
            raise TooLarge("this integral's regions cannot be found by plain means") from None
