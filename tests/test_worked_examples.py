from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import count, product
from math import comb, exp, log, prod
from operator import add

import pytest
from sympy import Eq, FiniteSet, ImmutableMatrix, Rational, Symbol, symbols

import exactlearn as el
from exactlearn.worked_examples import NAMES, load
from exactlearn.worked_examples.printed import equal, read_forms
from exactlearn.worked_examples.results import Figure, Theorem

PROBLEMS = {problem.title: problem for name in NAMES for problem in load(name).problems}
X = el.rv("X", el.Bernoulli(0.25))
a, lam = Symbol("a", real=True), Symbol("lambda", positive=True)
THREE_VALUES = {0: Fraction(1, 2), 1: Fraction(1, 4), 2: Fraction(1, 4)}


@pytest.mark.parametrize("title", PROBLEMS)
def test_every_result_matches_and_is_verified(title):
    faults = {result.claim: result.check().fault for result in PROBLEMS[title].results}
    assert faults == dict.fromkeys(faults)
    assert len(faults) == len(PROBLEMS[title].results), "two results share a claim"


def test_the_texts_own_figures_number_at_least_35():
    assert sum(not result.ours for problem in PROBLEMS.values() for result in problem.results) >= 35


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        ("0.28125 = 36/128", Rational(9, 32)),
        ("-0.1", Rational(-1, 10)),
        ("1 + (2 - a)^2", a**2 - 4 * a + 5),
        ("{3, 1}", FiniteSet(1, 3)),
        ("{0: 0.7, 1: 0.3}", el.Bernoulli(0.3)),
        ("[1/lambda, 2]", ImmutableMatrix([1 / lam, 2])),
    ],
)
def test_a_figure_equals_its_value(printed, value):
    assert all(equal(value, form) for form in read_forms(printed, [a, lam]))


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        ("0.33333333333333333333", Rational(1, 3)),
        ("0.28125 = 37/128", Rational(9, 32)),
        ("1 + a^2", 1 + a),
        ("{1}", FiniteSet(1, 3)),
        ("{1}", Rational(1)),
        ("{0: 0.3, 1: 0.7}", el.Bernoulli(0.3)),
        ("{0: 1}", Rational(0)),
        ("[[1, 2]]", ImmutableMatrix([1, 2])),
        ("[1, 3]", ImmutableMatrix([1, 2])),
        ("1", ImmutableMatrix([1])),
    ],
)
def test_a_figure_differs_from_any_other_value(printed, value):
    assert not all(equal(value, form) for form in read_forms(printed, [a]))


@pytest.mark.parametrize("printed", ["", "1/", "1/0", "b", "abs(1)", "0.2 5", "{0: 0.5}", "[[1], [2, 3]]"])
def test_a_figure_without_meaning_fails(printed):
    assert not Figure("The mean", printed, el.E(X)).check().ok


def test_a_refusal_is_a_failed_result():
    outcome = Figure("Nothing", "0", el.E(X, given=Eq(X, 2))).check()
    assert not outcome.ok and outcome.value is None and outcome.fault


def test_the_printed_value_with_a_broken_derivation_fails():
    class Forged(Figure):
        def compute(self):
            return Rational(1, 3), replace(el.derive(self.query), value=Rational(1, 3))

    assert "second check" in Forged("The mean", "1/3", el.E(X)).check().fault


# Figures marked as ours have no text behind them, so they are found again here without the library.


def ours(title):
    results = [
        result for result in PROBLEMS[title].results if result.ours and not isinstance(result, Theorem)
    ]
    figures = [read_forms(result.printed, symbols("m lambda"))[0] for result in results]
    return [dict(figure.table()) if isinstance(figure, el.Finite) else figure for figure in figures]


def law(masses, n, statistic):
    found = Counter()
    for draws in product(masses, repeat=n):
        found[statistic(*draws)] += prod(masses[draw] for draw in draws)
    return {Rational(value + 0): Rational(mass) for value, mass in found.items()}


def mean(masses, n, statistic):
    return sum(value * mass for value, mass in law(masses, n, statistic).items())


def test_our_selector_by_enumeration():
    def score(c, *ys):
        return sum((c - y) ** 2 for y in ys)

    winner = law(THREE_VALUES, 2, lambda *ys: 1 + min(range(3), key=lambda c: score(c, *ys)))
    tie = mean(THREE_VALUES, 2, lambda *ys: score(0, *ys) == score(1, *ys))
    assert ours("The events of a selector form a partition")[:5] == [*map(winner.get, (1, 2, 3)), tie, winner]


def test_our_ridge_figures_solve_the_normal_equations():
    matrix, singular, determinant, general, at_seven = ours("A penalty makes the ridge matrix invertible")
    rows, y = ImmutableMatrix([[1, 2], [2, 4], [3, 6]]), ImmutableMatrix([1, 2, 2])
    for penalty in range(1, 9):
        at = {Symbol("lambda"): penalty}
        assert matrix.subs(at) == rows.T * rows + penalty * ImmutableMatrix.eye(2)
        assert matrix.subs(at).det() == determinant.subs(at)
        assert matrix.subs(at) * general.subs(at) == rows.T * y
    assert (rows.T * rows).det() == singular and general.subs(Symbol("lambda"), 7) == at_seven


