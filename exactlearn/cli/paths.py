"""From the paths on the command line to their findings. No file's failure stops the rest."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from exactlearn.checker import check
from exactlearn.checker.check import Report
from exactlearn.checker.documents import format_of
from exactlearn.checker.documents.limits import MAX_DOCUMENT_BYTES
from exactlearn.checker.reporting.survey import Survey
from exactlearn.errors import InvalidModel
from exactlearn.model.escaping import inert

from .output import explained

_STANDARD_INPUT = "<stdin>"
_SUFFIXES = ".tex, .md, .Rmd, .qmd, .ipynb or .txt"


def survey_paths(paths: Sequence[str], report: Path | None = None) -> Survey:
    """The `report` that is being replaced is no document of a folder."""
    survey = Survey()
    documents: dict[str, str] = {}
    for path in paths:
        for document in _documents_in(path, survey) if path != "-" and os.path.isdir(path) else [path]:
            real = document if document == "-" else os.path.realpath(document)
            if document == path or not report or real != os.path.realpath(report):
                documents.setdefault(real, document)
    names, found = list(documents.values()), {}
    for name in _with_progress(names) if len(names) > 1 and "-" not in names and _is_watched() else names:
        path = _STANDARD_INPUT if name == "-" else name
        survey.add(Report((), path))  # its place in the order
        try:
            found[os.path.realpath(path)] = (
                _check_standard_input(paths) if name == "-" else _check_file(name, paths)
            )
        except Exception as error:
            survey.refuse(path, explained(error).removeprefix(f"{path} "))
    # On its own, a chapter lacks its document's macros, and looks for its files in the wrong place.
    included = {real: set(map(os.path.realpath, each.included)) for real, each in found.items()}
    chapters = {inner for outer in found for inner in included[outer] if outer not in included.get(inner, ())}
    for real, each in found.items():
        if real not in chapters:
            survey.add(each)
    return survey


def _documents_in(folder: str, survey: Survey) -> list[str]:
    found: list[Path] = []
    failures: list[OSError] = []
    for parent, folders, files in os.walk(folder, onerror=failures.append):
        folders[:] = sorted(name for name in folders if not _belongs_to_a_tool(parent, name))
        # Hidden files are editors' locks and macOS's resource forks. Reading a pipe would never end.
        paths = (Path(parent, name) for name in files if not name.startswith(".") and format_of(name))
        found += [path for path in paths if os.path.isfile(path) or not os.path.exists(path)]
    for failure in failures:
        survey.refuse(failure.filename, explained(failure))
    if not found and not failures:
        survey.refuse(folder, f"the folder holds no {_SUFFIXES} file")
    return list(map(str, sorted(found)))


def _belongs_to_a_tool(parent: str, name: str) -> bool:
    is_environment = any(
        os.path.exists(os.path.join(parent, name, mark)) for mark in ("pyvenv.cfg", "conda-meta")
    )
    return is_environment or name.startswith(".") or name in ("node_modules", "site-packages")


def _check_file(path: str, named: Sequence[str]) -> Report:
    if format_of(path) is None and os.path.exists(path):
        raise InvalidModel(
            f"is not a {_SUFFIXES} file; if it is such text, pipe it into `exactlearn check -`"
        )
    return check.check_file(path, named)


def _check_standard_input(named: Sequence[str]) -> Report:
    if sys.stdin is None:
        raise InvalidModel("is closed: pipe a document in, or name a file")
    return check.check_content(sys.stdin.buffer.read(MAX_DOCUMENT_BYTES + 1), _STANDARD_INPUT, named)


def _is_watched() -> bool:
    return sys.stderr is not None and sys.stderr.isatty()


def _with_progress(names: Sequence[str]) -> Iterator[str]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}", markup=False)
    # Without a thread to refresh it, the bar takes no time from a long file.
    with Progress(*columns, console=Console(stderr=True), transient=True, auto_refresh=False) as progress:
        task = progress.add_task("", total=len(names))
        for done, name in enumerate(names):
            progress.update(task, completed=done, description=inert(name), refresh=True)
            yield name
