"""Changes of variable that may bring an integral into the table."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import (
    Add,
    Dummy,
    Expr,
    Pow,
    S,
    erf,
    exp,
    expand_log,
    expand_power_base,
    expand_power_exp,
    log,
    lowergamma,
    powsimp,
)

from exactlearn.model.branching import Indicator
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.polynomials import linear, polynomial
from exactlearn.symbolic.signs import is_infinite

from .cases import Known
from .factorials import cancelled
from .growth import approaching, limit_at_infinity
from .result import X

_U = Dummy("u", positive=True)

Change = tuple[str, tuple[Expr, Expr, Expr]]


def _in_u(expr: Expr, old: Expr) -> Expr:
    """The new integrand, derivative included, where x is `old` of a positive u."""
    changed = expand_power_base(expand_power_exp(substitute(expr, {X: old}) * old.diff(_U)))
    return substitute(expand_log(changed), {_U: X})


def changes_of_variable(expr: Expr, low: Expr, high: Expr, known: Known) -> Iterator[Change]:
    """New integrals with the same value as one that is known to converge."""
    sums = [part.base for part in sorted(expr.atoms(Pow), key=str) if part.base.is_Add and part.base.has(X)]
    is_above_zero = expr.has(log(X)) and not known.less(low, S.Zero)
    if is_above_zero and not known.changes:
        changed = expand_log(substitute(expr, {X: exp(X)})) * exp(X)
        start = S.NegativeInfinity if known.zero(low) else log(low)
        yield "substituting u = log x", (changed, start, log(high))
    if not known.changes:
        yield from _by_distribution_function(expr, low, high, known)
    for base in sums[:2]:
        core = base.as_independent(X, as_Add=True)[1].as_independent(X, as_Add=False)[1]
        weights = polynomial(base, X) or []
        if isinstance(core, exp) and (line := linear(core.exp, X)) and (side := known.sign(line[0])):
            ends = (exp(side * end if is_infinite(end) else line[0] * end) for end in (low, high))
            yield "substituting for the exponential", (_in_u(expr, log(_U) / line[0]), next(ends), next(ends))
        elif len(weights) == 3 and not known.zero(weights[2]):
            yield from _powers(expr, normal_form(-weights[1] / (2 * weights[2])), S(2), low, high, known)
        elif core.is_Pow and core.base == X and not core.exp.has(X) and known.positive(core.exp):
            yield from _powers(expr, S.Zero, core.exp, low, high, known)


def _by_distribution_function(expr: Expr, low: Expr, high: Expr, known: Known) -> Iterator[Change]:
    """u = erf(...) beside its derivative, and by parts for a tail probability such as 1 - F(x)^n."""
    inner = [part for part in expr.atoms(erf) if part.has(X)]
    if len(inner) == 1 and (line := linear(inner[0].args[0], X)) and not known.zero(line[0]):
        changed = cancelled(powsimp(substitute(expr, {inner[0]: _U}) / inner[0].diff(X), combine="exp"))
        if not changed.has(X):
            ends = [
                known.sign(line[0]) * erf(e) if is_infinite(e) else inner[0].subs(X, e) for e in (low, high)
            ]
            yield "substituting for erf", (substitute(changed, {_U: X}), ends[0], ends[1])
    has_power = any(part.base.has(X) and not part.exp.is_number for part in expr.atoms(Pow))
    if is_infinite(low) == is_infinite(high) or not (inner or has_power or expr.has(lowergamma)):
        return
    if not expr.as_independent(X, as_Add=False)[1].is_Add:
        return
    distance = X - (high if is_infinite(low) else low)
    edges = (approaching(distance * expr, X, end, side) for end, side in ((low, 1), (high, -1)))
    if all(limit_at_infinity(edge, known) is S.Zero for edge in edges):
        slope = expr.diff(X)
        yield "integrating by parts", (-distance * powsimp(slope, combine="exp"), low, high)


def _powers(expr: Expr, centre: Expr, power: Expr, low: Expr, high: Expr, known: Known) -> Iterator[Change]:
    """u = |x - centre|^power on one side of the centre, or on both."""

    def on(side: int) -> Expr:
        moved = substitute(expr, {X: centre + side * X})
        tidied = {
            part: normal_form(part.base.expand()) ** part.exp for part in moved.atoms(Pow) if part.base.is_Add
        }
        return _in_u(substitute(moved, tidied), _U ** (1 / power))

    def at(end: Expr, side: int) -> Expr:
        return (
            S.Infinity
            if is_infinite(end)
            else S.Zero
            if known.same(end, centre)
            else (side * (end - centre)) ** power
        )

    reason = "substituting for the power"
    if not known.less(low, centre):
        yield reason, (on(1), at(low, 1), at(high, 1))
    elif not known.less(centre, high):
        yield reason, (on(-1), at(high, -1), at(low, -1))
    elif is_infinite(low) and is_infinite(high):
        yield reason, (on(1) + on(-1), S.Zero, S.Infinity)
    else:  # the two sides, each in a variable that runs from 0
        parts = (on(side) * Indicator(at(end, side) > X) for end, side in ((low, -1), (high, 1)))
        yield reason, (Add(*parts), S.Zero, S.Infinity)
