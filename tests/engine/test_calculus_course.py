"""The integrals and series of a probability course, against mpmath's quadrature and plain addition."""

import math
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import (
    Dummy,
    Eq,
    Integral,
    Mod,
    Rational,
    S,
    Sum,
    Symbol,
    atan,
    binomial,
    ceiling,
    erf,
    erfc,
    exp,
    factorial,
    floor,
    frac,
    gamma,
    lambdify,
    log,
    lowergamma,
    oo,
    pi,
    sqrt,
    symbols,
)

from exactlearn import NoClosedForm, decide
from exactlearn.calculus import confirmed, evaluated, integrate, summation, time_limit
from exactlearn.calculus.simplification import cancelled
from exactlearn.errors import Undefined
from exactlearn.model.branching import Indicator, public_form
from exactlearn.model.context import Context

x, c = symbols("x c", real=True)
a, b, p = symbols("a b p", positive=True)
k = Symbol("k", integer=True)
j = Symbol("j", integer=True, nonnegative=True)
n, m = symbols("n m", integer=True, positive=True)
R = Rational
POINTS = [
    {a: R(5, 2), b: R(4, 3), c: R(-2, 3), p: R(1, 3), n: 7, m: 3, j: 2},
    {a: R(1), b: R(2), c: R(1, 2), p: R(1, 2), n: 1, m: 1, j: 0},
]
BELL = exp(-(x**2) / 2) / sqrt(2 * pi)
GAMMA = x ** (a - 1) * exp(-b * x)
BETA = x ** (a - 1) * (1 - x) ** (b - 1)
POISSON = exp(-a) * a**k / factorial(k)
BINOMIAL = binomial(n, k) * p**k * (1 - p) ** (n - k)


def normal_cdf(u):
    return (1 + erf(u / sqrt(2))) / 2


@pytest.fixture(autouse=True)
def known_forms_only():
    with time_limit(0):
        yield


def at(value, point):
    return float(public_form(S(value)).subs(point).evalf(20))


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [
        (x * BELL * normal_cdf(x) ** 4, -oo, oo),
        (BELL * normal_cdf(a * x), 0, oo),
        (BELL * normal_cdf(a * x) * normal_cdf(-b * x), -oo, 0),
        (x * BELL * normal_cdf(a * x + c), -oo, oo),
        (BELL * normal_cdf(-x) ** n, c, oo),
        (exp(-((log(x) - c) ** 2) / 2), 0, oo),
        (GAMMA, 0, 2),
        (GAMMA * lowergamma(b, 2 * x), 0, oo),
        (GAMMA * log(GAMMA), 0, oo),
        (BETA, R(1, 5), R(2, 3)),
        (BETA * log(x) * log(2 - 2 * x), 0, 1),
        (x**2 * sqrt(4 - x**2), -1, R(1, 2)),
        (x ** (a - 1) * (2 + x) ** (-a - b), 1, 3),
        (sqrt(-x) * log(-x) / (3 - x) ** R(7, 2), -oo, 0),
        ((1 + x**2 / 4) ** R(-5, 2), -oo, 1),
        (1 - (1 - exp(-x)) ** n, 0, oo),
    ],
    ids=str,
)
def test_integrals_agree_with_quadrature(integrand, low, high):
    value = integrate(integrand, x, S(low), S(high), Context()).value
    for point in POINTS:
        ends = [at(low, point), at(high, point)]
        wanted = mpmath.quad(lambdify(x, integrand.subs(point), "mpmath"), ends)
        assert at(value, point) == pytest.approx(float(wanted), rel=1e-7)


@pytest.mark.parametrize(
    ("integrand", "low", "high", "wanted"),
    [
        (floor(x) * exp(-x), 0, oo, 1 / (math.e - 1)),
        (ceiling(x) * exp(-x), 0, oo, math.e / (math.e - 1)),
        (frac(x) / x**3, 1, oo, 1 - math.pi**2 / 12),
        (floor(3 * x), 0, R(5, 2), 49 / 6),
        (floor(1 - 2 * x), R(-1, 4), 1, -1 / 4),
        (Indicator(Eq(floor(1 / x), 3)), 0, 1, 1 / 12),
        (Indicator(floor(x) <= R(3, 2)) * exp(-x), 0, oo, 1 - math.exp(-2)),
    ],
    ids=str,
)
def test_floors_in_integrals(integrand, low, high, wanted):
    assert at(integrate(integrand, x, S(low), S(high), Context()).value, {}) == pytest.approx(wanted)


def test_steps_that_cancel_do_not_make_an_integral_exist():
    with pytest.raises((NoClosedForm, Undefined)):
        integrate(frac(x) - S.Half, x, S.Zero, oo, Context())


