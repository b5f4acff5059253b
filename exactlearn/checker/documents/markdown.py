"""Finds the formulas, headings and directives of Markdown and plain text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from .bare import bare_formulas, has_prose
from .macros import DEFINERS, Macros
from .separators import BEGIN, CLOSERS, closing_dollar, environment_end
from .source import BLANK_LINE, FILLER, Edit, Finder, Mark, Source, Span, directive_in, hole, overwrite

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w\"'#-][^\n]*:|#).*?\n(?:---|\.\.\.)[ \t]*(?=\n|\Z)", re.DOTALL)
# Without any of these, a text is only paragraphs and lists, and need not be parsed.
_BLOCK_MARKUP = re.compile(r"```|~~~|    |\t|[#>]|^[ ]*[-=]+[ ]*$", re.MULTILINE)
_LINES_AT_ONCE = 2_000
_MATH_FENCES = ("math", "{math}", "{=latex}", "{=tex}", "{.math}")
_HIDDEN = re.compile(
    r"\\[`\\<]|\$`[^`]++`\$|`++|<!--|<(?P<tag>pre|code|script|style)\b[^<>]*+>"
    r"|\]\([^\s()$]*+\)|https?://[^\s<>)]++|%(?<![^\n]%)[ \t]*+exactlearn:.*"
)
_OPENER = re.compile(rf"\$\$?|{BEGIN}|\\\\[(\[]|\\[(\[$\\]|\\(?P<definer>{DEFINERS})(?![A-Za-z])")
_CLOSERS = CLOSERS | {r"\\(": r"\\\\\)", r"\\[": r"\\\\\]"}
# After a number, "%" is a percent sign, unless words follow it.
_ESCAPE = re.compile(r"\\.|&(?:lt|gt|amp);|(?:(?<!\d)(?<!\d )%|%(?= *+[^\W\d_]{2}))[^\n]*+\n?")
_ENTITIES = {"&lt;": "<   ", "&gt;": ">   ", "&amp;": "&    "}
_DOUBLED_COMMAND = re.compile(r"\\\\[A-Za-z]{2}")
_SINGLE_COMMAND = re.compile(r"(?<!\\)\\[A-Za-z]")
_PROSE_LINE = re.compile(r"^(?:#+ |[^\\\n{}=]*?(?:[^\W\d_]{2,}+ ){3})", re.MULTILINE)


@cache
def _parser(indented_code: bool) -> MarkdownIt:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").disable(["inline", "text_join", "html_block", "reference"])
    return parser if indented_code else parser.disable("code")


def _blocks(source: Source, text: str, indented_code: bool) -> Iterator[tuple[Token, int, int]]:
    """Block tokens with their first and last lines, parsed a part at a time to bound the memory."""
    starts, first, count = source.line_starts, 0, _LINES_AT_ONCE
    lines = len(starts) - 1
    while first < lines:
        last = min(lines, first + count)
        tokens = _parser(indented_code).parse(text[starts[first] : starts[last]])
        keep = last - first
        if last < lines:
            # The last block may go on, so the next part starts with it.
            tops = (t for t in reversed(tokens) if t.level == (t.type == "list_item_open"))
            keep = next((t.map[0] for t in tops if t.map), keep)
        for token in tokens:
            if token.map and token.map[0] < keep:
                yield token, first + token.map[0], first + token.map[1]
        first, count = first + keep, _LINES_AT_ONCE if keep else count * 4


def _opens(content: str) -> tuple[int, int]:
    nested = content.count(r"\begin{") - content.count(r"\end{") + content.count(r"\[") - content.count(r"\]")
    return content.count("$$"), nested - content.count(r"\\[") + content.count(r"\\]")


def _hide_blocks(source: Source, text: str, indented_code: bool) -> tuple[str, list[Mark]]:
    starts = source.line_starts
    edits: list[Edit] = []
    marks: list[Mark] = []
    quoted: dict[int, int] = {}  # for each line, where its quotation marks end
    dollars = nested = 0
    heading = None
    for token, first, last in _blocks(source, text, indented_code):
        start, end = starts[first], starts[last] - 1
        if first and not text[starts[first - 1] : start].strip(" \t\n>"):
            dollars = nested = 0
        # In a display, a line that starts with ">" or holds only "=" is maths.
        in_display = dollars % 2 or nested > 0
        if token.type == "inline" or (token.type == "code_block" and in_display):
            more = _opens(token.content)
            dollars, nested = dollars + more[0], nested + more[1]
            if heading is not None and not (dollars % 2 or nested > 0):
                marks.append(Mark("heading", heading, heading))
            heading = None
        elif token.type == "heading_open" and not in_display:
            heading = start
        elif token.type == "blockquote_open" and not in_display:
            for line in range(first, last):
                after = quoted.get(line, starts[line])
                mark = text.find(">", after, starts[line + 1])
                if mark >= 0 and (line == first or not text[after:mark].strip()):
                    edits.append((mark, " "))
                    quoted[line] = mark + 1
        elif token.type == "fence" and token.info.strip() in _MATH_FENCES:
            edits += _as_display(text, token, start, end, starts[first + 1] - 1, starts[last - 1])
        elif token.type in ("fence", "code_block") and end > start:
            edits.append(hole(start, min(end, len(text))))
    return overwrite(text, edits), marks


def _as_display(text: str, fence: Token, start: int, end: int, first_end: int, last_start: int) -> list[Edit]:
    opener = text.find(fence.markup, start)
    closer = text.find(fence.markup, max(last_start, first_end), end)
    if closer < 0:
        return []
    delimiter = "" if "$" in fence.content or r"\[" in fence.content.replace("\\\\", "") else "$$"
    return [(opener, delimiter.ljust(first_end - opener)), (closer, delimiter.ljust(end - closer))]


def hide(source: Source, indented_code: bool) -> tuple[str, list[Mark]]:
    """The text without its comments, code and quotation marks, and its headings and directives."""
    text = source.text
    marks: list[Mark] = []
    if front := _FRONT_MATTER.match(text):
        text = re.sub(r"[^\n]", FILLER, front[0]) + text[front.end() :]
    if _BLOCK_MARKUP.search(text):
        text, marks = _hide_blocks(source, text, indented_code)
    finder = Finder(text)
    edits: list[Edit] = []
    position = 0
    while match := _HIDDEN.search(text, position):
        token = match[0]
        start, position = match.span()
        if token[0] == "`":
            closer, end = finder.find(f"(?<!`)`{{{len(token)}}}(?!`)", position)
            if closer < finder.paragraph_end(position):
                position = end
                edits.append(hole(start, end))
        elif token[0] == "$":
            edits += [(start, " $"), (position - 2, "$ ")]
        elif token[0] == "%":
            marks += directive_in(text, start, position)
            edits.append((start, FILLER * len(token)))
        elif token == "<!--":
            closer, position = finder.find("-->", position)
            marks += directive_in(text, match.end(), closer)
            edits.append((start, FILLER * (position - start)))
        elif token[0] != "\\":
            if match["tag"]:
                closer, end = finder.find(f"</{match['tag']}>", position)
                position = end if closer < len(text) else position
            edits.append(hole(start, position))
    text = overwrite(text, edits)
    # A heading that was commented out is none.
    return text, [each for each in marks if each.kind != "heading" or text[each.start] != FILLER]


def scan(text: str, macros: Macros) -> Iterator[Span]:
    """The formulas. Definitions outside them are taken in as they are passed."""
    finder = Finder(text)
    position = prose_start = 0
    while match := _OPENER.search(text, position):
        start, position = match.span()
        if match["definer"]:
            yield from bare_formulas(text, prose_start, start)
            prose_start = position = macros.define(text, start) or position
        elif span := _span(text, match, finder):
            yield from bare_formulas(text, prose_start, start)
            yield span
            prose_start = position = span.end
    yield from bare_formulas(text, prose_start, len(text))


def _span(text: str, match: re.Match[str], finder: Finder) -> Span | None:
    token = match[0]
    start, inside = match.span()
    if token == "$":
        closer = closing_dollar(text, inside, finder)
        if closer is None or _is_price(text, start, closer):
            return None
        end = closer + 1
    elif match["environment"]:
        closer, end = finder.find(environment_end(match["environment"]), inside)
        if closer == len(text):
            return None
        inside, closer = start, end
    elif token in _CLOSERS:
        closer, end = finder.find(_CLOSERS[token], inside)
        if closer == len(text) or (token != "$$" and closer > finder.paragraph_end(inside)):
            return None
        if BLANK_LINE.search(text, inside, closer) and _PROSE_LINE.search(text, inside, closer):
            return None
    else:
        return None
    body = _unescape(text[inside:closer], token.startswith("\\\\"))
    return Span(start, end, inside, body, token == "$" or token.endswith("("))


def _is_price(text: str, opener: int, closer: int) -> bool:
    before, first = text[opener - 1 : opener], text[opener + 1]
    last, after = text[closer - 1], text[closer + 1 : closer + 2]
    if before.isdigit() and not first.isalnum() and first not in "\\^_":
        return True
    if after.isdigit() and (first.isdigit() or last.isspace()):
        return True
    if last.isspace() and not first.isspace() and (after.isalnum() or after == "\\"):
        return True
    loose = first.isdigit() or first.isspace() or last.isspace() or before.isalnum()
    return loose and " " in (body := text[opener + 1 : closer]) and "\\" not in body and has_prose(body)


def _unescape(body: str, doubled: bool) -> str:
    """Undo Markdown's escapes and drop comments, keeping every offset."""
    if not any(each in body for each in ("\\\\", r"\_", r"\*", r"\<", r"\>", ";", "%")):
        return body
    doubled = (
        doubled or bool(_DOUBLED_COMMAND.search(body) and "&" not in body)
    ) and not _SINGLE_COMMAND.search(body)

    def plain(match: re.Match[str]) -> str:
        found = match[0]
        if found[0] == "&":
            return _ENTITIES[found]
        if found[0] != "\\":
            return " " * (len(found) - 1) + "\n" if found[-1] == "\n" else found
        return " " + found[1] if found[1] in "_*<" else found

    if doubled:
        body = re.sub(r"(?:\\\\)+", lambda run: run[0][: len(run[0]) // 2].rjust(len(run[0])), body)
    return _ESCAPE.sub(plain, body)
