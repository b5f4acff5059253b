"""Rows of totals, averages and the like. Only a sure total is left out unasked; a doubt is an error."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from math import fsum, isclose
from typing import Any

from exactlearn.errors import InvalidModel
from exactlearn.numbers.reading import decimal_places, read_table_number

from .containers import Column, Grid
from .listed import folded

_FEWEST = 3  # numbers; that one is the sum or mean of two others is too often chance
_TOTALS = (
    r"(?:grand |sub-?)?total[se]?|sum(?:s|me|m?a)?|somm[ae]|(?:ins)?gesamt\w*|итого?|всего|сумма|σ|合[计計]"
    r"|totaal|toplam|razem|celkem|összesen|yhteensä|σύνολο|разом|усього|합계|总计"
)
_STATISTICS = (
    r"means?|averages?|avg|median[ae]?|st(?:d|andard)?\.? ?dev\w*|variance|overall|m(?:in|ax)imum"
    r"|mittel(?:wert)?|(?:durch)?schnitt|standardabw\w*|moyenne|promedio|средн\w+|медиана|平均"
    r"|gemiddelde?|ortalama|średnia|průměr|átlag|keskiarvo|medel(?:värde)?|середн\w+|평균"
)
TOTAL = re.compile(rf"(?:{_TOTALS})\W*")
_SUMMARY = re.compile(rf"\b(?:{_TOTALS}|{_STATISTICS})\b")
_ALSO_A_NAME = re.compile(r"(?:all|min|max|count|n|s\.?d|std|mode|range|m[eé]dia)\W*")


def without_totals(grid: Grid, totals: int | None, words: Collection[str]) -> Grid:
    """The grid less as many last rows as `totals` says. A cell that is among the coded `words` is data."""
    rows = len(grid.lines)
    if (kept := rows - (totals or 0)) < 1:
        raise InvalidModel(f"there are no data: {grid.file} has {rows} row(s), so pass a smaller totals=")
    if totals is None or totals is True:  # True says nothing of the row above the last
        labels = [_labels(column, words) for column in filter(None, (grid.labels, *grid.columns))]
        named = (column for column in labels if TOTAL.fullmatch(column.get(rows - 1, "")))
        kept -= totals is None and any(
            _numbers_totalled(grid, rows - 1) >= min(len(c), _FEWEST) for c in named
        )
        if doubt := min(_doubts(grid, labels, kept), default=None):
            row, reason = doubt
            raise InvalidModel(
                f"row {row + 1} (line {grid.lines[row]} of {grid.file}) may be a summary, as {reason}. "
                f"If it is data, pass totals={rows - kept or False} to read_csv. If not, remove it"
                + f", or pass totals={row == rows - 1 or rows - row} to end the data above it"
                * (row > 0)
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


def _labels(column: Column, words: Collection[str]) -> dict[int, str]:
    texts = {
        cell: folded(cell) for cell in set(column.cells) if isinstance(cell, str) and _number(cell) is None
    }
    return {row: texts[c] for row, c in enumerate(column.cells) if c in texts and texts[c] not in words}


def _doubts(grid: Grid, labels: list[dict[int, str]], count: int) -> Iterator[tuple[int, str]]:
    for column in labels:
        first = {label: row for row, label in reversed(column.items()) if _SUMMARY.search(label)}
        # Where such a word recurs, as "average" does among ratings, only the numbers raise a doubt.
        are_categories = sum(label in first for label in column.values()) > len(first)
        for label, row in first.items():
            if row < count and (
                not are_categories or "total" in label or _numbers_totalled(grid, row, row > 0) > 1
            ):
                yield row, f"it is labelled {label[:40]!r}"
        row = count - 1  # Max or SD is a name, except among the last rows
        while _ALSO_A_NAME.fullmatch(label := column.get(row, "")) or label in first:
            yield from () if label in first else [(row, f"it is labelled {label!r}")]
            row -= 1
    # A mean may be followed by a standard deviation, which has more decimal places than the data.
    is_finer = any(decimal_places(c.cells[count - 1]) > decimal_places(c.cells[0]) for c in grid.columns)
    for row in {0, max(count - 2, 0), count - 1}:
        own = [column[row] for column in labels if row in column]
        means = bool(own) and row >= max(count - 1 - is_finer, 1)
        if (own or row == count - 1) and _numbers_totalled(grid, row, means) >= _FEWEST - ("" in own):
            yield row, "its numbers are the totals or means of the others"


def _numbers_totalled(grid: Grid, row: int, means: bool = False) -> int:
    """How many numbers the row adds, or averages, to its own decimal places; 0 if any does neither.

    They are the numbers above it or, for the first row, those below.
    """
    count = 0
    for cells in (column.cells for column in grid.columns if _number(column.cells[row]) is not None):
        above = [number for number in map(_number, cells[:row] or cells[1:]) if number is not None]
        stated, places = _number(cells[row]) or 0, decimal_places(cells[row])
        targets = [fsum(above) / size for size in ([1, len(above)] if means and above else [1])]
        if not any(isclose(stated, target, abs_tol=0.5 * 0.1**places * bool(places)) for target in targets):
            return 0
        count += sum(map(bool, above))
    return count
