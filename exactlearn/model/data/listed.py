"""Listed data, whose cells are read exactly when they are used."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from sympy import Basic, Expr, ImmutableMatrix

from exactlearn.errors import InvalidModel
from exactlearn.numbers.packed import MOST_UNPACKED, Packed, pack
from exactlearn.numbers.reading import read_table_number

from ..reading import read_expression
from ..table import Table
from .containers import Column, Grid, grid_of, is_listing
from .marks import Unclear, is_number

_MISSING = {"", "none", "nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "-", "--", "?"}
_MOST_SHOWN = 10


def folded(word: Any) -> str:
    """A heading or a label, whatever its letter case and spacing."""
    return " ".join(str(word).replace("_", " ").casefold().split())


def is_missing(cell: Any) -> bool:
    return folded(cell) in _MISSING


def read_cell(cell: Any, codes: Mapping[str, Any]) -> Expr:
    """The cell's value. A complaint is worded to follow the cell's place."""
    if isinstance(cell, Unclear):
        raise InvalidModel(cell.complaint)
    if codes and folded(cell) in codes:
        return codes[folded(cell)]
    try:
        is_formula = isinstance(cell, Basic) and cell.args
        value = read_expression(cell if is_formula else read_table_number(cell))
    except InvalidModel:
        if is_missing(cell):
            found = "" if cell is None or not str(cell).strip() else f" ({cell})"
            raise InvalidModel(f"the value is missing{found}. Fill it in, or remove the row") from None
        if isinstance(cell, str | bool) and (word := str(cell)[:40]).replace(" ", "").isalpha():
            raise InvalidModel(
                f"{word!r} is not a number. Correct it, choose other columns, or give words their "
                f"numbers with codes={{{word!r}: 1, ...}} in el.read_csv or el.Data"
            ) from None
        if isinstance(cell, str) and not is_number(cell):
            raise InvalidModel(
                f"{cell[:40]!r} is not a number. Write it as in -2, 0.3, 1/3, 25% or 1e-3, with no unit"
            ) from None
        raise
    if not value.is_Rational and value.is_infinite:
        raise InvalidModel("this is an infinite entry. Remove it, or put a number in its place")
    return value


class Data:
    """Rows of exact numbers, from a list of rows, a dict of columns, a NumPy array or a pandas object.

    `data["x"]` and `data["x", "y"]` choose columns by heading, whatever its case and spacing, or by position
    from 0; so does `columns`. `codes` gives numbers to words, as in {"no": 0, "yes": 1}. A cell is read when
    its column is used, so other columns may hold anything. Iterating gives a tuple for each row, or a number
    where there is one column.
    """

    grid: Grid

    def __init__(self, source: Any, columns: Any = None, *, codes: Mapping[Any, Any] | None = None) -> None:
        self.grid = _grid(source, "the data")
        if codes is not None:
            if not isinstance(codes, Mapping):
                raise InvalidModel('codes gives each word its number, as in {"no": 0, "yes": 1}')
            numbers = {folded(word): read_expression(number) for word, number in codes.items()}
            self.grid = replace(self.grid, codes={**self.grid.codes, **numbers})
        if columns is not None:
            self.grid = self[columns].grid

    @property
    def headings(self) -> tuple[str | None, ...]:
        """The heading of each column, or None."""
        return tuple(column.heading for column in self.grid.columns)

    def __len__(self) -> int:
        return len(self.grid.columns[0].cells)

    def __getitem__(self, names: Any) -> Data:
        names = list(names) if is_listing(names) else [names]
        doubt = self.grid.doubt if all(isinstance(name, int) for name in names) else None
        return Data(replace(self.grid, columns=list(map(self.column, names)), doubt=doubt))

    def without(self, *names: Any) -> Data:
        """All the columns but these."""
        dropped = self[names].grid
        kept = [column for column in self.grid.columns if all(column is not c for c in dropped.columns)]
        return Data(replace(dropped, columns=kept))

    def _headed(self, name: Any) -> list[Column]:
        headed = [column for column in self.grid.columns if column.heading]
        same = [column for column in headed if column.heading == str(name)]
        return same or [column for column in headed if folded(column.heading) == folded(name)]

    def column(self, name: Any) -> Column:
        columns = self.grid.columns
        if isinstance(name, int) and -len(columns) <= name < len(columns):
            if any(column is not columns[name] for column in self._headed(name)):
                raise InvalidModel(f'{name} is a position and also a heading: for the heading write "{name}"')
            return columns[name]
        if len(found := self._headed(name)) > 1:
            raise InvalidModel(f"{len(found)} columns are headed {name!r}: rename one, or give its position")
        if not found:
            hint = ". If these are wrong, pass header=, delimiter= or encoding=" * bool(self.grid.file)
            raise InvalidModel(f"there is no column {name!r}: {self._contents()}{hint}")
        return found[0]

    def _contents(self) -> str:
        if not any(self.headings):
            return f"the {len(self.headings)} column(s) have no headings, and are counted from 0"
        more = ", ..." * (len(self.headings) > 2 * _MOST_SHOWN)
        return f"the headings are {', '.join(map(repr, self.headings[: 2 * _MOST_SHOWN]))}{more}"

    def for_variables(self, variables: Sequence[Any]) -> Data:
        """The columns that these names head, if all do; else the columns as they stand, if none is astray."""
        if not any(self.headings):
            return self
        found = [self._headed(variable) for variable in variables]
        if all(len(own) == 1 for own in found) and len({own[0].position for own in found}) == len(found):
            return self[list(map(str, variables))]
        if len(found) != len(self.headings) or any(
            own and all(column is not other for other in own)
            for own, column in zip(found, self.grid.columns, strict=True)
        ):
            raise InvalidModel(
                f"columns for {', '.join(map(str, variables))} are needed, but {self._contents()}. "
                'Choose them in that order, as in data[["a", "b"]], under headings that name no other of them'
            )
        return self

    def values(self, column: Column) -> list[Expr]:
        """The cells of one of the columns, each read exactly."""
        if self.grid.doubt:
            raise InvalidModel(self.grid.doubt)
        values: list[Expr] = []
        known: dict[tuple[type, Any], Expr] = {}
        for cell in column.cells:
            key = (type(cell), cell if type(cell) in (str, float, int) else id(cell))
            if key not in known:
                try:
                    known[key] = read_cell(cell, self.grid.codes)
                except InvalidModel as error:
                    raise InvalidModel(f"{self.grid.place(len(values), column)}: {error}") from None
            values.append(known[key])
        return values

    def rows(self) -> list[tuple[Expr, ...]]:
        """A tuple of exact values for each row."""
        return list(zip(*map(self.values, self.grid.columns), strict=True))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.rows() if len(self.headings) > 1 else self.values(self.grid.columns[0]))

    def as_table(self) -> ImmutableMatrix | Packed:
        """As a matrix, which is packed if it is large and rational."""
        shape = len(self), len(self.headings)
        if shape[0] * shape[1] > MOST_UNPACKED and not self.grid.doubt:
            coded = [self.values(c) if self.grid.codes else c.cells for c in self.grid.columns]
            try:
                packed = pack(*shape, list(chain.from_iterable(zip(*coded, strict=True))))
            except InvalidModel:
                packed = None  # reading row by row will say where the fault is
            if packed is not None:
                return packed
        return ImmutableMatrix(*shape, list(chain.from_iterable(self.rows())))

    def _first_rows(self) -> Table:
        """The cells as they were given, since some may not be numbers."""
        rows = zip(*(column.cells[:_MOST_SHOWN] for column in self.grid.columns), strict=True)
        return Table(
            [column.heading or str(place) for place, column in enumerate(self.grid.columns)],
            [["(unclear)" if isinstance(cell, Unclear) else str(cell) for cell in row] for row in rows],
            [f"{len(self):,} row(s)" + f", of which the first {_MOST_SHOWN}" * (len(self) > _MOST_SHOWN)],
        )

    def __repr__(self) -> str:
        return self._first_rows().text()

    def _repr_markdown_(self) -> str:
        return self._first_rows().markdown()


def _grid(source: Any, what: str) -> Grid:
    if isinstance(source, Data):
        return source.grid
    grid = source if isinstance(source, Grid) else grid_of(source, what)
    if not grid.columns or not len(grid.columns[0].cells):
        raise InvalidModel(f"there are no data: give {what} at least one row, with an entry in it")
    return grid


def read_data(source: Any, what: str) -> Data:
    """As `Data(source)`, with the source's role in any complaint about its shape."""
    return Data(_grid(source, what))
