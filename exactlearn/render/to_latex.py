"""Blocks as LaTeX that needs amsmath and amssymb only."""

from collections.abc import Iterable

from exactlearn.model.escaping import escape_latex

from .blocks import Alignment, Block, Maths, Sentence, Tabular, Writers, with_signs
from .line_breaking import Row, aligned_rows, break_latex, latex_share

_INLINE_ROOM = 0.6
_GAP = 0.03  # between a formula and its reason
_NARROWEST_REASON = 0.28
_SMALL_PRINT = 0.84

_DOCUMENT = r"""\documentclass{article}
\usepackage{amsmath,amssymb}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5\baselineskip}
\setlength{\emergencystretch}{3em}
\raggedbottom
\title{%s}
\author{}
\date{}
\begin{document}
\maketitle

%s
\end{document}
"""


def latex_document(title: str, body: str) -> str:
    """A whole article. The title is plain text, and the body is LaTeX."""
    return _DOCUMENT % (escape_latex(title), body)


def write(blocks: Iterable[Block]) -> str:
    writers: Writers = {Sentence: _sentence, Alignment: _chain, Tabular: _table}
    written = (writers[type(block)](block) for block in blocks)
    return "\n".join([r"\begingroup\raggedright\allowdisplaybreaks[2]", *written, r"\par\endgroup", ""])


def _sentence(sentence: Sentence) -> str:
    def inline(formula: str) -> str:
        return "$" + "$ ${}".join(break_latex(formula, _INLINE_ROOM)) + "$"

    words = (inline(w) if isinstance(w, Maths) else escape_latex(with_signs(w)) for w in sentence.words)
    return r"\par " + "".join(words)


def _chain(chain: Alignment) -> str:
    rows = aligned_rows(chain)
    room = 1 - _GAP - max(latex_share(row.left) for row in rows)
    body = " \\\\\n".join(_row(row, room) for row in rows)
    return f"\\begin{{flalign*}}\n{body}\n\\end{{flalign*}}"


def _row(row: Row, room: float) -> str:
    """The reason stands at the right margin: beside the formula if there is room, else below it."""
    # The braces keep a leading square bracket from being read as an option.
    formula = f"{'{}' if row.left.startswith('[') else ''}{row.left} &{row.right} &"
    if not row.reason:
        return formula
    reason = escape_latex(with_signs(row.reason))
    needed = _SMALL_PRINT * latex_share(rf"\text{{{reason}}}")
    spare = room - latex_share(row.right)
    if spare < min(needed, max(_NARROWEST_REASON, needed / 3)):
        formula, spare = formula + " \\\\*\n &&", room
    if needed > spare:
        reason = rf"\parbox[t]{{{spare:.2f}\linewidth}}{{\raggedleft {reason}\strut}}"
    return rf"{formula} \tag*{{\footnotesize {reason}}}"


def _table(table: Tabular) -> str:
    count = len(table.rows[0])
    rows = [
        " & ".join(f"{{{cell}}}" if cell.startswith(("[", "*")) else cell for cell in r) for r in table.rows
    ]
    ruled = len(rows) - 1 if table.sideways else 1
    rows[ruled] = rf"\hline {rows[ruled]}"
    columns = "c|" + "c" * (count - 1) if table.sideways else "c" * (count - 1) + "|c"
    body = " \\\\\n".join(rows)
    return (
        f"\\[\\renewcommand{{\\arraystretch}}{{1.35}}\\begin{{array}}{{{columns}}}\n{body}\n\\end{{array}}\\]"
    )
