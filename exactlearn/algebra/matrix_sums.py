"""Sums of matrices. A matrix M is known by the scalar tr(M H) for any H, so scalar sums serve for them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from sympy import Expr

from .products import Products
from .ring import unsupported
from .sums import MOST_TERMS
from .terms import (
    Atom,
    Kind,
    Matrix,
    Value,
    Word,
    shape_of,
)


class MatrixSums(Products):
    def _probe(self, shape: tuple[Expr, Expr]) -> Atom:
        return self.intern(Kind.PROBE, None, (), None, shape=shape[::-1])

    def probed(self, matrix: Matrix) -> Value:
        """tr(M H), for any H."""
        probe = (self._probe(matrix.shape),)
        if matrix.shape == (1, 1):
            return self.trace(matrix)
        return Value.total(weight * self._trace(word + probe) for word, weight in matrix)

    def unprobed(self, shape: tuple[Expr, Expr], value: Value) -> Matrix:
        """The matrix M for which the value is tr(M H)."""
        if shape == (1, 1):
            return Matrix(*shape, [((), value)])
        probe = self._probe(shape)
        terms: list[tuple[Word, Value]] = []
        for monomial, weight in value.split(lambda atom: probe in atom.free).items():
            if [power for _, power in monomial] != [1] or monomial[0][0].kind not in (Kind.TRACE, Kind.SUM):
                raise unsupported("this matrix")
            terms += self._unprobed(shape, monomial[0][0]) * weight
        return Matrix(*shape, terms)

    def _unprobed(self, shape: tuple[Expr, Expr], atom: Atom) -> Matrix:
        probe = self._probe(shape)
        if atom.kind is Kind.TRACE:
            place = next(place for place, letter in enumerate(atom.label) if probe in letter.free)
            rest = self.multiply(Matrix.of(atom.label[place + 1 :] + atom.label[:place], shape[0]))
            return rest if atom.label[place] is probe else self.transpose(rest)

        def transposed() -> Matrix:
            indices, body = self.opened(atom, ())
            return self.matrix_total(indices, self.transpose(self.unprobed(shape, body)))

        return self.atom(
            Kind.MATRIX_SUM,
            None,
            [atom.value],
            partial(self.unprobed, shape),
            shape=shape,
            transposed=transposed,
            binds=lambda other: probe in other.free,
        )

    def matrix_total(self, indices: Sequence[Atom], body: Matrix) -> Matrix:
        if (
            len(indices) == 1
            and indices[0].kind is Kind.INDEX
            and (length := self.length(indices[0]))
            and 0 < (length.whole or 0) <= MOST_TERMS
        ):
            points = (indices[0].args[0] + k for k in range(length.whole or 0))
            return Matrix(*body.shape, (t for at in points for t in self.substitute(body, {indices[0]: at})))
        return self.unprobed(body.shape, self.totals(indices, self.probed(body)))

    def trace_of_sum(self, word: Word, place: int) -> Value:
        letter, rest = word[place], word[place + 1 :] + word[:place]
        indices, body = self.opened(letter.args[0].atom, frozenset().union(*(other.free for other in word)))
        term = self.unprobed(shape_of(letter), body)
        product = Matrix(term.rows, term.rows, ((w + rest, c) for w, c in term))
        return self.totals(indices, self.trace(product))

    def is_zero_matrix(self, matrix: Matrix) -> bool:
        return all(self.is_zero(weight) for _, weight in matrix) or self.is_zero(self.probed(matrix))
