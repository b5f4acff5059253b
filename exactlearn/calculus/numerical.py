"""SymPy expressions as mpmath functions. Nothing is turned into source code."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial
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
