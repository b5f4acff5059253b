"""What every plot needs: axes, labels that stay text, and heights."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from sympy import Basic
from sympy.printing.pretty.pretty_symbology import greek_unicode

from exactlearn.engine import to_float
from exactlearn.errors import InvalidModel
from exactlearn.extras import require
from exactlearn.model.escaping import escape_latex

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DIGITS = 10
_LONGEST_FORMULA = 48
GUIDE: dict[str, Any] = {"color": "0.35", "linestyle": "--", "linewidth": 1}


def check_axes(ax: Any) -> None:
    """Called before the work, so that a missing library is reported at once."""
    kind = require("matplotlib.axes", "plots").Axes
    if ax is not None and not isinstance(ax, kind):
        raise InvalidModel(f"ax= takes one Matplotlib Axes, such as plt.subplots()[1], and got {ax!r}")


def axes(ax: Axes | None) -> Axes:
    """Called after the work, so that a refusal leaves no empty figure."""
    return ax or require("matplotlib.pyplot", "plots").subplots(layout="constrained")[1]


def height(query: Basic) -> float:
    return to_float(query, DIGITS)


def text(name: Any) -> str:
    """A label that Matplotlib shows as it is written, and never reads as mathematics."""
    from matplotlib import rcParams

    words = greek_unicode.get(str(name), str(name)) if isinstance(name, Basic) else str(name)
    if rcParams["text.usetex"]:
        return escape_latex(words)
    words = words.replace("$", r"\$") if rcParams["text.parse_math"] else words
    # A legend leaves out a label that starts with an underscore.
    return "\N{ZERO WIDTH SPACE}" + words if words.startswith("_") else words


def brief(formula: Basic, otherwise: str) -> Any:
    """The formula, if it is short enough to be a label."""
    return formula if len(str(formula)) <= _LONGEST_FORMULA else otherwise


def whole_ticks(ax: Axes, values: Iterable[float]) -> None:
    """No tick at 2.5 on an axis of counts."""
    from matplotlib.ticker import MaxNLocator

    if ax.get_xscale() == "linear" and all(value.is_integer() for value in values):
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def mark_edge(ax: Axes, places: list[float], top: bool, **style: Any) -> None:
    """Arrowheads on the frame, for values that the scale has no place for."""
    if places:
        edge, marker = [int(top)] * len(places), "^" if top else "v"
        ax.plot(places, edge, marker, transform=ax.get_xaxis_transform(), clip_on=False, **style)


def finish(ax: Axes, across: Any, up: Any) -> Axes:
    ax.set_xlabel(text(across))
    ax.set_ylabel(text(up))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(fontsize="small")
    return ax
