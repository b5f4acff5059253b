"""Taking lists, arrays and frames apart into columns of plain cells."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from itertools import chain
from os import PathLike
from typing import Any

from sympy import MatrixBase, MatrixExpr, S

from exactlearn.errors import InvalidModel
from exactlearn.limits.budget import check_size
from exactlearn.numbers.reading import read_list

MOST_CELLS = 5_000_000


@dataclass(frozen=True)
class Column:
    heading: str | None
    position: int  # in the source, from 1
    cells: Sequence[Any]


@dataclass(frozen=True)
class Grid:
    """Columns of cells that are not yet read, and what is needed to say where one is."""

    columns: Sequence[Column]
    labels: Column | None = None  # of the rows, as in a frame's index
    file: str | None = None
    lines: Sequence[int] = ()
    doubt: str | None = None  # why the headings may be data
    codes: Mapping[str, Any] = field(default_factory=dict)

    def place(self, row: int, column: Column) -> str:
        where = f"row {row + 1}"
        if self.file is not None:
            where += f" (line {self.lines[row]} of {self.file})"
        elif self.labels is not None:
            where += f" (index {self.labels.cells[row]!r})"
        return f"{where}, column {repr(column.heading) if column.heading else column.position}"


def check_cells(count: int) -> None:
    check_size(count, MOST_CELLS, "cells of data", "keep fewer rows or columns")


def is_listing(value: Any) -> bool:
    is_ordered = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | AbstractSet)
    return is_ordered and getattr(value, "ndim", 1) > 0


def grid_of(source: Any, what: str) -> Grid:
    if isinstance(source, str | PathLike):
        raise InvalidModel(
            f"{what} must be a list of rows, not {source!r}: for a file, use el.read_csv(path)"
        )
    if isinstance(source, MatrixExpr) and all(S(k).is_Integer for k in source.shape):
        source = source.as_explicit()
    if isinstance(source, MatrixBase):
        source = source.tolist()
    if hasattr(source, "dtype") or hasattr(source, "dtypes"):
        check_cells(getattr(source, "size", 0))
    if hasattr(source, "iloc"):
        return _of_frame(source)
    if names := getattr(getattr(source, "dtype", None), "names", None):
        source = {name: source[name] for name in names}
    if isinstance(source, Mapping) and all(map(is_listing, source.values())):
        return _of_columns(source, what)
    if not is_listing(source):
        raise InvalidModel(f"{what} must be a list of rows, a matrix or a frame, not {source!r}")
    return _of_rows(_cells(source), what)


def _cells(values: Any) -> list[Any]:
    if not hasattr(values, "tolist"):
        return read_list(values, "cells of data", MOST_CELLS, "keep fewer rows or columns")
    dtype = getattr(values, "dtype", None)
    dtype = dtype.categories.dtype if dtype is not None and hasattr(dtype, "categories") else dtype
    kind = getattr(dtype, "name", "").lower()
    if kind in ("float16", "float32"):
        narrow = values.to_numpy(kind, na_value=float("nan")) if hasattr(values, "iloc") else values
        values = narrow.astype(str).astype(float)  # the digits that they print as
    elif kind.startswith(("datetime", "timedelta")):
        values = values.astype(str)  # or NumPy would list them as integers
    return list(values.tolist())


def _of_frame(frame: Any) -> Grid:
    named = frame.items() if frame.ndim == 2 else [(frame.name, frame)]
    columns = [
        Column(None if name is None else str(name), position, _cells(series))
        for position, (name, series) in enumerate(named, start=1)
    ]
    name = frame.index.name
    return Grid(columns, Column(None if name is None else str(name), 0, _cells(frame.index.to_series())))


def _of_columns(named: Mapping[Any, Any], what: str) -> Grid:
    columns = [Column(str(name), i, _cells(cells)) for i, (name, cells) in enumerate(named.items(), start=1)]
    if len({len(column.cells) for column in columns}) > 1:
        lengths = ", ".join(f"{column.heading} has {len(column.cells)}" for column in columns)
        raise InvalidModel(f"the columns of {what} must have the same number of entries, but {lengths}")
    check_cells(sum(len(column.cells) for column in columns))
    return Grid(columns)


def _has_listing(cells: Iterable[Any]) -> bool:
    return any(issubclass(kind, Iterable) and kind is not str for kind in set(map(type, cells)))


def _flat(row: Any) -> list[Any]:
    """A row's cells, where the features may be grouped, as in ((x1, x2), y)."""
    parts = _cells(row) if is_listing(row) else [row]
    return [cell for part in parts for cell in (_cells(part) if is_listing(part) else [part])]


def _of_rows(rows: list[Any], what: str) -> Grid:
    if not _has_listing(rows):
        check_cells(len(rows))
        return Grid([Column(None, 1, rows)])
    if all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(chain.from_iterable(rows))
        return _of_columns({name: [row.get(name) for row in rows] for name in names}, what)
    if not set(map(type, rows)) <= {list, tuple} or _has_listing(chain.from_iterable(rows)):
        rows = list(map(_flat, rows))
    for number, row in enumerate(rows, start=1):
        if len(row) != len(rows[0]):
            raise InvalidModel(
                f"row {number} of {what} does not fit: it has {len(row)} entries, and row 1 has "
                f"{len(rows[0])}. Give the same number of entries in each"
            )
    check_cells(len(rows) * len(rows[0]))
    return Grid([Column(None, i, cells) for i, cells in enumerate(zip(*rows, strict=True), start=1)])
