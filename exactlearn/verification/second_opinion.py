"""Checks that a step's left side has a value by means that use no theorem, at several values of its unknowns.

It refutes only a gap that chance, rounding and the outcomes that no point reached all fail to explain.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import combinations_with_replacement, pairwise
from math import comb

import numpy as np
from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Derivative,
    Eq,
    Expr,
    Ge,
    Gt,
    Le,
    Lt,
    Mul,
    Product,
    Rational,
    S,
    Subs,
    Sum,
    Symbol,
    Tuple,
)

from exactlearn.calculus.comparison import trial_points
from exactlearn.decide import truth
from exactlearn.engine import DeltaWindow, Search
from exactlearn.errors import ExactLearnError, NoClosedForm
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.verify import Opinion
from exactlearn.limits.clock import processor_time
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.cancellation import WithoutCancelling, without_cancelling
from exactlearn.model.context import Context
from exactlearn.model.distribution import DensityAt, Distribution, LawFunction, MassAt, QuantileAt
from exactlearn.model.laws.written import Written
from exactlearn.model.named import Computed, Defined, Searched
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder, Expectation, Known, Law, Variance, average_over
from exactlearn.model.reading import coordinates, protect
from exactlearn.model.samples import Sample
from exactlearn.model.scope import ancestry, sources, substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.structure import inner_nouns
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.simulation.arithmetic import Unfolding
from exactlearn.simulation.averaging import is_proportion
from exactlearn.simulation.experiment import Experiment
from exactlearn.simulation.fallbacks import as_rational
from exactlearn.simulation.world import World

from .estimates import EFFORTS, Estimator, Probe, estimator, of_number
from .likelihood import weighted

_CLOSE, _ROUGH = 2e-3, 5e-2  # radii, relative to the value
_NOISE = 1e-12  # that floats leave of a value of 0
_SHIFT = Rational(1, 10**13)
_DRAWS = 3  # of the random variables that an identity leaves free
_MOST_TERMS = 50
_MOST_PROBES = 9


@np.errstate(all="ignore")
def second_opinion(step: Step, value: Basic, context: Context, deadline: float) -> list[Opinion]:
    """Those of the trials, or the first that disagrees. `value` ends the step's chain."""
    query = step.left
    is_own_rule = isinstance(query, Computed) and not (isinstance(query, Searched) or sources(query))
    if context.facts or query.has(DeltaWindow) or is_own_rule or processor_time() > deadline:
        return []
    opinions = []
    with suppress(ExactLearnError):
        has_definition = isinstance(query, Defined) or query.has(Sum, Product)
        if has_definition and _Definitions()(query) == _Definitions()(step.right):
            return [Opinion(True, "algebra")]
    for instance in _instances(query, protect(value), context):
        with suppress(ExactLearnError):  # the question is beyond these means, or has no meaning there
            found: list[Opinion | None] = []
            for opinion in _opinions(*instance):
                if opinion and not opinion.agrees:
                    return [opinion]
                found.append(opinion)
            opinions += [o._replace(is_close=o.is_close and None not in found) for o in found if o]
        if processor_time() > deadline:
            break
    return opinions


class _Definitions(WithoutCancelling):
    """Unfolds names, and writes out short sums and products."""

    def _compound(self, expr: Basic) -> Basic:
        if isinstance(expr, Defined):
            return self(expr.definition)
        if isinstance(expr, (Sum, Product)) and len(expr.limits) == 1:
            index, low, high = expr.limits[0]
            if low.is_Integer and high.is_Integer and low <= high <= low + _MOST_TERMS:
                terms = (substitute(expr.function, {index: S(at)}) for at in range(low, high + 1))
                return (Add if isinstance(expr, Sum) else Mul)(*map(self, terms))
        return super()._compound(expr)


