"""Writes a question in its laws' masses and densities alone, with no other formula and no theorem."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from sympy import Abs, Add, And, Basic, Dummy, Eq, Expr, Integer, Integral, Matrix, Mul, S, Sum, Tuple

from exactlearn.errors import NoClosedForm
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.distribution import Distribution
from exactlearn.model.draws import leaves_of, write_out_draws
from exactlearn.model.laws.bounded import Beta
from exactlearn.model.laws.counts import Binomial
from exactlearn.model.laws.formulas import ByFormula, line
from exactlearn.model.laws.joint import Dirichlet, MultivariateNormal
from exactlearn.model.laws.joint_density import JointDensity
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.laws.multinomial import Multinomial
from exactlearn.model.laws.normal import Normal
from exactlearn.model.laws.symmetric import Laplace
from exactlearn.model.queries import Binder, Known, Variance
from exactlearn.model.reading import coordinates
from exactlearn.model.samples import Sample
from exactlearn.model.scope import ancestry, lineage, sources, substitute
from exactlearn.model.statistics import Draw
from exactlearn.model.structure import integrand
from exactlearn.model.supports import is_whole
from exactlearn.model.variables import Seal

_MOST_OBSERVED = 12  # draws of a sample that are written out for a condition on a statistic
_LONGEST_TABLE = 64
_MOST_TERMS = 300
_POINTS = {True: Dummy("x", real=True), False: Dummy("k", integer=True)}


class Weighted(NamedTuple):
    """The question's value is the mean of a column, or the covariance of two, under the weight."""

    weight: Expr
    columns: Tuple
    densities: int  # how many conditions of probability 0 went into the weight


def events_of(question: Binder) -> list[Basic]:
    items = (Eq(*item.args, evaluate=False) if isinstance(item, Known) else item for item in question.given)
    return [event for item in items for event in And.make_args(item)]


def columns_of(question: Binder) -> Tuple:
    return Tuple(*coordinates(integrand(question)) * (2 if isinstance(question, Variance) else 1))


def weighted(question: Binder, shift: Expr = S.Zero) -> Weighted:
    """A condition aV + b = 0 puts -b/a in the place of V, and V's density there over |a| in the weight.

    `shift` moves each such condition, to show whether the density has a jump there.
    """
    parts = Tuple(S.One, columns_of(question), *events_of(question))
    equations = Tuple(*(event for event in parts[2:] if isinstance(event, Eq)))
    for source in (s for s in ancestry(question.bound)[::-1] if s in question.bound):
        if isinstance(source, Sample):
            is_summarised = not all(isinstance(leaf, Draw) for leaf in leaves_of(source, equations))
            every = is_summarised and source.n <= _MOST_OBSERVED
            parts = write_out_draws(parts, source, every) if every or parts.has(Draw) else parts
        elif isinstance(source.law, MultivariateNormal) and source in lineage(equations):
            parts = substitute(parts, _by_independent_normals(source))
        elif isinstance(source.law, (Dirichlet, Multinomial)):
            parts = substitute(parts, _by_stick_breaking(source))
        elif isinstance(source.law, JointDensity) and source in lineage(equations):
            parts = _by_change_of_measure(source, parts)
    densities = 0
    while len(parts) > 2:
        weight, columns, event, *others = parts
        found = next(_solutions(event, shift), None) if isinstance(event, Eq) else None
        variable, value, factor = found or (S.Zero, S.Zero, Indicator(event))
        densities += found is not None and not is_whole(variable)
        parts = substitute(Tuple(weight * factor, columns, *others), {variable: value} if found else {})
    return Weighted(parts[0], parts[1], densities)


def _by_independent_normals(seal: Seal) -> dict[Basic, Basic]:
    """By the LDL' decomposition of the covariance, which may be singular."""
    values, rest = Matrix(seal.law.mean), Matrix(seal.law.covariance)
    if sources(seal.law.covariance):
        return {}
    for place, name in enumerate(seal.names):
        if variance := rest[place, place].simplify():
            (noise,) = Seal((name,), Normal(0, variance=variance), seal.scope, "noise").variables
            column = rest[:, place] / variance
            values, rest = values + column * noise, rest - column * column.T * variance
    return dict(zip(seal.variables, values, strict=True))


def _by_stick_breaking(seal: Seal) -> dict[Basic, Basic]:
    """Each share is a beta fraction, and each count a binomial part, of what the earlier ones leave."""
    parts: list[Expr] = []
    is_share, weights = isinstance(seal.law, Dirichlet), seal.law.args[-1]
    rest = S.One if is_share else seal.law.args[0]
    for place, name in enumerate(seal.names[:-1]):
        own, later = weights[place], Add(*weights[place + 1 :])
        law = Beta(own, later) if is_share else Binomial.assemble(rest, own and own / (own + later))
        (part,) = Seal((name,), law, seal.scope, "part").variables
        parts.append(part * rest if is_share else part)
        rest = (1 - part) * rest if is_share else rest - part
    return dict(zip(seal.variables, [*parts, rest], strict=True))


