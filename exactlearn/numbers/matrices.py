"""Exact linear algebra: FLINT's for rational entries, fraction-free elimination for the rest.

With symbols, a matrix counts as singular only if it is so for all their values.
"""

from flint import fmpq_mat, fmpq_mpoly
from sympy import Add, Expr, ImmutableMatrix, MatrixBase, S

from exactlearn.errors import InvalidModel, NoClosedForm, Undefined

from .balls import ball
from .digits import allow_printing
from .packed import as_rational, from_rational
from .polynomials import is_zero, normal_form, write_normal
from .quotients import Field, Quotient
from .rationals import from_fmpq

_PIVOT_BITS = (128, 8_192)
_LONGEST_SHOWN, _BITS_SHOWN = 12, 128  # of a null vector, and of each entry, in a message


class Singular(Undefined):
    """A system has no unique solution: its matrix sends the column `null_vector` to zero."""

    null_vector: ImmutableMatrix


def solve(left: MatrixBase, right: MatrixBase) -> ImmutableMatrix:
    """The matrix X with left * X = right. Raises `Undefined` if `left` is singular."""
    _require(left.is_square and left.rows == right.rows, "solve a system", left, right)
    a, b = as_rational(left), as_rational(right)
    if a is not None and b is not None:
        try:
            return from_rational(a.solve(b))
        except ZeroDivisionError:
            raise singular(null_vector(left)) from None
    reduction = _Reduction.of(left.row_join(right), left.cols)
    if reduction.rank < left.cols:
        raise singular(reduction.null_vector())
    entries = [reduction.over_pivot(entry) for row in reduction.rows for entry in row[left.cols :]]
    return ImmutableMatrix(right.rows, right.cols, entries)


def solve_polynomials(
    field: Field, rows: list[list[fmpq_mpoly]]
) -> tuple[list[list[fmpq_mpoly]], fmpq_mpoly]:
    """For the rows of a square matrix with its right sides: the solution's numerators and denominator."""
    reduction = _Reduction(field, [[Quotient(entry, field.one) for entry in row] for row in rows], len(rows))
    if reduction.rank < len(rows):
        raise singular(reduction.null_vector())
    return [row[len(rows) :] for row in reduction.rows], reduction.pivot


def determinant(matrix: MatrixBase) -> Expr:
    _require(matrix.is_square, "take a determinant", matrix)
    rational = as_rational(matrix)
    return _Reduction.of(matrix, matrix.cols).determinant() if rational is None else from_fmpq(rational.det())


def null_vector(matrix: MatrixBase) -> ImmutableMatrix | None:
    """A nonzero column v with matrix * v = 0, or None if the columns are independent."""
    rational = as_rational(matrix)
    if rational is None:
        reduction = _Reduction.of(matrix, matrix.cols)
        return reduction.null_vector() if reduction.rank < matrix.cols else None
    return rational_null_vector(rational)


def rational_null_vector(matrix: fmpq_mat) -> ImmutableMatrix | None:
    width = min(matrix.ncols(), matrix.nrows() + 1)  # so many columns are dependent if any are
    leading = matrix if width == matrix.ncols() else fmpq_mat([row[:width] for row in matrix.tolist()])
    echelon, rank = leading.rref()
    if rank == matrix.ncols():
        return None
    free = next((j for j in range(rank) if not echelon[j, j]), rank)
    return _padded([from_fmpq(-echelon[i, free]) for i in range(free)], matrix.ncols())


def product(left: MatrixBase, right: MatrixBase) -> ImmutableMatrix:
    _require(left.cols == right.rows, "multiply", left, right)
    a, b = as_rational(left), as_rational(right)
    if a is not None and b is not None:
        return from_rational(a * b)
    columns = right.T.tolist()
    sums = (Add(*(x * y for x, y in zip(r, c, strict=True))) for r in left.tolist() for c in columns)
    return ImmutableMatrix(left.rows, right.cols, [normal_form(total) for total in sums])


