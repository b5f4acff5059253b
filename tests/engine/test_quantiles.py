"""Quantiles found by inverting a distribution function."""

from dataclasses import replace

import pytest
from scipy import stats
from sympy import CRootOf, Max, Min, Symbol, exp, oo, pi, sin
from sympy import Rational as R

import exactlearn as el
from exactlearn import Law, derive, exact, rv

x, q, k = Symbol("x", real=True), Symbol("q", real=True), Symbol("k", integer=True)
HALF = R(1, 2)
U, V = (rv(name, el.Uniform(0, 1)) for name in "UV")
A, B = (rv(name, el.Exponential(rate=1)) for name in "AB")
Z = rv("Z", el.Normal(0, variance=1))
GAP = el.Mixture([(HALF, el.Uniform(0, 1)), (HALF, el.Uniform(2, 3))])


def solved(question):
    derivation = derive(question)
    assert derivation.verify()
    return derivation.value


@pytest.mark.parametrize(
    ("law", "level", "expected"),
    [
        (el.Poisson(1), R(9, 10), 2),
        (el.Poisson(1), 2 * exp(-1), 1),
        (el.Poisson(1), 2 * exp(-1) + R(1, 10**40), 2),
        (el.Poisson(1000), R(99, 100), stats.poisson(1000).ppf(0.99)),
        (el.Geometric(HALF, start=1), R(7, 8), 3),
        (el.Geometric(R(1, 3), start=0), R(5, 9), 1),
        (el.NegativeBinomial(3, HALF, counts="trials"), HALF, 5),
        (el.Mass(k, 1 / (k * (k + 1)), (1, oo)), R(9, 10), 9),
        (GAP, HALF, 1),
        (GAP, 1, 3),
        (el.Mixture([(0, el.Uniform(0, 1)), (1, el.Uniform(2, 3))]), 0, 2),
        (el.Mixture([(HALF, el.Poisson(1)), (HALF, el.Uniform(0, 3))]), HALF, 1),
        (el.Mixture([(HALF, el.Normal(1, std=1)), (HALF, el.Normal(3, std=1))]), HALF, 2),
        (Law(Max(Z, 0)), R(3, 10), 0),
        (el.Density(x, sin(x) / 2, (0, pi)), R(1, 4), pi / 3),
        (el.Beta(3, 2), HALF, CRootOf(6 * x**4 - 8 * x**3 + 1, 0)),
    ],
    ids=str,
)
def test_exact_values(law, level, expected):
    assert float(solved(law.quantile(level))) == pytest.approx(float(expected), rel=1e-12)


@pytest.mark.parametrize(
    ("law", "ppf"),
    [
        (Law(U + V), stats.triang(0.5, scale=2).ppf),
        (Law(abs(Z)), stats.halfnorm.ppf),
        (Law(Max(A, B)), lambda level: stats.expon.ppf(level**0.5)),
        (Law(Min(A, 1)), lambda level: min(1, stats.expon.ppf(level))),
        (el.Density(x, 3 / x**4, (1, oo)), stats.pareto(3).ppf),
        (GAP, lambda level: 2 * level + (level > 0.5)),
    ],
    ids=range(6),
)
def test_symbolic_levels(law, ppf):
    formula = solved(law.quantile(q))
    for level in (0, R(1, 5), HALF, R(9, 10), 1):
        assert float(formula.subs(q, level)) == pytest.approx(ppf(float(level)))


def test_a_gap_between_two_steps():
    law = el.Mixture([(HALF, el.Poisson(1)), (HALF, el.Uniform(0, 3))])
    point = float(solved(law.quantile(R(3, 5))))
    assert (stats.poisson(1).cdf(point) + point / 3) / 2 == pytest.approx(0.6)


def test_a_parameter_that_can_lower_the_degree():
    tilt = Symbol("tilt", real=True)
    median = exact(el.Density(x, (1 + tilt * x) / 2, (-1, 1)).quantile(HALF), assuming=[tilt >= 0, tilt <= 1])
    assert median.subs(tilt, 0) == 0
    assert float(median.subs(tilt, 1)) == pytest.approx(2**0.5 - 1)


@pytest.mark.parametrize("law", [el.Gamma(2, rate=1), el.StudentT(5), el.Poisson(Symbol("r", positive=True))])
def test_a_refusal_names_the_way_out(law):
    with pytest.raises(el.NoClosedForm, match="enclose"):
        exact(law.quantile(R(9, 10)))


@pytest.mark.parametrize(
    "question", [el.Poisson(3).quantile(HALF), GAP.quantile(HALF), el.Poisson(3).quantile(1)]
)
def test_a_wrong_quantile_is_rejected(question):
    derivation = derive(question)
    wrong = replace(derivation.steps[0], right=R(2))
    assert not replace(derivation, steps=(wrong,), value=R(2)).verify()


TINY = R(1, 10**40)


@pytest.mark.parametrize(
    ("law", "level", "low", "high"),
    [
        (el.Normal(0, std=1), R(1, 10**9), R(-5998, 1000), R(-5997, 1000)),  # from mpmath at 80 digits
        (el.Normal(0, std=1), 1 - TINY, R(1331, 100), R(1332, 100)),
        (el.Cauchy(0, 1), 1 - TINY, R(31, 100) / TINY, R(32, 100) / TINY),  # about 1 / (pi * TINY)
        (el.Exponential(rate=1), TINY, TINY, TINY + TINY**2),  # by the series of the logarithm
    ],
    ids=["normal", "far normal", "Cauchy", "exponential"],
)
def test_a_quantile_at_an_extreme_level_is_compared_rightly(law, level, low, high):
    quantile = law.quantile(level)
    assert low < exact(quantile).evalf(120) < high
    assert el.prove((low < quantile) & (quantile < high))
    assert [el.prove(claim).status for claim in (quantile < low, quantile > high)] == ["refuted"] * 2
