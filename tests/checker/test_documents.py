"""Documents are read into the chains that their authors meant."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactlearn.checker.documents import Project, format_of, guess_format, limits, read_items, split_chains
from exactlearn.checker.items import Chain, Directive, Heading, Prose, Skipped
from exactlearn.errors import InvalidModel


def written_out(chain):
    """A side that was withheld shows as a question mark."""
    texts = [side.text or "?" for side in chain.sides]
    return texts[0] + "".join(f" [{s.relation}] {t}" for s, t in zip(chain.signs, texts[1:], strict=True))


def of_kind(kind, text, format="md", path=""):
    return [each for each in read_items(text, format, path) if isinstance(each, kind)]


def read(text, format="md", path=""):
    return " | ".join(map(written_out, of_kind(Chain, text, format, path))).replace("[=]", "=")


FORMULAS = [
    (r"P(X=1)=\sum_{i=1}^2 a_i", r"P(X=1) = \sum_{i=1}^2 a_i"),
    (r"a\leqslant b\not=c\simeq d>=e != f", "a [<=] b [!=] c [~=] d [>=] e [!=] f"),
    (r"5!=120", "5! = 120"),
    (r"5 !=120", "5 ! = 120"),
    (r"a\overset{?}{=}b\stackrel{(1)}{=}c\overset{\text{def}}=d", "a [other] b = c [:=] d"),
    (r"X_1,\dots,X_n\stackrel{iid}{\sim}N(0,1)", r"X_1,\dots,X_n [~] N(0,1)"),
    (r"X\overset{d}{=}Y", "X [other] Y"),
    (r"n=2, X, Y\sim P", "n = 2 | X, Y [~] P"),
    (r"j=1,\ldots,m,\ k=2", r"j = 1,\ldots,m | k = 2"),
    (r"a_1=1,\dots,a_n=n", "a_1 = 1 | a_n = n"),
    (r"x\in[0,1),\ y=2", "x [other] [0,1) | y = 2"),
    (r"a=2,598,960=b", "a = 2,598,960 = b"),
    (r"1/4=0,25=25\%", r"1/4 = 0,25 = 25\%"),
    (r"1+1=2,2+2=4", "1+1 = ? = 4"),
    (r"1+1=2\;\;\;2+2=4", "1+1 = 2 | 2+2 = 4"),
    (r"1+1=2;2+2=4.", "1+1 = 2 | 2+2 = 4"),
    (r"1+1\quad=\quad 2\qquad(3)", "1+1 = 2"),
    (r"(1)\quad 2+2=4", "2+2 = 4"),
    (r"x=1\text{ and }y=2\text{ if }z>0", "x = 1 | y = 2 | z [>] 0"),
    (r"5/2=2\text{ and }1/2", r"5/2 = 2\text{ and }1/2"),
    (r"x=4\text{ so the root of }16=4", r"x = 4 | \text{ so the root of }16 = 4"),
    (r"1/3=0.333...", "1/3 = 0.333..."),
    (r"3+4=2\pmod 5", r"3+4 [other] 2\pmod 5"),
    (r"3+4=2\quad(\text{mod }5)", "3+4 [other] 2"),
    (r"7\bmod 5=2", r"7\bmod 5 = 2"),
    (r"(3-9)(5-15=60=6\cdot10", r"(3-9)(5-15 = 60 = 6\cdot10"),
    (r"P(X=1=0.3", "P(X = ? = 0.3"),
    (r"\boxed{1+1=2}", "1+1 = 2"),
    (r"1+1=\boxed{2}", r"1+1 = \boxed{2}"),
    (r"{\displaystyle 1+1=2}", "1+1 = 2"),
    (r"f=\begin{cases}1&x=0\\2&x>0\end{cases}", r"f = \begin{cases}1&x=0\\2&x>0\end{cases}"),
    (r"\begin{array}{rcl}a&=&1+1\\&=&2\end{array}", "a = 1+1 = 2"),
    (r"\times 3=6", "? = 6"),
    (r"+3=6", "? = 6"),
    (r"6=3+", "6 = ?"),
    (r"0.002=2\quad\text{mm}", r"0.002 = 2 \text{mm}"),
    (r"6=2\;\;3", "6 = ?"),
    (r"x+1", ""),
]
ROWS = [
    (r"a&=1+\\&+2=\\&=3", "a = 1+ 2 = 3"),
    (r"a&=7-\\&-2\\[2pt]&=5", "a = 7- 2 = 5"),
    (r"a&=7\\&\quad-2\nonumber\\&=5", "a = 7 -2 = 5"),
    (r"a&=7\\-2+1&=-1", "a = 7 | -2+1 = -1"),
    (r"a&=1+1&b&=2+2\\&=2&&=4", "a = 1+1 = 2 | b = 2+2 = 4"),
    (r"a&=1+1&&=2\\b&=2+2&&=4", "a = 1+1 = 2 | b = 2+2 = 4"),
    (r"a&=2+3&&\text{since }x=1\\&=5", "x = 1 | a = 2+3 = 5"),
    (r"a&=2+3\quad\text{since }x=1\\&=5", "x = 1 | a = 2+3 = 5"),
    (r"a&=2+3&&x=1\\&=5", "x = 1 | a = 2+3 = 5"),
    (r"a&=2+3,\quad b=1\\&=5", "a = 2+3 | b = 1 | ? = 5"),
    (r"a&=2+3\\\intertext{so that}&=5", "a = 2+3 = 5"),
    (r"a&=2+3\\&\quad\text{(by counting)}\\&=5", "a = 2+3 = 5"),
    (r"a&=2\left(1\right.\\&\left.+2\right)\\&=6", r"a = 2\left(1 +2\right) = 6"),
    (r"a&=(1+2)\\&(3+4)\\&=21", "a = ? | ? = 21"),
    (r"a&=1\\P(A)\\&=2", "a = 1 | P(A) = 2"),
    (r"&P(A)\\&=1/2\\&{}=0.5", "P(A) = 1/2 = 0.5"),
    (r"a={}&1+2\\&{}+3\\={}&6", "a = 1+2 +3 = 6"),
    (r"a&=b\quad\text{linearity}\\&\mathrel{\phantom{=}}-c\\&\color{red}=d\quad\Box", "a = b -c = d"),
    (r"\MoveEqLeft a\\\noalign{\smallskip}&=\Big(b\\&+c\Big)\\&\quad\exp(d)", r"a = \Big(b +c\Big) \exp(d)"),
    (r"a&=2\left(\begin{aligned}&b\\&+c\end{aligned}\right)", r"a = 2\left( b +c \right)"),
    (r"a&=\binom{b}{c}\begin{matrix}1\\2\end{matrix}", r"a = \binom{b}{c}\begin{matrix}1\\2\end{matrix}"),
    (r"a&\overset{(c)}{=}b\\&\mathrel{\overset{(d)}{\le}}c\\&\overset{(p)}{=}d", "a = b [<=] c [other] d"),
    (r"a&\vcentcolon=b\\\rightarrow c&=d\\&\rightarrow e=0", "a [:=] b | c = d [other] e = 0"),
    (r"\begin{cases}a=1\\b=2\end{cases}", "a = 1 | b = 2"),
    (r"2x&=4\\\implies x&=2", "2x = 4 | x = 2"),
    ("a&=1+1 % not = 3\n\\\\&=2", "a = 1+1 = 2"),
]
PROSE = [
    ("$$a=1+1$$\n\n$$=2$$", "a = 1+1 = 2"),
    ("$$a=b$$\n\nExpanding the square,\n\n$$=c$$<br><br>(by symmetry) $=d$", "a = b = c = d"),
    ("$$a=b$$\n\nBy symmetry, the first term is:\n\n$$=c$$", "a = b | ? = c"),
    ("$a=b$ because the sum $=c$", "a = b | ? = c"),
    ("$a=1+1$ and $=2$", "a = 1+1 | ? = 2"),
    ("$1+1=$\n\n$2+2=$", "1+1 = ? | 2+2 = ?"),
    ("$a=1$, $1+1$ = $2=b$", "a = 1 | 1+1 = 2 = b"),
    ("2 × $3 = 6$", "? = 6"),
    ("$6 = 3$ × 2", "6 = ?"),
    ("$0.35 = 35$%", "0.35 = ?"),
    ("$1$ + $2$ = $3$", "? = 3"),
    ("the root of $16 = 4$", "? = 4"),
    ("$3+4=2$ (mod 5)", "3+4 [other] 2"),
    ("- $1+1=2$\n- $2+2=4$\n\n1. $3+3=6$\n2. $4+4=8$", "1+1 = 2 | 2+2 = 4 | 3+3 = 6 | 4+4 = 8"),
    ("+ $1+1=2$\n+ $2+2=4$", "1+1 = 2 | 2+2 = 4"),
    ("$1+1=2$\n$-1+3=2$", "1+1 = 2 | -1+3 = 2"),
    ("It is $5 + $3 = $8, or 5$ + 3$ = 8$.", ""),
    ("From $5 to $6, so $ 6-5=1 $.", "6-5 = 1"),
    ("> $$\n> 1+1\n> = 2\n> $$", "1+1 = 2"),
    ("$$\n1+4\n> 3\n$$", "1+4 [>] 3"),
    ("$$\n5\n- 3\n=\n2\n$$", "5 - 3 = 2"),
    ("| a | b |\n|---|---|\n| $1+1=2$ | $5 |", "1+1 = 2"),
    ("```math\n1+1=2\n```\n```{r}\nx = 3\n```\n\n    $1=2$", "1+1 = 2"),
    ("$`1+1=2`$ and `$1=2$` <!-- $1=2$ -->", "1+1 = 2"),
    ("$1+1=`r 1+2`$", "1+1 = ?"),
    ("---\ntitle: $1=2$\n---\n$1=1$", "1 = 1"),
    (r"\\(\\frac12 = a\_1\*2\\)", r"\frac12 = a _1 *2"),
    (r"$\newcommand{\two}{2}$ $1+1=\two$", "1+1 = 2"),
    (
        "So\n3*4 = 13\nand\n\n- 0.25(0.75) + 0.1 = 0.3\n- 1+1 = 2",
        "3*4 = 13 | 0.25(0.75) + 0.1 = 0.3 | 1+1 = 2",
    ),
    ("P(A) = 1/4 + 1/4\n     = 1/2", "P(A) = 1/4 + 1/4 = 1/2"),
    ("We add 1 +\n2+3 = 6", "? = 6"),
    ("i = i + 1\n\nx <- 3\n\nprint(1 == 2)\n\n1 = never\n\nThe total is 1+1 = 3\n\n1 = 10", ""),
]
LATEX = [
    (r"\newcommand{\f}[2][1]{\frac{#1}{#2}}$\f{2}=\f[2]{4}$", r"\frac{1}{2} = \frac{2}{4}"),
    (r"\def\s#1{#1^2}\let\t\s\renewcommand\s{0}$\t3=\s$", "3^2 = 0"),
    (r"\newcommand\a{1}\providecommand\a{2}$\a=1$", "1 = 1"),
    (r"\let\old\sqrt\renewcommand{\sqrt}[1]{\old{#1}}$\sqrt4=2$", r"\sqrt{4} = 2"),
    (r"\newcommand\p[1]{P(#1)}\newcommand\q{\p}$\q{A=1}=1$", "P(A=1) = 1"),
    (r"\DeclareMathOperator*{\V}{Var}$\V(X)=1$", r"\operatorname{Var}(X) = 1"),
    (r"\DeclarePairedDelimiter\abs{\lvert}{\rvert}$\abs*{-1}=1$", r"\left\lvert -1 \right\rvert = 1"),
    (r"\def\be{\begin{equation}}\def\ee{\end{equation}}\be 1+1=2\ee", "1+1 = 2"),
    (r"\newcommand{\bad}{$1=2$}\ensuremath{1=1}", "1 = 1"),
    (r"\iffalse $1=2$\ifx ab\fi$\iff$\else$1=1$\fi", "1 = 1"),
    (r"\verb|$1=2$| \$5 \% $1=1$ \end{document} $1=2$", "1 = 1"),
    (r"\begin{tikzpicture}\node{$1=2$};\end{tikzpicture}", ""),
    (
        r"\begin{alignat*}{2}a&=1\end{alignat*}\begin{IEEEeqnarray}{rCl}b&=&2\end{IEEEeqnarray}",
        "a = 1 | b = 2",
    ),
    (r"\begin{equation}\begin{split}a&=1+1\\&=2\end{split}\end{equation}", "a = 1+1 = 2"),
    (r"\begin{multline}1+2\\+3\\=6\end{multline}", "1+2 +3 = 6"),
    (r"\begin{multline}a=b\\c\\=d\\e=f\end{multline}", "a = b c = d | e = f"),
    (r"$x=1\text{ if $y=2$}$", "x = 1"),
    ("a $ b\n\n$1=1$", "1 = 1"),
]


@pytest.mark.parametrize("format", ["md", "tex"])
@pytest.mark.parametrize(("formula", "expected"), FORMULAS)
def test_a_formula_splits_at_its_top_level(formula, expected, format):
    assert read(f"${formula}$", format) == expected


@pytest.mark.parametrize("format", ["md", "tex"])
@pytest.mark.parametrize(("rows", "expected"), ROWS)
def test_chains_run_over_rows(rows, expected, format):
    assert read(f"\\begin{{align*}}\n{rows}\n\\end{{align*}}", format) == expected


@pytest.mark.parametrize(("text", "expected"), PROSE)
def test_markdown(text, expected):
    assert read(text) == expected
    assert read("\ufeff" + text.replace("\n", "\r\n")) == expected


@pytest.mark.parametrize(("text", "expected"), LATEX)
def test_latex(text, expected):
    assert read(text, "tex") == expected


def test_a_bare_formula_may_be_typed():
    assert list(map(written_out, split_chains("X ~ N(0,1), n = 2"))) == ["X [~] N(0,1)", "n [=] 2"]


def test_places_point_at_the_sign_or_the_macro_that_made_it():
    (chain,) = of_kind(Chain, "\\def\\is{=}\\def\\h{\\frac12}\nSo $\\h+\\h \\is 1 \\le 2$", "tex")
    assert [(each.place.line, each.place.column) for each in chain.signs] == [(2, 11), (2, 17)]
    assert [each.written for each in chain.sides] == [r"\h+\h", "1", "2"]


def test_the_sentence_around_a_chain():
    (chain,) = of_kind(Chain, "First. Let the i.i.d. Tosses give $a=1$ here. Next.")
    assert (chain.before, chain.after) == ("Let the i.i.d. Tosses give $", "$ here.")
    (chain,) = of_kind(Chain, r"\begin{align}a&=1&&\text{by counting}\\&=1\end{align}", "tex")
    assert "by counting" in chain.after


def test_arrows_mark_both_neighbours():
    assert [each.implication for each in of_kind(Chain, r"$a=1\iff b=2,\quad c=3$")] == [True, True, False]


def test_items_come_in_reading_order():
    text = "Let $a=1$.\n\n# Two\n\n<!-- exactlearn: let b=2 -->\n<!-- exactlearn: guess -->\n\nSo $c=3$."
    kinds = [type(each) for each in read_items(text, "md")]
    assert [each for each in kinds if each is not Prose] == [Chain, Heading, Directive, Skipped, Chain]
    assert kinds[0] is kinds[-2] is Prose
    assert len(of_kind(Heading, r"\section*{A}\begin{exercise}\question \begin{proof}", "tex")) == 3


def test_ignore_drops_one_formula():
    assert read("% exactlearn: ignore\nFor $n$, $1=2$ but $1=1$.", "tex") == "1 = 1"


@pytest.mark.parametrize("body", [r"\a", r"\a\a", r"x\a"])
def test_a_macro_loop_is_skipped(body):
    text = rf"\def\a{{{body}}} $\a=1$ and $1=1$"
    assert "never ends" in of_kind(Skipped, text, "tex")[0].reason
    assert read(text, "tex") == "1 = 1"


def test_included_files(tmp_path):
    (tmp_path / "part.tex").write_text("\\def\\two{2}\n$1=1$\\input{main}")
    (tmp_path / "data.txt").write_text("$3=3$")
    main = tmp_path / "main.tex"
    main.write_text(r"\input{part}\include{gone}\input{data.txt}$\two=2$")
    arguments = main.read_text(), "tex", str(main)
    assert read(*arguments) == "1 = 1 | 3 = 3 | 2 = 2"
    assert of_kind(Chain, *arguments)[0].signs[0].place.path == str(tmp_path / "part.tex")
    assert ["cycle" in each.reason for each in of_kind(Skipped, *arguments)] == [True, False]


def test_notebook_cells_count_from_one_and_share_macros():
    cells = [("markdown", r"$\def\t{2}$"), ("code", ["1 = 2"]), ("markdown", ["a\n", r"$\t=2$"])]
    text = json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})
    (chain,) = of_kind(Chain, text, guess_format(text))
    assert (written_out(chain), chain.signs[0].place.cell, chain.signs[0].place.line) == ("2 [=] 2", 3, 2)


def test_formats():
    assert [format_of(each) for each in ("a.TEX", "b.Rmd", "c.pdf")] == ["tex", "md", None]
    assert [guess_format(each) for each in ("\\section{A}", "50% of $x$")] == ["tex", "md"]


def test_unreadable_files_name_the_cause(tmp_path, monkeypatch):
    path = tmp_path / "a.md"
    path.write_bytes("é = 1".encode("utf-16-le"))
    with pytest.raises(InvalidModel, match="UTF-8"):
        Project("").read(str(path))
    for broken in ("{", "[]", '{"cells": [1]}'):
        with pytest.raises(InvalidModel, match="not a notebook"):
            read_items(broken, "ipynb")
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 2)
    with pytest.raises(InvalidModel, match="larger"):
        Project("").read(str(path))


def test_long_markdown_is_read_as_its_parts_are():
    part = "# A\n\n- $1=1$\n\n  ```\n  $1=2$\n\n  ```\n\n```\n\n$1=3$\n```\n\n"
    assert read(part * 400) == " | ".join(["1 = 1"] * 400)


PIECES = r"""
    $ $$ \( \) \[ \] \\ & = < \le != ~ , ; . + - 1 2 x ( ) [ ] { } \left( \right) \right. \quad % ` ``` # > \a
    \begin{align} \end{align} \begin{array} \end{array} \text{so} \text{ \def\a \newcommand \let #1 \implies
    \overset \not \boxed{ \intertext \iffalse \fi <!-- --> exactlearn: let ignore math \ensuremath \ ^ _
""".split()  # noqa: SIM905


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, " ", "\n", "\n\n"]), max_size=40).map("".join))
def test_any_text_is_read_and_its_signs_are_where_they_are_said_to_be(text):
    found = [each for format in ("md", "tex", "txt") for each in of_kind(Chain, text, format)]
    for chain in found + split_chains(text):
        assert len(chain.sides) == len(chain.signs) + 1 > 1
        for sign in chain.signs:
            place = sign.place
            assert text.split("\n")[place.line - 1] == place.source_line
            assert place.source_line[place.column - 1 :].startswith(sign.written.split("\n")[0])
