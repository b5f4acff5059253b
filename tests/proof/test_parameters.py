"""Claims with parameters: verdicts, counterexamples, and what `verify` refuses."""

from dataclasses import replace

import pytest
from sympy import (
    Abs,
    And,
    Contains,
    Dummy,
    Eq,
    Equivalent,
    FiniteSet,
    Function,
    ImmutableMatrix,
    Implies,
    Interval,
    Lambda,
    Max,
    Min,
    Ne,
    Q,
    Rational,
    S,
    Sum,
    Symbol,
    exp,
    log,
    pi,
    sin,
    sqrt,
    symbols,
)

import exactlearn as el
from exactlearn import E, Indicator, Law, Sample, Var, rv
from exactlearn.model.context import Context
from exactlearn.proof.parameters.meaning import where
from exactlearn.proof.parameters.rules import (
    ByCases,
    ByParts,
    Constants,
    Counterexample,
    LeastAt,
    NoRoot,
    Rewriting,
    Solver,
)
from exactlearn.proof.parameters.search import settle
from exactlearn.proof.verb import prove
from exactlearn.proof.verdict import deduction

R = Rational
p, q, x, y = symbols("p q x y")
n = Symbol("n", integer=True, positive=True)
X, Y, W = rv("X", el.Bernoulli(p)), rv("Y", el.Bernoulli(p)), rv("W", el.Bernoulli(q))
G = el.Dictionary([Lambda(x, x), Lambda(x, 1 - x)])
LEFT, RIGHT = E(el.Deviation(G, Sample(X, 3))), E(el.GhostDeviation(G, Sample(X, 3)))
ACTIONS = el.BayesActions(el.Bernoulli(p), el.squared, over=FiniteSet(0, 1))

CERTIFIED = [
    (LEFT <= RIGHT, None),
    (Var(X) <= R(1, 5), p <= R(1, 4)),
    (Var(Sample(X, n).mean(X)) <= 1 / (4 * n), None),
    (Eq(Var(X + Y), 2 * p * (1 - p)), None),
    (x**2 + y**2 >= x * y, None),
    (x**4 - x + 1 > 0, None),
    (x + 1 / x >= 2, x > 0),
    (1 + x <= exp(x), None),
    (log(x) <= x - 1, None),
    (p * log(p / q) + (1 - p) * log((1 - p) / (1 - q)) >= 0, [p > 0, p < 1, q > 0, q < 1]),
    (Abs(x + y) <= Abs(x) + Abs(y), None),
    (E(Abs(X - x)) >= Min(p, 1 - p), None),
    (E(X) * exp(pi) > p * pi ** exp(1), Q.positive(p)),
    (Q.nonnegative(Var(X)), None),
    (Contains(Var(X), Interval(0, 1)), None),
    (Implies(p <= R(1, 4), Var(X) <= R(1, 5)), None),
    (Eq(Law(X + Y), el.Binomial(2, p)), None),
    (Eq(el.Normal(x, variance=4), el.Normal(x, std=2)), None),
    (Eq(ImmutableMatrix([E(X), Var(X)]), ImmutableMatrix([p, p - p**2])), None),
    (Eq(ACTIONS, FiniteSet(0)), p < R(1, 2)),
    (Eq(X**2, X), None),
    (E(X) < S.Infinity, None),
    (sin(x) <= x, x >= 0),
    (Sum(E(X) ** n, (n, 1, 3)) <= 3 * p, None),
    (Var(X) / p < 1, None),  # not made at p = 0, though p cancels
]


@pytest.mark.parametrize(("claim", "assuming"), CERTIFIED, ids=str)
def test_true_claims_have_certificates(claim, assuming):
    verdict = prove(claim, assuming)
    assert verdict.status == "proved"
    assert verdict.derivation.verify()
    assert "solver" not in verdict.derivation.text() + verdict.derivation.latex()


@pytest.mark.parametrize(
    ("claim", "assuming"),
    [
        (Eq(log(x * y**2), log(x) + 2 * log(y)), None),
        ((1 - p) ** n <= exp(-n * p), [p >= 0, p <= 1]),
        (Equivalent(Eq(Var(X), 0), Eq(p, 0) | Eq(p, 1)), None),
    ],
)
def test_a_step_that_rests_on_the_solver_says_so(claim, assuming):
    derivation = prove(claim, assuming).derivation
    assert derivation.value is S.true and derivation.verify()
    assert "z3" in derivation.text()


@pytest.mark.parametrize(
    ("claim", "point"),
    [
        (LEFT < RIGHT, {p: 0}),
        (Var(X) <= R(1, 5), {p: R(1, 2)}),
        (E(X) - p + E(W) < 1, {p: 0, q: 1}),
        (2**n >= n**2, {n: 3}),
        (n**2 + 1 >= R(3, 2) ** n, {n: 13}),
        (Ne(x**2 + x * Abs(x), 4), {x: sqrt(2)}),
        (Indicator(Ne(x, 0)) / x**2 > 0, {x: 0}),
        (Eq(Law(X + W), el.Binomial(2, p)), {p: 0, q: 1}),
        (Eq(ACTIONS, FiniteSet(0)), {p: 1}),
        (Eq(E(X) / p, 2), {p: 1}),
        (X <= Y, {p: R(1, 2), X: 1, Y: 0}),
    ],
    ids=str,
)
def test_false_claims_have_simple_counterexamples(claim, point):
    verdict = prove(claim)
    assert (verdict.status, verdict.counterexample) == ("refuted", point)
    assert verdict.derivation.verify()


