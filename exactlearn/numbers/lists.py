"""Reading the lists that users pass, which may be endless or no lists at all."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from operator import length_hint
from reprlib import repr as abridged
from typing import Any

from sympy import Set

from exactlearn.errors import InvalidModel
from exactlearn.limits.budget import check_size, raised

MOST_ITEMS = 1_000_000


def is_list(value: Any) -> bool:
    """Whether it yields items. Text does not count, nor does an array of no dimensions."""
    if isinstance(value, Set):
        return bool(value.is_iterable)
    return (
        isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0
    )


def read_list(values: Any, what: str, most: int = MOST_ITEMS, way_out: str = "list fewer") -> list[Any]:
    """The items of any iterable, of which `what` is the plural name. `most` rises with the budget."""
    if not is_list(values):
        raise InvalidModel(f"a list of {what} is needed here, not {abridged(values)}: put them in [...]")
    with suppress(OverflowError, ValueError):  # a length beyond a machine word, or an infinite Range
        check_size(length_hint(values), most, what, way_out)
    items = list(islice(values, raised(most) + 1))
    check_size(len(items), most, f"{what} or more", way_out)
    return items
