"""Python's operators on random variables and nouns: events from `==`, no branching, and no cancelling."""

import os
from contextlib import suppress
from fractions import Fraction
from inspect import getmembers, isfunction
from itertools import product

import pytest
from sympy import (
    Eq,
    Lambda,
    Matrix,
    Max,
    Ne,
    Piecewise,
    Sum,
    Symbol,
    asin,
    exp,
    floor,
    log,
    oo,
    sign,
    sin,
    sqrt,
    symbols,
)
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, Indicator, P, Sample, Var, derive, exact, prove, rv

D, F = rv("D", el.DiscreteUniform(1, 6)), rv("F", el.DiscreteUniform(1, 6))
B, U, Z = rv("B", el.Bernoulli("1/2")), rv("U", el.Uniform(0, 1)), rv("Z", el.Normal(0, std=1))
C, COINS = rv("C", el.Cauchy(0, 1)), Sample(B, 3)
x, y = symbols("x y", real=True)


@pytest.mark.parametrize(
    "event",
    [
        lambda d, f: d == 1,
        lambda d, f: d + f == 7,
        lambda d, f: d * f != 6,
        lambda d, f: abs(d - f) == 2,
        lambda d, f: d % 2 == 0,
        lambda d, f: d**2 == f + 3,
        lambda d, f: d == f,
        lambda d, f: d + 1 != f,
        lambda d, f: Max(d, f) == 3,
        lambda d, f: floor(d / 2) == 1,
        lambda d, f: sign(d - f) != 0,
        lambda d, f: exp(d - f) == 1,
        lambda d, f: R(1, 2) == d / f,
        lambda d, f: Fraction(1, 2) == d / f,
    ],
)
def test_equality_is_the_event(event):
    rolls = list(product(map(R, range(1, 7)), repeat=2))
    held = [bool(event(d, f)) for d, f in rolls]
    either = R(sum(is_so or bool(d > 5) for is_so, (d, _) in zip(held, rolls, strict=True)), 36)
    assert exact(P(event(D, F) | (D > 5))) == either
    assert exact(E(Piecewise((1, event(D, F)), (0, True)))) == R(sum(held), 36)
    assert exact(P(~event(D, F))) == 1 - R(sum(held), 36)


def test_statistics_draws_parameters_and_nouns_compare_too():
    assert exact(P(COINS.mean(B) == "1/3")) == R(3, 8)
    assert exact(P(Sample((D, B), 2).draw(1) == (1, 0))) == R(1, 12)
    assert exact(P(((D > 3) == (F > 3)) | (D > 5))) == R(7, 12) and exact(P(Ne(D > 3, F > 3))) == R(1, 2)
    assert exact(P((Matrix([D, B]) == Matrix([1, 1])) | (D > 5))) == R(1, 4)
    assert exact(P(x == D)).subs(x, 2) == R(1, 6)
    assert prove(E(D) == 3.5) and not prove(E(D) == Var(F))


@pytest.mark.parametrize(
    "branch",
    [
        lambda: 1 if B == 1 else 0,
        lambda: 1 if D + F != 7 else 0,
        lambda: 1 if Max(D, F) == 1 else 0,
        lambda: 1 if (B == 1) | (D > 2) else 0,
        lambda: 1 if B else 0,
        lambda: 1 if E(D) == 3.5 else 0,
        lambda: ((D > 1) & (F > 1)) or (B > 0),
        lambda: D in [1, 2],
        lambda: max(D, F),
        lambda: 1 < D < 3,
        lambda: D == F == 6,
        lambda: (D == F) or (D > 5),
    ],
)
def test_a_python_branch_is_refused(branch):
    with pytest.raises(el.InvalidModel, match="&"):
        branch()


def test_python_still_tells_two_expressions_apart():
    assert D + F == F + D and D != F and [F, D].index(D) == 1 and D in {D, 1}
    assert rv("B", el.Bernoulli(0.5)) == B and D != "text" and D != None  # noqa: E711


def test_plain_sympy_is_left_alone():
    assert (x + y == 7) is False and x / x == 1 and bool(x + y) and Eq(x, x + 1) == False  # noqa: E712
    assert (0.5 * x).args[0].is_Float and (x + 1).subs(x, "2*y") == 2 * Symbol("y") + 1


