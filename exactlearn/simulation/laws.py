"""Draws from each law, whose parameters may differ from run to run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Basic, Dummy, S

from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.model.laws.base import Distribution
from exactlearn.model.laws.compound import Compound
from exactlearn.model.laws.counterparts import as_integers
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

from . import fallbacks, rounding, written
from .experiment import Array

if TYPE_CHECKING:
    from .world import World

_MOST_TRIES = 3_000  # to meet the condition of a `Law`
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}

Sampler = Callable[[Any, "World"], list[Array]]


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
    place = written.random_place(np.cumsum(_stacked(law.masses, world), axis=0), world)
    columns = zip(*map(coordinates, law.values), strict=True)
    return [np.take_along_axis(_stacked(column, world), place[None], axis=0)[0] for column in columns]


def _mixture(law: Mixture, world: World) -> list[Array]:
    weights, components = zip(*law.components, strict=True)
    place = written.random_place(np.cumsum(_stacked(weights, world), axis=0), world)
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
    (ByFormula, JointDensity): written.draw,
    Law: _of_expression,
}
