"""The ways to a mean that never hold the law give what the law gives."""

from itertools import combinations_with_replacement, product
from math import comb, factorial, prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Eq, Lambda, Max, Min, Piecewise, Symbol, Tuple
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Indicator, P, Sample, derive, exact, rv
from exactlearn.engine.finite import meet_in_the_middle, recurrence
from exactlearn.engine.finite.columns import column_of
from exactlearn.engine.finite.meet_in_the_middle import PiecewiseLinear
from exactlearn.engine.finite.table import Table
from exactlearn.model.branching import Cases, Choice, Maximum, Minimum
from exactlearn.model.scope import substitute

x, a, b, c = (Symbol(name, real=True) for name in "xabc")
VALUES = st.sampled_from([0, 1, 1, -2, R(1, 2), R(-7, 3), 31, 127, 10**4, 10**13]).map(R)
WEIGHTS = st.lists(st.sampled_from([1, 2, 5, 10**20]), min_size=1, max_size=5)
KINKED = [
    Choice.make(Tuple(a, b, c + 1), Tuple(R(1, 3), -120, 127)),
    Choice.make(Tuple(abs(a), b, 1), Tuple(b, 2 * c, 0)),
    Maximum(abs(a - R(1, 7)), abs(b - c), R(2)) - 3 * Minimum(a, b / 5) - abs(c) / 2,
    Indicator(((a > b) | Eq(b, c)) & ~((a >= 1) & (c < 2))) * R(-2, 3),
    Cases([(a, a < b), (R(5), Maximum(b, c) >= 1), (-c, R(1) > 0)]),
]


def law(weights, values):
    return el.Finite(
        [(value, R(weight, sum(weights))) for weight, value in zip(weights, values, strict=False)]
    )


@settings(max_examples=40)
@given(WEIGHTS, st.lists(VALUES, min_size=15, max_size=15), st.sampled_from(KINKED), st.integers(1, 3))
def test_halves_agree_with_enumeration(weights, values, expr, n):
    sums = {leaf: values[5 * i :][: len(weights)] for i, leaf in enumerate((a, b, c))}
    masses, expected = [R(weight, sum(weights)) for weight in weights], 0
    for draws in combinations_with_replacement(range(len(weights)), n):
        orders = factorial(n) // prod(factorial(draws.count(i)) for i in set(draws))
        value = substitute(expr, {leaf: sum(mine[i] for i in draws) for leaf, mine in sums.items()})
        expected += orders * prod(masses[i] for i in draws) * value
    columns = {leaf: column_of(mine) for leaf, mine in sums.items()}
    function = PiecewiseLinear(expr, columns, len(weights), n)
    if function.forms:
        assert meet_in_the_middle.Halves(function, Table.weighted(masses), n).mean() == expected


@pytest.mark.parametrize("weight", [5, 10**20])
def test_erm_by_halves_agrees_with_its_law(monkeypatch, weight):
    X, Y = rv("X Y", law([weight, 1, 3, 3, 2, 6], product(range(3), range(2))))
    task = el.Task(X, Y, el.zero_one)
    risk = task.risk(task.erm([Lambda(x, Indicator(x >= k)) for k in range(4)], Sample((X, Y), 14)))
    expected = sum(value * mass for value, mass in exact(el.Law(risk)).table())
    monkeypatch.setattr(meet_in_the_middle, "_BLOCK", 50)
    monkeypatch.setattr(meet_in_the_middle, "_ONE_THREAD", 50)
    monkeypatch.setattr("exactlearn.engine.finite.convolution.ExponentLattice.expanded", None)
    assert exact(E(risk)) == expected


