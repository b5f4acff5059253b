"""Pseudo-random floats for the names of a typed step.

A value is an array. Its last two axes are a matrix's, the one before holds the outcomes of the random names,
and each sum or integral round it adds one in front.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np

from .roles import Roles
from .shapes import ROWS, Size, Slot
from .terms import Key, Term, free_keys

Value = Any  # an array or a float

_CONSTANTS = {Key("e"): np.e, Key("pi"): np.pi, Key("infinity"): np.inf}
_CHANCES = frozenset(["p", "q", "P", "theta", "pi", "rho", "phi"])
_LENGTHS = (4, 3, 2)  # a matrix of data has more rows than columns
_COUNTS = "nNmMT"
_MOST_BITS, _LONGEST = 10, 40


class NoEstimate(ValueError):
    """Floats would show nothing of this part."""


class Place(NamedTuple):
    """Where the entries of a name lie: in which family, at which indices, and in which rows and columns."""

    slot: Slot
    points: Sequence[Value]
    rows: Value
    cols: Value


def along_axis(values: Any, axis: int) -> Value:
    """The axis is counted from the end."""
    return np.reshape(values, (-1,) + (1,) * (axis - 1))


class FloatNames:
    def __init__(self, roles: Roles, symmetric: Collection[Key], trial: int) -> None:
        """In odd trials, what is no probability is above 1."""
        self.roles, self.typing, self.symmetric, self.trial = roles, roles.typing, symmetric, trial
        self.bound: dict[tuple[Any, ...], Value] = {}
        self.shifts: list[tuple[Place, float]] = []  # for the derivatives round this place
        self._sizes: dict[Size, int] = {}

    def __call__(self, part: Term) -> Value:
        raise NotImplementedError

    def noise(self, name: object, points: Sequence[Value] = ()) -> Value:
        """A smooth function with values between 0.15 and 0.85, and no simple identity."""
        angle = crc32(f"{name} {self.trial}".encode()) % 100_003 / 997
        for point in points:
            if np.shape(point)[-2:] not in ((), (1, 1)):
                weights = np.cos(np.arange(1, point.shape[-2] * point.shape[-1] + 1)).reshape(
                    point.shape[-2:]
                )
                point = (point * weights).sum(axis=(-2, -1), keepdims=True)
            angle = 1.3 * (angle + 1.7 * point) + np.sin(angle + 0.9 * point)
        return 0.5 + 0.35 * np.sin(angle)

    def size(self, size: Size) -> int:
        root = size.root
        if root not in self._sizes:
            if isinstance(root.value, list):
                length = sum(map(self.size, root.value))
            elif root.value is None:
                length = next((n for n in _LENGTHS if n not in self._sizes.values()), 2)
            else:
                length = self(root.value) if isinstance(root.value, Term) else root.value
            if np.size(length) > 1 or not 0 < (length := np.ravel(length)[0]) <= _LONGEST or length % 1:
                raise NoEstimate
            self._sizes[root] = int(length)
        return self._sizes[root]

    def grid(self, part: Term) -> tuple[Value, Value]:
        """The numbers of its rows and columns, from 1."""
        if not part.shape:
            return 1.0, 1.0
        rows, cols = (np.arange(1.0, self.size(size) + 1) for size in part.shape)
        return rows[:, None], cols[None, :]

    @cached_property
    def _whole(self) -> dict[Key, float]:
        """Counts are as unlike as they can be, and a free index lies below them."""
        roles = self.roles
        sizes = (size.root.value for shape in self.typing.shapes.values() for size in shape or ())
        named = roles.free.union(*(free_keys(each) for each in sizes if isinstance(each, Term)))
        counts = sorted(roles.counts & named, key=lambda key: (_COUNTS.find(key.stem) % 9, key))
        indices = sorted(roles.whole - roles.counts)
        found = {key: float(1 + (place + self.trial + 1) % 2) for place, key in enumerate(indices)}
        return found | {key: float(_LENGTHS[min(place, 2)]) for place, key in enumerate(counts)}

    # Random names take their values from the binary digits of an outcome.

    @cached_property
    def _digits(self) -> dict[Slot, tuple[int, int]]:
        """The first digit of each, and how many it has. A family with four has one for each member."""
        slots, found, first = self.roles.random_slots, {}, 0
        for slot in slots:
            is_sample = "#" in slot.key.tag and not slot.indices and self.roles.independence.groups
            is_binary = len(slots) > 3 or self.roles.independence.holds(slot.key.stem, is_alike=True)
            found[slot] = first, (count := 4 if is_sample else 1 if is_binary else 2)
            first += count
        if first > _MOST_BITS:
            raise NoEstimate
        return found

    @cached_property
    def outcomes(self) -> Value:
        return along_axis(np.arange(2 ** sum(count for _, count in self._digits.values())), 3)

    @cached_property
    def masses(self) -> Value:
        """Equal ones make all the names independent, if the text says so of any."""
        found = self.noise("mass", [self.outcomes]) ** (0 if self.roles.independence.groups else 3)
        return found / found.sum()

    def draw(self, slot: Slot, points: Sequence[Value]) -> Value:
        if slot not in self._digits:
            raise NoEstimate
        first, count = self._digits[slot]
        if count < 4:
            return self.outcomes >> first & (2**count - 1)
        if len(points) != 1 or np.max(points[0]) > count:
            raise NoEstimate
        return self.outcomes >> (first + np.asarray(points[0], int) % count) & 1

    # Names.

    def place(self, part: Term) -> Place:
        slot, indices = self.typing.slot(part), list(map(self, part.args))
        rows, cols = self.grid(part)
        if not part.shape and indices and (whole := self.typing.whole(part)):
            order = -1 if self.typing.kinds[whole] == "row" else 1
            return Place(whole, (), *[*indices, 1.0][:2][::order])
        if part.shape and part.shape[1].is_one and (whole := self.typing.stacked_in(part)):
            return Place(whole, (), *[indices[0], rows][:: 1 if self.typing.kinds[ROWS] == "row" else -1])
        return Place(slot, () if slot.indices else indices, rows, cols)

    def _name(self, part: Term) -> Value:
        key = part.label
        if part.shape and key.stem in ("I", "Id", "1") and not part.args:
            rows, cols = self.grid(part)
            return np.ones_like(rows * cols) if key.stem == "1" else (rows == cols) * 1.0
        if key in _CONSTANTS and not part.shape:
            return _CONSTANTS[key]
        return self.value(self.place(part))

    def value(self, place: Place) -> Value:
        slot, points, rows, cols = place
        key, name = slot.key, slot[:2]
        if key in self._whole and key not in self.roles.random:
            return self._whole[key]
        if key in self.roles.random:
            drawn = self.draw(slot, points[:1] if "#" in key.tag else ())
            if self.roles.independence.holds(key.stem, is_alike=True):
                name, points = (
                    (key._replace(tag="", primes=0), ()),
                    points["#" in key.tag and not slot.indices :],
                )
            points = [*points, drawn]
        is_symmetric = key in self.symmetric or key.stem == "Sigma"
        cell = (np.minimum(rows, cols), np.maximum(rows, cols)) if is_symmetric else (rows, cols)
        kind = self.typing.kinds.get(slot, "scalar")
        found = self.noise(name, points)
        if kind != "scalar":  # a heavy diagonal keeps a matrix definite
            found = _entries(found, *cell) + (rows == cols) * (2.0 if kind == "matrix" else 0.0)
        elif self.trial % 2 and key.stem not in _CHANCES and key not in self.roles.chances:
            found = 1 + 2 * found
        for moved, step in self.shifts:
            if moved.slot == slot:
                pairs = zip((rows, cols, *place.points), (moved.rows, moved.cols, *moved.points), strict=True)
                found = found + step * (sum(abs(one - other) for one, other in pairs) == 0)
        return found


def _entries(seed: Value, rows: Value, cols: Value) -> Value:
    return 0.5 + 0.35 * np.sin(
        seed * (3 + rows + 2.3 * cols) + 7 * np.sin(1.3 * rows + rows * cols + 2 * seed)
    )
