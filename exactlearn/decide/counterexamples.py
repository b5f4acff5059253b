"""Points at which a claim fails, as simple as can be found. Each is checked by substitution."""

from collections.abc import Iterator
from itertools import islice

from flint import fmpq
from sympy import Expr

from exactlearn.limits.clock import processor_time

from .evaluation import Point, as_expr, holds
from .logic import Formula
from .regions import Region
from .unknowns import meets

_PLAINEST = "0 1 1/2 2 -1 3 -2 1/3 2/3 1/4 3/4 4 -1/2 5 3/2 -3 1/5 4/5 10 1/10 9/10"
_SIMPLE = tuple(map(fmpq, _PLAINEST.split()))
_WHOLE = (*range(6, 41), 50, 64, 100, 200, 500, 1000, 10**4, 10**6)
_FAR = (*map(fmpq, _WHOLE), *(fmpq(k, 20) for k in range(1, 60)), *(fmpq(1, 10**k) for k in (2, 3, 6, 12)))


def simplified(region: Region, formula: Formula, point: Point) -> Point:
    """The counterexample with each value in turn replaced by the simplest that will do."""
    for unknown in region.facts:
        for value in (*_SIMPLE, *map(fmpq, _WHOLE if region.facts[unknown].get("integer") else ())):
            if isinstance(point[unknown], fmpq) and value == point[unknown]:
                break
            if _fails(region, formula, trial := {**point, unknown: value}):
                point = trial
                break
    return point


def on_grid(region: Region, formula: Formula, trials: int, deadline: float) -> Point | None:
    """A counterexample among small integers, plain fractions, and values far out or near an end."""
    axes = {unknown: _axis(region, unknown) for unknown in region.facts}
    for ranks in islice(_by_total([len(axis) for axis in axes.values()]), trials):
        if processor_time() > deadline:
            break
        point = {unknown: axis[rank] for (unknown, axis), rank in zip(axes.items(), ranks, strict=True)}
        if _fails(region, formula, point):
            return point
    return None


def _fails(region: Region, formula: Formula, point: Point) -> bool:
    return region.contains(point) and holds(formula, point) is False


def _axis(region: Region, unknown: Expr) -> list[fmpq]:
    ends = [(side, region.box[unknown, side][0]) for side in (-1, 1) if (unknown, side) in region.box]
    near = [side * (end - step) for step in (*_SIMPLE, *_FAR) for side, end in ends]
    values = dict.fromkeys((*_SIMPLE, *(side * value for value in _FAR for side in (1, -1)), *near))
    inside = (value for value in values if all(side * value <= end for side, end in ends))
    return [value for value in inside if meets(as_expr(value), region.facts[unknown])]


def _by_total(sizes: list[int]) -> Iterator[tuple[int, ...]]:
    """All tuples of ranks below the sizes, those with the least total first."""

    def with_total(total: int, rest: list[int]) -> Iterator[tuple[int, ...]]:
        if not rest:
            yield from () if total else [()]
            return
        for rank in range(max(0, total - sum(rest[1:]) + len(rest[1:])), min(total + 1, rest[0])):
            yield from ((rank, *others) for others in with_total(total - rank, rest[1:]))

    for total in range(sum(sizes) + 1 if all(sizes) else 0):
        yield from with_total(total, sizes)
