"""Sigma-algebras, measurability and posterior versions, on problems with known answers."""

import pickle
from dataclasses import replace

import pytest
from sympy import Contains, Eq, FiniteSet, Function, Lambda, Piecewise, S, Symbol, exp, floor, latex, symbols
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Law, Measurable, P, PosteriorVersion, Sample, Var, derive, exact, prove, rv, sigma

p = Symbol("p")
c, x, y = symbols("c x y", real=True)
f = Function("f")
W = rv("W", el.DiscreteUniform(1, 4))
V = rv("V", el.Bernoulli(p))
Z, N = (rv(name, el.Normal(0, variance=1)) for name in "ZN")
H = rv("H", el.Bernoulli("1/3"))
Y = rv("Y", el.Bernoulli(R(1, 4) + H / 2))
THREE, MANY = Sample(V, 3), Sample(Z, Symbol("n", integer=True, positive=True))
BIT, HIDDEN = el.MeasurableSpace([0, 1]), el.MeasurableSpace([0, 1], generated_by=[])
BAYES = {0: el.Bernoulli("1/7"), 1: el.Bernoulli("3/5")}  # 1/12 against 6/12, and 3/12 against 2/12


def test_questions_given_the_sigma_algebra_of_an_event():
    halves = sigma(W <= 2)
    for question, low, high in [
        (E(W**2, given=halves), R(5, 2), R(25, 2)),
        (P(Eq(W, 1), given=halves), R(1, 2), 0),
        (Var(W**2, given=halves), R(9, 4), R(49, 4)),
        (el.Cov(W, W**2, given=halves), R(3, 4), R(7, 4)),
        (Law(W, given=halves).pmf(4), 0, R(1, 2)),
    ]:
        steps = derive(question)
        assert [steps.value.subs(W, w) for w in range(1, 5)] == [low, low, high, high]
        assert steps.verify()
    assert exact(E(W, given=sigma())) == R(5, 2)
    assert exact(E(W, given=[sigma(W <= 2), W > 1])).subs(W, 2) == 2


def test_a_sigma_algebra_is_its_generators():
    algebra = sigma(sigma(V), [W <= 2, V], 3)
    assert algebra == sigma(W <= 2, V) == pickle.loads(pickle.dumps(algebra))
    assert algebra.subs(p, R(1, 2)) == sigma(W <= 2, rv("V", el.Bernoulli("1/2")))
    assert (str(sigma(W)), latex(sigma(W))) == ("σ(W)", r"\sigma(W)")
    assert str(E(W, given=sigma(W <= 2))) == "E[W | σ({W <= 2})]"


def test_atoms_and_members():
    low, high = FiniteSet(1, 2), FiniteSet(3, 4)
    assert exact(el.Atoms(sigma(W <= 2))) == FiniteSet(low, high)
    assert exact(el.Members(sigma(W <= 2))) == FiniteSet(S.EmptySet, low, high, low | high)
    assert exact(el.Atoms(sigma(), on=W)) == FiniteSet(low | high)
    assert sorted(map(len, exact(el.Atoms(sigma(THREE.sum(V)))))) == [1, 1, 3, 3]
    assert exact(el.Atoms(sigma(V)), assuming=Eq(p, 1)) == FiniteSet(FiniteSet(1))
    steps = derive(el.Atoms(sigma(V)))
    assert steps.verify() and not replace(steps, conditions=(p >= 0, p <= 1)).verify()


TRUE = [
    (Measurable(exp(Z) * N, sigma(Z, N)), None),
    (Measurable(Z, sigma(Z + N, Z - N)), None),
    (Measurable(Z > 0, sigma(Z <= 0)), None),
    (Measurable(MANY.max(Z) - MANY.draw(1), sigma(MANY)), None),
    (Measurable(E(Z * N, given=N), sigma(N)), None),
    (Measurable(f(Z), sigma(Z)), el.Borel(f)),
    (Measurable(f(W), sigma(W)), None),
    (Measurable(W > 2, sigma(floor((W + 1) / 2))), None),
    (Measurable(V, sigma()), Eq(p, 0)),
    (Measurable(W, sigma(c * W)), c > 0),
    (Measurable(Lambda((x, y), y), BIT * BIT), None),
    (Measurable(BIT * HIDDEN, BIT**2), None),
    (Eq(sigma(W), sigma(W**2)), None),
    (PosteriorVersion(BAYES, H, Y), None),
    (PosteriorVersion({**BAYES, 2: el.Dirac(9)}, H, Y), None),
    (PosteriorVersion(Lambda(y, el.Bernoulli(Piecewise((R(1, 7), y < 1), (R(3, 5), True)))), H, Y), None),
    (PosteriorVersion(Law(H, given=Y), H, sigma(Y)), None),
    (PosteriorVersion(el.Bernoulli(THREE.mean(V)), THREE.draw(1), THREE.sum(V)), None),
    (PosteriorVersion(el.Dirac(1), V, W), Eq(p, 1)),
]
FALSE = [
    Measurable(W, sigma(W <= 2)),
    Measurable(V, sigma()),
    Measurable(W, sigma(c * W)),
    Measurable(Z, sigma(N)),
    Measurable(THREE.draw(1), sigma(THREE.mean(V))),
    Measurable(E(H, given=Y), sigma(H)),
    Measurable(Lambda((x, y), y), BIT * HIDDEN),
    Measurable({(0, 0), (1, 1)}, BIT * HIDDEN),
    Eq(sigma(W), sigma((W - 2) ** 2)),
    PosteriorVersion(Law(H), H, Y),
    PosteriorVersion(el.Dirac(H), H, Y),  # it meets the identity, but only by looking at the target
    PosteriorVersion(el.Dirac(1), V, W),
]


