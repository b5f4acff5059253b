"""Zeros, guards, bound indices and kinks, where a rule of algebra stops being true.

Each false claim is listed with a point at which it fails.
"""
# ruff: noqa: E501

import pytest
from algebra.names import (
    U1,
    F,
    G,
    In,
    J,
    X,
    a,
    coin,
    coins,
    column,
    d,
    i,
    judged,
    lam,
    n,
    noise,
    p,
    read,
    rows,
    sigma,
    u,
    w,
    y,
)  # fmt: skip
from sympy import Derivative, Eq, ImmutableMatrix, Integral, Rational, Sum, diff, exp, log

import exactlearn as el
from exactlearn import E, Gradient, MatrixSum, Norm, P, Var, calc, exact

FALSE = rows("""
    E(exp(t*rv("T", Exponential(rate=1)))) + E(exp((3 - t)*rv("T", Exponential(rate=1)))) ; = ; 1/(1 - t) + 1/(t - 2)  # it is infinite
    S1(E(exp(i*T))) ; = ; S1(r[i]/(r[i] - i)) ; r[i] < 1  # it is infinite
    Integral(Sum(1, (i, 1, floor(x))), (x, -2, 0)) ; < ; 0  # every range is empty
    Sum(1, (i, 2**n + 5, n)) ; = ; n - 2**n - 4  # n = 1
    S1((r[i]**2 - 2*r[i] + 1)**Rational(1, 3))/n ; <= ; (S1(r[i])**2/n**2 - 2*S1(r[i])/n + 1)**Rational(1, 3)  # r = (1/2, 3/2)
    Sum(1, (i, 1, k)) + Sum(1, (i, 1, -k - 1)) ; = ; -1  # k = 0
    Product(z[i], (i, 1, n))**2 ; > ; 0  # z[1] = 0
    Product(i - 3, (i, 1, n))**2 ; > ; 0  # n = 3
    Determinant(DiagMatrix(u))**2 ; > ; 0  # u = 0
    Piecewise((1/x**2, Ne(x, 0)), (0, True)) ; > ; 0  # x = 0
    Piecewise((exp(-1/x**2), Ne(x, 0)), (0, True)) ; > ; 0  # x = 0
    Piecewise((1/(x - 7), Ne(x, 7)), (0, True))**2 ; > ; 0  # x = 7
    Piecewise((1/x, Ne(x, 0)), (0, True))*x ; = ; 1  # x = 0
    P(F)*Piecewise((P(G, given=F), P(F) > 0), (0, True)) + Indicator(P(F) > 0) ; > ; 0  # P(F) = 0
    sqrt(b*x**2 + b*s**2) + Abs(b) ; = ; sqrt(b*x**2 + b*s**2) + b  # x = s = 0, b = -1
    binomial(n + 6, count)**2 ; > ; 0  # count = n + 7
    S1(Indicator(z[i] > -5)*log(z[i] + 5)) + S1(Abs(z[i] + 5)) ; = ; S1(Indicator(z[i] > -5)*log(z[i] + 5)) + S1(z[i] + 5)  # z[1] = -6
    Sum(z[N], (N, 1, n)) + z[0] ; >= ; 0 ; z[N] >= 0  # N is positive, so z[0] is free
    S0(u[i, 0]) ; = ; n ; Eq(u[N, 0], 1)  # N is positive, so u[0, 0] is free
    Indicator(Eq(a, 0))*Trace((a*A.T*A + In).I*A.T*A) ; = ; 0  # a = 0, A = I
    Trace((h*A.T*A + In).I*A.T*A)**2 + h ; > ; 0  # h = 0, A = 0
    Piecewise((Trace(A.I), a > 0), (0, True)) + Trace(A*B) ; = ; Piecewise((Trace(A.I), a > 0), (0, True)) ; Eq(A*A*B, 0)  # a = 0, A = [[0, 1], [0, 0]] = B.T
    Gradient(Determinant(A), A) ; = ; 0 ; Q.singular(A)  # A = diag(1, 0)
    Derivative(Product(z[i] + a, (i, 1, n)), a) ; = ; 0 ; Eq(Product(z[i] + a, (i, 1, n)), 0)  # n = 1
    Derivative(x**count, x)**2 + x**2 ; > ; 0  # x = 0, count = 2
    Derivative(Product(z[i], (i, 1, n)), z[1])**2 + z[1]**2 ; > ; 0  # z[1] = z[2] = 0
    Derivative(E(coins.sum(coin)), p[1]) ; = ; 0  # it is 1
    Gradient(Norm(y)**2, w) ; = ; 0 ; Eq(y, X*w)  # y moves with w
    Sum(Trace(Identity(N)), (N, 1, n)) ; = ; n*N  # it has no free N
    P(G) ; >= ; P(G, given=G)/100  # P(G) = 1/200
    Sum(Sum(1, (j, i + 2, n)), (i, 1, n)) ; = ; Sum(n - i - 1, (i, 1, n))  # the last range is reversed
    Sum(r[i], (i, 1, count)) ; > ; 0  # count = 0
    S1(KroneckerDelta(i, j)*z[i]) ; = ; z[j]  # j = 0
    Sum(z[i] - z[i + 1], (i, 1, oo)) ; = ; z[1]  # z = 1
    Product(1 + z[i], (i, 1, n)) ; <= ; exp(S1(z[i]))  # z = (-3, -3)
    b ; >= ; 0 ; h*b >= 0  # h = 0, b = -1
    X*X.T ; = ; In ; Eq(X.T*X, Id)  # n = 2, d = 1
    Determinant(lam*In + X*W.T) ; = ; Determinant(lam*Id + W.T*X)  # n = 2, d = 1, X = 0
    E(U1*U2*U3) ; = ; E(U1)*E(U2)*E(U3) ; Independent(U1, U2) ; Independent(U1, U3) ; Independent(U2, U3)  # signs, U3 = U1 U2
    E(U1*U2, given=U3) ; = ; E(U1, given=U3)*E(U2, given=U3) ; Independent(U1, U2)  # signs, U3 = U1 U2
    E(U1, given=U2**2) ; = ; E(U1, given=U2)  # a sign U1 = U2
    E(data.draw(n)*data.draw(1)) ; = ; mu**2  # n = 1
""")
NOWHERE_DEFINED = rows("""
    Integral(Var(rv("K", Bernoulli(x))), (x, 0, 2)) ; = ; Rational(-2, 3)
    Subs(Derivative(Abs(x), x), x, 0) ; = ; 0
    1/(a - b) ; = ; 1/(a - b) + 1 ; Eq(a, b)
    E(rv("C", Cauchy(0, 1)) + U1) ; = ; E(rv("C", Cauchy(0, 1))) + E(U1)
""")
TRUE = rows("""
    Norm(u + v + y, t) ; <= ; Norm(u, t) + Norm(v, t) + Norm(y, t)
    Integral(1/x**2, (x, -1, 1)) ; >= ; 0  # infinite
    2*Integral(1/x, (x, 0, 1)) ; = ; Integral(2/x, (x, 0, 1))  # infinite
    Derivative(S1(z[i]), a) ; = ; n ; Eq(z[i], a + b)
    Derivative(f(x), x, 2) ; = ; f(x) ; Eq(Derivative(f(x), x), f(x))
    Derivative(f(x), (x, n)) ; = ; Derivative(Derivative(f(x), (x, n - 1)), x)
    S1(f(z[i])) ; >= ; 0 ; f(x) >= 0
    z[n] ; >= ; z[1] ; z[i + 1] >= z[i]
    A ; = ; A.T ; Eq(A[i, j], A[j, i])
    MatrixSum(a*X[i, :].T*X[i, :], (i, 0, n - 1)).subs(a, i) ; = ; i*X.T*X
    A*B ; = ; B*A ; Eq(n, 1)
    Cov(U1, U2) ; = ; 0 ; Eq(Var(U1), 0)
    E(data.draw(1), given=data.mean(Y)) ; = ; data.mean(Y)
""")
PROVED = rows("""
    Var(x1) ; = ; X*Var(x2)*X.T + C ; Eq(E(x1, given=x2), X*x2) ; Eq(Var(x1, given=x2), C)
    Derivative(E(exp(t*rv("T", Exponential(rate=1)))), t) ; = ; 1/(1 - t)**2
    Derivative(E(Y**2), mu) ; = ; 2*mu
    Derivative(E(U*V), c) ; = ; 1
    Gradient(E(column.T*column), u) ; = ; 2*u
    Gradient(f(2*w), w) ; = ; 2*Subs(Gradient(f(w), w), w, 2*w)
    S1(Sum(z[j], (j, 1, i))) ; = ; S1(Sum(z[j], (i, j, n)), j)
    S1(i*z[i]) ; = ; S1(Sum(z[i], (i, j, n)), j)
    MatrixSum(X[i, :].T*X[i, :], (i, 0, n - 1))[i, j] ; = ; (X.T*X)[i, j]
    diff(Norm(u)**2, u[0, 0]) ; = ; 2*u[0, 0]
    diff(1 + y.T*y, y) ; = ; 2*y
    diff(E(coins.sum(coin)), p[1]) ; = ; 1
    Sum(z[i], (i, n + 2, n)) ; = ; 0
    Piecewise((1/x, Ne(x, 0)), (0, True))*x ; = ; Indicator(Ne(x, 0))
""")


