"""Draws from each law, whose parameters may differ from run to run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Basic, Dummy, S

from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.model.distribution import Distribution, as_integers
from exactlearn.model.laws.compound import Compound
from exactlearn.model.laws.finite import Dirac, Finite
from exactlearn.model.laws.formulas import ByFormula
from exactlearn.model.laws.joint import Dirichlet, Joint, MultivariateNormal
from exactlearn.model.laws.joint_density import JointDensity
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.laws.multinomial import Multinomial
from exactlearn.model.laws.normal import Normal
from exactlearn.model.named import Defined
from exactlearn.model.queries import Known, Law
from exactlearn.model.reading import coordinates
from exactlearn.model.scope import sources

from . import fallbacks, rounding
from .experiment import Array

if TYPE_CHECKING:
    from .world import World

# The cells, and how far their total may be from 1. Random parameters need a grid for each run.
_FINE, _COARSE = (2**20, 2e-3), (2**11, 2e-2)
_FINE_INTEGERS, _COARSE_INTEGERS = (2**16, 1e-4), (2**9, 1e-3)
_ARRAYS_IN_GRID = 12  # to lay it out and total it, beside those of the formula
_POINT = Dummy("x", real=True)
_MOST_TRIES = 3_000  # to meet the condition of a `Law`
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}

Sampler = Callable[[Any, "World"], list[Array]]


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


def _from_grid(law: Any, world: World) -> list[Array]:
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


def draw(law: Basic, world: World) -> list[Array]:
    """An array in the world's shape for each coordinate. It is NaN where the parameters are not valid."""
    if isinstance(law, Defined):
        return draw(law.definition, world)
    sampler = _sampler(law)
    world.experiment.count((law.sampling_cost, *world.shape))
    drawn = world.experiment.weighted_draw(law, world) or sampler(law, world)
    point = [np.broadcast_to(np.asarray(values, dtype=float), world.shape) for values in drawn]
    for values in point:
        rounding.watch_draws(law, values, isinstance(law, Joint) or law.is_continuous)
    return point


def _sampler(law: Basic) -> Sampler:
    """The law's own if it has one, and otherwise one that needs only its density or its masses."""
    if isinstance(law, Distribution) and law.counterparts.numpy:
        return _by_numpy
    for kind, sampler in _BY_KIND.items():
        if isinstance(law, kind):
            return sampler
    if isinstance(law, Distribution) and law.size is not None:
        return lambda listed, world: _finite(Finite.of(listed.table()), world)
    raise NoClosedForm(f"{law} does not say how to draw from it: to simulate, choose a particular law")


@lru_cache(maxsize=256)
def _requirements(law: Distribution) -> tuple[tuple[Basic, ...], list[Basic]]:
    """A symbol for each arg that varies, and the conditions on those: floats may break what exactly holds."""
    args = tuple(arg if arg.is_number else Dummy(real=True) for arg in law.args)
    return args, [condition for condition, _ in law.make(*args).requirements() if condition is not S.true]


def _is_valid(law: Distribution, world: World) -> Array:
    """Where the parameters are finite, and meet the law's requirements."""
    args, conditions = _requirements(law)
    parameters = [world(arg) for arg in law.args]
    at = type(world)(world.experiment, world.shape, dict(zip(args, parameters, strict=True)))

    def holds(condition: Basic) -> Array:
        if (sign := getattr(condition, "rel_op", "")) not in _COMPARISONS:
            return at(condition) == 1
        return _COMPARISONS[sign[0] + "=" if law.may_collapse else sign](*map(at, condition.args))

    return reduce(np.logical_and, [*map(np.isfinite, parameters), *map(holds, conditions)], np.True_)


def _by_numpy(law: Any, world: World) -> list[Array]:
    valid = _is_valid(law, world)
    usable = (np.where(valid, world(arg), 1.0) for arg in law.args)
    try:
        with np.errstate(invalid="raise"):
            values = law.counterparts.numpy(world.experiment.random, world.shape, *usable)
    except (ValueError, FloatingPointError):
        raise TooLarge(f"the parameters of {law} are too large for NumPy to draw: use smaller ones") from None
    return [np.where(valid, values, np.nan)]


