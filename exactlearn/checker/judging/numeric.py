"""The verdict on a step between numbers: whether rounding explains a gap, and else its likely cause."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from flint import fmpz
from sympy import Basic, Expr, Integer, MatrixBase, Rational, S, Tuple, sqrt

from exactlearn import decide
from exactlearn.errors import ExactLearnError, NoClosedForm
from exactlearn.render import text_value
from exactlearn.render.rounding import exact_decimal, significant

from ..findings import Finding
from ..formulas import WrittenNumber
from ..formulas.numerals import Shifts, WrittenDecimal

MOST_ROUNDED_INPUTS = 60
OK = Finding("ok")
_HOLDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "!=": operator.ne}
_SHORT = 40
_SPELT_BY_MACHINE = re.compile(r"\*|erf|[A-Z]")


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
        # SymPy would factorise a fraction that is no square.
        yield sqrt(right, evaluate=not right.is_Rational or fmpz(right.p * right.q).is_square()), root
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


def shown(value: Basic, digits: int = 6) -> str:
    """0.375, or 2/3 (about 0.666667): exactly where that is short, and with enough digits to compare."""
    is_short = value.is_Rational and abs(value.p) + value.q < 10**_SHORT
    if is_short and (decimal := exact_decimal(value, max(8, digits))):
        return decimal
    exactly = text_value(value)
    if value in (S.Infinity, S.NegativeInfinity):
        return exactly.replace("oo", "∞")
    if not getattr(value, "is_number", False):
        return exactly
    try:
        about = f"about {significant(value, digits).text(smallest=-5)}"
    except ExactLearnError:
        return exactly
    return (
        f"{exactly} ({about})" if len(exactly) <= _SHORT and not _SPELT_BY_MACHINE.search(exactly) else about
    )


def entries(value: Basic) -> Sequence[Basic]:
    return (
        value.flat() if isinstance(value, MatrixBase) else value.args if isinstance(value, Tuple) else [value]
    )


def order(left: Expr, right: Expr) -> int:
    return 0 if left == right else sign(left - right)


@dataclass
class NumericStep:
    left: Basic
    relation: str
    right: Basic
    left_number: WrittenNumber | None  # only where it may be a rounding of the right side
    right_number: WrittenNumber | None
    inputs: Callable[[], Collection[WrittenDecimal]]  # the decimals that may have been rounded
    sides_at: Callable[[Shifts], tuple[Basic, Basic]]
    about_spread: bool = False
    is_miscopied: Callable[[], bool] = bool  # whether a decimal on the right misses the part that it replaces

    def judge(self) -> Finding:
        pairs = list(zip(entries(self.left), entries(self.right), strict=True))
        if self.relation in _HOLDS:
            return (
                self._inequality()
                if len(pairs) == 1
                else Finding("unchecked", "it compares matrices or tuples")
            )
        differing = [place for place, pair in enumerate(pairs) if order(*pair)]
        if not differing:
            return OK
        between_formulas = self.relation == "~=" and not (self.left_number or self.right_number)
        shifted = cache(lambda shifts: [list(entries(side)) for side in self.sides_at(dict(shifts))])
        for place in differing:

            def gap_at(shifts: Shifts, place: int = place) -> Expr:
                left, right = shifted(frozenset(shifts.items())) if shifts else zip(*pairs, strict=True)
                return left[place] - right[place]

            if not self._is_rounded(gap_at):
                if between_formulas and not self.is_miscopied():
                    return Finding("unchecked", f"an approximation between two formulas: {self._both()}")
                return self._wrong(place, *pairs[place]) if len(pairs) > 1 else self._wrong(None, *pairs[0])
        return Finding("rounded", self._truth())

    def _slack(self) -> Slack:
        """The gaps, left less right, that rounding a side that is just a number allows."""
        right = slack_of(self.right_number, self.relation) if self.right_number else Slack()
        left = slack_of(self.left_number, self.relation).mirrored() if self.left_number else Slack()
        if left == Slack() or right == Slack():
            return right if left == Slack() else left
        return Slack(left.below + right.below, left.above + right.above, True, True)

    def _is_rounded(self, gap_at: Callable[[Shifts], Expr]) -> bool:
        gap, slack = gap_at({}), self._slack()
        if gap.is_infinite:
            return False
        return slack.reaches(gap, gap) or (
            bool(self.inputs()) and slack.reaches(*gap_range(gap_at, self.inputs()))
        )

    def _inequality(self) -> Finding:
        (left,), (right,), holds = entries(self.left), entries(self.right), _HOLDS[self.relation]
        found = order(left, right)
        if holds(found, 0):
            return OK
        if self.inputs() and left.is_finite and right.is_finite:
            ends = gap_range(lambda shifts: operator.sub(*self.sides_at(shifts)), self.inputs())
            if any(holds(sign(end), 0) for end in ends):
                return Finding("rounded", f"it can hold only before rounding: {self._both()}")
        if found == 0:
            slip = f"{self.relation} stands for {self.relation}=" if self.relation != "!=" else ""
            return Finding("wrong", f"both sides are {shown(left)}", slip)
        return Finding("wrong", self._both(), "the inequality points the wrong way")

    def _digits(self) -> int:
        return max(6, *(number.digits + 2 for number in (self.left_number, self.right_number) if number), 0)

    def _both(self) -> str:
        digits = self._digits()
        while (
            digits < 60 and shown(self.left, digits) == shown(self.right, digits) and self.left != self.right
        ):
            digits *= 2
        return (
            f"the left side is {shown(self.left, digits)}, and the right side is {shown(self.right, digits)}"
        )

    def _truth(self) -> str:
        if self.right_number:
            return f"the left side is {shown(self.left, self._digits())}"
        return f"the right side is {shown(self.right, self._digits())}" if self.left_number else self._both()

    def _wrong(self, place: int | None, left: Expr, right: Expr) -> Finding:
        slack = slack_of(self.right_number, self.relation) if self.right_number else Slack()
        if self.right_number and self.right_number.digits <= 1:
            slack = Slack()  # too many values round to one digit
        is_exact = left.is_Rational and right.is_Rational and slack == Slack()

        def fits(value: Expr) -> bool:
            if is_exact:  # each slip made from a fraction is one in lowest terms, or is irrational
                return bool(value == right)
            gap = S.Zero if value == right else value - right
            return gap.is_finite and slack.reaches(gap, gap)

        slip = likely_slip(left, fits, self.about_spread)
        if place is None:
            return Finding("wrong", self._truth(), slip)
        row, column = divmod(place, self.left.cols) if isinstance(self.left, MatrixBase) else (place, None)
        where = f"entry {row + 1}" if column is None else f"the entry in row {row + 1}, column {column + 1}"
        return Finding(
            "wrong", f"{where} is {shown(left)} on the left, and {shown(right)} on the right", slip
        )
