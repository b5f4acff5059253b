"""Containers hide no mathematics, and each chain knows its blocks, labels and links."""

import pytest

from exactlearn.checker.documents import read_items
from exactlearn.checker.items import Chain, Table


def chains(text, format="md"):
    return [each for each in read_items(text, format) if isinstance(each, Chain)]


def firsts(text, format="md"):
    return "".join(each.sides[0].text for each in chains(text, format))


def scopes(text, format="md"):
    """Each chain's first side with its blocks, which are numbered as they first appear."""
    numbers = {}
    return " ".join(
        each.sides[0].text
        + ":"
        + "/".join(f"{b.kind}{numbers.setdefault(b, len(numbers) + 1)}" for b in each.scope)
        for each in chains(text, format)
    )


@pytest.mark.parametrize(
    "text",
    [
        "!!! note\n\n    $a=1$\n\n\n\n    $b=2$\n\n        z = f(1)\n\n    ```\n    $z=1$\n    ```",
        '???+ tip "When $a=1$"\n\t??? note\n\t\tSo\n\n\t\t$b=2$',
        '=== "One"\n\n    $a=1$\n\n=== "Two"\n\n    $b=2$',
        "````{note}\n:class: wide\n$a=1$\n```python\n$z=1$\n```\n```{math}\n:label: x\nb=2\n```\n````",
        "So {math}`a=1`, not `z=1`.\n\n:::{math}\nb=2\n:::\n\n:::{code-block}\n$z=1$\n:::",
        "```{theorem, name='A'}\n$a=1$\n```\n\n```{r, echo=FALSE}\n$z=1$\n```\n\n$b=2$",
        "(a) First.\n\n    $a=1$\n\nii. Second.\n\n    $b=2$",
        "[^n]: A note.\n\n    $a=1$\n\nTerm\n\n:   Meaning.\n\n    $b=2$",
        "> !!! note\n>\n>     $a=1$\n\n- item\n\n    ```{tip}\n    $b=2$\n    ```",
        "::: {.callout-note}\n$a=1$\n:::\n\nSo\n\n    $$b=2$$",
    ],
)
def test_containers_show_their_formulas_and_hide_their_code(text):
    assert firsts(text) == "ab"


MARKDOWN_SCOPES = [
    ("# A\n$a=1$\n## B\n$b=1$\n## C\n$c=1$\n# D\n$d=1$",
     "a:section1 b:section1/section2 c:section1/section3 d:section4"),
    ("- $a=1$\n  - $b=1$\n- $c=1$\n\n$d=1$", "a:item1 b:item1/item2 c:item3 d:"),
    ("1) One\n\n$a=1$\n\n2) Two\n\n$b=1$", "a:item1 b:item2"),
    ("**Theorem:** $a=1$\n\n**Proof:** $b=1$\n\n*Example 2.* $c=1$",
     "a:theorem1 b:theorem1/proof2 c:example3"),
    ("Problem 3. $a=1$\n\n(a) $b=1$\n\n(b) $c=1$\n\nSolution. $d=1$\n\n(a) $e=1$",
     "a:exercise1 b:exercise1/item2 c:exercise1/item3 d:exercise1/solution4 e:exercise1/solution4/item5"),
    ("(a) $a=1$\n\nAnswer: $b=1$\n\n(b) $c=1$\n\nAnswer: $d=1$",
     "a:item1 b:item1/solution2 c:item3 d:item3/solution4"),
    ("## Problem 1\n$a=1$\n## Solution\n$b=1$\n## Problem 2\n$c=1$\n## Solution 1\n$d=1$",
     "a:exercise1 b:exercise1/solution2 c:exercise3 d:solution4"),
    ('!!! question\n    $a=1$\n\n??? done "Solution"\n    $b=1$\n\n$c=1$',
     "a:exercise1 b:exercise1/solution2 c:"),
    ("::: {#thm-x}\n$a=1$\n:::\n\n::: proof\n$b=1$\n:::\n$c=1$", "a:theorem1 b:theorem1/proof2 c:"),
    ("```{prf:definition}\n$a=1$\n```\nThis is as in\nTheorem 2. So $b=1$.", "a:definition1 b:"),
    ("Theorem 2 gives $a=1$.\n<!--\n# A\n-->\n$$\nb\n+ 0\n= 1\n$$", "a: b + 0:"),
]  # fmt: skip
LATEX_SCOPES = [
    (r"\newtheorem{T}{Lemma}\section{A}\begin{T}$a=1$\end{T}\begin{proof}$b=1$\end{proof}$c=1$",
     "a:section1/theorem2 b:section1/theorem2/proof3 c:section1"),
    (r"\begin{questions}\question $a=1$\begin{parts}\part $b=1$\begin{solution}$c=1$\end{solution}"
     r"\part $d=1$\end{parts}\question $e=1$\end{questions}$f=1$",
     "a:exercise1 b:exercise1/item2 c:exercise1/item2/solution3 d:exercise1/item4 e:exercise5 f:"),
    (r"\problem{Take a coin with $a=1$ and toss it.}\sol{$b=1$}\textbf{Note well that $c=1$ in all}",
     "a:exercise1 b:exercise1/solution2 c:exercise1"),
    (r"\wrap{Take a coin with $a=1$ and toss it.}\newcommand{\q}{\begin{proof}\item}$b=1$", "a:other1 b:"),
    (r"\begin{lemma}$a=1$\end{lemma}\begin{proof}\end{proof}\begin{proof}[Proof of \ref{t}]$b=1$\end{proof}",
     "a:theorem1 b:proof2"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "expected"), MARKDOWN_SCOPES)
