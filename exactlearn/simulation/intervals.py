"""Estimates with confidence intervals, from totals that take the same room however many runs there are."""

from __future__ import annotations

from math import comb, exp, isqrt, lgamma, log, log1p, sqrt
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from .experiment import Array

_FEWEST_CARRYING = 20  # runs that share the spread, below which a normal interval cannot be trusted
_POWERS = 5


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
    doubt: str = ""  # why the interval may miss more often than its level says
    runs: int = 0  # that met the conditions


def _at_most(hits: int, runs: int, p: float) -> float:
    """The binomial distribution function, for p at least hits / runs."""
    ways = lgamma(runs + 1) - lgamma(hits + 1) - lgamma(runs - hits + 1)
    counts = np.arange(hits, max(0, hits - 50 - 10 * isqrt(hits)), -1)
    ratios = np.cumprod(counts / (runs - counts + 1) * (1 - p) / p)
    return exp(ways + hits * log(p) + (runs - hits) * log1p(-p)) * float(1 + ratios.sum())


def _upper_limit(hits: int, runs: int, tail: float) -> float:
    low, high = hits / runs, 1.0
    while high - low > 1e-13:
        middle = (low + high) / 2
        low, high = (middle, high) if _at_most(hits, runs, middle) > tail else (low, middle)
    return high


def proportion(hits: int, runs: int, miss: float) -> Estimate:
    """Clopper and Pearson's interval, which keeps its level at every probability."""
    low = 1 - _upper_limit(runs - hits, runs, miss / 2)
    return Estimate(hits / runs, low, _upper_limit(hits, runs, miss / 2))


class Moments:
    """The sums of a^i b^j over the runs, for two columns a and b that the first batch centres and scales."""

    def __init__(self) -> None:
        self.runs = 0
        self.ones: int | None = 0  # while the first column holds nothing but 0 and 1
        self.sums = np.zeros((_POWERS, _POWERS))
        self.centres, self.scales = np.zeros(2), np.ones(2)

    def add(self, columns: Array) -> None:
        if not (size := columns.shape[1]):
            return
        if not self.runs:
            self.centres = np.median(columns, axis=1)
            widths = np.abs(columns - self.centres[:, None]).max(axis=1)
            self.scales = np.where(widths > 0, widths, 1.0)
        self.runs += size
        is_binary = np.isin(columns[0], (0, 1)).all()
        self.ones = self.ones + int(columns[0].sum()) if self.ones is not None and is_binary else None
        a, b = (columns - self.centres[:, None]) / self.scales[:, None]
        self.sums += np.vander(a, _POWERS, increasing=True).T @ np.vander(b, _POWERS, increasing=True)

    def mean(self, miss: float) -> Estimate:
        value, half, doubt = _normal(self.sums[:, 0] / self.runs, self.runs, miss)
        if self.ones is not None:
            return proportion(self.ones, self.runs, miss)._replace(doubt=doubt, runs=self.runs)
        value, half = self.centres[0] + self.scales[0] * value, self.scales[0] * half
        return Estimate(value, value - half, value + half, doubt, self.runs)

    def covariance(self, miss: float) -> Estimate:
        means = self.sums / self.runs
        central = _recentring(means[1, 0]) @ means @ _recentring(means[0, 1]).T
        value, half, doubt = _normal(np.diag(central), self.runs, miss)
        # The error of the two means, which is all the error for a fair coin's variance.
        half += (1 + critical_value(miss) ** 2) * sqrt(abs(central[2, 0] * central[0, 2])) / self.runs
        scale = self.scales.prod()
        value, half = scale * value * self.runs / (self.runs - 1), scale * half
        return Estimate(value, value - half, value + half, doubt, self.runs)


def critical_value(miss: float) -> float:
    return -NormalDist().inv_cdf(miss / 2)


def _recentring(mean: float) -> Array:
    """The matrix that takes moments about 0 to moments about the mean."""
    return np.array([[comb(i, j) * (-mean) ** max(i - j, 0) for j in range(_POWERS)] for i in range(_POWERS)])


def _normal(moments: Array, runs: int, miss: float) -> tuple[float, float, str]:
    """The mean, the half-width of its interval, and any doubt. Skew and few runs widen the interval."""
    _, _, second, third, fourth = _recentring(moments[1]) @ moments
    if second <= 0:
        return moments[1], 0.0, "Every run gave the same value, so a rare outcome may have been missed."
    z = critical_value(miss)
    z += abs(third) / second**1.5 * (2 * z**2 + 1) / (6 * sqrt(runs)) + (z**3 + z) / (4 * runs)
    doubt = (
        "A few runs carry most of the spread, so the interval is unreliable: the mean or variance may be "
        "infinite, or rest on rare outcomes. Pass more runs=, or ask for a probability."
    )
    is_shared = runs * second**2 >= _FEWEST_CARRYING * fourth
    return moments[1], z * sqrt(second / (runs - 1)), "" if is_shared else doubt
