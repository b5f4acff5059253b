"""Angles and ratios of normal variables."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from sympy import (
    And,
    Basic,
    Expr,
    ImmutableMatrix,
    Mul,
    atan,
    atan2,
    default_sort_key,
    pi,
    sift,
    sqrt,
)
from sympy.core.relational import Relational

from exactlearn.model.branching import Indicator
from exactlearn.model.context import Context
from exactlearn.model.laws.bounded import Uniform
from exactlearn.model.laws.gamma import GammaFamily
from exactlearn.model.laws.normal import Normal
from exactlearn.model.laws.symmetric import Cauchy, StudentT
from exactlearn.model.queries import Binder, Expectation, Probability
from exactlearn.model.scope import Substitution
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.matrices import determinant

from ..iterated import factors_of
from ..reduction import FreshVariables, restated
from .family import Family, JointRule, Moments, holds
from .forms import Form, bound_sides, neat
from .quadratic import Quadratic

_MOST_LINES = 6


class Polar(JointRule):
    """In the plane, a centred normal vector's direction is independent of its length in standard units."""

    reason = "the direction of a centred normal pair has a known law, and is independent of its length"

    @classmethod
    def rewrite(cls, expr: Binder, context: Context, needs: list[Basic]) -> Basic | None:
        if len((family := Family(expr)).places) < 2:
            return None
        parts = [expr.body, *bound_sides(expr.given)]
        if not 2 <= len(forms := family.found_in(parts)) <= _MOST_LINES:
            return None
        if not cls._is_planar(moments := family.moments(forms)):
            return None
        names = FreshVariables(expr)
        for node in sorted({n for part in parts for n in part.atoms(atan2, atan, Mul)}, key=default_sort_key):
            if (value := cls._direction(node, family, names, context)) is not None:
                hidden = restated(expr, Substitution({node: value}))
                if cls._is_radial(hidden, forms, moments, family, context):
                    return hidden
        return cls._by_factors(expr, family, forms, moments, context)

    @staticmethod
    def _is_planar(moments: Moments) -> bool:
        covariance = ImmutableMatrix(moments.rows)
        return all(
            determinant(covariance.extract(three, three)) == 0
            for three in map(list, combinations(range(covariance.rows), 3))
        )

    @staticmethod
    def _direction(node: Expr, family: Family, names: FreshVariables, context: Context) -> Expr | None:
        """A new variable in place of an angle, or of a ratio."""
        pair = (
            node.args if isinstance(node, atan2) else (node if node.is_Mul else node.args[0]).as_numer_denom()
        )
        if any(family.degree(part) != 1 for part in pair) or any((found := family.moments_of(pair)).means):
            return None
        (above, shared), (_, below) = found.rows
        if not holds((volume := neat(above * below - shared**2)) > 0, context):
            return None
        if node.is_Mul:
            return names.draw(Cauchy.make(neat(shared / below), neat(sqrt(volume) / below)))[0]
        end = pi if isinstance(node, atan2) else pi / 2
        return names.draw(Uniform.make(-end, end), "theta")[0] if shared == 0 and above == below else None

    @staticmethod
    def _is_radial(
        question: Binder, forms: Sequence[Form], moments: Moments, family: Family, context: Context
    ) -> bool:
        pieces = family.pieces([question.body, *bound_sides(question.given)], 2)
        if not set(family.found_in(pieces)) <= set(forms):
            return False
        found = (Quadratic(piece, family, forms, moments).as_chi_squared(context) for piece in pieces)
        return all(law is not None and law[1] == 2 for law in found)

    @classmethod
    def _by_factors(
        cls, expr: Binder, family: Family, forms: Sequence[Form], moments: Moments, context: Context
    ) -> Basic | None:
        """An event about the length, and a cone."""
        if expr.given or not isinstance(expr, (Expectation, Probability)) or not family.is_everything:
            return None

        def is_cone(factor: Expr) -> bool:
            event = factor.args[0] if isinstance(factor, Indicator) else None
            gap = event.lhs - event.rhs if isinstance(event, Relational) else None
            return gap is not None and family.degree(gap) == 1 and family.moments_of([gap]).means[0] == 0

        cone, others = sift(factors_of(expr), is_cone, binary=True)
        length = expr.ask(Expectation, Mul(*others))
        if not (cone and length.bound and cls._is_radial(length, forms, moments, family, context)):
            return None
        return expr.ask(Probability, And(*(factor.args[0] for factor in cone))) * length


class Studentised(JointRule):
    reason = "a centred normal variable over the root of an independent chi-squared one has a t law"

    @classmethod
    def rewrite(cls, expr: Binder, context: Context, needs: list[Basic]) -> Basic | None:
        for node in sorted(expr.body.atoms(Mul), key=default_sort_key):
            free = [
                v
                for v in node.free_symbols
                if isinstance(v, RandomVariable) and expr.binds(v.source) and not v.source.parents
            ]
            z = next((v for v in node.args if v in free and isinstance(v.source.law, Normal)), None)
            roots = (
                v
                for v in sorted(free, key=str)
                if isinstance(v.source.law, GammaFamily) and 1 / sqrt(v) in node.args
            )
            if z is None or z.source.law.args[0] != 0 or (w := next(roots, None)) is None:
                continue
            shape, rate = w.source.law.parts
            (t,) = FreshVariables(expr).draw(StudentT.make(2 * shape), "T")
            ratio = t * sqrt(z.source.law.args[1] * rate / shape)
            right = restated(expr, Substitution({node: node * sqrt(w) / z * ratio}))
            if {z.source, w.source}.isdisjoint(right.bound):
                return right
        return None