def test_our_class_by_enumeration():
    def deviation(j, x):
        return abs((x == j) - THREE_VALUES[j])

    assert ours("A class whose maximiser depends on the sample") == [
        mean(THREE_VALUES, 1, lambda x: deviation(1, x) > deviation(2, x)),
        mean(THREE_VALUES, 1, lambda x: deviation(2, x) > deviation(1, x)),
        mean(THREE_VALUES, 1, lambda x: deviation(1, x)),
        mean(THREE_VALUES, 1, lambda x: deviation(2, x)),
        mean(THREE_VALUES, 1, lambda x: max(deviation(1, x), deviation(2, x))),
        mean(THREE_VALUES, 2, lambda x, ghost: max(abs((x == j) - (ghost == j)) for j in (1, 2))),
    ]


def test_our_two_draw_figures_by_enumeration():
    coin = {0: Fraction(3, 4), 1: Fraction(1, 4)}
    assert ours("Two draws make the inequality strict") == [
        law(coin, 4, lambda *x: abs(sum(x[:2]) - sum(x[2:]))),
        mean(coin, 4, lambda *x: Fraction(abs(sum(x[:2]) - sum(x[2:])), 2))
        - mean(coin, 2, lambda *x: abs(Fraction(sum(x), 2) - coin[1])),
    ]


def test_our_weather_by_enumeration_from_the_statement():
    stated = {-4: ("0.3", "0.9"), 0: ("0.2", "0.6"), 4: ("0.5", "0.1")}
    weather = {
        (x, y): Fraction(mass) * (Fraction(snow) if y else 1 - Fraction(snow))
        for x, (mass, snow) in stated.items()
        for y in (0, 1)
    }
    record = {day: Fraction(n, 5) for day, n in Counter([(-4, 1), (-4, 1), (0, 0), (4, 0), (4, 1)]).items()}

    def error(says_snow, days=weather):
        return sum(mass * abs(y - says_snow[x]) for (x, y), mass in days.items())

    h, g = {-4: 1, 0: 1, 4: 0}, {-4: 1, 0: Fraction("0.6"), 4: 0}
    least = min(error(dict(zip(stated, says, strict=True))) for says in product((0, 1), repeat=3))
    coin, e = error(dict.fromkeys(stated, Fraction(1, 2))), Rational(error(h))
    assert ours("Rain or snow") == [e, least, error(g), coin, error(h, record), error(g, record)]
    binomial = {Rational(k, 3): comb(3, k) * e**k * (1 - e) ** (3 - k) for k in range(4)}
    assert ours("The empirical error is random") == [binomial, e, e * (1 - e) / Symbol("m")]


def least(holds, start=1):
    return next(m for m in count(start) if holds(m))


def test_our_sample_sizes_for_one_forecast():
    def far(m):
        ways = (comb(m, k) * 4**k * 21 ** (m - k) for k in range(m + 1) if abs(100 * k - 16 * m) >= 5 * m)
        return Fraction(sum(ways), 25**m)

    def entropy(q):
        return q * log(q / 0.16) + (1 - q) * log((1 - q) / 0.84)

    variance = 0.16 * 0.84
    bounds = [
        lambda m: variance / (m * 0.05**2),
        lambda m: 2 * exp(-2 * m * 0.05**2),
        lambda m: 2 * exp(-m * 0.05**2 / (2 * variance + 2 * 0.84 * 0.05 / 3)),
        lambda m: exp(-m * entropy(0.21)) + exp(-m * entropy(0.11)),
        far,
    ]
    sizes = [least(lambda m, bound=bound: bound(m) <= 0.05) for bound in bounds]
    assert ours("How many days to test one forecast") == [*sizes, least(lambda m: far(m) > 0.05, sizes[-1])]


def test_our_sample_sizes_for_four_forecasts():
    days = {(-4, 0): 3, (-4, 1): 27, (0, 0): 8, (0, 1): 12, (4, 0): 45, (4, 1): 5}
    wrong = {(x, y): [int((x <= t) != y) for t in (-5, -4, 0, 4)] for x, y in days}
    risks = [sum(days[day] * wrong[day][j] for day in days) for j in range(4)]

    def chances():
        counts = {(0, 0, 0, 0): 1}
        for m in count(1):
            earlier, counts = counts, Counter()
            for (errors, ways), day in product(earlier.items(), days):
                counts[tuple(map(add, errors, wrong[day]))] += ways * days[day]
            gaps = {k: max(abs(100 * k[j] - risks[j] * m) for j in range(4)) for k in counts}
            yield m, Fraction(sum(counts[k] for k in counts if gaps[k] >= 20 * m), 100**m)

    labellings = len(set(zip(*wrong.values(), strict=True)))
    assert ours("How many days to choose among forecasts") == [
        least(lambda m: 4 * labellings * exp(-m * 0.2**2 / 8) <= 0.1),
        least(lambda m: 4 * 2 * exp(-2 * m * 0.2**2) <= 0.1),
        next(m for m, chance in chances() if chance <= 0.1),
    ]
