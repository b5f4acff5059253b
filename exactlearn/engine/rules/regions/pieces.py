"""Cuts cells until an expression is one quotient of polynomials on each."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mpoly
from sympy import And, Basic, Expr, Mod, Not, Or, S, ceiling, floor, frac
from sympy.core.relational import Relational

from exactlearn.decide.cases import Fork, Kink, as_cases
from exactlearn.model.branching import Choice, Indicator, Minimum
from exactlearn.numbers.polytopes import Cell, Effort, Line, Space, whole
from exactlearn.numbers.rationals import from_fmpq

from .problem import Unsuited

_HIGHEST_DEGREE = 200
_SIGNS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1), "==": (0,), "!=": (-1, 1)}


class Ratio(NamedTuple):
    """It is never cancelled, so that what it was divided by stays in sight."""

    top: fmpq_mpoly
    bottom: fmpq_mpoly

    def plus(self, other: Ratio, times: int = 1) -> Ratio:
        if self.bottom == other.bottom:
            return Ratio(self.top + times * other.top, self.bottom)
        return Ratio(self.top * other.bottom + times * other.top * self.bottom, self.bottom * other.bottom)

    def polynomial(self) -> fmpq_mpoly:
        quotient, remainder = divmod(self.top, self.bottom)
        if not remainder.is_zero():
            raise Unsuited
        return quotient


Pieces = list[tuple[Cell, Any]]


class Cutter:
    """Values are right but for a null set, at every value of the parameter that is not among the `jumps`."""

    def __init__(self, space: Space, kept: int, effort: Effort) -> None:
        self.space, self.kept, self.effort = space, kept, effort
        self.jumps: set[Expr] = set()
        self.plain = {leaf: Ratio(space.read(leaf), space.one) for leaf in space.leaves}

    def number(self, value: Any) -> Ratio:
        return Ratio(self.space.one * value, self.space.one)

    def line(self, value: Ratio) -> Line:
        if (line := self.space.line(value.polynomial())) is None:
            raise Unsuited
        return line

    def unbranched(self, expr: Basic) -> Ratio | None:
        """The value, if it is one quotient everywhere."""
        if expr.is_Rational:
            return Ratio(self.space.read(expr), self.space.one)
        if expr not in self.plain:
            found = None
            if expr.is_Add or expr.is_Mul or expr.is_Pow:
                values = [self.unbranched(arg) for arg in expr.args]
                found = self._arithmetic(expr, list(filter(None, values))) if all(values) else None
            self.plain[expr] = found  # type: ignore[assignment]
        return self.plain[expr]

    def _times(self, one: Ratio, other: Ratio) -> Ratio:
        self.effort.spend(3 + (len(one.top) * len(other.top) + len(one.bottom) * len(other.bottom)) // 4)
        return Ratio(one.top * other.top, one.bottom * other.bottom)

    def _arithmetic(self, expr: Basic, values: Sequence[Ratio]) -> Ratio:
        if not expr.is_Pow:
            return reduce(Ratio.plus if expr.is_Add else self._times, values)
        base, power = values[0] if expr.exp > 0 else Ratio(*values[0][::-1]), abs(int(expr.exp))
        if base.bottom.is_zero() or power * max(1, base.top.total_degree()) > _HIGHEST_DEGREE:
            raise Unsuited
        return reduce(self._times, [base] * power)

    def signs(self, value: Ratio, cell: Cell) -> Pieces:
        if value.top.is_zero():
            return [(cell, 0)]
        self.effort.spend(25)
        pieces = [(cell, 1)]
        for polynomial in value:
            if polynomial.is_constant():
                scale, factors = polynomial.leading_coefficient(), []
            elif polynomial.total_degree() == 1:
                scale, factors = fmpq(1), [(polynomial, 1)]
            else:
                self.effort.spend(100 + 20 * len(polynomial))
                scale, factors = polynomial.factor()
            if scale < 0:
                pieces = [(part, -side) for part, side in pieces]
            for factor, power in factors:
                line = self.space.line(factor)
                if line is None:
                    raise Unsuited
                if not any(line[1 + self.kept :]):
                    self.jumps.add(from_fmpq(-line[0] / line[1]))
                if power % 2:
                    form = whole(line)
                    pieces = [(p, s * t) for part, s in pieces for p, t in part.cut(form, self.effort)]
        return pieces

    def values(self, expr: Basic, cell: Cell) -> Pieces:
        """Parts of the cell, each with a `Ratio` for an expression or a truth value for an event."""
        if found := self.unbranched(expr):
            return [(cell, found)]
        if expr in cell.known:
            return [(cell, cell.known[expr])]
        self.effort.spend(15)
        pieces = self._values(expr, cell)
        for part, value in pieces:
            part.known[expr] = value
        return pieces

    def _jointly(self, exprs: Iterable[Basic], cell: Cell) -> Pieces:
        pieces: Pieces = [(cell, ())]
        for expr in exprs:
            pieces = [(p, (*known, value)) for part, known in pieces for p, value in self.values(expr, part)]
        return pieces

    def product(self, factors: Iterable[Basic], cell: Cell) -> Pieces:
        """Indicators go first, and where one is 0 the rest is not looked at."""
        zero: Pieces = []
        pieces = [(cell, self.number(1))]
        for factor in sorted(factors, key=lambda factor: not isinstance(factor, Indicator)):
            pieces = [(p, self._times(a, b)) for part, a in pieces for p, b in self.values(factor, part)]
            if isinstance(factor, Indicator):
                zero += [piece for piece in pieces if piece[1].top.is_zero()]
                pieces = [piece for piece in pieces if not piece[1].top.is_zero()]
        return zero + pieces

    def _values(self, expr: Basic, cell: Cell) -> Pieces:
        if expr is S.true or expr is S.false:
            return [(cell, bool(expr))]
        if expr.is_Mul:
            return self.product(expr.args, cell)
        if isinstance(expr, (And, Or)):
            return self._until(isinstance(expr, Or), expr.args, self.values, cell)
        if isinstance(expr, Relational):
            return self._compared(expr.lhs, expr.rhs, _SIGNS[expr.rel_op], cell)
        if isinstance(expr, Choice):
            return self._chosen(expr, cell)
        if not isinstance(expr, Minimum) and (found := as_cases(expr)):
            return [
                piece for part, formula in self._cases(found, cell) for piece in self.values(formula, part)
            ]
        if not expr.args:
            raise Unsuited
        return [p for part, args in self._jointly(expr.args, cell) for p in self._applied(expr, args, part)]

    def _applied(self, expr: Basic, args: Sequence[Any], cell: Cell) -> Pieces:
        first = args[0]
        if expr.is_Add or expr.is_Pow:
            return [(cell, self._arithmetic(expr, args))]
        if isinstance(expr, Not):
            return [(cell, not first)]
        if isinstance(expr, Minimum):
            return [(part, args[best]) for part, best in self._best(args, expr.direction, cell)]
        if isinstance(expr, (floor, ceiling)):
            side = 1 if isinstance(expr, floor) else -1
            steps = self._floors(Ratio(side * first.top, first.bottom), cell)
            return [(part, self.number(side * step)) for part, step in steps]
        if isinstance(expr, frac) or (isinstance(expr, Mod) and expr.args[1].is_Rational):
            period = args[1] if isinstance(expr, Mod) else self.number(1)
            steps = self._floors(Ratio(first.top, first.bottom * period.top), cell)
            return [(part, first.plus(period, -step)) for part, step in steps]
        raise Unsuited

    @staticmethod
    def _until(stop: bool, items: Iterable[Any], test: Callable[[Any, Cell], Pieces], cell: Cell) -> Pieces:
        """Whether any test holds, if `stop` is true; otherwise whether all do."""
        pieces = [(cell, not stop)]
        for item in items:
            pieces = [
                p for part, held in pieces for p in ([(part, held)] if held == stop else test(item, part))
            ]
        return pieces

    def _compared(self, left: Basic, right: Basic, wanted: tuple[int, ...], cell: Cell) -> Pieces:
        if isinstance(right, Minimum) and not isinstance(left, Minimum):
            left, right, wanted = right, left, tuple(-side for side in wanted)
        if isinstance(left, Minimum) and (1 in wanted) != (-1 in wanted):
            # Which argument is the least need not be known, and that saves many cells.
            is_any = -left.direction in wanted
            return self._until(is_any, left.args, lambda arg, p: self._compared(arg, right, wanted, p), cell)
        return [
            (p, side in wanted)
            for part, (one, other) in self._jointly((left, right), cell)
            for p, side in self.signs(one.plus(other, -1), part)
        ]

    def _best(self, scores: Sequence[Ratio], direction: int, cell: Cell) -> Pieces:
        """Where each score is the first least, or the first greatest if the direction is -1."""
        pieces = []
        distinct = [i for i, score in enumerate(scores) if score not in scores[:i]]
        for i in distinct:
            parts = [cell]
            for j in distinct:
                if parts and i != j:
                    gap = scores[j].plus(scores[i], -1)
                    wanted = (direction, 0) if i < j else (direction,)
                    parts = [p for part in parts for p, side in self.signs(gap, part) if side in wanted]
            if parts == [cell]:
                return [(cell, i)]
            pieces += [(part, i) for part in parts]
        return pieces

    def _chosen(self, expr: Choice, cell: Cell) -> Pieces:
        return [
            piece
            for part, scores in self._jointly(expr.args[0], cell)
            for p, best in self._best(scores, 1, part)
            for piece in self.values(expr.options[best], p)
        ]

    def _cases(self, found: Kink | Fork, cell: Cell) -> Pieces:
        """Parts of the cell, each with the formula that holds on it."""
        if isinstance(found, Fork):
            return [
                (part, found.then if held else found.otherwise)
                for part, held in self.values(found.test, cell)
            ]
        switches = self.values(found.switch, cell)
        return [(p, found.formula(side)) for part, value in switches for p, side in self.signs(value, part)]

    def _floors(self, value: Ratio, cell: Cell) -> Pieces:
        heights = list(zip(cell.heights(self.line(value)), cell.corners, strict=True))
        if any(height and not corner[0] for height, corner in heights):
            raise Unsuited
        levels = [int((height / corner[0]).floor()) for height, corner in heights if corner[0]]
        step = min(levels)
        self.effort.spend(500 * (max(levels) - step))
        pieces, rest = [], [cell]
        while rest:
            sides = self.signs(value.plus(self.number(step + 1), -1), rest[0])
            pieces += [(part, step) for part, side in sides if side < 0]
            rest, step = [part for part, side in sides if side >= 0], step + 1
        return pieces