class _Reduction:
    """Bareiss's Gauss-Jordan elimination, stopped at the first column that depends on those before it.

    Each entry is a minor, so each division is exact, and all the finished rows share the last pivot.
    """

    @classmethod
    def of(cls, matrix: MatrixBase, columns: int) -> "_Reduction":
        field = Field(matrix.flat())
        return cls(
            field, [[field.cancel(field.read(entry)) for entry in row] for row in matrix.tolist()], columns
        )

    def __init__(self, field: Field, table: list[list[Quotient]], columns: int) -> None:
        self.field, self.columns = field, columns
        self.scale = self.pivot = self.field.one
        self.rows: list[list[fmpq_mpoly]] = []
        for tops, bottom in map(field.cleared, table):
            self.rows.append(tops)
            self.scale = field.times(self.scale, bottom)
        self.rank = 0
        while self.rank < self.columns and self._bring_up_pivot():
            self._eliminate()

    def over_pivot(self, entry: fmpq_mpoly) -> Expr:
        return write_normal(self.field, Quotient(entry, self.pivot))

    def determinant(self) -> Expr:
        return (
            write_normal(self.field, Quotient(self.pivot, self.scale))
            if self.rank == self.columns
            else S.Zero
        )

    def null_vector(self) -> ImmutableMatrix:
        return _padded([self.over_pivot(-row[self.rank]) for row in self.rows[: self.rank]], self.columns)

    def _bring_up_pivot(self) -> bool:
        k, rows = self.rank, self.rows
        for i in sorted(range(k, len(rows)), key=lambda i: len(rows[i][k])):
            if not self._vanishes(rows[i][k]):
                if i != k:
                    rows[i], rows[k], self.scale = rows[k], rows[i], -self.scale
                return True
        return False

    def _eliminate(self) -> None:
        k, times = self.rank, self.field.times
        chosen = self.rows[k]
        for row in self.rows:
            if row is not chosen:
                for j in range(k + 1, len(row)):
                    row[j] = (times(chosen[k], row[j]) - times(row[k], chosen[j])) / self.pivot
        self.pivot, self.rank = chosen[k], k + 1

    def _vanishes(self, entry: fmpq_mpoly) -> bool:
        """A nonzero polynomial can still be zero at generators such as sqrt(2)."""
        if entry.is_constant() or all(generator.is_Symbol for generator in self.field.generators):
            return bool(entry.is_zero())
        value = self.field.write(entry)
        try:
            if any(abs(ball(value, bits)) > 0 for bits in _PIVOT_BITS):
                return False
        except NoClosedForm:
            return is_zero(value)
        if is_zero(value):
            return True
        raise NoClosedForm("Whether a matrix is singular could not be decided. Simplify its entries first.")


def _padded(entries: list[Expr], length: int) -> ImmutableMatrix:
    return ImmutableMatrix([*entries, S.One] + [S.Zero] * (length - len(entries) - 1))


def _require(fits: bool, action: str, *matrices: MatrixBase) -> None:
    if not fits:
        shapes = " and ".join(f"{matrix.rows} by {matrix.cols}" for matrix in matrices)
        raise InvalidModel(f"Cannot {action} with the shape {shapes}. Check the numbers of rows and columns.")


def singular(
    vector: ImmutableMatrix,
    subject: str = "The matrix",
    way_out: str = "Remove a dependent column, or add a positive multiple of the identity.",
) -> Singular:
    allow_printing(vector)
    leading = vector.flat()[:_LONGEST_SHOWN]
    long = [e.is_Rational and max(abs(e.p), e.q).bit_length() > _BITS_SHOWN for e in leading]
    shown = [f"about {e.evalf(6)}" if cut else str(e) for e, cut in zip(leading, long, strict=True)]
    shown += [f"... ({len(vector) - len(leading)} more)"] * (len(vector) > len(leading))
    whole = " (in full in this error's null_vector)" if any(long) or len(vector) > len(leading) else ""
    error = Singular(
        f"{subject} is singular: it sends the vector [{', '.join(shown)}]{whole} to zero, so the system has "
        f"no unique solution. {way_out}"
    )
    error.null_vector = vector
    return error
