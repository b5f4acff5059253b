"""The values and masses of a law that is given as a table."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sympy import Add, Expr, Rational

from exactlearn.errors import InvalidModel

from .containers import Column
from .listed import Data, folded, read_cell, read_data
from .marks import is_number
from .totals import TOTAL

Pairs = list[tuple[tuple[Expr, ...], Expr]]


def frequencies(source: Any) -> Pairs:
    rows = read_data(source, "the data").rows()
    return [(row, Rational(count, len(rows))) for row, count in Counter(rows).items()]


def long_form(source: Any, masses: Any, counts: Any) -> Pairs:
    if masses is not None and counts is not None:
        raise InvalidModel("name a column of masses or a column of counts, not both")
    data = read_data(source, "the table")
    name = next(name for name in (counts, masses, -1) if name is not None)
    if len(data.headings) < 2:
        raise InvalidModel("the table needs a column of values and one of masses; or use Finite.empirical")
    chosen = data[name]
    weights = _weights(chosen, chosen.grid.columns[0])
    return _scaled(list(zip(data.without(name).rows(), weights, strict=True)), counts is not None, "counts=")


def two_way(source: Any, rows: Any, columns: Any, are_counts: bool) -> Pairs:
    data = Data(replace(read_data(source, "the table").grid, doubt=None))
    if rows is None and columns is None:
        data = _headed(data)
    columns = None if columns is None else list(columns)
    labels, body = _margin(data, rows is None and len(columns or ()) != len(data.headings))
    body = [column for column in body if not _is_margin(column.heading, data)]
    kept = [i for i in range(len(data)) if labels is None or not _is_margin(labels.cells[i], data)]
    if (rows is None and labels is None) or (columns is None and not all(c.heading for c in body)):
        raise InvalidModel("the table lacks labels: give the values as rows=[...] and columns=[...]")
    if rows is None and labels is not None:
        rows = [labels.cells[i] for i in kept]
    down = _labels(rows, len(kept), "row", data)
    across = _labels([c.heading for c in body] if columns is None else columns, len(body), "column", data)
    pairs: Pairs = []
    for value, column in zip(across, body, strict=True):
        weights = _weights(data, column)
        pairs += [((label, value), weights[i]) for label, i in zip(down, kept, strict=True)]
    return _scaled(pairs, are_counts, "counts=True")


def _is_margin(label: Any, data: Data) -> bool:
    """pandas calls its margins "All". A word that has a code is a value."""
    word = folded(label)
    return word not in data.grid.codes and (word == "all" or bool(TOTAL.fullmatch(word)))


def _headed(data: Data) -> Data:
    """Bare rows with a word or a blank in the corner have their labels at the top and on the left."""
    corner = data.grid.columns[0].cells[0]
    is_corner = corner is None or (isinstance(corner, str) and not is_number(corner))
    if any(data.headings) or data.grid.file or not is_corner:
        return data
    labels, *body = (Column(str(c.cells[0]), c.position, c.cells[1:]) for c in data.grid.columns)
    return Data(replace(data.grid, columns=body, labels=replace(labels, heading="labels")))


def _margin(data: Data, is_needed: bool) -> tuple[Column | None, list[Column]]:
    """The labels of the rows, and the other columns."""
    grid = data.grid
    first, *rest = grid.columns
    is_counted = grid.labels is None or (
        grid.file is None and not grid.labels.heading and list(grid.labels.cells) == list(range(len(data)))
    )
    if is_counted and first.heading and rest:
        with suppress(InvalidModel):
            _label(first.heading, data)
            return grid.labels, list(grid.columns)
        if is_needed or grid.file is not None:
            return first, rest
    return grid.labels, list(grid.columns)


def _label(label: Any, data: Data) -> Expr:
    return read_cell(label.rpartition("=")[2] if isinstance(label, str) else label, data.grid.codes)


def _labels(labels: Any, count: int, side: str, data: Data) -> list[Expr]:
    values = []
    for number, label in enumerate(labels, start=1):
        try:
            values.append(_label(label, data))
        except InvalidModel as error:
            raise InvalidModel(f"the label of {side} {number}: {error}") from None
    if len(values) != count:
        raise InvalidModel(f"the table has {count} {side}(s): give as many labels, not {len(values)}")
    if repeated := [value for value, times in Counter(values).items() if times > 1]:
        raise InvalidModel(f"two {side}s have the label {repeated[0]}: correct one, or add them together")
    return values


def _weights(data: Data, column: Column) -> list[Expr]:
    weights = data.values(column)
    for row, weight in enumerate(weights):
        if weight.is_Rational and weight.p < 0:
            raise InvalidModel(f"{data.grid.place(row, column)}: a mass or count cannot be negative")
    return weights


def _scaled(pairs: Pairs, are_counts: bool, option: str) -> Pairs:
    total = Add(*(weight * times for weight, times in Counter(weight for _, weight in pairs).items()))
    if are_counts:
        if total == 0:
            raise InvalidModel("the counts total 0: at least one must be positive")
        return [(value, weight / total) for value, weight in pairs]
    if total.is_Rational and total != 1:
        raise InvalidModel(
            f"the masses total {total}, and must total 1: correct them, or pass {option} "
            "to divide counts or rounded masses by their total"
        )
    return pairs
