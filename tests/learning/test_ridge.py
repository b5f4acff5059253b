"""Ridge regression on listed data, against scikit-learn, SymPy's inverse and refitting."""

import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Eq, Lambda, Matrix, Symbol, cancel, diag, eye, ones, sqrt, symbols
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Ridge, derive, exact, rv
from exactlearn.learning.ridge.nouns import LeaveOneOutResiduals
from exactlearn.model.context import Context
from exactlearn.numbers.packed import pack, unpacked
from exactlearn.numbers.reading import read_table_number

lam, s = symbols("lambda s", positive=True)
x, t = symbols("x t", real=True)
LINE, Y = [[1, 0], [1, 1], [1, 2]], [1, 2, 2]
quick = settings(max_examples=15, deadline=None, derandomize=True)


def solved(query):
    derivation = derive(query)
    assert derivation.verify()
    return derivation.value


def same(first, second):
    return Matrix([first - second]).applyfunc(cancel).is_zero_matrix


def plain_weights(X, penalty, intercept):
    """The design with a last column of ones, and the matrix that takes y to all the parameters."""
    Z = Matrix(X).row_join(ones(len(X), int(intercept)))
    return Z, (Z.T * Z + diag(*[penalty] * len(X[0]), *[0] * intercept)).inv() * Z.T


def test_e13():
    ridge, X, y = Ridge("1/2", intercept=True), [[0, 0], [0, 0], [1, 1]], [0, 0.1, 1]
    assert solved(ridge.coefficients(X, y)) == Matrix([19, 19]) / 55
    assert solved(ridge.intercept(X, y)) == R(3, 22)


def test_e14():
    r = Symbol("r", nonnegative=True)
    constant = solved(Ridge(0).leave_one_out_error([-1, r, 1], [0, 1, 0], Lambda(x, 1)))
    line = derive(Ridge(0, intercept=True).leave_one_out_error([-1, r, 1], [0, 1, 0]))
    assert constant == R(1, 2) and line.verify()
    assert same(line.value, (4 / (1 + r) ** 2 + 1 + 4 / (1 - r) ** 2) / 3)
    assert line.value.subs(r, sqrt(9 + 4 * sqrt(6))).equals(constant)
    assert not all(condition.subs(r, 1) for condition in line.conditions)


def test_e15():
    top = lam**4 + 2 * lam**3 + 4 * lam**2 * s**2 + 2 * lam**2 + 12 * lam * s**2 + 24 * s**2
    printed = 2 * top / (lam**2 + 8 * lam + 6) ** 2
    assert same(solved(Ridge(lam).fixed_design(LINE, [1, 1], noise_variance=s**2).risk()), printed)
    beta = Ridge(lam).coefficients(LINE, [i + 1 + rv(f"e{i}", el.Normal(0, std=s)) for i in range(3)])
    assert same(solved(E((beta[0] - 1) ** 2 + (beta[1] - 1) ** 2)), printed)


