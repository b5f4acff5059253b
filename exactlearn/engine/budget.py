"""The limits past which work is refused before it starts."""

from exactlearn.limits.budget import budget as scaled
from exactlearn.limits.budget import over_budget, raised, roughly, share
from exactlearn.numbers.bit_size import check_bits

from .guard import paced
from .progress import progress

__all__ = ["check_count", "check_table", "check_work", "paced", "progress", "scaled", "share"]

ROWS = 20_000_000  # outcomes held at once
BYTES = 1_000_000_000  # memory for their weights; working on them takes up to three times as much
OPERATIONS = 5_000_000_000  # additions of long integers, of some tens of nanoseconds each
SYMBOLIC_VALUES = 200_000  # values that SymPy must work out one by one
DRAWS = 2_000  # draws or terms written out one by one

_SMALL_LIMIT = 100  # such as a degree, which a lowered budget would cut below ordinary use
_ROW_OVERHEAD = 80
_WAY_OUT = "use a smaller sample, a law with fewer values, or fewer statistics at once, or try enclose"


def check_table(rows: int, weight_bits: int) -> None:
    size = rows * (weight_bits // 8 + _ROW_OVERHEAD)
    needed = max(size, rows * BYTES // ROWS)
    if needed > BYTES * share():
        raise over_budget(
            f"this needs a table of about {roughly(rows)} outcomes, with probabilities of about "
            f"{roughly(weight_bits * 30103 // 100000 + 1)} digits ({roughly(size // 10**6)} MB): {_WAY_OUT}",
            needed,
            BYTES * share(),
        )
    check_bits(weight_bits, "a probability")


def check_work(operations: int) -> None:
    if operations > (limit := OPERATIONS * share()):
        message = f"this needs about {roughly(operations)} operations on long integers: {_WAY_OUT}"
        raise over_budget(message, operations, limit)


def check_count(count: int, limit: int, what: str) -> None:
    limit = int(limit * share()) if limit > _SMALL_LIMIT else raised(limit)
    if count > limit:
        message = f"this needs {roughly(count)} {what}, and the limit is {limit:,}: {_WAY_OUT}"
        raise over_budget(message, count, limit)
