"""Upper limits on a risk that hold with probability at least 1 - delta over the sample."""

from __future__ import annotations

from typing import Any, NamedTuple

from flint import arb
from sympy import Basic, Contains, Eq, Expr, S, log, sqrt

from exactlearn.errors import NoClosedForm
from exactlearn.model.context import Context
from exactlearn.model.laws.bounded import Beta
from exactlearn.numbers.powers import root

from ..options import read_flag, read_word
from .confidence_limits import binomial_limit
from .entropy import KLInverse
from .formulas import CONFIDENCE, SIZE, BoundFormula, Hypothesis, delta, letters, n

_HIGHEST_DEGREE = 60
k, prior, risk, divergence, complexity = letters("k prior risk KL complexity")
_COUNT: Hypothesis = (
    Contains(k, S.Integers) & (k >= 0) & (k <= n),
    "a whole count k from 0 to the sample size",
)
RISK: Hypothesis = ((risk >= 0) & (risk <= 1), "a loss bounded in [0, 1], and so an empirical risk in [0, 1]")


class HoldoutBound(BoundFormula):
    """The largest p with P(Binomial(m, p) <= k) >= delta: a one-sided limit, after k errors in m trials."""

    title = "the holdout bound"
    meaning = "the largest p with P(Binomial(m, p) <= k) >= delta, which is a quantile of Beta(k + 1, m - k)"
    letters, hypotheses = (n, k, delta), (SIZE, _COUNT, CONFIDENCE)

    def __new__(cls, m: Any, k: Any, delta: Any) -> HoldoutBound:
        return cls.read(m, k, delta)

    def value(self, context: Context) -> Basic:
        trials, errors, level = self.args
        if context.truth(Eq(errors, trials)):
            return S.One
        if context.truth(Eq(errors, 0)):
            return 1 - root(level, trials)
        if context.truth(Eq(errors, trials - 1)):
            return root(1 - level, trials)
        if 2 * errors + 1 == trials and level == S.Half:
            return S.Half
        if all(arg.is_Rational for arg in self.args) and trials <= _HIGHEST_DEGREE:
            return Beta(errors + 1, trials - errors).quantile(1 - level)
        raise NoClosedForm(f"{self} is a root of a polynomial of degree {trials}: use enclose, with numbers")

    def enclosure(self, bits: int) -> arb:
        trials, errors, level = self.args
        return binomial_limit(int(trials), int(errors), level, bits)


class ClopperPearsonUpper(BoundFormula):
    title = "the Clopper-Pearson interval"
    meaning = "Clopper-Pearson: the p at which k or fewer successes have probability delta/2"
    letters, hypotheses = HoldoutBound.letters, HoldoutBound.hypotheses

    def value(self, context: Context) -> Basic:
        trials, successes, level = self.args
        return HoldoutBound.make(trials, successes, level / 2)


class ClopperPearsonLower(ClopperPearsonUpper):
    meaning = "Clopper-Pearson: the p at which k or more successes have probability delta/2"

    def value(self, context: Context) -> Basic:
        trials, successes, level = self.args
        return 1 - HoldoutBound.make(trials, trials - successes, level / 2)


class Limits(NamedTuple):
    lower: Expr
    upper: Expr


def ClopperPearson(m: Any, k: Any, delta: Any) -> Limits:
    """The interval's ends for k successes in m trials, with delta/2 in each tail: 95% is delta = 0.05."""
    return Limits(ClopperPearsonLower.read(m, k, delta), ClopperPearsonUpper.read(m, k, delta))


