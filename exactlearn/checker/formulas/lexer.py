"""Cleaned text to tokens. This settles what a bar, a comma or a run of letters is, from where it stands."""

import re

from .notations import ABS, FONT_OF, GREEK, INTERSECTION, NORM, ROOT, SPELLINGS, TEXTS, UNION
from .pieces import Bar, Operator, bracket
from .readings import choice
from .scanner import NO_DIFFERENTIAL, OPERAND_ENDS, Token, numeral
from .shapes import Function, NamedConstant, Notation, Query, Syntax
from .superscripts import label
from .tree import Listing, Name, Numeral, Repeating, Tree, Unreadable, stem_of
from .words import WordScanner, unread

MAX_BARS = 200
MAX_LARGE_OPERATORS = 200  # the reach of each is sought among all that follows it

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
_ENVIRONMENT = re.compile(r"\s*\{(?:[pbv]?(?:small)?matrix|array|d?cases)\*?\}")
_BRACKET_OR_BAR = re.compile(r"\\\||\\mid\b|[()\[\]{}|]")
_MARK = re.compile(r"\s*(?:\{\s*(?:([-+])|\*|\\ast|\\star)\s*\}|\\star|(\+(?!\d)|-(?![\w.(\\{])|-(?=_)))")
_LARGE_OPERATOR = re.compile(r"sum|prod|lim|c[au]p|(?:min|max|sup|inf|E)\W{0,2}_")
_LABEL = re.compile(r"\s*\{\s*([A-Za-z0-9]+)\s*\}")
_RELATION_AHEAD = re.compile(r"(?:[^{}=<>\\]|\{[^{}]*\}|\\(?!in|notin|[lgn]eq?(?![a-z])))*+[=<>\\]")
_OPEN_ENDED = re.compile(r"\s*-[\w.]+[A-Za-z]")
_ITEM_ENDS = (")", "]", "}", ",", ";", "|", r"\mid", r"\rangle")
_IN_SCRIPTS = {r"\perp": "perp", r"\bot": "perp", r"\star": "*", ".": "·"}
_LEAVING_OUT = ("set difference", "not")  # in a subscript, they mean what x_{-i} does
_WITH_PARAMETERS = ("p", "q", "f", "P", "Pr", "E", "Var")
_LARGE = {"_OR": UNION, "_AND": INTERSECTION}


