"""Each statistic in terms of sums over the draws, and the few linear combinations that a question uses."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from math import comb

import flint
from sympy import Add, Basic, Dummy, Expr, Mul, S, Tuple
from sympy.core.relational import Relational
from sympy.utilities.iterables import connected_components

from exactlearn.limits.budget import MOST_DRAWS, check_count, check_table
from exactlearn.model.branching import Cases, Choice, Indicator, Maximum, Minimum
from exactlearn.model.laws.finite import Finite
from exactlearn.model.scope import Source
from exactlearn.model.statistics import (
    AtLeastScore,
    Greatest,
    Ranked,
    SampleProduct,
    Smallest,
    Statistic,
    Total,
)
from exactlearn.numbers.rationals import to_fmpq

from .columns import Column, Gap, Scaled, Value, apply, column_of, first_gap, groups, objects, scale
from .convolution import ExponentLattice, echelon
from .network import joint_table
from .operations import add, attempt
from .table import Table

Combination = dict[Basic, flint.fmpq]
_ONE = flint.fmpq(1)
_MOST_COMBINED = 200  # sums over one sample; among more, the search costs more than it can save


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


@dataclass(eq=False)
class Summand:
    """One draw of a source, whose columns are added over `copies` independent draws."""

    draw: Table
    copies: int
    sums: Sequence[Basic]  # the keys of the columns whose total is itself a leaf of the question
    encoded: Mapping[Statistic, Encoding] = field(default_factory=dict)  # keys: (statistic, position)

    @property
    def is_plain(self) -> bool:
        """Whether it has only rational sums and masses."""
        return not self.encoded and set(self.sums) == set(self.draw.columns)


def _combination(scaled: Iterable[tuple[flint.fmpq, Combination]]) -> Combination:
    total: Combination = defaultdict(flint.fmpq)
    for factor, form in scaled:
        for leaf, coefficient in form.items():
            total[leaf] += factor * coefficient
    return total


def _linear_part(expr: Basic, leaves: Container[Basic], needed: list[Combination]) -> Combination:
    """The part of the expression that is linear in the leaves; what the rest uses goes to `needed`."""
    if expr in leaves:
        return {expr: _ONE}
    if isinstance(expr, Source) or not expr.args:
        return {}
    if isinstance(expr, (Relational, Choice)):
        compared = expr.args if isinstance(expr, Relational) else expr.args[0].args
        first, *others = (_linear_part(arg, leaves, needed) for arg in compared)
        needed.extend(_combination([(_ONE, other), (-_ONE, first)]) for other in others)
        if isinstance(expr, Choice):
            _linear_part(expr.options, leaves, needed)
        return {}
    forms = [_linear_part(arg, leaves, needed) for arg in expr.args]
    if expr.is_Add:
        return _combination((_ONE, form) for form in forms)
    if expr.is_Mul and len(forms) == 2 and expr.args[0].is_Rational:
        return _combination([(to_fmpq(expr.args[0]), forms[1])])
    needed.extend(forms)
    return {}


def _basis(exprs: Sequence[Basic], leaves: Sequence[Basic], are_tied: bool) -> dict[Basic, Combination]:
    """For each leaf that is kept, the combination of leaves that it stands for."""
    if len(leaves) == 1 or (len(leaves) > _MOST_COMBINED and are_tied):
        return {leaf: {leaf: _ONE} for leaf in leaves}
    needed: list[Combination] = []
    wanted = set(leaves)
    needed += [_linear_part(expr, wanted, needed) for expr in exprs]
    rows = {tuple(form.get(leaf, 0) for leaf in leaves) for form in needed if form}
    return {
        leaves[pivot]: {leaf: entry for leaf, entry in zip(leaves, row, strict=True) if entry}
        for pivot, row in (echelon([list(row) for row in rows]) if rows else {}).items()
    }


class Block:
    """Summands that the question ties together, as factors of one generating polynomial."""

    def __init__(self, members: Sequence[Summand], basis: Mapping[Basic, Combination]) -> None:
        self.members = members
        self.factors = [(_projected(member, basis), member.copies) for member in members]

    def leaves(self, table: Table) -> Table:
        """The values of the question's leaves, from those of the totals."""
        leaves = {leaf: table.column(leaf) for member in self.members for leaf in member.sums}
        for member in self.members:
            leaves |= decoded(table, member.encoded)
        return table.with_columns(leaves)

    @cached_property
    def lattice(self) -> ExponentLattice:
        return ExponentLattice(self.factors)

    def table(self) -> Table:
        is_one_draw = len(self.factors) == 1 == self.factors[0][1]
        is_unused = not any(table.columns for table, _ in self.factors)  # as X is, in X + Y > X
        return self.leaves(self.factors[0][0] if is_one_draw or is_unused else self.lattice.expanded())


def _projected(member: Summand, basis: Mapping[Basic, Combination]) -> Table:
    columns: dict[Hashable, Scaled] = {k: c for k, c in member.draw.columns.items() if isinstance(k, tuple)}
    own = {leaf: member.draw.columns[leaf] for leaf in member.sums}
    for kept, form in basis.items():
        if shares := [(own[leaf], share) for leaf, share in form.items() if leaf in own]:
            columns[kept] = add(
                [Scaled(scale(c.numbers, int(k.p)), c.denominator * int(k.q)) for c, k in shares]
            )
    return member.draw.with_columns(columns)


def decoded(table: Table, encodings: Mapping[Statistic, Encoding]) -> dict[Basic, Column]:
    return {
        statistic: encoding.decode([table.columns[statistic, i] for i in range(len(encoding.pieces))])
        for statistic, encoding in encodings.items()
    }


def blocks(exprs: Sequence[Basic], summands: Sequence[Summand]) -> list[Block]:
    """Independent blocks that between them give a value to every leaf of the summands."""
    owner = {leaf: place for place, summand in enumerate(summands) for leaf in summand.sums}
    basis = _basis(exprs, list(owner), are_tied=len(summands) == 1)
    links = [(owner[kept], owner[leaf]) for kept, form in basis.items() for leaf in form]
    components = connected_components((list(range(len(summands))), links))
    return [Block([summands[place] for place in component], basis) for component in components]
