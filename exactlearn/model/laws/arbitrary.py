"""A law of which only a little is known, for statements about every law."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from sympy import Basic, Eq, Expr, Interval, Matrix, Or, S, Tuple
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.numbers.reading import read_list

from ..distribution import Distribution, Requirement
from ..printing import Pen
from ..reading import protect, read_expression


def _optional(value: Any) -> Tuple:
    return Tuple() if value is None else Tuple(read_expression(value))


class Arbitrary(Distribution):
    """Any law with this mean and variance that lives on the interval `support`; each may be left out.

    `moments` lists E[X^3], E[X^4], ... Laws with equal arguments are the same unknown law unless their
    `name` differs.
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
    ) -> Arbitrary:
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
