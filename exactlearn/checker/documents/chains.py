"""Links statements into chains across rows and formulas, each with the sentence around it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ..items import Chain, Link, Scope, Side
from .limits import CONTEXT_CHARACTERS
from .macros import Expanded
from .separators import NUMBER, ONLY_WORDS, OPERATOR, SPACE, TEXT, first_operator, last_operator
from .source import GROUP, HOLE, Source, tidy
from .statements import OpenChain, OpenSide, rows_of

_BRACKET = re.compile(r"[(\[]|\\(?:left|[bB]igg?l?)(?![A-Za-z])|\\\{")
_FULL_STOP = (
    r"[.?!](?<!\.\w\.)(?<!\\right\.)(?<!\\left\.)(?:\s*+(?:\$\$?|\\[\])]|\\end\{\w+\*?\}))?"
    r"(?:[ \t]*+\n[ \t]*+\n|\s++(?=[^\W\da-z_]|\\item|[-*#] ))"
)
_SENTENCE_END = re.compile(rf"{_FULL_STOP}|。|\n[ \t]*+\n(?!\s*+[a-z])|\n[ \t]*+[-*] |\\item")
_LAST_FULL_STOP = re.compile(rf".*{_FULL_STOP}", re.DOTALL)
_MODULUS = re.compile(rf"\\p(?:mo|o)d(?![A-Za-z])|\(\s*+(?:\\b?|{TEXT}\{{\s*|\\[a-z]+\{{)?mod")
_LAST_MODULUS = re.compile(r"(?:\\b?|\b)mod(?:ulo)?\b")
_MODULUS_AFTER = re.compile(r"(?:\W|\\[a-z]+){0,10}?[pb]?mod(?:ulo)?(?![a-z])")
_ROW_MARKS = re.compile(
    r"(?P<mark>\\\\(?:\[[^\]]{1,12}\])?|&|\\q?quad(?![A-Za-z])"
    r"|\\(?:begin|end)\{(?:aligned|split|multlined)\}(?:\[[tbc]\])?)"
    rf"|\\(?:substack|[a-z]*matrix)\s*+{GROUP}|\\(?P<side>begin|end)|\\."
)
# Rows that are stacked in a bracket are one sum only if each goes on with an operator.
_STACKED = re.compile(
    r"\\begin\{(?:aligned|split|multlined)\}(?:(?!\\end\{|\\begin\{).){0,2000}?"
    r"(?<!\+)(?<!\+ )\\\\(?:[\s&]|\\q?quad)*+(?!\+|\\times|\\cdot|\\end)"
)
_FACTOR = re.compile(r"\\(?:exp|prod|int)(?![A-Za-z])|e\^")
_REPEATED_OPERATOR = re.compile(rf"({OPERATOR})\s*+\\\\(?:[\s&]|\\q?quad)*+\1")
# Brackets that go on over a break, perhaps with an operator between their halves.
_SPLIT_BRACKET = re.compile(
    rf"((?:\\right\.(?:{SPACE})*+){{1,5}}+)((?:(?:{OPERATOR})(?:{SPACE})*+)?)((?:\\left\.(?:{SPACE})*+)++)"
)
_LARGE_OPERATOR_LAST = re.compile(rf"\\(?:sum|prod|int)(?:\\limits)?(?:\s*+[_^](?:{GROUP}|\w)){{0,2}}\Z")
_DOTS = r"\\[lc]?dots[bc]?"
_DOTS_LAST = re.compile(rf"(?:{OPERATOR})\s*+{_DOTS}\Z")
_DOTS_FIRST = re.compile(rf"{_DOTS}\s*+(?={OPERATOR})")
_LEADING_LABEL = re.compile(
    rf"(?:(?P<hypothesis>(?:H|\\[a-z]+\{{H\}})\s*+_\s*+(?:\w|{GROUP}))|(?P<model>[A-Z](?:_\w)?)"
    rf"|{TEXT}\{{[A-Z][a-z]{{2}}[\w .]*+\}}(?=\s*+(?::|\\colon)(?!\s*+{TEXT})))"
    rf"\s*+(?::|\\colon)(?:{SPACE})*+(?=\S)"
)


class Linker:
    """Holds the statements that a later row may still continue."""

    def __init__(self) -> None:
        self.open: list[OpenChain] = []
        self._arrow: tuple[OpenChain, Link] | None = None  # one that stood alone, and what came before it
        self._is_elided = False  # whether the last row was only dots, which may stand for terms

    def close(self) -> list[OpenChain]:
        finished, self.open, self._arrow = self.open, [], None
        return finished

    def arrow(self, link: Link) -> list[OpenChain]:
        """Take an arrow that stands alone, and give the statements before it."""
        finished = self.close()
        if finished:
            finished[-1].implication = True
            self._arrow = finished[-1], link
        return finished

    def add(self, row: list[OpenChain], new_formula: bool) -> Iterator[OpenChain]:
        """Take a row, and give the statements that nothing can continue any more."""
        first = row[0]
        if self._is_elided and self.open and first_operator("".join(first.parts[0].texts[:1])):
            self.open[-1].parts[-1].doubtful = True
        self._is_elided = first.parts[0].texts == [r"\vdots"]
        if self.open and len(row) == 1 and not first.signs and _is_remark(first.parts[0]):
            self.open[0].remarks += first.remarks + first.parts[0].texts
            self.open[0].implication |= first.implication
            self.open[0].labels += first.labels
            if first.implication:
                yield from self.arrow(first.link or first.link_after)
            return
        columns = {each.column: each for each in self.open if each.aligned} if len(self.open) > 1 else {}
        now: list[OpenChain] = []
        for statement in row:
            head = statement.parts[0]
            above = columns.pop(statement.column, None) if not head.texts and statement.aligned else None
            if statement is first:
                target = self._main(statement, above)
                linked = target is not None and _link(target, statement, new_formula)
            else:
                target = above or now[-1]
                linked = statement.aside and not head.texts and _link(target, statement, False)
            if not linked and first_operator(head.texts[0] if head.texts else "") not in ("", "-", "−"):
                head.doubtful = True
            if not linked:
                self._join(statement, now, new_formula)
            kept = target if linked and target else statement
            if not now or now[-1] is not kept:
                now.append(kept)
        if self.open:
            continued = {id(each) for each in now}
            if len(self.open) == 1 and now[0].implication and now[0].fresh:
                self.open[0].implication = True
            yield from (each for each in self.open if id(each) not in continued)
        self.open = list({id(each): each for each in now}.values()) if len(now) > 1 else now

    def _join(self, statement: OpenChain, before: list[OpenChain], new_formula: bool) -> None:
        """Note what stands before a statement, and what joins the two."""
        arrow, self._arrow = self._arrow, None
        if before:
            statement.previous = before[-1]
        elif arrow:
            statement.previous, statement.link = arrow
            statement.implication = True
        elif self.open:
            statement.previous = last = self.open[-1]
            is_row = not (new_formula or last.aside or statement.implication) and statement.parts[0].texts
            statement.link = statement.link or last.link_after or ("row" if is_row else "")

    def _main(self, statement: OpenChain, above: OpenChain | None) -> OpenChain | None:
        """The statement of the last row that the start of this one would continue."""
        if not self.open or statement.implication:
            return None
        if above is not None and above.aside:
            return above
        main = [each for each in self.open if not each.aside]
        if len(main) == 1:
            return main[0]
        if main and (main[-1].aligned or (main[-1].implication and not any(each.aligned for each in main))):
            return main[-1]
        head, others = statement.parts[0], (sign for each in main[1:] for sign in each.signs)
        if main and main[0].aligned and statement.aligned and not (head.texts or main[-1].implication):
            is_range = all(sign.relation in ("<", "<=", ">", ">=", "!=") for sign in others)
            return main[0] if is_range and statement.signs[0].relation == "=" else None
        if main and head.texts and (first_operator(head.texts[0]) or _unfinished(main[-1].parts[-1])):
            return main[-1]
        return None


def _is_remark(part: OpenSide) -> bool:
    return not part.texts or part.texts == [r"\vdots"] or bool(ONLY_WORDS.fullmatch(part.texts[0]))


def _unfinished(part: OpenSide) -> bool:
    return not part.texts or bool(last_operator(part.texts[-1]))


def _link(chain: OpenChain, new: OpenChain, new_formula: bool) -> bool:
    """Add a statement to a chain if it continues it. If that is unclear, put both ends in doubt."""
    tail, head = chain.parts[-1], new.parts[0]
    if not head.texts:
        if not new.signs:
            return False
        if not tail.texts and chain.signs and chain.signs[-1].relation == new.signs[0].relation:
            chain.parts.pop()
            chain.signs.pop()
    elif not tail.texts:
        # On a worksheet, "1+1=" and "2+2=" are separate questions.
        if not chain.signs or new.fresh or (new.signs and (new_formula or new.aligned)):
            return False
        chain.parts[-1] = head
    else:
        verdict = _continues_side(chain, new, new_formula)
        if verdict == "doubt" or (verdict == "join" and new_formula):
            tail.doubtful = head.doubtful = True
        if verdict != "join" or new_formula:
            return False
        operator = last_operator(tail.texts[-1])
        if operator and operator == first_operator(head.texts[0]):
            head.texts[0] = head.texts[0].replace(operator, "", 1)
        head.texts[0] = head.texts[0][_repeated_dots(tail, head) :]
        tail.texts += head.texts
        tail.end, tail.closed = head.end, head.closed
        tail.doubtful |= head.doubtful
    if not chain.signs:
        chain.column = new.column
    chain.parts += new.parts[1:]
    chain.signs += new.signs
    chain.remarks += new.remarks
    chain.labels += new.labels
    chain.link_after = new.link_after
    chain.is_displayed |= new.is_displayed
    chain.aligned |= new.aligned
    chain.implication |= new.implication
    chain.ignored |= new.ignored
    return True


def _repeated_dots(tail: OpenSide, head: OpenSide) -> int:
    """The length of the dots with which a row takes up those that end the row before."""
    dots = _DOTS_FIRST.match(head.texts[0])
    return dots.end() if dots and _DOTS_LAST.search(tail.texts[-1][-30:]) else 0


def _continues_side(chain: OpenChain, new: OpenChain, new_formula: bool) -> str:
    tail, head = chain.parts[-1], new.parts[0]
    if tail.closed or new.fresh:
        return "split"
    if last_operator(tail.texts[-1]) or _LARGE_OPERATOR_LAST.search(tail.texts[-1][-80:]):
        return "join"
    if _repeated_dots(tail, head):
        return "join"
    operator = first_operator(head.texts[0])
    under_side = new.indented and chain.aligned
    if operator in ("-", "−"):
        if under_side or not (new.signs or new_formula):
            return "join"
        own_left_side = new.aligned and not new.indented
        return "split" if chain.signs and (own_left_side or NUMBER.fullmatch(tail.texts[-1])) else "doubt"
    if operator:
        return "join"
    if under_side and not (new_formula or new.signs) and _FACTOR.match(head.texts[0]):
        return "join"
    if new_formula or (new.aligned and not new.indented):
        return "split"
    # Two brackets may be a product that runs over the break.
    product = _BRACKET.match(head.texts[0]) and not (chain.signs and NUMBER.fullmatch(tail.texts[-1]))
    return "doubt" if under_side or product else "split"


def split_chains(formula: str) -> list[Chain]:
    """The chains of one formula that stands without delimiters."""
    source = Source(formula)
    return typed_chains(Expanded(source.text, 0), source, source.text)


def typed_chains(formula: Expanded, source: Source, context: str) -> list[Chain]:
    linker = Linker()
    statements = [each for row in rows_of(formula, source, True) for each in linker.add(row, False)]
    return [make_chain(each, source, context) for each in statements + linker.close() if each.signs]


def make_chain(
    statement: OpenChain, source: Source, context: str, floor: int = 0, scope: Scope = ()
) -> Chain:
    """`context` is the source without its comments and code; no sentence starts before `floor`."""
    sides = tuple([_side(part, source) for part in statement.parts])
    start, end = statement.parts[0].start, statement.parts[-1].end
    before = context[max(floor if floor <= start else 0, start - CONTEXT_CHARACTERS) : start]
    if stop := _LAST_FULL_STOP.match(before):
        before = before[stop.end() :]
    after = context[end : end + CONTEXT_CHARACTERS]
    if stop := _SENTENCE_END.search(after):
        after = after[: stop.start() + 1]
    remarks = [each for each in statement.remarks[:CONTEXT_CHARACTERS] if each not in after]
    after = tidy(" ".join([*remarks, after]))[:CONTEXT_CHARACTERS]
    signs = statement.signs
    if _is_congruence(statement, after):
        signs = [replace(each, relation="other") for each in signs]
    before, labels = tidy(before.rpartition("。")[2]), tuple(dict.fromkeys(statement.labels))
    label = _LEADING_LABEL.match(sides[0].text)
    if label and (label["model"] and signs[0].relation != "~"):  # A : B is a ratio, or a product
        label = None
    return Chain(
        (replace(sides[0], text=sides[0].text[label.end() :]), *sides[1:]) if label else sides,
        tuple(signs),
        before,
        after,
        statement.implication,
        scope,
        labels,
        statement.is_displayed,
        statement.link,
        (label["hypothesis"] or label["model"] or "") if label else "",
    )


def _is_congruence(statement: OpenChain, after: str) -> bool:
    if "mod" in after and _MODULUS_AFTER.match(after):
        return True
    last = statement.parts[-1]
    return any(
        "od" in text and (_MODULUS.search(text) or (part is last and _LAST_MODULUS.search(text)))
        for part in statement.parts
        for text in part.texts
    )


def _without_row_marks(text: str) -> str:
    """Those of a matrix or of cases stay."""
    depth = 0

    def plain(match: re.Match[str]) -> str:
        nonlocal depth
        depth += (match["side"] == "begin") - (match["side"] == "end")
        return " " if match["mark"] and not depth else match[0]

    if _STACKED.search(text):
        return text
    return _ROW_MARKS.sub(plain, text if r"\begin" in text else _REPEATED_OPERATOR.sub(r"\1", text))


def _rejoined(split: re.Match[str]) -> str:
    return f" {split[2]} " if split[1].count("right") == split[3].count("left") else split[0]


def _side(part: OpenSide, source: Source) -> Side:
    written = source.text[part.start : part.end] if part.texts else ""
    text = " ".join(part.texts)
    if "&" in text or "\\\\" in text:
        text = _without_row_marks(text)
    if r"\right." in text:
        text = _SPLIT_BRACKET.sub(_rejoined, text)
    text = tidy(text)
    cut_off = last_operator(text) or first_operator(text) not in ("", "-", "−", "+", "±", r"\pm", r"\mp")
    if part.doubtful or cut_off or HOLE in text:
        text = ""
    return Side(written if text == written else text, written)
