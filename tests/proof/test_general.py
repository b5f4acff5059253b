"""Claims about every law: proofs by the rules, refutations by small laws, and what verify rejects."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import (
    Eq,
    FiniteSet,
    Function,
    Lambda,
    Max,
    Min,
    Ne,
    Piecewise,
    Rational,
    S,
    Symbol,
    exp,
    oo,
    sqrt,
    symbols,
)
from sympy.core.relational import Relational

import exactlearn as el
from exactlearn import Cov, E, Indicator, Law, P, Sample, Var, exact, prove, rv
from exactlearn.model.alpha_equivalence import same

x, c, m = symbols("x c m", real=True)
v, t = symbols("v t", positive=True)
n = Symbol("n", integer=True, positive=True)
g, h = Function("g"), Function("h")
TAME = [el.Borel(g), el.Bounded(g), el.Borel(h), el.Bounded(h)]

A = rv("A", el.Arbitrary(mean=m, variance=v))
B = rv("B", el.Arbitrary(support=(0, 1)))
N = rv("N", el.Arbitrary(mean=v, support=(0, oo)))
Z = rv("Z", el.Arbitrary())
W = rv("W", el.Arbitrary(name="other"))
Y = rv("Y", el.Normal(A, variance=1))
L = rv("L", el.Bernoulli(B))
F = el.ArbitraryClass("F", countable=True, bound=1)
DATA, HELD, ALIEN = Sample(Z, n), Sample(Z, 5, name="held"), Sample(W, n)


def symmetrization(functions, sample=DATA):
    return E(el.Deviation(functions, sample)) <= E(el.GhostDeviation(functions, sample))


def against(other, variable):
    one_sided = E(F.sup(lambda f: DATA.mean(f(Z)) - E(f(Z))))
    return one_sided <= E(F.sup(lambda f: DATA.mean(f(Z)) - other.mean(f(variable))))


TASK = el.Task(B, L, loss=el.zero_one)
H = el.Dictionary([Lambda(x, Indicator(x >= Rational(k, 3))) for k in (1, 2)])
TRAIN = Sample((B, L), n)
CHOICE = H.argmin([TASK.empirical_risk(f, TRAIN) for f in H])
BEST = TASK.oracle_risk(H)
SHARED = Sample(L, n, given=B)

TRUE = {
    "symmetrization": symmetrization(F),
    "for a dictionary": symmetrization(el.Dictionary([Lambda(x, x), Lambda(x, 1 - x)]), Sample(A, n)),
    "with a shared variable": symmetrization(F, SHARED),
    "against a sample of another size": against(HELD, Z),
    "excess risk of ERM": Eq(
        E(TASK.risk(CHOICE)) - BEST, sum(P(Eq(CHOICE, j)) * (TASK.risk(H[j]) - BEST) for j in (1, 2))
    ),
    "its sign": E(TASK.risk(CHOICE)) >= BEST,
    "an oracle exists": Ne(TASK.oracles(H), S.EmptySet),
    "the least empirical risk is optimistic": E(Min(*(TASK.empirical_risk(f, TRAIN) for f in H))) <= BEST,
    "bias and variance": Eq(E((B - c) ** 2), Var(B) + (E(B) - c) ** 2),
    "the posterior mean": Eq(el.BayesActions(Law(B, given=L), el.squared), FiniteSet(E(B, given=L))),
    "no rule beats it": E((B - E(B, given=L)) ** 2) <= E((B - g(L)) ** 2),
    "taking out what is known": Eq(E(A * Y, given=Y), Y * E(A, given=Y)),
    "total variance": Eq(Var(A), E(Var(A, given=Y)) + Var(E(A, given=Y))),
    "conditioning lowers the variance": Var(E(A, given=Y)) <= Var(A),
    "conditional Jensen": abs(E(A, given=Y)) <= E(abs(A), given=Y),
    "convex": exp(E(B)) <= E(exp(B)),
    "concave": E(sqrt(B)) <= sqrt(E(B)),
    "maximum": Max(E(A), E(B)) <= E(Max(A, B)),
    "Markov": P(t <= N) <= v / t,
    "Chebyshev": P(abs(A - m) >= t) <= v / t**2,
    "union": P((A > 0) | (Y > 1)) <= P(A > 0) + P(Y > 1),
    "Bayes": Eq(P(A > 0, given=Y > 1) * P(Y > 1), P(Y > 1, given=A > 0) * P(A > 0)),
    "independence": Eq(E(g(A) * h(B)), E(g(A)) * E(h(B))),
    "correlation": Cov(g(A), h(Y)) ** 2 <= Var(g(A)) * Var(h(Y)),
    "Popoviciu": Var(B) <= Rational(1, 4),
}
FALSE = {
    "a ghost of another law": against(ALIEN, W),
    "the sample as its own ghost": against(DATA, Z),
    "Jensen reversed": E(B) ** 2 >= E(B**2),
    "Jensen strict": E(B) ** 2 < E(B**2),
    "Markov with a sign": P(t <= A) <= m / t,
    "dependence": Eq(E(g(A) * h(A)), E(g(A)) * E(h(A))),
    "what is known is not averaged": Eq(E(DATA.mean(g(Z)), given=DATA), E(g(Z))),
    "a shared variable informs": Eq(E(SHARED.ghost().mean(L), given=SHARED), E(L)),
    "too small a variance": Var(B) <= Rational(1, 5),
}


@pytest.mark.parametrize("name", TRUE)
def test_a_true_claim_is_proved(name):
    verdict = prove(TRUE[name], assuming=TAME)
    assert verdict.status == "proved" and verdict.derivation.verify()


@pytest.mark.parametrize("name", FALSE)
def test_a_false_claim_is_refuted(name):
    verdict = prove(FALSE[name], assuming=TAME)
    assert verdict.status == "refuted" and verdict.derivation.verify()


def test_a_counterexample_is_a_law_at_which_the_claim_fails():
    law = prove(FALSE["too small a variance"]).counterexample[B.source.law]
    assert exact(Var(rv("B", law))) > Rational(1, 5) and all(0 <= value <= 1 for value in law.values)


@pytest.mark.parametrize(
    ("claim", "missing"),
    [
        (symmetrization(el.ArbitraryClass(bound=1), Sample(Z, 1)), "countable=True"),
        (symmetrization(el.ArbitraryClass(countable=True), Sample(Z, 1)), "bound="),
        (E(g(B)) <= E(abs(g(B))), "Borel(g)"),
        (E(Z) ** 2 <= E(Z**2), "finite mean"),
        (Eq(E(N * N - N), E(N * N) - E(N)), "finite mean"),
    ],
)
def test_a_missing_hypothesis_is_named(claim, missing):
    verdict = prove(claim)
    assert verdict.status == "unknown" and missing in verdict.reason


def test_an_assumed_moment_serves_as_a_hypothesis():
    assert prove(E(Z) ** 2 <= E(Z**2), assuming=E(Z**2) < oo)


def test_assumptions_that_no_law_meets_are_an_error():
    with pytest.raises(el.InvalidModel, match="no law meets"):
        prove(E(B**2) > 7, assuming=E(B) > 2)


def test_a_null_condition_does_not_make_every_claim_true():
    assert prove(E(g(A), given=Eq(Y, 2)) > 5, assuming=TAME).status != "proved"


def test_a_lemma_does_not_hide_a_parameter_at_which_it_is_undefined():
    claim = Piecewise((E(B / c**2), Ne(c, 0)), (-1, True)) >= 0
    assert prove(claim).status != "proved"


def test_symmetrization_takes_the_steps_in_the_order_of_the_text():
    (outer,) = prove(TRUE["symmetrization"]).derivation.steps
    reasons = [step.rule.explain(step) for step in (*outer.premises[0].steps, outer)]
    assert [step.relation for step in outer.premises[0].steps] == ["=", "<=", "<="]
    assert "Jensen" in reasons[1] and "supremum" in reasons[2] and "tower" in reasons[3]


def with_inner_steps(derivation, change):
    (outer,) = derivation.steps
    inner = replace(outer.premises[0], steps=tuple(change(list(outer.premises[0].steps))))
    return replace(derivation, steps=(replace(outer, premises=(inner,)),))


def test_verify_rejects_tampering():
    proof = prove(symmetrization(el.Dictionary([g])), assuming=TAME).derivation
    (outer,) = proof.steps
    assert proof.verify() and with_inner_steps(proof, list).verify()
    assert not with_inner_steps(proof, lambda steps: steps[1:]).verify()
    assert not with_inner_steps(proof, lambda s: [*s[:-1], replace(s[-1], relation="=")]).verify()
    assert not with_inner_steps(proof, lambda s: [replace(s[0], rule=s[-1].rule), *s[1:]]).verify()
    assert not with_inner_steps(proof, lambda s: [replace(s[0], premises=()), *s[1:]]).verify()
    assert not replace(proof, steps=(replace(outer, premises=()),)).verify()
    for dropped in (el.Borel(g), el.Bounded(g)):
        kept = tuple(condition for condition in proof.conditions if condition != dropped)
        assert not replace(proof, conditions=kept, steps=(replace(outer, hypotheses=()),)).verify()


def test_verify_rejects_a_counterexample_that_the_claim_does_not_allow():
    refutation = prove(FALSE["too small a variance"]).derivation
    (step,) = refutation.steps
    wide = replace(step.rule, choices=((B.source.law, el.Finite.uniform([-1, 1])),))
    assert not replace(refutation, steps=(replace(step, rule=wide),)).verify()


def test_only_the_names_of_bound_variables_are_ignored():
    twin = rv("B2", el.Arbitrary(support=(0, 1)))
    assert same(E(g(B)), E(g(twin))) and same(E(DATA.max(Z)), E(DATA.ghost().max(Z)))
    assert not same(g(B), g(twin)) and not same(E(g(B) * h(B)), E(g(B) * h(twin)))
    assert not same(E(g(Z)), E(g(W))) and not same(E(DATA.max(Z)), E(HELD.max(Z)))


def test_a_value_that_depends_on_the_class_is_refused():
    with pytest.raises(el.NoClosedForm, match="which class"):
        exact(E(el.Deviation(F, Sample(rv("C", el.Rademacher()), 2))))


SHAPES = [
    lambda u: u,
    lambda u: u**2,
    lambda u: abs(u - S.Half),
    lambda u: Indicator(u > S.Half),
    lambda u: 1 - u,
]
QUANTITIES = [
    lambda f, k, b, y: E(f(b)),
    lambda f, k, b, y: f(E(b)),
    lambda f, k, b, y: E(f(E(b, given=y))),
    lambda f, k, b, y: E(f(y)),
    lambda f, k, b, y: E(f(b) * k(y)),
    lambda f, k, b, y: E(f(b)) * E(k(y)),
    lambda f, k, b, y: E(Max(f(b), k(b))),
    lambda f, k, b, y: Max(E(f(b)), E(k(b))),
    lambda f, k, b, y: Var(f(b)),
    lambda f, k, b, y: E(Var(f(b), given=y)),
    lambda f, k, b, y: E(f(Sample(b, 2, name="pair").mean(b))),
]
GRID = [
    el.Finite({0: "1/2", 1: "1/2"}),
    el.Finite({"1/4": "1/3", "2/3": "2/3"}),
    el.Finite({0: "1/5", "1/2": "1/5", "9/10": "3/5"}),
    el.Dirac("1/3"),
]


@settings(max_examples=25)
@given(
    st.tuples(st.sampled_from(QUANTITIES), st.sampled_from(QUANTITIES)),
    st.tuples(st.sampled_from(SHAPES), st.sampled_from(SHAPES)),
    st.sampled_from(["<=", "<", "=="]),
)
def test_a_verdict_agrees_with_exact_values_on_a_grid_of_laws(quantities, shapes, sign):
    def claim(law):
        b = rv("B", law)
        return Relational(*(side(*shapes, b, rv("L", el.Bernoulli(b))) for side in quantities), sign)

    verdict = prove(claim(B.source.law))
    if verdict.status == "proved":
        assert all(exact(claim(law)) is S.true for law in GRID) and verdict.derivation.verify()
    elif verdict.status == "refuted":
        assert exact(claim(verdict.counterexample.get(B.source.law, GRID[0]))) is S.false


def test_a_supremum_of_a_constant_is_that_constant():
    functions, sample = el.ArbitraryClass("F", countable=True, bound=1), Sample(Z, n)
    gap = E(functions.sup(lambda f: sample.mean(f(Z)) - E(f(Z))))
    assert prove(gap >= 0).derivation.verify()
    assert prove(gap >= 0).status == "proved"
    assert prove(gap <= 0).status != "proved"
    assert prove(gap > 0).status != "proved"
