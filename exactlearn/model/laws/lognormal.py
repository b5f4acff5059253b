"""The log-normal law."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from sympy import Basic, Dummy, Expr, S, exp, expand_log, log

from exactlearn.errors import InvalidModel

from ..distribution import Convention, Counterparts, Distribution, Requirement
from ..printing import Pen
from ..scope import sources
from .formulas import Continuous, just_one
from .normal import Normal, variance_and_std


def _with_moments(mean: Expr, variance: Expr) -> LogNormal:
    if not (mean.is_positive and variance.is_positive):
        raise InvalidModel(f"no log-normal law is known to have the mean {mean} and the variance {variance}")
    spread = log(1 + variance / mean**2)
    return LogNormal(log(mean) - spread / 2, log_variance=spread)


class LogNormal(Continuous):
    """The law of exp(Y) for a normal Y. Name the spread of Y: `log_variance=` or `log_std=`."""

    # args: those of the law of Y.

    counterparts = Counterparts(
        numpy=lambda random, size, mean, variance, _: random.lognormal(mean, variance**0.5, size),
        scipy=lambda stats, mean, _, std: stats.lognorm(std, scale=float(exp(mean))),
        sympy={"LogNormal": lambda mean, std: LogNormal(mean, log_std=std)},
    )
    spellings = "lognorm lnorm logn ln"
    conventions = (
        Convention(
            lambda m, v: LogNormal(m, log_variance=v), "LogNormal(m, log_variance=v)", "mu mean, variance var"
        ),
        Convention(lambda m, s: LogNormal(m, log_std=s), "LogNormal(m, log_std=s)", "mu mean, std sd sigma"),
        Convention(_with_moments, "LogNormal(m, v) with its own mean and variance", "mean, variance var"),
        Convention(
            lambda m, s: _with_moments(m, s**2),
            "LogNormal(m, s) with its own mean and standard deviation",
            "mean, std sd",
        ),
    )
    may_collapse = True
    extent = S.Zero, S.Infinity

    def __new__(
        cls, log_mean: Any, *unnamed: Any, log_variance: Any = None, log_std: Any = None
    ) -> LogNormal:
        keyword, spread = just_one("LogNormal", unnamed, log_variance=log_variance, log_std=log_std)
        return cls.read(log_mean, *variance_and_std(spread, keyword == "log_std")).written_with(
            [log_mean, spread]
        )

    @property
    def of_log(self) -> Normal:
        return Normal.make(*self.args)

    def requirements(self) -> Iterable[Requirement]:
        return self.of_log.requirements()

    @property
    def moment_scales(self) -> tuple[Expr, ...] | None:
        return None if sources(self.args[1]) else (exp(self.args[0]),)

    def weight(self, point: Expr) -> Expr:
        return S.Zero if point == 0 else self.of_log.weight(log(point)) / point

    def limits(self, point: Expr) -> Iterator[Basic]:
        yield point > 0

    def moment(self, order: int) -> Expr:
        return self.of_log.mgf_at(S(order))

    def cdf_inside(self, point: Expr) -> Expr:
        return self.of_log.cdf_inside(log(point))

    def quantile_at(self, level: Expr) -> Expr:
        return exp(self.of_log.quantile_at(level))

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        fits = shift == 0 and slope.is_positive
        return LogNormal.make(self.args[0] + log(slope), *self.args[1:]) if fits else None

    @classmethod
    def from_log_derivative(cls, score: Expr, x: Expr, low: Expr, high: Expr) -> Distribution | None:
        # The logarithm has the log derivative 1 + x f'/f.
        if (low, high) != (0, S.Infinity) or not score.has(log):
            return None
        t, y = Dummy(positive=True), Dummy(real=True)
        in_log = expand_log(1 + t * score.xreplace({x: t})).xreplace({log(t): y})
        normal = Normal.from_log_derivative(in_log, y, S.NegativeInfinity, S.Infinity)
        return None if normal is None or normal.has(t) else cls.make(*normal.args)

    def notation(self, pen: Pen) -> str:
        mean, variance = map(pen, self.args[:2])
        return pen.operator("LogNormal") + pen.round(f"{mean}, {pen.words('log_variance=')}{variance}")
