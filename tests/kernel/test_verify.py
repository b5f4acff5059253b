"""`verify()` must be able to fail, and must not fail a right answer."""

from dataclasses import replace
from importlib import import_module
from pkgutil import walk_packages

import pytest
from sympy import (
    Derivative,
    Eq,
    Integral,
    Lambda,
    Max,
    Min,
    S,
    Sum,
    Symbol,
    exp,
    floor,
    hyper,
    log,
    sign,
    symbols,
)
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Indicator, Law, P, Sample, Var, derive, exact, rv
from exactlearn.engine import rules
from exactlearn.engine.rules.algebra import Linearity
from exactlearn.engine.rules.definitions import Definition
from exactlearn.engine.rules.quantiles import FirstInteger
from exactlearn.kernel.rule import Rule
from exactlearn.kernel.trusted import TRUSTED
from exactlearn.learning import dictionary_pruning
from exactlearn.model.context import Context
from exactlearn.model.laws.written import written_law
from exactlearn.verification.second_opinion import second_opinion

n, k = symbols("n k", integer=True, positive=True)
(x, y), p = symbols("x y", real=True), Symbol("p", positive=True)
Z, W = rv("Z", el.Normal(0, std=1)), rv("W", el.Normal(1, std=2))
U, V = (rv(name, el.Uniform(0, 1)) for name in "UV")
T1, T2 = (rv(name, el.Exponential(rate=1)) for name in ("T1", "T2"))
D1, D2 = (rv(name, el.DiscreteUniform(1, 6)) for name in ("D1", "D2"))
B, K = rv("B", el.Bernoulli("1/3")), rv("K", el.Poisson(2))
X = rv("X", el.Normal(Z, std=1))
DATA, NORMALS = Sample(X, 3, given=Z), Sample(Z, n)
A1, A2, A3 = rv("A1 A2 A3", el.Dirichlet([1, 2, 3]))
C1, C2 = rv("C1 C2", el.MultivariateNormal([1, 0], [[2, 1], [1, 3]]))
D, F, G = rv("D F G", el.MultivariateNormal([0, 0, 0], [[2, 2, 1], [2, 2, 1], [1, 1, 1]]))
M1, M2, M3 = rv("M1 M2 M3", el.Multinomial(10, [A1, A2, A3]))
LOW = rv("L", el.Uniform(0, 1 + 2 * U))
J1, J2 = rv("J1 J2", el.Density((x, y), x + y, ((0, 1), (0, 1))))
SLIP = R(101, 100)


def test_evidence_names_the_kinds_of_check():
    assert derive(E(D1 * D2)).evidence() >= {"enumeration"}
    assert derive(E(rv("G", el.Gamma(3, rate=2)) ** 2)).evidence() - {"algebra"} == {"numerical"}
    assert "solver" not in el.prove(x**2 + 1 > 0).derivation.evidence()
    anything = rv("Y", el.Arbitrary(mean=x, variance=1))
    assert "theorem" in derive(E(anything**2)).evidence()
    assert replace(derive(E(D1)), value=S(4)).evidence() == set()


@pytest.mark.parametrize("parent", [Rule, Linearity])
def test_a_foreign_rule_verifies_nothing(parent):
    foreign = type(parent.__name__, (parent,), {"check": lambda *_: True, "__module__": parent.__module__})
    assert not el.Derivation(E(D1), (el.Step(E(D1), "=", R(7, 2), foreign()),), R(7, 2)).verify()


def test_contradictory_conditions_verify_nothing():
    derivation = derive(E(x * D1))
    assert replace(derivation, conditions=(x > 1,)).verify()
    assert not replace(derivation, conditions=(x > 1, x < 0)).verify()


def test_a_step_may_not_be_taken_under_conditions_that_its_derivation_lacks():
    derivation = derive(E(abs(x * D1)), assuming=x > 0)
    assert derivation.verify() and all(step.conditions == (x > 0,) for step in derivation.steps)
    assert not replace(derivation, conditions=()).verify()


def test_the_trusted_list_is_that_of_the_rules_in_use():
    modules = [
        import_module(module.name)
        for package in ("exactlearn.engine", "exactlearn.proof")
        for module in walk_packages(import_module(package).__path__, f"{package}.")
    ]
    listed = {
        getattr(import_module(f"exactlearn.{module}"), name)
        for module, names in TRUSTED.items()
        for name in names.split()
    }
    ours = {k for module in modules for k in vars(module).values() if type(k) is type and issubclass(k, Rule)}
    assert {*rules.BEFORE_PARTS, *rules.WITH_PARTS_KNOWN, *rules.ON_PLAIN_EXPRESSIONS} <= listed
    assert [kind for kind in ours - listed if not kind.__subclasses__()] == []
    assert len(ours & listed) > len(listed) // 2
    assert [kind for kind in listed if not kind.__doc__] == []


