"""Conditions of probability 0, and questions that exist although a part of them seems not to."""

import pytest
from sympy import Eq, Max, Piecewise, Symbol, erfinv, exp, log, oo, sign, sqrt
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Indicator, Law, P, Sample, Var, derive, exact, rv

n, p = Symbol("n", integer=True, positive=True), Symbol("p", real=True)
U, V, Z = rv("U", el.Uniform(0, 1)), rv("V", el.Uniform(0, 1)), rv("Z", el.Normal(0, std=1))
B, D, K = rv("B", el.Bernoulli("1/2")), rv("D", el.DiscreteUniform(1, 6)), rv("K", el.Poisson(2))
T, C, G = rv("T", el.Exponential(rate=1)), rv("C", el.Cauchy(0, 1)), rv("G", el.Geometric("1/2", start=0))
X, S, HALF = rv("X", el.Binomial(3, "1/3")), Sample(U, n), R(1, 2)
COUNT = rv("N", el.Binomial(n, p))


@pytest.mark.parametrize(
    ("query", "value"),
    [
        (P(U == HALF, given=U == HALF), 1),
        (P(U != HALF, given=U == HALF), 0),
        (P(Z == 1, given=Z**2 == 1), HALF),
        (Var(Indicator(Z == 1), given=Z**2 == 1), R(1, 4)),
        (P(U == V, given=U / V == 1), 1),
        (P(U == HALF, given=Max(U, V) == HALF), HALF),
        (P(S.draw(1) == HALF, given=S.max(U) == HALF), 1 / n),
        (Law(B * T).quantile(R(3, 4)), log(2)),
        (Law(T**B).pmf(1), HALF),
        (P(rv("Q", Law((T + B) / (T + 1))) == 1), HALF),
        (E(rv("Q", Law(rv("K", el.Poisson(0)) * (D - 3)))), 0),
        (E(1 / Piecewise((1, n >= COUNT), (0, True))), 1),
        (E(Indicator(U < B) / B), HALF),
        (E(Indicator(B > 0) * Indicator(1 / B > 0)), HALF),
        (P((K > 0) & (R(1, 3) < 1 / K)), 4 * exp(-2)),
        (E(sign(Piecewise((1 / G, G != 0), (2 * U - 1, True)) - 1)), R(-3, 4)),
        (Piecewise((E(C), E(D) > 10), (0, True)), 0),
        (Indicator(P(D > 6) > 0) * E(D, given=D > 6), 0),
        (E(rv("Y", el.Normal(el.Normal(0, std=1).quantile(0.95), std=1))), sqrt(2) * erfinv(R(9, 10))),
        (P(X + D > X + 3), HALF),
        (P(exp(Sample(B, 2).sum(log(B))) > 0), R(1, 4)),
        (P(exp(-E(B / U, given=B)) > 0), HALF),
        (P(Eq(log(B), -oo)), HALF),
    ],
    ids=str,
)
def test_values(query, value):
    steps = derive(query)
    assert steps.value == value and steps.verify() and steps.latex()


def test_hard_questions_are_refused_and_do_not_fail():
    Y, W = rv("Y", el.Binomial(G, "1/2")), rv("W", el.Exponential(rate=1 / T))
    for query in (E(Sample(Y, 2, given=G).max(Y)), Law(W / (1 + abs(W))), Law(T**K)):
        with pytest.raises(el.NoClosedForm):
            exact(query)


def test_infinities_that_meet_at_one_size():
    waits = Sample(T, n)
    with pytest.raises(el.Undefined, match="rule that out"):
        exact(Var(1 / waits.mean(T)))
    assert exact(Var(1 / waits.mean(T)), assuming=n > 2).subs(n, 3) == R(9, 4)


def test_an_impossible_law_is_still_refused():
    for build in (lambda: el.Normal(sqrt(-2), std=1), lambda: el.Finite.uniform(5)):
        with pytest.raises(el.InvalidModel):
            build()
    with pytest.raises(el.Undefined):
        exact(E(1 / Z, given=Eq(Z, 0)))


def test_a_refusal_names_an_edge_at_which_the_quantity_exists():
    with pytest.raises(el.Undefined, match=r"does exist where Eq\(p, 0\)"):
        exact(E(rv("M", el.Mixture([(p, el.Cauchy(0, 1)), (1 - p, el.Dirac(3))]))))


@pytest.mark.parametrize(
    ("query", "where"),
    [
        (E(p * C + Z), Eq(p, 0)),
        (E(Z * U**p), p > -1),
        (E(U**p) - E(V**p), p > -1),
        (E(Z * rv("W", el.StudentT(p))), p > 1),
        (E(Z) * E(rv("W", el.StudentT(p))), p > 1),
    ],
    ids=str,
)
def test_parts_that_are_infinite_for_some_parameters_do_not_cancel(query, where):
    with pytest.raises(el.Undefined, match="assuming="):
        exact(query)
    assert exact(query, assuming=where) == 0


def test_markov_asks_whether_the_quantity_can_be_negative():
    assert exact(el.Markov(U - U**2 >= 1)) == R(1, 6) and exact(el.Markov(p * T >= 1), assuming=p > 0) == p
    with pytest.raises(el.InvalidModel):
        exact(el.Markov(U - V >= 1))
