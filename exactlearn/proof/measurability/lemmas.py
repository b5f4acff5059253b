"""The table of lemmas: each says which claims make one kind of expression measurable. It is trusted."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse

import sympy
from sympy import And, Basic, Contains, Not, Q, S, Tuple
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model import statistics
from exactlearn.model.branching import Cases, Choice, Indicator, Minimum, Select
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.named import Defined, unfolded
from exactlearn.model.node import Noun
from exactlearn.model.scope import Source
from exactlearn.model.statistics import Draw, Slot, Statistic
from exactlearn.model.unknown_functions import Borel
from exactlearn.model.variables import RandomVariable
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.functions import FUNCTIONS

from .domains import PARTIAL, always, domain, is_total, under_any_law
from .statements import MeasurableMap, NonBorelSet, SolvesSystem, free_slots, has_data, subject

_ARITHMETIC = (sympy.Add, sympy.Mul, Tuple, sympy.ImmutableMatrix, sympy.Transpose, sympy.Trace)
_CONTINUOUS = (
    *(kind for kind, row in FUNCTIONS.items() if row.is_total and row.shape != "jumps"),
    *(Minimum, sympy.re, sympy.im, sympy.conjugate, sympy.Determinant),
)
_STEPPED = (sympy.floor, sympy.ceiling, sympy.sign, sympy.Heaviside, sympy.KroneckerDelta)
_BOREL_SETS = (S.Reals, S.Rationals, S.Integers, S.Naturals, S.Naturals0, S.EmptySet)


@dataclass(frozen=True)
class Needs:
    """Claims to be proved, assumptions to be granted, and where the outermost operation is defined."""

    claims: tuple[Basic, ...] = ()
    hypotheses: tuple[Basic, ...] = ()
    domain: Basic = S.true


def is_constant(claim: MeasurableMap) -> bool:
    """Whether the expression is a real value that does not vary. Parameters range where it is defined."""
    expr = unfolded(claim.expr)
    if claim.varies(expr) or not (is_total(expr) or not has_data(expr)):
        return False
    return not isinstance(expr, Distribution) and _is_finite(expr)


def _is_finite(expr: Basic) -> bool:
    if isinstance(expr, (Source, Noun, sympy.Set)):
        return True
    return not (is_undefined(expr) or (expr.is_Atom and expr.is_infinite)) and all(map(_is_finite, expr.args))


def is_evident(claim: Basic) -> bool:
    """Constants and the variables themselves need no line of their own."""
    return isinstance(claim, MeasurableMap) and (claim.expr in claim.variables.args or is_constant(claim))


def about(claim: MeasurableMap, part: Basic, where: Basic = S.true) -> MeasurableMap:
    """The claim for a part of the expression, which is needed only where the event holds."""
    guard = S.true if is_total(part) else And(claim.guard, where)
    scopes = {slot.scope for slot in free_slots(Tuple(part, guard))}
    draws = Tuple(*(draw for draw in claim.draws if draw[0].p in scopes))
    if isinstance(part, Slot):  # a coordinate is stated once, however deep its statistic stands
        part, draws = Slot.make(S.One, part.args[1]), Tuple(*(Tuple(1, sample) for _, sample in draws))
    return MeasurableMap.make(part, *claim.args[1:3], guard, draws)


def within(claim: MeasurableMap, statistic: Statistic) -> MeasurableMap:
    """The claim at a statistic's current draw, which hides an outer draw of the same scope."""
    guard = S.true if any(map(statistic.binds, free_slots(claim.guard))) else claim.guard
    outer = (draw for draw in claim.draws if draw[0].p != statistic.scope)
    return MeasurableMap.make(*claim.args[:3], guard, Tuple(*outer, Tuple(*statistic.args[:2])))


def of_parts(claim: MeasurableMap, parts: Iterable[Basic], defined: Basic = S.true) -> Needs:
    return Needs(tuple(about(claim, part) for part in parts), domain=defined)


def is_fixed(claim: MeasurableMap, *counts: Basic) -> bool:
    return not any(has_data(count) or claim.has_variables(count) or not _is_finite(count) for count in counts)


class Inference(Rule):
    """A rule about measurability, whose claim must also be defined wherever its guard holds."""

    def requirements(self, claim: Basic, context: Context) -> Needs | None:
        """None if the rule does not fit the claim."""
        raise NotImplementedError

    def needs(self, claim: Basic, context: Context) -> Iterator[list[Basic]]:
        if (found := self.requirements(claim, context)) is not None and is_defined(claim, found, context):
            yield [*filterfalse(is_evident, found.claims), *found.hypotheses]


def is_defined(claim: Basic, needs: Needs, context: Context) -> bool:
    whole = subject(claim)
    return needs.domain is S.true or always(needs.domain, whole.guard, whole.variables, context)