@pytest.mark.parametrize(("claim", "assuming"), TRUE, ids=str)
def test_true_claims_are_proved_and_need_their_hypotheses(claim, assuming):
    verdict = prove(claim, assuming=assuming)
    proof = verdict.derivation
    assert verdict.status == "proved" and proof.verify() and proof.latex()
    assert not turned(proof).verify()
    if assuming is not None:
        assert prove(claim).status != "proved"
        assert not replace(changed(proof, hypotheses=()), conditions=(p >= 0, p <= 1)).verify()


@pytest.mark.parametrize("claim", FALSE, ids=str)
def test_false_claims_are_refuted(claim):
    verdict = prove(claim)
    assert verdict.status == "refuted" and verdict.derivation.verify() and verdict.derivation.latex()
    assert not turned(verdict.derivation).verify()


def changed(proof, **changes):
    (step,) = proof.steps
    step = replace(step, **changes)
    return replace(proof, query=step.left, steps=(step,), value=step.right)


def turned(proof):
    return changed(proof, right=~proof.value)


def test_no_proof_serves_a_false_claim_and_no_refutation_a_true_one():
    proofs = [prove(claim, assuming=assuming).derivation for claim, assuming in TRUE if assuming is None]
    refutations = [prove(claim).derivation for claim in FALSE]
    for mine, others in ((proofs, refutations), (refutations, proofs)):
        for proof in mine[::2]:
            for other in others:
                premises = other.steps[0].premises
                forged = changed(other, right=proof.value, rule=proof.steps[0].rule, premises=premises)
                assert not forged.verify(), (proof.query, other.query)


def test_a_proof_needs_its_own_table():
    proof = prove(Measurable(W > 2, sigma(floor((W + 1) / 2)))).derivation
    assert not changed(proof, premises=()).verify()
    false = prove(Measurable(W, sigma(W <= 2))).derivation
    (table,) = false.steps[0].premises
    forged = changed(table, right=el.Finite({(1, 1): "1/2", (0, 3): "1/2"}))
    assert not changed(false, right=S.true, rule=proof.steps[0].rule, premises=(forged,)).verify()


def test_a_witness_has_parameters_at_which_both_outcomes_are_possible():
    verdict = prove(Measurable(V, sigma()), assuming=p <= R(1, 9))
    assert 0 < verdict.counterexample[p] <= R(1, 9)
    assert verdict.counterexample["outcomes"] == ({V: 0}, {V: 1})
    for value in (S.Zero, S.Half):
        rule = replace(verdict.derivation.steps[0].rule, point={p: value})
        assert not changed(verdict.derivation, rule=rule).verify()


def test_what_cannot_be_settled_is_unknown():
    assert "Borel(f)" in prove(Measurable(f(Z), sigma(Z))).reason
    assert prove(Measurable(Contains(Z, el.NonBorelSet("A")), sigma(Z))).status == "unknown"
    assert prove(Measurable(Z, sigma(f(Z))), assuming=el.Borel(f)).status == "unknown"


@pytest.mark.parametrize(
    "build",
    [
        lambda: sigma(x),
        lambda: sigma({1, 2}),
        lambda: sigma(x == 1),
        lambda: Measurable(W, W),
        lambda: Measurable(W, BIT),
        lambda: Measurable({2}, BIT),
        lambda: Measurable(Lambda(x, x), BIT**2),
        lambda: Measurable(BIT, BIT**2),
        lambda: el.MeasurableSpace([]),
        lambda: el.MeasurableSpace([1, 2], generated_by=[1]),
        lambda: E(W, given=BIT),
        lambda: exact(el.Atoms(sigma(H), on=Y)),
        lambda: PosteriorVersion(R(1, 2), H, Y),
        lambda: PosteriorVersion(el.Dirac(0), (H, W), Y),
        lambda: prove(PosteriorVersion({0: el.Dirac(0)}, H, Y)),
    ],
)
def test_bad_input_is_refused(build):
    with pytest.raises(el.InvalidModel):
        build()


@pytest.mark.parametrize(
    "build",
    [
        lambda: BIT**40,
        lambda: el.MeasurableSpace(range(10**12)),
        lambda: exact(el.Members(BIT**4)),
        lambda: el.Atoms(sigma(Sample(W, 10**6))),
    ],
)
def test_large_spaces_are_refused(build):
    with pytest.raises(el.TooLarge):
        build()
