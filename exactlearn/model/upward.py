"""The only imports that run upwards: late ones, for methods that SymPy or users call on low objects."""

from functools import cache
from types import ModuleType
from typing import Any

from sympy import Basic


@cache
def reading() -> ModuleType:
    from exactlearn.model import reading

    return reading


def substituted(expr: Basic, old: Basic, new: Basic) -> Basic:
    from exactlearn.model.cancellation import without_cancelling

    return without_cancelling(expr, {old: reading().protect(new)})


def exact(query: Basic) -> Basic:
    from exactlearn.engine import exact

    return exact(query)


def evidence(derivation: Any) -> frozenset[str] | None:
    from exactlearn.verification import evidence

    return evidence(derivation)


def render() -> ModuleType:
    from exactlearn import render

    return render


def listing(table: Any, form: str, digits: int, full: bool) -> str:
    from exactlearn.render.result_tables import write

    return write(table, form, digits, full)


def notebook() -> ModuleType:
    from exactlearn.render import notebook

    return notebook
