"""Decimal digits of exact numbers, however long they are."""

import sys
from collections.abc import Callable

from flint import arb, fmpq, fmpz
from sympy import Basic, Expr, Rational

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import check_bits

from .balls import ball, floor_below, precision
from .polynomials import is_zero, normal_form
from .rationals import from_fmpq, to_fmpq

_EXTRA_BITS = (64, 512, 4_096, 32_768)
_HALF = fmpq(1, 2)
_SPARE_DIGITS = 2


def integer_text(value: int) -> str:
    """The digits of an integer, free of Python's limit on their number."""
    return str(fmpz(value))


def terminating_places(value: Rational) -> int | None:
    """The decimal places that write `value` exactly, or None if its decimal never ends."""
    twos = (value.q & -value.q).bit_length() - 1
    odd = value.q >> twos
    fives = (odd.bit_length() - 1) * 1_000_000 // 2_321_929  # just under the logarithm to base 5
    power = fmpz(5) ** fives
    while power < odd:
        power, fives = 5 * power, fives + 1
    return max(twos, fives) if power == odd else None


def decimal_text(value: Rational, places: int) -> str:
    """`value` rounded to `places` decimal places, halves away from zero."""
    rounded = (abs(to_fmpq(value)) * fmpz(10) ** places + _HALF).floor()
    digits = str(rounded).zfill(places + 1)
    text = f"{digits[:-places]}.{digits[-places:]}" if places else digits
    return f"-{text}" if value.p < 0 and rounded else text


def leading_digits(expr: Expr, significant: int = 12) -> tuple[str, int]:
    """The correctly rounded mantissa and the power of ten: ("-3.14", 2) for -100*pi; ("0", 0) for zero."""
    expr = normal_form(expr)
    if is_zero(expr):
        return "0", 0
    if expr.is_Rational:
        size = abs(to_fmpq(expr))
        found = _mantissa(ball(expr, 64), significant, lambda k: (size * fmpq(10) ** k + _HALF).floor())
        if found is not None:
            return found
    for extra in _EXTRA_BITS:
        found = _ball_mantissa(expr, significant, 4 * significant + extra)
        if found is not None:
            return found
    raise NoClosedForm(
        "The leading digits of a constant could not be certified: it may be zero, undefined, or exactly "
        "halfway between two roundings. Use its exact form, or ask for one more digit."
    )


def allow_printing(expr: object) -> None:
    """Raise Python's limit on the digits of a printed integer just enough for the rationals in `expr`."""
    limit = sys.get_int_max_str_digits()
    if limit and isinstance(expr, Basic):
        bits = max((max(r.p.bit_length(), r.q.bit_length()) for r in expr.atoms(Rational)), default=0)
        digits = bits * 30_103 // 100_000 + 1
        if digits > limit:
            sys.set_int_max_str_digits(digits)


def _ball_mantissa(expr: Expr, significant: int, bits: int) -> tuple[str, int] | None:
    value = ball(expr, bits)
    with precision(bits):
        return _mantissa(
            value, significant, lambda k: (abs(value) * arb(10) ** k + _HALF).floor().unique_fmpz()
        )


def _mantissa(value: arb, significant: int, rounded: Callable[[int], fmpz | None]) -> tuple[str, int] | None:
    """`rounded(k)` is the integer nearest to |value| * 10**k, or None if that is uncertain."""
    if not (value > 0 or value < 0):
        return None
    with precision(64 + value.mid().man_exp()[1].bit_length()):
        power = floor_below(value.abs_lower().log() / arb(10).log())
    # The estimate is never too high, so the first power that leaves few enough digits is right.
    while (whole := rounded(significant - 1 - power)) is not None:
        digits = str(whole)
        if len(digits) <= significant:
            return ("-" if value < 0 else "") + f"{digits[0]}.{digits[1:]}".rstrip("."), power
        power += 1
    return None


def bits_for(digits: int) -> int:
    """The relative accuracy that `decimal_bounds` needs."""
    return (digits + _SPARE_DIGITS) * 3_322 // 1_000 + 3


def decimal_bounds(value: arb, digits: int) -> tuple[Rational, Rational] | None:
    """None if the ball is too wide. The margins are so generous that bounds with more digits lie inside."""
    if not value.is_finite() or value.contains(0) or value.rel_accuracy_bits() < bits_for(digits):
        return None
    mantissa, exponent = value.mid().man_exp()
    size = int(exponent) + mantissa.bit_length()
    check_bits(abs(size), "a bound on a number so far from 1")
    places = digits + _SPARE_DIGITS + 2 - size * 30_103 // 100_000
    with precision(bits_for(digits) + 64):
        scaled = value * arb(10) ** places
        margin = abs(scaled) / (4 * fmpz(10) ** digits)
        low, high = floor_below(scaled - margin), -floor_below(-scaled - margin)
    unit = fmpq(10) ** -places
    return from_fmpq(low * unit), from_fmpq(high * unit)