@pytest.mark.parametrize(
    ("term", "low", "high"),
    [
        (Mod(k, 2) * POISSON, 0, oo),
        (Mod(k + 1, 2) * BINOMIAL, 0, n),
        (floor(k / 3) * p**k, 1, oo),
        (k * POISSON, m, oo),
        (POISSON, 0, j),
        (k * BINOMIAL, m, n),
        (k * gamma(k + a) * p**k / factorial(k), m, oo),
        (k**2 * binomial(n, k) * gamma(k + a) * gamma(n - k + b), 0, n),
        (k**2 * binomial(n + 2, k) * binomial(n + m, n - k), 0, n),
        (k * binomial(k, j), j, j + n),
    ],
    ids=str,
)
def test_series_agree_with_their_terms(term, low, high):
    value = summation(term, k, S(low), S(high), Context([p < 1])).value
    for point in POINTS:
        indices = range(S(low).subs(point), min(S(high).subs(point), 45) + 1)
        fixed = term.subs(point)
        assert at(value, point) == pytest.approx(
            sum(float(fixed.xreplace({k: S(i)})) for i in indices), rel=1e-7
        )


def test_a_long_sum_of_numbers_is_exact():
    term = binomial(1500, k) * R(2, 3) ** k / (k + 2)
    wanted = sum(math.comb(1500, i) * Fraction(2, 3) ** i / (i + 2) for i in range(400, 901))
    assert summation(term, k, S(400), S(900), Context()).value == R(wanted)


def test_cases_that_agree_at_a_few_integers_merge():
    assert summation(binomial(n, k) / 2**n, k, S(3), n, Context()).value == 1 - (n**2 + n + 2) / 2 ** (n + 1)


@pytest.mark.parametrize(
    ("written", "tidy"),
    [
        (exp(a * b) * exp(-a * (b + p)), exp(-a * p)),
        (exp(-(b * (a + 1) + b) / b), exp(-a - 2)),
        (4**n / 2**n, 2**n),
        (log(2) + log(3), log(6)),
        (n / (n + sqrt(n)) ** 2, 1 / (1 + sqrt(n)) ** 2),
        (gamma(j + 1) / factorial(j), 1),
        (binomial(n, j) * factorial(j) * factorial(n - j), factorial(n)),
        (a**j * p**j * exp(-a) * exp(a * (1 - p)), (a * p) ** j * exp(-a * p)),
    ],
    ids=str,
)
def test_tidy_forms(written, tidy):
    assert cancelled(written) == tidy


POWERS = st.builds(
    pow,
    st.sampled_from([S(2), S(4), R(1, 6), S(-2), a, a * p, a / (a + b), 1 - p, c, exp(1)]),
    st.sampled_from([n, -n, n + 1, n - j, 2 * j - 1, j, S(2), S(-1)]),
)
OTHERS = [sqrt(2), 2**pi, a**b, a**pi, exp(a * c), n, sqrt(n), log(2), log(6), R(-3, 4), binomial(n, j)]
OTHERS += [factorial(n), gamma(j + 2), gamma(a), gamma(a + 2)]
TERMS = st.lists(POWERS | st.sampled_from(OTHERS), min_size=1, max_size=4).map(math.prod)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(TERMS, min_size=1, max_size=3), TERMS)
def test_tidying_keeps_the_value(terms, factor):
    written = sum(terms) * factor
    for point in POINTS:
        assert at(cancelled(written), point) == pytest.approx(at(written, point), rel=1e-9, abs=1e-15)


@pytest.mark.parametrize(
    "problem",
    [Integral(floor(x) * exp(-x), (x, 0, oo)), Integral(BETA, (x, 0, p / (1 + p))), Sum(POISSON, (k, m, oo))],
    ids=str,
)
def test_the_numerical_check_tells_right_from_nearly_right(problem):
    value = evaluated(problem, Context()).value
    assert confirmed(problem, value, Context())
    assert not confirmed(problem, value * R(1_000_001, 1_000_000), Context())


@pytest.mark.parametrize(
    ("claim", "assuming", "truth"),
    [
        (1 - erf(c) > 0, [], True),
        (erfc(c) < 1, [c > 0], True),
        (erfc(c) < 1, [], None),
        (2 * atan(c) < pi, [], True),
        (binomial(n, j) > 0, [j <= n], True),
        (binomial(n, j) > 0, [], None),
        (gamma(c) > 0, [c > 0], True),
        (gamma(c) > 0, [], None),
        (j - n > -1, [j - n < 0], False),
    ],
    ids=str,
)
def test_ranges_of_special_functions(claim, assuming, truth):
    assert decide.truth(claim, assuming) is truth


def test_messages_write_dummies_by_their_names():
    u = Dummy("u")
    with pytest.raises(Undefined, match=r"Integral\(1/u, \(u, -1, 1\)\)"):
        integrate(1 / u, u, S(-1), S(1), Context())
