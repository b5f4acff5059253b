"""Exact linear programming by the revised simplex method, with FLINT solving for each basis.

z3's and SymPy's optimisers are too slow on dense programmes with a few hundred variables.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from flint import fmpq, fmpq_mat

from exactlearn.errors import Undefined
from exactlearn.limits.budget import over_budget, raised

Vector = Sequence[fmpq]

_MOST_PIVOTS = 3_000


@dataclass(frozen=True)
class Vertex:
    point: list[fmpq]
    reduced_costs: list[list[fmpq]]  # for each objective, at the basis where it was made least


def minimise(
    columns: Sequence[Vector], target: Vector, objectives: Sequence[Vector], start: Sequence[int]
) -> Vertex:
    """The weights x >= 0 with sum(x * column) = target that make the objectives least, one after another.

    `start` lists the columns of a feasible basis.
    """
    matrix, basis = fmpq_mat(columns), list(start)
    allowed, reduced_costs = list(range(len(columns))), []
    for costs in objectives:
        stalled = 0
        for pivots in count():
            square = fmpq_mat([columns[j] for j in basis])
            prices = square.solve(fmpq_mat([[costs[j]] for j in basis]))
            reduced = (fmpq_mat(len(costs), 1, costs) - matrix * prices).entries()
            if not (gainful := [j for j in allowed if reduced[j] < 0]):
                break
            if pivots == (limit := raised(_MOST_PIVOTS)):
                raise over_budget(f"the linear programme needs over {limit:,} steps: make it smaller")
            # The steepest column is quick but can cycle; the first (Bland's rule) cannot.
            entering = gainful[0] if stalled > len(basis) else min(gainful, key=reduced.__getitem__)
            rows = square.transpose().solve(fmpq_mat([target, columns[entering]]).transpose()).tolist()
            limits = [(level / rate, basis[i], i) for i, (level, rate) in enumerate(rows) if rate > 0]
            if not limits:
                raise Undefined("the linear programme has no least value: bound its variables")
            step, _, leaving = min(limits)
            basis[leaving], stalled = entering, 0 if step else stalled + 1
        allowed = [j for j in allowed if reduced[j] == 0]
        reduced_costs.append(reduced)
    levels = dict(
        zip(basis, square.transpose().solve(fmpq_mat(len(target), 1, target)).entries(), strict=True)
    )
    return Vertex([levels.get(j, fmpq()) for j in range(len(columns))], reduced_costs)
