"""Where a function of one real variable can be least: at a kink, an end, or a zero of its slope."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from sympy import AccumBounds, Basic, Expr, FiniteSet, Interval, Ne, Or, S, Set, Union, expand_log

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.limits.budget import over_budget, raised
from exactlearn.numbers.polynomials import coefficients, normal_form

from .pieces import Piece, inner_point, pieces
from .polynomials import like_terms
from .roots import Unsolved, roots
from .signs import SignOracle, is_infinite

_MOST_KINKS = 400


class _Candidate(NamedTuple):
    points: Set  # empty where the value is only approached
    value: Expr
    is_beaten: bool = False  # whether the function is shown to go below this value


@dataclass(frozen=True)
class Minimiser:
    """Every piece of the domain is searched, or else it refuses: so a least candidate is a global minimum."""

    function: Expr
    x: Expr
    known: SignOracle

    def candidates(self, domain: Set) -> list[tuple[Set, Expr]]:
        """Points with their values. They include every least point, and the least value is the infimum."""
        found: list[_Candidate] = []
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
        beaten = {c.value for c in found if c.is_beaten}
        reached = {S.Infinity, *(c.value for c in found if c.points is not S.EmptySet)}
        kept = (c for c in found if c.points is not S.EmptySet or c.value not in reached)
        return list(dict.fromkeys((c.points, c.value) for c in kept if c.value not in beaten))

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

    def _at_points(self, *points: Expr) -> list[_Candidate]:
        found = (_Candidate(FiniteSet(point), self.value_at(self.function, point)) for point in points)
        return [candidate for candidate in found if candidate.value is not S.NaN]

    def _between(self, low: Expr, high: Expr) -> Iterator[_Candidate]:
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

    def _on_smooth(self, piece: Piece) -> Iterator[_Candidate]:
        x, known, (low, high, expr, _) = self.x, self.known, piece
        slope, probe = normal_form(expr.diff(x)), inner_point(low, high)
        if not expr.has(x) or (slope.has(x) and self._is_zero_throughout(slope)):
            yield _Candidate(Interval.open(low, high), self.value_at(expr, probe))
            return
        try:
            found = roots(slope, S.Zero, x, (low, high), known)
        except Unsolved:
            raise self.refusal(slope) from None
        inside = [root for root in found if known.less(low, root.value) and known.less(root.value, high)]
        for point in (normal_form(expand_log(root.value)) for root in inside):
            yield _Candidate(FiniteSet(point), self.value_at(expr, point))
        if inside:
            rises = [not inside[0].guards and self._is_convex(piece, slope)] * 2
        else:
            steepness = self.value_at(slope, probe)
            rises = [bool(known.proves(side * steepness > 0)) for side in (-1, 1)]
            if not any(rises) and not known.proves(Ne(steepness, 0)):
                # It is monotone, so it is least inside only if it is level throughout.
                yield _Candidate(Interval.open(low, high), self.value_at(expr, probe))
        for end, side, is_beaten in zip((low, high), "+-", rises, strict=True):
            value = S.NaN if is_infinite(end) else self.value_at(expr, end)
            if value is not S.NaN or not is_beaten:
                yield _Candidate(
                    S.EmptySet, self.limit(expr, end, side) if value is S.NaN else value, is_beaten
                )

    def _is_zero_throughout(self, slope: Expr) -> bool:
        if slope.free_symbols == {self.x}:
            return False
        weights = like_terms(slope, self.x).values()
        return not any(self.known.proves(Ne(w, 0)) for w in weights) and all(map(self.known.zero, weights))

    def _is_convex(self, piece: Piece, slope: Expr) -> bool:
        curved = normal_form(slope.diff(self.x)) > 0
        ends = ((piece.low, self.x <= piece.low), (piece.high, self.x >= piece.high))
        return (
            self.known.proves(Or(curved, *(outside for end, outside in ends if not is_infinite(end)))) is True
        )

    def limit(self, expr: Expr, end: Expr, side: str) -> Expr:
        """Of a polynomial. A layer that can find other limits overrides this: SymPy's are not reliable."""
        if not is_infinite(end) or (terms := coefficients(expr, [self.x])) is None:
            raise self.refusal(expr)
        for (degree,), weight in sorted(terms.items(), reverse=True):
            if degree and (rises := self.known.sign(weight) * (1 if end > 0 else -1) ** degree):
                return rises * S.Infinity
        return terms.get((0,), S.Zero)
