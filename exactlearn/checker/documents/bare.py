"""Finds formulas that stand alone on their lines, without delimiters."""

import re
from collections.abc import Iterator

from ..formulas.notations import SPELLINGS
from ..formulas.shapes import Function, Query
from .separators import SIGN
from .source import GROUP, HOLE, Span

_LINE = re.compile(
    r"^[ \t]*+(?P<item>(?:[-*+•]|\d{1,3}[.)]|\(?[a-h]\)|\(\d{1,2}\))[ \t]++(?![-+*/×=]\s))?(.+)", re.M
)
_SIGN = re.compile(SIGN)
_NOT_WORDS = re.compile(
    rf"\\(?:text[a-z]*|math[a-z]+|operatorname\*?|mbox|begin|end|label|tag)\s*{GROUP}|[_^]{GROUP}|\\[A-Za-z]+"
)
_WORD = re.compile(r"[A-Za-zÀ-ÖØ-öø-ɏЀ-ӿ]{2,}|[^\W\x00-\u058f\u1d00-\u2bff\U0001d400-\U0001d7ff]")
_NAMES = frozenset(
    """
    binom pi Pf dx dy dt
    Bernoulli Bern Binomial Bin Poisson Pois Normal Uniform Unif Exp Exponential Geometric Geom Beta
    LogNormal Lognormal Pareto Weibull
    """.split()  # noqa: SIM905
)
_SHORT_WORD = re.compile("an|as|at|be|by|if|in|is|it|of|on|or|so|to|we", re.IGNORECASE)
_CODE = re.compile(rf"[$#@\"`{HOLE}]|==|<-|:=|[-+*/]=|//|\+\+|;\s*\Z|\A[|>]|\d:\d\d|\d-\d\d-\d")
_UPDATE = re.compile(r"([A-Za-z]\w*)\s*=[^=]*?(?<![\w\\])\1(?![\w(])")
# "1 = 10" alone is a key to a scale rather than a calculation.
_LEGEND = re.compile(r"\d+\s*=\s*\d+(?:\s*[-–]\s*\d+)?[%+]?\s*(?:[,;]|\Z)")
_RULE = re.compile(r"[-=*_~\s]{3,}")


def _is_notation(word: str) -> bool:
    return word in _NAMES or isinstance(SPELLINGS.get(word), (Function, Query))


def has_prose(text: str) -> bool:
    words = _WORD.findall(_NOT_WORDS.sub(" ", text))
    return any(not _is_notation(each) and (len(each) != 2 or _SHORT_WORD.match(each)) for each in words)


def _is_formula(line: str) -> bool:
    if "\\" in line:
        return "$" not in line and HOLE not in line and not has_prose(line)
    if _CODE.search(line) or _UPDATE.match(line) or _LEGEND.match(line) or _RULE.fullmatch(line):
        return False
    return all(_is_notation(each) or each.isupper() for each in _WORD.findall(line)) and not has_prose(line)


def bare_formulas(text: str, start: int, end: int) -> Iterator[Span]:
    """Each run of whole lines of maths between two offsets."""
    if end < len(text):
        end = text.rfind("\n", start, end)
    if end <= start or not (_SIGN.search(text, start, end) or text.find("~", start, end) >= 0):
        return
    run: tuple[int, int, int] | None = None
    for line in _LINE.finditer(text, start, end):
        formula = bool(line[2].strip()) and _is_formula(line[2])
        if run and (not formula or line["item"] or line.start() > run[2] + 1):
            # A dash after a formula that is no list item is a minus sign.
            if formula and line.start() == run[2] + 1 and line["item"][0] in "-+*" and run[0] == run[1]:
                run = (run[0], run[1], line.end())
                continue
            yield _span(text, *run[1:])
            run = None
        if formula:
            first = line.start(2)
            run = (
                (*run[:2], line.end())
                if run
                else (line.start("item") if line["item"] else first, first, line.end())
            )
    if run:
        yield _span(text, *run[1:])


def _span(text: str, start: int, end: int) -> Span:
    body = text[start:end].replace(r"\*", " *").replace(r"\_", " _")
    return Span(start, end, start, body, bare=True)
