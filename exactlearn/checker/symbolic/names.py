"""What each name of a typed step stands for: a symbol, a matrix, a family or a random variable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import sympy
from sympy import Basic, Dummy, Expr, IndexedBase, Integer, MatrixSymbol, Mul, S, Symbol

from exactlearn.model.events import Independent
from exactlearn.model.laws.arbitrary import Arbitrary
from exactlearn.model.matrices import UnknownMatrix, entry_of, row_of
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources
from exactlearn.model.variables import rv

from ..formulas import Unreadable
from .roles import Independence, Roles
from .shapes import ROWS, Size, Slot, Typing
from .terms import UNREAD, Key, Term, is_letter
from .usage import Usage
from .writing import written, written_name

_CONSTANTS = {Key("e"): S.Exp1, Key("pi"): S.Pi, Key("infinity"): S.Infinity}


class Names(Roles):
    def __init__(
        self, typing: Typing, terms: Sequence[Term], usage: Usage, independence: Independence
    ) -> None:
        super().__init__(typing, terms, usage, independence)
        self.bound: dict[tuple[Any, ...], Basic] = {}
        self.conditions: dict[Basic, None] = {}  # that the notation takes for granted
        self.is_exact = True
        self.is_conventional = False  # whether one of several conventions was taken
        self._sizes: dict[Size, Expr] = {}
        self._ranges: dict[Basic, tuple[Expr, Expr]] = {}  # of the indices that are bound here
        self._summed: dict[tuple[Any, int], tuple[Expr, Expr]] = {}
        self._free_indices: set[tuple[Any, int, Expr]] = set()
        self._label = ""

    def __call__(self, part: Term) -> Any:
        raise NotImplementedError

    # Sizes and ranges.

    def size(self, size: Size) -> Expr:
        root = size.root
        if root not in self._sizes:
            if isinstance(root.value, list):
                self._sizes[root] = sympy.Add(*map(self.size, root.value))
            elif root.value is None:
                self._sizes[root] = Symbol(f"size {len(self._sizes) + 1}", integer=True, positive=True)
            else:
                self._sizes[root] = self(root.value) if isinstance(root.value, Term) else Integer(root.value)
        return self._sizes[root]

    def sizes(self, part: Term) -> tuple[Expr, Expr]:
        return self.size(part.shape[0]), self.size(part.shape[1])

    def limits(self, series: Term) -> tuple[Expr, Expr] | None:
        found = self.range_of(series)
        if isinstance(found, Size):
            return S.One, self.size(found)
        return found and (self(found[0]), self(found[1]))

    @contextmanager
    def ranging(self, index: Symbol, limits: tuple[Expr, Expr]) -> Iterator[None]:
        outer, self._ranges = self._ranges, {**self._ranges, index: limits}
        try:
            yield
        finally:
            self._ranges = outer

    def count(self, region: Term) -> Expr:
        """How many members a set has."""
        head = region.args[0] if region.op == "call" else region
        name, points = f"|{written_name(head.label)}|", self._points_of(region)
        traits = {"integer": True, "positive": True}
        return sympy.Function(name, **traits)(*points) if points else Symbol(name, **traits)

    def _points_of(self, region: Term) -> list[Expr]:
        return [
            self(arg)
            for arg in (region.args[0].args + region.args[1:] if region.op == "call" else region.args)
        ]

    def member(
        self, region: Term, is_continuous: bool, index: Symbol, variable: Term, is_index: bool
    ) -> Expr:
        head = region.args[0] if region.op == "call" else region
        name, points = (
            f"{'point' if is_continuous else 'member'} of {written_name(head.label)}",
            [*self._points_of(region), index],
        )
        if variable.shape:
            return UnknownMatrix.of(name, points, *self.sizes(variable))
        traits = (
            {"integer": True}
            if is_index
            else {"positive" if variable.label in self.positive else "real": True}
        )
        return IndexedBase(name, **traits)[tuple(points)]

    # What the notation takes for granted.

    def note_positive(self, value: Expr) -> None:
        """Each factor under a root or a logarithm is taken to be positive, as the laws of powers need."""
        bound = sympy.Tuple(*self.bound.values()).free_symbols
        for factor in Mul.make_args(value):
            base, exponent = factor.as_base_exp()
            is_plain = base.is_Add or isinstance(base, sympy.Determinant)
            if is_plain and not (
                exponent.is_even
                or base.is_positive
                or base.is_number
                or base.free_symbols & bound
                or sources(base)
            ):
                self.conditions[sympy.Gt(base, 0, evaluate=False)] = None

    def note_nonzero(self, value: Expr) -> None:
        if value.is_zero:
            raise Unreadable("it divides by zero")

    def assumptions(self) -> list[Basic]:
        """To be asked when all is built. A free index lies in the range over which its family is summed."""
        found = list(self.conditions)
        for base, place, index in self._free_indices:
            if (base, place) in self._summed:
                low, high = self._summed[base, place]
                found += [each for each in (index >= low, index <= high) if each is not S.true]
        plain = [
            slot
            for slot in self._owners
            if slot.key.tag.count("#") == len(slot.indices)
            and not slot.key.accent
            and slot.key.font != UNREAD
        ]
        for group in self.independence.groups:
            members = [self._owners[slot] for slot in plain if not group or slot.key.stem in group]
            found += [Independent(*members)] if len(members) > 1 else []
        return sorted(dict.fromkeys(found), key=str)

    # Random variables.

    @cached_property
    def _sample(self) -> Sample | None:
        """One sample, of which independent families are functions, if nothing else may depend on them."""
        slots = self.random_slots
        is_family = [slot.key.tag in ("#", "^#") and not slot.indices for slot in slots]
        if not any(is_family) or not all(
            self.independence.holds(s.key.stem) and not s.key.accent for s in slots
        ):
            return None
        conditions = (item for part in self.parts if part.op == "query" for item in part.args[1].args)
        if any(item.op == "name" and (item.args or item.label.font == UNREAD) for item in conditions):
            return None
        highs = {
            p.args[3] for p in self.parts if p.op == "over" and len(p.args) == 4 and is_letter(p.args[3])
        }
        length = self(highs.pop()) if len(highs) == 1 else Symbol("draws", integer=True, positive=True)
        return Sample(rv("draw", Arbitrary()), length) if length.is_finite else None

    @cached_property
    def _owners(self) -> dict[Slot, Expr]:
        """One joint law, with a variable for each random name. A family or matrix is a function of that."""
        slots = [
            s for s in self.random_slots if not (self._sample and s.key.tag in ("#", "^#") and not s.indices)
        ]
        names = [f"{slot.key.stem.replace(' ', '')}{place}" for place, slot in enumerate(slots)]
        found = rv(" ".join(names), Arbitrary()) if names else ()
        return dict(zip(slots, found if isinstance(found, tuple) else [found], strict=True))

    def owner(self, part: Term) -> Basic:
        """What stands for a name that is conditioned on."""
        if part.op != "name" or self.typing.slot(part) not in self._owners:
            raise Unreadable(f"conditioning on {written(part)} is not read")
        return self._owners[self.typing.slot(part)]

    @contextmanager
    def under(self, label: str) -> Iterator[None]:
        """Where subscripts tell several laws apart, a name is another variable under each."""
        outer = self._label
        if self.has_several_laws:
            if outer and label != outer:
                raise Unreadable("it nests expectations under different laws")
            self._label, self.is_exact = label, False
        try:
            yield
        finally:
            self._label = outer

    # Names.

    def unknown(self, name: str, points: Sequence[Basic], part: Term, **traits: bool) -> Expr:
        if not part.shape:
            return sympy.Function(name, **(traits or {"real": True}))(*points)
        if not sources(*points):
            return UnknownMatrix.of(name, points, *self.sizes(part))
        # By its entries, so that a mean passes through the matrices round it.
        places = Dummy("r", integer=True), Dummy("c", integer=True)
        entry = sympy.Function(name, real=True)(
            *points, *(at for at, n in zip(places, self.sizes(part), strict=True) if n != 1)
        )
        return Basic.__new__(sympy.FunctionMatrix, *self.sizes(part), sympy.Lambda(places, entry))

    def entry(self, matrix: Expr, *indices: Expr) -> Expr:
        places = [index - 1 for index in indices]
        return entry_of(
            matrix, *(places if len(places) == 2 else [*places, 0] if matrix.cols == 1 else [0, *places])
        )

    def _name(self, part: Term) -> Expr:
        key = part.label
        if part.shape and key.stem in ("I", "Id", "1") and not part.args:
            rows, cols = self.sizes(part)
            return sympy.OneMatrix(rows, cols) if key.stem == "1" else sympy.Identity(rows)
        if key in _CONSTANTS and not part.shape:
            return _CONSTANTS[key]
        self.is_exact &= key.font != "unknown" and key.stem not in ("...", "±")
        slot, indices = self.typing.slot(part), list(map(self, part.args))
        if not part.shape and indices and (whole := self.typing.whole(part)):
            return self.entry(self(Term("name", whole.key, (), self.typing.shape_of(whole))), *indices)
        if part.shape and part.shape[1].is_one and (whole := self.typing.stacked_in(part)):
            matrix = self(Term("name", whole.key, (), self.typing.shape_of(whole)))
            rows = matrix if self.typing.kinds[ROWS] == "row" else sympy.Transpose(matrix)
            return sympy.Transpose(row_of(rows, indices[0] - 1))
        return self.value(slot, part, [] if slot.indices else indices)

    def value(self, slot: Slot, part: Term, points: list[Basic]) -> Expr:
        """A name or a function's value, with its indices or arguments."""
        key = slot.key
        name = written_name(key, tuple(map(written, slot.indices)) or ("#",) * key.tag.count("#"))
        name = key.stem if key.font == UNREAD else name
        self.is_exact &= key.font != UNREAD
        traits = {"positive" if key in self.positive or key in self.counts else "real": True}
        traits |= {"integer": True} if key in self.whole or key in self.counts else {}
        if key in self.random:
            return self._variable(slot, part, name + self._label, points, traits)
        if not points and key.stem == "Sigma" and part.shape and part.shape[0].root is part.shape[1].root:
            self.conditions[sympy.Q.symmetric(MatrixSymbol(name, *self.sizes(part)))] = None
        if key in self.chances and not (points or part.shape):
            self.conditions[Symbol(name, positive=True) < 1] = None
            return Symbol(name, positive=True)
        if not points:
            return MatrixSymbol(name, *self.sizes(part)) if part.shape else Symbol(name, **traits)
        if slot.is_called or not all(point.is_integer for point in points):
            return self.unknown(name, points, part, **traits)
        for place, index in enumerate(points):
            if index in self._ranges and not sympy.Tuple(*self._ranges[index]).has(S.Infinity, *self._ranges):
                self._summed[name, place] = self._ranges[index]
            elif index.is_Symbol and index not in self.bound.values() and not index.is_positive:
                self._free_indices.add((name, place, index))
        return (
            self.unknown(name, points, part, **traits)
            if part.shape
            else IndexedBase(name, **traits)[tuple(points)]
        )

    def _variable(
        self, slot: Slot, part: Term, name: str, points: list[Basic], traits: dict[str, bool]
    ) -> Expr:
        if slot in self._owners:
            owner = self._owners[slot]
            if self._sample and not slot.key.tag and self.independence.holds(slot.key.stem, is_alike=True):
                return self.unknown(name, [self._sample.variables[0], *points], part, **traits)
            is_plain = not (points or part.shape or self._label or "positive" in traits)
            return owner if is_plain else self.unknown(name, [owner, *points], part, **traits)
        if self._sample is None:
            raise Unreadable(f"{written(part)} is random, and stands as an index")
        is_alike = self.independence.holds(slot.key.stem, is_alike=True)
        name = written_name(slot.key._replace(tag="")) + self._label
        return self.unknown(name, [self._sample.draw(points[0]), *points[is_alike:]], part, **traits)
