"""Losses that are convex in the action."""

from __future__ import annotations

from sympy import Abs, Basic, Expr, Lambda, exp

from exactlearn.model.branching import Cases, Indicator, Maximum, Minimum
from exactlearn.model.context import Context
from exactlearn.numbers.polynomials import coefficients, normal_form

from .medians import pinball_level


def _is_affine(expr: Expr, action: Basic) -> bool:
    terms = coefficients(expr, [action])
    return terms is not None and max(terms, default=(0,)) <= (1,)


def _is_convex(expr: Expr, action: Basic) -> bool:
    if not expr.has(action) or _is_affine(expr, action):
        return True
    if expr.is_Add or isinstance(expr, (Maximum, exp)):
        return all(_is_convex(part, action) for part in expr.args)
    if isinstance(expr, Cases) and not expr.args[0].has(action):
        return all(_is_convex(option, action) for option in expr.options)
    weight, rest = expr.as_independent(action, as_Add=False)
    if weight != 1:
        return Context().truth(weight >= 0) is True and _is_convex(rest, action)
    base, power = expr.as_base_exp()
    if isinstance(base, Abs) and power.is_number and power >= 1:
        return _is_affine(base.args[0], action)
    if power.is_even and power.is_positive and _is_affine(base, action):
        return True
    is_smooth = not expr.has(Abs, Cases, Indicator, Minimum) and expr.is_real
    return bool(is_smooth) and Context().truth(normal_form(expr.diff(action, 2)) >= 0) is True


def is_convex(loss: Lambda) -> bool:
    """Whether it is plainly convex in the action."""
    return _is_convex(loss.expr, loss.signature[0]) or pinball_level(loss, Context()) is not None
