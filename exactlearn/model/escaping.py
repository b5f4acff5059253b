"""Users' text kept as text: for a terminal, a CI runner, and LaTeX with amsmath and amssymb alone."""

import json
import re
import unicodedata
from functools import cache
from string import ascii_letters
from typing import Any

# The characters for which pylatexenc's commands need no further package.
_KNOWN = re.compile(
    r"[ -~\xa0-ňŊ-žΆ-ΏΑ-ώϑϕϖϵ‐-⁒⁰-₱℃℉ℂℓℕ№ℙℚℝ™ℤ←-↙↦⇐-⇕∀-∞∠-∮∴∵∼≃≅≈≔≜≠-≢≤≥≪≫⊂-⊇⊕⊗⊤⊥⋀-⋃⋅⋮⋯⌈-⌋■□△○⟨⟩⩽⩾]"
)
_IN_T1 = "«»‹›‚„ÐðÞþĐđŊŋĄąĘęĮįŲų"
_MENDED = {
    "|": r"\textbar{}",
    "\n": " ",
    "\t": " ",
    "⅓": r"\ensuremath{\frac13}",
    "⅔": r"\ensuremath{\frac23}",
}
# For the accented letters that pylatexenc does not list.
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0323\u0327",
        "`'^~=u.\"rvdc",
        strict=True,
    )
)
_ACCENTS["\u0326"] = "textcommabelow"

_CYRILLIC = re.compile(r"([Ѐ-џҐґ]+)")
# The places of the letters in wncyr, the Cyrillic font that is installed with amssymb.
_WNCYR = {
    **dict(zip("абцдефгхијклмнопчрстувщшызАБЦДЕФГХИЈКЛМНОПЧРСТУВЩШЫЗ", ascii_letters, strict=True)),
    **{letter: rf"\char{code} " for code, letter in enumerate("ЊЉЏЭІЄЂЋњљџэієђћЮЖЙЁѴѲЅЯюжйёѵѳѕя")},
    **{letter: rf"\char{code} " for letter, code in {"Ь": 94, "Ъ": 95, "ь": 126, "ъ": 127}.items()},
}
_WNCYR_ACCENTS = {"\u0308": 32, "\u0306": 36, "\u0301": 38}
# The font would join these pairs into other letters.
_WNCYR_LIGATURE = re.compile(r"(?=[хј])|(?<=т)(?=с)|(?<=ы)(?=[ау])|(?<=ш)(?=[цч])", re.IGNORECASE)
CYRILLIC_WORD = re.compile(r"\{\\ifcsname T@T2A.*?\\selectfont(.*?)\\else.*?\\fi\}")

# GitHub obeys `::` at the start of a line. It obeys `##[` anywhere, as Azure does `##vso[`.
_LEADING_COMMAND = re.compile(r"^(\s*:)(?=:)", re.MULTILINE)
_INNER_COMMAND = re.compile(r"##(?=(?:vso)?\[)", re.IGNORECASE)
_SPACES = str.maketrans({"\t": "    ", "\ufeff": ""} | dict.fromkeys("\xa0\u2002\u2003\u2009\u202f", " "))


def visible(text: str) -> str:
    """The text with each control character written as its escape, so that it cannot steer a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def without_commands(lines: str) -> str:
    """The lines with a space inside each command that a CI runner would obey."""
    return _LEADING_COMMAND.sub(r"\1 ", _INNER_COMMAND.sub("## ", lines))


def escape_latex(text: str) -> str:
    """Text that pdflatex typesets as it stands. A character that its fonts lack is shown by its code."""
    parts = _CYRILLIC.split(unicodedata.normalize("NFC", text))
    parts[::2] = ["".join(map(_character, part)) for part in parts[::2]]
    parts[1::2] = map(_cyrillic, parts[1::2])
    return "".join(parts)


@cache
def _encoder() -> Any:
    from pylatexenc.latexencode import UnicodeToLatexEncoder

    return UnicodeToLatexEncoder(
        replacement_latex_protection="braces-after-macro",
        unknown_char_policy="ignore",
        unknown_char_warning=False,
    )


@cache
def _character(character: str) -> str:
    if character in _MENDED or (character.isascii() and character.isalnum()):
        return _MENDED.get(character, character)
    if _KNOWN.match(character) and (command := _encoder().unicode_to_latex(character)):
        return rf"{{\fontencoding{{T1}}\selectfont{command}}}" if character in _IN_T1 else command
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter in ascii_letters and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"


def _cyrillic(word: str) -> str:
    """In the document's own Cyrillic font, if it has loaded one."""
    letters = r"\kern0pt ".join("".join(map(_in_wncyr, part)) for part in _WNCYR_LIGATURE.split(word))
    return (
        rf"{{\ifcsname T@T2A\endcsname\fontencoding{{T2A}}\selectfont{_encoder().unicode_to_latex(word)}"
        rf"\else\font\wncyr=wncyr10 at\csname f@size\endcsname pt\wncyr {letters}\fi}}"
    )


def _in_wncyr(letter: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if letter in _WNCYR:
        return _WNCYR[letter]
    if marks and marks[0] in _WNCYR_ACCENTS:
        return rf"\accent{_WNCYR_ACCENTS[marks[0]]} " + (r"\char61 " if base == "і" else _WNCYR[base])
    return rf"\textrm{{(U+{ord(letter):04X})}}"


def inert(text: str) -> str:
    """The text on one line, with control characters spelled out and a space inside each CI command."""
    shown = text if text.isprintable() else visible(text.translate(_SPACES))
    return without_commands(shown)


def inert_json(value: object) -> str:
    """JSON on one line of ASCII, which reads back unchanged."""
    return _INNER_COMMAND.sub(r"#\\u0023", json.dumps(value))