def status(row):
    verdict = judged(row.split("  # ")[0])
    assert verdict.status == "unknown" or verdict.derivation.verify()
    return verdict.status


@pytest.mark.parametrize("row", FALSE)
def test_a_false_claim_is_not_proved(row):
    assert status(row) != "proved"


@pytest.mark.parametrize("row", NOWHERE_DEFINED)
def test_a_claim_with_no_value_gets_no_verdict(row):
    try:
        found = status(row)
    except el.Undefined:
        found = "refused"
    assert found in ("unknown", "refused")


@pytest.mark.parametrize("row", TRUE)
def test_a_true_claim_is_not_refuted(row):
    assert status(row) != "refuted"


@pytest.mark.parametrize("row", PROVED)
def test_a_true_claim_is_proved(row):
    assert status(row) == "proved"


def test_a_derivative_reaches_the_law_of_unlike_draws():
    assert exact(Derivative(E(coins.sum(coin)), p[1])) == 1


def test_diff_in_a_column_is_the_gradient():
    assert calc(diff(J, w), "=", 2 * X.T * (X * w - y) + 2 * lam * w).status == "proved"


@pytest.mark.parametrize(
    ("matrix", "variable", "slope"),
    [
        (E(a * column), a, u),
        (Var(noise), sigma, 2 * sigma * In),
        (Gradient(J, w), lam, 2 * w),
        (MatrixSum(a * X[i, :].T * X[i, :], (i, 0, n - 1)), a, X.T * X),
    ],
    ids=["mean", "covariance", "gradient", "sum"],
)
def test_diff_goes_through_a_matrix_noun(matrix, variable, slope):
    assert calc(diff(matrix, variable), "=", slope).status == "proved"


