"""Bayes rules and Bayes risk: the best action is found for each observation apart."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from itertools import product
from math import prod

from sympy import Add, Basic, Dummy, Eq, Expr, FiniteSet, Interval, Lambda, Rational, S, Tuple, Union
from sympy.core.relational import Relational

from exactlearn.engine import Parameters, described, rows_of
from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Cases, Indicator, Minimum
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution, equals
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.named import Computed, Defined, SetValued
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import E, Law, average_over
from exactlearn.model.reading import coordinates
from exactlearn.model.scope import sources
from exactlearn.model.variables import rv
from exactlearn.numbers.polynomials import coefficients
from exactlearn.numbers.rationals import from_fmpq

from ..decisions import BayesActions, PosteriorRisk, bayes_loss
from ..loss_properties import pinball_level, squared_error_weights
from ..minimisers import Minimisers, first_best
from ..optima import ACTION, LeastPoints, LeastValue
from .game import MOST_RULES, atoms_of, observations_of, rationals, rule_from, times, weighted
from .risks import ListedMean, Setting

_MOST_WRITTEN = 100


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


class PriorRisk(Defined, Scalar):
    text, latex = "r(%s, %s)", r"r\left(%s, %s\right)"
    meaning = "the risk, averaged over the prior"


class LeastPriorRisk(Defined, Scalar):
    text, latex = "r(%s)", r"r\left(%s\right)"
    meaning = "a Bayes rule takes, at each observation, an action whose expected loss is least"


class Chance(Computed, Scalar):
    """The mass of a listed value, with args (law, value). Different names are different values."""

    text, latex = "pmf(%s, %s)", r"\operatorname{pmf}\left(%s, %s\right)"
    meaning = "the probability of the observation in this state"
    is_real = True

    def compute(self, context: Context) -> Basic:
        return dict(atoms_of(self.args[0])).get(self.args[1], S.Zero)


class LossOfBest(Computed, Scalar):
    """The loss of the first action whose score is least, with args (losses, scores)."""

    text, latex = "at_least(%s, %s)", r"\operatorname{at\ least}\left(%s, %s\right)"
    meaning = "the loss of the action whose posterior risk is least; a tie does not change the Bayes risk"

    def compute(self, context: Context) -> Basic:
        fixed = Parameters(self, context)
        return fixed.reveal(first_best(list(zip(*fixed.hide(self).args, strict=True)), fixed.context))


def _solved(event: Basic) -> Basic:
    """The event, with each comparison that is linear in one symbol solved for it."""
    solved = {}
    for claim in event.atoms(Relational):
        symbol, *others = claim.free_symbols or [Dummy()]
        terms = None if others else coefficients(claim.lhs - claim.rhs, [symbol])
        if terms and max(terms) == (1,) and terms[1,].is_Rational:
            sign = claim.rel_op if terms[1,] > 0 else claim.reversed.rel_op
            solved[claim] = Relational(symbol, -terms.get((0,), S.Zero) / terms[1,], sign)
    return event.xreplace(solved)


class BayesRules(Computed, SetValued):
    """With args (observations, the set of best actions at each, prior)."""

    meaning = "any choice of a best action at each observation"

    def compute(self, context: Context) -> Basic:
        cases = [
            (self._choices(row.values), _solved(described(row.path, context)))
            for row in rows_of(self.args[1], context)
        ]
        return Cases([*cases[:-1], (cases[-1][0], S.true)])

    def _choices(self, best: tuple[Basic, ...]) -> Basic:
        if not self.args[0]:
            return best[0]
        if S.EmptySet in best:
            return S.EmptySet
        if not all(isinstance(ties, FiniteSet) for ties in best) or prod(map(len, best)) > raised(MOST_RULES):
            raise over_budget("too many rules tie to be listed: ask for bayes_actions at each observation")
        return FiniteSet(*(rule_from(self.args[0].args, choice) for choice in product(*best)))

    def notation(self, pen: Pen) -> str:
        prior = pen(self.args[2])
        return pen.either(
            f"argmin(r({prior}, delta), delta)", rf"\operatorname*{{argmin}}_{{\delta}} r({prior}, \delta)"
        )


class Belief:
    """A decision problem with a prior."""

    def __init__(self, setting: Setting, prior: Distribution) -> None:
        self.setting, self.prior = setting, prior
        self.atoms = atoms_of(prior) if isinstance(setting.states, Tuple) else None

    @cached_property
    def listed(self) -> tuple[Basic, ...] | None:
        """The possible observations, if they are finitely many and do not move with a continuous state."""
        laws = self._laws()
        found = observations_of(laws) if all(law.size for law in laws) else None
        return None if found is None or sources(*found) else found

    def mean(self, function: Callable[[Basic], Expr]) -> Expr:
        """The prior mean of a function of the state."""
        if self.atoms is None:
            return average_over(self.prior, "theta", function)
        states = Tuple(*(state for state, _ in self.atoms))
        return ListedMean.make(self.prior, states, Tuple(*map(function, states)))

    def _laws(self) -> list[Distribution]:
        if not self.setting.has_data:
            return []
        states = self.setting.states if self.atoms is not None else [rv("theta", self.prior)]
        return [self.setting.law_in(state) for state in states]

    def _likelihood(self, seen: Basic | None, state: Basic) -> Expr:
        if seen is None:
            return S.One
        law = self.setting.law_in(state)
        if self.listed is not None and seen in self.listed:
            return Chance.make(law, seen)
        return law.pdf(seen) if law.is_continuous else law.pmf(seen)

    def _check_alike(self) -> None:
        laws = self._laws()
        have_masses = self.listed is not None or all(
            law.is_whole or (law.size and self.atoms) for law in laws
        )
        if not have_masses and not all(law.is_continuous for law in laws):
            raise NoClosedForm("the data must have a density in every state, or masses in every state")

    def _score(self, action: Basic, seen: Basic | None) -> Expr:
        """The posterior risk, times the probability or the density of the observation."""
        return self.mean(
            lambda state: times(self._likelihood(seen, state), self.setting.loss_of(action, state))
        )

    def _scores(self, seen: Basic | None) -> Tuple:
        return Tuple(*(self._score(action, seen) for action in self.setting.actions))

    def _joint(self) -> tuple[Basic, Basic]:
        """The state and the observation as random variables."""
        state = rv("theta", self.prior)
        if self.atoms is None or isinstance(self.setting.args[3], Lambda):
            law = self.setting.law_in(state)
        else:
            law = Mixture([(Indicator(Eq(state, s)), self.setting.law_in(s)) for s, _ in self.atoms])
        names = "X" if law.dimension == 1 else " ".join(f"X_{i + 1}" for i in range(law.dimension))
        return state, Tuple(*rv(names, law)) if law.dimension > 1 else rv(names, law)

    def _open_actions(self) -> Basic:
        """The real line in place of an interval that holds every posterior's mean and quantiles."""
        actions, loss = self.setting.actions, self.setting.args[2]
        low, high = self.prior.extent
        covers = isinstance(actions, Interval) and Interval(low, high).is_subset(actions)
        is_central = squared_error_weights(loss, Context()) or pinball_level(loss, Context())
        return S.Reals if covers and is_central else actions

    def best_actions(self, seen: Basic | None) -> Basic:
        setting = self.setting
        if isinstance(setting.actions, Tuple):
            self._check_alike()
            return Minimisers.make(setting.actions, self._scores(seen))
        if seen is None:
            return BayesActions(self.prior, setting.args[2], setting.actions)
        if (
            self.atoms is not None
            and self.listed is not None
            and isinstance(setting.actions, (Interval, Union))
        ):
            return LeastPoints.make(self._score(ACTION, seen), setting.actions)
        state, observation = self._joint()
        actions = (
            self._open_actions() if squared_error_weights(setting.args[2], Context()) else setting.actions
        )
        return BayesActions(Law(state, given=equals(observation, seen)), setting.args[2], actions)

    def _large_table(self) -> tuple[Basic, Basic] | None:
        """The game and the prior's masses, if they are rational and too many to be written out."""
        setting = self.setting
        if self.atoms is None or self.listed is None or not isinstance(setting.actions, Tuple):
            return None
        if len(self.atoms) * len(setting.actions) * max(1, len(self.listed)) <= _MOST_WRITTEN:
            return None
        game, masses = setting.as_game(), dict(self.atoms)
        prior = Tuple(*(masses.get(state, S.Zero) for state in game.states))
        return (game, prior) if game.is_rational and all(mass.is_Rational for mass in prior) else None

    def best_rules(self) -> Basic:
        if (seen := self.listed) is None:
            raise NoClosedForm("the observations cannot be listed: ask for bayes_actions at a symbolic one")
        table = self._large_table()
        best = EachBest.make(*table) if table else Tuple(*map(self.best_actions, seen or [None]))
        return BayesRules.make(Tuple(*seen), best, self.prior)

    def least_risk(self) -> Expr:
        return LeastPriorRisk.make(self._least_risk(), self.prior)

    def _least_risk(self) -> Expr:
        if table := self._large_table():
            return SumOfLeast.make(*table)
        setting, laws = self.setting, self._laws()
        if not isinstance(setting.actions, Tuple):
            state, given = self._joint() if laws else (rv("theta", self.prior), Tuple())
            posterior, actions = Law(state, given=coordinates(given)), self._open_actions()
            if actions == S.Reals:
                return E(bayes_loss(posterior, setting.args[2]))
            return E(LeastValue.make(PosteriorRisk(posterior, setting.args[2], ACTION), actions))
        if self.listed is not None:
            return Add(*(Minimum(*self._scores(seen)) for seen in self.listed or [None]))
        self._check_alike()
        if self.atoms is None:
            state, seen = self._joint()
            losses = [setting.loss_of(action, state) for action in setting.actions]
            return E(LossOfBest.make(Tuple(*losses), Tuple(*(E(loss, given=seen) for loss in losses))))
        return self.mean(self._risk_of_best)

    def _risk_of_best(self, state: Basic) -> Expr:
        losses = Tuple(*(self.setting.loss_of(action, state) for action in self.setting.actions))
        return average_over(
            self.setting.law_in(state), "X", lambda x: LossOfBest.make(losses, self._scores(x))
        )
