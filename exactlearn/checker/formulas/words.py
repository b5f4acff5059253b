"""The part of the lexer that reads letters: words, fonts, undefined commands and differentials."""

import re
from functools import lru_cache, partial

from . import derivatives
from .normalization import INSIDE
from .notations import FONT_OF, GREEK, INFINITY, NABLA, PARTIAL, SPELLINGS
from .pieces import DerivativeSign, Otherwise, Spelled, Upright
from .scanner import Scanner, numeral
from .shapes import Accent, Function, LargeOperator, LetterFunction, Notation, Query, Syntax, Unread
from .tree import Call, Differentiation, Name, Numeral, Tree, Unreadable

_ACCENTED = r"\\(?:hat|bar|tilde)\b\s*(?:\{[^{}]*\}|\\[A-Za-z]+|\w)"
_ARGUMENT = re.compile(rf"\*?\s*(?:\{{({INSIDE})\}}|({_ACCENTED}|\\[A-Za-z]+|[A-Za-z0-9]))?")
_GROUPS = re.compile(rf"\{{(?!\}})\s*({INSIDE})\}}(\{{(?!\}}))?")
_LETTER = r"\\?[A-Za-z]+|\d"
_TEXT_SIZE = re.compile(r"\\(?:small|footnotesize|scriptsize|tiny|large)\b")
_BOLD_WORD = re.compile(r"[a-z]{3}|^[A-Z][a-z]{2}|[^A-Za-z]")
# Standard commands that neither table of latex2mathml lists.
_STANDARD = r"\\(?:arg|cancelto|intertext|ref|eqref|multicolumn|newline|vspace|colon|frown|text[a-z]+)"
_RUN_TOGETHER = re.compile(r"(ln|log|sin|cos|tan)[a-z]")
COMPOUND = "compound differential"  # such as dF(x), which is read only if an integral has no other
_BRACKETS = ("(", "[", r"\{")


def unread(sign: str) -> Unreadable:
    return Unreadable(f"{sign} is not read" if sign[1:] else f"unexpected {sign}")


def _stands_alone(word: str, following: str) -> bool:
    """Whether plain letters are this spelling even with no bracket after them."""
    row = SPELLINGS[word]
    if isinstance(row, Query):
        return len(word) > 2 or following == "_"
    return not isinstance(row, Function) or row.bare


@lru_cache(maxsize=1024)
def _is_standard(command: str) -> bool:
    from latex2mathml import commands, symbols_parser  # slow to load

    groups = (each for each in vars(commands).values() if isinstance(each, (tuple, dict)))
    is_listed = command in vars(commands).values() or any(command in group for group in groups)
    return bool(is_listed or symbols_parser.convert_symbol(command) or re.fullmatch(_STANDARD, command))


def _call(name: Name, *arguments: Tree) -> Tree:
    return Call(name, arguments)


