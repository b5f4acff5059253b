"""Finds tables, and splits them into cells."""

import re
from collections.abc import Iterator

from exactlearn.errors import ExactLearnError

from .macros import Macros
from .separators import NUMBER, environment_end
from .source import FILLER, GROUP, Finder, Mark, tidy

Rows = tuple[tuple[str, ...], ...]

_PIPE_TABLE = re.compile(
    r"^(?P<head>[^\n|]*+\|[^\n]*+\n)[ \t]*+(?=[^\n|]*+\|)(?=[^\n-]*+-)[-:| \t]++$"
    r"(?P<body>(?:\n[^\n|]*+\|[^\n]*+)*+)",
    re.MULTILINE,
)
_PIPE_CELL = re.compile(r"((?:\$(?![\s\d.,]*+\|)[^$\n]{1,200}+\$(?!\d)|\\.|[^|\n])*+)(?:\||\Z)")
_BEGIN = re.compile(
    r"\\begin\s*+\{(?P<name>(?P<wide>tabular[*xy])|tabular|longtable|array)\}(?:\[\w\])?"
    rf"(?(wide)\s*+{GROUP})\s*+(?P<columns>{GROUP})"
)
_RULES = re.compile(
    r"\\(?:hline|toprule|midrule|bottomrule|addlinespace|endhead|endfirsthead)(?![A-Za-z])(?:\[[^\[\]]*+\])?"
    r"|\\(?:cline|cmidrule(?:\(\w*+\))?|rowcolor|cellcolor)\{[^{}]*+\}"
)
_SEPARATOR = re.compile(r"\\\\(?:\[[^\[\]]{1,12}\])?|\\.|[&{}]")
_SPANNING = re.compile(rf"\s*+\\multicolumn\{{(\d\d?)\}}{GROUP}({GROUP})\s*+")
_DELIMITERS = re.compile(r"(?<!\\)\$|\\[()]")
_BOLD = re.compile(r"\*\*(.+)\*\*|\\text(?:bf|it)\{([^{}]*+)\}")


def pipe_tables(text: str) -> Iterator[Mark]:
    for match in _PIPE_TABLE.finditer(text):
        lines = (match["head"] + match["body"].lstrip("\n")).splitlines()
        rows = tuple(_pipe_cells(line.strip(f" \t{FILLER}").removeprefix("|")) for line in lines)
        yield Mark("table", match.start(), match.start(), rows=rows)


def _pipe_cells(line: str) -> tuple[str, ...]:
    return tuple(match[1] for match in _PIPE_CELL.finditer(line) if match[0])


def latex_tables(text: str) -> Iterator[Mark]:
    """Each tabular, and each ruled array of numbers that is no matrix."""
    finder, position = Finder(text), 0
    while match := _BEGIN.search(text, position):
        start, position = match.span()
        end = finder.find(environment_end(match["name"]), position)[0]
        if end == len(text):
            continue
        body, position = text[position:end], end
        rows = _latex_rows(_RULES.sub(" ", body))
        if match["name"] == "array":
            is_ruled = "|" in match["columns"] or r"\hline" in body
            is_matrix = text[max(0, start - 20) : start].rstrip().endswith(("(", "[", "|", r"\{"))
            if is_matrix or not is_ruled or not any(NUMBER.fullmatch(tidy(c)) for row in rows for c in row):
                continue
        yield Mark("table", start, start, rows=rows)


def _latex_rows(body: str) -> Rows:
    rows: list[list[str]] = [[]]
    depth = start = 0
    body += r" \\"
    for match in _SEPARATOR.finditer(body):
        depth += (match[0] == "{") - (match[0] == "}")
        if depth == 0 and match[0].startswith(("&", "\\\\")):
            cell, start = body[start : match.start()], match.end()
            wide = _SPANNING.fullmatch(cell)
            rows[-1] += [wide[2][1:-1], *[""] * (int(wide[1]) - 1)] if wide else [cell]
            if match[0] != "&":
                rows.append([])
    return tuple(tuple(row) for row in rows if "".join(row).strip())


def plain_cell(cell: str, macros: Macros) -> str:
    if bold := _BOLD.fullmatch(cell.strip()):
        cell = bold[1] or bold[2]
    try:
        return tidy(macros.expand(_DELIMITERS.sub("", cell), 0).text)
    except ExactLearnError:
        return tidy(cell)
