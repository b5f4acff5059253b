"""Each statistic of a sample in terms of sums over its draws, or of a running extreme."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import comb

from sympy import Add, Basic, Dummy, Expr, Mul, S, Tuple

from exactlearn.limits.budget import MOST_DRAWS, check_count, check_table
from exactlearn.model.branching import Cases, Choice, Indicator, Maximum, Minimum
from exactlearn.model.laws.finite import Finite
from exactlearn.model.statistics import (
    AtLeastScore,
    Greatest,
    Ranked,
    SampleProduct,
    Smallest,
    Statistic,
    Total,
)

from .columns import Column, Gap, Scaled, Value, apply, column_of, first_gap, groups, objects
from .network import joint_table
from .operations import attempt
from .table import Table


@dataclass(frozen=True)
class Encoding:
    """A statistic as a function of some pieces, each accumulated over the draws."""

    pieces: Sequence[Column]  # at one draw
    decode: Callable[[Sequence[Column]], Column]
    # How the pieces of two runs of draws combine; None where they add.
    combine: Callable[[Sequence[Expr], Sequence[Expr]], Sequence[Expr]] | None = None


def encode(statistic: Statistic, bodies: Sequence[Column]) -> Encoding:
    if isinstance(statistic, AtLeastScore):
        return Encoding(bodies, lambda pieces: pieces[1], _earliest_least)
    if isinstance(statistic, (Greatest, Smallest)):
        return Encoding(bodies, lambda pieces: pieces[0], lambda a, b: [statistic.combine([a, b])])
    (body,) = bodies
    if isinstance(statistic, Total) and isinstance(body, Scaled):
        return Encoding(
            [Scaled(body.numbers, body.denominator * statistic.weight.q)], lambda pieces: pieces[0]
        )
    first, group = groups([body], len(body.numbers))
    values = [body.at(row) for row in first]
    # A sum of symbolic values needs one piece for each symbolic term; all else needs each value's count.
    splits = isinstance(statistic, Total)
    terms = [_terms(value) if splits else {value: S.One} for value in values]
    basis = list(dict.fromkeys(term for each in terms for term in each))
    check_count(len(basis), MOST_DRAWS, "counts of different values")
    pieces = [column_of([each.get(term, S.Zero) for each in terms]).take(group) for term in basis]

    def value(*amounts: Expr) -> Value:
        present = [(term, amount) for term, amount in zip(basis, amounts, strict=True) if amount != 0]
        return first_gap(term for term, _ in present) or _from_amounts(statistic, present)

    return Encoding(pieces, lambda totals: apply(value, totals))


def _terms(value: Value) -> Mapping[Value, Expr]:
    if isinstance(value, Gap) or value.has(S.Infinity, S.NegativeInfinity):
        return {value: S.One}
    return value.as_coefficients_dict()


def _from_amounts(statistic: Statistic, present: Sequence[tuple[Basic, Expr]]) -> Value:
    if isinstance(statistic, Total):
        return attempt(statistic, lambda: statistic.weight * Add(*(term * size for term, size in present)))
    if isinstance(statistic, SampleProduct):
        return attempt(statistic, lambda: Mul(*(value**count for value, count in present)))
    assert isinstance(statistic, Ranked)
    if not (statistic.rank.is_Integer and all(value.is_number for value, _ in present)):
        return statistic.combine([Tuple(value) for value, count in present for _ in range(count)])
    ascending = Finite.of(present).table()
    below = accumulate(count for _, count in ascending)
    return next(value for (value, _), seen in zip(ascending, below, strict=True) if seen >= statistic.rank)


def from_counts(statistic: Statistic, atoms: Sequence[tuple[Expr, Expr]]) -> Expr:
    """A symmetric statistic, from its body at each possible draw and the random count of that draw.

    A draw that did not occur plays no part, even if the body is undefined there.
    """
    if isinstance(statistic, Total):
        return statistic.weight * Add(*(Indicator(count > 0) * count * body for body, count in atoms))
    if isinstance(statistic, SampleProduct):
        return Mul(*(Cases([(body**count, count > 0), (S.One, S.true)]) for body, count in atoms))
    # Any draw that occurred can stand in for one that did not.
    drawn = Cases((body, count > 0) for body, count in atoms)
    values = [Cases([(body, count > 0), (drawn, S.true)]) for body, count in atoms]
    if not isinstance(statistic, Ranked):
        return statistic.combine([Tuple(value) for value in values])
    greatest, candidates = Maximum(*values), []
    for value in values:
        at_most = (Indicator(other <= value) * count for other, (_, count) in zip(values, atoms, strict=True))
        candidates.append(Cases([(value, Add(*at_most) >= statistic.rank), (greatest, S.true)]))
    return Minimum(*candidates)


def _earliest_least(earlier: Sequence[Expr], later: Sequence[Expr]) -> Sequence[Expr]:
    scores, values = Tuple(earlier[0], later[0]), Tuple(earlier[1], later[1])
    return [Minimum(*scores), Choice.assemble(scores, values)]


def fold(draw: Table, n: int, encodings: Mapping[Statistic, Encoding]) -> Table:
    """The law of the pieces over n draws, where some do not add. Keys are (statistic, position)."""
    keys = [(statistic, i) for statistic, encoding in encodings.items() for i in range(len(encoding.pieces))]
    earlier, later = ({key: Dummy(real=True) for key in keys} for _ in range(2))
    combined: list[Expr] = []
    for statistic, encoding in encodings.items():
        a, b = ([side[key] for key in keys if key[0] is statistic] for side in (earlier, later))
        combined += encoding.combine(a, b) if encoding.combine else map(Add, a, b)

    def join(first: Table, second: Table) -> Table:
        sides = [
            table.with_columns({names[key]: table.columns[key] for key in keys})
            for table, names in ((first, earlier), (second, later))
        ]
        joined = joint_table(combined, sides)
        return joined.with_columns({key: joined.columns[place] for place, key in enumerate(keys)})

    check_table(len(draw), n * (draw.denominator - 1).bit_length())
    table = draw = draw.merged()
    if draw.exponents or not all(encoding.combine for encoding in encodings.values()):
        # Sums spread as the draws go on, so squaring the table would cost more than adding one draw.
        check_count(n, MOST_DRAWS, "draws taken one by one")
        for _ in range(n - 1):
            table = join(table, draw)
        return table
    for bit in bin(n)[3:]:
        table = join(table, table)
        table = join(table, draw) if bit == "1" else table
    return table


def order_statistic(draw: Table, key: Hashable, n: int, rank: int) -> Table:
    """The law of the rank-th least of n draws: it is at most v when at least `rank` draws are."""
    ascending = draw.merged()
    whole = ascending.denominator
    short_side = range(rank, n + 1) if 2 * rank > n else range(rank)
    check_table(len(ascending) * len(short_side), n * (whole - 1).bit_length())
    total = whole**n

    def at_most(weight: int) -> int:
        side = sum(comb(n, j) * weight**j * (whole - weight) ** (n - j) for j in short_side)
        return side if 2 * rank > n else total - side

    cumulative = [0, *map(at_most, accumulate(map(int, ascending.weights)))]
    return Table({key: ascending.columns[key]}, objects(b - a for a, b in pairwise(cumulative)), total)


def rank_of(statistic: Statistic) -> int | None:
    """Which of the ordered draws the statistic is, if it is one."""
    if isinstance(statistic, Ranked):
        return statistic.rank.p if statistic.rank.is_Integer else None
    return {Smallest: 1, Greatest: statistic.sample.n.p}.get(type(statistic))
