"""One spelling for each notation: Unicode becomes LaTeX, and looks, units and remarks are set aside."""

import re
import unicodedata
from collections.abc import Callable

from .notations import FONT_OF, FONTS, GREEK, SPELLINGS, TEXTS
from .shapes import Function, Unread
from .tree import Application, Degrees, Tree, Unreadable, WithUnit, children

_END = r"(?![A-Za-z])"
_RAISED, _LOWERED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱᵀᵏˣ", "₀₁₂₃₄₅₆₇₈₉₊₋ₙᵢⱼₖ"
_VULGAR = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅐⅛⅜⅝⅞⅑⅒"
# Ways of printing a character, or several. The table of notations has those that are notation themselves.
_TYPOGRAPHY = {
    **dict.fromkeys("–‐‑", "-"),
    **dict.fromkeys("\u2009\u202f\u00a0", r"\,"),
    **dict.fromkeys("\u200b\u2061\u2062\ufeff", ""),
    "∣": "|",
    "‖": r"\|",
    "∛": r"\sqrt[3]",
    "″": "''",
    "∥": r"\|",
    "𝟙": r"\mathbb{1}",
    "𝔼": r"\mathbb{E}",
    "ℙ": r"\mathbb{P}",
    "𝕍": r"\mathbb{V}",
}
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


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/")


def _character(found: re.Match[str]) -> str:
    if found[0] in _TYPOGRAPHY:
        return _TYPOGRAPHY[found[0]]
    if (row := SPELLINGS.get(found[0])) and not isinstance(row, Unread):
        usual = row.usual(found[0])
        return usual + " " * usual.startswith("\\")
    plain = _plain(found[0])
    if unicodedata.name(found[0], "").startswith("MATHEMATICAL BOLD") and plain.isalpha():
        return rf"\mathbf{{{clean(plain)}}}"
    described = unicodedata.name(plain[0], "").replace("LAMDA", "LAMBDA").split()
    if described[:1] == ["GREEK"]:
        word = described[-1].capitalize() if "CAPITAL" in described else described[-1].lower()
        return rf"\{word} " if word in GREEK else found[0]
    # Only styled letters and full-width signs are the same thing as their plain forms.
    styled = unicodedata.decomposition(found[0]).startswith(("<font>", "<wide>")) or found[0].isspace()
    return plain if styled else found[0]


def _vulgar(found: re.Match[str]) -> str:
    top, bottom = _plain(found[2]).split("/")
    return f"({found[1]}+{top}/{bottom})" if found[1] else rf"\frac{{{top}}}{{{bottom}}}"


def _balanced(depth: int) -> str:
    return r"(?:[^{}]" + (rf"|\{{{_balanced(depth - 1)}\}}" if depth else "") + ")*+"


INSIDE = _balanced(6)
_ARGUMENT = rf"\s*(?:\{{{INSIDE}\}}|\\(?:{TEXTS}|{FONTS})\s*\{{{INSIDE}\}}|\\[A-Za-z]+|\w)"
_COUNT = rf"(\{{{INSIDE}\}}|\d+|[a-z])"
_SIZE = r"\\(?:[bB]igg?)"
_ARG = rf"\\(?:{TEXTS}|{FONTS})\*?\{{ *arg *\}}"
_BOLD = r"\\(?:" + "|".join(command for command, font in FONT_OF.items() if font == "bold") + ")"
_MOST_BRACES = 4  # with labels, one within another
_COMMANDS = {"C": r"\binom", "P": r"\permutations"}


def _selection(found: re.Match[str]) -> str:
    return f"{_COMMANDS[found[2]]}{{{found[1]}}}{{{found[3]}}}"


def _from_one_side(found: re.Match[str]) -> str:
    return rf"\to {{{found[2]}}}^{'+' if found[1] else '-'}"


def _differential_last(found: re.Match[str]) -> str:
    if r"\int" in found[1]:  # the differential is that of an integral in the numerator
        return found[0]
    return rf"\frac{{{found[1].strip() or 1}}}{{{found[3]}}} {found[2]} "


def _in_the_variance(found: re.Match[str]) -> str:
    """With dσ², the square is the variable, and gets a name of its own if σ stands nowhere else."""
    letter = re.escape(found[1])
    text = re.sub(rf"{letter}(_\w)?\^(?:2|\{{2\}})", r"\\varsigma\1 ", found[0]).replace(" _", "_")
    return found[0] if found[1] in text or r"\varsigma" in found[0] else text


def _stacked_cases(found: re.Match[str]) -> str:
    """Cases on one line, as exactlearn prints them where they are too wide to stack."""
    rows = re.sub(r"\\ (?=\\text\{(?:if |otherwise))", "&", found[1]).replace(";", r" \\ ")
    return rf"\begin{{cases}}{rows}\end{{cases}}"