@pytest.mark.parametrize("assuming", [[Q.positive(x), x < 0], Eq(n**2, 2), [x * y > 1, x**2 + y**2 < 1]])
def test_contradictory_assumptions_are_an_error(assuming):
    with pytest.raises(el.InvalidModel, match="no parameters"):
        prove(x >= 0, assuming)


def test_the_engine_resolves_kinks_and_ties_by_the_assumptions():
    assert el.exact(E(Max(X, p)), assuming=p < R(1, 2)).expand() == 2 * p - p**2
    assert el.exact(Abs(E(X) - Var(X))) == p**2
    assert el.exact(ACTIONS, assuming=p**2 > R(1, 4)) == FiniteSet(1)
    assert el.exact(ACTIONS, assuming=Eq(2 * p, 1)) == FiniteSet(0, 1)


def test_opaque_quantities_are_never_given_values():
    f = Function("f")
    assert settle(E(X) ** 2 + 1 >= 2 * E(X), Context()).status == "proved"
    assert settle(E(X) <= 1, Context()).status == "unknown"
    assert settle(Eq(f(x), f(y)), Context([Eq(x, y)])).status == "unknown"


def test_a_claim_that_is_nowhere_defined_is_not_proved():
    assert prove(sqrt(-1 - x**2) + x >= x - 1).status == "unknown"


def test_a_solver_without_time_gives_unknown(monkeypatch):
    monkeypatch.setattr("exactlearn.decide.claims.SECONDS", 0)
    verdict = settle(x**4 * y**2 + x**2 * y**4 + 1 >= 3 * x**2 * y**2, Context())
    assert verdict.status == "unknown" and "solver" in verdict.reason


def forgeries(derivation):
    """The derivation with one deduction turned round, or with one of its premises gone."""
    if derivation.value not in (S.true, S.false):
        return
    (step,) = derivation.steps
    yield replace(derivation, steps=(replace(step, right=~step.right),), value=~step.right)
    for i, premise in enumerate(step.premises):
        for others in ((), *((forged,) for forged in forgeries(premise))):
            premises = (*step.premises[:i], *others, *step.premises[i + 1 :])
            yield replace(derivation, steps=(replace(step, premises=premises),))


@pytest.mark.parametrize("claim", [Var(X) <= R(1, 5), Max(x, 1 - x) * (x**4 - x + 1) > 0, log(x) <= x - 1])
def test_verify_rejects_changed_steps(claim):
    derivation = prove(claim).derivation
    assert derivation.verify()
    assert not any(forged.verify() for forged in forgeries(derivation))


@pytest.mark.parametrize(
    ("claim", "assuming"),
    [(Var(X) <= R(1, 5), p <= R(1, 4)), (x + 1 / x >= 2, x > 0), (exp(x) >= 1 + x + x**2 / 2, x >= 0)],
)
def test_verify_rejects_a_dropped_hypothesis(claim, assuming):
    derivation = prove(claim, assuming).derivation
    kept = tuple(condition for condition in derivation.conditions if condition != assuming)
    assert derivation.verify() and not replace(derivation, conditions=kept).verify()


@pytest.mark.parametrize(
    ("claim", "rule", "lemmas"),
    [
        (x**2 > 0, Rewriting(x**2, ""), []),
        (x >= 0, Rewriting(x**2, ""), []),
        (x**3 >= 0, Rewriting(x**3, ""), [where(x >= 0, [x >= 1])]),
        (x**3 >= 0, Rewriting(x**3, ""), [Abs(x) * sqrt(x) + x >= Abs(x) * sqrt(x)]),
        (x**2 - 2 > 0, NoRoot(), []),
        (x**2 >= x, Solver(), []),
        (x**2 >= x, Constants(), []),
        (Abs(x) >= 2 * Abs(x - 1) - 2, ByCases(), []),
        (And(x**2 + 1 >= x, x**2 >= x), ByParts(), [x**2 + 1 >= x]),
        (exp(x) > 1 + x, LeastAt(x, S.Zero, Dummy("x")), []),
        (exp(x) >= 1, LeastAt(x, S.Zero, Dummy("x", positive=True)), []),
        (-1 / x + 1 >= 0, LeastAt(x, S.One, Dummy("x")), []),
    ],
    ids=lambda value: type(value).__name__,
)
def test_verify_rejects_a_rule_that_does_not_fit(claim, rule, lemmas):
    premises = [deduction(lemma, True, Solver()) for lemma in lemmas]
    assert all(premise.verify() for premise in premises)
    assert not deduction(claim, True, rule, premises).verify()


@pytest.mark.parametrize("values", [((n, S(2)),), ((n, S(-1)),), ((n, R(5, 2)),), ()])
def test_verify_rejects_a_wrong_counterexample(values):
    assert not deduction(2**n >= n**2, False, Counterexample(values)).verify()