def test_an_index_in_an_answer_is_not_named_as_a_size():
    signs = exact(Gradient(Norm(u, 1), u)).subs(n, 2).subs(u.subs(n, 2), ImmutableMatrix([3, -4]))
    assert el.calc(signs, "=", ImmutableMatrix([1, -1]))


GIVEN_MEAN = "Eq(E(U1, given=U2), a + b*U2)"
WITH_SLIPS = [
    (f"Cov(U1, U2) ; = ; {{}}*Var(U2) ; {GIVEN_MEAN}", "b", "a"),
    (f"E((U1 - a - b*U2)*{{}}) ; = ; 0 ; {GIVEN_MEAN}", "U2**2", "U3"),
    ("E(x1) ; = ; {}*X*E(x2) ; Eq(E(x1, given=x2), X*x2)", "1", "2"),
    ("E(U - c*V, given=V) ; = ; mu {} c*m ; Independent(U - c*V, V)", "-", "+"),
    ("E(U1 + U2, given=U2) ; = ; E(U1, given=U2) {} U2", "+", "-"),
    (
        "Integral(f(x)*(u + x*v), (x, 0, 1)) ; = ; Integral(f(x), (x, 0, 1))*u + Integral({}*f(x), (x, 0, 1))*v",
        "x",
        "1",
    ),
    ("Derivative(Integral(a*x*A, (x, 0, 2)), a) ; = ; {}*A", "2", "4"),
    (
        "Integral(f(t)*E(rv('W', Normal(t, std=1))**2), (t, 0, 1)) ; = ; Integral(f(t)*({}), (t, 0, 1))",
        "t**2 + 1",
        "t**2",
    ),
    ("Norm(u + a*v)**2 ; = ; Norm(u)**2 + {}*Dot(u, v) + Norm(v)**2 ; Eq(a**2, 1)", "2*a", "2"),
    ("Gradient(log(el.Determinant(A)), A) ; = ; {}", "A.I.T", "A.I"),
    ("S1(q[i]*z[i]) ; <= ; a ; z[i] <= a ; Eq(S1(q[i]), 1) ; {}", "q[i] >= 0", "q[i] <= 3"),
    ("Norm(u + v + y + A*u) ; <= ; Norm(u) + Norm(v) + Norm(y) + {}", "Norm(A*u)", "0"),
    ("P(U1 < 4) ; <= ; {} ; Eq(P(Eq(U1, 1)), P(Eq(U1, 2))) ; Eq(P(Eq(U1, 3)), 0)", "1", "P(Eq(U1, 1))"),
]


