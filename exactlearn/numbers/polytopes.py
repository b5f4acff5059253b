"""Convex cells with integer coordinates, held both as inequalities and as corners, and cut exactly.

A form (c, a1, ..., an) stands for c + a1 x1 + ... + an xn > 0. A corner (w, p1, ..., pn) is the point
p/w, or the direction p in which the cell has no end if w = 0.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import gcd, lcm
from operator import mul
from typing import Any

from flint import fmpq

from exactlearn.limits.budget import over_budget, raised

Form = tuple[int, ...]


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
