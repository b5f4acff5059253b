"""Rademacher averages of classes of sets: the mean of the greatest sum of fair signs over a set.

`weights` says how many signs fall on each point, in order along the line where there is one.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import reduce
from math import comb, prod

from flint import fmpz, fmpz_poly
from sympy import Rational

from exactlearn.errors import TooLarge
from exactlearn.limits.budget import over_budget, raised

from .rationals import ratio

_MOST_SIGNS = 10_000
_MOST_TIED_SIGNS = 2_000
_MOST_SIGNS_BY_LEVELS = 400
_MOST_POINTS_BY_STATES = 100
_MOST_STATE_UPDATES = 3_000_000
_MOST_CELLS = 2**23


def _too_large(weights: Sequence[int]) -> TooLarge:
    return over_budget(
        f"the exact mean over the signs of {sum(weights):,} points is too long a count for this class: "
        "take fewer points, or bound it through Growth and Massart's lemma"
    )


def _binomials(n: int) -> list[fmpz]:
    return (fmpz_poly([1, 1]) ** n).coeffs()


def _confined(row: Sequence[fmpz], below: int, above: int) -> fmpz:
    """How many simple walks from 0 touch neither -below nor above, by reflection in both walls.

    `row[k]` counts the free walks with fewer than k steps up.
    """
    n = len(row) - 2

    def ending_between(low: int, high: int) -> fmpz:
        first, last = (min(max(k, 0), n + 1) for k in ((low + n) // 2 + 1, (high + n + 1) // 2))
        return row[last] - row[first]

    width = below + above
    reach = n // width + 1
    images = (
        (-1) ** (k % 2) * ending_between(k * width - below, k * width + above)
        for k in range(-reach, reach + 1)
    )
    return sum(images, fmpz(0))


def _mean_exit_level(n: int, extra: int) -> Rational:
    """The sum over a >= 1 of the chance that a walk of n steps touches a or -(a + extra)."""
    if n > raised(_MOST_SIGNS):
        raise _too_large([n])
    row = [fmpz(0)]
    for count in _binomials(n):
        row.append(row[-1] + count)
    return ratio(sum(row[-1] - _confined(row, a + extra, a) for a in range(1, n + 1)), row[-1])


def _floored(counts: fmpz_poly, weight: int) -> fmpz_poly:
    """Lindley's step M -> max(0, M + a sum of signs), on the generating polynomial of M."""
    moved = counts * fmpz_poly([1, 0, 1]) ** weight
    return moved.right_shift(weight) + moved.truncate(weight)(1)


def _mean_maximum(weights: Sequence[int]) -> Rational:
    if sum(weights) > raised(_MOST_TIED_SIGNS):
        raise _too_large(weights)
    return ratio(reduce(_floored, weights, fmpz_poly([1])).derivative()(1), 2 ** sum(weights))


def _mean_by_levels(weights: Sequence[int], staying: Callable[[int], fmpz_poly]) -> Rational:
    """The sum over levels of the chance of reaching one, from the walks that stay short of it."""
    if (n := sum(weights)) > raised(_MOST_SIGNS_BY_LEVELS):
        raise _too_large(weights)
    return ratio(sum(2**n - staying(level)(1) for level in range(1, n + 1)), 2**n)


def _advanced(best: tuple[int, ...], step: int) -> tuple[int, ...]:
    """best[j] is the greatest sum so far with at most j switches, starting outside the set."""
    ahead, top = [], 0
    for switches, value in enumerate(best):
        top = max(top, value)
        ahead.append(top + step if switches % 2 else top)
    return tuple(ahead)


def _by_states(weights: Sequence[int], switches: int, absolute: bool) -> Rational:
    if len(weights) > raised(_MOST_POINTS_BY_STATES):
        raise _too_large(weights)
    start = (0,) * (switches + 1)
    states = {(start, start if absolute else ()): 1}
    work = 0
    for weight in weights:
        work += len(states) * (weight + 1) * (switches + 3) * (1 + absolute)
        if work > raised(_MOST_STATE_UPDATES):
            raise _too_large(weights)
        following: dict[tuple[tuple[int, ...], tuple[int, ...]], int] = defaultdict(int)
        for ups in range(weight + 1):
            step, ways = 2 * ups - weight, comb(weight, ups)
            for (gain, loss), count in states.items():
                following[_advanced(gain, step), _advanced(loss, -step)] += count * ways
        states = following
    total = sum(count * max(*gain[-2:], *loss[-2:]) for (gain, loss), count in states.items())
    return ratio(total, 2 ** sum(weights))


def best_tail(weights: Sequence[int], absolute: bool) -> Rational:
    """Over the sets that hold all the points from some place on."""
    if not absolute:
        return _mean_maximum(weights)
    if set(weights) == {1}:
        return _mean_exit_level(len(weights), 0)

    def staying(level: int) -> fmpz_poly:
        counts = fmpz_poly([1]).left_shift(level - 1)
        for weight in reversed(weights):
            counts = (counts * fmpz_poly([1, 0, 1]) ** weight).right_shift(weight).truncate(2 * level - 1)
        return counts

    return _mean_by_levels(weights, staying)


def best_runs(weights: Sequence[int], runs: int, absolute: bool) -> Rational:
    """Over the unions of at most so many runs of neighbouring points."""
    if runs == 1 and absolute:  # the range of the walk
        return 2 * _mean_maximum(weights)
    if runs == 1 and set(weights) == {1}:  # the rise from the lowest point is a walk folded about -1/2
        return _mean_exit_level(len(weights), 1)
    if runs > 1:
        return _by_states(weights, 2 * min(runs, len(weights)), absolute)

    def staying(level: int) -> fmpz_poly:
        return reduce(
            lambda counts, weight: _floored(counts, weight).truncate(level), weights, fmpz_poly([1])
        )

    return _mean_by_levels(weights, staying)


def check_listable(weights: Sequence[int]) -> None:
    if sum(weights) > raised(_MOST_TIED_SIGNS) or prod(weight + 1 for weight in weights) > raised(
        _MOST_CELLS
    ):
        raise _too_large(weights)


def best_listed(weights: Sequence[int], sets: Collection[int], absolute: bool) -> Rational:
    """Over listed sets, each a bit mask. One point at a time, "in or out" gives way to its sum of signs."""
    import numpy as np

    check_listable(weights)
    n = sum(weights)
    best = np.full(2 ** len(weights), -3 * n, dtype=np.int16)
    best[list(sets)] = 0
    for weight in weights:
        pairs = best.reshape(-1, 2)
        steps = np.arange(-weight, weight + 1, 2, dtype=np.int16)[:, None]
        best = np.maximum(pairs[:, 0], pairs[:, 1] + steps).reshape(-1)
    if absolute:
        best = np.maximum(best, best[::-1])
    totals = best.astype(np.int64 if n < 56 else object)
    for weight in weights:
        ways = np.array([comb(weight, ups) for ups in range(weight + 1)], dtype=totals.dtype)
        totals = totals.reshape(-1, weight + 1) @ ways
    return ratio(int(totals[0]), 2**n)
