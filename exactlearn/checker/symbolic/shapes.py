"""Infers which names are scalars, vectors or matrices, and their sizes, by unification."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Literal, NamedTuple

from ..formulas import Unreadable
from .terms import BINDERS, ONE, ZERO, Key, Term, is_letter, letter, subterms

Kind = Literal["scalar", "column", "row", "matrix", "identity"]
Costs = Mapping[Kind, float]  # how unlikely each kind is that a name may have

_MOST_TYPINGS = 120
_KEEPS_SHAPE = ("sum", "max", "min", "sup", "inf", "lim+-", "lim+", "lim-")


class Slot(NamedTuple):
    """What has one type: a name, the members of a family, or the values of a function."""

    key: Key
    indices: tuple[Term, ...] = ()  # only where they are numbers throughout
    is_called: bool = False


# Two conventions are chosen as types are: whether a gradient is a column or a row, and whether the vectors
# x_i are the rows of X, its columns, or neither ("scalar").
LAYOUT, ROWS = Slot(Key("the layout of gradients")), Slot(Key("the layout of data"))


class Misfit(Unreadable):
    def __init__(self, part: Term) -> None:
        super().__init__("its shapes do not fit, however its names are typed")
        self.part = part


class Size:
    """A class of equal sizes. Its value is a number, a term, the sizes of its blocks, or not known."""

    def __init__(self, value: int | Term | list[Size] | None = None, is_wide: bool = True) -> None:
        self.value, self.is_wide, self.parent = value, is_wide and value != 1, self

    @property
    def root(self) -> Size:
        return self if self.parent is self else self.parent.root

    @property
    def is_one(self) -> bool:
        return self.root.value == 1

    def unify(self, other: Size) -> bool:
        one, two = sorted(
            (self.root, other.root), key=lambda s: (s.value is None, not isinstance(s.value, list))
        )
        if one is two:
            return True
        if (one.is_wide or two.is_wide) and 1 in (one.value, two.value):
            return False
        if isinstance(one.value, list):
            if two.value is not None and not isinstance(two.value, Term):
                parts = two.value if isinstance(two.value, list) else [Size(1)] * two.value
                if len(parts) != len(one.value) or not all(map(Size.unify, one.value, parts)):
                    return False
            if two in _within(one):
                return False
        elif two.value is not None and one.value != two.value:
            return False
        two.parent, one.is_wide = one, one.is_wide or two.is_wide
        return True


def _within(size: Size) -> Iterator[Size]:
    for part in size.value if isinstance(size.value, list) else ():
        yield part.root
        yield from _within(part.root)


Shape = tuple[Size, Size]


def size_of(written: Term) -> Size:
    return Size(int(written.label) if written.op == "number" else written)


def _shaped(part: Term, args: Sequence[Term], shape: Shape | None) -> Term:
    is_scalar = shape is None or (shape[0].is_one and shape[1].is_one)
    return Term(part.op, part.label, tuple(args), None if is_scalar else shape)


def slots_of(terms: Sequence[Term]) -> Callable[[Term], Slot]:
    """The slot of each name or call in these terms."""
    names = (part for each in terms for part in subterms(each) if part.op == "name")
    families = {name.label for name in names if any(index.op != "number" for index in name.args)}

    def slot(part: Term) -> Slot:
        name = part.args[0] if part.op == "call" else part
        is_listed = name.label not in families or name.label.stem in ("I", "0", "1")
        return Slot(name.label, name.args if is_listed else (), part.op == "call")

    return slot


def data_matrices(key: Key) -> Iterator[Slot]:
    """The matrices of which this vector may be a row or a column."""
    if key.tag in ("#", "^#") and key.stem.islower():
        yield from (
            Slot(key._replace(stem=key.stem.capitalize(), font=font, tag="")) for font in ("bold", "")
        )


def whole_of(key: Key) -> Iterator[Slot]:
    """The vectors or matrices of which this may be an entry."""
    if key.tag in ("#", "#,#", "^#"):
        for stem in (key.stem, key.stem.upper()) if key.tag == "#,#" else (key.stem,):
            yield from (Slot(key._replace(stem=stem, font=font, tag="")) for font in ("bold", "", "unknown"))


class Typing:
    """The terms with their shapes, under one kind for each slot. Each group of terms has one shape."""

    def __init__(
        self, groups: Sequence[Sequence[Term]], kinds: Mapping[Slot, Kind], slot: Callable[[Term], Slot]
    ) -> None:
        self.kinds, self.slot = kinds, slot
        self.shapes: dict[Slot, Shape | None] = {}
        self.bound: dict[Term, Shape | None] = {}
        self.ranges: dict[Term, Size] = {}  # of the bound indices that start at 1
        self.lengths: dict[tuple[Key, int], Size] = {}  # of the families that they run through
        self.groups = [self._alike(Term("list", None, tuple(group)), group) for group in groups]

    def __call__(self, part: Term) -> Term:
        return getattr(self, "_" + part.op, self._of_scalars)(part)

    def _alike(self, whole: Term, parts: Sequence[Term]) -> list[Term]:
        found = list(map(self, parts))
        first, *others = [each.shape for each in found if each != ZERO] or [None]
        for other in others:
            if (first is None) != (other is None) or (first and not all(map(Size.unify, first, other))):
                raise Misfit(whole)
        return [each._replace(shape=first) if each == ZERO else each for each in found]

    def _of_scalars(self, part: Term) -> Term:
        args = list(map(self, part.args))
        for arg, found in zip(part.args, args, strict=True):
            if found.shape:
                raise Misfit(arg)
        return _shaped(part, args, None)

    def _any(self, part: Term) -> Term:
        return _shaped(part, list(map(self, part.args)), None)

    _list = _any

    def _relation(self, part: Term) -> Term:
        return _shaped(part, self._alike(part, part.args), None)

    def shape_of(self, slot: Slot) -> Shape | None:
        if slot not in self.shapes:
            kind = self.kinds.get(slot, "scalar")
            sizes = Size(1 if kind == "row" else None), Size(1 if kind == "column" else None)
            self.shapes[slot] = None if kind == "scalar" else sizes
        return self.shapes[slot]

    def whole(self, name: Term) -> Slot | None:
        """The vector or matrix of which this scalar is an entry."""
        kinds = ("matrix",) if len(name.args) == 2 else ("column", "row")
        return next((slot for slot in whole_of(name.label) if self.kinds.get(slot) in kinds), None)

    def stacked_in(self, name: Term) -> Slot | None:
        """The matrix of which this vector is a row or a column."""
        matrices = (slot for slot in data_matrices(name.label) if self.kinds.get(slot) == "matrix")
        return next(matrices, None) if self.kinds.get(ROWS, "scalar") != "scalar" else None

    def _name(self, part: Term) -> Term:
        if part in self.bound:
            return part._replace(shape=self.bound[part])
        slot = self.slot(part)
        if part.label.stem == "0":
            return ZERO
        if self.kinds.get(slot) == "identity" or part.label.stem == "1":
            named = part.args or [letter(each) for each in part.label.tag if len(part.label.tag) == 1]
            rows, *cols = [size_of(arg) for arg in named] or [Size()]
            return Term(
                "name", part.label, (), (rows, cols[0] if cols else Size(1) if slot.key.stem == "1" else rows)
            )
        shape, whole = self.shape_of(slot), None
        if shape is None and part.args and (whole := self.whole(part)):
            sizes = [size for size in self.shape_of(whole) or () if not size.is_one]
        elif shape and shape[1].is_one and (whole := self.stacked_in(part)):
            *sizes, length = (self.shape_of(whole) or ())[:: 1 if self.kinds[ROWS] == "row" else -1]
            if not length.unify(shape[0]):
                raise Misfit(part)
        for place, index in enumerate(part.args):
            if index in self.ranges:
                known = (
                    sizes[place]
                    if whole
                    else self.lengths.setdefault((part.label, place), self.ranges[index])
                )
                known.unify(self.ranges[index])
        return part._replace(shape=shape)

    def _call(self, part: Term) -> Term:
        points = [self._any(arg) if arg.op == "relation" else self(arg) for arg in part.args[1:]]
        if part.args[0].label.stem == "N" and len(points) == 3:  # a normal density
            x, mean = self._alike(part, part.args[1:3])
            spread = self._square(points[2], part)
            if (x.shape is None) != (spread.shape is None) or (
                x.shape and not (x.shape[1].is_one and x.shape[0].unify(spread.shape[0]))
            ):
                raise Misfit(part)
            return _shaped(part, [part.args[0], x, mean, spread], None)
        return _shaped(part, [part.args[0], *points], self.shape_of(self.slot(part)))

    def _add(self, part: Term) -> Term:
        args = self._alike(part, part.args)
        return _shaped(part, args, args[0].shape)

    _negative = _add

    def _multiply(self, part: Term) -> Term:
        """A run of factors from a row to a column is a scalar, wherever it stands."""
        scalars: list[Term] = []
        runs: list[list[Term]] = []
        for factor in map(self, part.args):
            if factor.shape is None:
                scalars.append(factor)
                continue
            if runs and runs[-1][-1].shape[1].unify(factor.shape[0]):
                runs[-1].append(factor)
            elif not runs or factor.shape[0].is_one:
                runs.append([factor])
            else:
                raise Misfit(part)
            if runs[-1][0].shape[0].is_one and factor.shape[1].is_one:
                scalars.append(Term("multiply", None, tuple(runs.pop())))
        if len(runs) > 1:
            raise Misfit(part)
        run = runs[0] if runs else []
        return _shaped(part, scalars + run, (run[0].shape[0], run[-1].shape[1]) if run else None)

    def _divide(self, part: Term) -> Term:
        top, bottom = map(self, part.args)
        if bottom.shape:
            raise Misfit(part.args[1])
        return _shaped(part, [top, bottom], top.shape)

    def _square(self, matrix: Term, written: Term) -> Term:
        if matrix.shape and not Size.unify(*matrix.shape):
            raise Misfit(written)
        return matrix

    def _power(self, part: Term) -> Term:
        base, exponent = map(self, part.args)
        if exponent.shape:
            raise Misfit(part.args[1])
        return _shaped(part, [self._square(base, part), exponent], base.shape)

    def _transpose(self, part: Term) -> Term:
        inner = self(part.args[0])
        if not any(each.shape for each in subterms(inner)):
            raise Misfit(part)
        return _shaped(part, [inner], inner.shape[::-1]) if inner.shape else inner

    def _function(self, part: Term) -> Term:
        name = part.label
        if name in ("inner", "entrywise product"):
            args = self._alike(part, part.args)
            return _shaped(part, args, None if name == "inner" else args[0].shape)
        if name not in ("abs", "det", "trace", "norm", "rank", "diag"):
            return self._of_scalars(part)
        first, *others = map(self, part.args)
        is_vector = first.shape and (first.shape[0].is_one or first.shape[1].is_one)
        if name in ("det", "trace") or (name == "abs" and not is_vector):
            self._square(first, part)
        if name == "diag":
            length = first.shape[first.shape[0].is_one] if is_vector and not others else Size()
            return _shaped(part, [first, *others], (length, length))
        return _shaped(part, [first, *others], None)

    def _entry(self, part: Term) -> Term:
        matrix, *indices = map(self, part.args)
        sizes = [size for size in matrix.shape or () if not size.is_one]
        if len(sizes) != len(indices):
            raise Misfit(part)
        for size, index in zip(sizes, indices, strict=True):
            size.unify(self.ranges.get(index, size))
        return _shaped(part, [matrix, *indices], None)

    def _matrix(self, part: Term) -> Term:
        cells, width = list(map(self, part.args)), part.label
        rows, cols = ([Size(is_wide=False) for _ in range(each)] for each in (len(cells) // width, width))
        for place, cell in enumerate(cells):
            here = rows[place // width], cols[place % width]
            if cell != ZERO and not all(map(Size.unify, here, cell.shape or (Size(1), Size(1)))):
                raise Misfit(part)
        for size in (*rows, *cols):
            size.unify(size if size.root.is_wide else Size(1))
        cells = [_shaped(c, c.args, (rows[at // width], cols[at % width])) for at, c in enumerate(cells)]
        total = [
            parts[0] if len(parts) == 1 else Size(len(parts) if all(p.is_one for p in parts) else parts)
            for parts in (rows, cols)
        ]
        return _shaped(part, cells, (total[0], total[1]))

    def _over(self, part: Term) -> Term:
        """The variable's shape holds the length of a range that is not written."""
        variable, body, *ends = part.args
        outer = self.ranges
        is_counted = part.op == "over" and (not ends or (len(ends) == 2 and ends[0] == ONE))
        self.ranges = {index: size for index, size in outer.items() if index != variable}
        if is_counted and is_letter(variable):
            self.ranges[variable] = (
                size_of(ends[1]) if ends else self.lengths.setdefault((variable.label, -1), Size())
            )
        own, length, found = self(variable), self.ranges.get(variable), self(body)
        self.ranges = outer
        limits = list(map(self, ends)) if len(ends) == 2 else ends
        if len(ends) == 2 and any(each.shape for each in (own, *limits)):
            raise Misfit(Term("list", None, (variable, *ends)))
        if found.shape and part.op == "over" and part.label not in _KEEPS_SHAPE:
            raise Misfit(body)
        limits = limits or [Term("list", length)] * (length is not None)
        is_point = part.label in ("argmin", "argmax")
        return _shaped(part, [own, found, *limits], own.shape if is_point else found.shape)

    _integral = _over

    def _at(self, part: Term) -> Term:
        variable, body, point = part.args
        outer, where = self.bound, self(point)
        self.bound = {**outer, variable: where.shape}
        found = self(body)
        self.bound = outer
        return _shaped(part, [variable._replace(shape=where.shape), found, where], found.shape)

    def _derivative(self, part: Term) -> Term:
        variable, body = map(self, part.args)
        if variable.shape is None:
            return _shaped(part, [variable, body], body.shape)
        if body.op == "derivative" and body.args[0][:3] == variable[:3] and variable.shape[1].is_one:
            return _shaped(part, [variable, body], (variable.shape[0], variable.shape[0]))
        if body.shape:
            raise Misfit(part)
        return _shaped(part, [variable, body], variable.shape[:: -1 if self.kinds[LAYOUT] == "row" else 1])

    def _query(self, part: Term) -> Term:
        bodies, given = map(self, part.args)
        first, last = (body.shape or (Size(1), Size(1)) for body in (bodies.args[0], bodies.args[-1]))
        if part.label[0] != "E" and not (first[1].is_one and last[1].is_one):
            raise Misfit(part.args[0])
        return _shaped(part, [bodies, given], first if part.label[0] == "E" else (first[0], last[0]))


