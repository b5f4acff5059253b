"""Ridge regression on a MatrixSymbol, against the same regression on listed data."""

import pytest
from sympy import Eq, Identity, ImmutableMatrix, Lambda, MatrixSymbol, Rational, symbols

import exactlearn as el

n, d, m = symbols("n d m", integer=True, positive=True)
lam, x = symbols("lambda x", positive=True)
X, y = MatrixSymbol("X", n, d), MatrixSymbol("y", n, 1)
LISTED = {
    "X": ImmutableMatrix([[1, 0], [1, 3], [2, -1], [0, 5]]),
    "y": ImmutableMatrix([1, 2, -2, 7]),
    "Z": ImmutableMatrix([[4, 1], [0, -3], [2, 2]]),
}
QUESTIONS = {
    "matrix": lambda ridge, X, y, Z: ridge.matrix(X),
    "coefficients": lambda ridge, X, y, Z: ridge.coefficients(X, y),
    "fitted": lambda ridge, X, y, Z: ridge.predictions(X, y),
    "predictions": lambda ridge, X, y, Z: ridge.predictions(X, y, at=Z),
    "residuals": lambda ridge, X, y, Z: ridge.residuals(X, y),
    "hat_matrix": lambda ridge, X, y, Z: ridge.hat_matrix(X),
    "degrees_of_freedom": lambda ridge, X, y, Z: ridge.degrees_of_freedom(X),
}


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("penalty", [0, Rational(3, 2)])
@pytest.mark.parametrize("name", QUESTIONS)
def test_a_formula_at_listed_data_is_the_listed_answer(name, penalty, intercept):
    ridge, Z = el.Ridge(penalty, intercept=intercept), MatrixSymbol("Z", m, d)
    values = {X: LISTED["X"], y: LISTED["y"], Z: LISTED["Z"], n: 4, d: 2, m: 3}
    found = QUESTIONS[name](ridge, X, y, Z).xreplace(values)
    found = found.replace(
        lambda part: getattr(part, "is_Matrix", False), lambda part: part.doit().as_explicit()
    )
    assert found.doit() == el.exact(QUESTIONS[name](ridge, **LISTED))


def test_the_coefficients_are_the_textbook_formula():
    assert el.prove(Eq(el.Ridge(lam).coefficients(X, y), (X.T * X + lam * Identity(d)).I * X.T * y))


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda ridge: ridge.intercept(X, y), "needs listed data"),
        (lambda ridge: ridge.leave_one_out_residuals(X, y), "needs listed data"),
        (lambda ridge: ridge.leave_one_out_error(X, y), "needs listed data"),
        (lambda ridge: ridge.predictor(X, y), "needs listed data"),
        (lambda ridge: ridge.fixed_design(X, [1], noise_variance=1), "needs listed data"),
        (lambda ridge: ridge.coefficients(X, y, Lambda(x, (x, x**2))), "feature_map needs listed data"),
        (lambda ridge: ridge.coefficients(X, MatrixSymbol("y", d, 1)), "y is d by 1 and X is n by d"),
        (lambda ridge: ridge.coefficients(X, [1, 2]), "not a matrix"),
        (lambda ridge: ridge.predictions(X, y, at=X.T), "X.T is d by n and X is n by d"),
    ],
)
def test_refusals(ask, words):
    with pytest.raises(el.InvalidModel, match=words):
        ask(el.Ridge(1, intercept=True))
