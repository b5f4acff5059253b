"""Cleaned text to tokens. This settles what a bar, a comma or a run of letters is, from where it stands."""

import re
from dataclasses import dataclass
from typing import Any

from .notations import ABS, FONTS, GREEK, INFINITY, NORM, PRIME, ROOT, SPELLINGS, TEXTS
from .pieces import Bar, DerivativeSign, Operator, Otherwise, Spelled, Upright, bracket
from .readings import choice
from .shapes import Function, LargeOperator, LetterFunction, Notation, Query, Unread
from .tree import Listing, Name, Numeral, Repeating, Tree, Unreadable, stem_of

Token = tuple[str, Any, str]  # the terminal, its tree or row, and the text for messages

MAX_BARS = 200
MAX_NESTING = 30

_NEXT = re.compile(r"\s*(\\[A-Za-z]+|\\.|.?)")
_WITH_COMMAS = re.compile(r"[0-9]+(?:(?:,|\{,\})[0-9]+)+(?:\.[0-9]+)?|[0-9]{1,3}(?:\.[0-9]{3}){2,}(?![0-9])")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_PERIOD = re.compile(
    r"(\.|,|\{,\})?(?:\\(?:overline|bar)\s*(?:\{\s*([0-9]+)\s*\}|([0-9]))|\\dot\s*\{?([0-9])(?:(?<=\{.)\})?"
    r"|\(((?<=[.,}]\()[0-9]+|0[0-9]+)\))"
)
_EXPONENT = re.compile(r"[eE][-+]?[0-9]+(?![0-9.^])")
_PIECE = re.compile(
    r"\s*(?:(?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+)|(?P<letters>[A-Za-z]+)|"
    r"(?P<sign>\\left\.|\\[A-Za-z]+|\\.|\*\*|!!|=/=|[<>=!]=|\S))"
)
_BRACKETED_NUMERAL = re.compile(r"\{[0-9]+\}|\([0-9]+(?:\.[0-9]+)?\)")
_TWO_NUMERALS = re.compile(r"\{([0-9]+)\}\{([0-9]+)\}")
_WORD = re.compile(rf"\\(?:({TEXTS})|{FONTS})\*?\s*(?:\{{([^{{}}\\]*)\}}|([A-Za-z]))?")
_VARIABLE = r"(?:\\([a-z]+)|([A-Za-z]))"
_DIFFERENTIAL = re.compile(rf"d\s*{_VARIABLE}(?:_\{{?([0-9])(?:(?<=\{{.)\}})?)?(?![(^_])")
_D = r"\s*(?:d|\\partial)\s*"
_ORDER = r"(?:\^\{?([1-9])(?:(?<=\{.)\})?\s*)?"
_DERIVATIVE = re.compile(
    rf"\\[dt]?frac\s*\{{{_D}{_ORDER}\}}\s*\{{{_D}{_VARIABLE}\s*{_ORDER}\}}|d{_ORDER}/d{_VARIABLE}{_ORDER}"
)
_LEIBNIZ = re.compile(
    r"\\[dt]?frac\s*\{\s*d(?![-+}_])[^/]*?\}\s*\{\s*d\s*[A-Za-z\\]|d[A-Za-z](?:\(\w\))?\s*/\s*d[A-Za-z]"
)
_ENVIRONMENT = re.compile(r"\s*\{(?:[pbv]?(?:small)?matrix|array|d?cases)\*?\}")
_BRACKET_OR_BAR = re.compile(r"\\\||[()\[\]{}|]")
_RUN_TOGETHER = re.compile(r"(ln|log|sin|cos|tan)[a-z]")
_MARK = re.compile(r"\s*(?:\{\s*(?:([-+])|\*|\\ast|\\star)\s*\}|\\star|([-+])(?=\s*\}))")
_OPEN_ENDED = re.compile(r"\s*-[\w.]+[A-Za-z]")
_BRACKETS = ("(", "[", r"\{")
_OPERAND_ENDS = ("ATOM", "CLOSE", "POSTFIX", "DIFFERENTIAL", "END")


