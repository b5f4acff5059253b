import re
import shutil
import subprocess
from dataclasses import dataclass

import pytest
from sympy import Add, Eq, ImmutableMatrix, Lambda, Piecewise, Rational, Symbol, sqrt, symbols

import exactlearn as el
from exactlearn import E, Indicator, Law, P, Sample, derive, render, rv
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.working import Aside, Outcomes, WeightedSum, Working

R = Rational
a, b, k, p, x = symbols("a b k p x", real=True)


@dataclass(frozen=True)
class Stated(Rule):
    words: str = "why"
    shown: Working = Working()  # noqa: RUF009

    def explain(self, step):
        return self.words

    def working(self, step):
        return self.shown


def one_step(left, right, rule=None, premises=(), relation="=", hypotheses=(), **rest):
    step = Step(left, relation, right, rule or Stated(), hypotheses, premises)
    return Derivation(left, (step,), right, **rest)


def with_table():
    masses, values = (R(9, 16), R(3, 8), R(1, 16)), (R(1, 4), R(1, 4), R(3, 4))
    table = Outcomes((k,), ((R(0),), (R(1),), (R(2),)), masses)
    working = Working((table,), (WeightedSum(tuple(zip(masses, values, strict=True))),))
    return one_step(a, R(9, 32), Stated("why", working), decimals=2)


def test_text():
    assert render.text(with_table()).splitlines() == [
        "            k  :     0     1     2",
        "  --------------------------------",
        "  probability  :  9/16  6/16  1/16",
        "",
        "a = (9/16)(0.25) + (6/16)(0.25) + (1/16)(0.75) = 9/32 = 0.28125    [why]",
    ]


def test_markdown():
    assert render.markdown(with_table()).splitlines() == [
        "| $k$ | $0$ | $1$ | $2$ |",
        "|:-:|:-:|:-:|:-:|",
        r"| $\text{probability}$ | $\frac{9}{16}$ | $\frac{6}{16}$ | $\frac{1}{16}$ |",
        "",
        "$$",
        r"\begin{aligned}",
        r"a &= \frac{9}{16}(0.25) + \frac{6}{16}(0.25) + \frac{1}{16}(0.75) = \frac{9}{32} = 0.28125"
        r" && \text{why}",
        r"\end{aligned}",
        "$$",
    ]


def test_no_steps():
    assert render.text(Derivation(R(2), (), R(2))) == "2 = 2"
    assert render.text(Derivation(a, (), R(1, 3))) == "a = 1/3 ~= 0.333333"
    assert render.text(Derivation(R(1, 4), (), R(1, 4))) == "1/4 = 0.25"


def test_a_repeated_line_is_dropped_but_an_inequality_is_kept():
    steps = (Step(a, "=", a, Stated("idle")), Step(a, "<=", a, Stated()), Step(a, "<", b, Stated("so")))
    assert render.text(Derivation(a, steps, b)).splitlines() == ["a <= a    [why]", "  < b     [so]"]


def test_conditions_and_hypotheses():
    derivation = one_step(a, b, hypotheses=(k > 0, p >= 0), conditions=(p >= 0, p <= 1))
    assert render.text(derivation).endswith("This uses k > 0.\n\nThis holds for 0 <= p <= 1.")


def test_a_shared_lemma_is_shown_once_before_its_first_use():
    shared = one_step(k, R(1))
    user = one_step(b, R(2), premises=(shared, one_step(x, x), Derivation(p, (), p)))
    lines = render.text(one_step(a, R(3), premises=(user, shared))).splitlines()
    assert lines == ["k = 1    [why]", "b = 2    [why]", "", "a = 3    [why]"]


def test_huge_derivations_stay_short():
    lemma = one_step(k, R(0))
    for depth in range(3000):
        lemma = one_step(Symbol(f"u_{depth}"), R(depth), premises=(lemma, lemma))
    many = tuple(one_step(Symbol(f"v_{i}"), R(i)) for i in range(1000))
    written = render.text(one_step(a, b, premises=(lemma, *many)))
    assert "996 more results" in written and "working not shown" in written
    assert len(written.splitlines()) < 30


