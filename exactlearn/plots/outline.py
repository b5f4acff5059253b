"""A law on the line as numbers to draw: where to look, its atoms, and its curve."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate
from math import ceil, floor, isfinite, isinf, nan

from sympy import Expr, Integer, Rational

from exactlearn.engine.float_functions import PLACE, by_ball, float_function
from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import check_size
from exactlearn.limits.guard import paced
from exactlearn.model.context import plain
from exactlearn.model.laws.base import Distribution
from exactlearn.model.laws.mixture import unmixed
from exactlearn.model.node import Noun

from .canvas import DIGITS, height

Window = tuple[float, float]

_TAIL = 0.0005  # the probability that may be cut off at each end
_LEVELS = (_TAIL, 0.25, 0.75, 1 - _TAIL)
_STRIDES = [4.0**power for power in range(100)]
_FINEST = 2.0**-50  # of the first bracket: at an atom, halving would never end
_REACH = 6  # in interquartile ranges: a heavy tail must not flatten the rest
_FEW_ATOMS, _MOST_ATOMS = 40, 20_000
_STEPS = 240


@dataclass(frozen=True)
class Part:
    """One law of a mixture, with its weight and the stretch that shows its shape."""

    weight: float
    law: Distribution
    window: Window

    @property
    def is_discrete(self) -> bool:
        return self.law.is_whole or self.law.size is not None


def parts(law: Distribution, window: Window | None) -> list[Part]:
    return [Part(height(weight), part, window or _window(part)) for weight, part in unmixed(law)]


def _cdf(law: Distribution, place: float) -> float:
    """Good to so many decimal places: far out in a tail, significant digits would be dear and useless."""
    return height(1 + law.cdf(Rational(repr(place)))) - 1


def _rough_quantiles(law: Distribution, low: float, high: float) -> list[float]:
    """They only choose the view, so a few values of the cdf do, where certified ones can take seconds."""
    cdf = cache(partial(_cdf, law))
    start = low if isfinite(low) else high if isfinite(high) else 0.0
    left = next((x for step in _STRIDES if cdf(x := start - step) < _TAIL), None)
    right = next((x for step in _STRIDES if cdf(x := start + step) >= 1 - _TAIL), None)
    if left is None or right is None:
        raise NoClosedForm("its tails are too long for floats")
    found = []
    for level in _LEVELS:
        under, over = left, right
        while cdf(over) - cdf(under) > min(level, 1 - level) / 4:
            middle = (under + over) // 2 if law.is_whole else (under + over) / 2
            if not under < middle < over or over - under < (right - left) * _FINEST:
                break
            under, over = (middle, over) if cdf(middle) < level else (under, middle)
        found.append(over if level > 0.5 or law.is_whole else max(under, low))
    return found


def _landmarks(law: Distribution) -> list[float]:
    """The ends of the law, with its quantiles at `_LEVELS` between them unless it has few atoms."""
    if law.size is not None and not law.is_whole:
        table = sorted((_quick(value), _quick(mass)) for value, mass in law.table() if mass != 0)
        totals = list(accumulate(mass for _, mass in table))
        ranks = [bisect_left(totals, level) for level in _LEVELS if len(table) > _FEW_ATOMS]
        return [table[rank][0] for rank in (0, *ranks, -1)]
    low, high = map(height, law.extent)
    if law.is_whole and high - low <= _FEW_ATOMS:
        return [low, high]
    try:
        return [low, *_rough_quantiles(law, low, high), high]
    except NoClosedForm as refusal:
        raise NoClosedForm(f"the quantiles of {law} were not found: pass between=(low, high)") from refusal


def _window(law: Distribution) -> Window:
    low, *quantiles, high = _landmarks(law)
    if not quantiles:
        return low, high
    first, lower, upper, last = quantiles
    if high - low <= 2 * (last - first):
        return low, high
    reach = _REACH * (upper - lower or last - first)
    first, last = max(first, lower - reach), min(last, upper + reach)
    near = (last - first) / 4
    return low if first - low <= near else first, high if high - last <= near else last


def _quick(value: Expr) -> float:
    found = None if value.has(Noun) else by_ball(plain(value))
    return height(value) if found is None else found


def _trace(function: Callable[[Expr], Expr], places: list[float]) -> list[float]:
    """A law's density or cdf at many places. A pole is not a number."""
    values = map(float_function(function, DIGITS), paced(places, "points of a curve"))
    return [nan if isinf(value) else value for value in values]


