"""Minimax and undominated rules of a finite problem in rational numbers, with their certificates.

`costs[x][a][s]` is the loss of action a in state s, times the probability of observation x in that state.
A rule gives each observation a probability for each action, so its risks are linear in those.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add, mul

from flint import fmpq

from exactlearn.limits.budget import over_budget, raised
from exactlearn.numbers.simplex import Vector, minimise

Costs = Sequence[Sequence[Vector]]

_MOST_WORK = 4 * 10**8  # entries of the programme, times the bits of a basic solution
_MOST_BRANCHES = 80_000
_ZERO, _ONE = fmpq(0), fmpq(1)


def risks_of(costs: Costs, rule: Sequence[Vector]) -> list[fmpq]:
    used = [
        (p, cost) for row, ps in zip(costs, rule, strict=True) for p, cost in zip(ps, row, strict=True) if p
    ]
    return [sum((p * cost[state] for p, cost in used), _ZERO) for state in range(len(costs[0][0]))]


def weighted(weights: Vector, risks: Vector) -> fmpq:
    return sum(map(mul, weights, risks), _ZERO)


def least_weighted(costs: Costs, weights: Vector) -> fmpq:
    """The Bayes risk, if the weights are a prior."""
    return sum((min(weighted(weights, cost) for cost in row) for row in costs), _ZERO)


def is_law(masses: Vector) -> bool:
    return min(masses) >= 0 and sum(masses, _ZERO) == 1


def dominates(risks: Vector, others: Vector) -> bool:
    return all(a <= b for a, b in zip(risks, others, strict=True)) and list(risks) != list(others)


@dataclass(frozen=True)
class SaddlePoint:
    rule: list[list[fmpq]]
    risks: list[fmpq]
    prior: list[fmpq]  # least favourable
    weights: list[fmpq]  # all positive, and the rule is Bayes for them: so it is admissible


def solve(costs: Costs, benchmark: Vector | None = None) -> SaddlePoint:
    """Of the rules whose greatest excess over the benchmark is least, one with the least total risk."""
    seen, actions, states = len(costs), len(costs[0]), len(costs[0][0])
    check_size(seen, actions, states, max(e.height_bits() for row in costs for cost in row for e in cost))
    benchmark = benchmark or [_ZERO] * states
    # The excess is measured from a floor that no rule reaches, so that it is a positive variable.
    floor = sum((min(cost[0] for cost in row) for row in costs), _ZERO) - benchmark[0] - 1
    units = [[_ONE if i == j else _ZERO for j in range(states + seen)] for i in range(states + seen)]
    choices = [[*cost, *units[states + x][states:]] for x, row in enumerate(costs) for cost in row]
    slack = len(choices)
    columns = [*choices, *units[:states], [-_ONE] * states + [_ZERO] * seen]
    totals = [sum(cost, _ZERO) for row in costs for cost in row]
    first = [min(range(x * actions, (x + 1) * actions), key=totals.__getitem__) for x in range(seen)]
    worst = max(range(states), key=lambda s: sum((columns[j][s] for j in first), -benchmark[s]))
    vertex = minimise(
        columns,
        [level + floor for level in benchmark] + [_ONE] * seen,
        [[_ZERO] * (slack + states) + [_ONE], totals + [_ZERO] * (states + 1)],
        [*first, *(slack + s for s in range(states + 1) if s != worst)],
    )
    rule = [vertex.point[x * actions : (x + 1) * actions] for x in range(seen)]
    excess, total = vertex.reduced_costs
    # With this much weight on the excess, the vertex is best for the sum of the two objectives.
    scale = max([_ZERO, *(-t / e for e, t in zip(excess, total, strict=True) if e > 0)])
    weights = [1 + total[slack + s] + scale * excess[slack + s] for s in range(states)]
    return SaddlePoint(rule, risks_of(costs, rule), excess[slack:-1], weights)


def check_size(seen: int, actions: int, states: int, bits: int = 0) -> None:
    if (needed := (seen + states) * (seen * actions + states) * min(states, seen * actions) * (bits + 16)) > (
        limit := raised(_MOST_WORK)
    ):
        raise over_budget(
            f"the linear programme for {states} states, {seen} observations and {actions} actions is too "
            "large: merge some of them, or give probabilities with fewer digits",
            needed,
            limit,
        )


def pure_minimax(costs: Costs) -> tuple[fmpq, list[tuple[int, ...]]]:
    """The least maximum risk of a pure rule, and every rule that has it, by branch and bound."""
    prior = solve(costs).prior
    # The risk under a least favourable prior is one more lower bound on the maximum.
    rows = [[[*cost, weighted(prior, cost)] for cost in row] for row in costs]
    least = [[min(column) for column in zip(*row, strict=True)] for row in rows]
    extras = [
        [[entry - low for entry, low in zip(cost, lows, strict=True)] for cost in row]
        for row, lows in zip(rows, least, strict=True)
    ]
    pending: list[tuple[tuple[int, ...], list[fmpq]]] = [
        ((), [sum(column, _ZERO) for column in zip(*least, strict=True)])
    ]
    found: list[tuple[int, ...]] = []
    best, work = None, 0
    while pending:
        rule, bounds = pending.pop()
        if best is not None and max(bounds) > best:
            continue
        if len(rule) == len(costs):
            if max(bounds) != best:
                best, found = max(bounds), []
            found.append(rule)
            continue
        if (work := work + len(costs[0]) * (1 + len(prior) // 4)) > raised(_MOST_BRANCHES):
            raise over_budget(
                f"there are too many of the {len(costs[0])}^{len(costs)} pure rules to search: "
                "allow randomised rules, or merge observations"
            )
        branches = [((*rule, a), [*map(add, bounds, extra)]) for a, extra in enumerate(extras[len(rule)])]
        pending += sorted(branches, key=lambda branch: max(branch[1]), reverse=True)
    assert best is not None
    return best, found
