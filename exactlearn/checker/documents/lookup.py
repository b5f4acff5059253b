"""Where LaTeX finds a file that a document includes."""

import os
import re
import subprocess
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

_WHOLE_DOCUMENT = re.compile(
    r"^[^%\n]*\\documentclass\s*+(?:\[[^\]]*+\])?+\s*+(?!\{subfiles\})", re.MULTILINE
)
_PLAIN_NAME = re.compile(r"\w[\w./-]*")
_SECONDS = 10


class Imports(NamedTuple):
    """The folders that the import and subfiles packages have entered, the innermost first."""

    folders: tuple[str, ...] = ()

    def entering(self, command: str, folder: str, name: str) -> tuple["Imports", str]:
        """The folders within the file that a command includes, and that file's name from the main folder."""
        if command.startswith("subfile"):
            folder, name = os.path.split(name)
        elif "import" not in command and not command.endswith("from"):
            return self, name
        if command.startswith("sub") and self.folders:
            folder = os.path.join(self.folders[0], folder)
        return Imports((folder, *self.folders)), os.path.join(folder, name)


def main_folders(path: str, text: str, is_inside: Callable[[Path], bool]) -> list[Path]:
    """Where LaTeX may be run. For a chapter on its own, that is also any of the user's folders above it."""
    own = Path(path).parent
    above = [] if _WHOLE_DOCUMENT.search(text) else filter(is_inside, own.resolve().parents)
    return [own, *(Path(os.path.relpath(folder)) for folder in above), Path()]


def find(name: str, mains: Iterable[Path], folders: Iterable[str]) -> Path | None:
    places = [main / folder for main in mains for folder in folders]
    return next(
        (p for place in places for p in (place / f"{name}.tex", place / name) if os.path.isfile(p)), None
    )


@cache
def on_search_path(name: str) -> Path | None:
    """A file of TeX's own, such as glyphtounicode, or one under TEXINPUTS."""
    if not _PLAIN_NAME.fullmatch(name):
        return None
    try:
        found = subprocess.run(["kpsewhich", name], capture_output=True, timeout=_SECONDS).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):  # TeX is not installed
        return None
    return Path(os.fsdecode(found)) if found else None
