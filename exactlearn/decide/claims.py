"""Whether a claim holds, and whether conditions can be met: interval bounds, trial points, then z3.

A comparison is neither true nor false where one of its sides is undefined, as 1/x is at 0 and sqrt(x) is
below 0. Such points do not meet it as a condition, and do not count against it as a claim.
"""

from collections.abc import Sequence
from typing import Literal

from sympy import Expr, Not, S
from sympy.logic.boolalg import Boolean

from exactlearn.limits import clock
from exactlearn.limits.budget import raised
from exactlearn.limits.clock import processor_time

from .evaluation import Point, as_expr, holds
from .logic import Formula, atoms, conjuncts, reduced
from .regions import Region, inequalities
from .unknowns import unknowns

SECONDS = 2.0


def truth(claim: Boolean, assuming: Sequence[Boolean] = ()) -> bool | None:
    """True if `claim` holds at every real point that meets the assumptions, False if at none, else None.

    If no point meets the assumptions, both are so, and either may be returned.
    """
    formula = reduced(claim)
    free = unknowns(atoms(formula))
    if not free and (constant := holds(formula, {})) is not None:
        return constant
    return truth_in(Region(map(reduced, assuming), free), formula, clock.deadline(raised(SECONDS)))


def satisfiable(conditions: Sequence[Boolean]) -> bool | None:
    """True if a point is found that meets all the conditions, False if there is provably none."""
    found = _find(conditions)
    return None if found is None else found is not False


def find_point(conditions: Sequence[Boolean]) -> dict[Expr, Expr] | None:
    """Exact values of all the unknowns, checked by substitution; None if none are found."""
    found = _find(conditions)
    return {unknown: as_expr(value) for unknown, value in found.items()} if isinstance(found, dict) else None


def failure(region: Region, formula: Formula) -> Point | Literal[False] | None:
    """A checked point of the region at which the formula is false; False if there is provably none."""
    return _search(region, (Not, formula), clock.deadline(raised(SECONDS)))


def truth_in(region: Region, formula: Formula, deadline: float) -> bool | None:
    """`truth` within a region that has all the formula's unknowns."""
    if all(_is_evident(region, part) for part in conjuncts(formula)):
        return True
    if (linear := inequalities(formula)) is not None:
        if any(inequality.fails_throughout(region.box) for inequality in linear):
            return False
        if len(linear) == 1 and region.is_box_in(linear[0].weights):
            return None  # on a box the bounds are sharp, so the solver has nothing to add
    seen = set()
    for point in region.points():
        seen.add(holds(formula, point))
        if seen >= {True, False}:
            return None
    if True in seen:
        return True if _search(region, (Not, formula), deadline) is False else None
    never_true = _search(region, formula, deadline) is False
    if False in seen:
        return False if never_true else None
    never_false = _search(region, (Not, formula), deadline) is False
    if never_true and never_false:  # the region is empty, or the claim is nowhere defined
        return True if _search(region, S.true, deadline) is False else None
    return True if never_false else False if never_true else None


def _is_evident(region: Region, formula: Formula) -> bool:
    if formula in region.conditions:
        return True
    linear = inequalities(formula)
    return linear is not None and all(part.negated().fails_throughout(region.box) for part in linear)


def _find(conditions: Sequence[Boolean]) -> Point | Literal[False] | None:
    region = Region(map(reduced, conditions))
    for point in region.points():
        return point
    for condition in region.conditions:
        if any(inequality.fails_throughout(region.box) for inequality in inequalities(condition) or ()):
            return False
        if not unknowns(atoms(condition)) and holds(condition, {}) is False:
            return False
    return _search(region, S.true, clock.deadline(raised(SECONDS)))


def _search(region: Region, formula: Formula, deadline: float) -> Point | Literal[False] | None:
    if processor_time() >= deadline:
        return None
    from .solver import search  # z3 is slow to import

    return search(region, formula, deadline)
