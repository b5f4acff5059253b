"""LaTeX formulas as MathML that holds nothing but mathematics.

latex2mathml's own output is unfit for users' text: it leaves `<` unescaped, and passes on links, styles and
colours. So its tree is written out here, with only the elements and attributes that are listed.
"""

import re
import unicodedata
from contextlib import suppress
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from latex2mathml.symbols_parser import convert_symbol
from markupsafe import Markup, escape

from exactlearn.model.escaping import visible

_LONGEST = 10_000
_TOKENS = {"mi", "mn", "mo", "mtext"}
_GROUPS = {"mrow", "mstyle", "msqrt", "mspace", "mpadded", "mphantom", "menclose", "mtable", "mtr", "mtd"}
_PARTS = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {
    "msubsup": 3,
    "munderover": 3,
}
_LENGTHS = ("width", "minsize", "maxsize", "lspace", "rspace", "linethickness")
_WORDS = ("accent", "columnalign", "displaystyle", "form", "movablelimits", "notation", "stretchy")
_ATTRIBUTES = {
    **dict.fromkeys(_LENGTHS, re.compile(r"0|-?[0-4]?(\.\d+)?e[mx]|\dp[tx]")),
    **dict.fromkeys(_WORDS, re.compile("[a-z ]+")),
    "mathvariant": re.compile("normal"),
    "scriptlevel": re.compile("[012]"),
}
_DEFINITION = re.compile(
    r"\\(def|(re)?new(command|environment)|DeclareMathOperator)"
)  # may expand without end
# Without braces, latex2mathml puts the power of one of these on the wrong part.
_MATRIX = re.compile(r"\\begin\{(.matrix)\}.*?\\end\{\1\}|\\[dt]?binom(\{[^{}]*\}|\w){2}", re.DOTALL)
_DIGITS = re.compile(r"(\\(?:[dt]?binom|sqrt))\s*(\d)")  # TeX takes one digit, and latex2mathml all
_CHARACTER = re.compile(r"&#x([0-9A-Fa-f]+);|\\([%&$#_])")
_UNREAD = re.compile(r"\\(?![%&$#_])|^[{}&]$")
_SPECIAL = {ord(character): f"&#x{ord(character):X};" for character in "\\{}$%&"}
_BEFORE_A_SIGN = set("=<>≤≥≠≈∼∈([{,;⋅·×")
_OPERATORS = set(":;×·÷−±≤≥≠≈")
_TALL = {"mfrac", "mtable", "munder", "munderover"}
_LARGE_SIGNS = set("∑∏∫⋃⋂")
_NO_SPACE = {"lspace": "0", "rspace": "0"}


def escape_words(words: str) -> str:
    """Words for \\text, which `typeset` shows as they stand."""
    return visible(words).translate(_SPECIAL)


def typeset(latex: str, *, display: bool = False) -> Markup:
    """The formula as MathML or, if it cannot be typeset, as source. `display` gives full-size fractions."""
    if len(latex) <= _LONGEST and not _DEFINITION.search(latex):
        with suppress(Exception):  # latex2mathml's errors share no base class, and some are Python's own
            (row,) = convert_to_element(_MATRIX.sub(r"{\g<0>}", _DIGITS.sub(r"\1{\2}", latex)))
            _space(row)
            return Markup(f'<math displaystyle="{str(display).lower()}">{_written(row)}</math>')
    return as_source(latex)


def as_source(latex: str) -> Markup:
    return Markup("<code>{}</code>").format(visible(" ".join(latex.split()))) if latex.strip() else Markup()


def _written(element: Element) -> str:
    tag = element.tag
    if tag in _TOKENS:
        if "minsize" in element.attrib and (code := convert_symbol(element.text or "")):
            element.text = f"&#x{code};"  # the bracket after \Bigl is left as a command
        if _UNREAD.search(element.text or ""):
            raise ValueError(f"unknown command {element.text}")
        content = escape(_in_font(_text(element), element.get("mathvariant", "normal"))) + Markup(
            "".join(map(_written, element))
        )
    elif tag in _GROUPS or _PARTS.get(tag) == len(element):
        content = Markup("".join(map(_written, element)))
    else:
        raise ValueError(f"malformed {tag}")
    attributes = "".join(
        f' {name}="{value}"'
        for name, value in element.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    return f"<{tag}{attributes}>{content}</{tag}>"


def _text(element: Element) -> str:
    text = _CHARACTER.sub(lambda found: found[2] or chr(int(found[1], 16)), element.text or "")
    return "".join(c if unicodedata.category(c) == "Zs" else visible(c) for c in text)


def _in_font(text: str, font: str) -> str:
    """Browsers ignore `mathvariant`, and want the letter of that font from Unicode."""

    def letter(character: str) -> str:
        name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(character, ""))
        style = font.upper().replace("BOLD-", "BOLD ")
        for candidate in (f"MATHEMATICAL {style} {name}", f"{style} {name}"):
            with suppress(KeyError):
                return unicodedata.lookup(candidate)
        return character

    return text if font == "normal" else "".join(map(letter, text))


def _space(group: Element) -> None:
    """Spaces as TeX sets them, where a browser's own differ: signs, brackets, and the names of functions."""
    texts = [_text(child) for child in group]
    is_tall = any(part.tag in _TALL or _text(part) in _LARGE_SIGNS for part in group.iter())
    for child, before, text, after in zip(group, ["", *texts], texts, [*texts[1:], "("], strict=False):
        if child.get("fence") and not is_tall:
            child.set("stretchy", "false")
        if child.tag == "mi" and text == "~":  # for \sim
            child.tag, child.text = "mo", "∼"
        elif child.tag == "mi" and text in _OPERATORS:
            child.tag = "mo"
        elif child.tag in ("mi", "mo") and len(text) > 1 and text.isalpha():
            child.tag = "mo"
            child.attrib |= {
                "lspace": "0.17em" if before.isalnum() else "0",
                "rspace": "0" if after in ("(", "[") else "0.17em",
            }
        elif child.tag == "mo" and text in ("|", "‖", "/", ".") and "lspace" not in child.attrib:
            child.attrib |= _NO_SPACE
        elif child.tag == "mo" and text in ("−", "+") and before in _BEFORE_A_SIGN:
            child.set("form", "prefix")
        _space(child)
