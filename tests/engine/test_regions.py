"""Piecewise polynomials over regions: known values, the plain twin, and the general engine."""

from dataclasses import replace
from itertools import combinations, pairwise
from math import comb, factorial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import (
    And,
    Eq,
    Max,
    Min,
    Ne,
    Not,
    Or,
    Piecewise,
    Rational,
    Symbol,
    Tuple,
    ceiling,
    exp,
    floor,
    log,
    sign,
)

from exactlearn import Bernoulli, Beta, Density, E, Exponential, Gamma, P, TooLarge, Uniform, derive, rv
from exactlearn.engine import search
from exactlearn.engine.rules.regions.plain import integral_by_elimination
from exactlearn.engine.rules.regions.problem import Problem
from exactlearn.engine.rules.regions.rule import OverRegions
from exactlearn.engine.rules.regions.solving import integral_by_cells
from exactlearn.model.branching import Choice, Indicator, Maximum, Minimum
from exactlearn.model.context import Context

t, HALF = Symbol("t", real=True), Rational(1, 2)
U = [rv(f"U{i}", Uniform(0, 1)) for i in range(30)]
X, Y, Z = (rv(name, Uniform(0, 1)) for name in "XYZ")
A, B, C = (rv(name, Exponential(rate=rate)) for name, rate in zip("ABC", (1, 2, 3), strict=True))


def ranked(values, rank):
    return Minimum(*(Maximum(*some) for some in combinations(values, rank)))


def deviation(n):
    order = [ranked(U[:n], i + 1) for i in range(n)]
    return Maximum(
        *(gap for i, u in enumerate(order) for gap in (Rational(i + 1, n) - u, u - Rational(i, n)))
    )


def nearest_neighbour_errs(n):
    labels = Tuple(*(rv(f"L{i}", Bernoulli(U[i])) for i in range(n)))
    return Ne(Choice.assemble(Tuple(*(abs(X - u) for u in U[:n])), labels), rv("L", Bernoulli(X)))


def irwin_hall(n, x):
    return sum((-1) ** k * comb(n, k) * Max(x - k, 0) ** n for k in range(n + 1)) / factorial(n)


def attempt(question):
    return OverRegions.attempt(question, search.Search(Context()))


KNOWN = {
    "quotient": (P(Rational(1, 3) > X / (X + Y)), Rational(1, 4)),
    "broken stick": (P((Min(X, Y) < HALF) & (Max(X, Y) > HALF) & (abs(X - Y) < HALF)), Rational(1, 4)),
    "longest piece": (E(Max(Min(X, Y), abs(X - Y), 1 - Max(X, Y))), Rational(11, 18)),
    "meeting": (P(abs(X - Y) < Rational(1, 4)), Rational(7, 16)),
    "sum": (P(sum(U[:8]) < 3), irwin_hall(8, 3)),
    "median": (E(ranked(U[:4], 2) ** 2), Rational(1, 5)),
    "zigzag": (
        P(And(*(u < v if i % 2 else u > v for i, (u, v) in enumerate(pairwise(U[:6]))))),
        Rational(61, 720),
    ),
    "squares": (P((X - Z) ** 2 < (Y - Z) ** 2), HALF),
    "neighbour": (P(nearest_neighbour_errs(2)), Rational(17, 40)),
    "deviation": (E(deviation(3)), Rational(293, 648)),
    "floor": (E(floor(X + Y + Z) ** 2), Rational(4, 3)),
    "remainder": (E((X - Y) % 1), HALF),
    "race": (P(A + B < C), Rational(1, 4) * Rational(2, 5)),
    "last arrival": (E(Max(A, B, C)), Rational(73, 60)),
    "mixed": (P(A < X), exp(-1)),
    "moving ends": (P(rv("V", Uniform(X, X + 1)) < 2 * Y), HALF),
    "held end": (P(rv("V", Uniform(0, X)) + rv("W", Uniform(0, X)) > HALF), Rational(9, 8) - log(2)),
    "coefficient": (E(Piecewise((t, X < 2 * Y), (X, True))), 3 * t / 4 + Rational(1, 6)),
    "tie": (E(Indicator(Eq(Max(X, Y), X)) * X), Rational(1, 3)),
}


@pytest.mark.parametrize("name", KNOWN)
def test_known_values(name):
    question, value = KNOWN[name]
    derivation = derive(question)
    assert (derivation.value - value).expand() == 0
    assert derivation.verify()
    assert derivation.latex()


def test_larger_problems():
    assert derive(E(deviation(4))).value == Rational(813, 2048)
    assert derive(E(ranked(U[:6], 3))).value == Rational(3, 7)
    assert derive(P(sum(U[:12]) < 5)).value == irwin_hall(12, 5)


