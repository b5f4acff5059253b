"""The macros that a document defines, and their expansion in formulas."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field

from exactlearn.errors import InvalidModel, TooLarge

from . import limits

DEFINERS = (
    "newcommand|renewcommand|providecommand|DeclareRobustCommand|DeclareMathOperator"
    "|DeclarePairedDelimiter|[gex]?def|let"
)
_DEFINITION = re.compile(rf"\\({DEFINERS})(?![A-Za-z])\*?")
_COMMAND = re.compile(r"\\(?:[A-Za-z]+|.)", re.DOTALL)
_TOKEN = re.compile(r"\s*+(\\[A-Za-z@]+|\\.|.)", re.DOTALL)
_GROUPING = re.compile(r"\\.|[{}\]]", re.DOTALL)
_PARAMETER = re.compile(r"#([1-9#])")
_LET = re.compile(r"\s*+(\\[A-Za-z@]+)\s*+=?\s*+(\\[A-Za-z@]+|\\.|.)")
_DEF = re.compile(r"\s*+(\\[A-Za-z@]+|\\.)([^{}]{0,80})(?=\{)")
_ENDS_IN_COMMAND = re.compile(r"\\[A-Za-z]+\Z")


@dataclass(frozen=True, slots=True)
class Macro:
    body: str
    arguments: int = 0
    default: str | None = None  # of the first argument, which is then optional
    starred: bool = False  # whether a star may follow the name
    final: bool = False  # the body is LaTeX's own command, whatever its name comes to mean later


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


def argument_at(text: str, position: int, optional: bool = False) -> tuple[str, int] | None:
    """The group or the single token at a position, and its end."""
    token = _TOKEN.match(text, position)
    if token is None or token[1] == "}" or (optional and token[1] != "["):
        return None
    if not optional and token[1] != "{":
        return token[1], token.end()
    depth = 0
    for match in _GROUPING.finditer(text, token.end(), token.end() + limits.MAX_CALL_CHARACTERS):
        if depth == 0 and match[0] == ("]" if optional else "}"):
            return text[token.end() : match.start()], match.end()
        depth += (match[0] == "{") - (match[0] == "}")
        if depth > limits.MAX_ARGUMENT_NESTING:
            break
    return None


def _signature(text: str) -> tuple[str, list[str], int] | None:
    """The name and the options at the start of a LaTeX definition, and where they end."""
    name = argument_at(text, 0)
    if name is None or not _COMMAND.match(name[0].strip()):
        return None
    options: list[str] = []
    end = name[1]
    while len(options) < 2 and (option := argument_at(text, end, optional=True)):
        options.append(option[0])
        end = option[1]
    return name[0].strip(), options, end


class Macros:
    def __init__(self) -> None:
        self.table: dict[str, Macro] = {}
        self.used: set[Macro] = set()
        self._allowance = limits.EXPANSION_ALLOWANCE

    def define(self, text: str, position: int) -> int | None:
        """Take in the definition at a position. Gives its end, or None if there is none to read."""
        head = _DEFINITION.match(text, position)
        if head is None:
            return None
        rest = text[head.end() : head.end() + limits.MAX_DEFINITION_CHARACTERS]
        if head[1] == "let":
            length = self._let(rest)
        elif head[1].endswith("def"):
            length = self._def(rest)
        else:
            length = self._command(head[1], rest)
        return None if length is None else head.end() + length

    def _let(self, text: str) -> int | None:
        match = _LET.match(text)
        if match is None:
            return None
        if match[2] in (r"\relax", r"\undefined"):
            self.table.pop(match[1], None)
        else:
            self.table[match[1]] = self.table.get(match[2], Macro(match[2], final=True))
        return match.end()

    def _def(self, text: str) -> int | None:
        match = _DEF.match(text)
        body = argument_at(text, match.end()) if match else None
        if match is None or body is None:
            return None
        parameters = match[2].strip()
        if "#1#2#3#4#5#6#7#8#9".startswith(parameters):
            self.table[match[1]] = Macro(body[0], len(parameters) // 2)
        else:
            # Delimited parameters are not followed, so a side that uses them must stay unreadable.
            self.table[match[1]] = Macro(r"\unknownmacro", final=True)
        return body[1]

    def _command(self, definer: str, text: str) -> int | None:
        signature = _signature(text)
        body = argument_at(text, signature[2]) if signature else None
        if signature is None or body is None:
            return None
        name, options, _ = signature
        if definer == "DeclareMathOperator":
            self.table[name] = Macro(rf"\operatorname{{{body[0]}}}")
        elif definer == "DeclarePairedDelimiter":
            closer = argument_at(text, body[1])
            if closer is None:
                return None
            self.table[name] = Macro(rf"\left{body[0]} #2 \right{closer[0]}", 2, "", starred=True)
            return closer[1]
        elif definer != "providecommand" or name not in self.table:
            count = options[0].strip() if options else "0"
            if not re.fullmatch("[0-9]", count):
                return None
            self.table[name] = Macro(body[0], int(count), options[1] if len(options) > 1 else None)
        return body[1]

    def expand(self, text: str, offset: int) -> Expanded:
        """Expand a formula, taking in its own definitions. Refuses a call that is broken or too large."""
        result = Expanded(text, offset)
        if not self.table and not _DEFINITION.search(text):
            return result
        self._allowance += limits.EXPANSION_PER_CHARACTER * len(text)
        pieces: list[str] = []
        position = copied = size = 0
        while match := _COMMAND.search(text, position):
            start, position = match.span()
            if match[0] in self.table:
                new, position = self._call(match[0], text, position)
            elif (end := self.define(text, start)) is not None:
                new, position = " ", end
            else:
                continue
            pieces += [text[copied:start], new]
            size += start - copied
            result.starts.append(size)
            size += len(new)
            result.calls.append((size, start, position))
            copied = position
        result.text = "".join([*pieces, text[copied:]])
        return result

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
            macro = self.table.get(match[0])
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
            stack.append(_Input(_fill(macro.body, arguments)))
        expansion = _concatenate(output)
        # A command just before the call must not run into the expansion either.
        return " " * expansion[:1].isalpha() + expansion, stack[0].position


# Counted in characters, so that endless macros with short bodies use up the allowance too.
_COST_OF_A_CALL = 20


@dataclass(slots=True)
class _Input:
    text: str
    position: int = 0


def _arguments(macro: Macro, stack: list[_Input], name: str) -> list[str]:
    arguments = []
    for index in range(macro.arguments):
        while len(stack) > 1 and not _TOKEN.match(stack[-1].text, stack[-1].position):
            stack.pop()
        top = stack[-1]
        if index == 0 and macro.starred and top.text.startswith("*", top.position):
            top.position += 1
        default = macro.default if index == 0 else None
        found = argument_at(top.text, top.position, optional=default is not None)
        if found is not None:
            argument, top.position = found
        elif default is not None:
            argument = default
        else:
            raise InvalidModel(f"the macro {name} lacks an argument, or nests too deeply; check its braces")
        arguments.append(argument)
    return arguments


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
