"""A progress bar for long work, on stderr, in terminals and notebooks only."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 1.0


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
