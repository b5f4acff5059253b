"""Reads the commands that define macros and environments."""

import re
from dataclasses import dataclass

from . import limits
from .arguments import MANDATORY, STAR, Parameter, argument_at, parameters_of
from .separators import ROW_ENVIRONMENTS

DEFINERS = (
    "(?:re)?new(?:command|robustcmd|environment)|providecommand|DeclareRobustCommand|DeclareMathOperator"
    "|(?:New|Renew|Provide|Declare)(?:Expandable)?Document(?:Command|Environment)"
    "|DeclarePairedDelimiter(?:X|XPP)?|[gex]?def|let"
)
_DEFINITION = re.compile(rf"\\({DEFINERS})(?![A-Za-z])\*?")
_LET = re.compile(r"\s*+(\\[A-Za-z@]+)\s*+=?\s*+(\\[A-Za-z@]+|\\.|.)")
_DEF = re.compile(r"\s*+(\\[A-Za-z@]+|\\.)([^{}]{0,80})(?=\{)")
_STANDARD_ENVIRONMENT = re.compile(rf"(?:{ROW_ENVIRONMENTS}|[pbBvV]?matrix|cases)\*?")
_DISPLAY_OPENS = re.compile(r"(?<!\\)\\\[|\$\$")
_DISPLAY_CLOSES = re.compile(r"(?<!\\)\\\]|\$\$")


@dataclass(frozen=True, slots=True)
class Macro:
    body: str
    parameters: tuple[Parameter, ...] = ()
    final: bool = False  # the body is LaTeX's own command, whatever its name comes to mean later

    @property
    def default(self) -> str:
        """The defaults of its optional arguments."""
        return " ".join(each.default or "" for each in self.parameters)


Table = dict[str, Macro]
# Its parameters are not followed, so a side that uses it must stay unreadable.
_UNKNOWN = Macro(r"\unknownmacro", final=True)


class _Malformed(Exception):
    pass


class _Cursor:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0

    def take(self) -> str:
        found = argument_at(self.text, self.position)
        if found is None:
            raise _Malformed
        self.position = found[1]
        return found[0]

    def match(self, pattern: re.Pattern[str]) -> re.Match[str]:
        found = pattern.match(self.text, self.position)
        if found is None:
            raise _Malformed
        self.position = found.end()
        return found

    def option(self) -> str | None:
        found = argument_at(self.text, self.position, "[")
        self.position = found[1] if found else self.position
        return found[0] if found else None

    def parameters(self) -> tuple[Parameter, ...]:
        """Those of `[2][default]`."""
        count, default = (self.option() or "0").strip(), self.option()
        if not re.fullmatch("[0-9]", count):
            raise _Malformed
        return (MANDATORY if default is None else Parameter("[", default), *[MANDATORY] * 8)[: int(count)]


def define(table: Table, text: str, position: int) -> int | None:
    """Take in the definition at a position. Gives its end, or None if there is none to read."""
    head = _DEFINITION.match(text, position)
    if head is None:
        return None
    cursor = _Cursor(text[head.end() : head.end() + limits.MAX_DEFINITION_CHARACTERS])
    try:
        _read(head[1], cursor, table)
    except _Malformed:
        return None
    return head.end() + cursor.position


def _read(definer: str, cursor: _Cursor, table: Table) -> None:
    if definer == "let":
        name, meaning = cursor.match(_LET).groups()
        if meaning in (r"\relax", r"\undefined"):
            table.pop(name, None)
        else:
            table[name] = table.get(meaning, Macro(meaning, final=True))
    elif definer.endswith("def"):
        name, written = map(str.strip, cursor.match(_DEF).groups())
        macro = Macro(cursor.take(), (MANDATORY,) * (len(written) // 2))
        table[name] = macro if "#1#2#3#4#5#6#7#8#9".startswith(written) else _UNKNOWN
    elif definer.endswith("nvironment"):
        name, macro, closing = cursor.take().strip(), _macro(definer, cursor), cursor.take()
        if not _STANDARD_ENVIRONMENT.fullmatch(name):
            opening = _DISPLAY_OPENS.sub(r"\\begin{equation}", macro.body)
            table[rf"\begin{{{name}}}"] = Macro(opening, macro.parameters, macro.final)
            table[rf"\end{{{name}}}"] = Macro(_DISPLAY_CLOSES.sub(r"\\end{equation}", closing))
    else:
        name, macro = cursor.take().strip(), _macro(definer, cursor)
        if not name.startswith("\\"):
            raise _Malformed
        if name not in table or not definer.lower().startswith("provide"):
            table[name] = macro


def _macro(definer: str, cursor: _Cursor) -> Macro:
    if "Document" in definer:
        parameters, body = parameters_of(cursor.take()), cursor.take()
        return _UNKNOWN if parameters is None else Macro(body, parameters)
    parameters = cursor.parameters()
    if "PairedDelimiter" in definer:
        return _paired_delimiter(definer, parameters, cursor)
    body = cursor.take()
    return Macro(rf"\operatorname{{{body}}}" if definer == "DeclareMathOperator" else body, parameters)


def _paired_delimiter(definer: str, parameters: tuple[Parameter, ...], cursor: _Cursor) -> Macro:
    before = cursor.take() if definer.endswith("XPP") else ""
    left, right = cursor.take(), cursor.take()
    after = cursor.take() if definer.endswith("XPP") else ""
    body, parameters = (cursor.take(), parameters) if "X" in definer else ("#1", (MANDATORY,))
    whole = rf"{before}\left{left} {body} \right{right}{after}".replace(r"\delimsize", "")
    # A star and a size come before the arguments.
    shifted = re.sub(r"#([1-7])", lambda match: f"#{int(match[1]) + 2}", whole)
    return Macro(shifted, (STAR, Parameter("[", ""), *parameters))
