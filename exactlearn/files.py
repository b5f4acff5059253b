"""Decoding a file, and writing one so that it is either complete or left as it was."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

# Statistical detectors misread short files: they take the × of "2 × 3" for the Cyrillic letter of its code.
_CYRILLIC_WORD = re.compile(rb"(?<![A-Za-z\xc0-\xff])[\xc0-\xff]{2,}+(?![A-Za-z])")


class Text(NamedTuple):
    text: str  # with plain line endings
    code_page: str = ""  # that it was presumed to be in, as it is not Unicode


def decode(content: bytes, encoding: str | None = None) -> Text:
    """UTF-8, UTF-16 with its byte-order mark, or else Cyrillic or Western text. Raises `UnicodeError`."""
    code_page = ""
    if encoding or len(content) < len("1=1\n"):  # UnicodeDammit logs a warning if there is no text
        text = content.decode(encoding or "utf-8-sig")
    else:
        from bs4.dammit import UnicodeDammit

        code_page = "cp1251" if _CYRILLIC_WORD.search(content) else "cp1252"
        found = UnicodeDammit(content, user_encodings=["utf-8", code_page, "latin-1"])
        text = found.unicode_markup or ""
        code_page = "" if str(found.original_encoding).startswith("utf") else code_page
    if "\0" in text:
        raise UnicodeError("null characters")
    return Text(text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), code_page)


def save(content: bytes, path: Path) -> None:
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(content)
        return
    target = Path(os.path.realpath(path))
    with tempfile.TemporaryDirectory(prefix=".exactlearn-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
