"""Signs that floats have changed the outcome of a simulation.

They are looked for only while `watched`, in a second pass over draws that seemed to refute a value. A false
alarm costs no more than a verdict.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import reduce

import numpy as np
from sympy import Basic

from .experiment import Array
from .result import shortened

# Numbers this close, relative to their size, are a tie that rounding has broken: 0.1 + 0.2 and 0.3.
TIE = 1e-12
_LONGEST_DENOMINATOR = 10**6
_SHORT = 10**10  # numerator times denominator; two different fractions within it never tie
_MOST_TRIED = 1_000  # values of an array
_SIGNS: ContextVar[list[str] | None] = ContextVar("signs", default=None)


@contextmanager
def watched() -> Iterator[list[str]]:
    """Gives a list, which gets the first sign that is seen."""
    signs: list[str] = []
    token = _SIGNS.set(signs)
    try:
        yield signs
    finally:
        _SIGNS.reset(token)


def _is_watched() -> bool:
    return _SIGNS.get() == []


def _note(sign: str) -> None:
    if (signs := _SIGNS.get()) == []:
        signs.append(sign)


def _short_fraction(value: float) -> Fraction | None:
    """The fraction of few digits that the float stands for."""
    if not abs(value) < 1 / TIE:
        return None
    fraction = Fraction(value).limit_denominator(_LONGEST_DENOMINATOR)
    is_short = abs(fraction.numerator) * fraction.denominator < _SHORT
    return fraction if is_short and abs(fraction - value) <= 1e-14 * abs(value) else None


def _are_short(values: Array) -> bool:
    distinct = np.unique(values[np.isfinite(values)])
    return all(_short_fraction(x) is not None for x in distinct[:: 1 + len(distinct) // _MOST_TRIED].tolist())


def watch_tie(tied: Array, *operands: Array) -> None:
    """Short fractions that tie are equal, but other numbers may differ in digits that floats lack."""
    if _is_watched() and np.any(tied) and not all(_are_short(np.asarray(each)) for each in operands):
        _note("numbers that agree to 12 digits were taken as equal")


def watch_constant(number: Basic, value: float) -> None:
    if _is_watched() and (fraction := _short_fraction(value)) is not None and number != fraction:
        _note(f"a constant was rounded to {fraction}")


def watch_draws(law: Basic, values: Array, is_continuous: bool) -> None:
    if _is_watched():
        if is_continuous and (values == np.rint(values)).any():
            _note(f"draws from {shortened(law)} were rounded to whole numbers")
        watch_value(law, values, ())


def watch_value(expr: Basic, value: Array, parts: Sequence[Array]) -> None:
    if not _is_watched() or not (numbers := np.asarray(value)[~np.isnan(value)]).size:
        return
    size = np.abs(numbers).max()
    if size > 1 / TIE:
        _note(f"{shortened(expr)} is infinite, or too large for a float to hold its units")
    elif not _are_short(numbers):
        if 0 < np.ptp(numbers) < TIE * size:
            _note(f"{shortened(expr)} varies only in the last digits of a float")
    elif (expr.is_Add or expr.is_Mul) and not all(_are_short(np.asarray(part)) for part in parts):
        _note(f"{shortened(expr)} lost its last digits")


def watch_function(expr: Basic, value: Array, parts: Sequence[Array]) -> None:
    """For a function such as exp or erf, whose value is whole at 0 and 1 at most."""
    if _is_watched() and ((value == np.rint(value)) & ~np.isin(parts[0], (-1, 0, 1))).any():
        _note(f"{shortened(expr)} was rounded to a whole number")


def watch_product(expr: Basic, value: Array, factors: Iterable[Array]) -> None:
    if _is_watched() and reduce(np.logical_and, factors, value == 0).any():
        _note(f"{shortened(expr)} is too small for a float")
