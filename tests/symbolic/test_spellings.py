"""An answer does not depend on how |u| is spelt."""

import pytest
from scipy import integrate, stats
from sympy import Eq, FiniteSet, Heaviside, Lambda, Max, Piecewise, Rational, S, exp, sign, symbols

import exactlearn as el
from exactlearn import E, Law, P, exact, prove, rv

a, y, t = symbols("a y t", real=True)

SPELLINGS = {
    "abs": abs,
    "Max": lambda u: Max(u, -u),
    "Piecewise": lambda u: Piecewise((u, u >= 0), (-u, True)),
    "sign": lambda u: u * sign(u),
    "Heaviside": lambda u: u * (2 * Heaviside(u) - 1),
}
LAWS = {
    "normal": (el.Normal(0, std=1), stats.norm()),
    "uniform": (el.Uniform(0, 3), stats.uniform(0, 3)),
    "exponential": (el.Exponential(rate=1), stats.expon()),
    "binomial": (el.Binomial(4, Rational(1, 3)), stats.binom(4, 1 / 3)),
    "poisson": (el.Poisson(2), stats.poisson(2)),
}


@pytest.fixture(params=SPELLINGS)
def size(request):
    return SPELLINGS[request.param]


@pytest.fixture(params=LAWS)
def laws(request):
    return LAWS[request.param]


def weight(twin, x):
    return twin.pmf(x) if hasattr(twin, "pmf") else twin.pdf(x)


def test_means(size, laws):
    law, twin = laws
    if hasattr(twin, "pmf"):
        expected = sum(abs(k - 1) * twin.pmf(k) for k in range(60))
    else:
        expected = integrate.quad(lambda x: abs(x - 1) * twin.pdf(x), -40, 40, points=[0, 1, 3])[0]
    assert float(exact(E(size(rv("X", law) - 1)))) == pytest.approx(expected)


def test_laws(size, laws):
    law, twin = laws
    found = exact(Law(size(rv("X", law) - 1)))
    assert found == exact(Law(abs(rv("X", law) - 1)))
    value = found.pdf(S.Half) if law.is_continuous else found.pmf(1)
    gap = 0.5 if law.is_continuous else 1
    assert float(exact(value)) == pytest.approx(weight(twin, 1 - gap) + weight(twin, 1 + gap))


def test_conditioning(size, laws):
    law, twin = laws
    X, gap = rv("X", law), S.Half if law.is_continuous else S.One
    below, above = (weight(twin, 1 + side * float(gap)) for side in (-1, 1))
    assert float(exact(P(X > 1, given=Eq(size(X - 1), gap)))) == pytest.approx(above / (below + above))
    near = (twin.cdf(2.5) - twin.cdf(1)) / (twin.cdf(2.5) - twin.cdf(-0.5))
    assert float(exact(P(X > 1, given=size(X - 1) < Rational(3, 2)))) == pytest.approx(near)


def test_bayes_actions(size, laws):
    law, twin = laws
    loss = Lambda((a, y), size(a - y))
    (median,) = exact(el.BayesActions(law, loss))
    assert float(median) == pytest.approx(twin.median())
    assert exact(el.BayesActions(law, loss, over=S.Integers)) == exact(
        el.BayesActions(law, el.absolute, over=S.Integers)
    )


def test_bayes_actions_with_no_theorem_to_use(size):
    loss = Lambda((a, y), size(a - y) + (a - y) ** 2)
    assert exact(el.BayesActions(el.Bernoulli(Rational(1, 3)), loss)) == FiniteSet(Rational(1, 6))


def test_proofs(size, laws):
    X = rv("X", laws[0]) - 1
    assert prove(size(E(X)) <= E(size(X)))
    assert not prove(E(size(X)) <= E(X))


def test_proofs_on_parameters(size):
    assert prove(size(a + y) <= size(a) + size(y))
    assert prove(exp(size(a)) >= 1 + a)
    assert not prove(size(a) <= a)


def test_several_variables(size):
    U, V = rv("U", el.Uniform(0, 1)), rv("V", el.Uniform(0, 1))
    Z, W = rv("Z", el.Normal(0, std=1)), rv("W", el.Normal(0, std=1))
    distance = el.derive(E(size(U - V)))
    assert distance.value == Rational(1, 3) and distance.verify()
    assert exact(E(size(Z) * size(Z + W))) == (S.Pi + 4) / (2 * S.Pi)


def test_a_step_has_its_own_value_at_zero():
    X = rv("X", el.Poisson(1))
    assert exact(E(Heaviside(X, Rational(1, 4))) + Rational(3, 4) * exp(-1)) == 1
    assert not prove(Heaviside(t) >= 1, assuming=t >= 0)
    assert prove(Heaviside(t, 1) >= 1, assuming=t >= 0)


def test_proofs_for_every_law(size):
    X = rv("X", el.Arbitrary(mean=t, variance=1))
    assert prove(abs(E(X)) <= E(size(X)))
    assert prove(E(size(X)) <= E(X**2) ** S.Half)
    assert not prove(E(size(X)) <= E(X))
