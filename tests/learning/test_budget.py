"""The learning nouns keep to the budget, while they are built as well."""

from itertools import count

import mpmath
import pytest
from sympy import Lambda, Rational, Symbol, catalan, exp, log

import exactlearn as el
from exactlearn import E, Sample, enclose, exact, rv
from exactlearn.limits import guard

x = Symbol("x", real=True)
B, D = rv("B", el.Bernoulli("1/2")), rv("D", el.DiscreteUniform(1, 6))
TASK, F = el.Task(D, B, el.zero_one), el.Dictionary([0, Lambda(x, x)])


@pytest.mark.parametrize(
    "ask",
    [
        lambda: el.RademacherComplexity(el.Thresholds(), range(10**9)),
        lambda: el.RademacherComplexity(F, Sample(D, 10**9)),
        lambda: el.VCDimension(F, domain=count()),
        lambda: el.Dictionary(range(10**9)),
        lambda: F.aggregate(count()),
        lambda: el.UnionBound(count()),
        lambda: el.BayesActions(el.Bernoulli("1/3"), el.zero_one, over=range(10**9)),
        lambda: el.DecisionProblem([0, 1], [0, 1], count()),
        lambda: TASK.learning_curve(lambda data: 0, count(1)),
        lambda: TASK.gibbs_weights(F, [(0, 1)], 10**10 * log(3)),
        lambda: el.SauerBound(10**10, 10**10),
        lambda: el.KLInverse(0, 10**10 * log(3)),
        lambda: E(exp(10**10 * log(3) * D)),
        lambda: E(catalan(10**9 * D)),
    ],
)
def test_hopeless_work_is_refused_by_its_size(ask):
    with pytest.raises(el.TooLarge, match=r"limit is|digits"):
        exact(ask())


def test_building_a_noun_is_stopped_when_the_time_is_up(monkeypatch):
    monkeypatch.setattr(guard, "SECONDS", 0.05)
    monkeypatch.setattr(guard, "LEAST_SECONDS", 0.05)
    with pytest.raises(el.TooLarge, match="seconds allowed"):
        el.Dictionary(Lambda(x, x + shift) for shift in count())


def test_a_root_of_high_order_is_exact():
    size = 10**9 + 1
    low, _ = enclose(exact(el.HoldoutBound(size, 0, "1/20")), digits=12)
    assert float(low) == pytest.approx(-float(mpmath.expm1(-mpmath.log(20) / size)), rel=1e-10)


def test_chernoff_at_a_level_with_a_long_denominator():
    first, second = {-1: Rational(8, 13), 2: Rational(5, 13)}, {-3: "1/2", -1: "3/7", 3: "1/14"}
    total = rv("K", el.Binomial(3, "1/5")) + rv("X", el.Finite(first)) * rv("Y", el.Finite(second))
    centre, gap = Rational(153, 455), Rational(9, 8)

    def tail(mean, level):
        return (mean / level) ** level * ((1 - mean) / (1 - level)) ** (1 - level)

    # K lies in [0, 3] and XY in [-6, 6], so three trials and XY make four terms scaled from [-6, 6].
    mean = (3 / 5 + 2 / 13 * -12 / 7 + 24) / 48
    above, below = (float(centre + side * gap + 24) / 48 for side in (1, -1))
    expected = tail(mean, above) ** 4 + tail(mean, below) ** 4
    assert float(exact(el.Chernoff(abs(total - centre) > gap))) == pytest.approx(expected)
