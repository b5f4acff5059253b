"""Where a rising function crosses zero, between two points at which its signs are certain."""

from collections.abc import Callable

from flint import arb

from exactlearn.errors import NoClosedForm

from .quadrature import Goal, check_time

_MOST_SQUARINGS = 20
_UNSETTLED = (
    "a quantile could not be bracketed: it may be zero, or the distribution function may be flat at that "
    "level. Try exact(), or a slightly different level"
)


class _Bracket:
    def __init__(self, function: Callable[[arb], arb], goal: Goal) -> None:
        self.function, self.goal = function, goal
        self.low, self.high = arb.neg_inf(), arb.pos_inf()
        self.tried: list[tuple[arb, arb]] = []

    def probe(self, point: arb) -> bool:
        """Narrows the bracket to the point, if the sign there is certain."""
        check_time(self.goal.deadline)
        value = self.function(point)
        if value < 0:
            self.low = max(self.low, point)
        elif value > 0:
            self.high = min(self.high, point)
        else:
            return False
        self.tried.append((point, value.mid()))
        return True

    def middle(self) -> arb:
        """In the scale of the exponents, for as long as they differ."""
        low, high = self.low, self.high
        if low < 0 < high:
            return arb(0)
        side, near, far = (1, low, high) if high > 0 else (-1, -high, -low)
        if not far.is_finite():
            point = 2 * near * near + 1
        elif near.is_zero():
            point = min(far, far * far) / 2
        else:
            point = (near * far).sqrt() if far > 4 * near else (near + far) / 2
        if not abs(point.log()) < 2**_MOST_SQUARINGS:
            raise NoClosedForm(_UNSETTLED)
        return (side * point).mid()

    def secant(self) -> arb | None:
        if len(self.tried) < 4 or not self.high - self.low < min(abs(self.low), abs(self.high)):
            return None
        (earlier, _), (before, one), (last, other) = self.tried[-3:]
        point = (last - other * (last - before) / (other - one)).mid()
        is_gaining = self.low <= point <= self.high and 2 * abs(point - last) < abs(before - earlier)
        return point if is_gaining else None


def crossing(function: Callable[[arb], arb], goal: Goal) -> arb:
    """A ball about the least point at which a function that never falls reaches zero."""
    bracket = _Bracket(function, goal)
    if not bracket.probe(arb(0)):
        raise NoClosedForm(_UNSETTLED)
    while not bracket.high - bracket.low < 4 * goal.share(min(abs(bracket.low), abs(bracket.high))):
        guess = bracket.secant()
        point = bracket.middle() if guess is None else guess
        margin = goal.share(point)
        is_close = abs(point - bracket.tried[-1][0]) < margin or not bracket.probe(point)
        if is_close and not all(bracket.probe((point + side * margin).mid()) for side in (-1, 1)):
            raise NoClosedForm(_UNSETTLED)
    return bracket.low.union(bracket.high)
