"""Decimal marks and marks between thousands, as spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

_TAIL = r"(?:[eE][+-]?[0-9]+)?\s*%?"
_GAP = " '’\u00a0\u202f\u2009"
_OTHER = {".": ",", ",": "."}
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[+−-]?(?=[{mark}]?[0-9])(?:[0-9]*|[1-9][0-9]{{0,2}}([{other}{_GAP}])[0-9]{{3}}(?:\1[0-9]{{3}})*)"
        rf"(?:[{mark}][0-9]*)?{_TAIL}"
    )
    for mark, other in _OTHER.items()
}
_TO_PLAIN = {mark: str.maketrans(mark + "−", ".-", other + _GAP) for mark, other in _OTHER.items()}
_FRACTION = re.compile(r"[+−-]?[0-9]+\s*/\s*[0-9]+")


@dataclass(frozen=True)
class Unclear:
    """In place of a cell that cannot be read, which matters only if its column is used."""

    complaint: str


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (*_WRITTEN_WITH.values(), _FRACTION))


def _possible_marks(text: str) -> str:
    """The decimal marks with which the text is a number. It is "" too where the mark makes no difference."""
    if "." not in text and "," not in text:
        return ""
    return "." * bool(_WRITTEN_WITH["."].fullmatch(text)) + "," * bool(_WRITTEN_WITH[","].fullmatch(text))


def _plain(text: str, mark: str) -> str:
    return text.translate(_TO_PLAIN[mark]) if _WRITTEN_WITH[mark].fullmatch(text) else text


def _either(text: str) -> Unclear:
    return Unclear(
        f'{text!r} is {_plain(text, ".")} with decimal="." and {_plain(text, ",")} with decimal=",": '
        "pass one of them to read_csv"
    )


def has_decimal_comma(text: str) -> bool:
    return "," in text and _possible_marks(text) == ","


def plain_column(cells: Sequence[str], decimal: str | None, usual: str | None) -> list[str | Unclear]:
    """The cells, with each number rewritten with a decimal point and no mark between thousands.

    With no `decimal`, the mark in a cell such as 1,234 is decimal if the column's other numbers show only
    that mark, or show none and it is the `usual` one. It parts thousands only if the column surely does so.
    """
    possible = {text: _possible_marks(text) for text in set(cells)}
    shown = {mark for mark in possible.values() if len(mark) == 1} or {usual or ""}
    only = shown.pop() if len(shown) == 1 else None
    is_grouped = any(len(mark) == 1 and _OTHER[mark] in text for text, mark in possible.items())
    plain: dict[str, str | Unclear] = {}
    for text, mark in possible.items():
        if decimal is not None and mark == _OTHER[decimal]:
            plain[text] = Unclear(f'{text!r} is not a number with decimal="{decimal}": correct it')
        elif decimal is not None or len(mark) < 2:
            plain[text] = _plain(text, decimal or mark or ".")
        else:
            plain[text] = _plain(text, only) if only and (only in text or is_grouped) else _either(text)
    return [plain[text] for text in cells]
