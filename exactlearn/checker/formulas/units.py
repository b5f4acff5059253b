"""What stands round a formula without being part of it: a unit, a currency sign, a remark."""

import re

from .notations import TEXTS
from .shapes import Function
from .tree import Application, Degrees, Tree, Unreadable, WithUnit, children

_CURRENCY = re.compile(r"\\?\$|[€£¥₹]|\\(?:euro|pounds|textdollar)\b(?:\{\})?")
_WORDS = rf"\\(?:{TEXTS}|mathrm)\s*\{{[^{{}}]*\}}"
_REMARK = re.compile(
    rf"(?:\\(?:{TEXTS})\s*\{{\s*(?:\([^{{}}]*\)|\[[^{{}}]*\]|(?:by|since|because|using|from)\s[^{{}}]*)[.,\s]*\}}"
    rf"|\(\s*\\(?:{TEXTS})\s*\{{\s*(?:by|since|because|using|from|as)\s[^{{}}]*\}}\s*\))\s*$"
)
_UNIT = re.compile(
    rf"(?<=[\d}})\]%!°])\s*((?:/\s*)?{_WORDS}(?:\^\{{?-?\d\}}?)?(?:\s*/?\s*{_WORDS}(?:\^\{{?-?\d\}}?)?){{0,3}})\s*$"
)
_ARGUMENT_FOLLOWS = re.compile(rf"(?:frac\s*\{{[^{{}}]*\}}|{_WORDS})\s*$")
# Words that change a number's value, or make the step hold only in some cases.
_CHANGES_VALUE = re.compile(
    r"illi[oóa]|ilh[õã]|ilion|thousand|hundred|dozen|lakh|crore|tausend|pro[cz]ent|cent[oe]\b|ciento|pour|"
    r"\b(?:mod|modulo|base|binary|mio|mrd|mil|mille|mln|mn|bn|k|squared|cubed|factorial|times|half|halves|"
    r"thirds?|quarters?|\w+ths?(?<!months)(?<!month)(?<!deaths)(?<!births)(?<!paths)|"
    r"if|for|when|otherwise|else|unless|or|and|false|wrong)\b|тыс|млн|млрд|[万億亿%‰]",
    re.IGNORECASE,
)
_REMARK_CHANGES_VALUE = re.compile(
    r"\b(?:mod|modulo|base|binary|in \w+s|false|wrong|\w+illions?)\b|%", re.IGNORECASE
)


def split_unit(text: str) -> tuple[str, str]:
    """The formula alone, and its unit."""
    unit = ""
    if currency := _CURRENCY.search(text):
        if len(set(_CURRENCY.findall(text))) > 1:
            raise Unreadable("it mixes currencies")
        text, unit = _CURRENCY.sub(" ", text), currency[0].strip("\\{}")
    if not any(command in text for command in ("\\text", "\\mathrm", "box", "\\emph")):
        return text, unit
    if remark := _REMARK.search(text):
        if changing := _REMARK_CHANGES_VALUE.search(remark[0]):
            raise Unreadable(f'the remark "{changing[0]}" may change its value')
        text = text[: remark.start()]
    found = _UNIT.search(text)
    if found is None or _ARGUMENT_FOLLOWS.search(text, 0, found.start()):
        return text, unit
    words = " ".join(re.sub(r"\\[a-z]+|[{}]", "", found[1]).split()).rstrip(".,")
    # Some converters set every letter upright, so a lone one is a unit only if it is a common one.
    if "mathrm" in found[1] and re.fullmatch(r"/?[^msgh](\^-?\d)?", words):
        return text, unit
    if _CHANGES_VALUE.search(words):
        raise Unreadable(f'"{words}" may change its value')
    return text[: found.start()], unit + words


def unit_of(tree: Tree) -> str:
    """The unit before or after the side, "degrees" for an angle, or else nothing."""
    match tree:
        case WithUnit():
            return tree.unit
        case Degrees():
            return "degrees"
        case Application(notation=Function(family="circular")):
            return ""
    return next(filter(None, map(unit_of, children(tree))), "")
