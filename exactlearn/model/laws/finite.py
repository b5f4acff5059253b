"""Laws given by a list of values and masses."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cmp_to_key, reduce
from operator import add
from typing import Any

from sympy import Add, Basic, Eq, Expr, Rational, S, Tuple, default_sort_key

from exactlearn import decide
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.numbers.polynomials import is_zero
from exactlearn.numbers.reading import read_list

from ..data import joint
from ..data.listed import Data
from ..distribution import Atoms, Counterparts, Distribution, Requirement
from ..extended_reals import is_not_real
from ..printing import Pen, abridged
from ..reading import coordinates, read_expression, read_point


def _compare(first: Basic, second: Basic) -> int:
    for one, other in zip(coordinates(first), coordinates(second), strict=True):
        order = 0 if one == other else decide.sign(one - other)
        if order is None:
            raise NoClosedForm(f"cannot tell whether the values {one} and {other} differ: simplify them")
        if order:
            return order
    return 0


def _sorted_and_merged(masses: Mapping[Basic, list[Expr]]) -> Atoms:
    numbers = [number for value in masses for number in coordinates(value)]
    if all(number.is_Rational for number in numbers):
        values = sorted(
            masses, key=lambda v: [n.p if n.q == 1 else Fraction(n.p, n.q) for n in coordinates(v)]
        )
    elif all(number.is_number for number in numbers):
        values = []
        for value in sorted(sorted(masses, key=default_sort_key), key=cmp_to_key(_compare)):
            if values and _compare(values[-1], value) == 0:
                masses[values[-1]].extend(masses[value])
            else:
                values.append(value)
    else:
        values = sorted(masses, key=default_sort_key)
    return [(value, reduce(add, masses[value])) for value in values]


def mass_requirements(masses: Iterable[Expr], noun: str = "masses") -> Iterable[Requirement]:
    """That the numbers are nonnegative and total 1."""
    masses = list(masses)
    for mass in masses:
        if not (mass.is_Rational and mass.p >= 0):
            yield mass >= 0, f"{noun} cannot be negative, and one is {mass}"
    total = Add(*(mass * times for mass, times in Counter(masses).items()))
    if total != 1 and not is_zero(total - 1):
        yield Eq(total, 1), f"the {noun} total {total}, and must total 1"


class Finite(Distribution):
    """The law with these masses on these values, which are numbers or tuples of numbers.

    Equal values are merged, and those without mass are dropped.
    """

    counterparts = Counterparts(
        sympy={
            "DiscreteUniform": lambda first, *others: Finite.uniform([first, *others]),
            "FiniteHandmade": lambda masses: Finite(list(masses.items())),
        }
    )
    is_listed = True

    def __new__(cls, masses: Mapping[Any, Any] | Iterable[tuple[Any, Any]]) -> Finite:
        if isinstance(masses, Data) or hasattr(masses, "columns"):
            raise InvalidModel("for a table, use Finite.from_table, Finite.two_way or Finite.empirical")
        try:
            pairs = [
                (value, mass)
                for value, mass in read_list(getattr(masses, "items", lambda: masses)(), "masses")
            ]
        except (TypeError, ValueError):
            raise InvalidModel(
                "Finite takes {value: mass}; for equal masses use Finite.uniform(values)"
            ) from None
        values = Tuple(*(read_point(value) for value, _ in pairs))
        law = cls.assemble(values, Tuple(*(read_expression(mass) for _, mass in pairs)))
        return law.written_with(number for pair in pairs for number in pair if not isinstance(number, tuple))

    @classmethod
    def uniform(cls, values: Iterable[Any]) -> Finite:
        """Equal masses on the values; one that is listed twice counts twice."""
        if isinstance(values, Data) or hasattr(values, "ndim"):
            return cls.empirical(values)
        values = read_list(values, "values", way_out="use DiscreteUniform(low, high)")
        mass = Rational(1, len(values) or 1)
        return cls([(value, mass) for value in values])

    @classmethod
    def empirical(cls, data: Any) -> Finite:
        """The law of a row drawn at random from a list, an array, a frame or `Data`."""
        return cls(joint.frequencies(data))

    @classmethod
    def from_table(cls, table: Any, *, masses: Any = None, counts: Any = None) -> Finite:
        """The law of a table with a row for each value, and a column for each coordinate.

        One more column holds the `masses`, and is the last unless it is named. Or name a column of `counts`,
        which are divided by their total.
        """
        return cls(joint.long_form(table, masses, counts))

    @classmethod
    def two_way(cls, table: Any, *, rows: Any = None, columns: Any = None, counts: bool = False) -> Finite:
        """The joint law of (row label, column label) in a table of masses, or with `counts=True` of counts.

        The labels are a frame's index or a file's first column, and the headings; or give them as `rows`
        and `columns`. Margins that are labelled as totals are left out.
        """
        return cls(joint.two_way(table, rows, columns, counts))

    @classmethod
    def of(cls, atoms: Iterable[tuple[Basic, Expr]]) -> Finite:
        """The law of atoms whose masses are known to be a law's."""
        masses: dict[Basic, list[Expr]] = defaultdict(list)
        for value, mass in atoms:
            if mass is not S.Zero:
                masses[value].append(mass)
        merged = [(value, mass) for value, mass in _sorted_and_merged(masses) if mass is not S.Zero]
        return cls.make(Tuple(*(value for value, _ in merged)), Tuple(*(mass for _, mass in merged)))

    @classmethod
    def assemble(cls, *args: Basic) -> Finite:
        values = [value[0] if isinstance(value, Tuple) and len(value) == 1 else value for value in args[0]]
        if not values:
            raise InvalidModel("a finite law needs at least one value")
        if len({len(coordinates(value)) for value in values}) > 1 or Tuple() in values:
            raise InvalidModel("a law's values must all be numbers, or all be tuples of one length")
        for mass in args[1]:
            if (
                mass.is_number
                and not (mass.is_Rational and mass.p >= 0)
                and (is_not_real(mass) or decide.sign(mass) == -1)
            ):
                raise InvalidModel(f"masses cannot be negative or undefined, and one is {mass}")
        return super().assemble(*cls.of(zip(values, args[1], strict=True)).args)

    @property
    def values(self) -> tuple[Basic, ...]:
        return self.args[0].args

    @property
    def masses(self) -> tuple[Expr, ...]:
        return self.args[1].args

    def requirements(self) -> Iterable[Requirement]:
        return mass_requirements(self.masses)

    @property
    def dimension(self) -> int:
        return len(coordinates(self.values[0]))

    @property
    def size(self) -> int:
        return len(self.values)

    def table(self) -> Atoms:
        return list(zip(self.values, self.masses, strict=True))

    def notation(self, pen: Pen) -> str:
        first, hidden, last = abridged(self.table(), pen.limit)
        values, masses = zip(*first, *last, strict=True)
        pairs = zip(map(pen, values), pen.alike(masses), strict=True)
        written = [pen.either(": ", r" \mapsto ").join(pair) for pair in pairs]
        written[len(first) : len(first)] = [pen.gap(hidden)] if hidden else []
        atoms = ", ".join(written)
        return pen.either(f"Finite({{{atoms}}})", pen.curly(atoms))


class Dirac(Distribution):
    """All the mass at one value."""

    spellings = "delta"

    def __new__(cls, value: Any) -> Dirac:
        return cls.assemble(read_point(value))

    @property
    def dimension(self) -> int:
        return len(coordinates(self.args[0]))

    @property
    def size(self) -> int:
        return 1

    def table(self) -> Atoms:
        return [(self.args[0], S.One)]

    def notation(self, pen: Pen) -> str:
        short = pen.is_latex and len(value := pen(self.args[0])) <= 30  # a subscript cannot be broken
        return rf"\delta_{{{value}}}" if short else super().notation(pen)


class Rademacher(Distribution):
    """-1 or 1, with equal probability."""

    counterparts = Counterparts(
        numpy=lambda random, size: 2 * random.integers(0, 2, size) - 1,
        sympy={"Rademacher": lambda: Rademacher()},
    )
    spellings = "rad"

    def __new__(cls) -> Rademacher:
        return cls.make()

    @property
    def size(self) -> int:
        return 2

    def table(self) -> Atoms:
        return [(S.NegativeOne, S.Half), (S.One, S.Half)]

    def notation(self, pen: Pen) -> str:
        return pen.operator("Rademacher") + pen.either("()", "")
