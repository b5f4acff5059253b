"""Blocks and whole pages as HTML that needs no script, font or network."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from exactlearn.kernel.derivation import Derivation
from exactlearn.model.escaping import visible

from .blocks import Alignment, Maths, Tabular, with_signs
from .formula_printer import FormulaPrinter
from .layout import lay_out
from .line_breaking import aligned_rows
from .mathml import escape_words, typeset

_FORMULA = re.compile(r"(?<!\\)\$\$?(.+?)(?<!\\)\$\$?|\\[(\[](.+?)\\[)\]]", re.DOTALL)


def derivation(derivation: Derivation, *, full: bool = False, model: bool = True) -> Markup:
    """The derivation, for an element of class `exactlearn` on a page that has the style sheet."""
    blocks = lay_out(derivation, FormulaPrinter(True, derivation.decimals, escape=escape_words), full, model)
    return Markup(fill("derivation.html", blocks=blocks))


def fill(template: str, **values: Any) -> str:
    """A template of `templates/`, in which every value that is not `Markup` stays text."""
    # A CI runner obeys `##[` anywhere in what is printed.
    return _environment().get_template(template).render(values).replace("##", "#&#35;")


def prose(text: str, plain: Callable[[str], str] = str) -> Markup:
    """Words, with the formulas among them typeset. `plain` takes the markup out of the words."""
    pieces = _FORMULA.split(" ".join(text.split()))
    return Markup().join(
        typeset(piece) if position % 3 else escape(visible(plain(piece)))
        for position, piece in enumerate(pieces)
        if piece
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("exactlearn.render"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: visible(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(typeset=typeset, prose=prose, aligned_rows=aligned_rows, with_signs=with_signs)
    environment.tests.update(
        chain=lambda block: isinstance(block, Alignment),
        table=lambda block: isinstance(block, Tabular),
        maths=lambda word: isinstance(word, Maths),
    )
    return environment
