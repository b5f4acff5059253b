"""Values of expressions, sums, products and limits in mpmath. They share no logic with the table."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import Any

import mpmath
import sympy
from sympy import Add, And, Basic, Contains, CRootOf, Integral, Limit, Not, Or, Pow, Product, S, Sum

from exactlearn.decide.logic import COMPARISONS
from exactlearn.decide.unknowns import is_unknown
from exactlearn.model.branching import Branching, Indicator, Maximum, Minimum, StandIn
from exactlearn.numbers.functions import FUNCTIONS

Numeric = Callable[[Any], Any]

_DIGITS = 30

_OPERATIONS: dict[type, Any] = {
    **{kind: row.mpmath for kind, row in FUNCTIONS.items()},
    Add: lambda mp, *args: mp.fsum(args),
    Pow: lambda mp, base, exponent: mp.power(base, exponent),
    sympy.re: lambda mp, z: mp.re(z),
    sympy.im: lambda mp, z: mp.im(z),
    Not: lambda _, event: not event,
    Indicator: lambda _, event: int(event),
    Minimum: FUNCTIONS[sympy.Min].mpmath,
    Maximum: FUNCTIONS[sympy.Max].mpmath,
}
_TERMS = 256
MOST_TERMS = 20_000


class Doubles(mpmath.FPContext):
    """The machine's floats: many times quicker, and enough for an integral that is well behaved."""

    erf, erfc, isfinite = map(staticmethod, (math.erf, math.erfc, math.isfinite))

    def quad(self, function: Numeric, ends: list[float], **options: Any) -> Any:
        """mpmath's search for the Gauss-Legendre nodes never ends at this precision."""
        return super().quad(function, ends, **{**options, "method": "tanh-sinh"})

    def extradps(self, digits: int) -> nullcontext[None]:
        return nullcontext()


class _Contexts(threading.local):
    """mpmath's precision is shared by all threads, so each thread has a context of its own."""

    def __init__(self) -> None:
        self.precise = mpmath.mp.clone()
        self.precise.dps = _DIGITS
        self.doubles = Doubles()


@cache
def contexts() -> _Contexts:
    return _Contexts()


def is_computable(expr: Basic, variable: Basic | None = None) -> bool:
    """Whether numbers for the unknowns give it a value. f(x) is no single unknown while x varies."""
    if isinstance(expr, (Integral, Sum, Product)):
        bound, *ends = expr.limits[0]
        return is_computable(expr.function, bound) and all(is_computable(end) for end in ends)
    if isinstance(expr, Limit):
        return is_computable(expr.args[0], expr.args[1])
    if isinstance(expr, Contains):
        return expr.args[1] is S.Integers and is_computable(expr.args[0], variable)
    if isinstance(expr, Branching):
        return all(is_computable(part, variable) for part in (*expr.options, *expr.events()))
    if is_unknown(expr) and not isinstance(expr, (StandIn, Indicator)):
        return variable is None or expr == variable or not expr.has(variable)
    if type(expr) in _OPERATIONS or expr.is_Mul or expr.is_Relational or isinstance(expr, (StandIn, And, Or)):
        return all(is_computable(arg, variable) for arg in expr.args)
    return not expr.args or isinstance(expr, CRootOf)


def _any_is(truth: bool, events: list[Numeric], at: Any) -> bool:
    """Whether one of the events has this truth value, which outweighs another that is undefined."""
    failure = None
    for event in events:
        try:
            if bool(event(at)) == truth:
                return True
        except (ArithmeticError, ValueError, TypeError) as error:
            failure = error
    if failure:
        raise failure
    return False


