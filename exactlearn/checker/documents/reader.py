"""Turns the formulas and marks of one source into items, minding the prose between them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator

from exactlearn.errors import ExactLearnError

from ..items import Directive, Heading, Item, Prose, RelationSign, Skipped, Table
from .chains import Linker, make_chain, typed_chains
from .macros import Macros
from .scopes import Outline, is_answer
from .separators import ARROWS, NUMBER, RELATIONS, SIGN, any_of
from .source import HOLE, STRUCTURE, Finder, Mark, Source, Span, tidy
from .statements import OpenChain, OpenSide, rows_of
from .tables import plain_cell

_GAP = r"(?:[\s~]|\\[,; ]|&nbsp;)*+"
_SPACE = re.compile(rf"{_GAP}(?:(?:\\\\|\\newline|<br ?/?>){_GAP})?")
_LONE_SIGN = re.compile(rf"{_SPACE.pattern}({SIGN}){_GAP}")
_LONE_ARROW = re.compile(rf",?{_SPACE.pattern}({any_of(ARROWS)}){_SPACE.pattern}")
# What may stand between a formula and one that takes it up with a sign: layout, or a reason for the step.
_LAYOUT = (
    r"(?:[\s~]|\\[,; \\\n]|&(?:nb|e[mn])sp;|</?(?:br ?/?|center|p)>|\\(?:begin|end)\{center\}"
    r"|\\[hv]space\*?\{[^{}]*+\}"
    r"|\\(?:q?quad|(?:no)?indent|new(?:line|page)|par|(?:small|med|big)skip)(?![A-Za-z]))*+"
)
_REASON = r"(?:by|using|since|because|expanding|simplifying|rearranging|hence|thus)\b[^\n().$]{0,80}"
_ASIDE = re.compile(
    rf"{_LAYOUT}(?:(?P<words>\({_REASON}\)|{_REASON}[,:]|which simplifies to:?){_LAYOUT})?", re.IGNORECASE
)
_OTHER_SUBJECT = re.compile(
    r"term|side|[lr]hs|numerator|denominator|part\b|both|multipl|divid|tak|\b(?:is|are)\b", re.I
)
_STARTS_WITH_SIGN = re.compile(
    r"(?:[\s&]|\\begin\{[a-z]++\*?\}|\\[,; ]|\\q?quad)*+(?:=|\\(?:[lg]eq?|approx)(?![A-Za-z]))"
)
_NAME_AND_SIGN = re.compile(rf"(?<![^\s*_(])([^\W\d_]{{2,}})[*_]*[ \t]*({SIGN})[ \t]*\Z")
_OPERATOR_WORDS = "times|plus|minus|over|divided by|multiplied by|choose|mod|out of"
# Prose that runs into a formula, or on from it, as in "2 × $3 = 6$".
_RUNS_IN = re.compile(
    r"(?:[×÷·−±^√]\s*|\d[ \t]*|\d\.|(?<![\w-])-|\\times\s*|\btwice\s+"
    rf"|[\d$)%{HOLE}](?:[ \t]*[-+*/–x]\s*|\s+(?:{_OPERATOR_WORDS})\s+)|[%$]\s+of\s+|\w[ \t]*\+\s*)\Z"
)
_RUNS_ON = re.compile(
    r"\s*+[×÷·−±^]|[.,]\d|[ \t~]*+(?:[\d%‰²³+]|\\%|\\times|[-*/–x][ \t]*+[\d$(]"
    rf"|(?:per ?cent|thousand|[mb]illion|squared|cubed|factorial)\b|(?:{_OPERATOR_WORDS})\s++[\d$])"
)
# A line without delimiters may go on in a line that also holds words.
_LINE_RUNS_IN = re.compile(r"(?:[×÷·−+=(]|\s[-*/])[ \t]*\n[ \t]*\Z")
_LINE_RUNS_ON = re.compile(r"[ \t]*+\n[ \t]*+(?:[×÷·−/]|[-*+](?:[\d(\\]|[ \t]++[\d(\\][^=\n]*+(?!=)))")
_OF = re.compile(r"\b(?:of|de|von)\s+\Z")
_WORD_BEFORE = re.compile(r"[^\W\d_],?\s+\Z")
_LABEL_AFTER = re.compile(
    r"\s*+:eqlabel:`([^`\n]++)`|[ \t]*+(?:\{#(eq-[\w:-]++)|\(([\w:-]++)\)[ \t]*+$)", re.M
)
_LABEL_OPTION = re.compile(r"^[ \t>]*+:?(?:label|name):[ \t]*+(\S++)", re.M)
_STRAY = re.compile(
    r"&[ \t]*+=|\\(?:[dt]?frac|sum|prod|int|sqrt|cdot|partial|mathbb|mathbf|left)(?![A-Za-z])"
)
_SIGN = re.compile(r"=|\\(?:[lg]eq?|approx)(?![A-Za-z])")
_OUTSIDE = (
    "it stands in no formula that is known; check its delimiters, or define the macro or environment round it"
)
_LOOK_BACK = 24

Include = Callable[[Mark], Iterator[Item]]


class Reader:
    """`text` is the source with its comments and code blanked out."""

    def __init__(
        self, source: Source, text: str, macros: Macros, outline: Outline, include: Include | None = None
    ) -> None:
        self.source = source
        self.text = text
        self.macros = macros
        self.outline = outline
        self.include = include
        self.finder = Finder(text)
        self.linker = Linker()
        self.last: Span | None = None
        self.prose_end = 0
        self.covered = 0  # up to here, all mathematics was read or reported
        self.section_start = 0
        self.ignoring = False
        self.emitted: OpenChain | None = None
        self.boundaries: list[int] = []  # at which a paragraph ends without a blank line

    def items(self, marks: list[Mark], found: Iterable[Span | Mark]) -> Iterator[Item]:
        """`marks` are known beforehand; `found` may depend on the macros read so far."""
        answers = {each.start for each in marks if each.kind == "section" and is_answer(each.text)}
        marks = [each for each in marks if each.kind != "heading" or each.start not in answers]
        marks.sort(key=lambda each: (each.start, each.kind != "close"))
        self.boundaries = [each.start for each in marks if each.kind in ("heading", *STRUCTURE)]
        self.boundaries.append(len(self.text))
        marks.reverse()
        for each in found:
            while marks and marks[-1].start < each.end:
                mark = marks.pop()
                # Inside a formula, what looks like a list item is a term. A directive comes before it.
                if mark.start <= each.start or mark.kind not in STRUCTURE or mark.kind == "close":
                    yield from self._mark(mark)
            low, high = bisect_right(self.boundaries, each.start), bisect_left(self.boundaries, each.end)
            self.boundaries[low:high] = [each.start] * max(0, high - low)
            yield from self._stray(each.start)
            self.covered = max(self.covered, each.end)
            if isinstance(each, Span):
                yield from self._formula(each)
            elif each.kind != "definition":
                yield from self._mark(each)
                if each.kind == "fault":
                    self.covered = self.finder.paragraph_end(each.end)
        for mark in reversed(marks):
            yield from self._mark(mark)
        yield from self._finish()
        yield from self._stray(len(self.text))
        yield from self._prose(len(self.text))

    def _stray(self, until: int) -> Iterator[Item]:
        """Tells, once for a paragraph, of a relation in LaTeX that stands outside every formula."""
        while found := _STRAY.search(self.text, self.covered, max(self.covered, until)):
            start = max(self.covered, self.text.rfind("\n", self.covered, found.start()) + 1)
            end = min(until, self.finder.find("\n", found.end())[0])
            self.covered = end
            if _SIGN.search(self.text, start, end):
                self.covered = self.finder.paragraph_end(end)
                yield from self._finish()
                yield self._skipped(_OUTSIDE, start, end)

    def _prose(self, until: int) -> Iterator[Prose]:
        """The paragraphs that start before an offset."""
        while self.prose_end < min(until, len(self.text)):
            start = self.prose_end
            boundary = self.boundaries[bisect_right(self.boundaries, start)]
            self.prose_end = min(self.finder.paragraph_end(start) + 2, boundary)
            if words := tidy(self.text[start : self.prose_end].replace(HOLE, " ")):
                yield Prose(words, self.outline.scope)

    def _chains(self, statements: Iterable[OpenChain]) -> Iterator[Item]:
        for each in statements:
            if each.signs and not each.ignored:
                if each.previous is not self.emitted or each.previous is None:
                    each.link = ""
                self.emitted, each.previous = each, None
                yield make_chain(each, self.source, self.text, self.section_start, self.outline.scope)

    def _finish(self) -> Iterator[Item]:
        last, self.last = self.last, None
        if last and self.linker.open:
            pattern = _LINE_RUNS_ON if last.bare else _RUNS_ON if last.inline else None
            tail = self.linker.open[-1].parts[-1]
            if pattern and not tail.closed and pattern.match(self.text, last.end):
                tail.doubtful = True
        return self._chains(self.linker.close())

    def _mark(self, mark: Mark) -> Iterator[Item]:
        yield from self._finish()
        yield from self._prose(mark.start)
        if mark.kind == "heading":
            self.section_start = mark.start
            yield Heading()
        elif mark.kind in STRUCTURE:
            self.outline.follow(mark)
        elif mark.kind == "table":
            rows = tuple(tuple(plain_cell(cell, self.macros) for cell in row) for row in mark.rows)
            yield from (
                () if self.ignoring else [Table(rows, self.source.place(mark.start), self.outline.scope)]
            )
        elif mark.kind == "directive":
            yield from self._directive(mark)
        elif mark.kind == "include" and self.include:
            yield from () if self.ignoring else self.include(mark)
            self.ignoring = False
        else:
            yield self._skipped(mark.text, mark.start, mark.end)

    def _skipped(self, reason: str, start: int, end: int) -> Skipped:
        return Skipped(reason, self.source.text[start:end], self.source.place(start))

    def _directive(self, mark: Mark) -> Iterator[Item]:
        word = re.split(r"[^A-Za-z]", mark.text, maxsplit=1)[0]
        kind, rest = word.lower(), mark.text[len(word) :]
        if kind == "ignore":
            self.ignoring = True
        elif kind not in ("let", "assume"):
            yield self._skipped("unknown directive; write let, assume or ignore", mark.start, mark.end)
        else:
            plain = re.sub(r"(?<!\\)\$|\\[()]", lambda match: " " * len(match[0]), rest)
            try:
                formula = self.macros.expand(plain, mark.start + len(word))
            except ExactLearnError as error:
                yield self._skipped(str(error), mark.start, mark.end)
                return
            chains = typed_chains(formula, self.source, "")
            yield Directive(kind, tuple(chains), rest.strip(), self.source.place(mark.start))

    def _formula(self, span: Span) -> Iterator[Item]:
        text, last = self.text, self.last
        sign = last and _LONE_SIGN.fullmatch(text, last.end, span.start)
        adjacent = last and (
            sign or _SPACE.fullmatch(text, last.end, span.start) or self._takes_up(span, last)
        )
        if last and not adjacent and (arrow := _LONE_ARROW.fullmatch(text, last.end, span.start)):
            yield from self._chains(self.linker.arrow(ARROWS[arrow[1]]))
        elif not adjacent:
            yield from self._finish()
        try:
            formula = self.macros.expand(span.text, span.offset)
        except ExactLearnError as error:
            if not self.ignoring:
                yield from self._mark(Mark("fault", span.start, span.end, str(error)))
            self.ignoring = False
            return
        after_sign = not adjacent and text[max(0, span.start - 4) : span.start].rstrip()[-1:] in RELATIONS
        name = self._before(_NAME_AND_SIGN, span) if after_sign else None
        has_sign = bool(sign or name)
        for index, row in enumerate(rows_of(formula, self.source, span.bare, self._labels(span))):
            for statement in row:
                statement.is_displayed = not span.inline
                statement.ignored = self.ignoring
                has_sign |= bool(statement.signs)
            if index == 0:
                self._lead_in(row[0], span, sign or name, bool(adjacent))
            yield from self._chains(self.linker.add(row, index == 0))
            if index == 0:
                yield from self._prose(span.start + 1)
        self.ignoring &= not has_sign
        self.last = span

    def _takes_up(self, span: Span, last: Span) -> bool:
        between = _STARTS_WITH_SIGN.match(span.text) and _ASIDE.fullmatch(self.text, last.end, span.start)
        return bool(between and not _OTHER_SUBJECT.search(between["words"] or ""))

    def _labels(self, span: Span) -> list[str]:
        """Those that Markdown puts outside a display."""
        text = self.source.text
        if span.inline or span.bare:
            return []
        found = _LABEL_AFTER.match(text, span.end) or _LABEL_OPTION.search(text, span.start, span.end)
        return [found[found.lastindex or 0]] if found else []

    def _before(self, pattern: re.Pattern[str], span: Span) -> re.Match[str] | None:
        return pattern.search(self.text, max(0, span.start - _LOOK_BACK), span.start)

    def _lead_in(self, first: OpenChain, span: Span, sign: re.Match[str] | None, adjacent: bool) -> None:
        """Let the prose before a formula act on its first statement."""
        head = first.parts[0]
        if sign:
            group = sign.lastindex or 0
            left = OpenSide([], head.start, head.start)
            if not adjacent:
                left = OpenSide([rf"\text{{{sign[1]}}}"], *sign.span(1))
            elif self.linker.open:
                # The sign takes the last statement before it, whatever else that formula holds.
                for each in self.linker.open:
                    each.aside = each is not self.linker.open[-1]
            first.parts.insert(0, left)
            first.signs.insert(
                0, RelationSign(RELATIONS[sign[group]], sign[group], self.source.place(sign.start(group)))
            )
        elif head.texts and not adjacent and not first.fresh:
            if span.bare:
                head.doubtful |= bool(self._before(_LINE_RUNS_IN, span))
            elif span.inline:
                # In "the root of $16 = 4$" and "rolling a $6$ = $1/6$", words are part of the side.
                words = NUMBER.fullmatch(head.texts[0]) and self._before(
                    _OF if first.signs else _WORD_BEFORE, span
                )
                head.doubtful |= bool((words and head.texts[0].isdigit()) or self._before(_RUNS_IN, span))
