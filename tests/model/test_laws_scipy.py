"""Every named law on the line, against SciPy."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import integrate, stats
from sympy import Rational as R
from sympy import S, Symbol, latex, log, oo

import exactlearn as el
from exactlearn import exact
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.formulas import families
from exactlearn.numbers.polynomials import normal_form

x, k = Symbol("x", real=True), Symbol("k", integer=True)
HALF, THIRD = R(1, 2), R(1, 3)


def table(masses):
    return stats.rv_discrete(values=(list(masses), list(masses.values())))()


TWINS = [
    (el.Uniform(-1, 2), stats.uniform(-1, 3)),
    (el.Beta(3, 2), stats.beta(3, 2)),
    (el.Beta(HALF, 2), stats.beta(0.5, 2)),
    (el.Beta(1, R(5, 2)), stats.beta(1, 2.5)),
    (el.Beta(HALF, HALF), stats.beta(0.5, 0.5)),
    (el.Beta(R(3, 2), R(7, 3)), stats.beta(1.5, 7 / 3)),
    (el.Normal(1, std=2), stats.norm(1, 2)),
    (el.Exponential(mean=2), stats.expon(scale=2)),
    (el.Gamma(3, rate=2), stats.gamma(3, scale=0.5)),
    (el.Gamma(R(4, 3), scale=2), stats.gamma(4 / 3, scale=2)),
    (el.ChiSquared(1), stats.chi2(1)),
    (el.ChiSquared(5), stats.chi2(5)),
    (el.Laplace(1, 2), stats.laplace(1, 2)),
    (el.Cauchy(1, 2), stats.cauchy(1, 2)),
    *((el.StudentT(df), stats.t(float(df))) for df in (1, 2, 4, 5, R(7, 2))),
    (el.LogNormal(1, log_std=HALF), stats.lognorm(0.5, scale=math.e)),
    (el.Pareto(R(7, 2), minimum=2), stats.pareto(3.5, scale=2)),
    (el.Pareto(1, minimum=THIRD), stats.pareto(1, scale=1 / 3)),
    (el.Weibull(2, scale=3), stats.weibull_min(2, scale=3)),
    (el.Weibull(HALF, scale=2), stats.weibull_min(0.5, scale=2)),
    *((el.FisherF(m, n), stats.f(m, n)) for m, n in ((1, 1), (2, 7), (6, 4), (3, 9))),
    (el.Density(x, 2 * x, (0, 1)), stats.beta(2, 1)),
    (el.Poisson(R(5, 2)), stats.poisson(2.5)),
    (el.Poisson(0), table({0: 1})),
    (el.Geometric(THIRD, start=1), stats.geom(1 / 3)),
    (el.Geometric(THIRD, start=0), stats.geom(1 / 3, loc=-1)),
    (el.Geometric(1, start=1), table({1: 1})),
    (el.NegativeBinomial(3, R(2, 5), counts="trials"), stats.nbinom(3, 0.4, loc=3)),
    (el.NegativeBinomial(R(3, 2), R(2, 5), counts="failures"), stats.nbinom(1.5, 0.4)),
    (el.NegativeBinomial(2, 1, counts="failures"), table({0: 1})),
    (el.Mass(k, 2 * THIRD**k, (1, oo)), stats.geom(2 / 3)),
    (el.Bernoulli(THIRD), stats.bernoulli(1 / 3)),
    (el.Binomial(5, THIRD), stats.binom(5, 1 / 3)),
    (el.Binomial(3, 1), table({3: 1})),
    (el.DiscreteUniform(-1, 5), stats.randint(-1, 6)),
    (el.Hypergeometric(7, 4, 5), table({j: stats.hypergeom(7, 4, 5).pmf(j) for j in (2, 3, 4)})),
    (el.Finite({-1: THIRD, 2: 2 * THIRD}), table({-1: 1 / 3, 2: 2 / 3})),
    (el.Dirac(2), table({2: 1})),
    (el.Rademacher(), table({-1: 0.5, 1: 0.5})),
    (el.Mixture([(HALF, el.Uniform(0, 1)), (HALF, el.Uniform(1, 2))]), stats.uniform(0, 2)),
    (el.Mixture([(HALF, el.Dirac(0)), (HALF, el.Geometric(HALF, start=1))]), stats.geom(0.5, loc=-1)),
]
WITHOUT_FORMULAS = {"Arbitrary", "Compound", "Law"}
OF_DEVIATIONS = {"Kolmogorov", "Smirnov"}  # compared with SciPy beside the class of thresholds
JOINT = {"Multinomial", "MultivariateNormal", "Dirichlet"}
POINTS = [S(-2), S(-1), S(0), THIRD, S(1), R(5, 2), S(3), S(7)]

every_law = pytest.mark.parametrize(("law", "twin"), TWINS, ids=[str(law) for law, _ in TWINS])


def near(value):
    return pytest.approx(value, rel=1e-6, abs=1e-9)


def is_discrete(twin):
    return hasattr(twin.dist, "pmf")


def average(twin, function):
    if is_discrete(twin):
        return float(np.sum(function(np.arange(-5.0, 400)) * twin.pmf(np.arange(-5, 400))))
    low, high = np.clip(twin.support(), -400, 400)
    return integrate.quad(lambda t: function(t) * twin.pdf(t), low, high, points=[twin.median()])[0]


def test_every_law_has_a_twin():
    public = {kind.__name__ for kind in families(Distribution) if hasattr(el, kind.__name__)}
    public -= WITHOUT_FORMULAS | JOINT | OF_DEVIATIONS
    assert public <= {type(law).__name__ for law, _ in TWINS} | {"Dirac"}


@every_law
def test_weight_and_cdf(law, twin):
    name = "pmf" if is_discrete(twin) else "pdf"
    for function in (name, "cdf"):
        formula = exact(getattr(law, function)(x))
        for point in POINTS:
            if isinstance(law, el.Mixture) and (function, point) == ("pdf", 1):
                continue  # a density may have any value where two parts meet
            expected = getattr(twin, function)(float(point))
            assert float(exact(getattr(law, function)(point))) == near(expected), (function, point)
            if math.isfinite(expected):
                assert float(formula.subs(x, point)) == near(expected), (function, point, formula)
    assert (exact(law.cdf(-oo)), exact(law.cdf(oo))) == (0, 1)


@every_law
def test_extent_holds_the_support(law, twin):
    assert float(law.extent[0]) <= twin.support()[0]
    assert float(law.extent[1]) >= twin.support()[1]
    assert [float(exact(law.quantile(level))) for level in (0, 1)] == list(twin.support())


@every_law
def test_quantiles(law, twin):
    for level in (R(1, 10), R(9, 20), R(19, 20)):
        try:
            found = exact(law.quantile(level))
        except el.NoClosedForm:
            assert isinstance(law, (el.Gamma, el.ChiSquared, el.StudentT, el.Beta, el.FisherF))
        else:
            assert float(found) == near(twin.ppf(float(level)))


@every_law
def test_moments(law, twin):
    tails = {
        el.Cauchy: lambda *_: 1,
        el.StudentT: S,
        el.Pareto: lambda a, _: a,
        el.FisherF: lambda _, n: n / 2,
    }
    tail = tails.get(type(law), lambda *_: oo)(*law.args)
    for order in range(5):
        if order < tail:
            assert float(exact(law.moment(order))) == near(twin.moment(order))
        else:
            assert law.moment(order) is (S.NaN if order % 2 and twin.support()[0] < 0 else oo)


@every_law
def test_generating_function(law, twin):
    if isinstance(law, (el.Cauchy, el.StudentT)):
        assert [exact(law.mgf(t)) for t in (-1, 0, 1)] == [oo, 1, oo]
        return
    if isinstance(law, (el.LogNormal, el.Pareto, el.FisherF)) or law == el.Weibull(HALF, scale=2):
        assert [exact(law.mgf(t)) for t in (0, 1)] == [1, oo]
        assert float(el.enclose(law.mgf(-1), 8)[0]) == near(twin.expect(lambda t: np.exp(-t)))
        return
    formula = exact(law.mgf(x))
    for t in (-R(1, 5), S(0), R(1, 5)):
        expected = near(average(twin, lambda values, t=t: np.exp(float(t) * values)))
        assert float(exact(law.mgf(t))) == expected
        assert float(formula.subs(x, t)) == expected


def test_generating_functions_diverge_from_their_edge():
    assert exact(el.Exponential(rate=2).mgf(2)) == exact(el.Laplace(0, 2).mgf(-HALF)) == oo
    assert exact(el.Geometric(HALF, start=0).mgf(1)) == oo


@every_law
def test_scaling(law, twin):
    for slope, shift in product((1, -1, 2), (0, 1, -1, 5)):
        if (scaled := law.scaled(S(slope), S(shift))) is not None:
            for point in (R(1, 7), R(9, 4)):
                below = twin.cdf(float((point - shift) / slope))
                assert float(exact(scaled.cdf(point))) == near(below if slope > 0 else 1 - below)


@every_law
def test_sums(law, twin):
    sums = [(law.plus(other), other_twin) for other, other_twin in TWINS] + [(law.repeated(S(2)), twin)]
    for total, other in sums:
        if total is None:
            continue
        if is_discrete(twin):
            expected = average(twin, lambda values, other=other: other.cdf(6 - values))
        else:
            high = 6 - other.support()[0]
            expected = integrate.quad(lambda t, o=other: twin.pdf(t) * o.cdf(6 - t), twin.support()[0], high)[
                0
            ]
        assert float(exact(total.cdf(6))) == near(expected)


@pytest.mark.parametrize(
    ("law", "trend"),
    [
        (el.Uniform(-1, 2), S.Zero),
        (el.Beta(3, HALF), 2 / x + 1 / (2 * (1 - x))),
        (el.Normal(1, std=2), (1 - x) / 4),
        (el.Gamma(3, rate=2), 2 / x - 2),
        (el.Exponential(rate=3), S(-3)),
        (el.ChiSquared(4), 1 / x - HALF),
        (el.Cauchy(1, 2), -2 * (x - 1) / (4 + (x - 1) ** 2)),
        (el.StudentT(5), -6 * x / (5 + x**2)),
        (el.LogNormal(1, log_std=2), -(log(x) + 3) / (4 * x)),
        (el.Pareto(3, minimum=2), -4 / x),
        (el.Weibull(3, scale=2), 2 / x - 3 * x**2 / 8),
        (el.FisherF(3, 5), 1 / (2 * x) - 12 / (3 * x + 5)),
        (el.Poisson(3), 3 / (x + 1)),
        (el.Geometric(THIRD, start=1), 2 * THIRD),
        (el.NegativeBinomial(3, THIRD, counts="trials"), 2 * x / (3 * (x - 2))),
        (el.NegativeBinomial(HALF, THIRD, counts="failures"), (2 * x + 1) / (3 * (x + 1))),
        (el.Binomial(5, THIRD), (5 - x) / (2 * (x + 1))),
        (el.DiscreteUniform(-1, 5), S.One),
    ],
    ids=str,
)
def test_a_law_is_found_from_its_trend(law, trend):
    find = law.from_mass_ratio if law.is_whole else law.from_log_derivative
    assert find(normal_form(trend), x, *law.extent) == law
    assert find(trend + x**3, x, *law.extent) is None


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (el.Poisson(5_000).cdf(5_050), stats.poisson(5_000).cdf(5_050)),
        (el.Gamma(3_000, rate=1).cdf(3_000), stats.gamma(3_000).cdf(3_000)),
        (el.Beta(400, 600).cdf(R(2, 5)), stats.beta(400, 600).cdf(0.4)),
        (el.NegativeBinomial(5, R(1, 1000), counts="failures").cdf(4_000), stats.nbinom(5, 0.001).cdf(4_000)),
        (el.Geometric(R(1, 10**9), start=1).quantile(HALF), 693_147_181),
    ],
    ids=str,
)
def test_large_parameters(question, expected):
    assert float(exact(question)) == near(expected)


@pytest.mark.parametrize(
    "question",
    [
        el.Poisson(10**9).cdf(10**9),
        el.Poisson(3).pmf(10**9),
        el.Geometric(THIRD, start=1).pmf(10**9),
        el.Geometric(THIRD, start=1).cdf(10**9),
        el.Gamma(10**9, rate=3).pdf(1),
        el.Gamma(10**9, rate=3).mgf(1),
        el.ChiSquared(10**9 + 1).cdf(1),
        el.Beta(10**9, 2).pdf(THIRD),
        el.StudentT(10**9).pdf(1),
        el.Pareto(10**9, minimum=3).cdf(4),
        el.Weibull(10**9, scale=3).cdf(4),
        el.FisherF(10**9, 10**9).pdf(1),
    ],
    ids=str,
)
def test_huge_parameters_are_refused(question):
    with pytest.raises(el.TooLarge):
        exact(question)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: el.Uniform(1, 1), "Dirac"),
        (lambda: el.Uniform(0, oo), "finite"),
        (lambda: el.Beta(0, 1), "positive"),
        (lambda: el.Normal(0, 1), "variance="),
        (lambda: el.Normal(0, std=-1), "positive"),
        (lambda: el.Exponential(2), "rate= or mean="),
        (lambda: el.Exponential(mean=0), "mean must be positive"),
        (lambda: el.Exponential(mean=oo), "finite"),
        (lambda: el.Gamma(2, 3), "rate= or scale="),
        (lambda: el.Gamma(-2, rate=3), "shape must be positive"),
        (lambda: el.ChiSquared(-3), "degrees of freedom must be positive, not -3"),
        (lambda: el.StudentT(0), "degrees of freedom"),
        (lambda: el.Cauchy(0, 0), "scale"),
        (lambda: el.LogNormal(0, 1), "log_variance= or log_std="),
        (lambda: el.LogNormal(0, log_std=-1), "spread must be positive"),
        (lambda: el.Pareto(2, 1), "minimum="),
        (lambda: el.Pareto(2, minimum=0), "minimum must be positive"),
        (lambda: el.Weibull(2, 1), "scale="),
        (lambda: el.Weibull(-1, scale=1), "shape must be positive"),
        (lambda: el.FisherF(1, 0), "degrees of freedom"),
        (lambda: el.Poisson(-1), "negative"),
        (lambda: el.Geometric(HALF), "start=1"),
        (lambda: el.Geometric(0, start=1), "above 0"),
        (lambda: el.NegativeBinomial(2, HALF), "counts="),
        (lambda: el.NegativeBinomial(HALF, HALF, counts="trials"), "whole number"),
        (lambda: el.Mixture(el.Poisson(1)), "pairs"),
        (lambda: el.Mixture([(HALF, el.Poisson(1))]), "weights"),
    ],
)
def test_bad_parameters(make, cause):
    with pytest.raises(el.InvalidModel, match=cause):
        make()


@pytest.mark.parametrize(
    ("law", "text", "written"),
    [
        (
            el.Exponential(mean=2),
            "Exponential(rate=1/2)",
            r"\operatorname{Exponential}\left(\text{rate=}\frac{1}{2}\right)",
        ),
        (el.Beta(2, 3), "Beta(2, 3)", r"\operatorname{Beta}(2, 3)"),
        (el.Normal(0, std=2), "Normal(0, variance=4)", r"N\left(0, 4\right)"),
        (
            el.NegativeBinomial(2, 1, counts="trials"),
            "NegativeBinomial(2, 1, counts=trials)",
            r"\operatorname{NegativeBinomial}(2, 1, \text{counts=trials})",
        ),
    ],
)
def test_notation(law, text, written):
    assert (str(law), latex(law)) == (text, written)