def test_the_model_and_its_conventions_are_stated():
    Y = rv("Y", el.Normal(2, variance=1))
    derivation = derive(E((Y - a) ** 2))
    assert r"Let $Y \sim N\left(2, 1\right)$. In $N(m, v)$, $v$ is the variance." in render.latex(derivation)
    assert "Let" not in render.latex(derivation, model=False)
    X = rv("X", el.Bernoulli(0.25))
    assert "Ties go to the earliest." in render.text(derive(E(Sample(X, 2).argmin(X, X))))


def ghost_gap(n):
    X = rv("X", el.Bernoulli(0.25))
    S = Sample(X, n)
    return derive(E(abs(S.mean(X) - S.ghost().mean(X))))


def test_the_answer_is_a_fraction_and_then_a_decimal():
    assert r"\frac{39}{128} = 0.3046875" in ghost_gap(2).latex()
    long = ghost_gap(100)
    assert str(long.value.p) not in render.text(long)
    assert str(long.value) in re.sub(r"\s", "", render.text(long, full=True))


def strangely_named():
    X = rv("a_b%&\\é中<b>$|*", el.Bernoulli("1/3"))
    return derive(E(abs(Sample(X, 2, name="[my](set) #1").mean(X) - Symbol("c^~{`", real=True))))


def test_names_are_not_markdown():
    written = render.markdown(strangely_named())
    assert "é中＜b＞＄" in written
    assert not re.search(r"<b>|\]\(|[`*%#]|\\text(backslash|less)", written)


def awkward():
    """Derivations whose parts are each too wide for a line."""
    total = Add(*(R(10**9 + i, 7**9) * Symbol(f"w_{i}") ** 2 for i in range(11)))
    wide = [
        total,
        abs(total) / (1 + total),
        sqrt(total) + 2**total,
        Piecewise((total, x > total), (0, True)),
        ImmutableMatrix(12, 12, lambda i, j: R(10**7 + i, 10**6 + j)),
        Symbol("W" * 90) + Symbol("中" * 20),
        el.Finite.uniform(range(0, 10**12, 10**9)),
        R(3**400, 2**700),
        R(3**95, 2**150),
    ]
    for value in wide:
        yield one_step(a, value, Stated("a reason that goes on and on, 50% <= x_1, " * 5), decimals=1)
        tables = (
            Outcomes((value, k), ((R(1), R(2)),) * 40, (R(1, 40),) * 40),
            Outcomes((k,) * 30, ((value,) * 30,), (R(1),)),
        )
        rule = Stated("why", Working((*tables, Aside("with", value, value))))
        yield one_step(value, b, rule, relation="is like", conditions=(total > 0,))


def examples():
    T, W = rv("T W", el.Finite({(0, 0): 0.25, (0, 1): 0.2, (1, 0): 0.15, (1, 1): 0.4}))
    task = el.Task(T, W, loss=el.zero_one)
    H = el.Dictionary([Lambda(x, Indicator(x >= t)) for t in range(3)])
    V = rv("V", el.Bernoulli(p))
    queries = [
        E(task.risk(task.erm(H, Sample((T, W), 30)))),
        task.bayes_risk(),
        P(Eq(T, 1), given=Eq(W, 1)),
        Law(Sample(T, 200).sum(T)),
        E(el.GhostDeviation(el.Dictionary([Lambda(x, x), Lambda(x, 1 - x)]), Sample(V, 3))),
        el.Ridge(Symbol("lambda", positive=True)).coefficients([[0, 1], [2, 0], [1, 1]], [0, 0.1, 1]),
    ]
    return [*map(derive, queries), ghost_gap(500), strangely_named()]


def test_text_fits_the_terminal():
    for derivation in [*awkward(), *examples()]:
        assert max(map(len, render.text(derivation).splitlines())) <= 100


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="pdflatex is not installed")
def test_latex_compiles_with_no_overfull_box(tmp_path):
    bodies = [*map(render.latex, [*awkward(), *examples()]), render.latex(ghost_gap(500), full=True)]
    (tmp_path / "all.tex").write_text(render.latex_document("100% of a_b", "\n".join(bodies)), "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert run.returncode == 0, run.stdout[-1500:]
    assert re.findall("Overfull.*", run.stdout) == []


def test_an_idle_last_step_does_not_repeat_the_answer():
    steps = (Step(a, "=", R(1, 4), Stated()), Step(R(1, 4), "=", R(1, 4), Stated("idle")))
    assert render.text(Derivation(a, steps, R(1, 4))) == "a = 1/4 = 0.25    [why]"
