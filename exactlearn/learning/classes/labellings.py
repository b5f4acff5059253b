"""The labellings that a class gives to listed points, and whether it shatters them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from sympy import Basic, Expr, FiniteSet, Integer, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.budget import check_size
from exactlearn.limits.guard import guarded
from exactlearn.model.context import Context
from exactlearn.model.named import Computed, SetValued
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.samples import Sample
from exactlearn.model.working import Aside, Working

from ..dictionaries import Dictionary
from ..predictors import apply, body_of, defined, is_randomised
from .base import InfiniteClass, LossClass, read_class
from .line import Intervals, Thresholds
from .points import check_outcomes, distinct, labels_of, read_points, sign, support

_MOST_LISTED = 5_000
MOST_TRIED = 7  # points on which a check looks for a member for every labelling
_MOST_SHOWN = 16


def write_points(pen: Pen, points: Iterable[Tuple]) -> str:
    return pen.round(pen.list(point[0] if len(point) == 1 else point for point in points))


def count_by_members(functions: InfiniteClass, points: Sequence[Tuple]) -> int:
    """The count from the definition: each labelling is tried, and its member is evaluated."""
    kept, _ = functions.arranged(points)
    members = [f for mask in range(2 ** len(kept)) if (f := functions.member(kept, mask)) is not None]
    return len(set(value_table(Dictionary(members), kept)))


def _labellings(functions: Any, points: Sequence[Tuple]) -> set[tuple[Any, ...]]:
    if not isinstance(functions, InfiniteClass):
        return set(
            value_table(functions if isinstance(functions, Dictionary) else functions.on(points), points)
        )
    kept, places = functions.arranged(points)
    check_size(int(functions.count(kept)), _MOST_LISTED, "labellings in a list", "count them with Growth")
    return {labels_of(mask, places) for mask in functions.masks(kept)}


def count_labellings(functions: Any, points: Sequence[Tuple]) -> Expr:
    if isinstance(functions, LossClass):
        features, extras = functions.split(points)
        telling = [point for point, extra in zip(features, extras, strict=True) if sign(extra)]
        return count_labellings(functions.members, telling) if telling else S.One
    if isinstance(functions, InfiniteClass):
        return functions.count(functions.arranged(points)[0])
    return Integer(len(_labellings(functions, points)))


def _recount(functions: Any, points: Sequence[Tuple]) -> Expr:
    is_small = isinstance(functions, InfiniteClass) and len(set(points)) <= MOST_TRIED
    return Integer(count_by_members(functions, points)) if is_small else count_labellings(functions, points)


class _OnPoints(Computed):
    """With args (class, points)."""

    @guarded
    def __new__(cls, functions: Any, points: Any) -> Any:
        if isinstance(points, Sample) and points.n.is_Integer:
            if (values := support(points.variables)) is None:
                raise NoClosedForm("the labellings of a Sample need a finite law: otherwise list the points")
            check_outcomes(len(values) ** min(int(points.n), 64), "the labellings")
        return cls.make(read_class(functions, points), Tuple(*read_points(points)))

    def notation(self, pen: Pen) -> str:
        return pen.either(self.text, self.latex) % (pen(self.args[0]), write_points(pen, self.args[1]))


class Labellings(_OnPoints, SetValued):
    """The set of the tuples (f(x_1), ..., f(x_n)), over the members f."""

    text, latex = "Labellings(%s, %s)", r"{%s}\big|_{%s}"
    meaning = "the values of each member at the points"
    checked_by = "enumeration"

    def compute(self, context: Context) -> Basic:
        return FiniteSet(*(Tuple(*labels) for labels in _labellings(self.args[0], self.args[1].args)))

    def check(self, value: Basic, context: Context) -> bool:
        return bool(len(value) == _recount(self.args[0], self.args[1].args)) and super().check(value, context)


class LabellingCount(_OnPoints, Scalar):
    text, latex = "Growth(%s, %s)", r"\Pi_{%s}%s"
    is_integer = is_positive = True
    checked_by = "enumeration"

    @property
    def meaning(self) -> str:  # type: ignore[override]
        by_formula = isinstance(self.args[0], (Thresholds, Intervals))
        return self.args[0].counting if by_formula else "listing the different labellings of the points"

    def compute(self, context: Context) -> Basic:
        return count_labellings(self.args[0], self.args[1].args)

    def check(self, value: Basic, context: Context) -> bool:
        return bool(value == _recount(self.args[0], self.args[1].args))


class Shatters(_OnPoints, Boolean):
    """The claim that the class gives the points every labelling. A point listed twice is never shattered."""

    text, latex = "%s shatters %s", r"%s \text{ shatters } %s"
    meaning = "every labelling must come from a member"

    @guarded
    def witness(self) -> dict[tuple[Any, ...], Basic] | tuple[Any, ...]:
        """A dict from each labelling to a member that gives it; or else a labelling that none gives."""
        functions, points = self.args[0], self.args[1].args
        if isinstance(functions, InfiniteClass):
            return _search(functions, points)
        entries = functions if isinstance(functions, Dictionary) else functions.on(points)
        table = value_table(entries, points)
        members = dict(reversed(list(zip(table, entries, strict=True))))
        every = product(check_binary(table), repeat=len(points))
        missing = next((labels for labels in every if labels not in members), None)
        return missing or dict(sorted(members.items(), key=lambda pair: str(pair[0])))

    def compute(self, context: Context) -> Basic:
        functions, points = self.args[0], self.args[1].args
        if not isinstance(functions, InfiniteClass):
            return S(isinstance(self.witness(), dict))
        kept, _ = functions.arranged(points)
        return S(len(points) <= functions.dimension and functions.count(kept) == 2 ** len(points))

    def check(self, value: Basic, context: Context) -> bool:
        points = self.args[1].args
        if not isinstance(found := self.witness(), dict):
            return value is S.false
        given = value_table(Dictionary(found.values()), points)
        return value is S.true and given == list(found) and len(found) == 2 ** len(points)

    def working(self, value: Basic) -> Working:
        if value is S.true and 2 ** len(self.args[1]) > _MOST_SHOWN:
            return Working()
        if not isinstance(found := self.witness(), dict):
            return Working(before=(Aside("no member gives the labelling", Symbol("y"), Tuple(*found)),))
        asides = (
            Aside(f"the labelling {', '.join(map(str, labels))} comes from", Symbol("f"), body_of(member))
            for labels, member in found.items()
        )
        return Working(before=tuple(asides))


def _search(
    functions: InfiniteClass, points: Sequence[Tuple]
) -> dict[tuple[Any, ...], Basic] | tuple[Any, ...]:
    kept, places = functions.arranged(points)
    if len(kept) < len(points):
        twin = next(i for i, place in enumerate(places) if places.count(place) > 1)
        return tuple(int(i == twin) for i in range(len(points)))
    alternating = sum(2**place for place in range(0, len(kept), 2))
    if functions.member(kept, alternating) is None:
        return labels_of(alternating, places)
    first = kept[: int(functions.dimension) + 1]  # if these are not shattered, nor are all
    if functions.count(first) < 2 ** len(first):
        given = set(functions.masks(first))
        return labels_of(next(mask for mask in range(2 ** len(first)) if mask not in given), places)
    check_size(2 ** len(kept), _MOST_LISTED, "members in a list, as the points are shattered", "take fewer")
    return dict(sorted((labels_of(m, places), functions.member(kept, m)) for m in range(2 ** len(kept))))


def value_table(entries: Dictionary, points: Sequence[Tuple]) -> list[tuple[Basic, ...]]:
    """For each entry, its values at the points. Equal numbers are written alike."""
    rows = [[defined(apply(entry, point), entry, point) for point in points] for entry in entries.entries]
    for value in (value for row in rows for value in row):
        if is_randomised(value) or not value.is_number:
            raise NoClosedForm(
                f"labellings are counted from numbers, and an entry gives {value}: fix its value"
            )
    flat = [Tuple(value) for row in rows for value in row]
    kept, places = distinct(flat)
    same = {value[0]: kept[place][0] for value, place in zip(flat, places, strict=True)}
    return [tuple(map(same.__getitem__, row)) for row in rows]


def check_binary(table: Sequence[Sequence[Basic]]) -> list[Basic]:
    """The two labels, the lesser first."""
    values = [value[0] for value in distinct([Tuple(v) for v in {v for row in table for v in row}])[0]]
    if len(values) > 2:
        raise InvalidModel(
            f"shattering is for classifiers with two values, and these take {len(values)}: "
            "wrap each entry in an Indicator"
        )
    return values if len(values) == 2 else [S.Zero, S.One] if values[0] == 0 else [S.Zero, *values]