def _instances(query: Basic, value: Basic, context: Context) -> Iterator[tuple[Basic, Basic]]:
    """An identity between random variables need only hold almost surely, so they are drawn and not chosen."""
    conditions = Tuple(*context.conditions)
    unknowns = {s for s in query.free_symbols | value.free_symbols if not sources(s)}
    symbols = sorted(unknowns | conditions.free_symbols, key=str)
    if sources(conditions) or (unknowns and not all(isinstance(s, Symbol) for s in symbols)):
        return
    points = trial_points(symbols, value, context) if unknowns else [{}]
    cases = Tuple(*(value.events() if isinstance(value, Cases) else ()))
    for place, point in enumerate(points):  # the fewer the draws, the finer the estimate
        smaller = (
            {s: min(at, S(size)) if s.is_integer else at for s, at in point.items()} for size in (2, 3)
        )
        small = next((new for new in smaller if new == point or new not in points), point)
        is_same_case = not place or substitute(cases, small) == substitute(cases, point)
        if is_same_case and substitute(And(*conditions), small) is S.true:
            points[place] = small
    for point in points:
        with suppress(ExactLearnError):
            instance = Tuple(without_cancelling(query, point), substitute(value, point))
            yield from (
                _drawn(instance, _DRAWS if point is points[0] else 1) if sources(instance) else [instance]
            )


