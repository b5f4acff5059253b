"""Macros expand as LaTeX would have them, and what cannot be read is named."""

import random

import pytest

from exactlearn.checker.documents import read_items
from exactlearn.checker.items import Chain, Skipped


def of_kind(kind, text, format="tex", path=""):
    return [each for each in read_items(text, format, path) if isinstance(each, kind)]


def read(text, format="tex", path=""):
    """Without spaces, and without \\left and \\right."""
    sides = ("=".join(side.text or "?" for side in c.sides) for c in of_kind(Chain, text, format, path))
    return " ".join(each.replace(" ", "").replace(r"\left", "").replace(r"\right", "") for each in sides)


DEFINED = [
    (r"\NewDocumentCommand\f{O{2}m}{#2^#1}$\f{a}=\f[3]b$", "a^2=b^3"),
    (r"\NewDocumentCommand\f{s o m}{\IfBooleanTF{#1}{-}{}#3\IfNoValueF{#2}{_#2}}$\f*a=\f[1]{b}$", "-a=b_1"),
    (r"\NewDocumentCommand\f{r()}{[#1]}$\f(g(a))=1$", "[g(a)]=1"),
    (r"\NewDocumentCommand\E{e{_}}{#1}$\E=1$", r"\unknownmacro=1"),
    (r"\DeclarePairedDelimiterX\ip[2]{(}{)}{#1,#2}$\ip*{a}{b}=\ip[\big]cd$", "(a,b)=(c,d)"),
    (r"\newenvironment{sums}{\begin{align}}{\end{align}}\begin{sums}a&=1\\&=2\end{sums}", "a=1=2"),
    (r"\newenvironment{d}{\[}{\]}\begin{d}a=1\end{d}", "a=1"),
    (r"\newcommand\n{5}$\n{}+1=6\index{six}$", "5+1=6"),
    (r"\newcommand\final[1]{Answer: $#1$}\final{a=1}", "a=1"),
    (r"\newcommand\E{e}\def\bX{y}$\E=\bX$", "e=y"),
]
USUAL = [
    (r"\qty(a+(b))=\qty[c]=\qty{d}=\bqty{e}", r"(a+(b))=[c]=\{d\}=[e]"),
    (r"\abs{a}=\norm*{b}_2=\eval{c}_0^1", r"|a|=\|b\|_2=.c|_0^1"),
    (r"\pdv{f}{x}=\pdv[2]{x}f", r"\frac{\partialf}{\partialx}=\frac{\partial^{2}}{\partialx^{2}}f"),
    (r"\pdv{f}{x}{y}=\dd{x}", r"\frac{\partial^2f}{\partialx\partialy}=\mathrm{d}x"),
    (r"\E{a+b}=\E[c]=\Var(d)", r"\mathbb{E}[a+b]=\mathbb{E}[c]=\operatorname{Var}(d)"),
    (r"\bX\bbeta=\bb{y}\beta\non", r"\mathbf{X}\boldsymbol{\beta}=\mathbf{y}\beta"),
    (r"\qty{5}{m}=\E{P}{X}=\norm[2]{x}", r"\qty{5}{m}=\E{P}{X}=\norm[2]{x}"),
]
ROWS = [
    (r"a&=\sum_{i=1}^n\\&\qquad x_i", r"a=\sum_{i=1}^nx_i"),
    (r"a&=1+\cdots\\&\quad\cdots+n", r"a=1+\cdots+n"),
    (r"a&=\left[\left(1+\right.\right.\\&\left.\left.2\right)\right]", "a=[(1+2)]"),
    (r"a&=\left(1\right.\\&+\left.2\right)", "a=(1+2)"),
    (r"a&=1\\&\vdots\\&+n", "a=?"),
    (r"a&=&1\non\\&&+2\;.\non\\\cup_iA_i&=&\sum_{i:i>0}b=c", r"a=1+2 \cup_iA_i=\sum_{i:i>0}b=c"),
    (r"a&=E[X](1-p)", "a=E[X](1-p)"),
]


