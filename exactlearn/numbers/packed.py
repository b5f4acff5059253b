"""Tables of rationals that stay in FLINT, so that SymPy neither builds, hashes nor walks their entries.

The cells of a large table are read straight into FLINT, with no SymPy number for each.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat, fmpz_mat
from sympy import Atom, Basic, ImmutableMatrix, MatrixBase, Rational

from .rationals import from_fmpq, to_fmpq
from .reading import SMALL_FRACTION, read_table_number

MOST_UNPACKED = 64  # entries; a table that could be shown in full stays a SymPy matrix
_PLAIN_TEXT = re.compile(r"-?[0-9]{1,40}(?:\.[0-9]{0,40})?")
_SHORT = 10**6  # a decimal below this, in units of its inverse, has at most 12 digits


class Packed(Atom):
    """A matrix of rationals that is a leaf to SymPy."""

    __slots__ = ("_fingerprint", "cols", "numbers", "rows")

    def __new__(cls, numbers: fmpq_mat) -> Packed:
        self = Basic.__new__(cls)
        self.numbers, self.rows, self.cols = numbers, numbers.nrows(), numbers.ncols()
        left, right = fmpq_mat(1, self.rows, _weights(self.rows)), fmpq_mat(self.cols, 1, _weights(self.cols))
        self._fingerprint = hash((left * (numbers * right))[0, 0])
        return self

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.cols

    def _hashable_content(self) -> tuple[int, ...]:
        return self.rows, self.cols, self._fingerprint

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Packed) and self.numbers == other.numbers)

    __hash__ = Basic.__hash__

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _unpickled, (self.rows, self.cols, self.numbers.entries())

    def _sympystr(self, printer: Any) -> str:
        return f"[{self.rows} by {self.cols} numbers]"

    def _latex(self, printer: Any) -> str:
        return rf"[{self.rows} \times {self.cols} \text{{ numbers}}]"


Table: TypeAlias = ImmutableMatrix | Packed


def _weights(count: int) -> list[int]:
    return [pow(3, k, 2**31 - 1) for k in range(count)]


def _unpickled(rows: int, cols: int, entries: list[fmpq]) -> Packed:
    return Packed(fmpq_mat(rows, cols, entries))


def as_rational(table: MatrixBase | Packed) -> fmpq_mat | None:
    if isinstance(table, Packed):
        return table.numbers
    entries = table.flat()
    if not all(entry.is_Rational for entry in entries):
        return None
    return fmpq_mat(table.rows, table.cols, [to_fmpq(entry) for entry in entries])


def from_rational(matrix: fmpq_mat) -> ImmutableMatrix:
    return ImmutableMatrix(matrix.nrows(), matrix.ncols(), [from_fmpq(entry) for entry in matrix.entries()])


def unpacked(table: Table) -> ImmutableMatrix:
    return from_rational(table.numbers) if isinstance(table, Packed) else table


def pack(rows: int, cols: int, cells: Sequence[Any]) -> Packed | None:
    """The cells, each with the meaning that `read_table_number` gives it; None unless all are rational."""
    kinds = set(map(type, cells))
    if any(kind is not float and issubclass(kind, float) for kind in kinds):
        return pack(rows, cols, [float(cell) if isinstance(cell, float) else cell for cell in cells])
    if kinds == {int}:
        return Packed(fmpq_mat(fmpz_mat(rows, cols, cells)))
    if kinds == {float} and (units := _in_short_units(cells)) is not None:
        return Packed(fmpq_mat(fmpz_mat(rows, cols, units)) / _SHORT)
    plain = iter(_plain_decimals([cell for cell in cells if type(cell) is float] if float in kinds else []))

    def read_float(cell: float) -> fmpq | None:
        return _decimal(repr(cell)) if next(plain) else _general(cell)

    readers = {kind: read_float if kind is float else _reader(kind) for kind in kinds}
    entries = []
    for cell in cells:
        if (entry := readers[type(cell)](cell)) is None:
            return None
        entries.append(entry)
    return Packed(fmpq_mat(rows, cols, entries))


def _reader(kind: type) -> Callable[[Any], int | fmpq | None]:
    if issubclass(kind, Rational):
        return to_fmpq
    if kind is Fraction:
        return lambda cell: fmpq(*cell.as_integer_ratio())
    if kind in (str, Decimal):
        return lambda cell: _decimal(text) if _PLAIN_TEXT.fullmatch(text := str(cell)) else _general(cell)
    return int if issubclass(kind, Integral) and kind is not bool else _general


def _general(cell: Any) -> fmpq | None:
    if isinstance(cell, Basic) and cell.args:
        return None
    number = read_table_number(cell)
    return to_fmpq(number) if number.is_Rational else None


def _decimal(text: str) -> fmpq:
    digits, _, exponent = text.partition("e")
    whole, _, fraction = digits.partition(".")
    power = int(exponent or 0) - len(fraction)
    return fmpq(int(whole + fraction), 10**-power) if power < 0 else fmpq(int(whole + fraction) * 10**power)


def _plain_decimals(floats: list[float]) -> list[bool]:
    """Which floats surely mean their printed digits: the short ones, and those near no small fraction."""
    if not floats:
        return []
    import numpy as np

    with np.errstate(all="ignore"):
        values = np.abs(np.array(floats))
        target = rest = np.minimum(values, 1 / values)
        near = np.zeros(len(floats), dtype=bool)
        earlier, bottom = np.zeros_like(values), np.ones_like(values)
        # The denominators of the nearest-integer continued fraction, which at least double each time.
        while (small := np.abs(bottom) <= SMALL_FRACTION).any():
            multiple = target * np.abs(bottom)
            near |= small & (np.abs(multiple - np.rint(multiple)) <= 1e-15 * multiple)
            inverse = 1 / rest
            quotient = np.rint(inverse)
            rest, earlier, bottom = inverse - quotient, bottom, quotient * bottom + earlier
    return list((_are_short(values) | (~near & np.isfinite(values))).tolist())


def _are_short(values: Any) -> Any:
    bounded = values.clip(-_SHORT, _SHORT)
    return (abs(values) < _SHORT) & ((bounded * _SHORT).round() / _SHORT == values)


def _in_short_units(floats: Sequence[float]) -> list[int] | None:
    import numpy as np

    values = np.array(floats)
    return np.rint(values * _SHORT).astype(np.int64).tolist() if _are_short(values).all() else None