class OccamBound(BoundFormula):
    """Occam's razor, for all predictors at once: the holdout bound at prior * delta, after k errors in m.

    `prior` is the predictor's weight, fixed before the data: 1/M for one of M, or 2**-bits for a prefix code.
    `form="hoeffding"` gives k/m + sqrt(log(1/(prior delta))/(2m)).
    """

    title = "Occam's razor"
    meaning = "Occam's razor: each predictor gets the one-sided holdout bound at its prior's share of delta"
    letters = (n, k, delta, prior)
    hypotheses = (SIZE, _COUNT, CONFIDENCE, ((prior > 0) & (prior <= 1), "a prior weight in (0, 1]"))

    def __new__(cls, m: Any, k: Any, delta: Any, prior: Any, form: str = "binomial") -> Any:
        read_word(form, "the form of Occam's razor", ("binomial", "hoeffding"))
        return (cls if form == "binomial" else OccamHoeffdingBound).read(m, k, delta, prior)

    def value(self, context: Context) -> Basic:
        trials, errors, level, weight = self.args
        return HoldoutBound.make(trials, errors, weight * level)


class OccamHoeffdingBound(BoundFormula):
    title, letters, hypotheses = OccamBound.title, OccamBound.letters, OccamBound.hypotheses
    meaning = "Occam's razor by Hoeffding, one-sided: k/m + sqrt(log(1/(prior delta))/(2m))"
    shape = k / n + sqrt(log(1 / (prior * delta)) / (2 * n))


class RademacherBound(BoundFormula):
    """risk + 2 complexity + 3 sqrt(log(2/delta)/(2n)), for all predictors at once, with a loss in [0, 1].

    `complexity` is the `RademacherComplexity` of the loss class on the sample, without bars. If it is the
    mean of that over samples, pass `expected=True`: the last term is then sqrt(log(1/delta)/(2n)).
    """

    title = "the Rademacher bound"
    meaning = (
        "one-sided, with the loss class's complexity on the sample: risk + 2 Rad + 3 sqrt(log(2/delta)/(2n))"
    )
    letters = (risk, complexity, n, delta)
    hypotheses = (RISK, (complexity >= 0, "a nonnegative complexity"), SIZE, CONFIDENCE)
    shape = risk + 2 * complexity + 3 * sqrt(log(2 / delta) / (2 * n))

    def __new__(cls, empirical_risk: Any, complexity: Any, n: Any, delta: Any, expected: bool = False) -> Any:
        kind = ExpectedRademacherBound if read_flag(expected, "expected") else cls
        return kind.read(empirical_risk, complexity, n, delta)


class ExpectedRademacherBound(RademacherBound):
    meaning = "one-sided, with the loss class's expected complexity: risk + 2 Rad + sqrt(log(1/delta)/(2n))"
    shape = risk + 2 * complexity + sqrt(log(1 / delta) / (2 * n))


_BUDGET = (divergence + log(2 * sqrt(n) / delta)) / n


class PACBayesBound(BoundFormula):
    """The largest p with kl(risk || p) <= (KL + log(2 sqrt(n)/delta))/n, for all posteriors at once.

    The risks are those of a draw from the posterior, under a loss in [0, 1]. `divergence` is
    KL(posterior, prior), for a prior fixed before the data.
    """

    title = "the PAC-Bayes bound"
    meaning = "PAC-Bayes: the largest p with kl(risk || p) <= (KL + log(2 sqrt(n)/delta))/n"
    letters = (risk, divergence, n, delta)
    hypotheses = (RISK, (divergence >= 0, "a nonnegative divergence"), SIZE, CONFIDENCE)

    def __new__(cls, empirical_risk: Any, divergence: Any, n: Any, delta: Any) -> Any:
        return cls.read(empirical_risk, divergence, n, delta)

    def value(self, context: Context) -> Basic:
        return KLInverse.make(self.args[0], self.filled(_BUDGET))


class McAllesterBound(PACBayesBound):
    """risk + sqrt((KL + log(2 sqrt(n)/delta))/(2n)): `PACBayesBound`, loosened by Pinsker's inequality."""

    meaning = "McAllester: risk + sqrt((KL + log(2 sqrt(n)/delta))/(2n))"

    def value(self, context: Context) -> Basic:
        return self.filled(risk + sqrt(_BUDGET / 2))
