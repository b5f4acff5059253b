"""Convex cells with integer coordinates, as inequalities and corners, and polynomials integrated on them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import gcd, lcm
from operator import mul
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from sympy import Add, Expr, Mul, Pow, S, exp

from exactlearn.limits.budget import over_budget, raised

from .rationals import from_fmpq, ratio, to_fmpq

Form = tuple[int, ...]
Line = tuple[fmpq, ...]  # the constant, then a slope for each coordinate
Stretch = tuple[Expr, Expr, Expr]  # a term of the answer, after the ends between which it counts


class Effort:
    """Counts work, in units of about a microsecond, and refuses to go past a limit."""

    def __init__(self, limit: int) -> None:
        self.left = raised(limit)

    def spend(self, amount: int) -> None:
        self.left -= amount
        if self.left < 0:
            raise over_budget(
                "the comparisons cut the variables' range into too many regions: use fewer variables, "
                "or a Sample with its order statistics"
            )


def primitive(entries: Sequence[int]) -> Form:
    common = gcd(*entries)
    return tuple(entries) if common <= 1 else tuple([entry // common for entry in entries])


def whole(entries: Sequence[fmpq]) -> Form:
    """The least positive multiple with integer entries."""
    scale = lcm(*[int(entry.q) for entry in entries])
    return primitive([int(entry * scale) for entry in entries])


def opposite(form: Form) -> Form:
    return tuple([-entry for entry in form])


def outermost(walls: Iterable[tuple[Any, int]]) -> list[tuple[Any, int]]:
    """Those walls whose corners, a set of bits, do not all lie on another: the facets."""
    kept: list[tuple[Any, int]] = []
    for wall, corners in sorted(walls, key=lambda pair: -pair[1].bit_count()):
        for _, other in kept:
            if corners & other == corners:
                break
        else:
            kept.append((wall, corners))
    return kept


@dataclass(eq=False)
class Cell:
    """A polyhedron that has an inside and holds no whole line."""

    walls: list[Form]
    corners: list[Form]
    touching: list[int]  # for each corner, a bit for each wall on which it lies
    known: dict[Any, Any] = field(default_factory=dict)  # what holds all over it, and so in its parts

    @classmethod
    def spanned(cls, walls: list[Form], corners: Iterable[Form]) -> Cell:
        distinct = list(dict.fromkeys(corners))
        touching = [
            sum(1 << i for i, wall in enumerate(walls) if not sum(map(mul, wall, corner)))
            for corner in distinct
        ]
        return cls(walls, distinct, touching)

    def heights(self, form: Sequence[Any]) -> list[Any]:
        return [sum(map(mul, form, corner)) for corner in self.corners]

    def raised(self, low: Sequence[fmpq], high: Sequence[fmpq] | None) -> Cell:
        """The cell with one more coordinate, between two linear functions that are in order on it."""
        walls = [(*wall, 0) for wall in self.walls] + [whole([*(-a for a in low), fmpq(1)])]
        corners = [
            primitive([*(entry * int(height.q) for entry in corner), int(height.p)])
            for end in filter(None, (low, high))
            for corner, height in zip(self.corners, self.heights(end), strict=True)
        ]
        if high is None:
            corners.append((0,) * len(low) + (1,))
        else:
            walls.append(whole([*high, fmpq(-1)]))
        return self.spanned(walls, corners)

    def cut(self, form: Form, effort: Effort) -> list[tuple[Cell, int]]:
        """The parts on which a form that is not zero has one sign, with that sign."""
        heights = self.heights(form)
        effort.spend(5 + len(heights))
        if min(heights) >= 0:
            return [(self, 1)]
        if max(heights) <= 0:
            return [(self, -1)]
        above = [i for i, height in enumerate(heights) if height > 0]
        below = [i for i, height in enumerate(heights) if height < 0]
        level = [i for i, height in enumerate(heights) if not height]
        bit = 1 << len(self.walls)
        corners, touching = [self.corners[i] for i in level], [self.touching[i] | bit for i in level]
        for i, j in self._edges(above, below, effort):
            up, down = heights[i], heights[j]
            ends = zip(self.corners[i], self.corners[j], strict=True)
            corners.append(primitive([up * b - down * a for a, b in ends]))
            touching.append(self.touching[i] & self.touching[j] | bit)
        return [
            (
                Cell(
                    [*self.walls, wall],
                    corners + [self.corners[i] for i in side],
                    touching + [self.touching[i] for i in side],
                    dict(self.known),
                ),
                sign,
            )
            for wall, side, sign in ((form, above, 1), (opposite(form), below, -1))
        ]

    def _edges(self, above: list[int], below: list[int], effort: Effort) -> list[tuple[int, int]]:
        """Two corners are joined if no third lies on all the walls that they share."""
        touching, dimension = self.touching, len(self.corners[0]) - 1
        effort.spend(20 + len(self.walls) + len(above) * len(below) // 10)
        edges = []
        for i in above:
            mine = touching[i]
            for j in [j for j in below if (mine & touching[j]).bit_count() >= dimension - 1]:
                effort.spend(3)
                if dimension not in (mine.bit_count(), touching[j].bit_count()):
                    shared = mine & touching[j]
                    effort.spend(len(touching) // 20)
                    if len([other for other in touching if other & shared == shared]) > 2:
                        continue
                edges.append((i, j))
        return edges

    def facets(self) -> dict[Form, int]:
        """The walls that matter, each with a bit for each corner on it."""
        on = (
            sum([1 << j for j, touched in enumerate(self.touching) if touched >> i & 1])
            for i in range(len(self.walls))
        )
        return dict(outermost(zip(self.walls, on, strict=True)))


class Space:
    """Polynomials in the coordinates, and in other leaves that occur only in coefficients."""

    def __init__(self, coordinates: Sequence[Expr], others: Sequence[Expr]) -> None:
        self.leaves, self.dimension = [*coordinates, *others], len(coordinates)
        self.ring = fmpq_mpoly_ctx.get(("x", len(self.leaves)), "lex")
        self.generators = self.ring.gens()
        self.one = self.ring.constant(1)

    def read(self, leaf: Expr) -> fmpq_mpoly:
        return self.one * to_fmpq(leaf) if leaf.is_Rational else self.generators[self.leaves.index(leaf)]

    def line(self, polynomial: fmpq_mpoly) -> Line | None:
        """None unless it is linear in the coordinates, with rational coefficients."""
        if polynomial.total_degree() > 1:
            return None
        entries = [fmpq()] * (len(self.leaves) + 1)
        for powers, weight in polynomial.terms():
            entries[powers.index(1) + 1 if 1 in powers else 0] = weight
        return None if any(entries[self.dimension + 1 :]) else tuple(entries[: self.dimension + 1])

    def written(self, polynomial: fmpq_mpoly, exponent: Line) -> Expr:
        growth = exp(Add(*map(Mul, map(from_fmpq, exponent), [S.One, *self.leaves])))
        return Add(
            *(
                Mul(from_fmpq(weight), growth, *map(Pow, self.leaves, map(int, powers)))
                for powers, weight in polynomial.terms()
            )
        )


@dataclass
class _Part:
    facets: dict[Form, int]
    polynomial: fmpq_mpoly


_Parts = dict[tuple[frozenset[Form], Line], _Part]


def _add(parts: _Parts, facets: dict[Form, int], exponent: Line, polynomial: fmpq_mpoly) -> None:
    key = frozenset(facets), exponent
    if key in parts:
        parts[key].polynomial = parts[key].polynomial + polynomial
    else:
        parts[key] = _Part(facets, polynomial)


def _antiderivative(polynomial: fmpq_mpoly, index: int, rate: fmpq) -> fmpq_mpoly:
    """q with (q exp(rate x))' = p exp(rate x)."""
    if not rate:
        return polynomial.integral(index)
    total = term = polynomial / rate
    while not (term := term.derivative(index) / -rate).is_zero():
        total = total + term
    return total


