"""Cuts a long dictionary down to the entries that can have the least loss, by a table of all the losses.

Ties go to the earliest entry, so the entries that are dropped change neither a least risk nor ERM.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, combinations_with_replacement
from math import comb
from operator import mul
from typing import Any, NamedTuple, cast

import numpy as np
from sympy import Atom, Basic, Expr, Lambda, S, Tuple
from sympy.printing.precedence import precedence

from exactlearn.engine import (
    Array,
    Scaled,
    column_of,
    concatenate,
    evaluated,
    exact,
    joint_law,
    magnitude,
    wide_enough,
)
from exactlearn.errors import ExactLearnError, NoClosedForm, TooLarge
from exactlearn.limits.budget import budget, check_table, raised
from exactlearn.model.context import Context
from exactlearn.model.named import Defined
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import Law
from exactlearn.model.reading import coordinates
from exactlearn.model.scope import lineage
from exactlearn.model.structure import all_listable
from exactlearn.numbers.rationals import ratio, to_fmpq

from .dictionaries import Dictionary
from .listed import rational_values
from .predictors import apply, body_of

_FEW_ENTRIES = 32  # of which a derivation speaks one by one
_FEW_EXAMPLES = 200
_AT_ONCE = 200_000  # values
_MOST_PRODUCTS = 200_000_000  # of a loss and a count, over all samples
_PRODUCTS_PER_SAMPLE = 500  # that cost as much as listing it
_MOST_CHECKED = 10_000  # losses worked out one by one
_PRODUCTS_PER_LOSS = 500  # that cost as much as one of those
_SHARE_FOR_LAW = 0.1  # of the budget


def _losses(dictionary: Dictionary, loss: Lambda, examples: Sequence[Tuple]) -> Array | None:
    """A multiple of each entry's loss on each (*features, outcome); None unless all are plainly rational."""
    losses = _scaled_losses(dictionary, loss, examples)
    return None if losses is None else losses.numbers.reshape(len(dictionary), -1)


def _scaled_losses(dictionary: Dictionary, loss: Lambda, examples: Sequence[Tuple]) -> Scaled | None:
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


class Cut(Atom):
    """The entries that are kept, and why. SymPy does not look inside, since the dictionary is long.

    `data` is the `Law` of an example, or a tuple of examples. With no `loss`, the entries' own values count.
    The examples are weighted by their masses if `weighting` is true, in every way that so many draws can
    if it is a number, and in any way at all if it is false.
    """

    def __new__(cls, dictionary: Dictionary, loss: Any, data: Basic, weighting: Basic, places: Any) -> Cut:
        self = super().__new__(cls)
        self.dictionary, self.loss, self.data, self.weighting = dictionary, loss, data, weighting
        # At least two, since a choice of one would drop its score, and this record with it.
        self.places = tuple(sorted({*places} if len({*places}) > 1 else {*places, int(0 in places)}))
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.dictionary, self.loss, self.data, self.weighting, self.places

    _hashable_content = __getnewargs__

    def _sympystr(self, printer: Any) -> str:
        return f"{len(self.places)} of {len(self.dictionary)} entries"

    @cached_property
    def _masses(self) -> dict[tuple[Basic, ...], Expr]:
        if not isinstance(self.data, Law):
            return {row: S(count) for row, count in Counter(each.args for each in self.data).items()}
        return joint_law(coordinates(self.data.body), frozenset([self.data.scope]))

    @property
    def can_be_checked(self) -> bool:
        count, n = len(self._masses), self.weighting
        weightings = comb(n.p + count - 1, n.p) if n.is_Integer else 1
        return len(self.dictionary) * count * (1 + weightings / _PRODUCTS_PER_LOSS) <= raised(_MOST_CHECKED)

    def holds(self) -> bool:
        """By plain substitution: under each weighting, the first entry of least loss is kept."""
        masses, n, table = self._masses, self.weighting, []
        for entry in self.dictionary.entries:
            values = (apply(entry, example[:-1] if self.loss else example) for example in masses)
            losses = (
                apply(self.loss, [v, e[-1]]) if self.loss else v for v, e in zip(values, masses, strict=True)
            )
            table.append(tuple(map(to_fmpq, losses)))
        if n is S.false:
            earliest = {row: place for place, row in reversed(list(enumerate(table)))}
            return set(earliest.values()) <= set(self.places)
        if n is S.true:
            totals = [[sum(map(mul, row, map(to_fmpq, masses.values()))) for row in table]]
        else:
            samples = combinations_with_replacement(range(len(masses)), n.p)
            counts = ([sample.count(place) for place in range(len(masses))] for sample in samples)
            totals = [[sum(map(mul, row, each)) for row in table] for each in counts]
        return all(each.index(min(each)) in self.places for each in totals)


