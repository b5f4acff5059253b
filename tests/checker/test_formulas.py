"""Each notation reads as the value that was worked out for it by hand, or is refused."""

import json
from pathlib import Path

import pytest
import sympy
from sympy import Rational, Symbol

from exactlearn.checker.formulas import (
    READINGS,
    Builder,
    Unreadable,
    ambiguities,
    lone_names,
    parse,
    parse_condition,
    spelling,
    unit_of,
    written_number,
)
from exactlearn.checker.formulas.notations import MEAN
from exactlearn.checker.formulas.tree import QueryOf, holds
from exactlearn.errors import TooLarge, Undefined
from exactlearn.model.branching import public_form

CASES = json.loads(Path(__file__).with_name("expressions.json").read_text(encoding="utf-8"))
NAMES = {
    name: Symbol(name, real=True)
    for name in ["x", "y", "a", "n", "p", "k", "K", "X_1", "X_2", "X_3", "theta"]
}
NAMES["Kprime"] = Symbol("K'", real=True)


def table(text):
    return [tuple(cell.strip() for cell in line.split(" :: ")) for line in text.strip().splitlines()]


def has_value(text, expected, reading=None):
    found = public_form(Builder(reading).build(parse(text))).doit()
    difference = sympy.simplify(found - sympy.sympify(expected, NAMES))
    return difference.is_zero_matrix if difference.is_Matrix else difference == 0


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["latex"])
def test_listed_expressions(case):
    if case["value"] is None:
        with pytest.raises(Unreadable):
            Builder().build(parse(case["latex"]))
    else:
        assert has_value(case["latex"], case["value"])


VALUES = r"""
0.1\overline{6} + 0.(3) + 0.\dot3 :: 5/6
0,25+0,5 :: 3/4
1\,234\,567.5 :: 2469135/2
1,234.5 :: 2469/2
{1 \over 2} + \nicefrac{1}{4} + ½ + 2¼ :: 7/2
1/2 \div 1/4 :: 2
6/2*3 - 2*-3 + -1 :: 14
2**3**2 + 2**-1 + 2^(1+2) + 2^-1 :: 521
2 × 3² − √4 + π :: 16 + pi
sqrt(4) + exp(0) + binomial(5,2) + log2(8) + abs(-1) :: 17
C_5^2 + C^{2}_{5} + {}^5C_2 + {}_{5}C_{2} + C(5,2) + 5C2 :: 60
{}_5P_2 + 5P2 + P(5,2) :: 60
5!! + 3!2! :: 27
n(n-1)! :: n*factorial(n-1)
p(1-p)^2 + p^2(1-p)^3 :: p*(1-p)**2 + p**2*(1-p)**3
2^33^2 :: 72
\log_28 + \log_{10} 1000 + \log_2 \frac18 :: 3
\sqrt[3]{-8} :: -2
||-2|-|3|| :: 1
\|(3, 4)\| + \left\|\begin{pmatrix}1\\-2\end{pmatrix}\right\|_1 :: 8
\lceil 2.1 \rceil :: 3
\sin 30^\circ + \cos\pi + \sin^2 x + \cos^2 x :: 1/2
\ln 2 \ln 3 :: log(2)*log(3)
\Phi(0) + \Gamma(5) + \Gamma(1/2) :: 49/2 + sqrt(pi)
\sum_{i=1}^3\sum_{j=1}^i ij :: 25
\sum_{i=1}^3 X_i :: X_1+X_2+X_3
1/3\sum_{1\le i<4} i + \sum_{k\in\{2,4\}} k :: 8
\sum_{k=1}^n k :: n*(n+1)/2
\int_0^1\int_0^x xy\,dy\,dx :: 1/8
\int_0^1 x+1 dx :: 3/2
\int_0^1\frac{dx}{1+x} :: log(2)
\left.\frac{x^2}{2}\right|_0^2 + x^3\Big|_{x=1}^{2} :: 9
\left[-e^{-x}\right]_0^\infty :: 1
[x\ln x]_0^1 :: 0
\lim_{n\to\infty}(1+1/n)^n :: E
\lim_{x\to0^+} |x|/x :: 1
\frac{d}{dx} x^3 :: 3*x**2
\left.\frac{d^2}{dx^2} x^3\right|_{x=2} :: 12
\det\begin{pmatrix}1&2\\3&4\end{pmatrix} + \begin{vmatrix}2&0\\0&3\end{vmatrix} :: 4
\operatorname{tr}\left[\begin{array}{cc}1&2\\3&4\end{array}\right] :: 5
\begin{pmatrix}1&1\\0&1\end{pmatrix}^{5} :: Matrix([[1,5],[0,1]])
\sum_{k=0}^2\begin{cases}1/k, & \text{if } k>0\\ 7 & \text{otherwise}\end{cases} :: 17/2
\sum_{k=1}^6 \mathbf{1}\{k>4\} + \mathbb{1}_{\{1<2\}} :: 3
\max_{k\in\{1,\dots,4\}} k(5-k) :: 6
1+3+\dots+99 :: 2500
1^2+2^2+\cdots+5^2 :: 55
1+2+4+\dots+64 :: 127
1+\frac12+\frac13+\dots+\frac15 :: 137/60
1+\frac12+\frac14+\dots :: 2
1+2+...+n :: n*(n+1)/2
X_1+\dots+X_3 :: X_1+X_2+X_3
10\times9\times\cdots\times7 :: 5040
\displaystyle{\color{red}\frac12}+\textcolor{blue}{1} :: 3/2
\$1,200 + \$5 :: 1205
12 \text{ percent} :: 3/25
1.5e3 :: 1500
\int_0^1 dx\, x^2 :: 1/3
\int_0^1 dx \int_0^x dy\, xy :: 1/8
\int_{x=0}^2 x\,\mathrm{d}x :: 2
\sum_{k=1}^3 -2k :: -12
\sum_1^3 X_i :: X_1+X_2+X_3
\sum^2_{i,j=1} ij :: 9
\prod_{k=1}^3 k / \prod_{k=1}^2 k :: 3
\frac{\partial (x^2y)}{\partial x} :: 2*x*y
\frac{d(1+y)^3}{dy} :: 3*(1+y)**2
\frac{\partial^2 x^2y^3}{\partial x\,\partial y} :: 6*x*y**2
\partial_x x^3 :: 3*x**2
\frac{\partial}{\partial x^2} \frac{1}{x^2} :: -1/x**4
\langle (1, 2), (3, 4) \rangle :: 11
11,\! 111,\! 100 :: 11111100
400{} \times 0.15{} :: 60
\mathrm{erf}^{-1}(0) :: 0
x^(n+1) :: x**(n+1)
2\{1+\theta\} :: 2+2*theta
"""


