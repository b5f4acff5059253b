"""A macro's parameters, and the reading of its arguments."""

import re
from dataclasses import dataclass

from . import limits
from .source import GROUP

NO_VALUE = "-NoValue-"
TOKEN = re.compile(r"\s*+(\\[A-Za-z@]+|\\.|.)", re.DOTALL)
_GROUPING = re.compile(r"\\.|[{}\[\]()|<>]", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]", "(": ")", "|": "|", "<": ">"}
_SPECIFIER = re.compile(
    rf"[\s+!]*+(?:(?P<plain>[msog])|t(?P<token>[^\s\\])"
    rf"|(?P<bracketed>[OG]|[dDr][\[(|<{{][\])|>}}])\s*+(?P<default>{GROUP})?)"
)


@dataclass(frozen=True, slots=True)
class Parameter:
    opener: str = ""  # the bracket that its argument must have, or the one token that it tests for
    default: str | None = None  # None if it is mandatory


MANDATORY = Parameter()
STAR = Parameter("*", r"\BooleanFalse")


def argument_at(text: str, position: int, opener: str = "") -> tuple[str, int] | None:
    """The argument in the given bracket, or else the group or the single token at a position; and its end."""
    token = TOKEN.match(text, position)
    if token is None or token[1] == "}" or (opener and token[1] != opener):
        return None
    if not opener and token[1] != "{":
        return token[1], token.end()
    if token[1] not in _CLOSERS:
        return r"\BooleanTrue", token.end()
    braces = brackets = 0
    for match in _GROUPING.finditer(text, token.end(), token.end() + limits.MAX_CALL_CHARACTERS):
        if braces == brackets == 0 and match[0] == _CLOSERS[token[1]]:
            return text[token.end() : match.start()], match.end()
        braces += (match[0] == "{") - (match[0] == "}")
        if braces == 0 and opener in ("(", "["):
            brackets += (match[0] == opener) - (match[0] == _CLOSERS[opener])
        if braces < 0 or braces + brackets > limits.MAX_ARGUMENT_NESTING:
            break
    return None


def parameters_of(specification: str) -> tuple[Parameter, ...] | None:
    """Those of \\NewDocumentCommand, or None if it has a kind that is not followed."""
    result, position = [], 0
    while match := _SPECIFIER.match(specification, position):
        position = match.end()
        kind = match["plain"] or match["bracketed"]
        default = match["default"][1:-1] if match["default"] else NO_VALUE
        if kind in ("m", "s", None):
            result.append(MANDATORY if kind == "m" else Parameter(match["token"] or "*", STAR.default))
        else:
            opener = kind[1:2] or ("[" if kind in "oO" else "{")
            result.append(Parameter(opener, None if kind[0] == "r" else default))
    return None if specification[position:].strip() else tuple(result)
