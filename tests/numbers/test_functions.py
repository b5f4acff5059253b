"""Every claim of every row in the table of functions, against SymPy's own digits and mpmath's quadrature."""

from functools import cache
from itertools import pairwise, product

import mpmath
import numpy as np
import pytest
import sympy as sp
from flint import acb, arb
from sympy import Rational as R

import exactlearn as el
from exactlearn.calculus.numerical import contexts
from exactlearn.decide.domains import is_exact, sufficient
from exactlearn.errors import NoClosedForm
from exactlearn.numbers.analytic import extension
from exactlearn.numbers.balls import ball, precision
from exactlearn.numbers.functions import FUNCTIONS, by_definitions
from exactlearn.numbers.rationals import from_fmpq, to_fmpq
from exactlearn.simulation.experiment import Experiment
from exactlearn.simulation.world import World

x = sp.Symbol("x", real=True)
POINTS = [R(-16, 7), R(-1), R(-2, 7), R(0), R(2, 7), R(5, 7), R(1), R(9, 7), R(2), R(23, 7)]
# The calls that are tried, with x for the argument that varies. The default is f(x), or f(3/2, x).
CALLS = {
    sp.Heaviside: (x - R(1, 3), R(1, 4)),
    sp.KroneckerDelta: (x, R(2, 7)),
    sp.Mod: (x, R(2, 5)),
    sp.Max: (R(1, 3), x),
    sp.Min: (R(1, 3), x),
    sp.polygamma: (R(2), x),
    sp.polylog: (R(3), x),
    **dict.fromkeys((sp.expint, sp.besseli, sp.besselj, sp.besselk, sp.bessely), (R(1), x)),
    sp.betainc: (R(3, 2), R(5, 2), R(0), x),
    sp.betainc_regularized: (R(3, 2), R(5, 2), R(0), x),
}
each_row = pytest.mark.parametrize("kind", FUNCTIONS, ids=lambda kind: kind.__name__)


def arguments(kind, point):
    return [arg.subs(x, point) for arg in CALLS.get(kind, (R(3, 2), x)[-FUNCTIONS[kind].arity :])]


def call(kind, point):
    """Unevaluated, so that the row is what is tested."""
    return (
        sp.Basic.__new__(kind, *arguments(kind, point))
        if kind not in (sp.Max, sp.Min)
        else kind(*arguments(kind, point), evaluate=False)
    )


@cache
def expected(kind, point):
    """SymPy's value from floats, which balls have no part in; None unless it is finite and real."""
    args = arguments(kind, point)
    value = sp.erfinv(1 - point) if kind is sp.erfcinv else kind(*args)
    if isinstance(value, sp.erfinv) and abs(value.args[0]) > 1:
        return None
    value = sp.N(value.xreplace({r: sp.Float(r, 45) for r in value.atoms(R) if not r.is_Integer}), 45)
    return value if value.is_Number and value.is_finite else None


def values(kind):
    return [(point, value) for point in POINTS if (value := expected(kind, point)) is not None]


def holds(value, target):
    return abs(value - arb(str(target))) < 1e-25 * (1 + abs(float(target)))


def ball_or_nan(expr):
    try:
        return ball(expr, 150)
    except NoClosedForm:
        return arb.nan()


@each_row
def test_the_ball_and_the_analytic_form_have_the_value_or_none(kind):
    found = [0, 0]
    with precision(150):
        extended = extension(by_definitions(kind(*arguments(kind, x)), x), x)
        for point in POINTS:
            forms = ball_or_nan(call(kind, point)), extended(acb(ball(point, 150)))
            for place, value in enumerate(forms):
                # A ball about a jump holds both sides.
                if value.is_finite() and not (FUNCTIONS[kind].shape == "jumps" and value.rad() > 1e-3):
                    assert holds(value, expected(kind, point)), (point, place)
                    found[place] += 1
    assert min(found) >= 2


@each_row
def test_the_rational_mpmath_and_float_forms_have_the_value(kind):
    mp = contexts().precise
    world = World(Experiment(0), (len(POINTS),), {x: np.array(POINTS, dtype=float)})
    with np.errstate(all="ignore"):
        floats = dict(zip(POINTS, world(call(kind, x)), strict=True))
    for point in POINTS:
        if (value := expected(kind, point)) is None:
            assert not np.isfinite(floats[point]) or abs(floats[point]) > 1e14, point
            continue
        found = FUNCTIONS[kind].mpmath(mp, *(mp.mpf(arg.p) / arg.q for arg in arguments(kind, point)))
        assert abs(found - mp.mpf(str(value))) < 1e-25 * (1 + abs(found)), point
        if rational := FUNCTIONS[kind].rational:
            assert from_fmpq(rational(*map(to_fmpq, arguments(kind, point)))) == kind(*arguments(kind, point))
        assert floats[point] == pytest.approx(float(value), rel=1e-12, abs=1e-14), point


