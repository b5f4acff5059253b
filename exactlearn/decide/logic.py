"""Claims reduced to And, Or, Not and comparisons, for the evaluator and the solver alike."""

from collections.abc import Callable
from operator import eq, ge, gt, le, lt, ne
from typing import TypeAlias

import sympy
from sympy import And, AppliedPredicate, Basic, Eq, Expr, Ge, Gt, Not, Or, S, Symbol, floor
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from .unknowns import declarations, unknowns

COMPARISONS = {"==": eq, "!=": ne, "<": lt, "<=": le, ">": gt, ">=": ge}
INFINITIES = {S.Infinity: 1, S.NegativeInfinity: -1}
_SIGNS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "zero": "==",
    "nonzero": "!=",
}
_BINARY = ("eq", "ne", "lt", "le", "gt", "ge")
_WHOLE_NUMBERS = {"integer": (1, 0), "even": (2, 0), "odd": (2, 1)}  # (a, b), for the numbers a*k + b

# A formula is a comparison, a truth value, a claim that is not understood, or a tuple
# (And, ...), (Or, ...) or (Not, formula). SymPy's own constructors would sort and simplify.
Formula: TypeAlias = Basic | tuple


def is_comparison(formula: Formula) -> bool:
    return isinstance(formula, Relational) and all(
        isinstance(side, Expr) and not side.is_Matrix for side in formula.args
    )


def against_infinity(relation: Relational) -> tuple[Expr, bool] | None:
    """For a comparison with ±oo: the other side, and the truth of the comparison wherever that is real.

    An opaque node may stand for something infinite, so nothing is said of one unless it is declared finite.
    """
    left, right = (INFINITIES.get(side, 0) for side in relation.args)
    if not (left or right):
        return None
    other = S.Zero if left and right else relation.rhs if left else relation.lhs
    if other.has(*INFINITIES) or not all(
        isinstance(u, Symbol) or declarations(u).get("finite") for u in unknowns([other])
    ):
        return None
    return other, COMPARISONS[relation.rel_op](left, right)


def reduced(claim: Boolean | bool) -> Formula:
    if isinstance(claim, bool):
        return S.true if claim else S.false
    if isinstance(claim, sympy.Contains):
        return _membership(*claim.args) or claim
    if isinstance(claim, AppliedPredicate):
        return _predicate(claim) or claim
    if not isinstance(claim, And | Or | Not | sympy.Implies | sympy.ITE | sympy.Xor | sympy.Equivalent):
        return claim
    parts = [reduced(arg) for arg in claim.args]
    if isinstance(claim, sympy.Implies):
        return (Or, (Not, parts[0]), parts[1])
    if isinstance(claim, sympy.ITE):
        return _choice(*parts)
    if isinstance(claim, sympy.Equivalent):
        return (Or, (And, *parts), (And, *((Not, part) for part in parts)))
    if isinstance(claim, sympy.Xor):
        return _parity(parts)
    return (type(claim), *parts)


def conjuncts(formula: Formula) -> list[Formula]:
    if isinstance(formula, tuple) and formula[0] is And:
        return [conjunct for part in formula[1:] for conjunct in conjuncts(part)]
    return [] if formula is S.true else [formula]


def atoms(formula: Formula) -> list[Basic]:
    return [atom for part in formula[1:] for atom in atoms(part)] if isinstance(formula, tuple) else [formula]


def verdict(formula: Formula, judge: Callable[[Basic], bool | None]) -> bool | None:
    """The formula's truth by three-valued logic, given that of each comparison."""
    if not isinstance(formula, tuple):
        if formula is S.true or formula is S.false:
            return bool(formula)
        return judge(formula) if is_comparison(formula) else None
    if formula[0] is Not:
        inner = verdict(formula[1], judge)
        return None if inner is None else not inner
    decisive, is_known = formula[0] is not And, True
    for part in formula[1:]:
        if (found := verdict(part, judge)) == decisive:
            return decisive
        is_known = is_known and found is not None
    return not decisive if is_known else None


def _choice(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    return (Or, (And, condition, then), (And, (Not, condition), otherwise))


def _parity(parts: list[Formula]) -> Formula:
    if len(parts) == 1:
        return parts[0]
    left, right = _parity(parts[: len(parts) // 2]), _parity(parts[len(parts) // 2 :])
    return _choice(left, (Not, right), right)


def _predicate(claim: AppliedPredicate) -> tuple | None:
    name, sides = str(claim.function.name), claim.arguments
    if not all(isinstance(side, Expr) and not side.is_Matrix for side in sides):
        return None
    if name in _WHOLE_NUMBERS:
        scale, shift = _WHOLE_NUMBERS[name]
        return _membership((sides[0] - shift) / scale, S.Integers)
    sign = name.removeprefix("extended_")
    if name not in _BINARY and sign not in _SIGNS:
        return None
    comparison = Relational(*(*sides, S.Zero)[:2], _SIGNS.get(sign, name), evaluate=False)
    if name in _SIGNS and sides[0].has(*INFINITIES):  # SymPy's "positive" means finite as well
        return (And, comparison, *(Relational(sides[0], end, "!=", evaluate=False) for end in INFINITIES))
    return (And, comparison)


def _membership(element: Basic, where: Basic) -> tuple | None:
    if not isinstance(element, Expr) or element.is_Matrix:
        return None
    if isinstance(where, sympy.Interval):
        above, below = (Gt if is_open else Ge for is_open in (where.left_open, where.right_open))
        return (And, above(element, where.start, evaluate=False), below(where.end, element, evaluate=False))
    if isinstance(where, sympy.FiniteSet):
        return (Or, *(Eq(element, member, evaluate=False) for member in where.args))
    if where in (S.Integers, S.Naturals0, S.Naturals):
        whole = Eq(element, floor(element, evaluate=False), evaluate=False)
        return (And, whole) if where is S.Integers else (And, whole, Ge(element, where.inf, evaluate=False))
    if isinstance(where, sympy.Union | sympy.Intersection | sympy.Complement):
        parts = [_membership(element, part) for part in where.args]
        if None in parts:
            return None
        if isinstance(where, sympy.Complement):
            return (And, parts[0], (Not, parts[1]))
        return (Or if isinstance(where, sympy.Union) else And, *parts)
    return None
