"""Every rule that a proof about matrices may use. Matrices are real, and definite ones are symmetric."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from sympy import (
    Add,
    Basic,
    Determinant,
    DiagMatrix,
    Function,
    Ge,
    Gt,
    ImmutableMatrix,
    Inverse,
    MatPow,
    MatrixExpr,
    Mul,
    Ne,
    Pow,
    Q,
    S,
    Tuple,
    exp,
    eye,
)

from exactlearn.errors import ExactLearnError
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.context import Context
from exactlearn.model.matrix_statements import DEFINITE, SEMIDEFINITE, is_real, taken_apart
from exactlearn.model.queries import P
from exactlearn.model.scope import sources
from exactlearn.model.working import Working
from exactlearn.numbers import matrices
from exactlearn.numbers.polynomials import is_zero

from . import algebra, values
from .algebra import Ranges, Term, count, multiplied, same, summands, transposed
from .wording import Square, counterexample_in_words, counterexample_written_out, form_written_out

Ways = Iterator[list[Basic]]
_MOST_WAYS = 16


def _above(value: Basic, bound: Any = 0, strict: bool = True) -> Basic:
    return (Gt if strict else Ge)(value, bound, evaluate=False)


def _nonzero(value: Basic) -> Basic:
    return Ne(value, 0, evaluate=False)


def _runs_upwards(ranges: Ranges, least: int = 0) -> list[Basic]:
    """A sum whose limits are the wrong way round counts negatively. A sample has a draw."""
    return [_above(count(over), least, strict=False) for over in ranges if len(over) == 3]


def is_evident(need: Basic) -> bool:
    """Whether it is a true relation between plain numbers, which nobody would state."""
    return need.is_Relational and all(side.is_Rational for side in need.args) and bool(need.func(*need.args))


class MatrixLemma(Rule):
    """A fact about real matrices. `ways` gives its needs, beside that each inverse exists."""

    uses_inequalities = True

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        raise NotImplementedError

    def needs(self, claim: Basic, context: Context) -> Ways:
        kind, matrix = taken_apart(claim)
        if kind is not None and is_real(matrix) and (kind == Q.fullrank or matrix.rows == matrix.cols):
            existence = [Q.invertible(part) for part in algebra.inverted(matrix)]
            for way in self.ways(kind, matrix, context):
                yield [need for need in dict.fromkeys(existence + way) if not is_evident(need)]


class Assumed(MatrixLemma):
    """K(A) gives K(B), where A and B multiply out alike."""

    reason = "it is assumed"

    def needs(self, claim: Basic, context: Context) -> Ways:
        kind, matrix = taken_apart(claim)
        for fact in context.facts if kind else ():
            assumed, other = taken_apart(fact)
            if assumed == kind and same(matrix, other):
                yield [fact]


@dataclass(frozen=True)
class Implied(MatrixLemma):
    """What one kind of matrix also is."""

    conclusion: Any
    givens: tuple[Any, ...]
    because: str

    def explain(self, step: Step) -> str:
        return self.because

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        if kind == self.conclusion and self in IMPLICATIONS and matrix.rows == matrix.cols:
            yield [given(matrix) for given in self.givens]


def _negative_definite(matrix: MatrixExpr) -> Basic:
    return DEFINITE(-matrix)


def _nonzero_determinant(matrix: MatrixExpr) -> Basic:
    return _nonzero(Determinant(matrix))


DEFINITE_IS_INVERTIBLE = Implied(
    Q.invertible, (DEFINITE,), "a positive definite matrix sends no nonzero vector to 0"
)
IMPLICATIONS = (
    DEFINITE_IS_INVERTIBLE,
    Implied(Q.invertible, (_negative_definite,), "its negative is positive definite"),
    Implied(Q.invertible, (Q.fullrank,), "it is square and of full rank"),
    Implied(Q.invertible, (Q.orthogonal,), "its transpose is its inverse"),
    Implied(Q.invertible, (_nonzero_determinant,), "its determinant is not 0"),
    Implied(Q.fullrank, (Q.invertible,), "it is invertible"),
    Implied(SEMIDEFINITE, (DEFINITE,), "it is positive definite"),
    Implied(DEFINITE, (SEMIDEFINITE, Q.invertible), "no eigenvalue is negative, and none is 0"),
    Implied(Q.symmetric, (SEMIDEFINITE,), "symmetry is part of being positive semidefinite"),
    Implied(Q.symmetric, (Q.diagonal,), "it is diagonal"),
)


class _ByForm(MatrixLemma):
    def explain(self, step: Step) -> str:
        if taken_apart(step.left)[0] == DEFINITE:
            return "it is symmetric, and its quadratic form is positive at every nonzero vector"
        return "it is symmetric, and its quadratic form is never negative"


def _as_square(term: Term, size: Basic) -> tuple[Square, list[Basic]]:
    """The term as B' core B, and the symmetries that this uses."""
    outer: algebra.Word = ()
    factors, needs = term.factors, []
    while len(factors) > 1:
        if not same(transposed(factors[0]), factors[-1]):
            if factors[0] != factors[-1]:
                break
            needs.append(Q.symmetric(factors[0]))
        factors, outer = factors[1:-1], (factors[-1], *outer)
    return Square(term.weight, outer, multiplied(factors, size) if factors else None, term.ranges), needs


