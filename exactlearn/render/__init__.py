"""Derivations and values as LaTeX, Markdown and terminal text.

Long fractions, sums and tables are abbreviated. `Derivation.latex` describes the options.
"""

from collections.abc import Callable
from typing import Unpack

from sympy import Basic

from exactlearn.kernel.derivation import Derivation, Style
from exactlearn.model.escaping import escape_latex, visible, without_commands

from . import to_latex, to_markdown, to_text
from .blocks import Block
from .formula_printer import FormulaPrinter
from .layout import lay_out
from .style import read_style
from .to_latex import latex_document

__all__ = ["escape_latex", "latex", "latex_document", "latex_value", "markdown", "text", "text_value"]


def latex(derivation: Derivation, **style: Unpack[Style]) -> str:
    """The derivation for the body of a document that loads amsmath and amssymb."""
    return to_latex.write(_blocks(derivation, style, is_latex=True))


def markdown(derivation: Derivation, **style: Unpack[Style]) -> str:
    """The derivation as Markdown with dollar-sign mathematics and pipe tables."""
    return to_markdown.write(_blocks(derivation, style, is_latex=True, escape=to_markdown.escape))


def text(derivation: Derivation, **style: Unpack[Style]) -> str:
    """The derivation for a terminal."""
    return to_text.write(_blocks(derivation, style, is_latex=False))


def _blocks(
    derivation: Derivation, style: Style, is_latex: bool, escape: Callable[[str], str] = escape_latex
) -> list[Block]:
    options = read_style(style)
    printer = FormulaPrinter(is_latex, derivation.decimals, escape=escape, options=options)
    return lay_out(derivation, printer, options.full, options.model)


def latex_value(expr: Basic, *, full: bool = False) -> str:
    """A value or a noun as LaTeX mathematics, without dollar signs."""
    return FormulaPrinter(True, full=full).result(expr)


def text_value(expr: Basic, *, full: bool = False) -> str:
    """A value or a noun on one line of plain text."""
    return without_commands(visible(FormulaPrinter(False, full=full).result(expr)))