class WordScanner(Scanner):
    def _letters(self, run: str, start: int) -> None:
        level = self.levels[-1]
        if run[0] == "d" and not level.awaited and run not in SPELLINGS and self._calculus(start):
            return
        whole = start == 0 or not self.text[start - 1].isalpha()
        if (
            whole
            and len(run) > 1
            and level.font != "bold"
            and not (level.awaited and self._previous()[0] != "UNARY")
        ):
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
        self._name(run[0])

    def _word(self, word: str, is_one_word: bool, font: str = "") -> bool:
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
            self._name(word, font)
        elif word == "KL" and is_called:
            self._name(word)
        else:
            return False
        return True

    def _in_font(self, command: str, is_text: bool) -> None:
        found, font = _ARGUMENT.match(self.text, self.position), FONT_OF[command]
        assert found is not None
        word = " ".join(_TEXT_SIZE.sub("", found[1] or found[2] or "").split())
        is_letter = word[:1] == "\\" and (word[1:] in GREEK or word == r"\ell")
        is_digits = re.fullmatch(r"[0-9]+(\.[0-9]+)?", word)
        is_formula = not is_text or re.fullmatch(r"\d+(,\d+)+(\.\d+)?", word)
        if is_formula and not (is_letter or is_digits or (word.isalpha() and word.isascii())):
            if found[1]:
                self.position = found.start(1)
                self._open("OPEN", SPELLINGS["{"], "group")
                self.levels[-1].font = font if font != "upright" else ""
            elif font == "bold" and re.fullmatch(_ACCENTED, word):
                self.position = found.end()
                self._operand("ATOM", self.read(rf"\mathbf{{{word}}}"))
            return
        self.position, self.piece = found.end(), rf"\{command}{found[0]}"
        is_event_in_words = self.levels[-1].head and re.search("[A-Za-z]{2}", word)
        if is_letter or (word in ("0", "1") and font in ("bold", "blackboard")):
            self._name(word.lstrip("\\"), font)
        elif is_digits:
            self._operand("ATOM", numeral(word))
        elif not (re.fullmatch(r"(?:[^\W\d]|\\?# ?[a-z])[\w .'-]*", word) or is_event_in_words):
            raise Unreadable(f"the text {self.piece} is not a name")
        elif (word == "E" and font not in ("script", "")) or (
            word in "PV" and font in ("upright", "blackboard")
        ):
            self._operand("ATOM", Upright(word, font))
        elif font == "bold" and command != "vec" and not (_BOLD_WORD.search(word) or word in SPELLINGS):
            self._bold_letters(word)
        elif (
            len(word) == 1
            and is_text
            and isinstance(self._previous()[1], Numeral)
            and self._next() not in _BRACKETS
        ):
            raise Unreadable(f'the unit "{word}" stands inside it')
        else:
            self._word(word, is_one_word=True, font=font)

    def _bold_letters(self, letters: str) -> None:
        if len(letters) > 1 and self.levels[-1].awaited:
            self._operand("ATOM", self.read(self.piece))
        else:
            for letter in letters:
                self._name(letter, "bold")

    def _undefined(self, command: str) -> None:
        r"""A macro whose definition was not found. With one letter, as in \vect{x}, it is still a name."""
        if not command[1:].isalpha() or _is_standard(command):
            raise unread(command)
        found = _GROUPS.match(self.text, self.position)
        if found is None:
            self._name(command[1:], "unknown")
        elif not found[2] and re.fullmatch(_LETTER, found[1].strip()):
            self.position = found.end()
            self._name(f"{command[1:]}{{{found[1].strip()}}}", "unknown")
        else:
            call = partial(_call, Name(command[1:], font="unknown"))
            self._notation(Syntax(command, "", call, terminal="BINARY" if found[2] else "UNARY"))

    def _calculus(self, start: int) -> bool:
        """Reads a differential, or a derivative in Leibniz's notation, if one starts here."""
        if derivative := derivatives.leibniz(self.text, start, self.read):
            tree, self.position = derivative
            self._operand("ATOM", tree)
            return True
        is_open = self.levels[-1].kind == "integral"
        if not (is_open or self._previous()[0] == "DIFFERENTIAL"):
            return False
        found = derivatives.DIFFERENTIAL.match(self.text, start)
        variable = found and self.read(found[1])
        if not isinstance(variable, Name) and COMPOUND in self.others:
            found = derivatives.COMPOUND_DIFFERENTIAL.match(self.text, start)
            variable = found and derivatives.differential_of(self.read(found[1]))
        if found is None or not isinstance(variable, (Name, Differentiation)):
            return False
        if is_open:
            self._close("DIFFERENTIAL", [variable], "integral")
        else:  # one sign for several variables
            self._previous()[1].append(variable)
        self.position = found.end()
        if SPELLINGS.get(self._next()) is SPELLINGS[r"\dots"]:
            raise Unreadable("dots stand among the differentials of an integral")
        return True

    def _notation(self, row: Notation) -> None:
        if row.terminal in ("UNARY", "BINARY"):
            self._operand(row.terminal, row, 1 if row.terminal == "UNARY" else 2)
        elif row.terminal == "INTEGRAL":
            self._open(row.terminal, row, row.name)
        elif row.terminal != "ATOM":
            self._emit(row.terminal, row)
        elif isinstance(row, Unread):
            raise unread(self.piece)
        elif row is NABLA or row is PARTIAL:
            self._operand("ATOM", DerivativeSign(row.words[0], (), row is NABLA))
        elif isinstance(row, (Function, LargeOperator, Query)):
            self._operator(row)
        else:
            self._operand("ATOM", row.of())

    def _operator(self, row: Notation) -> None:
        r"""In x_{\max} and \widehat{Var}, its word is a name. Braces round it alone change nothing."""
        is_alone = self._previous()[:2] == ("OPEN", SPELLINGS["{"]) and self._next() == "}"
        terminal, value, _ = self.tokens[-1 - is_alone] if len(self.tokens) > is_alone else ("", "", "")
        if terminal == "_SUB" or isinstance(value, Accent) or (terminal == "_SUP" and is_alone):
            word = re.findall("[A-Za-z]+", self.piece)[-1]
            return self._name(word if word in row.words else row.name, "upright")
        if is_alone and terminal not in ("UNARY", "BINARY"):
            self.position = self.text.index("}", self.position) + 1
            del self.tokens[-1], self.levels[-1]
        return self._operand("ATOM", Spelled(row.name, row))
