"""A joint density that the user writes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain, count, islice
from typing import Any

from sympy import Abs, And, Basic, Dummy, Eq, Expr, Interval, S, Symbol, Tuple

from exactlearn.errors import InvalidModel

from ..branching import Indicator, Maximum, Minimum
from ..context import Context
from ..distribution import Distribution, Requirement
from ..printing import Pen
from ..queries import Expectation
from ..reading import read_expression
from ..scope import Guarded, Substitution, depth_of, sources, substitute
from ..variables import Seal
from .bounded import Uniform
from .formulas import on_support, within
from .gamma import Exponential
from .joint import Joint, read_vector
from .normal import Normal


def _points(count: int) -> list[Dummy]:
    return [Dummy(f"x_{i + 1}", real=True, dummy_index=10**6 + 1 + i) for i in range(count)]


def unused_letters(law: Distribution, *preferred: str) -> Iterator[Symbol]:
    """Symbols to write a law's formula in, named apart from its parameters."""
    taken = {getattr(symbol, "name", "") for symbol in law.free_symbols}
    names = chain(preferred, (f"x_{i}" for i in count(1)))
    return (Symbol(name, real=True) for name in names if name not in taken)


def _read_range(extent: Any) -> Tuple:
    ends = (extent.start, extent.end) if isinstance(extent, Interval) else read_vector(extent, "each range")
    if len(ends) != 2:
        raise InvalidModel(f"give each range as (low, high) or an Interval, not {extent}")
    return Tuple(*map(read_expression, ends))


class JointDensity(Joint, Guarded):
    """`Density((x, y), pdf, (range of x, range of y))`. A range may mention the other variables."""

    # args: (ranges, formula), written in `points`.

    def __new__(cls, variables: Any, formula: Any, ranges: Any) -> JointDensity:
        letters, extents = read_vector(variables, "variables"), read_vector(ranges, "ranges")
        is_named = all(isinstance(letter, Symbol) for letter in letters)
        if not (is_named and 1 < len(set(letters)) == len(letters) == len(extents)):
            raise InvalidModel(
                "a joint Density takes two or more different Symbols, its formula, and a range for each, "
                "as in Density((x, y), 8*x*y, ((0, 1), (0, x)))"
            )
        written = Tuple(Tuple(*map(_read_range, extents)), read_expression(formula))
        return cls.assemble(*substitute(written, dict(zip(letters, _points(len(letters)), strict=True))))

    @classmethod
    def assemble(cls, *args: Basic) -> JointDensity:
        law = cls.make(*args)
        for low, high in (args[0][place] for place in law.order()):
            if (low < high) is S.false:
                raise InvalidModel(f"the range from {low} to {high} is empty: give its low end first")
        return law

    @property
    def points(self) -> list[Dummy]:
        return _points(self.dimension)

    @property
    def free_symbols(self) -> set[Basic]:
        return super().free_symbols.difference(self.points)

    def substituted(self, rewrite: Substitution) -> Basic:
        return self.assemble(*map(rewrite.without(self.points), self.args))

    def order(self) -> list[int]:
        """The coordinates, each after those that its range mentions."""
        needs = {
            place: [i for i, point in enumerate(self.points) if ends.has(point)]
            for place, ends in enumerate(self.args[0])
        }
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError:
            raise InvalidModel(
                "the ranges of a joint Density depend on each other in a circle: write them as the limits "
                "of an iterated integral, or put an Indicator in the formula"
            ) from None

    def _at(self, part: Basic, point: Sequence[Expr]) -> Basic:
        return substitute(part, dict(zip(self.points, point, strict=True)))

    def support(self, point: Sequence[Expr]) -> Basic:
        ranges = self._at(self.args[0], point)
        return And(*(limit for x, ends in zip(point, ranges, strict=True) for limit in within(x, *ends)))

    @property
    def extent(self) -> tuple[Expr, Expr]:
        # A range that ends at another coordinate stays within that one's ends.
        lows, highs = (
            [end for end in ends if end not in self.points] for ends in zip(*self.args[0], strict=True)
        )
        return (
            S.NegativeInfinity if Tuple(*lows).has(*self.points) else Minimum(*lows),
            S.Infinity if Tuple(*highs).has(*self.points) else Maximum(*highs),
        )

    def covering(self, names: Sequence[str], scope: int) -> tuple[list[Expr], Expr]:
        """A random point that covers the region, and the ratio of this density to that point's own."""
        point: list[Expr] = list(self.points)
        ratio = S.One
        for place in self.order():
            low, high = self._at(self.args[0][place], point)
            law: Distribution
            if low.is_infinite and high.is_infinite:
                law, start, side = Normal.of(S.Zero, S.One), S.Zero, 1
            elif low.is_infinite or high.is_infinite:
                law, (start, side) = Exponential.make(S.One), (high, -1) if low.is_infinite else (low, 1)
            else:
                law, start, side = Uniform.make(low, high), S.Zero, 1
            (variable,) = Seal((names[place],), law, scope, "covering").variables
            point[place] = start + side * variable
            ratio /= law.weight(variable)
        return point, ratio * self._at(self.args[1], point)

    def requirements(self) -> Iterable[Requirement]:
        point, ratio = self.covering([x.name for x in self.points], 1 + depth_of(self))

        def average(body: Expr) -> Expr:
            return Expectation.over(sources(*point) - sources(self), body)

        earlier: list[Basic] = []
        for place in self.order():
            low, high = ends = self.args[0][place]
            if not (low.is_infinite or high.is_infinite or Context(earlier).truth(low <= high)):
                is_empty = Indicator(self._at(low > high, point))
                yield Eq(average(is_empty), 0) if ends.has(*self.points) else low < high, "a range is empty"
            earlier += [self.points[place] >= low, self.points[place] <= high]
        yield Eq(average(ratio), 1), "its formula must total 1 over its region"
        coefficient, shape = self.args[1].as_independent(*self.points, as_Add=False)
        if not Context([*earlier, coefficient > 0]).truth(shape * coefficient >= 0):
            yield Eq(average(Abs(ratio)), 1), "its formula must not be negative anywhere in its region"

    def density_at(self, point: Expr) -> Expr:
        return on_support(self.support(point), lambda: self._at(self.args[1], point))

    def notation(self, pen: Pen) -> str:
        letters = list(islice(unused_letters(self, *"xyzuvw"), self.dimension))
        ranges, formula = self._at(Tuple(*self.args), letters)
        return pen.operator("Density") + pen.round(pen.list([Tuple(*letters), formula, ranges]))
