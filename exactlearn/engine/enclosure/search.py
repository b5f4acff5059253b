"""The search for a value, with constants known only by their digits where the rules give out."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress

from flint import arb, ctx
from sympy import Basic, Dummy, Expr, Integer, Integral, Mul, S, Sum, floor

from exactlearn import calculus, decide
from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.branching import Indicator
from exactlearn.model.context import Context, plain
from exactlearn.model.distribution import CdfAt, MassAt, QuantileAt
from exactlearn.model.named import Computed
from exactlearn.model.queries import Expectation, Probability
from exactlearn.model.samples import Sample
from exactlearn.model.scope import substitute
from exactlearn.model.structure import inner_nouns
from exactlearn.model.variables import Seal
from exactlearn.numbers.balls import ball, floor_below, precision
from exactlearn.numbers.bisection import crossing
from exactlearn.numbers.quadrature import Goal, check_time
from exactlearn.numbers.rationals import from_fmpq

from ..rules.iterated import factors_of
from ..search import Search
from . import laws
from .laws import is_large
from .operations import Effort, Opaque, Quadratures

_MANY_DRAWS = 10_000  # past this, the exact fraction takes much longer than the balls
_LONGEST_SUM = 200_000  # past this, SymPy is slow with the powers in a binomial mass
_POINT = Dummy("x", real=True)
_SPARE_BITS = 32


class ByBalls(Rule):
    """Its steps are never shown or checked: the balls are the certificate."""

    reason = "certified numerical bounds"
    tidies = False


class BallSearch(Search):
    def __init__(self, context: Context, effort: Effort) -> None:
        super().__init__(context)
        self.effort = effort
        self.operations = Quadratures(effort)

    def calculate(self, problem: Expr, context: Context, absolutely: bool = False) -> calculus.Result:
        try:
            return super().calculate(problem, context, absolutely)
        except (NoClosedForm, TooLarge) as refusal:
            if not isinstance(problem, (Integral, Sum)):
                raise
            if problem.free_symbols:
                raise NoClosedForm(
                    f"{refusal}. Certified bounds need numbers for all parameters, and closed forms for "
                    "all but the last integral or sum"
                ) from None
        return calculus.Result(self.operations.value(problem), (ByBalls.reason,))

    def _next_step(self, expr: Basic) -> Step | None:
        if (value := self._under_large_law(expr)) is None:
            try:
                return super()._next_step(expr)
            except (NoClosedForm, TooLarge):
                if (value := self._without_formula(expr)) is None:
                    raise
        return Step(expr, "=", value, ByBalls())

    def _under_large_law(self, expr: Basic) -> Expr | None:
        if isinstance(expr, (CdfAt, MassAt, QuantileAt)):
            law, point = expr.args
            if not (laws.is_large(law) and point.is_number):
                return None
            if isinstance(expr, QuantileAt):
                return self._without_formula(expr)
            if isinstance(expr, CdfAt):
                return laws.cdf(law, point, self.effort)
            return law.cdf(point) - law.cdf(point - 1) if law.is_whole and point.is_Integer else None
        if not isinstance(expr, (Probability, Expectation)) or expr.given or len(expr.bound) != 1:
            return None
        seal = expr.bound[0]
        if isinstance(expr, Probability) and isinstance(seal, Sample) and seal.n.is_Integer:
            with suppress(NoClosedForm, TooLarge):
                return self._without_formula(expr) if seal.n > _MANY_DRAWS else None
        if not (isinstance(seal, Seal) and laws.is_large(seal.law)) or expr.free_symbols or inner_nouns(expr):
            return None
        factors = factors_of(expr)
        law, body = seal.law, substitute(Mul(*factors), {seal.variables[0]: laws.X})
        if all(isinstance(factor, Indicator) for factor in factors):
            return laws.chance(law, body)
        if law.size is None or law.size > _LONGEST_SUM or body.is_polynomial(laws.X):
            return None
        return self.operations.value(law.average(lambda point: substitute(body, {laws.X: point})))

    def _without_formula(self, expr: Basic) -> Expr | None:
        if expr.free_symbols or inner_nouns(expr):
            return None
        if isinstance(expr, (Probability, Expectation)):
            return laws.as_binomial(expr, self.value)
        if isinstance(expr, QuantileAt):
            level = expr.args[1]
            is_inside = decide.sign(level * (1 - level)) == 1
            return quantile(expr, self.value, self.effort) if is_inside else None
        if not (isinstance(expr, Computed) and hasattr(expr, "enclosure")):
            return None
        return Opaque(expr, lambda goal: expr.enclosure(goal.bits), self.effort)


def quantile(question: QuantileAt, value: Callable[[Basic], Basic], effort: Effort) -> Expr:
    """For a level strictly between 0 and 1. `value` evaluates nouns."""
    law, level = question.args
    if law.is_whole:
        return _least_whole(lambda point: value(law.cdf(point)) - level, law.extent[0], effort)
    try:
        formula = None if is_large(law) else plain(value(law.cdf(_POINT)))
    except (NoClosedForm, TooLarge):
        formula = None
    lost = max(0, -floor_below(ball(level * (1 - level), 64).log()) * 3 // 2)

    def excess(point: arb) -> arb:
        if formula is not None:
            return ball(formula - level, ctx.prec, {_POINT: point})
        return ball(plain(value(law.cdf(from_fmpq(point.fmpq())))) - level, ctx.prec)

    def method(goal: Goal) -> arb:
        ceiling, effort.ceiling = effort.ceiling, goal.bits + lost + _SPARE_BITS
        try:
            with precision(effort.ceiling):
                return crossing(excess, goal)
        finally:
            effort.ceiling = ceiling

    return Opaque(question, method, effort)


def _least_whole(excess: Callable[[Integer], Expr], least: Expr, effort: Effort) -> Expr:
    def is_reached(point: int) -> bool:
        check_time(effort.deadline)
        if (found := decide.sign(excess(Integer(point)))) is None:
            raise NoClosedForm(
                f"the cdf at {point} cannot be told from the level: try a slightly different one"
            )
        return found >= 0

    start = 0 if least is S.NegativeInfinity else int(floor(least))
    low, high = start - 1, start
    while is_reached(low):
        low -= high - low
    while not is_reached(high):
        low, high = high, high + 2 * (high - low)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_reached(middle) else (middle, high)
    return Integer(high)
