"""What all the batches of one simulation share: random numbers, a count of the work, and notes."""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np

from exactlearn.errors import TooLarge
from exactlearn.limits.budget import over_budget, raised

Array = Any  # of floats, with the runs on the last axis; an event is 0 or 1, and what does not exist is NaN
Shape = tuple[int, ...]

MOST_WORK = 4 * 10**9  # numbers computed
_LARGEST_ARRAY = 3 * 10**7
_LEAST_CHARGE = 1_000  # a call into NumPy takes as long as this many numbers


class Experiment:
    def __init__(self, seed: int | None) -> None:
        self.random = np.random.default_rng(seed)
        self.numbers = 0  # those that grow with the runs
        self.work = 0
        self.notes: dict[str, None] = {}
        self.evaluated: dict[Any, Any] = {}  # the parts that were handed to `exact`
        self.grid_error = 0.0  # the most probability that a grid may have misplaced
        self.grids: dict[Any, Array] = {}

    def uniform(self, shape: Shape) -> Array:
        return self.random.random(shape)

    def weighted_draw(self, law: Any, world: Any) -> list[Array] | None:
        """A draw from a law other than this one, if the runs carry weights to make up for that."""
        return None

    def count(self, shape: Shape) -> None:
        """Accounts for an array, and refuses one that is too large."""
        size = prod(shape)
        if size > _LARGEST_ARRAY:
            raise TooLarge(f"a simulation would hold {size:,} numbers at once here: use smaller samples")
        self.numbers += size if shape and shape[-1] > 1 else 0
        self.spend(max(size, _LEAST_CHARGE))

    def spend(self, work: int) -> None:
        self.work += work
        self.afford(0)

    def afford(self, work: float) -> None:
        if self.work + work > (limit := raised(MOST_WORK)):
            raise over_budget(
                f"this simulation needs more than the {limit:,} operations allowed: "
                "pass fewer runs=, or use smaller samples"
            )
