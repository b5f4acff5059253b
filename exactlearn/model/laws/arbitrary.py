"""A law of which only a little is known, for statements about every law."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from sympy import Basic, Eq, Expr, Interval, Matrix, MatrixBase, MatrixExpr, Or, S, Tuple
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.numbers.reading import is_list, read_list

from ..distribution import Distribution, Requirement
from ..printing import Pen
from ..random_vectors import ArbitraryJoint, is_unlisted, read_sizes
from ..reading import protect, read_expression
from .joint import MultivariateNormal, read_vector


def _optional(value: Any) -> Tuple:
    return Tuple() if value is None else Tuple(read_expression(value))


class ArbitraryScalars(ArbitraryJoint):
    """Any joint law of scalars, with a listed covariance matrix."""

    def requirements(self) -> Iterable[Requirement]:
        return MultivariateNormal.of(self.sizes, self.args[2]).requirements() if self.args[2] else ()


def _joint(mean: Any, variance: Any, size: Any, name: str) -> Distribution:
    if mean is None and variance is None:
        return ArbitraryJoint.make(read_sizes(size), Tuple(), Tuple(), Str(name))
    if size is not None:
        raise InvalidModel("mean= and variance= give the size already: leave size= out")
    if is_unlisted(mean) or is_unlisted(variance):
        return ArbitraryJoint.of_column(mean, variance, name)
    mean, variance = (x.as_explicit() if isinstance(x, MatrixExpr) else x for x in (mean, variance))
    table = variance.tolist() if isinstance(variance, MatrixBase) else variance
    means = [] if mean is None else read_vector(mean, "means")
    rows = [] if table is None else [read_vector(row, "covariances") for row in read_vector(table, "rows")]
    if len(counts := {len(means), len(rows), *map(len, rows)} - {0}) > 1:
        raise InvalidModel(f"a mean with {len(means or rows)} entries needs a square variance= of that size")
    centre, *spread = (Tuple(*map(read_expression, row)) for row in (means, *rows))
    if counts == {1}:
        return Arbitrary(mean=next(iter(centre), None), variance=spread[0][0] if spread else None, name=name)
    return ArbitraryScalars.assemble(Tuple(*[1] * counts.pop()), centre, Tuple(*spread), Str(name))


class Arbitrary(Distribution):
    """Any law with this mean and variance that lives on the interval `support`; each may be left out.

    `moments` lists E[X^3], E[X^4], ... Laws with equal arguments are the same unknown law unless their
    `name` differs. A list or column of means, a covariance matrix, or several names in `rv` make it a
    joint law. `size` makes it the law of a column, or of several, with no moments given.
    """

    # args: (mean, variance, higher moments, support, name); the first two are tuples that may be empty.

    def __new__(
        cls,
        *,
        mean: Any = None,
        variance: Any = None,
        support: Any = S.Reals,
        moments: Sequence[Any] = (),
        name: str = "",
        size: Any = None,
    ) -> Distribution:
        if size is not None or any(
            is_list(part) or getattr(part, "is_Matrix", 0) for part in (mean, variance)
        ):
            if support != S.Reals or moments:
                raise InvalidModel("a joint Arbitrary takes mean= and variance=, but no support= or moments=")
            return _joint(mean, variance, size, name)
        if isinstance(support, (tuple, list)) and len(support) == 2:
            support = Interval(*map(read_expression, support))
        if not isinstance(support, Interval):
            raise InvalidModel(
                f"the support of an arbitrary law is an Interval, such as Interval(0, 1); got {support}"
            )
        moments = read_list(moments, "moments")
        if moments and (mean is None or variance is None):
            raise InvalidModel("moments= lists the third and later moments: give mean= and variance= too")
        higher = Tuple(*map(read_expression, moments))
        return cls.assemble(_optional(mean), _optional(variance), higher, protect(support), Str(name))

    def with_names(self, count: int) -> Distribution:
        is_open = count > 1 and not any(self.args[:3]) and self.interval == S.Reals
        return _joint(None, None, [1] * count, self.args[4].name) if is_open else self

    @property
    def mean(self) -> Expr | None:
        return next(iter(self.args[0]), None)

    @property
    def variance(self) -> Expr | None:
        return next(iter(self.args[1]), None)

    @property
    def interval(self) -> Interval:
        return self.args[3]

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return self.interval.start, self.interval.end

    @property
    def finite_moments(self) -> Expr:
        """The order up to which its moments are known to exist."""
        if self.interval.start.is_infinite or self.interval.end.is_infinite:
            return S(2 + len(self.args[2]) if self.args[1] else len(self.args[0]))
        return S.Infinity

    def requirements(self) -> Iterable[Requirement]:
        mean, variance, support = self.mean, self.variance, self.interval
        ends = [end for end in (support.start, support.end) if not end.is_infinite]
        if variance is not None:
            yield variance >= 0, f"a variance cannot be negative, and this is {variance}"
        if mean is not None and ends:
            yield support.as_relational(mean), f"its mean {mean} lies outside its support"
        too_wide = f"no law on {support} has the variance {variance}" + (
            "" if mean is None else f" and the mean {mean}"
        )
        if variance is not None and len(ends) == 2:
            centre = (ends[0] + ends[1]) / 2 if mean is None else mean
            yield variance <= (ends[1] - centre) * (centre - ends[0]), too_wide
        elif variance is not None and mean is not None and ends:
            yield Or(~Eq(mean, ends[0]), Eq(variance, 0)), too_wide
        if len(self.args[2]) >= 2:
            hankel = Matrix(3, 3, lambda i, j: self.moment(i + j)).det()
            yield hankel >= 0, "no law has these first four moments"

    def moment(self, order: int) -> Expr:
        if order == 0:
            return S.One
        if self.mean is not None and order == 1:
            return self.mean
        if self.mean is not None and self.variance is not None and order <= 2 + len(self.args[2]):
            return self.variance + self.mean**2 if order == 2 else self.args[2][order - 3]
        missing = (
            "mean=" if self.mean is None else "variance=" if order == 2 else "moments=[third, fourth, ...]"
        )
        raise NoClosedForm(
            f"the answer depends on moment {order} of {self}, which is not given: pass {missing}"
        )

    def _listed(self, wanted: str) -> Any:
        raise NoClosedForm(f"{wanted} of {self} is not determined: give a particular law")

    def density_at(self, point: Expr) -> Expr:
        return self._listed("the density")

    def quantile_at(self, level: Expr) -> Expr:
        return self._listed("a quantile")

    def notation(self, pen: Pen) -> str:
        known: list[tuple[str, Basic]] = [("mean", value) for value in self.args[0]]
        known += [("variance", value) for value in self.args[1]]
        known += [("moments", self.args[2])] if self.args[2] else []
        known += [("support", self.interval)] if self.interval != S.Reals else []
        described = [pen.words(f"{word}=") + pen(value) for word, value in known]
        described += [pen.name(self.args[4].name)] if self.args[4].name else []
        return pen.operator("Arbitrary") + pen.round(", ".join(described))
