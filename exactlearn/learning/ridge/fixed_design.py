"""The bias, variance and risk of ridge regression, when only the noise in the responses is random."""

from __future__ import annotations

from typing import Any

from sympy import Add, Basic, Expr, ImmutableMatrix, MatrixExpr, S, diag
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel
from exactlearn.limits.guard import guarded
from exactlearn.model.context import Context
from exactlearn.model.named import Computed, Defined
from exactlearn.model.node import Scalar
from exactlearn.model.reading import read_expression
from exactlearn.model.scope import sources
from exactlearn.numbers.flint_matrices import arithmetic
from exactlearn.numbers.packed import Table, unpacked
from exactlearn.numbers.reading import is_list

from ..linear import MatrixValued, NamedMatrix, SquaredLength, read_table
from ..options import read_word
from ..restrictions import Restricted
from .data import Design
from .nouns import Difference, HatSquares, Smoother, Weights, WeightSquares


def _checked(variance: Expr) -> Expr:
    if sources(variance) or variance.is_extended_negative or variance.is_infinite:
        raise InvalidModel(f"a noise variance must be finite, at least 0 and not random, unlike {variance}")
    return variance


class LinearCovarianceMatrix(Computed, MatrixValued):
    """With args (weights, a column of the responses' variances)."""

    text, latex = "Cov(%s y)", r"\operatorname{Cov}\left(%s y\right)"
    meaning = "Cov(Ay) = A Cov(y) A', for uncorrelated responses"

    @property
    def parts(self) -> tuple[Basic, ...]:
        return self.args[:1]

    @property
    def size(self) -> tuple[int, int]:
        return self.args[0].rows, self.args[0].rows

    def compute(self, context: Context) -> Basic:
        for variance in set(self.args[1]):
            context.require(_checked(variance) >= 0)
        algebra = arithmetic(*self.args)
        weights, noise = algebra.read(self.args[0]), algebra.read(ImmutableMatrix(diag(*self.args[1])))
        return algebra.write(weights * noise * weights.transpose())


class RidgeBias(NamedMatrix):
    text, latex = "bias", r"\operatorname{bias}"
    meaning = "the fit is linear, so its mean is the fit to the mean responses; less the truth"


class _Summary(Defined, Scalar):
    """With args (definition, whether it is of the predictions)."""

    words: tuple[str, str]

    @property
    def parts(self) -> tuple[Basic, ...]:
        return ()

    @property
    def meaning(self) -> str:  # type: ignore[override]
        return self.words[self.args[1] is S.true]


class SquaredBias(_Summary):
    text, latex = "bias^2", r"\operatorname{bias}^2"
    words = "the squared bias, summed over the coefficients", "the squared bias, averaged over the rows"


class TotalVariance(_Summary):
    text, latex = "variance", r"\operatorname{variance}"
    words = "the variance, summed over the coefficients", "the variance, averaged over the rows"


class FixedDesignRisk(_Summary):
    text, latex = "risk", r"\operatorname{risk}"
    words = (
        "the coefficients' expected squared error is squared bias plus variance",
        "the predictions' mean squared error about the true means is squared bias plus variance",
    )


class FixedDesign:
    """Ridge regression on responses with fixed means, and uncorrelated noise of mean zero.

    Each method is `of` the "coefficients" or the "predictions"; the latter are at the examples, or `at`
    other rows. Squares are summed over coefficients, and averaged over predictions. Predictions are
    compared with the true means, so the noise of a fresh response is not counted.
    """

    def __init__(self, design: Design, coefficients: Any, intercept: Any, means: Any, noise: Any) -> None:
        if (coefficients is None) == (means is None):
            raise InvalidModel("give either the true coefficients, or the responses' means=")
        self._design, self._constant = design, read_expression(intercept)
        self._truth = None if coefficients is None else read_table(coefficients, "the true coefficients")
        if self._truth is None and self._constant != 0:
            raise InvalidModel("means= includes any true intercept: leave intercept= out")
        if self._truth is not None and self._truth.shape != (design.features.cols, 1):
            raise InvalidModel(f"give one true coefficient for each of the {design.features.cols} features")
        self._means = self._true_means(design.features) if means is None else design.column(means, "means")
        if sources(self._means, *design.args):
            raise InvalidModel(
                "in a fixed design only the noise is random: use E on coefficients(X, y) instead"
            )
        listed = is_list(noise)
        variances = design.column(noise, "noise_variance") if listed else [read_expression(noise)]
        self._variances = list(map(_checked, unpacked(variances) if listed else variances))

    def _true_means(self, rows: Table) -> Table:
        if self._truth is None:
            raise InvalidModel("this needs the true coefficients: give them in place of means=")
        algebra = arithmetic(rows, self._truth, self._constant)
        constant = algebra.filled(rows.rows, 1) * algebra.number(self._constant)
        return algebra.write(algebra.read(rows) * algebra.read(self._truth) + constant)

    def _rows(self, of: str, at: Any) -> Table | None:
        read_word(of, "of", ("coefficients", "predictions"))
        if of == "coefficients" and at is not None:
            raise InvalidModel('at= gives the rows for predictions: write of="predictions"')
        return None if of == "coefficients" else self._design.rows_at(at)

    @guarded
    def bias(self, of: str = "coefficients", at: Any = None) -> MatrixExpr:
        """The expected values less the true ones, as a column."""
        if (rows := self._rows(of, at)) is not None:
            truth = self._means if at is None else self._true_means(rows)
            return RidgeBias.make(Difference.make(self._design.predictions(self._means, rows), truth))
        if self._truth is None:
            raise InvalidModel('with means= there are no true coefficients: write of="predictions"')
        return RidgeBias.make(Difference.make(self._design.coefficients(self._means), self._truth))

    @guarded
    def covariance(self, of: str = "coefficients", at: Any = None) -> MatrixExpr:
        rows, args = self._rows(of, at), self._design.args
        weights = Weights.make(*args) if rows is None else Smoother.make(*args, rows)
        return LinearCovarianceMatrix.make(
            weights, ImmutableMatrix(self._variances * (self._means.rows // len(self._variances)))
        )

    def squared_bias(self, of: str = "coefficients", at: Any = None) -> Expr:
        return self._summary(SquaredBias, SquaredLength.make(self.bias(of, at)), of, at)

    @guarded
    def variance(self, of: str = "coefficients", at: Any = None) -> Expr:
        if at is None and len(self._variances) == 1:
            squares = WeightSquares if self._rows(of, at) is None else HatSquares
            (noise,) = self._variances
            total = Restricted.make(noise, noise >= 0, Str("a noise variance is at least 0")) * squares.make(
                *self._design.args
            )
        else:
            covariance = self.covariance(of, at)
            total = Add(*(covariance[i, i] for i in range(covariance.rows)))
        return self._summary(TotalVariance, total, of, at)

    def risk(self, of: str = "coefficients", at: Any = None) -> Expr:
        """The expected squared error: squared bias plus variance."""
        return FixedDesignRisk.make(self.squared_bias(of, at) + self.variance(of, at), S(of == "predictions"))

    def _summary(self, name: type[_Summary], total: Expr, of: str, at: Any) -> Expr:
        rows = self._rows(of, at)
        return name.make(total if rows is None else total / rows.rows, S(rows is not None))
