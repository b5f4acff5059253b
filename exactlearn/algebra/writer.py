"""Writes a normal form back as an expression."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import sympy
from flint import fmpq
from sympy import Abs, Add, Dummy, Expr, ImmutableMatrix, MatAdd, MatMul, Mul, Pow, Rational, S, Tuple
from sympy.core.symbol import Str

from exactlearn.model.branching import Indicator
from exactlearn.model.events import Event
from exactlearn.model.matrices import MatrixIntegral, MatrixSum, OneByOne, entry_of
from exactlearn.model.queries import E, P
from exactlearn.model.random_vectors import IndexedExtreme, UnlikeDraw
from exactlearn.model.scope import substitute
from exactlearn.model.statistics import Draw
from exactlearn.numbers.polynomials import normal_form
from exactlearn.numbers.rationals import from_fmpq

from .derivatives import basis
from .read_variables import VariableReader
from .ring import unsupported
from .terms import NOTHING, POSITIVE, Atom, Exponent, Kind, Matrix, Monomial, Value, Word, shape_of

_INDEX_NAMES = "ijklmr"


class Writer(VariableReader):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self._names: dict[Atom, Expr] = {}

    def write(self, value: Value, names: Mapping[Atom, Expr] | None = None) -> Expr:
        """An atom that has one of the names is written by it."""
        terms = value.terms.items()
        return Add(*(Mul(from_fmpq(w), *self._written_factors(m, names or {})) for m, w in terms))

    def _written_factors(self, monomial: Monomial, names: Mapping[Atom, Expr]) -> Iterator[Expr]:
        """The exponential of sums of logarithms is a product, which has a value at a factor 0 too."""
        logarithms: dict[Atom, Value] = {}
        for atom, exponent in monomial:
            inner = atom.args[0] if atom.kind is Kind.EXP and atom not in names else NOTHING
            for total in (part for part in inner.atoms if part.kind is Kind.SUM and len(part.bound) == 1):
                (index,), body = self.opened(total, Value.term(monomial).free)
                line = inner.line(total) if self.is_finite(index) else None
                if line and any(a.kind is Kind.LOG or a is self.half_turn for a in (body * line[0]).atoms):
                    scale = fmpq(exponent.numerator, exponent.denominator)
                    logarithms[index] = logarithms.get(index, NOTHING) + body * line[0] * scale
                    break
            else:
                yield self._power(atom, exponent, names)
        for index, logarithm in logarithms.items():
            yield sympy.Product(
                self.write(self.simplified(self.exp(logarithm)), names), self._limits(index, names)
            )

    def _limits(self, index: Atom, names: Mapping[Atom, Expr]) -> Tuple:
        return Tuple(self._index_symbol(index), *(self.write(end, names) for end in index.args))

    def _power(self, atom: Atom, exponent: Exponent, names: Mapping[Atom, Expr]) -> Expr:
        order = Rational(exponent.numerator, exponent.denominator)
        if atom in names or atom.kind not in (Kind.EXP, Kind.ROOT, Kind.RECIPROCAL):
            return (names[atom] if atom in names else self._atom(atom, names)) ** order
        inner = atom.args[0]
        if atom.kind is not Kind.EXP:
            return Pow(self.write(inner, names), -order if atom.kind is Kind.RECIPROCAL else order)
        for base in (other for other in inner.atoms if other.kind is Kind.LOG or other is self.half_turn):
            if line := inner.line(base):
                size = S.NegativeOne if base is self.half_turn else self._size(base.args[0], names)
                return Pow(size, order * self.write(line[0], names))
        return sympy.exp(order * self.write(inner, names))

    def _size(self, value: Value, names: Mapping[Atom, Expr]) -> Expr:
        written = self.write(value, names)
        return (
            written
            if self.is_nonnegative(value)
            else -written
            if self.is_nonnegative(-value)
            else Abs(written)
        )

    def _atom(self, atom: Atom, names: Mapping[Atom, Expr]) -> Expr:
        kind, label = atom.kind, atom.label
        if kind in (Kind.INDEX, Kind.POINT):
            return self._index_symbol(atom)
        if kind is Kind.TRACE:
            return self._trace_written(label, names)
        if kind is Kind.LOG:
            return sympy.log(self._size(atom.args[0], names))
        args = [self._any(arg, names) for arg in atom.args]
        limits = [self._limits(index, names) for index in atom.bound]
        if kind is Kind.SYMBOL:
            return label
        if kind is Kind.VARIABLE:
            return Indicator(label) if isinstance(label, Event) else label
        if kind is Kind.ENTRY:
            return label[tuple(args)]
        if kind is Kind.FUNCTION:
            return label(*args)
        if kind in (Kind.BELOW, Kind.EQUAL):
            return Indicator((sympy.Lt if kind is Kind.BELOW else sympy.Eq)(args[0], 0))
        if kind in (Kind.SUM, Kind.PRODUCT):
            operations = {
                Kind.POINT: sympy.Integral,
                Kind.INDEX: sympy.Sum if kind is Kind.SUM else sympy.Product,
            }
            for index, limit in zip(atom.bound[::-1], limits[::-1], strict=True):
                args[0] = operations[index.kind](args[0], limit)
            return args[0]
        if kind is Kind.GREATEST:
            return IndexedExtreme.make(args[0], limits[0], S.One)
        if kind is Kind.DETERMINANT:
            return sympy.Determinant(args[0])
        if kind is Kind.DRAW:
            return (
                Draw.make(label[0], args[0], Str(label[1]))
                if label[1]
                else UnlikeDraw.make(label[0], args[0])
            )
        if kind is Kind.MEAN:
            factors = Mul.make_args(args[0])
            if all(isinstance(factor, Indicator) for factor in factors):
                return P(sympy.And(*(factor.args[0] for factor in factors)), _given(label))
            return E(args[0], _given(label))
        if kind is Kind.OPAQUE and isinstance(label[0], (Expr, sympy.logic.boolalg.Boolean)):
            written = substitute(label[0], dict(zip(label[1], args, strict=True)))
            return written if isinstance(written, Expr) else Indicator(written)
        if kind is Kind.UNKNOWN and isinstance(label[0], str):
            return _partial(label, args)
        raise unsupported("a value that has no written form")

    def _any(self, item: Any, names: Mapping[Atom, Expr]) -> Expr:
        return self.write(item, names) if isinstance(item, Value) else self.write_matrix(item, names)

    def _index_symbol(self, index: Atom) -> Expr:
        if index not in self._names:
            count = len(self._names)
            name = _INDEX_NAMES[count % len(_INDEX_NAMES)] if index.kind is Kind.INDEX else "t"
            traits = {"integer" if index.is_integer else "real": True} | (
                {"positive": True} if index.sign == POSITIVE else {}
            )
            self._names[index] = Dummy(name, dummy_index=9 * 10**6 + count, **traits)
            self.symbols[self._names[index]] = index
        return self._names[index]

    def _trace_written(self, word: Word, names: Mapping[Atom, Expr]) -> Expr:
        if shape_of(word[0])[0] != 1:
            return sympy.Trace(self._product(word, names))
        row, column = (letter.args[0] if letter.kind is Kind.UNIT else None for letter in (word[0], word[-1]))
        inner = word[row is not None : len(word) - (column is not None)]
        if row is None and column is None:
            return OneByOne.make(self._product(word, names))
        place = [S.Zero if at is None else self.write(at - 1, names) for at in (row, column)]
        matrix = self._product(inner, names)
        return (
            entry_of(matrix.arg, *place[::-1])
            if isinstance(matrix, sympy.Transpose)
            else entry_of(matrix, *place)
        )

    def write_matrix(self, matrix: Matrix, names: Mapping[Atom, Expr] | None = None) -> Expr:
        if self.is_listed(matrix) and any(matrix.terms):
            return ImmutableMatrix(
                [[self.write(entry, names) for entry in row] for row in self.entries(matrix)]
            )
        terms = (
            (
                normal_form(self.write(weight, names)),
                self._product(word, names or {}) if word else sympy.Identity(matrix.rows),
            )
            for word, weight in matrix
        )
        written = [word if weight == 1 else MatMul(weight, word).doit(deep=False) for weight, word in terms]
        return MatAdd(*written).doit(deep=False) if written else sympy.ZeroMatrix(*matrix.shape)

    def _product(self, word: Word, names: Mapping[Atom, Expr]) -> Expr:
        letters = [self._letter(letter, names) for letter in word]
        return MatMul(*letters) if len(letters) > 1 else letters[0]

    def _letter(self, letter: Atom, names: Mapping[Atom, Expr]) -> Expr:
        kind, label, (rows, cols) = letter.kind, letter.label, shape_of(letter)
        if kind is Kind.MATRIX_SUM:
            indices, body = self.opened(letter.args[0].atom, ())
            total = self.write_matrix(self.unprobed((rows, cols), body), names)
            for index in indices[::-1]:
                total = (MatrixSum if index.kind is Kind.INDEX else MatrixIntegral).make(
                    total, self._limits(index, names)
                )
            return total
        args = [self._any(arg, names) for arg in letter.args]
        if kind is Kind.MATRIX:
            return label
        if kind is Kind.UNIT:
            return basis(rows, args[0] - 1) if cols == 1 else sympy.Transpose(basis(cols, args[0] - 1))
        if kind is Kind.ONES:
            return sympy.OneMatrix(rows, cols)
        if kind is Kind.BLOCK:
            sizes, place = label
            blocks = (
                sympy.Identity(cols) if k == place else sympy.ZeroMatrix(s, cols) for k, s in enumerate(sizes)
            )
            return sympy.BlockMatrix([[block] for block in blocks])
        if kind is Kind.MOMENT:
            (first, *second), given = label
            return E(first * getattr(second[0], "T", second[0]) if second else first, _given(given))
        operation = {
            Kind.TRANSPOSE: sympy.Transpose,
            Kind.INVERSE: sympy.Inverse,
            Kind.POWER: sympy.MatPow,
        }.get(kind)
        return operation(*args) if operation else self._atom(letter, names)


def _given(owners: frozenset[Any]) -> list[Any]:
    return [Indicator(owner) if isinstance(owner, Event) else owner for owner in sorted(owners, key=str)]


def _partial(label: tuple[str, int, tuple[int, ...]], args: list[Expr]) -> Expr:
    name, count, slots = label
    points = args[:count]
    function = (
        sympy.Function(name, real=True) if any(point.is_Matrix for point in points) else sympy.Function(name)
    )
    if any(points[slot].is_Matrix for slot in slots):
        raise unsupported(f"a derivative of {name} in an entry of a matrix")
    letters = {slot: points[slot] if points[slot].is_Symbol else Dummy("x", real=True) for slot in slots}
    value = function(*(letters.get(slot, point) for slot, point in enumerate(points)))
    value = sympy.Derivative(value, *(letters[slot] for slot in slots)) if slots else value
    moved = {letter: points[slot] for slot, letter in letters.items() if letter != points[slot]}
    return sympy.Subs(value, list(moved), list(moved.values())) if moved else value
