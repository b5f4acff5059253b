"""The exact probability of an event beside its bounds."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from sympy import Basic

from exactlearn import calculus
from exactlearn.engine import derive, enclose
from exactlearn.errors import ExactLearnError, InvalidModel, NoClosedForm, TooLarge
from exactlearn.model.queries import P
from exactlearn.model.table import Table

from .tails import Bernstein, Cantelli, Chebyshev, Chernoff, Hoeffding, Markov
from .uniform import DKW, UnionBound, VCBound

BOUNDS = (Markov, Chebyshev, Cantelli, Hoeffding, Bernstein, Chernoff, UnionBound, DKW, VCBound)
_DIGITS = 10


def _without_value(name: str, query: Basic, refusal: ExactLearnError) -> str:
    if not query.free_symbols:
        with suppress(ExactLearnError):
            low, _ = enclose(query, _DIGITS)
            return f"{name}: no exact value was found; it is about {low.evalf(_DIGITS - 2)}."
    return f"{name}: no value was found: {refusal}."


def compare_bounds(event: Any, assuming: Any = None) -> Table:
    """A table of the exact probability, in the row "exact", and of each bound that applies, under its name.

    Its notes give the conditions on any symbols, and say why each other bound is missing.
    """
    rows, notes = [], []
    for kind in (P, *BOUNDS):
        name = "exact" if kind is P else kind.__name__
        query = None
        try:
            query = kind(event)
            with calculus.time_limit(0):  # one row without a closed form must not hold up the others
                found = derive(query, assuming)
        except (NoClosedForm, TooLarge) as refusal:
            notes.append(_without_value(name, query, refusal) if query is not None else f"{name}: {refusal}.")
        except InvalidModel as refusal:
            if kind is P:
                raise
            notes.append(f"{name} does not apply: {refusal}.")
        else:
            rows.append((name, found.value))
            if found.conditions:
                notes.append(f"{name} holds where {', '.join(map(str, found.conditions))}.")
    return Table(("", P(event)), rows, notes)