# Each rewriting is tried only if the text holds one of its marks, which keeps plain arithmetic quick.
_Rewriting = tuple[str, str, str | Callable[[re.Match[str]], str]]
_FROM_UNICODE: list[_Rewriting] = [
    ("", f"[{_RAISED}]+", lambda found: f"^{{{_plain(found[0])}}}"),
    ("", f"[{_LOWERED}]+", lambda found: f"_{{{_plain(found[0])}}}"),
    ("", rf"(?<![\d.])(\d*) ?([{_VULGAR}])", _vulgar),
    ("", "(\\w)[\u0304\u0305]", r"\\bar{\1}"),
    ("", "(\\w)\u0302", r"\\hat{\1}"),
    ("", r"[^\x00-\x7f]", _character),
]
_REWRITINGS: list[_Rewriting] = [
    (r"\\\x20\\text\{if", r"\\\{(?=(?:(?!\\[{}]).)*\\ \\text\{if )((?:(?!\\[{}]).)*)\\\}", _stacked_cases),
    (r"\\\\", r"\\\\(?:\[[-\d. ]+[a-z]{2}\])?", r" \\\\ "),
    *[("brace", rf"\\(?:under|over)brace\s*(\{{{INSIDE}\}})(?:\s*[_^]{_ARGUMENT})?", r"\1")] * _MOST_BRACES,
    (
        "boldmath",
        rf"(?:\\[mh]box\s*)?\{{\s*\\boldmath\s*\$?((?:[^${{}}]|\{{{INSIDE}\}})*+)\$?\s*\}}",
        r"\\boldsymbol{\1}",
    ),
    (r"\\math(?:op|close)", r"\\math(?:open|close|op)\s*\{\s*\}|\\math(?:open|close)(?![A-Za-z])", ""),
    (r"[_^]\{\}", r"(?<=[\w)}])[_^]\{\}", ""),
    ("overrightarrow", r"\\overrightarrow", r"\\vec"),
    (r"\\lim", rf"\\(?:(se|down)|ne|up)arrow{_END}({INSIDE})(?=\}})", _from_one_side),
    (r"\\right\s", r"\\right\s+(?:\.|\Z)", r"\\right."),
    (
        r"\\left\.",
        r"\\left\.((?:(?!\\left\.|\\right[.|]).){1,300}+)\\right\|(?!\s*(?:\\[a-z]*limits)?[_^])",
        r"\1\\mid ",
    ),
    (r"\\right\.", r"\\left\|((?:(?!\\left|\\right).){1,300}+)\\right\.(?=\s*\\right[)\]])", r"\\mid \1"),
    (
        "color phantom space label tag",
        rf"\\(?:(?:text)?color(?:\[\w+\])?|[hv]?phantom|[hm]space\*?|label|tag\*?)\s*\{{{INSIDE}\}}",
        " ",
    ),
    (
        "style size small limits box underline strut nonumber notag ensuremath",
        r"\\(?:(?:display|text|script)style|(?:script|footnote|normal)size|small|(?:no)?limits|boxed|underline|(?:math)?strut|nonumber|notag|"
        rf"ensuremath){_END}",
        " ",
    ),
    (r"\\(?:rm|bf|it|sf|cal)\b", rf"\{{\s*\\(rm|bf|it|sf|cal)\b\s*({INSIDE})\}}", r"\\math\1{\2}"),
    (r"\\n(?:on|n)\b", r"[.,]?\s*\\n(?:on|n)\s*(?=$|\\end|\\\\)", " "),  # the usual short forms of \nonumber
    (r"mathbb", r"\\mathbb\s*\{?([VC])\}?\s*(?:\\\w++\{(ar|ov)\}|(ar|ov)\b)", r"\\mathrm{\1\2\3}"),
    (r"\\var[A-Z]", r"\\var(?=[A-Z][a-z])", r"\\"),
    (
        r"\\over\s*\\partial",
        rf"\{{\s*(\\partial(?:[^{{}}]|\{{{INSIDE}\}}){{0,200}}?)\\over\s*(\\partial{INSIDE})\}}",
        r"{\\frac{\1}{\2}}",
    ),
    (r"\w(?:Cov|Var)", r"(?<![\\A-Za-z{])([A-Za-z]{1,2})(Cov|Var)(?=\s*[(\[])", r"\1 \2"),
    (r"frac\s*(?:\\partial|d)", r"(?<=frac)\s*(\\partial|d)\s*(?=\{\s*\1)", r"{\1}"),
    ("mathop", rf"\\mathop\s*\{{(?=\s*\\)({INSIDE})\}}", r" \1 "),
    (
        "underset",
        rf"\\underset\s*(\{{{INSIDE}\}})\s*\{{(?=[^}}]{{0,30}}(?:min|max|sup|inf|lim|sum|prod|\bE\b))({INSIDE})\}}",
        r" \2_\1",
    ),
    ("substack", rf"\\substack\s*\{{({INSIDE})\}}", lambda found: found[1].replace(r"\\", ",")),
    ("mathclap", rf"\\mathclap\s*\{{({INSIDE})\}}", r"\1"),
    (r"\\iii?nt", rf"\\(ii+)nt{_END}", lambda found: r"\int " * len(found[1])),
    (r"\\right\.", r"\\right\.\s*([-+]?)\s*\\left\.", r"\1"),
    (r"\\left\s*< \\right\s*>", r"\\(l)eft\s*<|\\(r)ight\s*>", r"\\\1\2angle "),
    (r"\\parallel \\mid\s*\\mid", rf"\\(?:parallel|mid\s*\\mid){_END}", r"\\|"),
    (r"_\{_", r"_\{_(?=\{)", "_{"),
    (r"\\[a-z]*[vV]ert", rf"\\([vV])ert{_END}\s*", lambda found: "|" if found[1] == "v" else r"\|"),
    (r"\\middle \\[bB]igg?m", rf"(?:\\middle|{_SIZE}m)\s*(?:\||\\mid{_END})", r"\\mid "),
    (
        r"\\left \\right \\[bB]ig",
        rf"(?:\\(l)eft|\\(r)ight|{_SIZE}([lr]))\s*(\\?)\|",
        lambda found: rf"\{found[1] or found[2] or found[3]}{'V' if found[4] else 'v'}ert ",
    ),
    (
        r"\\left \\right \\[bB]ig \\middle",
        rf"\\left(?![A-Za-z.])|(?:\\right|\\middle|{_SIZE}[lrm]?){_END}(?!\.)",
        "",
    ),
    (r"\{,\} \{\.\}", r"(?<=\d)\{\.\}|(?<=\d\{,\})\s+", lambda found: found[0].strip("{} \n")),
    (
        r"\d(?:\\[,;:!\x20]|[~\x20])\d{3}",
        r"(?<![\d^_])(?<![\^_]\x20)(?:\d{1,3}|\d*\.\d{3})(?:(?:\\[,;: ]|[~ ])\d{3})+(?!\d)(?!\s*[\^!])",
        lambda found: re.sub(r"[^\d.]", "", found[0]),
    ),
    (r",\\!", r"(?<=\d),\\!\s*(?=\d)", "{,}"),
    (
        r"\\[,;:!>\s] ~ quad space",
        rf"(?<!\\)\\(?:[,;:!>\s]|(?:q?quad|(?:en|thin|med|thick)space){_END})|~",
        " ",
    ),
    (
        "arg",
        rf"(?:{_ARG}|\\?arg) *(?:\\(?:{TEXTS}|{FONTS})\*?\{{ *(min|max) *\}}|\\?(min|max){_END})",
        r"\\arg\1\2 ",
    ),
    ("arg", rf"\\(?:{TEXTS}|{FONTS})\*?\s*\{{\s*(\\argm(?:in|ax))\s*\}}", r"\1 "),
    (
        r"\\(?:math|op|text|mbox)",
        rf"(?!{_BOLD}\s*\{{\s*[de])\\(?:{FONTS}|{TEXTS})\s*\{{\s*(d[a-eg-z]?|e|[-+*/()\[\]!|=<>]|\\?%|)\s*\}}(?!\s*$)|\\(?:mathrm|text)\{{\s*(e|\\?%|)\s*\}}",
        r" \1\2",
    ),
    (
        r"\{\W \{\\(?:sum|prod|int|times|cdot) \{(?:Pr|Var)",
        r"(?<![\\^_])\{\s*([-+*/()\[\]!=<>]|\\(?:sum|prod|int|times|cdot)|(?<![a-z*]\{)(?:Pr|Var))\s*\}",
        r" \1 ",
    ),
    ("circ degree", rf"\^\s*(?:\\circ{_END}|\{{\s*\\circ\s*\}})|\\(?:text)?degree{_END}", "°"),
    (
        r"\^\s*\{\s*(?:\*|\\ast|\\star|\\prime)",
        rf"\^\s*\{{\s*(\*|\\(?:ast|star|prime){_END})\s*(?=[-\w]|\\(?!prime))",
        r"^{\1}^{",
    ),
    (
        r"prime \^\s*\{?'",
        r"\^\s*(?:\\prime|'|\{(?:\s*(?:\\prime|'))+\s*\})",
        lambda found: "'" * (found[0].count("prime") + found[0].count("'")),
    ),
    (r"\\not", rf"\\not\s*(?:=|\\(in){_END})", lambda found: r"\notin " if found[1] else r"\ne "),
    ("cent", rf"\\(?:{TEXTS})\s*\{{\s*per ?cent\s*\}}|\bper ?cent\b", "%"),
    (r"\.\s?\. \\cdot\s*\\cdot", r"\.\s?\.\s?\.|(?:\\cdot\s*){3}(?!s)", r"\\dots "),
    (r"\s[_^]", r"(\\(?!cdot|times)[A-Za-z]++)\s+(?=[_^])", r"\1"),
    (
        r"[CP]\}?\s*_",
        rf"(?:\{{\s*\}}|^|(?<=[-+*/(\s])|(?<=[^\\]\{{)|(?<=\\cdot)|(?<=\\times))[\^_]{_COUNT}\s*(?:\\\w+\{{)?([CP])(?:(?<=\{{.)\}})?_{_COUNT}",
        _selection,
    ),
    (r"\w[CP]\w", r"(?<![\w.^\\])(\d+|n)([CP])(\d+|[kr])(?![\w.(])", _selection),
    (
        r"\\begin",
        r"\\\{\s*\\begin\{(?:array|matrix|aligned)\}(?:\{[lcr ]*\})?(.*?)\\end\{\w+\}\s*\\right\.",
        r"\\begin{cases}\1\\end{cases}",
    ),
    (
        r"\\begin",
        rf"(?:&[\s,]*)?\\(?:{TEXTS})\s*\{{[\s,]*(if|for|when)\s*(?:\$((?:[^${{}}]|\{{{INSIDE}\}})*)\$\s*)?\}}(?:\s*&)?",
        r"& \\text{\1} \2",
    ),
    (r"\\begin", r"[,.;]\s*(?=&|\\\\|\\end)|(?<=\\begin\{array\})\s*\{[lcr |:]*\}|\\hline", ""),
    (r"\\begin", r"\\\\\s*(?=\\end|\\\\)", ""),
    (r"[)}]\.[(\\]", r"(?<=\))\.(?=\(|\\(?:frac|math|bold))", r"\\cdot "),
    (r"\\int", r"\A.*?d\s*(\\(?:sigma|tau))(?:_\w)?\^\{?2.*", _in_the_variance),
    (  # a measure, as though it had a density
        r"\\int",
        r"((?:\\(?:mu|nu|pi|lambda)|[PQ])(?:_\{?[\w+-]\}?)?\s*\((?:\w\s*,)?)\s*d\s*([a-z]|\\[a-z]+)\s*\)",
        r"\1\2) d\2 ",
    ),
    (
        r"\\int",
        rf"\\[dt]?frac\s*\{{((?:[^{{}}]|\{{{INSIDE}\}})*?)(d\s*(?:[a-z]|\\[a-z]+))\s*\}}\s*\{{(?!\s*d)({INSIDE})\}}",
        _differential_last,
    ),
]
_MARKS = [re.compile("|".join(marks.split())) for marks, _, _ in _REWRITINGS]
_NEEDS_NO_CLEANING = re.compile(
    r"(?:[-+*/()^=<>!]|\d++(?!\s+\d)|\.(?!\s?\.)|\s|\{(?=\d)|\}|\\(?:frac|times|binom|sqrt|cdot(?!\s*\\cdot)))*+"
)


def clean(text: str) -> str:
    if text.isascii() and _NEEDS_NO_CLEANING.fullmatch(text):
        return text
    if not text.isascii():
        for _, pattern, replacement in _FROM_UNICODE:
            text = re.sub(pattern, replacement, text)
    for marks, (_, pattern, replacement) in zip(_MARKS, _REWRITINGS, strict=True):
        if marks.search(text):
            text = re.sub(pattern, replacement, text, flags=re.DOTALL)
    if "brace" in text and re.search(r"\\(?:under|over)brace", text):
        raise Unreadable("braces with labels are nested")
    return text


def _is_quantity(formula: str, written: str, words: str) -> bool:
    """Whether the words after a formula are its last factor, such as RSS or a bold letter, and no unit."""
    if re.match(r"\\textbf\{\w{1,2}\}", written):
        return True
    has_letters = re.search(r"(?<![\\A-Za-z])[A-Za-z]|\\(?:" + "|".join(GREEK) + ")", formula)
    is_capital = re.match(r"/?\s*\\\w+\{[A-Z]", written)
    return bool(is_capital and (has_letters or (formula.endswith("}") and words.isupper())))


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
    if _is_quantity(text[: found.start()], found[1], words):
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