@pytest.mark.parametrize(
    ("law", "formula", "query"),
    [
        (el.Normal, "moment", E(Z**4)),
        (el.Normal, "weight", el.Normal(1, std=2).pdf(3)),
        (el.Normal, "mgf_at", E(exp(W))),
        (el.Uniform, "weight", E(log(1 + U))),
        (el.Cauchy, "quantile_at", el.Cauchy(1, 2).quantile("19/20")),
        (el.DiscreteUniform, "quantile_at", el.DiscreteUniform(1, 6).quantile("1/2")),
        (el.Poisson, "moment", Var(K)),
    ],
    ids=str,
)
def test_an_error_in_a_formula_of_a_law_is_seen(monkeypatch, law, formula, query):
    right, original = exact(query), getattr(law, formula)
    monkeypatch.setattr(law, formula, lambda *args: SLIP * original(*args))
    derivation = derive(query)
    assert derivation.value != right and not derivation.verify()


def test_a_table_that_does_not_total_one_is_seen(monkeypatch):
    original = el.DiscreteUniform.table
    monkeypatch.setattr(el.DiscreteUniform, "table", lambda law: [(v, SLIP * m) for v, m in original(law)])
    die = rv("D", el.DiscreteUniform(2, 9))
    assert not derive(E(Max(die, 3) ** S.Half)).verify()


def opinions(query, value):
    return [o.agrees for o in second_opinion(el.Step(query, "=", value, Rule()), value, Context(), 1e12)]


# Each right value is a textbook one.
@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        (E(T1, given=Eq(T1 + T2, 1)), S.Half, None),
        (E(1 + 2 * U, given=Eq(LOW, 0)), 2 / log(3), None),
        (E(V, given=[Eq(U, R(1, 3)), Eq(2 * U, R(2, 3))]), S.Half, None),
        (E(J2, given=Eq(J1, S.Half)), R(7, 12), None),
        (Law((J1, J2 - J1)).pdf((R(1, 4), R(1, 4))), R(3, 4), None),
        (el.Least(n, n**2 > 50), S(8), S(9)),
        (el.Least(n, n > 1 / p), floor(1 / p) + 1, floor(1 / p) + 2),
        (E(Z, given=Z + W), (Z + W - 1) / 5, None),
        (E(Z, given=DATA), DATA.sum(X) / 4, None),
        (Var(C1, given=Eq(C2, 3)), R(5, 3), None),
        (E(A2, given=Eq(A1, S.Half)), R(1, 5), None),
        (E(G, given=Eq(F, 3)), R(3, 2), None),
        (P(Eq(D, F)), S.One, None),
        (E(A1, given=[Eq(M1, 5), Eq(M2, 3)]), R(6, 16), None),
        (P(Eq(NORMALS.draw(1), NORMALS.max(Z))), 1 / n, None),
        (P(Sample(U, 5).order(3, U) > S.Half), S.Half, None),
        (el.Binomial(3, 1).cdf(x), Indicator(x >= 3), None),
        (el.Beta("1/2", "1/2").mgf(2), hyper([S.Half], [1], 2), None),
        (Law(T1 / T2).pdf(1), R(1, 4), None),
        (Derivative(E(exp(x * Z)), x), x * exp(x**2 / 2), None),
        (Integral(E(rv("C", el.Bernoulli(p))), (p, 0, 1)), S.Half, None),
        (Sum(E(Z**2), (k, 1, n)), n, None),
        (Law(Z, given=DATA.observed([1, 2, 4])), el.Normal("7/4", std="1/2"), el.Normal("7/4", std="0.51")),
        (Law(sign(Z)), el.Rademacher(), el.Finite({-SLIP: "1/2", SLIP: "1/2"})),
        (Law(floor(T1)), el.Geometric(1 - exp(-1), start=0), el.Geometric(SLIP * (1 - exp(-1)), start=0)),
        (
            Law(U**2),
            el.Density(x, 1 / (2 * x**S.Half), (0, 1)),
            written_law(SLIP / (2 * x**S.Half), x, S.Zero, S.One),
        ),
        (Law(K + rv("L", el.Poisson(3))), el.Poisson(5), el.Poisson(5 * SLIP)),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_second_opinion_tells_a_right_value_from_one_a_hundredth_off(query, right, wrong):
    assert set(opinions(query, right)) == {True}
    assert False in opinions(query, SLIP * right if wrong is None else wrong)


