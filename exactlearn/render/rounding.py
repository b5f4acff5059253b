"""Every rounded number that is shown: with certified digits, and halves away from zero."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from flint import fmpq
from sympy import Basic, Expr, Lambda, Rational

from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.model.node import Node
from exactlearn.model.printing import Pen
from exactlearn.numbers.balls import ball
from exactlearn.numbers.digits import (
    bits_for,
    decimal_bounds,
    decimal_text,
    integer_text,
    leading_digits,
    terminating_places,
)
from exactlearn.numbers.rationals import to_fmpq

USUAL_DIGITS = 6
_SPARE_DIGITS = (4, 20, 100)
_LONGEST_WHOLE = 12  # digits of an exact number that is filled out with zeros


class Figures(NamedTuple):
    """The significant digits of a number."""

    mantissa: str  # such as -3.140
    power: int  # of ten
    is_exact: bool

    def text(self, exponent: str = "e%s", smallest: int = -4, dots: str = "", trim: bool = False) -> str:
        """A plain decimal from 10**smallest up, or else with the `exponent`. `trim` drops its last zeros."""
        sign, digits = "-" * self.mantissa.startswith("-"), self.mantissa.lstrip("-").replace(".", "")
        # Zeros that only fill a rounded number out to its point would pass for digits.
        places = max(len(digits) - bool(dots), _LONGEST_WHOLE * self.is_exact)
        shift = self.power if smallest <= self.power < places else 0
        digits, point = ("0" * -shift + digits).ljust(shift + 1, "0"), max(shift, 0) + 1
        text = f"{sign}{digits[:point]}.{digits[point:]}{dots}"
        text = (text.rstrip("0") if trim else text).removesuffix("." * (not dots))
        return text if shift == self.power else text + exponent % integer_text(self.power)


def times_ten(pen: Pen) -> str:
    return pen.either(" * 10^%s", r" \times 10^{%s}")


def is_constant(value: Basic) -> bool:
    """SymPy takes a function with no parameters for a number."""
    return isinstance(value, Expr) and not isinstance(value, Lambda) and bool(value.is_number)


def of_fraction(value: Rational, digits: int, cut_off: bool = False) -> Figures:
    """Rounded; or `cut_off`, so that dots after them tell the truth."""
    if not value.p:
        return Figures("0", 0, True)
    power = (value.p.bit_length() - value.q.bit_length()) * 30_103 // 100_000 - 2  # never too high
    scaled, offset = abs(to_fmpq(value)) * fmpq(10) ** (digits - 1 - power), fmpq(0 if cut_off else 1, 2)
    while len(whole := str((scaled + offset).floor())) > digits:
        power, scaled = power + 1, scaled / 10
    return Figures(f"{'-' * (value.p < 0)}{whole[0]}.{whole[1:]}", power, scaled.q == 1)


def between(low: Rational, high: Rational, digits: int) -> Figures | None:
    """Rounding is monotone, so where two bounds round alike, so does all that lies between them."""
    lower, upper = (of_fraction(end, digits)._replace(is_exact=False) for end in (low, high))
    return lower if lower == upper else None


def significant(constant: Expr, digits: int) -> Figures:
    if constant.is_Rational:
        return of_fraction(constant, digits)
    with suppress(NoClosedForm, TooLarge):  # one ball usually settles it, before any algebra
        bounds = decimal_bounds(ball(constant, bits_for(digits) + 96), digits + 10)
        if bounds and (figures := between(*bounds, digits)):
            return figures
    return Figures(*leading_digits(constant, digits), False)


def from_bounds(quantity: Basic, digits: int) -> Figures:
    """For a noun, integral or series that has no closed form."""
    return next(filter(None, (between(*bounds, digits) for bounds in _narrowing(quantity, digits))))


def exact_decimal(value: Basic, most_places: int) -> str | None:
    """The decimal of a fraction, if it ends within so many places."""
    places = terminating_places(value) if value.is_Rational else None
    return None if places is None or places > most_places else decimal_text(value, places)


def rounded(quantity: Basic, pen: Pen, digits: int | None, places: int | None) -> tuple[str, str]:
    """The relation (= or ≈) and the decimal, to the places or else the digits that the user asked for."""
    if places is not None:
        bounds = [(quantity, quantity)] if quantity.is_Rational else _narrowing(quantity, places)
        ends = ([decimal_text(end, places) for end in pair] for pair in bounds)
        text = next(low for low, high in ends if low == high)
        return "≈" if exact_decimal(quantity, places) is None else "=", text
    figures = (from_bounds if quantity.has(Node) else significant)(quantity, digits or USUAL_DIGITS)
    return "=" if figures.is_exact else "≈", figures.text(times_ten(pen), trim=figures.is_exact)


def _narrowing(quantity: Basic, digits: int) -> Iterator[tuple[Rational, Rational]]:
    """Ever closer bounds, and then a refusal."""
    from exactlearn.engine import enclose

    before_point = 0
    for spare in _SPARE_DIGITS:
        low, high = enclose(quantity, before_point + digits + spare)
        yield low, high
        before_point = max(of_fraction(high, 1).power, 0)
    raise NoClosedForm("the value may lie exactly halfway between two roundings: ask for one more digit")
