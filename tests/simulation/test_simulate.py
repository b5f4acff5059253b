"""Expected values are worked by hand or come from SciPy, to show a fault shared with the engine."""

import tracemalloc
from math import pi, sqrt

import numpy as np
import pytest
from scipy import stats
from sympy import (
    Eq,
    Lambda,
    Matrix,
    Max,
    Piecewise,
    Rational,
    Sum,
    Symbol,
    exp,
    factorial,
    floor,
    log,
    oo,
    sign,
    tanh,
)

import exactlearn as el
from exactlearn import Cov, E, P, Sample, Var, rv
from exactlearn.simulation import simulate, verb
from exactlearn.simulation.averaging import Moments, proportion
from exactlearn.simulation.experiment import Experiment
from exactlearn.simulation.world import World

x, y, k = Symbol("x", real=True), Symbol("y", real=True), Symbol("k", integer=True)
U, Z, D = rv("U", el.Uniform(0, 1)), rv("Z", el.Normal(0, variance=1)), rv("D", el.DiscreteUniform(1, 6))
B, W = rv("B", el.Bernoulli(U)), rv("W", el.Normal(2 * Z, variance=1))
UNIFORMS, TOSSES, DICE = Sample(U, 4), Sample(B, 4, given=U), Sample(D, 3)
A, Y = rv("A Y", el.Finite({(0, 0): "0.4", (0, 1): "0.1", (1, 0): "0.2", (1, 1): "0.3"}))
TASK = el.Task(A, Y, el.zero_one)
RULE = TASK.erm([0, 1], Sample((A, Y), 1))  # repeats the label that it saw


def drawn(law, size=20_000):
    variables = rv(" ".join("JKL"[: law.dimension]), law)
    question = E(sum(variables) if law.dimension > 1 else variables)
    with np.errstate(all="ignore"):
        world = World(Experiment(0), (size,), {}).inside(question)
    return [world.drawn[variable] for variable in question.bound[-1].variables]


@pytest.mark.parametrize(
    ("law", "twin"),
    [
        (el.Uniform(1, 3), stats.uniform(1, 2)),
        (el.Beta(2, 5), stats.beta(2, 5)),
        (el.Poisson(3), stats.poisson(3)),
        (el.Geometric("0.3", start=0), stats.geom(0.3, loc=-1)),
        (el.NegativeBinomial(3, "0.4", counts="trials"), stats.nbinom(3, 0.4, loc=3)),
        (el.Binomial(7, "0.3"), stats.binom(7, 0.3)),
        (el.Binomial(5, U), stats.randint(0, 6)),
        (el.Hypergeometric(12, 5, 4), stats.hypergeom(12, 5, 4)),
        (el.Exponential(mean=3), stats.expon(scale=3)),
        (el.ChiSquared(3), stats.chi2(3)),
        (el.Gamma(2, rate=3), stats.gamma(2, scale=1 / 3)),
        (el.Normal(Z, std=2), stats.norm(0, sqrt(5))),
        (el.Laplace(1, 2), stats.laplace(1, 2)),
        (el.Cauchy(1, 2), stats.cauchy(1, 2)),
        (el.StudentT(2), stats.t(2)),
        (el.LogNormal(1, log_std=2), stats.lognorm(2, scale=np.e)),
        (el.Pareto(3, minimum=2), stats.pareto(3, scale=2)),
        (el.Weibull(2, scale=3), stats.weibull_min(2, scale=3)),
        (el.FisherF(3, 5), stats.f(3, 5)),
        (el.Kolmogorov(5), stats.kstwo(5)),
        (el.Finite({0: U**2, 1: 1 - U**2}), stats.bernoulli(2 / 3)),
        (el.Mixture([("1/3", el.Uniform(0, 1)), ("2/3", el.Uniform(1, 3))]), stats.uniform(0, 3)),
        (el.Compound(rv("N", el.Poisson(4)), el.Bernoulli("1/2")), stats.poisson(2)),
        (el.Density(x, 3 / x**4, (1, oo)), stats.pareto(3)),
        (el.Mass(k, exp(-2) * 2**k / factorial(k), (0, oo)), stats.poisson(2)),
        (el.Law(U, given=Eq(B, 1)), stats.beta(2, 1)),
        (el.Dirichlet([2, 1, 3]), stats.beta(2, 4)),
        (el.Multinomial(6, ["1/4", "3/4"]), stats.binom(6, 0.25)),
        (el.Density((x, y), 8 * x * y, ((0, 1), (0, x))), stats.beta(4, 1)),
    ],
)
def test_each_law_is_drawn_as_scipy_has_it(law, twin):
    values = drawn(law)[0]
    points = twin.ppf([0.1, 0.3, 0.5, 0.7, 0.9])
    assert (values[:, None] <= points).mean(axis=0) == pytest.approx(twin.cdf(points), abs=0.014)


