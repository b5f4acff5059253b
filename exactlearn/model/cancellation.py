"""Arithmetic that keeps what SymPy would cancel, where that may be zero, infinite or undefined."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import ClassVar

from sympy import Add, And, Basic, Expr, Le, Mul, Ne, Piecewise, S, Tuple, log

from .branching import Branching, Cases, Indicator
from .context import Context
from .definedness import where_defined, where_finite
from .named import Defined
from .node import Noun, Scalar
from .printing import Pen
from .scope import Source, Substitution
from .statistics import OfSample, Statistic
from .supports import surely
from .variables import RandomVariable

_REMEMBERED = 4096


@lru_cache(_REMEMBERED)
def is_modelled(expr: Basic) -> bool:
    """Whether it holds a random variable or a noun."""
    return isinstance(expr, (Source, Noun)) or any(is_modelled(a) for a in expr.args if isinstance(a, Basic))


class Cancelled(Defined, Scalar):
    """A term less itself, with args (definition, term): 0 where the term is finite, and else undefined."""

    meaning = "a finite term cancels"
    neutral: ClassVar[Expr] = S.Zero

    @staticmethod
    def condition(term: Expr) -> Basic:
        return where_finite(term)

    @classmethod
    def of(cls, term: Expr) -> Expr:
        needs = [need for need in And.make_args(cls.condition(term)) if not _is_sure(need)]
        return cls.assemble(Cases([(cls.neutral, And(*needs))]), term)

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        return args[0] if args[0].is_number else cls.make(*args)

    def notation(self, pen: Pen) -> str:
        term = pen.factor(self.parts[0])
        return pen.round(f"{term} - {term}")


class CancelledDivisor(Cancelled):
    """A factor over itself, whose term is the factor's reciprocal."""

    meaning = "a finite factor that is not zero cancels"
    neutral = S.One

    def notation(self, pen: Pen) -> str:
        divisor = 1 / self.parts[0]
        text, latex = pen.factor(divisor), pen(divisor)
        return pen.either(f"({text}/{text})", rf"\frac{{{latex}}}{{{latex}}}")


class ZeroTimes(Cancelled):
    """0 times a term, which may be infinite but must exist."""

    meaning = "0 times a term that exists"

    @staticmethod
    def condition(term: Expr) -> Basic:
        nouns = (part for part in partial_terms(term) if isinstance(part, Noun))
        return And(where_defined(term), *(Le(noun, S.Infinity, evaluate=False) for noun in nouns))

    def notation(self, pen: Pen) -> str:
        return pen.round("0" + pen.either("*", r" \cdot ") + pen.factor(self.parts[0]))


def _is_sure(condition: Basic) -> bool:
    if (
        isinstance(condition, Ne)
        and isinstance(condition.lhs, RandomVariable)
        and condition.rhs.is_number
        and condition.lhs.source.law.is_continuous
    ):
        return True
    return not condition.has(Noun) and surely(condition, Context())


@lru_cache(_REMEMBERED)
def partial_terms(expr: Basic) -> frozenset[Expr]:
    """Its parts that may have no finite value, in forms that SymPy keeps unless it cancels them."""
    if not (isinstance(expr, (Expr, Tuple)) and is_modelled(expr)) or expr.is_symbol:
        return frozenset()
    if isinstance(expr, (Noun, Statistic, Branching, Piecewise)):  # these bind or guard their parts
        return frozenset() if where_finite(expr) is S.true else frozenset([expr])
    inner = frozenset().union(*map(partial_terms, expr.args))
    if expr.is_Add or expr.is_Mul or isinstance(expr, Tuple):
        return inner
    if not expr.is_Pow:
        return inner if where_finite(expr) is S.true or inner else frozenset([expr])
    base, (size, rest) = expr.base, expr.exp.as_coeff_Mul(rational=True)
    if not is_modelled(base) or (expr.exp.is_integer and expr.exp.is_nonnegative):
        return inner
    if rest is not S.One:
        return inner | {base ** (rest if size > 0 else -rest)}
    return inner | {base**power for power, applies in ((-1, size < 0), (S.Half, size.q > 1)) if applies}


def kept_in_sum(result: Expr, *terms: Expr) -> Expr:
    """The sum, as SymPy gave it, with each partial term that met its opposite."""
    if len(partial := list(filter(partial_terms, terms))) < 2:
        return result
    signed = {
        (part, bool(weight > 0)) for term in partial for part, weight in term.as_coefficients_dict().items()
    }
    met = [part for part, is_added in signed if is_added and (part, False) in signed and partial_terms(part)]
    return Add(result, *map(Cancelled.of, met)) if met else result


def kept_in_product(result: Expr, *factors: Expr) -> Expr:
    """The product, as SymPy gave it, with each partial term of the factors that it has lost."""
    if not (terms := [term for factor in factors for term in partial_terms(factor)]):
        return result
    if result is S.Zero:
        rest = [factor for factor in factors if factor is not S.Zero]
        return ZeroTimes.of(_with_lost(Mul(*rest), terms))
    return _with_lost(result, terms)


def _with_lost(result: Expr, terms: Iterable[Expr]) -> Expr:
    lost = set(terms) - partial_terms(result)
    divisors = {term for term in lost if term.is_Pow and term.exp == -1}
    others = lost.difference(*map(partial_terms, divisors))  # a divisor's own parts are checked with it
    kept = [*map(CancelledDivisor.of, divisors), *(1 + Cancelled.of(term) for term in others)]
    return Mul(result, *kept) if kept else result


class WithoutCancelling(Substitution):
    def _compound(self, expr: Basic) -> Basic:
        result = super()._compound(expr)
        if result is expr or not (expr.is_Add or expr.is_Mul):
            return result
        # A guard has ruled the rest out; or a fitted rule is taken at 0, where its slope plays no part.
        if expr.is_Mul and result is S.Zero and expr.has(Indicator, OfSample):
            return result
        return (kept_in_product if expr.is_Mul else kept_in_sum)(result, *map(self, expr.args))


def without_cancelling(expr: Basic, values: Mapping[Basic, Basic]) -> Basic:
    """Substitution that keeps the terms which it makes alike, as a = 0 does in X/(X + a)."""
    return WithoutCancelling(values)(expr)


def is_misjudged(first: Basic, second: Basic) -> bool:
    """Whether SymPy, comparing the two, could cancel a partial term or take an infinite one to be finite."""
    return any(partial_terms(side) or _hides_infinity(side) for side in (first, second))


@lru_cache(_REMEMBERED)
def _hides_infinity(expr: Basic) -> bool:
    if isinstance(expr, log) and expr.has(Branching):
        return True
    if isinstance(expr, Branching):
        return bool(expr.options.has(S.Infinity, S.NegativeInfinity))
    return not isinstance(expr, Noun) and any(_hides_infinity(a) for a in expr.args if isinstance(a, Basic))
