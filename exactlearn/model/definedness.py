"""Where an expression has a value, and where that value is finite."""

from __future__ import annotations

import sympy
from sympy import Abs, And, Basic, Eq, Lt, Not, Or, Piecewise, S
from sympy.logic.boolalg import Boolean

from exactlearn.decide.domains import necessary

from .branching import Branching, Indicator, Minimum, Select, Surprisal
from .extended_reals import is_not_real, is_undefined
from .named import Defined
from .node import Noun
from .queries import Probability
from .reading import protect
from .scope import Coordinate, indices_of
from .statistics import Draw, Statistic, Total

# Finite wherever their arguments are.
_TOTAL = (sympy.Indexed, sympy.core.function.AppliedUndef, Minimum, Indicator, Boolean, sympy.Tuple)


def where_finite(expr: Basic) -> Basic:
    """A condition on the parameters, variables and nouns in it. Variables and parameters are finite."""
    return _where(expr, is_finite=True)


def where_defined(expr: Basic) -> Basic:
    """A condition without which the number or event has no value, not even an infinite one."""
    return _where(expr, is_finite=False)


def _where(expr: Basic, is_finite: bool) -> Basic:
    if isinstance(expr, Piecewise):
        expr = protect(expr)
    if not expr.is_Rational and expr.is_number and not indices_of(expr):
        return S.false if (is_not_real if is_finite else is_undefined)(expr) else S.true
    if not expr.args or expr.is_symbol or isinstance(expr, (Coordinate, Draw, sympy.Set)):
        return S.true
    if isinstance(expr, Branching):
        return _in_every_branch(expr, is_finite)
    if isinstance(expr, Statistic):
        failures = Indicator.assemble(Not(And(*(_where(body, is_finite) for body in expr.bodies))))
        return S.true if failures is S.Zero else Eq(Total.make(*expr.args[:2], failures), 0, evaluate=False)
    if isinstance(expr, Defined) and not is_finite:
        return where_defined(expr.definition)
    if isinstance(expr, Noun) or indices_of(expr):
        is_bounded = isinstance(expr, Probability) and not expr.given
        return _is_finite(expr) if is_finite and not is_bounded else S.true
    parts = [_where(arg, is_finite and not isinstance(expr, Boolean)) for arg in expr.args]
    return Or(And(_domain(expr, is_finite), *parts), *_absorbing(expr, parts))


def _absorbing(expr: Basic, parts: list[Basic]) -> list[Basic]:
    """The events on which one part settles the whole, whether or not the others have values."""
    if all(part is S.true for part in parts):
        return []
    pairs = list(zip(expr.args, parts, strict=True))
    if expr.is_Mul:
        return [And(held, Not(arg.args[0])) for arg, held in pairs if isinstance(arg, Indicator)]
    if isinstance(expr, (And, Or)):
        return [And(held, Not(arg) if isinstance(expr, And) else arg) for arg, held in pairs]
    return []


def _in_every_branch(expr: Branching, is_finite: bool) -> Basic:
    held = S.true if isinstance(expr, Select) else S.false  # a key that is missing is a fault of the model
    for option, event in reversed(list(zip(expr.options, expr.events(), strict=True))):
        own = _where(option, is_finite)
        held = own if event is S.true or own == held else Or(And(event, own), And(Not(event), held))
        held = And(where_defined(event), held)
    return held


def _domain(expr: Basic, is_finite: bool) -> Basic:
    """What the outermost operation needs of its arguments."""
    if isinstance(expr, _TOTAL):
        return S.true
    if isinstance(expr, Surprisal):
        return And(_domain(sympy.log(*expr.args, evaluate=False), is_finite), expr.args[0] <= 1)
    if expr.is_Pow and isinstance(expr.base, (sympy.gamma, sympy.factorial)) and not is_finite:
        return S.true  # its reciprocal is 0 at a pole
    if (needs := necessary(expr, is_finite)) is not None:
        return needs
    return _is_finite(expr) if is_finite else S.true


def _is_finite(expr: Basic) -> Basic:
    return Lt(Abs(expr, evaluate=False), S.Infinity, evaluate=False)