class QuadraticForm(_ByForm):
    """v'(sum of c B'KB)v = sum of c (Bv)'K(Bv). No term is negative; if definite, one is positive."""

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        if kind not in (DEFINITE, SEMIDEFINITE):
            return
        found = [_as_square(term, matrix.rows) for term in summands(matrix, context)]
        squares = sorted((square for square, _ in found), key=lambda square: len(square.outer))
        symmetries = [need for _, needs in found for need in needs]
        for positive in squares if kind == DEFINITE else [None]:
            yield symmetries + [need for s in squares for need in self._signs(s, s is positive)]

    @staticmethod
    def _signs(square: Square, strict: bool) -> list[Basic]:
        needs = [_above(square.weight, strict=strict), *_runs_upwards(square.ranges, int(strict))]
        if square.core is not None:
            needs.append((DEFINITE if strict else SEMIDEFINITE)(square.core))
        for factor in square.outer if strict else ():  # so that Bv is not 0
            tall = [Q.fullrank(factor), _above(factor.rows, factor.cols, strict=False)]
            needs += [Q.invertible(factor)] if factor.rows == factor.cols else tall
        return needs

    def working(self, step: Step) -> Working:
        kind, matrix = taken_apart(step.left)
        squares = [_as_square(term, matrix.rows)[0] for term in summands(matrix, Context())]
        return form_written_out(matrix, squares, kind == DEFINITE)


@dataclass(frozen=True)
class CompletedSquares(_ByForm):
    """The entries add up to these squares. If definite, the `positive` ones vanish together only at 0."""

    squares: tuple[Square, ...]
    positive: tuple[Square, ...] = ()
    checked_by = "algebra"

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        entries = values.explicit(matrix)
        if kind not in (DEFINITE, SEMIDEFINITE) or entries is None:
            return
        layers = algebra.layers(entries, context)
        defined = self._defined_with(Tuple(*layers.values()))
        if defined is None or not self._add_up_to(layers, entries.rows):
            return
        needs = [_above(s.weight, strict=s in self.positive) for s in self.squares]
        needs += [need for s in self.squares for need in _runs_upwards(s.ranges, int(s in self.positive))]
        if kind == DEFINITE:
            rows = [row for square in self.positive for row in self._outer(square, entries.rows).tolist()]
            sums = {square.ranges for square in self.positive if square.ranges}  # one term of one will do
            if len(sums) > 1 or len(rows) != entries.rows or not set(self.positive) <= set(self.squares):
                return
            needs.append(_nonzero(matrices.determinant(ImmutableMatrix(rows))))
        yield needs + defined + [need for ranges in layers for need in _runs_upwards(ranges)]

    @staticmethod
    def _outer(square: Square, size: int) -> ImmutableMatrix:
        return square.outer[0] if square.outer else ImmutableMatrix(eye(size))

    def _add_up_to(self, layers: Mapping[Ranges, ImmutableMatrix], size: int) -> bool:
        rest = {(): ImmutableMatrix.zeros(size, size), **layers}
        for square in self.squares:
            outer = self._outer(square, size)
            if square.ranges not in rest or square.core is not None or outer.cols != size:
                return False
            rest[square.ranges] -= square.weight * matrices.product(outer.T, outer)
        excess = rest.pop(())
        for ranges, share in rest.items():
            if (total := algebra.summed_constant(share, ranges)) is None:
                return False
            excess += total
        return all(map(is_zero, excess.flat()))

    def _defined_with(self, entries: Basic) -> list[Basic] | None:
        """What makes the squares real wherever the entries are; None if they bring in other functions."""
        parts = Tuple(*(part for square in self.squares for part in (square.weight, *square.outer)))
        new = parts.atoms(Pow, Function) - entries.atoms(Pow, Function)
        if not is_real(parts) or not all(isinstance(part, (Pow, exp)) for part in new):
            return None
        divisors = {part.base for part in entries.atoms(Pow) if part.exp.is_negative}
        powers = sorted((part for part in new if part.is_Pow), key=Basic.sort_key)
        return [
            _nonzero(power.base) if power.exp.is_integer else _above(power.base)
            for power in powers
            if not (power.exp.is_integer and (power.exp.is_positive or power.base in divisors))
        ]

    def working(self, step: Step) -> Working:
        kind, matrix = taken_apart(step.left)
        return form_written_out(matrix, self.squares, kind == DEFINITE)


