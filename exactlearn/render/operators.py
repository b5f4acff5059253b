"""Sums, products and integrals over a range, and derivatives."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Basic, Derivative, Integral, Product, Subs, Sum
from sympy.core.function import AppliedUndef

from .arithmetic import OPEN_ENDED
from .numerals import POWER, SUM, Printed

if TYPE_CHECKING:
    from .formula_printer import FormulaPrinter

_SIGNS = {Sum: r"\sum", Product: r"\prod", Integral: r"\int"}
_MOST_PRIMES = 3


def write(printer: FormulaPrinter, expr: Basic) -> Printed | None:
    if type(expr) in _SIGNS and {*map(len, expr.limits)} == {3}:
        return _over_range(printer, expr)
    if isinstance(expr, Derivative):
        return _primed(printer, expr) or _derivative(printer, expr)
    if isinstance(expr, Subs):
        return _primed(printer, expr.expr, expr) or _at_point(printer, expr)
    return None


def _over_range(printer: FormulaPrinter, expr: Sum | Product | Integral) -> Printed:
    ranges = [tuple(map(printer, limit)) for limit in expr.limits]
    if not printer.pen.is_latex:
        listed = ", ".join(f"{index}={low}..{high}" for index, low, high in ranges)
        return Printed(f"{type(expr).__name__.lower()}({printer(expr.function)}, {listed})")
    text = printer.parenthesize(expr.function, SUM)
    for index, low, high in ranges:
        if isinstance(expr, Integral):
            text = rf"\int_{{{low}}}^{{{high}}} {text}\, d{index}"
        else:
            text = f"{_SIGNS[type(expr)]}_{{{index}={low}}}^{{{high}}} {text}"
    return Printed(text, OPEN_ENDED)


def _primed(printer: FormulaPrinter, derivative: Basic, at: Subs | None = None) -> Printed | None:
    """f'(x), for an unknown function that is differentiated in its only argument."""
    if not (isinstance(derivative, Derivative) and isinstance(function := derivative.expr, AppliedUndef)):
        return None
    (variable, count), *others = derivative.variable_count
    if others or function.args != (variable,) or (at is not None and at.variables != (variable,)):
        return None
    if not (count.is_Integer and count <= _MOST_PRIMES and function.name.isalnum()):
        return None
    point = printer(variable if at is None else at.point[0])
    return Printed(printer.pen.name(function.name) + "'" * count + printer.pen.round(point))


def _derivative(printer: FormulaPrinter, derivative: Derivative) -> Printed:
    pen, body = printer.pen, printer.write(derivative.expr)
    is_tight = pen.is_latex and (body.level > POWER or isinstance(derivative.expr, (Sum, Integral)))
    text = body.text if is_tight else pen.round(body.text)
    for variable, count in derivative.variable_count:
        name, order = (
            printer(variable),
            pen.either(printer.parenthesize(count, POWER), f"{{{printer(count)}}}"),
        )
        power = "" if count == 1 else f"^{order}"
        text = (
            pen.either(f"d{power}/d{name}{power} ", rf"\frac{{\partial{power}}}{{\partial {name}{power}}} ")
            + text
        )
    return Printed(text, OPEN_ENDED if pen.is_latex else SUM)


def _at_point(printer: FormulaPrinter, subs: Subs) -> Printed:
    pairs = zip(subs.variables, subs.point, strict=True)
    body, point = printer(subs.expr), ", ".join(f"{printer(old)} = {printer(new)}" for old, new in pairs)
    if printer.pen.is_latex:
        return Printed(rf"\left[{body}\right]_{{{point}}}")
    return Printed(f"({body} at {point})")
