"""Symbolic notation becomes the tree that a reader would draw for it."""

import pytest

from exactlearn.checker.formulas import Builder, Unreadable, parse, parse_condition
from exactlearn.checker.formulas import tree as nodes
from exactlearn.checker.formulas.notations import INNER, KRONECKER, MEAN, NORM, SPELLINGS
from exactlearn.checker.formulas.readings import chosen
from exactlearn.checker.formulas.tree import (
    ONE,
    TWO,
    Call,
    Differentiation,
    Given,
    InRound,
    Integration,
    IntervalOf,
    Juxtaposition,
    Listing,
    Name,
    Over,
    Power,
    Subscripted,
)

A, B, a, b, f, i, j, n, p, q, w, x, y = map(Name, "ABabfijnpqwxy")
T, SUM = Name("T", font="upright"), SPELLINGS[r"\sum"]
x_i, a_ij = Name("x", i), Name("a", Juxtaposition((i, j)))
UP_TO_N = IntervalOf("[", ONE, n, "]")


def bold(stem, **fields):
    return Name(stem, font="bold", **fields)


def table(text):
    return [line.split(" :: ") for line in text.strip().splitlines()]


TREES = {
    r"\mathbf{Xw}^\top": Juxtaposition((bold("X"), Power(bold("w"), T))),
    r"\bm{\hat\beta_j}": bold("beta", subscript=j, accent="hat"),
    r"\mathcal X": Name("X", font="script"),
    r"\textrm{RSS}": Name("RSS", font="upright"),
    r"\mathbf 1_n": bold("1", subscript=n),
    "0_n": Name("0", n),
    r"\foo_i": Name("foo", i, font="unknown"),
    r"\foo{x}{y}": Call(Name("foo", font="unknown"), (x, y)),
    "A^{-T}": Power(A, nodes.Negative(Name("T"))),
    r"A^\dagger": Power(A, Name("dagger")),
    "x_j^{(i)}": Name("x", j, superscript=i),
    "x^{(t+1)}": Name("x", superscript=parse("t+1")),
    "a^{[2]}": Name("a", superscript=TWO),
    "x^{(i)T}": Power(Name("x", superscript=i), Name("T")),
    r"\hat\beta^{ls}": Name("beta", accent="hat", superscript=Name("ls")),
    r"\theta^{*T}": Power(Name("theta", accent="star"), Name("T")),
    "p^{(n-k)}": Power(p, parse("(n-k)")),
    "e^{(x)}": Power(Name("e"), InRound(x)),
    "x_{1:n}": Name("x", UP_TO_N),
    "x_{i1}": Name("x", Juxtaposition((i, ONE))),
    "(x)_+^2": Power(Subscripted(InRound(x), Name("+")), TWO),
    "f(x)_i": Subscripted(Call(f, (x,)), i),
    r"\overline{A \cup B}": nodes.Accented(nodes.Disjunction((A, B)), "bar"),
    r"\widehat{\mathrm{Var}}(x)": Call(Name("Var", accent="hat", font="upright"), (x,)),
    r"a \mp b": nodes.Addition((a, nodes.Negative(nodes.PlusOrMinus(b)))),
    r"\langle x, y\rangle": INNER.of(Listing((x, y))),
    "||x||_2^2": Power(nodes.Application(NORM, (x,), TWO), TWO),
    r"A \otimes B": KRONECKER.of(A, B),
    r"p(y\,|\,a, b)": Call(p, (Given(y, Listing((a, b))),)),
    r"KL(p \| q)": Call(Name("KL"), (p, q)),
    "P(y - x)": Call(Name("P"), (parse("y - x"),)),
    r"E_{x \sim p} f(x)": nodes.QueryOf(MEAN, nodes.Comparison((x, p), ("~",)), (Call(f, (x,)),), ()),
    r"\frac1n \text{RSS}": Juxtaposition((nodes.Division(ONE, n), Name("RSS", font="upright"))),
    r"\sum x_i": Over(i, x_i, SUM, None),
    r"\sum_{i,j=1}^n a_{ij}": Over(i, Over(j, a_ij, SUM, UP_TO_N), SUM, UP_TO_N),
    r"\sum_{j \ne i} a_{ij}": Over(j, a_ij, SUM, None, parse_condition(r"j \ne i")),
    r"\sum_j \sum_{i<j} a_{ij}": Over(j, Over(i, a_ij, SUM, None, parse_condition("i<j")), SUM, None),
    r"\sum_{i: y_i = 1} x_i": Over(i, x_i, SUM, None, parse_condition("y_i = 1")),
    r"\arg\min_w f": Over(w, f, SPELLINGS[r"\argmin"], None),
    r"\int_A f \, d\mathbf{x}": Integration(bold("x"), f, A, None),
    r"\frac{\partial^2 f}{\partial a \partial b}": Differentiation(a, 1, Differentiation(b, 1, f)),
    r"\frac{\partial f}{\partial x^2}": Differentiation(Power(x, TWO), 1, f),
    r"\nabla^2_w f": Differentiation(w, 2, f, True),
    r"\nabla f(x)^\top y": Juxtaposition((Power(Differentiation(None, 1, Call(f, (x,)), True), T), y)),
    r"\frac{d(x,y)}{d(x,a)}": nodes.Division(Call(Name("d"), (x, y)), Call(Name("d"), (x, a))),
}


