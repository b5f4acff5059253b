from dataclasses import replace

import pytest
from sympy import (
    DiagMatrix,
    Function,
    I,
    Identity,
    ImmutableMatrix,
    IndexedBase,
    Matrix,
    MatrixSymbol,
    Q,
    Rational,
    S,
    Sum,
    Symbol,
    exp,
    eye,
    sqrt,
    symbols,
)

import exactlearn as el
from exactlearn.errors import InvalidModel
from exactlearn.model.matrices import MatrixSum
from exactlearn.model.matrix_statements import PositiveSemidefinite
from exactlearn.proof.matrices import rules
from exactlearn.proof.matrices.wording import Square
from exactlearn.proof.verb import prove
from exactlearn.proof.verdict import deduction

definite, semidefinite, invertible = Q.positive_definite, PositiveSemidefinite, Q.invertible
n, k = symbols("n k", integer=True, positive=True)
i, m = symbols("i m", integer=True)
t, a, b = symbols("t a b", real=True)
lam, mu = Symbol("lambda", positive=True), Symbol("mu", nonnegative=True)
Psi, W, K = MatrixSymbol("Psi", n, k), MatrixSymbol("W", n, n), MatrixSymbol("K", n, n)
x, y, w = MatrixSymbol("x", k, 1), MatrixSymbol("y", k, 1), MatrixSymbol("w", n, 1)
Ik, In = Identity(k), Identity(n)
gram, row_product = Psi.T * Psi, Psi[i, :].T * Psi[i, :]
ridge = gram + lam * Ik
u, z = IndexedBase("u", nonnegative=True), IndexedBase("z")
X, B = el.rv("X", el.Normal(0, std=1)), el.rv("B", el.Bernoulli(Rational(1, 2)))
data = el.Sample(X, n)
f, g = symbols("psi_1 psi_2", cls=Function)
design = Matrix(3, 2, symbols("x1:7", real=True))


def moments(features, total=data.sum):
    return Matrix([[total(one * other) for one in features] for other in features])


TRUE = [
    (invertible(ridge), None),
    (definite(gram / n + t * Ik), t > 0),
    (semidefinite(Psi * Psi.T + mu * In), None),
    (invertible(K + lam * In), semidefinite(K)),
    (semidefinite(K * K + lam * K), semidefinite(K)),
    (definite(Psi.T * W * Psi), [definite(W), Q.fullrank(Psi), n >= k]),
    (definite(W.T * W), invertible(W)),
    (definite(Psi.T * DiagMatrix(w) * Psi + lam * Ik), semidefinite(DiagMatrix(w))),
    (invertible(x * x.T + mu * y * y.T + lam * Ik), None),
    (invertible(MatrixSum(row_product, (i, 0, n - 1)) + lam * Ik), None),
    (semidefinite(Sum(u[i] * row_product, (i, 0, n - 1))), None),
    (Q.symmetric(MatrixSum(z[i] * row_product, (i, 0, n - 1)) + t * Ik), None),
    (invertible(moments([f(X), g(X)]) + lam * eye(2)), None),
    (invertible(moments([1, X, X**2], data.mean) + lam * eye(3)), None),
    (definite(moments([exp(X), X - data.mean(X), el.Indicator(X > 0)]) + lam * eye(3)), None),
    (definite(Matrix(2, 2, lambda p, q: Sum(z[i, p] * z[i, q], (i, 1, n))) + lam * eye(2)), None),
    (definite(Matrix([[n + lam, data.sum(X)], [data.sum(X), data.sum(X**2) + lam]])), None),
    (semidefinite(Matrix([[1, data.mean(X)], [data.mean(X), data.mean(X**2)]])), None),
    (invertible(moments([1, X]) + Matrix([[0, 0], [0, lam]])), None),
    (definite(design.T * design + lam * eye(2)), None),
    (invertible(el.Ridge(lam).matrix([[1, 2], [2, 4], [3, 6]])), None),
    (definite(ridge.I), None),
    (Q.symmetric(Psi * ridge.I * Psi.T), None),
    (invertible(W.T * K.I), [invertible(W), definite(K)]),
    (Q.symmetric(W + W.T), None),
    (Q.singular(gram), n < k),
    (Q.singular(x * x.T + y * y.T), k > 2),
    (definite(Matrix([[1, t], [t, 1]])), abs(t) < 1),
    (invertible(Matrix([[1, t], [-t, 1]])), None),
]


