"""A statistical decision problem, and the questions that can be put to it."""

from __future__ import annotations

from typing import Any

from sympy import And, Basic, Dict, Dummy, Eq, Expr, Interval, Max, Or, S, Tuple, default_sort_key

from exactlearn.engine import exact
from exactlearn.errors import InvalidModel
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Maximum
from exactlearn.model.context import Context
from exactlearn.model.named import Computed
from exactlearn.model.printing import Pen
from exactlearn.model.scope import sources
from exactlearn.model.table import Table

from ..options import read_flag
from ..predictors import check_unbound, shown
from ..restrictions import Restricted
from .bayes import Belief, PriorRisk
from .minimax import (
    Admissibility,
    AdmissibleRules,
    DominatingRule,
    LeastFavourablePrior,
    MinimaxRisk,
    MinimaxRule,
    PureMinimaxRisk,
    PureMinimaxRules,
)
from .reading import (
    place_of,
    read_label,
    read_losses,
    read_observation_laws,
    read_prior,
    read_rule,
    read_space,
)
from .risks import GreatestOverStates, MaximumRisk, Setting


class PureRisks(Computed):
    meaning = "each rule's losses, weighted by the probabilities of the observations"

    def compute(self, context: Context) -> Basic:
        game = self.args[0]
        return Dict(*((game.pure(places), Tuple(*risks)) for places, risks in game.pure_risks().items()))

    def notation(self, pen: Pen) -> str:
        return pen.words("the risks of all pure rules")


