"""Values against a parameter: any query, and a tail beside its bounds."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import inf, isnan, nan
from typing import TYPE_CHECKING, Any

from sympy import Basic, Interval, Rational

from exactlearn.engine import Question, at, questions
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.learning.bounds.comparison import BOUNDS
from exactlearn.limits.guard import progress
from exactlearn.model.queries import P
from exactlearn.model.reading import read_event
from exactlearn.numbers.reading import read_number

from .canvas import GUIDE, axes, brief, check_axes, finish, height, mark_edge, text, whole_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Curve = list[tuple[float, float]]

_STEPS = 60
_MOST_DOTS = 40
_DASHES = ("-", "--", "-.")


def _grid_value(value: Any) -> Any:
    """A float from `linspace` only says where to look, so its stray last digits are dropped."""
    try:
        return read_number(value) if isinstance(value, float) else value
    except InvalidModel:
        return read_number(f"{value:.12g}")


def _grid(key: Any, values: Any) -> Any:
    if not isinstance(values, Interval):
        return (
            map(_grid_value, values)
            if isinstance(values, Iterable) and not isinstance(values, str)
            else values
        )
    low, high = (_grid_value(float(end)) if end.is_Float else end for end in values.args[:2])
    if not all(end.is_number and end.is_finite for end in (low, high)):
        raise InvalidModel(f"give {key} an Interval between two finite numbers, not {values}")
    places = [low + (high - low) * Rational(step, _STEPS) for step in range(_STEPS + 1)]
    places = places[bool(values.left_open) : len(places) - bool(values.right_open)]
    if getattr(key, "is_integer", False):
        return sorted({whole for place in places if (whole := place.round()) in values})
    return places


def _ask(query: Any, over: Any) -> tuple[list[Any], list[Question]]:
    if isinstance(over, Mapping):
        over = {key: _grid(key, values) for key, values in over.items()}
    return questions(query, over)


def draw_curve(ax: Axes, curve: Curve, label: str, **style: Any) -> None:
    """Lines join the points that were worked out; a few points are marked as well."""
    places, heights = zip(*sorted(curve), strict=True)
    style = {"marker": "o" if len(curve) <= _MOST_DOTS else "", "markersize": 3.5, **style}
    colour = ax.plot(places, heights, label=text(label), **style)[0].get_color()
    for end, name in ((inf, "infinite"), (-inf, "minus infinity")):
        beyond = [place for place, value in curve if value == end]
        mark_edge(ax, beyond, end > 0, color=colour, label=text(f"{label}: {name}" if label else name))
    whole_ticks(ax, places)


def plot_sweep(query: Any, over: Mapping[Any, Any], *, ax: Axes | None = None) -> Axes:
    """Draw a risk, or any numeric query, against the first parameter in `over`. Returns the Axes.

    The arguments are those of `sweep`, and values may also be an `Interval`. Each query of a dict gets a
    curve, and so does each value of a further parameter.
    """
    check_axes(ax)
    names, asked = _ask(query, over)
    is_single = list(asked[0].columns) == ["value"]
    curves: dict[tuple[Any, ...], Curve] = {}
    together = len(first) if isinstance(first := next(iter(over)), tuple) else 1
    with progress(len(asked), "plot") as advance:
        for each in asked:
            with at(each.place):
                for heading, value in each.columns.items():
                    curve = curves.setdefault((heading, *each.point[together:]), [])
                    curve.append((height(each.point[0]), height(value)))
            advance()
    ax = axes(ax)
    for (heading, *others), curve in curves.items():
        settings = [f"{name} = {value}" for name, value in zip(names[together:], others, strict=True)]
        draw_curve(ax, curve, ", ".join([str(heading)] * (not is_single) + settings))
    up = brief(query, "value") if isinstance(query, Basic) else "value"
    return finish(ax, names[0], up if ax.get_ylabel() in ("", text(up)) else "value")


def _bound(kind: type, event: Basic) -> float:
    try:
        return height(kind(event))
    except (InvalidModel, NoClosedForm, TooLarge):  # compare_bounds gives the reason
        return nan


def plot_tail(event: Any, over: Mapping[Any, Any], *, log: bool = True, ax: Axes | None = None) -> Axes:
    """Draw the exact probability of an event, and each bound that applies, against one parameter.

    `event` has the parameter in it, or is a function of it; `over` is as for `plot_sweep`. A bound has a
    gap where `compare_bounds` gives no value. `log=False` gives a linear scale. Returns the Axes.
    """
    check_axes(ax)
    names, asked = _ask(event, over)
    if len(names) > 1 or len(asked[0].columns) > 1:
        raise InvalidModel("plot_tail draws one event against one parameter: put in numbers for the others")
    curves: dict[Any, Curve] = {kind: [] for kind in (P, *BOUNDS)}
    with progress(len(asked), "plot") as advance:
        for each in asked:
            with at(each.place):
                place, here = height(each.point[0]), read_event(*each.columns.values())
                for kind, curve in curves.items():
                    curve.append((place, height(P(here)) if kind is P else _bound(kind, here)))
            advance()
    ax, exact = axes(ax), curves.pop(P)
    bounds = {kind: curve for kind, curve in curves.items() if not all(isnan(y) for _, y in curve)}
    shown = [y for curve in (exact, *bounds.values()) for _, y in curve if y > 0]
    if log and shown:
        ax.set_yscale("log", nonpositive="mask")
    draw_curve(ax, exact, "exact", color="black", linewidth=2, zorder=3)
    for kind, curve in bounds.items():
        rank = BOUNDS.index(kind)  # a bound looks the same in every figure of a course
        draw_curve(ax, curve, kind.__name__, color=f"C{rank}", linestyle=_DASHES[rank % 3], markersize=2)
    ax.axhline(1, **{**GUIDE, "linestyle": ":"})  # above it, a bound says nothing
    if log and shown:
        zeros = [place for place, y in exact if y == 0]
        mark_edge(ax, zeros, False, color="black", label=text("exact: 0, or under 1e-300"))
        least = min(*shown, 1)
        ax.set_ylim(least / 2 if least < 1e-280 else least**1.05 / 2, min(max(*shown, 1), 50) * 2)
    else:
        ax.set_ylim(0, 1.1)
    return finish(ax, names[0], brief(P(event), "probability") if isinstance(event, Basic) else "probability")
