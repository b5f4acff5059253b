"""The index of a sum, product, integral or limit stays inside it."""

import pytest
from sympy import (
    Derivative,
    Eq,
    Integral,
    Limit,
    Max,
    Product,
    Subs,
    Sum,
    Symbol,
    diff,
    exp,
    log,
    oo,
    symbols,
)
from sympy import E as e
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Indicator, Law, P, Sample, Var, derive, exact, prove, rv

x, p = symbols("x p", real=True)
n, k = symbols("n k", integer=True, positive=True)
U, T, Z = rv("U", el.Uniform(0, 1)), rv("T", el.Exponential(rate=1)), rv("Z", el.Normal(0, std=1))
K, D, B = rv("K", el.Poisson(2)), rv("D", el.DiscreteUniform(1, 6)), rv("B", el.Bernoulli(p))


def counted(variable):
    return Sum(Indicator(variable >= k), (k, 1, oo))


def measured(variable):
    return Integral(Indicator(variable > x), (x, 0, oo))


@pytest.mark.parametrize(
    ("query", "value"),
    [
        (E(counted(K)), 2),
        (E(counted(D)), R(7, 2)),
        (Law(counted(K)), el.Poisson(2)),
        (E(Sample(K, n).mean(counted(K))), 2),
        (E(rv("Y", el.Poisson(counted(K)))), 2),
        (Var(measured(T)), 1),
        (P(measured(T) > 1), exp(-1)),
        (E(U, given=measured(U) > R(1, 2)), R(3, 4)),
        (E(Sum(k, (k, 1, K))), 4),
        (E(Product(1 + 1 / k, (k, 1, K))), 3),
        (E(Integral(Max(U, x), (x, 0, 1))), R(2, 3)),
        (E(x * Integral(x * U, (x, 0, 1))), x / 4),
        (E(Integral(exp(-x * T), (x, 0, 1))), log(2)),
        (E(Limit((1 + U / x) ** x, x, oo)), e - 1),
        (E(Limit(Indicator(1 / x < U), x, oo)), 1),
        (Integral(E(U, given=x < U), (x, 0, 1)) + x, x + R(3, 4)),
        (Integral(E(B), (p, 0, 1)), R(1, 2)),
        (Limit(P(rv("X", el.Binomial(n, 3 / n)) == 0), n, oo), exp(-3)),
        (Limit(E(U, given=x < U), x, 1), 1),
        (Sum(E(Sample(Z, k).variance(Z, ddof=1)), (k, 2, n)), n - 1),
        (Sum(P(k <= D), (k, 0, oo)), R(9, 2)),
        (Sum(E((D % 2) ** k), (k, 1, n)), n / 2),
        (E(Sum(k * x, (k, 1, D))).subs(x, k), 28 * k / 3),
        (Sum(E(D * n) * k, (k, 1, 3)).subs(n, k), 21 * k),
        (E(Sum((D % 2) ** k, (k, 0, 2 * (D % 2)))), 2),
    ],
    ids=str,
)
def test_values(query, value):
    steps = derive(query)
    assert steps.value == value and not steps.conditions and steps.verify()


def test_an_assumption_does_not_reach_an_index_of_the_same_name():
    assert exact(Integral(P(x < T), (x, 0, oo)), assuming=x < 0) == 1
    assert exact(Sum(P(k <= D), (k, 1, oo)), assuming=k > 7) == R(7, 2)


def test_each_term_must_exist():
    (condition,) = derive(Sum(E(rv("X", el.Bernoulli(k / 3))), (k, 1, n))).conditions
    assert condition.subs(n, 3) and not condition.subs(n, 4)
    for query in (Integral(E(B), (p, 0, 2)), Sum(E(Sample(Z, k).variance(Z, ddof=1)), (k, 1, n))):
        with pytest.raises(el.ExactLearnError, match="narrow its range"):
            exact(query)


def test_a_limit_needs_a_model_near_its_point():
    for query in (Limit(E(B), p, 2), Limit(E(U, given=x < U), x, oo), Limit(E(B), p, 0, "-")):
        with pytest.raises(el.Undefined, match="near that point"):
            exact(query)
    assert not prove(Limit(E(B), p, 0) + p >= 0)


def test_a_variable_that_changes_with_the_index_is_not_held_fixed():
    with pytest.raises(el.NoClosedForm, match="another variable"):
        exact(Var(Sum(rv("X", el.Poisson(k)), (k, 1, n))))
    assert exact(Var(Sum(rv("X", el.Poisson(k)), (k, 1, 3)))) == 6


def test_a_parameter_is_not_captured():
    scaled = rv("Y", el.Dirac(Symbol("c", real=True) * U))
    assert exact(E(Integral(x * scaled**2, (x, 0, 1))).subs(Symbol("c", real=True), x)) == x**2 / 6


def test_claims():
    assert prove(measured(U) >= U) and not prove(counted(K) >= 1)


@pytest.mark.parametrize(
    ("query", "point", "value"),
    [
        (diff(E(exp(x * U)), x), 0, R(1, 2)),
        (diff(el.Uniform(0, 1).mgf(x), x, 2), 0, R(1, 3)),
        (diff(el.Poisson(2).mgf(x), x), 0, 2),
        (diff(P(rv("W", el.Exponential(rate=x)) + T > 1), x), 1, -exp(-1) / 2),
        (diff(E(abs(U - x)), x), 1, 1),
        (E(Derivative(Max(U, x), x)), R(1, 2), R(1, 2)),
        (diff(P(x >= U), x), 1, None),
        (diff(E(abs(D - x)), x), 2, None),
        (diff(E(exp(x * T)), x), 2, None),
    ],
    ids=str,
)
def test_a_derivative_where_the_formula_changes(query, point, value):
    general = derive(query)
    assert general.verify()
    assert all(condition.subs(x, point) for condition in general.conditions) == (value is not None)
    if value is None:
        with pytest.raises(el.Undefined):
            exact(query.subs(x, point))
    else:
        assert general.value.subs(x, point) == exact(query.subs(x, point)) == value
        assert exact(query, assuming=Eq(x, point)).subs(x, point) == value


def test_other_operations_on_a_symbol():
    assert prove(diff(E(exp(x * U)), x) > 0)
    assert exact(E(Subs(x**2, x, D))) == R(91, 6) and exact(E(Derivative(D**2, D))) == 7
    with pytest.raises(el.InvalidModel):
        exact(Subs(E(B), p, 2))


@pytest.mark.parametrize(
    "query",
    [
        Limit(P(x >= K**2), x, 0, "-"),
        Limit(Law(K**2).cdf(x), x, -oo),
        Limit(P(Eq(K**2, x)), x, 0, "-"),
    ],
    ids=str,
)
def test_a_root_in_a_branch_that_is_not_taken_narrows_nothing(query):
    assert exact(query) == 0
    assert derive(query.args[0]).conditions == ()


def test_a_derivative_is_not_denied_where_only_its_formula_fails():
    assert exact(Derivative(P(x >= K**2), x).subs(x, -1)) == 0


def test_a_limit_must_be_real_near_its_point():
    for query in (Limit(log(x), x, -oo), Limit(x * log(x) * E(U), x, 0, "-"), Limit(log(-x) / x, x, oo)):
        with pytest.raises(el.Undefined, match="not real"):
            exact(query)
    with pytest.raises(el.NoClosedForm, match="assumption"):
        exact(Limit(log(p * x), x, oo))
    assert exact(Limit(log(p * x), x, oo), assuming=p > 0) == oo
    assert exact(Limit((1 - x) * log(1 - x), x, 1)) == 0
