"""Textbook algebra: each claim is proved, and is refuted with a sign, factor or transpose changed."""

import pytest
from algebra import names
from algebra.names import S0, S1, U1, U2, A, B, C, D, F, G, K, O, W, X, d, i, j, n, p, q, t, u, v, w, y, z
from sympy import BlockMatrix, Determinant, Eq, Identity, Product, Q, Symbol, Trace, exp, log, sqrt

import exactlearn as el
from exactlearn import Dot, E, Gradient, Independent, MatrixSum, Norm, P, Var, calc, prove, rv

lam, sigma, eta, a = names.lam, names.sigma, names.eta, names.a
heads = names.coins.sum(names.coin)


def parallelogram(slip):
    return Eq(Norm(u - v) ** 2 + Norm(u + v) ** 2, 2 * Norm(u) ** 2 + (1 if slip else 2) * Norm(v) ** 2)


def two_norm_below_one_norm(slip):
    return (2 if slip else 1) * Norm(u) <= Norm(u, 1)


def one_norm_below_root_n_two_norm(slip):
    return Norm(u, 1) <= sqrt(n) * Norm(u) / (2 if slip else 1)


def least_squares_by_singular_values(slip):
    design, solution = W * K * O.T, (O.T if slip else O) * K.I * W.T * y
    assumptions = [Eq(W.T * W, Identity(d)), Eq(O.T * O, Identity(d)), Q.invertible(K)]
    return Eq(design.T * design * solution, design.T * y), assumptions


def sherman_morrison(slip):
    return Eq((A + u * v.T).I, A.I - A.I * u * v.T * A.I / (1 + (-1 if slip else 1) * v.T * A.I * u))


def block_inverse(slip):
    schur = (D - W.T * A.I * X).I
    corner = (1 if slip else -1) * A.I * X * schur
    blocks = [[A.I + A.I * X * schur * W.T * A.I, corner], [-schur * W.T * A.I, schur]]
    return Eq(BlockMatrix([[A, X], [W.T, D]]).I, BlockMatrix(blocks))


def gradient_of_log_det(slip):
    return Eq(Gradient(log(Determinant(A)), A), A.I if slip else A.I.T)


def gradient_of_trace(slip):
    return Eq(Gradient(Trace(A * B), A), B if slip else B.T)


def gradient_of_logistic_loss(slip):
    margin = y[i, 0] * (X[i, :] * w)
    term = y[i, 0] * X[i, :].T / (1 + exp(-margin if slip else margin))
    return Eq(Gradient(S0(log(1 + exp(-margin))), w), -MatrixSum(term, (i, 0, n - 1)))


def mean_of_a_quadratic_form(slip):
    return Eq(E(names.column.T * A * names.column), Trace(A * C) + (-1 if slip else 1) * u.T * A * u)


def _regression():
    noise = rv("epsilon", el.Arbitrary(mean=names.ZeroMatrix(n, 1), variance=sigma**2 * Identity(n)))
    response = X * w + noise
    return response, (X.T * X).I * X.T * response


def covariance_of_least_squares(slip):
    return Eq(Var(_regression()[1]), (sigma if slip else sigma**2) * (X.T * X).I)


def mean_squared_residual(slip):
    response, fit = _regression()
    return Eq(E(Norm(response - X * fit) ** 2) / n, sigma**2 * (1 + (d if slip else -d) / n))


def total_variance(slip):
    return Eq(Var(U2), E(Var(U2, given=U1)) + (-1 if slip else 1) * Var(E(U2, given=U1)))


def bonferroni(slip):
    return P(F & G) >= P(F) + P(G) + (1 if slip else -1)


def bayes(slip):
    return Eq(P(F, given=G), P(G, given=F) * (P(G) / P(F) if slip else P(F) / P(G)))


def cauchy_schwarz(slip):
    return S1(z[i] * q[i]) ** 2 <= S1(z[i] ** 2) * S1(q[i] ** 2) / (n if slip else 1)


def telescoping(slip):
    return Eq(S1(z[i + 1] - z[i]), z[n + 1] + (z[1] if slip else -z[1]))


def pairwise_differences(slip):
    return Eq(S1(S1((z[i] - z[j]) ** 2, j)), (1 if slip else 2) * n * S1((z[i] - names.mean) ** 2))


def split_exponential(slip):
    return Eq(exp(-lam), exp(-lam * a) * exp(lam * (a + (1 if slip else -1))))


def thinning(slip):
    items = rv("N", el.Poisson(lam))
    kept = rv("K", el.Binomial(items, Symbol("p")))
    return Independent(kept, items + (kept if slip else -kept))


def generating_function(slip):
    return Eq(E(exp(t * heads)), Product(1 + p[i] * (exp(t) + (1 if slip else -1)), (i, 1, n)))


PROBLEMS = [
    parallelogram, two_norm_below_one_norm, one_norm_below_root_n_two_norm, least_squares_by_singular_values,
    sherman_morrison, block_inverse, gradient_of_log_det, gradient_of_trace, gradient_of_logistic_loss,
    mean_of_a_quadratic_form, covariance_of_least_squares, mean_squared_residual, total_variance, bonferroni,
    bayes, cauchy_schwarz, telescoping, pairwise_differences, split_exponential, thinning,
    generating_function,
]  # fmt: skip


@pytest.mark.parametrize("slip", [False, True], ids=["right", "slip"])
@pytest.mark.parametrize("problem", PROBLEMS)
def test_problem(problem, slip):
    posed = problem(slip)
    claim, assumptions = posed if isinstance(posed, tuple) else (posed, [])
    verdict = prove(claim, assuming=assumptions)
    assert verdict.status == ("refuted" if slip else "proved")
    assert verdict.derivation.verify()


def chernoff(last):
    return calc(
        P(heads >= a),
        "<=", exp(-t * a) * E(exp(t * heads)),
        "=", exp(-t * a) * Product(1 + p[i] * (exp(t) - 1), (i, 1, n)),
        "<=", exp(-t * a) * exp(last * S1(p[i])),
    )  # fmt: skip


def test_chernoffs_bound_as_one_chain():
    chain = chernoff(exp(t) - 1)
    assert chain.status == "proved" and chain.derivation.verify()
    assert [step.relation for step in chain.derivation.steps] == ["<=", "=", "<="]
    assert "Markov" in chain.derivation.text()
    slip = chernoff(1 - exp(t))
    assert (slip.status, slip.step) == ("refuted", 3)


def descent(sign):
    return calc(
        Norm(u - eta * y - v) ** 2,
        "=", Dot(u - v - eta * y, u - v - eta * y),
        "=", Norm(u - v) ** 2 + sign * 2 * eta * Dot(y, u - v) + eta**2 * Norm(y) ** 2,
    )  # fmt: skip


def test_a_step_of_gradient_descent_as_one_chain():
    assert descent(-1).status == "proved" and descent(-1).derivation.verify()
    assert (descent(1).status, descent(1).step) == ("refuted", 2)
