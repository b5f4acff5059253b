"""The formats of documents, and the items of each."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from exactlearn.errors import InvalidModel

from ..items import Item
from . import limits
from .macros import Macros
from .project import Project
from .reader import Reader
from .scopes import Outline
from .source import Source

_FORMATS = {"tex": "tex", "ipynb": "ipynb", "txt": "txt"} | dict.fromkeys(
    ("md", "markdown", "rmd", "qmd"), "md"
)
_NOTEBOOK = re.compile(r'\ufeff?\s*\{\s*"(?:cells|metadata|nbformat\w*)"\s*:')
_LATEX = re.compile(
    r"^\ufeff?[ \t]*+(?:\\(?:documentclass|usepackage|(?:sub)*section|chapter|input|include|item|iffalse)\b"
    r"|\\(?:(?:sub)?import|subfile)\{"
    r"|\\begin\{(?:document|verbatim|lstlisting|comment|itemize|enumerate)\}|%)",
    re.MULTILINE,
)
_MARKDOWN = re.compile(r"^(?:```|#{1,6} |<!--)|\A---", re.MULTILINE)


def format_of(path: str | Path) -> str | None:
    """The format that a file's suffix names, if it is one that can be read."""
    return _FORMATS.get(Path(path).suffix.lower()[1:])


def format_named(name: str) -> str | None:
    return "tex" if (word := name.lower().lstrip(".")) == "latex" else _FORMATS.get(word)


def guess_format(text: str) -> str:
    """Markdown, unless the text is plainly a notebook or LaTeX."""
    if _NOTEBOOK.match(text):
        return "ipynb"
    return "tex" if _LATEX.search(text) and not _MARKDOWN.search(text) else "md"


def read_items(text: str, format: str, path: str = "", project: Project | None = None) -> Iterator[Item]:
    """What a document holds, in reading order. `format` is "tex", "md", "ipynb" or "txt"."""
    name = path or "the text"
    limits.check_size(len(text), name)
    if format == "tex":
        return (project or Project(path)).items(Source(text, path))
    if format == "ipynb":
        return _markdown_items([Source(each, path, cell) for cell, each in _markdown_cells(text, name)], True)
    if format in ("md", "txt"):
        return _markdown_items([Source(text, path)], format == "md")
    raise InvalidModel(f"unknown format {format!r}; use tex, md, ipynb or txt")


def _markdown_items(sources: list[Source], indented_code: bool) -> Iterator[Item]:
    from . import markdown

    macros, outline = Macros(), Outline()
    for source in sources:
        text, marks = markdown.hide(source, indented_code)
        yield from Reader(source, text, macros, outline).items(marks, markdown.scan(text, macros))


def _markdown_cells(text: str, name: str) -> list[tuple[int, str]]:
    try:
        cells = json.loads(text.removeprefix("\ufeff"))["cells"]
        return [
            (number, "".join(cell["source"]))
            for number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "markdown"
        ]
    except (ValueError, RecursionError) as error:
        cause = f"its JSON is broken: {error}"
    except (KeyError, TypeError):
        cause = "it has no list of cells, each with a type and a source"
    raise InvalidModel(f"{name} is not a notebook ({cause}); open it in Jupyter and save it again")