@pytest.mark.parametrize(("row", "right", "slip"), WITH_SLIPS)
def test_a_step_is_proved_and_its_slip_refuted(row, right, slip):
    assert (status(row.format(right)), status(row.format(slip))) == ("proved", "refuted")


def test_a_sum_or_an_integral_of_matrices_has_its_value():
    for question, times in (
        ("Integral(x*A, (x, 0, 2))", 2),
        ("Sum(i*A, (i, 1, 3))", 6),
        ("Integral(exp(-x)*A, (x, 0, oo))", 1),
    ):
        total, _, expected, _ = read(f"{question} ; = ; {times}*A")
        assert exact(total) == expected


@pytest.mark.parametrize("question", ["Integral(A/x, (x, -1, 1))", "Integral(A*x, (x, -oo, oo))"])
def test_an_integral_of_matrices_that_diverges_is_refused(question):
    with pytest.raises(el.NoClosedForm, match="no finite value"):
        exact(read(f"{question} ; = ; 0")[0])


def test_events_and_correlated_variables_are_not_independent():
    for claim in (el.Independent(F, G), el.Independent(U1, U1**2)):
        verdict = el.prove(claim)
        assert verdict.status == "refuted"
        assert verdict.derivation.verify()


def test_a_mean_under_given_laws_is_not_assumed_to_exist():
    """At n = 1 it is that of a Cauchy variable."""
    with pytest.raises(el.NoClosedForm, match="finite only if"):
        exact(read("E(rv('Z', Normal(0, std=1))/Norm(noise)) ; = ; 0")[0])


def test_independence_needs_no_covariance():
    heavy = el.rv("C", el.Cauchy(0, 1))
    assert el.prove(el.Independent(heavy, 2 * heavy)).status != "proved"


def test_an_assumption_is_not_about_a_drawn_value():
    with pytest.raises(el.InvalidModel, match="given="):
        judged("U1 ; = ; 0 ; Eq(E(U1), U2)")


def test_a_range_that_may_be_reversed_is_a_condition():
    chain = judged("Sum(1, (i, n, d)) ; = ; d - n + 1")
    assert chain.derivation.conditions == (d - n + 1 >= 0,)
    assert chain.derivation.verify()


def test_a_product_is_answered_as_a_product():
    """A sum of logarithms has no value where a chance is 0."""
    assert not exact(E(coins.product(coin))).has(log)


def test_a_mean_that_is_finite_only_in_a_range_says_so():
    mean = E(exp(lam * el.rv("T", el.Exponential(rate=1))))
    verdict = calc(mean, "=", 1 / (1 - lam))
    assert verdict.derivation.conditions == (lam < 1,)
    with pytest.raises(el.NoClosedForm, match="finite only if lambda < 1"):
        exact(mean * Norm(u))


@pytest.mark.parametrize("chances", [("9/10", "9/10", "1/10"), ("1/2", "1/3", "1/2")])
def test_chances_that_no_events_have_are_refused(chances):
    stated = [Eq(P(event), Rational(chance)) for event, chance in zip((F, G, F & G), chances, strict=True)]
    with pytest.raises(el.InvalidModel):
        exact(P(F | G), assuming=stated)


def test_moments_that_no_law_has_are_refused():
    with pytest.raises(el.InvalidModel):
        exact(Var(U1), assuming=[Eq(E(U1), 2), Eq(E(U1**2), 1)])


@pytest.mark.parametrize("aggregate", [Sum, Integral])
def test_a_mean_does_not_pass_a_random_limit(aggregate):
    count = el.rv("K", el.Poisson(2))
    left, right = E(aggregate(U1, (i, 1, count))), aggregate(E(U1), (i, 1, count))
    assert el.calc(left, "=", right).status != "proved"