class Pruned(Defined, Scalar):
    """The first of some scores, with args (score, cut). Its step says that the list of scores is enough."""

    @property
    def meaning(self) -> str:  # type: ignore[override]
        return f"no entry can be the best but these {self.args[1]}"

    @property
    def checked_by(self) -> str:  # type: ignore[override]
        return "enumeration" if self.args[1].can_be_checked else "theorem"

    def check(self, value: Basic, context: Context) -> bool:
        return super().check(value, context) and (not self.args[1].can_be_checked or self.args[1].holds())

    @property
    def precedence(self) -> int:
        return precedence(self.definition)

    def notation(self, pen: Pen) -> str:
        return pen(self.definition)


class Kept(NamedTuple):
    dictionary: Dictionary
    cut: Cut | None = None

    @classmethod
    def of(cls, dictionary: Dictionary, *why: Any) -> Kept:
        cut = Cut(dictionary, *why)
        return cls(Dictionary.make(*(dictionary.entries[place] for place in cut.places)), cut)

    def marked(self, scores: Iterable[Expr]) -> list[Expr]:
        """The scores of the entries, so that a derivation which uses them has a step for the cut."""
        first, *others = scores
        return [first if self.cut is None else Pruned.make(first, self.cut), *others]


def _atoms(dictionary: Dictionary, example: Sequence[Basic]) -> list[tuple[Tuple, Expr]]:
    """The law of an example; nothing if it has no short table, or if the dictionary is short."""
    if len(dictionary) > _FEW_ENTRIES and all(isinstance(part, Expr) for part in example):
        with suppress(TooLarge, NoClosedForm), budget(_SHARE_FOR_LAW):
            law = exact(Law(Tuple(*example))) if all_listable(lineage(*example)) else None
            if law is not None and law.size:
                return [(value if isinstance(value, Tuple) else Tuple(value), m) for value, m in law.table()]
    return []


def _winners(losses: Array, weightings: Any) -> list[int]:
    """For each weighting of the examples, the first entry of least total loss."""
    weightings = wide_enough(weightings, magnitude(losses) * magnitude(weightings) * losses.shape[1])
    step = _AT_ONCE // len(losses) + 1
    totals = (weightings[start : start + step] @ losses.T for start in range(0, len(weightings), step))
    return [place for some in totals for place in some.argmin(axis=1).tolist()]


def _unlike(losses: Array) -> list[int]:
    """The entries whose losses are not those of an earlier one."""
    earliest: dict[tuple[int, ...], int] = {}
    return [earliest.setdefault(tuple(row), place) for place, row in enumerate(losses.tolist())]


def _best(
    dictionary: Dictionary, loss: Lambda, data: Basic, atoms: Sequence[tuple[Tuple, Expr]], weigh: bool
) -> Kept:
    if not atoms or (losses := _losses(dictionary, loss, [value for value, _ in atoms])) is None:
        return Kept(dictionary)
    if weigh and isinstance(masses := column_of([mass for _, mass in atoms]), Scaled):
        return Kept.of(dictionary, loss, data, S.true, _winners(losses, masses.numbers[None]))
    return Kept.of(dictionary, loss, data, S.false, _unlike(losses))


def on_rows(dictionary: Dictionary, loss: Lambda, examples: Sequence[Tuple]) -> Kept:
    if len(dictionary) <= _FEW_ENTRIES:
        return Kept(dictionary)
    return _best(
        dictionary, loss, Tuple(*examples, sympify=False), [(each, S.One) for each in examples], weigh=True
    )


def under_law(dictionary: Dictionary, loss: Lambda, example: Sequence[Basic], is_conditional: bool) -> Kept:
    if not (atoms := _atoms(dictionary, example)):
        return Kept(dictionary)
    return _best(dictionary, loss, Law(Tuple(*example)), atoms, weigh=not is_conditional)


def on_sample(dictionary: Dictionary, loss: Lambda, example: Sequence[Basic], n: Expr) -> Kept:
    values = [value for value, _ in _atoms(dictionary, example)]
    if not values or (losses := _losses(dictionary, loss, values)) is None:
        return Kept(dictionary)
    bars, law = len(values) - 1, Law(Tuple(*example))
    if (
        not n.is_Integer
        or not bars
        or comb(n.p + bars, bars) * (losses.size + _PRODUCTS_PER_SAMPLE) > _MOST_PRODUCTS
    ):
        return Kept.of(dictionary, loss, law, S.false, _unlike(losses))
    places = np.array(list(combinations(range(n.p + bars), bars)))
    counts = np.diff(places, axis=1, prepend=-1, append=n.p + bars) - 1
    return Kept.of(dictionary, loss, law, n, _winners(losses, counts))


def unlike(dictionary: Dictionary, variables: Sequence[Basic]) -> Kept:
    """Without the entries that surely take the values of an earlier one."""
    points = [value for value, _ in _atoms(dictionary, variables)]
    check_table(len(dictionary) * len(points), 0)
    if not points or (values := rational_values(dictionary.entries, points)) is None:
        return Kept(dictionary)
    places = _unlike(values.numbers.reshape(len(dictionary), -1))
    return Kept.of(dictionary, None, Law(Tuple(*variables)), S.false, places)
