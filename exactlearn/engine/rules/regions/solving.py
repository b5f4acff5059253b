"""The fast way to the integral: cells held by their corners, and polynomials in FLINT.

Of variables that can be swapped without changing it, one order is enough.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from math import factorial, prod

from flint import fmpq, fmpq_mpoly
from sympy import Abs, Add, And, Basic, Expr, Or, S
from sympy.core.relational import Relational

from exactlearn.model.branching import Choice, Minimum
from exactlearn.model.scope import sources
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.polytopes import Cell, Effort, Line, Space, integrated, whole

from .pieces import Cutter, Ratio
from .problem import BRANCHES, Problem, Unsuited

_EFFORT = 4_000_000
_MOST_VARIABLES = 40
_MOST_CORNERS = 1_024


class _Shapes:
    """Numbers the expressions: two with one number are equal, but for a null set."""

    def __init__(self, problem: Problem, cutter: Cutter) -> None:
        self.problem, self.cutter = problem, cutter
        self.numbers: dict[Hashable, int] = {}

    def of_problem(self, one: int, other: int) -> Hashable:
        """The shape of the integrand, once two of the variables have been swapped."""
        self.images, self.seen = list(self.cutter.space.generators), dict[Basic, int]()
        i, j = one + self.cutter.kept, other + self.cutter.kept
        self.images[i], self.images[j] = self.images[j], self.images[i]
        return self._unordered(self.problem.factors), self._number(self.problem.exponent)

    def _number(self, expr: Basic) -> int:
        if expr not in self.seen:
            self.cutter.effort.spend(20)
            self.seen[expr] = self.numbers.setdefault(self._shape(expr), len(self.numbers))
        return self.seen[expr]

    def _unordered(self, exprs: list[Basic] | tuple[Basic, ...]) -> Hashable:
        return frozenset(Counter(map(self._number, exprs)).items())

    def _swapped(self, value: Ratio, side: int = 1) -> Hashable:
        return str(side * value.top.compose(*self.images)), str(value.bottom.compose(*self.images))

    def _shape(self, expr: Basic) -> Hashable:
        if value := self.cutter.unbranched(expr):
            return self._swapped(value)
        if isinstance(expr, Abs) and (value := self.cutter.unbranched(expr.args[0])):
            return Abs, frozenset({self._swapped(value), self._swapped(value, -1)})
        if isinstance(expr, Relational) and expr.rel_op in (">", ">="):
            return expr.reversed.func, self._number(expr.rhs), self._number(expr.lhs)
        if isinstance(expr, Choice) and self._never_tied(expr.args[0].args):
            rows = zip(*(map(self._number, column) for column in expr.args), strict=True)
            return Choice, frozenset(rows)
        if expr.is_Add or expr.is_Mul or isinstance(expr, (And, Or, Minimum)):
            return expr.func, self._unordered(expr.args)
        return expr.func, *map(self._number, expr.args)

    def _never_tied(self, scores: tuple[Basic, ...]) -> bool:
        """Polynomials in the variables alone, or their sizes, meet on a null set if their squares differ."""
        squares = set()
        for score in scores:
            value = self.cutter.unbranched(score.args[0] if isinstance(score, Abs) else score)
            if value is None or not value.bottom.is_one() or score.has(*self.problem.leaves):
                return False
            squares.add(frozenset({str(value.top), str(-value.top)}))
        return len(squares) == len(scores)


def interchangeable(problem: Problem, cutter: Cutter) -> list[list[int]]:
    """The positions of the variables, in groups within which any order gives the same integral."""
    extents, shapes = problem.extents, _Shapes(problem, cutter)
    bounding = sources(*(end for extent in extents for end in extent))
    loose = [variable.source not in bounding for variable in problem.variables]
    unswapped = shapes.of_problem(0, 0)
    groups: list[list[int]] = []
    for i, extent in enumerate(extents):
        alike = (g for g in groups if loose[i] and loose[g[0]] and extents[g[0]] == extent)
        if group := next((g for g in alike if shapes.of_problem(g[0], i) == unswapped), None):
            group.append(i)
        else:
            groups.append([i])
    return groups


@dataclass(frozen=True)
class CellIntegral:
    value: Expr
    cells: int  # those on which the integrand is not 0
    orders: int  # how many orders of the variables the one that was integrated stands for


def _line(cutter: Cutter, expr: Expr) -> Line:
    if (value := cutter.unbranched(expr)) is None:
        raise Unsuited
    return cutter.line(value)


def _raised(cell: Cell, low: Line, high: Line | None, effort: Effort) -> list[Cell]:
    if high is None:
        return [cell.raised(low, None)]
    width: list[fmpq] = [b - a for a, b in zip(low, high, strict=True)]
    if not any(width):
        raise Unsuited
    return [part.raised(low, high) for part, side in cell.cut(whole(width), effort) if side > 0]


def _support(problem: Problem, cutter: Cutter, groups: list[list[int]]) -> list[Cell]:
    """Where the variables live, with each group in rising order. A parameter's line is cut at 0."""
    cells = [Cell.spanned([(1,)], [(1,)])]
    if cutter.kept:
        cells = [Cell.spanned([(1, 0), (0, side)], [(1, 0), (0, side)]) for side in (-1, 1)]
    previous = {later: problem.variables[earlier] for group in groups for earlier, later in pairwise(group)}
    for i, (low, high) in enumerate(problem.extents):
        size = 1 + cutter.kept + i
        bottom = _line(cutter, previous.get(i, low))[:size]
        top = None if high is S.Infinity else _line(cutter, high)[:size]
        cells = [part for cell in cells for part in _raised(cell, bottom, top, cutter.effort)]
        if any(len(cell.corners) > _MOST_CORNERS for cell in cells):
            raise Unsuited
    return cells


