"""What a written decimal may stand for, and whether that explains a gap. All of it is exact."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from sympy import Expr, S

from exactlearn import decide
from exactlearn.errors import NoClosedForm

from ..formulas import WrittenNumber
from ..formulas.numerals import Shifts, WrittenDecimal

MOST_ROUNDED_INPUTS = 60


def sign(value: Expr) -> int:
    found = decide.sign(value)
    if found is None:
        raise NoClosedForm("the two sides agree to thousands of digits, but could not be proved equal")
    return found


class Slack(NamedTuple):
    """How far the true value may lie from a written number: from `below` under it to `above` over it."""

    below: Expr = S.Zero
    above: Expr = S.Zero
    open_below: bool = False
    open_above: bool = False

    def mirrored(self) -> Slack:
        return Slack(self.above, self.below, self.open_above, self.open_below)

    def reaches(self, low: Expr, high: Expr) -> bool:
        """Whether some gap (true less written) from low to high is allowed."""
        return sign(high + self.below) >= self.open_below and sign(self.above - low) >= self.open_above


def slack_of(number: WrittenNumber, relation: str) -> Slack:
    unit = number.unit
    if relation == "~=":
        while number.is_integer and number.value != 0 and (number.value / (10 * unit)).is_Integer:
            unit *= 10  # an integer's trailing zeros need not be significant
        return Slack(unit, unit, True, True)
    if number.is_integer:
        return Slack()
    if number.value == 0:
        return Slack(unit, unit, True, True)
    away_from_zero = Slack(unit / 2, unit, False, True)
    return away_from_zero if number.value > 0 else away_from_zero.mirrored()


def gap_range(gap_at: Callable[[Shifts], Expr], decimals: Iterable[WrittenDecimal]) -> tuple[Expr, Expr]:
    """The least and greatest gap as the decimals range over what they may stand for.

    Each is moved alone to find which way it pushes. Over so short a range the gap is monotone in
    each, unless it is at a turning point, which the single moves cover.
    """
    listed = list(decimals)
    if len(listed) > MOST_ROUNDED_INPUTS:
        raise NoClosedForm(
            f"the sides differ, but over {MOST_ROUNDED_INPUTS} of their decimals may be rounded"
        )
    gaps = [gap_at({})]
    down, up = {}, {}
    for decimal in listed:
        least, greatest = decimal.extremes()
        gaps += [gap_at({decimal: least}), gap_at({decimal: greatest})]
        rises = sign(gaps[-1] - gaps[-2]) >= 0
        down[decimal], up[decimal] = (least, greatest) if rises else (greatest, least)
    gaps += [gap_at(down), gap_at(up)] if len(listed) > 1 else []
    low = high = gaps[0]
    for gap in gaps[1:]:
        low = gap if sign(gap - low) < 0 else low
        high = gap if sign(gap - high) > 0 else high
    return low, high
