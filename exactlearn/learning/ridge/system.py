"""The linear algebra of ridge regression: the quick way, and the plain way that checks it."""

from __future__ import annotations

from functools import cached_property

from sympy import Basic, Eq, Expr, ImmutableMatrix, Ne, Or, Rational, S, fraction

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.context import Context
from exactlearn.model.scope import sources
from exactlearn.model.supports import surely
from exactlearn.numbers import matrices
from exactlearn.numbers.flint_matrices import Grid, arithmetic, typical_bits
from exactlearn.numbers.packed import Table

_MOST_LIFTING = 3e14  # rows^3 * bits^2 * right sides: about a minute
_MOST_ANSWER_BITS = 2e9
_MOST_SYMBOLIC_BITS = 3e8  # of all the coefficients in an answer that is a formula
_WAY_OUT = "Remove a dependent feature, or use a positive penalty."


def checked_penalty(penalty: Expr) -> Expr:
    if penalty.is_extended_negative or penalty.is_infinite:
        raise InvalidModel(f"a ridge penalty must be finite and at least 0, not {penalty}")
    return penalty


class System:
    """A design and a penalty, in an arithmetic that can also read the `others`.

    An intercept is fitted by centring the features. With more features than examples, the dual system
    is solved: (X'X + penalty I)^-1 X' = X'(XX' + penalty I)^-1.
    """

    def __init__(self, design: Table, penalty: Expr, intercept: Basic, *others: Table | Expr) -> None:
        self.design, self.penalty, self.has_intercept = design, checked_penalty(penalty), intercept is S.true
        self.count: int = design.rows
        self.width: int = design.cols
        self.algebra = arithmetic(design, penalty, *others)
        self.raw, self.shift = self.algebra.read(design), self.algebra.number(penalty)
        self.is_dual = self.width > self.count

    def means(self, grid: Grid, copies: int) -> Grid:
        """The columns' means, in each of so many rows; zeros if there is no intercept."""
        weight = Rational(self.has_intercept, self.count)
        return self.algebra.filled(copies, 1) * (self.algebra.filled(1, self.count, weight) * grid)

    def centred(self, rows: Grid) -> Grid:
        return rows - self.means(self.raw, rows.nrows()) if self.has_intercept else rows

    @cached_property
    def features(self) -> Grid:
        return self.centred(self.raw)

    @cached_property
    def gram(self) -> Grid:
        return self.features.transpose() * self.features

    @cached_property
    def smaller_gram(self) -> Grid:
        return self.features * self.features.transpose() if self.is_dual else self.gram

    def matrix(self) -> ImmutableMatrix:
        return self.algebra.write(self.algebra.shifted(self.gram, self.shift))

    def conditions(self, context: Context, preamble: str = "") -> list[Basic]:
        """Those under which the fit is unique. Raises `Singular` if it never is."""
        if not sources(self.penalty) and context.grants(self.penalty > 0):
            return []
        rational = self.algebra.rational(self.features)
        if rational is None:
            vector = matrices.null_vector(self.algebra.write(self.features))
        else:
            vector = matrices.rational_null_vector(rational)
        if vector is not None and (self.penalty is S.Zero or context.truth(Eq(self.penalty, 0))):
            subject = "X'X, with the features centred," if self.has_intercept else "X'X"
            raise matrices.singular(vector, preamble + subject, _WAY_OUT)
        needed = [self.penalty >= 0 if vector is None else self.penalty > 0]
        if sources(self.penalty) and not surely(needed[0], context):
            raise NoClosedForm(f"cannot show that {needed[0]} at every outcome, as a ridge penalty must be")
        if vector is None and rational is None:
            determinant = matrices.determinant(self.algebra.write(self.gram))
            needed.append(Or(self.penalty > 0, Ne(fraction(determinant)[0], 0)))
        return [condition for condition in needed if not sources(condition)]

    def afford(self, right_sides: int, answers: int) -> None:
        """Refuses to solve for so many columns, or to give so many numbers, if that would take minutes."""
        size, bits = min(self.count, self.width), 2 * typical_bits(self.design) + self.count.bit_length()
        if self.penalty.is_Rational:
            bits += max(self.penalty.p, self.penalty.q).bit_length()
            most = _MOST_ANSWER_BITS
        else:
            most = _MOST_SYMBOLIC_BITS / size
        lifting = size**3 * (bits + 64) ** 2 * right_sides * 20
        if lifting > raised(_MOST_LIFTING) or 2 * answers * size * bits > raised(most):
            raise over_budget(
                f"this needs {answers:,} exact values from {self.count} examples of {self.width} features, "
                f"with numbers of about {size * bits * 3 // 10:,} digits: round the data to fewer decimals, "
                "use fewer features" + ("" if self.penalty.is_Rational else ", or give the penalty a number")
            )

    def coefficients(self, responses: Grid | None = None) -> Grid:
        """A column for each column of responses; given none, the weights of each example's response."""
        algebra, across = self.algebra, self.features.transpose()
        if self.is_dual:
            right = algebra.identity(self.count) if responses is None else responses
            return across * algebra.solve_shifted(self.smaller_gram, self.shift, right)
        if responses is not None:
            return algebra.solve_shifted(self.gram, self.shift, across * responses)
        return algebra.solve_shifted(self.gram, self.shift, algebra.identity(self.width)) * across

    def predictions(self, rows: Grid, coefficients: Grid, responses: Grid) -> Grid:
        explained = self.centred(rows) * coefficients
        return explained + self.means(responses, rows.nrows()) if self.has_intercept else explained

    def smoother(self, rows: Grid) -> Grid:
        """The weight of each response in the prediction at each row."""
        return self.predictions(rows, self.coefficients(), self.algebra.identity(self.count))

    def leverages(self, weights: Grid) -> list[Grid]:
        own = self.algebra.number(Rational(self.has_intercept, self.count))
        return [entry + own for entry in self.algebra.diagonal(self.features, weights)]

    def traces(self) -> tuple[Grid, Grid, Grid]:
        """tr H, tr H^2 and tr WW', for the hat matrix H and the coefficients' weights W."""
        first, second = self.algebra.inverse_traces(self.smaller_gram, self.shift)
        whole = self.algebra.number(S(min(self.count, self.width) + self.has_intercept))
        freedom, spread = whole - self.shift * first, first - self.shift * second
        return freedom, freedom - self.shift * spread, spread


