"""The risks of a dictionary's entries, and of a learning rule as its sample grows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from math import inf, isfinite, nan
from textwrap import fill
from typing import TYPE_CHECKING, Any

from exactlearn.engine import exact
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.learning.classes.base import InfiniteClass
from exactlearn.learning.dictionaries import Dictionary
from exactlearn.learning.tasks import Task
from exactlearn.limits.guard import paced
from exactlearn.model.scope import sources

from .canvas import GUIDE, axes, check_axes, finish, height, text
from .curves import Curve, draw_curve

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TICKS = 20
_LETTERS_ACROSS, _SHORT_LINE = 54, 16


def _check_task(task: Any) -> None:
    if not isinstance(task, Task):
        raise InvalidModel(f"give a Task first, such as Task(X, Y, loss=squared); got {task!r}")


def _bayes_risk(task: Task, given: Any = None) -> float:
    """Not a number where it is not found: it is only a guide, and the plot stands without it."""
    with suppress(InvalidModel, NoClosedForm, TooLarge, Undefined):
        return height(task.bayes_risk(given))
    return nan


def _draw_bayes_risk(ax: Axes, risk: float) -> None:
    if isfinite(risk) and "Bayes risk" not in ax.get_legend_handles_labels()[1]:
        ax.axhline(risk, label="Bayes risk", **GUIDE)


def plot_risks(task: Task, dictionary: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a bar for each entry's risk, with the oracles marked, and the Bayes risk if it is found.

    The oracles are decided exactly, so all tied entries are marked and no near miss is. Returns the Axes.
    """
    check_axes(ax)
    _check_task(task)
    if isinstance(dictionary, InfiniteClass):
        raise InvalidModel("an infinite class has no bars: list some of its members in a Dictionary")
    entries = Dictionary(dictionary)
    queries = [task.risk(entry) for entry in entries]
    if sources(*queries):
        raise InvalidModel(
            "an entry is a learning rule, so its risk is random: use plot_law(task.risk(rule)), "
            "or plot_learning_curve"
        )
    risks = [height(query) for query in paced(queries, "risks")]
    oracles, bayes = set(exact(task.oracles(entries)).args), _bayes_risk(task)
    keys = list(entries.keys())
    best = [place for place, key in enumerate(keys) if key in oracles]
    ax = axes(ax)
    colours = ["C1" if key in oracles else "C0" for key in keys]
    ax.bar(range(len(keys)), [risk if isfinite(risk) else 0 for risk in risks], color=colours)
    ax.plot(best, [risks[i] for i in best], "k*", markersize=11, clip_on=False, zorder=3, label="oracle")
    if endless := [place for place, risk in enumerate(risks) if risk == inf]:
        bars = [ax.axvspan(place - 0.4, place + 0.4, fill=False, hatch="//", color="C0") for place in endless]
        bars[0].set_label("infinite risk")
    _draw_bayes_risk(ax, bayes)
    # The first oracle keeps its tick when the others are thinned.
    stride = -(-len(keys) // _MOST_TICKS)
    ticks = range(best[0] % stride, len(keys), stride)
    room = _LETTERS_ACROSS // len(ticks)
    names = [fill(text(keys[place]), max(room, _SHORT_LINE), break_long_words=False) for place in ticks]
    is_crowded = any(len(line) > room for name in names for line in name.splitlines())
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    ax.set_xticks(ticks, names, minor=False, **slant)
    ax.margins(y=0.25)  # room for the legend
    return finish(ax, "entry of the dictionary", "risk")


def plot_learning_curve(
    task: Task, rule: Any, sizes: Iterable[Any], of: Any = None, given: Any = None, *, ax: Axes | None = None
) -> Axes:
    """Draw a rule's expected risk against the sample size, above the Bayes risk if that is found.

    The arguments are those of `task.learning_curve`. `rule` and `of` may also be dicts, whose keys name
    the curves. Returns the Axes.
    """
    check_axes(ax)
    _check_task(task)
    rules = rule if isinstance(rule, Mapping) else {"": rule}
    measures = _named(task.expected_risk if of is None else of)
    if not rules or not measures:
        raise InvalidModel("there is nothing to draw: give at least one rule, and leave of= out for its risk")
    listed = list(sizes) if isinstance(sizes, Iterable) and not isinstance(sizes, str) else sizes
    curves: list[tuple[str, Curve]] = []
    for name, each in rules.items():
        rows = task.learning_curve(each, listed, [measure for _, measure in measures], given).tolist()
        for column, (what, _) in enumerate(measures, start=1):
            label = ", ".join(filter(None, [str(name), what * (len(measures) > 1)]))
            curve = [(height(row[0]), height(row[column])) for row in paced(rows, "sample sizes")]
            curves.append((label, curve))
    bayes = _bayes_risk(task, given) if of is None else nan
    ax = axes(ax)
    for label, curve in curves:
        draw_curve(ax, curve, label)
    _draw_bayes_risk(ax, bayes)
    return finish(ax, "sample size", measures[0][0] if len(measures) == 1 else "expected value")


def _named(of: Any) -> list[tuple[str, Any]]:
    if isinstance(of, Mapping):
        return [(str(name), measure) for name, measure in of.items()]
    measures = of if isinstance(of, (list, tuple)) else [of]
    names = [getattr(measure, "__name__", "") for measure in measures]
    return [
        (name.replace("_", " ") if name.isidentifier() else f"measure {place}", measure)
        for place, (name, measure) in enumerate(zip(names, measures, strict=True), start=1)
    ]
