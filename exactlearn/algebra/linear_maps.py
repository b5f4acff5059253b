"""Finds linear relations between values, so that a sum or an exponent is written in earlier ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .ring import Ring
from .terms import (
    Atom,
    Exponent,
    Kind,
    Monomial,
    Value,
    graded,
)


class LinearMap:
    """A linear map that is known on some values. What is not `inside` is a coefficient."""

    def __init__(self, ring: Ring, is_inside: Callable[[Atom], Any]) -> None:
        self.ring, self.is_inside = ring, is_inside
        self.known: list[tuple[Value, Value]] = []
        self.denominator: dict[Atom, Exponent] = {}
        self.rows: list[tuple[Monomial, dict[Monomial, Value], Value]] = []

    def _reduced(self, value: Value) -> tuple[dict[Monomial, Value], Value]:
        """What is left of the value's numerator, and the image of the part taken away."""
        own = {atom: 0 for atom in value.atoms if atom.kind is Kind.RECIPROCAL and self.is_inside(atom)}
        top, common = self.ring.cleared(value, {**own, **self.denominator})
        if dict(common) != self.denominator:
            known, self.known, self.rows, self.denominator = self.known, [], [], dict(common)
            for pair in known:
                self.add(*pair)
        row, image = top.split(self.is_inside), []
        for pivot, other, its_image in self.rows:
            if weight := row.get(pivot):
                image.append(weight * its_image)
                for key, entry in other.items():
                    row[key] = row[key] - weight * entry if key in row else -weight * entry
        return {key: entry for key, entry in row.items() if not self.ring.is_zero(entry)}, Value.total(image)

    def image(self, value: Value) -> Value | None:
        rest, image = self._reduced(value)
        return None if rest else image

    def add(self, value: Value, image: Value) -> None:
        row, part = self._reduced(value)
        self.known.append((value, image))
        pivots = (key for key in sorted(row, key=graded, reverse=True) if self.ring.is_nonzero(row[key]))
        if (pivot := next(pivots, None)) is not None:
            scale = self.ring.reciprocal(row[pivot])
            self.rows.append(
                (pivot, {key: entry * scale for key, entry in row.items()}, (image - part) * scale)
            )
