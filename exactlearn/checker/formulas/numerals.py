"""The exact values of numerals, and the digits to which they are written."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq, fmpz
from sympy import Rational

from exactlearn.errors import TooLarge
from exactlearn.numbers.rationals import from_fmpq
from exactlearn.numbers.reading import MAX_EXPONENT

from . import tree as nodes
from .readings import Reading, chosen
from .tree import Degrees, InRound, Juxtaposition, Multiplication, Negative, Numeral, Power, Tree, is_integer

_TEN = fmpq(10)
_JUST_UNDER = Rational(10**9 - 1, 10**9)


class WrittenNumber(NamedTuple):
    value: Rational
    unit: Rational  # of the last digit written
    digits: int  # significant ones
    is_integer: bool


def read_numeral(text: str, shift: int = 0) -> WrittenNumber:
    """The numeral times 10**shift."""
    mantissa, _, exponent = text.partition("e")
    whole, _, places = mantissa.partition(".")
    unit, written_unit = _unit(shift + (_exponent(exponent) if exponent else 0) - len(places))
    digits = whole + places
    value = from_fmpq(fmpz(digits) * unit)
    return WrittenNumber(value, written_unit, len(digits.lstrip("0")), not shift and text.isdigit())


@lru_cache(maxsize=16)
def _unit(exponent: int) -> tuple[fmpq, Rational]:
    """A power of ten for FLINT and for SymPy. A document uses only a few."""
    unit = _TEN**exponent
    return unit, from_fmpq(unit)


def _exponent(text: str) -> int:
    if len(text) > 10 or abs(int(text)) > MAX_EXPONENT:
        raise TooLarge(f"a power of ten is beyond ±{MAX_EXPONENT:,}")
    return int(text)


def read_repeating(text: str, period: str) -> Rational:
    head = read_numeral(text)
    return head.value + head.unit * from_fmpq(fmpz(period) / (_TEN ** len(period) - 1))


def _bare(tree: Tree, reading: Reading) -> tuple[int, Tree]:
    """The sign, and what is left without it, its brackets and its unit."""
    sign = 1
    while isinstance(tree := chosen(tree, reading), (Negative, InRound, nodes.WithUnit, Degrees)):
        sign, tree = -sign if isinstance(tree, Negative) else sign, tree.operand
    return sign, tree


def _power_of_ten(tree: Tree, reading: Reading) -> int | None:
    if not isinstance(tree, Power) or tree.base != Numeral("10"):
        return None
    sign, exponent = _bare(tree.exponent, reading)
    return sign * int(exponent.text) if is_integer(exponent) and len(exponent.text) < 6 else None


def written_number(tree: Tree, reading: Reading) -> WrittenNumber | None:
    """The number, if the side is only a signed numeral, a percentage or a mantissa times a power of ten."""
    sign, tree = _bare(tree, reading)
    shift: int | None = None
    if isinstance(tree, nodes.Percent):
        shift, tree = -2, tree.operand
    elif isinstance(tree, (Multiplication, Juxtaposition)) and len(tree.items) == 2:
        tree, scale = tree.items
        if (shift := _power_of_ten(scale, reading)) is None:
            return None
    inner_sign, tree = _bare(tree, reading)
    if not isinstance(tree, Numeral):
        return None
    try:
        value, unit, digits, whole = read_numeral(tree.text, shift or 0)
    except TooLarge:
        return None
    return WrittenNumber(value if sign == inner_sign else -value, unit, digits, whole and shift is None)


class WrittenDecimal(NamedTuple):
    """A decimal in a formula that may itself have been rounded."""

    value: Rational
    unit: Rational

    def extremes(self) -> tuple[Rational, Rational]:
        """The least and greatest that round, or are cut off, to it."""
        return self.value - self.unit / 2, self.value + self.unit * _JUST_UNDER


Shifts = Mapping[WrittenDecimal, Rational]
