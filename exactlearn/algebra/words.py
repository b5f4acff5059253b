"""Products that do not commute: words in matrices, their rewriting rules, transposes and traces."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise, product

from sympy import Add, Expr, S

from .scalars import Scalars
from .terms import NONNEGATIVE, ONE, ZERO, Atom, Kind, Matrix, Value, Word, by_length, shape_of

LARGEST_LISTED = 8  # a size up to which a matrix is taken entry by entry
_LONGEST_OVERLAP, _MOST_NEW_RULES = 8, 40


class Words(Scalars):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self.rules: dict[Word, Matrix] = {}  # a word, and lesser ones that it equals
        self.is_entrywise = False  # whether a product over a small size is written out
        self._overlaps_tried: set[tuple[Word, ...]] = set()

    def size(self, size: Expr) -> Value:
        raise NotImplementedError

    def trace_of_sum(self, word: Word, place: int) -> Value:
        raise NotImplementedError

    # Products.

    def multiply(self, *matrices: Matrix) -> Matrix:
        result = matrices[0]
        for matrix in matrices[1:] or [Matrix.of((), result.cols)]:
            shape = result.rows, matrix.cols
            pairs = product(result, matrix)
            terms = ((w, a * b * c) for (u, a), (v, b) in pairs for w, c in self._reduced(u + v, shape))
            result = Matrix(*shape, terms)
        return result

    def _reduced(self, word: Word, shape: tuple[Expr, Expr]) -> Matrix:
        """By the rules, and with each 1 by 1 part taken out as a scalar."""
        memo = self.memos["word"]
        if (word, shape) not in memo:
            self.check_time()
            found = self._rewritten(word, shape)
            ends = [place for place, letter in enumerate(word) if shape_of(letter)[0] == 1]
            ends += [len(word)] * bool(word and shape[1] == 1)
            if found is None and len(ends) > 1:
                scalar = Value.product(self._trace(word[start:stop]) for start, stop in pairwise(ends))
                found = self._reduced(word[: ends[0]] + word[ends[-1] :], shape) * scalar
            memo[word, shape] = Matrix(*shape, [(word, ONE)]) if found is None else found
        return memo[word, shape]

    def _rewritten(self, word: Word, shape: tuple[Expr, Expr]) -> Matrix | None:
        for start in range(len(word) if self.rules else 0):
            for stop in range(start + 1, len(word) + 1):
                if word[start:stop] in self.rules:
                    return self._replaced(word, start, stop, shape)
        return None

    def _replaced(self, word: Word, start: int, stop: int, shape: tuple[Expr, Expr]) -> Matrix:
        words = ((word[:start] + new + word[stop:], weight) for new, weight in self.rules[word[start:stop]])
        return Matrix(*shape, ((w, a * b) for new, a in words for w, b in self._reduced(new, shape)))

    def add_rule(self, zero: Matrix, is_identity: bool = False) -> bool:
        """Notes that a matrix is 0. One that is so identically may be divided by a symbol, by continuity."""
        zero = Matrix(*zero.shape, (term for term in self.simplified(zero) if not self.is_zero(term[1])))
        if not (lead := max(zero.terms, key=by_length, default=())):
            return False
        weight = zero.terms[lead]
        is_free = is_identity and not self.relations and all(a.kind is Kind.SYMBOL for a in weight.atoms)
        if not (is_free or self.is_nonzero(weight)):
            return False
        self.rules[lead] = Matrix(*zero.shape, (t for t in zero if t[0] != lead)) * -self.reciprocal(weight)
        self.forget()
        return True

    def forget(self) -> None:
        """Drops the results that a new assumption may change."""
        self.memos.clear()
        self.learned += 1

    def complete(self) -> bool:
        """One round of Buchberger's algorithm: where two rules overlap, their results are equal."""
        count = 0
        for pair in sorted(product(self.rules, repeat=2), key=lambda pair: len(pair[0] + pair[1])):
            if pair not in self._overlaps_tried and count < _MOST_NEW_RULES:
                self._overlaps_tried.add(pair)
                for word, start in _overlaps(*pair):
                    shape = Matrix.of(word).shape
                    one = self._replaced(word, 0, len(pair[0]), shape)
                    count += self.add_rule(one - self._replaced(word, start, start + len(pair[1]), shape))
        return count > 0

    def transpose(self, matrix: Matrix) -> Matrix:
        start = Matrix.of((), matrix.cols)
        words = (self.multiply(start, *map(self._flipped, word[::-1])) * weight for word, weight in matrix)
        return Matrix(matrix.cols, matrix.rows, (term for word in words for term in word))

    def _flipped(self, letter: Atom) -> Matrix:
        memo = self.memos["transpose"]
        if letter not in memo:
            if letter.kind is Kind.TRANSPOSE:
                memo[letter] = letter.args[0]
            elif letter.shape == (1, 1):
                memo[letter] = Matrix.of((letter,))
            elif letter.transposed is not None:
                memo[letter] = letter.transposed()
            else:
                shape = shape_of(letter)[::-1]
                memo[letter] = self.atom(
                    Kind.TRANSPOSE, None, [Matrix.of((letter,))], self.transpose, shape=shape
                )
        return memo[letter]

    # Constant matrices.

    def unit(self, size: Expr, position: Value | None, is_row: bool = False) -> Matrix:
        """A column of the identity, counted from 1. With no position, the sum of them all."""
        if size == 1:
            return Matrix.of((), S.One)
        kind, args = (Kind.ONES, []) if position is None else (Kind.UNIT, [position])
        return self.atom(
            kind,
            None,
            args,
            partial(self.unit, size, is_row=is_row),
            shape=(S.One, size) if is_row else (size, S.One),
            transposed=partial(self.unit, size, position, not is_row),
        )

    def entry(self, matrix: Matrix, row: Value, column: Value) -> Value:
        return self.trace(
            self.multiply(self.unit(matrix.rows, row, True), matrix, self.unit(matrix.cols, column))
        )

    def placed(self, value: Value, shape: tuple[Expr, Expr], row: Value, column: Value) -> Matrix:
        """The matrix that has only this entry."""
        return self.multiply(self.unit(shape[0], row), self.unit(shape[1], column, True)) * value

    def listed(self, rows: Sequence[Sequence[Value]]) -> Matrix:
        shape = S(len(rows)), S(len(rows[0]))
        cells = ((value, i, j) for i, row in enumerate(rows, 1) for j, value in enumerate(row, 1) if value)
        parts = (self.placed(value, shape, Value.of(i), Value.of(j)) for value, i, j in cells)
        return Matrix(*shape, (term for part in parts for term in part))

    def entries(self, matrix: Matrix) -> list[list[Value]]:
        rows, columns = ([Value.of(k + 1) for k in range(size)] for size in matrix.shape)
        return [[self.entry(matrix, row, column) for column in columns] for row in rows]

    def is_listed(self, matrix: Matrix) -> bool:
        """Whether it is small, and best taken entry by entry."""
        is_plain = all(letter.kind in (Kind.UNIT, Kind.ONES) for word in matrix.terms for letter in word)
        return all(map(_is_small, matrix.shape)) and (is_plain or self.is_entrywise)

    def blocks(self, sizes: Sequence[Expr]) -> list[Matrix]:
        """The identity cut into blocks of columns."""
        whole = Add(*sizes).expand()
        if len(sizes) == 1:
            return [Matrix.of((), whole)]
        if _is_small(whole) and all(size.is_Integer for size in sizes):
            spans = pairwise([0, *accumulate(map(int, sizes))])
            return [
                self.listed([[Value.of(int(i == j)) for j in range(*s)] for i in range(whole)]) for s in spans
            ]
        letters = [
            self.intern(Kind.BLOCK, (tuple(sizes), place), (), None, shape=(whole, size))
            for place, size in enumerate(sizes)
        ]
        parts = [Matrix.of((letter,)) for letter in letters]
        rows = [self._flipped(letter) for letter in letters]
        if (rows[0].atom, letters[0]) not in self.rules:
            for (a, row), (b, letter) in product(enumerate(rows), enumerate(letters)):
                same = [((), ONE)] if a == b else []
                self.rules[(*next(iter(row.terms)), letter)] = Matrix(sizes[a], sizes[b], same)
            self.forget()
            pieces = (
                term for part, row in zip(parts, rows, strict=True) for term in self.multiply(part, row)
            )
            self.add_rule(Matrix(whole, whole, pieces) - Matrix.of((), whole))
            ones, across = (next(iter(self.unit(whole, None, is_row).terms)) for is_row in (False, True))
            for letter, row, size in zip(letters, rows, sizes, strict=True):
                self.rules[next(iter(row.terms)) + ones] = self.unit(size, None)
                self.rules[(*across, letter)] = self.unit(size, None, True)
            self.forget()
        return parts

    # Traces.

    def trace(self, matrix: Matrix) -> Value:
        size = self.size(matrix.rows) if () in matrix.terms else ONE
        return Value.total(weight * (self._trace(word) if word else size) for word, weight in matrix)

    def _trace(self, word: Word) -> Value:
        word = min(_rotations(word))
        memo = self.memos["trace"]
        if word not in memo:
            memo[word] = self._of_cycle(word)
        return memo[word]

    def _of_cycle(self, word: Word) -> Value:
        def is_lesser(matrix: Matrix) -> bool:
            return all(by_length(min(_rotations(w), default=())) < by_length(word) for w in matrix.terms)

        for rotation in _rotations(word):
            shape = Matrix.of(rotation).shape
            if shape[0] == 1 and any(shape_of(letter)[0] == 1 for letter in rotation[1:]):
                return self.trace(self._reduced(rotation, shape))
            for start, stop in ((a, b) for a in range(len(word)) for b in range(a + 1, len(word) + 1)):
                if self.rules and rotation[start:stop] in self.rules:
                    rule = self.rules[rotation[start:stop]]
                    found = Matrix(*shape, ((rotation[:start] + w + rotation[stop:], c) for w, c in rule))
                    if is_lesser(found):
                        return self.trace(found)
        for place, letter in enumerate(word):
            if letter.kind is Kind.MATRIX_SUM:
                return self.trace_of_sum(word, place)
        if (value := self._of_constants(word)) is not None or (value := self._written_out(word)) is not None:
            return value
        flipped = self._flipped_word(word)
        if is_lesser(flipped):
            return self.trace(flipped)
        if [(min(_rotations(w), default=()), weight) for w, weight in flipped] == [(word, -ONE)]:
            return Value.of(0)
        atom = self.intern(Kind.TRACE, word, [Matrix.of(word)], self.trace)
        if len(word) % 2 == 0 and any(self._is_gram(rotation) for rotation in _rotations(word)):
            atom.sign &= NONNEGATIVE
        return self.value_of(atom)

    def _flipped_word(self, word: Word) -> Matrix:
        """The transpose, with no rule applied across letters."""
        terms: list[tuple[Word, Value]] = [((), ONE)]
        for letter in word[::-1]:
            terms = [(u + v, a * b) for u, a in terms for v, b in self._flipped(letter)]
        return Matrix(*Matrix.of(word).shape[::-1], terms)

    def _is_gram(self, word: Word) -> bool:
        half = len(word) // 2
        return self._flipped_word(word[:half]).terms == {word[half:]: ONE}

    def _of_constants(self, word: Word) -> Value | None:
        if len(word) != 2 or not all(letter.kind in (Kind.UNIT, Kind.ONES) for letter in word):
            return None
        positions = [arg for letter in word for arg in letter.args]
        if len(positions) == 2:
            return self.indicator(positions[0] - positions[1], ZERO)
        return ONE if positions else self.size(shape_of(word[0])[1])

    def _written_out(self, word: Word) -> Value | None:
        for place, letter in enumerate(word if self.is_entrywise else ()):
            size = shape_of(letter)[0]
            if _is_small(size) and size > 1 and Kind.UNIT not in (letter.kind, word[place - 1].kind):
                matrix = Matrix.of(word[place:] + word[:place])
                return Value.total(self.entry(matrix, Value.of(k + 1), Value.of(k + 1)) for k in range(size))
        return None


def _is_small(size: Expr) -> bool:
    return bool(size.is_Integer and size <= LARGEST_LISTED)


def _rotations(word: Word) -> list[Word]:
    """Those that start at a size of 1, if there are any."""
    starts = [place for place, letter in enumerate(word) if shape_of(letter)[0] == 1] or range(len(word))
    return [word[place:] + word[:place] for place in starts]


def _overlaps(first: Word, second: Word) -> Iterator[tuple[Word, int]]:
    """Words that start with the first and hold the second, with the place where that starts."""
    for start in range(first == second, len(first)):
        shared = first[start : start + len(second)]
        if shared == second[: len(shared)] and start + len(second) <= _LONGEST_OVERLAP:
            yield first + second[len(shared) :], start
