"""Outcomes outside a loss's domain, and symbols that a predictor leaves unbound."""

import pytest
from sympy import (
    Eq,
    FiniteSet,
    Interval,
    Lambda,
    Piecewise,
    Rational,
    S,
    Sum,
    Symbol,
    exp,
    sign,
    sqrt,
    symbols,
)

import exactlearn as el
from exactlearn import E, Indicator, Law, Sample, exact, hinge, log_loss, rv

x, y, a, c, t = symbols("x y a c t", real=True)
k, n = symbols("k n", integer=True, positive=True)
X, Y = rv("X Y", el.Finite({(0, 0): 0.4, (0, 1): 0.1, (1, 0): 0.2, (1, 1): 0.3}))
U, Z = rv("U", el.Uniform(0, 1)), rv("Z", el.Normal(0, variance=1))
D, T = rv("D", el.DiscreteUniform(1, 6)), rv("T", el.Exponential(rate=1))
COIN, ROWS, F = el.Bernoulli("1/4"), [(0, 0), (1, 1)], el.Dictionary([0, Lambda(x, x)])
MARGIN, TASK = el.Task(X, 2 * Y - 1, hinge), el.Task(X, Y, el.squared)
BY_CASES = Lambda((a, y), Piecewise((a**2, Eq(y, 1)), ((a - 1) ** 2, Eq(y, 2))))


@pytest.mark.parametrize(
    "ask",
    [
        lambda: el.BayesActions(COIN, hinge),
        lambda: el.BayesActions(COIN, Lambda((a, y), a**2 + 2 * hinge(a, y))),
        lambda: el.BayesActions(COIN, BY_CASES),
        lambda: el.BayesActions(el.Poisson(1), hinge, over=S.Integers),
        lambda: el.BayesActions(el.Rademacher(), log_loss),
        lambda: el.BayesActions(Law(Y, given=X), hinge),
        lambda: el.BayesActions(el.Mixture([(0.5, el.Dirac(1)), (0.5, el.Uniform(0, 1))]), hinge),
        lambda: el.PosteriorRisk(el.Beta(1, 1), log_loss, 0.5),
        lambda: el.Task(X, 1 - Y, hinge),
        lambda: el.Task(X, X + Y, log_loss),
        lambda: el.Task(U, Indicator(U > 0.5), hinge),
        lambda: el.Task(U, Z, hinge),
        lambda: el.Task(U, rv("W", el.Dirac(Y)), hinge),
        lambda: el.Task(None, rv("W", el.DiscreteUniform(1, 10**9)), hinge),
        lambda: MARGIN.empirical_risk(1, ROWS),
        lambda: MARGIN.erm(el.Thresholds(), ROWS),
        lambda: MARGIN.gibbs(F, ROWS, 1),
        lambda: el.RademacherComplexity(MARGIN.loss_class(el.Thresholds()), ROWS),
        lambda: el.DecisionProblem([0, 1], [-1, 1], hinge),
        lambda: el.DecisionProblem(Interval(-1, 1), [-1, 1], hinge),
    ],
)
def test_outcomes_outside_the_loss(ask):
    with pytest.raises(el.InvalidModel, match="is for the outcomes"):
        ask()


@pytest.mark.parametrize(
    "ask",
    [
        lambda: E(hinge(1, Y)),
        lambda: el.RademacherComplexity(MARGIN.loss_class(F), ROWS),
        lambda: E(el.Deviation(MARGIN.loss_class(F), Sample((X, Y), 2))),
        lambda: el.MassartBound([Lambda(x, sqrt(x)), 0], [-1, 2]),
        lambda: el.Growth([{0: 1}, 0], [0, 1]),
        lambda: el.Task(X, Y, log_loss).gibbs_weights([2, 0.5], ROWS, 1),
        lambda: el.DecisionProblem([0, 1], [2, 0.5], log_loss).pure_risks(),
    ],
)
def test_a_function_outside_its_domain_has_no_value(ask):
    with pytest.raises(el.Undefined):
        exact(ask())


def test_only_outcomes_that_can_happen_count():
    assert exact(el.BayesActions(Law(D - 2, given=Eq(D, 1) | Eq(D, 3)), hinge)) == Interval(-1, 1)
    assert exact(el.BayesActions(Law(D - 1, given=D < 3), log_loss)) == FiniteSet(Rational(1, 2))
    assert exact(E(hinge(0.5, D), given=Eq(D, 1))) == Rational(1, 2)
    assert exact(el.Task(U, sign(Z), hinge).risk(Lambda(x, x))) == 1


@pytest.mark.parametrize(
    "ask",
    [
        lambda: TASK.oracle_risk(el.Dictionary([x, x**2])),
        lambda: TASK.erm([x, 1 - x], ROWS),
        lambda: TASK.risk(el.Dictionary([x, 1 - x]).aggregate([0.5, 0.25])),
        lambda: TASK.risk(Lambda(Symbol("x"), x)),  # two symbols of one name
        lambda: TASK.oracles([X, 1 - X]),
        lambda: TASK.oracles([Lambda(t, 2 * t), t**2]),
        lambda: el.Task(T, Y, el.squared).oracles([t, 2 * t]),
        lambda: el.Deviation([X, 0], Sample(X, 2)),
        lambda: el.RademacherComplexity([x, x**2], [1, 2]),
        lambda: el.VCDimension([Indicator(x > 0), 0]),
        lambda: el.DecisionProblem([0, 1], S.Reals, el.squared, [COIN, COIN]).risk(x / 2, 0),
    ],
)
def test_a_feature_that_is_left_unbound(ask):
    with pytest.raises(el.InvalidModel, match="is not an argument"):
        ask()


def test_a_parameter_stays_one():
    assert exact(TASK.oracle_risk([c, Lambda(x, c * x)])).subs(c, 1) == Rational(3, 10)
    assert exact(el.Task(None, Y, el.squared).oracle_risk([x, 1 - x])).subs(x, 1) == Rational(2, 5)
    assert exact(el.Task(X, rv("W", el.Bernoulli(x)), el.squared).risk(x)).expand() == x - x**2


def test_no_argument_captures_a_parameter():
    weighted = el.Task(X, Y, Lambda((a, t), y * (a - t) ** 2)).loss_class(el.Thresholds())
    assert exact(el.RademacherComplexity(weighted, [(1, 1)], absolute=True)) == abs(y)
    assert x in el.Task(U, Indicator(x <= U), el.zero_one).erm(el.Thresholds(), Sample(U, 1)).free_symbols
    assert exact(el.Least(n, n > 2).subs(n, 5)) == 3
    assert exact(el.Least(n, n > a).subs(a, n)) == n + 1


def test_a_sum_over_the_draws():
    left_out = TASK.leave_one_out(lambda data: Sum(data.draw(k)[1], (k, 1, 2)) / 2, TASK.sample(3))
    assert exact(E(left_out)) == Rational(2, 5) * Rational(3, 5) * (1 + Rational(1, 2))
    total = Sum(Sample(rv("B", el.Bernoulli("1/2")), 3).draw(k), (k, 1, 3))
    assert exact(el.Hoeffding(total >= 3)) == exp(-2 * Rational(3, 2) ** 2 / 3)
