"""Inverses, determinants and powers of matrices."""

from __future__ import annotations

from collections.abc import Iterator

from flint import fmpq

from .matrix_sums import MatrixSums
from .terms import ANY, HALF, NONNEGATIVE, NOTHING, ONE, Atom, Kind, Matrix, Value, Word, by_length, shape_of

_WOODBURY = "the Sherman-Morrison formula"


def _is_square(letter: Atom) -> bool:
    return bool(shape_of(letter)[0] == shape_of(letter)[1])


class Inverses(MatrixSums):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self.invertible: list[Matrix] = []
        self._with_rules: set[Atom] = set()

    def note_invertible(self, matrix: Matrix) -> None:
        parts = self._square_factors(matrix := self.simplified(matrix))
        for part in parts or [self._scaled(matrix)[1]]:
            if parts:
                self.note_invertible(part)
            elif part not in self.invertible:
                self.invertible += [part, self._scaled(self.transpose(part))[1]]
                self.forget()

    def is_invertible(self, matrix: Matrix) -> bool:
        if not matrix or not self.is_nonzero(matrix.terms[max(matrix.terms, key=by_length)]):
            return False
        part = self._scaled(matrix)[1]
        is_inverse = part.atom is not None and part.atom.kind is Kind.INVERSE
        return (
            is_inverse or set(part.terms) == {()} or any(part == self.simplified(m) for m in self.invertible)
        )

    def _scaled(self, matrix: Matrix) -> tuple[Value, Matrix]:
        """A factor, and the matrix with a leading coefficient of 1 if that can be divided by."""
        if len(matrix.terms) == 1:
            ((word, weight),) = matrix
            return weight, Matrix.of(word, matrix.rows)
        weight = matrix.terms.get(max(matrix.terms, key=by_length, default=()), NOTHING)
        if not self.is_nonzero(weight):
            return ONE, matrix
        return weight, self.simplified(matrix * self.reciprocal(weight))

    def _square_factors(self, matrix: Matrix) -> list[Matrix]:
        """Two square factors, if every word starts, or ends, with the same square product."""
        words = list(matrix.terms)
        for length in range(1, min(map(len, words), default=0) + (len(words) > 1)):
            start, end = words[0][:length], words[0][-length:]
            if shape_of(start[-1])[1] == matrix.rows and all(word[:length] == start for word in words):
                return [Matrix.of(start), Matrix(*matrix.shape, ((w[length:], c) for w, c in matrix))]
            if shape_of(end[0])[0] == matrix.rows and all(word[-length:] == end for word in words):
                return [Matrix(*matrix.shape, ((w[:-length], c) for w, c in matrix)), Matrix.of(end)]
        return []

    def _updates(self, matrix: Matrix) -> Iterator[tuple[Matrix, Word, Value]]:
        """The ways to write it as an invertible matrix plus a multiple of a word."""
        for word, weight in sorted(matrix, key=lambda term: by_length(term[0]), reverse=True):
            if word and self.is_invertible(
                rest := Matrix(*matrix.shape, (t for t in matrix if t[0] != word))
            ):
                yield rest, word, weight

    def inverse(self, matrix: Matrix) -> Matrix:
        matrix = self.simplified(matrix)
        if matrix.rows == 1 or not matrix:
            return Matrix.of((), matrix.rows) * self.reciprocal(self.trace(matrix))
        if matrix not in self.memos["inverse"]:
            found = self._inverse(matrix)
            self.memos["inverse"][matrix] = found
            return found
        return self.memos["inverse"][matrix]

    def _inverse(self, matrix: Matrix) -> Matrix:
        scale, matrix = self._scaled(matrix)
        if scale != ONE:
            return self.inverse(matrix) * self.reciprocal(scale)
        if set(matrix.terms) == {()}:
            return matrix
        if (letter := matrix.atom) is not None and letter.kind is Kind.INVERSE:
            return letter.args[0]
        if self.is_listed(matrix):
            determinant, adjugate = _adjugate(self.entries(matrix))
            return self.listed(adjugate) * self.reciprocal(determinant)
        if parts := self._square_factors(matrix):
            return self.multiply(*map(self.inverse, parts[::-1]))
        for rest, word, weight in self._updates(matrix):
            if (place := next((p for p, x in enumerate(word) if shape_of(x)[0] == 1), None)) is not None:
                self.used[_WOODBURY] += 1
                inverse, row = self.inverse(rest), Matrix.of(word[place:])
                column = self.multiply(inverse, Matrix.of(word[:place]) * weight)
                divisor = self.trace(self.multiply(row, column)) + 1
                return inverse - self.multiply(column, row, inverse) * self.reciprocal(divisor)
        letter = self.intern(Kind.INVERSE, None, [matrix], self.inverse, shape=matrix.shape)
        if letter not in self._with_rules:
            self._with_rules.add(letter)
            letter.transposed = lambda: self.inverse(self.transpose(matrix))
            own, identity = Matrix.of((letter,)), Matrix.of((), matrix.rows)
            self.add_rule(self.multiply(own, matrix) - identity, is_identity=True)
            self.add_rule(self.multiply(matrix, own) - identity, is_identity=True)
        return self.value_of(letter)

    def determinant(self, matrix: Matrix) -> Value:
        matrix = self.simplified(matrix)
        if matrix.rows == 1 or not matrix:
            return self.trace(matrix)
        scale, part = self._scaled(matrix)
        if scale != ONE:
            return self.power(scale, self.size(matrix.rows), is_whole=True) * self.determinant(part)
        if set(matrix.terms) == {()}:
            return ONE
        if self.is_listed(matrix):
            return _adjugate(self.entries(matrix))[0]
        if (letter := matrix.atom) is not None and letter.kind is Kind.INVERSE:
            return self.reciprocal(self.determinant(letter.args[0]))
        if letter is not None and letter.kind is Kind.POWER:
            return self.power(self.determinant(letter.args[0]), letter.args[1])
        if parts := self._square_factors(matrix):
            return Value.product(map(self.determinant, parts))
        if (found := self._by_blocks(matrix)) is not None or (found := self._by_update(matrix)) is not None:
            return found
        flipped = self.transpose(matrix)
        is_lesser = sorted(map(by_length, flipped.terms)) < sorted(map(by_length, matrix.terms))
        if is_lesser and len(flipped.terms) == len(matrix.terms):
            return self.determinant(flipped)
        is_gram = all(self.is_nonnegative(c) and (not w or self._is_gram(w)) for w, c in matrix)
        return self.atom(
            Kind.DETERMINANT, None, [matrix], self.determinant, sign=NONNEGATIVE if is_gram else ANY
        )

    def _by_update(self, matrix: Matrix) -> Value | None:
        """det(A + U V) = det(A) det(I + V inverse(A) U), with V U the least rotation."""
        for rest, word, weight in self._updates(matrix):
            if set(rest.terms) != {()}:
                product = self.multiply(self.inverse(rest), Matrix.of(word) * weight)
                return self.determinant(rest) * self.determinant(Matrix.of((), matrix.rows) + product)
            rotations = (word[place:] + word[:place] for place in range(len(word)))
            least = min(rotations, key=lambda w: (shape_of(w[0])[0] != 1, w))
            if least != word:
                turned = self.multiply(Matrix.of(least)) * (weight * self.reciprocal(rest.terms[()]))
                return self.determinant(rest) * self.determinant(Matrix.of((), turned.rows) + turned)
        return None

    def _by_blocks(self, matrix: Matrix) -> Value | None:
        """By the Schur complement of an invertible block."""
        letter = next((word[0] for word in matrix.terms if word and word[0].kind is Kind.BLOCK), None)
        if letter is None or len(sizes := letter.label[0]) != 2:
            return None
        parts = self.blocks(sizes)
        (a, b), (c, d) = ([self.multiply(self.transpose(p), matrix, q) for q in parts] for p in parts)
        if not (b and c):
            return self.determinant(a) * self.determinant(d)
        for pivot, left, right, other in ((a, c, b, d), (d, b, c, a)):
            if self.is_invertible(pivot):
                complement = other - self.multiply(left, self.inverse(pivot), right)
                return self.determinant(pivot) * self.determinant(complement)
        return None

    def matrix_power(self, matrix: Matrix, exponent: Value) -> Matrix:
        """A power that is not whole is the principal one."""
        matrix, exponent = self.simplified(matrix), self.simplified(exponent)
        identity = Matrix.of((), matrix.rows)
        if exponent.whole is not None:
            base = matrix if exponent.whole >= 0 else self.inverse(matrix)
            result = identity
            for _ in range(abs(exponent.whole)):
                result = self.multiply(result, base)
            return result
        scale, part = self._scaled(matrix)
        if matrix.rows == 1 or (scale != ONE and (self.is_positive(scale) or exponent.is_integer)):
            return (identity if matrix.rows == 1 else self.matrix_power(part, exponent)) * self.power(
                scale, exponent
            )
        if matrix == identity:
            return identity
        if (whole := int(exponent.offset.floor())) and (
            whole > 0 or self.is_invertible(matrix) or not exponent.atoms
        ):
            return self.multiply(*(self.matrix_power(matrix, e) for e in (exponent - whole, Value.of(whole))))
        word = next(iter(matrix.terms), ())
        if len(matrix.terms) == 1 and len(word) > 2 and _is_square(word[0]):
            left, right = Matrix.of(word[:1]), Matrix.of(word[-1:])
            if self.multiply(right, left) == identity:
                return self.multiply(left, self.matrix_power(Matrix.of(word[1:-1]) * scale, exponent), right)
        if matrix.atom is not None and matrix.atom.kind is Kind.INVERSE:
            return self.inverse(self.matrix_power(matrix.atom.args[0], exponent))
        return self._power_letter(matrix, exponent)

    def _power_letter(self, matrix: Matrix, exponent: Value) -> Matrix:
        letter = self.intern(Kind.POWER, None, [matrix, exponent], self.matrix_power, shape=matrix.shape)
        if letter not in self._with_rules:
            self._with_rules.add(letter)
            letter.transposed = lambda: self.matrix_power(self.transpose(matrix), exponent)
            own = Matrix.of((letter,))
            if exponent == HALF:
                self.add_rule(self.multiply(own, own) - matrix, is_identity=True)
            self.add_rule(self.multiply(own, matrix) - self.multiply(matrix, own), is_identity=True)
        return self.value_of(letter)


def _adjugate(rows: list[list[Value]]) -> tuple[Value, list[list[Value]]]:
    """The determinant and the adjugate, by Faddeev and LeVerrier, which divides by no entry."""
    places = range(len(rows))
    product, coefficient = [[NOTHING] * len(rows) for _ in places], ONE
    for order in places:
        current = [[product[i][j] + coefficient * int(i == j) for j in places] for i in places]
        product = [[Value.total(rows[i][k] * current[k][j] for k in places) for j in places] for i in places]
        coefficient = Value.total(product[i][i] for i in places) * fmpq(-1, order + 1)
    sign = (-1) ** len(rows)
    return coefficient * sign, [[entry * -sign for entry in row] for row in current]
