"""Sums of independent vectors, read off a product of powers of generating polynomials."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import reduce
from math import comb, gcd, lcm, prod
from operator import mul
from typing import Any

import flint
import numpy as np

from exactlearn.limits.budget import check_table
from exactlearn.model.distribution import Distribution

from .columns import INT64_SAFE, Array, Scaled, objects, scale
from .operations import add
from .table import Table

Factor = tuple[Table, int]  # the law of one vector, and how many independent copies of it are added


def echelon(rows: Any) -> dict[int, list[flint.fmpq]]:
    """The rows of a matrix's reduced echelon form, by their pivots."""
    reduced, rank = flint.fmpq_mat(rows).rref()
    return {next(j for j, entry in enumerate(row) if entry): row for row in reduced.tolist()[:rank]}


def _term_count(factors: Sequence[Factor], box: int) -> int:
    """A bound on the number of terms: the count vectors, or the box that holds the exponents."""
    count = 1
    for table, copies in factors:
        choices = min(copies, len(table) - 1)
        count *= comb(copies + len(table) - 1, choices) if choices < box.bit_length() else box
        if count >= box:
            return box
    return count


class ExponentLattice:
    """Packs the independent statistics of a sum into the exponent of one variable."""

    def __init__(self, factors: Sequence[Factor]) -> None:
        self.factors = factors = [(table.merged(), copies) for table, copies in factors]
        keys = dict.fromkeys(key for table, _ in factors for key in table.columns)
        self.units = {key: lcm(*(table.column(key).denominator for table, _ in factors)) for key in keys}
        vectors = [
            np.array([table.column(key).over(unit) for key, unit in self.units.items()], dtype=object).T
            for table, _ in factors
        ]
        counts = [copies for _, copies in factors]
        self.origin = [
            sum(copies * vector[0, j] for copies, vector in zip(counts, vectors, strict=True))
            for j in range(len(keys))
        ]

        # Only independent statistics need a variable: the others are linear in them.
        moves = np.concatenate([vector - vector[0] for vector in vectors])
        self.basis = echelon((moves.T @ moves if len(moves) > len(keys) else moves).tolist()) if keys else {}
        self.exponents = [np.zeros(len(table), dtype=object) for table, _ in factors]
        self.axes, self.box = {}, 1
        for pivot in self.basis:
            step = gcd(*moves[:, pivot])
            heights = [(vector[:, pivot] - vector[:, pivot].min()) // step for vector in vectors]
            extent = 1 + sum(copies * height.max() for copies, height in zip(counts, heights, strict=True))
            start = sum(copies * height[0] for copies, height in zip(counts, heights, strict=True))
            self.exponents = [
                e + self.box * height for e, height in zip(self.exponents, heights, strict=True)
            ]
            self.axes[pivot] = (self.box, extent, start, step)
            self.box *= extent
        self.terms = _term_count(factors, self.box)
        self.bits = sum(copies * (table.denominator - 1).bit_length() for table, copies in factors)
        self.is_dense = len(self.basis) <= 1 and self.box <= 2 * self.terms

    def bases(self) -> dict[int, Any]:
        """The polynomial that is raised to each power: a short one's power costs less than a long product."""
        ring = flint.fmpz_mpoly_ctx.get(("z",), "lex")
        by_power: dict[int, list[Any]] = defaultdict(list)
        for (table, copies), places in zip(self.factors, self.exponents, strict=True):
            if self.is_dense:
                coefficients = np.zeros(places.max() + 1, dtype=object)
                coefficients[places.astype(np.int64)] = table.weights
                by_power[copies].append(flint.fmpz_poly(coefficients.tolist()))
            else:
                terms = zip(places.tolist(), table.weights.tolist(), strict=True)
                by_power[copies].append(ring.from_dict({(place,): weight for place, weight in terms}))
        return {copies: reduce(mul, bases) for copies, bases in by_power.items()}

    def expanded(self) -> Table:
        check_table(self.terms, self.bits)
        product = reduce(mul, (base**copies for copies, base in self.bases().items()))
        weights = objects(product.coeffs())
        if not self.is_dense:
            return self.table(objects(int(place) for (place,) in product.monoms()), weights)
        places = np.flatnonzero(weights)
        return self.table(places, weights[places])

    def table(self, places: Array, weights: Array) -> Table:
        """The statistics at these exponents."""
        places = places.astype(np.int64 if self.box < INT64_SAFE else object)
        moved = {
            pivot: scale(places // stride % size - start, step)
            for pivot, (stride, size, start, step) in self.axes.items()
        }
        columns: dict[Hashable, Scaled] = {}
        for j, (key, unit) in enumerate(self.units.items()):
            shares = ((moved[pivot], row[j]) for pivot, row in self.basis.items() if row[j])
            parts = [Scaled(scale(numbers, int(share.p)), int(share.q)) for numbers, share in shares]
            total = add([Scaled(scale(np.ones(len(places), dtype=np.int64), self.origin[j])), *parts])
            numbers = total.numbers if total.denominator == 1 else total.numbers // total.denominator
            columns[key] = Scaled(numbers, unit)
        return Table(columns, weights, int(prod(flint.fmpz(t.denominator) ** n for t, n in self.factors)))


def law_factor(law: Distribution, keys: Sequence[Hashable]) -> Factor:
    """A finite law as a number of copies of a simpler one, with one key for each coordinate."""
    summand, copies = law.summands() or (law, 1)
    check_table(summand.size or 0, 64 * 20)  # listing an atom makes several SymPy objects
    return Table.listing(keys, [atom for atom in summand.table() if atom[1] != 0]), copies