def test_laws_whose_shape_differs_from_run_to_run():
    assert np.cov(drawn(el.MultivariateNormal([0, 0], [[1, U], [U, 2]])))[0] == pytest.approx(
        [1, 0.5], abs=0.05
    )
    assert drawn(el.Density(x, 2 * x / D**2, (0, D)), 1_000)[0].mean() == pytest.approx(7 / 3, abs=0.15)


@pytest.mark.parametrize(
    ("query", "value"),
    [
        (E(UNIFORMS.order(2, U)), 2 / 5),
        (E(UNIFORMS.argmin(-U, U**2)), 2 / 3),
        (Var(UNIFORMS.mean(U) - UNIFORMS.ghost().mean(U)), 1 / 24),
        (E(UNIFORMS.mean((U - UNIFORMS.mean(U)) ** 2)), 1 / 16),
        (Cov(UNIFORMS.draw(2), UNIFORMS.sum(U)), 1 / 12),
        (E(U, given=Eq(TOSSES.sum(B), 3)), 2 / 3),
        (E(W, given=Eq(Z, 1)), 2),
        (P(Eq(DICE.sum(D / 10), Rational(3, 5))), 10 / 216),
        (Var(B), 1 / 4),
        (E(Sum(U**k, (k, 0, 2))), 11 / 6),
        (E(el.Determinant(Matrix([[D, U], [U, D]]))), 91 / 6 - 1 / 3),
        (E(abs(Z)) / Var(U), 12 * sqrt(2 / pi)),
        (Max(E(U), E(D)) - Piecewise((1, E(U) > 0), (9, True)), 5 / 2),
        (el.Binomial(3, "1/2").cdf(1), 1 / 2),
        (E(TASK.risk(RULE)), 0.48),
        (E(el.Deviation([Lambda(x, x)], Sample(U, 1))), 1 / 4),
    ],
)
def test_the_interval_is_narrow_and_holds_the_value(query, value):
    result = simulate(query, runs=20_000)
    low, high = result.interval
    assert low <= value <= high < low + value / 4
    assert result.agrees is True


@pytest.mark.parametrize(
    "query",
    [
        E(U),
        E(exp(U) + Z**2),
        Var(abs(Z)),
        Cov(W, Z),
        P(U < 0.3),
        P(Eq(DICE.mean(D / 10), Rational(1, 3))),
        P(TOSSES.sum(B) >= 2),
        E(D % 4 + floor(3 * U)),
        E(TASK.risk(RULE)),
        E(U * E(W**2, given=Z)),
        E(D) / Var(B),
        E(rv("H", el.Density(x, 2 * x, (0, 1)))),
    ],
)
def test_a_wrong_exact_value_is_contradicted(monkeypatch, query):
    monkeypatch.setattr(verb, "exact", lambda query: el.exact(query) * Rational(11, 10))
    result = simulate(query)
    assert result.agrees is False and "DISAGREE" in str(result)


THIN, SMALL = rv("Q", el.Beta("1/100", "1/100")), rv("G", el.Gamma("1/200", rate=1))
T, RARE = rv("T", el.Exponential(rate=1)), rv("R", el.Bernoulli("1e-9"))


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (P(THIN < 1), "Floats"),
        (P(SMALL > 0), "Floats"),
        (E(log(SMALL)), "Floats"),
        (E(U + sign(Z**1001) ** 2), "Floats"),
        (P(U**1000 > 0) + P(T**1000 > 0), "Floats"),
        (P(tanh(20 * D) < 1), "Floats"),
        (P(rv("N", el.Normal(10**20, variance=1)) > 10**20), "Floats"),
        (Var(rv("N", el.Normal(10**16, variance=1))), "Floats"),
        (P(rv("F", el.Finite.uniform([1, 1 + Rational(1, 10**20)])) > 1), "Floats"),
        (E(3 ** (10 * D) % 2 + U), "Floats"),
        (P(rv("N", el.Normal(10**11, variance=1)) > 10**11), "Floats"),
        (P(Sample(U, 50).product(U**20) > 0), "Floats"),
        (P(rv("N", el.DiscreteUniform(9 * 10**11, 9 * 10**11 + 1)) > 9 * 10**11), "Floats"),
        (E(U + 10**9 * RARE), "rare outcomes"),
        (Var(U + 10**5 * RARE), "rare outcomes"),
        (E(U + E(10**9 * RARE)), "rare outcomes"),
        (E(Z + U ** Rational(-999, 1000) / 10**4), "rare outcomes"),
        (P(rv("H", el.Density(x, 3 * el.Indicator(x < Rational(1, 3)), (0, 1))) < Rational(1, 3)), ""),
    ],
)
def test_a_right_value_is_never_contradicted(query, reason):
    result = simulate(query, runs=20_000)
    assert result.exact is not None or result.bounds
    assert result.agrees is not False and reason in " ".join(result.notes)


