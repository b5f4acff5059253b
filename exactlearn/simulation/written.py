"""Draws from a law that is given by a formula, by weighing the cells of a grid."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Dummy

from exactlearn.errors import NoClosedForm
from exactlearn.model.laws.joint_density import JointDensity
from exactlearn.model.scope import sources

from .experiment import Array

if TYPE_CHECKING:
    from .world import World

# The cells, and how far their total may be from 1. Random parameters need a grid for each run.
_FINE, _COARSE = (2**20, 2e-3), (2**11, 2e-2)
_FINE_INTEGERS, _COARSE_INTEGERS = (2**16, 1e-4), (2**9, 1e-3)
_ARRAYS_IN_GRID = 12  # to lay it out and total it, beside those of the formula
_POINT = Dummy("x", real=True)


def random_place(cumulative: Array, world: World) -> Array:
    """A random place on the first axis of these cumulative weights."""
    target = world.experiment.uniform(world.shape) * cumulative[-1]
    if cumulative[0].size == 1:
        return np.searchsorted(cumulative.ravel()[:-1], target, side="right")
    low, high = np.zeros(world.shape, dtype=int), np.full(world.shape, len(cumulative) - 1)
    for _ in range(len(cumulative).bit_length()):
        middle = (low + high) // 2
        is_later = np.take_along_axis(cumulative, middle[None], axis=0)[0] <= target
        low, high = np.where(is_later, np.minimum(middle + 1, high), low), np.where(is_later, high, middle)
    return low


def _stretched(share: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """A map from (0, 1) onto the range, which crowds its finite ends, and the map's slope."""
    if np.isfinite(low).any() and np.isfinite(high).any():
        angle = np.pi * share
        return low + (high - low) * np.sin(angle / 2) ** 2, (high - low) * np.pi / 2 * np.sin(angle)
    far, rate = (share / (1 - share)) ** 2, 2 / (share * (1 - share))
    if np.isinf(low).all() and np.isinf(high).all():
        return far - 1 / far, rate * (far + 1 / far)
    return low + far if np.isinf(high).all() else high - far, rate * far


def points(law: Any, world: World, cell: Array, side: int, offsets: Array) -> tuple[dict[Any, Array], Array]:
    """The point at these offsets within each cell, and the volume that the cell stands for."""
    if not (isinstance(law, JointDensity) or law.is_continuous):
        low, high = map(world, law.extent)
        start = np.where(np.isfinite(low), low, np.minimum(high - side + 1, -side // 2))
        start = np.where(np.isinf(low) & np.isfinite(high), high - side + 1, start)
        return {_POINT: start + cell}, 1.0 * (start + cell <= high)
    is_joint = isinstance(law, JointDensity)
    letters, ranges = (law.points, law.args[0]) if is_joint else ([_POINT], [law.extent])
    point: dict[Any, Array] = {}
    volume = 1.0
    for place in law.order() if is_joint else [0]:
        share = (cell // side**place % side + offsets[place]) / side
        point[letters[place]], slope = _stretched(share, *map(world.within(1, point), ranges[place]))
        volume = volume * slope / side
    return {letter: point[letter] for letter in letters}, volume


def draw(law: Any, world: World) -> list[Array]:
    experiment, is_fixed = world.experiment, not sources(law)
    if law.is_whole:
        cells, tolerance = _FINE_INTEGERS if is_fixed else _COARSE_INTEGERS
    else:
        cells, tolerance = _FINE if is_fixed else _COARSE
    experiment.grid_error = max(experiment.grid_error, tolerance)
    side = round(cells ** (1 / law.dimension))
    key = (law, len(world.shape))
    if (cumulative := experiment.grids.get(key)) is None:
        cell = np.arange(side**law.dimension).reshape(-1, *(1,) * len(world.shape))
        point, volume = points(law, world, cell, side, [0.5] * law.dimension)
        formula = law.args[1] if isinstance(law, JointDensity) else law.weight(_POINT)
        weights = world.within(len(cell), point)(formula) * volume
        cumulative = np.cumsum(np.where(np.isfinite(weights), weights, 0.0), axis=0)
        if np.mean(np.abs(cumulative[-1] - 1)) > tolerance:
            raise NoClosedForm(
                f"on a grid, {law} totals {np.mean(cumulative[-1]):.4g} and not 1, so it cannot be drawn: "
                "give it a tighter range, rescale it, or use a named law"
            )
        if is_fixed:
            experiment.grids[key] = cumulative
        else:
            experiment.numbers += _ARRAYS_IN_GRID * cumulative.size
    if not law.is_whole:
        kind = "Density" if law.dimension > 1 else type(law).__name__
        experiment.notes[f"A {kind} is drawn from a grid of {len(cumulative):,} cells."] = None
    offsets = experiment.random.random((law.dimension, *world.shape))
    return list(points(law, world, random_place(cumulative, world), side, offsets)[0].values())