class Lexer(WordScanner):
    def run(self) -> list[Token]:
        if self.text.count("|") > MAX_BARS:
            raise Unreadable(f"it has more than {MAX_BARS} bars")
        if len(self.text) > 1000 and len(_LARGE_OPERATOR.findall(self.text)) > MAX_LARGE_OPERATORS:
            raise Unreadable(f"it has more than {MAX_LARGE_OPERATORS} sums, products or the like")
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
            raise Unreadable(NO_DIFFERENTIAL if unfinished else "a bracket is not closed")
        return self.tokens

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
        fills_bracket = (
            before.endswith(("(", "["))
            and after[:1] in (")", "]")
            and (after[1:2] != "^" or re.match(r".\^\W*(?:top|T)", after))
        )
        fills_side = not (before + after).strip() and len(items[-1]) == 1
        if is_bare and is_decimal and (fills_bracket or fills_side) and not re.match("0.", items[1]):
            return choice("pair", tree, Listing(tuple(map(Numeral, items))))
        return tree

    def _sign(self, sign: str, start: int) -> None:
        row = SPELLINGS.get(sign)
        if row is None:
            self._other_sign(sign, start)
        elif row.terminal in ("TIMES", "SIGN") and (mark := self._mark(sign)):
            self._operand("ATOM", Name(mark))
        elif row.terminal in _LARGE and self._next() in ("_", "^"):
            self._notation(_LARGE[row.terminal])
        elif self.levels[-1].is_subscript and self._previous()[0] == "OPEN" and row.name in _LEAVING_OUT:
            self._emit("SIGN", SPELLINGS["-"])
        elif self.levels[-1].is_subscript and self._previous()[0] == "OPEN" and row.name in ("<", "<=", ">"):
            self._emit("ATOM", Name("·"))  # x_{<t} is x at the indices below t
            self._notation(row)
        elif row.name == "semicolon" and self._starts_parameters():
            self._emit("_MID")
        elif row.name == "~" and self.levels[-1].is_subscript:
            self._emit("RELATION", row)
        elif row.terminal == "OPEN":
            self._bracket(row, sign, start)
        elif row is ROOT:
            self._operand(*(("BINARY", row, 2) if self._next() == "[" else ("UNARY", row, 1)))
        elif row.terminal == "BINARY" and (found := _TWO_NUMERALS.match(self.text, self.position)):
            self.position = found.end()
            self._operand("ATOM", row.of(numeral(found[1]), numeral(found[2])))
        elif not ((row.terminal == "BINARY" or sign == r"\partial") and self._calculus(start)):
            self._notation(row)

    def _mark(self, sign: str) -> str:
        r"""The name that a sign is where it only holds a place, as in x^*, n_{i+} or f(\cdot)."""
        level = self.levels[-1]
        if level.awaited and sign in ("*", r"\ast"):
            return "*"
        if sign in (r"\cdot", r"\bullet"):
            is_alone = not self._follows_operand() and self._next() in _ITEM_ENDS
            is_product = isinstance(self._previous()[1], Numeral) and self._next().isalnum()
            in_subscript = level.is_subscript and (
                sign == r"\bullet" or not (is_product or self._next().isdigit())
            )
            return "·" if level.awaited or is_alone or in_subscript else ""
        if level.head in ("P", "Pr", "p") and not self._follows_operand() and self._next() in _ITEM_ENDS:
            return sign  # a test's result
        if level.is_subscript and sign in ("+", "*") and not self._next().isdigit():
            stands_first = not self._follows_operand() and self._next()[:1] != "\\"
            return sign if stands_first or self._next() in ("}", ",", sign) else ""
        return ""

    def _starts_parameters(self) -> bool:
        """In p(x; θ), a semicolon means what a bar does."""
        depth = 0
        for terminal, _, _ in reversed(self.tokens):
            depth += (terminal == "CLOSE") - (terminal == "OPEN")
            if depth < 0 or (not depth and terminal == "_MID"):
                break
        return depth < 0 and self.levels[-1].head in _WITH_PARAMETERS and not self._is_bar_ahead()

    def _is_bar_ahead(self) -> bool:
        return bool(self._bars_ahead("|") or self._bars_ahead(r"\mid"))

    def _colon(self) -> None:
        """It brings in a condition; or in a subscript, it makes a range or stands for a whole row."""
        level = self.levels[-1]
        if level.kind == "curly" or (level.is_subscript and _RELATION_AHEAD.match(self.text, self.position)):
            self._emit("_MID")
        elif not level.is_subscript:
            raise unread(":")
        elif self._follows_operand() and self._next() not in _ITEM_ENDS:
            self._emit("RELATION", Syntax(":", ""))
        else:
            self._operand("ATOM", Name(":"))

    def _other_sign(self, sign: str, start: int) -> None:
        if sign in ("^", "_", "**"):
            self._script(sign)
        elif sign in ("|", r"\|"):
            self._bar(ABS if sign == "|" else NORM)
        elif sign == "&":
            self._emit("_CELL" if self.levels[-1].kind.endswith(("matrix", "cases", "array")) else "_AND")
        elif sign[1:] in GREEK:
            self._name(sign[1:])
        elif sign in (":", r"\colon"):
            self._colon()
        elif sign in _IN_SCRIPTS and (self.levels[-1].is_subscript or self._starts_script()):
            self._operand("ATOM", Name(_IN_SCRIPTS[sign]))
        elif sign[0] == "\\" and isinstance(row := SPELLINGS.get(sign[1:]), (Function, Query)):
            self._notation(row)
        elif sign in (r"\begin", r"\end") and (found := _ENVIRONMENT.match(self.text, self.position)):
            self.position = found.end()
            kind = found[0].strip().strip("{}*d").replace("small", "")
            if sign == r"\begin":
                self._open("BEGIN", kind, kind, kind == "cases")
            else:
                self._close("END", "", kind)
        elif sign[0] == "\\" and sign[1:] in FONT_OF:
            self._in_font(sign[1:], sign[1:] in TEXTS.split("|"))
        elif sign == r"\begin":
            raise Unreadable("it holds an environment that is neither a matrix nor a list of cases")
        else:
            self._undefined(sign)

    def _starts_script(self) -> bool:
        return any(
            terminal in ("_SUP", "_SUB") for terminal, _, _ in self.tokens[-1 - (self._next() == "}") :][:1]
        )

    def _script(self, sign: str) -> None:
        self.levels[-1].awaited += sign != "**"
        self._emit({"^": "_SUP", "_": "_SUB", "**": "_RAISE"}[sign])
        if mark := _MARK.match(self.text, self.position):
            self.position = mark.end()
            self._operand("ATOM", Name(mark[1] or mark[2] or "*"))
        elif sign == "_" and (found := _LABEL.match(self.text, self.position)):
            if found[1] not in GREEK and not isinstance(SPELLINGS.get(found[1]), NamedConstant):
                self.position = found.end()
                self._operand("ATOM", label(found[1]))
        elif sign == "^" and _OPEN_ENDED.match(self.text, self.position):
            raise Unreadable("it is not clear where an exponent without braces ends")

    def _bracket(self, row: Notation, sign: str, start: int) -> None:
        if row.closes(sign):
            self._closing(row)
        elif found := _BRACKETED_NUMERAL.match(self.text, start):
            # The commonest bracket by far, and several times quicker as one token.
            self.position = found.end()
            self._operand("ATOM", bracket(row, numeral(found[0][1:-1]), row))
        elif sign == "{" and self._next() == "}" and not self.levels[-1].awaited:
            self.position = self.text.index("}", start) + 1
        elif row.name == "group":
            self._open("OPEN", row, row.name, self._previous()[0] == "_SUB")
        else:
            (terminal, value, _), head = self._previous(), self._head()
            is_set = row.name == "curly" or (terminal == "RELATION" and value.name in ("in", "notin"))
            self._open("OPEN", row, row.name, is_set or bool(head) or sign == r"\langle", head)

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
        follows_operand = terminal in OPERAND_ENDS
        if terminal == "ATOM" and (isinstance(value, Operator) or (inside == kind and stem_of(value) == "E")):
            follows_operand = False
        is_double = kind == "abs" and self.text.startswith("|", self.position)
        head = self.levels[-1].head
        if follows_operand and head and (kind == "norm" or is_double) and self._is_last_bar(kind):
            self.position += is_double
            self._emit("_MID" if head in ("P", "p", "E") else "_COMMA")  # as in KL(P || Q)
        elif follows_operand and (inside == kind or (kind == "abs" and self._next() in ("_", "^"))):
            self._closing(row)
        elif follows_operand and kind == "abs" and inside != "top" and self._bars_ahead("|") % 2 == 0:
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

    def _is_last_bar(self, kind: str) -> bool:
        return self._bars_ahead(r"\|") == 0 if kind == "norm" else self._bars_ahead("|") == 1

    def _bars_ahead(self, bar: str) -> int:
        depth = count = 0
        for mark in _BRACKET_OR_BAR.findall(self.text, self.position):
            depth += (mark in "([{") - (mark in ")]}")
            if depth < 0:
                break
            count += depth == 0 and mark == bar
        return count