def numeral(digits: str) -> Tree:
    if digits == "." or (digits[0] == "0" and digits[1:2].isdigit()):
        raise Unreadable(f"{digits} is not a whole numeral")
    return Numeral(digits)


def _unknown(sign: str) -> Unreadable:
    return Unreadable(f"unknown command {sign}" if sign[1:] else f"unexpected {sign}")


def _stands_alone(word: str, following: str) -> bool:
    """Whether plain letters are this spelling even with no bracket after them."""
    row = SPELLINGS[word]
    if isinstance(row, Query):
        return len(word) > 2 or following == "_"
    return not isinstance(row, Function) or row.bare


@dataclass(slots=True)
class _Level:
    """An open bracket."""

    kind: str
    separates: bool = False  # whether a comma between digits separates two items
    awaited: int = 0  # how many arguments TeX still takes here, each a group or one character


class Lexer:
    """`others` names the notations to be read in their second way; `met` collects those that occur."""

    def __init__(self, text: str, others: frozenset[str]) -> None:
        self.text, self.others = text, others
        self.met: set[str] = set()
        self.tokens: list[Token] = []
        self.levels = [_Level("top")]
        self.position = 0
        self.piece = ""

    def run(self) -> list[Token]:
        if self.text.count("|") > MAX_BARS:
            raise Unreadable(f"it has more than {MAX_BARS} bars")
        while found := _PIECE.match(self.text, self.position):
            kind = found.lastgroup or ""
            self.piece, self.position = found[kind], found.end()
            if kind == "sign":
                self._sign(self.piece, found.start(kind))
            elif kind == "number":
                self._number(self.piece, found.start(kind))
            else:
                self._letters(self.piece, found.start(kind))
        if len(self.levels) > 1:
            unfinished = self.levels[-1].kind == "integral"
            raise Unreadable(
                "an integral has no plain differential" if unfinished else "a bracket is not closed"
            )
        return self.tokens

    def _emit(self, terminal: str, value: Any = "") -> None:
        self.tokens.append((terminal, value, self.piece))

    def _operand(self, terminal: str, value: Any, arguments: int = 0) -> None:
        level = self.levels[-1]
        level.awaited = max(level.awaited - 1, 0) + arguments
        self.tokens.append((terminal, value, self.piece))

    def _open(self, terminal: str, value: Any, kind: str, separates: bool = False) -> None:
        self._operand(terminal, value)
        self.levels.append(_Level(kind, separates))
        if len(self.levels) > MAX_NESTING:
            raise Unreadable(f"its brackets are more than {MAX_NESTING} deep")

    def _close(self, terminal: str, value: Any, *openers: str) -> None:
        kind = self.levels.pop().kind
        if kind not in openers:
            raise Unreadable(
                "an integral has no plain differential"
                if kind == "integral"
                else f"nothing opens {self.piece}"
            )
        self._emit(terminal, value)

    def _next(self) -> str:
        found = _NEXT.match(self.text, self.position)
        return found[1] if found else ""

    def _previous(self) -> Token:
        return self.tokens[-1] if self.tokens else ("", "", "")

    def _takes_other(self, notation: str) -> bool:
        self.met.add(notation)
        return notation in self.others

    def _number(self, digits: str, start: int) -> None:
        level = self.levels[-1]
        if level.awaited:
            in_fraction = self._previous()[0] not in ("_SUP", "_SUB", "UNARY", "SIGN")
            if len(digits) > 1 and (in_fraction or self._takes_other("script")):
                digits, self.position = digits[0], start + 1
            return self._operand("ATOM", numeral(digits))
        if self.text[self.position : self.position + 1] not in ",{.eE\\(" or self.position == len(self.text):
            return self._emit("ATOM", numeral(digits))
        if tree := self._with_commas(start):
            if not isinstance(tree, Numeral):
                return self._emit("ATOM", tree)
            digits = tree.text
        period = _PERIOD.match(self.text, self.position)
        if period and bool(period[1]) != ("." in digits) and not (period[1] == "," and level.separates):
            self.position = period.end()
            return self._emit("ATOM", Repeating(digits, next(filter(None, period.groups()[1:]))))
        if exponent := _EXPONENT.match(self.text, self.position):
            may_be_euler = digits != "1" and digits.isdigit() and re.fullmatch("e[-+][1-9]", exponent[0])
            if not (may_be_euler and self._takes_other("e")):
                digits, self.position = digits + exponent[0].lower(), exponent.end()
        return self._emit("ATOM", numeral(digits))

    def _with_commas(self, start: int) -> Tree | None:
        """The number that starts here, if its commas are part of it."""
        found = _WITH_COMMAS.match(self.text, start)
        if found is None:
            return None
        written, before, after = found[0].replace("{,}", ","), self.text[:start], self.text[found.end() :]
        is_bare = "," in found[0] and "{" not in found[0] and ";" not in self.text
        if is_bare and (self.levels[-1].separates or before.endswith(",") or after.startswith(",")):
            return None
        is_decimal = written.count(",") == 1 and "." not in written
        options = [Numeral(written.replace(",", ""))] if _THOUSANDS.fullmatch(written) else []
        options += [Numeral(written.replace(",", "."))] if is_decimal else []
        options += [] if "," in written else [Numeral(written.replace(".", ""))]
        if not options:
            return None
        self.position = found.end()
        tree = choice("comma", *options)
        items = written.split(",")
        fills_bracket = before.endswith(("(", "[")) and after[:1] in (")", "]") and after[1:2] != "^"
        fills_side = not (before + after).strip() and len(items[-1]) == 1
        if is_bare and is_decimal and (fills_bracket or fills_side) and not re.match("0.", items[1]):
            return choice("pair", tree, Listing(tuple(map(Numeral, items))))
        return tree

    def _letters(self, run: str, start: int) -> None:
        level = self.levels[-1]
        if run[0] == "d" and not level.awaited and run not in SPELLINGS and self._calculus(start):
            return
        whole = start == 0 or not self.text[start - 1].isalpha()
        if whole and len(run) > 1 and not (level.awaited and self._previous()[0] != "UNARY"):
            if run == "log" and (base := re.match(r"(2|10)\(", self.text[self.position : self.position + 3])):
                self.position += len(base[1])
                self._notation(SPELLINGS["log"])
                self._emit("_SUB")
                self._emit("ATOM", Numeral(base[1]))
                return
            if glued := _RUN_TOGETHER.fullmatch(run) if run not in SPELLINGS else None:
                run, self.position = glued[1], start + len(glued[1])
            if self._word(run, is_one_word=False):
                return
        self.position = start + 1
        self._operand("ATOM", Name(run[0]))

    def _word(self, word: str, is_one_word: bool) -> bool:
        """Reads letters as one word if they are known as one, or are set or used as one."""
        row, following = SPELLINGS.get(word), self._next()
        is_called = following in _BRACKETS
        if word == "inf" and following != "_" and not is_called:
            self._notation(INFINITY)
        elif (
            row
            and not isinstance(row, LetterFunction)
            and (is_one_word or is_called or _stands_alone(word, following))
        ):
            self._notation(row)
        elif word in ("if", "for", "when", "otherwise", "else", "elsewhere"):
            if self.levels[-1].kind != "cases":
                raise Unreadable(f'the word "{word}" stands outside a list of cases')
            if word not in ("if", "for", "when"):
                self._emit("ATOM", Otherwise())
        elif is_one_word or word in GREEK or (len(word) > 2 and (is_called or following == "=")):
            self._operand("ATOM", Name(word))
        else:
            return False
        return True

    def _in_font(self, found: re.Match[str]) -> None:
        word = " ".join((found[2] or found[3] or "").split())
        is_grouped_number = found[2] and re.fullmatch(r"\d+(,\d+)+(\.\d+)?", word)
        if is_grouped_number or (not found[1] and not (word.isalpha() and word.isascii())):
            self.position = found.start(2) - 1 if found[2] else found.end()  # a font alone changes nothing
            return
        self.position, self.piece = found.end(), found[0]
        follows_number = isinstance(self._previous()[1], Numeral)
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", word):
            self._operand("ATOM", numeral(word))
        elif not re.fullmatch(r"[^\W\d][\w .'-]*", word):
            raise Unreadable(f"the text {found[0]} is not a name")
        elif word in ("E", "P", "V") and not re.match(r"\\math(cal|scr|frak|it)", found[0]):
            self._operand("ATOM", Upright(word))
        elif len(word) == 1 and found[1] and follows_number and self._next() not in _BRACKETS:
            raise Unreadable(f'the unit "{word}" stands inside it')
        else:
            self._word(word, is_one_word=True)

    def _calculus(self, start: int) -> bool:
        """Reads a differential or d/dx, if one starts here."""
        if found := _DERIVATIVE.match(self.text, start):
            above, command, letter, below = found.groups()[:4] if found[0][0] == "\\" else found.groups()[4:]
            if above != below:
                raise Unreadable("the orders of a derivative differ")
            self._operand("ATOM", DerivativeSign("d/dx", Name(command or letter), int(above or 1)))
        elif _LEIBNIZ.match(self.text, start):
            raise Unreadable("it is the derivative of a function that is not given")
        elif self.levels[-1].kind == "integral" and (found := _DIFFERENTIAL.match(self.text, start)):
            if found[1] and found[1] not in GREEK:
                return False
            variable = Name(found[1] or found[2], Numeral(found[3]) if found[3] else None)
            self._close("DIFFERENTIAL", variable, "integral")
        if found:
            self.position = found.end()
        return bool(found)

    def _sign(self, sign: str, start: int) -> None:
        row = SPELLINGS.get(sign)
        if row is None:
            self._other_sign(sign, start)
        elif self.levels[-1].awaited and sign in ("*", r"\ast"):
            self._operand("ATOM", Name("*"))
        elif row.terminal == "OPEN":
            self._bracket(row, sign, start)
        elif row is ROOT:
            self._operand(*(("BINARY", row, 2) if self._next() == "[" else ("UNARY", row, 1)))
        elif row.terminal == "BINARY" and (found := _TWO_NUMERALS.match(self.text, self.position)):
            self.position = found.end()
            self._operand("ATOM", row.of(numeral(found[1]), numeral(found[2])))
        elif not (row.terminal == "BINARY" and self._calculus(start)):
            self._notation(row)

    def _notation(self, row: Notation) -> None:
        if row.terminal in ("UNARY", "BINARY"):
            self._operand(row.terminal, row, 1 if row.terminal == "UNARY" else 2)
        elif row.terminal == "INTEGRAL":
            self._open(row.terminal, row, row.name)
        elif row.terminal != "ATOM":
            self._emit(row.terminal, row)
        elif isinstance(row, Unread):
            raise Unreadable(f"{self.piece} {row.reason}") if row.reason else _unknown(self.piece)
        else:
            is_operator = isinstance(row, (Function, LargeOperator, Query))
            self._operand("ATOM", Spelled(row.name, row) if is_operator else row.of())

    def _other_sign(self, sign: str, start: int) -> None:
        if sign in ("^", "_", "**"):
            self._script(sign)
        elif sign in ("|", r"\|"):
            self._bar(ABS if sign == "|" else NORM)
        elif sign == "&":
            self._emit("_CELL" if self.levels[-1].kind.endswith(("matrix", "cases", "array")) else "_AND")
        elif sign[1:] in GREEK:
            self._operand("ATOM", Name(sign[1:]))
        elif sign[0] == "\\" and isinstance(row := SPELLINGS.get(sign[1:]), (Function, Query)):
            self._notation(row)
        elif sign in (r"\begin", r"\end") and (found := _ENVIRONMENT.match(self.text, self.position)):
            self.position = found.end()
            kind = found[0].strip().strip("{}*d").replace("small", "")
            if sign == r"\begin":
                self._open("BEGIN", kind, kind, kind == "cases")
            else:
                self._close("END", "", kind)
        elif re.fullmatch(rf"\\(?:{FONTS}|{TEXTS})", sign) and (found := _WORD.match(self.text, start)):
            self._in_font(found)
        elif sign == r"\begin":
            raise Unreadable("it holds an environment that is neither a matrix nor a list of cases")
        else:
            raise _unknown(sign)

    def _script(self, sign: str) -> None:
        self.levels[-1].awaited += sign != "**"
        self._emit({"^": "_SUP", "_": "_SUB", "**": "_RAISE"}[sign])
        if mark := _MARK.match(self.text, self.position):
            self.position = mark.end()
            self._operand("ATOM", Name(mark[1] or mark[2] or "*"))
        elif sign == "^" and _OPEN_ENDED.match(self.text, self.position):
            raise Unreadable("it is not clear where an exponent without braces ends")

    def _bracket(self, row: Notation, sign: str, start: int) -> None:
        if row.closes(sign):
            self._closing(row)
        elif found := _BRACKETED_NUMERAL.match(self.text, start):
            # The commonest bracket by far, and several times quicker as one token.
            self.position = found.end()
            self._operand("ATOM", bracket(row, numeral(found[0][1:-1]), row))
        else:
            self._open("OPEN", row, row.name, self._opens_list(row.name))

    def _opens_list(self, kind: str) -> bool:
        terminal, value, _ = self._previous()
        if kind in ("group", "curly"):
            return kind == "curly" or terminal == "_SUB"
        return (terminal == "RELATION" and value.name in ("in", "notin")) or self._follows_name()

    def _follows_name(self) -> bool:
        """Whether the last thing read, its scripts apart, is a name or an operator."""
        depth = 0
        for place in range(len(self.tokens) - 1, max(len(self.tokens) - 40, -1), -1):
            terminal, value, _ = self.tokens[place]
            depth += (terminal == "CLOSE") - (terminal == "OPEN")
            if depth < 0 and value.name == "group":
                depth = 0
            elif depth == 0 and terminal not in ("_SUP", "_SUB") and value is not PRIME:
                if place == 0 or self.tokens[place - 1][0] not in ("_SUP", "_SUB"):
                    return terminal == "ATOM" and isinstance(value, (Name, Operator))
            elif depth < 0:
                break
        return False

    def _closing(self, row: Notation) -> None:
        kind, opener = row.name, self.levels[-1].kind
        if kind == "abs" and opener not in ("abs", "blank"):
            self._emit("ATOM", Bar("bar"))
        elif kind in ("round", "square"):
            self._close("CLOSE", row, "round", "square", *(["blank"] if kind == "square" else []))
        else:
            self._close("CLOSE", row, kind, *(["blank"] if kind == "abs" else []))

    def _bar(self, row: Notation) -> None:
        terminal, value, _ = self._previous()
        kind, inside = row.name, self.levels[-1].kind
        follows_operand = terminal in _OPERAND_ENDS
        if terminal == "ATOM" and (isinstance(value, Operator) or (inside == kind and stem_of(value) == "E")):
            follows_operand = False
        if follows_operand and (inside == kind or (kind == "abs" and self._next() in ("_", "^"))):
            self._closing(row)
        elif follows_operand and kind == "abs" and inside != "top" and self._bars_ahead() % 2 == 0:
            self._emit("_MID")
        elif follows_operand and self._next() in ("+", "-") and self._term_has_bars():
            raise Unreadable("it is not clear which bars belong together")  # |2|x|-1|
        else:
            self._open("OPEN", row, kind)

    def _term_has_bars(self) -> bool:
        for terminal, value, _ in reversed(self.tokens[:-1]):
            if terminal in ("SIGN", "TIMES") or (terminal, value) == ("CLOSE", ABS):
                return terminal == "CLOSE"
        return False

    def _bars_ahead(self) -> int:
        depth = count = 0
        for mark in _BRACKET_OR_BAR.findall(self.text, self.position):
            depth += (mark in "([{") - (mark in ")]}")
            if depth < 0:
                break
            count += depth == 0 and mark == "|"
        return count