def compiled(expr: Basic, x: Basic | None, mp: Any) -> Numeric:
    """The expression as a function of x, its only unknown."""
    if expr == x:
        return lambda at: at
    if expr.is_Integer or expr is S.true or expr is S.false:
        whole = mp.mpf(expr.p) if expr.is_Integer else bool(expr)
        return lambda _: whole
    if expr is S.NaN or expr is S.ComplexInfinity:  # in a branch that may never be taken
        return lambda _: mp.nan
    if expr.is_Rational:
        if isinstance(mp, Doubles):
            rounded = expr.p / expr.q
            return lambda _: rounded
        return lambda _: mp.mpf(expr.p) / expr.q
    if isinstance(mp, Doubles) and expr.is_number and not expr.has(StandIn, Indicator):
        rounded = float(compiled(expr, None, contexts().precise)(0))
        return lambda _: rounded
    if not expr.args or isinstance(expr, CRootOf):
        constant = mp.make_mpf(expr.evalf(150)._to_mpmath(500)._mpf_)
        return lambda _: constant
    if isinstance(expr, Contains):
        member = compiled(expr.args[0], x, mp)
        return lambda at: member(at) == mp.floor(member(at))
    if isinstance(expr, Branching):
        rows = [
            (compiled(e, x, mp), compiled(o, x, mp)) for e, o in zip(expr.events(), expr.options, strict=True)
        ]
        return lambda at: next((option(at) for event, option in rows if event(at)), mp.nan)
    if isinstance(expr, StandIn) and not isinstance(expr, Minimum):
        return compiled(expr.public(), x, mp)
    args = [compiled(arg, x, mp) for arg in expr.args]
    if expr.is_Mul:
        guards = [arg for arg, part in zip(args, expr.args, strict=True) if isinstance(part, Indicator)]
        return lambda at: mp.fprod(arg(at) for arg in args) if not _any_is(False, guards, at) else mp.zero
    if isinstance(expr, (And, Or)):
        absorbing = isinstance(expr, Or)
        return lambda at: _any_is(absorbing, args, at) == absorbing
    if expr.is_Pow and isinstance(expr.base, (sympy.factorial, sympy.gamma)) and expr.exp.is_negative:
        inner, step = compiled(expr.base.args[0], x, mp), int(isinstance(expr.base, sympy.factorial))
        return lambda at: mp.rgamma(inner(at) + step) ** -args[1](at)
    if isinstance(expr, sympy.floor) and x is not None:  # 3 * (1/3) must not round down to 0
        return lambda at: mp.floor((level := args[0](at)) + 8 * mp.eps * abs(level))
    function = COMPARISONS[expr.rel_op] if expr.is_Relational else partial(_OPERATIONS[type(expr)], mp)
    return lambda at: function(*(arg(at) for arg in args))


@dataclass(frozen=True)
class Approximation:
    """A value, which is NaN if there seems to be none, and a guess at its error."""

    value: Any
    error: Any = 0
    size: Any = 0  # that of the parts that were added up, against which the error is judged


def safely(function: Numeric, at: Any, mp: Any) -> Any:
    try:
        value = function(at)
    except (ZeroDivisionError, ValueError):
        return mp.nan
    return mp.nan if mp.im(value) else mp.re(value)


