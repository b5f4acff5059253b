"""Acting on a posterior: the risk of an action, and the actions that make it least."""

from __future__ import annotations

from typing import Any

from sympy import Basic, Dummy, Expr, FiniteSet, Interval, Lambda, Range, S, Set, Tuple, ceiling, floor

from exactlearn.engine import ByValues, for_each_value
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution, QuantileAt
from exactlearn.model.laws.mixture import unmixed
from exactlearn.model.named import Computed, Defined, SetValued
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import Law, average_over
from exactlearn.model.reading import protect, read_point
from exactlearn.model.scope import as_written
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.reading import read_list

from .loss_properties import (
    all_or_nothing_costs,
    attains_its_minimum,
    has_kinks,
    is_convex,
    is_logarithmic,
    pinball_level,
)
from .losses import check_law, incurred, read_loss
from .minimisers import Minimisers
from .optima import (
    ACTION,
    POSITIVE_ACTION,
    LeastPoint,
    LeastPoints,
    LeastValue,
    best_quantiles,
    modes,
    over_actions,
)
from .predictors import apply

_FEW_VALUES = 12
_MOST_LISTED = 100

_TRUTH = Dummy("T", real=True, dummy_index=0)


def read_law(law: Any) -> Distribution:
    if not isinstance(law, Distribution):
        raise InvalidModel(
            f"{law} is not a law: for the posterior of a variable, write Law(variable, given=...)"
        )
    return law


def expected_loss(law: Distribution, loss: Lambda, action: Basic) -> Expr:
    name = law.body.name if isinstance(law, Law) and isinstance(law.body, RandomVariable) else "T"
    return average_over(law, name, lambda *t: incurred(loss, action, t[0] if len(t) == 1 else Tuple(*t)))


def _stand_in(actions: Set) -> Dummy:
    """A symbol for any of the actions. A loss with log(a) in it needs to know that a is positive."""
    is_positive = isinstance(actions, Interval) and (
        actions.start.is_positive or (actions.start == 0 and actions.left_open)
    )
    return POSITIVE_ACTION if is_positive else ACTION


def _risk_name(pen: Pen, action: Basic, posterior: Basic) -> str:
    given = posterior.given if isinstance(posterior, Law) else ()
    return "r" + pen.round(pen(action) + (pen.either(" | ", r" \mid ") + pen.list(given) if given else ""))


class PosteriorRisk(Defined, Scalar):
    """The expected loss of an action when the truth has this law. An action that is a law is drawn from."""

    meaning = "the expected loss under the posterior"

    @guarded
    def __new__(cls, posterior: Distribution, loss: Lambda, action: Any) -> PosteriorRisk:
        taken = action if isinstance(action, Distribution) else read_point(action)
        check_law(read_loss(loss), read_law(posterior))
        return cls.unchecked(posterior, read_loss(loss), taken)

    @classmethod
    def unchecked(cls, posterior: Distribution, loss: Lambda, action: Basic) -> PosteriorRisk:
        return cls.make(expected_loss(posterior, loss, action), action, posterior)

    def notation(self, pen: Pen) -> str:
        return _risk_name(pen, *self.parts)


class _ByLoss(Computed):
    """A question to which a theorem about the loss may apply, with args (posterior, loss, actions)."""

    operator: str
    meaning = "a pinball loss is least at a quantile, and an all-or-nothing loss at a mode"

    def notation(self, pen: Pen) -> str:
        law, loss, actions = self.args
        risk = pen.applied(
            "E",
            pen(apply(loss, [ACTION, _TRUTH])) + ", " + pen(_TRUTH) + pen.either(" ~ ", r" \sim ") + pen(law),
        )
        return over_actions(pen, self.operator, risk, actions)

    def compute(self, context: Context) -> Basic:
        law, loss, actions = self.args
        if (
            law.is_continuous
            and law.quantile_at(S.Half) is None
            and (cases := for_each_value(self)) is not None
        ):
            return cases
        if law.size is None and isinstance(actions, Interval) and (level := pinball_level(loss, context)):
            return self.at_quantiles(level)
        if law.size is None and (costs := all_or_nothing_costs(loss, context)):
            if all(part.is_continuous or part.size for _, part in unmixed(law)):
                hit, miss = costs
                return self.searching(miss - (miss - hit) * law.mass_at(ACTION))
            return self.at_modes(modes(law, actions))
        return self.searching(PosteriorRisk.unchecked(law, loss, _stand_in(actions)))

    def at_quantiles(self, level: Expr) -> Basic:
        raise NotImplementedError

    def at_modes(self, found: Set) -> Basic:
        raise NotImplementedError

    def searching(self, risk: Expr) -> Basic:
        raise NotImplementedError


class BestActions(_ByLoss, SetValued):
    operator = "argmin"

    def at_quantiles(self, level: Expr) -> Basic:
        return best_quantiles(self.args[0], level, self.args[2])

    def at_modes(self, found: Set) -> Basic:
        return found

    def searching(self, risk: Expr) -> Basic:
        return LeastPoints.make(risk, self.args[2])


class BestRisk(_ByLoss, Scalar):
    operator = "inf"

    def at_quantiles(self, level: Expr) -> Basic:
        return expected_loss(self.args[0], self.args[1], QuantileAt.make(self.args[0], level))

    def at_modes(self, found: Set) -> Basic:
        return expected_loss(self.args[0], self.args[1], found.args[0])

    def searching(self, risk: Expr) -> Basic:
        return LeastValue.make(risk, S.Reals)


