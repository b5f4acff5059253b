"""The one clock for limits on work. It counts processor time, so a busy machine causes no refusal."""

import threading
import time


class _Elsewhere(threading.local):
    seconds = 0.0


_elsewhere = _Elsewhere()


def processor_time() -> float:
    """Seconds spent by this thread, and by other processes for it. Only differences have a meaning."""
    return time.thread_time() + _elsewhere.seconds


def charge(seconds: float) -> None:
    """Counts time that another process spent for this thread."""
    _elsewhere.seconds += seconds
