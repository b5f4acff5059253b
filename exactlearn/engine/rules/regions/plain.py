"""The plain way to the same integral, which checks the fast one: no corners, no symmetry, no shortcuts.

A cell is a set of strict inequalities, and a variable goes by Fourier-Motzkin elimination.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import count, product
from math import gcd, lcm, prod
from typing import Any

from sympy import (
    QQ,
    Abs,
    Add,
    And,
    Basic,
    Expr,
    Heaviside,
    Mod,
    Mul,
    Not,
    Or,
    Rational,
    S,
    ceiling,
    exp,
    floor,
    frac,
    ring,
)
from sympy import sign as signum
from sympy.core.relational import Relational

from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Branching, Choice, Indicator, Minimum
from exactlearn.numbers.polytopes import Stretch, opposite, primitive

from .problem import Problem, Unsuited

_Line = tuple[Fraction, ...]  # the constant, then a slope for each coordinate
Wall = tuple[int, ...]  # a positive multiple of a line
_Region = frozenset[Wall]  # where all these are positive
_MOST_STEPS = 1_500_000

Pair = tuple[Any, Any]  # a numerator and a denominator


def region_of(walls: Iterable[Wall]) -> _Region | None:
    """The tightest inequality in each direction; None if one of them never holds."""
    tightest: dict[Wall, tuple[Wall, int]] = {}
    for wall in walls:
        if size := gcd(*wall[1:]):
            direction = wall[1:] if size == 1 else tuple([a // size for a in wall[1:]])
            rival = tightest.get(direction)
            if rival is None or wall[0] * rival[1] < rival[0][0] * size:
                tightest[direction] = wall, size
        elif wall[0] <= 0:
            return None
    return frozenset(wall if size == 1 else primitive(wall) for wall, size in tightest.values())


def bounds(region: _Region) -> tuple[list[Wall], list[Wall], list[Wall]]:
    """The walls below and above the last coordinate, and those without it."""
    lows, highs = ([wall for wall in region if side * wall[-1] > 0] for side in (1, -1))
    return lows, highs, [wall[:-1] for wall in region if not wall[-1]]


def root(wall: Wall) -> _Line:
    """The last coordinate on the wall."""
    return tuple(Fraction(-a, wall[-1]) for a in wall[:-1])


def higher(one: Wall, other: Wall) -> Wall:
    """Where the root of one wall exceeds that of the other."""
    p, q = (one[-1], other[-1]) if one[-1] * other[-1] > 0 else (-one[-1], -other[-1])
    return tuple([p * b - q * a for a, b in zip(one[:-1], other, strict=False)])


class _Undecided(Exception):
    """The region must be divided. Each arg holds the further walls of one part."""


class _Plain:
    def __init__(self, problem: Problem) -> None:
        self.kept = len(problem.parameters)
        self.size = self.kept + len(problem.variables)
        self.leaves = [*problem.parameters, *problem.variables, *problem.coefficients]
        self.ring = ring([f"x{i}" for i in range(len(self.leaves))], QQ)[0]
        self.steps = 0
        self.jumps: set[Expr] = set()
        self.walls: dict[frozenset[Any], Wall] = {}
        self.factorings: dict[frozenset[Any], tuple[int, list[Wall]]] = {}
        self.sides: dict[tuple[Wall, _Region], int] = {}
        self.inhabited: dict[_Region, bool] = {frozenset(): True}

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > raised(_MOST_STEPS):
            raise over_budget("this integral has too many regions to be checked by plain means")

    def exists(self, region: _Region | None) -> bool:
        if region is None:
            return False
        if region not in self.inhabited:
            lows, highs, rest = bounds(region)
            self.spend(len(region) + len(lows) * len(highs))
            shadow = region_of([*rest, *(higher(high, low) for low, high in product(lows, highs))])
            self.inhabited[region] = self.exists(shadow)
        return self.inhabited[region]

    def line(self, pair: Pair) -> _Line:
        polynomial = self.polynomial(pair)
        entries = [polynomial.coeff(x) for x in (1, *self.ring.gens[: self.size])]
        if len(polynomial) != sum(map(bool, entries)):
            raise Unsuited
        return tuple(Fraction(int(a.numerator), int(a.denominator)) for a in entries)

    def wall(self, polynomial: Any) -> Wall:
        key = frozenset(polynomial.items())
        if key not in self.walls:
            line = self.line((polynomial, self.ring.one))
            if any(line[1:]) and not any(line[1 + self.kept :]):
                self.jumps.add(Rational(-line[0] / line[1]))
            scale = lcm(*(a.denominator for a in line))
            self.walls[key] = tuple([int(a * scale) for a in line])
        return self.walls[key]

    def linear(self, line: _Line) -> Any:
        terms = zip(line, (self.ring.one, *self.ring.gens), strict=False)
        return sum((x * QQ(a.numerator, a.denominator) for a, x in terms if a), self.ring.zero)

    @staticmethod
    def polynomial(pair: Pair) -> Any:
        if pair[1] == 1:
            return pair[0]
        quotient, remainder = pair[0].div(pair[1])
        if remainder:
            raise Unsuited
        return quotient

    def factored(self, gap: Any) -> tuple[int, list[Wall]]:
        """A sign and some walls, whose product has the sign of the polynomial."""
        if gap.is_ground:
            return (gap.LC > 0) - (gap.LC < 0), []
        key = frozenset(gap.items())
        if key not in self.factorings:
            self.spend(10 if gap.is_linear else 1_000)
            scale, factors = (1, [(gap, 1)]) if gap.is_linear else gap.factor_list()
            walls = [(self.wall(factor), power) for factor, power in factors]
            self.factorings[key] = 1 if scale > 0 else -1, [wall for wall, power in walls if power % 2]
        return self.factorings[key]

    def side(self, wall: Wall, region: _Region) -> int:
        if (wall, region) not in self.sides:
            self.spend(len(region))
            if wall in region or not self.exists(region_of([*region, opposite(wall)])):
                self.sides[wall, region] = 1
            elif not self.exists(region_of([*region, wall])):
                self.sides[wall, region] = -1
            else:
                raise _Undecided([wall], [opposite(wall)])
        return self.sides[wall, region]

    def sign(self, one: Pair, other: Pair, region: _Region) -> int:
        """The sign of one less the other, almost all over the region."""
        self.spend(10)
        found, top = 1, one[0] * other[1] - other[0] * one[1]
        for polynomial in (top, one[1], other[1]) if top else (top,):
            scale, walls = self.factored(polynomial)
            found *= scale * prod(self.side(wall, region) for wall in walls)
        return found

    def value(self, expr: Basic, region: _Region, known: dict[Basic, Any]) -> Any:
        if expr not in known:
            self.spend(5)
            known[expr] = self._value(expr, region, known)
        return known[expr]

    def _value(self, expr: Basic, region: _Region, known: dict[Basic, Any]) -> Any:
        one, zero = self.ring.one, (self.ring.zero, self.ring.one)
        if expr.is_Rational or expr in self.leaves:
            return (
                one * QQ(expr.p, expr.q) if expr.is_Rational else self.ring.gens[self.leaves.index(expr)]
            ), one
        if expr in (S.true, S.false):
            return bool(expr)
        args = (self.value(arg, region, known) for arg in expr.args)
        if expr.is_Mul:
            return self.product(expr.args, region, known)
        if expr.is_Add:
            top, bottom = zero
            for a, b in args:
                top, bottom = top * b + a * bottom, bottom * b
            return top, bottom
        if expr.is_Pow:
            top, bottom = next(args)[:: 1 if expr.exp > 0 else -1]
            return top ** abs(int(expr.exp)), bottom ** abs(int(expr.exp))
        if isinstance(expr, (And, Or, Not)):
            return all(args) if isinstance(expr, And) else any(args) == isinstance(expr, Or)
        if isinstance(expr, Relational):
            return bool(expr.func(self.sign(next(args), next(args), region), 0))
        if isinstance(expr, Indicator):
            return (one, one) if next(args) else zero
        if isinstance(expr, (Abs, signum)):
            side = self.sign(inner := next(args), zero, region)
            return (side * inner[0], inner[1]) if isinstance(expr, Abs) else (side * one, one)
        if isinstance(expr, Heaviside):
            side = self.sign(next(args), zero, region)
            return (one, one) if side > 0 else zero if side < 0 else next(args)
        if isinstance(expr, Minimum):
            scores = list(args)
            return scores[self.best(scores, expr.direction, region)]
        if isinstance(expr, Choice):
            scores = [self.value(score, region, known) for score in expr.args[0]]
            return self.value(expr.options[self.best(scores, 1, region)], region, known)
        if isinstance(expr, Branching):
            for event, option in zip(expr.events(), expr.options, strict=True):
                if self.value(event, region, known):
                    return self.value(option, region, known)
        if isinstance(expr, (floor, ceiling, frac, Mod)):
            return self.rounded(expr, next(args), next(args, (one, one))[0], region)
        raise Unsuited

    def product(self, factors: Iterable[Basic], region: _Region, known: dict[Basic, Any]) -> Pair:
        top = bottom = self.ring.one
        for factor in sorted(factors, key=lambda factor: not isinstance(factor, Indicator)):
            if top:
                a, b = self.value(factor, region, known)
                self.spend(len(top) * len(a))
                top, bottom = top * a, bottom * b
        return top, bottom

    def best(self, scores: list[Pair], direction: int, region: _Region) -> int:
        if len(scores) > 2 and all(top.is_linear and bottom == 1 for top, bottom in scores):
            tops = [direction * top for i, (top, _) in enumerate(scores) if scores[i] not in scores[:i]]
            wins = [[self.wall(other - top) for other in tops if other != top] for top in tops]
            self.spend(10 * len(tops) ** 2)
            parts = [walls for walls in wins if self.exists(region_of([*region, *walls]))]
            if len(parts) > 1:
                raise _Undecided(*parts)
            return scores.index((direction * tops[wins.index(parts[0])], self.ring.one))
        best = 0
        for i, score in enumerate(scores):
            best = i if self.sign(scores[best], score, region) == direction else best
        return best

    def rounded(self, expr: Basic, inner: Pair, period: Any, region: _Region) -> Pair:
        one, side = self.ring.one, -1 if isinstance(expr, ceiling) else 1
        ratio = side * inner[0], inner[1] * period
        low = next(k for k in count(0, -1) if self.sign(ratio, (k * one, one), region) >= 0)
        step = next(k for k in count(low) if self.sign(ratio, ((k + 1) * one, one), region) < 0)
        if isinstance(expr, (floor, ceiling)):
            return side * step * one, one
        return inner[0] - step * period * inner[1], inner[1]

    def cells(self, factors: list[Expr], support: _Region | None) -> Iterator[tuple[_Region, Any]]:
        pending: list[tuple[_Region | None, dict[Basic, Any]]] = [(support, {})]
        while pending:
            region, known = pending.pop()
            if region is not None and self.exists(region):
                try:
                    yield region, self.polynomial(self.product(factors, region, known))
                except _Undecided as question:
                    pending += [(region_of([*region, *walls]), dict(known)) for walls in question.args]

    def antiderivative(self, polynomial: Any, index: int, rate: Fraction) -> Any:
        x = self.ring.gens[index]
        if not rate:
            return x * self.ring({powers: a / (powers[index] + 1) for powers, a in polynomial.items()})
        if not polynomial:
            return polynomial
        rest = self.antiderivative(polynomial.diff(x), index, rate)
        return (polynomial - rest) * QQ(rate.denominator, rate.numerator)

    def slices(
        self, region: _Region, exponent: _Line, polynomial: Any
    ) -> Iterator[tuple[_Region, _Line, Any]]:
        """The integral over the last coordinate, for each choice of the tightest two bounds."""
        (lows, highs, rest), index, rate = bounds(region), len(exponent) - 2, exponent[-1]
        if not highs and rate >= 0:
            raise Unsuited
        antiderivative = self.antiderivative(polynomial, index, rate)
        for low, high in product(lows, highs or [()]):
            self.spend(len(region))
            lines = [*rest, *(higher(low, other) for other in lows if other != low)]
            if high:
                lines += [higher(high, low), *(higher(other, high) for other in highs if other != high)]
            if (shadow := region_of(lines)) is None or not self.exists(shadow):
                continue
            for wall, side in ((low, -1), (high, 1)):
                if wall:
                    end = root(wall)
                    there, point = self.ring.zero, self.linear(end)
                    for power in range(max(antiderivative.degree(index), 0), -1, -1):
                        self.spend(10 + len(there) * len(point) // 2 + len(antiderivative) // 4)
                        there = there * point + antiderivative.coeff_wrt(index, power)
                    yield (
                        shadow,
                        tuple(e + rate * a for e, a in zip(exponent, end, strict=False)),
                        side * there,
                    )

    def stretch(self, region: _Region, exponent: _Line, polynomial: Any) -> Stretch:
        lows, highs, _ = bounds(region)
        growth = exp(Add(*map(Mul, map(Rational, exponent), [S.One, *self.leaves])))
        terms = (
            Mul(QQ.to_sympy(a), growth, *map(pow, self.leaves, powers)) for powers, a in polynomial.items()
        )
        low = Rational(root(lows[0])[0]) if lows else S.NegativeInfinity
        return low, Rational(root(highs[0])[0]) if highs else S.Infinity, Add(*terms)


def integral_by_elimination(problem: Problem) -> Expr:
    """Raises `TooLarge` if there are too many regions."""
    plain = _Plain(problem)

    def wall(expr: Expr) -> Wall:
        return plain.wall(plain.polynomial(plain.value(expr, frozenset(), {})))

    walls = []
    for variable, (low, high) in zip(problem.variables, problem.extents, strict=True):
        walls += [wall(variable - low), *([] if high is S.Infinity else [wall(high - variable)])]
    start = plain.line(plain.value(problem.exponent, frozenset(), {}))
    terms = [(region, start, value) for region, value in plain.cells(problem.factors, region_of(walls))]
    for _ in problem.variables:
        totals: dict[tuple[_Region, _Line], Any] = {}
        for term in terms:
            for region, exponent, value in plain.slices(*term) if term[2] else ():
                totals[region, exponent] = value + totals.get((region, exponent), 0)
        terms = [(*key, total) for key, total in totals.items()]
    return problem.value((plain.stretch(*term) for term in terms), plain.jumps, integral_by_elimination)
