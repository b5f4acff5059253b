"""Draws from each law, whose parameters may differ from run to run."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Basic

from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.learning.classes.kolmogorov import Kolmogorov, Smirnov
from exactlearn.model.laws import bounded, countable, counts, finite, gamma, joint, normal, symmetric
from exactlearn.model.laws.compound import Compound
from exactlearn.model.laws.joint_density import JointDensity
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.laws.multinomial import Multinomial
from exactlearn.model.laws.written import Written
from exactlearn.model.named import Defined
from exactlearn.model.queries import Known, Law
from exactlearn.model.reading import coordinates

from . import borrowed, rounding, written
from .experiment import Array

if TYPE_CHECKING:
    from .world import World

_MOST_TRIES = 3_000  # to meet the condition of a `Law`
_JOINT_DENSITIES = (joint.Dirichlet, joint.MultivariateNormal, JointDensity)


def _whole(value: Array) -> Array:
    return np.rint(value).astype(np.int64)


def _chance(p: Array) -> Array:
    return (p >= 0) & (p <= 1)


# For each law: where its args are valid, and a draw from the generator `g` in the shape `s`.
_NAMED: dict[type, tuple[Callable[..., Array], Callable[..., Array]]] = {
    bounded.Uniform: (lambda a, b: a <= b, lambda g, s, a, b: g.uniform(a, b, s)),
    bounded.Beta: (lambda a, b: (a > 0) & (b > 0), lambda g, s, a, b: g.beta(a, b, s)),
    countable.Poisson: (lambda rate: rate >= 0, lambda g, s, rate: g.poisson(rate, s)),
    countable.Geometric: (
        lambda p, _: _chance(p) & (p > 0),
        lambda g, s, p, start: g.geometric(p, s) - 1 + start,
    ),
    countable.NegativeBinomial: (
        lambda r, p, _: (r > 0) & _chance(p) & (p > 0),
        lambda g, s, r, p, trials: g.negative_binomial(r, p, s) + trials * r,
    ),
    counts.Bernoulli: (_chance, lambda g, s, p: g.random(s) < p),
    counts.Binomial: (lambda n, p: (n >= 0) & _chance(p), lambda g, s, n, p: g.binomial(_whole(n), p, s)),
    counts.DiscreteUniform: (
        lambda a, b: a <= b,
        lambda g, s, a, b: g.integers(_whole(a), _whole(b), s, endpoint=True),
    ),
    counts.Hypergeometric: (
        lambda total, good, n: (np.minimum(good, n) >= 0) & (np.maximum(good, n) <= total),
        lambda g, s, total, good, n: g.hypergeometric(_whole(good), _whole(total - good), _whole(n), s),
    ),
    finite.Rademacher: (lambda: np.True_, lambda g, s: 2 * g.integers(0, 2, s) - 1),
    gamma.Exponential: (lambda rate: rate > 0, lambda g, s, rate: g.standard_exponential(s) / rate),
    gamma.ChiSquared: (lambda k: k > 0, lambda g, s, k: g.chisquare(k, s)),
    gamma.Gamma: (lambda k, rate: (k > 0) & (rate > 0), lambda g, s, k, rate: g.standard_gamma(k, s) / rate),
    normal.Normal: (lambda _, v, __: v >= 0, lambda g, s, mean, v, _: g.normal(mean, np.sqrt(v), s)),
    symmetric.Laplace: (lambda _, b: b > 0, lambda g, s, a, b: g.laplace(a, b, s)),
    symmetric.Cauchy: (lambda _, b: b > 0, lambda g, s, a, b: a + b * g.standard_cauchy(s)),
    symmetric.StudentT: (lambda k: k > 0, lambda g, s, k: g.standard_t(k, s)),
}


def draw(law: Basic, world: World) -> list[Array]:
    """An array in the world's shape for each coordinate. It is NaN where the parameters are not valid."""
    if isinstance(law, Defined):
        return draw(law.definition, world)
    sampler = next((sampler for kind, sampler in _SAMPLERS if isinstance(law, kind)), None)
    if sampler is None:
        raise NoClosedForm(f"{law} does not say how to draw from it: to simulate, choose a particular law")
    world.experiment.count((law.dimension, *world.shape))
    drawn = world.experiment.weighted_draw(law, world) or sampler(law, world)
    point = [np.broadcast_to(np.asarray(values, dtype=float), world.shape) for values in drawn]
    for values in point:
        rounding.watch_draws(law, values, isinstance(law, _JOINT_DENSITIES) or law.is_continuous)
    return point


