"""Where a function of one real variable can be least: at a kink, an end, or a zero of its slope."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from sympy import (
    AccumBounds,
    And,
    Basic,
    Expr,
    FiniteSet,
    Interval,
    Ne,
    Not,
    Or,
    S,
    Set,
    Union,
    expand_log,
    limit,
)

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.limits.budget import over_budget, raised
from exactlearn.numbers.polynomials import coefficients, normal_form

from .pieces import Piece, inner_point, pieces
from .polynomials import like_terms
from .roots import Unsolved, roots
from .signs import SignOracle

_MOST_KINKS = 400


class Candidate(NamedTuple):
    points: Set  # empty where the value is only approached
    value: Expr
    condition: Basic = S.true  # for the points to lie in the domain


@dataclass(frozen=True)
class Minimiser:
    """Every piece of the domain is searched, or else it refuses: so a least candidate is a global minimum."""

    function: Expr
    x: Expr
    known: SignOracle

    def candidates(self, domain: Set) -> list[Candidate]:
        """Every least point is among these, and the infimum is the least of their values."""
        found: list[Candidate] = []
        for part in domain.args if isinstance(domain, Union) else [domain]:
            if isinstance(part, FiniteSet):
                found += self._at_points(*part)
            elif isinstance(part, Interval) and part.start.is_number and part.end.is_number:
                ends = ((part.start, part.left_open), (part.end, part.right_open))
                found += self._at_points(*(end for end, is_open in ends if not is_open))
                found += self._between(part.start, part.end)
            else:
                raise NoClosedForm(f"cannot search {part}: give finite sets and intervals with numeric ends")
        if not found:
            raise Undefined("the loss exists at none of the allowed actions: allow others")
        reached = {c.value for c in found if c.points is not S.EmptySet and c.condition is S.true}
        kept = (c for c in found if c.points is not S.EmptySet or c.value not in {S.Infinity, *reached})
        return list(dict.fromkeys(kept))

    def vertex(self) -> Expr | None:
        """The lowest point, if the function is a parabola that opens upwards."""
        terms = coefficients(self.function, [self.x])
        if terms is None or max(terms, default=(0,)) != (2,) or not self.known.proves(terms[2,] > 0):
            return None
        return normal_form(-terms.get((1,), S.Zero) / (2 * terms[2,]))

    def value_at(self, expr: Expr, point: Expr) -> Expr:
        """NaN where it has none."""
        value = self.known.substitute(expr, {self.x: point})
        is_real = not value.has(S.NaN, S.ComplexInfinity, AccumBounds) and value.is_extended_real is not False
        return normal_form(value) if is_real else S.NaN

    def refusal(self, cause: Basic) -> NoClosedForm:
        return NoClosedForm(
            f"cannot find exactly where {self.function} is least, because of {cause}: give numbers for "
            "the parameters, or a finite set of actions as over="
        )

    def _at_points(self, *points: Expr) -> list[Candidate]:
        found = (Candidate(FiniteSet(point), self.value_at(self.function, point)) for point in points)
        return [candidate for candidate in found if candidate.value is not S.NaN]

    def _between(self, low: Expr, high: Expr) -> Iterator[Candidate]:
        most = raised(_MOST_KINKS)
        found = list(islice(pieces(self.function, self.x, low, high, self.known, smooth=True), most + 2))
        if len(found) > most + 1:
            raise over_budget(f"the risk has over {most} kinks: restrict the actions")
        yield from self._at_points(*(piece.high for piece in found[:-1]))
        for piece in found:
            if piece.singularities is None:
                raise self.refusal(piece.formula)
            if self.value_at(piece.formula, inner_point(piece.low, piece.high)) is not S.NaN:
                yield from self._on_smooth(piece)

    def _on_smooth(self, piece: Piece) -> Iterator[Candidate]:
        x, (low, high, expr, _) = self.x, piece
        slope, probe = normal_form(expr.diff(x)), inner_point(low, high)
        is_level = slope.has(x) and self._is_zero_throughout(slope)
        try:
            stationary = [] if is_level else roots(slope, S.Zero, x, (low, high), self.known)
        except Unsolved:
            raise self.refusal(slope) from None
        # With no isolated stationary point, it is least inside only if it is level throughout.
        if not stationary and not self.known.proves(Ne(self.value_at(slope, probe), 0)):
            yield Candidate(Interval.open(low, high), self.value_at(expr, probe))
        if is_level or not expr.has(x):
            return
        is_polynomial = coefficients(expr, [x]) is not None  # then its limits are quick to find
        for root, guards in stationary:
            point = normal_form(expand_log(root))
            inside = _within(point, low, high)
            if (held := self.known.proves(inside)) is not False:
                yield Candidate(FiniteSet(point), self.value_at(expr, point), S.true if held else inside)
                if held and not (guards or is_polynomial) and self._is_convex(piece, slope):
                    return
        for end, side in ((low, "+"), (high, "-")):
            yield Candidate(S.EmptySet, self._limit(expr, end, side))

    def _is_zero_throughout(self, slope: Expr) -> bool:
        if slope.free_symbols == {self.x}:
            return False
        weights = like_terms(slope, self.x).values()
        return not any(self.known.proves(Ne(w, 0)) for w in weights) and all(map(self.known.zero, weights))

    def _is_convex(self, piece: Piece, slope: Expr) -> bool:
        curved = normal_form(slope.diff(self.x)) > 0
        return self.known.proves(Or(Not(_within(self.x, piece.low, piece.high)), curved)) is True

    def _limit(self, expr: Expr, end: Expr, side: str) -> Expr:
        if end.is_finite is not False and (value := self.value_at(expr, end)) is not S.NaN:
            return value
        if end.is_infinite and (terms := coefficients(expr, [self.x])) is not None:
            for (degree,), weight in sorted(terms.items(), reverse=True):
                if degree and (rises := self.known.sign(weight) * (1 if end > 0 else -1) ** degree):
                    return rises * S.Infinity
            return terms.get((0,), S.Zero)
        if expr.free_symbols == {self.x}:
            value = limit(expr, self.x, end, side)
            if value.is_number and value.is_extended_real:
                return value
        raise self.refusal(expr)


def _within(point: Expr, low: Expr, high: Expr) -> Basic:
    return And(low.is_infinite or point > low, high.is_infinite or point < high)
