"""Integrals, series, products and limits with printed values, and those that have none."""

from dataclasses import replace

import pytest
from sympy import (
    Abs,
    Derivative,
    Eq,
    EulerGamma,
    Integral,
    Limit,
    Max,
    Min,
    Piecewise,
    Product,
    Rational,
    Sum,
    Symbol,
    binomial,
    cos,
    erf,
    exp,
    factorial,
    gamma,
    log,
    oo,
    pi,
    sin,
    sqrt,
    symbols,
)

from exactlearn import Bernoulli, E, NoClosedForm, Undefined, derive, exact, rv
from exactlearn.calculus import Result, integrate, summation, time_limit
from exactlearn.model.context import Context

x, y, a, b, t, p, k, j, m = symbols("x y a b t p k j m")
s, rate = symbols("s rate", positive=True)
n = Symbol("n", integer=True, positive=True)
HALF = Rational(1, 2)


@pytest.fixture(autouse=True)
def known_forms_only():
    with time_limit(0):
        yield


def over(integrand, low=0, high=oo):
    return Integral(integrand, (x, low, high))


def series(term, low=0, high=oo):
    return Sum(term, (k, low, high))


@pytest.mark.parametrize(
    ("query", "value"),
    [
        (over(x**2, 1, 0), -Rational(1, 3)),
        (over(Max(x, 1 - x), 0, 1), Rational(3, 4)),
        (over(Abs(sin(x)), 0, 2 * pi), 4),
        (over(1 / x - 1 / (x + 1), 1), log(2)),
        (over(1 / (1 + x**2) ** 2, -oo), pi / 2),
        (over(x**2 * rate**s * x ** (s - 1) * exp(-rate * x) / gamma(s)), s * (s + 1) / rate**2),
        (over(sqrt(1 - x**2), -1, 1), pi / 2),
        (over(x * exp(-x) * sin(2 * x)), Rational(4, 25)),
        (over(cos(t * x) * exp(-(x**2) / 2) / sqrt(2 * pi), -oo), exp(-(t**2) / 2)),
        (over(x * exp(-(x**2) / 2) * (1 + erf(x / sqrt(2))) / sqrt(2 * pi), -oo), 1 / sqrt(pi)),
        (over(log(x) * exp(-x)), -EulerGamma),
        (over(exp(-(log(x) ** 2) / 2) / sqrt(2 * pi)), exp(HALF)),
        (over(exp(-x) * (1 - exp(-x)) ** (n - 1)), 1 / n),
        (over(1 / x**2, -1, 1), oo),
        (over(x**150 * exp(-(x**2)), -oo), gamma(Rational(151, 2))),
        (over(sin(x) ** 5 * cos(x) ** 4, 0, pi), Rational(16, 315)),
        (over(Derivative(x**3, x), 0, 2), 8),
        (over(log(x) / x, 0, 1), -oo),
        (over(x**a, 0, 1), Piecewise((1 / (a + 1), a > -1), (oo, True))),
        (over(exp(-a * x)), Piecewise((1 / a, a > 0), (oo, True))),
        (Integral(Abs(x - y), (y, 0, 1), (x, 0, 1)), Rational(1, 3)),
        (series(k**2, 1, m), m * (m + 1) * (2 * m + 1) / 6),
        (series(k, 1, 10**9), 500000000500000000),
        (series(k**2 * exp(-rate) * rate**k / factorial(k)), rate * (rate + 1)),
        (series(binomial(n, k), 1, n - 1), 2**n - 2),
        (series(1 / (k * (k + 1)), 1, n), n / (n + 1)),
        (series(1 / k**2, 1), pi**2 / 6),
        (series((-1) ** k / k, 1), -log(2)),
        (series(Min(k, 3) / 2**k), Rational(7, 4)),
        (series(1 / k, 1), oo),
        (series(1 / (k * log(k)), 2), oo),
        (Sum(j, (j, 1, k), (k, 1, n)), n * (n + 1) * (n + 2) / 6),
        (Product(1 + 1 / k, (k, 1, n)), n + 1),
        (Limit((1 + a / x) ** x, x, oo), exp(a)),
        (Limit((1 - cos(x)) / x**2, x, 0, "+-"), HALF),
    ],
    ids=str,
)
def test_printed_values(query, value):
    derivation = derive(query)
    assert derivation.value == value
    assert derivation.verify()


