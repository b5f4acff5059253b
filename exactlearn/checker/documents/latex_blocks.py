"""Finds the structure of a LaTeX source: sections, environments, items and macros that wrap prose."""

import re
from collections.abc import Iterator

from .bare import has_prose
from .definitions import define
from .limits import MAX_BLOCK_NESTING
from .scopes import kind_of_name
from .separators import ROW_ENVIRONMENTS
from .source import GROUP, Mark

_LEVELS = (
    "part",
    "chapter",
    "section",
    "subsection",
    "subsubsection",
    "paragraph",
    "subparagraph",
    "frametitle",
)
_ITEMS = ("item", "part", "subpart", "subsubpart", "bonuspart", "titledpart", "choice", "task")
_LISTS = re.compile(r"\w*(?:itemize|enum|enumerate|item|description|list|parts|questions|choices|tasks)\*?")
# These only lay out what they hold.
_LAYOUT = re.compile(
    rf"(?:{ROW_ENVIRONMENTS}|\w*matrix|\w*cases|subequations|subarray|document|center|flush\w+"
    r"|quot\w+|minipage|multicols|columns?|\w*figure|\w*table|tabu\w*|small|footnotesize|\w*spac\w+|samepage|frame)\*?"
)
_STYLE = re.compile(
    r"text\w*|math\w*|emph|underline|uline|\w*box|\w*color|hl|noindent|\w*skip|center\w*|par|small|[lL]arge"
    r"|bf|it|em|ensuremath|only|uncover|onslide|visible|alert|index|intertext|shortintertext|\w*brace"
)
_TOKEN = re.compile(
    r"\\(?P<side>begin|end)\s*+\{(?P<environment>[\w*-]{1,40})\}(?:[ \t]*+\[(?P<note>[^\[\]\n]{0,200})\])?"
    r"|\\(?:newtheorem\*?|newtcbtheorem|declaretheorem)\s*+\{(?P<theorem>\w++)\}"
    r"(?:\[\w*+\])?(?:\{(?P<title>[^{}]*+)\})?"
    r"|\\(?P<name>[A-Za-z]++)\*?(?P<argument>(?:\[[^\[\]\n]{0,200}\])?[ \t]*+\{)?|\\.|[{}]"
)
_TITLE = re.compile(GROUP)
_SHORTEST_PROSE = 20


def blocks(text: str) -> Iterator[Mark]:
    """The marks, in no order."""
    environments: list[Mark] = []
    braces: list[re.Match[str]] = []
    position = 0
    while match := _TOKEN.search(text, position):
        start, position = match.span()
        name = match["name"]
        if match["side"]:
            yield from _environment(match, environments)
        elif match["theorem"]:
            yield Mark("theorem", start, start, match["title"] or "", match["theorem"])
        elif name and (end := define({}, text, start)):
            position = end
        elif match[0] == "}":
            if braces and (opener := braces.pop())["name"]:
                yield from _wrapper(opener, position)
        else:
            if match["argument"] or match[0] == "{":
                braces.append(match)
            in_list = bool(environments) and environments[-1].name == "list"
            if name == "item" or (name in _ITEMS and in_list):
                yield Mark("item", start, start, name=name)
            elif name in _LEVELS and match["argument"]:
                title = _TITLE.match(text, position - 1, position + 300)
                words = re.sub(r"\\[A-Za-z]+", "", title[0]) if title else ""
                yield Mark("section", start, start, words, level=_LEVELS.index(name))
            elif name and _leads(name) and not (match["argument"] and _is_answer(name)):
                yield Mark("lead", start, start, name=name)
    yield from (each.closed_at(len(text)) for each in environments)


def _leads(name: str) -> bool:
    # Short names, such as \prob, \cor and \ex, are more often symbols.
    return kind_of_name(name) is not None and (len(name) > 4 or _is_answer(name))


def _is_answer(name: str) -> bool:
    return kind_of_name(name) in ("proof", "solution")


def _environment(match: re.Match[str], opened: list[Mark]) -> Iterator[Mark]:
    name = match["environment"]
    if _LAYOUT.fullmatch(name):
        return
    name = "list" if _LISTS.fullmatch(name) else name
    if match["side"] == "end":
        index = next((i for i in reversed(range(len(opened))) if opened[i].name == name), len(opened))
        yield from (each.closed_at(match.end("environment") + 1) for each in opened[index:])
        del opened[index:]
    elif len(opened) < MAX_BLOCK_NESTING:
        opened.append(Mark("open", match.start(), match.start(), match["note"] or "", name))
        yield opened[-1]


def _wrapper(opener: re.Match[str], end: int) -> Iterator[Mark]:
    name, start = opener["name"], opener.start()
    if name in _LEVELS or name in _ITEMS or _STYLE.fullmatch(name) or (_leads(name) and not _is_answer(name)):
        return
    words = opener.string[opener.end() : min(end - 1, opener.end() + 300)]
    is_long = len(words) >= _SHORTEST_PROSE and " " in words
    if _is_answer(name) and not is_long and "$" not in words:
        yield Mark("lead", start, start, words, name)
    elif _is_answer(name) or (is_long and has_prose(words)):
        mark = Mark("open", start, start, name=name)
        yield from (mark, mark.closed_at(end))
