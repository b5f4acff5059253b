"""Finds what stands at the top level of a formula: its signs, and whatever may separate statements."""

import re
from itertools import pairwise

from ..formulas.notations import with_role
from . import separators
from .separators import ARROWS, RELATIONS, SIGN, TEXT
from .source import GROUP, blank

# A kind, a start, an end, and for a sign its relation. The kinds are "sign", "row", "cell" (an
# ampersand), "gap", "comma", "stop", "arrow", "words", "note" (\intertext), "skip" and "unclosed".
Break = tuple[str, int, int, str]

_NOISE = re.compile(
    rf"\\(?:(?:label|tag\*?|index|glossary|nomenclature|marginpar|marginnote|todo|footnotetext|[hv]?phantom"
    rf"|vspace\*?|footnote|cline|noalign|IEEEeqnarraymulticol\{{\d\}})\s*{GROUP}"
    r"|(?:ensuremath|xspace|footnotemark|nonumber|notag|displaystyle|textstyle|qedhere|qed"
    r"|allowbreak|displaybreak|hline|IEEEnonumber"
    r"|IEEEyesnumber|checkmark|mathstrut)(?![A-Za-z])"
    rf"|mathrel\{{\\h?phantom{GROUP}\}}|(?:text)?color\{{\w++\}}(?=\s*+(?:{SIGN}|\{{(?:{SIGN})\}}))"
    r"|(?:MoveEqLeft(?:\[[\d.]++\])?|lefteqn|(?:small|med|big)skip|enspace)(?![A-Za-z])"
    r"|m?kern\s*+-?[\d.]++\s*+(?:pt|e[mx]|mu)|(?:Box|(?:black)?square)(?=\s*+(?:\\end|\Z))"
    r"|l?eqno(?![A-Za-z]).*)"
    r"|\(\\#eq:[\w:/-]++\)"
)
LABEL = re.compile(rf"\\(?:label|tag\*?)\s*+({GROUP})|\(\\#(eq:[\w:/-]++)\)")
_SYMBOLS = separators.any_of([each for each in [*RELATIONS, *ARROWS] if each[0] != "\\"])
_SYMBOL_STARTS = re.escape("".join({each[0] for each in [*RELATIONS, *ARROWS]}))
# One step passes over all that cannot hold a break, and takes the token after it.
_TOKEN = re.compile(
    rf"(?:[^{_SYMBOL_STARTS}(){{}}\[\]&,;\n，；]++|-(?![->])|\{{[\w.+-]++\}}|\([\w.+/-]++\)"
    r"|\\(?:frac|cdot|times)(?![A-Za-z]))*+("
    rf"\{{\s*+(?:[()\[\]]|{SIGN})\s*+\}}|\{{,\}}"
    r"|(?:(?:\\[;: ]|~)\s*+){2,}+|\\[A-Za-z]+|\\."
    rf"|{_SYMBOLS}|.)",
    re.DOTALL,
)
_KINDS = {
    **{word: role for role in ("arrow", "stop", "comma", "gap") for word in with_role(role)},
    **dict.fromkeys(RELATIONS, "sign"),
    **{word: "close" if row.closes(word) else "open" for word, row in with_role("bracket").items()},
    "&": "cell",
    "{": "{",
    "}": "}",
}
_ROW_END = re.compile(r"\*?(?:\[\s*-?[\d.]*\s*(?:pt|e[mx]|[cm]m|in|mu|\\[a-z]+)\s*\])?")
_DELIMITER = re.compile(r"\s*+(?:\\[A-Za-z]+|\\.|.)?")
_ENVIRONMENT = re.compile(r"\s*+\{([A-Za-z]+)\*?\}")
_LAYOUT = re.compile(separators.ROW_ENVIRONMENTS)
_POSITION = re.compile(r"(?:\s*+\[[tbc]\])?")
_ARGUMENT = re.compile(rf"\*?\s*+(?:{GROUP}|\\[A-Za-z]+|[^\s{{}}\\])")
_ARROW_LABELS = re.compile(rf"(?:\[[^\[\]]*+\])?\s*+(?:{GROUP})?")
_NEXT_SIGN = re.compile(rf"\s*+(?:\{{\s*+({SIGN})\s*+\}}|({SIGN}))")
_NEXT_ARROW = re.compile(rf"\s*+\{{?\s*+({separators.any_of(ARROWS)})\s*+\}}?")
_SIGN_SCRIPT = re.compile(rf"(?:\\limits)?[\^_](?:{GROUP}|[^\s{{\\])")
_TEXT = re.compile(rf"{TEXT}({GROUP})")
# A sign under such a mark asks, defines, or speaks of limits or laws.
_NOT_A_CLAIM = re.compile(
    r"\?|!|(?<!by )def|\\(?:triangle|Delta|wedge|to|infty)|approx|mod(?!e)"
    r"|^\W*(?:\\[a-z]+\W*)?(?:[dDLpPa.]|law|set)\W*$",
    re.IGNORECASE,
)
_DEFINES = re.compile(
    r"(?:[\W_]|\\(?:text|math)[a-z]*+|\\(?:rm|tiny|mbox|script[a-z]++))*"
    r"(?:[dD]ef(?:n|inition)?|\\(?:Delta|(?:big|var)?triangle(?:up)?))\W*"
)
_REFERENCE = re.compile(r"\\[a-zC]*ref\s*+\{[^{}]*+\}")
_STEP_LETTER = re.compile(r"\(([a-z])\)")
_MARKED_IN_BRACES = re.compile(
    rf"\s*+\{{\s*+\\(?:overset|stackrel|underset)\s*+(?={GROUP}\s*+\{{[^{{}}]++\}}\s*+\}})"
)
_COLON_BEFORE = re.compile(r"(?:\\mathrel\{\\mathop\{?:\}?\}|\\(?:vcent)?colon|:)\s*+\Z")
_ARROW_SIGNS = (r"\rightarrow", r"\longrightarrow", "→")
_SET_APART = re.compile(r"(?:\A|\\\\|\\q?quad|\\[ ;])\s*+\Z")
_NEW_EQUATION = re.compile(
    r"(?:\s|\\[ ;,]|\\q?quad|&)*+(?![\d-]++\s*+&?=|\\infty)(?:[^=,\\]|\\[^\\]){1,200}+="
)
_SYSTEM_START = re.compile(
    rf"(?:\A|\\begin\{{[a-z]++\*?\}}|{separators.any_of(ARROWS)})(?:\s|&|\\[ ;,]|\\q?quad)*+\Z"
)
_FRAME = re.compile(r"(?:\\A?boxed|\\(?:text)?color\{\w+\}|\A|[\s&])\s*\Z")
_FUNCTION = re.compile(r"(?:[^\W\d]|\})(?:_\w)?\s*\Z")


