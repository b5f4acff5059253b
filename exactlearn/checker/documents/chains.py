"""Makes chains from linked statements, with the sentence around each."""

import re
from dataclasses import replace

from ..items import Chain, Side
from .limits import CONTEXT_CHARACTERS
from .linker import Linker
from .macros import Expanded
from .separators import OPERATOR, TEXT, first_operator, last_operator
from .source import HOLE, Source, tidy
from .statements import OpenChain, OpenSide, rows_of

_FULL_STOP = (
    r"[.?!](?<!\.\w\.)(?<!\\right\.)(?<!\\left\.)(?:\s*+(?:\$\$?|\\[\])]|\\end\{\w+\*?\}))?"
    r"(?:[ \t]*+\n[ \t]*+\n|\s++(?=[^\W\da-z_]|\\item|[-*#] ))"
)
_SENTENCE_END = re.compile(rf"{_FULL_STOP}|。|\n[ \t]*+\n(?!\s*+[a-z])|\n[ \t]*+[-*] |\\item")
_LAST_FULL_STOP = re.compile(rf".*{_FULL_STOP}", re.DOTALL)
_MODULUS = re.compile(rf"\\p(?:mo|o)d(?![A-Za-z])|\(\s*+(?:\\b?|{TEXT}\{{\s*|\\[a-z]+\{{)?mod")
_LAST_MODULUS = re.compile(r"(?:\\b?|\b)mod(?:ulo)?\b")
_MODULUS_AFTER = re.compile(r"(?:\W|\\[a-z]+){0,10}?[pb]?mod(?:ulo)?(?![a-z])")
_ROW_MARKS = re.compile(r"\\\\(?:\[[^\]]{1,12}\])?|(?<!\\)&|\\q?quad(?![A-Za-z])")
_REPEATED_OPERATOR = re.compile(rf"({OPERATOR})\s*+\\\\(?:[\s&]|\\q?quad)*+\1")
_HAS_ROWS = re.compile(r"\\begin|\\substack|matrix")
_SPLIT_BRACKET = re.compile(r"\\right\.\s*+\\left\.")


def split_chains(formula: str) -> list[Chain]:
    """The chains of one formula that stands without delimiters."""
    source = Source(formula)
    return typed_chains(Expanded(source.text, 0), source, source.text)


def typed_chains(formula: Expanded, source: Source, context: str) -> list[Chain]:
    linker = Linker()
    statements = [each for row in rows_of(formula, source, True) for each in linker.add(row, False)]
    return [make_chain(each, source, context) for each in statements + linker.close() if each.signs]


def make_chain(statement: OpenChain, source: Source, context: str, floor: int = 0) -> Chain:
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
    return Chain(sides, tuple(signs), tidy(before.rpartition("。")[2]), after, statement.implication)


def _is_congruence(statement: OpenChain, after: str) -> bool:
    if "mod" in after and _MODULUS_AFTER.match(after):
        return True
    last = statement.parts[-1]
    return any(
        "od" in text and (_MODULUS.search(text) or (part is last and _LAST_MODULUS.search(text)))
        for part in statement.parts
        for text in part.texts
    )


def _side(part: OpenSide, source: Source) -> Side:
    written = source.text[part.start : part.end] if part.texts else ""
    text = " ".join(part.texts)
    if ("&" in text or "\\\\" in text) and not _HAS_ROWS.search(text):
        text = _ROW_MARKS.sub(" ", _REPEATED_OPERATOR.sub(r"\1", text))
    if r"\right." in text:
        text = _SPLIT_BRACKET.sub(" ", text)
    text = tidy(text)
    cut_off = last_operator(text) or first_operator(text) not in ("", "-", "−", "+", "±", r"\pm", r"\mp")
    if part.doubtful or cut_off or HOLE in text:
        text = ""
    return Side(written if text == written else text, written)
