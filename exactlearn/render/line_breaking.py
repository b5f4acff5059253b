"""Breaks formulas and chains into lines, before their outermost signs. Widths err on the wide side."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from exactlearn.model.escaping import CYRILLIC_WORD

from .blocks import Alignment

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
_OPENING, _CLOSING = ("(", "[", r"\{"), (")", "]", r"\}")
_RELATIONS = {"=", "<", ">", r"\le", r"\ge", r"\ne", r"\approx", r"\sim"}
_SIGNS = {"+", "-", r"\middle", *_RELATIONS}
_ATTACHED = {"^", "_", "'", "{", ",", ";", ".", " ", r"\,", r"\;", r"\right", *_CLOSING}
_FIXED_SIZES = {r"\left": r"\Bigl", r"\right": r"\Bigr", r"\middle": r"\Bigm"}

# The costs of a break: inside each bracket, at a space that is no sign, anywhere else, and of an empty line.
_BRACKET, _SPACE, _ANYWHERE, _EMPTINESS = 2, 5, 14, 5

_TEXT_TOKEN = re.compile(r"[<>!~]=|->|.", re.DOTALL)
_TEXT_AS_LATEX = {"{": r"\{", "}": r"\}", "<=": "<", ">=": ">", "!=": "=", "~=": "=", "_": ".", ":": "."}
_NARROW_LEFT = 0.1  # which leaves room for the widest formula that cannot be broken
_WIDEST_LEFT, _BOTH_SIDES = 0.42, 0.88
_INDENT = 0.09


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


def break_text(text: str, columns: int) -> list[str]:
    tokens = _TEXT_TOKEN.findall(text)
    cuts = _cuts(tokens, _places([_TEXT_AS_LATEX.get(token, token) for token in tokens]), len, columns)
    return _pieces(tokens, cuts)


def break_latex(latex: str, room: float) -> list[str]:
    """Formulas that each take at most this share of a line."""
    if latex_share(latex) <= room:
        return [latex]
    tokens = TOKEN.findall(latex)
    cuts = _cuts(tokens, _places(tokens), latex_share, room)
    _fix_split_brackets(tokens, set(cuts))
    return _pieces(tokens, cuts)


def _pieces(tokens: list[str], cuts: list[int]) -> list[str]:
    # The space after a backslash is a command, and stays.
    return [re.sub(r"(?<!\\) +$", "", "".join(tokens[start:end])) for start, end in pairwise(cuts)]


def _cuts(tokens: list[str], places: dict[int, int], width: Callable[[str], float], room: float) -> list[int]:
    """The positions at which lines start, and the end. Each line takes the cheapest break within reach."""
    positions = [0, *places, len(tokens)]
    offsets = [0, *accumulate(width("".join(tokens[start:end])) for start, end in pairwise(positions))]
    start, cuts = 0, [0]
    while offsets[-1] - offsets[start] > room and start < len(places):
        stop = start + 2
        while offsets[stop] - offsets[start] <= room:
            stop += 1
        _, start = min(
            (places[positions[at]] - _EMPTINESS * (offsets[at] - offsets[start]) / room, at)
            for at in range(start + 1, stop)
        )
        cuts.append(positions[start])
    return [*cuts, len(tokens)]


def _places(tokens: list[str]) -> dict[int, int]:
    """The cost of a break before each token that allows one."""
    places, groups, brackets, previous = {}, 0, 0, ""
    for position, token in enumerate(tokens):
        held = token in _ATTACHED or previous in ("", "^", "_", *_FIXED_SIZES, *_OPENING, *_SIGNS)
        if not groups and not held:
            spaced = tokens[position - 1] == " "
            natural = previous in (",", ";", r"\,", r"\;", "/") or (spaced and token in _SIGNS)
            # A relation from inside brackets would look like the next step of the chain.
            natural = natural and not (brackets and token in _RELATIONS)
            places[position] = _BRACKET * brackets + (0 if natural else _SPACE if spaced else _ANYWHERE)
        groups += (token == "{" or token.startswith(r"\begin")) - (token == "}" or token.startswith(r"\end"))
        if previous not in _FIXED_SIZES:
            brackets += (token in (r"\left", *_OPENING)) - (token in (r"\right", *_CLOSING))
        previous = previous if token == " " else token
    return places


def _fix_split_brackets(tokens: list[str], cuts: set[int]) -> None:
    """A \\left and its \\right must share a line, so those that are parted get a fixed size."""
    unclosed: list[tuple[int, list[int]]] = []
    line = 0
    for position, token in enumerate(tokens):
        line += position in cuts
        if token == r"\left":
            unclosed.append((line, []))
        if token in _FIXED_SIZES:
            unclosed[-1][1].append(position)
        if token == r"\right":
            opened_on, members = unclosed.pop()
            for member in members if opened_on != line else ():
                tokens[member] = _FIXED_SIZES[tokens[member]]


class Row(NamedTuple):
    left: str
    right: str
    reason: str = ""


def aligned_rows(chain: Alignment) -> list[Row]:
    """A left side that would crowd the right sides stands on lines of its own, above them."""
    left_share = max(latex_share(line.left) for line in chain.lines)
    right_share = max(latex_share(line.relation + line.right) for line in chain.lines)
    beside = left_share <= _NARROW_LEFT or (
        left_share <= _WIDEST_LEFT and left_share + right_share <= _BOTH_SIDES
    )
    room = 1 - _INDENT - (left_share if beside else 0)
    rows = []
    for line in chain.lines:
        if line.left and not beside:
            rows += _continued("", "", break_latex(line.left, room))
        start = ("" if beside else r"\quad ") + f"{line.relation} "
        rows += _continued(line.left if beside else "", start, break_latex(line.right, room))
        rows[-1] = rows[-1]._replace(reason=line.reason)
    return rows


def _continued(left: str, start: str, pieces: list[str]) -> list[Row]:
    return [Row(left, start + pieces[0]), *(Row("", rf"\qquad {{}}{piece}") for piece in pieces[1:])]
