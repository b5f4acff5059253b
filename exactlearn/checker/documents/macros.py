"""The macros that a document defines, and their expansion in formulas."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from exactlearn.errors import InvalidModel, TooLarge

from . import limits
from .arguments import MANDATORY, NO_VALUE, TOKEN, argument_at
from .definitions import Macro, Table, define
from .separators import SIGN
from .source import HOLE
from .usual_macros import USUAL

_COMMAND = re.compile(r"\\(?:(?:begin|end)\{[\w*]++\}|[A-Za-z]+|.)", re.DOTALL)
_PARAMETER = re.compile(r"#([1-9#])")
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+\Z")
_CONDITIONAL = re.compile(r"\\If(Boolean|NoValue|Value)(TF|T|F)")
_SIGN = re.compile(SIGN)
# Counted in characters, so that endless macros with short bodies use up the allowance too.
_COST_OF_A_CALL = 20


@dataclass(slots=True)
class Expanded:
    """A formula without macros, and the way back to its source."""

    text: str
    offset: int
    # For each call: where its expansion starts and ends, and where the call does.
    starts: list[int] = field(default_factory=list)
    calls: list[tuple[int, int, int]] = field(default_factory=list)

    def origin(self, start: int, end: int) -> tuple[int, int]:
        """The stretch of the source that gave a stretch of the text."""
        if self.starts:
            start, end = self._origin(start)[0], self._origin(max(start, end - 1))[1]
        return self.offset + start, self.offset + end

    def _origin(self, position: int) -> tuple[int, int]:
        index = bisect_right(self.starts, position) - 1
        if index >= 0:
            end, call_start, call_end = self.calls[index]
            if position < end:
                return call_start, call_end
            position += call_end - end
        return position, position + 1


@dataclass(slots=True)
class _Input:
    text: str
    position: int = 0


class Macros:
    def __init__(self) -> None:
        self.table: Table = {}
        self.used: set[Macro] = set()
        self._allowance = limits.EXPANSION_ALLOWANCE

    def define(self, text: str, position: int) -> int | None:
        return define(self.table, text, position)

    def expand(self, text: str, offset: int) -> Expanded:
        """Expand a formula, taking in its own definitions. Refuses a call that is broken or too large."""
        result = Expanded(text, offset)
        self._allowance += limits.EXPANSION_PER_CHARACTER * len(text)
        pieces: list[str] = []
        copied = size = 0
        for start, end, new in self._replacements(text, 0, len(text), 0):
            pieces += [text[copied:start], new]
            size += start - copied
            result.starts.append(size)
            size += len(new)
            result.calls.append((size, start, end))
            copied = end
        result.text = "".join([*pieces, text[copied:]])
        return result

    def _replacements(self, text: str, position: int, end: int, depth: int) -> Iterator[tuple[int, int, str]]:
        while match := _COMMAND.search(text, position, end):
            start, position = match.span()
            if self._meaning(match[0], [_Input(text, position)]) is None:
                if (after := self.define(text, start)) is not None:
                    position = after
                    yield start, position, " "
                continue
            inner = self._wrapped(match[0], text, position) if depth < limits.MAX_WRAPPER_NESTING else None
            if inner:
                # The argument stays where it is, so that its sides and signs keep their own places.
                before, (first, last), after_text, position = inner
                yield start, first, before
                yield from self._replacements(text, first, last, depth + 1)
                yield last, position, after_text
            else:
                new, position = self._call(match[0], text, position)
                yield start, position, new

    def _wrapped(self, name: str, text: str, position: int) -> tuple[str, tuple[int, int], str, int] | None:
        """If a call copies a last argument with a sign: the text round it, its extent, and the end."""
        macro = self.table.get(name)
        if macro is None or macro.parameters[-1:] != (MANDATORY,):
            return None
        call = _Input(text, position)
        last = _arguments(macro, [call], name)[-1]
        first, end = call.position - len(last) - 1, call.position
        if text[first - 1 : first] != "{" or not _SIGN.search(last):
            return None
        try:
            expansion, _ = self._call(name, f"{text[position:first]}{HOLE}}}", 0)
        except InvalidModel:  # its body takes more arguments from what follows
            return None
        before, *after = expansion.split(HOLE)
        return (_concatenate([before]), (first, end - 1), " " + after[0], end) if len(after) == 1 else None

    def _meaning(self, name: str, stack: list[_Input]) -> Macro | None:
        """The document's own definition, or else the usual one if the arguments that follow fit it."""
        if name in self.table:
            return self.table[name]
        if conditional := _CONDITIONAL.fullmatch(name):
            return Macro("", (MANDATORY,) * (1 + len(conditional[2])))
        top = _next_input(stack)
        usual = USUAL.get(name + top.text[top.position : top.position + 1]) or USUAL.get(name)
        if usual and usual.parameters:
            ahead = [_Input(top.text, top.position)]
            try:
                _arguments(usual, ahead, name)
            except InvalidModel:
                return None
            if ahead[-1].text.startswith("{", ahead[-1].position):
                return None
        return usual

    def expand_as_text(self, text: str) -> str:
        """Without the spaces that keep the calls in a formula apart, as in the name of a file."""
        result = self.expand(text, 0)
        return "".join(c for at, c in enumerate(result.text) if c != " " or at not in result.starts)

    def _call(self, name: str, text: str, position: int) -> tuple[str, int]:
        """The expansion of one call, and where its arguments end."""
        # As in TeX, a macro at the end of a body takes its arguments from what follows the call.
        stack = [_Input(text, position), _Input(name)]
        output: list[str] = []
        calls = size = 0
        while len(stack) > 1:
            top = stack[-1]
            match = _COMMAND.search(top.text, top.position)
            if match is None:
                output.append(stack.pop().text[top.position :])
                continue
            output.append(top.text[top.position : match.start()])
            top.position = match.end()
            macro = self._meaning(match[0], stack)
            if macro:
                self.used.add(macro)
            if macro is None or macro.final:
                output.append(macro.body if macro else match[0])
                continue
            arguments = _arguments(macro, stack, match[0])
            longest = max(map(len, arguments), default=0)
            growth = len(macro.body) + macro.body.count("#") * longest
            size += growth
            calls += 1
            self._allowance -= _COST_OF_A_CALL + growth
            if calls > limits.MAX_CALL_EXPANSIONS or size > limits.MAX_CALL_CHARACTERS or self._allowance < 0:
                raise TooLarge(f"the macro {name} never ends or grows too large; check its definition")
            stack.append(_Input(_branch(match[0], arguments) + _fill(macro.body, arguments)))
        expansion = _concatenate(output)
        # A command just before the call must not run into the expansion either.
        return " " * expansion[:1].isalpha() + expansion, stack[0].position


