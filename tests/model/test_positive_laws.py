"""What the log-normal, Pareto, Weibull and F laws add to their formulas: names for answers, and readings."""

import pytest
from scipy import stats
from sympy import Eq, Piecewise, Rational, Symbol, exp, log, oo, sqrt

import exactlearn as el
from exactlearn import E, Law, P, Sample, Var, enclose, exact, rv

a = Symbol("a", positive=True)
U, T = rv("U", el.Uniform(0, 1)), rv("T", el.Exponential(rate=2))
Z, W = (rv(name, el.Normal(0, std=1)) for name in "ZW")
A, B = rv("A", el.ChiSquared(3)), rv("B", el.ChiSquared(5))
TOP = rv("theta", el.Pareto(3, minimum=1))


@pytest.mark.parametrize(
    ("question", "law"),
    [
        (Law(3 * exp(a * Z + 1)), el.LogNormal(1 + log(3), log_std=a)),
        (
            Law(2 * rv("L", el.LogNormal(1, log_std=1)) ** 2 / rv("M", el.LogNormal(3, log_std=2))),
            el.LogNormal(log(2) - 1, log_variance=8),
        ),
        (Law(1 / U), el.Pareto(1, minimum=1)),
        (Law(exp(T)), el.Pareto(2, minimum=1)),
        (Law(TOP, given=Eq(rv("V", el.Uniform(0, TOP)), 2)), el.Pareto(4, minimum=2)),
        (Law(Sample(TOP, 4).min(TOP)), el.Pareto(12, minimum=1)),
        (Law(sqrt(Z**2 + W**2)), el.Weibull(2, scale=sqrt(2))),
        (Law(T**a), el.Weibull(1 / a, scale=2**-a)),
        (Law((A / 3) / (B / 5)), el.FisherF(3, 5)),
        (Law(rv("t", el.StudentT(4)) ** 2), el.FisherF(1, 4)),
    ],
    ids=str,
)
def test_an_answer_takes_the_name(question, law):
    assert exact(question) == law


@pytest.mark.parametrize("expression", [A / B, 1 / T, 1 + exp(Z), sqrt(A), 1 / U - 2], ids=str)
def test_a_near_miss_does_not(expression):
    assert isinstance(exact(Law(expression)), el.Density)


def test_moments_are_infinite_where_the_tail_is_heavy():
    X = rv("X", el.Pareto(a, minimum=2))
    assert exact(E(X)) == Piecewise((2 * a / (a - 1), a > 1), (oo, True))
    assert exact(Var(X.subs(a, 2))) == exact(Var(rv("F", el.FisherF(3, 4)))) == oo
    assert exact(E(1 / rv("X", el.Weibull(1, scale=2)))) == oo
    with pytest.raises(el.Undefined):
        exact(E(rv("X", el.FisherF(2, 2)) - rv("Y", el.Pareto(1, minimum=1))))


def test_a_random_spread_may_leave_no_mean():
    spread = rv("V", el.Exponential(rate=Rational(1, 2)))
    X, Y = (rv(name, el.LogNormal(0, log_variance=spread)) for name in "XY")
    assert exact(E(X)) == oo
    with pytest.raises(el.ExactLearnError):
        exact(E(X - Y))


def test_table_values_of_f():
    assert float(enclose(el.FisherF(3, 11).quantile("0.95"), 8)[0]) == pytest.approx(stats.f(3, 11).ppf(0.95))
    assert float(exact(P(rv("F", el.FisherF(4, 9)) > 3))) == pytest.approx(stats.f(4, 9).sf(3))


@pytest.mark.parametrize(
    ("claim", "usual", "others"),
    [
        (
            "E[X] = e^2",
            [r"\text{Log-Normal}(0, 2^2)", "LN(0, 4)", r"\log\mathcal{N}(0, 4)", "Lognormal(0, 2)"],
            ["LogNormal(0, variance=2)", "LogNormal(0, sd=4)", "LN(0, 3)"],
        ),
        ("E[X] = 3", ["LogNormal(mean=3, sd=2)"], [r"LogNormal(\mu=3, \sigma=2)"]),
        (
            "E[X] = 3",
            ["Pareto(3, 2)", "Pareto(2, 3)", "Par(3, 6)", "Pareto(3/2)", r"Pareto(x_m=2, \alpha=3)"],
            ["Pareto(5, 7)", "Pareto(shape=2, minimum=3)"],
        ),
        (
            "P(X > 3) = e^{-1}",
            [f"Weibull({each})" for each in ("2, 3", "3, 2", "2, 1/3", "1/3, 2", "2, 1/9", "1/9, 2", "2, 9")],
            ["Weibull(shape=3, scale=2)", "Weibull(2, rate=3)", "Weib(2, 5)"],
        ),
        ("E[X] = 5/3", ["F(3, 5)", "F_{3,5}"], ["F(5, 3)"]),
    ],
)
def test_the_checker_takes_each_usual_reading(claim, usual, others):
    def status(law):
        return el.check(rf"Let $X \sim {law}$. Then ${claim}$.", "md").claims[0].status

    assert {law: status(law) for law in usual + others} == {
        law: "ok" if law in usual else "wrong" for law in usual + others
    }


def test_f_may_stand_for_any_law():
    (claim,) = el.check(r"Let $X \sim F(\mu, \sigma^2)$. Then $E[X] = \mu$.", "md").claims
    assert claim.status == "unchecked"
