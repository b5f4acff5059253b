"""The known forms against mpmath's quadrature and against adding up the terms."""

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import (
    Abs,
    Max,
    Min,
    Rational,
    S,
    Symbol,
    binomial,
    cos,
    erf,
    exp,
    factorial,
    lambdify,
    log,
    oo,
    sin,
)

from exactlearn.calculus import integrate, summation, time_limit
from exactlearn.model.branching import public_form
from exactlearn.model.context import Context

x, k, t, n = Symbol("x"), Symbol("k"), Symbol("t"), Symbol("n", integer=True)
numbers = st.integers(-6, 6).map(lambda top: Rational(top, 2))
positives = st.integers(1, 6).map(lambda top: Rational(top, 2))


def polynomials(variable):
    weights = st.lists(st.integers(-3, 3), min_size=1, max_size=4)
    return weights.map(lambda found: S(sum(w * variable**j for j, w in enumerate(found))))


def known(operation, *problem):
    with time_limit(0):
        return public_form(operation(*problem, Context()).value)


@st.composite
def integrals(draw):
    """A kernel, and the points from one end of its range to the other at which it is not smooth."""
    a, b, c, d = draw(positives), draw(positives), draw(numbers), draw(numbers)
    bell = exp(-a * x**2 + c * x)
    return draw(
        st.sampled_from(
            [
                (Abs(x - c) * exp(d * x), [-4, c, 4]),
                (1 / ((x + a) ** 2 * (x**2 + x + b) ** 2), [0, oo]),
                (1 / (x**2 - a) ** 2, [-b - 2, -2]),
                ((b * x + 1) ** c, [0, a]),
                (x**a * exp(-b * x), [Abs(c), oo]),
                ((c - x) ** a * exp(b * x), [-oo, c]),
                (x ** (a - 1) * exp(-b * x**3), [0, oo]),
                (x**-6 * exp(-b / x), [0, oo]),
                ((x - c) ** (a - 1) * (c + 2 - x) ** (b / 3), [c, c + 2]),
                (x**a / (2 * x + b) ** (a + b + 4), [0, oo]),
                (bell, [d, oo]),
                (bell * sin(b * x + d), [-oo, 0, oo]),
                (bell * erf(b * x + d), [-oo, 0, oo]),
                (erf(b * x + d) * exp(c * x), [-1, a]),
                (exp(c * x) * cos(a * x + d) * sin(b * x), [-1, 2]),
                (x**a * log(b * x) ** 2, [0, 3]),
                (x**a * log(x) * exp(-b * x), [0, oo]),
                ((a + (x - c) ** 2) ** (-b - 3), [-oo, c, oo]),
            ]
        )
    )


@given(integrals(), polynomials(x))
def test_integrals_agree_with_quadrature(problem, factor):
    kernel, points = problem
    value = known(integrate, factor * kernel, x, points[0], points[-1])
    with mpmath.workdps(25):
        expected = mpmath.quad(lambdify(x, factor * kernel, "mpmath"), [float(point) for point in points])
    assert float(value.evalf(30)) == pytest.approx(float(mpmath.re(expected)), rel=1e-7, abs=1e-8)


@given(st.sampled_from([Abs(x - t), Max(x, t), Min(2 * x, t, 1), Abs(t * x - 1)]), numbers)
def test_symbolic_kinks_agree_with_numeric_ones(kinked, at):
    general = known(integrate, x * kinked, x, -1, 2)
    assert general.subs(t, at) == known(integrate, x * kinked.subs(t, at), x, -1, 2)


@given(st.data(), polynomials(k), numbers, st.integers(0, 3))
def test_finite_sums_agree_with_their_terms(data, factor, ratio, low):
    kernels = [S.One, t**k, 1 / ((k + 1) * (k + 3) ** 2), Abs(k - 2), Min(k, n - 2), Max(2 * k, 5) * 2**k]
    kernels += [binomial(n, k) * t**k * (1 - t) ** (n - k), binomial(n, k) * t**k / (k + 1)]
    term, high = factor * data.draw(st.sampled_from(kernels)), n - data.draw(st.integers(0, 2))
    value = known(summation, term, k, low, high)
    for size in range(6):
        point = {n: size, t: ratio}
        expected = sum(term.subs(n, size).subs(k, i).subs(t, ratio) for i in range(low, high.subs(point) + 1))
        assert value.subs(n, size).subs(t, ratio) == expected


@given(st.data(), polynomials(k), numbers, positives, st.integers(1, 4))
def test_series_agree_with_their_first_terms(data, factor, c, a, low):
    ratio = c / 7
    kernels = [
        ratio**k,
        c**k / factorial(k),
        a**k / factorial(k + 1) / (k + 2),
        ratio ** (2 * k + 1) / (k + 1),
    ]
    kernels += [binomial(k + a - 1, k) * ratio**k, Abs(k - a) * ratio**k]
    term = factor * data.draw(st.sampled_from(kernels))
    expected = sum(term.subs(k, i) for i in range(low, 70))
    value = known(summation, term, k, low, oo)
    assert float(value.evalf(30)) == pytest.approx(float(expected), rel=1e-9, abs=1e-12)
