"""A finite law as a `Table`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from sympy import Add, Basic, Expr, S, Symbol, Tuple, default_sort_key

from exactlearn.errors import InvalidModel
from exactlearn.limits.budget import check_size

from ..table import Table

if TYPE_CHECKING:
    from .base import Atoms

_MOST_CELLS = 10**6


def default_names(dimension: int) -> list[Any]:
    return ["value"] if dimension == 1 else [Symbol(f"x_{i + 1}") for i in range(dimension)]


def as_rows(atoms: Atoms) -> list[tuple[Basic, ...]]:
    """A row for each atom: its coordinates, then its mass."""
    return [(*value.args, mass) if isinstance(value, Tuple) else (value, mass) for value, mass in atoms]


def as_grid(atoms: Atoms, names: Sequence[Any]) -> Table:
    """The first coordinate down the side and the second along the top, with the marginal laws."""
    if len(names) != 2:
        raise InvalidModel(f"a grid is for two coordinates, and this law has {len(names)}: leave out grid=")
    masses: dict[tuple[Basic, ...], Expr] = defaultdict(lambda: S.Zero)
    for value, mass in atoms:
        masses[value.args] += mass
    side, top = (_in_order(set(values)) for values in zip(*masses, strict=True))
    check_size(len(side) * len(top), _MOST_CELLS, "cells", "leave out grid=")
    inner = [[masses[first, second] for second in top] for first in side]
    rows = [[first, *row, Add(*row)] for first, row in zip(side, inner, strict=True)]
    totals = ["total", *(Add(*column) for column in zip(*inner, strict=True)), S.One]
    return Table([f"{names[0]} down, {names[1]} across", *top, "total"], [*rows, totals])


def _in_order(values: set[Basic]) -> list[Basic]:
    return sorted(values, key=None if all(value.is_number for value in values) else default_sort_key)
