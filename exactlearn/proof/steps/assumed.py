"""Whether a point meets the assumptions, by substitution. A counterexample trusts this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from sympy import Basic, Dummy, ImmutableMatrix, Indexed, Integer, MatrixSlice, MatrixSymbol, S
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.algebra.quantifiers import conjuncts, places
from exactlearn.decide.unknowns import facts, meets
from exactlearn.errors import Undefined
from exactlearn.model.context import Context
from exactlearn.model.laws.finite import Finite
from exactlearn.numbers.polynomials import is_zero

from .instances import Instance, owner_of

Point = Mapping[Any, Any]


class Assumed:
    def __init__(self, assumptions: Sequence[Basic], general: set[Basic]) -> None:
        self.assumptions = conjuncts(assumptions, general)
        self.general = general

    def cases(self, assumption: Basic, point: Point) -> Iterator[dict[Basic, Basic]]:
        """Values of the general symbols: those where the point has data, or a symbol if it has a formula."""
        symbols = sorted(self.general & assumption.free_symbols, key=str)
        if not symbols:
            yield {}
            return
        entries = assumption.atoms(Indexed, AppliedUndef, MatrixElement, MatrixSlice)
        owners = set(map(owner_of, entries))
        read = {
            at for key in point if isinstance(key, Basic) and owner_of(key) in owners for at in places(key)
        }
        read |= {
            Integer(k)
            for m in assumption.atoms(MatrixSymbol)
            if m in point
            for k in range(-1, max(point[m].shape))
        }
        whole = [at for at in read if at.is_Integer] or [S.One]
        indices = [Integer(k) for k in range(min(whole), max(whole) + 1)]

        def options(symbol: Basic) -> Sequence[Basic]:
            readers = [entry for entry in entries if symbol in places(entry)]
            if symbol.is_Matrix:
                rows, cols = map(Instance(point), symbol.shape)
                return [ImmutableMatrix(rows, cols, lambda *_: Dummy(real=True))]
            if any(owner_of(entry) in point for entry in readers):
                return [Dummy(symbol.name, **{"real": True, **symbol.assumptions0})]
            is_argument = any(isinstance(entry, AppliedUndef) for entry in readers)
            return [
                at
                for at in (sorted(read | {*indices}) if is_argument else indices)
                if meets(at, facts(symbol))
            ]

        for values in product(*map(options, symbols)):
            at = Instance(point, case := dict(zip(symbols, values, strict=True)))
            own = (entry for entry in entries if entry.free_symbols <= assumption.free_symbols)
            if all(_is_inside(entry, at, indices) for entry in own if not isinstance(entry, AppliedUndef)):
                yield case

    def is_met(self, assumption: Basic, point: Point) -> bool:
        try:
            return all(
                _holds(Instance(point, case).truth(assumption))
                for case in list(self.cases(assumption, point))
            )
        except Undefined:
            return False

    def allows(self, point: Point) -> bool:
        is_met = all(self.is_met(assumption, point) for assumption in self.assumptions)
        laws = [law for law, value in point.items() if isinstance(value, Finite)]
        return is_met and all(map(Instance(point).is_allowed, laws))


def _is_inside(entry: Basic, at: Instance, indices: Sequence[Basic]) -> bool:
    """Whether a position is in its matrix, or a shifted index among those at which there are data."""
    if isinstance(entry, Indexed):
        return all(at(place) in indices for place in entry.indices if place.is_Add)
    starts = [cut[0] for cut in entry.args[1:]] if isinstance(entry, MatrixSlice) else entry.args[1:]
    return all(0 <= at(start) < at(size) for start, size in zip(starts, entry.parent.shape, strict=True))


def _holds(claim: Basic) -> bool:
    if claim is S.true or not claim.free_symbols:
        return claim is S.true
    return (claim.is_Equality and is_zero(claim.lhs - claim.rhs)) or Context().truth(claim) is True
