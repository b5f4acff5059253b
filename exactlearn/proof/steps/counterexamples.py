"""Draws small instances that meet the assumptions. Nothing here is trusted: each is checked by substitution."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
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
    Integer,
    Lambda,
    MatrixSymbol,
    Mul,
    Rational,
    S,
    Symbol,
    Tuple,
    eye,
)
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.solvers.solveset import NonlinearError

from exactlearn import decide
from exactlearn.algebra import equations_of
from exactlearn.algebra.assumptions import is_formula, model_parts, places
from exactlearn.decide.unknowns import facts, meets
from exactlearn.errors import ExactLearnError, NoClosedForm, Undefined
from exactlearn.limits.clock import processor_time
from exactlearn.model.context import Context
from exactlearn.model.events import Event, Independent
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.laws.finite import Finite
from exactlearn.model.matrices import OverIndex
from exactlearn.model.random_vectors import ArbitraryJoint, UnlikeDraw, UnlikeDraws
from exactlearn.model.samples import Sample
from exactlearn.model.scope import as_written, substitute
from exactlearn.model.statistics import Draw
from exactlearn.numbers import matrices

from ..general.instances import fits, small_laws
from .instances import Instance, chosen_laws, function_key

_WHOLE = [*map(Integer, (2, 3, 1, 4, 5))]
_FRACTIONS = [Rational(*pair) for pair in ((1, 2), (1, 3), (2, 3), (1, 4), (3, 4), (1, 5), (2, 5), (3, 5))]
_SIGNED = [*_WHOLE, *(-value for value in _WHOLE[:3]), S.Half, -S.Half]
_EXTREME = [
    *_SIGNED,
    S.Zero,
    S.Zero,
    Integer(10),
    Integer(-10),
    Rational(1, 10),
    Rational(1, 100),
    Integer(7),
]
_POOLS = (_SIGNED, _FRACTIONS, [*_WHOLE, Rational(3, 2), Rational(5, 2)], [*_WHOLE, *_FRACTIONS], _EXTREME)
_REDRAWS, _MOST_ATOMS = 12, 81
_FAILURES = (ExactLearnError, ArithmeticError, ValueError, TypeError, IndexError, NotImplementedError)
_COUNTED = (sympy.factorial, sympy.binomial, sympy.factorial2, sympy.KroneckerDelta)


class Problem:
    """Claims with their assumptions, and what the symbols in them are used for."""

    def __init__(self, claims: Sequence[Basic], assumptions: Sequence[Basic], general: set[Basic]) -> None:
        self.assumptions, self.general = [p for a in assumptions for p in sympy.And.make_args(a)], general
        parts = model_parts(*claims, *assumptions)
        ranges = [r for p in parts if isinstance(p, (sympy.Sum, sympy.Product)) for r in p.limits]
        ranges += [p.args[1] for p in parts if isinstance(p, OverIndex)]
        sizes = [size for p in parts if p.is_Matrix for size in p.shape] + [r[2] for r in ranges]
        sizes += [
            p.args[2] if isinstance(p, UnlikeDraws) else p.n
            for p in parts
            if isinstance(p, (Sample, UnlikeDraws))
        ]
        self.sizes = sorted(Tuple(*sizes).free_symbols | Tuple(*sizes).atoms(Indexed), key=str)
        positions = [at for p in parts if not isinstance(p, AppliedUndef) for at in places(p)] + [
            r[1] for r in ranges
        ]
        self.positions = Tuple(
            *positions, *(p.args[1] for p in parts if isinstance(p, (Draw, UnlikeDraw)))
        ).free_symbols
        self.counts = Tuple(*(p for p in parts if isinstance(p, _COUNTED))).free_symbols
        self.events = sorted({as_written(part) for part in parts if isinstance(part, Event)}, key=str)
        ends = Tuple(*ranges, *(r for p in parts if isinstance(p, sympy.Integral) for r in p.limits))
        self.decay = 2 if ends.has(S.NegativeInfinity) else int(ends.has(S.Infinity))
        self.series = {
            e.base for p in parts if isinstance(p, sympy.Sum) and p.has(S.Infinity) for e in p.atoms(Indexed)
        }
        self.has_roots = any(isinstance(part, sympy.MatPow) and not part.exp.is_integer for part in parts)
        self.constants = sorted({n for p in parts if p.is_Relational for n in p.args if n.is_Rational})
        self.is_independent = any(a.has(Independent) for a in assumptions)
        self.definitions: dict[Any, Eq] = {}
        for equation in (e for a in self.assumptions if isinstance(a, Eq) for e in (a, a.reversed)):
            self._define(equation)
        rest = (
            a for a in self.assumptions if not {a, getattr(a, "reversed", a)} & {*self.definitions.values()}
        )
        self.others = [e for a in rest for e in (equations_of(a) if isinstance(a, Independent) else [a])]

    def _define(self, equation: Eq) -> None:
        left, right = equation.args
        key = left.base if isinstance(left, Indexed) and set(left.indices) <= self.general else left
        key = function_key(left) if is_formula(equation) and set(left.args) <= self.general else key
        is_plain = (
            isinstance(key, (Symbol, MatrixSymbol, sympy.IndexedBase, type)) and key not in self.general
        )
        is_used = equation.reversed in self.definitions.values() or key in self.definitions
        if (
            is_plain
            and not is_used
            and key not in self.unknowns(right)
            and not (key in self.sizes and right.has(sympy.Sum))
        ):
            self.definitions[key] = equation

    def unknowns(self, expr: Basic) -> list[Any]:
        """Those that it depends on, through the definitions too."""
        found: list[Any] = []
        for part in [*model_parts(expr), *expr.free_symbols]:
            key = (
                part.base
                if isinstance(part, Indexed)
                else function_key(part)
                if isinstance(part, AppliedUndef)
                else part
            )
            is_law = isinstance(key, (Arbitrary, ArbitraryJoint)) or getattr(key, "is_implicit", False)
            if key not in found and (
                is_law or isinstance(key, (Symbol, MatrixSymbol, sympy.IndexedBase, type))
            ):
                found += [key, *(self.unknowns(self.definitions[key].rhs) if key in self.definitions else ())]
        return found

    def cases(self, assumption: Basic, point: Mapping[Any, Any]) -> Iterator[dict[Basic, Basic]]:
        """The values of the general symbols at which an assumption is tried."""
        symbols = sorted(self.general & assumption.free_symbols, key=str)
        read = {
            i for key in point if isinstance(key, Indexed) and assumption.has(key.base) for i in key.indices
        }
        read |= {
            Integer(k)
            for m in assumption.atoms(MatrixSymbol)
            if m in point
            for k in range(max(point[m].shape))
        }
        is_formula_of = any(base in point for base in assumption.atoms(sympy.IndexedBase)) or assumption.has(
            AppliedUndef
        )
        whole = [Integer(k) for k in range(min(read, default=1), max(read, default=2) + 1)]
        options = ([Dummy(s.name, real=True)] if is_formula_of and not read else whole for s in symbols)
        return (dict(zip(symbols, values, strict=True)) for values in product(*options))

    def is_met(self, assumption: Basic, point: Mapping[Any, Any]) -> bool:
        for case in self.cases(assumption, point):
            try:
                found = Instance(point, case)(assumption)
            except Undefined:
                if case and assumption.has(MatrixElement, sympy.MatrixSlice):
                    continue  # beyond the matrix
                return False
            if found is not S.true and not (found.free_symbols and _holds_everywhere(found)):
                return False
        return True

    def allows(self, point: Mapping[Any, Any]) -> bool:
        is_met = all(self.is_met(assumption, point) for assumption in self.assumptions)
        return is_met and all(map(Instance(point).is_allowed, chosen_laws(point)))


def _holds_everywhere(claim: Basic) -> bool:
    return (
        bool(isinstance(claim, Eq) and sympy.expand(claim.lhs - claim.rhs) == 0)
        or Context().truth(claim) is True
    )


class Trial(dict[Any, Any]):
    """A point whose values are drawn when they are first asked for."""

    def __init__(self, problem: Problem, number: int) -> None:
        super().__init__()
        self.problem, self.number, self.random = problem, number, Random(number)
        self.pool = _POOLS[number % len(_POOLS)]
        self.open: Any = None  # the unknown that is being solved for
        self.letters: dict[Dummy, Expr] = {}  # which stand for its values, and what was drawn for each
        self.derived: set[Any] = set()  # the keys whose values follow from others
        sizes = [2 + k % 3 for k in range(len(problem.sizes))]
        self.random.shuffle(sizes)
        sizes = sizes if number % 6 < 4 else [self.random.choice((1, 2, 2, 3, 4)) for _ in sizes]
        self._sizes = dict(zip(problem.sizes, map(Integer, sizes), strict=True))
        self[Event] = problem.events

    def _letter(self, owner: Any, value: Expr) -> Expr:
        if owner != self.open:
            return value
        self.letters[letter := Dummy(real=True)] = value
        return letter

    def _scalar(self, unknown: Expr) -> Expr:
        problem, owner = self.problem, getattr(unknown, "base", unknown)
        label = getattr(owner, "label", owner)
        if unknown in self._sizes:
            options = [self._sizes.pop(unknown)]
        elif label in problem.sizes or unknown in problem.sizes:
            options = _WHOLE[:4]
        elif unknown in problem.positions:
            options = [S.One, S.One, S(2), S.Zero] if self.number > 5 else [S.One]
        else:
            options = _WHOLE if label in problem.counts else self.pool
        for choices in (options, _WHOLE, _EXTREME):
            if allowed := [value for value in choices if meets(value, facts(unknown))]:
                unused = (
                    [value for value in allowed if value not in self.values()]
                    if self.pool is not _EXTREME
                    else []
                )
                return self._letter(owner, self.random.choice(unused or allowed))
        raise Undefined(f"no value is found for {unknown}")

    def _dense(self, rows: int, cols: int, low: int = -2) -> ImmutableMatrix:
        return ImmutableMatrix([[self.random.randint(low, 3) for _ in range(cols)] for _ in range(rows)])

    def _matrices(self, rows: int, cols: int) -> Iterator[ImmutableMatrix]:
        """One of each kind that an assumption may ask for."""
        if not (self.problem.has_roots and rows == cols):
            dense = self._dense(rows, cols, -2 if self.pool in (_SIGNED, _EXTREME) else 1)
            yield dense / 4 if self.pool is _FRACTIONS else dense
        size, factor = max(rows, cols), self._dense(rows, rows, -1)
        if rows == cols:
            definite = factor.T * factor + eye(rows)
            yield definite**2 if self.problem.has_roots else definite
        skew = self._dense(size, size, -1)
        turn = matrices.solve(eye(size) + skew - skew.T, eye(size) - skew + skew.T)  # Cayley's transform
        yield turn[:rows, :cols]
        if rows == cols:
            part = turn[:, : self.random.randint(1, max(rows - 1, 1))]
            yield from (part * part.T, ImmutableMatrix.diag(*self._dense(rows, 1, 1)), skew - skew.T)

    def _matrix(self, matrix: MatrixSymbol) -> ImmutableMatrix:
        shape = [int(Instance(self)(size)) for size in matrix.shape]
        own = [a for a in self.problem.others if a.atoms(MatrixSymbol) == {matrix} and not a.has(Indexed)]
        first = None
        for value in self._matrices(*shape):
            self[matrix], first = value, value if first is None else first
            with suppress(*_FAILURES):
                if all(self.problem.is_met(assumption, self) for assumption in own):
                    return value
        return first

    def _formula(self, owner: Any, count: int, declared: dict[str, bool], decay: int) -> Lambda:
        points = [Dummy(f"x_{k + 1}" if count > 1 else "x", real=True) for k in range(count)]
        line, other = (Add(*(self.random.randint(1, 3) * x for x in points)) for _ in "12")
        is_signed = not (declared.get("positive") or declared.get("nonnegative")) and self.pool is _SIGNED
        body = (
            self.random.randint(1, 3)
            + other**2
            + (line + points[0] ** 3 if is_signed and not decay else line**2 + line if decay else 0)
        )
        body *= (
            sympy.exp(-Add(*(x**decay for x in points)))
            if decay
            else Rational(1, 50)
            if self.pool is _FRACTIONS
            else 1
        )
        return Lambda(tuple(points), self._letter(owner, S.One) * body)

    def function(self, applied: AppliedUndef, count: int) -> Lambda:
        if (key := function_key(applied)) not in self and key not in self.problem.definitions:
            self[key] = self._formula(key, count, facts(applied), self.problem.decay)
        return self[key]

    def get(self, key: Any, default: Any = None) -> Any:
        if key in self.problem.series and key not in self:
            self[key] = self._formula(key, 1, {"positive": True}, 1)
        return super().get(key, default)

    def _masses(self, owner: Any, points: list[Any], counts: list[int]) -> Finite:
        if self.problem.is_independent or self.number % 4 == 3:
            weights = [
                Mul(*each)
                for each in product(*([self.random.randint(1, 3) for _ in range(k)] for k in counts))
            ]
        else:
            weights = [Integer(self.random.randint(1, 5)) for _ in points]
        masses = [self._letter(owner, weight / Add(*weights)) for weight in weights[1:]]
        return Finite(list(zip(points, [1 - Add(*masses), *masses], strict=True)))

    def _law(self, law: Any) -> Finite:
        at = Instance(self)
        if isinstance(law, Arbitrary):
            stated = law.make(*map(at, law.args))
            if any(stated.args[:3]) or stated.interval != S.Reals:
                return self.random.choice([each for each in small_laws(stated) if fits(each, stated)])
            count, (mean, covariance) = 1, (None, None)
        elif isinstance(law, ArbitraryJoint):
            count, (mean, covariance) = sum(int(at(size)) for size in law.sizes), at.moments(law)
        else:
            return self._masses(law, list(range(2 ** len(self[Event]))), [2] * len(self[Event]))
        if 2**count > _MOST_ATOMS:
            raise NoClosedForm("the law has too many coordinates")
        if mean is None and covariance is None:
            pool = sorted({-1, 0, 1, 2, 3} - {*self.problem.constants})
            grid = [
                [*self.problem.constants, *self.random.sample(pool, min(3, len(pool)))][
                    : 3 if count < 3 else 2
                ]
                for _ in range(count)
            ]
            return self._masses(law, [p if count > 1 else p[0] for p in product(*grid)], list(map(len, grid)))
        factor = self._dense(count, count, -1)
        rest = (factor * factor.T + eye(count) if covariance is None else covariance).as_mutable()
        rows = [(self._dense(count, 1) if mean is None else mean, S.One)]
        for place in range(count):  # the LDL' decomposition, with a two-point law of each variance
            if variance := rest[place, place]:
                column = rest[:, place] / variance
                rest -= column * column.T * variance
                steps = ((-1, variance / (1 + variance)), (variance, 1 / (1 + variance)))
                rows = [
                    (point + step * column, mass * share) for point, mass in rows for step, share in steps
                ]
        self.derived.add(law)
        return Finite([(tuple(point) if count > 1 else point[0], mass) for point, mass in rows])

    def __missing__(self, key: Any) -> Any:
        equation = self.problem.definitions.get(
            getattr(key, "base", key) if isinstance(key, Indexed) else key
        )
        if equation is not None:
            self.derived.add(key)
            if isinstance(key, type):
                points = tuple(Dummy(str(x), real=True) for x in equation.lhs.args)
                value = Lambda(
                    points, Instance(self, dict(zip(equation.lhs.args, points, strict=True)))(equation.rhs)
                )
            else:
                value = Instance(self, dict(zip(places(equation.lhs), places(key), strict=True)))(
                    equation.rhs
                )
        elif isinstance(key, MatrixSymbol):
            value = self._matrix(key) if key != self.open else self._open_matrix(key)
        else:
            value = self._scalar(key) if isinstance(key, Expr) else self._law(key)
        self[key] = value
        return value

    def _open_matrix(self, key: MatrixSymbol) -> ImmutableMatrix:
        drawn = self._dense(*(int(Instance(self)(size)) for size in key.shape))
        return ImmutableMatrix(*drawn.shape, [self._letter(key, entry) for entry in drawn])

    def forget(self, unknown: Any) -> None:
        for key in [k for k in self if k in self.derived or _owner(k) == unknown]:
            del self[key]
        self.derived.clear()

    def _residuals(self, equations: Sequence[Eq], cases: Sequence[list[dict[Basic, Basic]]]) -> list[Expr]:
        found = []
        for equation, each in zip(equations, cases, strict=True):
            for case in each:
                with suppress(*[Undefined] * bool(case)):
                    gap = Instance(self, case)(equation.lhs) - Instance(self, case)(equation.rhs)
                    found += gap.flat() if gap.is_Matrix else [gap]
        return [sympy.numer(sympy.together(gap)) for gap in found]

    def solve(self, unknown: Any, equations: Sequence[Eq]) -> None:
        """Changes as few of the unknown's values as the equations need."""
        cases = [list(self.problem.cases(equation, self)) for equation in equations]
        self.forget(unknown)
        self.open, self.letters = unknown, {}
        try:
            residuals = self._residuals(equations, cases)
            letters = list(self.letters)
            self.random.shuffle(letters)
            try:
                (row,) = sympy.linsolve(residuals, letters)
                found = dict(zip(letters, row, strict=True))
            except NonlinearError:
                one = letters[0]
                polynomial = sympy.Poly(
                    next(r for r in residuals if r.has(one)).xreplace({**self.letters, one: one}), one
                )
                roots = [
                    root for root in sympy.roots(polynomial, cubics=False, quartics=False) if root.is_real
                ]
                found = {one: max(roots)}
            self.letters = {x: found.get(x, x).xreplace(self.letters) for x in letters}
        finally:
            self.open = None
            self.forget(None)
            for key in [key for key in self if unknown in (key, getattr(key, "base", None))]:
                self[key] = substitute(self.pop(key), self.letters)

    def repair(self) -> None:
        """Solves each equation that fails for one of its unknowns, and redraws what fails anything else."""
        problem = self.problem
        for place, assumption in enumerate(problem.others):
            options = [
                key
                for key in problem.unknowns(assumption)
                if key not in problem.definitions and key not in problem.general
            ]
            options = [
                key for key in options if key not in problem.sizes or not isinstance(assumption, Eq)
            ] or options
            for _ in range(_REDRAWS if options else 0):
                with suppress(*_FAILURES):
                    if all(
                        problem.is_met(earlier, self)
                        for earlier in problem.others[place::-1]
                        if earlier is assumption or not isinstance(earlier, Eq)
                    ):
                        break
                unknown = self.random.choice(options)
                with suppress(*_FAILURES, StopIteration, sympy.PolynomialError):
                    if isinstance(assumption, Eq):
                        related = (a for a in problem.others[: place + 1] if isinstance(a, Eq))
                        self.solve(unknown, [a for a in related if unknown in problem.unknowns(a)])
                    else:
                        self._redraw(unknown, assumption)

    def _redraw(self, unknown: Any, assumption: Basic) -> None:
        keys = [key for key in self if unknown in (key, getattr(key, "base", None))]
        self.forget(unknown)
        self.pool = self.random.choice(_POOLS[1:4] if isinstance(unknown, sympy.IndexedBase) else _POOLS)
        for key in keys:
            self[key]


