"""Ridge regression, in exact linear algebra."""

from __future__ import annotations

from typing import Any

from sympy import Expr, ImmutableMatrix, Integer, Lambda, MatrixExpr, S, Trace, Tuple

from exactlearn.errors import InvalidModel
from exactlearn.limits.guard import guarded
from exactlearn.model.named import Defined
from exactlearn.model.node import Node, Scalar
from exactlearn.model.random_vectors import is_unlisted
from exactlearn.model.reading import as_tuple, read_expression, read_point
from exactlearn.model.samples import Sample

from ..examples import Rows
from ..linear import squared_length
from ..options import read_flag
from .data import Design
from .fixed_design import FixedDesign
from .formulas import Formulas
from .nouns import DegreesOfFreedom, PenalisedGram, ResidualsToSquare, Smoother
from .rule import RidgeCoefficient, fitted_to, linear_predictor, read_feature_map
from .system import checked_penalty


class RidgeLeaveOneOut(Defined, Scalar):
    text, latex = "LOO", r"\operatorname{LOO}"
    meaning = "the mean squared error in predicting each example from the others"


class Ridge(Node):
    """Least squares plus `penalty` times the squared length of the coefficients.

    The penalty is added to the sum of squares, not to their mean. With `intercept=True` a constant is
    fitted too: it is not penalised, and is not among the coefficients.

    Each row of `X` holds one example's inputs, and `y` lists the responses. A `feature_map` is a `Lambda`
    of the inputs that gives a tuple or a matrix of features; without one the inputs are the features.
    For a `MatrixSymbol` `X`, the answers are formulas in it.
    """

    def __new__(cls, penalty: Any, intercept: bool = False) -> Ridge:
        return cls.make(checked_penalty(read_expression(penalty)), S(read_flag(intercept, "intercept")))

    @property
    def has_intercept(self) -> bool:
        return self.args[1] is S.true

    def _design(self, X: Any, feature_map: Any) -> Design:
        if is_unlisted(X):
            raise InvalidModel(
                f"this needs listed data, and {X} is not: of a MatrixSymbol there are formulas only for "
                "matrix, coefficients, predictions, residuals, hat_matrix and degrees_of_freedom"
            )
        return Design.read(X, feature_map, self.args)

    def _any_design(self, X: Any, feature_map: Any) -> Design | Formulas:
        return (Formulas if is_unlisted(X) else Design.read)(X, feature_map, self.args)

    @guarded
    def matrix(self, X: Any, feature_map: Any = None) -> MatrixExpr:
        """X'X + penalty I, with the features centred for an intercept."""
        design = self._any_design(X, feature_map)
        return design.matrix if isinstance(design, Formulas) else PenalisedGram.make(*design.args)

    @guarded
    def coefficients(self, X: Any, y: Any, feature_map: Any = None) -> MatrixExpr:
        """The fitted coefficients, as a column."""
        design = self._any_design(X, feature_map)
        return design.coefficients(design.column(y))

    @guarded
    def intercept(self, X: Any, y: Any, feature_map: Any = None) -> Expr:
        """The fitted constant."""
        if not self.has_intercept:
            raise InvalidModel("this regression fits no intercept: write Ridge(penalty, intercept=True)")
        design = self._design(X, feature_map)
        return RidgeCoefficient.make(design.intercept(design.column(y)), S.Zero)

    @guarded
    def predictions(self, X: Any, y: Any, feature_map: Any = None, *, at: Any = None) -> MatrixExpr:
        """The fitted values, or the predictions `at` other rows of inputs, as a column."""
        design = self._any_design(X, feature_map)
        return design.predictions(design.column(y), design.rows_at(at))

    @guarded
    def residuals(self, X: Any, y: Any, feature_map: Any = None) -> MatrixExpr:
        """The responses less the fitted values."""
        design = self._any_design(X, feature_map)
        return design.residuals(design.column(y))

    @guarded
    def hat_matrix(self, X: Any, feature_map: Any = None) -> MatrixExpr:
        """The matrix that takes the responses to the fitted values."""
        design = self._any_design(X, feature_map)
        if isinstance(design, Formulas):
            return design.smoother(design.X)
        return Smoother.make(*design.args, design.features)

    @guarded
    def degrees_of_freedom(self, X: Any, feature_map: Any = None) -> Expr:
        """The trace of the hat matrix. An intercept counts 1."""
        if is_unlisted(X):
            return Trace(self.hat_matrix(X, feature_map))
        return DegreesOfFreedom.make(*self._design(X, feature_map).args)

    @guarded
    def leave_one_out_residuals(self, X: Any, y: Any, feature_map: Any = None) -> MatrixExpr:
        """Each response, less its prediction by the fit to the other examples with the same penalty."""
        design = self._design(X, feature_map)
        return design.left_out(design.column(y))

    @guarded
    def leave_one_out_error(self, X: Any, y: Any, feature_map: Any = None) -> Expr:
        """The mean of the squares of the leave-one-out residuals."""
        design = self._design(X, feature_map)
        residuals = design.left_out(design.column(y), ResidualsToSquare)
        return RidgeLeaveOneOut.make(squared_length(residuals) / residuals.rows)

    @guarded
    def predictor(self, X: Any, y: Any, feature_map: Any = None) -> Lambda:
        """The function of the inputs that is fitted to listed data."""
        design = self._design(X, feature_map)
        responses = design.column(y)
        beta = design.coefficients(responses)
        slopes = [RidgeCoefficient.make(beta[j, 0], Integer(j + 1)) for j in range(beta.rows)]
        constant = (
            RidgeCoefficient.make(design.intercept(responses), S.Zero) if self.has_intercept else S.Zero
        )
        psi = read_feature_map(feature_map, Tuple(*ImmutableMatrix.zeros(1, design.inputs.cols)))
        return linear_predictor(psi, slopes, constant)

    @guarded
    def fit(self, sample: Sample | Rows, X: Any, Y: Any, feature_map: Any = None) -> Lambda:
        """The predictor of `Y` from `X`, an expression or a tuple of them, that is fitted to the sample."""
        if isinstance(sample, Rows):
            columns = map(sample.values, as_tuple(read_point(X)))
            return self.predictor(list(zip(*columns, strict=True)), sample.values(Y), feature_map)
        if not isinstance(sample, Sample):
            raise InvalidModel("fit takes a Sample first; for listed data use predictor(X, y)")
        return fitted_to(sample, X, Y, feature_map, self.args[0], self.has_intercept)

    @guarded
    def fixed_design(
        self,
        X: Any,
        coefficients: Any = None,
        feature_map: Any = None,
        *,
        noise_variance: Any,
        intercept: Any = 0,
        means: Any = None,
    ) -> FixedDesign:
        """Bias, variance and risk, when y is `intercept` plus the features times `coefficients` plus noise.

        For a truth that is not linear, give the responses' `means` instead. `noise_variance` is one
        number, or one for each example.
        """
        return FixedDesign(self._design(X, feature_map), coefficients, intercept, means, noise_variance)
