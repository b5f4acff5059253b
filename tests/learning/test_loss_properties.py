"""A loss is known by its properties, and a minimum is returned only if it is global."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from sympy import (
    Eq,
    FiniteSet,
    Heaviside,
    Interval,
    Lambda,
    Piecewise,
    Rational,
    S,
    exp,
    lambdify,
    log,
    sign,
    symbols,
    tan,
)

import exactlearn as el
from exactlearn import BayesActions, Task, exact, rv

a, y, p = symbols("a y p", real=True)
THIRD = Rational(1, 3)


def loss(body):
    return Lambda((a, y), body)


def signs(chance):
    return el.Finite({1: chance, -1: 1 - chance})


NUMBERS = [el.Binomial(3, THIRD), el.Poisson(Rational(5, 2)), el.Exponential(rate=2)]
BUILT_IN = {  # the loss, the same by hand, laws of the outcome, and the actions
    "squared": (el.squared, a**2 - 2 * a * y + y**2, NUMBERS, S.Reals),
    "absolute": (el.absolute, (y - a) * sign(y - a), NUMBERS, S.Reals),
    "pinball": (el.pinball(THIRD), (y - a) * (THIRD - Heaviside(a - y)), NUMBERS, S.Reals),
    "zero_one": (el.zero_one, Piecewise((0, Eq(a, y)), (1, True)), NUMBERS, S.Reals),
    "hinge": (el.hinge, Piecewise((1 - a * y, a * y < 1), (0, True)), [signs(THIRD), signs(p)], S.Reals),
    "log_loss": (
        el.log_loss,
        -y * log(a) - (1 - y) * log(1 - a),
        [el.Bernoulli(THIRD), el.Bernoulli(p)],
        Interval(0, 1),
    ),
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_multiples_and_spellings_have_the_same_actions(name):
    built_in, by_hand, laws, actions = BUILT_IN[name]
    scaled = loss(3 * built_in.expr + 2)
    for law in laws:
        best = exact(BayesActions(law, built_in, over=actions))
        for other in (scaled, loss(by_hand)):
            found = exact(BayesActions(law, other, over=actions))
            assert all(found.subs(p, Rational(k, 4)) == best.subs(p, Rational(k, 4)) for k in range(5))


@pytest.mark.parametrize("name", BUILT_IN)
def test_multiples_and_spellings_have_the_matching_risk(name):
    built_in, by_hand, laws, _ = BUILT_IN[name]
    X = rv("X", el.Uniform(0, 1))
    label = rv("Y", el.Bernoulli(X))
    models = [(X, 2 * label - 1 if name == "hinge" else label)]
    for feature, outcome in models + [(None, rv("Y", law)) for law in laws if not law.free_symbols]:
        least, scaled, same = (
            float(exact(Task(feature, outcome, each).bayes_risk()))
            for each in (built_in, loss(3 * built_in.expr + 2), loss(by_hand))
        )
        assert (scaled, same) == pytest.approx((3 * least + 2, least))


def test_neighbours_vote_under_any_all_or_nothing_loss():
    X, Y = rv("X", el.Uniform(0, 1)), rv("Y", el.Bernoulli(THIRD))
    task = Task(X, Y, loss(2 * el.zero_one.expr + 1))
    assert exact(task.nearest_neighbour([(0, 1), (1, 1), (2, 0)], k=3)(0)) == 1


def test_a_multiple_of_the_squared_loss_in_a_decision_problem():
    data = Lambda(p, el.Binomial(4, p))
    problem = el.DecisionProblem(Interval(0, 1), Interval(0, 1), loss(3 * el.squared.expr + 2), data)
    assert exact(problem.bayes_actions(el.Beta(1, 1), 1)) == FiniteSet(THIRD)
    assert exact(problem.bayes_risk(el.Beta(1, 1))) == 3 * Rational(1, 36) + 2


LOGISTIC, EXPONENTIAL = log(1 + exp(-a * y)), exp(-a * y)


@pytest.mark.parametrize("body", [LOGISTIC, EXPONENTIAL, 2 ** (-a * y), (1 + exp(a * y)) ** -2], ids=str)
def test_margin_losses_have_their_minimisers(body):
    general = exact(BayesActions(signs(p), loss(body)))
    cost = lambdify((a, y), body, "numpy")
    for chance in (THIRD, Rational(9, 10)):
        (best,) = exact(BayesActions(signs(chance), loss(body)))
        weights = np.array([float(chance), float(1 - chance)])
        twin = minimize_scalar(lambda at, w=weights: w @ cost(at, np.array([1.0, -1.0])), bounds=(-5, 5))
        assert float(best) == pytest.approx(twin.x, abs=1e-4)
        assert [float(at) for at in general.subs(p, chance)] == pytest.approx([float(best)])
    for chance in (0, 1):
        assert general.subs(p, chance) == exact(BayesActions(signs(chance), loss(body))) == S.EmptySet


def test_the_logistic_loss_predicts_the_log_odds():
    assert exact(BayesActions(signs(p), loss(LOGISTIC)), assuming=[p > 0, p < 1]) == {log(p / (1 - p))}
    assert exact(BayesActions(signs(Rational(9, 10)), loss(LOGISTIC), over=Interval(-1, 1))) == FiniteSet(1)
    X = rv("X", el.Uniform(0, 1))
    task = Task(X, 2 * rv("Y", el.Bernoulli(X)) - 1, loss(LOGISTIC))
    assert exact(task.bayes_predictor()(Rational(3, 4))) == log(3)
    assert exact(task.bayes_risk()) == S.Half  # the mean entropy of a coin with a uniform bias


def test_a_local_minimum_is_not_returned():
    cubic, coin = loss((a - y) ** 3 - 9 * a), el.Bernoulli(THIRD)
    assert exact(BayesActions(coin, cubic)) == S.EmptySet
    with pytest.raises(el.Undefined):
        exact(Task(None, rv("Y", coin), cubic).bayes_predictor().expr)
    assert exact(BayesActions(coin, loss(tan(a) + y), over=Interval(0, 3))) == S.EmptySet
