"""The picture of a law: where to look, its atoms and its curves."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate
from math import ceil, floor, isfinite, isinf, nan
from typing import TYPE_CHECKING, Any

from sympy import Expr, Integer, Rational

from exactlearn.engine import PLACE, by_ball, float_function, numeric_law
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.budget import check_size
from exactlearn.limits.guard import paced
from exactlearn.model.context import plain
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.mixture import unmixed
from exactlearn.model.node import Noun
from exactlearn.model.queries import Law
from exactlearn.model.reading import read_expression

from .canvas import DIGITS, axes, brief, check_axes, finish, height, text, whole_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Window = tuple[float, float]

_TAIL = 0.0005  # the probability that may be cut off at each end
_LEVELS = (_TAIL, 0.25, 0.75, 1 - _TAIL)
_STRIDES = [4.0**power for power in range(100)]
_FINEST = 2.0**-50  # of the first bracket: at an atom, halving would never end
_REACH = 6  # in interquartile ranges: a heavy tail must not flatten the rest
_FEW_ATOMS, _MOST_ATOMS = 40, 20_000
_STEPS = 240
_MOST_DOTS = 80
_MARGIN = 0.05
_FLOAT_GRAIN = 1e-12
_NOTICEABLE = 0.005  # a probability that the reader must be told is out of sight
_BOTH = "probability of an atom, or density"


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


def plot_law(
    law: Any, *, cdf: bool = False, between: Any = None, label: Any = None, ax: Axes | None = None
) -> Axes:
    """Draw a law on the line, or that of a random expression: atoms as stems, and a density as a curve.

    `cdf=True` draws the distribution function. `between=(low, high)` chooses the values shown. If over
    0.5% of the probability lies outside them, the legend says how much. Returns the Axes.
    """
    check_axes(ax)
    law = law if isinstance(law, Distribution) else Law(law)
    if law.dimension > 1:
        raise InvalidModel("plot_law draws a law on the line: give it one coordinate of this joint law")
    chosen = None if between is None else _read_window(between)
    evaluated = _evaluated(law, cdf)
    found = parts(evaluated, chosen)
    window = chosen or _around(found, cdf)
    name = str(brief(law, brief(evaluated, type(law).__name__)) if label is None else label)
    blur = max(map(abs, window)) * _FLOAT_GRAIN
    if window[1] - window[0] <= blur and not all(part.is_discrete for part in found):
        raise InvalidModel("the law is too narrow for floats to tell its values apart: subtract its centre")
    if cdf:
        steps = staircase(found, window)
        ax, up = axes(ax), "cumulative probability"
        _draw_cdf(ax, steps, name)
    else:
        masses, curve = atoms(found, window), density(found, window)
        if (unseen := 1 - sum(masses.values()) - area(found, window)) > _NOTICEABLE:
            name += f" ({unseen:.1%} out of view)"
        ax = axes(ax)
        up = _draw_weights(ax, masses, curve, name)
    across = brief(law.body, "value") if isinstance(law, Law) else "value"
    return finish(ax, across if ax.get_xlabel() in ("", text(across)) else "value", up)


def _evaluated(law: Distribution, cdf: bool) -> Distribution:
    try:
        found = numeric_law(law)
        if not cdf and not _has_weights(found):
            raise NoClosedForm(f"no masses or density of {found} are known: try cdf=True")
    except NoClosedForm:
        if not cdf:
            raise
        return law
    return found


def _has_weights(law: Distribution) -> bool:
    return all(part.is_continuous or part.is_whole or part.size is not None for _, part in unmixed(law))


def _read_window(between: Any) -> Window:
    if isinstance(between, (tuple, list)) and len(between) == 2:
        low, high = (
            float(end) if isinstance(end, float) else height(read_expression(end)) for end in between
        )
        if low < high and isfinite(high - low):
            return low, high
    raise InvalidModel(f"between= takes two finite numbers, the lower first, as in (0, 10); got {between!r}")


def _around(found: list[Part], cdf: bool) -> Window:
    low, high = min(part.window[0] for part in found), max(part.window[1] for part in found)
    if not cdf and all(part.is_discrete for part in found):
        return low, high
    margin = _MARGIN * (high - low) or all(part.is_discrete for part in found)
    return low - margin, high + margin


def _draw_weights(
    ax: Axes, masses: dict[float, float], curve: tuple[list[float], list[float]], name: str
) -> str:
    """Returns the label of the heights, which covers a law already on these axes too."""
    is_mixed = bool(masses and curve[0])
    colour = None
    if curve[0]:
        colour = ax.plot(*curve, label=text(f"{name}: density" if is_mixed else name))[0].get_color()
        ax.fill_between(*curve, color=colour, alpha=0.15, linewidth=0).sticky_edges.y.append(0)
    if masses or not curve[0]:
        values, heights = list(masses), list(masses.values())
        size = 5 if len(masses) <= _MOST_DOTS else 1.5
        (dots,) = ax.plot(values, heights, "o", color=colour, markersize=size, zorder=3)
        dots.set_label(text("its atoms" if is_mixed else name))
        ax.vlines(values, 0, heights, color=dots.get_color(), linewidth=size / 4).sticky_edges.y.append(0)
        if not is_mixed:
            whole_ticks(ax, values)
    ax.margins(y=0.2)  # room for the legend
    up = _BOTH if is_mixed else "density" if curve[0] else "probability"
    return _BOTH if ax.get_ylabel() in {"density", "probability", _BOTH} - {up} else up


def _draw_cdf(ax: Axes, steps: list[tuple[float, float, float]], name: str) -> None:
    jumps = [step for step in steps if step[1] != step[2]]
    has_dots = len(jumps) <= _MOST_DOTS  # past that, the pieces are too short to read unless joined
    points = []
    for place, before, after in steps:
        gap = [(place, nan)] if has_dots and before != after else []
        points += [(place, before), *gap, (place, after)]
    colour = ax.plot(*zip(*points, strict=True), label=text(name))[0].get_color()
    if jumps and has_dots:
        places, befores, afters = zip(*jumps, strict=True)
        ax.plot(places, befores, "o", color=colour, markersize=4, markerfacecolor=ax.get_facecolor())
        ax.plot(places, afters, "o", color=colour, markersize=4)
