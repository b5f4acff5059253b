"""How sums, matrices and derivatives are written, alone and in the derivations of `calc`."""

import re
import shutil
import subprocess

import pytest
from sympy import (
    BlockMatrix,
    Derivative,
    Determinant,
    Eq,
    Function,
    HadamardProduct,
    Identity,
    IndexedBase,
    Integral,
    MatrixSymbol,
    OneMatrix,
    Subs,
    Sum,
    Trace,
    symbols,
)

import exactlearn as el
from exactlearn import E, Gradient, MatrixSum, calc, render
from exactlearn.model.matrices import OneByOne
from exactlearn.render.mathml import typeset

n, d = symbols("n d", integer=True, positive=True)
i, (a, x), lam = symbols("i", integer=True), symbols("a x", real=True), symbols("lambda", positive=True)
z, q, f = IndexedBase("z", real=True), IndexedBase("q", real=True), Function("f")
X, A, B = MatrixSymbol("X", n, d), MatrixSymbol("A", n, n), MatrixSymbol("B", n, n)
u, v = MatrixSymbol("u", n, 1), MatrixSymbol("v", n, 1)
SUM = r"\sum_{i=1}^{n}"


def total(term):
    return Sum(term, (i, 1, n))


FORMULAS = [
    ((X.T * X + lam * Identity(d)).I, "(X.T*X + lambda*I)^-1", r"(X^{\top} X + \lambda I_{d})^{-1}"),
    (A.T.I, "A.T^-1", r"(A^{\top})^{-1}"),
    (v - A * u, "v - A*u", "v - A u"),
    (Trace(A * B) * Determinant(A), "det(A)*tr(A*B)", r"\operatorname{det}(A) \operatorname{tr}(A B)"),
    (
        Identity(n) - OneMatrix(n, n) / n,
        "I - (1/n)*ones(n, n)",
        r"I_{n} - \frac{1}{n} \mathbf{1}_{n} \mathbf{1}_{n}^{\top}",
    ),
    (u[i, 0] * X[i, :].T, "u[i]*X[i, :].T", r"u_{i} X_{i,:}^{\top}"),
    (BlockMatrix([[A, u]]), "[[A, u]]", r"\begin{bmatrix}A & u\end{bmatrix}"),
    (A * HadamardProduct(A, B), "A*(A .* B)", r"A(A \odot B)"),
    (OneByOne.make(u.T * v) ** 2, "(u.T*v)^2", r"(u^{\top} v)^{2}"),
    (a * OneByOne.make(-u.T * v), "a*(-u.T*v)", r"a(-u^{\top} v)"),
    (total(z[i] - a) ** 2, "sum(z[i] - a, i=1..n)^2", rf"\left({SUM} (z_{{i}} - a)\right)^{{2}}"),
    (total(z[i]) / n, "sum(z[i], i=1..n)/n", rf"\frac{{1}}{{n}} {SUM} z_{{i}}"),
    (total(z[i]) * (a + 1), "(a + 1)*sum(z[i], i=1..n)", rf"(a + 1) {SUM} z_{{i}}"),
    (MatrixSum(z[i] * A, (i, 1, n)) * u, "sum(z[i]*A, i=1..n)*u", rf"\left({SUM} z_{{i}} A\right) u"),
    (Integral(f(x), (x, 0, 1)) ** 2, "integral(f(x), x=0..1)^2", r"\left(\int_{0}^{1} f(x)\, dx\right)^{2}"),
    (Gradient(f(u), u).T, "Gradient(f(u), u).T", r"(\nabla_{u} (f(u)))^{\top}"),
    (Subs(Derivative(f(x), x, 2), x, a + 1), "f''(a + 1)", "f''(a + 1)"),
    (Derivative(a * x, x) ** 2, "(d/dx (a*x))^2", r"\left(\frac{\partial}{\partial x} (a x)\right)^{2}"),
    (IndexedBase("a%b")[i], "a%b[i]", r"\text{a\%b}_{i}"),
    (MatrixSymbol("$A", n, n).T, "$A.T", r"\text{\$A}^{\top}"),
]


@pytest.mark.parametrize(("formula", "text", "latex"), FORMULAS, ids=[text for _, text, _ in FORMULAS])
def test_formulas(formula, text, latex):
    assert (render.text_value(formula), render.latex_value(formula)) == (text, latex)
    assert typeset(latex).startswith("<math")


def test_a_counterexample_follows_the_shapes_in_one_sentence():
    opening, taken, *_ = calc(A * B * u, "=", B * A * u).derivation.text().split("\n\n")
    assert opening == "Let A, B in R^(n x n) and u in R^n."
    assert re.fullmatch(r"Take n = \d, A = .*, B = .* and u = .*\.", taken, re.DOTALL)


def test_the_law_of_unlike_draws_is_stated():
    r = IndexedBase("r", positive=True)
    T = el.rv("T", el.Exponential(rate=r[i]))
    chain = calc(E(el.Sample(T, n, index=i).sum(T)), "=", total(1 / r[i]))
    assert chain.derivation.text().startswith("Let T_i ~ Exponential(rate=r[i]), independently for i = 1..n.")


def test_a_condition_says_if_it_holds_for_every_index():
    chain = calc(total(q[i] + z[i]), "=", 1 + n * a, assuming=[Eq(z[i], a), Eq(total(q[i]), 1)])
    closing = " ".join(chain.derivation.text().split())
    assert "z[i] = a for every i" in closing and closing.count("every") == 1


def test_a_chain_of_like_lines_is_still_shown():
    assert calc(a + 1, "=", 1 + a).derivation.text().startswith("a + 1 = a + 1")


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="pdflatex is not installed")
def test_latex_compiles(tmp_path):
    primed = MatrixSymbol("w_1'", n, n)
    formulas = [*(formula for formula, _, _ in FORMULAS), primed.T, primed[i, 0] ** 2, primed.I[i, :].T]
    chains = [calc(A * B, "=", B * A), calc((A + u * v.T).I * (A + u * v.T) * u, "=", u)]
    body = [
        *(rf"\[{render.latex_value(each)}\]" for each in formulas),
        *(c.derivation.latex() for c in chains),
    ]
    (tmp_path / "all.tex").write_text(render.latex_document("Algebra", "\n".join(body)), "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert run.returncode == 0 and "Overfull" not in run.stdout, run.stdout[-1500:]
