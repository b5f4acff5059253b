"""The least sample size that meets a condition, which need not be monotone in it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any

from sympy import And, Basic, Dummy, Expr, Integer, Lambda, S, Symbol, ceiling, floor
from sympy.core.relational import Relational

from exactlearn import calculus
from exactlearn.engine import derive, enclose, exact
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.limits.budget import budget, over_budget, share
from exactlearn.limits.clock import processor_time
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Maximum
from exactlearn.model.context import Context, plain
from exactlearn.model.named import Searched
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.reading import protect, read_event
from exactlearn.model.scope import sources, substitute
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.balls import holds_on_range
from exactlearn.symbolic.roots import roots

from .sample_size_filter import filtered_sizes

SECONDS = 30.0
_GREATEST_BITS = 200
_FORMULA_SHARE = 0.25  # of the budget, for the search for a formula in the size
_SMALL = 100  # a model that makes no sense at a greater size is taken to be a mistake


def _meets(condition: Basic, size: Symbol, value: int, context: Context) -> bool:
    """At a size for which the model makes no sense, or a side does not exist, it is not met."""
    try:
        claim = substitute(condition, {size: Integer(value)})
        try:
            held = context.truth(exact(claim, context.conditions))
        except (NoClosedForm, TooLarge):
            held = substitute(claim, {part: _by_digits(part) for part in _comparisons(claim)}) is S.true
    except (InvalidModel, Undefined):
        if value > _SMALL:
            raise
        return False
    if held is None:
        raise NoClosedForm(f"whether {claim} holds is not decided: give numbers for its parameters")
    return held


def _comparisons(claim: Basic) -> list[Relational]:
    return [claim] if claim.is_Relational else [part for arg in claim.args for part in _comparisons(arg)]


def _by_digits(comparison: Relational) -> Basic:
    low, _ = enclose(comparison.lhs - comparison.rhs, digits=1)
    return comparison.func(low, 0)


class _Scan:
    """Tries the sizes in order. A formula in the size lets whole ranges be ruled out by ball arithmetic."""

    def __init__(self, size: Symbol, condition: Basic, context: Context) -> None:
        self.size, self.condition, self.context = size, condition, context
        self.deadline = processor_time() + SECONDS * share()
        self.formula: Basic | None = None
        self.sizes = filtered_sizes(condition, size)
        if self.sizes is None:
            self._find_formula()

    def _find_formula(self) -> None:
        condition, context = self.condition, self.context
        with (
            suppress(NoClosedForm, TooLarge, Undefined),
            calculus.time_limit(0),
            budget(_FORMULA_SHARE),
        ):
            found = derive(condition, context.conditions)
            own = (claim for claim in found.conditions if claim not in context.conditions)
            self.formula, self.valid = plain(found.value), And(*own)

    def least(self) -> Expr:
        if self.formula is not None and self.formula.free_symbols - {self.size}:
            return self._solved(self.formula)
        return Integer(next(filter(self._meets, self._candidates())))

    def _meets(self, value: int) -> bool:
        if self._is_valid(value, value) and holds_on_range(self.formula, self.size, value, value):
            return True
        return _meets(self.condition, self.size, value, self.context)

    def _candidates(self) -> Iterator[int]:
        if self.formula is None:
            for tried, value in enumerate(self.sizes or count(1), start=1):
                self._in_time(tried)
                yield from [value] if value else []
        for bits in range(_GREATEST_BITS):
            yield from self._within(2**bits, 2 ** (bits + 1) - 1)
            if bits == _SMALL.bit_length() and self._is_never_met(2 ** (bits + 1)):
                raise Undefined(f"no positive integer {self.size} meets {self.condition}: relax the target")
        raise NoClosedForm(
            f"no {self.size} below 2^{_GREATEST_BITS} meets {self.condition}: relax the target"
        )

    def _is_never_met(self, start: int) -> bool:
        beyond = Context([*self.context.conditions, self.size >= start])
        return beyond.truth(self.valid) is True and beyond.truth(self.formula) is False

    def _in_time(self, value: int) -> None:
        if processor_time() > self.deadline:
            raise over_budget(
                f"no {self.size} below {value:,} meets {self.condition}, and trying more takes too long: "
                "relax the target, or ask about a bound"
            )

    def _within(self, low: int, high: int) -> Iterator[int]:
        """The sizes in the range that the formula does not rule out."""
        self._in_time(low)
        if holds_on_range(self.formula, self.size, low, high) is False and self._is_valid(low, high):
            return
        if low == high:
            yield low
            return
        middle = (low + high) // 2
        yield from self._within(low, middle)
        yield from self._within(middle + 1, high)

    def _is_valid(self, low: int, high: int) -> bool:
        return self.formula is not None and holds_on_range(self.valid, self.size, low, high) is True

    def _solved(self, formula: Basic) -> Expr:
        """For a comparison whose gap moves one way: the first whole number past its root."""
        refusal = NoClosedForm(f"no rule solves {formula} for {self.size}: give numbers for its parameters")
        if not isinstance(formula, Relational) or formula.rel_op in ("==", "!=") or self.valid.has(self.size):
            raise refusal
        x = Dummy(positive=True)
        gap = substitute(formula.gts - formula.lts, {self.size: x})
        for claim in And.make_args(self.valid):
            self.context.require(claim)
        if gap.count(x) != 1 or self.context.truth(gap.diff(x) > 0) is not True:
            raise refusal
        found = [
            root
            for root, guards in roots(gap, S.Zero, x, (S.Zero, S.Infinity))
            if self.context.truth(And(*guards))
        ]
        found = [root for root in found if not root.is_negative] or found
        if len(found) != 1:
            raise refusal
        return Maximum(S.One, floor(found[0]) + 1 if formula.rel_op in ("<", ">") else ceiling(found[0]))


class Least(Searched, Scalar):
    """The least positive integer `n` that meets the condition. Every smaller one is ruled out.

    An exact probability may rise again with `n`, so a greater size need not meet the condition.
    """

    meaning = "it holds there, and fails at every smaller size"

    @guarded
    def __new__(cls, n: Any, condition: Any) -> Least:
        claim = read_event(condition)
        if not isinstance(n, Symbol):
            raise InvalidModel(f'Least takes a symbol first, such as Symbol("n", integer=True); got {n}')
        if sources(claim):
            raise InvalidModel(
                f"{claim} is an event: compare its probability with a target, as in P(event) <= 0.05"
            )
        size = Symbol(n.name, integer=True, positive=True)
        size = Dummy(n.name, **size.assumptions0) if size != n and size in claim.free_symbols else size
        return cls.make(Lambda(size, substitute(claim, {n: size})))

    @property
    def size(self) -> Symbol:
        return self.args[0].variables[0]

    @property
    def condition(self) -> Basic:
        return protect(self.args[0].expr)

    def compute(self, context: Context) -> Basic:
        return _Scan(self.size, self.condition, context).least()

    def admits(self, value: Basic) -> bool:
        """The condition is met there and fails at the size before, by evaluating it with no formula."""
        if not (size := exact(value)).is_Rational:
            raise NoClosedForm(f"{value} is not rounded to a number")
        return bool(size.is_Integer and size > 0) and all(
            _meets(self.condition, self.size, n, Context()) == (n == size)
            for n in range(max(size - 1, 1), size + 1)
        )

    def working(self, value: Basic) -> Working:
        asides = []
        for size in (value - 1, value) if value.is_Integer else ():
            sides = (side for claim in _comparisons(self.condition) for side in claim.args)
            for side in (side for side in sides if side.has(self.size) and size > 0):
                with suppress(InvalidModel, Undefined, NoClosedForm, TooLarge):
                    asides.append(
                        Aside(f"at {self.size} = {size},", side, exact(substitute(side, {self.size: size})))
                    )
        return Working(before=tuple(asides))

    def notation(self, pen: Pen) -> str:
        inside = pen(self.size) + pen.either(": ", r" : ") + pen(self.condition)
        return pen.either("min", r"\min") + pen.curly(inside)
