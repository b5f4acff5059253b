"""Keeps SymPy from testing long integers for primality: one call, of up to hours, that nothing stops.

SymPy does so when it takes a root, and now and then on its way to a sign.
"""

from collections.abc import Callable
from functools import partial
from operator import ge, le, lt, ne
from typing import Any

from sympy import Integer, factor_cache

from exactlearn.limits.budget import over_budget, raised

_MOST_BITS = 50_000  # about ten seconds
_COST_EXPONENT = 2.5
_SIGNS = {"negative": lt, "nonnegative": ge, "nonpositive": le, "nonzero": ne}


def _has_sign(compare: Callable[[int, int], bool], number: Integer) -> bool:
    return compare(number.p, 0)


# With no handler for a fact, SymPy tries those that imply it in a random order, and "prime" is among them.
for _fact, _compare in _SIGNS.items():
    for _name in (_fact, f"extended_{_fact}"):
        Integer._prop_handler.setdefault(_name, partial(_has_sign, _compare))


def limit_factoring(applies: Callable[[], bool]) -> None:
    """Makes `factorint` refuse long integers whenever `applies()`. It calls this hook before its test."""
    look_up = factor_cache.get_external

    def checked(number: Any) -> Any:
        if (bits := number.bit_length()) > _MOST_BITS and applies():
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
