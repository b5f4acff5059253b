"""Quadratic forms, angles and ratios of jointly normal variables."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from sympy import (
    Add,
    And,
    Basic,
    Dummy,
    Expr,
    ImmutableMatrix,
    Mul,
    Ne,
    S,
    atan,
    atan2,
    default_sort_key,
    exp,
    eye,
    pi,
    sift,
    sqrt,
    zeros,
)
from sympy.core.relational import Relational

from exactlearn.kernel.rule import Workspace
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.context import Context
from exactlearn.model.laws.bounded import Uniform
from exactlearn.model.laws.gamma import ChiSquared, GammaFamily
from exactlearn.model.laws.normal import Normal
from exactlearn.model.laws.symmetric import Cauchy, StudentT
from exactlearn.model.queries import Binder, Expectation, Probability
from exactlearn.model.scope import Substitution
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.matrices import determinant, product, solve
from exactlearn.numbers.polynomials import coefficients

from ..fresh_variables import FreshVariables, restated
from ..iterated import factors_of
from .family import JointRule, Moments, NormalFamily, holds, name_of
from .forms import Form, PieceSubstitution, bound_sides, simplified

_MOST_LINES = 6


class Quadratic:
    """A polynomial as level + slope' z + z' curve z, where z is the forms less their means."""

    def __init__(self, expr: Expr, family: NormalFamily, forms: Sequence[Form], moments: Moments) -> None:
        letters = [Dummy() for _ in forms]
        shifted = {form: z + mean for form, z, mean in zip(forms, letters, moments.means, strict=True)}
        self.level, slope, curve = S.Zero, zeros(len(forms), 1), zeros(len(forms))
        for powers, weight in (coefficients(family.replacing(shifted)(expr), letters) or {}).items():
            places = [i for i, power in enumerate(powers) for _ in range(power)]
            if len(places) == 2:
                curve[places[0], places[1]] += weight / 2
                curve[places[1], places[0]] += weight / 2
            elif places:
                slope[places[0]] = weight
            else:
                self.level = weight
        self.slope, self.curve = ImmutableMatrix(slope), ImmutableMatrix(curve)
        self.covariance = ImmutableMatrix(moments.rows)
        self.action = product(self.covariance, self.curve)

    def as_chi_squared(self, context: Context) -> tuple[Expr, Expr] | None:
        """A scale and the degrees of freedom, if it is its level plus that multiple of such a variable."""
        trace, square = simplified(self.action.trace()), product(self.action, self.action)
        if any(product(self.covariance, self.slope)) or not holds(Ne(trace, 0), context):
            return None
        scale = simplified(square.trace() / trace)
        is_projection = not any(product(square - scale * self.action, self.covariance))
        return (scale, simplified(trace / scale)) if is_projection else None

    def is_independent_of(self, other: Quadratic) -> bool:
        """Craig's condition, where this one has no linear part."""
        return not any(product(self.action, other.action.row_join(product(self.covariance, other.slope))))


class ExponentialTilt(JointRule):
    """E[exp(q(X)) g(X)] = E[exp(q(X))] E[g(Y)], for another normal vector Y."""

    applies_to = Expectation
    reason = "completing the square in the normal density"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if expr.given or not expr.body.has(exp) or len((family := NormalFamily(expr)).places) < 2:
            return None
        tilts, others = sift(
            Mul.make_args(expr.body),
            lambda f: isinstance(f, exp) and 0 < family.degree(f.exp) <= 2,
            binary=True,
        )
        exponent, rest = Add(*(factor.exp for factor in tilts)), Mul(*others)
        if not (forms := family.found_in([rest, exponent])) or not tilts:
            return None
        moments, kept = family.moments(forms), family.found_in([rest])
        q = Quadratic(exponent, family, forms, moments)
        shrink = eye(len(forms)) - 2 * q.action
        finite = cls._has_positive_roots(shrink, work.context)
        if finite is not S.true and expr.random_in(rest):
            return None
        if finite is S.false:
            return S.Infinity if rest == 1 else None
        covariance = solve(shrink, q.covariance)
        shift = product(covariance, q.slope)
        total = exp(simplified(q.level + q.slope.dot(shift) / 2)) / sqrt(determinant(shrink))
        if finite is not S.true:
            return Cases([(total, finite), (S.Infinity, S.true)]) if rest == 1 else None
        tilted = Moments(
            [simplified(m + s) for m, s in zip(moments.means, shift, strict=True)], covariance.tolist()
        )
        drawn = tilted.first(len(kept)).drawn(
            FreshVariables(expr, family.seals), list(map(name_of, kept)), work.context
        )
        body = family.replacing(dict(zip(kept, drawn, strict=True)))(rest)
        return total * (expr.ask(type(expr), body) if expr.random_in(body) else body)

    @staticmethod
    def _has_positive_roots(matrix: ImmutableMatrix, context: Context) -> Basic:
        """Its eigenvalues are real, so are positive just if det(matrix + x) has positive coefficients."""
        x = Dummy()
        terms = coefficients(determinant(matrix + x * eye(matrix.rows)), [x]) or {}
        claims = [simplified(terms.get((k,), S.Zero)) > 0 for k in range(matrix.rows)]
        if context.truth(And(*claims)) is False:
            return S.false
        for claim in claims[::-1]:
            others = [other for other in claims if other != claim]
            claims = others if holds(claim, Context([*context.conditions, *others])) else claims
        return And(*claims)


