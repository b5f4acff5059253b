"""Averages of piecewise polynomials in jointly normal variables, by Gaussian integration by parts.

A piecewise polynomial is a sum of polynomials times products of the signs of linear expressions. Stein's
identity, E[X f] = E[X] E[f] + the sum of Cov(X, Y) E[df/dY], lowers the degree until only signs are left.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from sympy import Abs, Add, Basic, Dummy, Expr, Mul, S, asin, atan, erf, exp, pi, sign, sqrt
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom, BooleanFunction

from exactlearn.decide.cases import Fork, as_cases, has_jumps
from exactlearn.kernel.rule import Workspace
from exactlearn.limits.budget import check_count
from exactlearn.model.branching import Cases, Minimum
from exactlearn.model.context import Context
from exactlearn.model.queries import Binder, Expectation, Probability
from exactlearn.model.structure import integrand
from exactlearn.numbers.polynomials import coefficients

from .family import JointRule, Moments, NormalFamily, doubtful_divisors, holds, may_vanish
from .forms import simplified, written
from .gaussian import is_linked

_MOST_PIECES = 64
_GREATEST_DEGREE = 100
_MOST_MOMENTS = 20_000
_MOST_SIGNS = 8

Terms = dict[tuple[Expr, ...], Expr]


class _OutOfReach(Exception):
    """The integrand is no piecewise polynomial, or an orthant on the way has no closed form."""


class _Undecided(Exception):
    """Its arg is a linear expression whose sign is needed."""


class _Piece:
    """An integrand where some linear expressions have known signs."""

    def __init__(self, family: NormalFamily, signs: dict[Expr, int], context: Context) -> None:
        self.family, self.signs, self.context = family, signs, context

    def value(self, expr: Basic) -> Basic:
        if isinstance(expr, BooleanAtom) or self.family.is_polynomial(expr):
            return expr
        if isinstance(expr, Relational):
            return expr.func(S(self._order(*expr.args)), 0)
        if isinstance(found := as_cases(expr), Fork):
            return self.value(found.then if self.value(found.test) else found.otherwise)
        if found:
            return self.value(found.formula(self.sign(self.value(found.switch))))
        if (
            expr.is_Add
            or expr.is_Mul
            or isinstance(expr, BooleanFunction)
            or (expr.is_Pow and expr.exp.is_Integer)
        ):
            return expr.func(*map(self.value, expr.args))
        raise _OutOfReach

    def _order(self, first: Expr, second: Expr) -> int:
        """An extreme is compared term by term, with no need to order its terms."""
        if isinstance(first, Minimum):
            return (min if first.direction > 0 else max)(self._order(term, second) for term in first.args)
        if isinstance(second, Minimum):
            return -self._order(second, first)
        return self.sign(self.value(first) - self.value(second))

    def sign(self, expr: Expr) -> int:
        if self.family.degree(expr) > 1:
            total = 1
            for base, power in (factor.as_base_exp() for factor in Mul.make_args(expr.factor())):
                if self.family.degree(base) > 1 or not power.is_Integer:
                    raise _OutOfReach
                total *= self.sign(base) ** abs(power.p)
            return total
        scale, form, constant = self.family.direction(expr)
        if not form:
            return self._fixed_sign(constant)
        if (side := self._fixed_sign(scale)) == 0:
            return self._fixed_sign(constant)
        if (boundary := written(form) + simplified(constant / scale)) not in self.signs:
            raise _Undecided(boundary)
        return side * self.signs[boundary]

    def _fixed_sign(self, value: Expr) -> int:
        for side in (1, -1):
            if holds(side * value > 0, self.context):
                return side
        if value == 0:
            return 0
        raise _OutOfReach


def _by_signs(body: Expr, family: NormalFamily, context: Context) -> tuple[Terms, list[Expr]]:
    """The integrand as the polynomial that goes with each product of signs, and all the boundaries."""
    boundaries: dict[Expr, None] = {}
    terms: dict[frozenset[Expr], Expr] = {}
    pending: list[dict[Expr, int]] = [{}]
    for _ in range(2 * _MOST_PIECES):
        signs = pending.pop()
        try:
            value = _Piece(family, signs, context).value(body)
        except _Undecided as needed:
            boundaries[needed.args[0]] = None
            pending += [signs | {needed.args[0]: side} for side in (1, -1)]
            continue
        if len(signs) > _MOST_SIGNS or value.has(S.NaN) or not family.is_polynomial(value):
            break
        for chosen in (c for size in range(len(signs) + 1) for c in combinations(signs, size)):
            share = Mul(*map(signs.get, chosen)) * value / 2 ** len(signs)
            terms[frozenset(chosen)] = terms.get(frozenset(chosen), S.Zero) + share
        if not pending:
            return {
                tuple(filter(key.__contains__, boundaries)): t for key, t in terms.items() if t != 0
            }, list(boundaries)
    raise _OutOfReach


class _Averages:
    """E[a monomial times a product of signs], for quantities with these moments."""

    def __init__(self, moments: Moments, roots: dict[Expr, Dummy]) -> None:
        self.moments, self.roots = moments, roots
        self.known: dict[tuple[tuple[int, ...], tuple[int, ...]], Expr] = {}
        self.on_boundary: dict[int, _Averages] = {}

    def of(self, factors: tuple[int, ...], signs: tuple[int, ...]) -> Expr:
        """`factors` lists the place of each factor of the monomial, as often as it occurs."""
        if (factors, signs) not in self.known:
            check_count(len(self.known), _MOST_MOMENTS, "moments of normal variables")
            self.known[factors, signs] = simplified(Add(*self._terms(factors, signs)))
        return self.known[factors, signs]

    def _terms(self, factors: tuple[int, ...], signs: tuple[int, ...]) -> Iterator[Expr]:
        means, rows = self.moments.means, self.moments.rows
        for i in (i for i in signs if rows[i][i] == 0):
            if means[i] == 0:
                raise _OutOfReach
            yield sign(means[i]) * self.of(factors, tuple(k for k in signs if k != i))
            return
        for i, j in combinations(signs, 2):
            ratio = simplified(rows[i][j] / rows[i][i])
            if (
                simplified(rows[j][j] - ratio * rows[i][j]) == 0
                and simplified(means[j] - ratio * means[i]) == 0
            ):
                yield sign(ratio) * self.of(factors, tuple(k for k in signs if k not in (i, j)))
                return
        if not factors:
            yield self._of_signs(signs)
            return
        first, rest = factors[0], factors[1:]
        if means[first] != 0:
            yield means[first] * self.of(rest, signs)
        for other in (other for other in dict.fromkeys(rest) if rows[first][other] != 0):
            at = rest.index(other)
            yield rest.count(other) * rows[first][other] * self.of(rest[:at] + rest[at + 1 :], signs)
        for i in (i for i in signs if rows[first][i] != 0):
            if i not in self.on_boundary:
                self.on_boundary[i] = _Averages(self.moments.given(i, S.Zero), self.roots)
            there = self.on_boundary[i].of(rest, tuple(k for k in signs if k != i))
            yield 2 * rows[first][i] * self._density_at_zero(i) * there

    def _density_at_zero(self, place: int) -> Expr:
        # A symbol stands for the root, so that the variance below it can cancel.
        mean, variance = self.moments.means[place], self.moments.variance(place)
        root = self.roots.setdefault(variance, Dummy(positive=True))
        return exp(simplified(-(mean**2) / (2 * variance))) * root / variance

    def _of_signs(self, signs: tuple[int, ...]) -> Expr:
        means, rows = self.moments.means, self.moments.rows
        if len(signs) < 2:
            return Mul(*(erf(means[i] / sqrt(simplified(2 * rows[i][i]))) for i in signs))
        for i in signs:
            if all(rows[i][j] == 0 for j in signs if j != i):
                return self.of((), (i,)) * self.of((), tuple(j for j in signs if j != i))
        if any(means[i] != 0 for i in signs) or (len(signs) > 2 and len(signs) % 2 == 0):
            raise _OutOfReach
        i, j = signs[:2]
        return S.Zero if len(signs) % 2 else 2 * _arcsine(rows[i][j], rows[i][i] * rows[j][j]) / pi


def _arcsine(covariance: Expr, variances: Expr) -> Expr:
    """Of the correlation, without roots where that can be done, so that related angles cancel."""
    correlation = covariance / sqrt(variances)
    if correlation.is_rational_function() and (correlation.free_symbols or correlation.is_Rational):
        return asin(correlation)
    if (square := correlation**2).is_Rational:
        return sign(correlation) * (pi / 4 - asin(1 - 2 * square) / 2)
    cosine = sqrt(simplified(variances - covariance**2))
    return (
        atan(covariance / cosine)
        if cosine.is_positive and cosine.is_rational_function()
        else asin(correlation)
    )


def _average(terms: Terms, family: NormalFamily) -> Expr:
    forms = family.found_in(terms.values())
    boundaries = list(dict.fromkeys(boundary for key in terms for boundary in key))
    letters = [Dummy() for _ in forms]
    in_letters = family.replacing(dict(zip(forms, letters, strict=True)))
    averages = _Averages(family.moments_of([*map(written, forms), *boundaries]), {})
    parts = []
    for key, polynomial in terms.items():
        check_count(int(family.degree(polynomial)), _GREATEST_DEGREE, "factors multiplied out")
        signs = tuple(sorted(len(forms) + boundaries.index(boundary) for boundary in key))
        for powers, weight in (coefficients(in_letters(polynomial), letters) or {}).items():
            parts.append(
                weight * averages.of(tuple(i for i, k in enumerate(powers) for _ in range(k)), signs)
            )
    roots = {root: sqrt(variance) / sqrt(2 * pi) for variance, root in averages.roots.items()}
    by_roots = coefficients(Add(*parts), list(roots)) or {}
    return Add(
        *(simplified(weight) * Mul(*map(pow, roots.values(), powers)) for powers, weight in by_roots.items())
    )


class Isserlis(JointRule):
    """E[X f] = E[X] E[f] + the sum of Cov(X, Y) E[df/dY], for a polynomial f in jointly normal variables."""

    applies_to = Expectation
    reason = "the moments of jointly normal variables follow from their means and covariances"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if expr.given or not is_linked(expr) or not (family := NormalFamily(expr)).is_everything:
            return None
        return _average({(): expr.body}, family) if family.is_polynomial(expr.body) else None


class Orthants(JointRule):
    """E[sign(X) sign(Y)] = 2 asin(Corr(X, Y)) / pi at mean 0, once Stein's identity leaves only signs."""

    applies_to = (Expectation, Probability)
    reason = "normal averages over half-spaces and orthants, from the means and covariances"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if expr.given or len((family := NormalFamily(expr)).places) < 2 or not family.is_everything:
            return None
        try:
            terms, boundaries = _by_signs(body := integrand(expr), family, work.context)
            moments = family.moments_of(boundaries)
            doubtful = [i for i in range(len(boundaries)) if not holds(moments.variance(i) > 0, work.context)]
            jumps = has_jumps(body)
            is_single = len(family.found_in([body])) == 1
            if any(moments.variance(i) == 0 for i in doubtful) or (doubtful and jumps and is_single):
                return None
            value = _average(terms, family)
        except _OutOfReach:
            return None
        if doubtful and jumps:
            raise may_vanish(moments.variance(doubtful[0]))
        # The average is continuous in the covariances, so the formula holds wherever it has a value.
        if not (risks := doubtful_divisors(value, work.context)):
            return value
        if len(boundaries) != 1 or not doubtful:
            raise may_vanish(Abs(risks[0]))
        flat = Add(*(sign(moments.means[0]) ** len(key) * term for key, term in terms.items()))
        return Cases([(value, moments.variance(0) > 0), (_average({(): flat}, family), S.true)])
