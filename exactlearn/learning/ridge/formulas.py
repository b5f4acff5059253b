"""Ridge regression on a matrix of any size, as formulas in it."""

from __future__ import annotations

from typing import Any

from sympy import Basic, Identity, Inverse, MatrixExpr, OneMatrix, S

from exactlearn.errors import InvalidModel
from exactlearn.model.matrices import described, fits, read_matrix


class Formulas:
    def __init__(self, X: Any, feature_map: Any, settings: tuple[Basic, ...]) -> None:
        if feature_map is not None:
            raise InvalidModel("a feature_map needs listed data: let the MatrixSymbol stand for the features")
        self.X, self.has_intercept = read_matrix(X), settings[1] is S.true
        centring = Identity(self.X.rows) - self._averaging(self.X.rows)
        self.centred_t = self.X.T * centring if self.has_intercept else self.X.T
        self.matrix = self.centred_t * self.X + settings[0] * Identity(self.X.cols)

    def _averaging(self, rows: Basic) -> MatrixExpr:
        return OneMatrix(rows, self.X.rows) / self.X.rows

    def column(self, y: Any) -> MatrixExpr:
        column = read_matrix(y)
        if not (fits(column.rows, self.X.rows) and column.cols == 1):
            raise InvalidModel(f"y is a column as long as X, but {described(column)} and {described(self.X)}")
        return column

    def rows_at(self, at: Any) -> MatrixExpr:
        rows = self.X if at is None else read_matrix(at)
        if not fits(rows.cols, self.X.cols):
            raise InvalidModel(f"at has as many columns as X, but {described(rows)} and {described(self.X)}")
        return rows

    def smoother(self, rows: MatrixExpr) -> MatrixExpr:
        """The matrix that takes the responses to the predictions at these rows."""
        weights, mean = Inverse(self.matrix) * self.centred_t, self._averaging(rows.rows)
        return mean + (rows - mean * self.X) * weights if self.has_intercept else rows * weights

    def coefficients(self, responses: MatrixExpr) -> MatrixExpr:
        return Inverse(self.matrix) * self.centred_t * responses

    def predictions(self, responses: MatrixExpr, rows: MatrixExpr) -> MatrixExpr:
        return self.smoother(rows) * responses

    def residuals(self, responses: MatrixExpr) -> MatrixExpr:
        return responses - self.predictions(responses, self.X)
