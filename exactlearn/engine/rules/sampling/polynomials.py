"""Expectations of polynomials in a sample's sums, for every size and every law."""

from __future__ import annotations

from collections import Counter

from sympy import Add, Basic, Expr, Mul, Not, Tuple

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.limits.budget import MOST_DRAWS, check_count
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.draws import leaves_of
from exactlearn.model.laws.counts import falling
from exactlearn.model.queries import Binder, Expectation
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources, substitute
from exactlearn.model.statistics import Total
from exactlearn.model.structure import is_listable
from exactlearn.numbers.polynomials import coefficients

from ...integrability import Integrability
from ..algebra import highest_power, is_finite
from ..iterated import carried, last_sources, may_iterate
from .base import SampleRule, SampleView

_TABLE_DEGREE = 8  # past this degree, a table of the sums is quicker than expanding their powers
_GREATEST_DEGREE = 24

Powers = tuple[int, ...]


def _patterns(powers: Powers) -> Counter[tuple[Powers, ...]]:
    """How often each way of sharing draws occurs when a product of powers of sums is multiplied out."""
    patterns = Counter[tuple[Powers, ...]]({(): 1})
    for place, power in enumerate(powers):
        unit = tuple(int(i == place) for i in range(len(powers)))
        for _ in range(power):
            grown = Counter[tuple[Powers, ...]]()
            for blocks, ways in patterns.items():
                grown[tuple(sorted((*blocks, unit)))] += ways
                for i, block in enumerate(blocks):
                    joined = tuple(map(sum, zip(block, unit, strict=True)))
                    grown[tuple(sorted((*blocks[:i], joined, *blocks[i + 1 :])))] += ways
            patterns = grown
            check_count(len(patterns), 10 * MOST_DRAWS, "products of moments")
    return patterns


class SampleMoments(SampleRule):
    """E[(sum f(X_i))^2] = n E[f^2] + n(n - 1) E[f]^2, and likewise for any polynomial in sums."""

    applies_to = Expectation
    reason = "the draws are independent, with one law"

    @classmethod
    def samples(cls, expr: Binder) -> list[Sample]:
        return [source for source in last_sources(expr) if isinstance(source, Sample)]

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        question, sample = view.question, view.sample
        sums = leaves_of(sample, Tuple(question.body))
        if not all(
            isinstance(s, Total) and not s.free_slots and sample not in sources(*s.bodies) for s in sums
        ):
            return None
        if is_listable(sample) and highest_power(question.body, sums) > _TABLE_DEGREE:
            return None
        if (terms := coefficients(question.body, sums)) is None or not may_iterate(question, view.context):
            return None
        expanded, moments = _expanded(view, sums, terms)
        is_finite_law = all(seal.law.is_table for seal in view.seals)
        if is_finite_law or Integrability(view.context).holds(*(moment.body for moment in moments)):
            return carried(question, expanded)
        if len(sums) == 1 and question.bound == (sample,):
            return _by_highest_moment(view, sums[0], terms, expanded, moments)
        try:
            return carried(question, expanded) if all(is_finite(view.ask(m)) for m in moments) else None
        except Undefined:
            return None


def _expanded(
    view: SampleView, sums: list[Total], terms: dict[Powers, Expr]
) -> tuple[Expr, list[Expectation]]:
    """The polynomial's mean in the moments of one draw, and those moments."""
    check_count(max(map(sum, terms), default=0), _GREATEST_DEGREE, "factors multiplied out")
    bodies = [view.term(total) for total in sums]
    moments: dict[Powers, Expectation] = {}
    expanded = []
    for powers, coefficient in terms.items():
        weight = Mul(*(total.weight**power for total, power in zip(sums, powers, strict=True)))
        for blocks, ways in _patterns(powers).items():
            if (count := ways * weight * falling(view.n, len(blocks))) == 0:
                continue
            for block in sorted(set(blocks).difference(moments)):
                moments[block] = Expectation.over(view.seals, Mul(*map(pow, bodies, block)))
            expanded.append(coefficient * count * Mul(*map(moments.get, blocks)))
    return Add(*expanded), list(moments.values())


def _by_highest_moment(
    view: SampleView, total: Total, terms: dict[Powers, Expr], expanded: Expr, moments: list[Expectation]
) -> Basic | None:
    """A polynomial in one sum diverges, or fails to exist, just as its leading term does for one draw."""
    (degree,) = highest = max(terms, default=(0,))
    top = view.ask(Expectation.over(view.seals, view.term(total) ** degree))
    if is_finite(top):
        return expanded
    lead = terms[highest]
    side = 1 if view.holds(lead > 0) else -1 if view.holds(lead < 0) else 0
    if not side or not view.holds(view.n >= 1):
        return None
    if not isinstance(top, Cases):
        return side * top
    rows, earlier = [], list(view.context.conditions)
    for event, option in zip(*top.args, strict=True):
        if is_finite(option):
            inside = Context([*earlier, event])
            option = substitute(expanded, {moment: inside.resolve(view.ask(moment)) for moment in moments})
            if not is_finite(option):
                raise NoClosedForm(f"cannot tell where {view.question} is finite: assume {event}")
            rows.append((option, event))
        else:
            rows.append((side * option, event))
        earlier.append(Not(event))
    return Cases(rows)
