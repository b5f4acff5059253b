"""CommonMark's blocks, with the containers of MkDocs, MyST, Pandoc, Quarto and bookdown."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from .scopes import kind_of_name

# The plug-in for admonitions ends one at two blank lines, which MkDocs does not, and knows no tabs.
_ADMONITION = re.compile(r"(?:!!!|\?\?\?\+?) *+(?=\w)|===[!+]{0,2} ++(?=\")")
_PANDOC_ITEM = re.compile(
    r"(?:\((?:[A-Za-z]|[ivx]{2,4}|\d{1,3}|@[\w-]*+)\)|(?:[a-z#]|[ivx]{2,4})[.)]|[A-Z]\))(?:\s++|\Z)"
)
DIRECTIVE = re.compile(r"\s*+\{(?P<name>[\w:-]++)(?P<options>[^\n]*?)\}(?P<title>.*)")
_PROSE_DIRECTIVE = re.compile(
    "admonition|attention|caution|danger|error|hint|important|note|seealso|tip|warning|prf:.*|margin|sidebar"
    "|topic|dropdown|toggle|tab|tabs|tabbed|tab-set|tab-item|card|grid|grid-item|grid-item-card|div|container"
    "|only|epigraph|figure|table|list-table|aside|block2?|asis|(?:exercise|solution)-end"
)
_INDENT = 4


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _contain(state: StateBlock, kind: str, info: str, lines: tuple[int, int, int], indent: int) -> None:
    """`lines` are the container's first line, and the ends of its content and of itself."""
    first, last, end = lines
    token = state.push(f"{kind}_open", "div", 1)
    token.info, token.map = info, [first, end]
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, last
    state.line = first + 1
    while state.line < last:
        line = state.line
        state.md.block.tokenize(state, line, last)
        state.line = max(state.line, line + 1)
    state.blkIndent, state.lineMax = outer
    state.push(f"{kind}_close", "div", -1)
    state.line = end


def _indented_container(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """An admonition, a tab, or what is indented under an item such as "(a)"."""
    text = _line(state, first)
    admonition = _ADMONITION.match(text)
    item = None if admonition or silent else _PANDOC_ITEM.match(text)
    if state.is_code_block(first) or not (admonition or item):
        return False
    if silent:
        return True
    indent, last = state.sCount[first] + (min(item.end(), _INDENT) if item else _INDENT), first + 1
    # As in a list, the lines of a paragraph need not all be indented.
    while last < end and (
        state.isEmpty(last)
        or state.sCount[last] >= indent
        or not (state.isEmpty(last - 1) or _starts_block(state, last))
    ):
        last += 1
    lazy = [line for line in range(first + 1, last) if state.sCount[line] < indent]
    for line in lazy:
        state.sCount[line] = indent
    if item:
        state.push("inline", "", 0).content = text
        state.tokens[-1].map = [first, first + 1]
    kind, info = ("admonition", text[admonition.end() :]) if admonition else ("part", "")
    _contain(state, kind, info, (first, last, last), indent)
    return True


def _starts_block(state: StateBlock, line: int) -> bool:
    text = _line(state, line)
    is_outside = state.sCount[line] < state.blkIndent
    return (
        is_outside
        or text.startswith(("#", "```", "~~~", ":::"))
        or any(each.match(text) for each in (_ADMONITION, _PANDOC_ITEM))
    )


def _directive(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A fence such as ```{note}, whose content is Markdown."""
    found = DIRECTIVE.match(_line(state, first).lstrip("`~"))
    if not (found and (_PROSE_DIRECTIVE.fullmatch(found["name"]) or kind_of_name(found["name"]))):
        return False
    if not fence(state, first, end, silent):
        return False
    token, after = state.tokens.pop(), state.line
    is_closed = after > first + 1 and _line(state, after - 1).startswith(token.markup)
    _contain(state, "directive", token.info, (first, after - is_closed, after), state.sCount[first])
    return True


def _division(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """A line of colons. Pandoc nests these by their attributes, and not by their length."""
    text = _line(state, first)
    if state.is_code_block(first) or not text.startswith(":::"):
        return False
    if not silent:
        token = state.push("division", "div", 0)
        token.info, token.map = text.strip(": \t"), [first, first + 1]
        state.line = first + 1
    return True


@cache
def parser(indented_code: bool) -> MarkdownIt:
    result = MarkdownIt("commonmark", {"maxNesting": 60})
    result.use(footnote_plugin, inline=False, move_to_end=False).use(deflist_plugin)
    result.disable(["inline", "text_join", "html_block", "reference"])
    result.block.ruler.before("fence", "directive", _directive)
    for rule in (_indented_container, _division):
        result.block.ruler.before("fence", rule.__name__, rule, {"alt": ["paragraph", "blockquote", "list"]})
    return result if indented_code else result.disable("code")
