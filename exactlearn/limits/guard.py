"""The last line of defence: a query that no estimate refused is stopped when its time is up.

SymPy never asks whether to go on, and signals reach only the main thread. So a watching thread raises an
exception in the working one, as Ctrl-C would. Python's arithmetic on long integers lets no other thread run,
but does handle signals, so the main thread also sets a timer.

Any other exception that is not a refusal is a fault of ours, and reaches the user as `InternalError`.

Queries take turns. SymPy changes mpmath's precision, which all threads share, and under Python's global
lock they would gain nothing by running together.
"""

import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any, ParamSpec, TypeVar

from mpmath.libmp import NoConvergence

from exactlearn.errors import ExactLearnError, InternalError, TooLarge

from .budget import over_budget, roughly, share
from .clock import processor_time, stopwatch

_QUIET_SECONDS = 1.0
SECONDS = 30.0
LEAST_SECONDS = 10.0  # under a lowered budget
_TICK = 0.1
_LONGEST_TIMER = 10**8  # seconds; some systems take no more
_TRIAL_SECONDS = 1.0  # long enough that filling SymPy's caches does not set the pace
_TRIAL_ITEMS = 3
# An exception in these could leave a lock held, or be printed and lost.
_DELICATE = ("importlib._bootstrap", "threading", "tqdm", "weakref")

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


def _watched() -> bool:
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return in_notebook or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def progress(total: float, what: str) -> Iterator[Callable[..., None]]:
    """Yields `advance(k=1)`, to call as the work is done. Quick work shows nothing and imports nothing."""
    due = time.monotonic() + _QUIET_SECONDS
    done = 0.0
    bar: Any = None

    def advance(k: float = 1) -> None:
        nonlocal done, bar, due
        done += k
        if bar is not None:
            bar.update(k)
        elif time.monotonic() >= due:
            due = float("inf")
            if _watched():
                from tqdm import tqdm  # as text, which needs no widgets in a notebook

                layout = "{l_bar}{bar}| {remaining} left"
                bar = tqdm(total=total, initial=done, desc=what, leave=False, bar_format=layout)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()


class _Overdue(BaseException):
    """Not an `Exception`, so that no rule takes it for a reason to try something else."""


def _can_stop(innermost: FrameType | None) -> bool:
    frames = [frame for frame, _ in walk_stack(innermost)]
    modules = [frame.f_globals.get("__name__", "") for frame in frames]
    calls = {(module, frame.f_code.co_name) for module, frame in zip(modules, frames, strict=True)}
    if modules[0] in ("contextlib", __name__) or any(name == "__del__" for _, name in calls):
        return False
    if ("z3.z3", "__init__") in calls:  # a half-made object would print an error as it is deleted
        return False
    own = modules.index(__name__) if __name__ in modules else 0
    return not any(module.startswith(_DELICATE) for module in modules[:own])


class _Watch:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.turn = threading.RLock()
        self.lock = threading.Lock()
        self.thread: int | None = None
        self.is_watching = self.has_timer = False
        self.bar = ExitStack()
        self.advance: Callable[[float], None] | None = None
        self.allowed = self.shown = 0.0
        self.spent: Callable[[], float] = float

    def is_mine(self) -> bool:
        return self.thread == threading.get_ident()

    def start(self, seconds: float) -> None:
        with self.lock:
            self.thread, self.spent = threading.get_ident(), stopwatch()
            self.allowed, self.shown = seconds, 0.0
            if not self.is_watching:
                threading.Thread(target=self._watch, name="exactlearn-watch", daemon=True).start()
                self.is_watching = True
        self._set_timer(seconds)

    def allow(self, seconds: float) -> None:
        with self.lock:
            self.allowed = seconds
        self._set_timer(max(seconds - self.spent(), _TICK / 10))

    def stop(self) -> None:
        if self.has_timer:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            self.has_timer = False
        with self.lock:
            self.thread = self.advance = None
            self.bar.close()

    def _set_timer(self, seconds: float) -> None:
        if not hasattr(signal, "setitimer") or threading.current_thread() is not threading.main_thread():
            return
        if (handler := signal.getsignal(signal.SIGVTALRM)) is signal.SIG_DFL:
            signal.signal(signal.SIGVTALRM, self._ring)
        elif handler != self._ring:  # a profiler may be using it
            return
        self.has_timer = True
        signal.setitimer(signal.ITIMER_VIRTUAL, min(seconds, _LONGEST_TIMER), _TICK)

    def _ring(self, number: int, frame: FrameType | None) -> None:
        if self.is_mine() and self.spent() > self.allowed and _can_stop(frame):
            raise _Overdue

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK)
            with self.lock:
                if self.thread is None:
                    self.is_watching = False
                    return
                self._check(self.thread, self.spent())

    def _check(self, thread: int, spent: float) -> None:
        if spent <= self.allowed:
            self.advance = self.advance or self.bar.enter_context(progress(self.allowed, "time allowed"))
            self.advance(spent - self.shown)
            self.shown = spent
        elif _can_stop(sys._current_frames()[thread]):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Overdue))


