"""Keeps a file of macros up to date, or says that it is not."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from exactlearn.errors import ExactLearnError, InvalidModel, StaleFile
from exactlearn.files import save
from exactlearn.model.style import Style
from exactlearn.render.style import read_style

from . import tex
from .results import forms_of

_CHECK = "EXACTLEARN_CHECK"


def write_macros(
    path: str | os.PathLike[str], results: Mapping[str, Any], *, check: bool = False, **style: Unpack[Style]
) -> list[str]:
    r"""Write named results to a `.tex` file, and give the names of those that changed.

    A document that inputs the file has `\elexact{name}`, `\eldecimal{name}`, `\elresult{name}` (both) and
    `\elderivation{name}`. A result is a query, a derivation, a verdict, a table (`\eltable{name}`) or a
    `Macro`. The other options are those of `Derivation.latex`.

    With `check=True`, or `EXACTLEARN_CHECK=1` in the environment, nothing is written, and a file that is out
    of date raises `StaleFile`.
    """
    if not isinstance(path, (str, os.PathLike)) or not isinstance(results, Mapping):
        raise InvalidModel('give a file and named results: write_macros("results.tex", {"mean": E(X)})')
    read_style(style)
    for name in results:
        tex.check_name(name)
    file = Path(path).expanduser()
    old = _read(file)
    new = tex.file_text({name: _forms(name, result, style) for name, result in results.items()})
    if old.rstrip() == new.rstrip():
        return []
    changes = _changes(tex.sections(old), tex.sections(new))
    if check or os.environ.get(_CHECK, "").strip().lower() not in ("", "0", "false", "no", "off"):
        found = ", ".join(f"{name!r} ({how})" for name, how in changes.items())
        state = "stale" if old else "missing or empty"
        raise StaleFile(
            f"{file} is {state}: {found or 'its opening definitions differ'}. "
            f"Run the script without check=True or {_CHECK}, and commit the file."
        )
    try:
        save(new.encode(), file)
    except OSError as error:
        raise ExactLearnError(f"cannot write to {file}: {error.strerror}. Name another file.") from None
    return list(changes)


def _read(file: Path) -> str:
    """The file as it stands, with any line endings; empty if there is none."""
    try:
        text = file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
    except OSError as error:
        raise ExactLearnError(f"cannot read {file}: {error.strerror}. Name another file.") from None
    if text.strip() and not tex.is_ours(text):
        raise InvalidModel(
            f"{file} was not written by write_macros, and would be lost: give the results a file of their "
            r"own, and \input it"
        )
    return text


def _forms(name: str, result: Any, style: Style) -> dict[str, str]:
    try:
        return forms_of(result, style)
    except ExactLearnError as error:
        error.args = (f"result {name!r}: {error}",)
        raise


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    return {
        name: "new" if name not in old else "removed" if name not in new else "changed"
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    }