def _named(law: Any, world: World) -> list[Array]:
    is_valid, sampler = _NAMED[type(law)]
    parameters = [world(arg) for arg in law.args]
    valid = reduce(np.logical_and, map(np.isfinite, parameters), is_valid(*parameters))
    usable = (np.where(valid, parameter, 1.0) for parameter in parameters)
    try:
        with np.errstate(invalid="raise"):
            return [np.where(valid, sampler(world.experiment.random, world.shape, *usable), np.nan)]
    except (ValueError, FloatingPointError):
        raise TooLarge(f"the parameters of {law} are too large for NumPy to draw: use smaller ones") from None


def _stacked(exprs: Sequence[Basic], world: World) -> Array:
    """The values on a first axis, in front of as many axes as the world has."""
    return np.stack(np.broadcast_arrays(*map(world, exprs), np.empty((1,) * len(world.shape)))[:-1])


def _finite(law: finite.Finite, world: World) -> list[Array]:
    place = written.choose(np.cumsum(_stacked(law.masses, world), axis=0), world)
    columns = zip(*map(coordinates, law.values), strict=True)
    return [np.take_along_axis(_stacked(column, world), place[None], axis=0)[0] for column in columns]


def _mixture(law: Mixture, world: World) -> list[Array]:
    weights, components = zip(*law.components, strict=True)
    place = written.choose(np.cumsum(_stacked(weights, world), axis=0), world)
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
    drawn = world.experiment.random.multinomial(_whole(np.where(valid, trials, 0)), chances, world.shape)
    return list(np.where(valid, np.moveaxis(drawn, -1, 0), np.nan))


def _dirichlet(law: joint.Dirichlet, world: World) -> list[Array]:
    # In logarithms, since a gamma variable of small shape underflows.
    shapes, random = _stacked(law.args[0].args, world), world.experiment.random
    shapes, size = np.where(shapes > 0, shapes, np.nan), (law.dimension, *world.shape)
    logs = np.log(random.standard_gamma(shapes + 1, size)) - random.standard_exponential(size) / shapes
    shares = np.exp(logs - logs.max(axis=0))
    return list(shares / shares.sum(axis=0))


def _multivariate_normal(law: joint.MultivariateNormal, world: World) -> list[Array]:
    size = law.dimension
    entries = np.moveaxis(_stacked(list(law.covariance), world), 0, -1)
    spreads, axes = np.linalg.eigh(np.nan_to_num(entries).reshape(*entries.shape[:-1], size, size))
    spreads = np.where(spreads > 1e-14 * spreads[..., -1:], spreads, 0.0) + 0 * entries[..., :1]
    noise = np.sqrt(spreads) * np.moveaxis(draw(normal.Normal(0, variance=1), world.within(size))[0], 0, -1)
    return list(_stacked(list(law.mean), world) + np.einsum("...ij,...j->i...", axes, noise))


def _greatest_gap(law: Kolmogorov | Smirnov, world: World) -> list[Array]:
    n = int(law.args[0])
    world.experiment.count((2 * n, *world.shape))
    if isinstance(law, Smirnov):
        from_first = world.experiment.random.random((*world.shape, 2 * n)).argsort() < n
        return [np.abs(np.cumsum(2 * from_first - 1, axis=-1)).max(axis=-1) / n]
    gaps = np.sort(world.experiment.random.random((*world.shape, n))) - np.arange(n) / n
    return [np.maximum(gaps, 1 / n - gaps).max(axis=-1)]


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
        if is_posterior and waiting.all() and (found := borrowed.formula(law, world.experiment)) is not None:
            return draw(found, world)
    raise NoClosedForm(f"the condition of {law} holds too rarely to draw from it: draw from its exact() law")


_SAMPLERS: list[tuple[Any, Callable[[Any, World], list[Array]]]] = [
    (tuple(_NAMED), _named),
    (finite.Finite, _finite),
    (finite.Dirac, lambda law, world: [world(x) for x in coordinates(law.args[0])]),
    (Mixture, _mixture),
    (Compound, _compound),
    (Multinomial, _multinomial),
    (joint.Dirichlet, _dirichlet),
    (joint.MultivariateNormal, _multivariate_normal),
    ((Kolmogorov, Smirnov), _greatest_gap),
    ((Written, JointDensity), written.draw),
    (Law, _of_expression),
]