@pytest.mark.parametrize(
    "ask",
    [
        lambda: E(1 / U) - E(1 / U),
        lambda: 2 * E(1 / U) - E(1 / U),
        lambda: (E(C) + 1) - E(C),
        lambda: 0 * E(C),
        lambda: E(1 / U) / E(1 / U),
        lambda: E(Z) / E(Z),
        lambda: P(D > 6) / P(D > 6),
        lambda: P(B > 0, given=D > 6) - P(B > 0, given=D > 6),
        lambda: E(B / B),
        lambda: E(B // B),
        lambda: E(sin(asin(D))),
        lambda: E(Sum(B / (B + x), (x, 0, 2))),
        lambda: E(B * E(1 / B, given=B)),
        lambda: el.sweep(E(B / (B + x)), {x: [0]}),
        lambda: E(2 * B % B),
        lambda: E(exp(log(Z))),
        lambda: E(Lambda((x, y), x / y)(B, B)),
        lambda: (x - y).subs({x: E(1 / U), y: E(1 / U)}),
        lambda: E((B - B) / B),
        lambda: E(E(Z) / B),
        lambda: Var(B / (B + x)).subs(x, 0),
        lambda: E(B / (B + rv("K", el.Poisson(1)))),
        lambda: E(B**2 * D / B),
        lambda: E((D - F) / (D - F)),
        lambda: E(1 / (1 / B)),
        lambda: E(1 / B - 1 / B),
        lambda: E(log(B) - log(B)),
        lambda: E(sqrt(Z) ** 2),
        lambda: E(abs(D - 1) / abs(D - 1)),
        lambda: E(COINS.sum(B) / COINS.sum(B)),
        lambda: E(COINS.mean(B / B)),
        lambda: E(COINS.sum(1 / B) - COINS.sum(1 / B)),
        lambda: E((B / D).subs(D, B)),
        lambda: E(Lambda(x, x / B)(B)),
        lambda: P(Eq(1 / B, 1 / B)),
    ],
)
def test_what_does_not_exist_does_not_cancel(ask):
    with pytest.raises(el.Undefined):
        exact(ask())


@pytest.mark.parametrize(
    ("ask", "value"),
    [
        (lambda: E(D) - E(D), 0),
        (lambda: 0 * E(1 / U) + E(0 * log(B)), 0),
        (lambda: E(D) / E(D), 1),
        (lambda: E(D / D + Z / Z), 2),
        (lambda: E((Z + U) / (Z + U)), 1),
        (lambda: E(B / B, given=B > 0), 1),
        (lambda: E(Indicator(B > 0) * B / B), R(1, 2)),
        (lambda: E(Indicator(B > 0) / B - Indicator(B > 0) / B), 0),
        (lambda: E(((D - E(D)) + (E(D) - 3)) ** 2), R(19, 6)),
    ],
)
def test_what_exists_cancels(ask, value):
    steps = derive(ask())
    assert steps.value == value and steps.verify()


def test_an_infinite_term_on_both_sides_proves_nothing():
    mean = E(1 / U)
    for claim in (
        mean + 1 > mean,
        mean + 2 > mean + 1,
        Ne(mean, mean + 1),
        mean - 1 < mean,
        abs(mean) < oo,
        exp(-mean) > 0,
    ):
        assert prove(claim).status == "refuted"
    assert prove(E(D) + 1 > E(D))


def test_a_mean_may_be_added_and_taken_away_for_every_law():
    Y = rv("Y", el.Arbitrary())
    claim = Eq(E(((Y - E(Y)) + (E(Y) - x)) ** 2), Var(Y) + (E(Y) - x) ** 2)
    assert prove(claim, assuming=E(Y**2) < oo).derivation.verify()


def test_floats_are_read_in_any_expression():
    assert exact(E(0.1 * (D + F) + 0.2 * (D + F))) == R(21, 10)


@pytest.mark.filterwarnings("ignore")
def test_text_is_a_number_and_is_never_run():
    text = "__import__('os').environ.__setitem__('WAS_RUN', '1') or 1"
    coin = rv("coin", el.Bernoulli(x))
    fitted = el.Task(B, D, el.squared).erm(el.Dictionary([0, Lambda(x, x)]), [(0, 0), (1, 1)])
    assert E(coin).diff("y") == 0 and el.squared("1/2", 1) == R(1, 4)
    assert exact((E(coin) + 1).subs(x, "1/3")) == R(4, 3) and exact(fitted("0.5")) == R(1, 2)
    for subject in (
        coin,
        E(coin),
        E(coin) + 1,
        coin > 0,
        el.Bernoulli(x),
        Sample(coin, 2),
        fitted,
        exact(fitted),
        el.hinge,
    ):
        methods = (getattr(subject, name) for name, _ in getmembers(type(subject), isfunction))
        for method in filter(callable, [subject, *methods]):
            for arguments in ([text], [x, text], [text, x], [{x: text}], [[(x, text)]], [x, 0, text]):
                with suppress(Exception):
                    method(*arguments)
                assert os.environ.pop("WAS_RUN", None) is None, method