def _has_few_values(posterior: Distribution) -> bool:
    if posterior.is_table or not isinstance(posterior, Law):
        return posterior.is_table
    size = posterior.body.source.law.size if isinstance(posterior.body, RandomVariable) else None
    return ByValues.right_side(posterior) is not None if size is None else size <= _FEW_VALUES


def _needs_the_law(posterior: Distribution, loss: Lambda) -> bool:
    """A smooth loss needs only some expectations, and so does a posterior with few values."""
    return posterior.dimension == 1 and has_kinks(loss) and not _has_few_values(posterior)


def bayes_loss(posterior: Law, loss: Lambda) -> Expr:
    """A random variable whose mean is the least risk: the least posterior risk, or a Bayes rule's loss."""
    if _needs_the_law(posterior, loss):
        return BestRisk.make(posterior, loss, S.Reals)
    risk = PosteriorRisk.unchecked(posterior, loss, ACTION)
    if posterior.given and not posterior.is_table and posterior.dimension == 1 and attains_its_minimum(loss):
        # The risk of a Bayes rule is an average under the model itself, with no quotient of densities in it.
        return incurred(loss, LeastPoint.make(risk, S.Reals), as_written(posterior.body))
    return LeastValue.make(risk, S.Reals)


def _is_run_of_integers(actions: object) -> bool:
    if isinstance(actions, Range):
        return bool(abs(actions.step) == 1 and not actions.free_symbols and actions.size > 0)
    return any(actions is known for known in (S.Integers, S.Naturals, S.Naturals0))


def _read_actions(over: Any) -> Set:
    if isinstance(over, (list, tuple, set, range)) or (isinstance(over, Range) and over.is_finite_set):
        over = FiniteSet(*map(read_point, read_list(over, "actions")))
    if not isinstance(over, Set) or over is S.EmptySet:
        raise InvalidModel(
            f"over= takes a set with at least one action, such as FiniteSet(-1, 1); got {over}"
        )
    return protect(over)


class BestWhole(Computed, SetValued):
    """With args (the best real actions in the hull, (posterior, loss), actions)."""

    meaning = "the risk is convex, so the best whole actions are among or next to the best real ones"

    def compute(self, context: Context) -> Basic:
        return self._near(self.args[0])

    def _near(self, best: Basic) -> Set:
        if isinstance(best, Cases):
            return best.with_options(map(self._near, best.options))
        if best is S.EmptySet:
            return best
        if isinstance(best, FiniteSet) and len(best) == 1:
            low = high = best.args[0]
        elif isinstance(best, Interval) and not best.free_symbols:
            low, high = best.start, best.end
            if (inside := self.args[2].intersect(best)) is not S.EmptySet:
                return FiniteSet(*inside) if inside.is_finite_set and len(inside) <= _MOST_LISTED else inside
        else:
            raise NoClosedForm(f"cannot find the whole numbers next to {best}: give numbers for its symbols")
        neighbours = Tuple(*dict.fromkeys([floor(low), ceiling(high)]))
        return Minimisers.make(neighbours, Tuple(*map(self._risk_at, neighbours)))

    def _risk_at(self, action: Expr) -> Expr:
        posterior, loss = self.args[1]
        return expected_loss(posterior, loss, action)

    def notation(self, pen: Pen) -> str:
        return over_actions(pen, "argmin", pen.words("the risk next to ") + pen(self.args[0]), self.args[2])


class BestForecast(Computed, SetValued):
    text, latex = "{%s}", r"\left\{%s\right\}"
    meaning = "by Gibbs' inequality, the log loss is least at the true probability alone"

    def compute(self, context: Context) -> Basic:
        return FiniteSet(self.args[0])


def _is_on_zero_and_one(posterior: Distribution) -> bool:
    law = posterior
    if isinstance(law, Law) and isinstance(law.body, RandomVariable):
        law = law.body.source.law
    return law.size in (1, 2) and all(value in (S.Zero, S.One) for value, _ in law.table())


class BayesActions(Defined, SetValued):
    """The set of all actions whose posterior risk is least: real numbers, or members of `over`."""

    meaning = "the actions whose posterior risk is least"

    @guarded
    def __new__(cls, posterior: Distribution, loss: Lambda, over: Any = S.Reals) -> BayesActions:
        check_law(loss := read_loss(loss), read_law(posterior))
        whole = Range(over.start, over.stop, over.step) if isinstance(over, range) else over
        if _is_run_of_integers(whole) and whole.sup - whole.inf > _FEW_VALUES and is_convex(loss):
            best = cls(posterior, loss, Interval(whole.inf, whole.sup)).definition
            return cls.make(BestWhole.make(best, Tuple(posterior, loss), whole), posterior, whole)
        actions = _read_actions(over)
        is_forecast = actions in (S.Reals, Interval(0, 1)) and _is_on_zero_and_one(posterior)
        if is_forecast and is_logarithmic(loss, on_unit_interval=actions != S.Reals):
            return cls.make(BestForecast.make(average_over(posterior, "T", lambda t: t)), posterior, actions)
        if not isinstance(actions, FiniteSet):
            if _needs_the_law(posterior, loss):
                return cls.make(BestActions.make(posterior, loss, actions), posterior, actions)
            risk = PosteriorRisk.unchecked(posterior, loss, _stand_in(actions))
            return cls.make(LeastPoints.make(risk, actions), posterior, actions)
        risks = Tuple(*(PosteriorRisk.unchecked(posterior, loss, action) for action in actions.args))
        return cls.make(Minimisers.make(Tuple(*actions.args), risks), posterior, actions)

    def notation(self, pen: Pen) -> str:
        posterior, actions = self.parts
        return over_actions(pen, "argmin", _risk_name(pen, ACTION, posterior), actions)
