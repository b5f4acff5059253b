"""Finds the structure of Markdown, and blanks out its code and the marks of its containers."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

from .markdown_parser import DIRECTIVE, parser
from .scopes import kind_of_name
from .separators import BEGIN
from .source import FILLER, Edit, Mark, Source, hole, overwrite

NOT_FOLLOWED = "files that Markdown includes are not followed; name that file too, to check its steps"
_LINES_AT_ONCE = 2_000
_MATH_FENCE = re.compile(r"math|\{math\}.*|\{=(?:la)?tex\}|\{\.math\}")
_CODE_DIRECTIVE = re.compile(
    r"\{(?:[.=]|code|source|literal|raw|mermaid|tikz|(?:r|R|python|julia|ojs|bash|sh|sql|stan|js|css|dot)\b)"
)
_INCLUSION = re.compile(r"\{include\}|\{r\b[^\n]*\bchild *+=")
_OPTIONS = re.compile(
    r"(?:[ \t>]*+:[\w-]++:(?![`\w])[^\n]*+\n)++|[ \t]*+---\n(?:[ \t]*+[\w-]++:[^\n]*+\n)++[ \t]*+---\n"
)
_DISPLAY = re.compile(rf"\s*+(?:\$\$|\\\[|{BEGIN})")
_FORMULA = re.compile(r"\$[^$\n=]*+=[^$\n]*+\$(?!\w)")
_TITLE = re.compile(r"\"([^\"]*+)\"")


def _tokens(source: Source, text: str, indented_code: bool) -> Iterator[tuple[Token, int, int]]:
    """Block tokens with their first and last lines, parsed a part at a time to bound the memory."""
    starts, first, count = source.line_starts, 0, _LINES_AT_ONCE
    lines = len(starts) - 1
    while first < lines:
        last = min(lines, first + count)
        tokens = parser(indented_code).parse(text[starts[first] : starts[last]])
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


def _name_and_title(info: str) -> tuple[str, str]:
    """Of `{prf:theorem} Bayes`, `{#thm-bayes .wide}` or `question "Exercise 2"`."""
    directive, quoted = DIRECTIVE.match(info), _TITLE.search(info)
    words = re.findall(r"[\w:]+", _TITLE.sub("", info))
    name = directive["name"] if directive else next(filter(kind_of_name, words), "")
    return name, quoted[1] if quoted else directive["title"].strip() if directive else ""


class Blocks:
    def __init__(self, source: Source, text: str) -> None:
        self.source = source
        self.text = text
        self.starts = source.line_starts
        self.edits: list[Edit] = []
        self.marks: list[Mark] = []
        self._quoted: dict[int, int] = {}  # for each line, where its quotation marks end
        self._divisions: list[tuple[Mark, int]] = []  # with the line of each
        self._list = (0, 0)  # the lines of the last numbered list

    def hide(self, indented_code: bool) -> tuple[str, list[Mark]]:
        text, starts = self.text, self.starts
        dollars = nested = 0
        heading = None
        for token, first, last in _tokens(self.source, text, indented_code):
            start = starts[first]
            if first and not text[starts[first - 1] : start].strip(" \t\n>"):
                dollars = nested = 0
            # In a display, a line that starts with ">" or holds only "=" is maths.
            in_display = dollars % 2 or nested > 0
            is_maths = token.type == "code_block" and (in_display or _DISPLAY.match(token.content))
            if token.type == "inline" or is_maths:
                more = _opens(token.content)
                dollars, nested = dollars + more[0], nested + more[1]
                if heading and not (dollars % 2 or nested > 0):
                    heading.text = token.content
                    self.marks += [Mark("heading", heading.start, heading.start), heading]
                heading = None
            elif token.type in ("fence", "code_block"):
                self._code(token, first, last)
            elif token.type == "hr" and not in_display:
                self.marks.append(Mark("heading", start, start))
            elif token.type == "heading_open" and not in_display:
                heading = Mark("section", start, start, level=int(token.tag[1]))
            elif not in_display:
                self._container(token, first, last)
        self.marks += [mark.closed_at(len(text)) for mark, _ in self._divisions]
        return overwrite(text, self.edits), self.marks

    def _end(self, line: int) -> int:
        """Where the line before this one ends."""
        return self.starts[line] - 1

    def _blank(self, start: int, end: int) -> None:
        self.edits.append((start, re.sub(r"[^\n]", FILLER, self.text[start:end])))

    def _enclose(self, name: str, title: str, first: int, last: int) -> None:
        mark = Mark("open", self.starts[first], self.starts[first], title, name)
        self.marks += [mark, mark.closed_at(self._end(last))]

    def _container(self, token: Token, first: int, last: int) -> None:
        start = self.starts[first]
        if token.type == "blockquote_open":
            self._unquote(first, last)
        elif token.type == "ordered_list_open":
            self._list = first, last
        elif token.type == "list_item_open" and token.info and self._list == (first, last):
            # Its author numbers the paragraphs by hand, without indenting what belongs to them.
            self.marks.append(Mark("item", start, start, name="1"))
        elif token.type in ("list_item_open", "dd_open"):
            self._enclose("item", "", first, last)
        elif token.type == "footnote_reference_open":
            self._enclose("", "", first, last)
        elif token.type == "admonition_open":
            self._enclose(*_name_and_title(token.info), first, last)
            quote = self.text.find('"', start, self._end(first + 1))
            self._blank(start, quote if quote >= 0 else self._end(first + 1))
        elif token.type == "directive_open":
            self._enclose(*_name_and_title(token.info), first, last)
            self._blank_opener(first)
            if not self.text[self.starts[last - 1] : self._end(last)].strip("`~> \t"):
                self._blank(self.starts[last - 1], self._end(last))
        elif token.type == "division":
            self._division(token.info, first)

    def _unquote(self, first: int, last: int) -> None:
        for line in range(first, last):
            after = self._quoted.get(line, self.starts[line])
            mark = self.text.find(">", after, self.starts[line + 1])
            if mark >= 0 and (line == first or not self.text[after:mark].strip()):
                self.edits.append((mark, " "))
                self._quoted[line] = mark + 1

    def _blank_opener(self, line: int) -> None:
        """A directive's first line, but for its title, and its options."""
        start, end = self.starts[line], self._end(line + 1)
        self._blank(start, self.text.find("}", start, end) + 1 or end)
        self._blank_options(line + 1)

    def _blank_options(self, line: int) -> None:
        if options := _OPTIONS.match(self.text, self.starts[line]):
            self._blank(*options.span())

    def _division(self, info: str, line: int) -> None:
        start, end = self.starts[line], self._end(line + 1)
        if info:
            name, title = _name_and_title(info)
            name = (
                "code"
                if info.startswith(("{code", "{literal", "{raw"))
                else "math"
                if _MATH_FENCE.match(info)
                else name
            )
            mark = Mark("open", start, start, title, name)
            self._divisions.append((mark, line))
            if mark.name not in ("code", "math"):
                self.marks.append(mark)
                self._blank_opener(line)
        elif self._divisions:
            mark, first = self._divisions.pop()
            if mark.name == "math":
                self._display(":::", first, line + 1)
            elif mark.name == "code":
                self.edits.append(hole(mark.start, end))
            else:
                self.marks.append(mark.closed_at(end))
                self._blank(start, end)

    def _code(self, token: Token, first: int, last: int) -> None:
        start, end = self.starts[first], min(self._end(last), len(self.text))
        if _MATH_FENCE.fullmatch(token.info.strip()):
            self._display(token.markup, first, last)
        elif end > start:
            self.edits.append(hole(start, end))
            if token.type == "code_block" and _FORMULA.search(token.content):
                self._fault(first, "it is indented as code; indent it less, to have it checked")
            elif _INCLUSION.match(info := token.info.strip()):
                self._fault(first, NOT_FOLLOWED)
            elif DIRECTIVE.match(info) and not _CODE_DIRECTIVE.match(info) and _FORMULA.search(token.content):
                self._fault(first, "this directive is taken for code; put its formulas in a {note}")

    def _fault(self, line: int, reason: str) -> None:
        self.marks.append(Mark("fault", self.starts[line], self._end(line + 1), reason))

    def _display(self, fence: str, first: int, last: int) -> None:
        text, first_end, end = self.text, self._end(first + 1), self._end(last)
        opener = text.find(fence, self.starts[first])
        closer = text.find(fence, max(self.starts[last - 1], first_end), end)
        if closer < 0:
            self._fault(first, f"{fence} is never closed; add the closing fence")
            return
        content = text[first_end:closer]
        delimiter = "" if "$" in content or r"\[" in content.replace("\\\\", "") else "$$"
        head = text.find("}", opener, first_end) + 1 or first_end
        self.edits += [(opener, delimiter.ljust(head - opener)), (closer, delimiter.ljust(end - closer))]
        self._blank_options(first + 1)
