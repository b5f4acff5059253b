"""The set of everything that ties for the least score."""

from __future__ import annotations

from functools import partial
from itertools import combinations, permutations
from typing import Any

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    FiniteSet,
    Interval,
    Mul,
    S,
    Set,
    Tuple,
    Union,
    exp,
    expand_log,
    log,
    sift,
)
from sympy.core.relational import Relational

from exactlearn import decide
from exactlearn.engine import Parameters, described, rows_of
from exactlearn.errors import NoClosedForm
from exactlearn.model.branching import Cases, first_least, public_form
from exactlearn.model.context import Context
from exactlearn.model.named import Computed, SetValued
from exactlearn.model.printing import Pen
from exactlearn.numbers.polynomials import normal_form

_UNDECIDED_CONTENDERS = 6


def _at_most(first: Basic, second: Basic) -> Basic:
    return S.true if first == second or second is S.Infinity else first <= second


def nearest(low: Expr, high: Expr, actions: Interval, context: Context) -> Basic:
    """Where in an interval a convex function is least, if on the whole line that is from low to high."""
    start, end = actions.start, actions.end

    def clamped(point: Expr) -> Expr:
        below, above = (
            (S.false if start.is_infinite else point <= start),
            (S.false if end.is_infinite else point >= end),
        )
        return Cases([(start, below), (end, above), (point, S.true)])

    if actions == S.Reals and low == high:
        return FiniteSet(low)
    cases = []
    for row in rows_of(Tuple(clamped(low), clamped(high)), context):
        first, last = row.values
        opens = actions.left_open and first == start, actions.right_open and last == end
        found = (
            (S.EmptySet if any(opens) else FiniteSet(first))
            if first == last
            else Interval(first, last, *opens)
        )
        cases.append((found, described(row.path, context)))
    return Cases([*cases[:-1], (cases[-1][0], S.true)])


def _no_worse(first: Expr, second: Expr, context: Context) -> Basic:
    """first <= second, without its positive denominator, and in logarithms if it weighs two exponentials."""
    if (held := context.truth(_at_most(first, second))) is not None:
        return S(held)
    top, bottom = normal_form(second - first).as_numer_denom()
    if (is_positive := context.truth(bottom > 0)) is None:
        return first <= second
    sides: dict[Expr, Expr] = {}
    for term in Add.make_args((top if is_positive else -top).expand(power_exp=False, deep=True)):
        waves, weight = sift(Mul.make_args(term), lambda factor: isinstance(factor, exp), binary=True)
        exponent = normal_form(Add(*(wave.exp for wave in waves)))
        sides[exponent] = sides.get(exponent, S.Zero) + Mul(*weight)
    for (up, gain), (down, cost) in permutations(sides.items(), 2) if len(sides) == 2 else ():
        if context.truth((gain > 0) & (cost < 0)):
            return normal_form(up - down) >= expand_log(log(normal_form(-cost / gain)))
    return top >= 0 if is_positive else top <= 0


def first_best(options: list[tuple[Expr, Expr]], context: Context) -> Expr:
    """The first action whose score is least, of these (action, score) pairs."""
    rivals: list[tuple[Expr, Expr]] = []
    for action, score in options:
        if not any(context.truth(_at_most(other, score)) for _, other in rivals):
            rivals = [*(r for r in rivals if not context.truth(_at_most(score, r[1]))), (action, score)]
    return Cases(
        (action, And(*(_no_worse(score, later, context) for _, later in rivals[place + 1 :])))
        for place, (action, score) in enumerate(rivals)
    )


class Minimisers(Computed, SetValued):
    """The labels whose scores are least, with args (labels, scores). A label may be a set of labels."""

    meaning = "all that tie for the least value"

    def notation(self, pen: Pen) -> str:
        arrow = pen.either(": ", r" \mapsto ")
        pairs = pen.each(zip(*self.args, strict=True), lambda pair: arrow.join(map(pen, pair)))
        return pen.operator("argmin") + pen.curly(", ".join(pairs))

    def _union(self, places: Any) -> Set:
        labels = [self.args[0][place] for place in places]
        points = FiniteSet(*(label for label in labels if not isinstance(label, Set)))
        return Union(points, *(label for label in labels if isinstance(label, Set)))

    def compute(self, context: Context) -> Basic:
        fixed = Parameters(self, context)
        return fixed.reveal(fixed.hide(self)._winners(fixed.context))

    def _winners(self, context: Context) -> Basic:
        scores = self.args[1].args
        if (best := first_least(scores)) is not None:
            return self._union(
                i for i, s in enumerate(scores) if s == scores[best] or decide.sign(s - scores[best]) == 0
            )
        # Densities are compared in logarithms, so that a likelihood ratio gives a threshold.
        in_logs = self.args[1].has(exp) and self.args[1].free_symbols and not self.args[1].has(S.Infinity)
        at_most = partial(_no_worse, context=context) if in_logs else _at_most

        def ties(first: Expr, second: Expr) -> Basic:
            claim = at_most(first, second) if in_logs else None
            return Eq(*claim.args) if isinstance(claim, Relational) else Eq(first, second)

        wins = {
            place: And(*(at_most(score, other) for other in scores)) for place, score in enumerate(scores)
        }
        verdicts = {place: context.truth(event) for place, event in wins.items()}
        certain = [place for place, verdict in verdicts.items() if verdict]
        open_places = [place for place, verdict in verdicts.items() if verdict is None]
        if len(open_places) > _UNDECIDED_CONTENDERS or (open_places and not self.args[1].free_symbols):
            raise NoClosedForm(
                f"cannot tell which of {self.args[1]} is least: narrow the parameters with assuming="
            )
        # Larger ties come first, so that each case need only say who wins and not who loses.
        cases = []
        excluded: list[Basic] = []
        for size in range(len(open_places), -1 if certain else 0, -1):
            for tied in combinations(open_places, size):
                event = And(
                    *(ties(scores[tied[0]], scores[place]) for place in tied[1:]), *map(wins.get, tied[:1])
                )
                if decide.satisfiable([*context.conditions, *excluded, public_form(event)]) is not False:
                    cases.append((self._union([*certain, *tied]), event))
                    excluded.append(~public_form(event))
        return Cases([*cases[:-1], (cases[-1][0], S.true)])
