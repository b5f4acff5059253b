"""The least value of a risk, given as a formula in the action, and where it is reached."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import (
    Basic,
    Dummy,
    Expr,
    Interval,
    Not,
    S,
    Set,
    Tuple,
    default_sort_key,
    log,
)
from sympy.core.relational import Relational

from exactlearn.engine.agreement import tidy
from exactlearn.engine.calculus.cases import MOST_CASES, Known
from exactlearn.engine.piecewise import pinned
from exactlearn.engine.rules.parameters import Parameters
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.branching import Cases, Minimum, Surprisal
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.named import Computed, SetValued
from exactlearn.model.node import Scalar
from exactlearn.model.pen import Pen
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.minima import Minimiser
from exactlearn.symbolic.signs import OpenQuestion

from .minimisers import Minimisers, a_member, first_best, nearest

# A fixed index makes two such nouns equal, in any process, when their parts are.
ACTION = Dummy("a", real=True, dummy_index=0)
POSITIVE_ACTION = Dummy("a", positive=True, dummy_index=1)


def over_actions(pen: Pen, operator: str, risk: str, actions: Basic) -> str:
    return pen.either(
        f"{operator}({risk}, a in {pen(actions)})",
        rf"\operatorname*{{{operator}}}_{{a \in {pen(actions)}}} {risk}",
    )


class _Risk(Minimiser):
    """A function of the action that may be infinite, or guarded by indicators."""

    known: Known

    def value_at(self, expr: Expr, point: Expr) -> Expr:
        try:
            value = substitute(expr, {ACTION: point})
        except Undefined:
            return S.NaN
        if value.free_symbols and value.has(S.Infinity, S.NegativeInfinity):
            value = tidy(value, self.known.context)
            if value.free_symbols:
                raise self.refusal(value)  # an infinite loss counts only where its mass is not 0
        return S.NaN if is_undefined(value) else normal_form(value)

    def scores(self, actions: Set) -> list[tuple[Set, Expr]]:
        """The candidates. One that lies outside the actions is given an infinite risk."""
        return [
            (points, Cases([(value, inside), (S.Infinity, S.true)]))
            for points, value, inside in self.candidates(actions)
        ]


class _Optimum(Computed):
    """A question about the least value of a risk, with args (risk as a function of the action, actions)."""

    operator: str
    meaning = "it is least at a kink, at an end, or where its slope is zero"

    @property
    def free_symbols(self) -> set[Basic]:
        return super().free_symbols - {ACTION, POSITIVE_ACTION}

    def compute(self, context: Context) -> Basic:
        risk = substitute(self.args[0], {POSITIVE_ACTION: ACTION})
        risk = risk.replace(Surprisal, lambda chance: Cases([(-log(chance), chance <= 1)]))
        fixed = Parameters(risk, context)
        return fixed.reveal(self._by_cases(fixed.hide(risk), fixed.context, iter(range(MOST_CASES))))

    def _by_cases(self, risk: Expr, context: Context, allowance: Iterator[int]) -> Basic:
        """The answer on each side of every comparison of the parameters that it depends on."""
        claims = risk.args[0].atoms(Relational) if isinstance(risk, Cases) else ()
        if splits := [claim for claim in claims if not claim.has(ACTION)]:
            claim = min(splits, key=default_sort_key)
        else:
            try:
                return self.solve(_Risk(risk, ACTION, Known(context)))
            except OpenQuestion as question:
                claim = question.claim
            if next(allowance, None) is None:
                raise NoClosedForm(f"{self} has over {MOST_CASES} cases: add assumptions on the parameters")
        held, cases = context.truth(claim), []
        for truth, side in ((S.true, claim), (S.false, Not(claim))):
            if held in (None, bool(truth)):
                conditions = [*context.conditions, side]
                point = {} if splits else pinned([side], Context(conditions))
                there = substitute(substitute(risk, {claim: truth}), point)
                answer = self._by_cases(there, Context(substitute(c, point) for c in conditions), allowance)
                cases.append((answer, claim if held is None and truth else S.true))
        return Cases(cases)

    def solve(self, risk: _Risk) -> Basic:
        raise NotImplementedError

    def notation(self, pen: Pen) -> str:
        return over_actions(pen, self.operator, pen.factor(self.args[0]), self.args[1])


class LeastValue(_Optimum, Scalar):
    operator = "inf"

    def solve(self, risk: _Risk) -> Basic:
        return Minimum(*(value for _, value in risk.scores(self.args[1])))


class LeastPoints(_Optimum, SetValued):
    operator = "argmin"

    def solve(self, risk: _Risk) -> Basic:
        actions = self.args[1]
        if not risk.function.has(ACTION):
            return actions
        if isinstance(actions, Interval) and actions != S.Reals and (vertex := risk.vertex()) is not None:
            return nearest(vertex, vertex, actions, risk.known.context)
        labels, values = zip(*risk.scores(actions), strict=True)
        return Minimisers.make(Tuple(*labels), Tuple(*values))


class LeastPoint(_Optimum, Scalar):
    """One action at which the risk is least, for a risk that is known to have one."""

    operator = "first_argmin"

    def solve(self, risk: _Risk) -> Basic:
        found = ((actions, value) for actions, value in risk.scores(S.Reals) if actions is not S.EmptySet)
        return first_best([(a_member(actions), value) for actions, value in found], risk.known.context)
