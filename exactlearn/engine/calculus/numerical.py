"""SymPy expressions as mpmath functions. Nothing is turned into source code."""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any

import mpmath
from sympy import And, Basic, Contains, Integral, Limit, Or, Product, S, Sum

from exactlearn.decide.unknowns import is_unknown
from exactlearn.model.branching import Branching, Indicator, Minimum, StandIn

Numeric = Callable[[Any], Any]

_DIGITS = 30

_SAME_NAME = (
    *("exp", "log", "sin", "cos", "tan", "cot", "sec", "csc", "asin", "acos", "atan", "acot", "sinh", "cosh"),
    *(
        "tanh",
        "coth",
        "sech",
        "asinh",
        "acosh",
        "atanh",
        "erf",
        "erfc",
        "erfi",
        "erfinv",
        "gamma",
        "loggamma",
    ),
    *("factorial", "binomial", "beta", "zeta", "polylog", "floor", "sign", "expint", "fresnels", "fresnelc"),
    *("besselj", "bessely", "besseli", "besselk", "re", "im"),
)
_FUNCTIONS = {
    **{name: name for name in _SAME_NAME},
    "Pow": "power",
    "Abs": "fabs",
    "ceiling": "ceil",
    "polygamma": "psi",
    "uppergamma": "gammainc",
    "Ei": "ei",
    "Si": "si",
    "Ci": "ci",
    "RisingFactorial": "rf",
    "FallingFactorial": "ff",
}
_OPERATIONS: dict[str, Any] = {
    "Add": lambda mp, *args: mp.fsum(args),
    "lowergamma": lambda mp, order, end: mp.gammainc(order, 0, end),
    "harmonic": lambda mp, n, s=1: mp.harmonic(n) if s == 1 else mp.zeta(s) - mp.zeta(s, n + 1),
    "betainc_regularized": lambda mp, a, b, low, high: mp.betainc(a, b, low, high, regularized=True),
    "frac": lambda mp, x: x - mp.floor(x),
    "Mod": lambda mp, x, m: x % m,
    "Heaviside": lambda mp, x, middle: middle if x == 0 else int(x > 0),
    "Not": lambda mp, arg: not arg,
    "Indicator": lambda mp, arg: int(arg),
}
_RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_RELATIONS |= {"==": operator.eq, "!=": operator.ne}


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
    name = type(expr).__name__
    if is_unknown(expr) and not isinstance(expr, (StandIn, Indicator)):
        return variable is None or expr == variable or not expr.has(variable)
    if (
        name in _FUNCTIONS
        or name in _OPERATIONS
        or expr.is_Mul
        or expr.is_Relational
        or isinstance(expr, (StandIn, And, Or))
    ):
        return all(is_computable(arg, variable) for arg in expr.args)
    return not expr.args or name == "ComplexRootOf"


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
    if not expr.args or type(expr).__name__ == "ComplexRootOf":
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
    name = type(expr).__name__
    if expr.is_Mul:
        guards = [arg for arg, part in zip(args, expr.args, strict=True) if isinstance(part, Indicator)]
        return lambda at: mp.fprod(arg(at) for arg in args) if not _any_is(False, guards, at) else mp.zero
    if isinstance(expr, (And, Or)):
        absorbing = isinstance(expr, Or)
        return lambda at: _any_is(absorbing, args, at) == absorbing
    if isinstance(expr, Minimum):
        extreme = min if expr.direction > 0 else max
        return lambda at: extreme(arg(at) for arg in args)
    if expr.is_Pow and type(expr.base).__name__ in ("factorial", "gamma") and expr.exp.is_negative:
        inner, step = compiled(expr.base.args[0], x, mp), int(type(expr.base).__name__ == "factorial")
        return lambda at: mp.rgamma(inner(at) + step) ** -args[1](at)
    if name == "floor" and x is not None:  # 3 * (1/3) must not round down to 0
        return lambda at: mp.floor((level := args[0](at)) + 8 * mp.eps * abs(level))
    if name in _OPERATIONS:
        return lambda at: _OPERATIONS[name](mp, *(arg(at) for arg in args))
    function = _RELATIONS[expr.rel_op] if expr.is_Relational else getattr(mp, _FUNCTIONS[name])
    return lambda at: function(*(arg(at) for arg in args))