def test_scopes_in_markdown(text, expected):
    assert scopes(text) == expected


@pytest.mark.parametrize(("text", "expected"), LATEX_SCOPES)
def test_scopes_in_latex(text, expected):
    assert scopes(text, "tex") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\begin{align}a&=1\label{x}\\b&=2\\&=2\tag{3}\end{align}", [("x",), ("3",)]),
        (r"$$\label{x}\begin{split}a&=1\\b&=2\end{split}$$", [("x",), ("x",)]),
        (r"\begin{equation}a=1 (\#eq:x)\end{equation}", [("eq:x",)]),
        ("$$a=1$$\n:eqlabel:`x`\n\n$$b=1$$ {#eq-y}\n\n$$c=1$$ (z)", [("x",), ("eq-y",), ("z",)]),
        ("```{math}\n:label: x\na=1\n```\n$b=1$ (z)", [("x",), ()]),
    ],
)
def test_labels(text, expected):
    assert [each.labels for each in chains(text)] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$a=1\implies b=1\iff c=1\Leftarrow d=1,\quad e=1$", ["", "implies", "iff", "", ""]),
        (r"\begin{align}a&=1\\b&=1\\\Rightarrow c&=1\iff\\d&=1\end{align}", ["", "row", "implies", "iff"]),
        (r"$a=1$ $\implies$ $b=1$ $\iff c=1$ and $\iff d=1$ $e=1$", ["", "implies", "iff", "", ""]),
        ("$a=1$ ⇒ $b=1$", ["", "implies"]),
        (r"$\begin{cases}a=1\\b=1\end{cases}\implies c=1$", ["", "row", ""]),
        (r"$a=1$, $A\implies b=1$", ["", ""]),
    ],
)
def test_links(text, expected):
    assert [each.link for each in chains(text)] == expected


def test_displays_are_told_from_inline_formulas():
    assert [each.is_displayed for each in chains(r"$a=1$, \(b=1\), $$c=1$$")] == [False, False, True]


def test_marked_signs():
    signs = r"\propto := \triangleq \stackrel{\rm def}{=} \overset{\eqref{def:p}}{=} \stackrel{!}{=} \in"
    (chain,) = chains("$a " + signs.replace(" \\", " a \\").replace(" :", " a :") + " b$")
    assert [each.relation for each in chain.signs] == ["propto", ":=", ":=", ":=", "=", "other", "other"]
    assert [each.written for each in chain.signs[4:]] == [
        r"\overset{\eqref{def:p}}{=}",
        r"\stackrel{!}{=}",
        r"\in",
    ]


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("| $x$ | 0 | |\n|---|:-:|--|\n| $P(X=x|A)$ | **0.5** | $a=1$ |", "md"),
        (r"\def\h{0.5}\begin{tabular}{l|rr}\hline $x$&\multicolumn{2}{c}{0}\\"
         r"$P(X=x|A)$&\h&$a=1$\\\end{tabular}", "tex"),
        (r"$$\begin{array}{c|cc}x&0&\\\hline P(X=x|A)&0.5&a=1\end{array}$$", "md"),
    ],
)  # fmt: skip
def test_tables_come_before_their_chains(text, format):
    table, chain = (each for each in read_items(text, format) if isinstance(each, (Table, Chain)))
    assert table.rows == (("x", "0", ""), ("P(X=x|A)", "0.5", "a=1"))
    assert chain.sides[-1].text == "1"
