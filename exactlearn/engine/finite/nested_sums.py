"""Goes through a sample atom by atom, for questions that use many sums but few of them at a time.

The greatest gap over nested sets needs only the draws placed so far and the greatest gap so far. Weights
are held as polynomials in z, whose exponent is the number of draws still to be placed. Giving some of
them to an atom of weight w then turns p(z) into p(z + w).
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from math import comb, prod

import flint
import numpy as np
from sympy import Basic

from exactlearn.limits.budget import MOST_DRAWS, check_table, check_work
from exactlearn.limits.guard import progress

from .columns import Scaled, groups, objects, scale
from .convolution import echelon
from .operations import add
from .program import Program
from .sums import Summand
from .table import Table

_WORTH_FOLDING = 20_000  # count vectors; below this the generating polynomial is quick


@dataclass(frozen=True)
class _Atom:
    summand: Summand
    weight: int
    moves: Mapping[Basic, int]  # what a draw of it adds to each sum, beyond what the summand's last atom does
    is_last: bool


def _atoms(summands: Sequence[Summand]) -> list[_Atom]:
    """The atoms in order, with those of several samples side by side."""
    placed = []
    for summand in summands:
        draw = summand.draw.merged()
        for row in range(len(draw)):
            moves = {s: int(draw.columns[s].numbers[row] - draw.columns[s].numbers[-1]) for s in summand.sums}
            placed.append((row, _Atom(summand, int(draw.weights[row]), moves, row == len(draw) - 1)))
    return [atom for _, atom in sorted(placed, key=lambda pair: pair[0])]


def _rank(rows: list[list[int]]) -> int:
    return len(echelon(rows)) if rows and rows[0] else 0


class Fold:
    def __init__(self, exprs: Sequence[Basic], summands: Sequence[Summand]) -> None:
        self.summands, self.atoms = summands, _atoms(summands)
        self.finished = {leaf: 0 for summand in summands for leaf in summand.sums}
        for stage, atom in enumerate(self.atoms):
            self.finished |= {leaf: stage for leaf, move in atom.moves.items() if move}
        self.program = Program(exprs, self.finished)

    @classmethod
    def if_quicker(cls, exprs: Sequence[Basic], summands: Sequence[Summand]) -> Fold | None:
        """The fold, if its tables have fewer dimensions than the generating polynomial has variables."""
        if not all(summand.is_plain for summand in summands):
            return None
        sums = sum(len(s.sums) for s in summands)
        vectors = prod(comb(s.copies + len(s.draw) - 1, min(s.copies, len(s.sums))) for s in summands)
        if (
            sums < 3
            or vectors < _WORTH_FOLDING
            or any(s.copies == 1 or len(s.draw) > MOST_DRAWS for s in summands)
        ):
            return None
        fold = cls(exprs, summands)
        variables = _rank([[atom.moves.get(leaf, 0) for atom in fold.atoms] for leaf in fold.finished])
        return fold if fold.dimensions < variables / len(summands) + len(summands) - 1 else None

    @property
    def rows(self) -> int:
        """About how many its longest table has."""
        return (max(summand.copies for summand in self.summands) + 1) ** self.dimensions

    @cached_property
    def dimensions(self) -> int:
        """The most quantities that vary apart from each other in any of its tables."""
        return max(map(self._dimensions_after, range(len(self.atoms))))

    def _dimensions_after(self, stage: int) -> int:
        seen = self.atoms[: stage + 1]
        counts = [[int(atom.summand is summand) for atom in seen] for summand in self.summands]
        sums = [
            [atom.moves.get(leaf, 0) for atom in seen] for leaf, end in self.finished.items() if end > stage
        ]
        return _rank(counts + sums) + self.program.carried_past(stage)

    def table(self) -> Table:
        """The joint law of the expressions, with their positions as keys."""
        most = max(summand.copies for summand in self.summands)
        bits = sum(s.copies * s.draw.denominator.bit_length() for s in self.summands)
        check_table(self.rows, bits)
        check_work(len(self.atoms) * self.rows * most * (1 + bits // 512) // 4)
        start: dict[Hashable, Scaled] = {
            summand: Scaled(np.array([summand.copies])) for summand in self.summands
        }
        start |= {("partial", leaf): Scaled(np.zeros(1, dtype=np.int64)) for leaf in self.finished}
        table = Table(
            start, objects([flint.fmpz(1)]), prod(s.draw.denominator**s.copies for s in self.summands)
        )
        with progress(len(self.atoms), "atoms") as advance:
            for stage, atom in enumerate(self.atoms):
                table = self._with_results(_placed(table, atom), stage).merged()
                advance()
        outputs = (self.program.column(output, table.columns, len(table)) for output in self.program.outputs)
        return table.with_columns(dict(enumerate(outputs)))

    def _with_results(self, table: Table, stage: int) -> Table:
        columns = dict(table.columns)
        for summand in self.summands:
            last = summand.draw.merged().take(np.array([-1]))
            for leaf in (leaf for leaf in summand.sums if self.finished[leaf] == stage):
                base = scale(
                    np.ones(len(table), dtype=np.int64), int(last.columns[leaf].numbers[0]) * summand.copies
                )
                total = add([columns.pop(("partial", leaf)), Scaled(base)])
                columns[leaf] = Scaled(total.numbers, last.columns[leaf].denominator)
        own = {key: column for key, column in columns.items() if isinstance(key, (Summand, tuple))}
        return table.with_columns(own | self.program.run(stage, columns, len(table)))


def _placed(table: Table, atom: _Atom) -> Table:
    """The table once any number of the remaining draws have fallen on the atom; if it is the last, all."""
    remaining = table.columns[atom.summand].numbers
    columns = {key: column for key, column in table.columns.items() if key is not atom.summand}
    if atom.is_last:
        powers = objects(flint.fmpz(atom.weight) ** count for count in range(remaining.max() + 1))
        return Table(columns, table.weights * powers[remaining], table.denominator)
    moves = {("partial", leaf): move for leaf, move in atom.moves.items() if move}
    for key, move in moves.items():  # as if all fell on it, which does not depend on how many do
        columns[key] = add([columns[key], Scaled(scale(remaining, move))])
    first, group = groups(columns.values(), len(table))
    order = np.argsort(group, kind="stable")
    shift, shifted = flint.fmpz_poly([atom.weight, 1]), []
    for start, end in pairwise(np.searchsorted(group[order], np.arange(len(first) + 1))):
        rows = order[start:end]
        coefficients = np.zeros(remaining[rows].max() + 1, dtype=object)
        coefficients[remaining[rows]] = table.weights[rows]
        shifted.append(flint.fmpz_poly(coefficients.tolist())(shift).coeffs())
    lengths = np.array(list(map(len, shifted)))
    check_table(int(lengths.sum()), table.denominator.bit_length())
    left = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    rows = np.repeat(first, lengths)
    columns = {key: column.take(rows) for key, column in columns.items()}
    for key, move in moves.items():
        columns[key] = add([columns[key], Scaled(scale(left, -move))])
    weights = objects(weight for polynomial in shifted for weight in polynomial)
    return Table({**columns, atom.summand: Scaled(left)}, weights, table.denominator)
