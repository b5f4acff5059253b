"""Draws small instances that meet the assumptions. None is trusted until substitution has checked it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any

import sympy
from sympy import (
    Add,
    Basic,
    Dummy,
    Eq,
    Expr,
    ImmutableMatrix,
    Indexed,
    IndexedBase,
    Integer,
    Lambda,
    MatrixSymbol,
    Rational,
    S,
    Symbol,
    Tuple,
)
from sympy.core.function import AppliedUndef
from sympy.solvers.solveset import NonlinearError

from exactlearn import decide
from exactlearn.algebra.quantifiers import places
from exactlearn.algebra.reader import is_owner
from exactlearn.decide.unknowns import facts, meets
from exactlearn.errors import ExactLearnError, NoClosedForm, Undefined
from exactlearn.limits.clock import processor_time, time_cap
from exactlearn.model.events import Event
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.laws.finite import Finite
from exactlearn.model.node import Noun
from exactlearn.model.queries import Expectation, MatrixExpectation
from exactlearn.model.random_vectors import ArbitraryJoint
from exactlearn.model.reading import coordinates
from exactlearn.model.scope import sources, substitute

from . import small_values
from .instances import Instance, function_key, owner_of
from .problem import Problem

_WHOLE = [*map(Integer, (2, 3, 1, 4, 5))]
_FRACTIONS = [Rational(*pair) for pair in ((1, 2), (1, 3), (2, 3), (1, 4), (3, 4), (1, 5), (2, 5), (3, 5))]
_SIGNED = [*_WHOLE, *(-value for value in _WHOLE[:3]), S.Half, -S.Half]
_EXTREME = [*_SIGNED, *map(Integer, (0, 0, 7, 10, -10)), Rational(1, 10), Rational(1, 100)]
_POOLS = (_SIGNED, _FRACTIONS, [*_WHOLE, Rational(3, 2), Rational(5, 2)], [*_WHOLE, *_FRACTIONS], _EXTREME)
_REDRAWS, _SOLVER_SECONDS = 8, 0.1
_FAILURES = (ExactLearnError, ArithmeticError, ValueError, TypeError, LookupError, NotImplementedError)


class Trial(dict[Any, Any]):
    """A point whose values are drawn when they are first asked for."""

    def __init__(self, problem: Problem, number: int) -> None:
        super().__init__({Event: problem.events})
        self.problem, self.number, self.random = problem, number, Random(number)
        self.pool = _POOLS[number % len(_POOLS)]
        self.open: Any = None  # the unknown that is being solved for
        self.letters: dict[Dummy, Expr] = {}  # which stand for its values, and what was drawn for each
        self.derived: set[Any] = set()  # the keys whose values follow from others
        sizes = self.random.sample(range(len(problem.sizes)), len(problem.sizes))  # unlike, where they can be
        sizes = [
            2 + (k + number % 6 // 3) % 3 if number % 6 < 4 else self.random.choice((1, 2, 2, 3, 4))
            for k in sizes
        ]
        self._sizes = dict(zip(problem.sizes, map(Integer, sizes), strict=True))

    def _letter(self, owner: Any, value: Expr) -> Expr:
        if owner != self.open:
            return value
        self.letters[letter := Dummy(real=True)] = value
        return letter

    def _scalar(self, unknown: Expr) -> Expr:
        problem, owner = self.problem, owner_of(unknown)
        label = getattr(owner, "label", owner)
        if label in problem.sizes:
            options = [self._sizes.pop(unknown)] if unknown in self._sizes else _WHOLE[:4]
        elif label in problem.positions:
            options = [S.One, S(2), S.Zero] if self.number else [S.One]
        else:
            options = _WHOLE if label in problem.counts else self.pool
        bounds = problem.bounds(unknown)
        for choices in (options, _WHOLE, _EXTREME):
            choices = [*choices, S.Zero, *_FRACTIONS] if bounds and label not in problem.sizes else choices
            fitting = (value for value in choices if meets(value, facts(unknown)))
            if allowed := [value for value in fitting if all(bound(value) is S.true for bound in bounds)]:
                is_new = self.pool is not _EXTREME and label not in problem.positions
                unused = [value for value in allowed if is_new and value not in self.values()]
                return self._letter(owner, self.random.choice(unused or allowed))
        raise Undefined(f"no value is found for {unknown}")

    def _matrix(self, matrix: MatrixSymbol) -> ImmutableMatrix:
        """The first kind that meets the assumptions on this matrix alone."""
        rows, cols = (int(Instance(self)(size)) for size in matrix.shape)
        if matrix == self.open:
            return ImmutableMatrix(
                rows, cols, [self._letter(matrix, x) for x in small_values.dense(self.random, rows, cols)]
            )
        own = [a for a in self.problem.others if a.atoms(MatrixSymbol) == {matrix} and not a.has(Indexed)]
        is_signed, scale = self.pool in (_SIGNED, _EXTREME), 4 if self.pool is _FRACTIONS else 1
        first = None
        for value in small_values.matrices(self.random, rows, cols, is_signed, scale, self.problem.has_roots):
            self[matrix], first = value, value if first is None else first
            with suppress(*_FAILURES):
                if all(self.problem.is_met(assumption, self) for assumption in own):
                    return value
        return first

    def _formula(self, owner: Any, count: int, is_signed: bool, decay: int) -> Lambda:
        points, body = small_values.formula(self.random, count, is_signed and self.pool is _SIGNED, decay)
        if self.pool is _EXTREME and is_signed and not decay:  # nearly straight, where convexity is tight
            body += 100 * Add(*points)
        return Lambda(
            points, self._letter(owner, Rational(1, 50) if self.pool is _FRACTIONS else S.One) * body
        )

    def function(self, applied: AppliedUndef, count: int) -> Lambda | None:
        """None if its values are drawn one by one."""
        if (key := function_key(applied)) not in self and key not in self.problem.definitions:
            if self.problem.is_tabulated and self.number % 3 < 2:
                return None
            is_signed = not {"positive", "nonnegative"} & facts(applied).keys()
            self[key] = self._formula(key, count, is_signed, self.problem.decay)
        return self[key]

    def get(self, key: Any, default: Any = None) -> Any:
        if key in self.problem.formulas and key not in self:
            self[key] = self._formula(key, 1, False, 1)
        return super().get(key, default)

    def _law(self, law: Any) -> Basic:
        at, is_product = Instance(self), self.problem.is_independent or self.number % 4 == 3
        if isinstance(law, Arbitrary) and (any(law.args[:3]) or law.interval != S.Reals):
            self.derived.add(law)
            return small_values.on_line(self.random, law.make(*map(at, law.args)))
        if isinstance(law, ArbitraryJoint) and any(law.args[1:3]):
            self.derived.add(law)
            return small_values.with_moments(self.random, *at.moments(law))
        if law.is_implicit:
            rows = small_values.outcomes(self.random, len(self[Event]), is_product)
        else:
            count = sum(int(at(size)) for size in getattr(law, "sizes", [S.One]))
            rows = small_values.any_law(self.random, count, self.problem.constants, is_product)
            fixed = [v.args[1] for v in self.problem.given if getattr(v.source, "law", None) == law]
            if fixed and count == law.dimension > 1 and self.number % 3 == 1:
                rows = small_values.given_first(rows, fixed)
        masses = [self._letter(law, mass) for _, mass in rows[1:]]
        return Finite(list(zip([point for point, _ in rows], [1 - Add(*masses), *masses], strict=True)))

    def _variable(self, like: Basic) -> Basic:
        if like.is_Matrix:
            return ImmutableMatrix(*map(Instance(self), like.shape), lambda *_: Dummy("x", real=True))
        return Dummy(str(like), real=True)

    def __missing__(self, key: Any) -> Any:
        if (
            equation := self.problem.definitions.get(key.base if isinstance(key, Indexed) else key)
        ) is not None:
            self.derived.add(key)
            at = list(map(self._variable, equation.lhs.args)) if isinstance(key, type) else places(key)
            value = Instance(self, dict(zip(places(equation.lhs), at, strict=True)))(equation.rhs)
            value = (
                Lambda(tuple(x for each in at for x in (each.flat() if each.is_Matrix else [each])), value)
                if isinstance(key, type)
                else value
            )
        elif isinstance(key, MatrixSymbol):
            value = self._matrix(key)
        else:
            value = self._scalar(key) if isinstance(key, Expr) else self._law(key)
        self[key] = value
        return value

    def _forget(self, unknown: Any = None) -> list[Any]:
        """Drops the unknown's values, whose keys it gives, and all that was derived."""
        own = [key for key in self if owner_of(key) == unknown]
        for key in self.derived.union(own):
            self.pop(key, None)
        self.derived.clear()
        return own

    def _solve(self, unknown: Any, equations: Sequence[Eq]) -> None:
        """Changes as few of the unknown's values as the equations need."""
        cases = [(equation, case) for equation in equations for case in self.problem.cases(equation, self)]
        self._forget(unknown)
        self.open, self.letters = unknown, {}
        try:
            sides = ([*map(Instance(self, case), equation.args)] for equation, case in cases)
            gaps = (gap for a, b in sides for gap in ((a - b).flat() if a.is_Matrix else [a - b]))
            residuals = [
                gap if gap.is_polynomial(*self.letters) else sympy.numer(sympy.together(gap)) for gap in gaps
            ]
            self.letters = self._roots(residuals, is_law=not isinstance(unknown, (Expr, type)))
        finally:
            self.open = None
            self._forget()
            for key in [key for key in self if owner_of(key) == unknown]:
                self[key] = substitute(self.pop(key), self.letters)

    def _shift(self, equation: Eq) -> bool:
        """Meets E[X | Z] = h(Z) by moving X at each value of Z. False if both sides are constant here."""
        at = Instance(self)
        gap = ImmutableMatrix([at(equation.rhs) - at(equation.lhs)])
        if not sources(gap):
            return False
        owner, _ = equation.lhs.opened()
        if not isinstance(equation.lhs, (Expectation, MatrixExpectation)) or not is_owner(owner):
            raise NoClosedForm("only a conditional mean is met at each value of the condition")
        (seal,), moved = sources(owner), dict(zip(at.flat(owner), gap, strict=True))
        variables = list(at.flat(Tuple(*seal.variables)))
        rows = []
        for point, mass in self[seal.law].table():
            values = dict(zip(variables, coordinates(point), strict=True))
            rows.append((tuple(substitute(v + moved.get(v, 0), values) for v in variables), mass))
        self[seal.law] = Finite(rows)
        return True

    def _roots(self, residuals: list[Expr], is_law: bool) -> dict[Dummy, Expr]:
        if not Tuple(*residuals).free_symbols <= self.letters.keys():
            raise NoClosedForm("the equation is to hold at every point")
        letters = self.random.sample(list(self.letters), len(self.letters))
        try:
            (row,) = sympy.linsolve(residuals, letters)
            found = {letter: root.xreplace(self.letters) for letter, root in zip(letters, row, strict=True)}
        except NonlinearError:
            one, first = letters[0], next(residual for residual in residuals if residual.has(letters[0]))
            polynomial = sympy.Poly(first.xreplace({**self.letters, one: one}), one)
            roots = sympy.roots(polynomial, cubics=False, quartics=False)
            found = {**self.letters, one: max(root for root in roots if root.is_real)}
        if is_law and (min(found.values()) < 0 or Add(*found.values()) > 1):
            for kind in (sympy.Gt, sympy.Ge):
                masses = (kind(mass, 0) for mass in (*letters, 1 - Add(*letters)))
                with time_cap(_SOLVER_SECONDS):
                    if point := decide.find_point([*masses, *(Eq(residual, 0) for residual in residuals)]):
                        return point
        return found

    def repair(self) -> None:
        """Solves each equation that fails for one of its unknowns, and draws again for any other failure."""
        problem = self.problem
        for place, assumption in enumerate(problem.others):
            options = [
                k
                for k in problem.unknowns(assumption)
                if k not in problem.definitions and k not in problem.general
            ]
            options = [key for key in options if key not in problem.sizes] or options
            earlier = problem.others[:place]
            for attempt in range(_REDRAWS if options else 0):
                with suppress(*_FAILURES):
                    if all(
                        problem.is_met(a, self)
                        for a in (assumption, *(a for a in earlier if not a.is_Equality))
                    ):
                        break
                unknown = self.random.choice(options)
                if not attempt and self.number % 2 and assumption.is_Equality:
                    unknown = min([unknown, *options], key=problem.cost_of_solving)
                with suppress(*_FAILURES, StopIteration, sympy.PolynomialError):
                    if sources(assumption) and self._shift(assumption):
                        continue
                    if isinstance(assumption, Eq):
                        related = [a for a in earlier if a.is_Equality and unknown in problem.unknowns(a)]
                        self._solve(unknown, [*related, assumption])
                    else:
                        self.pool = self.random.choice(
                            _POOLS[1:4] if isinstance(unknown, IndexedBase) else _POOLS
                        )
                        self.update(
                            {
                                key: self[key]
                                for key in self._forget(unknown)
                                if not isinstance(key, (type, IndexedBase))
                            }
                        )

    def start_from_solver(self) -> None:
        """For conditions on symbols that chance seldom meets."""
        plain = [a for a in self.problem.others if not a.has(Indexed, AppliedUndef, sympy.MatrixExpr, Noun)]
        sizes = [size >= 2 for size in self.problem.sizes if isinstance(size, Symbol)]
        with time_cap(_SOLVER_SECONDS):
            point = decide.find_point([*(a for a in plain if a.is_Relational), *sizes]) or {}
        self.update((key, value) for key, value in point.items() if key not in self.problem.definitions)


def instances(problem: Problem, numbers: range, deadline: float) -> Iterator[tuple[dict[Any, Any], bool]]:
    """Points that meet the assumptions, each with whether the claim holds there."""
    for number in numbers:
        if processor_time() > deadline:
            return
        trial = Trial(problem, number)
        with suppress(*_FAILURES):
            if number % 7 == 6:
                trial.start_from_solver()
            for _ in range(2):  # an assumption for every index is met at those that the claim reads
                trial.repair()
                held = Instance(trial).truth(problem.claim)
                if (is_allowed := problem.allows(trial)) or not problem.general:
                    break
            if is_allowed and held in (S.true, S.false):
                yield dict(trial), held is S.true
