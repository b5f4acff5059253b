"""Where an expression is a finite real number."""

from __future__ import annotations

import sympy
from sympy import Abs, And, Basic, Contains, Eq, Expr, Ge, Lt, Mul, Ne, Not, Or, Piecewise, S, sift

from .branching import Branching, Indicator, Minimum, Surprisal
from .node import Noun
from .queries import Probability
from .reading import protect
from .scope import Coordinate, is_not_real
from .statistics import Draw, Statistic, Total

# Finite wherever their arguments are.
_TOTAL = (
    *(sympy.Add, Mul, Abs, sympy.sign, sympy.floor, sympy.ceiling, sympy.frac, sympy.Heaviside, sympy.exp),
    *(sympy.sin, sympy.cos, sympy.atan, sympy.sinh, sympy.cosh, sympy.tanh, sympy.asinh, sympy.erf),
    *(sympy.erfc, sympy.Max, sympy.Min, sympy.Indexed, sympy.core.function.AppliedUndef, Minimum),
)


def where_finite(expr: Basic) -> Basic:
    """A condition on the parameters, variables and nouns in it. Variables and parameters are finite."""
    if expr.is_number:
        return S.false if is_not_real(expr) else S.true
    if not expr.args or expr.is_symbol or isinstance(expr, (Coordinate, Draw, Indicator)):
        return S.true
    if isinstance(expr, Piecewise):
        return where_finite(protect(expr))
    if isinstance(expr, Branching):
        return _in_every_branch(expr)
    if isinstance(expr, Statistic):
        failures = Indicator.assemble(Not(And(*map(where_finite, expr.bodies))))
        return S.true if failures is S.Zero else Eq(Total.make(*expr.args[:2], failures), 0, evaluate=False)
    if isinstance(expr, Noun):
        is_bounded = isinstance(expr, Probability) and not expr.given
        return S.true if is_bounded else Lt(Abs(expr, evaluate=False), S.Infinity, evaluate=False)
    guards, rest = sift(Mul.make_args(expr), lambda factor: isinstance(factor, Indicator), binary=True)
    if guards:
        return Or(*(Not(guard.args[0]) for guard in guards), where_finite(Mul(*rest)))
    return And(_domain(expr), *(where_finite(arg) for arg in expr.args if isinstance(arg, Expr)))


def _in_every_branch(expr: Branching) -> Basic:
    held = S.false
    for option, event in reversed(list(zip(expr.options, expr.events(), strict=True))):
        own = where_finite(option)
        held = own if event is S.true or own == held else Or(And(event, own), And(Not(event), held))
    return held


def _domain(expr: Expr) -> Basic:
    """What the outermost operation needs of its arguments."""
    if isinstance(expr, _TOTAL):
        return S.true
    if expr.is_Pow:
        base, exponent = expr.args
        real = S.true if exponent.is_integer else Ge(base, 0)
        if not exponent.is_Rational and not exponent.is_integer:
            real = Or(real, Contains(exponent, S.Integers))
        return And(real, S.true if exponent.is_nonnegative else Or(_nonzero(base), Ge(exponent, 0)))
    if isinstance(expr, (sympy.log, Surprisal)):
        return And(expr.args[0] > 0, expr.args[0] <= 1 if isinstance(expr, Surprisal) else S.true)
    if isinstance(expr, sympy.Mod):
        return _nonzero(expr.args[1])
    return Lt(Abs(expr, evaluate=False), S.Infinity, evaluate=False)


def _nonzero(expr: Expr) -> Basic:
    return Ne(expr.args[0] if isinstance(expr, Abs) else expr, 0)