_watch = _Watch()
if hasattr(os, "register_at_fork"):  # a forked process has the locks, but not the threads that hold them
    os.register_at_fork(after_in_child=_watch.reset)
is_guarded = _watch.is_mine


def paced(items: Collection[Value], what: str) -> Iterator[Value]:
    """Items that cost about the same. Refuses as soon as their pace shows that the time will not do."""
    started = processor_time()
    with progress(len(items), what) as advance:
        for done, item in enumerate(items, 1):
            yield item
            advance()
            if (
                done > _TRIAL_ITEMS
                and _watch.is_mine()
                and (used := processor_time() - started) > _TRIAL_SECONDS
            ):
                needed = _watch.spent() + used * (len(items) / done - 1)
                if needed > _watch.allowed:
                    raise over_budget(
                        f"this needs about {roughly(needed)} seconds for {len(items):,} {what}, and "
                        f"{_watch.allowed:g} are allowed: use smaller sizes, or try enclose",
                        needed,
                        _watch.allowed,
                    )


def within(seconds: float, work: Callable[[], Value]) -> Value:
    """Inside a guarded verb, gives a part of it less time. Raises `TooLarge` when that is up."""
    if not _watch.is_mine() or _watch.spent() + seconds >= (allowed := _watch.allowed):
        return work()
    try:
        try:
            _watch.allow(_watch.spent() + seconds)
            return work()
        finally:
            _watch.allow(allowed)
    except _Overdue:
        _watch.allow(allowed)  # again, in case the exception arrived during the first
    raise over_budget(f"this is not settled within {seconds:g} s: take it in smaller steps")


def guarded(verb: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """Makes the verb end within the time allowed. A query inside another shares the outer one's time."""

    @wraps(verb)
    def within_limits(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Value:
        if _watch.is_mine():
            return verb(*args, **kwargs)
        seconds = max(SECONDS * share(), LEAST_SECONDS)
        with _watch.turn:
            try:
                try:
                    _watch.start(seconds)
                    return verb(*args, **kwargs)
                finally:
                    _watch.stop()
            except _Overdue:
                refusal = over_budget(
                    f"this needs more than the {seconds:g} seconds allowed, and how many more is not known: "
                    "use smaller sizes, give numbers for symbols, or ask for the parts one by one"
                )
            except MemoryError:
                refusal = TooLarge("this needs more memory than there is: use smaller sizes")
            except NoConvergence:  # SymPy asked mpmath for a sign
                refusal = TooLarge("a special function here has too large an argument: use enclose")
            except ExactLearnError:
                raise
            except Exception as error:
                if isinstance(error, TypeError) and len(list(walk_tb(error.__traceback__))) == 1:
                    raise  # the call itself had the wrong arguments
                raise InternalError(
                    f"exactlearn failed here, with {type(error).__name__}: {error}. That is a fault of its "
                    "own, and says nothing of the answer: give numbers for symbols, or ask for the parts"
                ) from error
            finally:
                _watch.stop()  # again, in case the exception arrived during the first
        raise refusal  # out here, so that it keeps none of the abandoned work alive

    return within_limits
