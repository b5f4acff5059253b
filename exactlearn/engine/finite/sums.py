"""Finds the few linear combinations of sums on which a question depends, and tabulates only those.

|K - K'| needs one variable and not two, and the least of four scores needs their three differences.
Sums that occur only in a fixed combination are merged into one of them, and the others are set to 0,
which leaves the value of the question as it was.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import flint
from sympy import Basic
from sympy.core.relational import Relational
from sympy.utilities.iterables import connected_components

from exactlearn.model.branching import Choice
from exactlearn.model.scope import Source
from exactlearn.model.statistics import Statistic
from exactlearn.numbers.rationals import to_fmpq

from .columns import Column, Scaled, scale
from .convolution import ExponentLattice, echelon
from .encoding import Encoding
from .operations import add
from .table import Table

Combination = dict[Basic, flint.fmpq]
_ONE = flint.fmpq(1)
_MOST_COMBINED = 200  # sums over one sample; among more, the search costs more than it can save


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