@quick
@given(st.integers(2, 4), st.integers(1, 4), st.booleans(), st.booleans(), st.randoms(use_true_random=False))
def test_every_quantity_matches_the_plain_formulas(n, p, intercept, symbolic, chance):
    X = [[R(chance.randint(-4, 4), 2) for _ in range(p)] for _ in range(n)]
    y, ridge = Matrix([chance.randint(-3, 3) for _ in X]), Ridge(lam if symbolic else R(2, 3), intercept)
    Z, weights = plain_weights(X, R(2, 3), intercept)
    hat, left_out = Z * weights, []
    for i in range(n):
        others = [j for j in range(n) if j != i]
        refit = plain_weights([X[j] for j in others], R(2, 3), intercept)[1] * y[others, :]
        left_out.append(y[i] - (Z[i, :] * refit)[0])
    for query, expected in [
        (ridge.coefficients(X, y), (weights * y)[:p, :]),
        (ridge.hat_matrix(X), hat),
        (ridge.degrees_of_freedom(X), hat.trace()),
        (ridge.residuals(X, y), y - hat * y),
        (ridge.leave_one_out_residuals(X, y), Matrix(left_out)),
    ]:
        assert solved(query).subs(lam, R(2, 3)) == expected


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("shape", [(20, 13), (13, 20)])
def test_scikit_learn_agrees(shape, intercept):
    from sklearn import linear_model

    chance = np.random.default_rng(1)
    X, y, new = chance.normal(size=shape), chance.normal(size=shape[0]), chance.normal(size=(2, shape[1]))
    ridge, theirs = Ridge(0.7, intercept), linear_model.Ridge(0.7, fit_intercept=intercept).fit(X, y)
    assert list(map(float, solved(ridge.coefficients(X, y)))) == pytest.approx(theirs.coef_)
    assert list(map(float, solved(ridge.predictions(X, y, at=new)))) == pytest.approx(theirs.predict(new))
    errors = linear_model.RidgeCV([0.7], fit_intercept=intercept, store_cv_results=True).fit(X, y).cv_results_
    assert float(exact(ridge.leave_one_out_error(X, y))) == pytest.approx(errors.mean())


@pytest.mark.parametrize("noise", [3, [1, 2, 5]])
def test_a_fixed_design_matches_the_plain_formulas(noise):
    X, truth = [[0, 1], [1, 3], [2, 2]], Matrix([1, -2, 4])
    study = Ridge(2, intercept=True).fixed_design(X, [1, -2], intercept=4, noise_variance=noise)
    Z, weights = plain_weights(X, 2, True)
    covariance = weights * (3 * eye(3) if noise == 3 else diag(*noise)) * weights.T
    for asked, reading, count in [
        (("coefficients",), eye(3)[:2, :], 1),
        (("predictions",), Z, 3),
        (("predictions", [[5, 7]]), Matrix([[5, 7, 1]]), 1),
    ]:
        bias, spread = reading * (weights * Z * truth - truth), reading * covariance * reading.T
        assert solved(study.bias(*asked)) == bias
        assert solved(study.covariance(*asked)) == spread
        assert solved(study.risk(*asked)) == (bias.dot(bias) + spread.trace()) / count


def test_a_truth_that_is_not_linear_is_a_bias():
    study = Ridge(0).fixed_design(LINE, means=[0, 1, 4], noise_variance=s)
    assert solved(study.squared_bias("predictions")) == R(2, 9)
    assert solved(study.variance("predictions")) == 2 * s / 3


def test_a_task_accepts_the_fitted_predictor():
    U = rv("U", el.Uniform(0, 1))
    line = Ridge(0, intercept=True).predictor([0, 1], [0, 1])
    parabola = Ridge(0).predictor([0, 1, 2], [0, 1, 4], Lambda(x, (1, x, x**2)))
    assert [solved(el.Task(U, U**2, el.squared).risk(f)) for f in (line, parabola)] == [R(1, 30), 0]


def test_random_features_are_taken_case_by_case():
    A = rv("A", el.Finite.uniform([1, 2]))
    assert solved(E(Ridge(1).coefficients([A], [1])[0])) == (R(1, 2) + R(2, 5)) / 2


@pytest.mark.parametrize("X", [[[1, 2], [2, 4]], [[1, 2, 3], [1, 0, 1]], [[t, 2 * t], [1, 2]]])
def test_a_singular_system_gives_a_null_vector(X):
    fit = Ridge(x).coefficients(X, [1, 2])
    for ask in (lambda: exact(fit.subs(x, 0)), lambda: exact(fit, assuming=Eq(x, 0))):
        with pytest.raises(el.Undefined, match="singular") as caught:
            ask()
        vector = caught.value.null_vector
        assert any(vector) and (Matrix(X) * vector).is_zero_matrix and str(vector.flat()) in str(caught.value)


