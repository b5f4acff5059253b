"""Sums, products and powers, with the brackets that their parts need as they are written.

SymPy brackets a part by what it is. Here X may be written as -1, and 3/10 as 0.3.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sympy import Add, Basic, Expr, Integer, Integral, Mul, Pow, Product, S, Sum, default_sort_key

from exactlearn.model.node import Node
from exactlearn.model.printing import abridged
from exactlearn.model.scope import sources

from .numerals import ATOM, POWER, PRODUCT, SUM, Printed, is_long

if TYPE_CHECKING:
    from .formula_printer import FormulaPrinter

OPEN_ENDED = PRODUCT - 1  # a sum sign or the like, which would swallow a factor after it
_OVER_A_RANGE = (Sum, Product, Integral)
_MOST_SORTED = 1500  # sorting more terms than this costs more than it is worth
_INDICATOR = re.compile(r"\\mathbf\{1\}(?!_)")
_NUMERAL = re.compile(r"[\d.]+|\\frac\{\d+\}\{\d+\}")


def is_negative(term: Basic) -> bool:
    if term.is_Mul or term.is_MatMul:
        return is_negative(term.args[0])
    return bool(term.is_Rational and term.p < 0)


def _in_reading_order(total: Add) -> Sequence[Expr]:
    """Y - c, 1 - p and Var(Y) + (E[Y] - c)^2: plain terms early, and no leading minus if it can be helped."""
    if len(total.args) > _MOST_SORTED:
        return total.args
    if total.has(Node):
        return sorted(total.args, key=lambda t: (is_negative(t), t.is_Number, t.is_Pow, default_sort_key(t)))
    terms = total.as_ordered_terms()
    return terms[::-1] if is_negative(terms[0]) and not is_negative(terms[-1]) else terms


def write_sum(printer: FormulaPrinter, total: Add) -> Printed:
    return added(printer, _in_reading_order(total))


def added(printer: FormulaPrinter, terms: Sequence[Expr]) -> Printed:
    def signed(term: Expr) -> str:
        written = printer.write(term)
        if is_negative(term) and term not in printer.values:
            return written.text
        return printer.bracketed(written, SUM - 1 if term is terms[0] else SUM)

    return Printed(_joined(printer.pen.each(terms, signed, printer.longest_sum)), SUM)


def inside_bars(expr: Expr) -> Expr:
    """X - p rather than p - X, which is the same between bars and which SymPy may have preferred."""
    random = [term for term in Add.make_args(expr) if sources(term)] if expr.is_Add else []
    return -expr if random and all(map(is_negative, random)) else expr


def _joined(terms: Sequence[str]) -> str:
    return terms[0] + "".join(f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in terms[1:])


def multiplied(printer: FormulaPrinter, factors: Sequence[Printed]) -> Printed:
    """The factors side by side: 0.25(0.75), 0.3|1 - 0.3|, 2p."""
    if len(factors) == 1:
        return factors[0]
    pen, text, previous = printer.pen, "", ""
    for position, factor in enumerate(factors, start=1):
        is_free = position == len(factors) and factors[-2].level != OPEN_ENDED
        piece = printer.bracketed(factor, SUM if is_free else OPEN_ENDED)
        fraction = piece == factor.text and factor.level == PRODUCT and "/" in piece
        if fraction or (previous and _NUMERAL.fullmatch(piece)):
            piece = pen.round(piece)
        text += (_times(pen.is_latex, previous, piece) if previous else "") + piece
        previous = piece
    return Printed(text, OPEN_ENDED if is_free and factors[-1].level == OPEN_ENDED else PRODUCT)


def _times(is_latex: bool, before: str, after: str) -> str:
    numeral = _NUMERAL.fullmatch(before)
    if is_latex:
        if after[0].isdigit() or after.startswith((r"\frac", r"\text")) or _INDICATOR.match(after):
            return r" \cdot "
        return "" if numeral or after[0] == "(" else " "
    if after[0] in "(|":
        return "" if numeral or (before[0] == "(" and before[-1] == ")") else "*"
    return "" if numeral and re.fullmatch(r"[A-Za-z](\^\d+)?", after) else "*"


def _with_one_root(coefficient: Expr, factors: Sequence[Expr]) -> tuple[Expr, Sequence[Expr]]:
    """1/sqrt(2 pi), which SymPy keeps as sqrt(2)/(2 sqrt(pi))."""
    roots = [factor for factor in factors if factor.is_Pow and factor.exp in (S.Half, -S.Half)]
    whole = next((root for root in roots if root.base.is_Integer), None)
    of_pi = next((root for root in roots if root.base is S.Pi), None)
    if whole is None or of_pi is None or whole.exp.is_negative:
        return coefficient, factors
    if of_pi.exp.is_negative and coefficient.q % whole.base.p:
        return coefficient, factors
    joined = Pow(whole.base * S.Pi, of_pi.exp, evaluate=False)
    others = [factor for factor in factors if factor not in (whole, of_pi)]
    return coefficient * (whole.base if of_pi.exp.is_negative else 1), [joined, *others]


def _place_in_product(factor: Expr) -> tuple[object, ...]:
    return isinstance(factor, _OVER_A_RANGE), factor.as_base_exp()[0].is_Add, default_sort_key(factor)


def write_product(printer: FormulaPrinter, product: Mul | Pow) -> Printed:
    coefficient, rest = _with_one_root(*product.as_coeff_mul())
    if len(rest) <= _MOST_SORTED:
        rest = sorted(rest, key=_place_in_product)
    above, below = [], []
    size = abs(coefficient)
    if is_long(size) or printer.numerals.suits_decimals(size.q):
        above += [printer.numerals.number(size)] if size != 1 else []
    else:
        above += [printer.write(Integer(size.p))] if size.p != 1 else []
        below += [printer.write(Integer(size.q))] if size.q != 1 else []
    first, hidden, last = abridged(rest, printer.longest_sum)
    for factor in (*first, *last):
        if factor.is_Pow and is_negative(factor.exp) and factor not in printer.values:
            below.append(_raised(printer, factor.base, -factor.exp))
        else:
            above.append(printer.write(factor))
    above += [Printed(printer.pen.gap(hidden))] if hidden else []
    # As in (1/n) sum, a sum sign stays out of a fraction that has no other.
    is_mean = printer.pen.is_latex and below and not hidden and rest and isinstance(rest[-1], _OVER_A_RANGE)
    after = [above.pop()] if is_mean and not any(factor.has(*_OVER_A_RANGE) for factor in rest[:-1]) else []
    written = multiplied(printer, above or [Printed("1")])
    if below:
        written = multiplied(printer, [_divided(printer, written, multiplied(printer, below)), *after])
    return Printed("-" + printer.bracketed(written, SUM), SUM) if coefficient.p < 0 else written


def _divided(printer: FormulaPrinter, top: Printed, bottom: Printed) -> Printed:
    stacked = rf"\frac{{{top.text}}}{{{bottom.text}}}"
    if printer.pen.is_latex and printer.fits_unbroken(stacked):
        return Printed(stacked, PRODUCT)
    numerator = printer.bracketed(top, PRODUCT if "/" in top.text else OPEN_ENDED)
    return Printed(f"{numerator}/{printer.bracketed(bottom, PRODUCT)}", PRODUCT)


def write_power(printer: FormulaPrinter, power: Pow) -> Printed:
    if is_negative(power.exp):
        return write_product(printer, power)
    return _raised(printer, power.base, power.exp)


def _raised(printer: FormulaPrinter, base: Expr, exponent: Expr) -> Printed:
    pen, written = printer.pen, printer.write(base)
    if exponent is S.One:
        return written
    if exponent is S.Half:
        root = pen.either(f"sqrt({written.text})", rf"\sqrt{{{written.text}}}")
        if printer.fits_unbroken(root):
            return Printed(root, POWER if pen.is_latex else ATOM)
    filled_in = base in printer.values and _NUMERAL.fullmatch(written.text)
    low, high = printer.bracketed(written, ATOM if filled_in else POWER), printer.write(exponent)
    if not pen.is_latex:
        return Printed(f"{low}^{printer.bracketed(high, POWER)}", POWER)
    if not printer.fits_unbroken(high.text):
        return Printed(pen.operator("pow") + pen.round(f"{written.text}, {high.text}"))
    return Printed(f"{as_base(printer, low)}^{{{high.text}}}", POWER)


def as_base(printer: FormulaPrinter, text: str) -> str:
    """In brackets, if LaTeX might otherwise meet two superscripts."""
    is_closed = text.endswith((")", "]", "|", r"\}", r"\rangle", "{bmatrix}", "|_{F}"))
    is_raised = printer.pen.is_latex and ("^" in text or "'" in text) and not is_closed
    return printer.pen.round(text) if is_raised else text
