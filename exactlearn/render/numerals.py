"""How exact numbers are written: as decimals, as fractions, or by their leading digits."""

from collections.abc import Sequence
from math import lcm
from typing import NamedTuple

from sympy import Expr, Rational
from sympy.printing.precedence import PRECEDENCE

from exactlearn.errors import ExactLearnError
from exactlearn.model.printing import Pen
from exactlearn.numbers.digits import decimal_text, integer_text, terminating_places

from .rounding import exact_decimal, of_fraction, rounded, significant, times_ten
from .style import Options

SUM, PRODUCT, POWER, ATOM = (PRECEDENCE[kind] for kind in ("Add", "Mul", "Pow", "Atom"))

# The most digits above or below the bar with which a fraction is still written out.
_DIGITS_IN_RESULT, _DIGITS_IN_FORMULA, _DIGITS_IN_COLUMN = 48, 24, 10
_SHORT_PLACES = 3
_RESULT_FIGURES, _WORKING_FIGURES = 12, 6


class Printed(NamedTuple):
    """A formula, and how tightly it holds together: SymPy's precedence. A minus sign makes it a sum."""

    text: str
    level: int = ATOM


def is_long(value: Rational, digits: int = _DIGITS_IN_FORMULA) -> bool:
    return max(abs(value.p), value.q) >= 10**digits


class Numerals:
    """Writes numbers for a user who wrote so many decimal places. With `full`, no digit is left out."""

    def __init__(self, pen: Pen, decimals: int, full: bool, options: Options) -> None:
        self.pen, self.decimals, self.full, self.options = pen, decimals, full, options

    def number(self, value: Rational) -> Printed:
        if is_long(value) and not self.full:
            return self.leading(value, _RESULT_FIGURES)
        return self.decimal(value) if self.suits_decimals(value.q) else self.fraction(value)

    def column(self, values: Sequence[Rational], is_working: bool) -> list[Printed]:
        """Numbers that will be compared or added: all decimals, or all over one denominator."""
        if any(is_long(value, _DIGITS_IN_COLUMN) for value in values):
            return [self.leading(v, _WORKING_FIGURES) if is_working else self.number(v) for v in values]
        common = lcm(*(value.q for value in values))
        if self.suits_decimals(common):
            return [self.decimal(value) for value in values]
        unwieldy = common > 100 * max((value.q for value in values), default=1)
        return [self.fraction(value, None if unwieldy else common) for value in values]

    def suits_decimals(self, denominator: int) -> bool:
        """Whether the decimal is short, or at least no longer than the fraction, as 0.0081 is."""
        if self.options.numbers == "decimals":
            return 10 ** max(_RESULT_FIGURES, self.decimals) % denominator == 0
        if self.options.numbers == "fractions":
            return False
        if not self.decimals or denominator > 10 ** max(_RESULT_FIGURES, self.decimals):
            return False
        places = terminating_places(Rational(1, denominator))
        return places is not None and places <= max(_SHORT_PLACES, self.decimals, len(str(denominator)) - 1)

    def decimal(self, value: Rational) -> Printed:
        return Printed(decimal_text(value, terminating_places(value) or 0), SUM if value.p < 0 else ATOM)

    def fraction(self, value: Rational, denominator: int | None = None) -> Printed:
        if value.q == 1:
            return self.decimal(value)
        denominator = denominator or value.q
        top, bottom = integer_text(abs(value.p) * (denominator // value.q)), integer_text(denominator)
        stacked = self.pen.is_latex and not is_long(value, _DIGITS_IN_RESULT)
        text = rf"\frac{{{top}}}{{{bottom}}}" if stacked else f"{top}/{bottom}"
        return Printed(f"-{text}", SUM) if value.p < 0 else Printed(text, PRODUCT)

    def leading(self, value: Rational, figures: int) -> Printed:
        if value.q == 1 and not is_long(value, _RESULT_FIGURES):
            return self.decimal(value)
        first = of_fraction(value, figures, cut_off=True)
        dots = "" if first.is_exact else self.pen.either("...", r"{\ldots}")
        text = first.text(times_ten(self.pen), dots=dots, trim=first.is_exact)
        return Printed(text, SUM if value.p < 0 else PRODUCT if "^" in text else ATOM)

    def is_cut_short(self, value: Rational) -> bool:
        return is_long(value, _DIGITS_IN_RESULT) and not self.full

    def _is_answered_in_decimals(self, value: Rational) -> bool:
        return (
            self.options.numbers == "decimals"
            and self.suits_decimals(value.q)
            and not self.is_cut_short(value)
        )

    def result(self, value: Rational) -> str:
        """An answer: the exact fraction, or else its leading digits and its size."""
        if self._is_answered_in_decimals(value):
            return self.decimal(value).text
        if not self.is_cut_short(value):
            return self.fraction(value).text
        top, bottom = (len(integer_text(part)) for part in (abs(value.p), value.q))
        size = f"an integer of {top} digits" if value.q == 1 else f"a fraction of {top} digits over {bottom}"
        return self.leading(value, _RESULT_FIGURES).text + self.pen.words(f" ({size})")

    def in_decimals(self, value: Expr) -> tuple[str, str] | None:
        """The relation and the decimal that follow a constant answer, if they add anything to it."""
        if value.is_Integer:
            return None
        digits, places = self.options.digits, self.options.places
        try:
            is_usual = digits is None and places is None
            found = self._usual_decimal(value) if is_usual else rounded(value, self.pen, digits, places)
        except ExactLearnError:  # the exact form stands alone where digits cannot be certified
            return None
        return None if found and found[0] == "=" and self._is_answered_in_decimals(value) else found

    def _usual_decimal(self, value: Expr) -> tuple[str, str] | None:
        if value.is_Rational:
            if self.options.numbers == "fractions" or self.is_cut_short(value):
                return None
            if exact := exact_decimal(value, max(_RESULT_FIGURES, self.decimals)):
                return "=", exact
        figures = _RESULT_FIGURES if value.is_Rational and is_long(value) else _WORKING_FIGURES
        return "≈", significant(value, figures).text(times_ten(self.pen), trim=True)
