"""Ready-made losses. A loss is any `Lambda` of (action, outcome)."""

from collections.abc import Callable
from typing import Any

from sympy import Basic, Dummy, Eq, Expr, Lambda, Ne, S, Symbol, Tuple

from exactlearn.errors import InvalidModel
from exactlearn.model.branching import Branching, Cases, Indicator, Maximum, Surprisal
from exactlearn.model.laws.base import Distribution
from exactlearn.model.queries import average_over
from exactlearn.model.reading import protect, read_expression

from .predictors import apply, is_randomised

_action, _outcome = Symbol("a", real=True), Symbol("y", real=True)


def _loss(body: Expr) -> Lambda:
    return Lambda((_action, _outcome), body)


squared = _loss((_action - _outcome) ** 2)
absolute = _loss(abs(_action - _outcome))
zero_one = _loss(Indicator(Ne(_action, _outcome)))
hinge = _loss(Cases([(Maximum(S.Zero, 1 - _action * _outcome), Eq(_outcome, -1) | Eq(_outcome, 1))]))
log_loss = _loss(Cases([(Surprisal(_action), Eq(_outcome, 1)), (Surprisal(1 - _action), Eq(_outcome, 0))]))


def pinball(tau: Any) -> Lambda:
    """The loss whose expectation is least at the tau-quantile."""
    level = read_expression(tau)
    if level.is_nonpositive or (level - 1).is_nonnegative:
        raise InvalidModel(f"the level of a pinball loss must lie strictly between 0 and 1, not at {level}")
    action, outcome = (
        s if s not in level.free_symbols else Dummy(s.name, real=True) for s in (_action, _outcome)
    )
    return Lambda((action, outcome), Maximum(level * (outcome - action), (level - 1) * (outcome - action)))


def read_loss(loss: Any) -> Lambda:
    if not isinstance(loss, Lambda) or len(loss.signature) != 2:
        raise InvalidModel(
            f"a loss is a Lambda of (action, outcome), such as squared or zero_one; got {loss}"
        )
    if not isinstance(loss.expr, Expr) or loss.expr.is_Matrix:
        raise InvalidModel(f"a loss gives one number, unlike {loss}: wrap an event in Indicator(...)")
    return protect(loss)


def averaged(action: Basic, cost: Callable[[Basic], Expr]) -> Expr:
    """The cost of an action; for a law, the mean cost of a draw from it."""
    if isinstance(action, Distribution):
        return average_over(action, "A", lambda *drawn: cost(drawn[0] if len(drawn) == 1 else Tuple(*drawn)))
    if isinstance(action, Branching) and is_randomised(action):
        return action.with_options(averaged(option, cost) for option in action.options)
    return cost(action)


def incurred(loss: Lambda, action: Basic, outcome: Basic) -> Expr:
    return averaged(action, lambda taken: apply(loss, [taken, outcome]))