@pytest.mark.parametrize(("claim", "assuming"), TRUE)
def test_true_claims_are_proved_and_rechecked(claim, assuming):
    verdict = prove(claim, assuming)
    assert verdict.status == "proved"
    assert verdict.derivation.verify()
    assert verdict.derivation.text() and verdict.derivation.latex()


def at(matrix, point):
    sizes = {key: value for key, value in point.items() if not value.is_Matrix}
    blocks = {key.subs(sizes): value for key, value in point.items() if value.is_Matrix}
    return ImmutableMatrix(matrix.subs(sizes).subs(blocks).doit().as_explicit())


@pytest.mark.parametrize(
    ("matrix", "assuming"),
    [
        (gram, None),
        (gram, n >= 20 * k),
        (gram + t * Ik, t < -7),
        (gram + mu * Ik, None),
        (gram - 3 * Ik, None),
        (K + lam * In, None),
        (Psi.T * W * Psi + lam * Ik, Q.symmetric(W)),
        (ImmutableMatrix([[1, t], [t, 3]]), None),
    ],
)
def test_a_counterexample_is_singular_and_allowed(matrix, assuming):
    verdict = prove(invertible(matrix), assuming)
    point = verdict.counterexample
    assert at(matrix, point).det() == 0
    assert verdict.derivation.verify()
    if assuming is not None:
        assert assuming.subs(point) if assuming.is_Relational else point[W].is_symmetric()


@pytest.mark.parametrize(
    ("claim", "assuming"),
    [
        (definite(gram), Q.fullrank(Psi)),
        (definite(Psi.T * DiagMatrix(w) * Psi + lam * Ik), None),
        (semidefinite(Sum(z[i] * row_product, (i, 0, n - 1))), None),
        (semidefinite(W * W), None),
        (Q.symmetric(W * K), [definite(W), definite(K)]),
        (Q.singular(gram), None),
        (definite(MatrixSum(Ik, (i, 1, m))), m >= 0),
        (invertible(moments([f(X), g(X)])), None),
        (invertible(moments([1, X])), None),
        (invertible(moments([1, B], el.Sample(B, 3).sum)), None),
        (invertible(el.Ridge(0).matrix([[1, 2], [2, 4], [3, 6]])), None),
    ],
)
def test_false_claims_are_refuted(claim, assuming):
    verdict = prove(claim, assuming)
    assert verdict.status == "refuted"
    assert verdict.derivation.verify()
    assert verdict.derivation.text() and verdict.derivation.latex()


@pytest.mark.parametrize(
    ("claim", "assuming"),
    [
        (semidefinite(MatrixSum(x * x.T, (i, 1, m))), m <= -1),  # a reversed sum counts negatively
        (semidefinite(MatrixSum(i * x * x.T, (i, -3, 1))), i > 0),  # another i
        (semidefinite(Matrix([[Sum(i, (i, -3, 1))]])), i > 0),
        (semidefinite(Matrix([[1, data.sum(X)], [data.sum(X), data.sum(X**2)]])), None),
        (semidefinite(Matrix([[Sum(z[i], (i, 1, n))]])), None),
        (invertible(moments([f(X), X]) + Matrix([[0, 0], [0, lam]])), None),
        (invertible(W.I), None),
        (definite(Matrix([[1, 1], [0, 1]])), None),
        (definite(In + W - W.T), None),
        (semidefinite(Matrix([[a**2, 1], [1, b**2]])), None),
    ],
)
def test_traps_are_not_proved(claim, assuming):
    assert prove(claim, assuming).status != "proved"


def test_an_unknown_verdict_names_what_is_missing():
    assert "invertible" in prove(invertible(W.I)).reason
    assert "not symmetric" in prove(definite(Matrix([[1, 1], [0, 1]]))).reason
    assert "sign of t" in prove(definite(W + t * In), [definite(W), Q.upper_triangular(W)]).reason


