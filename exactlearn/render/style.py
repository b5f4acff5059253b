"""Reads the options with which a derivation is written."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from exactlearn.errors import InvalidModel
from exactlearn.kernel.derivation import Style
from exactlearn.model.printing import Sign

_MOST_DIGITS = 1_000
_CHOICES = {
    "detail": ("answer", "steps", "working"),
    "numbers": ("auto", "decimals", "fractions"),
    "model": (True, False),
    "full": (True, False),
}
_MEANINGS = {"E": "E", "P": "P", "Pr": "P", "Var": "Var", "var": "Var", "V": "Var"} | {
    "Cov": "Cov",
    "cov": "Cov",
    "1": "1",
    "I": "1",
}
_EXAMPLE = re.compile(
    r"(?:\\(?P<font>math(?:bb|bf|rm|sf|cal)|operatorname) ?\{(?P<styled>\w+)\}|(?P<bare>\\Pr|\w+))"
    r"(?P<brackets>\([^()]*\)|\[[^][]*\]|\\?\{[^{}]*\})?[\s,;]*"
)


@dataclass(frozen=True)
class Options:
    """A `Style` that has been checked, with the defaults filled in."""

    detail: str = "working"
    numbers: str = "auto"
    digits: int | None = None
    places: int | None = None
    notation: Mapping[str, Sign] = field(default_factory=dict)
    model: bool = True
    full: bool = False


USUAL = Options()


def read_style(style: Mapping[str, Any]) -> Options:
    for name, value in style.items():
        if name not in Style.__annotations__:
            raise InvalidModel(f"there is no option {name}=; there are {', '.join(Style.__annotations__)}")
        if name in _CHOICES and value not in _CHOICES[name]:
            raise InvalidModel(f"{name}= is one of {', '.join(map(repr, _CHOICES[name]))}, not {value!r}")
    for name, least in (("digits", 1), ("places", 0)):
        if type(count := style.get(name, least)) is not int or not least <= count <= _MOST_DIGITS:
            raise InvalidModel(f"{name}= is a whole number from {least} to {_MOST_DIGITS:,}, not {count!r}")
    if "digits" in style and "places" in style:
        raise InvalidModel("give either digits= (significant digits) or places= (after the point), not both")
    return Options(**{**style, "notation": _read_notation(style.get("notation", ""))})


def _read_notation(examples: Any) -> dict[str, Sign]:
    """Only known letters and fonts are taken from the examples, so no other text reaches a document."""
    if not isinstance(examples, str):
        raise _unreadable(examples)
    signs, rest = {}, examples.strip()
    while rest:
        found = _EXAMPLE.match(rest)
        if not found or (name := (found["styled"] or found["bare"]).lstrip("\\")) not in _MEANINGS:
            raise _unreadable(rest)
        font = found["font"] or ("operatorname" if len(name) > 1 else "mathbf" if name == "1" else "")
        if font in ("mathbb", "mathcal") and not (name.isalpha() and name.isupper()):
            raise InvalidModel(rf"LaTeX's \{font} has capital letters only, so not {name}: use \mathbf")
        if _MEANINGS[name] in signs:
            raise InvalidModel(f"notation= has two examples for {_MEANINGS[name]}: keep one")
        opening = (found["brackets"] or "").lstrip("\\")[:1]
        signs[_MEANINGS[name]] = Sign(name, rf"\{font}{{{name}}}" if font else name, opening)
        rest = rest[found.end() :]
    return signs


def _unreadable(text: Any) -> InvalidModel:
    return InvalidModel(
        rf'notation= cannot follow {text!r}. Give examples in one raw string, such as r"\mathbb{{E}}(X), '
        rf'\Pr[A]", with the letters {", ".join(_MEANINGS)}'
    )
