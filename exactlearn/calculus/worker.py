"""A process for work that may never finish. It starts when it is first needed.

loky's workers do not import the main script again, so a script needs no `__main__` guard.
"""

from __future__ import annotations

import atexit
import faulthandler
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from multiprocessing import current_process
from multiprocessing.util import Finalize
from queue import Empty, SimpleQueue
from threading import Lock
from typing import Any, TypeVar

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import raised
from exactlearn.limits.clock import charge, processor_time

_SECONDS: ContextVar[float] = ContextVar("seconds")
_USUAL_SECONDS = 3
_LEAST_SECONDS = 0.001  # a timer set to 0 never rings
_IDLE_SECONDS = 60.0
_TICK = 0.1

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


def _timed(seconds: float, job: Callable[..., Value], *args: Any) -> tuple[Value, float]:
    """The worker ends itself when time is up, even inside a long C call or after its parent is killed."""
    started = processor_time()
    with ExitStack() as timer:
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, max(seconds, _LEAST_SECONDS))
            timer.callback(signal.setitimer, signal.ITIMER_PROF, 0)
        else:  # Windows has no timer on processor time
            nowhere = timer.enter_context(open(os.devnull, "w"))
            faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
            timer.callback(faulthandler.cancel_dump_traceback_later)
        return job(*args), processor_time() - started


def _awaited(future: Future[Value]) -> Value:
    """A wait without end can miss Ctrl-C, and one on the future itself can be left holding its lock."""
    finished: SimpleQueue[Future[Value]] = SimpleQueue()
    future.add_done_callback(finished.put)
    while True:
        with suppress(Empty):
            return finished.get(timeout=_TICK).result()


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
            try:
                future = self.pool.submit(_timed, seconds, job, *args)
                self.pool.submit(
                    int
                )  # loky sees the death of a restarted worker only after the next submission
                value, used = _awaited(future)
            except BaseException as error:
                self.stop()
                if isinstance(error, BrokenExecutor):
                    charge(seconds)
                    raise NoClosedForm(f"SymPy found no value within {seconds:.2g} seconds") from None
                raise
        charge(used)
        return value


run = _Worker().run
