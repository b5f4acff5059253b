"""Five texts on learning theory and two sequels, as models whose figures are computed and compared."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Example

NAMES = (
    "measurability",
    "dictionaries",
    "symmetrization",
    "errors",
    "reconstruction",
    "complexity",
    "regression",
)


def load(name: str) -> Example:
    """The example with this name, which is one of `NAMES`. Nothing is computed yet."""
    return import_module(f".{name}", __name__).EXAMPLE
