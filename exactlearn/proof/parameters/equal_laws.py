"""What it says of their parameters that two laws are equal."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Add, And, Basic, Dummy, Eq, Expr, Mod, Mul, Rational, S, Tuple, ceiling, floor, frac, sign

from exactlearn import decide
from exactlearn.calculus.entries import stretches
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.countable import NegativeBinomialFamily, Poisson
from exactlearn.model.laws.counts import Binomial, DiscreteUniform
from exactlearn.model.laws.formulas import ByFormula
from exactlearn.model.laws.mixture import unmixed
from exactlearn.model.laws.normal import Normal
from exactlearn.model.laws.symmetric import Laplace
from exactlearn.model.laws.written import Written
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import coefficients, is_zero, normal_form
from exactlearn.symbolic.pieces import inner_point
from exactlearn.symbolic.polynomials import is_rational

MOST_SYMBOLIC_POINTS = 12

_FIXED_BY_TWO_MOMENTS = (Normal, Binomial, DiscreteUniform)
_ENDLESS = (Poisson, NegativeBinomialFamily)
_X, _K = Dummy("x", real=True), Dummy("k", integer=True)
_PROBES = (0, 1, 2, 3, -1, Rational(1, 2), Rational(1, 3))


def all_equal(ones: Sequence[Basic], others: Sequence[Basic]) -> Basic:
    return And(*(Eq(a, b, evaluate=False) for a, b in zip(ones, others, strict=True) if a != b))


def same_law(one: Distribution, other: Distribution) -> Basic | None:
    """A claim about numbers that holds just when the laws are equal; None if none is known."""
    if one.dimension != other.dimension:
        return S.false
    if one.size is not None and other.size is not None:
        return _same_table(one, other)
    if one == other:
        return S.true
    if type(one) is type(other) and isinstance(one, _FIXED_BY_TWO_MOMENTS):
        return all_equal(_mean_and_variance(one), _mean_and_variance(other))
    for rule in (_by_atoms, _by_moments, _by_trends, _by_formulas, _by_densities, _by_probes):
        for pair in ((one, other), (other, one)):
            if (claim := rule(*pair)) is not None:
                return claim
    return None


def _same_table(one: Distribution, other: Distribution) -> Basic | None:
    tables = one.table(), other.table()
    points = list(dict.fromkeys(point for table in tables for point, _ in table))
    if all(x.is_Rational for point in points for x in (point if isinstance(point, Tuple) else [point])):
        masses = [dict.fromkeys(points, S.Zero) for _ in tables]
        for table, totals in zip(tables, masses, strict=True):
            for point, mass in table:
                totals[point] += mass
        return all_equal(*(list(totals.values()) for totals in masses))
    if len(points) <= MOST_SYMBOLIC_POINTS:
        return all_equal(*([law.mass_at(point) for point in points] for law in (one, other)))
    return None


def _mean_and_variance(law: Distribution) -> list[Expr]:
    return [law.moment(1), law.moment(2) - law.moment(1) ** 2]


def _by_atoms(one: Distribution, other: Distribution) -> Basic | None:
    return S.false if one.is_continuous and (other.is_whole or other.size) else None


def _by_moments(one: Distribution, other: Distribution) -> Basic | None:
    """Start, mean and variance fix a Poisson law or a wait, which is bounded only if it is constant."""
    if not isinstance(one, _ENDLESS):
        return None
    if isinstance(other, _ENDLESS):
        return all_equal(
            *([law.extent[0], *map(normal_form, _mean_and_variance(law))] for law in (one, other))
        )
    if other.size is None and not isinstance(other, (Binomial, DiscreteUniform)):
        return None
    (mean, spread), (other_mean, other_spread) = _mean_and_variance(one), _mean_and_variance(other)
    return all_equal([mean, spread, other_spread], [other_mean, S.Zero, S.Zero])


def _trend(law: Distribution) -> Expr | None:
    """f'/f, for a density that is a product of powers and exponentials of rational functions."""
    if not law.is_continuous:
        return None
    terms = []
    for factor in Mul.make_args(law.weight(_X)):
        base, exponent = factor.as_base_exp()
        if not exponent.has(_X) and is_rational(base, _X):
            terms.append(exponent * base.diff(_X) / base)
        elif base is S.Exp1 and is_rational(exponent, _X):
            terms.append(exponent.diff(_X))
        else:
            return None
    return Add(*terms)


def _by_trends(one: Distribution, other: Distribution) -> Basic | None:
    """Two such densities are equal just when they have the same ends and the same trend."""
    if isinstance(one, Laplace) and isinstance(other, Laplace):
        return all_equal(one.args, other.args)
    if (trend := _trend(one)) is None:
        return None
    if isinstance(other, Laplace):
        return S.false
    if (other_trend := _trend(other)) is None:
        return None
    ends = list(zip(one.extent, other.extent, strict=True))
    if any(a != b and (a.is_infinite or b.is_infinite) for a, b in ends):
        return S.false
    if (terms := coefficients(normal_form(trend - other_trend).as_numer_denom()[0], [_X])) is None:
        return None
    return all_equal([*one.extent, *terms.values()], [*other.extent, *[S.Zero] * len(terms)])


def _by_formulas(one: Distribution, other: Distribution) -> Basic | None:
    """The same formula on the same range, or the same mixture in another order."""
    if isinstance(one, ByFormula) and isinstance(other, ByFormula):
        point = _K if one.is_whole else _X
        alike = one.extent == other.extent and is_zero(one.weight(point) - other.weight(point))
        return S.true if alike else None
    parts = [*unmixed(one), *((-weight, law) for weight, law in unmixed(other))]
    if len(parts) == 2:
        return None
    totals: dict[Distribution, Expr] = {}
    for weight, law in parts:
        twin = next((seen for seen in totals if same_law(seen, law) is S.true), law)
        totals[twin] = totals.get(twin, S.Zero) + weight
    return S.true if all(map(is_zero, totals.values())) else None


def _by_densities(one: Distribution, other: Distribution) -> Basic | None:
    """The gap between two densities is 0 on every stretch, or is not 0 at a point within one."""
    if not all(part.is_continuous for law in (one, other) for _, part in unmixed(law)):
        return None
    if (found := stretches(one.density_at(_X) - other.density_at(_X), _X, Context())) is None:
        return None
    for low, high, gap in found:
        value = substitute(gap, {_X: inner_point(low, high)})
        if value.is_number and not gap.has(floor, ceiling, Mod, frac, sign) and decide.sign(value):
            return S.false
    return S.true if all(is_zero(gap) for _, _, gap in found) else None


def _by_probes(one: Distribution, other: Distribution) -> Basic | None:
    """Laws differ if their masses or their cdfs do at some point."""
    parts = [part for law in (one, other) for _, part in unmixed(law)]
    if not all(isinstance(part, ByFormula) or (part.size and part.dimension == 1) for part in parts):
        return None
    has_cdf = not any(isinstance(part, Written) for part in parts)
    for point in map(S, _PROBES):
        gaps = [
            one.mass_at(point) - other.mass_at(point),
            one.cdf_at(point) - other.cdf_at(point) if has_cdf else S.Zero,
        ]
        if any(gap.is_number and decide.sign(gap) for gap in gaps):
            return S.false
    return None
