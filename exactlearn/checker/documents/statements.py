"""Splits a formula into rows, and each row into statements."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..items import Link, RelationSign
from . import separators
from .breaks import LABEL, Break, find_breaks, without_noise
from .macros import Expanded
from .separators import NUMBER, ONLY_WORDS, first_operator, last_operator
from .source import GROUP, Source

_LEADING = re.compile(rf"(?:{separators.SPACE}|\{{\}}(?![\^_]))*+")
# Matched against the reversed text: spaces, and punctuation other than an ellipsis or \right.
_TRAILING = re.compile(
    r"(?:[,;:! ]\\(?!\\)|[\s~]|\}\{(?![\w}^])|([,;:。，]|\.(?!\.|thgir\\|[a-z]{0,2}gi[bB]\\)))*+"
)
_WORD = re.compile(r"[^\W\d_]+(?:\.[^\W\d_])*")
_MARKUP = re.compile(r"\\[A-Za-z]+|[{}]")
_LABEL = re.compile(r"\(?\w{1,3}[.)]")
_UNIT = re.compile(rf"(?:{separators.TEXT}|\\mathrm)\{{\s*[^\s{{}}()]+\s*\}}(?:\^\S+)?|\\%")
_FIGURE = re.compile(r"\d|\\(?:[dt]?frac|[dt]?binom|sqrt)")
_DOTS = re.compile(r"\\[lc]?dots[bc]?|\.\.\.|…")
_DIGIT_COMMA = re.compile(r"\d,\d")
_THOUSANDS = re.compile(r"\d,\d{3}(?!\d)")
_MOST_LABELS = 10
_SCRIPT = re.compile(rf"_{GROUP}")
_COLON = re.compile(r"[^\s\\]:\s|\\colon")


@dataclass(slots=True)
class OpenSide:
    """A side, or as much of it as one row holds."""

    texts: list[str]
    start: int  # in the source
    end: int
    closed: bool = False  # by punctuation
    doubtful: bool = False  # it may not be the whole side, or may be more


@dataclass(slots=True)
class OpenChain:
    parts: list[OpenSide] = field(default_factory=list)
    signs: list[RelationSign] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    implication: bool = False
    fresh: bool = False  # a word, an arrow or a gap sets it apart from what came before
    aside: bool = False  # it stands in a later column, or gives a reason
    column: int = 0  # the number of ampersands before its first sign
    aligned: bool = False  # an ampersand stands next to that sign
    indented: bool = False  # an ampersand stands before its first side
    ignored: bool = False
    is_displayed: bool = False
    labels: list[str] = field(default_factory=list)
    link: Link = ""  # what joins it to `previous`
    previous: "OpenChain | None" = None
    link_after: Link = ""  # an arrow at the end of its row


@dataclass(slots=True)
class _Piece:
    """Text between breaks, with the kinds of the breaks before it."""

    start: int
    end: int
    breaks: list[str]


def rows_of(
    formula: Expanded, source: Source, typed: bool, labels: Sequence[str] = ()
) -> Iterator[list[OpenChain]]:
    """A label in a row is that row's. One outside the rows, like the `labels` given, is everyone's."""
    text = without_noise(formula.text)
    breaks = find_breaks(text, typed)
    splitter = _Splitter(text, formula, source, breaks)
    start = 0
    row: list[Break] = []
    rows: list[list[OpenChain]] = []
    shared = list(labels)
    for each in [*breaks, ("row", len(text), len(text), "")]:
        if each[0] not in ("row", "note"):
            row.append(each)
            continue
        found = [m[2] or m[1][1:-1].strip() for m in LABEL.finditer(formula.text, start, each[1])]
        if row or text[start : each[1]].strip():
            rows.append(splitter.statements(row, start, each[1]))
            for statement in rows[-1]:
                statement.labels += [] if statement.aside else found[:_MOST_LABELS]
        else:
            shared += found
        if each[0] == "note":
            remark = _words(text[each[1] : each[2]])
            rows.append([OpenChain([splitter.part(each[1], each[1])], remarks=[remark])])
        start, row = each[2], []
    for statements in rows:
        for statement in statements:
            statement.labels += [] if statement.aside else shared[:_MOST_LABELS]
        yield statements


def _link_in(breaks: list[str]) -> Link:
    return "iff" if "iff" in breaks else "implies" if "implies" in breaks else ""


def _words(text: str) -> str:
    return " ".join(_MARKUP.sub(" ", text).split())


class _Splitter:
    def __init__(self, text: str, formula: Expanded, source: Source, breaks: list[Break]) -> None:
        self.text = text
        self.formula = formula
        self.source = source
        self.decimal_commas = False
        if "," in text and (signs := [each[1] for each in breaks if each[0] == "sign"]):
            outer = text[: signs[0]] + " " + text[signs[-1] :]
            self.decimal_commas = bool(_DIGIT_COMMA.search(outer))

    def _trim(self, start: int, end: int) -> tuple[int, int, bool]:
        text = self.text
        if start < end and not text[start].isalnum() and (lead := _LEADING.match(text, start, end)):
            start = lead.end()
        if start < end and not text[end - 1].isalnum():
            trail = _TRAILING.match(text[start:end][::-1])
            if trail:
                return start, end - trail.end(), trail[1] is not None
        return start, end, False

    def part(self, start: int, end: int) -> OpenSide:
        start, end, closed = self._trim(start, end)
        first, last = self.formula.origin(start, end)
        if start >= end:
            return OpenSide([], first, first)
        return OpenSide([self.text[start:end]], first, last, closed)

    def statements(self, row: list[Break], start: int, end: int) -> list[OpenChain]:
        """The statements of one row."""
        result = [OpenChain()]
        between: list[Break] = []
        cells = 0
        in_event = False
        for each in row:
            if each[0] != "sign":
                between.append(each)
                cells += each[0] == "cell"
                continue
            aligned = self._stretch(result, between, start, each[1], each[3])
            current = result[-1]
            current.parts[-1].doubtful |= in_event
            if not current.signs:
                current.column, current.aligned = cells, aligned
            first, last = self.formula.origin(each[1], each[2])
            written = self.source.text[first:last].strip()
            current.signs.append(RelationSign(each[3], written, self.source.place(first)))
            in_event = bool(between) and any(k[0] == "unclosed" and k[3] for k in between)
            start, between = each[2], []
        self._stretch(result, between, start, end, "")
        return result

    def _stretch(self, result: list[OpenChain], breaks: list[Break], start: int, end: int, sign: str) -> bool:
        """Deal out what stands before a sign, or at the end of a row. Says if an ampersand ends it."""
        current = result[-1]
        inner = bool(sign and current.signs)
        if not breaks:
            part = self.part(start, end)
            if inner and part.texts and _COLON.search(_SCRIPT.sub("", part.texts[0])):
                part.doubtful = True
            current.parts.append(part)
            return False
        separators, doubtful = self._separators(breaks, current, end, sign)
        pieces: list[_Piece] = []
        pending: list[str] = []
        for kind, first, last, link in [*separators, ("end", end, end, "")]:
            if first > start:
                low, high, closed = self._trim(start, first)
                if low < high:
                    pieces.append(_Piece(low, first, pending))
                    pending = []
                elif closed:
                    pending.append("comma")
            pending += [kind, link] if kind == "arrow" else [kind]
            start = last
        part = self._deal(result, pieces, pending, sign, end)
        part.doubtful |= doubtful
        return "cell" in pending

    def _deal(
        self, result: list[OpenChain], pieces: list[_Piece], last: list[str], sign: str, end: int
    ) -> OpenSide:
        """Join the pieces into sides, starting new statements where the breaks say so."""
        part = OpenSide([], *self.formula.origin(end, end))
        result[-1].parts.append(part)
        for index, piece in enumerate(pieces):
            new = self.part(piece.start, piece.end)
            current = result[-1]
            leads = bool(sign) and index == len(pieces) - 1
            verdict = self._verdict(current, part, new, piece.breaks, leads)
            if verdict == "join":
                if not part.texts:
                    part.start = new.start
                    current.indented |= not current.signs and "cell" in piece.breaks
                part.texts += new.texts
                part.end, part.closed = new.end, new.closed
                continue
            part.closed |= "comma" in piece.breaks or "stop" in piece.breaks
            if verdict == "doubt":
                part.doubtful = new.doubtful = True
            if current.signs and not leads and "arrow" not in piece.breaks:
                current.remarks.append(_words(new.texts[0]))
                # Anything further in this stretch joins the remark, not the side.
                part = new
            else:
                part = self._begin(result, new, piece.breaks)
        current = result[-1]
        if not sign:
            part.closed |= "comma" in last or "stop" in last
            current.implication |= "arrow" in last
            current.link_after = _link_in(last)
        elif "arrow" in last or (current.signs and (last.count("cell") > 1 or "reason" in last)):
            part = self._begin(result, OpenSide([], *self.formula.origin(end, end)), last)
        return part

    def _begin(self, result: list[OpenChain], part: OpenSide, breaks: list[str]) -> OpenSide:
        previous = result[-1]
        arrow = "arrow" in breaks
        previous.implication |= arrow
        if not previous.signs and (not previous.parts[0].texts or self._is_label(previous.parts[0])):
            result.pop()
        aside = bool(result) and not arrow and (previous.aside or "cell" in breaks or "reason" in breaks)
        result.append(OpenChain([part], implication=arrow, fresh=True, aside=aside, link=_link_in(breaks)))
        return part

    @staticmethod
    def _is_label(part: OpenSide) -> bool:
        return bool(_LABEL.fullmatch(part.texts[0]) or ONLY_WORDS.fullmatch(part.texts[0]))

    def _verdict(
        self, current: OpenChain, part: OpenSide, new: OpenSide, breaks: list[str], leads: bool
    ) -> str:
        """Whether a piece goes on with the side ("join"), does not ("split"), or may do either."""
        if "arrow" in breaks:
            return "split"
        if any(each not in ("cell", "gap", "skip") for each in breaks) or part.closed:
            return "split"
        if not part.texts or last_operator(part.texts[-1]):
            return "join"
        if operator := first_operator(new.texts[0]):
            if not current.signs:
                return "doubt" if operator in "-−" and self._is_label(part) else "join"
            if leads and operator in "-−":
                return "split" if NUMBER.fullmatch(part.texts[-1]) else "doubt"
            return "doubt" if breaks.count("cell") > 1 else "join"
        if current.signs and not leads and set(breaks) == {"gap"}:
            if _UNIT.fullmatch(new.texts[0]) and not _WORD.search(_MARKUP.sub("", part.texts[-1])):
                return "join"
            if _FIGURE.match(new.texts[0]):
                return "doubt"
        if "skip" in breaks and len(set(breaks)) == 1:
            return "doubt"
        if not current.signs and "gap" not in breaks and not self._is_label(part):
            return "doubt"
        return "split"

    def _separators(
        self, breaks: list[Break], current: OpenChain, end: int, sign: str
    ) -> tuple[list[Break], bool]:
        """The breaks that do not belong to a side, and whether that is in doubt."""
        separators: list[Break] = []
        commas: list[Break] = []
        unclosed = False
        for each in breaks:
            if each[0] == "comma":
                commas.append(each)
            elif each[0] == "words":
                separators += self._read_words(each, current, end, sign)
            elif each[0] == "unclosed":
                unclosed = True
            else:
                separators.append(each)
        if unclosed:
            return [each for each in separators if each[0] in ("cell", "skip")], False
        if not (commas and sign and current.signs):
            return separators, False
        if any(each[0] not in ("cell", "skip") for each in separators):
            # The wider break is the one between the statements, if it stands after every comma.
            commas = [each for each in commas if each[1] > separators[-1][1]]
            if sign != "=" or not commas:
                return separators, False
        text = self.text
        loose = [each for each in commas if not _DIGIT_COMMA.match(text, each[1] - 1)]
        if not loose:
            # 1+1=2,2+2=4 may hold one statement or two.
            comma = commas[0][1]
            lone = len(commas) == 1 and not _THOUSANDS.match(text, comma - 1)
            return separators, lone and not self.decimal_commas and not text[
                comma + 1 : end
            ].strip().isdigit()
        chosen = self._between_statements(loose, current, sign)
        return sorted(separators + chosen, key=lambda each: each[1]), False

    def _between_statements(self, commas: list[Break], current: OpenChain, sign: str) -> list[Break]:
        """Of the commas between two signs, those that are not part of a list."""
        listed: set[int] = set()
        for index in range(len(commas) - 1):
            if _DOTS.search(self.text, commas[index][2], commas[index + 1][1]):
                listed |= {index, index + 1}
        free = [each for index, each in enumerate(commas) if index not in listed]
        if free:
            return [free[0] if sign in ("~", "other") else free[-1]]
        return commas if sign == current.signs[-1].relation == "=" else []

    def _read_words(self, each: Break, current: OpenChain, end: int, sign: str) -> list[Break]:
        """The break that a \\text makes. A unit or a name makes none."""
        _, start, stop, _ = each
        content = self.text[start:stop].partition("{")[2][:-1].strip()
        words = _WORD.findall(content.lower())
        if not words:
            return [("stop", start, stop, "")] if content in (",", ".", ";") else []
        if words[0] not in separators.JOINING_WORDS and content[0] not in "(,.;":
            return []
        if len(words) == 1 and content[0].isupper() and self.text[stop : stop + 1] in ("(", "["):
            return []
        kind = "reason" if words[0] in separators.REASON_WORDS or content[0] == "(" else "stop"
        if words[0] in ("and", "is", "by", "from") and len(words) == 1:
            # "2 and 1/2" and "3 by 4" are one side.
            before = self.text[max(0, start - 20) : start].rstrip()[-1:]
            whole = not (sign and current.signs) and before.isalnum()
            if whole and self.text[stop:end].strip():
                return []
        if words[-1] in separators.JOINING_WORDS or content[-1] in "):,.":
            if current.signs:
                current.remarks.append(content)
            return [(kind, start, stop, "")]
        # The last words may act on what follows ("so the root of"), so they stay with it.
        return [(kind, start, start, "")] if current.signs else []
