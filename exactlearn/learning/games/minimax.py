"""Minimax and admissible rules, and the priors that certify them."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from flint import fmpq
from sympy import Basic, FiniteSet, S, Tuple

from exactlearn.errors import Undefined
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Maximum, Minimum
from exactlearn.model.context import Context
from exactlearn.model.named import Computed, SetValued
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.rationals import from_fmpq
from exactlearn.numbers.simplex import Vector

from ..minimisers import Minimisers
from .game import (
    MOST_RULES,
    Game,
    SaddlePoint,
    dominates,
    is_law,
    law_on,
    least_weighted,
    pure_minimax,
    rationals,
    risks_of,
    solve,
    weighted,
)
from .risks import Letter, delta, theta

_MOST_UNDOMINATED = 600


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
    def solution(self) -> SaddlePoint:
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


def _is_certified(game: Game, risks: Vector) -> bool:
    """Whether the programme's rule is as good as these risks, and Bayes for a prior with no zero in it."""
    found = solve(game.costs, risks)
    return (
        all(map(is_law, found.rule))
        and found.risks == risks_of(game.costs, found.rule)
        and (found.risks == list(risks) or dominates(found.risks, risks))
        and min(found.weights) > 0
        and weighted(found.weights, found.risks) == least_weighted(game.costs, found.weights)
    )


def _pure_by_total(game: Game) -> list[tuple[tuple[int, ...], list[fmpq]]]:
    """A rule comes after all that dominate it."""
    table = ((places, rationals(risks)) for places, risks in game.pure_risks().items())
    return sorted(table, key=lambda entry: sum(entry[1]))


class _Rival(Computed):
    """A question about a rule, with args (game, its risks, whether rivals may be randomised, the rule)."""

    @property
    def meaning(self) -> str:  # type: ignore[override]
        if self.args[2]:
            return "by linear programming; a Bayes rule for a prior with no zero in it is admissible"
        return "its risks are compared with those of every pure rule"

    @property
    def free_symbols(self) -> set[Basic]:
        return set(Tuple(*self.args[:2]).free_symbols)

    def rival(self) -> tuple[Basic, list[fmpq]] | None:
        """An undominated rule that dominates this one, and its risks."""
        game, risks = self.args[0], rationals(self.args[1])
        if self.args[2]:
            found = solve(game.programme, risks)
            return None if found.risks == risks else (game.mixed(found.rule), found.risks)
        return next(((game.pure(rule), r) for rule, r in _pure_by_total(game) if dominates(r, risks)), None)

    def check(self, value: Basic, context: Context) -> bool:
        is_certified = not self.args[2] or _is_certified(self.args[0], rationals(self.args[1]))
        return is_certified and super().check(value, context)

    def working(self, value: Basic) -> Working:
        game, risks = self.args[:2]
        asides = [Aside("The rule's risks are", Letter.of("R"), risks)]
        if (rival := self.rival()) is not None:
            asides += [
                Aside("It is dominated by", Letter.of("delta*"), rival[0]),
                Aside("That rule's risks are", Letter.of("R*"), Tuple(*map(from_fmpq, rival[1]))),
            ]
        elif self.args[2]:
            weights = solve(game.costs, rationals(risks)).weights
            prior = law_on(game.states, (weight / sum(weights) for weight in weights))
            asides.append(Aside("It is a Bayes rule for the prior", Letter.of("pi"), prior))
        return Working(before=tuple(asides))


class Admissibility(_Rival, Scalar):
    """1 if the rule is admissible, and otherwise 0."""

    is_real = True

    def compute(self, context: Context) -> Basic:
        return S.One if self.rival() is None else S.Zero

    def notation(self, pen: Pen) -> str:
        return pen.applied("1", pen(self.args[3]) + pen.words(" is admissible"))


class DominatingRule(_Rival):
    def compute(self, context: Context) -> Basic:
        if (rival := self.rival()) is None:
            raise Undefined(f"no rule dominates {self.args[3]}: it is admissible")
        return rival[0]

    def notation(self, pen: Pen) -> str:
        return pen.words("a rule that dominates ") + pen(self.args[3])


class AdmissibleRules(Computed, SetValued):
    """The admissible pure rules, with args (game, whether rivals may be randomised)."""

    meaning = "no rival has a smaller risk in some state and a larger risk in none"

    def _undominated(self) -> dict[tuple[fmpq, ...], list[tuple[int, ...]]]:
        kept: dict[tuple[fmpq, ...], list[tuple[int, ...]]] = {}
        for rule, risks in _pure_by_total(self.args[0]):
            if not any(dominates(other, risks) for other in kept):
                kept.setdefault(tuple(risks), []).append(rule)
            if len(kept) > (limit := raised(_MOST_UNDOMINATED)):
                raise over_budget(f"over {limit} pure rules are undominated: ask about one rule")
        return kept

    def _survivors(self) -> Iterable[tuple[int, ...]]:
        for risks, rules in self._undominated().items():
            if not self.args[1] or solve(self.args[0].costs, risks).risks == list(risks):
                yield from rules

    def compute(self, context: Context) -> Basic:
        return FiniteSet(*map(self.args[0].pure, self._survivors()))

    def check(self, value: Basic, context: Context) -> bool:
        judged = self._undominated() if self.args[1] else ()
        return all(_is_certified(self.args[0], risks) for risks in judged) and super().check(value, context)

    def notation(self, pen: Pen) -> str:
        rivals = "" if self.args[1] else " among pure rules"
        return pen.curly(pen.words(f"pure rules that are admissible{rivals}"))