class DecisionProblem(Setting):
    """Choosing an action after seeing data whose law depends on an unknown state.

    `states` and `actions` are lists of numbers or names, or intervals. `loss` is a `Lambda` of (action,
    state), or a table with a row for each action, which may be a `Lambda` of the state.
    `data` is a law for each state: a list, a dict, or a
    `Lambda` of the state. A rule is an action, a dict by observation or a `Lambda` of the observation,
    and a law may stand wherever an action does.
    """

    @guarded
    def __new__(cls, states: Any, actions: Any, loss: Any, data: Any = None) -> DecisionProblem:
        truths, choices = read_space(states, "states"), read_space(actions, "actions")
        names = [
            label
            for part in (states, actions)
            if isinstance(part, (list, tuple))
            for label in part
            if isinstance(label, str) and read_label(label).is_Symbol
        ]
        if names and callable(loss):
            raise InvalidModel(f"a Lambda cannot compute with the name {names[0]}: give the loss as a table")
        return cls.make(
            truths, choices, read_losses(loss, truths, choices), read_observation_laws(data, truths)
        )

    def _rule(self, rule: Any) -> Basic:
        read = read_rule(rule, self.has_data)
        if self.has_data and isinstance(read, Expr):
            check_unbound(read, [Dummy()], self)
        return read

    def _belief(self, prior: Any) -> Belief:
        return Belief(self, read_prior(prior, self.states))

    @guarded
    def risk(self, rule: Any, state: Any) -> Expr:
        """The rule's expected loss in a state. A symbol for a continuous state gives the risk function."""
        truth = read_label(state)
        if isinstance(self.states, Tuple):
            place_of(truth, self.states, "states")
        elif self.states.contains(truth) is S.false:
            raise InvalidModel(f"{truth} is not among the states {self.states}: use one of them")
        risk = self.risk_in(self._rule(rule), truth)
        if isinstance(self.states, Interval) and truth.free_symbols and not sources(truth):
            inside = Restricted.of(
                risk.definition, self.states.as_relational(truth), "the state is one of those allowed"
            )
            return risk.make(inside, *risk.parts)
        return risk

    @guarded
    def risks(self, rule: Any) -> Tuple:
        """The rule's risk in each of the listed states, in their order."""
        if not isinstance(self.states, Tuple):
            raise InvalidModel("the states are not listed: ask for risk(rule, theta) with a symbol theta")
        read = self._rule(rule)
        return Tuple(*(self.risk_in(read, state) for state in self.states))

    @guarded
    def pure_risks(self) -> Basic:
        """A `Dict` from every pure rule to its risks."""
        return PureRisks.make(self.as_game())

    def risk_table(self) -> Table:
        """Every pure rule with its risks and their maximum, worked out for printing."""
        rules = sorted(exact(self.pure_risks()).items(), key=default_sort_key)
        rows = ([rule, *risks, Max(*risks)] for rule, risks in rules)
        return Table(["rule", *(f"risk in {state}" for state in self.states), "maximum"], rows)

    def _supremum(self, *rules: Any) -> Expr:
        return GreatestOverStates.make(self, *map(self._rule, rules))

    @guarded
    def maximum_risk(self, rule: Any) -> Expr:
        """The supremum of the rule's risk over the states."""
        worst = Maximum(*self.risks(rule)) if isinstance(self.states, Tuple) else self._supremum(rule)
        return MaximumRisk.make(worst, shown(self._rule(rule)))

    @guarded
    def dominates(self, rule: Any, other: Any) -> Basic:
        """The claim, for `prove`, that the first rule's risk is nowhere larger and somewhere smaller."""
        if not isinstance(self.states, Tuple):
            return And(self._supremum(rule, other) <= 0, self._supremum(other, rule) > 0)
        pairs = list(zip(self.risks(rule), self.risks(other), strict=True))
        return And(*(a <= b for a, b in pairs), Or(*(a < b for a, b in pairs)))

    @guarded
    def bayes_risk(self, prior: Any, rule: Any = None) -> Expr:
        """The rule's risk averaged over the prior; with no rule, the least that any rule has."""
        belief = self._belief(prior)
        if rule is None:
            return belief.least_risk()
        read = self._rule(rule)
        return PriorRisk.make(belief.mean(lambda state: self.risk_in(read, state)), belief.prior, shown(read))

    @guarded
    def bayes_actions(self, prior: Any, observation: Any = None) -> Basic:
        """The set of the best actions after this observation, which may be a symbol."""
        if (observation is None) == self.has_data:
            raise InvalidModel(
                "bayes_actions takes an observation if the problem has data, and otherwise none"
            )
        belief, seen = self._belief(prior), None if observation is None else read_label(observation)
        is_symbolic = isinstance(observation, Basic) and observation.free_symbols
        if seen is not None and belief.listed and (not is_symbolic or Tuple(*belief.listed).free_symbols):
            place_of(seen, Tuple(*belief.listed), "possible observations")
        return belief.best_actions(seen)

    @guarded
    def bayes_rules(self, prior: Any) -> Basic:
        """The set of all pure Bayes rules. The randomised ones are their mixtures."""
        return self._belief(prior).best_rules()

    @guarded
    def minimax_risk(self, randomised: bool = True) -> Expr:
        """The least maximum risk of any rule, or of any pure rule."""
        kind = MinimaxRisk if read_flag(randomised, "randomised") else PureMinimaxRisk
        return kind.make(self.as_game())

    @guarded
    def minimax_rule(self) -> Basic:
        """A minimax rule, perhaps randomised. Of several, one with the least total risk: it is admissible."""
        return MinimaxRule.make(self.as_game())

    @guarded
    def pure_minimax_rules(self) -> Basic:
        """The set of all pure rules whose maximum risk is least among pure rules."""
        return PureMinimaxRules.make(self.as_game())

    @guarded
    def least_favourable_prior(self) -> Basic:
        """A prior whose Bayes risk is greatest. Of several, it is one, and always the same one."""
        return LeastFavourablePrior.make(self.as_game())

    def _rivalry(self, rule: Any, randomised: bool) -> tuple[Basic, ...]:
        return (
            self.as_game(),
            self.risks(rule),
            S(read_flag(randomised, "randomised")),
            shown(self._rule(rule)),
        )

    @guarded
    def is_admissible(self, rule: Any, randomised: bool = True) -> Basic:
        """The claim that no rule dominates this one; with `randomised=False`, that no pure rule does."""
        return Eq(Admissibility.make(*self._rivalry(rule, randomised)), 1, evaluate=False)

    @guarded
    def dominating_rule(self, rule: Any, randomised: bool = True) -> Basic:
        """An admissible rule that dominates this one. It is `Undefined` if there is none."""
        return DominatingRule.make(*self._rivalry(rule, randomised))

    @guarded
    def admissible_rules(self, randomised: bool = True) -> Basic:
        """The set of the pure rules that are admissible."""
        return AdmissibleRules.make(self.as_game(), S(read_flag(randomised, "randomised")))