@pytest.mark.parametrize(
    ("claim", "assuming"),
    [
        (invertible(Psi), None),
        (invertible(t), None),
        (semidefinite((W + I * K).T * (W + I * K)), None),
        (invertible(W), [definite(W), Q.singular(W)]),
        (invertible(W), [definite(W), semidefinite(-W)]),
        (invertible(W), definite(Matrix([[1, 2], [2, 1]]))),
    ],
)
def test_bad_input_is_refused(claim, assuming):
    with pytest.raises(InvalidModel):
        prove(claim, assuming)


def test_the_derivation_has_the_line_of_squares():
    assert "= |Psi*v|^2 + lambda*|v|^2 > 0" in prove(invertible(ridge)).derivation.text()
    text = prove(invertible(moments([f(X), g(X)]) + lam * eye(2))).derivation.text()
    assert "sum((v_1*psi_1(X_i) + v_2*psi_2(X_i))^2, i=1..n) + lambda*|v|^2 > 0" in text


def changed(derivation, claim=None, **changes):
    claim = derivation.query if claim is None else claim
    return replace(derivation, query=claim, steps=(replace(derivation.steps[0], left=claim, **changes),))


def test_verify_rejects_a_changed_proof():
    proof = prove(definite(K + t * In), [semidefinite(K), t > 0]).derivation
    assert changed(proof).verify()
    hypotheses = proof.steps[0].hypotheses
    for dropped in hypotheses:
        assert not changed(proof, hypotheses=tuple(h for h in hypotheses if h != dropped)).verify()
    for condition in proof.conditions:
        assert not replace(proof, conditions=(condition,)).verify()
    assert not changed(proof, definite(K - t * In)).verify()
    assert not changed(proof, definite(W + t * In)).verify()
    assert not replace(changed(proof, right=S.false), value=S.false).verify()
    assert not changed(prove(invertible(ridge)).derivation, premises=()).verify()


def test_no_lemma_proves_a_false_claim():
    lemmas = [
        rules.Assumed(),
        rules.QuadraticForm(),
        rules.ByEntries(),
        rules.Diagonal(),
        rules.Inherited(),
        rules.InvertibleFactors(),
        rules.LowRank(),
        rules.OwnTranspose(),
        rules.Implied(invertible, (), "made up"),
        *rules.IMPLICATIONS,
    ]
    true = prove(semidefinite(gram)).derivation
    for claim in (invertible(gram), definite(gram), Q.singular(gram), Q.symmetric(W), invertible(Psi)):
        assert not any(deduction(claim, True, lemma, [true]).verify() for lemma in lemmas)


@pytest.mark.parametrize(
    ("claim", "squares"),
    [
        (semidefinite(Matrix([[1, 2], [2, 1]])), [[1, 2]]),
        (semidefinite(Matrix([[-1]])), [[I]]),
        (semidefinite(Matrix([[t]])), [[sqrt(t)]]),
        (definite(Matrix([[2, 2], [2, 2]])), [[1, 1], [1, 1]]),
        (definite(Matrix([[t**2]])), [[t]]),
    ],
)
def test_verify_rejects_false_squares(claim, squares):
    terms = tuple(Square(S.One, (ImmutableMatrix([row]),)) for row in squares)
    assert not deduction(claim, True, rules.CompletedSquares(terms, terms)).verify()


def test_verify_rejects_a_changed_counterexample():
    verdict = prove(invertible(gram + t * Ik), t <= 0)
    good = {n: S.One, k: S.One, t: S.NegativeOne, Psi: ImmutableMatrix([[1]])}

    def accepts(point, claim=None):
        return changed(verdict.derivation, claim, rule=rules.MatrixCounterexample(point)).verify()

    assert accepts(good)
    assert not accepts(good | {t: S.Zero})
    assert not accepts(good | {n: S(2)})
    assert not accepts(good | {t: S.One, Psi: ImmutableMatrix([[I]])})
    assert not accepts(good | {lam: S.NegativeOne}, invertible(ridge))
    assert not accepts(good | {t: S.One}, invertible(gram - t * Ik))
    assert not accepts({})
