"""Half-spaces, on points in any position."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from math import comb, gcd, lcm
from typing import Any

from sympy import Add, Basic, Expr, Integer, Lambda, Matrix, S, Symbol, Tuple, expand, ones

from exactlearn.limits.budget import check_size
from exactlearn.model.branching import Indicator
from exactlearn.numbers.matrices import solve
from exactlearn.numbers.polynomials import normal_form

from .base import InfiniteClass, as_number, read_index
from .line import binomial_sum
from .points import in_order, sign

_MOST_WORK = 3_000_000
_IRRATIONAL_COST = 60
Vector = tuple[Any, ...]


def _regions(
    vectors: dict[int, Vector], sign_of: Callable[[Any], int], tidy: Callable[[Any], Any]
) -> set[int]:
    """The sets {v: w.v > 0} over all w that are orthogonal to no v. Each vector is under its bit.

    Every such cone of w has a wall in some plane w.v = 0, and that wall is a cone of the same kind
    for the other vectors taken modulo v.
    """
    known: dict[int, set[int]] = {0: {0}}

    def within(left: dict[int, Vector]) -> set[int]:
        found: set[int] = set()
        seen, everything = 0, sum(left)
        for bit, wall in left.items():
            if bit & seen:
                continue
            axis, side = next((i, s) for i, entry in enumerate(wall) if (s := sign_of(entry)))
            pivot, rest, along, against = side * wall[axis], {}, 0, 0
            others = [(i, side * entry) for i, entry in enumerate(wall) if i != axis]
            for other, vector in left.items():
                reduced = tidy([vector[i] * pivot - entry * vector[axis] for i, entry in others])
                if any(map(sign_of, reduced)):
                    rest[other] = reduced
                elif sign_of(vector[axis]) == side:
                    along |= other
                else:
                    against |= other
            seen |= along | against
            if (key := everything ^ along ^ against) not in known:
                known[key] = within(rest)
            found.update(mask | half for mask in known[key] for half in (along, against))
        return found

    return within(vectors)


def _primitive(entries: list[int]) -> Vector:
    common = gcd(*entries) or 1
    return tuple(entry // common for entry in entries)


def _dot(first: Sequence[Expr], second: Sequence[Expr]) -> Expr:
    total = Add(*(a * b for a, b in zip(first, second, strict=True)))
    return total if total.is_Rational else normal_form(total)


def _shortest_gap(inside: Sequence[Tuple], outside: Sequence[Tuple]) -> list[Expr]:
    """The shortest vector from the convex hull of one set to the other's, by Wolfe's algorithm."""
    gap = [a - b for a, b in zip(inside[0], outside[0], strict=True)]
    corners, shares = [gap], [S.One]
    while True:
        near = min(inside, key=lambda point: in_order([_dot(gap, point)]))
        far = max(outside, key=lambda point: in_order([_dot(gap, point)]))
        corner = [a - b for a, b in zip(near, far, strict=True)]
        if sign(_dot(gap, corner) - _dot(gap, gap)) >= 0:
            return gap
        corners, shares = [*corners, corner], [*shares, S.Zero]
        while True:
            raw = list(
                solve(Matrix([[1 + _dot(a, b) for a in corners] for b in corners]), ones(len(corners), 1))
            )
            target = [normal_form(share / Add(*raw)) for share in raw]
            pairs = list(zip(shares, target, strict=True))
            stops = [old / (old - new) for old, new in pairs if sign(new) < 0]
            step = min([S.One, *stops], key=lambda stop: in_order([stop]))
            moved = zip(corners, (normal_form(old + step * (new - old)) for old, new in pairs), strict=True)
            corners, shares = map(list, zip(*(pair for pair in moved if sign(pair[1])), strict=True))
            if not stops:
                break
        gap = [_dot(shares, column) for column in zip(*corners, strict=True)]


class HalfSpaces(InfiniteClass):
    """The functions 1{w.x + b >= 0} on d coordinates; w = 0 gives the two constants.

    ERM takes the best labelling that comes first, with the points in increasing order and 0 before 1,
    and gives it by the half-space of widest margin. On a `Sample`, the points are all the law's values.
    """

    counting = "Cover's count, which points in general position reach"
    shattering = "the d + 1 corners of a simplex are shattered, and by Radon's theorem no d + 2 points are"

    def __new__(cls, d: Any) -> HalfSpaces:
        return cls.make(read_index(d, "the number of coordinates"))

    @classmethod
    def assemble(cls, *args: Basic) -> HalfSpaces:
        return cls(*args)

    @property
    def width(self) -> Expr:
        return self.args[0]

    @property
    def dimension(self) -> Expr:
        return self.width + 1

    def growth(self, n: Expr) -> Expr:
        return 2 * binomial_sum(n - 1, self.width)

    def count(self, points: Sequence[Tuple]) -> Expr:
        return self.growth(Integer(len(points))) if self.width == 1 else super().count(points)

    def masks(self, points: Sequence[Tuple]) -> Collection[int]:
        m, d = len(points), as_number(self.width)
        is_rational = all(coordinate.is_Rational for point in points for coordinate in point)
        work = sum(comb(m, j) * (m - j) ** 2 * (d + 1 - j) for j in range(min(d, m) + 1) if j < d)
        work *= 1 if is_rational else _IRRATIONAL_COST
        way_out = f"take fewer points, or for points in general position ask for Growth({self}, {m})"
        check_size(work, _MOST_WORK, f"operations to list the labellings of {m} points", way_out)
        if not is_rational:
            lifted = {2**i: (S.One, *point) for i, point in enumerate(points)}
            return _regions(lifted, sign, lambda entries: tuple(map(expand, entries)))
        scales = [lcm(*(coordinate.q for coordinate in point)) for point in points]
        whole = {2**i: (q, *(int(c * q) for c in points[i])) for i, q in enumerate(scales)}
        return _regions(whole, lambda entry: (entry > 0) - (entry < 0), _primitive)

    def member(self, points: Sequence[Tuple], mask: int) -> Lambda | None:
        d = as_number(self.width)
        x = tuple(Symbol(f"x_{i + 1}" if d > 1 else "x", real=True) for i in range(d))
        outside, inside = ([p for i, p in enumerate(points) if mask >> i & 1 == label] for label in (0, 1))
        if not (inside and outside):
            return Lambda(x, S.One if inside else S.Zero)
        gap = _shortest_gap(inside, outside)
        if not sign(length := _dot(gap, gap)):
            return None
        level = min((_dot(gap, point) for point in inside), key=lambda value: in_order([value])) - length / 2
        _, form = Add(*(w * coordinate for w, coordinate in zip(gap, x, strict=True)), -level).primitive()
        shift, slope = form.as_independent(*x, as_Add=True)
        return Lambda(x, Indicator(slope >= -shift))

    def cheapest(self, points: Sequence[Tuple], costs: Sequence[Expr]) -> int:
        def total(mask: int) -> Any:
            return in_order([Add(*(cost for place, cost in enumerate(costs) if mask >> place & 1))])

        wanted = sum(2**place for place, cost in enumerate(costs) if sign(cost) < 0)
        if self.member(points, wanted) is not None:  # separable data need no listing
            return wanted
        return min(sorted(self.masks(points), key=lambda mask: self.preference(points, mask)), key=total)