class Lemma(Inference):
    """A line of the table. It sees a named noun as its definition."""

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        raise NotImplementedError

    def requirements(self, claim: Basic, context: Context) -> Needs | None:
        whole = subject(claim)
        return self.fit(unfolded(whole.expr), whole, context) if isinstance(whole, MeasurableMap) else None

    def working(self, step: Step) -> Working:
        named = subject(step.left).expr
        return Working(
            (Aside("by definition,", named, unfolded(named)),) if isinstance(named, Defined) else ()
        )


class Projection(Lemma):
    """d -> d_i is measurable."""

    reason = "a coordinate of the dataset, which has the product sigma-algebra"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        if isinstance(expr, RandomVariable):  # one with parents may be any function of them
            return None if expr.source.parents or claim.has_variables(expr) else Needs()
        is_draw = isinstance(expr, Draw) and is_fixed(claim, expr.position, expr.sample.n)
        return Needs() if is_draw or isinstance(expr, Slot) else None


class SumsAndProducts(Lemma):
    """Of any depth, and over a sample too. An indicator's 0 outweighs an undefined factor."""

    reason = "finite sums and products preserve measurability"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        return Needs(tuple(self._terms(about(claim, expr)))) if self._is_arithmetic(expr, claim) else None

    @staticmethod
    def _is_arithmetic(expr: Basic, claim: MeasurableMap) -> bool:
        if isinstance(expr, (statistics.Total, statistics.SampleProduct)):
            return is_fixed(claim, expr.sample.n)
        if isinstance(expr, (sympy.Pow, sympy.MatPow)):
            return bool(expr.exp.is_Integer and expr.exp > 0)
        return isinstance(expr, _ARITHMETIC)

    def _terms(self, claim: MeasurableMap) -> Iterator[MeasurableMap]:
        expr = claim.expr
        if isinstance(expr, Statistic):
            parts = [about(within(claim, expr), expr.bodies[0])]
        elif isinstance(expr, sympy.Mul):
            events = And(*(factor.args[0] for factor in expr.args if isinstance(factor, Indicator)))
            parts = [about(claim, f, S.true if isinstance(f, Indicator) else events) for f in expr.args]
        else:
            parts = [about(claim, arg) for arg in (expr if isinstance(expr, sympy.MatrixBase) else expr.args)]
        for part in parts:
            opens = self._is_arithmetic(part.expr, part) and not is_constant(part)
            yield from self._terms(part) if opens else [part]


class IndexedSum(Lemma):
    """The sum or product of f_k over a fixed finite range is measurable if each f_k is."""

    reason = SumsAndProducts.reason

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        if not isinstance(expr, (sympy.Sum, sympy.Product)):
            return None
        taken = Tuple(claim.variables, claim.guard, *context.conditions, *context.facts).free_symbols
        finite = all(index not in taken and is_fixed(claim, *ends) for index, *ends in expr.limits)
        return of_parts(claim, [expr.function]) if finite else None


class Continuous(Lemma):
    """g(f) is measurable if f is, for a continuous g."""

    reason = "a continuous function of measurable maps"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        fits = isinstance(expr, _CONTINUOUS) or (isinstance(expr, sympy.Pow) and domain(expr) is S.true)
        return of_parts(claim, expr.args) if fits else None


class KnownBorel(Lemma):
    """g(f) is measurable if f is and stays in the domain of g, for g in the table of functions."""

    reason = "a Borel function of measurable maps"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        fits = isinstance(expr, sympy.Pow) or type(expr) in PARTIAL
        return of_parts(claim, expr.args, domain(expr)) if fits else None

    def explain(self, step: Step) -> str:
        expr = unfolded(subject(step.left).expr)
        if isinstance(expr, sympy.Pow) and expr.exp.is_integer:
            return "the denominator is measurable and never 0"
        return self.reason + ("" if domain(expr) is S.true else ", which stay within its domain")


class AssumedBorel(Lemma):
    """g(f) is measurable if f is, for g assumed to be Borel."""

    reason = "a Borel function of measurable maps"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        if not isinstance(expr, AppliedUndef):
            return None
        return Needs(of_parts(claim, expr.args).claims, (Borel(expr.func),) if claim.varies(expr) else ())


class OrderStatistic(Lemma):
    """The k-th least of f(d_1), ..., f(d_n) is measurable if f is."""

    reason = "an order statistic is a continuous function of finitely many measurable maps"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        fits = isinstance(expr, (statistics.Extreme, statistics.Ranked))
        if not fits or not is_fixed(claim, expr.sample.n, *expr.args[3:]):
            return None
        return of_parts(within(claim, expr), expr.bodies)


class FirstLeast(Lemma):
    """f_J is measurable, for J the first argmin of s_1, ..., s_m, if each s_j and f_j is."""

    reason = (
        "choice j wins on the measurable set where its score is below each earlier score and above no "
        "later one, so a preimage is a finite union of measurable sets"
    )

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        if isinstance(expr, statistics.AtLeastScore) and is_fixed(claim, expr.sample.n):
            return of_parts(within(claim, expr), expr.bodies)
        return of_parts(claim, [*expr.args[0], *expr.options]) if isinstance(expr, Choice) else None


