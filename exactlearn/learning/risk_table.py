"""The risks of a dictionary's entries, side by side."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sympy import Basic, Expr, FiniteSet, Tuple

from exactlearn.engine import exact
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.model.scope import sources
from exactlearn.model.table import Table
from exactlearn.numbers.lists import read_list

from .classes.base import InfiniteClass
from .dictionaries import Dictionary
from .minimisers import Minimisers
from .predictors import shown

if TYPE_CHECKING:
    from .tasks import Task


def risk_table(task: Task, dictionary: Any, data: Any = None, *, assuming: Any = None) -> Table:
    """A table of each entry's key, predictor and risk, in which those of least risk are marked "oracle".

    Given rows of `data`, it also has the empirical risks, and marks with "ERM" the entry that `erm` takes.
    """
    if isinstance(dictionary, InfiniteClass):
        raise InvalidModel("an infinite class has no table: list some of its members in a Dictionary")
    entries = task._read_dictionary(dictionary)
    columns: dict[str, Any] = {
        "key": entries.keys(),
        "predictor": map(shown, entries),
        "risk": [exact(task.risk(entry), assuming=assuming) for entry in entries.entries],
    }
    winners = {"oracle": _least(entries, columns["risk"], assuming)}
    if data is not None:
        rows = read_list(data, "rows") if isinstance(data, Iterator) else data
        scores = [exact(task.empirical_risk(entry, rows), assuming=assuming) for entry in entries.entries]
        columns["empirical risk"], winners["ERM"] = scores, _least(entries, scores, assuming)[:1]
    columns["best"] = [
        ", ".join(mark for mark, keys in winners.items() if key in keys) or None for key in columns["key"]
    ]
    notes = [
        f"No {mark} is marked: which entry it is depends on what is unknown or random."
        for mark, keys in winners.items()
        if not keys
    ]
    return Table(columns, zip(*columns.values(), strict=True), notes)


def _least(entries: Dictionary, values: list[Expr], assuming: Any) -> list[Basic]:
    """The keys of the least values, in the dictionary's order; none unless they are always the same."""
    if any(map(sources, values)):
        return []
    try:
        keys = exact(Minimisers.make(entries.keys(), Tuple(*values)), assuming=assuming)
    except NoClosedForm:
        return []
    least = set(keys.args) if isinstance(keys, FiniteSet) else set()
    return [key for key, _ in entries.items() if key in least]