@pytest.mark.parametrize("text", TREES)
def test_trees(text):
    assert parse(text) == TREES[text]


SAME = r"""
\mathbf{x}_i :: {\bf x}_i :: \vec x_i :: \textbf{x}_i :: \boldsymbol{x_i} :: 𝐱ᵢ
\hat{\boldsymbol\beta} :: \bm\hat\beta :: \pmb{\hat{\beta}}
A^\top :: A^\mathrm{T} :: A^{\mathsf T} :: A^\intercal :: A^{\rm T}
\bar y_{\bullet j} :: \bar{y}_{\cdot j} :: \bar y_{.j}
x_{-i} :: x_{\setminus i} :: x_{\neg i}
g''(x) :: g^{''}(x) :: g^{\prime\prime}(x)
D_{KL}(p, q) :: D_{KL}(p||q) :: D_{KL}\left[p \,\middle\|\, q\right] :: D_{KL}(p \parallel q)
Var(X) :: \textrm{Var}(X) :: {\mathrm{Var}}(X) :: \mathbb{V}\mathrm{ar}[X]
I(x>0) :: \mathbb{1}\{x>0\} :: \mathbf{1}_{x>0} :: I_{\{x>0\}}
\arg\max_w f :: \operatorname*{arg\,max}_w f :: \underset{w}{\text{argmax}} f :: \arg\underset{w}{\max} f
\sum_{j=1, j\ne i}^n x_j :: \sum_{\substack{j=1 \\ j\ne i}}^n x_j
\sum_i \sum_j a_{ij} :: \sum_{i,j} a_{ij} :: \sum_{ij} a_{ij}
\sum_{i: y_i=k} x_i :: \sum_{y_i=k} x_i
\bigcup_i A_i :: \cup_i A_i
\int\int f\,dx\,dy :: \iint f\,\mathrm{d}x\,\mathrm{d}y :: \int dy \int dx\, f
\int f\,dx :: \int_x f\,dx
\frac{df}{dx} :: \partial f/\partial x :: \partial_x f :: {\partial f \over \partial x}
\frac{df}{dx} :: \frac{{\rm d}f}{{\rm d}x}
\frac{d}{dx} f(x) :: \frac{df}{dx}(x) :: \frac{df(x)}{dx}
{\prod_i a_i}{\prod_i b_i} :: \prod_i a_i \prod_i b_i
E[X \log X] :: \mathbb{E} X \log X
"""


@pytest.mark.parametrize("row", table(SAME), ids=lambda row: row[0])
def test_spellings_of_one_tree(row):
    assert [parse(text) for text in row[1:]] == [parse(row[0])] * (len(row) - 1)


# Each with its readings in order, set apart by braces.
SEVERAL = r"""
\arg\min_w f(w) + g(w) :: \arg\min_w {f(w) + g(w)} :: {\arg\min_w f(w)} + g(w)
\prod_i p(x_i) q(y) :: {\prod_i p(x_i)} q(y) :: \prod_i {p(x_i) q(y)}
\nabla_w f(w) v :: {\nabla_w f(w)} v :: \nabla_w {f(w) v}
E(X-a)(Y-b) :: E[(X-a)(Y-b)] :: E[X-a](Y-b)
\ln \frac1n \sum_i x_i :: \ln(\frac1n \sum_i x_i) :: \ln(\frac1n) \sum_i x_i
(AB)^{-1}_{jj} :: {(AB)^{-1}}_{jj} :: {(AB)_{jj}}^{-1}
"""


@pytest.mark.parametrize("row", table(SEVERAL), ids=lambda row: row[0])
def test_readings_of_a_reach(row):
    assert list(parse(row[0]).options) == [parse(text) for text in row[1:]]


def test_a_sum_over_pairs_binds_both_indices_or_the_first():
    tree, condition = parse(r"\sum_{i<j} a_{ij}"), parse_condition("i<j")
    assert chosen(tree, {}) == Over(i, Over(j, a_ij, SUM, None, condition), SUM, None)
    assert [nodes.free_names(option) - {a_ij} for option in tree.options] == [set(), {j}]


def test_a_family_is_not_a_difference_of_its_ends():
    assert parse("[x_i]_{i=1}^n").subscript == nodes.ElementOf(i, UP_TO_N)


@pytest.mark.parametrize(
    "text",
    [
        r"a \bmod b",
        r"a \oplus b",
        r"\sum a_{ij}",
        r"\int f\,dx_1 \cdots dx_n",
        r"\int_0^1 dxy\,dy",
        r"\frac{\partial^3 f}{\partial x \partial y}",
        r"\nabla \cdot F",
        "H_0: p",
        r"\min_x x + " * 300 + "x",
    ],
    ids=lambda text: text[:40],
)
def test_what_has_no_faithful_tree_is_refused(text):
    with pytest.raises(Unreadable):
        parse(text)


def test_bold_letters_are_not_taken_for_numbers():
    with pytest.raises(Unreadable, match="bold A"):
        Builder().build(parse(r"\mathbf{AB} - \mathbf{BA}"))


def test_braces_after_diag_hold_its_arguments():
    assert parse(r"\mathrm{diag}\{a, b\}") == parse(r"\mathrm{diag}(a, b)")
