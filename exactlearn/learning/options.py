"""Reading the options that are a truth value, or one of a few words."""

from collections.abc import Collection, Hashable
from typing import Any

from exactlearn.errors import InvalidModel


def read_flag(value: Any, name: str) -> bool:
    if not isinstance(value, Hashable) or value not in {True, False}:
        raise InvalidModel(f"{name} is True or False, not {value!r}")
    return bool(value)


def read_word(value: Any, name: str, words: Collection[str]) -> str:
    if not isinstance(value, str) or value not in words:
        raise InvalidModel(f"{name} is {' or '.join(f'{word!r}' for word in words)}, not {value!r}")
    return value
