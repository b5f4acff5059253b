"""Finding the table in a CSV file: its delimiter, headings and rows, without titles and totals."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice, takewhile, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from exactlearn.errors import InvalidModel
from exactlearn.files import decode
from exactlearn.limits.budget import check_size

from .containers import Column, Grid, check_cells
from .listed import Data, folded, is_missing
from .marks import has_decimal_comma, is_number, plain_column
from .totals import without_totals

MOST_BYTES = 100_000_000
_LOOKED_AT = 200  # lines, to tell the table's layout


class _Line(NamedTuple):
    number: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def indent(self) -> int:
        return next((place for place, cell in enumerate(self.cells) if cell), 0)

    @property
    def has_number(self) -> bool:
        return any(map(is_number, self.cells))


def read_csv(
    path: str | PathLike[str],
    columns: Any = None,
    *,
    codes: Mapping[Any, Any] | None = None,
    decimal: str | None = None,
    delimiter: str | None = None,
    header: int | None = None,
    totals: int | None = None,
    encoding: str | None = None,
) -> Data:
    """The table in a CSV file, as `Data` in which each decimal is exact.

    Titles, empty rows and columns, and totals are left out. Where the file is ambiguous, the error names the
    option that settles it: `decimal` is "." or ","; `delimiter` parts the cells; `header` is the number of
    the line of headings, or 0 for none; `totals` is how many last rows are summaries (True for one,
    False for none); `encoding` is for a file that is not in UTF-8, UTF-16, cp1252 or cp1251.
    """
    if decimal not in (None, ".", ","):
        raise InvalidModel(f'decimal is "." or ",", not {decimal!r}')
    if delimiter is not None and not (isinstance(delimiter, str) and len(delimiter) == 1):
        raise InvalidModel(f'delimiter is one character, such as ";", not {delimiter!r}')
    if totals is not None and not (isinstance(totals, int) and totals >= 0):
        raise InvalidModel(f"totals is True, False or a number of last rows, not {totals!r}")
    if not isinstance(path, str | PathLike):
        raise InvalidModel("read_csv takes a file's path: for lists, arrays and frames use el.Data(source)")
    text, name = _text(Path(path), encoding), Path(path).name
    parting = delimiter or _delimiter(text, decimal)
    lines = _lines(text, parting, name)
    words = {folded(word) for word in codes or ()}
    top, body = _split(lines, words, name) if header is None else _split_at(lines, header, name)
    if not body:
        raise InvalidModel(f"there are no data: {name} has no rows below its headings")
    _check_widths(top, body, name)
    if delimiter is None and decimal is None:
        _check_columns_are_clear(top, body, text, name)
    # Where commas part the cells, the mark is a point, unless a quoted number casts doubt on that.
    is_usual = parting in ", " and len(body[0].cells) > 1
    is_usual &= not any(has_decimal_comma(cell) for line in body for cell in line.cells)
    grid = _grid(top, body, name, decimal, usual="." if is_usual else None)
    if header is None and top is not None and top.has_number:
        doubt = (
            f"line {top.number} of {name} has numbers, so it may be headings or data: choose columns by "
            f"name, or pass header={top.number} (headings) or header=0 (data) to read_csv"
        )
        grid = replace(grid, doubt=doubt)
    return Data(without_totals(grid, totals, words), columns, codes=codes)


def _text(path: Path, encoding: str | None) -> str:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InvalidModel(f"{path.name} is a workbook: save the sheet as CSV, or read it with pandas")
    try:
        check_size(path.stat().st_size, MOST_BYTES, "bytes of data", "keep fewer rows or columns")
        return decode(path.read_bytes(), encoding).text
    except OSError as error:
        raise InvalidModel(f"cannot read {path}: {error.strerror}. Check the path") from None
    except (UnicodeError, LookupError):
        raise InvalidModel(
            f"{path.name} is not text in {encoding or 'a known encoding'}: "
            'save it as "CSV UTF-8", or name its encoding, such as encoding="utf-16-le"'
        ) from None


def _delimiter(text: str, decimal: str | None) -> str:
    """Commas come last, since they may be decimal marks."""
    first = [line for line in islice(io.StringIO(text), _LOOKED_AT) if line.strip()]
    unquoted = ["".join(line.split('"')[::2]) for line in first]
    for mark in ";\t|":
        if 2 * sum(mark in line for line in unquoted) > len(first) and not _is_within_cells(mark, unquoted):
            return mark
    is_one_column = decimal == "," and all("," not in line or is_number(line.strip()) for line in unquoted)
    return ";" if is_one_column else ","


def _is_within_cells(mark: str, lines: list[str]) -> bool:
    """Whether commas part all the rows alike, under headings that lack the mark and hold no number."""
    *_, headings = takewhile(lambda line: line.count(",") == lines[-1].count(","), reversed(lines))
    return (
        "," in headings
        and mark not in headings
        and not any(map(is_number, headings.replace(",", " ").split()))
    )


def _lines(text: str, delimiter: str, name: str) -> list[_Line]:
    """The lines that hold something. A lone "" is how a missing value in a single column is written."""
    check_cells(text.count(delimiter) + text.count("\n"))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    lines, start, blanks = [], 1, []
    try:
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                lines.append(_Line(start, cells))
            elif row == [""] and delimiter != " ":
                blanks.append(_Line(start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise InvalidModel(f"line {start} of {name} is not CSV ({error}): check its quotes") from None
    if not lines:
        raise InvalidModel(f"there are no data: {name} is empty")
    if blanks and all(len(line.cells) == 1 for line in lines):
        written = text.split("\n")
        heading = max((line.number for line in takewhile(lambda line: not line.has_number, lines)), default=0)
        return sorted(lines + [b for b in blanks if b.number > heading and '"' in written[b.number - 1]])
    return lines


def _split_at(lines: list[_Line], header: int, name: str) -> tuple[_Line | None, list[_Line]]:
    top = next((line for line in lines if line.number == header), None)
    if top is None and header != 0:
        raise InvalidModel(f"{name} has nothing on line {header!r}: count lines from 1, or pass header=0")
    return top, [line for line in lines if line.number > header]


def _split(lines: list[_Line], words: set[str], name: str) -> tuple[_Line | None, list[_Line]]:
    """The line of headings, if any, and the rows."""
    widths = Counter(len(line.filled) for line in lines[:_LOOKED_AT])
    width = max(widths, key=lambda count: (widths[count], count))
    start = 0
    while start + 1 < len(lines) and _is_title(lines[start], lines[start + 1], width):
        start += 1
    first = lines[start]
    is_data = all(is_number(cell) or is_missing(cell) or folded(cell) in words for cell in first.filled)
    has_corner = any(line.indent < first.indent for line in lines[start : start + _LOOKED_AT])
    if has_corner or not is_data:
        return first, lines[start + 1 :]
    if start and width == 2 and is_number(",".join(first.cells)):
        raise InvalidModel(
            f"line {first.number} of {name} may be two numbers under a title, or one with a decimal comma: "
            'pass decimal="," to read_csv for one column, or remove the title'
        )
    return None, lines[start:]


def _is_title(line: _Line, below: _Line, width: int) -> bool:
    if line.has_number or all(map(is_missing, line.filled)):
        return False
    if width == 1:
        is_set_apart = below.number > line.number + 1 or line.filled[0].startswith(("#", "sep="))
        return is_set_apart and not below.has_number and not all(map(is_missing, below.cells))
    if len(line.filled) == width - 1 and below.indent < line.indent:
        return False  # headings with a blank corner
    return len(line.filled) == 1 or (len(line.filled) < width and not below.has_number)


def _check_columns_are_clear(top: _Line | None, body: Sequence[_Line], text: str, name: str) -> None:
    """A comma or a space may part two columns, or stand inside the numbers of one."""
    first, written = body[0], text.split("\n")
    if not all(is_number(written[line.number - 1].strip()) for line in body):
        return
    if top is None and len(first.cells) > 1:
        raise InvalidModel(
            f"line {first.number} of {name} may be several numbers, or one with a comma in it: pass "
            'delimiter="," to read_csv for several columns, or decimal="," for one with decimal commas'
        )
    if all(" " in line.cells[0] for line in body):
        raise InvalidModel(
            f"line {first.number} of {name} may be several numbers, or one with its thousands set apart: "
            'pass delimiter=" " to read_csv for several columns, or delimiter="," for one'
        )


def _check_widths(top: _Line | None, body: Sequence[_Line], name: str) -> None:
    first = top or body[0]
    width = len(first.cells)
    for line in body:
        if len(line.cells) > width and any(line.cells[width:]):
            raise InvalidModel(
                f"line {line.number} of {name} has {len(line.cells)} cells, and line {first.number} has "
                f'{width}: quote any cell that holds the delimiter, or pass decimal=",", delimiter= or '
                "header= (the line of the headings) to read_csv"
            )
    check_cells(width * len(body))


def _grid(top: _Line | None, body: list[_Line], name: str, decimal: str | None, usual: str | None) -> Grid:
    width = len((top or body[0]).cells)
    rows = [line.cells[:width] for line in ([top] if top else []) + body]
    written = {i: cells for i, cells in enumerate(zip_longest(*rows, fillvalue=""), start=1) if any(cells)}
    columns = []
    for position, cells in written.items():
        (heading,) = plain_column(cells[:1], decimal, usual)
        heading = heading if isinstance(heading, str) else cells[0]
        plain = plain_column(cells[1:] if top else cells, decimal, usual)
        columns.append(Column(heading if top and heading else None, position, plain))
    # pandas and R write the labels of the rows first, under no heading.
    labels = columns.pop(0) if top and len(columns) > 1 and not columns[0].heading else None
    return Grid(columns, labels, name, [line.number for line in body])