class Pieces(Lemma):
    """(f on A, else g) is measurable if A is, f is on A, and g is off A."""

    reason = "it is measurable on each of finitely many measurable sets, which cover every case"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        if isinstance(expr, Select):
            return of_parts(claim, [expr.args[0], *expr.args[1], *expr.options], domain(expr))
        if not isinstance(expr, Cases):
            return None
        claims, remaining = [], S.true
        for event, option in zip(expr.events(), expr.options, strict=True):
            claims += [about(claim, event, remaining), about(claim, option, And(remaining, event))]
            remaining = And(remaining, Not(event))
        return Needs(tuple(claims), domain=domain(expr))


def _ends(region: Basic) -> list[Basic] | None:
    """The numbers that describe a Borel set; None for a set that is not known to be one."""
    if region in _BOREL_SETS:
        return []
    if isinstance(region, (sympy.Interval, sympy.FiniteSet)):
        return [end for end in region.args if isinstance(end, sympy.Expr) and not end.is_infinite]
    if not isinstance(region, (sympy.Union, sympy.Intersection, sympy.Complement, sympy.ProductSet)):
        return None
    parts = [_ends(part) for part in region.args]
    return None if None in parts else [end for part in parts for end in part or ()]


class Preimage(Lemma):
    """An event, or its indicator."""

    reason = "the preimage of a Borel set under measurable maps"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        compared = self._compared(expr.args[0] if isinstance(expr, Indicator) else expr)
        return None if compared is None else of_parts(claim, compared)

    def _compared(self, event: Basic) -> list[Basic] | None:
        if isinstance(event, BooleanFunction):
            parts = [self._compared(part) for part in event.args]
            return [m for arg, maps in zip(event.args, parts, strict=True) for m in maps or [arg]]
        if isinstance(event, Contains):
            ends = _ends(event.args[1])
            members = event.args[1].atoms(sympy.FiniteSet)
            listed = all(isinstance(member, sympy.Expr) for points in members for member in points.args)
            return None if ends is None or not listed else [event.args[0], *ends]
        return list(event.args) if isinstance(event, Relational) else None

    def explain(self, step: Step) -> str:
        return (
            "the indicator of " if isinstance(unfolded(subject(step.left).expr), Indicator) else ""
        ) + self.reason


def _is_countable(expr: Basic, claim: MeasurableMap) -> bool:
    """Whether the expression takes only countably many values."""
    expr = unfolded(expr)
    if isinstance(expr, (Indicator, *_STEPPED)) or not claim.varies(expr):
        return not isinstance(expr, sympy.Heaviside) or not claim.varies(Tuple(*expr.args[1:]))
    if isinstance(expr, Statistic):
        return _is_countable(expr.bodies[-1], claim)
    if isinstance(expr, (Cases, Choice, Select)):
        return all(_is_countable(option, claim) for option in expr.options)
    if expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, _CONTINUOUS):
        return all(_is_countable(arg, claim) for arg in expr.args)
    return bool(expr.is_Symbol and expr.is_rational)


class CountablyValued(Lemma):
    """{f in N} is measurable for any set N, if f is measurable with countably many values."""

    reason = "a measurable map with countably many values has a measurable preimage of every set"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        event = expr.args[0] if isinstance(expr, Indicator) else expr
        if not (isinstance(event, Contains) and isinstance(event.args[1], NonBorelSet)):
            return None
        return of_parts(claim, event.args[:1]) if _is_countable(event.args[0], claim) else None


class MatrixEntry(Lemma):
    """M[i, j] is measurable if M is."""

    reason = "an entry of a measurable matrix"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        fits = isinstance(expr, MatrixElement) and is_fixed(claim, *expr.args[1:])
        return of_parts(claim, expr.args[:1]) if fits else None


class Inversion(Lemma):
    """inverse(M) is measurable if M is, and is always invertible."""

    reason = "inversion is continuous on the invertible matrices, and sums and products are measurable"

    def fit(self, expr: Basic, claim: MeasurableMap, context: Context) -> Needs | None:
        if not isinstance(expr, (sympy.Inverse, SolvesSystem)):
            return None
        matrix = unfolded(expr.args[0])
        restricted = Tuple(*context.conditions, *context.facts).free_symbols.intersection(claim.variables)
        if free_slots(matrix) or restricted & matrix.free_symbols:
            return None
        factors = expr.args[:2] if isinstance(expr, SolvesSystem) else expr.args[:1]
        return Needs((*of_parts(claim, factors).claims, Q.invertible(under_any_law(matrix))))


LEMMAS = (
    *(Projection(), SumsAndProducts(), IndexedSum(), Continuous(), KnownBorel(), AssumedBorel()),
    *(OrderStatistic(), FirstLeast(), Pieces(), Preimage(), CountablyValued(), MatrixEntry(), Inversion()),
)
