"""A symbolic answer, at any point of its conditions, is the answer to the same question in numbers."""

import inspect
from itertools import product

import pytest
from sympy import Interval, Lambda, Rational, S, Symbol, exp, oo

import exactlearn as el
from exactlearn import E, Sample, derive, exact, prove, rv

HALF = Rational(1, 2)
x = Symbol("x", real=True)
VALUES = {"p": [0, HALF, 1], "q": [0, HALF, 1], "a": [-1, 0, 1], "n": [1, 2], "t": [HALF, 1]}
SYMBOLS = {name: Symbol(name, real=True) for name in VALUES} | {"n": Symbol("n", integer=True, positive=True)}
B = rv("B", el.Bernoulli(HALF))
MEAN = el.Task(None, B, el.squared)


def pair(correlation):
    return el.MultivariateNormal([0, 0], [[1, correlation], [correlation, 1]])


def spread(a):
    return rv("W", el.Finite.uniform([0, a])) - a / 2


QUESTIONS = {
    "KL": lambda p, q: el.KL(el.Binomial(2, p), el.Binomial(2, q)),
    "KL of vectors": lambda a: el.KL(pair(a), pair(0)),
    "KL from vectors": lambda a: el.KL(pair(0), pair(a)),
    "Hoeffding": lambda a, t: el.Hoeffding(spread(a) >= t),
    "Bernstein": lambda a, t: el.Bernstein(spread(a) >= t),
    "Chernoff": lambda p, n, t: el.Chernoff(Sample(W := rv("W", el.Bernoulli(p)), n).mean(W) >= p + t),
    "Chernoff on a point": lambda n: el.Chernoff(rv("W", el.DiscreteUniform(1, n)) >= n + HALF),
    "Markov": lambda a: el.Markov(B + a >= 2),
    "Massart": lambda a: el.MassartBound([Lambda(x, a * x), Lambda(x, x)], [1, 2]),
    "McAllester": lambda q: el.McAllesterBound(0, el.KL(el.Bernoulli(HALF), el.Bernoulli(q)), 4, HALF),
    "PAC-Bayes": lambda q: el.PACBayesBound(0, el.KL(el.Bernoulli(HALF), el.Bernoulli(q)), 4, HALF),
    "growth": lambda a: el.Growth(el.Thresholds(), a),
    "leave one out": lambda n: E(MEAN.leave_one_out(MEAN.least_squares, MEAN.sample(n))),
    "Gibbs rate": lambda a: MEAN.gibbs_weights([0, 1], [0, 1, 1], a)[0],
    "Gibbs prior": lambda a, p: MEAN.gibbs_weights([0, 1], [0, 1, 1], 1, [a, p])[0],
    "Gibbs, infinite loss": lambda p: el.Task(None, B, el.log_loss).gibbs_weights([0, HALF], [0, 1], p)[0],
    "state": lambda a: el.DecisionProblem(Interval(0, 1), S.Reals, el.squared).risk(1, a),
}


@pytest.mark.parametrize("name", QUESTIONS)
def test_symbols_and_numbers_agree(name):
    ask = QUESTIONS[name]
    names = list(inspect.signature(ask).parameters)
    found = derive(ask(*map(SYMBOLS.get, names)))
    for values in product(*(map(S, VALUES[each]) for each in names)):
        point = dict(zip(map(SYMBOLS.get, names), values, strict=True))
        if all(condition.subs(point) for condition in found.conditions):
            assert float(found.value.subs(point)) == pytest.approx(float(exact(ask(*values)))), point
        else:
            with pytest.raises(el.InvalidModel):
                exact(ask(*values))


def test_a_claim_covers_the_points_where_a_formula_fails():
    q, a = SYMBOLS["q"], SYMBOLS["a"]
    assert prove(el.KL(el.Bernoulli(HALF), el.Bernoulli(q)) < oo).status != "proved"  # false at q = 0
    assert prove(el.Hoeffding(spread(a) >= 1) > 0).status != "proved"  # false at a = 0


def test_massart_counts_the_vectors_of_each_outcome():
    """The two entries agree unless the draw is 1, and then the bound is 2 sqrt(2 log 2)."""
    bound = el.MassartBound([Lambda(x, 1 + x), 1], Sample(B, 1))
    assert exact(exp(E(bound) ** 2)) == 4