@pytest.mark.parametrize(("text", "value"), table(VALUES))
def test_values(text, value):
    assert has_value(text, value)


SEVERAL = r"""
2\frac14 :: mixed :: 1/2 :: 9/4
0.15(3) :: repeating :: 9/20 :: 23/150
[2.6] :: square :: 13/5 :: 2
\log 100 :: log :: log(100) :: log(100)/log(2) :: 2
1/2\sqrt3 :: slash :: 1/(2*sqrt(3)) :: sqrt(3)/2
1/np :: slash :: 1/(n*p) :: p/n
1/2(3) :: fraction first :: 3/2 :: 1/6
8/4/2 :: slashes :: 1 :: 4
x^20 :: script :: x**20 :: 0
1,500 :: comma :: 1500 :: 3/2
2e-1 :: e :: 1/5 :: 2*E-1
\sin 30 :: angle :: sin(30) :: 1/2
\sin^{-1} x :: inverse :: asin(x) :: 1/sin(x)
\ln 2x :: argument :: log(2*x) :: x*log(2)
\ln 6/3 :: divided argument :: log(6)/3 :: log(2)
\ln(3)^2 :: raised argument :: log(3)**2 :: log(9)
1+x^2|_0^1 :: bar :: 1 :: 2
\sum_{k=1}^3 k^2 + k :: later terms :: 20 :: 14 + k
\prod_{k=1}^3 k\cdot 2 :: product :: 12 :: 48
\prod_{k=1}^3 k x :: long product :: 6*x**3 :: 6*x
\sum_k^3 2^k :: first index :: 14 :: 15
\frac{d}{dx}(x+1)x :: derivative :: 2*x+1 :: x
"""


@pytest.mark.parametrize("row", table(SEVERAL), ids=lambda row: row[0])
def test_each_reading(row):
    text, notation, *values = row
    assert ambiguities(parse(text)) == {notation}
    assert len(values) == len(READINGS[notation])
    assert all(has_value(text, value, {notation: index}) for index, value in enumerate(values))


@pytest.mark.parametrize(
    "text",
    [
        r"2\frac54",
        "2(3)",
        "[1+2]",
        r"\log_2 8",
        "1/2*3",
        "x^{20}",
        "0,25",
        r"\max(1,200)",
        r"\sin\pi",
        "X_12",
    ],
)
def test_one_reading(text):
    assert not ambiguities(parse(text))


