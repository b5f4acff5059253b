"""Losses, which are any `Lambda` of (action, outcome): ready-made ones, and the outcomes that one allows."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

from sympy import Basic, Dummy, Eq, Expr, Lambda, Ne, S, Symbol, Tuple

from exactlearn.engine import exact
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.model.branching import Branching, Cases, Indicator, Maximum, Surprisal
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.queries import Law, average_over
from exactlearn.model.reading import protect, read_expression
from exactlearn.model.scope import as_written, sources, substitute
from exactlearn.model.supports import coordinate_values
from exactlearn.model.variables import RandomVariable, Seal

from .predictors import apply, is_randomised

_FEW_VALUES = 64
_action, _outcome = Symbol("a", real=True), Symbol("y", real=True)


@lru_cache(maxsize=64)
def outcomes_of(loss: Lambda) -> list[Basic] | None:
    """The values that the loss compares its outcome with, if it is undefined at all others."""
    outcome = loss.signature[1]
    cases = {
        claim: value
        for claim in loss.expr.atoms(Eq)
        for side, value in (claim.args, claim.args[::-1])
        if side == outcome and value.is_number
    }
    if cases and substitute(loss.expr, dict.fromkeys(cases, S.false)) is S.NaN:
        return sorted(set(cases.values()))
    return None


def _refusal(allowed: list[Basic], found: str) -> InvalidModel:
    listed = " and ".join(filter(None, [", ".join(map(str, allowed[:-1])), str(allowed[-1])]))
    return InvalidModel(
        f"this loss is for the outcomes {listed}, and {found}: recode the outcome, as in 2*Y - 1 or (Y + 1)/2"
    )


def check_values(loss: Lambda, values: Iterable[Basic], subject: object = "an outcome") -> None:
    if allowed := outcomes_of(loss):
        for value in values:
            if value.is_number and value not in allowed and all(Eq(value, a) is S.false for a in allowed):
                raise _refusal(allowed, f"{subject} can be {value}")


def _keeps_to(outcome: Basic, allowed: list[Basic]) -> bool:
    """Whether it does at every combination of its variables' values, which needs no probability."""
    values = {indicator: [S.Zero, S.One] for indicator in outcome.atoms(Indicator)}
    rest = substitute(outcome, dict.fromkeys(values, S.Infinity)) if values else outcome
    if all(isinstance(seal, Seal) and (seal.law.size or _FEW_VALUES) < _FEW_VALUES for seal in sources(rest)):
        values |= {v: coordinate_values(v) for v in rest.free_symbols if isinstance(v, RandomVariable)}
    if prod(map(len, values.values())) <= _FEW_VALUES:
        with suppress(InvalidModel, Undefined):  # at a combination that may never occur
            points = (dict(zip(values, point, strict=True)) for point in product(*values.values()))
            return all(substitute(outcome, point) in allowed for point in points)
    return False


@lru_cache(maxsize=64)
def formula_for(loss: Lambda, outcome: Basic) -> Lambda:
    """The loss, less each condition on the outcome that guards one formula, if this outcome meets it."""
    guarded = [table for table in loss.expr.atoms(Cases) if len(table.options) == 1]
    if not (guarded and (allowed := outcomes_of(loss)) and _keeps_to(outcome, allowed)):
        return loss
    points = [{loss.signature[1]: value} for value in allowed]
    met = (t for t in guarded if all(substitute(t.events()[0], point) is S.true for point in points))
    return Lambda(loss.signature, substitute(loss.expr, {table: table.options[0] for table in met}))


def check_law(loss: Lambda, law: Distribution, subject: object = "an outcome") -> None:
    """Refuses a law that is shown to leave the loss's outcomes. Any other that does has no risk."""
    if not (allowed := outcomes_of(loss)) or law.dimension > 1:
        return
    if isinstance(law, Law):
        if _keeps_to(as_written(law.body), allowed):
            return
        with suppress(NoClosedForm, TooLarge, Undefined):
            if isinstance(found := exact(law), Distribution):
                check_law(loss, found, subject)
    elif isinstance(law, Mixture):
        for weight, component in law.components:
            if weight.is_positive:
                check_law(loss, component, subject)
    elif law.is_continuous:
        raise _refusal(allowed, f"{subject} has a density")
    elif law.is_whole and (law.size or _FEW_VALUES) >= _FEW_VALUES and law.extent[0].is_Integer:
        first = (law.extent[0] + step for step in range(len(allowed) + 1))
        check_values(loss, (value for value in first if exact(law.pmf(value)).is_positive), subject)
    elif law.size:
        check_values(loss, (value for value, mass in law.table() if mass != 0), subject)


def check_outcome(loss: Lambda, outcome: Basic) -> None:
    if outcomes_of(loss) and not isinstance(outcome, Tuple):
        if sources(outcome):
            check_law(loss, Law(outcome), outcome)
        else:
            check_values(loss, [outcome])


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
