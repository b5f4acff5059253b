"""Recognises |u| and max(u, v) in their other spellings, such as u sign(u) and (1 - u) 1[u < 1]."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Abs, Add, Basic, Expr, Heaviside, Mul, S, factor_terms, sift, sign
from sympy.core.relational import Relational

from exactlearn.numbers.balls import holds_by_signs
from exactlearn.numbers.polynomials import normal_form

from .branching import Cases, Indicator, Maximum, Minimum, StandIn
from .definedness import where_finite
from .extended_reals import rebuilt
from .node import Node
from .scope import sources, substitute

_JUMPS = (sign, Heaviside, Indicator, Cases)


_MOST_GAPS = 8  # in one sum or product, for the work grows with their square


def with_plain_kinks(expr: Basic) -> Basic:
    """The same function of the random parts, with `Abs`, `Max` or `Min` wherever it is continuous."""
    if (
        not expr.args
        or not sources(expr)
        or (isinstance(expr, Node) and not isinstance(expr, (StandIn, Indicator)))
    ):
        return expr
    args = [with_plain_kinks(arg) for arg in expr.args]
    expr = expr if args == list(expr.args) else rebuilt(expr, args)
    if isinstance(expr, (Abs, sign, Heaviside, Indicator)):  # alone, it has no other spelling
        return expr
    gaps = dict.fromkeys(gap for part in _switches(expr) if sources(gap := _gap(part)))
    for gap in gaps if len(gaps) <= _MOST_GAPS else ():
        if (found := _with_kink_at(gap, expr)) is not None and found != expr:
            expr = found
    return expr


def _switches(expr: Basic) -> Iterator[Basic]:
    """The functions with two formulas that sums and products join into the expression."""
    if isinstance(expr, (*_JUMPS, Abs)) or (isinstance(expr, Minimum) and len(expr.args) == 2):
        yield expr
    elif expr.is_Add or expr.is_Mul:
        for arg in expr.args:
            yield from _switches(arg)


def _gap(part: Basic) -> Expr:
    """What is zero where the formula changes."""
    if isinstance(part, (Cases, Indicator)):
        event = part.events()[0] if isinstance(part, Cases) else part.args[0]
        return event.gts - event.lts if hasattr(event, "gts") else S.Zero
    return part.args[0] - part.args[1] if isinstance(part, Minimum) else part.args[0]


def _formula(part: Basic, gap: Expr, side: int) -> Expr | None:
    """The part where the gap has this sign; None if that does not settle it."""

    def sign_of(other: Expr) -> int | None:
        ratio = normal_form(other / gap)
        return side if ratio.is_positive else -side if ratio.is_negative else None

    if isinstance(part, (Cases, Indicator)):
        rows = (
            zip(*part.args, strict=True)
            if isinstance(part, Cases)
            else [(part.args[0], S.One), (S.true, S.Zero)]
        )
        for event, option in rows:
            held = (
                holds_by_signs(event, sign_of) if event is S.true or isinstance(event, Relational) else None
            )
            if held is not False:
                return option if held else None
        return None
    if (own := sign_of(_gap(part))) is None:
        return None
    if isinstance(part, Minimum):
        return part.args[own * part.direction > 0]
    return own * part.args[0] if isinstance(part, Abs) else part.func(own, *part.args[1:])


def _with_kink_at(gap: Expr, expr: Basic) -> Expr | None:
    """None unless the expression is a smooth part plus a multiple of |gap|, in a form that is plainer."""

    def is_tied(part: Basic) -> bool:
        return not sources(part).isdisjoint(sources(gap))

    formulas = {part: [_formula(part, gap, side) for side in (1, 0, -1)] for part in _switches(expr)}
    formulas = {part: each for part, each in formulas.items() if None not in each}
    if not formulas or (expr.is_Mul and not any(isinstance(part, _JUMPS) for part in formulas)):
        return None
    tied, apart = sift(expr.args, is_tied, binary=True) if expr.is_Add or expr.is_Mul else ([expr], [])
    join = Mul if expr.is_Mul else Add
    above, at, below = (
        substitute(join(*tied), {part: each[place] for part, each in formulas.items()}) for place in range(3)
    )
    slope = _multiple(above - below, 2 * gap)
    if slope is None or _multiple(at - below, gap) is None:
        return None
    if not is_tied(middle := normal_form((above + below) / 2)):
        found = middle + slope * Abs(gap)
    elif not sources(slope) and (slope.is_positive or slope.is_negative) and not expr.is_Add:
        found = (
            expr if isinstance(expr, Minimum) else (Maximum if slope.is_positive else Minimum)(above, below)
        )
    elif not is_tied(flat := normal_form(below)):
        found = flat + 2 * slope * Maximum(S.Zero, gap)
    elif not is_tied(flat := normal_form(above)):
        found = flat + 2 * slope * Maximum(S.Zero, -gap)
    else:
        return None
    return join(found, *apart)


def _multiple(value: Expr, gap: Expr) -> Expr | None:
    """value/gap, if that has a value everywhere."""
    quotient = factor_terms(value) / factor_terms(gap)
    return next((form for form in (quotient, normal_form(quotient)) if where_finite(form) is S.true), None)
