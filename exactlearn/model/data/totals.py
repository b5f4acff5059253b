"""Rows of totals, averages and the like. Only a sure total is left out unasked; a doubt is an error."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import fsum, isclose
from typing import Any

from exactlearn.errors import InvalidModel
from exactlearn.numbers.reading import decimal_places, read_table_number

from .containers import Column, Grid
from .listed import folded

_FEWEST = 3  # numbers; that one is the sum or mean of two others is too often chance
_LAST_ROWS = 3  # that are judged by their numbers, whatever their labels
_MOST_SUMMARIES = 12  # past this many rows from the end, leaving out the rest is not suggested
_TOTALS = (
    r"(?:grand |sub-?)?total[se]?|sum(?:s|me|m?a)?|somm[ae]|(?:ins)?gesamt\w*|итого?|всего|сумма|σ|合[计計]"
)
_STATISTICS = (
    r"means?|averages?|avg|median[ae]?|st(?:d|andard)?\.? ?dev\w*|variance|overall|m(?:in|ax)imum"
    r"|mittel(?:wert)?|(?:durch)?schnitt|standardabw\w*|moyenne|promedio|средн\w+|медиана|平均"
)
TOTAL = re.compile(rf"(?:{_TOTALS})\W*")
_SUMMARY = re.compile(rf"\b(?:{_TOTALS}|{_STATISTICS})\b")
_ALSO_A_NAME = re.compile(r"(?:all|min|max|count|n|s\.?d|std|mode|range|m[eé]dia)\W*")


def without_totals(grid: Grid, totals: int | None, words: Collection[str]) -> Grid:
    """The grid less as many last rows as `totals` says. A cell that is among the coded `words` is data."""
    rows = len(grid.lines)
    kept = rows - (totals or 0)
    if kept < 1:
        raise InvalidModel(f"there are no data: {grid.file} has {rows} row(s), so pass a smaller totals=")
    # True says that the last row is a summary, and not that the one above it is none.
    if totals is None or totals is True:
        table = _Rows(grid, words)
        kept -= totals is None and table.is_total(rows - 1)
        if doubt := table.first_doubt(kept):
            row, reason = doubt
            leave = "True to leave it out" if row == rows - 1 else f"{rows - row} to leave out all from it on"
            raise InvalidModel(
                f"row {row + 1} (line {grid.lines[row]} of {grid.file}) may be a summary, as {reason}. "
                f"If it is data, pass totals={rows - kept or False} to read_csv. If not, remove it"
                + f", or pass totals={leave}"
                * (row > 0 and rows - row <= _MOST_SUMMARIES)
            )

    def cut(column: Column) -> Column:
        return replace(column, cells=column.cells[:kept])

    return replace(grid, columns=list(map(cut, grid.columns)), labels=grid.labels and cut(grid.labels))


def _number(cell: Any) -> float | None:
    """Floats will do, as these numbers reach no answer."""
    with suppress(TypeError, ValueError):  # a faulty cell is reported, with its place, when it is used
        value = float(read_table_number(cell) if "%" in cell or "/" in cell else cell)
        return value if abs(value) < 1e300 else None
    return None


def _places(cells: Sequence[Any], end: int) -> int:
    return max(map(decimal_places, cells[: max(1, min(end, 100))]))


class _Rows:
    """The numbers and the labels of each column, by their rows."""

    def __init__(self, grid: Grid, words: Collection[str]) -> None:
        self.numbers: list[tuple[Sequence[Any], list[float | None]]] = []
        self.labels: list[dict[int, str]] = []
        for column in filter(None, (grid.labels, *grid.columns)):
            known = {cell: _number(cell) for cell in set(column.cells)}
            texts = {c: folded(c) for c, number in known.items() if number is None and isinstance(c, str)}
            self.labels.append(
                {row: texts[c] for row, c in enumerate(column.cells) if c in texts and texts[c] not in words}
            )
            if column is not grid.labels:
                self.numbers.append((column.cells, list(map(known.get, column.cells))))

    def is_total(self, row: int) -> bool:
        """Alone among numbers, the word is no category, so fewer rows need to bear it out."""
        return any(
            self._summed_up(row, slack=True)[0] >= (1 if len(labels) == 1 else _FEWEST)
            for labels in self.labels
            if TOTAL.fullmatch(labels.get(row, ""))
        )

    def first_doubt(self, count: int) -> tuple[int, str] | None:
        """The first of so many rows that may be a summary, with the reason."""
        row, reason = min(self._doubts(count), default=(count, ""))
        # Max or SD is a name, except at the end or just above a summary.
        while found := [w for labels in self.labels if _ALSO_A_NAME.fullmatch(w := labels.get(row - 1, ""))]:
            if sum(found[0] == word for labels in self.labels for word in labels.values()) > 1:
                break
            row, reason = row - 1, f"it is labelled {found[0]!r}"
        return (row, reason) if reason else None

    def _doubts(self, count: int) -> Iterator[tuple[int, str]]:
        named: dict[int, str] = {}
        for labels in self.labels:
            places: dict[str, list[int]] = {}
            for row in filter(count.__gt__, labels):
                places.setdefault(labels[row], []).append(row)
            named |= {rows[0]: label for label, rows in places.items() if len(rows) == 1}
            words = {label: rows for label, rows in places.items() if _SUMMARY.search(label)}
            # Down to the last word that recurs, these are categories, unless their numbers say otherwise.
            end = max((rows[-1] for rows in words.values() if rows[1:]), default=-1)
            for label, (row, *_) in words.items():
                if row > end or "total" in label or any(self._summed_up(row, slack=True)):
                    yield row, f"it is labelled {label[:40]!r}"
                    break
        # A mean may be followed by a standard deviation, which has more decimal places than the data.
        is_finer = any(decimal_places(c[count - 1]) > _places(c, count - _LAST_ROWS) for c, _ in self.numbers)
        for row in range(max(count - (_LAST_ROWS if is_finer else 1), 2), count):
            added, averaged = self._summed_up(row, slack=False)
            # Among bare numbers, many a row is the mean of those above it by chance.
            if added + averaged * (row in named) >= _FEWEST - (named.get(row) == ""):
                yield row, "its numbers are the totals or means of those above it"

    def _summed_up(self, row: int, slack: bool) -> tuple[int, int]:
        """How many numbers the row adds, and how many it averages; none if a number in it does neither.

        `slack` allows for a spreadsheet, which adds its numbers before it rounds them.
        """
        added = averaged = 0
        for cells, numbers in self.numbers:
            stated, above = numbers[row], [number for number in numbers[:row] if number is not None]
            if stated is None or not above:
                continue
            shown, places = decimal_places(cells[row]), _places(cells, row)
            half_unit = 0.5 * 0.1**shown if shown and (slack or shown > places) else 0
            each, total = 0.5 * 0.1**places if slack and places else 0, fsum(above)
            if isclose(stated, total, abs_tol=half_unit + each * len(above)):
                terms = sum(map(bool, above))
                added += terms if terms > 1 else 0
            elif isclose(stated, total / len(above), abs_tol=half_unit + each):
                averaged += len(above) if len(set(above)) > 1 else 0
            else:
                return 0, 0
        return added, averaged
