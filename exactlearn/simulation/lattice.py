"""Randomly shifted lattice points in place of random draws, each weighted by the law's mass or density.

The lattice rule converges faster than a simulation does, and the spread between its shifts gives its error.
"""

from __future__ import annotations

from math import prod
from typing import Any

import numpy as np
from sympy import Dummy

from exactlearn.model.laws.compound import Compound
from exactlearn.model.laws.finite import Dirac, Finite
from exactlearn.model.laws.formulas import ByFormula
from exactlearn.model.laws.joint import MultivariateNormal
from exactlearn.model.laws.joint_density import JointDensity
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.node import Noun
from exactlearn.model.queries import Law
from exactlearn.model.scope import sources

from . import laws, rounding
from .experiment import Array, Experiment, Shape
from .world import World

SHIFTS = 32
# Korobov's multiplier for each number of points, found by minimising the P2 criterion in 12 dimensions.
MULTIPLIERS = {509: 129, 8191: 3773, 65521: 913}
_MOST_DIMENSIONS = 40
_PILOT = 2_048
_LEVELS = np.array([0.25, 0.02, 0.002])  # of the quantiles to which a proposal is fitted
_WIDENING = 1.1
_MOST_MEAN_SQUARE = 8  # of the weights, beyond which plain draws do better
_NEGLIGIBLE = 1e-20  # weight; floats might not hold the integrand so far out
_BUILT_FROM_OTHERS = (Finite, Dirac, Mixture, Compound, MultivariateNormal, Law)
_POINT = Dummy("x", real=True)


class Lattice(Experiment):
    """`plain` serves for the pilot draws, and for work that the points need no account of."""

    def __init__(self, points: int, plain: Experiment) -> None:
        super().__init__(points)
        self.points, self.plain, self.dimensions = points, plain, 0
        self.weights = np.ones(SHIFTS * points)
        self.is_quadrature = True  # until a law is left to NumPy's sampler

    def uniform(self, shape: Shape) -> Array:
        first, self.dimensions = self.dimensions, self.dimensions + prod(shape[:-1])
        if self.dimensions > _MOST_DIMENSIONS:
            self.is_quadrature = False
            return super().uniform(shape)
        steps = [pow(MULTIPLIERS[self.points], j, self.points) for j in range(first, self.dimensions)]
        places = np.outer(steps, np.arange(self.points)) % self.points / self.points
        shifted = places[:, None] + self.random.random((len(steps), SHIFTS, 1))
        return (shifted - np.floor(shifted)).reshape(shape)

    def weighted_draw(self, law: Any, world: World) -> list[Array] | None:
        found = None
        has_room = self.dimensions + prod(world.shape[:-1]) <= _MOST_DIMENSIONS
        if has_room and isinstance(law, (ByFormula, JointDensity)):
            with rounding.watched():  # weights may underflow without harm
                found = (self._joint if isinstance(law, JointDensity) else self._on_line)(law, world)
        if found:
            point, each = found
            each = np.where(np.isfinite(each) & (each > _NEGLIGIBLE), each, 0.0)
            weights = self.weights * each.reshape(-1, len(self.weights)).prod(axis=0)
            if abs(weights.mean() - 1) < 0.1 and np.mean(weights**2) < _MOST_MEAN_SQUARE:
                self.weights = weights
                return [np.where(each > 0, x, x.flat[np.argmax(each)]) for x in point]
        self.is_quadrature &= isinstance(law, _BUILT_FROM_OTHERS)
        return None

    def density(self, law: Any, world: World, at: Array) -> Array:
        """The law's mass or density, at points within its extent."""
        if law.is_whole and not sources(law) and np.ndim(at):
            values, places = np.unique(at, return_inverse=True)
            masses = World(self.plain, values.shape, {_POINT: values})(law.weight(_POINT))
            return np.broadcast_to(masses, values.shape)[places].reshape(np.shape(at))
        return World(self.plain, world.shape, {**world.drawn, _POINT: at})(law.weight(_POINT))

    def _joint(self, law: JointDensity, world: World) -> tuple[list[Array], Array]:
        point, volume = laws.points(law, world, 0, 1, self.uniform((law.dimension, *world.shape)))
        inside = World(self.plain, world.shape, {**world.drawn, **point})
        return list(point.values()), np.broadcast_to(inside(law.args[1]) * volume, world.shape)

    def _on_line(self, law: ByFormula, world: World) -> tuple[list[Array], Array] | None:
        if law.weight(_POINT).has(Noun):
            return None
        pilot_world = World(self.plain, world.shape if sources(law) else (_PILOT,), world.drawn)
        pilot = laws.draw(law, pilot_world)[0] + law.is_whole * self.plain.uniform(pilot_world.shape)
        low, high = map(world, law.extent)
        proposal = _Proposal(pilot, low, high + law.is_whole)
        point, density = proposal.draw(self.uniform(world.shape))
        if law.is_whole:
            point = np.floor(point)
            density = proposal.cdf(point + 1) - proposal.cdf(point)
        return [point], self.density(law, world, point) / density


class _Proposal:
    """A logistic law for a variable's logit, logarithm or asinh, a little wider than the pilot draws."""

    def __init__(self, pilot: Array, low: Array, high: Array) -> None:
        self.low, self.high = low, high
        self.has_low, self.has_high = np.isfinite(low).all(), np.isfinite(high).all()
        if not (self.has_low or self.has_high):
            first, self.middle, third = np.quantile(pilot.ravel()[:_PILOT], [0.25, 0.5, 0.75])
            self.unit = third - first
        sample = self._unbounded(pilot).ravel()[:_PILOT]
        self.centre = np.median(sample)
        widths = np.quantile(sample, 1 - _LEVELS) - np.quantile(sample, _LEVELS)
        self.scale = _WIDENING * np.max(widths / (2 * np.log(1 / _LEVELS - 1)))

    def _unbounded(self, x: Array) -> Array:
        if self.has_low or self.has_high:
            return np.log((x - self.low if self.has_low else 1) / (self.high - x if self.has_high else 1))
        return np.arcsinh((x - self.middle) / self.unit)

    def cdf(self, x: Array) -> Array:
        return 1 / (1 + np.exp((self.centre - self._unbounded(x)) / self.scale))

    def draw(self, share: Array) -> tuple[Array, Array]:
        """The quantile at each share, and the density there."""
        y = self.centre + self.scale * np.log(share / (1 - share))
        if self.has_low and self.has_high:
            rise = (self.high - self.low) / (1 + np.exp(-y))
            x, slope = self.low + rise, rise / (1 + np.exp(y))
        elif self.has_low or self.has_high:
            slope = np.exp(y if self.has_low else -y)
            x = self.low + slope if self.has_low else self.high - slope
        else:
            x, slope = self.middle + self.unit * np.sinh(y), self.unit * np.cosh(y)
        return x, share * (1 - share) / (self.scale * slope)
