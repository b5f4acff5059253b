"""Gives SymPy right digits for ill-conditioned functions, since it takes signs and floors from a few digits.

It rounds the argument first, so it finds erfinv(1 - 10^-9) infinite, and tan(pi/2 - 10^-40) negative.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import sympy
from mpmath.libmp import from_man_exp
from sympy.core import evalf

from exactlearn.errors import ExactLearnError

from .balls import Enclosed, ball
from .functions import FUNCTIONS

_EXTRA_BITS = (32, 256, 2_048, 16_384)


def _by_balls(original: Callable[..., Any] | None, value: sympy.Expr, bits: int, options: Any) -> Any:
    with suppress(ExactLearnError):  # it is not a real constant that balls reach
        for extra in _EXTRA_BITS if value.is_number and not value.has(Enclosed) else ():
            if (found := ball(value, bits + extra)).rel_accuracy_bits() >= bits and found != 0:
                return from_man_exp(*map(int, found.mid().man_exp()), bits + _EXTRA_BITS[0]), None, bits, None
    if original is None:
        raise KeyError  # which sends SymPy to the function's own method
    return original(value, bits, options)


def install() -> None:
    for kind in (kind for kind, row in FUNCTIONS.items() if row.is_sensitive):
        evalf.evalf_table[kind] = partial(_by_balls, evalf.evalf_table.get(kind))