def test_rounding_is_noted_where_there_is_no_value_to_compare_with(monkeypatch):
    monkeypatch.setattr(verb, "_first_opinion", lambda query: (None, None, el.NoClosedForm("none")))
    assert "Floats" in simulate(P(THIN < 1)).notes[0] and not simulate(P(U < 0.5)).notes


def test_a_value_of_thousands_of_digits_is_printed():
    result = simulate(P(rv("K", el.Binomial(10_000, "1/3")) > 3_400), runs=100)
    assert f"about {stats.binom.sf(3_400, 10_000, 1 / 3):.8g} (in full" in str(result)


def test_a_miss_by_chance_refutes_nothing(monkeypatch):
    low, high = simulate(E(U)).interval
    monkeypatch.setattr(verb, "exact", lambda query: Rational(high + (high - low) / 10))
    result = simulate(E(U))
    assert result.agrees is None and "by chance" in result.notes[0]


def test_the_seed_fixes_the_draws():
    first, again, other = (simulate(E(U), runs=100, seed=seed).estimate for seed in (0, 0, 1))
    assert first == again != other


def test_a_note_names_what_was_not_drawn():
    assert not simulate(E(TASK.risk(RULE)), runs=100).notes
    result = simulate(Var(E(U, given=B)), runs=1_000)
    assert result.estimate == pytest.approx(1 / 36, rel=0.02) and "E[U | B]" in result.notes[-1]


@pytest.mark.parametrize(("hits", "runs"), [(0, 100), (1, 10**5), (37, 100), (40_000, 10**5), (100, 100)])
def test_a_proportion_has_the_exact_binomial_interval(hits, runs):
    expected = stats.binomtest(hits, runs).proportion_ci(0.999)
    assert proportion(hits, runs, 0.001)[1:3] == pytest.approx(tuple(expected), abs=1e-9)


def test_intervals_keep_their_level_on_skewed_values_in_batches():
    random, misses = np.random.default_rng(0), np.zeros(2)
    for _ in range(300):
        moments = Moments()
        for batch in random.exponential(size=(2, 500)):
            moments.add(np.stack([batch, batch]))
        misses += [not found.low <= 1 <= found.high for found in (moments.mean(0.1), moments.covariance(0.1))]
    assert all(8 <= count <= 42 for count in misses)


@pytest.mark.parametrize(
    ("query", "warning"),
    [
        (E(rv("T", el.Cauchy(0, 1))), "unreliable"),
        (E(1 / U), "infinite"),
        (E(10**9 * rv("R", el.Bernoulli("1e-9"))), "same value"),
        (E(U) / (E(Z) + Rational(1, 10**6)), "unbounded"),
    ],
)
def test_what_runs_cannot_tell_is_flagged(query, warning):
    result = simulate(query, runs=5_000)
    assert result.agrees is None and warning in " ".join(result.notes)


@pytest.mark.parametrize(
    ("query", "options", "error", "advice"),
    [
        (E(x * U), {}, el.InvalidModel, "numbers for x"),
        (E(B, given=U), {}, el.InvalidModel, "is random"),
        (el.Law(U), {}, el.InvalidModel, "one number"),
        (E(U), {"runs": 0}, el.InvalidModel, "runs must"),
        (E(U), {"seed": -1}, el.InvalidModel, "seed must"),
        (E(U), {"runs": 10**12}, el.TooLarge, "fewer runs"),
        (E(Sample(U, 10**9).mean(U)), {}, el.TooLarge, "smaller samples"),
        (E(Z, given=Eq(W, 1)), {}, el.NoClosedForm, "window"),
        (E(U, given=Eq(U, 3)), {}, el.NoClosedForm, "held in 0"),
        (E(1 / (D - 1)), {}, el.Undefined, "does not exist"),
        (E(rv("V", el.Arbitrary(mean=0))), {}, el.NoClosedForm, "particular law"),
    ],
)
def test_refusals_name_the_way_out(query, options, error, advice):
    with pytest.raises(error, match=advice):
        simulate(query, **options)


def test_memory_does_not_grow_with_the_runs():
    simulate(E(U), runs=100)
    tracemalloc.start()
    simulate(E(U), runs=3_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 3_000_000


def test_a_notebook_shows_names_as_text():
    page = simulate(E(rv("<b>", el.Uniform(0, 1))), runs=100)._repr_html_()
    assert "&lt;b&gt;" in page and "99.9% confidence" in page
