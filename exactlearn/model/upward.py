"""The only calls from the model to higher layers: late imports behind convenience methods."""

from __future__ import annotations

from types import ModuleType
from typing import TYPE_CHECKING, Any

from sympy import Basic

if TYPE_CHECKING:
    from exactlearn.kernel.derivation import Derivation
    from exactlearn.model.table import Table


def exact(query: Basic) -> Basic:
    from exactlearn.engine import exact

    return exact(query)


def evidence(derivation: Derivation) -> frozenset[str] | None:
    from exactlearn.verification import evidence

    return evidence(derivation)


def latex(derivation: Derivation, **options: Any) -> str:
    from exactlearn.render import latex

    return latex(derivation, **options)


def markdown(derivation: Derivation, **options: Any) -> str:
    from exactlearn.render import markdown

    return markdown(derivation, **options)


def text(derivation: Derivation, **options: Any) -> str:
    from exactlearn.render import text

    return text(derivation, **options)


def listing(table: Table, form: str, digits: int, full: bool) -> str:
    from exactlearn.render.listing import write

    return write(table, form, digits, full)


def notebook() -> ModuleType:
    from exactlearn.render import notebook

    return notebook
