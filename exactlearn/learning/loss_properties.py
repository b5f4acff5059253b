"""What a loss is like, however it is written. A positive factor or an added constant changes none of it."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from sympy import Abs, Basic, Dummy, Expr, Lambda, S, exp, expand_mul, log

from exactlearn.calculus.cases import Case
from exactlearn.decide.cases import Kink, as_cases, kinked_types
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.branching import Branching, Cases, Maximum, Surprisal
from exactlearn.model.context import Context
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import is_zero, normal_form
from exactlearn.symbolic.pieces import Piece, first_kink, pieces
from exactlearn.symbolic.polynomials import linear
from exactlearn.symbolic.signs import OpenQuestion

from .losses import outcomes_of
from .predictors import apply

_X, _TRUTH = Dummy("x", real=True), Dummy("t", real=True)


def _at(loss: Lambda, action: Expr, outcome: Expr) -> Expr:
    """NaN where it has no value, as for a loss on vectors."""
    try:
        return apply(loss, [action, outcome]) if all(part.is_Symbol for part in loss.signature) else S.NaN
    except Undefined:
        return S.NaN


def _pieces(
    expr: Expr, context: Context, low: Expr = S.NegativeInfinity, high: Expr = S.Infinity
) -> list[Piece]:
    """No pieces, unless each has a plain formula in _X that does not involve the outcome."""
    try:
        found = [
            p._replace(formula=normal_form(p.formula)) for p in pieces(expr, _X, low, high, Case(context))
        ]
        is_plain = not any(
            p.formula.has(_TRUTH, S.NaN) or p.high.has(_TRUTH) or first_kink(p.formula, _X) for p in found
        )
    except (OpenQuestion, NoClosedForm, Undefined):
        return []
    return found if is_plain else []


def _by_error(loss: Lambda, context: Context) -> tuple[Expr, Expr, Expr] | None:
    """The formulas in the error _X = action - outcome, where that is negative, zero and positive."""
    expr, hit = _at(loss, _TRUTH + _X, _TRUTH), normal_form(_at(loss, _TRUTH, _TRUTH))
    if hit.has(_TRUTH, S.NaN, S.Infinity):
        return None
    under, over = _pieces(expr, context, high=S.Zero), _pieces(expr, context, low=S.Zero)
    return (under[0].formula, hit, over[0].formula) if len(under) == len(over) == 1 else None


def pinball_level(loss: Lambda, context: Context) -> Expr | None:
    """u / (u + o), if each unit too low costs u > 0 and each unit too high costs o > 0."""
    if not has_kinks(loss) or (found := _by_error(loss, context)) is None:
        return None
    under, over = normal_form((found[1] - found[0]) / _X), normal_form((found[2] - found[1]) / _X)
    if any(cost.has(_X) or not context.truth(cost > 0) for cost in (under, over)):
        return None
    return normal_form(under / (under + over))


def all_or_nothing_costs(loss: Lambda, context: Context) -> tuple[Expr, Expr] | None:
    """The cost of a hit and that of a miss, if every miss costs the same, and more than a hit."""
    if (found := _by_error(loss, context)) is None:
        return None
    under, hit, over = found
    return (hit, over) if under == over and not over.has(_X) and context.truth(over > hit) else None


def squared_error_weights(loss: Lambda, context: Context) -> tuple[Expr, Expr] | None:
    """(c, d), if the loss is c (action - outcome)^2 + d with c > 0."""
    if (found := _by_error(loss, context)) is None:
        return None
    under, hit, over = found
    scale = normal_form((over - hit) / _X**2)
    return (scale, hit) if is_zero(under - over) and not scale.has(_X) and context.truth(scale > 0) else None


def is_logarithmic(loss: Lambda, on_unit_interval: bool) -> bool:
    """Whether it is a multiple of -log(the probability that the action gives to the outcome, 0 or 1).

    Unless the actions lie in [0, 1], it must also have no value outside them.
    """
    scales = set()
    for outcome, chance in ((S.One, _X), (S.Zero, 1 - _X)):
        varying = expand_mul(_at(loss, _X, outcome)).as_independent(_X, as_Add=True)[1]
        scale, core = varying.as_independent(_X, as_Add=False)
        if core != Surprisal(chance) and not (on_unit_interval and core == log(chance)):
            return False
        scales.add(scale if isinstance(core, Surprisal) else -scale)
    return len(scales) == 1 and bool(scales.pop().is_positive)


def has_kinks(loss: Lambda) -> bool:
    """Whether its formula changes with the action."""
    kinks = loss.expr.atoms(*kinked_types())
    return any(kink.has(loss.signature[0]) for kink in kinks if not isinstance(kink, Branching))


def _continuous_profiles(loss: Lambda) -> list[list[Piece]]:
    """Continuous functions such that, at each outcome, the loss is one of them at a line in the action."""
    if outcomes := outcomes_of(loss):
        options = [[_at(loss, _X, outcome) for outcome in outcomes]]
    else:  # a function of the error, or of the margin
        margin = (
            loss.expr.subs(loss.signature[0] * loss.signature[1], _X)
            if _at(loss, _X, _TRUTH) is not S.NaN
            else S.NaN
        )
        options = [[_at(loss, _TRUTH + _X, _TRUTH)], [S.NaN if margin.has(*loss.variables) else margin]]
    for exprs in options:
        found = [_pieces(expr, Context()) for expr in exprs]
        if all(found) and all(map(_is_continuous, exprs, found)):
            return found
    return []


def _is_continuous(expr: Expr, found: Sequence[Piece]) -> bool:
    return all(
        is_zero(substitute(side.formula, {_X: left.high}) - substitute(expr, {_X: left.high}))
        for left, right in pairwise(found)
        for side in (left, right)
    )


def _is_nonnegative(expr: Expr) -> bool:
    return Context().truth(expr >= 0) is True


def _is_convex(expr: Expr, action: Basic) -> bool:
    if not expr.has(action) or linear(expr, action):
        return True
    if expr.is_Add or isinstance(expr, (Maximum, exp)):
        return all(_is_convex(part, action) for part in expr.args)
    if isinstance(expr, Cases) and not expr.args[0].has(action):
        return all(_is_convex(option, action) for option in expr.options)
    weight, rest = expr.as_independent(action, as_Add=False)
    if weight != 1:
        return _is_nonnegative(weight) and _is_convex(rest, action)
    base, power = expr.as_base_exp()
    if isinstance(base, Abs) and power.is_number and power >= 1:
        return bool(linear(base.args[0], action))
    if power.is_even and power.is_positive and linear(base, action):
        return True
    is_smooth = not expr.has(*kinked_types()) and expr.is_real
    return bool(is_smooth) and _is_nonnegative(normal_form(expr.diff(action, 2)))


def _has_convex_pieces(found: Sequence[Piece]) -> bool:
    bends = (
        substitute((right.formula - left.formula).diff(_X), {_X: left.high})
        for left, right in pairwise(found)
    )
    return all(_is_convex(piece.formula, _X) for piece in found) and all(map(_is_nonnegative, bends))


def is_convex(loss: Lambda) -> bool:
    """Whether it is shown to be convex in the action."""
    if _is_convex(loss.expr, loss.signature[0]):
        return True
    return bool(profiles := _continuous_profiles(loss)) and all(map(_has_convex_pieces, profiles))


def _is_step_function(expr: Basic, action: Basic) -> bool:
    if isinstance(kink := as_cases(expr), Kink):
        return all(_is_step_function(kink.formula(side), action) for side in (-1, 0, 1))
    return expr != action and all(_is_step_function(arg, action) for arg in expr.args)


def _is_polygon_bounded_below(found: Sequence[Piece]) -> bool:
    slopes = [piece.formula.diff(_X) for piece in found]
    return not any(slope.has(_X) for slope in slopes) and all(map(_is_nonnegative, (-slopes[0], slopes[-1])))


def attains_its_minimum(loss: Lambda) -> bool:
    """Whether its risk over finitely many outcomes surely has a least value."""
    if _is_step_function(loss.expr, loss.signature[0]):
        return True
    profiles = _continuous_profiles(loss) if has_kinks(loss) else []
    return bool(profiles) and all(map(_is_polygon_bounded_below, profiles))
