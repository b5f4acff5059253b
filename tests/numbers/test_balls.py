import mpmath as mp
import pytest
import sympy as sp
from flint import acb, arb
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational, exp, log

from exactlearn.numbers.analytic import extension
from exactlearn.numbers.balls import ball, precision
from exactlearn.numbers.functions import by_definitions
from exactlearn.numbers.special import gamma_below
from exactlearn.numbers.tail_bounds import ONE, Germ, Unbounded, _Reader, far_bound, near_bound, terms_bound

x = sp.Symbol("x", positive=True)


def is_close(value, expected):
    with precision(150):
        return abs(value / arb(str(expected)) - 1) < arb("1e-25")


@pytest.mark.parametrize("expr", [log(x), sp.sqrt(x), sp.Abs(x - 1), sp.floor(x), sp.Max(x, 1), sp.asin(x)])
def test_a_ball_across_a_cut_or_a_kink_is_not_analytic(expr):
    assert not extension(by_definitions(expr, x), x)(acb(arb(0.5, 0.75), arb(0, 0.25))).is_finite()


def test_an_undecided_case_gives_both_options():
    table = sp.Piecewise((2, x < 1), (5, True))
    assert ball(table, 64, {x: arb(0.5)}) == 2
    assert all(ball(table, 64, {x: arb(1, 0.5)}).contains(value) for value in (2, 5))


@pytest.mark.parametrize("point", [100, 3500, 4900, 5300])
def test_the_lower_gamma_tail_of_a_large_shape(point):
    with precision(150), mp.workdps(40):
        assert is_close(gamma_below(arb(5000), arb(point)), mp.gammainc(5000, 0, point, regularized=True))


@pytest.mark.parametrize(
    "expr", [1 / x, 1 / (x * log(x)), sp.sin(x) / x, exp(x / 100) / x**9, x ** (-1 - 1 / x)]
)
def test_no_bound_for_what_does_not_converge_absolutely(expr):
    for depth in (1, 3, 40, 1000):
        assert not far_bound(expr, x, arb(depth)).is_finite()
        assert not near_bound(expr.subs(x, 1 / x) / x**2, x, arb(depth)).is_finite()
    assert not terms_bound(expr, x, 1000).is_finite()


@pytest.mark.parametrize("expr", [x**-2, log(x) ** 3 / x**2, x**9 * exp(-x), 3**x / sp.gamma(x + 1)])
def test_a_tail_bound_exceeds_the_tail(expr):
    function = sp.lambdify(x, expr, "mpmath")
    assert mp.quad(function, [64, 70, 100, 10**4, 10**6]) <= float(far_bound(expr, x, arb(64).log())) < mp.inf
    assert mp.fsum(function(mp.mpf(j)) for j in range(64, 600)) <= float(terms_bound(expr, x, 64)) < mp.inf


LEAVES = st.sampled_from([x, x + 3, 1 / x, x / 3 - 1, log(x), exp(-x), sp.gamma(x / 2 + 1), Rational(-5, 3)])
OUTER = st.sampled_from(
    [sp.sqrt, log, sp.sin, sp.erf, sp.erfc, sp.atan, sp.asinh, sp.Si, sp.Abs, lambda u: 1 / u]
)


def compounds(parts):
    return st.one_of(
        st.builds(sp.Add, parts, parts),
        st.builds(sp.Mul, parts, parts),
        st.builds(lambda f, u: f(u), OUTER, parts),
    )


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.recursive(LEAVES, compounds, max_leaves=5), st.booleans(), st.sampled_from([1, 2]))
def test_a_germ_holds_its_function_all_along_the_half_line(expr, is_far, depth):
    if expr.has(sp.I, sp.zoo, sp.nan) or not all(
        a.is_real for a in sp.preorder_traversal(expr) if a.is_number
    ):
        return
    with precision(300):
        try:
            germ = _Reader(x, Germ(acb(1), ONE if is_far else -ONE), arb(depth)).germ(expr)
        except Unbounded:
            return
        for level in (arb(depth), arb(depth + 0.5), arb(4)):
            t = level.exp()
            exponent = sum((r * t ** arb(p) * level ** arb(q) for (p, q), r in germ.rates.items()), acb(0))
            allowed = germ.factor * t ** arb(germ.power) * level ** arb(germ.logs) * exponent.exp()
            assert allowed.overlaps(acb(ball(expr, 300, {x: t if is_far else 1 / t})))


@pytest.mark.parametrize("point", [Rational(1, 20), Rational(3, 5)])
def test_the_incomplete_beta_function_keeps_thousands_of_digits(point):
    constant = sp.betainc_regularized(Rational(1, 3), Rational(5, 2), 0, point)
    value = ball(constant, 5000)
    assert value.rel_accuracy_bits() > 4950 and is_close(value, constant.evalf(40))


def test_a_hypergeometric_value_is_enclosed_where_it_is_real():
    assert ball(sp.hyper([1], [2], 3), 64).overlaps((arb(3).exp() - 1) / 3)
    assert ball(sp.hyper([1], [2], 3), 64).rad() < 1e-15
    assert not ball(sp.hyper([1, 1], [2], 2), 64).is_finite()
