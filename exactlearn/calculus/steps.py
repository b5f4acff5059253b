"""Floors: in a comparison they move its level, in an integral they cut it up, in a sum they are periodic."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import lcm

from sympy import (
    Add,
    And,
    Basic,
    Dummy,
    Eq,
    Expr,
    Ge,
    Not,
    S,
    Tuple,
    binomial,
    ceiling,
    expand_mul,
    factorial,
    floor,
    gamma,
)
from sympy.core.relational import Relational

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.context import Context
from exactlearn.model.scope import substitute
from exactlearn.symbolic.polynomials import linear
from exactlearn.symbolic.signs import is_infinite

from .cases import Case, K, Result, X, by_cases, total

_FEW_STEPS = 24
_LONGEST_PERIOD = 60

Calculation = Callable[[Expr, Expr, Expr, Case], Result]


def floors(expr: Basic, x: Expr) -> list[Expr]:
    return sorted((part for part in expr.atoms(floor) if part.has(x)), key=str)


def _unfloored(claim: Relational, x: Expr) -> Basic:
    if len(found := floors(claim, x)) != 1:
        return claim
    rest, part = (claim.lhs - claim.rhs).as_independent(x, as_Add=True)
    if not (slope := part / found[0]).is_Rational:
        return claim
    inner, level = found[0].args[0], -rest / slope
    reaches, passes = Ge(inner, ceiling(level)), Ge(inner, floor(level) + 1)
    if claim.rel_op in ("==", "!="):
        return And(reaches, Not(passes)) if isinstance(claim, Eq) else Not(reaches) | passes
    relation = (claim if slope > 0 else claim.reversed).rel_op
    return {">=": reaches, ">": passes, "<": Not(reaches), "<=": Not(passes)}[relation]


def without_compared_floors(expr: Expr, x: Expr) -> Expr:
    """floor(u) >= c as u >= ceiling(c), and so on."""
    if not expr.has(floor):
        return expr
    return substitute(expr, {claim: _unfloored(claim, x) for claim in expr.atoms(Relational)})


def by_steps(
    expr: Expr, low: Expr, high: Expr, known: Case, integral: Calculation, series: Calculation
) -> Result | None:
    """The integral as a sum over the intervals on which the floor of a line is constant."""
    lines = [(part, line) for part in floors(expr, X) if (line := linear(part.args[0], X))]
    if not lines:
        return None
    part, (slope, intercept) = lines[0]
    if not (side := known.sign(slope)):
        return integral(substitute(expr, {part: floor(intercept)}), low, high, known)
    start, end = (side * at if is_infinite(at) else slope * at + intercept for at in (low, high)[::side])

    def on_step(level: Expr) -> Expr:
        """The integrand in the distance from the step's left end."""
        return (
            substitute(substitute(expr, {part: level}), {X: (level + X - intercept) / slope}) * side / slope
        )

    first, last = ceiling(start), floor(end)
    if known.less(last, first):
        return integral(on_step(last), start - last, end - last, known)
    parts = [] if is_infinite(start) else [integral(on_step(first - 1), start - first + 1, S.One, known)]
    parts += [] if is_infinite(end) else [integral(on_step(last), S.Zero, end - last, known)]
    if (last - first).is_Integer and last - first <= _FEW_STEPS:
        parts += [integral(on_step(first + j), S.Zero, S.One, known) for j in range(last - first)]
    else:
        parts.append(_over_steps(on_step, first, last - 1, known, integral, series))
    return total(parts).after("adding up over the intervals on which the floor is constant")


def _over_steps(
    on_step: Callable[[Expr], Expr],
    first: Expr,
    last: Expr,
    known: Case,
    integral: Calculation,
    series: Calculation,
) -> Result:
    level = Dummy("j", integer=True)
    inner = replace(known, context=Context([*known.context.conditions, level >= first, level <= last]))
    within, body = Context([*inner.context.conditions, X > 0, X < 1]), on_step(level)

    def has_one_sign(term: Expr) -> bool:
        return any(within.truth(Ge(side * term, 0, evaluate=False)) for side in (1, -1))

    def added_up(term: Expr) -> Result:
        each = by_cases(integral, Tuple(term, 0, 1), inner)
        return series(substitute(each.value, {level: K}), first, last, known)

    if not (is_infinite(first) or is_infinite(last)) or has_one_sign(body):
        return added_up(body)
    # Signs that cancel within each interval could hide that the integral does not exist.
    if all(map(has_one_sign, terms := Add.make_args(expand_mul(body)))):
        parts = [added_up(term) for term in terms]
        if not any(part.value.has(S.Infinity, S.NegativeInfinity) for part in parts):
            return total(parts)
    raise NoClosedForm("its integrand holds a floor, and is not known to be integrable")


def by_remainders(expr: Expr, low: Expr, high: Expr, known: Case, series: Calculation) -> Result | None:
    """The sum taken apart by the remainder of its index, on which each floor(k/m) is a line."""
    lines = {part: line for part in floors(expr, K) if (line := linear(part.args[0], K))}
    lines = {part: line for part, line in lines.items() if line[0].is_Rational}
    if not lines or (period := lcm(*(slope.q for slope, _ in lines.values()))) > _LONGEST_PERIOD:
        return None
    terms = [
        substitute(expr, {part: a * (K - rest) + floor(a * rest + b) for part, (a, b) in lines.items()})
        for rest in range(period)
    ]
    try:
        if period == 2 and expr.has(gamma, factorial, binomial):
            weights = [(1 + side * S.NegativeOne**K) / 2 for side in (1, -1)]
            found = series(Add(*(w * term for w, term in zip(weights, terms, strict=True))), low, high, known)
        else:
            found = total(
                series(
                    substitute(term, {K: period * K + rest}),
                    ceiling((low - rest) / period),
                    floor((high - rest) / period),
                    known,
                )
                for rest, term in enumerate(terms)
            )
    except Undefined:
        raise NoClosedForm(
            f"it has no value once it is split by the remainder on division by {period}"
        ) from None
    return found.after(f"splitting by the remainder on division by {period}")
