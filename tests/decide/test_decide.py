import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import (
    ITE,
    Abs,
    Add,
    And,
    Contains,
    Eq,
    Equivalent,
    Expr,
    FiniteSet,
    Function,
    Ge,
    Gt,
    I,
    Implies,
    Integer,
    Interval,
    Max,
    Min,
    Mul,
    Ne,
    Not,
    Or,
    Piecewise,
    Rational,
    S,
    Sum,
    Symbol,
    Tuple,
    Xor,
    acos,
    cos,
    exp,
    floor,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)
from sympy import sign as signum

from exactlearn.decide import find_point, resolve, satisfiable, sign, truth

p, q, x, y = symbols("p q x y")
n = Symbol("n", integer=True, positive=True)
UNIT = [p >= 0, p <= 1]
HALF = S.Half


class Sealed(Expr):
    is_commutative = True

    def doit(self, **hints):
        raise AssertionError("an opaque node was evaluated")


sealed = Sealed(Tuple(Abs(p - 1)))


@pytest.mark.parametrize(
    ("constant", "expected"),
    [
        (Rational(-1, 3), -1),
        (oo, 1),
        (log(6) - log(2) - log(3), 0),
        (sqrt(2) + sqrt(3) - sqrt(5 + 2 * sqrt(6)), 0),
        (sqrt(2) + sqrt(3) - sqrt(5 + 2 * sqrt(6)) + Rational(1, 10**400), 1),
        (cos(pi / 7) - cos(2 * pi / 7) + cos(3 * pi / 7) - HALF, 0),
        (exp(pi * sqrt(163)) - 262537412640768744, -1),
        (sqrt(10**2000 + 1) - 10**1000, 1),
        (1 / (log(6) - log(2) - log(3)), None),
        *[(other, None) for other in (x, I, S.NaN, acos(2), sealed)],
    ],
    ids=lambda _: "",
)
def test_sign(constant, expected):
    assert sign(constant) == expected


@pytest.mark.parametrize(
    ("claim", "assuming", "expected"),
    [
        (p * (1 - p) <= Rational(1, 4), UNIT, True),
        (p * (1 - p) < Rational(1, 4), UNIT, None),
        (p**2 > p, UNIT, False),
        (p > 0, UNIT, None),
        (p + q > 0, [p > 0, q >= 0], True),
        (Ne(x**2, 2), [], None),
        (n**2 >= n, [], True),
        (Eq(n**2, 2), [], False),
        (n >= 3, [n > 2], True),
        (Symbol("k", odd=True) ** 2 >= 1, [], True),
        (1 / x > 0, [x >= 0], True),
        (Ne(x, 0), [Or(Eq(x, 0), 1 / x > 0)], None),
        (Piecewise((1 / x, x > 0), (-1, True)) > 0, [x >= 0], None),
        (sqrt(x) <= (1 + x) / 2, [], True),
        (Ge(sqrt(-1 - x**2), 0, evaluate=False), [], None),
        (Ge(acos(2) ** 2, 0, evaluate=False), [], None),
        (exp(x) >= 1 + x, [], True),
        (exp(x) <= 1 + x + x**2, [], None),
        (log(p) <= 0, UNIT, True),
        (exp(x) < exp(y), [x < y], True),
        ((1 - p) ** n <= 1, UNIT, True),
        (x > 3, [x > pi], True),
        (Max(x, y) >= (x + y) / 2, [], True),
        (floor(x) > x - 1, [], True),
        (x < oo, [], True),
        (sealed < oo, [], None),
        (sealed**2 >= 0, [], True),
        (Function("f", positive=True)(x) + p > 0, UNIT, True),
        (Sum(1 / n, (n, 1, oo)) + x > x, [], None),
        (Contains(p**2, Interval(0, 1), evaluate=False), UNIT, True),
        (Contains(p, Interval.open(0, 1), evaluate=False), UNIT, None),
        (Contains(p, FiniteSet(0, 1), evaluate=False), [Eq(p**2, p)], True),
        (Contains(n - 1, S.Naturals0, evaluate=False), [], True),
        (Contains(n / 2, S.Integers, evaluate=False), [], None),
    ],
    ids=str,
)
def test_truth(claim, assuming, expected):
    assert truth(claim, assuming) is expected


