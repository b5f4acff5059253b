"""Certified sums of series. A result shows that the series converges absolutely."""

from __future__ import annotations

from heapq import heappop, heappush
from itertools import pairwise

from flint import acb, arb, ctx
from sympy import Dummy, Expr, Integer, Mul, S

from exactlearn.errors import NoClosedForm

from .analytic import ComplexFunction, extension
from .balls import ball, precision
from .quadrature import NO_BOUND, Goal, check_time, integral
from .tail_bounds import far_bound, terms_bound

_POINT = Dummy("s", positive=True)
_GUARD_BITS = 64
_BLOCK = 16
_DEPTHS = (8, 24, 64)


class _Total:
    """A running sum, which bounds the blocks of terms that are too small to matter."""

    def __init__(self, function: ComplexFunction, goal: Goal) -> None:
        self.function, self.goal = function, goal
        self.value, self.size = arb(0), arb(0)

    def _block(self, start: int, stop: int) -> tuple[arb, int, int]:
        """Ordered for a heap, by a bound on the block's sum."""
        values = self.function(acb(arb(start).union(arb(stop - 1))))
        is_bounded = values.is_finite() and values.imag.is_zero()
        return -(values.abs_upper() * (stop - start)).upper() if is_bounded else arb.neg_inf(), start, stop

    def extend(self, start: int, stop: int) -> None:
        blocks = [self._block(start, stop)]
        while blocks and not -blocks[0][0] * len(blocks) <= self.goal.share(self.size):
            check_time(self.goal.deadline)
            _, start, stop = heappop(blocks)
            if stop - start > _BLOCK:
                for half in pairwise((start, (start + stop) // 2, stop)):
                    heappush(blocks, self._block(*half))
                continue
            for point in range(start, stop):
                value = self.function(acb(point))
                if not (value.is_finite() and value.imag.is_zero()):
                    raise NoClosedForm("one of its terms may be infinite or not real")
                self.value, self.size = self.value + value.real, self.size + abs(value.real)
        self.value += sum(arb(0, -bound) for bound, _, _ in blocks)


def series(term: Expr, index: Expr, count: int | None, goal: Goal) -> arb:
    """The sum of `count` terms, or of all, for the index from 0 on."""
    with precision(goal.bits + _GUARD_BITS):
        total = _Total(extension(term, index), goal)
        if count is not None:
            total.extend(0, count)
            return total.value
        if not any(terms_bound(term, index, 2**depth).is_finite() for depth in _DEPTHS):
            raise NoClosedForm(NO_BOUND)
        done = 0
        while True:
            start, done = done, 2 * done + _BLOCK
            total.extend(start, done)
            check_time(goal.deadline)
            if (rest := terms_bound(term, index, done)) <= goal.share(total.size):
                return total.value + arb(0, rest)
            if done > 4 * goal.bits and (tail := _plana(term, index, done, goal)) is not None:
                return total.value + tail


def _alternation(term: Expr, index: Expr) -> Expr:
    """Its factor (-1)**(index + a whole number), or 1."""
    signs = (f for f in Mul.make_args(term) if f.is_Pow and f.base == -1 and (f.exp - index).is_Integer)
    return next(signs, S.One)


def _plana(term: Expr, index: Expr, start: int, goal: Goal) -> arb | None:
    """The sum from `start` on, by the Abel-Plana formula on a strip. None unless it is analytic there."""
    signs = _alternation(term, index)
    smooth = Mul(*(f for f in Mul.make_args(term) if f != signs)).xreplace({index: _POINT})
    edge, height = Integer(start) - S.Half, goal.bits // 4 + 4
    corner, pi = ball(edge, ctx.prec), arb.pi()
    along = far_bound(smooth, _POINT, corner.log(), height)
    error = along / (pi * height).sinh()  # either kernel is smaller than this on the strip's sides
    function = extension(smooth, _POINT)
    tolerance = goal.share(abs(function(acb(corner))) * start)
    if not error <= tolerance:
        return None

    def across(y: acb) -> acb:
        above, below = (function(corner + acb(0, side) * y) for side in (1, -1))
        if signs != 1:
            return (above + below) / (2 * (pi * y).cosh())
        return acb(0, -1) * (above - below) / ((2 * pi * y).exp() + 1)

    value = goal.integral(across, arb(0), arb(height), tolerance) + arb(0, error.upper())
    if signs != 1:
        return value * int(signs.xreplace({index: Integer(start)}))
    return value + integral([(edge, S.Infinity, smooth)], _POINT, goal)