def _drawn(instance: Tuple, count: int) -> Iterator[Tuple]:
    query, value = instance
    if isinstance(query, Binder):  # a whole sample is given by its draws
        query = query.ask(type(query), query.body, [part for item in query.given for part in _by_draws(item)])
    instance, world = Tuple(query, value), World(Experiment(0), (4 * count,), {})
    found = ancestry(sources(instance))
    if not all(_fits_a_float(seal.law) for source in found for seal in getattr(source, "seals", [source])):
        return
    world.draw(found)
    leaves = [s for s in instance.free_symbols if isinstance(s, (RandomVariable, OfSample))]
    rows = np.unique(np.stack([np.broadcast_to(world(leaf), world.shape) for leaf in leaves], axis=1), axis=0)
    for row in rows[np.isfinite(rows).all(axis=1)][::-1][:: max(len(rows) // count, 1)][:count]:
        yield substitute(instance, dict(zip(leaves, map(as_rational, row), strict=True)))


def _by_draws(condition: Basic) -> list[Basic]:
    if not (isinstance(condition, Known) and isinstance(condition.bound, Sample)):
        return [condition]
    if condition.bound.n > _MOST_TERMS:
        raise NoClosedForm("the sample is too large to be given draw by draw")
    draws = ([coordinates(sample.draw(i + 1)) for sample in condition.args] for i in range(condition.bound.n))
    return [Known.make(*pair) for bound, free in draws for pair in zip(bound, free, strict=True)]


def _fits_a_float(law: Distribution) -> bool:
    if law.size is None:
        return law.is_continuous or law.is_whole or law.dimension > 1
    return all(number.is_Rational for value, _ in law.table() for number in coordinates(value))


def _opinions(query: Basic, value: Basic) -> Iterator[Opinion | None]:
    """The engine gives the nouns inside the query. Their own steps are judged in their turn."""
    if query.free_symbols or value.free_symbols:
        return
    search = Search(Context())
    if isinstance(query, Searched):
        yield Opinion(query.admits(value), "algebra")
        return
    if not isinstance(query, (Binder, LawFunction)):
        if isinstance(value, Expr) and not value.is_Matrix:
            yield _of_operations(query, value, search)
        return
    inner = [
        noun for noun in inner_nouns(query) if not (isinstance(noun, Law) and isinstance(query, LawFunction))
    ]
    query = _Definitions()(without_cancelling(query, {noun: search.value(noun) for noun in inner}))
    for opinion in _of_question(query, value):
        yield opinion and opinion._replace(is_close=opinion.is_close and not inner)


def _of_operations(query: Basic, value: Expr, search: Search) -> Opinion | None:
    """Sums, integrals, limits and derivatives of nouns, and tables of them."""
    plain = _Differences()(_Definitions()(query))
    if plain.has(Derivative):
        return None
    found = search.value(without_cancelling(plain, {noun: search.value(noun) for noun in inner_nouns(plain)}))
    ours, claimed = of_number(found), of_number(value)
    gap = abs(ours.value - claimed.value)
    return Opinion(gap <= 1e-9 * (claimed.size or 1) + 1e-12 * query.has(Derivative), "numerical")


class _Differences(WithoutCancelling):
    """Puts a central difference in the place of each derivative at a point."""

    def _compound(self, expr: Basic) -> Basic:
        if isinstance(expr, Subs) and isinstance(slope := expr.expr, Derivative):
            (x, order), *others = slope.variable_count
            if not others and order.is_Integer and tuple(expr.variables) == (x,):
                places = (expr.point[0] + (order / 2 - k) * _SHIFT**2 for k in range(order + 1))
                terms = (substitute(slope.expr, {x: place}) for place in places)
                return Add(*((-1) ** k * comb(order, k) * f for k, f in enumerate(terms))) / _SHIFT ** (
                    2 * order
                )
        return expr if isinstance(expr, Noun) else super()._compound(expr)


def _of_question(query: Basic, value: Basic) -> Iterator[Opinion | None]:
    if isinstance(query, Law):
        yield from _of_law(query, value)
    elif isinstance(query, QuantileAt):
        yield from _of_quantile(query, value)
    elif isinstance(query, DensityAt):
        yield from _of_density(query, value)
    elif isinstance(query, MassAt) and query.args[0].dimension > 1:
        point = query.args[1]
        chance = average_over(query.args[0], "X", lambda *x: Indicator(And(*map(Eq, x, point))))
        yield _of_average(chance, _exactly(value))
    elif isinstance(question := Unfolding()(query), Binder):
        is_chance = is_proportion(question) and not question.given
        is_negative = (is_chance or isinstance(question, Variance)) and truth(value < -_SHIFT)
        if is_negative or (is_chance and truth(value > 1 + _SHIFT)):
            yield Opinion(False, "algebra")
        yield _of_average(question, _exactly(value))


def _exactly(value: Basic) -> Estimator:
    found = of_number(value)
    return lambda _: found


def _of_average(question: Binder, claimed: Estimator, probe: Probe | None = None) -> Opinion | None:
    opinion = _compared(estimator(question, probe=probe), claimed)
    if opinion and not opinion.agrees and question.given and weighted(question).densities:
        return _beside(partial(estimator, question, probe=probe), claimed)
    return opinion


def _beside(shifted: Callable[[Expr], Estimator], claimed: Estimator) -> Opinion | None:
    """A density may have any value at a jump, so a gap must be alike on each side that occurs."""
    sides = [side for side in map(shifted, (-_SHIFT, _SHIFT)) if not np.isnan(float(side(0).value))]
    opinions = [_compared(side, claimed) for side in sides]
    is_jump = any(abs(a(1).value - b(1).value) > a(1).radius + b(1).radius for a, b in pairwise(sides))
    is_refuted = all(opinion and not opinion.agrees for opinion in opinions)
    return Opinion(False, "numerical") if is_refuted and not is_jump else None


def _compared(found: Estimator, claimed: Estimator, side: int = 0) -> Opinion | None:
    """With a side of 1 or -1, the claim is only that the first is at most, or at least, the second."""
    rough = None
    for effort in EFFORTS:
        one, other = found(effort), claimed(effort)
        gap = max(side * (one.value - other.value), 0) if side else abs(one.value - other.value)
        gap = max(gap, one.excess, other.excess)
        radius, unit = one.radius + other.radius, abs(other.value) or one.size
        if gap <= radius / 2 and radius <= _CLOSE * unit and (effort or one.size or not side):
            return Opinion(True, one.kind, is_close=True)
        if gap > radius + _NOISE * (not other.value) and gap > radius + one.doubt() + other.doubt():
            return Opinion(False, one.kind)
        rough = Opinion(True, "simulation") if gap <= radius <= _ROUGH * unit else None
        if effort and not gap > radius / 3:
            break
    return rough


def _chance(law: Distribution, event: Callable[[Expr], Basic]) -> Estimator:
    return estimator(average_over(law, "X", lambda x: Indicator.make(event(x))))


def _of_quantile(query: QuantileAt, value: Expr) -> Iterator[Opinion | None]:
    """P(X < q) <= level <= P(X <= q), from the nearer end; and the law has mass just below q."""
    law, level = query.args
    if value.is_infinite:
        return
    is_low = bool(level < S.Half)
    for kind, side in ((Lt, 1), (Le, -1)) if is_low else ((Gt, 1), (Ge, -1)):
        chance = _chance(law, partial(kind, rhs=value, evaluate=False))
        yield _compared(chance, _exactly(level if is_low else 1 - level), side)
    low = value - (Abs(value) or 1) / 1000
    near = _chance(law, lambda x: And(Gt(x, low, evaluate=False), Le(x, value, evaluate=False)))
    if level and type(query) is QuantileAt and not (near(0).size or near(1).size or near(1).doubt()):
        yield Opinion(False, near(1).kind)


def _of_density(query: DensityAt, value: Expr) -> Iterator[Opinion | None]:
    """The mean likelihood of the point; and the law's own density must total 1."""
    law, point = query.args
    asked = law if isinstance(law, Law) else _as_question(law)
    observed = asked.ask(Expectation, S.One, map(Eq, coordinates(asked.body), coordinates(point)))

    def shifted(shift: Expr) -> Estimator:
        problem = weighted(observed, shift)
        if asked.given or problem.densities != law.dimension:
            raise NoClosedForm("the point does not fix a variable for each coordinate")
        return estimator(asked.ask(Expectation, problem.weight))

    opinion = _compared(shifted(S.Zero), _exactly(value))
    yield _beside(shifted, _exactly(value)) if opinion and not opinion.agrees else opinion
    if asked is not law and law.dimension == 1:
        yield _of_total(law, point)


def _of_total(law: Distribution, point: Expr) -> Opinion | None:
    total = average_over(law, "X", lambda x: Indicator.make(x <= point) + Indicator.make(x > point))
    return _of_average(total, _exactly(S.One))


def _as_question(law: Distribution) -> Law:
    seal = Seal(tuple(f"X_{i}" for i in range(law.dimension)), law, 1, origin="fresh")
    return Law.over([seal], Tuple(*seal.variables))


def _of_law(question: Law, law: Distribution) -> Iterator[Opinion | None]:
    """By the first two moments of bounded functions of the coordinates, and by the mass of an atom."""
    if not question.given:  # given an impossible value, the claim may be anything
        if any(truth(condition) is False for condition, _ in law.requirements()):
            yield Opinion(False, "algebra")
        if isinstance(law, Written):
            yield _of_total(law, S.Zero)
    claimed = _as_question(law)
    world = World(Experiment(0), (101,), {})
    world.draw(claimed.bound)
    draws = [np.broadcast_to(world(x), world.shape) for x in claimed.body]
    if not np.isfinite(draws).all():
        return
    centres = [Rational(f"{np.median(x):.3g}") for x in draws]
    widths = (np.ptp(np.quantile(x, [0.2, 0.8])) / 2 or np.ptp(x) or 1 for x in draws)
    units = [Rational(f"{width:.2g}") for width in widths]

    def moment(places: tuple[int, ...], point: Tuple) -> Expr:
        offsets = ((point[i] - centres[i], units[i]) for i in places)
        return Mul(*((1 + x / (unit + Abs(x))) / 2 for x, unit in offsets))

    orders = (combinations_with_replacement(range(law.dimension), order) for order in (1, 2))
    probes: list[Probe] = [partial(moment, places) for each in orders for places in each]
    if law.size:
        atom = max((coordinates(value) for value, mass in law.table() if mass != 0), key=lambda v: abs(v[0]))
        probes.insert(0, lambda point: Indicator(And(*map(Eq, point, atom))))
    for probe in probes[:_MOST_PROBES]:
        yield _of_average(question, estimator(claimed, probe=probe), probe)
