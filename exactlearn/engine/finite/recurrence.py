"""The mean of a function of one long sum, without holding the sum's law.

The product A of powers f^n of polynomials satisfies Q A' = P A, where Q is the product of the f. So each
coefficient follows from a few before it.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from functools import reduce
from math import prod
from operator import add, mul

import numpy as np
from flint import fmpq, fmpz, fmpz_poly
from sympy import Basic, Rational

from exactlearn.limits.budget import ROWS, check_count, check_table, check_work
from exactlearn.limits.guard import progress
from exactlearn.numbers.rationals import from_fmpq

from .columns import Array, Scaled, wide_enough
from .program import evaluated
from .sums import Block

_FEWEST_BITS = 3_000_000  # in the whole law; below this FLINT's own power is quicker
_MOST_BITS = 2_000_000_000  # above this the whole law is too much to hold
_FEW_TERMS = 40  # in a recurrence that is quicker than FLINT's power
_BITS_PER_OPERATION = 220
_OPERATIONS_PER_CALL = 90
_PLACES_TRIED = 8
_STEPS_SHOWN = 256


def _coefficients(powers: Mapping[int, fmpz_poly]) -> Iterator[fmpz]:
    """Those of the product of each polynomial to the power of its key, from the constant upwards."""
    whole = reduce(mul, powers.values())
    slope = reduce(add, (n * base.derivative() * (whole // base) for n, base in powers.items()))
    terms = [
        (-j, int(slope[j - 1] + j * whole[j]), int(whole[j]))
        for j in range(1, len(whole))
        if whole[j] or slope[j - 1]
    ]
    recent = deque([fmpz()] * len(whole), maxlen=len(whole))
    value, lowest, k = fmpz(prod(base[0] ** n for n, base in powers.items())), int(whole[0]), 0
    while True:
        yield value
        recent.append(value)
        k += 1
        first, *rest = [recent[back] * (start - k * fall) for back, start, fall in terms]
        value = sum(rest, first) // (k * lowest)


def _bends(values: Array) -> Array:
    """The values less the line through the last two, without the zeros that this leaves at the end."""
    line = values[-1] + (values[-1] - values[-2]) * np.arange(1 - len(values), 1).astype(values.dtype)
    return np.trim_zeros(values - line, "b")


def _mean(powers: Mapping[int, fmpz_poly], values: Array, bends: Array) -> fmpq:
    centre = sum(fmpq(n * base.derivative()(1), base(1)) for n, base in powers.items())
    of_line = int(values[-1]) + int(values[-1] - values[-2]) * (centre - (len(values) - 1))
    total, coefficients = fmpz(), _coefficients(powers)
    with progress(len(bends), "values of the sum") as advance:
        for start in range(0, len(bends), _STEPS_SHOWN):
            some = bends[start : start + _STEPS_SHOWN].tolist()
            for bend, coefficient in zip(some, coefficients, strict=False):
                if bend:
                    total += coefficient if bend == 1 else coefficient * bend
            advance(len(some))
    return of_line + fmpq(total, prod(base(1) ** n for n, base in powers.items()))


def _values(expr: Basic, block: Block, places: Array) -> Scaled | None:
    leaves = block.leaves(block.lattice.table(places, np.ones_like(places))).columns
    (column,) = evaluated([expr], leaves, len(places))
    return column if isinstance(column, Scaled) else None


def mean_by_recurrence(expr: Basic, block: Block) -> Rational | None:
    """None if the block is not one sum with rational values of the function, or if its law is quicker."""
    if all(copies == 1 for _, copies in block.factors) or not all(m.is_plain for m in block.members):
        return None
    lattice = block.lattice
    size = lattice.box * lattice.bits
    if not lattice.is_dense or lattice.box < 2 or size < _FEWEST_BITS:
        return None
    check_count(lattice.box, ROWS // 2, "values of a sum")
    powers = lattice.bases()
    terms = sum(map(bool, reduce(mul, powers.values()).coeffs())) - 1
    if terms > (_FEW_TERMS if size < _MOST_BITS else sum(powers)):
        return None
    check_table(terms, lattice.bits)
    # A few places first, so that irrational values are not all worked out in vain.
    few = np.arange(0, lattice.box, lattice.box // _PLACES_TRIED + 1)
    if not (column := _values(expr, block, few) and _values(expr, block, np.arange(lattice.box))):
        return None
    values = wide_enough(column.numbers, 4 * column.bound * lattice.box)
    bends, mirrored = _bends(values), _bends(values[::-1])
    if len(mirrored) < len(bends):
        values, bends = values[::-1], mirrored
        powers = {n: fmpz_poly(base.coeffs()[::-1]) for n, base in powers.items()}
    check_work(len(bends) * (terms + 2) * (_OPERATIONS_PER_CALL + lattice.bits // _BITS_PER_OPERATION))
    return from_fmpq(_mean(powers, values, bends) / column.denominator)
