"""A document with the files that it includes, which share its macros."""

import os
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from exactlearn.errors import ExactLearnError, InvalidModel
from exactlearn.files import decode

from ..items import Heading, Item, Skipped
from . import latex, limits
from .definitions import Macro
from .latex_blocks import blocks
from .macros import Macros
from .reader import Reader
from .scopes import Outline, leads
from .source import Mark, Source, Span
from .tables import latex_tables

OUTSIDE = "is hidden, or outside the working folder and the paths named; name it too, to check its steps"
_WAY_OUT = 'correct the name, check the main file, or put "% exactlearn: ignore" before the command'
_WHOLE_DOCUMENT = re.compile(
    r"^[^%\n]*\\documentclass\s*+(?:\[[^\]]*+\])?+\s*+(?!\{subfiles\})", re.MULTILINE
)
_PLAIN_NAME = re.compile(r"\w[\w./-]*")
_SECONDS = 10


class _Imports(NamedTuple):
    """The folders that the import and subfiles packages have entered, the innermost first."""

    folders: tuple[str, ...] = ()

    def entering(self, command: str, folder: str, name: str) -> tuple["_Imports", str]:
        """The folders within the file that a command includes, and that file's name from the main folder."""
        if command.startswith("subfile"):
            folder, name = os.path.split(name)
        elif "import" not in command and not command.endswith("from"):
            return self, name
        if command.startswith("sub") and self.folders:
            folder = os.path.join(self.folders[0], folder)
        return _Imports((folder, *self.folders)), os.path.join(folder, name)


class _File(NamedTuple):
    """A file that is being included."""

    path: str
    imports: _Imports = _Imports()
    parents: tuple[str, ...] = ()  # the real paths of the files that include it
    is_library: bool = False  # whether it was found on TeX's search path


