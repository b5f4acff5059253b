"""A dictionary's values at listed points, as a table of rationals that SymPy never looks into."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from operator import mul
from typing import TYPE_CHECKING, Any, cast

from flint import fmpq_mat
from sympy import Abs, Add, Basic, Expr, Lambda, Rational, S, Tuple

from exactlearn.model.branching import Maximum
from exactlearn.model.context import Context
from exactlearn.model.laws.finite import Rademacher
from exactlearn.model.named import Computed
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import Expectation
from exactlearn.model.scope import FREE
from exactlearn.model.variables import Seal
from exactlearn.numbers.packed import Packed
from exactlearn.numbers.rationals import from_fmpq

from .predictors import Entry, body_of

if TYPE_CHECKING:
    from exactlearn.engine import Scaled

_MOST_CHECKED = 2**16  # sums over the points


def rational_values(entries: Sequence[Entry], points: Sequence[Tuple]) -> Scaled | None:
    """Each entry's value at each point, entry by entry; None unless all are plainly rational."""
    from exactlearn.engine import Scaled, column_of, concatenate, evaluated

    if len(set(map(len, points))) > 1 or not all(value.is_Rational for point in points for value in point):
        return None
    coordinates = [column_of(values) for values in zip(*points, strict=True)]
    places = defaultdict(list)
    for place, entry in enumerate(entries):
        places[entry.predictor.signature.args if isinstance(entry.predictor, Lambda) else ()].append(place)
    rows: dict[int, Any] = {}
    for signature, mine in places.items():
        if len(signature) not in (0, len(coordinates)) or not all(part.is_Symbol for part in signature):
            return None
        leaves = dict(zip(signature, coordinates, strict=False))
        rows |= zip(mine, evaluated([body_of(entries[at]) for at in mine], leaves, len(points)), strict=True)
    if not all(isinstance(row, Scaled) for row in rows.values()):
        return None
    return cast(Scaled, concatenate([rows[place] for place in range(len(entries))]))


def values_at(entries: Sequence[Entry], points: Sequence[Tuple]) -> Packed | None:
    """A row for each entry and a column for each point; None unless all values are plainly rational."""
    if (values := rational_values(entries, points)) is None:
        return None
    return Packed(fmpq_mat(len(entries), len(points), values.numbers.tolist()) / values.denominator)


def mean_over_signs(rows: Sequence[Sequence[Expr]], absolute: bool) -> Expr:
    """E max over the rows of the sum of sigma_i times the row's i-th value."""
    seals = [Seal((f"sigma_{i + 1}",), Rademacher(), FREE, "sign") for i in range(len(rows[0]))]
    signs = [seal.variables[0] for seal in seals]
    sums = [Add(*map(mul, signs, row)) for row in rows]
    best = Maximum(*(Abs(total, evaluate=False) if absolute and total != 0 else total for total in sums))
    return Expectation.over(seals, best)


class ListedCorrelation(Computed, Scalar):
    """`mean_over_signs` of a long table, with args (table, absolute)."""

    is_real = True
    meaning = "the best row for each choice of signs"

    def notation(self, pen: Pen) -> str:
        total = pen.either("sum(sigma_i f_i)", r"\sum_i \sigma_i f_i")
        total = pen.either(f"|{total}|", rf"\Big|{total}\Big|") if self.args[1] else total
        table = pen(self.args[0])
        return pen.applied("E", pen.either(f"max({total}, f in {table})", rf"\max_{{f \in {table}}} {total}"))

    def compute(self, context: Context) -> Basic:
        import numpy as np

        from exactlearn.engine import Table, mean_of_greatest

        table, absolute = self.args
        rows, unit = self._whole_rows()
        forms = np.array([[*row, 0] for row in rows], dtype=object)
        mean = mean_of_greatest(forms, [Table.listing([0], Rademacher().table())] * table.cols)
        if mean is None:
            return mean_over_signs(
                [list(map(from_fmpq, row)) for row in table.numbers.tolist()], bool(absolute)
            )
        return mean / unit

    def _whole_rows(self) -> tuple[list[list[int]], int]:
        """The rows, and their negatives if there are bars, times a number that makes them whole."""
        numbers, unit = self.args[0].numbers.numer_denom()
        rows = numbers.tolist() + ((-numbers).tolist() if self.args[1] is S.true else [])
        return [list(map(int, row)) for row in rows], int(unit)

    def check(self, value: Basic, context: Context) -> bool:
        """On a few points, by going through the signs."""
        (rows, unit), points = self._whole_rows(), self.args[0].cols
        if not value.is_Rational or len(rows) << points > _MOST_CHECKED:
            return super().check(value, context)
        best = (max(sum(map(mul, signs, row)) for row in rows) for signs in product((-1, 1), repeat=points))
        return bool(value == Rational(sum(best), unit << points))
