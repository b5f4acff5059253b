"""The delimiters of a formula, and the signs, operators and words at which it comes apart."""

import re
from collections.abc import Iterable

from ..formulas.notations import with_role
from ..items import Link
from .source import GROUP, Finder, Mark

_NAMED = ("=", "~=", "<", "<=", ">", ">=", "!=", "~")
_DEFINING = r":= ::= ≔ ≜ ≝ \coloneqq \coloneq \Coloneqq \colonequals \triangleq \defeq \eqdef"
RELATIONS = (
    {word: row.name if row.name in _NAMED else "other" for word, row in with_role("sign").items()}
    | dict.fromkeys(_DEFINING.split(), ":=")
    | dict.fromkeys((r"\propto", r"\varpropto", "∝"), "propto")
)
_BOTH_WAYS = re.compile(r"<.*>|[⇔⟺↔]|iff|(?i:leftright|updown)")
_BACKWARDS = re.compile(r"[⇐⟸]|impliedby|(?i:left)")
ARROWS: dict[str, Link] = {
    word: "iff" if _BOTH_WAYS.search(word) else "" if _BACKWARDS.search(word) else "implies"
    for word in with_role("arrow")
}


def any_of(spellings: Iterable[str]) -> str:
    """A pattern for whole commands and symbols, the longest first."""
    ordered = sorted(spellings, key=lambda each: (-len(each), each))
    return "|".join(re.escape(each) + "(?![A-Za-z])" * each.startswith("\\") for each in ordered)


SIGN = any_of(RELATIONS)

ROW_ENVIRONMENTS = (
    "equation|displaymath|math|align|alignat|xalignat|flalign|gather|multline|split|aligned|alignedat"
    "|gathered|multlined|eqnarray|IEEEeqnarray|dmath|array|empheq|xxalignat"
)
TEXT = r"\\(?:text(?:rm|it|bf|sf|normal|up)?|mbox|hbox)\s*"
SPACE = r"\s|\\[,;:! ]|~"
OPERATOR = any_of(with_role("operator"))
_OPERATOR_FIRST = re.compile(rf"(?:\\left\.\s*|\{{\}}\s*)*({OPERATOR})(?!_|\\limits)")
_OPERATOR_LAST = re.compile(rf"(?<![\^_\\])({OPERATOR})(?:(?:{SPACE})*+\\right\.|\s*\{{\}})*\Z")
NUMBER = re.compile(r"[-−]?\s*+(?:[\d.,]++(?:/\d++)?|\\[dt]?frac\s*(?:\{\d++\}|\d){2})\s*+(?:\\?%)?")
ONLY_WORDS = re.compile(rf"[(\[]?\s*+(?:{TEXT}{GROUP}[\s.,:]*+)++[)\]]?")

BEGIN = rf"\\begin\s*\{{(?P<environment>(?:{ROW_ENVIRONMENTS})\*?)\}}"
CLOSERS = {r"\(": r"(?<!\\)\\\)", r"\[": r"(?<!\\)\\\]", "$$": r"(?<!\\)\$\$"}
_TO_DOLLAR = re.compile(rf"(?:[^$\\]++|{TEXT}\{{[^{{}}$]*+(?:\$[^$]*+\$[^{{}}$]*+)*+\}}|\\.)*+\$", re.DOTALL)

# After these words a statement only explains the one before it.
REASON_WORDS = frozenset(
    """
    if for since because as by where when whenever with using from given otherwise provided unless
    si pour car où avec für falls wenn weil da mit wobei para porque donde con se per dove если при где для
    """.split()  # noqa: SIM905
)
JOINING_WORDS = REASON_WORDS | frozenset(
    """
    and or so then thus hence therefore but while whereas also which that gives giving implies iff i.e e.g
    let now finally similarly all each every some any only we get have such s.t is means
    et ou donc alors und oder daher somit entonces luego quindi logo portanto и или то тогда 且 或 所以
    """.split()  # noqa: SIM905
)


def first_operator(text: str) -> str:
    match = _OPERATOR_FIRST.match(text)
    return match[1] if match else ""


def last_operator(text: str) -> str:
    if text[-1:].isdigit():
        return ""
    match = _OPERATOR_LAST.search(text, max(0, len(text) - 50))
    return match[1] if match else ""


def closing_dollar(text: str, start: int, finder: Finder) -> int | None:
    """The offset of the dollar that ends an inline formula, which stays within its paragraph."""
    match = _TO_DOLLAR.match(text, start, finder.paragraph_end(start))
    return match.end() - 1 if match else None


def unclosed(opener: re.Match[str]) -> Mark:
    return Mark("fault", *opener.span(), f"{opener[0]} is never closed; add the closing delimiter")


def environment_end(name: str) -> str:
    return rf"\\end\s*\{{{re.escape(name)}\}}"