class Project:
    """A file outside the working folder and the `named` paths only lends its macros.

    Otherwise a document could have any file quoted in the report. A named file stands for its folder too.
    """

    def __init__(self, path: str, named: Sequence[str] | None = None) -> None:
        self.path = path
        self.macros = Macros()
        self.outline = Outline()
        self.included: list[str] = []  # the files whose steps were read
        self.errors: dict[str, str] = {}  # why an included file could not be read, by its path
        self.code_pages: dict[str, str] = {}  # of the files that are not Unicode
        self.lent: set[Macro] = set()
        self._named = [path] if named is None else named
        self._mains: list[Path] = []
        self._optional: set[str] = set()
        self._packages: set[str] = set()
        self._asked: set[str] = set()
        self._files = self._size = 0

    def is_inside(self, path: str | Path) -> bool:
        real = Path(os.path.realpath(path))
        folders = (each if os.path.isdir(each) else os.path.dirname(each) for each in self._named)
        return any(
            real.is_relative_to(place) and not any(p.startswith(".") for p in real.relative_to(place).parts)
            for place in map(os.path.realpath, chain(["."], folders, self._named))
        )

    def read(self, path: str) -> str:
        try:
            limits.check_size(os.path.getsize(path), path)
            return self.decode(Path(path).read_bytes(), path)
        except OSError as error:
            raise InvalidModel(f"{path} cannot be read ({error.strerror}); check the path") from None

    def decode(self, content: bytes, path: str) -> str:
        limits.check_size(len(content), path)
        try:
            text, self.code_pages[path] = decode(content)
        except UnicodeError:
            raise InvalidModel(f"{path} is not text in a known encoding; save it as UTF-8") from None
        return text

    def items(self, source: Source) -> Iterator[Item]:
        self._mains = _main_folders(self.path, source.text, self.is_inside)
        self.macros.table[r"\jobname"] = Macro(Path(self.path).stem)
        return self._items(source, _File(self.path))

    def _items(self, source: Source, file: _File) -> Iterator[Item]:
        text, marks = latex.hide(source.text)
        reader = Reader(
            source, text, self.macros, self.outline, lambda mark: self._include(mark, source, file)
        )
        marks += [*blocks(text), *leads(text), *latex_tables(text)]
        return reader.items(marks, latex.scan(text, self.macros))

    def _include(self, mark: Mark, source: Source, parent: _File) -> Iterator[Item]:
        place = source.place(mark.start)
        self._load_packages(mark.text, parent)
        for file in self._targets(mark, parent):
            try:
                if self.is_inside(file.path):
                    inner = self._open(file)
                    self.included.append(file.path)
                    yield from self._items(inner, file)
                    continue
                if not self._borrow(file):
                    continue
                reason = f"{file.path} {OUTSIDE}"
            except InvalidModel as error:
                reason, where = str(error), f"line {place.line} of {place.path or 'the text'}"
                self.errors[file.path] = f"is included on {where}, but {reason.removeprefix(f'{file.path} ')}"
            yield Skipped(reason, source.text[mark.start : mark.end], place)
            yield Heading()  # what was not read may have declared the names anew

    def _load_packages(self, command: str, parent: _File) -> None:
        """Takes in the macros of the user's own packages and classes, which lie beside the document."""
        for name in latex.packages(command):
            path = next((each / name for each in self._mains if os.path.isfile(each / name)), None)
            if path and name not in self._packages:
                self._packages.add(name)
                lent, file = (
                    set(self.lent),
                    _File(str(path), parents=(*parent.parents, parent.path), is_library=True),
                )
                with suppress(InvalidModel):  # its macros then stay unknown
                    self._borrow(file)
                if self.is_inside(path):
                    self.lent = lent

    def _targets(self, mark: Mark, parent: _File) -> Iterator[_File]:
        """The files that a command includes. One that is not found has the path where it should be."""
        try:
            command = self.macros.expand_as_text(mark.text)
        except ExactLearnError:
            command = mark.text
        listed = re.findall(r"\{([^{}]*)\}", self.macros.table.get(r"\input@path", Macro("")).body)
        folders = [*parent.imports.folders, "", *listed]
        for verb, folder, written in latex.includes(command):
            imports, name = parent.imports.entering(verb, folder, written)
            if verb.endswith("IfFileExists"):
                self._optional.add(name.removesuffix(".tex"))
            if verb == "IfFileExists":
                continue
            self._files += 1
            near = _find(name, self._mains, folders)
            if not near and len(self._asked) < limits.MAX_SEARCHES:
                self._asked.add(name)
            far = _on_search_path(name) if not near and name in self._asked else None
            if near or far or name.removesuffix(".tex") not in self._optional:
                path = near or far or self._mains[0] / (name if Path(name).suffix else f"{name}.tex")
                yield _File(str(path), imports, (*parent.parents, os.path.realpath(parent.path)), bool(far))

    def _open(self, file: _File) -> Source:
        if len(file.parents) > limits.MAX_INCLUDE_DEPTH or self._files > limits.MAX_INCLUDED_FILES:
            raise InvalidModel("too many files are included, or too deeply; check it on its own")
        if not os.path.isfile(file.path):
            raise InvalidModel(f"{file.path} was not found; {_WAY_OUT}")
        if os.path.realpath(file.path) in file.parents:
            raise InvalidModel(f"{file.path} includes itself; remove the cycle")
        limits.check_size(self._size, "the included text")
        text = self.read(file.path)
        self._size += len(text)
        return Source(text, file.path)

    def _borrow(self, file: _File) -> bool:
        """Takes in the macros of a file, and says whether it holds anything else to check."""
        text, marks = latex.hide(self._open(file).text)
        known, has_more = set(self.macros.table.values()), bool(marks)
        try:
            for found in latex.scan(text, self.macros):
                if isinstance(found, Span):
                    has_more = True
                # TeX's own files include others under conditions that are not followed here.
                elif found.kind == "include" and not file.is_library:
                    for inner in self._targets(found, file):
                        has_more |= self._borrow(inner)
        except InvalidModel:
            raise InvalidModel("a file that it includes cannot be read; name it too, to see which") from None
        finally:
            self.lent |= set(self.macros.table.values()) - known
        return has_more


def _main_folders(path: str, text: str, is_inside: Callable[[Path], bool]) -> list[Path]:
    """Where LaTeX may be run. For a chapter on its own, that is also any of the user's folders above it."""
    own = Path(path).parent
    above = [] if _WHOLE_DOCUMENT.search(text) else filter(is_inside, own.resolve().parents)
    return [own, *(Path(os.path.relpath(folder)) for folder in above), Path()]


def _find(name: str, mains: Iterable[Path], folders: Iterable[str]) -> Path | None:
    places = [main / folder for main in mains for folder in folders]
    return next(
        (p for place in places for p in (place / f"{name}.tex", place / name) if os.path.isfile(p)), None
    )


@cache
def _on_search_path(name: str) -> Path | None:
    """A file of TeX's own, such as glyphtounicode, or one under TEXINPUTS."""
    if not _PLAIN_NAME.fullmatch(name):
        return None
    try:
        found = subprocess.run(["kpsewhich", name], capture_output=True, timeout=_SECONDS).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):  # TeX is not installed
        return None
    return Path(os.fsdecode(found)) if found else None
