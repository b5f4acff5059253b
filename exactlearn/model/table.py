"""A table of exact results."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from sympy import Basic, MatrixBase, Rational

from exactlearn.errors import InvalidModel
from exactlearn.extras import require
from exactlearn.numbers.reading import read_list

from . import upward
from .branching import public_form
from .reading import read_query

Cell: TypeAlias = Basic | str | None

MOST_ROWS, _MOST_COLUMNS = 30, 12  # of a table that is displayed whole
_ROWS_AT_EACH_END, _COLUMNS_AT_EACH_END = 8, 4
_MOST_LISTED = 12  # names, in a message


def _read_cells(cells: Iterable[Any]) -> tuple[Cell, ...]:
    return tuple(
        cell if cell is None or isinstance(cell, (str, Rational)) else public_form(read_query(cell))
        for cell in read_list(cells, "cells")
    )


class Table:
    """Rows under headings, then notes. A cell is an exact value, words, or None for a blank.

    `table[name]` is the rest of the row that starts with that cell, or its one other cell. Where the first
    `keys` cells name a row, it is `table[first, second]`. In print, a number has its decimal beside it, and
    a long one only its decimal, unless `full=True`. A long table is displayed `abridged`; `text`, `markdown`,
    `latex` and `to_pandas` give every row.
    """

    def __init__(
        self, headings: Iterable[Any], rows: Iterable[Iterable[Any]], notes: Iterable[str] = (), keys: int = 1
    ):
        self.headings = _read_cells(headings)
        self.rows = tuple(
            map(_read_cells, rows.tolist() if isinstance(rows, MatrixBase) else read_list(rows, "rows"))
        )
        self.notes, self._keys = tuple(notes), keys
        if not self.headings or any(len(row) != len(self.headings) for row in self.rows):
            raise InvalidModel("a table needs headings, and in each row one cell for each heading")

    def __iter__(self) -> Iterator[tuple[Cell, ...]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: Any) -> Any:
        cells = name if self._keys > 1 and isinstance(name, tuple) else (name,)
        rest = self.rows[_position(cells, [row[: self._keys] for row in self.rows], "row")][self._keys :]
        return rest[0] if len(rest) == 1 else rest

    def column(self, heading: Any) -> tuple[Cell, ...]:
        position = _position((heading,), [(each,) for each in self.headings], "column")
        return tuple(row[position] for row in self.rows)

    def text(self, *, digits: int = 6, full: bool = False) -> str:
        """For a terminal."""
        return upward.listing(self, "text", digits, full)

    def markdown(self, *, digits: int = 6, full: bool = False) -> str:
        """A pipe table with dollar-sign mathematics."""
        return upward.listing(self, "markdown", digits, full)

    def latex(self, *, digits: int = 6, full: bool = False) -> str:
        """For the body of a document that loads amsmath and amssymb."""
        return upward.listing(self, "latex", digits, full)

    def to_pandas(self) -> Any:
        """A DataFrame of the exact values, under the headings as text. `.astype(float)` rounds a column."""
        labels = ["" if heading is None else str(heading) for heading in self.headings]
        return require("pandas", "tables").DataFrame(list(self.rows), columns=labels, dtype=object)

    def abridged(self) -> Table:
        """The table with dots for its middle rows and columns, if there are many."""
        return excerpt(self.headings, self.rows, self.notes, self._keys)

    def __repr__(self) -> str:
        return self.abridged().text()

    def _repr_markdown_(self) -> str:
        return self.abridged().markdown()


def excerpt(
    headings: Sequence[Any], rows: Sequence[Sequence[Any]], notes: Iterable[str] = (), keys: int = 1
) -> Table:
    """The abridged table. The cells that it leaves out are never read."""
    left_out = []
    if len(rows) > MOST_ROWS:
        end = _ROWS_AT_EACH_END
        left_out.append(f"{len(rows) - 2 * end:,} of the {len(rows):,} rows")
        rows = [*rows[:end], ["..."] * len(headings), *rows[-end:]]
    if len(headings) > _MOST_COLUMNS:
        end = _COLUMNS_AT_EACH_END
        left_out.append(f"{len(headings) - 2 * end:,} of the {len(headings):,} columns")
        headings, *rows = ([*row[:end], "...", *row[-end:]] for row in (headings, *rows))
    remarks = [f"({' and '.join(left_out)} are not shown.)"] if left_out else []
    return Table(headings, rows, [*remarks, *notes], keys)


def _position(cells: tuple[Any, ...], names: list[tuple[Cell, ...]], what: str) -> int:
    """Text is first taken as words, then as a number such as "1/3"."""
    if (wanted := _read_cells(cells)) in names:
        return names.index(wanted)
    with suppress(ValueError):
        return names.index(tuple(map(read_query, cells)))
    shown = [", ".join(map(repr, name)) for name in (cells, *names[:_MOST_LISTED])]
    more = "; ..." * (len(names) > _MOST_LISTED)
    raise InvalidModel(f"the table has no {what} {shown[0]}; it has {'; '.join(shown[1:])}{more}")
