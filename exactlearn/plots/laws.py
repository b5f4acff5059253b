"""The picture of a law."""

from __future__ import annotations

from math import isfinite, nan
from typing import TYPE_CHECKING, Any

from exactlearn.engine.floats import numeric_law
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.model.laws.base import Distribution
from exactlearn.model.laws.mixture import unmixed
from exactlearn.model.queries import Law
from exactlearn.model.reading import read_expression

from . import outline
from .canvas import axes, brief, check_axes, finish, height, text, whole_ticks
from .outline import Part, Window

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DOTS = 80
_MARGIN = 0.05
_FLOAT_GRAIN = 1e-12
_NOTICEABLE = 0.005  # a probability that the reader must be told is out of sight
_BOTH = "probability of an atom, or density"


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
    found = outline.parts(evaluated, chosen)
    window = chosen or _around(found, cdf)
    name = str(brief(law, brief(evaluated, type(law).__name__)) if label is None else label)
    blur = max(map(abs, window)) * _FLOAT_GRAIN
    if window[1] - window[0] <= blur and not all(part.is_discrete for part in found):
        raise InvalidModel("the law is too narrow for floats to tell its values apart: subtract its centre")
    if cdf:
        steps = outline.staircase(found, window)
        ax, up = axes(ax), "cumulative probability"
        _draw_cdf(ax, steps, name)
    else:
        masses, curve = outline.atoms(found, window), outline.density(found, window)
        if (unseen := 1 - sum(masses.values()) - outline.area(found, window)) > _NOTICEABLE:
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