def _shadow(facets: dict[Form, int], wall: Form) -> dict[Form, int]:
    """The facets of one facet, seen along the last coordinate."""
    own, size, head = facets[wall], abs(wall[-1]), wall[:-1]
    shadow = {}
    for other, corners in outermost([(f, on & own) for f, on in facets.items() if f is not wall]):
        slope = other[-1] if wall[-1] > 0 else -other[-1]
        form = [size * a - slope * b for a, b in zip(other, head, strict=False)] if slope else other[:-1]
        shadow[primitive(form)] = corners
    return shadow


def _without_last(space: Space, parts: _Parts, index: int, weight: fmpq_mpoly, effort: Effort) -> _Parts:
    """The antiderivative on the upper facets, less that on the lower ones. Equal shadows are merged."""
    found: _Parts = {}
    roots: dict[Form, list[fmpq_mpoly]] = {}
    for (_, exponent), part in parts.items():
        if part.polynomial.is_zero():
            continue
        rate = exponent[-1]
        effort.spend(len(part.polynomial) * len(weight) // 2)
        antiderivative = _antiderivative(part.polynomial * weight, index, rate)
        for wall in part.facets:
            if not (slope := wall[-1]):
                continue
            if wall not in roots:
                rest = sum((a * x for a, x in zip(wall[1:-1], space.generators, strict=False)), wall[0])
                roots[wall] = list(space.generators)
                roots[wall][index] = space.one * rest / -slope
            spread = len(roots[wall][index]) ** 2 * int(antiderivative.degrees()[index])
            effort.spend(30 + 3 * len(part.facets) + len(antiderivative) * (2 + spread // 8))
            there = antiderivative.compose(*roots[wall])
            moved = exponent[:-1]
            if rate:
                moved = tuple(e - rate * a / slope for e, a in zip(moved, wall, strict=False))
            _add(found, _shadow(part.facets, wall), moved, there if slope < 0 else -there)
    return found


def integrated(
    space: Space,
    cells: Iterable[tuple[Cell, fmpq_mpoly]],
    weights: Sequence[fmpq_mpoly],
    exponent: Line,
    effort: Effort,
) -> Iterator[Stretch]:
    """Integrates over the last coordinates, each against a weight in it alone. At most one is left.

    The exponent must fall along each direction of integration in which a cell has no end.
    """
    parts: _Parts = {}
    for cell, polynomial in cells:
        effort.spend(20 + len(cell.walls) * len(cell.corners) // 8)
        _add(parts, cell.facets(), exponent, polynomial)
    for index, weight in zip(reversed(range(space.dimension)), reversed(weights), strict=False):
        parts = _without_last(space, parts, index, weight, effort)
    for (walls, left), part in parts.items():
        effort.spend(200 * len(part.polynomial))
        ends = {wall[1] > 0: ratio(-wall[0], wall[1]) for wall in walls if any(wall[1:])}
        value = space.written(part.polynomial, left)
        yield ends.get(True, S.NegativeInfinity), ends.get(False, S.Infinity), value
