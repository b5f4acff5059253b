"""The F law of Fisher and Snedecor."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import Add, Expr, Mul, S

from exactlearn.errors import InvalidModel
from exactlearn.numbers.polynomials import is_zero, normal_form

from ..distribution import Convention, Counterparts, Distribution, Requirement
from .bounded import Beta, beta_function
from .formulas import Continuous, finite_where, is_algebraic, line, positive, power


def _if_degrees(m: Expr, n: Expr) -> FisherF:
    """Documents also write F(mu, sigma^2) or F(x, theta) for a law that they leave open."""
    if any(str(symbol).startswith(("mu", "sigma", "theta", "x")) for symbol in (m * n).free_symbols):
        raise InvalidModel(f"F({m}, {n}) may stand for any law: write FisherF for the F law")
    return FisherF(m, n)


class FisherF(Continuous):
    """The F law: that of (U / m) / (V / n), for independent chi-squared U and V of m and n degrees."""

    counterparts = Counterparts(
        numpy=lambda random, size, m, n: random.f(m, n, size),
        scipy=lambda stats, m, n: stats.f(m, n),
        sympy={"FDistribution": lambda m, n: FisherF(m, n)},
    )
    spellings = "fisher snedecor fdist"
    conventions = Convention(lambda m, n: FisherF(m, n)), Convention(_if_degrees, spellings="f")
    extent = S.Zero, S.Infinity

    def __new__(cls, m: Any, n: Any) -> FisherF:
        return cls.read(m, n)

    def requirements(self) -> Iterable[Requirement]:
        return [positive(degrees, "degrees of freedom") for degrees in self.args]

    @property
    def _of_share(self) -> Beta:
        """The law of m X / (m X + n)."""
        return Beta.make(*(degrees / 2 for degrees in self.args))

    def weight(self, point: Expr) -> Expr:
        m, n = self.args
        constant = power(m, m / 2) * power(n, n / 2) / beta_function(m / 2, n / 2)
        return constant * power(point, m / 2 - 1) * power(m * point + n, -(m + n) / 2)

    def moment(self, order: int) -> Expr:
        m, n = self.args
        value = Mul(*(n * (m + 2 * i) / (m * (n - 2 * i - 2)) for i in range(order)))
        return finite_where(n > 2 * order, value) if order else S.One

    def cdf_inside(self, point: Expr) -> Expr:
        m, n = self.args
        return self._of_share.cdf_inside(point / (point + n / m))

    def quantile_at(self, level: Expr) -> Expr | None:
        m, n = self.args
        share = self._of_share.quantile_at(level)
        return None if share is None else finite_where(level < 1, n * share / (m * (1 - share)))

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        # x f'/f = m/2 - 1 - (m + n)/2 x / (x + n/m)
        if (
            (low, high) != (0, S.Infinity)
            or not is_algebraic(score, x)
            or not score.as_numer_denom()[1].has(Add)
        ):
            return None
        top, bottom = (line(part, x) for part in normal_form(score * x).as_numer_denom())
        if top is None or bottom is None or 0 in bottom:
            return None
        m, n = normal_form(2 * top[1] / bottom[1] + 2), normal_form(-2 * top[0] / bottom[0] - 2)
        is_proper = m.is_positive is not False and n.is_positive is not False
        return cls.make(m, n) if is_proper and is_zero(m * bottom[1] - n * bottom[0]) else None
