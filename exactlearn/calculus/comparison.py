"""Whether a closed form agrees with numerical values, at parameters that meet the conditions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import Any

from mpmath.libmp import NoConvergence
from sympy import Basic, Eq, Expr, Integral, Limit, Not, Product, Rational, S, Sum, Tuple, floor, ordered

from exactlearn import decide
from exactlearn.decide.unknowns import facts, is_unknown, meets
from exactlearn.errors import ExactLearnError
from exactlearn.model.branching import Cases, Indicator, StandIn
from exactlearn.model.context import Context
from exactlearn.model.scope import substitute

from . import numerical, quadrature
from .numerical import Approximation, compiled, contexts, is_computable
from .steps import without_compared_floors

_TOLERANCE = 1e-10
_POINTS = 4
_TRIALS = 300
NUMERICAL_FAILURES = (ArithmeticError, ValueError, TypeError, AttributeError, ExactLearnError, NoConvergence)
_VALUES = [
    Rational(n, d) for n, d in ((2, 7), (3, 5), (9, 7), (12, 5), (2, 1), (3, 1), (5, 1), (23, 3), (8, 1))
]
_VALUES += [-value for value in _VALUES]
_SPECIAL = (S.Zero, S.One, S.NegativeOne, Rational(1, 9), S(13), S(-13))


def parameters_of(*exprs: Basic) -> list[Expr]:
    """The free symbols and opaque unknowns."""
    found: set[Expr] = set()
    for expr in exprs:
        if isinstance(expr, Limit):
            found |= {*parameters_of(expr.args[0])} - {expr.args[1]} | {*parameters_of(expr.args[2])}
        elif isinstance(expr, (Integral, Sum, Product)):
            variable, *ends = expr.limits[0]
            found |= {*parameters_of(expr.function)} - {variable} | {*parameters_of(*ends)}
        elif is_unknown(expr) and not isinstance(expr, (StandIn, Indicator)):
            found.add(expr)
        else:
            found.update(parameters_of(*expr.args))
    return sorted(found, key=lambda unknown: (str(unknown), getattr(unknown, "dummy_index", 0)))


def _points(unknowns: list[Expr], context: Context, count: int, everywhere: bool) -> list[dict[Basic, Basic]]:
    """Ordinary points; with `everywhere`, also those where one unknown is 0, 1, -1, small or large."""
    chance = Random(0)
    options = {u: [value for value in _VALUES if meets(value, facts(u))] or [S.Zero] for u in unknowns}

    def is_allowed(point: dict[Basic, Basic]) -> bool:
        try:
            return all(Context().truth(substitute(claim, point)) for claim in context.conditions)
        except (ExactLearnError, TypeError):  # a condition has no value there
            return False

    trials = dict.fromkeys(tuple(chance.choice(options[u]) for u in unknowns) for _ in range(_TRIALS))
    found = list(islice(filter(is_allowed, (dict(zip(unknowns, t, strict=True)) for t in trials)), count))
    if not found and (solved := decide.find_point(context.conditions)) is not None:
        found.append({unknown: solved.get(unknown, options[unknown][0]) for unknown in unknowns})
    if found and everywhere:
        varied = ({**found[0], u: value} for u in unknowns for value in _SPECIAL if meets(value, facts(u)))
        found += filter(is_allowed, varied)
    return found


def _regions(unknowns: list[Expr], value: Expr, context: Context) -> Iterator[Context]:
    """The conditions of each case of the value, so that none goes untested."""
    indicated = (part.args[0] for part in ordered(value.atoms(Indicator)) if part.free_symbols <= {*unknowns})
    events = value.events() if isinstance(value, Cases) else [*islice(indicated, 2), S.true]
    for place, event in enumerate(events):
        yield Context([*context.conditions, event, *map(Not, events[:place])])


def trial_points(unknowns: list[Expr], value: Basic, context: Context) -> list[dict[Basic, Basic]]:
    """A few points in each case of the value, and some at which one unknown is 0, 1 or -1."""
    regions = list(islice(_regions(unknowns, value, context), _POINTS))
    count = 2 if len(regions) == 1 else 1
    found = [point for region in regions for point in _points(unknowns, region, count, False)]
    edges = _points(unknowns, context, 1, True)[1:]
    return found + [point for point in edges if {*point.values()} & {*_SPECIAL[:3]}][:_POINTS]


def numerical_values(
    problem: Expr, point: dict[Basic, Basic], mp: Any, absolutely: bool
) -> list[Approximation]:
    if isinstance(problem, Limit):
        body, variable, *ends = problem.args[:3]
    else:
        body, (variable, *ends) = problem.function, problem.limits[0]
    body = substitute(body, {key: value for key, value in point.items() if key != variable})
    low, high = (compiled(substitute(end, point), None, mp)(0) for end in (ends[0], ends[-1]))
    if isinstance(problem, Integral):
        body = without_compared_floors(body, variable)
        return [quadrature.integral(body, variable, low, high, mp, absolutely)]
    function = compiled(body, variable, mp)
    if isinstance(problem, Limit):
        sides = [-mp.sign(low)] if mp.isinf(low) else [1 if s == "+" else -1 for s in str(problem.args[3])]
        return [numerical.limit(function, low, side, mp) for side in sides]
    if isinstance(problem, Sum):
        return [numerical.series(function, low, high, mp, absolutely)]
    return [numerical.product(function, low, high, mp)]


def _matches(estimate: Approximation, claimed: Any, mp: Any) -> bool | None:
    if mp.isnan(estimate.error) or mp.isinf(estimate.error):
        return None
    if not mp.isfinite(estimate.value):
        return bool(estimate.value == claimed)
    allowed = _TOLERANCE * max(abs(estimate.value), estimate.size * 1e-3)
    return (
        None
        if estimate.error > allowed
        else bool(abs(estimate.value - claimed) <= 10 * allowed + 1e-18 * (not allowed or not claimed))
    )


def _agrees_in_doubles(problem: Expr, claimed: Any, point: dict[Basic, Basic], absolutely: bool) -> bool:
    """Only a yes counts, and only for a value that neither overflows nor underflows."""
    if claimed and not 1e-100 < abs(claimed) < 1e100:
        return False
    doubles = contexts().doubles
    try:
        (estimate,) = numerical_values(problem, point, doubles, absolutely)
        is_clear = doubles.isfinite(estimate.value) and bool(estimate.size or not claimed)
        return bool(is_clear and _matches(estimate, float(claimed), doubles))
    except NUMERICAL_FAILURES:
        return False


def _verdicts(problem: Expr, value: Expr, point: dict[Basic, Basic], absolutely: bool) -> list[bool | None]:
    mp = contexts().precise
    try:
        with mp.extradps(60):
            claimed = compiled(substitute(value, point), None, mp)(0)
        if isinstance(problem, Integral) and _agrees_in_doubles(problem, claimed, point, absolutely):
            return [True]
        return [
            _matches(estimate, claimed, mp) for estimate in numerical_values(problem, point, mp, absolutely)
        ]
    except NUMERICAL_FAILURES:
        return [None]


def agrees_numerically(
    problem: Expr, value: Expr, context: Context, absolutely: bool = False, everywhere: bool = False
) -> bool | None:
    """False if the numbers disagree at some point, None if they are too rough to tell.

    With `everywhere`, special points are tried too, and every point must give a clear yes.
    """
    if not is_computable(problem) or not is_computable(value):
        return None
    if isinstance(problem, (Sum, Product)):
        ends = [end for end in problem.limits[0][1:] if not end.is_number and not end.is_integer]
        context = Context([*context.conditions, *(Eq(floor(end), end) for end in ends)])
    unknowns = parameters_of(problem, value, Tuple(*context.conditions))
    regions = list(_regions(unknowns, value, context))
    points = [p for r in regions for p in _points(unknowns, r, max(2, _POINTS // len(regions)), everywhere)]
    verdicts = [verdict for point in points for verdict in _verdicts(problem, value, point, absolutely)]
    if False in verdicts:
        return False
    return True if True in verdicts and not (everywhere and None in verdicts) else None