def test_points():
    assert find_point([*UNIT, Eq(p + q, 1), n > 2]) == {p: HALF, q: HALF, n: 3}
    assert find_point([Eq(x**2, 2), x < 0]) == {x: -sqrt(2)}
    assert find_point([Eq(x**2 + y**2, 1), Eq(x, y), y > 0]) == {x: sqrt(2) / 2, y: sqrt(2) / 2}
    assert satisfiable([]) is True
    for impossible in [p > 1, p < 1], [n > 1, n < 2], [x**2 < 0], [S.false], [exp(x) < 0]:
        assert satisfiable(impossible) is False and find_point(impossible) is None
    # The solver's model of exp is loose, and must not be taken for a point.
    assert satisfiable([exp(x) < x + 2, x > 5]) is not True


def test_usual_conditions_need_no_solver():
    script = (
        "import sys, sympy; from exactlearn.decide import satisfiable, resolve;"
        "p, q, r = sympy.symbols('p q r');"
        "assert satisfiable([p > 0, q > 0, r > 0, sympy.Eq(p + q + r, 1)]);"
        "resolve(abs(p - 1) + abs(7 * p - 1), [p > 0, p < 1]); assert 'z3' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_threads():
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda k: truth(x**2 + k**2 >= 2 * k * x), range(1, 9)))


@pytest.mark.parametrize(
    ("written", "resolved"),
    [
        (Abs(p - 1), 1 - p),
        (Abs(p - HALF), Abs(p - HALF)),
        (Abs(Abs(p - 2) - 1), 1 - p),
        (signum(p + 1) + signum(p), 1 + signum(p)),
        (Max(p, p**2, q) + Min(p, 2), Max(p, q) + p),
        (Piecewise((1, p > 2), (2, p < HALF), (3, p >= HALF)), Piecewise((2, p < HALF), (3, True))),
        (Abs(exp(-p)), exp(-p)),
        (sealed + Abs(p), sealed + p),
        (Sum(Abs(p - 1), (p, 0, n)), Sum(Abs(p - 1), (p, 0, n))),
    ],
    ids=str,
)
def test_resolve(written, resolved):
    assert resolve(written, UNIT) == resolved


def combined(parts, *builders):
    return st.builds(lambda build, a, b: build(a, b), st.sampled_from(builders), parts, parts)


r, k = Symbol("r", real=True), Symbol("k", integer=True)
TERM_BUILDERS = (
    *(Add, Mul, Max, Min, lambda a, b: Abs(a - b), lambda a, b: signum(a) - b, lambda a, b: floor(a) + b),
    *(lambda a, b: a / (1 + b**2), lambda a, b: Piecewise((a, r > k), (b, True))),
)
terms = st.recursive(
    st.sampled_from([r, k, -r, 1 - k, Integer(1), -HALF]), lambda t: combined(t, *TERM_BUILDERS), max_leaves=3
)
claims = st.recursive(
    combined(terms, Gt, Ge, Eq, Ne),
    lambda c: combined(c, And, Or, Xor, Implies, Equivalent, lambda a, b: ITE(r > 0, a, Not(b))),
    max_leaves=2,
)
GRID = [{r: Rational(a, 2), k: Integer(b)} for a, b in product(range(-3, 4), range(-1, 3))]


@settings(max_examples=60)
@given(claims, claims, terms)
def test_answers_agree_with_a_grid(claim, condition, term):
    inside = [point for point in GRID if condition.xreplace(point)]
    verdict, resolved = truth(claim, [condition]), resolve(term, [condition])
    for point in inside:
        assert verdict in (None, bool(claim.xreplace(point)))
        assert resolved.xreplace(point) == term.xreplace(point)
    if inside:
        assert condition.xreplace(find_point([condition]))


def test_cases_whose_values_are_sets_are_not_taken_for_numbers():
    t = Symbol("t", real=True)
    one, other = (Piecewise((S.Reals, t > 0), (FiniteSet(k * t), True)) for k in (1, 2))
    assert truth(Eq(one, other, evaluate=False)) is not True
