"""What `calc` reports, what it refuses, and that its derivations cannot be tampered with."""

import cProfile
import pickle
from dataclasses import replace

import pytest
from algebra.names import S1, U1, U2, A, B, D, F, G, X, Y, Z, a, b, i, mu, n, q, sigma, t, u, v, w, y, z
from sympy import Eq, ImmutableMatrix, Q, Rel, S, Sum, Trace, exp, oo

import exactlearn as el
from exactlearn import Dot, E, Gradient, Hessian, Independent, Norm, P, Var, calc, prove


def test_a_chain_shows_its_lines_and_concludes_about_its_ends():
    lines = [E((Y - a) ** 2), Var(Y) + (mu - a) ** 2, Var(Y)]
    chain = calc(lines[0], "=", lines[1], ">=", lines[2])
    assert (chain.status, chain.step, chain.failed) == ("proved", None, None)
    assert (chain.claim.lhs, chain.claim.rel_op, chain.claim.rhs) == (lines[0], ">=", lines[2])
    steps = [(step.left, step.relation, step.right) for step in chain.derivation.steps]
    assert steps == [(lines[0], "=", lines[1]), (lines[1], ">=", lines[2])]


def test_one_strict_step_makes_the_chain_strict():
    chain = calc(2 * a * b, "≤", a**2 + b**2, "<", a**2 + b**2 + t)
    assert chain.status == "proved" and chain.claim.rel_op == "<"


def test_the_first_false_step_is_reported_even_if_the_ends_agree():
    chain = calc(A * (A + B), "=", A * A + A * B, "=", A * A + B * A, "=", A * (A + B))
    assert (chain.status, chain.step) == ("refuted", 2)
    first, second = chain.counterexample[A], chain.counterexample[B]
    assert first.shape == (chain.counterexample[n],) * 2 and first * second != second * first


def test_a_counterexample_meets_the_assumptions():
    point = calc(S1(q[i] * z[i]), "=", S1(z[i]) / n, assuming=[Eq(S1(q[i]), 1), q[i] > 0]).counterexample
    weights, data = ([point[base[k + 1]] for k in range(point[n])] for base in (q, z))
    assert sum(weights) == 1 and min(weights) > 0
    assert sum(x * weight for x, weight in zip(data, weights, strict=True)) != sum(data) / point[n]


@pytest.mark.parametrize(
    ("left", "right", "hypothesis"),
    [
        (Gradient(u.T * A * u, u), 2 * A * u, Q.symmetric(A)),
        (E(U1 * U2), E(U1) * E(U2), Independent(U1, U2)),
        (P(F | G), P(F) + P(G), Eq(P(F & G), 0)),
        (S1(q[i] * (z[i] - a)), S1(q[i] * z[i]) - a, Eq(S1(q[i]), 1)),
    ],
)
def test_a_missing_hypothesis_is_named_and_suffices(left, right, hypothesis):
    slip = calc(left, "=", right)
    assert (slip.status, slip.needs) == ("refuted", hypothesis)
    assert calc(left, "=", right, assuming=hypothesis).status == "proved"


def test_no_hypothesis_is_offered_for_a_plain_slip():
    assert calc(Norm(u + v) ** 2, "=", Norm(u) ** 2 + Norm(v) ** 2 + 1).needs is None


def test_means_that_may_be_infinite_are_conditions():
    conditions = calc(E(U1 + U2), "=", E(U1) + E(U2)).derivation.conditions
    assert {condition.rhs for condition in conditions} == {oo}


@pytest.mark.parametrize("right", [Trace(B * A), Trace(B * A.T)])
def test_a_verdict_survives_pickling(right):
    verdict = calc(Trace(A * B), "=", right)
    twin = pickle.loads(pickle.dumps(verdict))
    assert (twin.status, twin.step, twin.needs) == (verdict.status, verdict.step, verdict.needs)
    assert twin.derivation.verify() and twin.derivation.text() == verdict.derivation.text()


@pytest.mark.parametrize(
    ("chain", "words"),
    [
        ((), "relation between"),
        ((a,), "relation between"),
        ((a, "="), "relation between"),
        ((a, "=", b, "="), "relation between"),
        ((a, b, a), "not one of the relations"),
        ((a, "!=", b), "not one of the relations"),
        ((a, None, b), "not one of the relations"),
        ((a, "<=", b, ">=", a), "two chains"),
        ((a, "=", a > b), "line 2"),
        ((F, "=", G), "line 1"),
        ((a, "=", None), None),
        ((a, "=", "="), None),
        ((A, "<=", B), None),
    ],
)
def test_a_malformed_chain_is_refused(chain, words):
    with pytest.raises(el.InvalidModel, match=words):
        calc(*chain)


@pytest.mark.parametrize(
    "assuming", [[a > 1, a < 0], [Eq(a, 1), Eq(a, 2)], [Eq(S1(q[i]), 1), Eq(S1(q[i]), 2)]]
)
def test_contradictory_assumptions_are_refused(assuming):
    with pytest.raises(el.InvalidModel):
        calc(S1(a * q[i]), "=", a, assuming=assuming)


