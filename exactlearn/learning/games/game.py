"""A decision problem with finitely many states, actions and observations, as tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product

from flint import fmpq
from sympy import Add, Basic, Dict, Expr, S, Tuple

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Cases
from exactlearn.model.laws.base import Distribution
from exactlearn.model.laws.finite import Finite
from exactlearn.model.node import Node
from exactlearn.model.pen import Pen
from exactlearn.numbers.rationals import from_fmpq, to_fmpq

from .solving import Costs, check_size

MOST_RULES = 5_000
_MOST_OBSERVATIONS = 2_000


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
