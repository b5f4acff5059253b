"""What a decision problem is made of, the risk of a rule in one state, and its extremes over the states."""

from __future__ import annotations

from sympy import Add, Basic, Dict, Dummy, Expr, Lambda, Not, S, Set, Symbol, Tuple
from sympy.core.symbol import Str

from exactlearn import decide
from exactlearn.engine import Search, require_valid
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.model.branching import Branching, Select
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.named import Computed, Defined
from exactlearn.model.node import Node, Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import average_over
from exactlearn.model.reading import coordinates
from exactlearn.model.scope import sources, substitute
from exactlearn.model.working import WeightedSum, Working

from ..losses import incurred
from ..optima import ACTION, LeastValue
from ..predictors import apply, defined, shown
from .game import Game, atoms_of, parameters_of, times
from .reading import place_of


def theta(pen: Pen) -> str:
    return pen.either("theta", r"\theta")


def delta(pen: Pen) -> str:
    return pen.either("delta", r"\delta")


class Letter(Node):
    """The name, perhaps starred, of something that a working introduces."""

    @classmethod
    def of(cls, name: str) -> Letter:
        return cls.make(Str(name))

    def notation(self, pen: Pen) -> str:
        name = self.args[0].name
        return pen.name(name.rstrip("*")) + (pen.either("*", "^{*}") if name.endswith("*") else "")


class RuleRisk(Defined, Scalar):
    text, latex = "R(%s, %s)", r"R\left(%s, %s\right)"
    meaning = "the rule's expected loss in this state"


class MaximumRisk(Defined, Scalar):
    text, latex = "max(R(theta, %s), theta)", r"\max_{\theta} R\left(\theta, %s\right)"
    meaning = "the risk in the worst state"


class ListedMean(Computed, Scalar):
    """The mean of a function that is given as a table, with args (law, points, values)."""

    meaning = "each loss times its probability"

    @property
    def free_symbols(self) -> set[Basic]:
        return parameters_of(self.args[0]) | self.args[2].free_symbols

    def _terms(self) -> list[tuple[Expr, Expr]]:
        law, points, values = self.args
        table, atoms = dict(zip(points, values, strict=True)), atoms_of(law)
        if missing := [point for point, _ in atoms if point not in table]:
            raise InvalidModel(f"{missing[0]} is possible, and is not among {points}: add it to the rule")
        return [(mass, table[point]) for point, mass in atoms]

    def compute(self, context: Context) -> Basic:
        return Add(*(times(mass, value) for mass, value in self._terms()))

    def working(self, value: Basic) -> Working:
        return Working(lines=(WeightedSum(tuple(self._terms())),))

    def notation(self, pen: Pen) -> str:
        law, _, values = self.args
        return pen.applied("E", pen.words("loss ") + pen(values) + pen.words(" under ") + pen(law))


class GreatestOverStates(Computed, Scalar):
    """The supremum of a risk, or of a difference of risks, with args (setting, one or two rules)."""

    meaning = "the greatest value is minus the least value of the negative"

    def _risk(self) -> Expr:
        setting, *rules = self.args
        first, *less = (setting.risk_in(rule, _any_state(setting.states)) for rule in rules)
        return first - Add(*less)

    def _formula(self, context: Context) -> Expr:
        states = self.args[0].states
        state = _any_state(states)
        inside = states.as_relational(state)
        search = Search(Context([*context.conditions, *context.facts, inside]))
        known = set(search.context.conditions)
        require_valid(self._risk(), search)
        formula = search.value(self._risk())
        for condition in (c for c in search.context.conditions if c not in known):
            if not condition.has(state):
                context.require(condition)
            elif decide.satisfiable([*known, Not(condition)]) is not False:
                raise NoClosedForm(
                    f"the risk needs {condition.xreplace({state: Symbol('theta')})}, "
                    f"which may fail in {states}: narrow the states"
                )
        return formula

    def compute(self, context: Context) -> Basic:
        formula = substitute(self._formula(context), {_any_state(self.args[0].states): ACTION})
        return -LeastValue.make(-formula, self.args[0].states)

    def notation(self, pen: Pen) -> str:
        body, where = pen.factor(self._risk()), pen(self.args[0].states)
        return pen.either(f"sup({body}, theta in {where})", rf"\sup_{{\theta \in {where}}} {body}")


def _any_state(states: Set) -> Dummy:
    signs = {"positive": True} if _is_positive(states) else {}
    return Dummy("theta", real=True, dummy_index=2 + len(signs), **signs)


def _is_positive(states: Set) -> bool:
    return bool(states.inf.is_nonnegative) and states.contains(0) is S.false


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
