"""What a law declares about its names outside the model: in other libraries, and in documents."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Counterparts:
    """The same law in other libraries. Where one is left out, the law's density or mass serves."""

    # From a `Generator`, a size and the args as arrays, to draws. It uses none of the law's formulas, so
    # that a simulation is a second opinion on them.
    numpy: Callable[..., Any] | None = None
    # From `scipy.stats` and the args as Python numbers, to a frozen distribution.
    scipy: Callable[..., Any] | None = None
    # For the name of a law in `sympy.stats`: from its args, to this law.
    sympy: Mapping[str, Callable[..., Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Convention:
    """One way in which documents write a law's parameters."""

    build: Callable[..., Any]  # from the parameters as they are written, to the law
    words: str = ""  # for a report, where the law has several conventions
    keywords: str = ""  # the names that the last parameters may bear, as in "shape k, scale"
    spellings: str = ""  # where they are not the law's own


def as_integers(values: Any) -> Any:
    """An array of floats as NumPy's integers."""
    return values.round().astype("int64")