class Cochran(JointRule):
    """X'AX = c Q with Q ~ ChiSquared(rank), if A Cov(X) / c is a projection and X is centred."""

    reason = "a normal vector's squared projection is chi-squared, and independent of the rest"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if len((family := NormalFamily(expr)).places) < 2:
            return None
        pieces = family.pieces([expr.body, *bound_sides(expr.given)], 2)
        if all(family.degree(piece) < 2 for piece in pieces) or len(forms := family.found_in(pieces)) < 2:
            return None
        moments = family.moments(forms)
        read = {piece: Quadratic(piece, family, forms, moments) for piece in pieces}
        for q in read.values():
            if (found := q.as_chi_squared(work.context)) is None or found[1] == 1:
                continue
            scale, freedom = found
            multiples = {
                piece: k for piece, other in read.items() if (k := cls._multiple(other, q)) is not None
            }
            if all(q.is_independent_of(other) for piece, other in read.items() if piece not in multiples):
                (square,) = FreshVariables(expr).draw(ChiSquared.make(freedom))
                values = {
                    piece: read[piece].level + simplified(k * scale) * square
                    for piece, k in multiples.items()
                }
                return restated(
                    expr,
                    PieceSubstitution(family, 2, ({piece: piece for piece in pieces} | values).__getitem__),
                )
        return None

    @staticmethod
    def _multiple(other: Quadratic, q: Quadratic) -> Expr | None:
        ratio = simplified(other.action.trace() / q.action.trace())
        differs = any(product(other.action - ratio * q.action, q.covariance))
        return None if differs or any(product(q.covariance, other.slope)) else ratio


class Polar(JointRule):
    """In the plane, a centred normal vector's direction is independent of its length in standard units."""

    reason = "the direction of a centred normal pair has a known law, and is independent of its length"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if len((family := NormalFamily(expr)).places) < 2:
            return None
        parts = [expr.body, *bound_sides(expr.given)]
        if not 2 <= len(forms := family.found_in(parts)) <= _MOST_LINES:
            return None
        if not cls._is_planar(moments := family.moments(forms)):
            return None
        names = FreshVariables(expr)
        for node in sorted({n for part in parts for n in part.atoms(atan2, atan, Mul)}, key=default_sort_key):
            if (value := cls._direction(node, family, names, work.context)) is not None:
                hidden = restated(expr, Substitution({node: value}))
                if cls._is_radial(hidden, forms, moments, family, work.context):
                    return hidden
        return cls._by_factors(expr, family, forms, moments, work.context)

    @staticmethod
    def _is_planar(moments: Moments) -> bool:
        covariance = ImmutableMatrix(moments.rows)
        return all(
            determinant(covariance.extract(three, three)) == 0
            for three in map(list, combinations(range(covariance.rows), 3))
        )

    @staticmethod
    def _direction(node: Expr, family: NormalFamily, names: FreshVariables, context: Context) -> Expr | None:
        """A new variable in place of an angle, or of a ratio."""
        pair = (
            node.args if isinstance(node, atan2) else (node if node.is_Mul else node.args[0]).as_numer_denom()
        )
        if any(family.degree(part) != 1 for part in pair) or any((found := family.moments_of(pair)).means):
            return None
        (above, shared), (_, below) = found.rows
        if not holds((volume := simplified(above * below - shared**2)) > 0, context):
            return None
        if node.is_Mul:
            return names.draw(Cauchy.make(simplified(shared / below), simplified(sqrt(volume) / below)))[0]
        end = pi if isinstance(node, atan2) else pi / 2
        return names.draw(Uniform.make(-end, end), "theta")[0] if shared == 0 and above == below else None

    @staticmethod
    def _is_radial(
        question: Binder, forms: Sequence[Form], moments: Moments, family: NormalFamily, context: Context
    ) -> bool:
        pieces = family.pieces([question.body, *bound_sides(question.given)], 2)
        if not set(family.found_in(pieces)) <= set(forms):
            return False
        found = (Quadratic(piece, family, forms, moments).as_chi_squared(context) for piece in pieces)
        return all(law is not None and law[1] == 2 for law in found)

    @classmethod
    def _by_factors(
        cls, expr: Binder, family: NormalFamily, forms: Sequence[Form], moments: Moments, context: Context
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
    """Z / sqrt(Q / k) ~ StudentT(k), for independent Z ~ Normal(0, 1) and Q ~ ChiSquared(k)."""

    reason = "a centred normal variable over the root of an independent chi-squared one has a t law"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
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
