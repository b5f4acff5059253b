"""Joint laws with no table: the multivariate normal and the Dirichlet."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import combinations
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    ImmutableMatrix,
    MatrixBase,
    MatrixExpr,
    Mul,
    S,
    Tuple,
    exp,
    gamma,
    pi,
    rf,
    sqrt,
)

from exactlearn import decide
from exactlearn.errors import InvalidModel, TooLarge, Undefined
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.matrices import determinant, solve
from exactlearn.numbers.polynomials import is_zero, normal_form
from exactlearn.numbers.reading import read_list

from ..branching import Cases, Indicator
from ..distribution import Counterparts, Distribution, Requirement, at_most, equals
from ..extended_reals import is_not_real
from ..printing import Pen
from ..queries import average_over
from ..random_vectors import NormalColumn, is_unlisted
from ..reading import read_expression
from .finite import Dirac
from .formulas import positive
from .normal import Normal

_MOST_DOUBTFUL_ROWS = 8


def read_vector(values: Any, what: str) -> list[Any]:
    if isinstance(values, MatrixBase) and 1 in values.shape:
        return values.flat()
    if isinstance(values, (MatrixBase, Set, Mapping)) or not (listed := read_list(values, what)):
        raise InvalidModel(f"give the {what} as a list, not as {values}")
    return listed


class Joint(Distribution):
    """A joint law with no atoms, whose first arg has an entry for each coordinate."""

    @property
    def dimension(self) -> int:
        return len(self.args[0])

    def mass_at(self, point: Basic) -> Expr:
        return average_over(self, "X", lambda *draw: Indicator(equals(Tuple(*draw), point)))

    def cdf_at(self, point: Basic) -> Expr:
        return average_over(self, "X", lambda *draw: Indicator(at_most(Tuple(*draw), point)))


def _semidefinite(rows: list[list[Expr]]) -> Iterator[Basic]:
    """Conditions for a symmetric matrix to be positive semidefinite: plainly positive pivots go first."""
    while rows := [row for row in rows if row]:
        signs = (
            decide.sign(row[i]) if row[i].is_number else row[i].is_positive for i, row in enumerate(rows)
        )
        if (k := next((i for i, sign in enumerate(signs) if sign == 1), None)) is None:
            break
        pivot, others = rows[k], [i for i in range(len(rows)) if i != k]
        rows = [[normal_form(rows[i][j] - pivot[i] * pivot[j] / pivot[k]) for j in others] for i in others]
    if all(entry.is_number for row in rows for entry in row):
        yield S(all(decide.sign(entry) == 0 for row in rows for entry in row))
        return
    linked = [i for i, row in enumerate(rows) if any(entry != 0 for j, entry in enumerate(row) if j != i)]
    if len(linked) > _MOST_DOUBTFUL_ROWS:
        raise TooLarge("this covariance matrix has too many symbolic rows to check: give numbers")
    for i, row in enumerate(rows):
        yield Mul(*(factor for factor in Mul.make_args(row[i]) if not factor.is_positive)) >= 0
    for size in range(2, len(linked) + 1):
        for chosen in combinations(linked, size):
            yield determinant(ImmutableMatrix([[rows[i][j] for j in chosen] for i in chosen])) >= 0


class MultivariateNormal(Joint):
    """The normal law with this mean vector and covariance matrix, which may be singular."""

    counterparts = Counterparts(
        scipy=lambda stats, mean, rows: stats.multivariate_normal(mean, rows, allow_singular=True),
        sympy={"MultivariateNormal": lambda mean, covariance: MultivariateNormal(list(mean), covariance)},
    )

    is_vector = True

    def __new__(cls, mean: Any, covariance: Any) -> Distribution:
        if is_unlisted(mean) or is_unlisted(covariance):
            return NormalColumn.of_column(mean, covariance)
        mean, covariance = (x.as_explicit() if isinstance(x, MatrixExpr) else x for x in (mean, covariance))
        means = read_vector(mean, "means")
        table = covariance.tolist() if isinstance(covariance, MatrixBase) else covariance
        rows = [read_vector(row, "covariances") for row in read_vector(table, "rows")]
        if {len(rows), *map(len, rows)} != {len(means)}:
            raise InvalidModel(f"a mean with {len(means)} entries needs a square covariance of that size")
        centre, *spread = (Tuple(*map(read_expression, row)) for row in (means, *rows))
        if len(means) == 1:
            return Dirac(means[0]) if spread[0][0] == 0 else Normal(means[0], variance=rows[0][0])
        for entry in (entry for row in spread for entry in row if entry.is_number and is_not_real(entry)):
            raise InvalidModel(f"a covariance must be finite and real, not {entry}")
        return cls.assemble(centre, Tuple(*spread)).written_with([*means, *(x for row in rows for x in row)])

    @classmethod
    def of(cls, means: Iterable[Expr], rows: Iterable[Iterable[Expr]]) -> MultivariateNormal:
        """The law for a covariance that is known to be one."""
        return cls.make(Tuple(*means), Tuple(*(Tuple(*row) for row in rows)))

    @property
    def mean(self) -> ImmutableMatrix:
        return ImmutableMatrix(self.args[0].args)

    @property
    def covariance(self) -> ImmutableMatrix:
        return ImmutableMatrix([row.args for row in self.args[1]])

    def requirements(self) -> Iterable[Requirement]:
        rows = [list(row) for row in self.args[1]]
        for i, j in combinations(range(len(rows)), 2):
            if rows[i][j] != rows[j][i] and not is_zero(rows[i][j] - rows[j][i]):
                yield Eq(rows[i][j], rows[j][i]), "its covariance matrix must be symmetric"
        for condition in _semidefinite(rows):
            yield condition, "its covariance matrix must be positive semidefinite"

    @property
    def moment_scales(self) -> tuple[Expr, ...]:
        return (*self.args[0], *(sqrt(row[i]) for i, row in enumerate(self.args[1])))

    def density_at(self, point: Expr) -> Expr:
        if (volume := determinant(self.covariance)) == 0:
            raise Undefined(f"{self} is singular, so it has no density: take the Law of fewer coordinates")
        gap = ImmutableMatrix(point.args) - self.mean
        distance = normal_form(gap.dot(solve(self.covariance, gap)))
        return exp(-distance / 2) / (sqrt(2 * pi) ** self.dimension * sqrt(volume))

    def notation(self, pen: Pen) -> str:
        if pen.is_latex:
            return "N" + pen.round(pen.list([self.mean, self.covariance]))
        rows = ", ".join(pen.square(pen.list(row)) for row in self.args[1])
        return f"MultivariateNormal({pen.square(pen.list(self.args[0]))}, {pen.square(rows)})"


class Dirichlet(Joint):
    """The law of shares that total 1, with density proportional to the product of x_i^(a_i - 1)."""

    counterparts = Counterparts(
        scipy=lambda stats, concentrations: stats.dirichlet(concentrations),
        sympy={"MultivariateBeta": lambda concentrations: Dirichlet(list(concentrations))},
    )
    extent = S.Zero, S.One

    def __new__(cls, concentrations: Any) -> Dirichlet:
        listed = read_vector(concentrations, "concentrations")
        if len(listed) < 2:
            raise InvalidModel("Dirichlet takes the concentrations of at least two categories")
        return cls.assemble(Tuple(*map(read_expression, listed))).written_with(listed)

    def requirements(self) -> Iterable[Requirement]:
        return [positive(concentration, "concentrations") for concentration in self.args[0]]

    def support(self, point: Sequence[Expr]) -> Basic:
        return And(Eq(Add(*point), 1), *(share > 0 for share in point))

    def mixed_moment(self, powers: Sequence[int]) -> Expr:
        return Mul(*map(rf, self.args[0], powers)) / rf(Add(*self.args[0]), sum(powers))

    def density_at(self, point: Expr) -> Expr:
        """With respect to all the coordinates but one."""
        inside = And(Eq(Add(*point), 1), *(share >= 0 for share in point))
        if inside is S.false:
            return S.Zero
        check_growth(gamma, [total := Add(*self.args[0])])
        factors = (x ** (a - 1) / gamma(a) for x, a in zip(point, self.args[0], strict=True))
        return Cases([(gamma(total) * Mul(*factors), inside), (S.Zero, S.true)])

    def notation(self, pen: Pen) -> str:
        return pen.operator("Dirichlet") + pen.round(pen.square(pen.list(self.args[0])))
