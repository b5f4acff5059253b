"""Least squares, and exponential weights over a dictionary."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sympy import Add, And, Basic, Eq, Expr, Lambda, Or, S, Tuple, exp

from exactlearn.errors import InvalidModel, Undefined
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Cases, Surprisal
from exactlearn.model.distribution import Distribution
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.finite import Dirac
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.reading import read_expression
from exactlearn.model.samples import Sample
from exactlearn.numbers.powers import exponential

from ..dictionaries import Dictionary
from ..examples import check_sampled, read_examples
from ..predictors import combined, feature_symbols, is_randomised
from ..restrictions import Restricted
from ..ridge import Ridge

if TYPE_CHECKING:
    from ..tasks import Task

_SHAPES = ("constant", "line", "origin")


@guarded
def least_squares(task: Task, data: Any, model: Any = "line", penalty: Any = 0) -> Lambda:
    """The fit with the least sum of squared errors, whatever the task's own loss.

    `model` is "constant", "line" (linear in the features, with an intercept), "origin" (with none), or a
    feature map such as `Lambda(x, (1, x, x**2))`, to which no intercept is added. `penalty` is as in
    `Ridge`. Where the data do not determine the fit, it is undefined.
    """
    if not isinstance(model, Lambda) and not (isinstance(model, str) and model in _SHAPES):
        raise InvalidModel(f"the model is one of {', '.join(_SHAPES)}, or a Lambda of features; got {model}")
    if isinstance(task.outcome, Tuple):
        raise InvalidModel("least squares needs an outcome that is one number: fit each coordinate")
    if not task.features and model == "origin":
        raise InvalidModel("a line through the origin needs features: pass them as the task's X")
    is_constant = model == "constant" or (model == "line" and not task.features)
    ridge = Ridge(penalty, intercept=isinstance(model, str) and model == "line")
    feature_map = model if isinstance(model, Lambda) else None
    if isinstance(data, Sample):
        check_sampled(task, data)
        if is_constant:
            return Lambda(feature_symbols(len(task.features), task, data), data.mean(task.outcome))
        return ridge.fit(data, task.features, task.outcome, feature_map)
    inputs, outcomes = zip(*read_examples(task, data), strict=True)
    if is_constant:
        return Lambda(feature_symbols(len(task.features), *outcomes), Add(*outcomes) / len(outcomes))
    return ridge.predictor(inputs, outcomes, feature_map)


def _discount(rate: Expr, total: Expr) -> Expr:
    """exp(-rate * total). At rate 0 even an infinite loss is ignored."""
    if total.is_infinite or total.has(Surprisal):
        return Cases([(S.One, Eq(rate, 0)), (S.Zero if total is S.Infinity else exp(-rate * total), S.true)])
    return exponential(-rate * total)


@guarded
def gibbs_weights(task: Task, dictionary: Any, data: Any, rate: Any, prior: Any = None) -> list[Expr]:
    """The entries' weights, in proportion to prior * exp(-rate * total loss on the data).

    The rate multiplies the sum of the losses, not their mean. The prior is uniform unless it is given, as
    a list or by key; it need not total 1.
    """
    entries, eta = task._read_dictionary(dictionary), read_expression(rate)
    is_rate = S.false if eta.is_infinite else eta >= 0
    eta = Restricted.of(eta, is_rate, "the learning rate must be finite and at least 0")
    masses = [S.One] * len(entries) if prior is None else entries.for_each_entry(prior, "prior weights")
    are_weights = And(*(S.false if m.is_infinite else m >= 0 for m in masses), Or(*(m > 0 for m in masses)))
    words = "the prior weights must be finite, at least 0, and not all 0"
    if are_weights is S.false:
        raise InvalidModel(f"{words}; got {prior}")
    masses = [Restricted.of(masses[0], are_weights, words), *masses[1:]]
    if isinstance(data, Sample):
        check_sampled(task, data)
        totals = [data.sum(task.loss_at(f, task.features, task.outcome)) for f in entries.entries]
    else:
        examples = read_examples(task, data)
        totals = [Add(*(task.loss_at(f, *example) for example in examples)) for f in entries.entries]
        if any(map(is_undefined, totals)):
            raise Undefined("an entry has no loss on the data: keep its values in the loss's domain")
    terms = [mass * _discount(eta, total) for mass, total in zip(masses, totals, strict=True)]
    if (total := Add(*terms)) is S.Zero:
        raise Undefined("every entry with prior weight has an infinite loss: add one whose loss is finite")
    return [term / total for term in terms]


def exponential_weights(task: Task, dictionary: Any, data: Any, rate: Any, prior: Any = None) -> Lambda:
    """The average of the entries, weighted by prior * exp(-rate * total loss on the data)."""
    entries = Dictionary(dictionary)
    return entries.aggregate(gibbs_weights(task, entries, data, rate, prior))


@guarded
def gibbs(task: Task, dictionary: Any, data: Any, rate: Any, prior: Any = None) -> Lambda:
    """The randomised predictor that follows one entry, drawn with the chances of `gibbs_weights`."""
    entries = Dictionary(dictionary)
    weights = gibbs_weights(task, entries, data, rate, prior)

    def law_of(action: Basic) -> Distribution:
        if is_randomised(action) and not isinstance(action, Distribution):
            raise InvalidModel(
                "an entry that is randomised must return one law: put the cases in its parameters"
            )
        return action if isinstance(action, Distribution) else Dirac(action)

    return combined(entries.entries, lambda actions: Mixture(zip(weights, map(law_of, actions), strict=True)))
