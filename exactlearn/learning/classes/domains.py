"""The capacity of a finite dictionary, over given points or over the cells that its comparisons cut out."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from math import comb

from sympy import And, Basic, Dummy, Lambda, Not, S, Tuple
from sympy.core.relational import Relational

from exactlearn import decide
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.limits.clock import processor_time
from exactlearn.model.branching import public_form

from ..dictionaries import Dictionary
from ..predictors import apply, defined, is_randomised
from .points import distinct

_SECONDS = 10
_MOST_WORK = 10_000_000
_WAY_OUT = "list the points that may be used, with domain=[...]"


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


def _outside_comparisons(expr: Basic) -> set[Basic]:
    if isinstance(expr, Relational):
        return set()
    return set().union(*map(_outside_comparisons, expr.args)) if expr.args else expr.free_symbols


def cells(entries: Dictionary) -> list[Tuple]:
    """A point of each part of the real space on which every entry is constant."""
    width = max((len(f.variables) for f in entries if isinstance(f, Lambda)), default=1)
    x = [Dummy("x", real=True) for _ in range(width)]
    bodies = Tuple(*(apply(entry, x) for entry in entries.entries))
    if _outside_comparisons(bodies) or not bodies.free_symbols <= set(x):
        raise NoClosedForm(
            f"the entries of {entries} are not numbers chosen by comparisons of the features alone, "
            f"so their domain is not known: {_WAY_OUT}"
        )
    parts: list[list[Basic]] = [[]]
    deadline = processor_time() + raised(_SECONDS)
    for relation in sorted(map(public_form, bodies.atoms(Relational)), key=str):
        split = []
        for part in parts:
            if processor_time() > deadline:
                raise over_budget(f"the entries of {entries} cut the space into too many parts: {_WAY_OUT}")
            is_cut = decide.truth(relation, part) is None
            split += [[*part, relation], [*part, Not(relation)]] if is_cut else [part]
        parts = split
    points = []
    for part in parts:
        if (found := decide.find_point(part) if part else {}) is not None:
            points.append(Tuple(*(found.get(coordinate, S.Zero) for coordinate in x)))
        elif decide.satisfiable(part) is not False:
            raise NoClosedForm(f"cannot tell whether any point has {And(*part)}: {_WAY_OUT}")
    return points


def check_binary(table: Sequence[Sequence[Basic]]) -> list[Basic]:
    """The two labels, the lesser first."""
    values = [value[0] for value in distinct([Tuple(v) for v in {v for row in table for v in row}])[0]]
    if len(values) > 2:
        raise InvalidModel(
            f"shattering is for classifiers with two values, and these take {len(values)}: "
            "wrap each entry in an Indicator"
        )
    return values if len(values) == 2 else [S.Zero, S.One] if values[0] == 0 else [S.Zero, *values]


class ValueColumns:
    """The points that a dictionary tells apart, each with the entries' values there."""

    def __init__(self, entries: Dictionary, points: Sequence[Tuple]) -> None:
        self.table = list(dict.fromkeys(value_table(entries, points)))
        codes: dict[Basic, int] = {}
        columns = (
            [codes.setdefault(v, len(codes)) for v in column] for column in zip(*self.table, strict=True)
        )
        self.points = dict(zip(map(tuple, columns), points, strict=True))
        self.values = len(codes)

    def most_labellings(self, n: int) -> tuple[int, list[Tuple]]:
        """The most labellings of at most n points, and points that have them."""
        n = min(n, len(self.points))
        ceiling, work = min(len(self.table), self.values**n), 0
        best: tuple[int, tuple[tuple[int, ...], ...]] = 0, ()
        for chosen in combinations(self.points, n):
            if (count := len(set(zip(*chosen, strict=True)))) > best[0]:
                best = count, chosen
            if count == ceiling:
                break
            if (work := work + (len(self.table) + 5) * (n + 2)) > 5 * raised(_MOST_WORK):
                raise over_budget(
                    f"there are {comb(len(self.points), n):,} sets of {n} points to try: narrow domain="
                )
        return best[0], [self.points[column] for column in best[1]]

    def shattered(self) -> list[Tuple]:
        """A largest set that is shattered."""
        check_binary(self.table)
        found: list[Tuple] = []
        while 2 ** (size := len(found) + 1) <= len(self.table):
            count, points = self.most_labellings(size)
            if count < 2**size:
                break
            found = points
        return found
