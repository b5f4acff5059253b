"""Trusted rules that give the sign of the difference between a comparison's sides."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from sympy import Add, Basic, Dummy, Eq, Expr, Ge, Gt, Le, Lt, Mul, Ne, S, Symbol

from exactlearn.decide.bounds import NONNEGATIVE, POSITIVE, Bounds, as_sign, is_finite_comparison
from exactlearn.decide.domains import domain, needed_parts, smoothness
from exactlearn.decide.evaluation import holds
from exactlearn.decide.logic import against_infinity, is_comparison, reduced
from exactlearn.decide.roots import rootless_sign
from exactlearn.decide.unknowns import unknowns
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.context import Context
from exactlearn.model.node import Node
from exactlearn.model.pen import Pen
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.polynomials import is_zero
from exactlearn.numbers.quotients import Field

from .meaning import Ways, in_context, unpack, where


class Constants(Rule):
    """Constants are compared in exact arithmetic, or by balls that do not overlap."""

    checked_by = "algebra"

    def explain(self, step: Step) -> str:
        claim = unpack(step.left)[0]
        if not claim.is_Relational:
            return "the two sides are the same" if isinstance(step.left, Eq) else "by exact comparison"
        exact = claim.rel_op == "==" or all(s.is_Rational for s in claim.args)
        return "by exact arithmetic" if exact else "by certified bounds on both sides"

    def needs(self, goal: Basic, context: Context) -> Ways:
        claim = unpack(goal)[0]
        return [[]] if not unknowns([claim]) and holds(reduced(claim), {}) is True else []


@dataclass(frozen=True)
class Rewriting(Rule):
    """The difference equals a form whose sign is plain from its shape, the bounds and the premises."""

    form: Expr
    words: str
    checked_by = "algebra"

    def explain(self, step: Step) -> str:
        return self.words

    def working(self, step: Step) -> Working:
        claim = unpack(step.left)[0]
        greater, less = claim.args[:: -1 if claim.rel_op in ("<", "<=") else 1]
        if less is S.Zero:
            return Working(lines=() if self.form == greater else (greater, self.form))
        if self.form is S.Zero or self.form == greater - less:
            return Working()
        return Working(lines=(_minus(greater, less), self.form))

    def check(self, step: Step, context: Context) -> bool:
        claim, own, conditions = in_context(step.left, context)
        if step.right is not S.true or not is_finite_comparison(claim):
            return False
        difference, allowed = as_sign(claim)
        lemmas = [unpack(premise.query) for premise in step.premises if premise.value is S.true]
        proved = [lemma for lemma, its_own in lemmas if set(its_own) <= set(own) and lemma.args[1:] == (0,)]
        bounds = Bounds([*conditions, *domain(claim.args)], claim, proved)
        needs = smoothness(self.form, set(needed_parts([*claim.args, difference])))
        return (
            needs is not None
            and is_zero(difference - self.form)
            and bounds.signs(self.form) <= allowed
            and all(bounds.decides(need) or _divides_a_denominator(need, claim) for need in needs)
        )


def _minus(greater: Expr, less: Expr) -> Expr:
    negated = Mul(-1, less, evaluate=False) if less.is_Add else -less
    return Add(greater, negated, evaluate=False) if greater else negated


def _divides_a_denominator(need: Basic, claim: Basic) -> bool:
    """Then it is not zero where the claim is defined."""
    for condition in domain(claim.args) if isinstance(need, Ne) else ():
        field = Field([need.lhs, condition.lhs])
        part, whole = field.read(need.lhs).top, field.read(condition.lhs).top
        if not part.is_zero() and (whole % part).is_zero():
            return True
    return False


class BelowInfinity(Rule):
    """Arithmetic and smooth functions of real parameters have finite values."""

    reason = "the expression is finite"

    def needs(self, goal: Basic, context: Context) -> Ways:
        claim = unpack(goal)[0]
        found = against_infinity(claim) if is_comparison(claim) else None
        return [[]] if found is not None and found[1] and smoothness(found[0]) is not None else []


class NoRoot(Rule):
    """A polynomial in one unknown keeps its sign on an interval in which it has no root."""

    reason = "root isolation shows that the sides never meet in this range, and it holds at one point"
    checked_by = "algebra"

    def needs(self, goal: Basic, context: Context) -> Ways:
        claim, _, conditions = in_context(goal, context)
        if not is_finite_comparison(claim):
            return []
        difference, allowed = as_sign(claim)
        free = unknowns([difference])
        ends = Bounds(conditions, claim).interval(free[0]) if len(free) == 1 else None
        return [[]] if ends is not None and rootless_sign(difference, free[0], *ends) in allowed else []


class Slope(Node):
    """A derivative as it is written, with args (expression, variable)."""

    def notation(self, pen: Pen) -> str:
        return pen.either("d/d%s ", r"\frac{d}{d%s}") % pen(self.args[1]) + pen.round(pen(self.args[0]))


@dataclass(frozen=True)
class LeastAt(Rule):
    """A smooth difference that falls until `anchor` and rises after it is least there.

    `moving` stands for the variable on the way between the anchor and a value that is allowed.
    """

    variable: Symbol
    anchor: Expr
    moving: Dummy

    reason = "it holds even where the difference is least"

    def working(self, step: Step) -> Working:
        difference, x = as_sign(unpack(step.left)[0])[0], self.variable
        slope = Aside(
            "the difference of the sides has the slope", Slope.make(difference, x), difference.diff(x)
        )
        return Working((slope, Aside("so it is least at", x, self.anchor)))

    def needs(self, goal: Basic, context: Context) -> Ways:
        claim, own, conditions = in_context(goal, context)
        x, a, t = self.variable, self.anchor, self.moving
        if not is_finite_comparison(claim) or not all(isinstance(u, Symbol) for u in unknowns([claim, a])):
            return []
        difference, allowed = as_sign(claim)
        along = difference.xreplace({x: t})
        needs = smoothness(along)
        fresh = type(t) is Dummy and t.assumptions0 == Dummy().assumptions0
        fresh = fresh and not any(part.has(t) for part in (claim, a, *conditions))
        usable = (a.is_Rational or isinstance(a, Symbol)) and a != x and isinstance(x, Symbol)
        if needs is None or not fresh or not usable or allowed not in (POSITIVE, NONNEGATIVE):
            return []
        bounds = Bounds([*conditions, *domain(claim.args)], claim)
        ends = dict(zip((-1, 1), bounds.interval(x), strict=True))
        # Off the anchor, a strict slope gives a strict inequality.
        by_slope = allowed == POSITIVE and 0 not in bounds.signs(x - a)
        start = difference.xreplace({x: a})
        if smoothness(start) is None:
            return []
        lemmas = [where(_at_least_zero(start, allowed == POSITIVE and not by_slope), own)]
        for side in (side for side in (-1, 1) if side in bounds.signs(x - a)):
            before, up_to = (Lt, Le) if side > 0 else (Gt, Ge)
            end = ends[side]
            reached = end.is_finite and 0 in bounds.signs(x - end)
            limit = [(up_to if reached else before)(t, end, evaluate=False)] if end.is_finite else []
            closed = (*own, up_to(a, t, evaluate=False).reversed, *limit)
            lemmas += [where(need, closed) for need in needs]
            inside = (*own, before(a, t, evaluate=False).reversed, *limit)
            lemmas.append(
                where((before if by_slope else up_to)(0, along.diff(t), evaluate=False).reversed, inside)
            )
        return [[lemma for lemma in lemmas if not _is_plain(lemma, conditions)]]


def _at_least_zero(expr: Expr, strict: bool) -> Basic:
    return (Gt if strict else Ge)(expr, 0, evaluate=False)


def _is_plain(goal: Basic, conditions: Sequence[Basic]) -> bool:
    """Whether the bounds alone give the goal."""
    claim, own = unpack(goal)
    return Bounds([*conditions, *own], claim).decides(reduced(claim)) is True
