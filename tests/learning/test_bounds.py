"""Tail bounds: their constants, their hypotheses, and that they hold."""

import pickle
from collections import Counter
from fractions import Fraction
from itertools import product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sympy import Eq, Lambda, Max, Symbol, exp, log, simplify, sin, sqrt
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Indicator, P, Sample, derive, enclose, exact, rv
from exactlearn.learning.bounds.events import range_of

n = Symbol("n", integer=True, positive=True)
eps = Symbol("epsilon", positive=True)
x, a = Symbol("x", real=True), Symbol("a", real=True)
X, U = rv("X", el.Bernoulli("1/4")), rv("U", el.Uniform(0, 2))
N, B = rv("N", el.Normal(3, variance=1)), rv("B", el.Binomial(100, "1/2"))
S, few = Sample(X, n), Sample(X, 20)
T, W = rv("T W", el.Finite.uniform([(0, 0), (1, 0), (1, 1), (2, 1), (2, 0)]))
task, data = el.Task(T, W, el.zero_one), Sample((T, W), n)
H = el.Dictionary([Lambda(x, Indicator(x >= t)) for t in range(4)])
theta = rv("theta", el.Uniform(0, 1))
coin = rv("C", el.Bernoulli(theta))
KS = el.Deviation(el.Thresholds(), Sample(U, n))

TEXTBOOK = [
    (lambda: el.Markov(B >= 75), R(2, 3)),
    (lambda: el.Markov(R(4, 5) <= 1 - X), R(15, 16)),
    (lambda: el.Markov(exp(N) >= eps), exp(R(7, 2)) / eps),
    (lambda: el.Chebyshev(abs(N - 3) >= 2), R(1, 4)),
    (lambda: el.Chebyshev(abs(N - 4) >= 4), R(1, 9)),
    (lambda: el.Cantelli(N <= 1), R(1, 5)),
    (lambda: el.Hoeffding(S.mean(X) - E(X) >= eps), exp(-2 * n * eps**2)),
    (lambda: el.Hoeffding(abs(S.sum(X) - n / 4) > eps), 2 * exp(-2 * eps**2 / n)),
    (lambda: el.Hoeffding(S.mean(X) - E(X) >= eps, within=(-1, 1)), exp(-n * eps**2 / 2)),
    (lambda: el.Hoeffding(S.mean(X) - S.ghost().mean(X) >= eps), exp(-n * eps**2)),
    (lambda: el.Hoeffding(Sample(U, n).mean(U**2) - E(U**2) >= eps), exp(-n * eps**2 / 8)),
    (lambda: el.Hoeffding(task.risk(H[2]) - task.empirical_risk(H[2], data) > eps), exp(-2 * n * eps**2)),
    (lambda: el.Hoeffding((B >= 70) | (B <= 40)), exp(-8) + exp(-2)),
    (lambda: el.Hoeffding(few.draw(1) + few.draw(2) >= 2), exp(-R(9, 4))),
    (lambda: el.Bernstein(S.mean(X) - E(X) >= eps), exp(-n * eps**2 / (R(3, 8) + eps / 2))),
    (lambda: el.Chernoff(few.mean(X) >= R(1, 2)), R(3, 4) ** 10),
    (lambda: el.Chernoff(S.mean(X) <= 0), R(3, 4) ** n),
    (lambda: el.UnionBound([X > 0, R(3, 2) < U]), R(1, 2)),
    (lambda: el.UnionBound(Max(X, U) >= 1, each=el.Markov), R(5, 4)),
    (lambda: el.UnionBound(el.Deviation(task.loss_class(H), data) >= eps), 8 * exp(-2 * n * eps**2)),
    (lambda: el.DKW(sqrt(n) * KS >= eps), 2 * exp(-2 * eps**2)),
    (lambda: el.VCBound(eps <= KS), 4 * (2 * n + 1) * exp(-n * eps**2 / 8)),
]