def _next_input(stack: list[_Input]) -> _Input:
    """The one from which the next character comes."""
    while len(stack) > 1 and stack[-1].position == len(stack[-1].text):
        stack.pop()
    return stack[-1]


def _arguments(macro: Macro, stack: list[_Input], name: str) -> list[str]:
    arguments = []
    for parameter in macro.parameters:
        while len(stack) > 1 and not TOKEN.match(stack[-1].text, stack[-1].position):
            stack.pop()
        top = stack[-1]
        found = argument_at(top.text, top.position, parameter.opener)
        if found is not None:
            argument, top.position = found
        elif parameter.default is not None:
            argument = parameter.default
        else:
            raise InvalidModel(f"the macro {name} lacks an argument, or nests too deeply; check its braces")
        arguments.append(argument)
    top = _next_input(stack)
    if not arguments and top.text.startswith("{}", top.position):
        top.position += 2  # it only ends the name
    return arguments


def _branch(name: str, arguments: list[str]) -> str:
    """What a conditional such as \\IfNoValueTF gives. Any other macro gives nothing."""
    conditional = _CONDITIONAL.fullmatch(name)
    if conditional is None or len(arguments) != 1 + len(conditional[2]):
        return ""
    test, *branches = arguments
    holds = {
        "Boolean": test.strip() == r"\BooleanTrue",
        "NoValue": test == NO_VALUE,
        "Value": test != NO_VALUE,
    }
    return dict(zip(conditional[2], branches, strict=True)).get("T" if holds[conditional[1]] else "F", "")


def _fill(body: str, arguments: list[str]) -> str:
    values = {str(number): each for number, each in enumerate(arguments, 1)} | {"#": "#"}
    pieces = _PARAMETER.split(body)
    pieces[1::2] = [values.get(each, "") for each in pieces[1::2]]
    return _concatenate(pieces)


def _concatenate(pieces: list[str]) -> str:
    """Join pieces without running a command's name into the letters after it."""
    result = [each for each in pieces if each]
    for index, following in enumerate([*result[1:], "a"][: len(result)]):
        if following[0].isalpha() and _ENDS_IN_COMMAND.search(result[index]):
            result[index] += " "
    return "".join(result)