class PlainSystem(System):
    """The normal equations as they stand, with a column of ones for an intercept, solved by elimination."""

    def _extended(self, rows: Grid) -> Grid:
        if not self.has_intercept:
            return rows
        unit = self.algebra.identity(self.width + 1)
        ones = self.algebra.filled(rows.nrows(), 1) * self.algebra.row(unit, self.width)
        return rows * self._slopes() + ones

    def _slopes(self) -> Grid:
        """The matrix that drops the intercept from the parameters."""
        size = self.width + self.has_intercept
        return self.algebra.part(self.algebra.identity(size), range(self.width), range(size))

    def _parameters(self, rows: Grid, responses: Grid) -> Grid:
        design, slopes = self._extended(rows), self._slopes()
        matrix = design.transpose() * design + self.algebra.times(self.shift, slopes.transpose() * slopes)
        return self.algebra.solve(matrix, design.transpose() * responses)

    def coefficients(self, responses: Grid | None = None) -> Grid:
        right = self.algebra.identity(self.count) if responses is None else responses
        return self._slopes() * self._parameters(self.raw, right)

    def smoother(self, rows: Grid) -> Grid:
        return self._extended(rows) * self._parameters(self.raw, self.algebra.identity(self.count))

    def traces(self) -> tuple[Grid, Grid, Grid]:
        unit, trace = self.algebra.identity(self.count), self.algebra.trace
        parameters = self._parameters(self.raw, unit)
        hat, weights = self._extended(self.raw) * parameters, self._slopes() * parameters
        return trace(hat, unit), trace(hat, hat), trace(weights, weights.transpose())

    def refitted_residual(self, index: int, responses: Grid) -> Grid:
        algebra, others = self.algebra, [i for i in range(self.count) if i != index]
        own = algebra.row(responses, index)
        rows, rest = (algebra.part(grid, others, range(grid.ncols())) for grid in (self.raw, responses))
        return own - self._extended(algebra.row(self.raw, index)) * self._parameters(rows, rest)
