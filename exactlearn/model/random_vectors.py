"""Random columns of any size, joint laws that are only partly given, and independent but unlike draws.

One `RandomVariable` stands for a whole column or sequence, inside a node that reads it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from sympy import Basic, Expr, Identity, ImmutableMatrix, MatMul, MatrixBase, MatrixSymbol, S, Symbol, Tuple
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel

from .distribution import Distribution, Requirement
from .matrices import MatrixNode, OverIndex, described, fits, read_matrix
from .matrix_statements import PositiveSemidefinite
from .node import Algebraic, Scalar
from .printing import Pen
from .reading import read_expression
from .scope import Guarded, Substitution


class RandomColumn(MatrixNode):
    """With the variable that stands for it as its one arg."""

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        return args[0] if args[0].is_Matrix else cls.make(*args)

    @property
    def shape(self) -> tuple[Expr, Expr]:
        variable = self.args[0]
        return variable.source.law.sizes[variable.args[1]], S.One

    def notation(self, pen: Pen) -> str:
        return pen(self.args[0])


class ArbitraryJoint(Algebraic, Distribution):
    """Any joint law of columns and scalars, with args (sizes, means, rows of covariances, name).

    A scalar has the size 1. The means, or the covariances, are empty if they are not given.
    """

    @property
    def is_vector(self) -> bool:  # type: ignore[override]
        return {*self.sizes} == {1}

    @classmethod
    def of_column(cls, mean: Any, covariance: Any, name: str = "") -> Distribution:
        given = [Tuple() if part is None else Tuple(read_matrix(part)) for part in (mean, covariance)]
        size = (given[0] or given[1])[0].rows
        for part, columns in zip(given, (S.One, size), strict=True):
            if part and not (fits(part[0].rows, size) and fits(part[0].cols, columns)):
                shapes = " and ".join(described(each[0]) for each in given if each)
                raise InvalidModel(f"a mean is a column, and a covariance a square of its size, but {shapes}")
        return cls.make(Tuple(size), given[0], Tuple(given[1]) if given[1] else Tuple(), Str(name))

    @property
    def sizes(self) -> Tuple:
        return self.args[0]

    @property
    def dimension(self) -> int:
        return len(self.sizes)

    @property
    def finite_moments(self) -> Expr:
        return S(2 if self.args[2] else 1 if self.args[1] else 0)

    def requirements(self) -> Iterable[Requirement]:
        for (covariance,) in self.args[2] if self.dimension == 1 else ():
            scale, rest = MatMul(covariance).doit(deep=False).as_coeff_mmul()
            is_scaled = all(isinstance(factor, Identity) for factor in rest.args)
            yield scale >= 0 if is_scaled else PositiveSemidefinite(covariance), "a variance is negative"

    def named(self, variables: Sequence[Basic]) -> Sequence[Basic]:
        return [
            v if size == 1 else RandomColumn.make(v) for v, size in zip(variables, self.sizes, strict=True)
        ]

    def notation(self, pen: Pen) -> str:
        sizes, means, rows, name = self.args
        is_single = self.dimension == 1
        known = [("mean", means[0] if is_single else means)] if means else []
        known += [("variance", rows[0][0] if is_single else ImmutableMatrix(rows))] if rows else []
        known += [("size", sizes[0] if is_single else sizes)] if not known and {*sizes} != {1} else []
        words = [pen.words(f"{word}=") + pen(value) for word, value in known]
        return pen.operator("Arbitrary") + pen.round(
            ", ".join(words + [pen.name(name.name)] * bool(name.name))
        )


class NormalColumn(ArbitraryJoint):
    """The normal law of a column of any size."""

    finite_moments = S(10**6)

    def notation(self, pen: Pen) -> str:
        return pen.either("MultivariateNormal", "N") + pen.round(
            pen.list([self.args[1][0], self.args[2][0][0]])
        )


def is_unlisted(value: Any) -> bool:
    """Whether it is a matrix whose entries cannot be listed as scalars of their own."""
    if isinstance(value, MatrixBase) or not getattr(value, "is_Matrix", False):
        return False
    return value.has(MatrixSymbol, MatrixNode) or not all(S(size).is_Integer for size in value.shape)


class UnlikeDraws(Algebraic, Distribution, Guarded):
    """Independent draws, with args (the law at an index, that index, how many)."""

    is_implicit = True

    @property
    def dimension(self) -> int:
        return self.args[0].dimension

    @property
    def free_symbols(self) -> set[Basic]:
        return {symbol for symbol in super().free_symbols if not symbol.has(self.args[1])}

    def substituted(self, rewrite: Substitution) -> Basic:
        law, index, count = self.args
        return self.make(rewrite.without([index])(law), index, rewrite(count))

    def at(self, position: Expr) -> Distribution:
        return Substitution({self.args[1]: position})(self.args[0])


class UnlikeDraw(Scalar):
    """With args (the variable that stands for all the draws, a position from 1)."""

    is_real = True

    def _eval_derivative(self, symbol: Basic) -> Expr:
        return S.Zero

    def notation(self, pen: Pen) -> str:
        stem = self.args[0].name.rpartition("_")[0]
        return pen.either("%s_%s", "{%s}_{%s}") % (pen.name(stem), pen.factor(self.args[1]))


class IndexedExtreme(Algebraic, OverIndex, Scalar):
    """The greatest or least term, with args (term, (index, low, high), 1 for greatest or -1 for least)."""

    is_real = True
    precedence = 40

    def notation(self, pen: Pen) -> str:
        name, term = "max" if self.args[2] > 0 else "min", pen.factor(self.args[0])
        index, low, high = map(pen, self.args[1])
        return pen.either(
            f"{name}({term}, {index}={low}..{high})", rf"\{name}_{{{low} \le {index} \le {high}}} {term}"
        )


def read_sizes(size: Any) -> Tuple:
    sizes = Tuple(*map(read_expression, size if isinstance(size, (list, tuple)) else [size]))
    if not sizes or any(each.is_integer is False or each.is_positive is False for each in sizes):
        raise InvalidModel(f"a size is a whole number of at least 1, or a Symbol for one; got {size}")
    return sizes


def is_index(value: Any) -> bool:
    return isinstance(value, Symbol) and value.is_integer is not False