@pytest.mark.parametrize(
    "query",
    [
        P(Z > 30),
        E(Z, given=Z > 30),
        P(R(1, 1000) > U + V),
        P(R(1, 10**13) > U),
        E(Indicator(R(1, 10**9) > U) * 10**9),
        Var(rv("N", el.Normal(10**6, std="0.001"))),
        E(rv("N", el.Normal(10**20, std=1)) ** 2),
        el.Poisson(300).cdf(300),
        el.Exponential(rate=1).quantile(R(1, 10**40)),
        el.Beta(50, 50).quantile(1),
        el.Mixture([("1/2", el.Uniform(0, 1)), ("1/2", el.Uniform(1, 2))]).pdf(x),
        E(B, given=Eq(rv("Y", el.Uniform(0, B + 1)), 1)),
        Law(Min(2, T1)),
        P(Eq(D1, 1), given=D1 + D2),
        Law(B, given=B + D1),
    ],
    ids=lambda query: str(query)[:40],
)
def test_rare_events_narrow_peaks_and_jumps_fail_no_right_answer(query):
    assert derive(query).verify()


def test_an_integral_that_converges_too_slowly_for_quadrature_is_not_rejected():
    try:
        assert derive(E(U ** R(-99, 100))).verify()
    except el.TooLarge as refusal:
        assert "numer" in str(refusal) or "check" in str(refusal)


def test_a_rule_with_a_check_of_its_own_rejects_another_value():
    derivation = derive(el.Poisson(3).quantile("1/2"))
    (step,) = derivation.steps
    assert isinstance(step.rule, FirstInteger) and step.rule.check(step, Context())
    assert not step.rule.check(replace(step, right=step.right + 1), Context())


FEATURE, LABEL = rv("F L", el.Finite({(0, 0): "1/4", (1, 1): "1/4", (2, 0): "1/6", (3, 1): "1/3"}))
TASK = el.Task(FEATURE, LABEL, el.zero_one)
THRESHOLDS = [Lambda(x, Indicator(x >= R(step, 10))) for step in range(40)]


def steps_of(derivation):
    return [
        each for step in derivation.steps for each in (step, *(s for p in step.premises for s in steps_of(p)))
    ]


@pytest.mark.parametrize(
    "question",
    [
        lambda: TASK.oracle_risk(THRESHOLDS),
        lambda: E(TASK.risk(TASK.erm(THRESHOLDS, Sample((FEATURE, LABEL), 3)))),
        lambda: TASK.erm(THRESHOLDS, [(0, 0), (1, 0), (2, 1)])(1),
        lambda: E(el.Deviation(THRESHOLDS, Sample(FEATURE, 2))),
        lambda: E(el.RademacherComplexity(THRESHOLDS, Sample(FEATURE, 2))),
    ],
)
def test_the_cut_of_a_dictionary_is_a_step_that_can_fail(monkeypatch, question):
    derivation = derive(question())
    cuts = [step for step in steps_of(derivation) if isinstance(step.left, dictionary_pruning.Pruned)]
    assert cuts and isinstance(cuts[0].rule, Definition) and derivation.verify()
    monkeypatch.setattr(dictionary_pruning, "_winners", lambda *_: [0, 39])
    monkeypatch.setattr(dictionary_pruning, "_unlike", lambda *_: [0, 39])
    assert not derive(question()).verify()


GAMMAS, Q = Sample(rv("H", el.Gamma(shape=p, rate=1)), 3), rv("Q", el.ChiSquared(k))
L1, L2 = rv("L1", el.LogNormal(1, log_std=1)), rv("L2", el.LogNormal(0, log_std=2))


@pytest.mark.parametrize(
    ("query", "value"),
    [
        (Law(Z / (Q / k) ** S.Half), el.StudentT(k)),
        (P((GAMMAS.draw(1) < GAMMAS.draw(2)) & (GAMMAS.draw(2) < GAMMAS.draw(3))), R(1, 6)),
        (E(Sample(B, n).product(1 + B)), R(4, 3) ** n),
        (Law(L1**2 / L2), el.LogNormal(2, log_variance=8)),
    ],
    ids=["t", "order", "product", "log-normal"],
)
def test_theorems_with_symbols_give_the_textbook_value_and_verify(query, value):
    derivation = derive(query)
    assert derivation.value == value
    assert derivation.verify()