def named_parts(whole: Term) -> Iterator[Term]:
    """The names and calls that have a type: not indices, and not the sets that variables run through."""
    if whole.op in ("name", "call"):
        yield whole
    if whole.op != "name":
        is_over_set = whole.op in BINDERS[:2] and len(whole.args) == 3
        for arg in whole.args[whole.op == "call" : 2 if is_over_set else None]:
            yield from named_parts(arg)


def typings(
    groups: Sequence[Sequence[Term]], costs: Mapping[Slot, Costs], slot: Callable[[Term], Slot]
) -> Iterator[Typing]:
    """Those that fit, the likeliest first. After a misfit, only the names in the misfit part are changed."""
    best: dict[Slot, Kind] = {each: min(own, key=own.__getitem__) for each, own in costs.items()}
    serial, seen = count(), {frozenset(best.items())}
    pending: list[tuple[float, int, dict[Slot, Kind]]] = [(0, next(serial), best)]
    for _ in range(_MOST_TYPINGS):
        if not pending:
            return
        cost, _, kinds = heapq.heappop(pending)
        try:
            yield Typing(groups, kinds, slot)
            suspects = list(kinds)
        except Misfit as misfit:
            suspects = [*dict.fromkeys(map(slot, named_parts(misfit.part))), LAYOUT]
        for suspect in suspects:
            for kind, own in costs.get(suspect, {}).items():
                changed = {**kinds, suspect: kind}
                if own >= costs[suspect][kinds[suspect]] and (key := frozenset(changed.items())) not in seen:
                    seen.add(key)
                    heapq.heappush(
                        pending, (cost + own - costs[suspect][kinds[suspect]], next(serial), changed)
                    )
