"""A finite decision problem as a game, and its minimax and undominated rules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from operator import add, mul

from flint import fmpq
from sympy import Add, Basic, Dict, Expr, S, Tuple

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Cases
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.finite import Finite
from exactlearn.model.node import Node
from exactlearn.model.printing import Pen
from exactlearn.numbers.rationals import from_fmpq, to_fmpq
from exactlearn.numbers.simplex import Vector, minimise

Costs = Sequence[Sequence[Vector]]

_MOST_WORK = 4 * 10**8  # entries of the programme, times the bits of a basic solution
_MOST_BRANCHES = 80_000
_ZERO, _ONE = fmpq(0), fmpq(1)
MOST_RULES = 5_000
_MOST_OBSERVATIONS = 2_000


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


def atoms_of(law: Distribution) -> list[tuple[Basic, Expr]]:
    if law.size is None:
        raise NoClosedForm(
            f"this needs finitely many observations, and those of {law} cannot be listed: group them, "
            "or ask for a risk, a Bayes risk or the Bayes actions at one observation"
        )
    if law.size > (limit := raised(_MOST_OBSERVATIONS)):
        raise over_budget(
            f"{law} has over {limit:,} values: group the observations",
            law.size,
            limit,
        )
    return [(value, mass) for value, mass in law.table() if mass != 0]


def times(mass: Expr, loss: Expr) -> Expr:
    """An infinite loss counts only where it has a chance."""
    if loss.is_infinite or mass is S.Zero:
        return Cases([(loss, mass > 0), (S.Zero, S.true)])
    return mass * loss


def parameters_of(law: Distribution) -> set[Basic]:
    """Its symbols, but for those that only name its values."""
    if not isinstance(law, Finite):
        return set(law.free_symbols)
    return set(Tuple(*law.masses, *(value for value in law.values if not value.is_Symbol)).free_symbols)


def observations_of(laws: Iterable[Distribution]) -> tuple[Basic, ...]:
    """All that is possible under some law, in order."""
    return Finite.of((value, S.One) for law in laws for value, _ in atoms_of(law)).values


def rule_from(observations: Sequence[Basic], choices: Sequence[Basic]) -> Basic:
    """With no data, a rule is just its action."""
    return Dict(*zip(observations, choices, strict=True)) if observations else choices[0]


def law_on(labels: Iterable[Basic], masses: Iterable[fmpq]) -> Finite:
    return Finite.of(zip(labels, map(from_fmpq, masses), strict=True))


def rationals(numbers: Iterable[Expr]) -> list[fmpq]:
    found = []
    for number in numbers:
        if not number.is_Rational:
            raise NoClosedForm(
                f"comparing all rules needs rational losses and probabilities, and here is {number}: "
                "give rational numbers, or compare two rules with dominates"
            )
        found.append(to_fmpq(number))
    return found


class Game(Node):
    """With args (states, actions, a row of losses for each action, a law for each state or none)."""

    @property
    def states(self) -> tuple[Basic, ...]:
        return self.args[0].args

    @property
    def actions(self) -> tuple[Basic, ...]:
        return self.args[1].args

    @property
    def free_symbols(self) -> set[Basic]:
        return set(self.args[2].free_symbols).union(*map(parameters_of, self.args[3]))

    @cached_property
    def observations(self) -> tuple[Basic, ...]:
        return observations_of(self.args[3])

    @cached_property
    def likelihoods(self) -> list[list[Expr]]:
        """A row for each observation. Having no data is like one observation that is certain."""
        tables = [dict(atoms_of(law)) for law in self.args[3]]
        rows = [[table.get(seen, S.Zero) for table in tables] for seen in self.observations]
        return rows or [[S.One] * len(self.states)]

    @cached_property
    def costs(self) -> Costs:
        losses = [rationals(row) for row in self.args[2]]
        return [
            [[mass * loss for mass, loss in zip(masses, row, strict=True)] for row in losses]
            for masses in map(rationals, self.likelihoods)
        ]

    @property
    def programme(self) -> Costs:
        """The costs, for a linear programme. One that is plainly too large is refused first."""
        seen = max((law.size or 1 for law in self.args[3]), default=1)
        check_size(seen, len(self.actions), len(self.states))
        return self.costs

    @property
    def is_rational(self) -> bool:
        return all(entry.is_Rational for row in (*self.args[2], *self.likelihoods) for entry in row)

    @property
    def rule_count(self) -> int:
        return int(len(self.actions) ** len(self.likelihoods))

    def pure_risks(self) -> dict[tuple[int, ...], list[Expr]]:
        """The risks of every pure rule, under the places of its actions."""
        if self.rule_count > (limit := raised(MOST_RULES)):
            raise over_budget(
                f"there are {len(self.actions)}^{len(self.likelihoods)} pure rules, and the limit is "
                f"{limit:,}: ask about one rule, or for a Bayes or a randomised minimax rule",
                self.rule_count,
                limit,
            )
        terms = [
            [[times(mass, loss) for mass, loss in zip(masses, row, strict=True)] for row in self.args[2]]
            for masses in self.likelihoods
        ]
        return {
            places: [
                Add(*column) for column in zip(*(terms[x][a] for x, a in enumerate(places)), strict=True)
            ]
            for places in product(range(len(self.actions)), repeat=len(terms))
        }

    def pure(self, places: Iterable[int]) -> Basic:
        return rule_from(self.observations, [self.actions[place] for place in places])

    def mixed(self, rule: Iterable[Iterable[fmpq]]) -> Basic:
        laws = [law_on(self.actions, masses) for masses in rule]
        return rule_from(self.observations, [law.values[0] if law.size == 1 else law for law in laws])

    def notation(self, pen: Pen) -> str:
        return pen.call("Game", [Tuple(*self.states), Tuple(*self.actions)])