@pytest.mark.parametrize(("text", "expected"), DEFINED)
def test_definitions(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(("formula", "expected"), USUAL + ROWS)
def test_usual_macros_and_continued_sides(formula, expected):
    assert read(rf"\begin{{align}}{formula}\end{{align}}", "md") == expected


def test_definitions_in_front_matter_and_in_a_package_beside_the_document(tmp_path):
    assert read("---\nheader-includes:\n  - \\def\\R{r}\n---\n$\\R=1$", "md") == "r=1"
    (tmp_path / "mine.sty").write_text(r"\newcommand\R{r}")
    assert read(r"\usepackage{amsmath, mine}$\R=1$", path=str(tmp_path / "a.tex")) == "r=1"


def test_a_chain_inside_a_wrapper_keeps_its_places():
    text = "\\def\\h{2}\\newcommand\\eq[1]{\\begin{align}#1\\end{align}}\n\\eq{a &= 1+1\\\\\n &= \\h}"
    (chain,) = of_kind(Chain, text)
    assert [(each.place.line, each.place.column) for each in chain.signs] == [(2, 8), (3, 3)]
    assert [each.written for each in chain.sides] == ["a", "1+1", r"\h"]


@pytest.mark.parametrize(
    ("text", "format", "cause"),
    [
        ("So\n$$\n1=2", "md", "never closed"),
        ("\\begin{align}\n1&=2", "md", "never closed"),
        ("```{math}\n1=2", "md", "never closed"),
        ("So\n\n    we get $1=2$", "md", "indented as code"),
        ("```{aphorism}\n$1=2$\n```", "md", "taken for code"),
        ("{{< include part.qmd >}}", "md", "not followed"),
        ("```{include} part.md\n```", "md", "not followed"),
        ("So we get $\\frac12 = 2 in the end.", "md", "no formula"),
        ("\\begin{steps}\na&=1\\\\\n&=2\n\\end{steps}", "tex", "no formula"),
        ("\\[\\frac12=2\n\nSo", "tex", "never closed"),
    ],
)
def test_skipped_mathematics_is_named_once(text, format, cause):
    (skipped,) = of_kind(Skipped, text, format)
    assert cause in skipped.reason


PIECES = [
    *(text for text, _ in DEFINED),
    *(f"$${formula}$$" for formula, _ in USUAL + ROWS),
    '??? note "Solution"\n    $a=1$\n\n    (a) b\n\n        $$c=2$$ (x)\n',
    "````{prf:theorem} T\n:label: t\n\n```{math}\na=1\n```\n````\n::: proof\n> 1. {math}`b=2`\n:::\n",
    "## Problem 1\n[^n]: a\n\nT\n: d\n\n|a|b|\n|-|-|\n|$1=1$|2|\n\n**Proof.** $a=1\\iff b=2\\label{c}$\n",
    r"\section{A}\begin{parts}\part\sol{$a=1$}\end{parts}\begin{tabular}{cc}1&2\\\end{tabular}",
]


@pytest.mark.parametrize("seed", range(10))
def test_mutilated_documents_are_read_with_true_places(seed):
    generator = random.Random(seed)
    for _ in range(20):
        text = "\n".join(generator.choices(PIECES, k=5))
        for _ in range(4):
            cut, copied = (generator.randrange(len(text) + 1) for _ in range(2))
            text = text[:cut] + text[copied : copied + 5] + text[cut + generator.randrange(12) :]
        for chain in of_kind(Chain, text) + of_kind(Chain, text[:cut], "md") + of_kind(Chain, text, "md"):
            assert len(chain.sides) == len(chain.signs) + 1
            for sign in chain.signs:
                line = text.split("\n")[sign.place.line - 1]
                assert line[sign.place.column - 1 :].startswith(sign.written.split("\n")[0])
