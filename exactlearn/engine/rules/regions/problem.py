"""An average written as one integral over several variables, and its answer as a table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Function,
    Heaviside,
    Mod,
    Mul,
    Not,
    Or,
    Pow,
    S,
    Tuple,
    ceiling,
    exp,
    floor,
    frac,
    sift,
    sign,
)
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from exactlearn.errors import InvalidModel, Undefined
from exactlearn.model.branching import Branching, Cases, Choice, Indicator, Minimum, Select
from exactlearn.model.laws.formulas import Continuous
from exactlearn.model.queries import Binder
from exactlearn.model.scope import Source, ancestry, sources, substitute
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.polynomials import is_zero, normal_form
from exactlearn.numbers.polytopes import Stretch

from ..iterated import DeltaWindow, factors_of

KINKS = (Abs, Minimum, floor, ceiling, frac, Mod, sign, Heaviside)
BRANCHES = (Indicator, Branching, *KINKS)
_COMPOUNDS = (*BRANCHES, Add, Mul, Tuple, And, Or, Not, Relational, BooleanAtom)


class Unsuited(Exception):
    """The integrand is no polynomial on cells with flat walls."""


def _obstacles(weight: Expr) -> Iterator[Expr]:
    """The parts of a density that keep it from being a piecewise polynomial times an exponential."""
    for part in weight.atoms(Pow, Function):
        if part.is_Pow:
            if not (part.exp.is_Integer and part.exp > 0):
                yield part
        elif isinstance(part, Expr) and not isinstance(part, (exp, *KINKS)):
            yield part


def _weights(question: Binder) -> dict[RandomVariable, Expr]:
    """The densities of the variables that can be integrated, parents first. The others are held fixed."""
    weights, held = {}, set[Source]()
    for seal in ancestry(question.bound):
        if not question.binds(seal):
            continue
        if isinstance(seal, Seal) and isinstance(seal.law, Continuous) and not seal.law.extent[0].is_infinite:
            weights[seal.variables[0]] = weight = seal.law.weight(seal.variables[0])
            held |= sources(*_obstacles(weight))
        else:
            held.add(seal)
    held.update(ancestry(held))
    return {variable: weight for variable, weight in weights.items() if variable.source not in held}


@dataclass
class Problem:
    """fixed * the integral of the factors times exp(exponent), with each variable over its extent."""

    variables: list[RandomVariable]
    fixed: Expr
    factors: list[Expr]
    exponent: Expr
    leaves: dict[Expr, bool]  # what else occurs in it, and whether it is compared with anything

    @classmethod
    def of(cls, question: Binder) -> Problem | None:
        if question.given or question.has(DeltaWindow) or not (weights := _weights(question)):
            return None
        seals = {variable.source for variable in weights}
        factors = [*factors_of(question), *(f for weight in weights.values() for f in Mul.make_args(weight))]
        random, fixed = sift(factors, lambda factor: not seals.isdisjoint(sources(factor)), binary=True)
        growing, random = sift(random, lambda factor: isinstance(factor, exp), binary=True)
        exponent = Add(*(factor.exp for factor in growing)).expand()
        moving, still = sift(
            Add.make_args(exponent), lambda term: not seals.isdisjoint(sources(term)), binary=True
        )
        problem = cls(list(weights), Mul(*fixed, exp(Add(*still))), random, Add(*moving), {})
        seen: set[tuple[Basic, bool]] = set()
        pending = [(factor, False) for factor in (*random, problem.exponent)]
        pending += [(end, True) for extent in problem.extents for end in extent if end is not S.Infinity]
        while pending:
            part, compared = item = pending.pop()
            if part.is_Rational or part in weights or item in seen:
                continue
            seen.add(item)
            if _is_arithmetic(part) or not isinstance(part, Expr) or not seals.isdisjoint(sources(part)):
                pending += _operands(part, compared)
            elif part.is_Matrix or part.has(S.Infinity, S.NegativeInfinity, S.ComplexInfinity, S.NaN):
                return None
            else:
                problem.leaves[part] = compared or problem.leaves.get(part, False)
        # A coefficient such as 1/t need not exist at the value of t where its cell vanishes.
        is_tangled = any(leaf.has(*problem.parameters) for leaf in problem.coefficients)
        return None if is_tangled or len(problem.parameters) > 1 else problem

    @property
    def extents(self) -> list[tuple[Expr, Expr]]:
        return [variable.source.law.extent for variable in self.variables]

    @property
    def parameters(self) -> list[Expr]:
        """The leaves that move the walls of the cells."""
        return [leaf for leaf, compared in self.leaves.items() if compared]

    @property
    def coefficients(self) -> list[Expr]:
        return [leaf for leaf, compared in self.leaves.items() if not compared]

    def value(
        self, stretches: Iterable[Stretch], jumps: Iterable[Expr], solve: Callable[[Problem], Expr]
    ) -> Expr:
        """The integral is continuous in the parameter, but at `jumps`: walls that hold no variable."""
        table, exceptions = self._table(stretches), []
        for jump in sorted(jumps):
            point = {self.parameters[0]: jump}
            there = solve(self._at(point))
            if not is_zero(there - substitute(table, point)):
                exceptions.append((there, Eq(self.parameters[0], jump)))
        rows = (
            zip(table.options, table.events(), strict=True) if isinstance(table, Cases) else [(table, S.true)]
        )
        return self.fixed * Cases([*exceptions, *rows])

    def _at(self, point: dict[Basic, Basic]) -> Problem:
        try:
            factors, variables = ([substitute(x, point) for x in xs] for xs in (self.factors, self.variables))
        except (Undefined, InvalidModel):
            raise Unsuited from None
        if variables != self.variables or Tuple(*factors).has(S.ComplexInfinity, S.NaN):
            raise Unsuited
        return Problem(variables, S.One, factors, self.exponent, dict.fromkeys(self.coefficients, False))

    def _table(self, stretches: Iterable[Stretch]) -> Expr:
        terms = list(stretches)
        ends = sorted({S.NegativeInfinity, S.Infinity}.union(*(term[:2] for term in terms)))
        place = {end: index for index, end in enumerate(ends)}
        totals = [
            normal_form(Add(*(term for low, high, term in terms if place[low] <= index < place[high])))
            for index in range(len(ends) - 1)
        ]
        rows = [
            (total, self.parameters[0] <= end)
            for (total, following), end in zip(pairwise(totals), ends[1:], strict=False)
            if total != following
        ]
        return Cases([*rows, (totals[-1], S.true)])


def _is_arithmetic(expr: Basic) -> bool:
    return bool(expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0))


def _operands(expr: Basic, compared: bool) -> list[tuple[Basic, bool]]:
    if isinstance(expr, (Choice, Select)):
        return [*((arg, True) for arg in expr.args[:-1]), (expr.options, compared)]
    if not (isinstance(expr, _COMPOUNDS) or (expr.is_Pow and expr.exp.is_Integer)):
        raise Unsuited
    return [(arg, compared or isinstance(expr, (Relational, *KINKS))) for arg in expr.args]
