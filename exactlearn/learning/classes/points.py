"""The points at hand: read, put in order, and found from a finite law."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cmp_to_key
from typing import Any

from sympy import Basic, Expr, Tuple

from exactlearn import decide
from exactlearn.engine import exact
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.budget import check_size
from exactlearn.model.data.listed import Data
from exactlearn.model.laws.mixture import unmixed
from exactlearn.model.queries import Law
from exactlearn.model.reading import as_tuple, read_point
from exactlearn.model.samples import Sample
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.reading import is_list, read_list

_MOST_OUTCOMES = 800


def read_points(points: Any) -> list[Tuple]:
    """A sample's draws, or a list of fixed points, each as a tuple of coordinates."""
    if isinstance(points, Sample):
        if not points.n.is_Integer:
            raise NoClosedForm(f"this needs the draws one by one: give the size {points.n} as a number")
        points = map(points.draw, read_list(range(1, points.n + 1), "draws"))
    if isinstance(points, Data) or hasattr(points, "ndim"):
        points = Data(points).rows()
    if not (read := list(map(read_point, read_list(points, "points"))) if is_list(points) else []):
        raise InvalidModel("there are no points: give a Sample, or a list with at least one point")
    return list(map(as_tuple, read))


def sign(value: Expr) -> int:
    if (found := decide.sign(value) if value.is_number else None) is None:
        raise NoClosedForm(f"the answer depends on the sign of {value}, which is not known: give numbers")
    return found


def compare(first: Iterable[Expr], second: Iterable[Expr]) -> int:
    """The order of a dictionary of words, on lists of real numbers."""
    for one, other in zip(first, second, strict=False):
        if one is not other and (order := sign(one - other)):
            return order
    return 0


in_order = cmp_to_key(compare)


def distinct(points: Sequence[Tuple]) -> tuple[list[Tuple], list[int]]:
    """The different points in increasing order, and the place among them of each point given."""
    kept: list[Tuple] = []
    place = {}
    for point in sorted(dict.fromkeys(points), key=in_order):
        if any(coordinate.is_infinite for coordinate in point):
            raise InvalidModel(f"a point needs finite coordinates, and one has {', '.join(map(str, point))}")
        if not kept or compare(kept[-1], point):
            kept.append(point)
        place[point] = len(kept) - 1
    return kept, [place[point] for point in points]


def labels_of(mask: int, places: Iterable[int]) -> tuple[int, ...]:
    return tuple(mask >> place & 1 for place in places)


def support(coordinates: Iterable[Basic]) -> list[Tuple] | None:
    """The values that these expressions can take together, if they are finitely many."""
    point = Tuple(*coordinates)
    if any(is_continuous([part]) for part in point):
        return None
    try:
        law = exact(Law(point))
    except NoClosedForm:
        return None
    return None if law.size is None else [as_tuple(value) for value, _ in law.table()]


def check_outcomes(count: int, what: str) -> None:
    """A question about the points of a sample is put once for each outcome."""
    way_out = "take fewer draws, or a law with fewer values"
    check_size(count, _MOST_OUTCOMES, f"outcomes of the sample, each with {what}", way_out)


def is_continuous(point: Sequence[Basic]) -> bool:
    """Whether the point is one variable, with a law without atoms."""
    is_variable = len(point) == 1 and isinstance(point[0], RandomVariable)
    return is_variable and all(law.is_continuous for _, law in unmixed(point[0].source.law))