def _terms(factors: list[Expr]) -> list[list[Expr]]:
    """The longest sum is taken term by term, since each term needs only its own cuts."""
    longest = max(factors, key=lambda factor: len(_kinked(factor)), default=S.One)
    if len(kinked := _kinked(longest)) < 2:
        return [factors]
    rest = list(factors)
    rest.remove(longest)
    return [[*rest, term] for term in (*kinked, Add(*(t for t in longest.args if t not in kinked)))]


def _kinked(factor: Expr) -> list[Expr]:
    return [term for term in Add.make_args(factor) if term.has(*BRANCHES)]


def _separated(problem: Problem, cutter: Cutter) -> tuple[list[fmpq_mpoly], list[Expr]]:
    """The polynomial factors in each variable alone, which wait for its turn; and the other factors."""
    weights, rest = dict.fromkeys(problem.variables, cutter.space.one), []
    for factor in problem.factors:
        value, present = cutter.unbranched(factor), weights.keys() & factor.atoms(RandomVariable)
        if value and value.bottom.is_one() and len(present) == 1:
            weights[present.pop()] *= value.top
        else:
            rest.append(factor)
    return list(weights.values()), rest


def integral_by_cells(problem: Problem) -> CellIntegral:
    """Raises `Unsuited` if the problem is of another kind, and `TooLarge` if it has too many cells."""
    if len(problem.variables) > _MOST_VARIABLES:
        raise Unsuited
    return _solved(problem, Effort(_EFFORT))


def _solved(problem: Problem, effort: Effort) -> CellIntegral:
    kept = len(problem.parameters)
    space = Space([*problem.parameters, *problem.variables], problem.coefficients)
    cutter = Cutter(space, kept, effort)
    exponent = _line(cutter, problem.exponent)
    groups = interchangeable(problem, cutter)
    orders = prod(factorial(len(group)) for group in groups)
    (weights, rest), cells = _separated(problem, cutter), []
    for cell in _support(problem, cutter, groups):
        slopes = zip(cell.heights(exponent), cell.corners, strict=True)
        if any(slope >= 0 and not any(corner[: 1 + kept]) for slope, corner in slopes):
            raise Unsuited  # it may diverge
        for factors in _terms(rest):
            pieces = cutter.product(factors, cell)
            cells += [
                (part, orders * value.polynomial()) for part, value in pieces if not value.top.is_zero()
            ]
    stretches = integrated(space, cells, weights, exponent, effort)
    value = problem.value(stretches, cutter.jumps, lambda special: _solved(special, effort).value)
    return CellIntegral(value, len(cells), orders)
