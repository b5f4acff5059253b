"""Least squares and ridge regression for n examples and d features, whatever n and d are."""

from functools import partial

from sympy import Eq, Identity, MatrixSymbol, Q, Trace, ZeroMatrix, symbols

import exactlearn as el
from exactlearn import E, Gradient, Hessian, Norm, Var, rv

from .results import Chain, Example, Problem, Theorem

n, d = symbols("n d", integer=True, positive=True)
lam, sigma = symbols("lambda sigma", positive=True)
X, y, w = MatrixSymbol("X", n, d), MatrixSymbol("y", n, 1), MatrixSymbol("w", d, 1)
LEAST_SQUARES, RIDGE = el.Ridge(0), el.Ridge(lam)
H, FULL_RANK = LEAST_SQUARES.hat_matrix(X), Q.invertible(X.T * X)

our_theorem, our_chain = partial(Theorem, ours=True), partial(Chain, ours=True)


def normal_equations() -> Problem:
    loss = Norm(y - X * w) ** 2
    return Problem(
        "The normal equations and the hat matrix",
        r"Each of the $n$ rows of $X$ holds the $d$ features of one example, and $y$ holds the responses. "
        r"Least squares minimises $|y - Xw|^2$. Where $X^{\top} X$ is invertible, the hat matrix "
        r"$H = X (X^{\top} X)^{-1} X^{\top}$ takes $y$ to the fitted values.",
        [
            our_chain(
                "The gradient of the sum of squares",
                "proved",
                (
                    Gradient(loss, w),
                    *("=", Gradient(y.T * y - 2 * w.T * X.T * y + w.T * X.T * X * w, w)),
                    *("=", 2 * X.T * X * w - 2 * X.T * y),
                ),
            ),
            our_theorem(
                "Where the gradient is zero, $w$ is the least-squares fit",
                "proved",
                Eq(w, LEAST_SQUARES.coefficients(X, y)),
                [FULL_RANK, Eq(X.T * X * w, X.T * y)],
            ),
            our_theorem("$H$ is idempotent", "proved", Eq(H * H, H), FULL_RANK),
            our_theorem("The trace of $H$ is $d$", "proved", Eq(Trace(H), d), FULL_RANK),
        ],
    )


def noisy_responses() -> Problem:
    noise = rv("epsilon", el.Arbitrary(mean=ZeroMatrix(n, 1), variance=sigma**2 * Identity(n)))
    responses, away = X * w + noise, Identity(n) - H
    fit, shrunk = LEAST_SQUARES.coefficients(X, responses), RIDGE.coefficients(X, responses)
    return Problem(
        "Bias, covariance and the residuals",
        r"The responses are $Xw + \epsilon$, where the noise $\epsilon$ has any law with mean 0 and "
        r"covariance $\sigma^2 I$. Ridge regression adds $\lambda |w|^2$ to the sum of squares.",
        [
            our_theorem("Least squares is unbiased", "proved", Eq(E(fit), w), FULL_RANK),
            our_theorem(
                r"Its covariance is $\sigma^2 (X^{\top} X)^{-1}$",
                "proved",
                Eq(Var(fit), sigma**2 * (X.T * X).I),
                FULL_RANK,
            ),
            our_chain(
                r"The mean squared residual is $\sigma^2 (n - d)/n$",
                "proved",
                (
                    E(Norm(LEAST_SQUARES.residuals(X, responses)) ** 2) / n,
                    *("=", E(Norm(away * noise) ** 2) / n),
                    *("=", sigma**2 * Trace(away) / n),
                    *("=", sigma**2 * (n - d) / n),
                ),
                FULL_RANK,
            ),
            our_theorem(
                r"The bias of ridge regression is $-\lambda (X^{\top} X + \lambda I)^{-1} w$",
                "proved",
                Eq(E(shrunk) - w, -lam * RIDGE.matrix(X).I * w),
            ),
        ],
    )


def penalty() -> Problem:
    curvature = Hessian(Norm(y - X * w) ** 2 + lam * Norm(w) ** 2, w)
    return Problem(
        "What the penalty gives",
        r"With $\lambda > 0$, the objective $|y - Xw|^2 + \lambda |w|^2$ is strictly convex for "
        "every $X$. Its minimiser can be found from a system of $d$ equations, or from one of $n$.",
        [
            our_theorem("The Hessian is positive definite", "proved", Q.positive_definite(curvature)),
            our_theorem(
                "The push-through identity",
                "proved",
                Eq(RIDGE.coefficients(X, y), X.T * (X * X.T + lam * Identity(n)).I * y),
            ),
        ],
    )


EXAMPLE = Example(
    "Least squares and ridge for any n and d", [normal_equations(), noisy_responses(), penalty()]
)
