"""The outcomes of a sample, and its statistics at each."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, combinations, pairwise, product, repeat
from math import comb, gcd, lcm, prod
from typing import Any

from flint import fmpq, fmpz
from sympy import Add, Mul, S, Tuple

from exactlearn.errors import NoClosedForm
from exactlearn.model.branching import Maximum, Minimum
from exactlearn.model.statistics import (
    AtLeastScore,
    Greatest,
    Ranked,
    SampleProduct,
    Smallest,
    Statistic,
    Total,
)

from .masses import CERTAIN, RATIONAL, SYMBOLIC, Effort, Mass, Polynomial
from .values import Value, all_rational, any_undefined, arithmetic, first_least, from_sympy, power, to_sympy

Row = tuple[Value, ...]
Table = dict[Row, Mass]
Datasets = Iterator[tuple[Sequence[int], Sequence[int], Mass]]  # atoms, how often each, probability


def multisets(masses: Sequence[Mass], size: int, effort: Effort) -> Datasets:
    """The datasets without their order, each with its multinomial probability."""
    places = size + len(masses) - 1
    count = comb(places, size)
    effort.foresee(0, count)
    effort.spend((count + size) * (2 * len(masses) + _bits(masses) * size // 100))
    powers = [list(accumulate(repeat(mass, size), operator.mul, initial=CERTAIN)) for mass in masses]
    for bars in combinations(range(places), len(masses) - 1):
        gaps = [right - left - 1 for left, right in pairwise((-1, *bars, places))]
        drawn, counts = [atom for atom, gap in enumerate(gaps) if gap], [gap for gap in gaps if gap]
        orders = prod(map(fmpz.bin_uiui, accumulate(counts), counts))
        yield drawn, counts, prod((powers[atom][gaps[atom]] for atom in drawn), start=fmpq(orders))


def _bits(masses: Sequence[Mass]) -> int:
    return max(1 if isinstance(mass, Polynomial) else mass.q.bit_length() for mass in masses)


def combine(statistic: Statistic, rows: Sequence[Row], counts: Sequence[int], rank: Value = None) -> Value:
    """The statistic, from its bodies at each draw in turn and from how often that draw is repeated."""
    values = [row[0] for row in rows]
    if isinstance(statistic, AtLeastScore):
        return first_least(values, [row[1] for row in rows])
    if any_undefined(values):
        return S.NaN
    if isinstance(statistic, Total):
        total = arithmetic(Add, [arithmetic(Mul, pair) for pair in zip(values, counts, strict=True)])
        return arithmetic(Mul, [total, from_sympy(statistic.weight)])
    if isinstance(statistic, SampleProduct):
        return arithmetic(Mul, list(map(power, values, counts)))
    if isinstance(statistic, (Greatest, Smallest)):
        return arithmetic(Maximum if isinstance(statistic, Greatest) else Minimum, values)
    if isinstance(statistic, Ranked) and all_rational([*values, rank]):
        if rank not in range(1, sum(counts) + 1):
            return S.NaN
        for value, count in sorted(zip(values, counts, strict=True)):
            if (rank := rank - count) <= 0:
                return value
    if isinstance(statistic, Ranked):
        statistic = statistic.assemble(*statistic.args[:-1], to_sympy(rank))
    written_out = (repeat(Tuple(*map(to_sympy, row)), count) for row, count in zip(rows, counts, strict=True))
    return from_sympy(statistic.combine([row for copies in written_out for row in copies]))


def _earlier_if_tied(first: Row, second: Row) -> Row:
    return first if first[0] <= second[0] else second


_FOLDS: dict[type, Callable[[Any, Any], Any]] = {
    Total: operator.add,
    SampleProduct: operator.mul,
    Greatest: max,
    Smallest: min,
    AtLeastScore: _earlier_if_tied,
}


class Running:
    """A statistic that is kept up to date draw by draw, with its rational body scaled to integers."""

    def __init__(self, statistic: Statistic, rows: Sequence[Row], size: int) -> None:
        self.fold = next(fold for kind, fold in _FOLDS.items() if isinstance(statistic, kind))
        scale = lcm(*(row[0].denominator for row in rows))
        whole = [int(row[0] * scale) for row in rows]
        self.entries: Sequence[Any] = whole
        self.unit = Fraction(1, scale)
        self.most_values = len(set(rows))
        if isinstance(statistic, AtLeastScore):
            self.entries = [(score, row[1]) for score, row in zip(whole, rows, strict=True)]
        elif isinstance(statistic, SampleProduct):
            self.unit **= size
            self.most_values = comb(size + self.most_values - 1, size)
        elif isinstance(statistic, Total):
            self.unit *= from_sympy(statistic.weight)
            spacing = gcd(*(entry - whole[0] for entry in whole)) or 1
            self.most_values = size * (max(whole) - min(whole)) // spacing + 1

    @staticmethod
    def suits(statistic: Statistic, rows: Sequence[Row]) -> bool:
        return isinstance(statistic, tuple(_FOLDS)) and all_rational([row[0] for row in rows])

    def value(self, state: Any) -> Value:
        return state[1] if isinstance(state, tuple) else state * self.unit


def draw_by_draw(running: Sequence[Running], masses: Sequence[Mass], size: int, effort: Effort) -> Table:
    """The joint law of the statistics, by taking in one draw after another."""
    denominator = lcm(*(int(mass.q) for mass in masses if not isinstance(mass, Polynomial)))
    weights = [m * denominator if isinstance(m, Polynomial) else int((m * denominator).p) for m in masses]
    atoms = list(zip(zip(*(each.entries for each in running), strict=True), weights, strict=True))
    folds = [each.fold for each in running]
    table: dict[Row, Any] = {}
    for entries, weight in atoms:
        add(table, entries, weight)
    for drawn in range(1, size):
        steps = len(table) * len(atoms) * (6 + len(folds) + drawn * denominator.bit_length() // 1000) // 8
        effort.foresee(steps * (size - drawn), len(table))
        effort.spend(steps)
        before, table = table, {}
        for state, mass in before.items():
            for entries, weight in atoms:
                after = tuple(map(operator.call, folds, state, entries))
                if after in table:
                    table[after] += mass * weight
                else:
                    table[after] = mass * weight
    effort.spend(len(table) * len(folds) * RATIONAL)
    law: Table = {}
    unit = fmpq(1, denominator**size)
    for state, mass in table.items():
        add(law, tuple(map(Running.value, running, state)), mass * unit)
    return law


def add(table: dict[Any, Any], outcome: Any, mass: Mass | int) -> None:
    if outcome in table:
        table[outcome] += mass
    else:
        table[outcome] = 0 + mass  # a copy, since a polynomial is added to in place


def summarise(statistics: Sequence[Statistic], atoms: Table, size: int, effort: Effort) -> Table:
    """The joint law of the statistics. An atom holds the row of each one's bodies at a draw."""
    columns, masses = list(zip(*atoms, strict=True)), list(atoms.values())
    count = comb(size + len(masses) - 1, size)
    ordered = any(isinstance(statistic, AtLeastScore) for statistic in statistics)
    rational = all(all_rational(row) for column in columns for row in column)
    steps = count * len(statistics) * min(size, len(masses)) * (2 * RATIONAL if rational else SYMBOLIC)
    if all(map(Running.suits, statistics, columns)):
        running = list(map(Running, statistics, columns, repeat(size)))
        states = min(count, prod(each.most_values for each in running))
        if ordered or steps > effort.left // 2 or states * size * len(masses) // 3 < steps:
            return draw_by_draw(running, masses, size, effort)
    if ordered:
        count = len(masses) ** size
        steps = count * len(statistics) * size * (RATIONAL if rational else SYMBOLIC)
    effort.spend(steps)
    law: Table = {}
    for drawn, counts, mass in (_sequences if ordered else multisets)(masses, size, effort):
        values = (
            combine(statistic, [column[atom] for atom in drawn], counts, _fixed_rank(statistic))
            for statistic, column in zip(statistics, columns, strict=True)
        )
        add(law, tuple(values), mass)
    return law


def _fixed_rank(statistic: Statistic) -> Value:
    return from_sympy(statistic.rank) if isinstance(statistic, Ranked) else None


def _sequences(masses: Sequence[Mass], size: int, effort: Effort) -> Datasets:
    effort.spend(len(masses) ** size * size)
    for drawn in product(range(len(masses)), repeat=size):
        yield drawn, [1] * size, prod((masses[atom] for atom in drawn), start=CERTAIN)


def whole_number(value: Value, what: str) -> int:
    if not all_rational([value]):
        raise NoClosedForm(f"enumeration needs a number for {what}, and it is {value}: substitute one")
    return int(value)
