"""Reading the numbers and lists that users write, exactly. Text is matched, and never run."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from numbers import Integral, Real
from numbers import Rational as AnyRational
from operator import length_hint
from reprlib import repr as abridged
from typing import Any

from flint import fmpq, fmpz
from sympy import Expr, Float, Integer, Rational, S, Set

from exactlearn.errors import InvalidModel
from exactlearn.limits.budget import check_size, raised

from .rationals import from_fmpq, ratio

MOST_ITEMS = 1_000_000
SHORT_DIGITS = 12
SMALL_FRACTION = 10**6
MAX_EXPONENT = 100_000
_DOUBLE_BITS = 53

_DECIMAL = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_NUMBER = re.compile(rf"(?P<top>[+-]?{_DECIMAL})\s*(?:/\s*(?P<bottom>[+-]?{_DECIMAL})\s*)?(?P<percent>%)?")
_WAYS = 'Write a number such as 2, "0.3", "1/3", "25%" or "1e-3", or pass a SymPy expression.'


def is_list(value: Any) -> bool:
    """Whether it yields items. Text does not count, nor does an array of no dimensions."""
    if isinstance(value, Set):
        return bool(value.is_iterable)
    return (
        isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0
    )


def read_list(values: Any, what: str, most: int = MOST_ITEMS, way_out: str = "list fewer") -> list[Any]:
    """The items of any iterable, of which `what` is the plural name. `most` rises with the budget."""
    if not is_list(values):
        raise InvalidModel(f"a list of {what} is needed here, not {abridged(values)}: put them in [...]")
    with suppress(OverflowError, ValueError):  # a length beyond a machine word, or an infinite Range
        check_size(length_hint(values), most, what, way_out)
    items = list(islice(values, raised(most) + 1))
    check_size(len(items), most, f"{what} or more", way_out)
    return items


def read_number(value: object) -> Expr:
    """The exact meaning of a number in a model. A float with no evident meaning is refused."""
    return _read(value, read_float)


def read_table_number(value: object) -> Expr:
    """The exact meaning of a number in a data table, where a long float means its shortest decimal."""
    return _read(value, _read_table_float)


def read_float(value: float | Float) -> Expr:
    """The short decimal, or else the small fraction, that a float stands for."""
    meaning = _evident_meaning(value)
    if meaning is None:
        digits = _shortest_decimal(value)
        raise InvalidModel(
            f"The float {digits} is neither a short decimal nor a small fraction, so its exact meaning is "
            f'unclear. Write the number you mean, such as Rational("{float(value):.{SHORT_DIGITS}g}"), '
            f'or Rational("{digits}") to keep every digit.'
        )
    return meaning


def decimal_places(value: object) -> int:
    """How many decimal places the user wrote; 0 for what was not written as a decimal."""
    if isinstance(value, str):
        match = _match(value)
        if match is None or match["bottom"]:
            return 0
        return _places(_parse_decimal(match["top"]), shift=2 if match["percent"] else 0)
    if isinstance(value, Decimal):
        return _places(value)
    if isinstance(value, Expr) and not value.is_Float:
        return max(map(decimal_places, value.atoms(Float)), default=0)
    if isinstance(value, Real | Float) and not isinstance(value, AnyRational):
        decimal = _shortest_decimal(value)
        return _places(decimal) if _is_meant_as_decimal(value, decimal) else 0
    return 0


def _read(value: Any, float_reader: Callable[[Any], Expr]) -> Expr:
    if type(value) is int:
        return Integer(value)
    if isinstance(value, Expr):
        return value if value.is_Rational else _read_expression(value, float_reader)
    if isinstance(value, str):
        return _read_text(value)
    if isinstance(value, bool):
        raise InvalidModel(
            f"{value} is a truth value, not a number. Write {int(value)} for the number; "
            "for a comparison write Eq(a, b), as a == b is answered by Python at once."
        )
    if isinstance(value, Integral | fmpz):
        return Integer(int(value))
    if isinstance(value, AnyRational | fmpq):
        return ratio(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal):
        return _read_decimal(value)
    if isinstance(value, Real):
        return float_reader(value)
    found = "None" if value is None else f"a value of type {type(value).__name__}"
    raise InvalidModel(f"A real number is needed here, but {found} was given. {_WAYS}")


def _read_expression(value: Expr, float_reader: Callable[[Any], Expr]) -> Expr:
    floats = value.atoms(Float)
    if floats:
        value = value.xreplace({number: float_reader(number) for number in floats})
    if value is S.NaN or value is S.ComplexInfinity:
        raise InvalidModel(f"{value} is not a number: it comes from a division by zero or the like. {_WAYS}")
    if value.is_number and value.has(S.ImaginaryUnit) and value.is_extended_real is False:
        raise InvalidModel(f"A real number is needed here, but a complex one was given. {_WAYS}")
    return value


def _match(text: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(text.strip().replace("−", "-"))


def _read_text(text: str) -> Rational:
    match = _match(text)
    shown = repr(text if len(text) <= 40 else text[:40] + "...")
    if match is None:
        raise InvalidModel(f"The text {shown} is not a number. {_WAYS}")
    top, bottom = (_exact(_parse_decimal(part)) for part in (match["top"], match["bottom"] or "1"))
    if not bottom:
        raise InvalidModel(f"The fraction {shown} divides by zero. Give it a denominator other than 0.")
    return from_fmpq(top / bottom / (100 if match["percent"] else 1))


def _parse_decimal(text: str) -> Decimal:
    # Decimal has its own limit on exponents, and would fail in its own words.
    if len(text.lower().partition("e")[2].lstrip("+-0")) > len(str(MAX_EXPONENT)):
        raise _exponent_error()
    return Decimal(text)


def _exponent_error() -> InvalidModel:
    return InvalidModel(
        f"A number has a power of ten beyond ±{MAX_EXPONENT}, too long to hold exactly. "
        "Rescale the problem, or use a symbol."
    )


def _read_decimal(value: Decimal) -> Expr:
    if value.is_nan():
        raise InvalidModel("NaN is not a number. Remove the missing value, or put a number in its place.")
    if value.is_infinite():
        return S.NegativeInfinity if value.is_signed() else S.Infinity
    return from_fmpq(_exact(value))


def _exact(value: Decimal) -> fmpq:
    if abs(value.adjusted()) > MAX_EXPONENT:
        raise _exponent_error()
    negative, digits, exponent = value.as_tuple()
    size = fmpz("".join(map(str, digits))) * fmpq(10) ** int(exponent)
    return -size if negative else size


def _read_table_float(value: float | Float) -> Expr:
    meaning = _evident_meaning(value)
    return _read_decimal(_shortest_decimal(value)) if meaning is None else meaning


def _evident_meaning(value: Any) -> Expr | None:
    decimal = _shortest_decimal(value)
    if _is_meant_as_decimal(value, decimal):
        return _read_decimal(decimal)
    double = float(value)
    if not 0 < abs(double) <= SMALL_FRACTION:
        return None
    # Each search bounds only a denominator, so it runs on whichever of x and 1/x is below 1.
    if abs(double) <= 1:
        fraction = Fraction(double).limit_denominator(SMALL_FRACTION)
    else:
        fraction = 1 / (1 / Fraction(double)).limit_denominator(SMALL_FRACTION)
    return Rational(fraction.numerator, fraction.denominator) if float(fraction) == double else None


def _is_meant_as_decimal(value: Any, decimal: Decimal) -> bool:
    is_long_float = isinstance(value, Float) and value._prec > _DOUBLE_BITS
    return is_long_float or len(decimal.as_tuple().digits) <= SHORT_DIGITS


def _shortest_decimal(value: Any) -> Decimal:
    """The digits that the float prints as, with no trailing zeros."""
    if isinstance(value, float) or (isinstance(value, Float) and _is_double(value)):
        decimal = Decimal(repr(float(value)))
    else:
        decimal = _parse_decimal(str(value))
    if not decimal.is_finite():
        return decimal
    negative, digits, exponent = decimal.as_tuple()
    kept = len(bytes(digits).rstrip(b"\0"))
    return Decimal((negative, digits[:kept], int(exponent) + len(digits) - kept)) if kept else Decimal(0)


def _is_double(value: Float) -> bool:
    return bool(value._prec == _DOUBLE_BITS and Float(float(value)) == value)


def _places(value: Decimal, shift: int = 0) -> int:
    return max(0, shift - int(value.as_tuple().exponent)) if value.is_finite() else 0
