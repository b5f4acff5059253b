"""A process for work that may never finish. It starts when it is first needed.

loky's workers do not import the main script again, so a script needs no `__main__` guard.
"""

from __future__ import annotations

import atexit
import faulthandler
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from multiprocessing import current_process
from multiprocessing.util import Finalize
from threading import Lock
from time import monotonic
from typing import Any, TypeVar

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import raised
from exactlearn.limits.clock import charge

from .. import guard

_SECONDS: ContextVar[float] = ContextVar("seconds")
_USUAL_SECONDS = 3
_STARTING_SECONDS = 60.0
_IDLE_SECONDS = 60.0

Value = TypeVar("Value")


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Within the block, SymPy has this long for each calculation. At 0 it is not asked."""
    token = _SECONDS.set(seconds)
    try:
        yield
    finally:
        _SECONDS.reset(token)


def seconds_allowed() -> float:
    return _SECONDS.get(raised(_USUAL_SECONDS))


def _guarded(seconds: float, job: Callable[..., Value], *args: Any) -> Value:
    """The worker ends itself when time is up, even inside a long C call or after its parent is killed."""
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            return job(*args)
        finally:
            faulthandler.cancel_dump_traceback_later()


@contextmanager
def _free_to_have_children() -> Iterator[None]:
    """Daemons, such as Dask's workers, may have none for fear of orphans. Ours ends itself when idle."""
    process = current_process()
    was_daemon, process.daemon = process.daemon, False
    try:
        yield
    finally:
        process.daemon = was_daemon


class _Worker:
    def __init__(self) -> None:
        self.reset()
        if hasattr(os, "register_at_fork"):  # a forked process must not use its parent's worker
            os.register_at_fork(after_in_child=self.reset)
        atexit.register(self.stop)  # loky cannot tidy up once the modules are being torn down

    def reset(self) -> None:
        self.lock = Lock()
        self.pool: Any = None
        self.farewell: Finalize | None = None

    def stop(self) -> None:
        pool, self.pool = self.pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)

    def run(self, seconds: float, job: Callable[..., Value], *args: Any) -> Value:
        from loky import ProcessPoolExecutor

        with self.lock, _free_to_have_children():
            # A pool's process runs no atexit handler, and would wait for our worker to grow idle.
            self.farewell = self.farewell or Finalize(None, self.stop, exitpriority=100)
            self.pool = self.pool or ProcessPoolExecutor(
                max_workers=1,
                timeout=_IDLE_SECONDS,
                initializer=signal.signal,  # Ctrl-C reaches the worker too, but its parent ends it
                initargs=(signal.SIGINT, signal.SIG_IGN),
            )
            started = monotonic()
            try:
                return self.pool.submit(_guarded, seconds, job, *args).result(seconds + _STARTING_SECONDS)
            except BaseException as error:
                self.stop()
                if isinstance(error, (BrokenExecutor, TimeoutError)):
                    raise NoClosedForm(f"SymPy found no value within {seconds:.2g} seconds") from None
                raise
            finally:
                spent = min(seconds, monotonic() - started)
                charge(spent)
                guard.charge(spent)


run = _Worker().run
