"""Refuses the operations whose exact result would be too long, before SymPy starts on them."""

from collections.abc import Sequence
from typing import Any

from sympy import Add, Basic, Mul, Pow, binomial, catalan, exp, factorial, factorial2, ff, gamma, log, rf

from exactlearn.limits.budget import MOST_BITS, check_bits

_FACTORIALS = (factorial, factorial2, gamma, binomial, rf, ff, catalan)


def _bits_raised(base: Basic) -> int:
    """How many bits each unit of an exponent adds to the numbers that SymPy would work out."""
    if base.is_Rational:
        return max(abs(base.p) - 1, base.q - 1, 0).bit_length()
    if base.is_Pow and base.exp.is_Rational:
        return _bits_raised(base.base) * (abs(base.exp.p) // base.exp.q + 1)
    return sum(map(_bits_raised, base.args)) if isinstance(base, Mul) else 0


def check_growth(operation: Any, args: Sequence[Basic], limit: int = MOST_BITS) -> None:
    """Raises `TooLarge` if the power, factorial or binomial coefficient would have too many bits."""
    if operation is exp:  # SymPy turns exp(c log b) into b**c
        for weight, part in (term.as_coeff_Mul(rational=True) for term in Add.make_args(args[0])):
            if isinstance(part, log):
                check_growth(Pow, [part.args[0], weight], limit)
    is_power = isinstance(operation, type) and issubclass(operation, Pow)
    if not (is_power or operation in _FACTORIALS) or not args[-1].is_Rational:
        return
    size = abs(args[-1].p) // args[-1].q
    if is_power:
        check_bits(size * _bits_raised(args[0]), "a power", limit)
    elif operation is not binomial:
        check_bits(size * size.bit_length(), "a factorial", limit)
    elif args[0].is_Rational:
        top = args[0]
        factors = min(size, abs(top.p - size)) if top.is_Integer and top.p >= 0 else size
        check_bits(factors * (abs(top.p) * top.q // (factors or 1) * 3 + 2).bit_length(), "a binomial", limit)