def test_means_of_counts():
    trials = [p > 0, p < 1]
    assert exact(series(k * binomial(n, k) * p**k * (1 - p) ** (n - k), 0, n), trials) == n * p
    assert exact(series(k * binomial(k - 1, n - 1) * p**n * (1 - p) ** (k - n), n), trials) == n / p


@pytest.mark.parametrize(
    "query",
    [
        over(1 / x, -1, 1),
        over(x / (1 + x**2), -oo),
        over(sin(x)),
        over(sqrt(x), -1, 1),
        series((-1) ** k),
        series(1 / (k - 3) ** 2),
        series(k, -oo),
        Limit(1 / x, x, 0, "+-"),
    ],
    ids=str,
)
def test_no_principal_values(query):
    with pytest.raises(Undefined):
        exact(query)


def test_conditional_convergence_is_no_expectation():
    with pytest.raises(Undefined, match="absolutely"):
        summation((-1) ** k / k, k, 1, oo, Context(), absolutely=True)
    with pytest.raises(Undefined, match="absolutely"):
        integrate(sin(x) / x, x, 0, oo, Context(), absolutely=True)


def test_special_parameters_have_their_own_case():
    assert exact(over(x**a, 1, 2)).subs(a, -1) == log(2)
    assert exact(over(exp(a * x), 0, 3)).subs(a, 0) == 3
    assert exact(series(a**k, 0, n)).subs(a, 1) == n + 1
    with pytest.raises(NoClosedForm, match=r"add the assumption Abs\(a\) < 1"):
        exact(series(a**k))
    with pytest.raises(NoClosedForm, match="add the assumption a >= 0"):
        exact(series(k**a * Min(k, 2), 0, n))


def test_a_condition_on_a_symbol_is_not_about_a_bound_one():
    assert exact(over(Abs(x), -1, 1), x > 0) == 1
    assert exact(Integral(Abs(y) * x, (x, 0, 1), (y, -1, 1)), y > 0) == HALF


def test_a_guard_protects_its_branch():
    assert exact(Piecewise((series(a**k), Abs(a) < 1), (0, True))).subs(a, HALF) == 2


def test_random_variables_are_parameters():
    coin = rv("C", Bernoulli(HALF))
    assert exact(E(over(exp(-(1 + coin) * x)))) == Rational(3, 4)
    value = integrate(exp(-coin * x), x, 0, oo, Context([coin > 0])).value
    assert value == 1 / coin


def test_the_whole_limits_of_a_sum_are_listed_as_conditions():
    assert (m >= 0) in derive(series(k, 1, m)).conditions
    assert exact(series(1, 3, n) * Piecewise((1, Eq(n, 5)), (0, True))).subs(n, 5) == 3


@pytest.mark.parametrize(
    ("query", "wrong"),
    [
        (over(x * exp(-rate * x)), 1 / rate),
        (over(1 / x**2, -1, 1), -2),
        (over(1 / (x - HALF), 0, 1), 0),
        (over(1 / x**2, 1), oo),
        (series(2**k), -1),
        (series(1 / k**2, 1), Rational(1645, 1000)),
        (Limit(sin(x) / x, x, 0), 0),
    ],
    ids=str,
)
def test_the_check_rejects_a_wrong_value(query, wrong):
    step = derive(over(x, 0, 1)).steps[0]
    value = wrong * Rational(1)
    forged = replace(step, left=query, right=value, rule=replace(step.rule, result=Result(value)))
    assert forged.rule.check(forged, Context()) is False
