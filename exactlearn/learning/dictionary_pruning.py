"""Cuts a long dictionary down to the entries that can have the least loss, by a table of all the losses.

Ties go to the earliest entry, so the entries that are dropped change neither a least risk nor ERM.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from math import comb
from typing import TYPE_CHECKING, Any, cast

from sympy import Basic, Expr, Lambda, S, Tuple

from exactlearn.engine import exact
from exactlearn.errors import ExactLearnError, NoClosedForm, TooLarge
from exactlearn.limits.budget import budget, check_table
from exactlearn.model.queries import Law
from exactlearn.model.scope import lineage
from exactlearn.model.structure import all_listable
from exactlearn.numbers.rationals import ratio

from .dictionaries import Dictionary
from .listed import rational_values
from .predictors import body_of

if TYPE_CHECKING:
    from exactlearn.engine import Array, Scaled

_FEW_ENTRIES = 32  # of which a derivation speaks one by one
_FEW_EXAMPLES = 200
_AT_ONCE = 200_000  # values
_MOST_PRODUCTS = 200_000_000  # of a loss and a count, over all samples
_PRODUCTS_PER_SAMPLE = 500  # that cost as much as listing it
_SHARE_FOR_LAW = 0.1  # of the budget


def _losses(dictionary: Dictionary, loss: Lambda, examples: Sequence[Tuple]) -> Array | None:
    """A multiple of each entry's loss on each (*features, outcome); None unless all are plainly rational."""
    losses = _scaled_losses(dictionary, loss, examples)
    return None if losses is None else losses.numbers.reshape(len(dictionary), -1)


def _scaled_losses(dictionary: Dictionary, loss: Lambda, examples: Sequence[Tuple]) -> Scaled | None:
    import numpy as np

    from exactlearn.engine import Scaled, column_of, concatenate, evaluated

    if not all(part.is_Symbol for part in loss.signature):
        return None
    check_table(len(dictionary) * len(examples), 0)
    points, outcomes = [example[:-1] for example in examples], column_of([row[-1] for row in examples])
    step, found = _AT_ONCE // len(examples) + 1, []
    for some in (dictionary.entries[start : start + step] for start in range(0, len(dictionary), step)):
        if not isinstance(outcomes, Scaled) or (actions := rational_values(some, points)) is None:
            return None
        columns = actions, outcomes.take(np.tile(np.arange(len(examples)), len(some)))
        found += evaluated([loss.expr], dict(zip(loss.signature, columns, strict=True)), len(actions.numbers))
        if not isinstance(found[-1], Scaled):
            return None
    return cast(Scaled, concatenate(found))


def losses_at_once(predictor: Basic, loss: Lambda, examples: Sequence[Tuple]) -> list[Expr] | None:
    """One predictor's loss on each of many examples; None unless all are plainly rational."""
    is_plain = isinstance(body := body_of(predictor), Expr) and not lineage(body)
    if len(examples) <= _FEW_EXAMPLES or not is_plain or not all(row[-1].is_Rational for row in examples):
        return None
    with suppress(ExactLearnError):  # taken one by one, the examples say what is wrong
        if (losses := _scaled_losses(Dictionary([predictor]), loss, examples)) is not None:
            return [ratio(number, losses.denominator) for number in losses.numbers.tolist()]
    return None


def _atoms(dictionary: Dictionary, example: Sequence[Basic]) -> list[tuple[Tuple, Expr]]:
    """The law of an example; nothing if it has no short table, or if the dictionary is short."""
    if len(dictionary) > _FEW_ENTRIES and all(isinstance(part, Expr) for part in example):
        with suppress(TooLarge, NoClosedForm), budget(_SHARE_FOR_LAW):
            law = exact(Law(Tuple(*example))) if all_listable(lineage(*example)) else None
            if law is not None and law.size:
                return [(value if isinstance(value, Tuple) else Tuple(value), m) for value, m in law.table()]
    return []


def _kept(dictionary: Dictionary, places: Iterable[int]) -> Dictionary:
    return Dictionary.make(*(dictionary.entries[place] for place in sorted(set(places))))


def _winners(losses: Array, weightings: Any) -> list[int]:
    """For each weighting of the examples, the first entry of least total loss."""
    from exactlearn.engine import magnitude, wide_enough

    weightings = wide_enough(weightings, magnitude(losses) * magnitude(weightings) * losses.shape[1])
    step = _AT_ONCE // len(losses) + 1
    totals = (weightings[start : start + step] @ losses.T for start in range(0, len(weightings), step))
    return [place for some in totals for place in some.argmin(axis=1).tolist()]


def _unlike(losses: Array) -> list[int]:
    """The entries whose losses are not those of an earlier one."""
    earliest: dict[tuple[int, ...], int] = {}
    return [earliest.setdefault(tuple(row), place) for place, row in enumerate(losses.tolist())]


def _best(
    dictionary: Dictionary, loss: Lambda, atoms: Sequence[tuple[Tuple, Expr]], weigh: bool
) -> Dictionary:
    from exactlearn.engine import Scaled, column_of

    if not atoms or (losses := _losses(dictionary, loss, [value for value, _ in atoms])) is None:
        return dictionary
    if weigh and isinstance(masses := column_of([mass for _, mass in atoms]), Scaled):
        return _kept(dictionary, _winners(losses, masses.numbers[None]))
    return _kept(dictionary, _unlike(losses))


def on_rows(dictionary: Dictionary, loss: Lambda, examples: Sequence[Tuple]) -> Dictionary:
    if len(dictionary) <= _FEW_ENTRIES:
        return dictionary
    return _best(dictionary, loss, [(example, S.One) for example in examples], weigh=True)


def under_law(
    dictionary: Dictionary, loss: Lambda, example: Sequence[Basic], is_conditional: bool
) -> Dictionary:
    atoms = _atoms(dictionary, example)
    return _best(dictionary, loss, atoms, weigh=not is_conditional) if atoms else dictionary


def on_sample(dictionary: Dictionary, loss: Lambda, example: Sequence[Basic], n: Expr) -> Dictionary:
    values = [value for value, _ in _atoms(dictionary, example)]
    if not values or (losses := _losses(dictionary, loss, values)) is None:
        return dictionary
    import numpy as np

    bars = len(values) - 1
    if (
        not n.is_Integer
        or not bars
        or comb(n.p + bars, bars) * (losses.size + _PRODUCTS_PER_SAMPLE) > _MOST_PRODUCTS
    ):
        return _kept(dictionary, _unlike(losses))
    places = np.array(list(combinations(range(n.p + bars), bars)))
    counts = np.diff(places, axis=1, prepend=-1, append=n.p + bars) - 1
    return _kept(dictionary, _winners(losses, counts))


def unlike(dictionary: Dictionary, variables: Sequence[Basic]) -> Dictionary:
    """Without the entries that surely take the values of an earlier one."""
    points = [value for value, _ in _atoms(dictionary, variables)]
    check_table(len(dictionary) * len(points), 0)
    if not points or (values := rational_values(dictionary.entries, points)) is None:
        return dictionary
    return _kept(dictionary, _unlike(values.numbers.reshape(len(dictionary), -1)))
