"""The least value of a risk, given as a formula in the action, and where it is reached."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import (
    Basic,
    Dummy,
    Expr,
    FiniteSet,
    Not,
    S,
    Set,
    Tuple,
    default_sort_key,
    log,
)
from sympy.core.relational import Relational

from exactlearn.engine.agreement import tidy
from exactlearn.engine.calculus import limit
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
from exactlearn.symbolic.pieces import inner_point
from exactlearn.symbolic.polynomials import polynomial
from exactlearn.symbolic.signs import OpenQuestion

from .minimisers import Minimisers, first_best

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

    def limit(self, expr: Expr, end: Expr, side: str) -> Expr:
        if end.is_infinite and polynomial(expr, ACTION):
            return super().limit(expr, end, side)
        try:
            return limit(expr, ACTION, end, side, self.known.context).value
        except (NoClosedForm, Undefined):
            raise self.refusal(expr) from None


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
        return Minimum(*(value for _, value in risk.candidates(self.args[1])))


class LeastPoints(_Optimum, SetValued):
    operator = "argmin"

    def solve(self, risk: _Risk) -> Basic:
        if not risk.function.has(ACTION):
            return self.args[1]
        labels, values = zip(*risk.candidates(self.args[1]), strict=True)
        return Minimisers.make(Tuple(*labels), Tuple(*values))


class LeastPoint(_Optimum, Scalar):
    """One action at which the risk is least. It has no value where the infimum is not attained."""

    operator = "first_argmin"

    def compute(self, context: Context) -> Basic:
        if (action := super().compute(context)) is S.NaN:
            raise Undefined(f"no action has the least risk in {self}: restrict the actions with BayesActions")
        return action

    def solve(self, risk: _Risk) -> Basic:
        found = sorted(risk.candidates(S.Reals), key=lambda candidate: candidate[0] is S.EmptySet)
        return first_best([(_member(actions), value) for actions, value in found], risk.known.context)


def _member(actions: Set) -> Expr:
    if actions is S.EmptySet:
        return S.NaN
    return actions.args[0] if isinstance(actions, FiniteSet) else inner_point(actions.start, actions.end)