REFUSED = r"""
1 \pm 2
\cancel{2}\cdot 3
3 \text{ million}
3 \text{ (mod 5)}
2\text{ h} + 30\text{ min}
2 3
3 x 4
2^3^2
1=1
\frac{dy}{dx}
\int x\,dx
\sum_i x_i
2+4+\dots+64
1+4+9+\dots+100
1+2+4+7+\dots+22
1-2+3-\dots+9
1+2+\dots+n-1
X_1+\dots+X
\frac16+\frac26+\frac36+\dots
(A+B)^T
\|x\|^2
||x||^2
|2|x|-1|
x^{(2)}
[xy]_0^1
\overline{3}+1
101_2
5{-2}
\frac{\partial y}{\partial x}
\frac{\partial}{\partial x_1} (x_1 + \sum_{i=1}^n x_i)
\nabla_x x^2
\frac{dg}{dh}(h(x))
\frac{dg}{dx}(x)
\sum_{k=1, k\ne 2}^3 k
x^{(t+1)}
2^\top
A^{-T}
A^\dagger
x^T(y+1)
\mathbf{1}_n
(x)_+
p(x \mid y)
A \otimes B
\langle x \rangle
\int_{x0}^1 x\,dx
\arg\min_{x\in\{1,2\}} x
E[X]
\sup_{f\in F} f
"""


@pytest.mark.parametrize("text", REFUSED.strip().splitlines())
def test_refused(text):
    with pytest.raises(Unreadable):
        Builder().build(parse(text))


def test_a_refusal_names_the_piece():
    with pytest.raises(Unreadable, match=r"unknown command \\foo"):
        Builder().build(parse(r"3\foo{4}"))


@pytest.mark.parametrize(
    "text",
    [
        "1/0",
        "0^0",
        r"0\cdot\frac{1}{1-1}",
        r"\sqrt{-1}",
        r"\ln 0",
        r"\arcsin 2",
        "(-1)!",
        r"\infty-\infty",
        "(x-x)/(x-x)",
        r"1/(\ln 6-\ln 2-\ln 3)",
    ],
)
def test_undefined(text):
    with pytest.raises(Undefined):
        Builder().build(parse(text))


@pytest.mark.parametrize(
    "text",
    [
        r"9^{9^{9^9}}",
        "1000000!",
        r"e^{e^{e^{e^{10}}}}",
        r"e^{10^{10}\ln 2}",
        r"\sqrt{10^{90000}+1}",
        "1e999999",
        r"\binom{10^9}{10^8}",
        r"\sin(10^{9999})",
        r"\pi^{\pi^{\pi^{\pi^\pi}}}",
        r"\begin{pmatrix}2&1\\1&2\end{pmatrix}^{999999}",
    ],
)
def test_too_large(text):
    with pytest.raises(TooLarge):
        Builder().build(parse(text))


def test_a_long_decimal_exponent_is_kept_exact():
    assert abs(float(Builder().build(parse("1.05^{0.123456789}"))) - 1.05**0.123456789) < 1e-12


@pytest.mark.parametrize(
    "text",
    [
        "(" * 200 + "1" + ")" * 200,
        "1+" * 6000 + "1",
        r"\sqrt" * 900 + "2",
        "2" + "!" * 900,
        r"\sin " * 900 + "x",
    ],
    ids=len,
)
def test_limits_of_length_and_nesting(text):
    with pytest.raises(Unreadable):
        parse(text)


SAME_QUESTION = r"""
E[X^2] :: \mathbb{E}\left[X^2\right] :: \operatorname{E}(X^2) :: E X^2 :: \mathbf E\{X^2\}
E[X^2] :: {\rm E}[X²] :: EX^2
E[|X-1|] :: E|X-1| :: \mathsf{E}\left|X-1\right|
E[2|X| \mid Y] :: E\left[2|X| \,\middle|\, Y\right]
E[X]^2 :: E(X)^2 :: E^2[X]
E[X]E[Y] :: EX\,EY
E[\sup_{f\in F}|P_nf-Pf|] :: E\sup_{f\in F}|P_n f-Pf|
P(X>1|Y=0) :: \Pr[X>1\mid Y=0] :: \mathbb{P}\{X>1 \vert Y=0\} :: Prob(X>1 | Y=0) :: {Pr}(X>1|Y=0)
P(|X|>1 \mid |Y|<2) :: P(|X|>1||Y|<2)
P(X=1,Y=2) :: P(X=1 and Y=2) :: P(\{X=1\}\cap\{Y=2\}) :: P(X=1\text{ and }Y=2) :: P(X=1\wedge Y=2)
P(1<X\le 3) :: P(1<X≤3) :: P(1<X<=3)
Var(X) :: \operatorname{Var}[X] :: \mathbb{V}(X) :: V(X) :: D^2(X) :: \text{var}\,X
Cov(X,Y) :: \mathrm{cov}\left(X, Y\right)
"""


