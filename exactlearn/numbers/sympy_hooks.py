"""Hooks into SymPy, where its numbers would be wrong or would take hours."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from operator import ge, le, lt, ne
from typing import Any

import sympy
from mpmath.libmp import from_man_exp
from sympy import Integer, factor_cache
from sympy.core import evalf

from exactlearn.errors import ExactLearnError
from exactlearn.limits.budget import over_budget, raised
from exactlearn.limits.guard import is_guarded

from .balls import Enclosed, ball
from .functions import FUNCTIONS

_EXTRA_BITS = (32, 256, 2_048, 16_384)
_MOST_BITS = 50_000  # about ten seconds
_COST_EXPONENT = 2.5
_SIGNS = {"negative": lt, "nonnegative": ge, "nonpositive": le, "nonzero": ne}


def _by_balls(original: Callable[..., Any] | None, value: sympy.Expr, bits: int, options: Any) -> Any:
    with suppress(ExactLearnError):  # it is not a real constant that balls reach
        for extra in _EXTRA_BITS if value.is_number and not value.has(Enclosed) else ():
            if (found := ball(value, bits + extra)).rel_accuracy_bits() >= bits and found != 0:
                return from_man_exp(*map(int, found.mid().man_exp()), bits + _EXTRA_BITS[0]), None, bits, None
    if original is None:
        raise KeyError  # which sends SymPy to the function's own method
    return original(value, bits, options)


def install() -> None:
    """Takes the digits of sensitive functions from balls, since SymPy takes signs from a few digits.

    It rounds the argument first, so it finds erfinv(1 - 10^-9) infinite, and tan(pi/2 - 10^-40) negative.
    """
    for kind in (kind for kind, row in FUNCTIONS.items() if row.is_sensitive):
        evalf.evalf_table[kind] = partial(_by_balls, evalf.evalf_table.get(kind))
    _limit_factoring()


def _has_sign(compare: Callable[[int, int], bool], number: Integer) -> bool:
    return compare(number.p, 0)


# With no handler for a fact, SymPy tries those that imply it in a random order, and "prime" is among them.
for _fact, _compare in _SIGNS.items():
    for _name in (_fact, f"extended_{_fact}"):
        Integer._prop_handler.setdefault(_name, partial(_has_sign, _compare))


def _limit_factoring() -> None:
    """Makes `factorint` refuse long integers during a query. It calls this hook before its test.

    A test for primality is one call, of up to hours, that nothing stops. SymPy makes it when it takes a root.
    """
    look_up = factor_cache.get_external

    def checked(number: Any) -> Any:
        if (bits := number.bit_length()) > _MOST_BITS and is_guarded():
            cost, limit = 100 * (bits / _MOST_BITS) ** _COST_EXPONENT, raised(100)
            if cost > limit:
                raise over_budget(
                    f"this needs the factors of a number of about {bits * 30103 // 100000:,} digits, to "
                    "write a root of it: use smaller numbers, or try enclose",
                    cost,
                    limit,
                )
        return look_up(number)

    factor_cache.get_external = checked
