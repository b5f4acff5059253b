"""How a command ends: its report, in UTF-8, and its exit status."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from exactlearn.errors import ExactLearnError
from exactlearn.files import save

WRONG, UNUSABLE = 1, 2

Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        readable=False,
        help="Write the report to a new file, or over an earlier report.",
    ),
]
Budget = Annotated[
    float, typer.Option("--budget", metavar="FACTOR", help="Allow this many times the usual time and memory.")
]
_CHECKED = (
    r"[\d,]+ steps? in [\d,]+ files?: [\d,]+ ok, [\d,]+ rounded, [\d,]+ wrong, [\d,]+ unchecked[.,][^\n]*\n"
)
_FINDING = (
    r"[^\n]*?\d:\d++: (?:ok|rounded|wrong|unchecked|definition|condition|skipped): [^\n]*\n"
    r"(?>(?: *\d+ \||     )[^\n]*\n)++\n"
)
_REPRODUCED = r"(?:All \d+ results match: \d+ printed in the texts, and \d+ ours|\d+ of \d+ results failed)\."
_PREFACE = rf"Each value is computed exactly from a model[^\n]*{_REPRODUCED}"
_FORMS = (
    rf"(?>{_FINDING})*+{_CHECKED}(?:Add --show unchecked [^\n]*\n)?",
    rf"(?:::(?:error|notice) file=[^\n]*\n)*+{_CHECKED}",
    r'\{"files": \[\n(?: [^\n]*\n)*+\], "summary": \{"ok": [^\n]*\}\}\n',
    r'\{\n  "results": \[\n    \{\n      "example": "\w+",\n      "claim": .*'
    r'\n      "fault": [^\n]*\n    \}\n  \]\n\}\n',
    r'<!DOCTYPE html>\n(?:[^\n]*\n){0,200}<main class="exactlearn">\n'
    r"<h1>(?:Checked steps|Worked examples)</h1>\n.*</main>\n</body>\n</html>\n",
    rf"[^\n]+ \(\w+\)\n=+\n\n.*\n\n{_REPRODUCED}\n",
    rf"# Worked examples\n\n{_PREFACE}\*\*\n.*\n---\n\n{_REPRODUCED}\n",
    rf"\\documentclass\{{article\}}\n(?:\\[^\n]*\n){{0,12}}\\maketitle\n\n{_PREFACE}\}}\n.*\\end\{{document\}}\n",
)


def check_replaceable(path: Path | None) -> None:
    """Called before the work too, so that a refusal comes at once."""
    with _writing(path):
        text = path.read_text("utf-8-sig", errors="replace") if path and path.is_file() else ""
    if text and not is_report(text):
        raise ExactLearnError(
            f"{str(path)!r} is not a report of exactlearn's, and -o would replace it. Name a new file, "
            "or delete this one first."
        )


def deliver(report: str, path: Path | None) -> None:
    """Print the report, or write it to a file, which is either complete or left as it was."""
    check_replaceable(path)
    with _writing(path):
        if path is None:
            _print([report.encode()])
        else:
            save(report.encode(), path)


@contextmanager
def _writing(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = "standard output" if path is None else repr(str(path))
        raise ExactLearnError(
            f"cannot write to {place}: {error.strerror}. Name another file with -o."
        ) from None


def stream(lines: Iterable[str]) -> None:
    """Print lines as they come, so that a long report is never held whole."""
    try:
        _print(f"{line}\n".encode() for line in lines)
    except OSError as error:
        raise ExactLearnError(f"cannot write to standard output: {error.strerror}.") from None


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"


def explained(error: Exception) -> str:
    """The cause of a failure, for someone who is shown no traceback."""
    if isinstance(error, ExactLearnError):
        return str(error)
    if isinstance(error, OSError):
        return error.strerror or str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory: give less input at a time"
    return f"a fault in exactlearn ({type(error).__name__}: {error}). Please report it, with the input."


def complain(message: str) -> None:
    remark(f"Error: {message}")


def remark(message: str) -> None:
    from exactlearn.model.escaping import inert

    typer.echo(inert(message), err=True)


def _print(pieces: Iterable[bytes]) -> None:
    try:
        sys.stdout.buffer.writelines(pieces)
        sys.stdout.buffer.flush()
    except OSError as error:
        # Python flushes again as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # a reader such as `head` has merely seen enough
            raise


def is_report(text: str) -> bool:
    """Each form is known by its whole shape, so that notes which quote a report are still notes."""
    return any(re.fullmatch(form, text, re.DOTALL) for form in _FORMS)
