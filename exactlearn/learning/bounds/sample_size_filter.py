"""Rules sample sizes out by the thousand, where the condition bounds the probability of an event on one sum.

The law of the sum is carried from each size to the next in floating point. Nothing is ever subtracted, so
its relative error is bounded, and a size is passed over only if it fails by more than that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce
from itertools import count, islice
from math import ceil, floor, lcm
from operator import and_, or_
from typing import Any

from sympy import And, Basic, Dummy, Expr, Not, Or, S, Symbol
from sympy.core.relational import Relational

from exactlearn.decide.cases import fork, kinked_types
from exactlearn.engine import Search, exact
from exactlearn.model.context import Context
from exactlearn.model.queries import Law, Probability
from exactlearn.model.scope import sources, substitute
from exactlearn.model.statistics import OfSample, Total
from exactlearn.model.structure import all_listable, inner_nouns
from exactlearn.numbers.polynomials import coefficients

Mask = Callable[[Any, int], Any]  # which of these totals lie in the event, at this size

_WIDEST_DRAW = 200
_GREATEST_HEAD_START = 2_000  # the a of a sample of a + n draws
_ROUNDOFF = 2.0**-51
_UNDERFLOW = 1e-280


class _Unsuited(Exception):
    pass


def _at(terms: dict[tuple[int, ...], Expr], power: int, n: int) -> Fraction:
    return sum((Fraction(c.p, c.q) * n**j for (i, j), c in terms.items() if i == power), Fraction())


def _mask(event: Basic, total: Expr, size: Symbol) -> Mask:
    if event is S.true or event is S.false:
        return lambda totals, n: (totals == totals) & bool(event)
    if isinstance(event, (And, Or, Not)):
        parts = [_mask(part, total, size) for part in event.args]
        if isinstance(event, Not):
            return lambda totals, n: ~parts[0](totals, n)
        join = and_ if isinstance(event, And) else or_
        return lambda totals, n: reduce(join, (part(totals, n) for part in parts))
    if not isinstance(event, Relational) or event.rel_op in ("==", "!="):
        raise _Unsuited
    if kinks := [
        part for side in event.args for part in side.atoms(*kinked_types()) if isinstance(part, Expr)
    ]:
        kink = min(kinks, key=lambda part: (part.count_ops(), part.sort_key()))
        test, *values = fork(kink)
        if S.NaN in values:
            raise _Unsuited
        held, then, otherwise = (
            _mask(part, total, size) for part in (test, *(substitute(event, {kink: v}) for v in values))
        )
        return lambda totals, n: (where := held(totals, n)) & then(totals, n) | ~where & otherwise(totals, n)
    top, bottom = (event.gts - event.lts).as_numer_denom()
    terms = coefficients(top, [total, size])
    if not (terms and bottom.is_positive and all(c.is_Rational and i < 2 for (i, _), c in terms.items())):
        raise _Unsuited
    is_strict = event.rel_op in ("<", ">")

    def mask(totals: Any, n: int) -> Any:
        slope, level = _at(terms, 1, n), _at(terms, 0, n)
        if slope == 0:
            return (totals == totals) & (level > 0 if is_strict else level >= 0)
        edge = -level / abs(slope)
        return (totals if slope > 0 else -totals) >= (floor(edge) + 1 if is_strict else ceil(edge))

    return mask


def _sizes(masses: dict[int, float], mask: Mask, target: float, from_above: bool) -> Iterator[int | None]:
    import numpy as np

    least = min(masses)
    draw = np.array([masses.get(least + step, 0.0) for step in range(max(masses) - least + 1)])
    law = np.ones(1)
    for n in count(1):
        grown = np.zeros(len(law) + len(draw) - 1)
        for step in np.flatnonzero(draw):
            grown[step : step + len(law)] += draw[step] * law
        law = grown
        law[law < _UNDERFLOW] = 0  # subnormal numbers are slow
        chance = float(law[mask(np.arange(n * least, n * least + len(law)), n)].sum())
        error = max(chance, target) * _ROUNDOFF * ((len(masses) + 2) * n + len(law)) + _UNDERFLOW * n * len(
            law
        )
        yield None if (chance > target + error if from_above else chance < target - error) else n


def filtered_sizes(condition: Basic, size: Symbol) -> Iterator[int | None] | None:
    """Each size in turn, or None for one that surely fails. None if the condition has another form."""
    if not isinstance(condition, Relational) or condition.rel_op in ("==", "!="):
        return None
    from_above = condition.gts.is_Rational
    question, target = (condition.lts, condition.gts) if from_above else (condition.gts, condition.lts)
    if (
        not (isinstance(question, Probability) and target.is_Rational)
        or question.given
        or len(question.bound) > 1
    ):
        return None
    search = Search(Context())
    event = substitute(question.body, {noun: search.value(noun) for noun in inner_nouns(question)})
    statistic, *others = event.atoms(OfSample) or [None]
    if others or not isinstance(statistic, Total) or sources(*statistic.bodies):
        return None
    if not ((head_start := statistic.sample.n - size).is_Integer and 0 <= head_start <= _GREATEST_HEAD_START):
        return None
    variables = statistic.sample.variables
    body = statistic.at({variable.name: variable for variable in variables})[0]
    if not all_listable(statistic.sample.seals) or not (atoms := exact(Law(body))).size or atoms.free_symbols:
        return None
    if not all(number.is_Rational for atom in atoms.table() for number in atom):
        return None
    scale = lcm(*(value.q for value, _ in atoms.table()))
    masses = {int(value * scale): float(Fraction(mass.p, mass.q)) for value, mass in atoms.table()}
    total = Dummy(real=True)
    try:
        on_total = substitute(event, {statistic: statistic.weight * total / scale})
        mask = _mask(substitute(on_total, {size: size - head_start}), total, size)
    except _Unsuited:
        return None
    is_narrow = max(masses) - min(masses) <= _WIDEST_DRAW and max(map(abs, masses)) < 10**9
    if not is_narrow:
        return None
    draws = _sizes(masses, mask, float(Fraction(target.p, target.q)), from_above)
    return (n and n - head_start.p for n in islice(draws, head_start.p, None))
