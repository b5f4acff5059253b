"""A bound, an enclosure or a simulation depends on a function, and not on how it is spelt."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate
from sympy import (
    Heaviside,
    Lambda,
    Max,
    Min,
    Piecewise,
    Symbol,
    acos,
    atan,
    erfc,
    exp,
    floor,
    log,
    oo,
    sign,
    sin,
)
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, exact, rv
from exactlearn.learning.bounds.events import range_of
from exactlearn.model.context import plain
from exactlearn.model.kinks import with_plain_kinks
from exactlearn.model.reading import protect
from exactlearn.model.scope import substitute
from exactlearn.symbolic.ranges import RangeFinder

SPELLINGS = {
    "abs": abs,
    "max": lambda u: Max(u, -u),
    "piecewise": lambda u: Piecewise((u, u >= 0), (-u, True)),
    "sign": lambda u: u * sign(u),
    "heaviside": lambda u: u * (2 * Heaviside(u) - 1),
}
HINGES = [
    lambda u: Max(0, 1 - u),
    lambda u: Piecewise((1 - u, u < 1), (0, True)),
    lambda u: (1 - u) * Heaviside(1 - u),
    lambda u: (1 - u) * el.Indicator(u <= 1),
    lambda u: (abs(1 - u) + 1 - u) / 2,
    lambda u: 1 - Min(u, 1),
]
each_spelling = pytest.mark.parametrize("size", SPELLINGS.values(), ids=list(SPELLINGS))
X, Y = rv("X", el.Uniform(-1, 2)), rv("Y", el.Uniform(0, 1))
S = el.Sample(X, 10)
MEAN, VARIANCE = R(5, 6), 1 - R(25, 36)  # of |X|, whose range is [0, 2]


@each_spelling
def test_the_bounds_on_a_mean_of_sizes(size):
    event, t = S.mean(size(X)) >= MEAN + R(1, 2), R(1, 2)
    assert exact(el.Hoeffding(event)) == exp(-2 * 10 * t**2 / 4)
    assert exact(el.Hoeffding(event, within=(0, 3))) == exp(-2 * 10 * t**2 / 9)
    assert exact(el.Bernstein(event)) == exp(-10 * t**2 / (2 * VARIANCE + 2 * (2 - MEAN) * t / 3))
    kl = R(2, 3) * log(R(8, 5)) + R(1, 3) * log(R(4, 7))
    assert float(exact(el.Chernoff(event))) == pytest.approx(float(exp(-10 * kl)))
    assert exact(el.Markov(size(X) >= 1)) == MEAN


@each_spelling
def test_two_tails(size):
    event = size(S.mean(X) - R(1, 2)) >= 1
    assert exact(el.Hoeffding(event)) == 2 * exp(-R(20, 9))
    assert exact(el.Chebyshev(event)) == R(3, 40)
    assert exact(el.Cantelli(event)) == 2 * R(3, 43)


def test_a_greatest_value_stays_a_union():
    assert exact(el.UnionBound(Max(X, 1 - X) >= 0)) == R(2, 3) + R(2, 3)


@each_spelling
def test_a_union_over_a_dictionary(size):
    x = Symbol("x", real=True)
    F = el.Dictionary([Lambda(x, size(x - c)) for c in (0, 1)])
    assert exact(el.UnionBound(el.Deviation(F, S) >= 1)) == 4 * exp(-5)


@each_spelling
def test_enclose_and_simulate(size):
    query = E(exp(sin(size(X - R(1, 3)))))
    mean = integrate.quad(lambda x: float(exp(sin(abs(x - 1 / 3)))) / 3, -1, 2, points=[1 / 3])[0]
    assert float(el.enclose(query, 12)[0]) == pytest.approx(mean, rel=1e-10)
    spelt, usual = (el.simulate(E(f(X - R(1, 3))), runs=2_000) for f in (size, abs))
    assert spelt.agrees and spelt.exact == R(41, 54)
    assert spelt.interval == pytest.approx(usual.interval)


@each_spelling
@pytest.mark.parametrize(
    ("shape", "ends"),
    [
        (lambda f: f(X - Y), (0, 2)),
        (lambda f: f(X * Y), (0, 2)),
        (lambda f: 3 * Y * f(2 * X - 1) + 1, (1, 10)),
        (lambda f: exp(-f(X / 2)), (exp(-1), 1)),
        (lambda f: f(X**2 - 5), (1, 5)),
        (lambda f: f(sin(X)) + f(Y - 1), (0, 2)),
    ],
)
def test_the_range_of_a_size(size, shape, ends):
    assert range_of(protect(shape(size))) == ends


@pytest.mark.parametrize("hinge", HINGES)
def test_the_range_of_a_hinge(hinge):
    assert range_of(protect(hinge(X))) == (0, 2)
    assert range_of(protect(hinge(rv("T", el.Exponential(rate=1))))) == (0, 1)


def test_a_branch_is_read_where_it_is_taken():
    Z = rv("Z", el.Normal(0, std=1))
    assert range_of(protect(Piecewise((0, Z < 0), (1, Z > 1), (Z**2, True)))) == (0, 1)
    assert range_of(protect(Piecewise((2 * Z, abs(Z) > 1), (0, True)))) == (-oo, oo)
    assert range_of(protect(Piecewise((S.mean(X), X > 1), (1, True)))) == (-1, 2)


def compounds(parts):
    outer = [*SPELLINGS.values(), *HINGES[:3], sign, Heaviside, floor, atan, erfc, lambda u: acos(sin(u))]
    return st.one_of(
        st.builds(lambda f, u: f(u), st.sampled_from(outer), parts),
        st.builds(lambda u, v: u + v, parts, parts),
        st.builds(lambda u, v: u * v, parts, parts),
        st.builds(lambda u, v, w: Piecewise((u, w > R(1, 2)), (v, True)), parts, parts, parts),
    )


x, y = Symbol("x", real=True), Symbol("y", real=True)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.recursive(st.sampled_from([x, y, 1 - x, 2 * x - y]), compounds, max_leaves=4))
def test_respelling_keeps_every_value_and_a_range_holds_it(shape):
    random = substitute(protect(shape), {x: X, y: Y})
    spelt = with_plain_kinks(random)
    ranges = [range_of(random), RangeFinder({x: (R(-1), R(2)), y: (R(0), R(1))})(shape)]
    for a, b in product((R(-1), R(0), R(1, 2), R(1), R(7, 4)), (R(0), R(1, 2), R(1))):
        value = float(shape.subs({x: a, y: b}))
        assert float(plain(substitute(spelt, {X: a, Y: b}))) == pytest.approx(value)
        assert all(float(low) - 1e-12 <= value <= float(high) + 1e-12 for low, high in ranges)
