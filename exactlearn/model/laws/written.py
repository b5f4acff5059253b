"""Laws given by a formula that the user writes, or that the engine finds."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self

from sympy import Abs, Basic, Dummy, Eq, Expr, Interval, Range, S, Symbol, Tuple

from exactlearn.errors import InvalidModel

from ..context import Context
from ..distribution import Requirement
from ..printing import Pen
from ..reading import read_expression
from ..scope import Guarded, Substitution, substitute
from .formulas import ByFormula, Continuous, OnIntegers
from .joint_density import JointDensity, unused_letters


class Written(ByFormula, Guarded):
    """With args (formula in `point`, low, high)."""

    point: Dummy

    def __new__(cls, variable: Any, formula: Any, extent: Any) -> Self:
        if not isinstance(variable, Symbol):
            raise InvalidModel(f"{cls.__name__} takes a Symbol first, then its formula, then its range")
        if isinstance(extent, (Interval, Range)) and getattr(extent, "step", 1) == 1:
            extent = extent.inf, extent.sup
        if not (isinstance(extent, (tuple, list)) and len(extent) == 2):
            raise InvalidModel(
                f"give the range of a {cls.__name__} as (low, high) or an Interval, not {extent}"
            )
        low, high = map(read_expression, extent)
        if variable in low.free_symbols | high.free_symbols:
            raise InvalidModel(f"the range of a {cls.__name__} cannot mention its own variable, {variable}")
        return cls.assemble(substitute(read_expression(formula), {variable: cls.point}), low, high)

    @classmethod
    def assemble(cls, *args: Basic) -> Self:
        formula, low, high = args
        if (low < high if cls.is_continuous else low <= high) is S.false:
            raise InvalidModel(f"the range from {low} to {high} is empty: give its low end first")
        return cls.make(formula, low, high)

    @property
    def free_symbols(self) -> set[Basic]:
        return super().free_symbols - {self.point}

    def substituted(self, rewrite: Substitution) -> Basic:
        return self.assemble(*map(rewrite.without([self.point]), self.args))

    def requirements(self) -> Iterable[Requirement]:
        formula, low, high = self.args
        if not (low.is_infinite or high.is_infinite):
            yield low < high if self.is_continuous else low <= high, "its range is empty"
        yield Eq(self.average(lambda _: S.One), 1, evaluate=False), "its formula must total 1 over its range"
        if not Context(self.limits(self.point)).truth(formula >= 0):
            size = self.make(Abs(formula), low, high).average(lambda _: S.One)
            yield Eq(size, 1, evaluate=False), "its formula must not be negative anywhere in its range"

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return self.args[1], self.args[2]

    def weight(self, point: Expr) -> Expr:
        return substitute(self.args[0], {self.point: point})

    def notation(self, pen: Pen) -> str:
        letter = next(unused_letters(self, self.point.name, *"uvwyz", "xi"))
        written = pen(letter), pen(self.weight(letter)), pen.round(pen.list(self.extent))
        return pen.operator(type(self).__name__) + pen.round(", ".join(written))


class Density(Written, Continuous):
    """`Density(x, pdf, interval)`: the law with this density on the interval, which must total 1.

    For a joint density, give a tuple of symbols and a range for each.
    """

    point = Dummy("x", real=True, dummy_index=10**6)

    def __new__(cls, variable: Any, formula: Any, extent: Any) -> Any:
        if isinstance(variable, (tuple, list, Tuple)):
            return JointDensity(variable, formula, extent)
        return super().__new__(cls, variable, formula, extent)


class Mass(Written, OnIntegers):
    """`Mass(k, pmf, (low, high))`: the law with this mass on each integer from low to high."""

    point = Dummy("k", integer=True, dummy_index=10**6)


def written_law(formula: Expr, x: Expr, low: Expr, high: Expr) -> Written:
    """The law with this mass, if x is an integer, or else this density. It is known to total 1."""
    kind = Mass if x.is_integer else Density
    return kind.make(substitute(formula, {x: kind.point}), low, high)
