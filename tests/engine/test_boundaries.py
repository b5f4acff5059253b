"""An answer is right at every point of its conditions, and a proof covers its whole claim."""

from itertools import product

import pytest
from sympy import (
    Contains,
    Eq,
    IndexedBase,
    Lambda,
    Ne,
    Piecewise,
    Symbol,
    exp,
    log,
    oo,
    simplify,
    sqrt,
    symbols,
)
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Indicator, Law, P, Sample, Var, derive, exact, prove, rv

a, b, p, q = symbols("a b p q", real=True)
n, rate = Symbol("n", integer=True, positive=True), Symbol("r", positive=True)
U, V, Z = rv("U", el.Uniform(0, 1)), rv("V", el.Uniform(0, 1)), rv("Z", el.Normal(0, variance=1))
B, C, D = rv("B", el.Bernoulli(p)), rv("C", el.Bernoulli(q)), rv("D", el.DiscreteUniform(1, 6))
ROLL, COUNT = rv("X", el.DiscreteUniform(1, n)), rv("K", el.Binomial(n, p))
TRIED = {
    p: [0, R(1, 3), 1],
    q: [0, R(1, 3), 1],
    a: [-1, 0, R(5, 2)],
    b: [0, 1],
    n: [1, 2, 6],
    rate: [R(1, 2), 1],
}

# Each with the points at which it exists, but its conditions may leave out.
QUESTIONS = [
    (el.Task(None, B, el.log_loss).risk(p), None),
    (el.Task(B, rv("Y", el.Bernoulli(q * B)), el.squared).bayes_risk(), None),
    (P(a * U < b * V), None),
    (E(1 / (1 + COUNT)), None),
    (E(Sample(Z, n).variance(Z, ddof=1)), None),
    (Var(B) / E(B), None),
    (el.Cov(B, B + C) / sqrt(Var(B) * Var(B + C)), None),
    (E(log(D + a)), None),
    (E(Z / (D + a)), None),
    (Var(B / (B + a)), Eq(a, 0) | Eq(a, -1)),
    (E((D - 1) ** a), None),
    (a * E(1 / U), None),
    (el.Exponential(rate=rate).quantile(q), None),
    (el.Gamma(rate, rate=1).pdf(a), None),
    (E(rv("Q", Law(ROLL, given=a >= ROLL))), None),
    (Piecewise((E(U, given=a < U), a < 1), (0, True)), None),
    (Piecewise((E(D, given=B == 1), P(B == 1) > 0), (0, True)), None),
    (Indicator(a < 2) * E(U, given=a < 2 * U), None),
    (Law(a * Z), Eq(a, 0)),
    (E(COUNT**2 * a**COUNT), None),
    (E(-log(B * C)), None),
    (E(E(-log(B + C), given=C)), None),
    (el.Normal(1, std=1).quantile(q) - el.Normal(0, std=1).quantile(q), None),
]


@pytest.mark.parametrize(("query", "left_out"), QUESTIONS, ids=str)
def test_a_formula_is_the_answer_for_those_numbers(query, left_out):
    general, names = derive(query), sorted(query.free_symbols, key=str)
    assert general.verify()
    for values in product(*map(TRIED.get, names)):
        point = dict(zip(names, values, strict=True))
        is_covered = all(condition.subs(point) for condition in general.conditions)
        try:
            wanted = exact(query.subs(point))
        except (el.Undefined, el.InvalidModel):
            assert not is_covered, point
            continue
        assert is_covered or (left_out is not None and left_out.subs(point)), point
        found = general.value.subs(point, simultaneous=True) if is_covered else wanted
        assert found == wanted or simplify(found - wanted) == 0, point