def _weighted(found: list[Part], function: str, places: list[float]) -> list[float]:
    traces = [[part.weight * y for y in _trace(getattr(part.law, function), places)] for part in found]
    return [sum(trace[i] for trace in traces) for i in range(len(places))]


def atoms(found: list[Part], window: Window) -> dict[float, float]:
    """The masses within the window, by value, in increasing order."""
    masses: dict[float, float] = {}
    for part in (part for part in found if part.is_discrete):
        if part.law.is_whole:
            low, high = map(height, part.law.extent)
            first, last = ceil(max(low, window[0])), floor(min(high, window[1]))
            check_size(last - first + 1, _MOST_ATOMS, "atoms to draw", "narrow between=(low, high)")
            formula = plain(part.law.weight(PLACE))
            table = [
                (float(k), by_ball(formula, k) or _quick(part.law.weight(Integer(k))))
                for k in paced(range(first, last + 1), "masses")
            ]
        else:
            table = [(_quick(value), _quick(mass)) for value, mass in part.law.table()]
        for place, mass in table:
            if mass and window[0] <= place <= window[1]:
                masses[place] = masses.get(place, 0) + part.weight * mass
    return dict(sorted(masses.items()))


def _grid(found: list[Part], window: Window) -> list[float]:
    """Even steps over the window, over each part's own, and either side of each end of a support."""
    places: set[float] = set()
    for low, high in (window, *(part.window for part in found)):
        if len(found) == 1:  # two grids at once would put a point very near a pole, and dwarf the rest
            places = {place for place in places if not low <= place <= high}
        places.update(low + (high - low) * step / _STEPS for step in range(_STEPS))
        places.add(high)
    hair = (window[1] - window[0]) / 10**6
    for part in found:
        low, high = map(height, part.law.extent)
        places.update((low - hair, low, high, high + hair))
    return sorted(place for place in places if window[0] <= place <= window[1])


def density(found: list[Part], window: Window) -> tuple[list[float], list[float]]:
    """The points of the weighted density of the parts that have one."""
    smooth = [part for part in found if not part.is_discrete]
    places = _grid(smooth, window) if smooth else []
    return places, _weighted(smooth, "pdf", places)


def area(found: list[Part], window: Window) -> float:
    """The probability under the density, within the window."""
    smooth = (part for part in found if not part.is_discrete)
    return sum(part.weight * (_cdf(part.law, window[1]) - _cdf(part.law, window[0])) for part in smooth)


def staircase(found: list[Part], window: Window) -> list[tuple[float, float, float]]:
    """Places, each with the cdf just before it and at it."""
    smooth, masses = [part for part in found if not part.is_discrete], atoms(found, window)
    places = sorted({*window, *masses, *(_grid(smooth, window) if smooth else ())})
    start = sum(part.weight * _mass_before(part.law, window[0]) for part in found if part.is_discrete)
    steps = accumulate((masses.get(place, 0) for place in places), initial=start)
    rises = _weighted(smooth, "cdf", places)
    return [
        (place, rise + step, rise + step + masses.get(place, 0))
        for place, rise, step in zip(places, rises, steps, strict=False)
    ]


def _mass_before(law: Distribution, place: float) -> float:
    if law.is_whole:
        return _cdf(law, ceil(place) - 1)
    return sum(_quick(mass) for value, mass in law.table() if _quick(value) < place)
