"""Signs that can be read off the bounds on the unknowns: by an expression's shape, or by root isolation."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from itertools import product
from typing import Any

from flint import arb, fmpq, fmpq_poly
from sympy import Abs, Add, Basic, Expr, Ge, Mul, Pow, S, exp, log

from exactlearn.numbers.balls import precision
from exactlearn.numbers.functions import row_of
from exactlearn.numbers.polynomials import coefficients
from exactlearn.numbers.rationals import to_fmpq

from .logic import COMPARISONS, INFINITIES, Formula, is_comparison, reduced, verdict
from .regions import Region, inequalities
from .signs import sign
from .unknowns import unknowns

_MAX_DEGREE = 400
_BITS = 128
Signs = frozenset[int]
ANY, POSITIVE, NONNEGATIVE = frozenset({-1, 0, 1}), frozenset({1}), frozenset({0, 1})
NONZERO = frozenset({-1, 1})


def rootless_sign(expr: Expr, unknown: Expr, low: Expr, high: Expr) -> int | None:
    """The sign on [low, high] of a rational polynomial that is shown to have no root there."""
    terms = coefficients(expr, [unknown])
    if not terms or max(terms)[0] > _MAX_DEGREE or not all(term.is_Rational for term in terms.values()):
        return None
    polynomial = fmpq_poly([to_fmpq(terms.get((k,), 0)) for k in range(max(terms)[0] + 1)])
    ends = {side: to_fmpq(end) for side, end in ((-1, low), (1, high)) if end.is_Rational}
    with precision(_BITS):
        roots: Any = polynomial.complex_roots()  # FLINT's annotation omits the multiplicities
        for root, _ in roots:
            outside = any(side * (root.real - arb(end)) > 0 for side, end in ends.items())
            if not (outside or root.imag > 0 or root.imag < 0):
                return None
    return 1 if polynomial(next(iter(ends.values()), fmpq(0))) > 0 else -1


def is_finite_comparison(formula: Formula) -> bool:
    return not isinstance(formula, tuple) and is_comparison(formula) and not formula.has(*INFINITIES)


def as_sign(relation: Basic) -> tuple[Expr, Signs]:
    """The difference of a comparison's sides, greater first, and the signs at which the comparison holds."""
    way = -1 if relation.rel_op in ("<", "<=") else 1
    greater, less = relation.args[::way]
    return greater - less, frozenset(s for s in ANY if COMPARISONS[relation.rel_op](way * s, 0))


class Bounds:
    """What is plain wherever the conditions hold, and the `proved` comparisons are defined."""

    def __init__(self, conditions: Iterable[Basic], about: Basic, proved: Iterable[Basic] = ()) -> None:
        self.region = Region(map(reduced, conditions), unknowns([about]))
        self._found: dict[Expr, Signs] = {}
        self._stated: dict[Expr, Signs] = {}
        for relation in filter(is_finite_comparison, [*self.region.conditions, *proved]):
            difference, allowed = as_sign(relation)
            for side, expr in ((1, difference), (-1, -difference)):
                self._stated[expr] = self._stated.get(expr, ANY) & {side * s for s in allowed}

    def interval(self, unknown: Expr) -> tuple[Expr, Expr]:
        """The ends between which the unknown lies, perhaps infinite."""
        low, high = (self.region.end(unknown, side) for side in (-1, 1))
        return low, high

    def signs(self, expr: Expr) -> Signs:
        """The signs that the expression may have where it is defined."""
        if expr not in self._found:
            constant = sign(expr) if expr.is_number else None
            if constant is None:
                self._found[expr] = (
                    self._stated.get(expr, ANY) & self._within_box(expr) & self._by_shape(expr)
                )
            else:
                self._found[expr] = frozenset({constant})
        return self._found[expr]

    def decides(self, formula: Formula) -> bool | None:
        """The formula's truth wherever it is defined, if that is plain."""
        return verdict(formula, self._compares)

    def _compares(self, relation: Basic) -> bool | None:
        if relation.has(*INFINITIES):
            return None
        difference, allowed = as_sign(relation)
        signs = self.signs(difference)
        return True if signs <= allowed else False if signs.isdisjoint(allowed) else None

    def _within_box(self, expr: Expr) -> Signs:
        signs = set(ANY)
        for at_least in inequalities(Ge(expr, S.Zero, evaluate=False)) or ():
            for side, weak in ((1, at_least), (-1, replace(at_least.negated(), strict=False))):
                if replace(weak, strict=True).fails_throughout(self.region.box):
                    signs -= {side, 0} if weak.fails_throughout(self.region.box) else {side}
        return frozenset(signs)

    def _by_shape(self, expr: Expr) -> Signs:
        kind = type(expr)
        if kind is Add:
            return self._of_terms(expr)
        if kind is log and len(expr.args) == 1:
            return self.signs(expr.args[0] - 1)
        if kind is Mul:
            return reduce(_of_product, map(self.signs, expr.args))
        if kind is Abs:
            return frozenset(map(abs, self.signs(expr.args[0])))
        if kind is Pow:
            return self._of_power(*expr.args)
        return _of_values(expr, S.One, S.Zero)

    def _of_terms(self, total: Expr) -> Signs:
        constant, rest = total.as_coeff_Add()
        weight, term = rest.as_coeff_Mul()
        if constant and type(term) is exp and weight == -constant:
            return _of_product(self.signs(weight), self.signs(term.args[0]))
        by_range, signs = _of_values(term, weight, constant), frozenset({0})
        for term in total.args:
            if (signs := _of_sum(signs, self.signs(term))) == ANY:
                break
        return signs & by_range

    def _of_power(self, base: Expr, exponent: Expr) -> Signs:
        signs = self.signs(base)
        if not exponent.is_Rational or not exponent:
            return POSITIVE if signs <= POSITIVE else NONNEGATIVE if signs <= NONNEGATIVE else ANY
        signs = signs & NONZERO if exponent.p < 0 else signs
        return signs & NONNEGATIVE if exponent.q > 1 else frozenset(s ** (2 - exponent.p % 2) for s in signs)


def _of_values(function: Expr, weight: Expr, constant: Expr) -> Signs:
    """The signs of weight * function + constant, from the function's range."""
    signs = set(ANY)
    for relation, end in row_of(function).values.limits():
        side = (1 if relation[0] == ">" else -1) * (1 if weight > 0 else -1)
        if (there := sign(weight * end + constant)) in (0, side):
            signs &= {side, 0} if there == 0 and "=" in relation else {side}
    return frozenset(signs)


def _of_sum(one: Signs, other: Signs) -> Signs:
    pairs = list(product(one, other))
    return ANY if any(a * b < 0 for a, b in pairs) else frozenset(a or b for a, b in pairs)


def _of_product(one: Signs, other: Signs) -> Signs:
    return frozenset(a * b for a, b in product(one, other))
