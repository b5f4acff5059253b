"""Estimates of how much of a line a formula takes. They err on the wide side."""

import re
from collections.abc import Iterator

from exactlearn.model.escaping import CYRILLIC_WORD

TERMINAL_COLUMNS = 100
LINE_EMS = 32.5  # the text width of the article class at 12pt; it is wider at 10pt and 11pt

TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\\\(?:\[\w+\])?|\\[A-Za-z]+|\\.|.", re.DOTALL)

_BY_WIDTH = {
    0.0: r"\mathbf \mathbb \mathcal \mathrm \overline \hat \widehat \tilde \bar \ensuremath \limits \!",
    0.2: r"\, \operatorname \left \right",
    0.3: r". ' ! \; l |",
    0.4: r"( ) [ ] \middle \Bigl \Bigr i t",
    0.5: r"0 1 2 3 4 5 6 7 8 9 , ; / \{ \} b c e g j o q r s v z",
    0.9: r"m w : \mid \cdot \sqrt",
    1.1: r"M W \quad",
    1.25: r"+ - \times",
    1.35: r"= < > \le \ge \ne \leq \geq \neq \in \sim \approx \ldots \log \arg",
    1.7: r"\mapsto \to \sum \prod \int \cdots \min \exp \sup \det",
    2.1: r"\max \qquad",
}
_IN_TEXT = dict.fromkeys(" fijl,;:-", 0.33) | dict.fromkeys("rst", 0.4) | dict.fromkeys("acez", 0.47)
_EMS = {token: ems for ems, tokens in _BY_WIDTH.items() for token in tokens.split()} | {" ": 0.0}
_SCRIPT = 0.75


def text_share(text: str) -> float:
    return len(text) / TERMINAL_COLUMNS


def latex_share(latex: str) -> float:
    latex = CYRILLIC_WORD.sub(lambda word: "n" * word[1].count("\\"), latex)
    return _grid(iter(TOKEN.findall(latex)), in_text=False) / LINE_EMS


def _grid(tokens: Iterator[str], in_text: bool) -> float:
    """The width in ems up to the end of the current group or environment."""
    columns, column, width, script = [0.0], 0, 0.0, 0.0
    for token in tokens:
        if token == "}" or token.startswith(r"\end"):
            break
        if token == "&" or token.startswith("\\\\"):
            columns[column] = max(columns[column], width)
            column, width = column + 1 if token == "&" else 0, 0.0
            columns += [0.0] * (column == len(columns))
        elif token in ("^", "_"):
            stacked = _SCRIPT * _item(next(tokens, ""), tokens, in_text) + 0.05
            width, script = width + max(stacked - script, 0), stacked
        else:
            width, script = width + _item(token, tokens, in_text), 0.0
    columns[column] = max(columns[column], width)
    return sum(columns) + len(columns) - 1


def _item(token: str, tokens: Iterator[str], in_text: bool) -> float:
    if token == "{":
        return _grid(tokens, in_text)
    if token.startswith(r"\begin"):
        return _grid(tokens, in_text) + 1.5
    if token in (r"\frac", r"\binom"):
        widest = max(_item(next(tokens, ""), tokens, in_text) for _ in range(2))
        return widest + (0.3 if token == r"\frac" else 1.6)
    if token == r"\text":
        return _item(next(tokens, ""), tokens, in_text=True)
    if in_text and token in _IN_TEXT:
        return _IN_TEXT[token]
    if token in _EMS:
        return _EMS[token]
    if len(token) > 1:
        return 0.85
    return (0.56 if in_text else 0.6) if token.islower() else 0.88
