"""Blocks as Markdown whose mathematics both GitHub and Jupyter show."""

import re
import textwrap
from collections.abc import Iterable

from exactlearn.model.escaping import visible, without_commands

from .blocks import Alignment, Block, Maths, Sentence, Tabular, Writers, with_signs
from .line_breaking import aligned_rows

_REASON_COLUMNS = 44

# MathJax and KaTeX disagree on escapes inside \text, and Markdown may read it first. The full-width
# forms of these characters mean nothing to any of them.
_LOOKALIKES = {ord(character): ord(character) + 0xFEE0 for character in "\\{}$%&#_^~<>|*`@"}
# Many fonts lack those forms, so prose uses Markdown's own escapes where they are safe.
_IN_PROSE = _LOOKALIKES | {ord(c): "\\" + c for c in "[]{}%&#_^~|*"} | {ord("<"): "&lt;", ord(">"): "&gt;"}

# Spellings that Markdown leaves alone. GitHub refuses \operatorname.
_RESPELLINGS = {
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    r"\,": r"\thinspace ",
    r"\;": r"\ ",
    r"\!": "",
    r"\|": r"\Vert ",
    r"\operatorname": r"\mathrm",
    "|": r"\vert ",
    "<": r"\lt ",
    ">": r"\gt ",
    "*": r"\ast ",
    "](": "] (",
    "}_": "} _ ",
}
_RESPELLED = re.compile("|".join(map(re.escape, ["\\\\", *_RESPELLINGS])))


def escape(words: str) -> str:
    """Words for \\text."""
    return visible(words).translate(_LOOKALIKES)


def write(blocks: Iterable[Block]) -> str:
    writers: Writers = {Sentence: _sentence, Alignment: _chain, Tabular: _table}
    written = (writers[type(block)](block) for block in blocks)
    return without_commands("\n\n".join(written)) + "\n"


def _respelled(latex: str) -> str:
    latex = re.sub(r"\\operatorname\*(\{\w+\})", r"\\mathop{\\mathrm\1}\\limits", latex)
    return _RESPELLED.sub(lambda found: _RESPELLINGS.get(found[0], found[0]), latex).strip()


def _inline(formula: str) -> str:
    return "$" + _respelled(formula).replace(r"\\[2pt]", r"\\").replace(r"\\", r"\cr") + "$"


def _sentence(sentence: Sentence) -> str:
    def prose(words: str) -> str:
        return visible(with_signs(words)).translate(_IN_PROSE)

    return "".join(_inline(word) if isinstance(word, Maths) else prose(word) for word in sentence.words)


def _chain(chain: Alignment) -> str:
    rows = []
    for row in aligned_rows(chain):
        reasons = [
            rf" && \text{{{part}}}" for part in textwrap.wrap(escape(with_signs(row.reason)), _REASON_COLUMNS)
        ]
        # After a line's first character, a minus sign cannot start a list.
        left = "{}" + row.left if row.left.startswith(("-", "[")) else row.left
        rows += [f"{left} &{row.right}" + "".join(reasons[:1]), *("&" + more for more in reasons[1:])]
    body = " \\\\\n".join(map(_respelled, rows))
    return f"$$\n\\begin{{aligned}}\n{body}\n\\end{{aligned}}\n$$"


def _table(table: Tabular) -> str:
    rows = ["| " + " | ".join(map(_inline, row)) + " |" for row in table.rows]
    return "\n".join([rows[0], "|" + ":-:|" * len(table.rows[0]), *rows[1:]])
