"""Bayes actions and Bayes risk of a large table of rational numbers, with no expression for each entry."""

from __future__ import annotations

from sympy import Add, Basic, FiniteSet, Rational, Tuple

from exactlearn.model.context import Context
from exactlearn.model.named import Computed
from exactlearn.model.node import Scalar
from exactlearn.model.pen import Pen
from exactlearn.numbers.rationals import from_fmpq

from .game import rationals
from .solving import weighted


class _Weighed(Computed):
    """With args (game, the prior's mass for each state)."""

    meaning = "at each observation, each action's losses are weighted by prior times likelihood"
    checked_by = "enumeration"

    def compute(self, context: Context) -> Basic:
        prior = rationals(self.args[1])
        return self.summary(
            [[from_fmpq(weighted(prior, cost)) for cost in row] for row in self.args[0].costs]
        )

    def check(self, value: Basic, context: Context) -> bool:
        game, prior = self.args
        joint = ([p * mass for p, mass in zip(prior, masses, strict=True)] for masses in game.likelihoods)
        scores = [
            [sum(w * loss for w, loss in zip(ws, row, strict=True)) for row in game.args[2]] for ws in joint
        ]
        return bool(value == self.summary(scores))

    def summary(self, scores: list[list[Rational]]) -> Basic:
        raise NotImplementedError


class SumOfLeast(_Weighed, Scalar):
    def summary(self, scores: list[list[Rational]]) -> Basic:
        return Add(*map(min, scores))

    def notation(self, pen: Pen) -> str:
        return pen.either(
            "sum(min(sum(pi(theta)*P(x | theta)*L(a, theta), theta), a), x)",
            r"\sum_{x} \min_{a} \sum_{\theta} \pi(\theta) P(x \mid \theta) L(a, \theta)",
        )


class EachBest(_Weighed):
    def summary(self, scores: list[list[Rational]]) -> Basic:
        actions = self.args[0].actions
        return Tuple(
            *(
                FiniteSet(*(action for action, score in zip(actions, row, strict=True) if score == least))
                for row, least in zip(scores, map(min, scores), strict=True)
            )
        )

    def notation(self, pen: Pen) -> str:
        return pen.words("the best actions at each observation")
