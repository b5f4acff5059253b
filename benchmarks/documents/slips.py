"""Finds continued lines in source text, and the slips that can be made in them. It does not use `check`."""

import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

KINDS = ("sign", "factor", "exponent", "index", "limit", "transpose")

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
_ARGUMENT = rf"\s*+(?:{_GROUP}|\\[A-Za-z]+(?:{_GROUP})?|[^\s\\])"
_COMMENT = re.compile(r"(?<!\\)%.*|<!--(?s:.*?)-->")
_CONTINUED = re.compile(
    r"(?:^|\\\\(?:\[[^]\n]*\])?|\$\$|\\\[)[ \t&]*+(=)(?![=>])(?:\{\})?[ \t&]*", re.MULTILINE
)
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|\n\s*\n|```|\S")
_OPENING, _CLOSING = (
    {"{", "(", "[", r"\{", r"\langle", r"\begin"},
    {"}", ")", "]", r"\}", r"\rangle", r"\end"},
)
_END_OF_FORMULA = re.compile(r"\$|\\[])]|\n\s*\n|```")
_END_OF_SIDE = re.compile(
    r"[=<>&,;]|\\(?:q?quad|[lg]eq?(?:slant)?|approx|propto|sim|equiv|neq?|to|iff|implies|\w*arrow)"
)
# What is not mathematics, or is only a name: words, labels, colours, lengths and the captions of braces.
_INERT = re.compile(
    r"\\(?:text\w*|mbox|label|tag|(?:eq)?ref|operatorname|color|[hv]space|\w?phantom|begin|end)\*?\s*"
    rf"{_GROUP}|\\\\\[[^]]*\]"
)
_CAPTION = re.compile(rf"\\(?:under|over)brace\s*{_GROUP}\s*([_^]{_ARGUMENT})")
_LIMITS = re.compile(rf"\\(?:sum|prod|int)(?:\\(?:no)?limits)?((?:\s*[_^]{_ARGUMENT}){{1,2}})")
_SCRIPT = re.compile(rf"([_^])({_ARGUMENT})")
_TRANSPOSE = re.compile(r"(?:\\(?:math\w\w|rm|sf)\W*)?(?:\\?T|\\top|\\intercal)\W*")
_MATRIX = re.compile(
    rf"(?:\\(?:mathbf|boldsymbol|bm){_ARGUMENT}|(?<![\\\w{{])[A-DF-OQ-Z])(?!\w|\s*[\\]?[_^'([{{])"
)
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_BLANK = "\0"


class Line(NamedTuple):
    """Offsets in the text: of the equals sign, and of the ends of the right side."""

    sign: int
    start: int
    end: int


class Slip(NamedTuple):
    kind: str
    start: int
    end: int
    replacement: str

    def made_in(self, side: str) -> str:
        return side[: self.start] + self.replacement + side[self.end :]


def continued_lines(text: str) -> Iterator[Line]:
    """The rows that start with an equals sign."""
    text = _blanked(text, _COMMENT)
    for found in _CONTINUED.finditer(text):
        start = found.end()
        yield Line(found.start(1), start, start + len(text[start : _end_of_side(text, start)].rstrip()))


def _end_of_side(text: str, start: int) -> int:
    depth = environments = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in _OPENING) - (token[0] in _CLOSING)
        environments += (token[0] == r"\begin") - (token[0] == r"\end")
        ends_row = environments < 0 or (token[0] == r"\\" and not environments)
        ends_side = depth < 0 or (not depth and _END_OF_SIDE.fullmatch(token[0]))
        if ends_row or ends_side or _END_OF_FORMULA.fullmatch(token[0]):
            return token.start()
    return len(text)


def draw_slip(side: str, random: Random) -> Slip | None:
    """A kind is drawn among those that apply, and then a place."""
    possible = list(possible_slips(side))
    if not possible:
        return None
    kind = random.choice(sorted({slip.kind for slip in possible}))
    return random.choice([slip for slip in possible if slip.kind == kind])


