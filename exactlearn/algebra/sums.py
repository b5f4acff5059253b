"""Sums and integrals, by linearity. A sum is split into monomials, each from 1 to a plain end.

Here limits the wrong way round count negatively, so shifting and splitting need no conditions. A user's
reversed sum is empty, which `read_sums.py` sees to.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count, permutations, product
from math import comb
from typing import Any

from flint import fmpq
from sympy import S
from sympy.utilities.iterables import connected_components

from exactlearn.errors import Undefined

from .linear_maps import LinearMap
from .terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NOTHING,
    ONE,
    POSITIVE,
    ZERO,
    Atom,
    Kind,
    Matrix,
    Monomial,
    Value,
    Word,
    quotient,
    shape_of,
)
from .words import Words

MOST_TERMS = 200  # of a sum that is written out
_MOST_SPLIT_OFF, _MOST_INDICES, _HIGHEST_POWER = 8, 5, 12
BY_ENTRIES = "writing the matrices out by entries"
_CUT = "splitting the range of the integral"
_SHIFT, _SPLIT, _SWAP = "shifting the index", "splitting the range", "exchanging the order"


class Sums(Words):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self.infinity = self.intern(Kind.SYMBOL, S.Infinity, (), None)
        self.shifts_to_start = False  # whether integrals start at 0, and sums that read no indexed data at 1
        self.exchanges = False  # whether integrals and series may be taken in another order
        self.needs_absolute_convergence = False
        self.lengths: list[Value] = []  # of the ranges that are taken not to be reversed
        self._maps: dict[tuple[Atom, ...], LinearMap] = {}

    # Indices.

    def index(self, low: Value, high: Value, avoid: Iterable[Atom] = (), kind: Kind = Kind.INDEX) -> Atom:
        """It is known to lie in its range only if that runs upwards."""
        taken = set(avoid)
        indices = (self._index(kind, level, low, high) for level in count())
        return next(index for index in indices if index not in taken)

    def _index(self, kind: Kind, level: int, low: Value, high: Value) -> Atom:
        def build(low: Value, high: Value) -> Value:
            return self._index(kind, level, low, high).value

        atom = self.intern(kind, level, [low, high], build, is_integer=kind is Kind.INDEX)
        if not atom.facts and self.runs_upwards(atom):
            ends = (atom.value - low, high - atom.value)
            atom.facts = tuple(fact for fact in ends if self.infinity not in fact.atoms)
            for end, strict, weak in ((low, POSITIVE, NONNEGATIVE), (high, NEGATIVE, NONPOSITIVE)):
                if self.infinity not in end.atoms and not (sign := self.sign(end)) & ~weak:
                    atom.sign = strict if sign == strict or kind is Kind.POINT else weak
        return atom

    def fresh(self, like: Atom, low: Value, high: Value, avoid: Iterable[Atom]) -> Atom:
        return self.index(low, high, avoid, like.kind)

    def is_finite(self, index: Atom) -> bool:
        return index.kind is Kind.INDEX and not any(self.infinity in end.atoms for end in index.args)

    def length(self, index: Atom) -> Value | None:
        low, high = index.args
        return None if self.infinity in low.atoms | high.atoms else high - low + int(index.kind is Kind.INDEX)

    def runs_upwards(self, index: Atom, is_strict: bool = False) -> bool:
        """With `is_strict`, whether the range is not empty either."""
        if (length := self.length(index)) is None:
            return self.infinity.value not in (index.args[0], -index.args[1])
        return self.is_positive(length) if is_strict else self.is_nonnegative(length)

    def within(self, index: Atom, point: Value) -> Value:
        """The indicator that the point is in the index's range."""
        gaps = (point - index.args[0], index.args[1] - point)
        return Value.product(self.indicator(g, NONNEGATIVE) for g in gaps if self.infinity not in g.atoms)

    # Sums and integrals.

    def totals(self, indices: Sequence[Atom], body: Value) -> Value:
        """The first index is the outermost."""
        for index in indices[::-1]:
            body = self.total(index, body)
        return body

    def total(self, index: Atom, body: Value) -> Value:
        length = self.length(index)
        number = length.whole if index.kind is Kind.INDEX and length is not None else None
        if number is not None and abs(number) <= MOST_TERMS:
            return self._terms(index, body, index.args[0], number)
        memo, parts = self.memos["total"], []
        for monomial, weight in self.simplified(body).split(lambda atom: index in atom.free).items():
            if (index, monomial) not in memo:
                memo[index, monomial] = self._total(index, monomial)
            parts.append(weight * memo[index, monomial])
        return Value.total(parts)

    def _terms(self, index: Atom, body: Value, start: Value, number: int) -> Value:
        steps = range(number) if number >= 0 else range(number, 0)
        terms = Value.total(self.substitute(body, {index: start + step}) for step in steps)
        return terms if number >= 0 else -terms

    def _total(self, index: Atom, monomial: Monomial) -> Value:
        if not monomial and (length := self.length(index)) is not None:
            return length
        if index.kind is Kind.INDEX and (found := self._at_delta(index, monomial)) is not None:
            return found
        if not self.is_finite(index) and (inner := self._inner_sum([index], monomial)):
            return self.totals(inner[0], self.total(index, inner[1]))
        if self.exchanges and not self.is_finite(index) and (inner := self._by_fubini(index, monomial)):
            return self._each([index, *inner[0]], inner[1])
        low, high = index.args
        if index.kind is Kind.POINT:
            return self._integral(index, monomial)
        slopes = {line[0] for line in self._lines(index, monomial)}
        if slopes == {-ONE} and self.is_finite(index):
            self.used[_SHIFT] += 1
            return self.total(index, self.substitute(Value.term(monomial), {index: low + high - index.value}))
        shift = self._anchor(index, monomial) if self.is_finite(index) else None
        if self.infinity not in low.atoms and (shift or low != ONE or (high.offset and high.atoms)):
            with suppress(Undefined):  # a term outside the range may not exist
                if (found := self._in_usual_range(index, Value.term(monomial), shift)) is not None:
                    return found
        return self._nested([index], monomial)

    def _by_fubini(self, outer: Atom, monomial: Monomial) -> tuple[list[Atom], Value] | None:
        """Opens an inner integral or series, if the whole is smooth on a box or has an unknown function."""
        inner = (a for a, _ in monomial if a.kind is Kind.SUM and not any(outer in i.free for i in a.bound))
        if (
            found := next(filter(None, (self.distributed(monomial, a, [outer]) for a in inner)), None)
        ) is None:
            return None
        indices, body = [outer, *found[0]], found[1]
        kinds = {atom.kind for atom in body.free if not atom.free.isdisjoint(indices)}
        parts = (body, *(atom.args[0] for atom in body.free if atom.kind is Kind.EXP))
        has_pole = any(a in indices and power < 0 for part in parts for m in part.terms for a, power in m)
        if kinds <= {Kind.POINT, Kind.EXP} and not has_pole and None not in map(self.length, indices):
            return found
        if kinds.isdisjoint((Kind.UNKNOWN, Kind.ENTRY)):
            return None
        self.needs_absolute_convergence = True
        return found

    def _integral(self, point: Atom, monomial: Monomial) -> Value:
        (low, high), term = point.args, Value.term(monomial)

        def between(start: Value, stop: Value, body: Value) -> Value:
            other = self.fresh(point, start, stop, term.free - {point})
            return self.total(other, self.substitute(body, {point: other.value}))

        if self.is_zero(high - low):
            return NOTHING
        if (
            self.length(point) is not None
            and (primitive := self._antiderivative(point, monomial)) is not None
        ):
            return self.substitute(primitive, {point: high}) - self.substitute(primitive, {point: low})
        if not self.runs_upwards(point) and self.runs_upwards(self.fresh(point, high, low, ())):
            return -between(high, low, term)
        for atom in term.atoms if self.runs_upwards(point) and not self.shifts_to_start else ():
            if atom.kind in (Kind.BELOW, Kind.EQUAL) and (solved := self.solution(atom.args[0], [point])):
                if atom.kind is Kind.EQUAL:
                    return NOTHING
                is_end = any(self.is_zero(solved[1] - end) for end in point.args)
                if self.within(point, solved[1]) == ONE and not is_end:
                    self.used[_CUT] += 1
                    return between(low, solved[1], term) + between(solved[1], high, term)
        if self.shifts_to_start and low and high:
            self.used[_CUT] += 1
            return between(NOTHING, high, term) - between(NOTHING, low, term)
        return self._sum_atom([point], monomial)

    def _antiderivative(self, point: Atom, monomial: Monomial) -> Value | None:
        """Of a power of the point, or of a derivative of an unknown function at it."""
        if len(monomial) != 1:
            return None
        ((atom, power),) = monomial
        if atom is point and power > 0:
            return point.value ** (int(power) + 1) * fmpq(1, int(power) + 1)
        if (
            atom.kind is Kind.UNKNOWN
            and power == 1
            and atom.label[1] == 1
            and atom.label[2]
            and atom.args[0] == point.value
        ):
            self.used["the fundamental theorem of calculus"] += 1
            return self.unknown(
                atom.label[0], [point.value], [(0, NOTHING, NOTHING)] * (len(atom.label[2]) - 1)
            )
        return None

    def unknown(
        self, name: Any, points: list[Any], taken: list[tuple[int, Value, Value]], **traits: Any
    ) -> Value:
        raise NotImplementedError

    @staticmethod
    def _lines(index: Atom, monomial: Monomial) -> list[tuple[Value, Value]]:
        """The slope and intercept of each position at which it reads data, if that is linear in the index."""
        lines = (p.line(index) for atom, _ in monomial for p in atom.positions if index in p.free)
        return [line for line in lines if line and line[1].is_integer]

    def _anchor(self, index: Atom, monomial: Monomial) -> Value | None:
        """The least c for which the monomial reads data at index + c."""
        shifts = [shift for slope, shift in self._lines(index, monomial) if slope == ONE]
        is_comparable = all((shift - shifts[0]).whole is not None for shift in shifts)
        return min(shifts, key=lambda shift: shift.offset) if shifts and is_comparable else None

    def _in_usual_range(self, index: Atom, body: Value, shift: Value | None) -> Value | None:
        low, high = index.args
        if shift is None:
            shift = 1 - low if self.shifts_to_start else NOTHING
        parts = []
        for end in (high + shift if self.is_finite(index) else high, low + shift - 1):
            plain = end - end.offset
            if end.offset.q != 1 or abs(end.offset) > _MOST_SPLIT_OFF:
                return None
            new = self.index(ONE, plain, body.free - {index})
            shifted = self.substitute(body, {index: new.value - shift}) if plain else NOTHING
            groups = shifted.split(lambda atom, new=new: new in atom.free)  # type: ignore[misc]
            whole = Value.total(weight * self._nested([new], monomial) for monomial, weight in groups.items())
            parts.append(whole + self._terms(index, body, plain + 1 - shift, int(end.offset.p)))
            self.used[_SPLIT] += bool(end.offset) or bool(plain and len(parts) > 1)
        self.used[_SHIFT] += bool(shift) and not any(atom.kind is Kind.UNIT for atom in body.free)
        return parts[0] - parts[1]

    def _nested(self, indices: list[Atom], monomial: Monomial) -> Value:
        """One sum over all the indices that are left once the sums inside it are opened."""
        for index in indices[::-1]:
            others = [other for other in indices if other is not index]
            is_innermost = not any(index in other.free for other in others)
            if is_innermost and (found := self._eliminated(index, monomial, others)) is not None:
                return self.totals(others, found)
        links = [
            (a, b)
            for atom in (*indices, *(atom for atom, _ in monomial))
            for a, b in product(atom.free & {*indices}, repeat=2)
        ]
        if len(indices) > 1 and len(groups := connected_components((indices, links))) > 1:
            own = ([power for power in monomial if not power[0].free.isdisjoint(group)] for group in groups)
            parts = zip(groups, map(tuple, own), strict=True)
            return Value.product(
                self._nested([i for i in indices if i in group], part) for group, part in parts
            )
        body = Value.term(monomial)
        for place, inner in enumerate(indices):
            outer = inner.args[1].atom
            if outer in indices and inner.args[0] == ONE == outer.args[0] and outer.facts:
                wide = self.index(ONE, outer.args[1], {*body.free, *indices})
                body = self.substitute(body, {inner: wide.value})
                body *= self.indicator(outer.value - wide.value, NONNEGATIVE)
                return self._each([*indices[:place], wide, *indices[place + 1 :]], body)
        if all(map(self.is_finite, indices)) and (opened := self._inner_sum(indices, monomial)):
            return self._each([*indices, *opened[0]], opened[1])
        return self._sum_atom(indices, monomial)

    def _each(self, indices: list[Atom], body: Value) -> Value:
        groups = self.simplified(body).split(lambda atom: not atom.free.isdisjoint(indices))
        return Value.total(weight * self._nested(indices, monomial) for monomial, weight in groups.items())

    def _inner_sum(self, indices: Sequence[Atom], monomial: Monomial) -> tuple[list[Atom], Value] | None:
        inner = (
            a for a, _ in monomial if self.is_finite_sum(a) and len(indices) + len(a.bound) <= _MOST_INDICES
        )
        return next(filter(None, (self.distributed(monomial, atom, indices) for atom in inner)), None)

    def is_finite_sum(self, atom: Atom) -> bool:
        return atom.kind is Kind.SUM and all(map(self.is_finite, atom.bound))

    def distributed(
        self, monomial: Monomial, total: Atom, avoid: Iterable[Atom] = ()
    ) -> tuple[list[Atom], Value] | None:
        """The indices of a sum that is a factor, and its term times the other factors."""
        if (rest := quotient(monomial, ((total, 1),))) is None:
            return None
        indices, body = self.opened(total, {*avoid, *Value.term(monomial).free})
        return indices, Value.term(rest) * body

    def _eliminated(self, index: Atom, monomial: Monomial, others: Sequence[Atom]) -> Value | None:
        """The sum over one index, if it has a closed form."""
        if (found := self._at_delta(index, monomial)) is not None:
            return found
        own = tuple(power for power in monomial if index in power[0].free)
        rest, (low, high) = Value.term(tuple(power for power in monomial if power not in own)), index.args
        powers = dict(own)
        degree = int(powers.pop(index, 0))
        line = (
            next(iter(powers)).args[0].line(index) if [atom.kind for atom in powers] == [Kind.BELOW] else None
        )
        if (
            line
            and line[0] in (ONE, -ONE)
            and line[1].is_integer
            and self.within(index, -line[1] * line[0]) == ONE
        ):
            (low, high), powers = (low, -line[1] - 1) if line[0] == ONE else (line[1] + 1, high), {}
        if self.is_finite(index) and not powers and 0 <= degree <= _HIGHEST_POWER:
            self.used["the formula for a sum of powers"] += bool(degree)
            return rest * (_power_sum(high, degree) - _power_sum(low - 1, degree))
        if (found := self._contracted(index, own)) is not None:
            self.used[BY_ENTRIES] += 1
            return rest * found
        if others and any(atom.kind is Kind.SUM for atom in self.definitions):
            found = self._sum_atom([index], own)
            if not any(atom.kind is Kind.SUM and not atom.free.isdisjoint(others) for atom in found.atoms):
                return rest * found
        return None

    def _at_delta(self, index: Atom, monomial: Monomial) -> Value | None:
        for atom, _ in monomial if self.runs_upwards(index) else ():
            line = atom.args[0].line(index) if atom.kind is Kind.EQUAL else None
            if line and line[0] in (ONE, -ONE) and line[1].is_integer:
                point = -line[1] * line[0]
                inside = self.within(index, point)
                return inside and inside * self.substitute(Value.term(monomial), {index: point})
        return None

    def _contracted(self, index: Atom, monomial: Monomial) -> Value | None:
        """The sum of e_i is a column of ones, and that of e_i e_i' the identity."""
        columns: list[Matrix] = []

        def is_own(letter: Atom) -> bool:
            size = shape_of(letter)[0] * shape_of(letter)[1]
            return (
                letter.kind is Kind.UNIT
                and letter.args[0].atom is index
                and index.args == (ONE, self.size(size))
            )

        for atom, power in monomial:
            word: Word = atom.label if atom.kind is Kind.TRACE else ()
            ends = [letter for letter in word if index in letter.free]
            if not ends or power not in (1, 2) or not all(map(is_own, ends)):
                return None
            if len(ends) == 2:
                return self.trace(Matrix.of(word[1:-1])) if monomial == ((atom, 1),) else None
            rest = Matrix.of(word[1:]) if is_own(word[0]) else self.transpose(Matrix.of(word[:-1]))
            columns += [rest] * int(power)
        if not 1 <= len(columns) <= 2:
            return None
        row = self.transpose(columns[1]) if columns[1:] else self.unit(columns[0].rows, None, True)
        return self.trace(self.multiply(row, columns[0]))

    def _sum_atom(self, indices: Sequence[Atom], monomial: Monomial) -> Value:
        """Averaged over the orders of like indices, so that their names do not matter."""
        body = Value.term(monomial)
        bound, body = self._renamed(indices, body)
        groups: dict[object, list[Atom]] = {}
        for index in bound:
            has_dependant = any(index in other.free for other in bound if other is not index)
            groups.setdefault(index if has_dependant else (index.kind, index.args), []).append(index)
        orders = list(product(*map(permutations, groups.values())))
        plain = [index for group in groups.values() for index in group]
        maps = (
            {a: b.value for a, b in zip(plain, sum(order, ()), strict=True) if a is not b} for order in orders
        )
        average = Value.total(self.substitute(body, each) for each in maps) * fmpq(1, len(orders))
        # i < j and j < i add up to what has no order in it, and that part may have a closed form.
        orderings = {
            a for a in body.atoms | average.atoms if a.kind is Kind.BELOW and len(a.free & {*bound}) > 1
        }
        parts = average.split(orderings.__contains__)
        unordered = parts.get((), NOTHING) if body.atoms & orderings else NOTHING
        average, rest = average - unordered, self._each(list(bound), unordered)
        if bound not in self._maps:
            self._maps[bound] = LinearMap(self, lambda atom: not atom.free.isdisjoint(bound))
            if len(bound) == 1 and (length := self.length(bound[0])) is not None:
                self._maps[bound].add(ONE, length)
        if (known := self._maps[bound].image(average)) is not None:
            self.used[_SWAP] += len(bound) > 1
            return self.simplified(known + rest)
        atom = self.intern(Kind.SUM, None, [body], self.totals, bound=bound)
        self._maps[bound].add(average, atom.value - rest)
        atom.is_integer = body.is_integer and all(map(self.is_finite, bound))
        if all(map(self.runs_upwards, bound)) and (sign := self.sign(body)) & ~ZERO in (POSITIVE, NEGATIVE):
            atom.sign &= sign if all(self.runs_upwards(index, True) for index in bound) else sign | ZERO
        return self.value_of(atom)

    def _renamed(self, indices: Sequence[Atom], body: Value) -> tuple[tuple[Atom, ...], Value]:
        """With the first indices that the body does not use otherwise."""
        taken = {atom for atom in body.free.union(*(i.free for i in indices)) if atom not in indices}
        names: dict[Atom, Value] = {}
        for index in indices:
            low, high = (self.substitute(end, names) for end in index.args)
            new = self.fresh(index, low, high, taken)
            taken.add(new)
            names[index] = new.value
        bound = tuple(sorted(atom for name in names.values() for atom in name.atoms))
        return bound, self.substitute(body, {old: new for old, new in names.items() if new.atom is not old})


def _power_sum(end: Value, degree: int) -> Value:
    """Faulhaber's formula for the sum of i^degree from 1."""
    weights = (comb(degree + 1, k) * fmpq.bernoulli(k) * (-1) ** k / (degree + 1) for k in range(degree + 1))
    return Value.total(end ** (degree + 1 - k) * weight for k, weight in enumerate(weights))
