"""Finds the formulas, headings and directives of Markdown and plain text."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from .bare import bare_formulas, has_prose
from .definitions import DEFINERS
from .macros import Macros
from .markdown_blocks import NOT_FOLLOWED, Blocks
from .scopes import leads
from .separators import BEGIN, CLOSERS, closing_dollar, environment_end, unclosed
from .source import BLANK_LINE, FILLER, Edit, Finder, Mark, Source, Span, directive_in, hole, overwrite
from .tables import latex_tables, pipe_tables

_FRONT_MATTER = re.compile(
    r"\s*+---[ \t]*\n(?=[\w\"'#-][^\n]*:|#).*?\n(?:---|\.\.\.)[ \t]*(?=\n|\Z)", re.DOTALL
)
# All but the definitions, which Pandoc's header-includes may hold.
_FRONT_MATTER_NOISE = re.compile(rf"(\\(?:{DEFINERS})(?![A-Za-z]).*)|.")
# Without any of these, a text is only paragraphs, and need not be parsed.
_BLOCK_MARKUP = re.compile(r"```|~~~|    |\t|[#>]|^[ ]*+(?:[-=+*:!?\[]|\d++[.)])", re.MULTILINE)
_HIDDEN = re.compile(
    r"(?P<role>\{(?:math|eq)\}|:(?:math|eqref|eqlabel):)`(?P<content>[^`]++)`"
    r"|(?<=\$\$)[ \t]*+(?P<label>\{#eq-[^{}\n]*+\}|\([\w:-]++\)(?=[ \t]*+(?:\n|\Z)))"
    r"|\\[`\\<]|\$`[^`]++`\$|`++|<!--|<(?P<tag>pre|code|script|style)\b[^<>]*+>"
    # A link's target, but not the second factor of E[X](1-p).
    r"|\]\((?=[/#.]|[^\s()$]*?(?:\.[a-z]{2}|://))[^\s()$\\]*+\)"
    r"|https?://[^\s<>)]++|%(?<![^\n]%)[ \t]*+exactlearn:.*"
)
_OPENER = re.compile(rf"\$\$?|{BEGIN}|\\\\[(\[]|\\[(\[$\\]|\\(?P<definer>{DEFINERS})(?![A-Za-z])")
_CLOSERS = CLOSERS | {r"\\(": r"\\\\\)", r"\\[": r"\\\\\]"}
# After a number, "%" is a percent sign, unless words follow it.
_ESCAPE = re.compile(r"\\.|&(?:lt|gt|amp);|(?:(?<!\d)(?<!\d )%|%(?= *+[^\W\d_]{2}))[^\n]*+\n?")
_STARTS_LINE = re.compile(r"(?:\A|\n|:)[ \t]*+\Z")
_INCLUDE = re.compile(r"^[ \t]*+(?:\{\{< *+include\b|(?:\{% *+include|-++8<-).*\.md\b).*", re.MULTILINE)
_REFERENCES = {"{eq}": r"\ref", ":eqref:": r"\eqref"}
_ENTITIES = {"&lt;": "<   ", "&gt;": ">   ", "&amp;": "&    "}
_DOUBLED_COMMAND = re.compile(r"\\\\[A-Za-z]{2}")
_SINGLE_COMMAND = re.compile(r"(?<!\\)\\[A-Za-z]")
_PROSE_LINE = re.compile(r"^(?:#+ |[^\\\n{}=]*?(?:[^\W\d_]{2,}+ ){3})", re.MULTILINE)


def hide(source: Source, indented_code: bool) -> tuple[str, list[Mark]]:
    """The text without its comments, code and quotation marks, and its structure and directives."""
    text = source.text.replace("{$$}", "  $$").replace("{/$$}", "$$   ")  # Leanpub's delimiters
    marks: list[Mark] = []
    if front := _FRONT_MATTER.match(text):
        text = _FRONT_MATTER_NOISE.sub(lambda each: each[1] or FILLER, front[0]) + text[front.end() :]
    if _BLOCK_MARKUP.search(text):
        text, marks = Blocks(source, text).hide(indented_code)
    finder = Finder(text)
    edits: list[Edit] = []
    comments: list[int] = []  # where each starts and ends
    position = 0
    while match := _HIDDEN.search(text, position):
        token = match[0]
        start, position = match.span()
        if match["role"] or match["label"]:
            edits.append((start, _role(match).ljust(len(token), FILLER)))
        elif token[0] == "`":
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
            comments += [start, position]
            edits.append((start, FILLER * (position - start)))
        elif token[0] != "\\":
            if match["tag"]:
                closer, end = finder.find(f"</{match['tag']}>", position)
                position = end if closer < len(text) else position
            edits.append(hole(start, position))
    text = overwrite(text, edits)
    # A heading or a list that was commented out is none.
    marks = [each for each in marks if each.kind == "directive" or not _within(comments, each.start)]
    marks += [Mark("fault", *each.span(), NOT_FOLLOWED) for each in _INCLUDE.finditer(text)]
    return text, [*marks, *leads(text), *pipe_tables(text), *latex_tables(text)]


def _within(comments: list[int], offset: int) -> bool:
    return bisect_right(comments, offset) % 2 == 1


def _role(match: re.Match[str]) -> str:
    """A role in LaTeX's spelling, with its content at the same offset. A label is left out."""
    role = match["role"] or ""
    if "math" in role:
        return f"${match['content']}$".rjust(len(match[0]))
    return f"{_REFERENCES[role]}{{{match['content']}}}" if role in _REFERENCES else ""


def scan(text: str, macros: Macros) -> Iterator[Span | Mark]:
    """The formulas. Definitions outside them are taken in as they are passed."""
    finder = Finder(text)
    position = prose_start = 0
    while match := _OPENER.search(text, position):
        start, position = match.span()
        if match["definer"]:
            yield from bare_formulas(text, prose_start, start)
            prose_start = position = macros.define(text, start) or position
            yield Mark("definition", start, position)
        elif span := _span(text, match, finder):
            yield from bare_formulas(text, prose_start, start)
            yield span
            prose_start = position = span.end
        elif match["environment"] or (
            match[0] == "$$" and _STARTS_LINE.search(text, max(0, start - 80), start)
        ):
            yield from bare_formulas(text, prose_start, start)
            prose_start = start
            yield unclosed(match)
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
