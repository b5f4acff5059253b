"""Converted laws have the masses and densities that the other library gives them."""

import pytest
from sympy import Interval, Range, S, Symbol, oo, stats
from sympy import Rational as R

import exactlearn as el
from exactlearn import exact, rv

x, third = Symbol("x", real=True), R(1, 3)

VARIABLES = [
    stats.Bernoulli("X", third),
    stats.Bernoulli("X", third, 2, -1),
    stats.Binomial("X", 3, third),
    stats.Binomial("X", 3, third, 1, -1),
    stats.Die("X", 4),
    stats.DiscreteUniform("X", [1, 5]),
    stats.Hypergeometric("X", 7, 4, 2),
    stats.Rademacher("X"),
    stats.FiniteRV("X", {1: 0.3, 2: 0.7}),
    stats.Poisson("X", 3),
    stats.Geometric("X", third),
    stats.NegativeBinomial("X", 2, third),
    stats.Uniform("X", -1, 3),
    stats.Beta("X", 2, 3),
    stats.Normal("X", 1, 3),
    stats.Exponential("X", 3),
    stats.Gamma("X", 2, 3),
    stats.Erlang("X", 2, 3),
    stats.ChiSquared("X", 3),
    stats.Laplace("X", 1, 3),
    stats.Cauchy("X", 1, 3),
    stats.StudentT("X", 3),
    stats.LogNormal("X", 1, 2),
    stats.Pareto("X", R(1, 4), 3),
    stats.Weibull("X", 2, 3),
    stats.FDistribution("X", 3, 5),
    stats.Lomax("X", 3, 2),
    stats.Logarithmic("X", third),
]


@pytest.mark.parametrize("variable", VARIABLES, ids=lambda variable: str(variable.pspace.distribution))
def test_through_all_three_libraries(variable):
    theirs, law = variable.pspace.distribution, el.from_sympy(variable)
    function, points = ("pdf", [third, R(3, 4)]) if law.is_continuous else ("pmf", [S(1), S(2)])
    for point in points:
        weight = theirs.dict.get(point, 0) if hasattr(theirs, "dict") else theirs.pdf(point)
        assert float(exact(getattr(law, function)(point))) == pytest.approx(float(weight))
        assert getattr(el.to_scipy(law), function)(float(point)) == pytest.approx(float(weight))


@pytest.mark.parametrize(
    ("variable", "function", "point"),
    [
        (stats.MultivariateNormal("X", [0, 1], [[2, 1], [1, 3]]), "pdf", (1, 3)),
        (stats.Multinomial("X", 3, third, 2 * third), "pmf", (1, 2)),
        (stats.Dirichlet("X", [2, 3]), "pdf", (R(1, 4), R(3, 4))),
    ],
)
def test_joint_laws(variable, function, point):
    expected = float(S(stats.density(variable)(*point)))
    twin = el.to_scipy(el.from_sympy(variable))
    assert getattr(twin, function)([float(each) for each in point]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "law",
    [
        el.Geometric(third, start=0),
        el.NegativeBinomial(2, third, counts="trials"),
        el.Mixture([(third, el.Dirac(0.5)), (2 * third, el.Binomial(3, third))]),
        el.Kolmogorov(3),
    ],
    ids=str,
)
def test_laws_that_sympy_lacks(law):
    for point in (R(1, 2), 2):
        assert el.to_scipy(law).cdf(float(point)) == pytest.approx(float(exact(law.cdf(point))))


def test_formulas():
    assert el.from_sympy(stats.ContinuousRV(x, 2 * x, Interval(0, 1))) == el.Density(x, 2 * x, (0, 1))
    assert exact(el.from_sympy(stats.DiscreteRV(x, 2**-x, S.Naturals)).cdf(2)) == R(3, 4)


def test_a_written_law_keeps_its_tails_in_scipy():
    twin = el.to_scipy(el.Density(x, 2 / x**3, (1, oo)))
    assert twin.sf(1e20) == pytest.approx(1e-40, rel=1e-12, abs=0)
    assert (twin.mean(), twin.var(), twin.cdf(0)) == (2, float("inf"), 0)


def test_dependence_is_carried():
    mean = stats.Normal("m", 0, 1)
    seen = stats.Normal("X", mean, 2)
    assert exact(el.Cov(rv("m", el.from_sympy(mean)), rv("X", el.from_sympy(seen)))) == 1
    assert exact(el.from_sympy(seen - mean)) == el.Normal(0, variance=4)


@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (lambda: el.from_sympy(stats.BetaBinomial("X", 3, 1, 1)), "BetaBinomial has no twin"),
        (lambda: el.from_sympy(stats.given(stats.Die("X"), stats.Die("X") > 2)), "given"),
        (lambda: el.from_sympy(stats.Dirichlet("X", [1, 2])[0]), "whole variable"),
        (lambda: el.from_sympy(stats.DiscreteRV(x, third, Range(0, 6, 2))), "unbroken range"),
        (lambda: el.from_sympy(el.Poisson(1)), "takes a sympy.stats variable"),
        (lambda: el.to_scipy(el.Mixture([(third, el.Dirac(0)), (2 * third, el.Beta(1, 2))])), "no twin"),
        (lambda: el.to_scipy(el.Poisson(x)), "depends on x"),
        (lambda: el.to_scipy(el.Poisson(rv("U", el.Uniform(0, 1)))), "random variable"),
        (lambda: el.to_scipy(el.Uniform(10**20, 10**20 + 1)), "cannot hold"),
        (lambda: el.to_scipy(el.Finite.uniform([1, 1 + R(1, 10**30)])), "same float"),
    ],
)
def test_refusals(convert, cause):
    with pytest.raises(el.ExactLearnError, match=cause):
        convert()