def accelerated(terms: list[Any], mp: Any) -> Approximation:
    """The sum of a series from its first terms: as it stands, or by Levin's or Richardson's method."""
    sums, size = list(accumulate(terms)), max(map(abs, terms))
    half = len(terms) // 2
    found = [Approximation(sums[-1], 100 * mp.fsum(map(abs, terms[half:])), size)]
    with mp.extradps(40):
        steps = range(half // 4, half, max(1, half // 16))
        guesses = [_extrapolated([(2 * n, sums[2 * n - 1]) for n in some], mp) for some in (steps, steps[1:])]
        found.append(Approximation(guesses[0], 100 * abs(guesses[0] - guesses[1]), size))
        if all(terms[half : half + 22]):
            guesses = [_levin(terms, sums, half, order, mp) for order in (6, 8, 20)]
            found += [Approximation(b, 100 * abs(a - b), size) for a, b in pairwise(guesses)]
    return min(found, key=lambda estimate: estimate.error)


def _extrapolated(points: list[tuple[int, Any]], mp: Any) -> Any:
    """The value at infinity of the polynomial in 1/n through the points."""
    return mp.fsum(value * mp.fprod(mp.mpf(n) / (n - m) for m, _ in points if m != n) for n, value in points)


def _levin(terms: list[Any], sums: list[Any], start: int, order: int, mp: Any) -> Any:
    places = range(start, start + order + 1)
    weights = [(-1) ** n * mp.binomial(order, n - start) * (n + 1) ** (order - 2) / terms[n] for n in places]
    return mp.fdot(weights, sums[start : start + order + 1]) / (mp.fsum(weights) or mp.nan)


def _bulk(term: Numeric, low: Any, high: Any, mp: Any) -> tuple[Any, Any] | None:
    """A short range outside which the terms of a long sum seem to be negligible."""
    places = [low + mp.floor((high - low) * step / _TERMS) for step in range(_TERMS + 1)]
    sizes = [abs(safely(term, place, mp)) for place in places]
    least = max(sizes) * 1e-25
    kept = [step for step, size in enumerate(sizes) if not size <= least]
    if not kept:
        return None
    start, end = places[max(kept[0] - 1, 0)], places[min(kept[-1] + 1, _TERMS)]
    return (start, end) if end - start < MOST_TERMS else None


def series(term: Numeric, low: Any, high: Any, mp: Any, absolutely: bool) -> Approximation:
    if high - low < MOST_TERMS:
        terms = [safely(term, low + step, mp) for step in range(int(high - low) + 1)]
        return Approximation(mp.fsum(terms), 0, mp.fsum(map(abs, terms)))
    if mp.isinf(low):
        top = -mp.one if mp.isinf(high) else high
        one = series(lambda k: term(-k), -top, mp.inf, mp, absolutely)
        other = series(term, top + 1, high, mp, absolutely) if mp.isinf(high) else Approximation(mp.zero)
        return Approximation(one.value + other.value, one.error + other.error, one.size + other.size)
    if not mp.isinf(high) and (bulk := _bulk(term, low, high, mp)):
        return series(term, *bulk, mp, absolutely)
    if not mp.isinf(high):  # Euler and Maclaurin's formula between the two ends, which are added up
        edge = mp.fsum(term(low + step) + term(high - step) for step in range(_TERMS))
        inner = [low + _TERMS, high - _TERMS]
        middle, doubt = mp.sumem(term, inner, error=True)
        return Approximation(edge + middle, doubt, abs(edge + middle))
    with mp.extradps(40):
        (near, _), (far, following) = (
            [digits * 10**digits * safely(term, low + 10**digits + step, mp) for step in (0, 1)]
            for digits in (11, 22)
        )
        if abs(far) > max(abs(near) * 0.99, 1e-12):
            if far * following > 0:
                return Approximation(mp.sign(far) * mp.inf)
            if absolutely or abs(far) > abs(near) * 0.99e11:
                return Approximation(mp.nan)
        terms = [safely(term, low + step, mp) for step in range(_TERMS)]
        while abs(terms[-1]) > abs(terms[len(terms) * 3 // 4]) and len(terms) < MOST_TERMS:
            terms += [safely(term, low + step, mp) for step in range(len(terms), 4 * len(terms))]
        return accelerated(terms, mp)


def product(factor: Numeric, low: Any, high: Any, mp: Any) -> Approximation:
    if high - low < MOST_TERMS:
        return Approximation(mp.fprod(safely(factor, low + step, mp) for step in range(int(high - low) + 1)))
    found = series(lambda k: mp.log(factor(k)), low, high, mp, absolutely=False)
    if mp.isnan(found.value):
        return Approximation(mp.zero, mp.inf)
    value = mp.exp(found.value)
    return Approximation(value, found.error and value * found.error)


def limit(function: Numeric, point: Any, side: int, mp: Any) -> Approximation:
    values = []
    with mp.extradps(400):
        for digits in (20, 40, 41, 80):
            reach = mp.e * 10**digits
            values.append(safely(function, -side * reach if mp.isinf(point) else point + side / reach, mp))
    first, second, _, last = values
    if all(abs(b) > abs(a) and a * b > 0 for a, b in pairwise(values)) and abs(last - second) > max(
        abs(second - first) * 0.99, 0.1
    ):
        return Approximation(mp.sign(last) * mp.inf)
    return Approximation(last, 10 * max(abs(last - value) for value in values[1:]), mp.mpf(10) ** -6)