def instances(
    problem: Problem, claim: Basic, count: int, deadline: float, start: int = 0
) -> Iterator[tuple[dict[Any, Any], bool]]:
    """Points that meet the assumptions, each with whether the claim holds there."""
    plain = [
        a
        for a in problem.assumptions
        if all(isinstance(s, Symbol) for s in a.free_symbols)
        and not a.has(sympy.MatrixExpr, sympy.Sum, sympy.Integral)
    ]
    for number in range(start, count):
        if processor_time() > deadline:
            return
        trial = Trial(problem, number)
        with suppress(*_FAILURES):
            if number % 7 == 6:
                sizes = (size >= 2 for size in problem.sizes if isinstance(size, Symbol))
                trial.update(
                    item
                    for item in (decide.find_point([*Context(plain).conditions, *sizes]) or {}).items()
                    if isinstance(item[0], Symbol)
                )
            for _ in range(2):  # an assumption for every index is met at those that the claim reads
                trial.repair()
                held = Instance(trial)(claim)
                if not problem.general or problem.allows(trial):
                    break
            if held in (S.true, S.false) and problem.allows(trial):
                yield dict(trial), held is S.true


def _owner(key: Any) -> Any:
    """The indexed family or the function that it is a value of; or else the key."""
    return key.base if isinstance(key, Indexed) else key.func if isinstance(key, AppliedUndef) else key
