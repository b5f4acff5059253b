"""Listed data for ridge regression, and the quantities that are linear in its responses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sympy import Add, Basic, Expr, ImmutableMatrix, MatrixExpr, Tuple, eye

from exactlearn.errors import InvalidModel
from exactlearn.model.data.listed import read_data
from exactlearn.model.named import Defined
from exactlearn.model.scope import sources
from exactlearn.numbers.packed import Table, unpacked

from ..linear import NamedMatrix, read_table
from ..predictors import apply
from .nouns import Coefficients, Difference, LeaveOneOutResiduals, Predictions, Smoother, Weights
from .rule import read_feature_map


class RandomCoefficients(NamedMatrix):
    text, latex = Coefficients.text, Coefficients.latex
    meaning = "the coefficients are linear in the responses"


class RandomPredictions(NamedMatrix):
    text, latex = Predictions.text, Predictions.latex
    meaning = "the predictions are linear in the responses"


class RandomLeftOut(NamedMatrix):
    text, latex = LeaveOneOutResiduals.text, LeaveOneOutResiduals.latex
    meaning = "the leave-one-out residuals are linear in the responses"


class Residuals(NamedMatrix):
    text = latex = "e"
    meaning = "the responses less the predictions"


def _combined(name: type[Defined], weights: MatrixExpr, responses: Table) -> MatrixExpr:
    """Random responses stay outside the linear algebra, which is then done once for all their outcomes."""
    terms = list(enumerate(unpacked(responses)))
    return name.make(
        ImmutableMatrix([Add(*(weights[i, j] * y for j, y in terms)) for i in range(weights.rows)])
    )


def _mapped(inputs: Table, feature_map: Any) -> Table:
    if feature_map is None:
        return inputs
    psi = read_feature_map(feature_map, Tuple())
    return read_table([apply(psi, row).args for row in unpacked(inputs).tolist()], "the features")


@dataclass(frozen=True)
class Design:
    """The examples' inputs and features, with the penalty and whether there is an intercept."""

    inputs: Table
    feature_map: Any
    features: Table
    settings: tuple[Basic, ...]
    headings: tuple[str | None, ...]

    @classmethod
    def read(cls, X: Any, feature_map: Any, settings: tuple[Basic, ...]) -> Design:
        data = read_data(X, "X")
        inputs = data.as_table()
        return cls(inputs, feature_map, _mapped(inputs, feature_map), settings, data.headings)

    @property
    def args(self) -> tuple[Basic, ...]:
        return self.features, *self.settings

    def column(self, values: Any, what: str = "y") -> Table:
        column = read_table(values, what)
        if column.shape != (self.features.rows, 1):
            raise InvalidModel(f"{what} must hold one number for each of the {self.features.rows} rows of X")
        return column

    def rows_at(self, at: Any) -> Table:
        """The features of new inputs; given none, those of the examples."""
        if at is None:
            return self.features
        data = read_data(at, "at")
        inputs = (data.for_variables(self.headings) if all(self.headings) else data).as_table()
        if inputs.cols != self.inputs.cols:
            raise InvalidModel(
                f"at must list rows of {self.inputs.cols} numbers, as X does: write one point as [[...]]"
            )
        return _mapped(inputs, self.feature_map)

    def coefficients(self, responses: Table) -> MatrixExpr:
        if sources(responses):
            return _combined(RandomCoefficients, Weights.make(*self.args), responses)
        return Coefficients.make(*self.args, responses)

    def predictions(self, responses: Table, rows: Table) -> MatrixExpr:
        if sources(responses):
            return _combined(RandomPredictions, Smoother.make(*self.args, rows), responses)
        return Predictions.make(*self.args, responses, rows, self.coefficients(responses))

    def intercept(self, responses: Table) -> Expr:
        return self.predictions(responses, ImmutableMatrix.zeros(1, self.features.cols))[0, 0]

    def residuals(self, responses: Table) -> MatrixExpr:
        fitted = self.predictions(responses, self.features)
        if sources(responses):
            return Residuals.make(ImmutableMatrix([y - fitted[i, 0] for i, y in enumerate(responses)]))
        return Residuals.make(Difference.make(responses, fitted))

    def left_out(
        self, responses: Table, noun: type[LeaveOneOutResiduals] = LeaveOneOutResiduals
    ) -> MatrixExpr:
        if responses.rows == 1:
            raise InvalidModel("leaving one out needs at least two examples")
        if sources(responses):
            weights = LeaveOneOutResiduals.make(*self.args, ImmutableMatrix(eye(responses.rows)))
            return _combined(RandomLeftOut, weights, responses)
        return noun.make(*self.args, responses)
