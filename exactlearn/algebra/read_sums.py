"""Reads sums, products, integrals, statistics and suprema."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy
from sympy import Dummy, Expr, Integral, Product, S, Sum, Tuple
from sympy.core.relational import Relational

from exactlearn.model.branching import Branching, Indicator, Maximum, Minimum
from exactlearn.model.matrices import (
    MatrixAggregate,
    MatrixIntegral,
)
from exactlearn.model.random_vectors import IndexedExtreme
from exactlearn.model.scope import sources, substitute
from exactlearn.model.statistics import Draw, Extreme, Greatest, SampleProduct, Statistic, Total
from exactlearn.model.unknown_functions import Member, MemberValue, Supremum

from .expectations import randomness
from .reader import Reader, Scope, reads
from .ring import unsupported
from .terms import HALF, NONNEGATIVE, ONE, POSITIVE, Atom, Kind, Value


class SumReader(Reader):
    def ranged(
        self, limits: Iterable[Tuple], scope: Scope, kind: Kind = Kind.INDEX
    ) -> tuple[list[Atom], Scope]:
        """An index for each of the limits, the outermost first, and the scope inside them."""
        indices = []
        for symbol, *ends in limits:
            low, high = (self._end(end, scope) for end in ends)
            # A mean passes through a sum or an integral only if its range is fixed.
            if randomness(low) or randomness(high):
                raise unsupported("a sum or an integral with a random limit")
            indices.append(index := self.index(low, high, scope.atoms, kind))
            scope = scope.binding(
                {symbol: index.value}, False, [index] * (not self.runs_upwards(index, True))
            )
        return indices, scope

    def _end(self, end: Expr, scope: Scope) -> Value:
        if end in (S.Infinity, S.NegativeInfinity):
            return self.infinity.value * (1 if end is S.Infinity else -1)
        return self.simplified(self.read(end, scope))

    def _narrowed(self, body: Expr, limits: Tuple, scope: Scope, kind: Kind) -> Tuple:
        """The part of the range where the bounds that guard the whole body hold."""
        guards = [factor.args[0] for factor in sympy.Mul.make_args(body) if isinstance(factor, Indicator)]
        if isinstance(body, Branching) and list(body.options[1:]) == [0]:
            guards.append(body.events()[0])
        if not guards:
            return limits
        (x, *ends), (index,) = limits, self.ranged([limits], scope, kind)[0]
        for bound in (part for guard in guards for part in sympy.And.make_args(guard)):
            if isinstance(bound, Relational) and bound.rel_op not in ("==", "!=") and x in bound.args:
                is_upper = bound.lts == x
                step = int(kind is Kind.INDEX and "=" not in bound.rel_op)
                end = bound.gts - step if is_upper else bound.lts + step
                if (
                    not end.has(x)
                    and not end.is_infinite
                    and not sources(end)
                    and (kind is Kind.POINT or end.is_integer)
                ):
                    ends[is_upper] = (
                        end if self.within(index, self.read(end, scope)) == ONE else ends[is_upper]
                    )
        (inner,), _ = self.ranged([narrower := Tuple(x, *ends)], scope, kind)
        return narrower if self.runs_upwards(index) and self.runs_upwards(inner) else limits

    @reads
    def _read_aggregate(self, expr: Sum | Product | Integral | MatrixAggregate, scope: Scope) -> Any:
        body, *inner, limits = expr.args
        body = type(expr)(body, *inner) if inner else body
        if len(limits) < 3:  # an antiderivative is an integral from some fixed point
            start = Dummy("c", real=True, dummy_index=8 * 10**6 - 1)
            limits = Tuple(limits[0], start, limits[-1])
        kind = Kind.POINT if isinstance(expr, (Integral, MatrixIntegral)) else Kind.INDEX
        limits = (
            limits
            if isinstance(expr, (Product, MatrixAggregate))
            else self._narrowed(body, limits, scope, kind)
        )
        occurs = self._not_reversed(limits, scope) if kind is Kind.INDEX else ONE
        found = self._over_range(expr, body, limits, scope, kind)
        if occurs == ONE:
            return found
        return self.choice(occurs, found, ONE) if isinstance(expr, Product) else found * occurs

    def _not_reversed(self, limits: Tuple, scope: Scope) -> Value:
        """Its indicator, since a reversed range is empty; or 1, if the claim can have that as a condition."""
        length = self.length(self.ranged([limits], scope)[0][0])
        if length is None or self.is_nonnegative(length):
            return ONE
        is_linear = all(sum(power for _, power in monomial) in (0, 1) for monomial in length.terms)
        is_plain = is_linear and all(atom.kind in (Kind.SYMBOL, Kind.ENTRY) for atom in length.atoms)
        if not (is_plain and scope.occurs_with(length)) or self.is_positive(-length):
            return self.indicator(length, NONNEGATIVE)
        self.learn(length, NONNEGATIVE)
        self.lengths.append(length)
        return ONE

    def is_definite(self, atom: Atom) -> bool:
        """Whether it is an integral or a series of a given function, which the engine may know."""
        if atom.kind is not Kind.SUM or self.is_finite_sum(atom) or atom.random:
            return False
        unknowns = (Kind.ENTRY, Kind.UNKNOWN, Kind.MATRIX, Kind.PROBE, Kind.INDEX, Kind.POINT)
        return not any(
            part.kind in unknowns for part in (*atom.free, *atom.args[0].free.difference(atom.bound))
        )

    def _over_range(self, expr: Expr, body: Expr, limits: Tuple, scope: Scope, kind: Kind) -> Any:
        (index,), inside = self.ranged([limits], scope, kind)
        count = (self.length(index) or ONE * HALF).whole if kind is Kind.INDEX else None
        if count is not None and 0 <= count <= 50 and not expr.is_Matrix:
            terms = (self.read(body, scope.binding({limits[0]: index.args[0] + k})) for k in range(count))
            return (Value.product if isinstance(expr, Product) else Value.total)(terms)
        if expr.is_Matrix:
            total = self.matrix_total([index], self.read_matrix(body, inside))
            definite = filter(self.is_definite, sorted(total.free)) if self.is_evaluating else ()
            values = ((atom, self._evaluated(self.write(atom.value), Scope())) for atom in definite)
            return self.substitute(total, {atom: value for atom, value in values if value is not None})
        return (self.product if isinstance(expr, Product) else self.totals)([index], self.read(body, inside))

    @reads
    def _read_indexed_extreme(self, expr: IndexedExtreme, scope: Scope) -> Value:
        term, limits, side = expr.args
        if (count := limits[2] - limits[1] + 1).is_Integer and count <= 4:
            terms = (substitute(term, {limits[0]: limits[1] + k}) for k in range(count))
            return self.read((Maximum if side > 0 else Minimum)(*terms), scope)
        indices, inside = self.ranged([limits], scope)
        return self.greatest(indices, self.read(term, inside) * int(side)) * int(side)

    @reads
    def _read_statistic(self, expr: Statistic, scope: Scope) -> Value:
        if not isinstance(expr, (Total, SampleProduct, Extreme)):
            return self._opaque(expr, scope)
        self.size(expr.sample.n)
        return self.read(as_indexed(expr), scope)

    @reads
    def _read_supremum(self, expr: Supremum, scope: Scope) -> Value:
        indices, inside = self.over_class(expr, scope)
        return self.greatest(indices, self.read(expr.args[0], inside))

    def over_class(self, supremum: Supremum, scope: Scope) -> tuple[list[Atom], Scope]:
        """A class is a range of unknown length."""
        count = self.intern(Kind.OPAQUE, (supremum.functions, ()), (), None, sign=POSITIVE, is_integer=True)
        index = self.index(ONE, count.value, scope.atoms)
        return [index], scope.binding({Member.make(supremum.functions): index.value})

    @reads
    def _read_member_value(self, expr: MemberValue, scope: Scope) -> Value:
        value = self.unknown(expr.functions, [self.read(arg, scope) for arg in expr.args], [])
        if (bound := expr.functions.bound) is not None and value.atom is not None:
            value.atom.facts = (self.read(bound) - value, self.read(bound) + value)
        return value


def as_indexed(statistic: Statistic) -> Expr:
    """A sum, product or extreme over the draws, with an index."""
    term, limits = in_index(statistic)
    if isinstance(statistic, Extreme):
        return IndexedExtreme.make(term, limits, S.One if isinstance(statistic, Greatest) else S.NegativeOne)
    return statistic.weight * Sum(term, limits) if isinstance(statistic, Total) else Product(term, limits)


def in_index(statistic: Statistic) -> tuple[Expr, Tuple]:
    """The term of a statistic, and the limits of its index."""
    index = Dummy("i", integer=True, dummy_index=8 * 10**6 + statistic.scope)
    draws = {name: Draw.make(statistic.sample, index, slot.args[1]) for name, slot in statistic.slots.items()}
    return statistic.at(draws)[0], Tuple(index, S.One, statistic.sample.n)
