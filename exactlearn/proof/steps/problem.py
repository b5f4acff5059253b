"""What the symbols of a claim are used for, and which of them its assumptions define."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy
from sympy import (
    Basic,
    Dummy,
    Eq,
    Expr,
    Indexed,
    IndexedBase,
    Lambda,
    MatrixSymbol,
    S,
    Symbol,
    Tuple,
)

from exactlearn.algebra import equations_of
from exactlearn.algebra.quantifiers import indices_in, is_formula, places
from exactlearn.model.events import Event, Independent
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.matrices import Gradient, MatrixIntegral, MatrixSum
from exactlearn.model.node import Noun
from exactlearn.model.random_vectors import ArbitraryJoint, IndexedExtreme, UnlikeDraw, UnlikeDraws
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Source, as_written
from exactlearn.model.statistics import Draw
from exactlearn.model.structure import model_parts
from exactlearn.model.variables import RandomVariable

from .assumed import Assumed
from .instances import owner_of

_VALUE = Dummy("value")
_COUNTED = (sympy.factorial, sympy.binomial, sympy.factorial2, sympy.KroneckerDelta)
_NEED_FORMULAS = (sympy.Derivative, Gradient, sympy.Integral, MatrixIntegral, sympy.Limit, Noun, Source)
_UNKNOWNS = (Symbol, MatrixSymbol, IndexedBase, type, Arbitrary, ArbitraryJoint)


class Problem(Assumed):
    """A claim with its assumptions, and what its symbols are used for."""

    def __init__(self, claim: Basic, assumptions: Sequence[Basic], general: set[Basic]) -> None:
        super().__init__(assumptions, general)
        self.claim, parts = claim, model_parts(claim, *assumptions)

        def of_kind(*kinds: type) -> list[Any]:
            return [part for part in parts if isinstance(part, kinds)]

        series = [limits for part in of_kind(sympy.Sum, sympy.Product) for limits in part.limits]
        ranges = [*series, *(part.args[1] for part in of_kind(MatrixSum, IndexedExtreme))]
        sizes = Tuple(
            *(size for part in parts if part.is_Matrix for size in part.shape),
            *(high for *_, high in ranges),
            *(sample.n for sample in of_kind(Sample)),
            *(law.args[2] for law in of_kind(UnlikeDraws)),
        )
        self.sizes = sorted(sizes.free_symbols, key=str)
        starts = Tuple(*(low for _, low, _ in ranges), *(draw.args[1] for draw in of_kind(Draw, UnlikeDraw)))
        self.positions = starts.free_symbols | indices_in(claim)
        self.counts = Tuple(*of_kind(*_COUNTED)).free_symbols
        self.events = sorted(set(map(as_written, of_kind(Event))), key=str)
        self.constants = sorted(
            {x for part in parts if part.is_Relational for x in part.args if x.is_Integer}
        )
        # A conditional moment is easy to fix where the condition has one value.
        self.given = {
            v for a in assumptions if a.is_Relational for v in a.free_symbols if isinstance(v, RandomVariable)
        }
        self.has_roots = any(not power.exp.is_integer for power in of_kind(sympy.MatPow))
        self.is_independent = any(isinstance(assumption, Independent) for assumption in assumptions)
        # Under an infinite sum or integral, data and functions are formulas that fall off fast.
        integrals = of_kind(sympy.Integral, MatrixIntegral)
        ends = Tuple(*series, *(limits for part in integrals for limits in part.args[1:]))
        self.decay = 2 if ends.has(S.NegativeInfinity) else int(ends.has(S.Infinity))
        self.formulas = {
            x.base for part in of_kind(sympy.Sum) if part.has(S.Infinity) for x in part.atoms(Indexed)
        }
        self.is_tabulated = not (self.decay or of_kind(*_NEED_FORMULAS) or any(map(is_formula, assumptions)))
        self.definitions: dict[Any, Eq] = {}
        rest = [assumption for assumption in self.assumptions if not self._defines(assumption)]
        self.others = [e for a in rest for e in (equations_of(a) if isinstance(a, Independent) else [a])]
        self.others.sort(key=lambda assumption: not assumption.free_symbols <= {*self.sizes})

    def _defines(self, assumption: Basic) -> bool:
        """A formula for a function at one point may as well hold at all."""
        for left, right in (assumption.args, assumption.args[::-1]) if isinstance(assumption, Eq) else ():
            equation, indices = Eq(left, right, evaluate=False), {*places(left)}
            is_general = isinstance(left, Indexed) and indices <= self.general and len(indices) == left.rank
            key = owner_of(left) if is_general or is_formula(equation) else left
            is_taken = key in self.general or key in self.definitions or key in self.unknowns(right)
            is_whole = isinstance(key, Symbol) and key.is_integer and not right.is_integer
            if isinstance(key, _UNKNOWNS) and not (is_taken or is_whole):
                self.definitions[key] = equation
                return True
        return False

    def bounds(self, unknown: Expr) -> list[Lambda]:
        """The assumptions that compare a symbol, or every entry of its family, with a number."""

        def is_it(side: Basic) -> bool:
            is_entry = isinstance(side, Indexed) and {*side.indices} <= self.general
            return side == unknown or (is_entry and side.base == owner_of(unknown))

        relations = (a for a in self.others if a.is_Relational and not a.is_Equality)
        pairs = ((a, side) for a in relations for side in a.args if any(x.is_Rational for x in a.args))
        return [Lambda(_VALUE, a.xreplace({side: _VALUE})) for a, side in pairs if is_it(side)]

    def cost_of_solving(self, unknown: Any) -> tuple[bool, int]:
        """Least for a real unknown that few assumptions hold, and in few powers."""
        own = [assumption for assumption in self.others if unknown in self.unknowns(assumption)]
        powers = [p for assumption in own for p in assumption.atoms(sympy.Pow) if unknown in self.unknowns(p)]
        return bool(getattr(unknown, "is_integer", False)), len(own) + len(powers)

    def unknowns(self, expr: Basic) -> list[Any]:
        """Those that it depends on, through the definitions too."""
        labels = {entry.base.label for entry in expr.atoms(Indexed)}
        parts = (*model_parts(expr), *sorted(expr.free_symbols - labels, key=str))
        keys = dict.fromkeys(
            k for k in map(owner_of, parts) if isinstance(k, _UNKNOWNS) or getattr(k, "is_implicit", False)
        )
        further = (self.unknowns(self.definitions[key].rhs) for key in keys if key in self.definitions)
        return list(dict.fromkeys([*keys, *(key for each in further for key in each)]))
