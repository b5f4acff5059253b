"""Sigma-algebras: those that random quantities generate, and those on a finite set of points."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import groupby, product
from math import prod
from typing import Any

from sympy import Basic, FiniteSet, MatrixBase, Tuple, default_sort_key

from exactlearn.errors import InvalidModel, TooLarge
from exactlearn.numbers.reading import read_list

from .branching import Indicator
from .node import Node
from .printing import Pen
from .reading import coordinates, is_event, read_event, read_expression, read_point
from .scope import Source, sources

MOST_POINTS = 20_000


class SigmaAlgebra(Node):
    """`prove(Eq(G, H))` decides equality, and `prove(Measurable(G, H))` that G lies inside H."""


def write_generated(pen: Pen, generators: Iterable[Basic]) -> str:
    parts = pen.each(generators, lambda part: pen.curly(pen(part)) if is_event(part) else pen(part))
    return pen.either("σ", r"\sigma") + pen.round(", ".join(parts))


def as_number(quantity: Basic) -> Basic:
    """The indicator of an event, and anything else as it is."""
    return Indicator(quantity) if is_event(quantity) else quantity


class Generated(SigmaAlgebra):
    """The sigma-algebra that its args generate: random expressions, events and samples."""

    @classmethod
    def assemble(cls, *args: Basic) -> Generated:
        return cls.make(*sorted(filter(sources, dict.fromkeys(args)), key=default_sort_key))

    def notation(self, pen: Pen) -> str:
        return write_generated(pen, self.args)


def read_quantities(items: Any) -> Iterator[Basic]:
    """The expressions, events and samples in a list, a matrix or a generated sigma-algebra."""
    if isinstance(items, Generated):
        yield from items.args
    elif isinstance(items, (list, tuple, Tuple, MatrixBase)):
        for item in items:
            yield from read_quantities(item)
    elif isinstance(items, Source):
        yield items
    elif isinstance(items, (FiniteSpace, set, frozenset, FiniteSet)):
        raise InvalidModel(
            f"{items} is made of points, not of random quantities: write an event such as X <= 2, "
            "or use MeasurableSpace(points, generated_by=[subsets])"
        )
    else:
        yield read_event(items) if isinstance(items, bool) or is_event(items) else read_expression(items)


def sigma(*generators: Any) -> Generated:
    """The sigma-algebra that variables, expressions, samples, events or other sigma-algebras generate.

    `sigma()` is the trivial one.
    """
    quantities = list(read_quantities(generators))
    for quantity in quantities:
        if quantity.free_symbols and not sources(quantity):
            raise InvalidModel(f"{quantity} is not random: make a variable with rv(name, law)")
    return Generated.assemble(*quantities)


def check_size(count: int, what: str) -> None:
    if count > MOST_POINTS:
        raise TooLarge(f"{what} has more than {MOST_POINTS:,} points, which is the limit: use a smaller one")


def read_points(points: Any) -> Tuple:
    """The members of a finite set, in order."""
    listed = read_list(points, "points", MOST_POINTS)
    read = {p[0] if isinstance(p, Tuple) and len(p) == 1 else p for p in map(read_point, listed)}
    if stray := [p for p in read if not (coordinates(p) and all(c.is_Rational for c in coordinates(p)))]:
        raise InvalidModel(f"a point must be a rational number or a tuple of them, and {stray[0]} is not")
    return Tuple(*sorted(read, key=coordinates))


class FiniteSpace(SigmaAlgebra):
    """A finite set with a sigma-algebra on it. `*` and `**` give products, whose points are flat tuples."""

    labels: dict[Basic, Hashable]  # of each point: two share a label just if no generator parts them

    def read_subset(self, subset: Any) -> Tuple:
        points = read_points(subset)
        if stray := [point for point in points if point not in self.labels]:
            raise InvalidModel(f"{stray[0]} is not a point of the space: a subset may hold no others")
        return points

    def __mul__(self, other: Any) -> ProductSpace:
        if not isinstance(other, FiniteSpace):
            raise InvalidModel(f"a measurable space can be multiplied only by another, not by {other}")
        return ProductSpace.assemble(self, other)

    def __pow__(self, times: Any) -> FiniteSpace:
        count = read_expression(times)
        if not count.is_Integer or not 1 <= count <= MOST_POINTS:
            raise InvalidModel(f"a space's power must be a whole number from 1 to {MOST_POINTS:,}")
        return self if count == 1 else ProductSpace.assemble(*[self] * int(count))


class MeasurableSpace(FiniteSpace):
    """Finitely many points, with the sigma-algebra that some subsets generate: by default, all subsets."""

    # args: (points, generators), or (points,) where every subset is measurable

    def __new__(cls, points: Any, generated_by: Any = None) -> MeasurableSpace:
        space = cls.make(read_points(points))
        if len({len(coordinates(point)) for point in space.labels}) != 1:
            raise InvalidModel("a space needs at least one point, and all must be numbers or equal tuples")
        if generated_by is None:
            return space
        if not isinstance(generated_by, (list, tuple, set, frozenset, Tuple, FiniteSet)):
            raise InvalidModel(
                f"generated_by= takes a list of subsets, such as [{{1, 2}}]; got {generated_by}"
            )
        subsets = sorted(set(map(space.read_subset, generated_by)), key=default_sort_key)
        return cls.make(*space.args, Tuple(*subsets))

    @cached_property
    def labels(self) -> dict[Basic, Hashable]:  # type: ignore[override]
        if len(self.args) == 1:
            return {point: point for point in self.args[0]}
        holders: dict[Basic, list[int]] = {point: [] for point in self.args[0]}
        for place, subset in enumerate(self.args[1]):
            for point in subset:
                holders[point].append(place)
        return {point: tuple(places) for point, places in holders.items()}

    def notation(self, pen: Pen) -> str:
        points = pen.curly(pen.list(self.args[0]))
        if len(self.args) == 1:
            return pen.either("subsets", r"\mathcal{P}") + pen.round(points)
        subsets = ", ".join(pen.each(self.args[1], lambda subset: pen.curly(pen.list(subset))))
        return pen.either("σ", r"\sigma") + pen.round(subsets) + pen.words(" on ") + points


class ProductSpace(FiniteSpace):
    """The product of its args, with the sigma-algebra that the measurable rectangles generate."""

    @classmethod
    def assemble(cls, *args: Basic) -> ProductSpace:
        factors = [factor for arg in args for factor in (arg.args if isinstance(arg, cls) else [arg])]
        check_size(prod(len(factor.labels) for factor in factors), "this product")
        return cls.make(*factors)

    @cached_property
    def labels(self) -> dict[Basic, Hashable]:  # type: ignore[override]
        return {
            Tuple(*(c for point, _ in parts for c in coordinates(point))): tuple(label for _, label in parts)
            for parts in product(*(factor.labels.items() for factor in self.args))
        }

    def notation(self, pen: Pen) -> str:
        factors = []
        for factor, copies in groupby(self.args):
            written = pen(factor) if len(factor.args) == 1 else pen.round(pen(factor))
            count = len(list(copies))
            factors.append(written + (pen.either(f"^{count}", rf"^{{\otimes {count}}}") if count > 1 else ""))
        return pen.either(" ⊗ ", r" \otimes ").join(pen.each(factors, str))