def test_the_values_at_boundaries():
    entropy = exact(el.Task(None, B, el.log_loss).risk(p))
    assert [entropy.subs(p, value) for value in (0, R(1, 2), 1)] == [0, log(2), 0]
    assert exact(el.Exponential(rate=1).quantile(q)).subs(q, 1) == oo
    assert exact(E(rv("Q", Law(ROLL, given=a >= ROLL)))).subs({n: 6, a: R(5, 2)}) == R(3, 2)
    assert exact(E(1 / B), assuming=Eq(p, 1)) == 1


@pytest.mark.parametrize(
    ("claim", "assuming", "where"),
    [
        (el.Task(None, B, el.log_loss).risk(p) > 0, None, Eq(p, 0) | Eq(p, 1)),
        (Eq(P(a * U < b * V) + P(b * V < a * U), 1), None, Eq(a, 0) & Eq(b, 0)),
        (el.KL(el.Bernoulli("1/2"), el.Bernoulli(q)) < oo, [q >= 0, q <= 1], Eq(q, 0) | Eq(q, 1)),
        (Ne(Law(a * Z), el.Dirac(0)), None, Eq(a, 0)),
        (exp(-E(U**a)) > 0, None, a <= -1),
        (el.Normal(0, std=1).quantile(q) < oo, None, Eq(q, 1)),
        (log(E(B)) > -oo, None, Eq(p, 0)),
        (-log(P(a > U)) < oo, None, a <= 0),
        (E(1 / B) > 1, None, Eq(p, 1)),
        (Contains(0, el.BayesActions(el.Bernoulli(p), el.absolute)), None, p > R(1, 2)),
        (Piecewise((E(U, given=a < U), a < 1), (0, True)) > 0, None, a >= 1),
    ],
    ids=str,
)
def test_a_claim_that_fails_only_at_a_boundary_is_refuted(claim, assuming, where):
    verdict = prove(claim, assuming)
    assert verdict.status == "refuted" and where.subs(verdict.counterexample) and verdict.derivation.verify()


def test_a_claim_is_proved_at_its_boundaries_too():
    verdict = prove(Eq(Law(a * Z).cdf(0), 1) | Ne(a, 0))
    assert verdict.status == "proved" and verdict.derivation.verify() and not verdict.derivation.conditions
    assert prove(Var(B) / E(B) < 1)  # it is not defined at p = 0


def test_a_special_case_is_named_in_the_working():
    assert "Where p = 1:" in derive(el.Task(None, B, el.log_loss).risk(p)).text()


def test_a_quantile_needs_a_level():
    assert prove(el.Uniform(0, 1).quantile(q) <= 1)
    with pytest.raises(el.InvalidModel, match="between 0 and 1"):
        exact(E(el.DiscreteUniform(1, 6).quantile(D)))


def test_a_loss_is_not_integrated_outside_its_domain():
    with pytest.raises(el.Undefined):
        exact(el.PosteriorRisk(el.Dirac(1), el.log_loss, el.Uniform(0, 2)))


def test_a_parameter_is_not_the_argument_of_a_loss_or_a_predictor():
    x = Symbol("x", real=True)
    assert exact(el.BayesActions(el.Dirac(a), el.zero_one).subs(a, 2)).args == (2,)
    risk = el.Task(D, 0, el.squared).risk(Lambda(x, a * x))
    assert exact(risk.subs(a, x)) == R(91, 6) * x**2


def test_a_free_index_is_not_one_constant_for_all_draws():
    i, rates = Symbol("i", integer=True), IndexedBase("r", positive=True)
    T = rv("T", el.Exponential(rate=rates[i]))
    for query in (E(Sample(T, n).min(T)), E(Sample(U, n).sum(rates[i] * U))):
        with pytest.raises(el.InvalidModel, match="same at every draw"):
            exact(query)
    assert exact(E(T)) == 1 / rates[i]


def test_equal_rates_are_not_explained_by_the_gaussian_integral():
    first, second = (rv(name, el.Exponential(rate=Symbol(name.lower(), positive=True))) for name in "ST")
    assert "Gaussian" not in str(derive(P(first + second <= 1)))
