"""Ridge regression as a predictor, and as a rule that is fitted to a sample."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import Add, Dummy, Expr, ImmutableMatrix, Integer, Lambda, MatrixBase, S, Symbol, Tuple, eye

from exactlearn.errors import InvalidModel
from exactlearn.model.named import Defined
from exactlearn.model.node import Scalar
from exactlearn.model.reading import as_tuple, read_expression, read_point
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources, substitute

from ..linear import NamedMatrix, SolutionEntry
from ..predictors import apply


class SampleGram(NamedMatrix):
    text = latex = "M"
    meaning = "the features' outer products, summed over the sample, plus the penalty"


class SampleCorrelations(NamedMatrix):
    text = latex = "b"
    meaning = "the features times the response, summed over the sample"


class RidgeCoefficient(Defined, Scalar):
    """With args (definition, position); the intercept has position 0."""

    text, latex = "beta_hat_%s", r"\hat{\beta}_{%s}"
    meaning = "a coefficient of ridge regression"


def _coefficient(system: Tuple, row: int) -> Expr:
    position = Integer(row + 1)
    return RidgeCoefficient.make(SolutionEntry.make(*system, position), position)


def _intercept(system: Tuple, features: Iterable[Expr], response: Expr) -> Expr:
    """From the means of the features and of the response: the fit passes through them."""
    explained = Add(*(_coefficient(system, row) * mean for row, mean in enumerate(features)))
    return RidgeCoefficient.make(response - explained, S.Zero)


def read_feature_map(feature_map: Any, inputs: Tuple) -> Lambda:
    if feature_map is None:
        taken = {symbol.name for symbol in inputs.atoms(Symbol)}
        names = ["x"] if len(inputs) == 1 else [f"x_{j + 1}" for j in range(len(inputs))]
        variables = Tuple(*((Dummy if name in taken else Symbol)(name, real=True) for name in names))
        return Lambda(variables, variables)
    if not isinstance(feature_map, Lambda):
        raise InvalidModel(f"a feature map is a Lambda, such as Lambda(x, (x, x**2)); got {feature_map}")
    body = feature_map.expr
    entries = list(body) if isinstance(body, (Tuple, MatrixBase)) else [body]
    if not entries:
        raise InvalidModel("the feature map gives no features: give it at least one entry")
    return Lambda(feature_map.signature, read_point(entries))


def fitted_to(sample: Sample, X: Any, Y: Any, feature_map: Any, penalty: Expr, has_intercept: bool) -> Lambda:
    inputs, response = as_tuple(read_point(X)), read_expression(Y)
    if not inputs:
        raise InvalidModel("there are no inputs to fit to: give X as a variable, or a tuple of them")
    if missing := sources(inputs, response) - sources(sample.variables, *sample.shared):
        names = ", ".join(sorted(map(str, missing)))
        raise InvalidModel(f"the sample does not hold {names}: list the inputs and the response in it")
    psi = read_feature_map(feature_map, inputs)
    features = apply(psi, inputs.args)
    means = [sample.mean(feature) if has_intercept else S.Zero for feature in features]
    centred = [feature - mean for feature, mean in zip(features, means, strict=True)]
    gram = ImmutableMatrix([[sample.sum(one * other) for other in centred] for one in centred])
    penalised = SampleGram.make(gram + penalty * eye(len(centred)))
    moments = SampleCorrelations.make(ImmutableMatrix([sample.sum(one * response) for one in centred]))
    system = Tuple(penalised, moments)
    constant = _intercept(system, means, sample.mean(response)) if has_intercept else S.Zero
    return linear_predictor(psi, [_coefficient(system, row) for row in range(len(centred))], constant)


def linear_predictor(psi: Lambda, coefficients: list[Expr], constant: Expr) -> Lambda:
    # The map's variables must not capture a parameter of the model that has the same name.
    taken = coefficients[0].free_symbols
    private = {v: Dummy(v.name, real=True) for v in psi.variables if v in taken}
    terms = (beta * entry for beta, entry in zip(coefficients, substitute(psi.expr, private), strict=True))
    return Lambda(psi.signature.xreplace(private), constant + Add(*terms))