def possible_slips(side: str) -> Iterator[Slip]:
    side = _blanked(_blanked(_blanked(side, _COMMENT), _CAPTION, 1), _INERT)
    for operator in _LIMITS.finditer(side):
        for script in _SCRIPT.finditer(side, *operator.span(1)):
            if limit := _other_limit(_bare(script[2]), script[1] == "^"):
                yield Slip("limit", *script.span(2), f"{{{limit}}}")
    side = _blanked(side, _LIMITS, 1)
    yield from _in_scripts(side)
    side = _blanked(side, re.compile(rf"_{_ARGUMENT}|\^\s*(?:\{{[+-]\}}|[+-]|\{{\([^()]*\)\}})"))
    for sign in re.finditer(r"[+-]", side):
        yield Slip("sign", *sign.span(), "+" if sign[0] == "-" else "-")
    yield from _in_factors(_blanked(side, _SCRIPT))


def _other_limit(limit: str, is_upper: bool) -> str:
    if found := re.fullmatch(r"([^=]+=\s*)?(\d+)", limit):
        return f"{found[1] or ''}{int(found[2]) + 1}"
    if re.fullmatch(r"-\s*\\infty", limit):
        return "0"
    return f"{limit}-1" if is_upper and limit and "infty" not in limit and _BLANK not in limit else ""


def _in_scripts(side: str) -> Iterator[Slip]:
    has_transpose = False
    for script in _SCRIPT.finditer(side):
        body, is_raised = _bare(script[2]), script[1] == "^"
        kind = "exponent" if is_raised else "index"
        if is_raised and _TRANSPOSE.fullmatch(body):
            has_transpose = True
            yield Slip("transpose", *script.span(), " ")
        elif re.fullmatch(r"-?\d+", body):
            other = int(body) + (-1 if body[0] == "-" else 1)
            yield Slip(kind, *script.span(2), f"{{{other}}}")
        elif re.fullmatch(r"[i-nrtx]([+-]\d)?" if is_raised else r"[i-nt]([+-]\d)?", body):
            yield Slip(kind, *script.span(2), f"{{{body[0] if body[1:] else body + '+1'}}}")
        elif re.fullmatch(r"\([i-nt]\)", body):
            yield Slip("index", *script.span(2), f"{{({body[1]}+1)}}")
        elif not is_raised and re.fullmatch(r"([i-n]),?(?!\1)[i-n]", body):
            yield Slip("index", *script.span(2), f"{{{body[::-1]}}}")
    if has_transpose:  # otherwise nothing shows that the letters are matrices
        for letter in _MATRIX.finditer(side):
            if not any(script.start() < letter.start() < script.end() for script in _SCRIPT.finditer(side)):
                yield Slip("transpose", letter.end(), letter.end(), r"^{\top}")


def _in_factors(side: str) -> Iterator[Slip]:
    for number in _NUMBER.finditer(side):
        before, after, last = side[: number.start()].rstrip(), side[number.end() :], number.end() - 1
        if re.search(r"\\math\w+\W*$|\\bm\W*$", before):  # an indicator, or a vector of ones
            continue
        if number[0] == "2" and before[-1:] in "+-({" and re.match(r"\s*[A-Za-z(]", after):
            yield Slip("factor", *number.span(), "")
        else:  # the first digit of a decimal is changed, as the last could pass for rounding
            at = next((d.start() for d in re.finditer("[1-9]", number[0])), 0) + number.start()
            at = at if "." in number[0] else last
            yield Slip("factor", at, at + 1, str(int(side[at]) % 9 + 1))
    if first := re.match(r"\s*-?\s*(?=[A-Za-z(]|\\(?!.?dots)[A-Za-z])", side):
        joint = r"\cdot " if re.match(r"\\.?frac", side[first.end() :]) else ""  # not a mixed number
        yield Slip("factor", first.end(), first.end(), f"2 {joint}")


def _bare(argument: str) -> str:
    argument = argument.strip()
    return argument[1:-1].strip() if argument.startswith("{") else argument


def _blanked(text: str, pattern: re.Pattern[str], group: int = 0) -> str:
    """With every offset kept."""

    def blank(found: re.Match[str]) -> str:
        start, end = found.span(group)
        return text[found.start() : start] + _BLANK * (end - start) + text[end : found.end()]

    return pattern.sub(blank, text)
