"""The factor by which every limit on work is multiplied, and the refusal that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Real

from exactlearn.errors import InvalidModel, TooLarge

_GREATEST_FACTOR = 10**9
_WORTH_WAITING = 10_000

_share: ContextVar[float] = ContextVar("share", default=1)
_gain: ContextVar[float] = ContextVar("gain", default=1)  # the factors above 1 alone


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