@pytest.mark.parametrize(("bound", "expected"), TEXTBOOK)
def test_the_constants_are_the_textbooks(bound, expected):
    steps = derive(pickle.loads(pickle.dumps(bound())))
    assert simplify(steps.value - expected) == 0 and steps.verify()


@pytest.mark.parametrize(
    ("bound", "cause"),
    [
        (lambda: el.Markov(N >= 5), "nonnegative"),
        (lambda: el.Markov(B <= 25), "nonnegative"),
        (lambda: el.Markov(1 / U >= 5), "finite mean"),
        (lambda: el.Markov(B >= 0), "positive level"),
        (lambda: el.Chebyshev(rv("C", el.Cauchy(0, 1)) >= 3), "finite variance"),
        (lambda: el.Chebyshev(rv("T", el.StudentT(2)) >= 3), "finite variance"),
        (lambda: el.Chebyshev(N >= 2), "beyond the mean"),
        (lambda: el.Hoeffding(N >= 5), "bounded"),
        (lambda: el.Bernstein(U >= 1.5, within=(0, 1)), "bounded"),
        (lambda: el.Hoeffding(coin + theta >= 1.5), "independent"),
        (lambda: el.Hoeffding(Sample(coin, 9, given=theta).mean(coin) >= 0.9), "independent"),
        (lambda: el.Hoeffding(few.mean(X) + few.draw(1) >= 1.5), "independent"),
        (lambda: el.Chernoff(task.empirical_risk(task.erm(H, data), data) >= 0.9), "independent"),
        (lambda: el.Hoeffding(Eq(X, 1)), "a tail"),
        (lambda: el.DKW(el.Deviation(el.Intervals(), few) >= eps), "Thresholds"),
        (lambda: el.DKW(el.GhostDeviation(el.Thresholds(), Sample(U, 3)) >= eps), "Deviation"),
        (lambda: el.UnionBound(eps <= KS), "finite dictionary"),
        (lambda: el.VCBound(el.Deviation([Lambda(x, 5 * x)], few) >= eps), "values 0 and 1"),
    ],
)
def test_a_failed_hypothesis_is_named(bound, cause):
    with pytest.raises(el.InvalidModel, match=cause):
        exact(bound())


def test_a_hypothesis_on_symbols_becomes_a_condition():
    bound = el.Hoeffding(S.mean(X) >= a)
    (condition,) = derive(bound).conditions
    assert condition.subs(a, R(1, 3)) and not condition.subs(a, R(1, 4))
    assert exact(bound.subs({n: 8, a: R(3, 4)})) == exp(-4)
    assert exact(el.Chebyshev(abs(rv("T", el.StudentT(a))) >= 1), assuming=a > 2).subs(a, 4) == 2


def test_the_laws_conditions_stay_when_the_mean_cancels():
    V = rv("V", el.Bernoulli(a))
    assert set(derive(el.Hoeffding(Sample(V, n).mean(V) - E(V) >= eps)).conditions) == {a >= 0, a <= 1}


def test_a_long_chernoff_bound_is_enclosed():
    bound = el.Chernoff(Sample(X, 10**7).mean(X) >= "0.251")
    with pytest.raises(el.TooLarge, match="enclose"):
        exact(bound)
    expected = -(10**7) * stats.entropy([0.251, 0.749], [0.25, 0.75])
    assert float(log(enclose(bound)[0])) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    "shape", [x**2 - x, (x - 1) ** 3, abs(x - 3) * sin(x), exp(-x) / (1 + x), 2**x, -(x**4)]
)
def test_a_range_holds_every_value(shape):
    low, high = range_of(shape.subs(x, U))
    assert low.is_finite and high.is_finite
    assert all(low <= shape.subs(x, R(i, 8)) <= high for i in range(17))


def at_least(bound, truth):
    return exact(bound).evalf(40) >= R(truth) - R(1, 10**30)


def datasets(weights, size):
    total = sum(weights.values())
    for draws in product(weights, repeat=size):
        yield draws, prod(Fraction(weights[draw], total) for draw in draws)


