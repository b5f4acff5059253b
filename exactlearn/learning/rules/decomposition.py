"""The Bayes predictor, and the expected squared loss as squared bias, variance and noise."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sympy import And, Basic, Eq, Expr, Lambda, S, Tuple

from exactlearn.engine import exact
from exactlearn.errors import InvalidModel
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.distribution import QuantileAt
from exactlearn.model.named import Defined
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import E, Law, Var
from exactlearn.model.reading import read_point
from exactlearn.model.scope import in_order, lineage, sources
from exactlearn.model.variables import Seal

from ..decisions import PosteriorRisk
from ..loss_properties import pinball_level, squared_error_weights
from ..losses import averaged
from ..optima import ACTION, LeastPoint
from ..predictors import apply, feature_symbols, is_randomised, read_predictor, shown

if TYPE_CHECKING:
    from ..tasks import Task


class _Prediction(Defined, Scalar):
    """With args (definition, features)."""

    def notation(self, pen: Pen) -> str:
        return pen.either(self.text, self.latex) % pen.list(self.args[1])


class BayesPrediction(_Prediction):
    text, latex = "f*(%s)", r"f^{*}\left(%s\right)"
    meaning = "an action whose expected loss is least, given the features"


class AveragePrediction(_Prediction):
    text, latex = "f_bar(%s)", r"\bar{f}\left(%s\right)"
    meaning = "the prediction, averaged over the training data"


class SquaredBias(Defined, Scalar):
    text, latex = "bias^2(%s)", r"\operatorname{bias}^{2}\left(%s\right)"
    meaning = "the squared distance from the average prediction to the mean outcome"


class PredictionVariance(Defined, Scalar):
    text, latex = "variance(%s)", r"\operatorname{variance}\left(%s\right)"
    meaning = "the variance of the prediction over the training data"


class Noise(Defined, Scalar):
    text, latex = "noise", r"\operatorname{noise}"
    meaning = "the variance of the outcome given the features"


def _squared_weights(task: Task) -> tuple[Expr, Expr] | None:
    return None if isinstance(task.outcome, Tuple) else squared_error_weights(task.loss, Context())


def _equations(task: Task, point: tuple[Basic, ...]) -> list[Basic]:
    return [
        Eq(feature, value) for feature, value in zip(task.features, point, strict=True) if sources(feature)
    ]


def _best_action(task: Task, point: tuple[Basic, ...]) -> Expr:
    given = _equations(task, point) if task.features else []
    if _squared_weights(task):
        return E(task.outcome, given=given)
    posterior = Law(task.outcome, given=given)
    if level := pinball_level(task.loss, Context()):
        return QuantileAt.make(posterior, level)
    return LeastPoint.make(PosteriorRisk(posterior, task.loss, ACTION), S.Reals)


@guarded
def bayes_predictor(task: Task) -> Lambda:
    """A predictor whose risk is the Bayes risk. Where several actions are best, it takes one of them."""
    if isinstance(task.outcome, Tuple):
        raise InvalidModel("a Bayes predictor needs an outcome that is one number: predict each coordinate")
    point = feature_symbols(len(task.features), task)
    if not task.features:
        return Lambda(point, _best_action(task, point))
    features = Law(task.features)
    if not _squared_weights(task) and features.is_table and all(map(sources, task.features)):
        values = (
            v.args if isinstance(v, Tuple) else (v,) for v, mass in exact(features).table() if mass != 0
        )
        best = Cases((_best_action(task, value), And(*map(Eq, point, value))) for value in values)
    else:
        best = _best_action(task, point)
    return Lambda(point, BayesPrediction.make(best, Tuple(*point)))


def _shared(task: Task, predictor: Basic) -> list[Basic]:
    """The common causes of the predictor and the test point. Given them, the two are independent."""
    common = in_order(lineage(predictor) & lineage(*task.features, task.outcome))
    return [v for source in common for v in (source.variables if isinstance(source, Seal) else [source])]


def _mean(action: Basic, given: list[Basic]) -> Expr:
    return E(averaged(action, lambda taken: taken), given=given)


@guarded
def average_predictor(task: Task, predictor: Any) -> Lambda:
    """The rule's prediction at each point, averaged over its samples, and given what they share."""
    function = task._read_predictor(predictor)
    point = feature_symbols(len(task.features), task, function)
    mean = _mean(apply(function, point), _shared(task, function))
    return Lambda(point, AveragePrediction.make(mean, Tuple(*point)) if task.features else mean)


class _Place:
    """Where a part of the squared loss is taken: at a point, or at the random features."""

    def __init__(self, task: Task, at: Any, predictor: Basic = S.Zero) -> None:
        if _squared_weights(task) != (1, 0):
            raise InvalidModel(
                "bias, variance and noise add up to the risk under the squared loss only: "
                "make the task with loss=squared"
            )
        shared = _shared(task, predictor)
        if at is None:
            self.point = task.features
            self.for_prediction = self.for_outcome = [*filter(sources, task.features), *shared]
            return
        point = read_point(at)
        self.point = point.args if isinstance(point, Tuple) else (point,)
        if len(self.point) != len(task.features) or sources(point):
            raise InvalidModel(f"at= takes {len(task.features)} feature(s) that are not random, not {at}")
        self.for_prediction, self.for_outcome = shared, [*_equations(task, self.point), *shared]


def _overall(value: Expr) -> Expr:
    return E(value) if sources(value) else value


@guarded
def squared_bias(task: Task, predictor: Any, at: Any = None) -> Expr:
    """(average prediction - E[Y | X])^2 at the point `at`, or else averaged over the features."""
    function = task._read_predictor(predictor)
    place = _Place(task, at, function)
    bias = _mean(apply(function, place.point), place.for_prediction) - E(task.outcome, place.for_outcome)
    return SquaredBias.make(_overall(bias**2), shown(function))


@guarded
def variance(task: Task, predictor: Any, at: Any = None) -> Expr:
    """The variance of the prediction at the point `at`, or else averaged over the features.

    It is over the training data, and over a randomised predictor's own draw.
    """
    function = task._read_predictor(predictor)
    place = _Place(task, at, function)
    action, given = apply(function, place.point), place.for_prediction
    if is_randomised(action):
        spread = E(averaged(action, lambda taken: taken**2), given) - _mean(action, given) ** 2
    else:
        spread = Var(action, given)
    return PredictionVariance.make(_overall(spread), shown(function))


@guarded
def noise(task: Task, predictor: Any = 0, at: Any = None) -> Expr:
    """Var(Y | X) at the point `at`, or else averaged over the features.

    The predictor matters only if its sample shares variables with the test point: they are then given too.
    """
    return Noise.make(_overall(Var(task.outcome, _Place(task, at, read_predictor(predictor)).for_outcome)))
