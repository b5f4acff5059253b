"""Roots, pieces and minima of plain expressions, against dense grids."""

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Abs, Heaviside, Interval, Max, Min, Piecewise, Rational, S, cos, exp, log, sign, sin, sqrt

import exactlearn as el
from exactlearn.model.context import Context
from exactlearn.symbolic.minima import Minimiser
from exactlearn.symbolic.pieces import pieces
from exactlearn.symbolic.roots import Unsolved, roots
from exactlearn.symbolic.signs import OpenQuestion, SignOracle

x, c = sympy.symbols("x c", real=True)
KNOWN = SignOracle(Context())
LOW, HIGH = Rational(1, 100), S(7)
GRID = np.linspace(0.01, 7, 20_001)

EQUATIONS = [
    x**5 - 4 * x**2 + 1,
    (x - 2) ** 4 - 3,
    (x - 1) * (x - 3) / (x + 1) + Rational(1, 5),
    exp(x) + 8 * exp(-x) - 7,
    x - 3 * sqrt(x) + 2,
    sin(2 * x + 1) - Rational(1, 3),
    cos(3 * x) + S.Half,
    log(x) + 2 * log(x + 1) - log(18),
    (x - 2) * exp(x) * log(x),
    x * exp(x) - 3 * exp(x),
    exp(-((x - 1) ** 2)) - 2 * exp(-((x - 3) ** 2)),
    sympy.atan(x**2 - 4) - 1,
    sympy.cosh(x - 3) - 2,
    2**x - 5,
    x**-3 - 2,
    exp(x) + x**2,
]


@pytest.mark.parametrize("known", [None, KNOWN], ids=["guards", "oracle"])
@pytest.mark.parametrize("expr", EQUATIONS, ids=str)
def test_all_roots_are_found(expr, known):
    values = sympy.lambdify(x, expr)(GRID + 1e-7)
    expected = GRID[np.flatnonzero(np.diff(np.sign(values)))]
    found = {float(root) for root, _ in roots(expr, S.Zero, x, (LOW, HIGH), known)}
    assert sorted(root for root in found if LOW < root < HIGH) == pytest.approx(list(expected), abs=1e-3)


@pytest.mark.parametrize("expr", [x - cos(x), x * exp(x) - 1, sin(x), x**5 + c * x + 1, sympy.gamma(x) - 3])
def test_what_cannot_be_solved_is_refused(expr):
    with pytest.raises(Unsolved):
        roots(expr, S.Zero, x, (-S.Infinity, S.Infinity))


@pytest.mark.parametrize("value", [-2, 0, Rational(1, 4), 1])
def test_guards_cover_degenerate_parameters(value):
    expr = c * x**2 + x + 1
    found = roots(expr, S.Zero, x, (-S.Infinity, S.Infinity))
    held = {root.subs(c, value) for root, guards in found if all(g.subs(c, value) for g in guards)}
    assert held == set(sympy.real_roots(expr.subs(c, value)))


def test_an_oracle_does_not_guess():
    with pytest.raises(OpenQuestion):
        roots(x**2, c, x, (-S.Infinity, S.Infinity), KNOWN)


def test_roots_at_infinity_count_in_a_density():
    """C/(1 + C^2) is as often near 0 for large C as for small, so the one finite root would give 1."""
    C = el.rv("C", el.Cauchy(0, 1))
    with pytest.raises(el.NoClosedForm):
        el.exact(el.P(abs(C) < 1, given=sympy.Eq(C / (1 + C**2), 0)))


def test_a_wave_is_cut_at_any_level():
    U = el.rv("U", el.Uniform(0, 7))
    assert el.exact(el.P(sin(U) > S.Half)) == 1 - 3 * S.Pi / 14


lines = st.builds(lambda a, b: a * x + b, st.integers(-2, 2), st.integers(-3, 3))
kinked = st.recursive(
    lines,
    lambda inner: st.one_of(
        st.builds(lambda f, u: f(u), st.sampled_from([Abs, sign, Heaviside]), inner),
        st.builds(lambda f, u, v: f(u, v, evaluate=False), st.sampled_from([Max, Min]), inner, inner),
        st.builds(lambda u, v, w: Piecewise((u, w > 0), (v, True)), inner, inner, lines),
        st.builds(sympy.Add, inner, inner),
        st.builds(sympy.Mul, lines, inner),
    ),
    max_leaves=4,
)
POINTS = [Rational(k, 4) for k in range(-12, 13)]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(kinked)
def test_pieces_agree_with_the_expression(expr):
    found = list(pieces(expr, x, S(-3), S(3), KNOWN))
    assert [piece.low for piece in found] + [3] == [-3] + [piece.high for piece in found]
    for low, high, formula, _ in found:
        assert formula.is_polynomial(x)
        assert all(formula.subs(x, at) == expr.subs(x, at) for at in POINTS if low < at < high)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(kinked)
def test_no_point_beats_the_least_candidate(expr):
    candidates = Minimiser(expr, x, KNOWN).candidates(Interval(-3, 3))
    least = min(value for _, value in candidates)
    for at in POINTS:
        assert (value := expr.subs(x, at)) >= least
        assert (value == least) == any(at in points for points, v in candidates if v == least)
