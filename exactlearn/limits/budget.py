"""The sizes past which work is refused before it starts, and the factor by which users raise every limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real

from exactlearn.errors import InvalidModel, TooLarge

_GREATEST_FACTOR = 10**9
_WORTH_WAITING = 10_000

_share: ContextVar[float] = ContextVar("share", default=1)
_gain: ContextVar[float] = ContextVar("gain", default=1)  # the factors above 1 alone
MOST_BITS = 10_000_000
ROWS = 20_000_000  # outcomes held at once
BYTES = 1_000_000_000  # memory for their weights; working on them takes up to three times as much
OPERATIONS = 5_000_000_000  # additions of long integers, of some tens of nanoseconds each
SYMBOLIC_VALUES = 200_000  # values that SymPy must work out one by one
MOST_DRAWS = 2_000  # draws or terms written out one by one

_SMALL_LIMIT = 100  # such as a degree, which a lowered budget would cut below ordinary use
_ROW_OVERHEAD = 80
_WAY_OUT = "use a smaller sample, a law with fewer values, or fewer statistics at once, or try enclose"


@contextmanager
def budget(factor: float) -> Iterator[None]:
    """Multiplies the limits on size and time for the work that this thread does inside the block.

    Blocks inside one another multiply. A factor below 1 lowers the limits.
    """
    if not isinstance(factor, Real) or not 0 < float(factor) <= _GREATEST_FACTOR:
        raise InvalidModel(f"a budget is a factor above 0 and up to 10^9, such as 10, not {factor!r}")
    token = _share.set(_share.get() * float(factor))
    gained = _gain.set(_gain.get() * max(float(factor), 1))
    try:
        yield
    finally:
        _share.reset(token)
        _gain.reset(gained)


def share() -> float:
    """The factor by which the limits are multiplied at present."""
    return _share.get()


def raised(limit: float) -> int:
    """A limit that follows the budget up but not down, for small limits that ordinary work comes near."""
    return int(limit * _gain.get())


def seconds_of(limit: float) -> float:
    """A short time that follows the budget up but not down."""
    return limit * _gain.get()


def roughly(count: float) -> str:
    whole = int(count)
    return f"{whole:,}" if whole < 10**12 else f"10^{whole.bit_length() * 30103 // 100000}"


def over_budget(message: str, needed: float = 10, limit: float = 1) -> TooLarge:
    """The refusal, with the budget that would allow what is needed. `limit` is the one in force."""
    times = int(needed) * round(1000 * _gain.get()) // max(int(1000 * limit), 1)
    message = message.rstrip(".")
    if times >= _WORTH_WAITING:
        return TooLarge(f"{message}. Even el.budget({_WORTH_WAITING}) would not allow it")
    factor = times + 1 if limit != 1 else max(times, 2)
    return TooLarge(f"{message}. Or raise the budget: `with el.budget({factor}):`, or --budget {factor}")


def check_size(needed: float, limit: float, what: str, way_out: str) -> None:
    """Refuses if more of `what` is needed than the raised limit."""
    if needed > (most := raised(limit)):
        message = f"this needs about {roughly(needed)} {what}, and the limit is {roughly(most)}: {way_out}"
        raise over_budget(message, needed, most)


def check_bits(bits: int, what: str, limit: int = MOST_BITS) -> None:
    if bits > limit and bits > (limit := raised(limit)):
        raise over_budget(
            f"{what} would have about {roughly(bits * 30103 // 100000)} digits, which is more than "
            f"{limit * 30103 // 100000:,} digits: use enclose, smaller numbers, or logarithms",
            bits,
            limit,
        )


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
