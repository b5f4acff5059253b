"""A real function of one variable, extended to complex balls for certified quadrature.

A finite result on a ball that is not real proves that the function is analytic there. On a real ball it
proves that the function is real and bounded there.
"""

from collections.abc import Callable
from functools import reduce
from operator import add, mul

import sympy
from flint import acb, ctx
from sympy import Add, Expr, Mul, Piecewise, Pow, gamma

from exactlearn.errors import NoClosedForm

from .balls import ball, open_options, side_of
from .functions import row_of
from .special import NOWHERE

ComplexFunction = Callable[[acb], acb]


def extension(expr: Expr, x: Expr) -> ComplexFunction:
    """The expression as a function of `x`, with its constants worked out at the precision in force.

    It must have passed through `functions.by_definitions`.
    """
    if expr == x:
        return lambda z: z
    if not expr.has(x):
        constant = acb(ball(expr, ctx.prec))
        return lambda _: constant
    kind = type(expr)
    if kind is Piecewise:
        return _cases(expr, x)
    if kind is Pow:
        return _power(expr, x)
    if kind is Mul and expr.args[0].is_Rational:  # dividing last keeps whole numbers exact
        weight, rest = expr.as_coeff_Mul()
        scaled, top, bottom = extension(rest, x), weight.p, weight.q
        return lambda z: scaled(z) * top / bottom
    parts = [extension(arg, x) for arg in expr.args]
    if kind in (Add, Mul):
        operator = add if kind is Add else mul
        return lambda z: reduce(operator, [part(z) for part in parts])
    if (outer := row_of(expr).analytic) is None:
        raise NoClosedForm(f"it holds {kind.__name__}, for which no certified method is known here")
    if any(arg.has(x) for arg in expr.args[:-1]):
        raise NoClosedForm(f"only the last argument of {kind.__name__} may vary for a certified method")
    fixed, last = [part(NOWHERE) for part in parts[:-1]], parts[-1]
    return lambda z: outer(*fixed, inner) if (inner := last(z)).is_finite() else NOWHERE


def _power(expr: Expr, x: Expr) -> ComplexFunction:
    if isinstance(expr.base, gamma) and expr.exp == -1:
        argument = extension(expr.base.args[0], x)
        return lambda z: argument(z).rgamma()
    base, exponent = extension(expr.base, x), extension(expr.exp, x)
    is_root = bool(expr.exp.is_Rational and expr.exp > 0)

    def power(z: acb) -> acb:
        value, order = base(z), exponent(z)
        if not value.is_finite():
            return NOWHERE
        if value.real > 0 or (order.is_exact() and order.imag.is_zero() and order.real.is_integer()):
            return value**order
        return value if is_root and value.is_zero() and z.imag.is_zero() else NOWHERE

    return power


def _cases(table: Expr, x: Expr) -> ComplexFunction:
    formulas = {option: extension(option, x) for option, _ in table.args}
    gaps = [part.lhs - part.rhs for part in table.atoms(sympy.Rel)]
    switches = {gap: extension(gap.as_content_primitive()[1], x) for gap in gaps}

    def cases(z: acb) -> acb:
        signs = {gap: side_of(value) if (value := f(z)).is_finite() else None for gap, f in switches.items()}
        options = open_options(table, signs.get)
        if not options or (len(options) > 1 and not z.imag.is_zero()):
            return NOWHERE
        return reduce(acb.union, [formulas[option](z) for option in options])

    return cases
