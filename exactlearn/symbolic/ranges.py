"""Interval arithmetic with exact ends, which may hold parameters: an interval that holds every value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import reduce
from typing import Any

from sympy import Abs, Add, And, Basic, Expr, Heaviside, Max, Min, Not, Piecewise, S, Tuple, exp, log
from sympy.core.relational import Relational, _Inequality

from exactlearn.decide import sign
from exactlearn.decide.logic import COMPARISONS
from exactlearn.numbers.functions import row_of

Range = tuple[Expr, Expr]
LINE: Range = (S.NegativeInfinity, S.Infinity)


def is_bounded(ends: Range) -> bool:
    return not Tuple(*ends).has(*LINE)


class RangeFinder:
    """Call it on an expression. A subclass says what else varies, and what it knows of that."""

    least: Any = Min
    greatest: Any = Max

    def __init__(self, box: Mapping[Expr, Range] | None = None) -> None:
        self.box = box or {}
        self._stated: dict[Expr, Range] = {}  # by the conditions of the branch that is being read

    def varies(self, expr: Basic) -> bool:
        return expr.has(*self.box)

    def branches(self, expr: Basic) -> Sequence[tuple[Expr, Basic]] | None:
        """Pairs (option, condition), of which the first whose condition holds gives the value."""
        if isinstance(expr, Heaviside):
            return [(S.One, expr.args[0] > 0), (S.Zero, expr.args[0] < 0), (expr.args[1], S.true)]
        return [pair.args for pair in expr.args] if isinstance(expr, Piecewise) else None

    def __call__(self, expr: Expr) -> Range:
        if not self.varies(expr):
            return expr, expr
        found = self.by_parts(expr)
        if self._stated:
            shift, scale, core = self._affine(expr)
            if core in self._stated and shift.is_number:
                ends = [shift + scale * end for end in self._stated[core]]
                found = self._narrowed(found, *(ends if scale > 0 else ends[::-1]))
        return found

    def by_parts(self, expr: Basic) -> Range:
        if expr in self.box:
            return self.box[expr]
        if expr.is_Add:
            lows, highs = zip(*map(self, expr.args), strict=True)
            return (LINE[0] if LINE[0] in lows else Add(*lows)), (
                LINE[1] if LINE[1] in highs else Add(*highs)
            )
        if expr.is_Mul:
            return reduce(self._product, map(self, expr.args))
        if expr.is_Pow:
            return self._power(*expr.args)
        if isinstance(expr, Abs):
            return self._size(self(expr.args[0]))
        if isinstance(expr, (self.least, self.greatest)):
            lows, highs = zip(*map(self, expr.args), strict=True)
            return type(expr)(*lows), type(expr)(*highs)
        if (branches := self.branches(expr)) is not None:
            return self.hull(list(self._of_branches(branches)) or [LINE])
        return self._of_function(expr)

    def hull(self, ranges: Iterable[Range]) -> Range:
        lows, highs = zip(*ranges, strict=True)
        return self.least(*lows), self.greatest(*highs)

    def _product(self, one: Range, other: Range) -> Range:
        for (factor, same), (low, high) in ((one, other), (other, one)):
            if factor == same and factor.is_positive:
                return factor * low, factor * high
        return self.hull(_times(first, second) for first in one for second in other)

    def _size(self, ends: Range) -> Range:
        low, high = ends
        return self.greatest(S.Zero, low, -high), self.greatest(-low, high)

    def _power(self, base: Expr, exponent: Expr) -> Range:
        if self.varies(exponent):
            return self(exp(exponent * log(base), evaluate=False)) if base.is_positive else LINE
        low, high = self._size(self(base)) if exponent.is_even else self(base)
        is_nonnegative = exponent.is_even or low.is_nonnegative
        if exponent.is_positive and (is_nonnegative or exponent.is_odd):
            return low**exponent, high**exponent
        if exponent.is_negative and is_nonnegative:
            return (high**exponent, low**exponent) if low.is_positive else (S.Zero, S.Infinity)
        return LINE

    def _of_function(self, expr: Basic) -> Range:
        """A monotone function is taken at the ends that lie in its domain. Its row gives the other ends."""
        row = row_of(expr)
        ends = list(row.values[:2])
        if row.direction and row.domain:
            for place, end in enumerate(self(expr.args[0])[:: row.direction]):
                is_inside = all(COMPARISONS[op](end, limit) is S.true for op, limit in row.domain.limits())
                if is_inside and not end.has(*LINE):
                    ends[place] = expr.func(end)
        return ends[0], ends[1]

    def _of_branches(self, branches: Sequence[tuple[Expr, Basic]]) -> Iterator[Range]:
        failed: list[Basic] = []
        for option, condition in branches:
            if (finder := self._given(And.make_args(condition), failed)) is not None:
                yield finder(option)
            failed += [Not(condition)] if isinstance(condition, Relational) else []

    def _given(self, conditions: Iterable[Basic], failed: Iterable[Basic]) -> RangeFinder | None:
        """The finder for where the comparisons with numbers hold; None if one of them never does."""
        finder = copy(self)
        finder._stated = dict(self._stated)
        for claim in (claim for claim in (*conditions, *failed) if isinstance(claim, _Inequality)):
            gap = claim.gts - claim.lts
            shift, scale, core = self._affine(gap)
            if shift.is_number and self.varies(core):
                if sign(finder(gap)[1]) in ((-1,) if "=" in claim.rel_op else (-1, 0)):
                    return None
                ends = (-shift / scale, S.Infinity) if scale > 0 else (S.NegativeInfinity, -shift / scale)
                finder._stated[core] = self._narrowed(finder._stated.get(core, LINE), *ends)
        return finder

    def _narrowed(self, ends: Range, least: Expr, most: Expr) -> Range:
        """Ends that hold parameters are left as they are, since they might cross."""
        if not all(end.is_number for end in ends):
            return ends
        low = self.least(self.greatest(ends[0], least), ends[1])
        return low, self.greatest(self.least(ends[1], most), low)

    def _affine(self, expr: Expr) -> tuple[Expr, Expr, Expr]:
        """The expression as shift + scale * core, with the same core for all its rational multiples."""
        terms = Add.make_args(expr)
        scale, core = Add(*filter(self.varies, terms)).as_content_primitive()
        side = -1 if core.could_extract_minus_sign() else 1
        return Add(*(term for term in terms if not self.varies(term))), side * scale, side * core


def _times(one: Expr, other: Expr) -> Range:
    if one == 0 or other == 0:
        return S.Zero, S.Zero
    product = one * other
    return (product, product) if product in LINE or not product.has(*LINE) else LINE