def without_noise(text: str) -> str:
    """Blank out labels, tags and the like."""
    return _NOISE.sub(blank, text)


def find_breaks(text: str, typed: bool) -> list[Break]:
    """The top-level breaks in order. In a typed formula, a tilde is a sign and a line is a row."""
    return _Scanner(text, typed).run()


class _Scanner:
    """Notes every break, and forgets those inside a bracket when it closes.

    A bracket that never closes thus hides nothing.
    """

    def __init__(self, text: str, typed: bool) -> None:
        self.text = text
        self.typed = typed
        self.lines_are_rows = typed and "\\\\" not in text
        self.has_system = False
        self.letters: set[str] = set()  # that mark its steps
        self.breaks: list[Break] = []
        # A kind, the number of breaks before it, and its extent.
        self.open: list[tuple[str, int, int, int]] = []

    def run(self) -> list[Break]:
        text, breaks, opened = self.text, self.breaks, self.open
        position = 0
        while match := _TOKEN.match(text, position):
            token = match[1]
            start, position = match.span(1)
            if token[0] == "{" and token not in ("{", "{,}"):
                token = token[1:-1].strip()
            kind = _KINDS.get(token)
            if kind == "open":
                opened.append(("(", len(breaks), start, position))
            elif kind == "close":
                if opened and opened[-1][0] == "(":
                    del breaks[opened.pop()[1] :]
            elif kind == "{":
                opened.append(("{", len(breaks), start, position))
            elif kind == "}":
                self._close_brace(start, position)
            elif kind == "sign":
                position = self._sign(token, start, position)
            elif kind:
                breaks.append((kind, start, position, ARROWS.get(token, "")))
            else:
                position = self._command(token, start, position)
        if opened:
            breaks += [("unclosed", start, start, self._opens_event(start)) for _, _, start, _ in opened]
            breaks.sort(key=lambda each: each[1])
        # What follows from a system does not follow from its last equation.
        return [(*b[:3], "") if b[0] == "arrow" else b for b in breaks] if self.has_system else breaks

    def _opens_event(self, start: int) -> str:
        """Whether the signs after an unclosed bracket may well be meant to stand inside it."""
        plain = self.text[start] in "([" and not _FUNCTION.search(self.text, max(0, start - 8), start)
        return "" if plain else "event"

    def _sign(self, token: str, start: int, end: int) -> int:
        text, relation = self.text, RELATIONS[token]
        if token in _ARROW_SIGNS and _ends_with(_SET_APART, text, start) and _NEW_EQUATION.match(text, end):
            self.breaks.append(("arrow", start, end, "implies"))
            return end
        if (
            token == "="
            and (colon := _ends_with(_COLON_BEFORE, text, start))
            and text[colon.start() - 1] != "\\"
        ):
            start, relation = colon.start(), ":="
        elif token == "!=" and not (text[start - 1 : start].isspace() and text[end : end + 1].isspace()):
            if text[start - 1 : start].isalpha() and text[end : end + 2].strip(" ,") == "0":
                relation = "!="
            elif self.typed and not text[end : end + 1].isspace():
                relation = "other"
            else:
                start, relation = start + 1, "="  # as in 5!=120
        elif token == "~=" and not self.typed:
            start, relation = start + 1, "="
        elif text[end : end + 1] in "^_\\?" and (script := _SIGN_SCRIPT.match(text, end)):
            end = script.end()
            relation = self._marked(relation, script[0])
        self.breaks.append(("sign", start, end, relation))
        return end

    def _close(self, kind: str) -> tuple[str, int, int, int] | None:
        # A stray closer must not cost a search of all that is open.
        for index in range(len(self.open) - 1, max(-1, len(self.open) - 20), -1):
            if self.open[index][0] == kind:
                opener = self.open[index]
                del self.open[index:]
                return opener
        return None

    def _has_sign(self, count: int) -> bool:
        return any(self.breaks[index][0] == "sign" for index in range(count, len(self.breaks)))

    def _close_brace(self, start: int, end: int) -> None:
        opener = self._close("{")
        if opener is None:
            return
        _, count, first, last = opener
        if count == len(self.breaks):
            return
        frame = not self.open and _FRAME.search(self.text, max(0, first - 30), first)
        boxed = frame and (frame[0].strip() or not self.text[max(0, first - 30) : first].strip())
        if frame and boxed and self._has_sign(count):
            self.breaks.insert(count, ("skip", frame.start(), last, ""))
            self.breaks.append(("skip", start, end, ""))
        else:
            del self.breaks[count:]

    def _command(self, token: str, start: int, end: int) -> int:
        """Deal with a rarer token, and give the position after it and its arguments."""
        text, kind, relation = self.text, "", ""
        if token in ("\\\\", r"\cr", r"\newline"):
            kind, end = "row", _after(_ROW_END, text, end)
        elif token == "\n":
            kind = "row" if self.lines_are_rows else ""
        elif token == "~":
            kind, relation = ("sign", "~") if self.typed else ("", "")
        elif token == r"\left":
            end = _after(_DELIMITER, text, end)
            self.open.append((token, len(self.breaks), start, end))
        elif token == r"\right":
            end = _after(_DELIMITER, text, end)
            if opener := self._close(r"\left"):
                self._close_system(
                    opener, start, end, text[opener[2] : opener[3]].endswith("{") and text[end - 1] == "."
                )
        elif token in (r"\begin", r"\end"):
            end = self._environment(token, start, end)
        elif token == r"\not" and (sign := _NEXT_SIGN.match(text, end)):
            kind, end = "sign", sign.end()
            relation = "!=" if (sign[1] or sign[2]) == "=" else "other"
        elif token in (r"\overset", r"\stackrel", r"\underset"):
            end = self._marked_sign(start, end)
        elif token == r"\mathrel" and (marked := _MARKED_IN_BRACES.match(text, end)):
            if (after := self._marked_sign(start, marked.end())) > marked.end():
                end = text.index("}", after) + 1
                self.breaks[-1] = (self.breaks[-1][0], start, end, self.breaks[-1][3])
        elif token in (r"\mathrel", r"\mathop", r"\mathbin", r"\dot", r"\hat", r"\widehat"):
            if sign := _NEXT_SIGN.match(text, end):
                kind, end = "sign", sign.end()
                relation = RELATIONS[sign[1] or sign[2]] if token.startswith(r"\math") else "other"
        elif token in (r"\xrightarrow", r"\xleftarrow", r"\xlongequal", r"\xRightarrow"):
            kind, relation, end = "sign", "other", _after(_ARROW_LABELS, text, end)
        elif token in (r"\intertext", r"\shortintertext"):
            kind, end = "note", _after(_ARGUMENT, text, end)
        elif token == r"\hspace":
            kind, end = "gap", _after(_ARGUMENT, text, end)
        elif token[0] == "~" or (len(token) > 2 and token[1] in ";: "):
            kind = "gap"
        elif words := _TEXT.match(text, start):
            end = words.end()
            relation = RELATIONS.get(words[1][1:-1].strip(), "")
            kind = "sign" if relation else "words"
        if kind:
            self.breaks.append((kind, start, end, relation))
        return end

    def _marked(self, relation: str, mark: str) -> str:
        """The relation of a sign that bears a mark."""
        if relation == "=" and _DEFINES.fullmatch(mark):
            return ":="
        if (letter := _STEP_LETTER.search(mark)) and relation != "~":
            # "(d)" says "in distribution", unless it comes after the step "(c)".
            self.letters.add(letter[1])
            if letter[1] == "a" or chr(ord(letter[1]) - 1) in self.letters:
                return relation
        return "other" if _NOT_A_CLAIM.search(_REFERENCE.sub("1", mark)) else relation

    def _marked_sign(self, start: int, end: int) -> int:
        mark = _ARGUMENT.match(self.text, end)
        if mark and (sign := _NEXT_SIGN.match(self.text, mark.end())):
            relation = self._marked(RELATIONS[sign[1] or sign[2]], mark[0])
            self.breaks.append(("sign", start, sign.end(), relation))
            return sign.end()
        if mark and (arrow := _NEXT_ARROW.match(self.text, mark.end())):
            self.breaks.append(("arrow", start, arrow.end(), ARROWS[arrow[1]]))
            return arrow.end()
        return end

    def _environment(self, token: str, start: int, end: int) -> int:
        match = _ENVIRONMENT.match(self.text, end)
        if match is None:
            return end
        name, end = match[1], match.end()
        if token == r"\begin":
            end = _after(_POSITION, self.text, end)
            if name == "empheq":
                end = _after(_ARROW_LABELS, self.text, end)
            elif name.endswith("at") or name in ("array", "IEEEeqnarray"):
                end = _after(_ARGUMENT, self.text, end)
            self.open.append((name, len(self.breaks), start, end))
        elif opener := self._close(name):
            _, count, first, last = opener
            if _LAYOUT.fullmatch(name) and (name != "array" or self._has_sign(count)):
                self.breaks.insert(count, ("row", first, last, ""))
                self.breaks.append(("row", start, end, ""))
                if name.startswith("multline"):
                    self._join_rows(count + 1)
            else:
                self._close_system(opener, start, end, name == "cases")
        return end

    def _join_rows(self, count: int) -> None:
        """A multline is one formula, so a row of it without a sign goes on with the row before."""
        inner = self.breaks[count:]
        telling = [each for each in inner if each[0] in ("row", "sign", "words")]
        joined = {a for a, b in pairwise(telling) if a[0] == b[0] == "row" and self.text[a[2] : b[1]].strip()}
        self.breaks[count:] = [each for each in inner if each not in joined]

    def _close_system(self, opener: tuple[str, int, int, int], start: int, end: int, is_brace: bool) -> None:
        """Forget the breaks in a bracket, unless it is a lone brace before a system of equations."""
        _, count, first, last = opener
        if is_brace and _ends_with(_SYSTEM_START, self.text, first) and self._has_sign(count):
            self.has_system = True
            self.breaks.insert(count, ("row", first, last, ""))
            self.breaks.append(("row", start, end, ""))
        else:
            del self.breaks[count:]


def _ends_with(pattern: re.Pattern[str], text: str, end: int) -> re.Match[str] | None:
    return pattern.search(text, max(0, end - 40), end)


def _after(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