@pytest.mark.parametrize("row", table(SAME_QUESTION), ids=lambda row: row[0])
def test_spellings_of_a_question(row):
    assert holds(parse(row[0]), QueryOf)
    assert [parse(text) for text in row[1:]] == [parse(row[0])] * (len(row) - 1)


def test_parts_of_a_question():
    condition, body = parse_condition("Y=0"), parse("X+1")
    assert parse("E_D[X+1|Y=0]") == QueryOf(MEAN, parse("D"), (body,), (condition,))
    assert parse("E(X-1)^2").options == (parse("E[(X-1)^2]"), parse("E[X-1]^2").options[0])
    assert [spelling(name) for name in parse("P_n'f").items] == ["P_n'", "f"]


@pytest.mark.parametrize(
    ("text", "stem", "kinds"),
    [
        (r"\operatorname{Bernoulli}(0.3)", "Bernoulli", ["Numeral"]),
        (r"\text{Bin}(4,1/2)", "Bin", ["Numeral", "Division"]),
        (r"\mathcal{N}\left(0,4\right)", "N", ["Numeral", "Numeral"]),
        ("Binomial(4; 0,5)", "Binomial", ["Numeral", "Numeral"]),
        ("U[0,1]", "U", ["Numeral", "Numeral"]),
        (r"Unif\{1,\dots,6\}", "Unif", ["SetOf"]),
        ("Exp(rate=2)", "Exp", ["Comparison"]),
        (r"\Gamma(2,3)", "Gamma", ["Numeral", "Numeral"]),
    ],
)
def test_laws_are_calls(text, stem, kinds):
    call = parse(text)
    assert (spelling(call.name), [type(argument).__name__ for argument in call.arguments]) == (stem, kinds)


def test_a_letter_before_a_bracket():
    tree, (n, p) = parse("n(1-p)"), (NAMES["n"], NAMES["p"])
    assert lone_names(tree) == {"p"}
    assert Builder().build(tree) == sympy.Function("n", real=True)(1 - p)
    assert Builder(factors=frozenset("n")).build(tree) == n * (1 - p)


def test_an_indexed_name_depends_on_its_index():
    series = Builder().build(parse(r"\sum_{i=1}^n X_i"))
    assert series.function.has(*series.variables)


def test_conditions():
    x = NAMES["x"]
    assert Builder().build(parse_condition(r"x\in(0,1]")).as_set() == sympy.Interval.Lopen(0, 1)
    assert Builder().build(parse_condition(r"x\in\{1,2\}")) == sympy.Eq(x, 1) | sympy.Eq(x, 2)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-0.0250", (Rational(-1, 40), Rational(1, 10000), 3, False)),
        ("4100", (4100, 1, 4, True)),
        (r"33.2\%", (Rational(332, 1000), Rational(1, 1000), 3, False)),
        (r"2.87\cdot10^{-3}", (Rational(287, 10**5), Rational(1, 10**5), 3, False)),
        ("1e-3", (Rational(1, 1000), Rational(1, 1000), 1, False)),
        (r"0.333\ldots", (Rational(333, 1000), Rational(1, 1000), 3, False)),
        (r"1.5\text{ h}", (Rational(3, 2), Rational(1, 10), 2, False)),
        ("1/2", None),
        (r"0.\overline3", None),
    ],
)
def test_written_numbers(text, expected):
    assert written_number(parse(text), {}) == expected


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        (r"2\text{ h}", "h"),
        (r"3\,\mathrm{km}/\mathrm{h}", "km/h"),
        (r"\$5", "$"),
        (r"30^\circ", "degrees"),
        (r"\sin 30°", ""),
        (r"1\quad\text{(by symmetry)}", ""),
    ],
)
def test_units(text, unit):
    assert unit_of(parse(text)) == unit


def test_decimals_go_through_one_method():
    class Upper(Builder):
        def decimal(self, value, unit, digits):
            return value + unit

    assert Upper().build(parse(r"0.25+1+10\%")) == Rational(137, 100)
