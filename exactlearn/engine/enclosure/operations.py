"""Integrals and series with no closed form, as constants that arithmetic carries and balls bound."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from flint import arb
from sympy import Abs, Basic, Dummy, Expr, Integral, Pow, S, Sum, exp, expand, factor_terms, log

from exactlearn import decide
from exactlearn.calculus.cases import Case
from exactlearn.calculus.entries import Stretch, stretches
from exactlearn.errors import NoClosedForm
from exactlearn.model.context import Context, plain
from exactlearn.model.reading import protect
from exactlearn.model.scope import substitute
from exactlearn.numbers import quadrature
from exactlearn.numbers.balls import Enclosed, precision
from exactlearn.numbers.functions import by_definitions
from exactlearn.numbers.quadrature import Goal
from exactlearn.numbers.series import series
from exactlearn.symbolic.pieces import crossings
from exactlearn.symbolic.polynomials import polynomial
from exactlearn.symbolic.signs import is_infinite

_GUARD_BITS = 64
_FIRST_BITS = 24
_X = Dummy("x", real=True)
_K = Dummy("k", integer=True)


@dataclass
class Effort:
    """What one question may spend. The ceiling keeps a test for zero from asking for thousands of digits."""

    deadline: float
    ceiling: int


class Opaque(Enclosed):
    """It is made only once a first ball has shown that it exists."""

    shown: Basic
    _method: Callable[[Goal], arb]
    _effort: Effort
    _identity: int
    _best: tuple[int, arb]

    def __new__(cls, shown: Basic, method: Callable[[Goal], arb], effort: Effort) -> Opaque:
        self = super().__new__(cls)
        self.shown, self._method, self._effort = shown, method, effort
        self._identity, self._best = Dummy().dummy_index, (0, arb.nan())
        if not self.enclosure(_FIRST_BITS).is_finite() and not self.enclosure(effort.ceiling).is_finite():
            raise NoClosedForm(f"no finite bounds were found for {shown}: it may not exist")
        return self

    def enclosure(self, bits: int) -> arb:
        bits = min(bits, self._effort.ceiling)
        if bits > self._best[0]:
            try:
                with precision(bits + _GUARD_BITS):
                    self._best = bits, self._method(Goal(bits, self._effort.deadline))
            except NoClosedForm as refusal:
                raise NoClosedForm(f"no certified bounds for {self.shown}: {refusal}") from None
        return self._best[1]

    def _eval_is_extended_positive(self) -> bool | None:
        return True if self._best[1] > 0 else None

    def _eval_is_extended_negative(self) -> bool | None:
        return True if self._best[1] < 0 else None

    def _hashable_content(self) -> tuple[int]:
        return (self._identity,)

    def sort_key(self, order: Any = None) -> Any:
        return Dummy("c", dummy_index=self._identity).sort_key(order)

    def _sympystr(self, printer: Any) -> str:
        return str(printer._print(self.shown))


class Quadratures:
    """Gives the same constant for the same problem, so that a density's normaliser cancels."""

    def __init__(self, effort: Effort) -> None:
        self.effort = effort
        self.known = Case(Context(), effort.deadline)
        self.found: dict[Expr, Expr] = {}

    def value(self, problem: Integral | Sum) -> Expr:
        variable, low, high = problem.limits[0]
        x = _X if isinstance(problem, Integral) else _K
        body = protect(substitute(problem.function, {variable: x}))
        if body.has(Abs) and self.known.less(low, high):
            inside = [claim for claim, end in ((x >= low, low), (x <= high, high)) if not is_infinite(end)]
            body = Context(inside).resolve(body)
        factor, body = factor_terms(body).as_independent(x, as_Add=False)
        key = problem.func(body, (x, low, high))
        if key not in self.found:
            self.found[key] = (self._integral if x is _X else self._series)(key, body, low, high)
        return factor * self.found[key]

    def _constant(self, shown: Expr, method: Callable[[Goal], arb]) -> Expr:
        return Opaque(shown, method, self.effort)

    def _series(self, shown: Expr, term: Expr, low: Expr, high: Expr) -> Expr:
        if low is S.NegativeInfinity:
            mirrored = substitute(term, {_K: -_K})
            if high is S.Infinity:
                return self._series(shown, term, S.Zero, high) + self._series(shown, mirrored, S.One, high)
            return self._series(shown, mirrored, -high, S.Infinity)
        if not low.is_Integer or not (high is S.Infinity or (high.is_Integer and high >= low)):
            raise NoClosedForm(f"no certified bounds for {shown}: give whole limits in rising order")
        smooth = by_definitions(plain(substitute(term, {_K: _K + low})), _K)
        count = None if high is S.Infinity else int(high - low) + 1
        return self._constant(shown, lambda goal: series(smooth, _K, count, goal))

    def _integral(self, shown: Expr, body: Expr, low: Expr, high: Expr) -> Expr:
        if self.known.less(high, low):
            return -self._integral(shown, body, high, low)
        pieces = list(self._pieces(body, low, high))
        if not pieces:
            return S.Zero
        value = self._constant(shown, lambda goal: quadrature.integral(pieces, _X, goal))
        return S.Zero if _is_odd(plain(body), low, high) else value

    def _pieces(self, body: Expr, low: Expr, high: Expr) -> Iterator[Stretch]:
        """Cut at the kinks, poles and peaks that can be found. Quadrature closes in on other kinks."""
        less = self.known.less
        for start, end, formula in stretches(body, _X, Context()) or [(low, high, body)]:
            start, end = start if less(low, start) else low, end if less(end, high) else high
            if formula == 0 or not less(start, end):
                continue
            smooth = by_definitions(plain(formula), _X)
            cuts = [start, end]
            for point in (*self._singularities(smooth, start, end), *_peaks(smooth), S.Zero):
                for place, (left, right) in enumerate(pairwise(cuts), 1):
                    if less(left, point) and less(point, right):
                        cuts.insert(place, point)
                        break
            yield from ((left, right, smooth) for left, right in pairwise(cuts))

    def _singularities(self, formula: Expr, low: Expr, high: Expr) -> Iterator[Expr]:
        for part in formula.atoms(Pow, log):
            if not (part.is_Pow and part.exp.is_Integer and part.exp > 0):
                try:
                    points = crossings(part.args[0], _X, low, high, self.known) or ()
                except NoClosedForm:
                    continue
                yield from (point for point in points if decide.sign(point) is not None)


def _peaks(formula: Expr) -> Iterator[Expr]:
    """The centres of the Gaussian factors."""
    for part in formula.atoms(exp):
        if len(weights := polynomial(part.exp, _X) or []) == 3 and decide.sign(weights[2]):
            yield -weights[1] / (2 * weights[2])


def _is_odd(body: Expr, low: Expr, high: Expr) -> bool:
    """Whether the two halves of the range cancel."""

    def at(point: Expr) -> Expr:
        moved = body.xreplace({_X: point})
        return moved.replace(lambda part: part.is_Add and part.is_polynomial(_X) is True, expand)

    if is_infinite(low) != is_infinite(high):
        return False
    centres = (S.Zero, *_peaks(body)) if is_infinite(low) else ((low + high) / 2,)
    return any(factor_terms(at(centre + _X)) + factor_terms(at(centre - _X)) == 0 for centre in centres)