MISFITS = {
    "sides": (lambda: calc(X, "=", X.T), "n by d", "d by n"),
    "later line": (lambda: calc(A, "=", A.T.T, "=", D), "n by n", "d by d"),
    "dot": (lambda: Dot(u, w), "n by 1", "d by 1"),
    "product": (lambda: calc(X * y, "=", y), "n by d", "n by 1"),
    "sum": (lambda: calc(X + A, "=", A), "n by d", "n by n"),
    "equation": (lambda: prove(Eq(X, A)), "n by d", "n by n"),
    "assumption": (lambda: calc(A, "=", A, assuming=Eq(X * w, w)), "n by 1", "d by 1"),
    "law": (lambda: el.Arbitrary(mean=u, variance=D), "n by 1", "d by d"),
    "normal law": (lambda: el.MultivariateNormal(w, A), "d by 1", "n by n"),
}


@pytest.mark.parametrize("case", MISFITS)
def test_shapes_that_do_not_fit_are_both_named(case):
    build, *shapes = MISFITS[case]
    with pytest.raises(el.InvalidModel) as refusal:
        build()
    assert all(shape in str(refusal.value) for shape in shapes)


@pytest.mark.parametrize(
    "build",
    [
        lambda: calc(A, "=", a),
        lambda: Gradient(A * u, u),
        lambda: Gradient(Norm(u), 2 * u),
        lambda: Hessian(Trace(A), A),
        lambda: Norm(u, S.Half),
        lambda: Independent(U1),
        lambda: el.events("F F"),
        lambda: el.rv("U V W", el.Arbitrary(mean=[0, 0])),
        lambda: el.exact(Var(el.rv("U V", el.Arbitrary(mean=[0, 0], variance=[[1, 2], [2, 1]]))[0])),
    ],
)
def test_what_has_no_meaning_is_refused(build):
    with pytest.raises(el.InvalidModel):
        build()


def with_step(derivation, **changes):
    """The derivation with its only step changed, and its claim changed to match."""
    (step,) = derivation.steps
    step = replace(step, **changes)
    sign = "==" if step.relation == "=" else step.relation
    claim = Rel(step.left, step.right, sign, evaluate=False)
    return replace(derivation, query=claim, steps=(step,))


STEPS = {
    "matrices": (Trace(A * B), "=", Trace(B * A)),
    "sums": (S1(z[i + 1] - z[i]), "=", z[n + 1] - z[1]),
    "gradient": (Gradient(Norm(y - X * w) ** 2, w), "=", 2 * X.T * (X * w - y)),
    "means": (E(Y**2), "=", mu**2 + sigma**2),
    "Cauchy-Schwarz": (Dot(u, v), "<=", Norm(u) * Norm(v)),
    "Markov": (P(t <= Z), "<=", E(Z) / t),
    "tangent": (1 + a, "<=", exp(a)),
}


@pytest.mark.parametrize("kind", STEPS)
def test_a_tampered_step_does_not_verify(kind):
    left, relation, right = STEPS[kind]
    derivation = calc(left, relation, right).derivation
    assert with_step(derivation).verify()
    assert not with_step(derivation, right=right / 100).verify()
    if relation == "<=":
        assert not with_step(derivation, relation=">=").verify()


def test_a_weak_inequality_does_not_verify_as_a_strict_one():
    assert not with_step(calc(*STEPS["Cauchy-Schwarz"]).derivation, relation="<").verify()


@pytest.mark.parametrize(
    "proof",
    [
        lambda: calc(Trace(A * B), "=", Trace(A.T * B), assuming=Q.symmetric(A)),
        lambda: calc(Sum(z[i], (i, 1, n)), ">=", 0, assuming=z[i] >= 0),
        lambda: calc(E(U1 + U2), "=", E(U1) + E(U2)),
        lambda: prove(Independent(~F, G), assuming=Independent(F, G)),
        lambda: prove(Independent(U1**2, U2), assuming=Independent(U1, U2)),
    ],
)
def test_a_proof_without_its_conditions_does_not_verify(proof):
    derivation = proof().derivation
    assert derivation.verify() and not replace(derivation, conditions=()).verify()


def test_a_tampered_counterexample_does_not_verify():
    derivation = calc(A * B, "=", B * A, assuming=Q.symmetric(A)).derivation
    (step,) = derivation.steps
    size = step.rule.point[n]

    def verifies(first):
        rule = replace(step.rule, point={**step.rule.point, A: first})
        return bool(replace(derivation, steps=(replace(step, rule=rule),)).verify())

    assert verifies(step.rule.point[A])
    assert not verifies(ImmutableMatrix.eye(size))  # the claim holds there
    assert not verifies(ImmutableMatrix(size, size, lambda row, column: row + 2 * column))  # not symmetric


def test_a_step_is_judged_under_a_profiler():
    """Python 3.11 spins there once an asynchronous exception has been withdrawn."""
    chain = cProfile.Profile().runcall(el.calc, Trace(A * B), "=", Trace(B * A))
    assert chain.status == "proved"