def variable(weights):
    return rv("Z", el.Finite({value: R(weight, sum(weights.values())) for value, weight in weights.items()}))


laws = st.dictionaries(st.integers(-3, 4), st.integers(1, 9), min_size=1, max_size=3)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(laws, st.integers(1, 5), st.integers(1, 16), st.sampled_from([1, -1, 0]), st.sampled_from([1, -2]))
def test_tail_bounds_hold(weights, size, quarters, side, scale):
    Z, level = variable(weights), R(quarters, 4)
    mean = Fraction(sum(value * weight for value, weight in weights.items()), sum(weights.values()))

    def reach(gap):
        return side * scale * gap if side else abs(scale * gap)

    event = reach(Sample(Z, size).mean(Z) - E(Z)) >= level
    truth = sum(
        mass for draws, mass in datasets(weights, size) if reach(Fraction(sum(draws), size) - mean) >= level
    )
    for bound in (el.Chebyshev, el.Cantelli, el.Hoeffding, el.Bernstein, el.Chernoff):
        assert at_least(bound(event), truth), bound
    if not side or min(side * scale * value for value in weights) >= 0:
        assert at_least(el.Markov(event), truth)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(laws, st.integers(1, 12), st.integers(1, 6), st.integers(-2, 2))
def test_tail_bounds_hold_for_unlike_terms_off_centre(weights, trials, extra, shift):
    Z, K = variable(weights), rv("K", el.Binomial(trials, "1/3"))
    event = abs(Z - 2 * K - E(Z - 2 * K) - shift) >= abs(shift) + extra
    truth = exact(P(event))
    assert all(
        at_least(bound(event), truth) for bound in (el.Cantelli, el.Hoeffding, el.Bernstein, el.Chernoff)
    )


@settings(max_examples=8, deadline=None, derandomize=True)
@given(laws, st.integers(2, 6), st.integers(3, 8))
def test_uniform_bounds_hold(weights, size, tenths):
    Z, level, total = variable(weights), R(tenths, 10), sum(weights.values())
    sample, truth = Sample(Z, size), Counter()
    for draws, mass in datasets(weights, size):
        gaps = (
            Fraction(sum(draw >= t for draw in draws), size)
            - Fraction(sum(w for v, w in weights.items() if v >= t), total)
            for t in weights
        )
        truth[max(map(abs, gaps)) >= level] += mass
    listed = el.Deviation([Lambda(x, Indicator(x >= t)) for t in weights], sample) >= level
    every = el.Deviation(el.Thresholds(), sample) >= level
    for bound in (el.UnionBound(listed), el.UnionBound(listed, each=P), el.DKW(every), el.VCBound(every)):
        assert at_least(bound, truth[True])


def test_the_comparison_keeps_exact_values_and_gives_reasons():
    table = el.compare_bounds(B >= 70)
    assert float(table["exact"]) == pytest.approx(stats.binom.sf(69, 100, 0.5))
    assert table["Hoeffding"] == exp(-8) and table["Markov"] == R(5, 7)
    assert "5/7 ~= 0.714286" in table.text() and r"$\frac{5}{7} \approx 0.714286$" in table.markdown()
    assert r"\frac{5}{7} \approx 0.714" in table.latex(digits=3)
    unbounded = el.compare_bounds(abs(N - 3) >= 2)
    assert unbounded.column("") == ("exact", "Markov", "Chebyshev", "Cantelli")
    assert any("Hoeffding" in note and "bounded" in note for note in unbounded.notes)
    with pytest.raises(el.InvalidModel, match="no row"):
        unbounded["Hoeffding"]


def test_a_table_keeps_words_as_text():
    table = el.Table(["a|b", n], [["\\input{x}\x1b", R(1, 3) ** 200]])
    assert "\x1b" not in table.text() and r"\input" not in table.latex() and "a|b" not in table.markdown()
    assert table.text().endswith("~= 3.76486e-96") and str(3**200) in table.text(full=True)
    with pytest.raises(el.InvalidModel, match="one cell for each heading"):
        el.Table(["a"], [[1, 2]])