def test_a_leverage_of_one_leaves_no_error_without_a_penalty():
    X = [[1, 0], [2, 0], [0, 1]]
    with pytest.raises(el.Undefined, match="Example 3 has leverage 1"):
        exact(Ridge(0).leave_one_out_error(X, Y))
    assert (x > 0) in derive(Ridge(x).leave_one_out_error(X, Y)).conditions


def test_checks_reject_wrong_values():
    ridge = Ridge(1, intercept=True)
    for noun in (
        ridge.coefficients(LINE, Y),
        ridge.hat_matrix(LINE),
        ridge.degrees_of_freedom(LINE),
        ridge.leave_one_out_residuals(LINE, Y),
    ):
        assert noun.check(exact(noun), Context()) and not noun.check(2 * exact(noun), Context())


def test_long_tables_pickle_and_print_briefly():
    X = np.arange(200).reshape(40, 5) ** 2 % 17
    fit = Ridge(1).coefficients(X, X[:, 0])
    assert pickle.loads(pickle.dumps(fit)) == fit != Ridge(1).coefficients(X + 1, X[:, 0])
    assert "40 by 5" in derive(fit).text()


@pytest.mark.parametrize(
    "build",
    [
        lambda: Ridge(1).coefficients([[float("nan")] * 70], [1]),
        lambda: Ridge(1).coefficients([[float("inf")] * 70], [1]),
        lambda: Ridge(1).predictions(LINE, Y, at=[1, 2]),
        lambda: Ridge(1).leave_one_out_error([1], [1]),
        lambda: Ridge(1).fixed_design(LINE, [1], noise_variance=1),
        lambda: Ridge(1).fixed_design(LINE, [1, 1], noise_variance=-1),
        lambda: Ridge(1).fixed_design(LINE, means=Y, noise_variance=1).bias(),
    ],
)
def test_bad_input_is_refused(build):
    with pytest.raises(el.InvalidModel):
        build()


def test_a_random_penalty_must_not_be_negative():
    with pytest.raises(el.NoClosedForm, match="every outcome"):
        exact(E(Ridge(rv("U", el.Uniform(-1, 1))).coefficients([1, 2], [1, 2])[0]))


fractions = st.builds(lambda a, b: a / b, st.integers(-(10**6), 10**6), st.integers(1, 10**6))


@quick
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False) | fractions, min_size=30, max_size=60))
def test_packing_reads_floats_as_tables_do(cells):
    assert unpacked(pack(len(cells), 1, cells)).flat() == list(map(read_table_number, cells))


decimals = st.decimals(allow_nan=False, allow_infinity=False)
short = st.builds(lambda a, k: a / 10**k, st.integers(-(10**13), 10**13), st.integers(0, 8))
KINDS = [st.integers(), short, decimals, decimals.map(str), st.fractions(), st.fractions().map(R)]


@pytest.mark.parametrize("kind", [*KINDS, st.one_of(*KINDS, st.fractions().map(str))], ids=range(7))
@quick
@given(st.data())
def test_packing_reads_each_kind_of_cell_as_tables_do(kind, data):
    cells = data.draw(st.lists(kind, min_size=1, max_size=4))
    assert unpacked(pack(len(cells), 1, cells)).flat() == list(map(read_table_number, cells))


def test_a_long_symbolic_error_is_refused_before_the_residuals(monkeypatch):
    chance = random.Random(1)
    y, *columns = (chance.choices(range(-99, 100), k=100) for _ in range(7))
    monkeypatch.setattr(LeaveOneOutResiduals, "_shortcut", lambda *_: pytest.fail("they were computed"))
    with pytest.raises(el.TooLarge, match="leave_one_out_residuals"):
        exact(Ridge(lam).leave_one_out_error(list(zip(*columns, strict=True)), y))


def test_equal_leverages_keep_a_symbolic_error_short():
    X = [[1 - 2 * (i >> j & 1) for j in range(6)] for i in range(64)]
    y = [i * i % 7 for i in range(64)]
    error = exact(Ridge(lam).leave_one_out_error(X, y))
    assert error.subs(lam, 3) == exact(Ridge(3).leave_one_out_error(X, y))
