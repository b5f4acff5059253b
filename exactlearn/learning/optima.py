"""The least value of a risk and where it is reached: from its formula, or as a quantile or a mode."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, count

from sympy import (
    Abs,
    Basic,
    Contains,
    Dummy,
    Expr,
    FiniteSet,
    Integer,
    Interval,
    Not,
    S,
    Set,
    Tuple,
    ceiling,
    default_sort_key,
    floor,
    log,
)
from sympy.core.relational import Relational

from exactlearn import decide
from exactlearn.calculus import limit
from exactlearn.calculus.cases import MOST_CASES, Case
from exactlearn.engine import Parameters, UpperQuantileAt, pinned
from exactlearn.errors import NoClosedForm, TooLarge, Undefined
from exactlearn.kernel.normal_form import tidy
from exactlearn.model.branching import Cases, Maximum, Minimum, Surprisal
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution, QuantileAt
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.countable import NegativeBinomialFamily, Poisson
from exactlearn.model.laws.counts import Binomial
from exactlearn.model.laws.mixture import unmixed
from exactlearn.model.named import Computed, SetValued
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import average_over
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.minima import Minimiser
from exactlearn.symbolic.pieces import inner_point
from exactlearn.symbolic.polynomials import polynomial
from exactlearn.symbolic.signs import OpenQuestion

from .minimisers import Minimisers, first_best, nearest

# A fixed index makes two such nouns equal, in any process, when their parts are.
ACTION = Dummy("a", real=True, dummy_index=0)
POSITIVE_ACTION = Dummy("a", positive=True, dummy_index=1)
_MOST_VALUES = 1_000


def over_actions(pen: Pen, operator: str, risk: str, actions: Basic) -> str:
    return pen.either(
        f"{operator}({risk}, a in {pen(actions)})",
        rf"\operatorname*{{{operator}}}_{{a \in {pen(actions)}}} {risk}",
    )


class _Risk(Minimiser):
    """A function of the action that may be infinite, or guarded by indicators."""

    known: Case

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
                return self.solve(_Risk(risk, ACTION, Case(context)))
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


class Between(Computed, SetValued):
    """The best actions under a pinball loss, with args (least quantile, greatest quantile, size, actions)."""

    text = "nearest([%s, %s], if %s is finite, in %s)"
    latex = (
        r"\operatorname{nearest}\left(\left[%s, %s\right], \text{ if } %s \text{ is finite, in } %s\right)"
    )
    meaning = "the risk falls up to the first quantile and rises after the last, unless it is always infinite"

    def compute(self, context: Context) -> Basic:
        low, high, size, actions = self.args
        best = nearest(low, high, actions, context)
        sizes = (
            [*zip(size.options, size.events(), strict=True)] if isinstance(size, Cases) else [(size, S.true)]
        )
        if any(value.has(S.Infinity) and value is not S.Infinity for value, _ in sizes):
            raise NoClosedForm(f"cannot tell whether the mean {size} is finite: give numbers for its symbols")
        return Cases((actions if value is S.Infinity else best, event) for value, event in sizes)


def best_quantiles(law: Distribution, level: Expr, actions: Interval) -> Set:
    size = S.One if _has_a_mean(law) else average_over(law, "T", Abs)
    return Between.make(QuantileAt.make(law, level), UpperQuantileAt.make(law, level), size, actions)


def _has_a_mean(law: Distribution) -> bool:
    return law.moment_scales is not None or not any(end.is_infinite for end in law.extent)


def _peak(law: Distribution) -> Expr | None:
    """The number c such that the mass at k exceeds that at k - 1 just when k < c, and ties when k = c."""
    if isinstance(law, Poisson):
        return law.args[0]
    if isinstance(law, Binomial):
        return (law.args[0] + 1) * law.args[1]
    if isinstance(law, NegativeBinomialFamily):
        successes, p, start = law.parts
        return start + (successes - 1) * (1 - p) / p
    return None


def modes(law: Distribution, actions: Set) -> Set:
    """The most probable of the actions, for a law whose atoms cannot be listed."""
    low, high = law.extent
    if actions == S.Reals and (peak := _peak(law)) is not None:
        return FiniteSet(*(Minimum(high, Maximum(low, end)) for end in (ceiling(peak) - 1, floor(peak))))
    parts = [(weight, part) for weight, part in unmixed(law) if not part.is_continuous]
    starts = [part.extent[0] for _, part in parts if part.size is None]
    if law.free_symbols or not all(start.is_Integer for start in starts):
        raise NoClosedForm(f"cannot find the most probable values of {law}: give a finite set as over=")
    listed = [value for _, part in parts if part.size is not None for value, _ in part.table()]
    unseen, best = sum(weight for weight, _ in parts), S.Zero
    found: list[Expr] = []
    others = (k for k in map(Integer, count(min(starts))) if k not in listed)
    for _, point in zip(range(_MOST_VALUES), chain(dict.fromkeys(listed), others), strict=False):
        mass = law.mass_at(point)
        unseen -= mass
        order = _sign(mass - best, law) if Contains(point, actions) is S.true else -1
        if order >= 0 and mass != 0:
            best, found = mass, [point] if order else [*found, point]
        if _sign(unseen - best, law) < 0 or (point not in listed and point >= actions.sup):
            return FiniteSet(*found) if found else actions
    raise TooLarge(f"the most probable value of {law} is not among its first {_MOST_VALUES:,}: narrow over=")


def _sign(difference: Basic, law: Distribution) -> int:
    if (order := decide.sign(difference)) is None:
        raise NoClosedForm(f"cannot compare the masses of {law}: give a finite set as over=")
    return order
