"""A function of one variable as a list of intervals, with a formula free of kinks on each."""

from __future__ import annotations

from sympy import Expr, S

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import raised
from exactlearn.limits.clock import processor_time
from exactlearn.model.context import Context
from exactlearn.numbers.polynomials import is_zero
from exactlearn.symbolic.pieces import first_kink, pieces
from exactlearn.symbolic.signs import OpenQuestion

from .cases import Case

Stretch = tuple[Expr, Expr, Expr]  # low, high, formula

_SECONDS = 4.0


def stretches(expr: Expr, x: Expr, context: Context) -> list[Stretch] | None:
    """They cover the line in order, but for their ends. None if their order depends on the parameters."""
    known = Case(context, processor_time() + raised(_SECONDS))
    try:
        found = [piece[:3] for piece in pieces(expr, x, S.NegativeInfinity, S.Infinity, known)]
        if any(first_kink(formula, x) for _, _, formula in found):
            return None
    except (OpenQuestion, NoClosedForm):
        return None
    merged = found[:1]
    for low, high, formula in found[1:]:
        if is_zero(formula - merged[-1][2]):
            merged[-1] = merged[-1][0], high, formula
        else:
            merged.append((low, high, formula))
    return merged