def _stacked(exprs: Sequence[Basic], world: World) -> Array:
    """The values on a first axis, in front of as many axes as the world has."""
    return np.stack(np.broadcast_arrays(*map(world, exprs), np.empty((1,) * len(world.shape)))[:-1])


def _finite(law: Finite, world: World) -> list[Array]:
    place = random_place(np.cumsum(_stacked(law.masses, world), axis=0), world)
    columns = zip(*map(coordinates, law.values), strict=True)
    return [np.take_along_axis(_stacked(column, world), place[None], axis=0)[0] for column in columns]


def _mixture(law: Mixture, world: World) -> list[Array]:
    weights, components = zip(*law.components, strict=True)
    place = random_place(np.cumsum(_stacked(weights, world), axis=0), world)
    point: list[Array] = [np.nan] * law.dimension
    for index, component in enumerate(components):
        point = [np.where(place == index, *pair) for pair in zip(draw(component, world), point, strict=True)]
    return point


def _compound(law: Compound, world: World) -> list[Array]:
    terms = np.rint(world(law.args[0]))
    total = np.where(terms >= 0, 0.0, np.nan)
    for index in range(int(np.max(terms, initial=0, where=np.isfinite(terms)))):
        total = total + np.where(index < terms, draw(law.args[1], world)[0], 0.0)
    return [total]


def _multinomial(law: Multinomial, world: World) -> list[Array]:
    chances = np.moveaxis(_stacked(law.args[1].args, world), 0, -1)
    trials = world(law.args[0])
    valid = (trials >= 0) & (chances >= 0).all(axis=-1)
    chances = np.where(valid[..., None], chances, 1.0)
    chances = chances / chances.sum(axis=-1, keepdims=True)
    drawn = world.experiment.random.multinomial(as_integers(np.where(valid, trials, 0)), chances, world.shape)
    return list(np.where(valid, np.moveaxis(drawn, -1, 0), np.nan))


def _dirichlet(law: Dirichlet, world: World) -> list[Array]:
    # In logarithms, since a gamma variable of small shape underflows.
    shapes, random = _stacked(law.args[0].args, world), world.experiment.random
    shapes, size = np.where(shapes > 0, shapes, np.nan), (law.dimension, *world.shape)
    logs = np.log(random.standard_gamma(shapes + 1, size)) - random.standard_exponential(size) / shapes
    shares = np.exp(logs - logs.max(axis=0))
    return list(shares / shares.sum(axis=0))


def _multivariate_normal(law: MultivariateNormal, world: World) -> list[Array]:
    size = law.dimension
    entries = np.moveaxis(_stacked(list(law.covariance), world), 0, -1)
    spreads, axes = np.linalg.eigh(np.nan_to_num(entries).reshape(*entries.shape[:-1], size, size))
    spreads = np.where(spreads > 1e-14 * spreads[..., -1:], spreads, 0.0) + 0 * entries[..., :1]
    noise = np.sqrt(spreads) * np.moveaxis(draw(Normal(0, variance=1), world.within(size))[0], 0, -1)
    return list(_stacked(list(law.mean), world) + np.einsum("...ij,...j->i...", axes, noise))


def _of_expression(law: Law, world: World) -> list[Array]:
    """Draws again wherever the conditions fail."""
    point: list[Array] = [np.nan] * law.dimension
    waiting = np.ones(world.shape, dtype=bool)
    is_posterior = any(isinstance(condition, Known) for condition in law.given)
    for _ in range(_MOST_TRIES):
        inner = world.inside(law)
        met = waiting & inner.meets(law)
        point = [np.where(met, inner(x), old) for x, old in zip(coordinates(law.body), point, strict=True)]
        if not (waiting := waiting & ~met).any():
            return point
        if is_posterior and waiting.all() and (found := fallbacks.formula(law, world.experiment)) is not None:
            return draw(found, world)
    raise NoClosedForm(f"the condition of {law} holds too rarely to draw from it: draw from its exact() law")


_BY_KIND: dict[Any, Sampler] = {
    Finite: _finite,
    Dirac: lambda law, world: [world(x) for x in coordinates(law.args[0])],
    Mixture: _mixture,
    Compound: _compound,
    Multinomial: _multinomial,
    Dirichlet: _dirichlet,
    MultivariateNormal: _multivariate_normal,
    (ByFormula, JointDensity): _from_grid,
    Law: _of_expression,
}
