"""A function of one variable as a list of intervals, with a formula free of kinks on each."""

from __future__ import annotations

from sympy import Expr, S

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import raised
from exactlearn.limits.clock import processor_time
from exactlearn.model.context import Context
from exactlearn.numbers.polynomials import is_zero

from .cases import Known, OpenQuestion
from .kinks import crossings, first_kink, inner_point

Stretch = tuple[Expr, Expr, Expr]  # low, high, formula

_SECONDS = 4.0


def stretches(expr: Expr, x: Expr, context: Context) -> list[Stretch] | None:
    """They cover the line in order, but for their ends. None if their order depends on the parameters."""
    try:
        found = _between(
            expr, x, S.NegativeInfinity, S.Infinity, Known(context, processor_time() + raised(_SECONDS))
        )
    except (OpenQuestion, NoClosedForm):
        return None
    merged = found[:1]
    for low, high, formula in found[1:]:
        if is_zero(formula - merged[-1][2]):
            merged[-1] = merged[-1][0], high, formula
        else:
            merged.append((low, high, formula))
    return merged


def _between(expr: Expr, x: Expr, low: Expr, high: Expr, known: Known) -> list[Stretch]:
    while kink := first_kink(expr, x):
        if (points := crossings(kink.switch, x, low, high, known)) is None:
            raise NoClosedForm(f"the zeros of {kink.switch} are not known")
        for point in points:
            if known.less(low, point) and known.less(point, high):
                return _between(expr, x, low, point, known) + _between(expr, x, point, high, known)
        expr = kink.removed(expr, {x: inner_point(low, high)}, known)
    return [(low, high, expr)]
