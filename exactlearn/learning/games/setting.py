"""What a decision problem is made of, and the loss of a rule in a state."""

from __future__ import annotations

from sympy import Basic, Dict, Expr, Lambda, S, Tuple

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.model.branching import Branching, Select
from exactlearn.model.laws.base import Distribution
from exactlearn.model.node import Node
from exactlearn.model.pen import Pen
from exactlearn.model.queries import average_over
from exactlearn.model.reading import coordinates
from exactlearn.model.scope import sources

from ..losses import incurred
from ..predictors import apply, defined, shown
from .game import Game, atoms_of
from .reading import place_of
from .risks import ListedMean, RuleRisk


class Setting(Node):
    """With args (states, actions, loss, data). What is listed is a `Tuple`; no data are an empty one."""

    @property
    def states(self) -> Basic:
        return self.args[0]

    @property
    def actions(self) -> Basic:
        return self.args[1]

    @property
    def has_data(self) -> bool:
        return bool(self.args[3] != Tuple())

    def law_in(self, state: Basic) -> Distribution:
        """The law of the observation."""
        data = self.args[3]
        if isinstance(data, Lambda):
            return apply(data, coordinates(state))
        return data[place_of(state, self.states, "states")]

    def loss_of(self, action: Basic, state: Basic) -> Expr:
        """The loss of an action, which may be random or drawn from a law."""
        loss, actions = self.args[2], self.actions
        if not isinstance(actions, Tuple):
            if action.is_number and actions.contains(action) is S.false:
                raise InvalidModel(f"{action} is not among the actions {actions}: use one of them")
            return incurred(loss, action, state)
        if isinstance(action, Distribution) and action.size and not sources(action):
            drawn = Tuple(*(value for value, _ in atoms_of(action)))
            return ListedMean.make(action, drawn, Tuple(*(self.loss_of(value, state) for value in drawn)))
        if isinstance(action, Distribution):
            return average_over(action, "A", lambda drawn: self.loss_of(drawn, state))
        if isinstance(action, Branching):
            return action.with_options(self.loss_of(option, state) for option in action.options)
        if sources(action):
            return Select.assemble(action, actions, Tuple(*(self.loss_of(a, state) for a in actions)))
        row = place_of(action, actions, "actions")
        if isinstance(loss, Lambda):
            return defined(apply(loss, [action, state]), loss, [action, state])
        if isinstance(loss[row], Lambda):
            return defined(apply(loss[row], coordinates(state)), loss[row], [state])
        return loss[row][place_of(state, self.states, "states")]

    def risk_in(self, rule: Basic, state: Basic) -> Expr:
        if isinstance(rule, Lambda) and isinstance(self.actions, Tuple) and self.law_in(state).size:
            seen = (value for value, _ in atoms_of(self.law_in(state)))
            mean = self._listed_risk(Dict(*((x, apply(rule, coordinates(x))) for x in seen)), state)
        elif isinstance(rule, Lambda):
            mean = average_over(self.law_in(state), "X", lambda *x: self.loss_of(apply(rule, x), state))
        else:
            mean = self._listed_risk(rule, state) if isinstance(rule, Dict) else self.loss_of(rule, state)
        return RuleRisk.make(mean, state, shown(rule))

    def _listed_risk(self, rule: Dict, state: Basic) -> Expr:
        seen, losses = (
            Tuple(*(pair[0] for pair in rule.args)),
            (self.loss_of(p[1], state) for p in rule.args),
        )
        return ListedMean.make(self.law_in(state), seen, Tuple(*losses))

    def as_game(self) -> Game:
        if not (isinstance(self.states, Tuple) and isinstance(self.actions, Tuple)):
            raise NoClosedForm(
                "comparing all rules needs listed states and actions: list them, compare two rules with "
                "dominates, or show a rule minimax by a prior whose bayes_risk is its maximum_risk"
            )
        losses = (Tuple(*(self.loss_of(action, state) for state in self.states)) for action in self.actions)
        laws = map(self.law_in, self.states) if self.has_data else ()
        return Game.make(self.states, self.actions, Tuple(*losses), Tuple(*laws))

    def notation(self, pen: Pen) -> str:
        return pen.call("DecisionProblem", [shown(part) for part in self.args if part != Tuple()])