@settings(max_examples=40)
@given(
    WEIGHTS,
    st.lists(st.sampled_from([0, 1, 2, -1, R(1, 2), 3]), min_size=5, max_size=5),
    st.sampled_from([abs, lambda t: Indicator(t >= 1), lambda t: Max(t, -1) ** 2, lambda t: Min(t, 40)]),
    st.integers(2, 6),
    st.integers(0, 4),
)
def test_the_recurrence_agrees_with_convolution(weights, values, function, n, m):
    X = rv("X", law(weights, values))
    masses = {R(0): 1}
    for sign in [1] * n + [-1] * m:
        earlier, masses = masses, {}
        for (total, mass), (value, share) in product(earlier.items(), X.source.law.table()):
            masses[total + sign * value] = masses.get(total + sign * value, 0) + mass * share
    total = Sample(X, n).sum(X) - (Sample(X, m, name="T").sum(X) if m else 0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(recurrence, "_FEWEST_BITS", 0)
        assert exact(E(function(total))) == sum(function(t) * mass for t, mass in masses.items())


def test_a_long_tail_does_not_hold_the_law(monkeypatch):
    monkeypatch.setattr("exactlearn.engine.finite.convolution.ExponentLattice.expanded", None)
    X = rv("X", el.Bernoulli("1/3"))
    expected = R(sum(comb(1500, k) * 2 ** (1500 - k) for k in range(520, 1501)), 3**1500)
    assert exact(P(Sample(X, 1500).sum(X) >= 520)) == expected


@pytest.mark.parametrize("absolute", [False, True])
@pytest.mark.parametrize("count", [1, 5])
def test_complexity_on_many_listed_points(absolute, count):
    functions = [Lambda(x, Piecewise((R(j, 2), x < j + 2), (x % 3 - j, True))) for j in range(count)]
    rows = [[int(2 * f(i)) for i in range(9)] for f in functions]
    sums = ([sum(map(prod, zip(s, row, strict=True))) for row in rows] for s in product((-1, 1), repeat=9))
    expected = R(sum(max(map(abs, each) if absolute else each) for each in sums), 2 * 9 * 2**9)
    derivation = derive(el.RademacherComplexity(functions, range(9), absolute))
    assert derivation.value == expected and derivation.verify() and "sigma" in derivation.latex()


def test_a_walk_whose_steps_are_laws_of_the_last_position():
    X = rv("X0", el.Dirac(0))
    for i in range(1, 13):
        X = rv(f"X{i}", el.Finite({X - 1: "1/3", X + 1: "2/3"}))
    assert exact(P(X > 2)) == R(sum(comb(12, k) * 2**k for k in range(8, 13)), 3**12)


def test_a_long_dictionary_gives_what_its_entries_give_one_by_one(monkeypatch):
    X, Y = rv("X Y", law([5, 1, 3, 3], product(range(2), range(2))))
    task, rows = el.Task(X, Y, el.absolute), [(0, 1), (R(1, 2), 0), (2, 1), (2, 1)]
    entries = [R(1, 3), *(Lambda(x, Indicator(x >= R(k, 2)) / (1 + k % 2)) for k in range(5, -2, -1))]

    def answers():
        learnt = task.erm(entries, Sample((X, Y), 2))
        oracles = task.oracle_risk(entries), E(task.oracle_risk(entries, given=X))
        queries = *oracles, E(learnt(R(3, 2))), task.erm(entries, rows)(R(3, 2))
        return list(map(exact, [*queries, E(el.Deviation(entries, Sample(X, 2)))]))

    expected = answers()
    monkeypatch.setattr("exactlearn.learning.dictionary_pruning._FEW_ENTRIES", 0)
    monkeypatch.setattr("exactlearn.learning.dictionary_pruning._AT_ONCE", 10)
    assert answers() == expected
    monkeypatch.setattr("exactlearn.learning.dictionary_pruning._MOST_PRODUCTS", 0)
    assert answers() == expected


def test_a_predictor_may_be_a_table_of_values():
    tables = [{0: 1, 1: "1/2"}, {0: -1, 1: 1}]
    assert exact(el.RademacherComplexity(tables, [0, 1])) == R(3 + 1 + 4 + 0, 2 * 4 * 2)
    assert el.Dictionary([{(0, 1): 5, (1, 0): 7}])[1](1, 0) == 7
    with pytest.raises(el.Undefined):
        exact(el.RademacherComplexity(tables, [0, 1, 2]))
    with pytest.raises(el.InvalidModel, match="one length"):
        el.Dictionary([{0: 1, (0, 1): 2}])
