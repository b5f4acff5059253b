"""The one clock for limits on work. It counts processor time, so a busy machine causes no refusal."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

_TICK = 0.01
_cap: ContextVar[float] = ContextVar("cap", default=float("inf"))


class _Account(threading.local):
    def __init__(self) -> None:
        self.charged = [0.0]  # in a list, so that another thread can be handed it


_account = _Account()


def processor_time() -> float:
    """Seconds spent by this thread, and by other processes for it. Only differences have a meaning."""
    return time.thread_time() + _account.charged[0]


def charge(seconds: float) -> None:
    """Counts time that another process spent for this thread."""
    _account.charged[0] += seconds


def stopwatch() -> Callable[[], float]:
    """This thread's `processor_time` from now on, as a function that other threads can call too."""
    charged = _account.charged
    read: Callable[[], float] = time.process_time  # where no thread can read another's clock
    if hasattr(time, "pthread_getcpuclockid"):
        read = partial(time.clock_gettime, time.pthread_getcpuclockid(threading.get_ident()))
    start = read() + charged[0]
    return lambda: read() + charged[0] - start


@contextmanager
def alarm(seconds: float, interrupt: Callable[[], object]) -> Iterator[None]:
    """Once the block has used so much processor time, another thread calls `interrupt` until it ends."""
    used, done = stopwatch(), threading.Event()

    def wait() -> None:
        while not done.wait(min(max(seconds - used(), _TICK), threading.TIMEOUT_MAX)):
            if used() >= seconds:
                interrupt()

    watcher = threading.Thread(target=wait, name="exactlearn-alarm", daemon=True)
    try:
        watcher.start()
        yield
    finally:
        done.set()
        if watcher.is_alive():
            watcher.join()


@contextmanager
def time_cap(seconds: float) -> Iterator[None]:
    """No search that starts in the block is given a later deadline than this."""
    token = _cap.set(deadline(seconds))
    try:
        yield
    finally:
        _cap.reset(token)


def deadline(seconds: float) -> float:
    return min(processor_time() + seconds, _cap.get())