class ByEntries(MatrixLemma):
    """Determinants, Sylvester's criterion, principal minors, and entries across the diagonal."""

    _REASONS = {
        DEFINITE: "it is symmetric, and its leading minors are positive (Sylvester's criterion)",
        SEMIDEFINITE: "it is symmetric, and none of its principal minors is negative",
        Q.invertible: "its determinant is not 0",
        Q.singular: "its determinant is 0",
        Q.symmetric: "the entries agree across the diagonal",
        Q.fullrank: "its Gram determinant is not 0",
    }

    def explain(self, step: Step) -> str:
        return self._REASONS[taken_apart(step.left)[0]]

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        if kind in self._REASONS and (entries := values.explicit(matrix)) is not None:
            symmetry = values.in_entries(Q.symmetric, entries) if kind in (DEFINITE, SEMIDEFINITE) else []
            yield symmetry + values.in_entries(kind, entries)

    def working(self, step: Step) -> Working:
        kind, matrix = taken_apart(step.left)
        if kind not in (Q.invertible, Q.singular):
            return Working()
        return Working(lines=(Determinant(matrix), matrices.determinant(values.explicit(matrix))))


class Diagonal(MatrixLemma):
    """diag(w) is definite if each w_j > 0, semidefinite if each w_j >= 0, and invertible if none is 0."""

    reason = "it is diagonal, and its diagonal entries have the sign that this needs"

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        if isinstance(matrix, DiagMatrix) and kind in (DEFINITE, SEMIDEFINITE, Q.invertible):
            at = algebra.fresh_index("j", S.Zero, matrix, context)
            weights = matrix.args[0]
            entry = weights[at, 0] if weights.cols == 1 else weights[0, at]
            yield [_nonzero(entry) if kind == Q.invertible else _above(entry, strict=kind == DEFINITE)]


class Inherited(MatrixLemma):
    """K(A) gives K(A'), and K(inverse(A)) if K is definite, semidefinite, symmetric or invertible."""

    reason = "inverses and transposes keep this property"

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        if isinstance(matrix, Inverse) and kind in (DEFINITE, SEMIDEFINITE, Q.symmetric, Q.invertible):
            yield [kind(matrix.arg)]
        elif algebra.factored(matrix) == Term(S.One, (matrix,)) and not matrix.is_MatAdd:
            other = transposed(matrix)
            if other != matrix and transposed(other) == matrix:
                yield [kind(other)]


class InvertibleFactors(MatrixLemma):
    """c A B is invertible if c != 0, and A and B are."""

    reason = "products and nonzero multiples of invertible matrices are invertible"

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        term = algebra.factored(matrix)
        if kind == Q.invertible and isinstance(matrix, MatPow) and matrix.exp.is_integer:
            yield [Q.invertible(matrix.base)]
        elif kind == Q.invertible and all(factor.rows == factor.cols for factor in term.factors):
            yield [_nonzero(term.weight), *map(Q.invertible, term.factors)]


class LowRank(MatrixLemma):
    """A product's rank is at most that of any factor, and a sum's at most the sum of its terms' ranks."""

    reason = "its rank is below its size"

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        if kind != Q.singular:
            return
        terms = summands(matrix, context)
        widths = [dict.fromkeys([*(f.cols for f in term.factors), matrix.rows]) for term in terms]
        upwards = [need for term in terms for need in _runs_upwards(term.ranges)]
        for chosen in islice(product(*widths), _MOST_WAYS):
            ranks = (Mul(width, *map(count, t.ranges)) for width, t in zip(chosen, terms, strict=True))
            yield [_above(S(matrix.rows), Add(*ranks)), *upwards]
        for factor in algebra.factored(matrix).factors:
            if factor.shape == matrix.shape:
                yield [Q.singular(factor)]


@dataclass(frozen=True)
class OwnTranspose(MatrixLemma):
    """Multiplying out shows M' = M, given that these factors are symmetric."""

    symmetric: tuple[MatrixExpr, ...] = ()
    reason = "transposing it, which reverses each product, gives the same matrix"

    def ways(self, kind: Any, matrix: MatrixExpr, context: Context) -> Ways:
        if kind != Q.symmetric:
            return
        terms = summands(matrix, context)
        if any(term.ranges for term in terms):
            yield [Q.symmetric(multiplied(term.factors, matrix.rows)) for term in terms]
        elif same(matrix, transposed(matrix), self.symmetric):
            yield list(map(Q.symmetric, self.symmetric))


@dataclass(frozen=True, eq=False)
class MatrixCounterexample(Rule):
    """The claim fails at a point that meets every assumption; if it is random, with positive probability."""

    point: Mapping[Any, Any]
    checked_by = "algebra"

    def explain(self, step: Step) -> str:
        return counterexample_in_words(step, self.point)

    def working(self, step: Step) -> Working:
        return counterexample_written_out(step, self.point)

    def check(self, step: Step, context: Context) -> bool:
        kind, matrix = taken_apart(step.left)
        at = values.AtPoint(self.point)
        try:
            if kind is None or step.right is not S.false or not values.is_allowed(at, context):
                return False
            entries = at(matrix)
            if sources(entries):
                event = values.failure(kind, entries)
                chances = (premise.value for premise in step.premises if premise.query == P(event))
                return event is S.true or any(chance.is_number and chance > 0 for chance in chances)
            return values.fails(kind, entries)
        except ExactLearnError:
            return False
