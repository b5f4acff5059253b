"""The least maximum risk, the rules that have it, and the prior that proves it."""

from __future__ import annotations

from functools import cached_property

from sympy import Basic, FiniteSet, Tuple

from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Maximum, Minimum
from exactlearn.model.context import Context
from exactlearn.model.named import Computed, SetValued
from exactlearn.model.node import Scalar
from exactlearn.model.pen import Pen
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.rationals import from_fmpq

from ..minimisers import Minimisers
from .game import MOST_RULES, law_on
from .risks import Letter, delta, theta
from .solving import Solution, is_law, least_weighted, pure_minimax, risks_of, solve


def _over_rules(pen: Pen, operator: str, kind: str) -> str:
    risk = f"R({theta(pen)}, {delta(pen)})"
    return pen.either(
        f"{operator}(max({risk}, theta), {kind} delta)",
        rf"\operatorname*{{{operator}}}_{{\text{{{kind} }} \delta}} \max_{{\theta}} {risk}",
    )


class _Saddle(Computed):
    """A part of the solution of a game, which is its one arg."""

    meaning = (
        "by linear programming: the rule's greatest risk equals the prior's Bayes risk, "
        "so neither can be bettered"
    )
    checked_by = "algebra"

    @cached_property
    def solution(self) -> Solution:
        return solve(self.args[0].programme)

    def check(self, value: Basic, context: Context) -> bool:
        """Weak duality: no rule's maximum risk is below any prior's Bayes risk."""
        costs, rule, prior = self.args[0].costs, self.solution.rule, self.solution.prior
        risks = risks_of(costs, rule)
        is_tight = risks == self.solution.risks and max(risks) == least_weighted(costs, prior)
        return is_tight and all(map(is_law, [prior, *rule])) and value == self.compute(context)

    def working(self, value: Basic) -> Working:
        game, found = self.args[0], self.solution
        bayes_risk = from_fmpq(least_weighted(game.costs, found.prior))
        return Working(
            before=(
                Aside("Take the rule", Letter.of("delta*"), game.mixed(found.rule)),
                Aside("Its risks are", Letter.of("R"), Tuple(*map(from_fmpq, found.risks))),
                Aside("Take the prior", Letter.of("pi*"), law_on(game.states, found.prior)),
                Aside("Its Bayes risk is", Letter.of("r"), bayes_risk),
            )
        )


class MinimaxRisk(_Saddle, Scalar):
    def compute(self, context: Context) -> Basic:
        return from_fmpq(max(self.solution.risks))

    def notation(self, pen: Pen) -> str:
        return _over_rules(pen, "min", "randomised")


class MinimaxRule(_Saddle):
    def compute(self, context: Context) -> Basic:
        return self.args[0].mixed(self.solution.rule)

    def notation(self, pen: Pen) -> str:
        return _over_rules(pen, "argmin", "randomised")


class LeastFavourablePrior(_Saddle):
    def compute(self, context: Context) -> Basic:
        return law_on(self.args[0].states, self.solution.prior)

    def notation(self, pen: Pen) -> str:
        return pen.either("argmax(r(pi), pi)", r"\operatorname*{argmax}_{\pi} r(\pi)")


class _OverPureRules(Computed):
    """A few rules are compared one by one, in plain view; many are searched."""

    meaning = "each pure rule is judged by its greatest risk"
    _FEW = 32

    def compute(self, context: Context) -> Basic:
        game = self.args[0]
        if game.rule_count <= self._FEW or not game.is_rational:
            return self.listed()
        value, rules = pure_minimax(game.costs)
        return self.searched(from_fmpq(value), rules)

    def check(self, value: Basic, context: Context) -> bool:
        game = self.args[0]
        if not self._FEW < game.rule_count <= MOST_RULES or not game.is_rational:
            return super().check(value, context)
        worst = {places: max(risks) for places, risks in game.pure_risks().items()}
        least = min(worst.values())
        return bool(value == self.searched(least, [rule for rule, risk in worst.items() if risk == least]))

    def listed(self) -> Basic:
        raise NotImplementedError

    def searched(self, value: Basic, rules: list[tuple[int, ...]]) -> Basic:
        raise NotImplementedError


class PureMinimaxRisk(_OverPureRules, Scalar):
    def listed(self) -> Basic:
        return Minimum(*(Maximum(*risks) for risks in self.args[0].pure_risks().values()))

    def searched(self, value: Basic, rules: list[tuple[int, ...]]) -> Basic:
        return value

    def working(self, value: Basic) -> Working:
        game = self.args[0]
        if game.rule_count > self._FEW:
            return Working()
        worst = (Maximum.make(*risks) for risks in game.pure_risks().values())
        return Working(lines=(Minimum.make(*worst),))

    def notation(self, pen: Pen) -> str:
        return _over_rules(pen, "min", "pure")


class PureMinimaxRules(_OverPureRules, SetValued):
    def listed(self) -> Basic:
        table = self.args[0].pure_risks()
        return Minimisers.make(
            Tuple(*map(self.args[0].pure, table)), Tuple(*(Maximum(*risks) for risks in table.values()))
        )

    def searched(self, value: Basic, rules: list[tuple[int, ...]]) -> Basic:
        if len(rules) > (limit := raised(MOST_RULES)):
            raise over_budget(
                f"{len(rules):,} pure rules are minimax, too many to list: ask for their risk",
                len(rules),
                limit,
            )
        return FiniteSet(*map(self.args[0].pure, rules))

    def notation(self, pen: Pen) -> str:
        return _over_rules(pen, "argmin", "pure")
