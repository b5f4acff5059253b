"""Rules that no other rule dominates."""

from __future__ import annotations

from collections.abc import Iterable

from flint import fmpq
from sympy import Basic, FiniteSet, S, Tuple

from exactlearn.errors import Undefined
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.context import Context
from exactlearn.model.named import Computed, SetValued
from exactlearn.model.node import Scalar
from exactlearn.model.pen import Pen
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.rationals import from_fmpq
from exactlearn.numbers.simplex import Vector

from .game import Game, law_on, rationals
from .risks import Letter
from .solving import dominates, is_law, least_weighted, risks_of, solve, weighted

_MOST_UNDOMINATED = 600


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
