"""The likely cause of a wrong step."""

from collections.abc import Callable, Iterator
from math import isqrt

from sympy import Expr, Integer, Rational, sqrt

from .rounding import sign


def _is_square(number: Rational) -> bool:
    return isqrt(number.p * number.q) ** 2 == number.p * number.q


def _candidates(right: Expr, about_spread: bool) -> Iterator[tuple[Expr, str]]:
    yield -right, "a sign is wrong"
    if sign(right) > 0 and sign(1 - right) > 0:
        yield 1 - right, "this is the complement, 1 minus the right value"
    for scale in (10**power for power in range(1, 7)):
        for factor in (Integer(scale), Rational(1, scale)):
            yield right * factor, f"it is out by a power of ten ({scale:,} times)"
    if sign(right) > 0:
        root, square = "a square root too many", "a square root is missing"
        if about_spread:
            root, square = (
                "the standard deviation stands for the variance",
                "the variance stands for the standard deviation",
            )
        yield (
            sqrt(right, evaluate=not right.is_Rational or _is_square(right)),
            root,
        )  # SymPy would factorise it
        yield right**2, square
    if sign(right):
        yield 1 / right, "the fraction is upside down"
    yield 2 * right, "a factor of 2 too many"
    yield right / 2, "a factor of 2 is missing"


def likely_slip(right: Expr, fits: Callable[[Expr], bool], about_spread: bool) -> str:
    """`fits` says whether a value would have made the step hold."""
    too_long = right.is_Rational and (abs(right.p) + right.q).bit_length() > 2_000
    candidates = () if too_long or right.is_infinite else _candidates(right, about_spread)
    return next((slip for value, slip in candidates if fits(value)), "")
