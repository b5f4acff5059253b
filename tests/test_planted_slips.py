"""The benchmark's slips change the mathematics of a continued line, and nothing else."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.documents.slips import continued_lines, possible_slips


def test_a_right_side_ends_with_its_row_or_at_the_next_relation():
    text = r"""\begin{align} a &= b \\ &= P(X = 1) = c \\[2pt]
    % &= hidden \\
    =& \begin{pmatrix} 1 \\ 2 \end{pmatrix} && \text{why} \\
    &\le d \\ &= e \end{align}
    =====
    """
    sides = [text[line.start : line.end] for line in continued_lines(text)]
    assert sides == ["P(X = 1)", r"\begin{pmatrix} 1 \\ 2 \end{pmatrix}", "e"]


@pytest.mark.parametrize(
    ("side", "kind", "altered"),
    [
        (r"a_{n-1} - b \text{ a well-known + } \label{eq-1} % c + d", "sign", [r"a_{n-1} + b "]),
        (r"\underbrace{a}_{-1} + b^+", "sign", [r"\underbrace{a}_{-1} - b^+"]),
        (r"2x^2 + 0.25 \tag{3}", "factor", ["x^2 + 0.25 ", "2x^2 + 0.35 "]),
        (r"\frac{a}{b}", "factor", [r"2 \cdot \frac{a}{b}"]),
        (r"\sum_i^n x^2 A^T", "exponent", [r"\sum_i^n x^{3} A^T"]),
        (r"\sum_i x_i y^{(i)}", "index", [r"\sum_i x_{i+1} y^{(i)}", r"\sum_i x_i y^{(i+1)}"]),
        (r"\sum_{i=1}^n i", "limit", [r"\sum_{i=2}^n i", r"\sum_{i=1}^{n-1} i"]),
        (r"x^\top A x", "transpose", ["x  A x", r"x^\top A^{\top} x"]),
        (r"\sum_{t=1}^T A", "transpose", []),
    ],
)
def test_the_slips_of_a_kind(side, kind, altered):
    made = [slip.made_in(side) for slip in possible_slips(side) if slip.kind == kind]
    assert len(made) == len(altered) and all(map(str.startswith, made, altered))


def test_slips_are_caught_in_a_chapter_and_in_a_notebook(tmp_path):
    display = "\\begin{align}\n\\half \\cdot 8 &= 1 + 3 \\\\\n&= 4\n\\end{align}\n\nSo.\n\nThe end.\n"
    preamble = r"\documentclass{book}\newcommand{\half}{\frac12}"
    (tmp_path / "main.tex").write_text(preamble + r"\begin{document}\input{one}\end{document}")
    (tmp_path / "one.tex").write_text(display)
    cells = [{"cell_type": "markdown", "source": text} for text in ("A", display.replace(r"\half", "0.5"))]
    (tmp_path / "two.ipynb").write_text(json.dumps({"cells": cells, "nbformat": 4}))
    details = tmp_path / "details.jsonl"
    command = [sys.executable, "-m", "benchmarks", "documents", tmp_path, "--details", details]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True, check=True)
    assert f"| {tmp_path.name} | 4 | 4 | 4 | 0 | 0 | 0 |" in done.stdout
    assert "| All | 2 | 2 | 0 | 0 | 100% |" in done.stdout
    records = map(json.loads, details.read_text().splitlines())
    assert [(r["original"], r["altered"]) for r in records if r["record"] == "slip"] == [("4", "5")] * 2