def test_a_parameter_gives_a_table_that_is_right_at_its_joints():
    derivation = derive(P(sum(U[:4]) < t))
    assert derivation.verify()
    for point in (Rational(k, 2) for k in range(-1, 10)):
        assert derivation.value.subs(t, point) == irwin_hall(4, point)


@pytest.mark.parametrize(
    "question",
    [
        P(X**2 + Y**2 < 1),
        E(Max(X, Y) / (X + Y)),
        E(exp(A) * Indicator(A > B)),
        E(floor(A + B)),
        E(Piecewise((1 / t, t < X + Y), (0, True))),
    ],
    ids=str,
)
def test_other_kinds_are_left_to_other_rules(question):
    assert attempt(question) is None


@pytest.mark.parametrize(
    ("question", "values"),
    [
        (P(t * X < t * Y), (HALF, 0, HALF)),
        (P((X < Y) | (t >= 0)), (HALF, 1, 1)),
        (P((X < Y) | (t > 0)), (HALF, HALF, 1)),
        (P(Eq(Max(X, X + t), X) & (X < Y)), (HALF, HALF, 0)),
        (P(t**2 * (X - Y) >= 0), (HALF, 1, HALF)),
    ],
    ids=str,
)
def test_a_jump_in_the_parameter_has_its_own_value(question, values):
    derivation = derive(question)
    assert tuple(derivation.value.subs(t, point) for point in (-1, 0, 1)) == values
    assert derivation.verify()


def test_too_much_work_is_refused():
    with pytest.raises(TooLarge, match="fewer variables"):
        attempt(P(sum(U) < 14))


def test_a_wrong_step_is_rejected():
    step = attempt(E(abs(X - Y)))
    assert step.rule.check(step, Context())
    assert not step.rule.check(replace(step, right=HALF), Context())
    assert not step.rule.check(replace(step, left=E(abs(X - 2 * Y))), Context())


LAWS = [
    Uniform(0, 1),
    Uniform(-1, 2),
    Beta(2, 1),
    Density(t, abs(t), (-1, 1)),
    Exponential(rate=1),
    Gamma(2, rate=2),
]


@st.composite
def questions(draw):
    count, shifts = draw(st.sampled_from([(2, (0, 1, -HALF, t)), (3, (0, -HALF))]))
    first = draw(st.sampled_from(LAWS))
    variables = [rv(f"V{i}", draw(st.sampled_from([first, first, *LAWS]))) for i in range(count)]

    def line():
        slopes = [draw(st.sampled_from([1, -1, 2])), *(draw(st.integers(-1, 1)) for _ in variables[1:])]
        terms = zip(slopes, draw(st.permutations(variables)), strict=True)
        return sum(a * v for a, v in terms) + draw(st.sampled_from(shifts))

    def event():
        ways = [
            lambda: line() < 0,
            lambda: Maximum(variables[0], variables[0] + shifts[-1]) <= Maximum(*variables),
            lambda: Or(line() > 0, Not(And(line() < 0, line() >= 1))),
            lambda: Minimum(*variables) <= HALF,
            lambda: Maximum(*variables) < sum(variables) / 2 + HALF,
            lambda: line() / line() > 0,
        ]
        return draw(st.sampled_from(ways))()

    ways = [
        lambda: abs(line()),
        lambda: Maximum(*variables) * variables[0],
        lambda: Minimum(*variables) + sign(line()),
        lambda: Choice.assemble(Tuple(*map(abs, variables)), Tuple(*(v**2 for v in variables))),
        lambda: ceiling(Minimum(2 * abs(variables[0]), Rational(2))) * variables[1],
    ]
    return E(Indicator(event()) * draw(st.sampled_from(ways))())


@settings(max_examples=40, derandomize=True, deadline=None)
@given(questions())
def test_the_plain_twin_agrees(question):
    problem = Problem.of(question)
    assert integral_by_cells(problem).value == integral_by_elimination(problem)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(st.sampled_from(LAWS[:3]), st.sampled_from(LAWS), st.integers(1, 3), st.integers(-1, 1))
def test_the_general_engine_agrees(one, other, slope, shift):
    v, w = rv("V", one), rv("W", other)
    question = E(Indicator(v < slope * w + shift) * Max(v, w))
    fast = attempt(question).right
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            search, "WITH_PARTS_KNOWN", [r for r in search.WITH_PARTS_KNOWN if r is not OverRegions]
        )
        assert (derive(question).value - fast).expand() == 0
