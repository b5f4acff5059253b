"""A law that gives only its parameters, its extent and its density or mass works in every verb."""

import matplotlib.pyplot as plt
import pytest
from scipy import stats
from sympy import Eq, Rational, S, Symbol, exp, log, oo, pi, sqrt
from sympy import stats as sympy_stats

import exactlearn as el
from exactlearn import E, Law, P, Sample, Var, derive, enclose, exact, rv, simulate
from exactlearn.checker.models.laws import conventions_of
from exactlearn.model.distribution import Counterparts, Distribution
from exactlearn.model.laws.formulas import Continuous, OnIntegers, families, just_one, positive


class Rayleigh(Continuous):
    extent = S.Zero, oo

    def __new__(cls, scale):
        return cls.read(scale)

    def requirements(self):
        yield positive(self.args[0], "scale")

    def weight(self, point):
        return point / self.args[0] ** 2 * exp(-(point**2) / (2 * self.args[0] ** 2))


class LogSeries(OnIntegers):
    extent = S.One, oo

    def __new__(cls, p):
        return cls.read(p)

    def requirements(self):
        yield (self.args[0] > 0) & (self.args[0] < 1), "its parameter must lie between 0 and 1"

    def weight(self, point):
        return -(self.args[0] ** point) / (point * log(1 - self.args[0]))


class Ramp(Continuous):
    """With a keyword, spellings and counterparts."""

    counterparts = Counterparts(
        numpy=lambda random, size, top: random.triangular(0, top, top, size),
        scipy=lambda stats, top: stats.powerlaw(2, scale=top),
    )
    spellings = "wedge"

    def __new__(cls, *unnamed, top=None, mean=None):
        keyword, value = just_one("Ramp", unnamed, top=top, mean=mean)
        return cls.read(value if keyword == "top" else Rational(3, 2) * value)

    def requirements(self):
        yield positive(self.args[0], "top")

    @property
    def extent(self):
        return S.Zero, self.args[0]

    def weight(self, point):
        return 2 * point / self.args[0] ** 2


class Trit(Distribution):
    size = 3

    def __new__(cls):
        return cls.read()

    def table(self):
        return [(S(k), Rational(k, 6)) for k in (1, 2, 3)]


TWINS = [
    (Rayleigh(2), stats.rayleigh(scale=2)),
    (LogSeries("1/2"), stats.logser(0.5)),
    (Ramp(mean=2), stats.triang(1, scale=3)),
    (Trit(), stats.rv_discrete(values=([1, 2, 3], [1 / 6, 1 / 3, 1 / 2]))()),
]
every_law = pytest.mark.parametrize(("law", "twin"), TWINS, ids=[str(law) for law, _ in TWINS])


@every_law
def test_values_are_derived_verified_and_simulated(law, twin):
    X = rv("X", law)
    answers = [(E(X), twin.mean()), (Var(Sample(X, 4).mean(X)), twin.var() / 4), (P(X > 2), twin.sf(2))]
    for query, expected in answers:
        derivation = derive(query)
        assert float(derivation.value) == pytest.approx(expected)
        assert derivation.verify() and type(law).__name__ in derivation.latex()
        low, high = simulate(query, runs=5_000).interval
        assert low < expected < high


@every_law
def test_digits_and_quantiles(law, twin):
    expected = twin.expect(lambda x: 1 / (1 + x**2))
    assert float(enclose(E(1 / (1 + rv("X", law) ** 2)), 10)[0]) == pytest.approx(expected)
    assert float(exact(law.quantile("0.9"))) == pytest.approx(twin.ppf(0.9))


@every_law
def test_plots_and_scipy(law, twin):
    ax = el.plot_law(law)
    places, heights = ax.lines[0].get_data()
    plt.close(ax.figure)
    assert list(heights) == pytest.approx((twin.pdf if law.is_continuous else twin.pmf)(places), abs=1e-9)
    converted = el.to_scipy(law)
    for method in ("cdf", "sf", "pdf" if law.is_continuous else "pmf"):
        assert getattr(converted, method)([1, 2, 30]) == pytest.approx(getattr(twin, method)([1, 2, 30]))
    assert (converted.var(), converted.ppf(0.8)) == pytest.approx((twin.var(), twin.ppf(0.8)))


def test_symbolic_and_random_parameters():
    s = Symbol("s", positive=True)
    X = rv("X", Rayleigh(s))
    assert list(map(tuple, el.sweep(E(X**2), {s: [1, 2]}).rows)) == [(1, 2), (2, 8)]
    assert el.prove(E(X) < 2 * s).status == "proved"
    assert el.prove(E(X) < s).status == "refuted"
    assert exact(Law(X**2)) == el.Exponential(mean=2 * s**2)
    mixed = E(rv("X", Rayleigh(rv("U", el.Uniform(1, 2)))))
    assert exact(mixed) == 3 * sqrt(pi / 2) / 2
    assert simulate(mixed, runs=2_000).agrees
    with pytest.raises(el.InvalidModel, match="scale must be positive"):
        Rayleigh(0)


def test_sympy_gives_an_equal_law():
    assert el.prove(Eq(el.from_sympy(sympy_stats.Rayleigh("X", 2)), Rayleigh(2))).status == "proved"


@pytest.mark.parametrize(
    ("law", "claim", "status"),
    [
        ("Rayleigh(2)", "E[X^2] = 8", "ok"),
        ("Rayleigh(2)", "E[X^2] = 4", "wrong"),
        ("LogSeries(1/2)", r"E[X] = 1/\ln 2", "ok"),
        ("Ramp(3)", "E[X] = 2", "ok"),
        ("Wedge(3)", "E[X] = 3", "ok"),
        ("Wedge(top=3)", "E[X] = 3", "wrong"),
    ],
)
def test_the_checker_knows_it(law, claim, status):
    (found,) = el.check(rf"Let $X \sim {law}$. Then ${claim}$.", "md").claims
    assert found.status == status


def test_no_two_laws_claim_one_name():
    kinds = families(Distribution)
    foreign = [name for kind in kinds for name in kind.counterparts.sympy]
    spelt = [
        (word, count)
        for kind in kinds
        if kind.spellings
        for count in {count for count, _ in conventions_of(kind)}
        for word in kind.spellings.split()
    ]
    assert len(foreign) == len(set(foreign)) and len(spelt) == len(set(spelt))
