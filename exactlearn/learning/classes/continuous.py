"""Learning a threshold from a feature that is not confined to finitely many values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import And, Basic, Expr, Or, S, Tuple

from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.laws.finite import Dirac
from exactlearn.model.queries import E
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources, substitute
from exactlearn.model.variables import RandomVariable

from ..losses import incurred
from ..optima import ACTION, LeastPoints, LeastValue
from .base import extra_loss
from .points import is_continuous, read_points

if TYPE_CHECKING:
    from ..tasks import Task

_MOST_DRAWS = 12


def _true_threshold(task: Task) -> Basic | None:
    """The event that the outcome is 1, if it is a threshold and the loss rewards the right label."""
    outcome, (feature,) = task.outcome, task.features
    if isinstance(outcome, RandomVariable) and isinstance(outcome.source.law, Dirac):
        outcome = outcome.source.law.args[0]
    if not (isinstance(outcome, Indicator) and hasattr(event := outcome.args[0], "gts")):
        return None
    rewards = extra_loss(task.loss, S.One).is_negative and extra_loss(task.loss, S.Zero).is_positive
    return event if rewards and event.gts == feature and not sources(event.lts) else None


def fitted_threshold(task: Task, sample: Sample, x: Expr) -> Expr:
    """The label of x by the greatest best threshold."""
    (feature,) = task.features
    if (truth := _true_threshold(task)) is not None:  # it is the least draw labelled 1
        law = feature.source.law if is_continuous([feature]) else None
        if law is not None and (top := law.extent[1]).is_finite and not sources(top):
            # Past the end of the law's range a threshold is as good as oo, and this has a law for every n.
            return Indicator(x >= sample.min(Cases([(feature, truth), (top, S.true)])))
        return Indicator(sample.sum(Indicator(feature <= x) * task.outcome) >= 1)
    if sample.n.is_Integer and sample.n > (limit := raised(_MOST_DRAWS)):
        raise over_budget(
            f"with noisy labels, ERM is written out for up to {limit} draws: take fewer",
            sample.n,
            limit,
        )
    example = Tuple(feature, extra_loss(task.loss, task.outcome))
    rows = [
        substitute(example, dict(zip(sample.variables, draw, strict=True))) for draw in read_points(sample)
    ]
    # x is labelled 1 if a threshold at or below it beats all those above it, and the constant 0.
    costs = [sum(extra * Indicator(other >= point) for other, extra in rows) for point, _ in rows]
    rivals = list(zip((point for point, _ in rows), costs, strict=True))
    wins = (
        And(
            point <= x,
            cost < 0,
            *((other <= x) | (cost < rival) for other, rival in rivals if other != point),
        )
        for point, cost in rivals
    )
    return Indicator(Or(*wins))


def _risk_by_threshold(task: Task) -> Expr:
    return E(incurred(task.loss, Indicator(task.features[0] >= ACTION), task.outcome))


def least_risk(task: Task) -> Expr:
    return LeastValue.make(_risk_by_threshold(task), S.Reals)


def best_thresholds(task: Task) -> Basic:
    return LeastPoints.make(_risk_by_threshold(task), S.Reals)