@each_row
def test_the_domain_range_and_direction_are_true(kind):
    row = FUNCTIONS[kind]
    for point in POINTS:
        if (needs := sufficient(call(kind, point))) is not None:
            is_inside = all(need.func(*need.args) for need in needs)
            has_value = expected(kind, point) is not None
            assert is_inside == has_value if is_exact(call(kind, x)) else is_inside <= has_value, point
    for (_, value), (relation, end) in product(values(kind), row.values.limits()):
        gap = sp.N(value - end, 45)
        assert sp.Rel(0 if abs(gap) < 1e-40 else gap, 0, relation)
    for (_, first), (_, second) in pairwise(values(kind)) if row.direction else ():
        assert row.direction * (second - first) > 0 or (first == second and row.shape == "jumps")


@each_row
def test_a_finite_analytic_form_has_no_cut_or_pole(kind):
    """By Cauchy's formula, the mean over a circle is the value at its centre."""
    centres = [(a / 4, b / 4) for a in (-9, -4, -2, 0, 1, 2, 4, 7) for b in (0, 4, 7)]
    radius, count, tried = 1 / 64, 8, 0
    with precision(80):
        extended = extension(by_definitions(kind(*arguments(kind, x)), x), x)
        turns = [acb(arb(2 * k + 1) / count).exp_pi_i() * radius / 8 for k in range(count)]
        for a, b in centres:
            if (whole := extended(acb(arb(a, radius), arb(b, radius)))).is_finite():
                around = [extended(acb(a, b) + turn) for turn in turns]
                assert all(whole.overlaps(value) for value in around), (a, b)
                assert not abs(sum(around) / count - extended(acb(a, b))) > 1e-10, (a, b)
                tried += 1
    assert tried


def inside(kind):
    """An interval in the domain."""
    return next((a, b) for a, b in ((R(2, 7), R(5, 7)), (R(9, 7), R(2))) if expected(kind, a) is not None)


@each_row
def test_each_function_works_in_every_verb(kind):
    low, high = inside(kind)
    alone = el.enclose(kind(*arguments(kind, low)), 20)
    assert all(abs(end - expected(kind, low)) < 1e-18 for end in alone)

    U = el.rv("U", el.Uniform(low, high))
    query = el.E(kind(*arguments(kind, U)) / (1 + U**U))
    plain = kind(*arguments(kind, x)).replace(sp.erfcinv, lambda u: sp.erfinv(1 - u))
    if kind is sp.betainc_regularized:  # which `lambdify` does not regularise
        plain = sp.betainc(*plain.args) * 16 / sp.pi
    function = sp.lambdify(x, plain / (1 + x**x) / (high - low), "mpmath")
    cuts = [low, *(cut for cut in (R(1, 3), R(2, 5)) if low < cut), high]
    mean = mpmath.quad(function, [mpmath.mpf(cut.p) / cut.q for cut in cuts], maxdegree=3)
    assert all(float(end) == pytest.approx(float(mean), rel=1e-9) for end in el.enclose(query, 10))

    K = el.rv("K", el.Finite({low: R(1, 3), high: R(2, 3)}))
    query = el.E(kind(*arguments(kind, K)))
    simulation = el.simulate(query, runs=1_000)
    assert simulation.agrees and float(simulation.exact.evalf()) == pytest.approx(
        float(expected(kind, low) + 2 * expected(kind, high)) / 3
    )
    assert el.derive(query).verify()


def test_the_inverse_error_function_off_the_real_axis():
    with precision(100):
        for z in (acb(0.3, 0.01), acb(-0.9, -0.002), acb(0, 0.05)):
            root = FUNCTIONS[sp.erfinv].analytic(z)
            assert root.is_finite() and root.erf().contains(z)
        assert not FUNCTIONS[sp.erfinv].analytic(acb(1.5, 0.01)).is_finite()


@pytest.mark.parametrize(
    "kind", [sp.coth, sp.csch, sp.acot, sp.acsch, sp.asinh, sp.erfc, sp.Si, sp.fresnels, sp.tanh]
)
def test_a_function_inside_a_mean_over_a_half_line(kind):
    X = el.rv("X", el.Exponential(rate=1))
    function = sp.lambdify(x, x * kind(x) * sp.exp(-x - x**2) / (1 + x), "mpmath")
    low, _ = el.enclose(el.E(X * kind(X) * sp.exp(-(X**2)) / (1 + X)), 10)
    assert float(low) == pytest.approx(float(mpmath.quad(function, [0, 1, 3, 8])), rel=1e-9)


@pytest.mark.parametrize("kind", [sp.coth, sp.erfinv, sp.Ei])
def test_a_function_of_a_simulated_mean(kind):
    assert el.simulate(kind(el.E(el.rv("U", el.Uniform(0, 1)))), runs=1_000).agrees


def test_a_binomial_coefficient_in_floats():
    for n, k in product((R(-3), R(-1, 2), R(0), R(1, 2), R(4)), (R(-2), R(-1, 2), R(0), R(3, 2), R(2), R(6))):
        if (value := sp.binomial(n, k)).is_finite:
            assert FUNCTIONS[sp.binomial].floats(np, float(n), float(k)) == pytest.approx(float(value)), (
                n,
                k,
            )


@pytest.mark.parametrize("kind", [sp.coth, sp.acosh, sp.Ci, sp.asech])
def test_a_term_outside_its_domain_does_not_cancel(kind):
    term = kind(el.rv("K", el.DiscreteUniform(0, 3)))
    with pytest.raises(el.Undefined):
        el.exact(el.E(term - term))
