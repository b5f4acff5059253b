"""The Pareto law."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import Expr, S

from exactlearn.numbers.polynomials import normal_form

from ..distribution import Convention, Counterparts, Distribution, Requirement
from .formulas import Continuous, finite_where, just_one, positive, power
from .written import Density


def _lomax(shape: Expr, scale: Expr) -> Distribution:
    """The Pareto law moved to start at 0, which actuaries' books call by the same name."""
    moved = Pareto(shape, minimum=scale).weight(Density.point + scale)
    return Density.make(moved, S.Zero, S.Infinity)


class Pareto(Continuous):
    """The law with P(X > x) = (minimum / x)^shape. Books differ on where it starts, so name `minimum=`."""

    counterparts = Counterparts(
        numpy=lambda random, size, shape, minimum: minimum * (1 + random.pareto(shape, size)),
        scipy=lambda stats, shape, minimum: stats.pareto(shape, scale=minimum),
        sympy={"Pareto": lambda minimum, shape: Pareto(shape, minimum=minimum)},
    )
    spellings = "par pa"
    conventions = (
        Convention(lambda a, m: Pareto(a, minimum=m), "Pareto(shape, minimum)", "shape, minimum x_m scale"),
        Convention(lambda m, a: Pareto(a, minimum=m), "Pareto(minimum, shape)", "minimum x_m scale, shape"),
        Convention(_lomax, "Pareto(shape, scale) as the Lomax law, which starts at 0", "shape, scale"),
        Convention(lambda a: Pareto(a, minimum=1), "Pareto(shape) with the minimum 1"),
        Convention(lambda a: _lomax(a, S.One), "Pareto(shape) as the Lomax law, which starts at 0"),
    )
    keywords = ("minimum",)

    def __new__(cls, shape: Any, *unnamed: Any, minimum: Any = None) -> Pareto:
        return cls.read(shape, just_one("Pareto", unnamed, minimum=minimum)[1])

    def requirements(self) -> Iterable[Requirement]:
        return map(positive, self.args, ("shape", "minimum"))

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return self.args[1], S.Infinity

    def weight(self, point: Expr) -> Expr:
        shape, minimum = self.args
        return shape * power(minimum, shape) * power(point, -shape - 1)

    def moment(self, order: int) -> Expr:
        shape, minimum = self.args
        return finite_where(shape > order, shape * minimum**order / (shape - order)) if order else S.One

    def cdf_inside(self, point: Expr) -> Expr:
        shape, minimum = self.args
        return 1 - power(minimum / point, shape)

    def quantile_at(self, level: Expr) -> Expr:
        shape, minimum = self.args
        return finite_where(level < 1, minimum * power(1 - level, -1 / shape))

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        return Pareto.make(self.args[0], slope * self.args[1]) if shift == 0 and slope.is_positive else None

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        if high is not S.Infinity or low.is_positive is False:
            return None
        shape = normal_form(-1 - score * x)
        return None if shape.has(x) or shape.is_positive is False else cls.make(shape, low)