def _by_change_of_measure(seal: Seal, parts: Tuple) -> Tuple:
    """Independent Laplace coordinates, with the ratio of the two densities in the weight."""
    law = Laplace(0, 1)
    point = Tuple(*(Seal((name,), law, seal.scope, "free").variables[0] for name in seal.names))
    weight, *others = substitute(parts, dict(zip(seal.variables, point, strict=True)))
    return Tuple(weight * seal.law.density_at(point) / Mul(*map(law.weight, point)), *others)


def _has_density(law: Distribution) -> bool:
    if isinstance(law, Mixture):
        return all(_has_density(part) for _, part in law.components)
    return isinstance(law, ByFormula) and law.is_continuous


def _weight(law: Distribution, point: Expr) -> Expr:
    if isinstance(law, Mixture):
        return Add(*(share * _weight(part, point) for share, part in law.components))
    assert isinstance(law, ByFormula)
    inside = And(*law.limits(point))
    return S.Zero if inside is S.false else Cases([(law.weight(point), inside), (S.Zero, S.true)])


def _solutions(equation: Eq, shift: Expr) -> Iterator[tuple[Basic, Expr, Expr]]:
    """A variable that the equation fixes, its value, and the likelihood of that."""
    for seal in ancestry(sources(equation))[::-1]:
        if not isinstance(seal, Seal) or seal.law.dimension > 1:
            continue
        (variable,), law = seal.variables, seal.law
        slope, intercept = line(equation.lhs - equation.rhs, variable) or (S.Zero, S.Zero)
        if slope is S.Zero or seal in lineage(slope, intercept):
            continue
        is_never_zero = all(isinstance(s, Seal) and _has_density(s.law) for s in sources(slope))
        if _has_density(law) and is_never_zero and not slope.has(Indicator, Cases):
            value = (shift - intercept) / slope
            yield variable, value, _weight(law, value) / Abs(slope)
        elif isinstance(law, ByFormula) and law.is_whole and slope in (1, -1) and is_whole(intercept):
            yield variable, -intercept / slope, _weight(law, -intercept / slope)


def moments(problem: Weighted) -> list[list[Expr]] | None:
    """The unnormalised means of 1, of each column and of their product, as lists of terms to be added.

    A term is a number, or one integral or sum. None if that would not do.
    """
    weight, columns, _ = problem
    found = ancestry(sources(weight, columns))
    if any(isinstance(s, Sample) for s in found) or sum(not s.law.is_table for s in found) > 2:
        return None
    rows: dict[Tuple, list[list[Expr]]] = {}
    pending = [Tuple(weight, columns, Tuple())]
    for count, (weight, columns, over) in enumerate(pending):
        found = ancestry(sources(weight, columns, over))
        if leaves := set(found).difference(*(seal.parents for seal in found)):
            seal = min(leaves, key=lambda leaf: (leaf.law.size or inf, leaf.label))
            try:
                pending += _averaged(seal, weight, columns, over)
            except NoClosedForm:
                return None
        elif weight is not S.Zero:
            product = [columns[0] * columns[1]] if len(columns) > 1 else []
            rows.setdefault(over, []).append([weight * part for part in (1, *columns, *product)])
        if count > _MOST_TERMS:
            return None
    totals = ([_over(Add(*terms), over) for terms in zip(*row, strict=True)] for over, row in rows.items())
    return list(map(list, zip(*totals, strict=True)))


def _over(term: Expr, over: Tuple) -> Expr:
    """`over` is empty, or has the law that the term is still to be integrated against."""
    for law in over:
        x = _POINTS[law.is_continuous]
        return (Integral if law.is_continuous else Sum)(term * law.weight(x), (x, *law.extent))
    return term


def _averaged(seal: Seal, weight: Expr, columns: Tuple, over: Tuple) -> Iterator[Tuple]:
    law = seal.law
    if isinstance(law, Mixture):
        parts = ((share, Seal(seal.names, part, seal.scope, "part")) for share, part in law.components)
        rows = [(Tuple(*part.variables), share) for share, part in parts]
    elif isinstance(law, ByFormula) and (law.size or inf) <= _LONGEST_TABLE:
        rows = [(Integer(k), law.weight(Integer(k))) for k in range(law.extent[0], law.extent[1] + 1)]
    elif isinstance(law, ByFormula) and not over:
        rows, over = [(_POINTS[law.is_continuous], S.One)], Tuple(law)
    elif not isinstance(law, ByFormula) and (law.size or inf) <= _LONGEST_TABLE:
        rows = law.table()
    else:
        raise NoClosedForm(f"{seal} would need a second integral")
    for value, mass in rows:
        if mass is not S.Zero:
            point = dict(zip(seal.variables, coordinates(value), strict=True))
            yield substitute(Tuple(mass * weight, columns, over), point)
