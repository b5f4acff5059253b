"""What every law offers."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from sympy import Add, Basic, Eq, Expr, S, Symbol, Tuple, default_sort_key, exp
from sympy.logic.boolalg import And

from exactlearn import decide
from exactlearn.errors import InvalidModel, NoClosedForm, Undefined
from exactlearn.limits.budget import check_size
from exactlearn.numbers.reading import decimal_places

from . import upward
from .branching import Cases, Indicator, Maximum, Minimum
from .extended_reals import is_not_real
from .node import Node, Noun, Scalar
from .printing import Pen
from .reading import coordinates, read_expression, read_point
from .table import Table

_MOST_CELLS = 10**6
Atoms = list[tuple[Basic, Expr]]
Requirement = tuple[Basic, str]  # a condition on the parameters, and its name in an error

_MOST_WORKED_OUT = 3_000  # masses from a formula, whose digits grow with their number


@dataclass(frozen=True)
class Counterparts:
    """The same law in other libraries. Where one is left out, the law's density or mass serves."""

    # From a `Generator`, a size and the args as arrays, to draws. It uses none of the law's formulas, so
    # that a simulation is a second opinion on them.
    numpy: Callable[..., Any] | None = None
    # From `scipy.stats` and the args as Python numbers, to a frozen distribution.
    scipy: Callable[..., Any] | None = None
    # For the name of a law in `sympy.stats`: from its args, to this law.
    sympy: Mapping[str, Callable[..., Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Convention:
    """One way in which documents write a law's parameters."""

    build: Callable[..., Any]  # from the parameters as they are written, to the law
    words: str = ""  # for a report, where the law has several conventions
    keywords: str = ""  # the names that the last parameters may bear, as in "shape k, scale"
    spellings: str = ""  # where they are not the law's own


def as_integers(values: Any) -> Any:
    """An array of floats as NumPy's integers."""
    return values.round().astype("int64")


def default_names(dimension: int) -> list[Any]:
    return ["value"] if dimension == 1 else [Symbol(f"x_{i + 1}") for i in range(dimension)]


def as_rows(atoms: Atoms) -> list[tuple[Basic, ...]]:
    """A row for each atom: its coordinates, then its mass."""
    return [(*coordinates(value), mass) for value, mass in atoms]


def as_grid(atoms: Atoms, names: Sequence[Any]) -> Table:
    """The first coordinate down the side and the second along the top, with the marginal laws."""
    if len(names) != 2:
        raise InvalidModel(f"a grid is for two coordinates, and this law has {len(names)}: leave out grid=")
    masses: dict[tuple[Basic, ...], Expr] = defaultdict(lambda: S.Zero)
    for value, mass in atoms:
        masses[value.args] += mass
    side, top = (_in_order(set(values)) for values in zip(*masses, strict=True))
    check_size(len(side) * len(top), _MOST_CELLS, "cells", "leave out grid=")
    inner = [[masses[first, second] for second in top] for first in side]
    rows = [[first, *row, Add(*row)] for first, row in zip(side, inner, strict=True)]
    totals = ["total", *(Add(*column) for column in zip(*inner, strict=True)), S.One]
    return Table([f"{names[0]} down, {names[1]} across", *top, "total"], [*rows, totals])


def _in_order(values: set[Basic]) -> list[Basic]:
    return sorted(values, key=None if all(value.is_number for value in values) else default_sort_key)


def equals(first: Basic, second: Basic) -> Basic:
    """The event that two numbers, or two tuples of one length, are equal."""
    if isinstance(first, Tuple):
        return And(*map(Eq, first, second))
    return Eq(first, second)


def at_most(first: Basic, second: Basic) -> Basic:
    """The event that a number is at most another, or that each coordinate of a tuple is."""
    return And(*(one <= other for one, other in zip(coordinates(first), coordinates(second), strict=True)))


class Distribution(Node):
    """A law. Its args are its parameters, which may be symbolic or random."""

    decimals = 0  # the decimal places that the user wrote; only for display, so not among the args
    is_vector = False  # whether one name may stand for the column of its coordinates
    is_implicit = False  # whether a derivation's opening sentence leaves it out
    is_listed = False  # whether its args hold its table
    is_continuous = False  # whether it is a law on the line with a density, which `weight` gives
    is_whole = False  # whether it is a law on the integers with a mass function, which `weight` gives

    # These three hold for the class that declares them, and not for its subclasses.
    counterparts = Counterparts()
    spellings = ""  # the words for it in documents, in lower case, besides its name
    conventions: Sequence[Convention] = ()  # the usual one first; if none, documents follow its constructor

    may_collapse = False  # whether its sampler gives a point mass where a spread has been rounded to 0

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in {"counterparts", "spellings", "conventions"}.difference(vars(cls)):
            setattr(cls, name, getattr(Distribution, name))

    @classmethod
    def read(cls, *parameters: Any) -> Self:
        """The law for parameters as a user gives them."""
        return cls.assemble(*map(read_expression, parameters)).written_with(parameters)

    def written_with(self, numbers: Iterable[Any]) -> Self:
        self.decimals = max(map(decimal_places, numbers), default=0)
        return self

    @classmethod
    def assemble(cls, *args: Basic) -> Self:
        for parameter in args:
            for number in coordinates(parameter):
                if is_not_real(number):
                    raise InvalidModel(f"{cls.__name__} needs finite real parameters, and got {number}")
        law = cls.make(*args)
        for condition, complaint in law.requirements():
            undecided_constant = condition is not S.true and not condition.free_symbols
            if condition is S.false or (undecided_constant and decide.truth(condition) is False):
                raise InvalidModel(f"{law} is not a law: {complaint}")
        return law

    def requirements(self) -> Iterable[Requirement]:
        """What the parameters must satisfy."""
        return ()

    @property
    def dimension(self) -> int:
        return 1

    @property
    def size(self) -> int | None:
        """How many atoms `table` lists, or None if it cannot list them."""
        return None

    @property
    def is_table(self) -> bool:
        """Whether it has a table once its random parameters have values."""
        return self.size is not None

    def table(self) -> Atoms:
        """The values with their masses, in increasing order where the values are numbers."""
        raise NotImplementedError

    @property
    def extent(self) -> tuple[Expr, Expr]:
        """Two bounds, perhaps infinite, between which a draw surely lies."""
        if self.size is None or self.dimension > 1:
            return S.NegativeInfinity, S.Infinity
        values = [value for value, _ in self.table()]
        return Minimum(*values), Maximum(*values)

    @property
    def moment_scales(self) -> tuple[Expr, ...] | None:
        """For a law with every moment, expressions such that a draw has each moment that they all have."""
        return None

    @property
    def sampling_cost(self) -> int:
        """How many random numbers its sampler holds at once for each draw."""
        return self.dimension

    def named(self, variables: Sequence[Basic]) -> Sequence[Basic]:
        """What `rv` gives for the variables that have this law."""
        return variables

    def with_names(self, count: int) -> Distribution:
        """The law of so many variables, if it leaves their number open."""
        return self

    def support(self, coordinates: Sequence[Expr]) -> Basic:
        """What surely holds of the coordinates of a draw from a joint law."""
        return S.true

    def weight(self, point: Expr) -> Expr:
        """The formula of the density or the mass, for a point within the extent."""
        raise NotImplementedError

    def scaled(self, slope: Expr, shift: Expr) -> Distribution | None:
        """The law of slope * X + shift, if it is a named one. The slope is not zero."""
        return self if (slope, shift) == (1, 0) else None

    def plus(self, other: Distribution) -> Distribution | None:
        """The law of the sum of independent draws from the two, if it is a named one."""
        return None

    def repeated(self, count: Expr) -> Distribution | None:
        """The law of the sum of so many independent draws, if it is a named one."""
        return None

    def summands(self) -> tuple[Distribution, int] | None:
        """A law and a count, if this is the law of the sum of so many independent draws from it."""
        return None

    def _listed(self, wanted: str) -> Atoms:
        if self.size is None:
            raise NoClosedForm(f"no rule gives {wanted} of {self}: try numbers for its parameters")
        return self.table()

    def moment(self, order: int) -> Expr:
        return Add(*(mass * value**order for value, mass in self._listed("the moments")))

    def mgf_at(self, t: Expr) -> Expr:
        return Add(*(mass * exp(t * value) for value, mass in self._listed("the generating function")))

    def mass_at(self, point: Basic) -> Expr:
        return Add(*(mass * Indicator(equals(value, point)) for value, mass in self._listed("the mass")))

    def density_at(self, point: Expr) -> Expr:
        raise Undefined(f"{self} has atoms, so it has no density: use .pmf")

    def cdf_at(self, point: Basic) -> Expr:
        return Add(*(mass * Indicator(at_most(value, point)) for value, mass in self._listed("the cdf")))

    def quantile_at(self, level: Expr) -> Expr | None:
        """None if the law has no formula for it, so that the cdf must be inverted."""
        if self.size is None:
            return None
        atoms = self.table()
        if not all(value.is_number for value, _ in atoms):
            raise NoClosedForm(f"the values of {self} have no known order: give numbers for them")
        total, pairs = S.Zero, []
        for value, mass in atoms[:-1]:
            total += mass
            pairs.append((value, And(total >= level, total > 0)))
        return Cases([*pairs, (atoms[-1][0], S.true)])

    def _point(self, point: Any) -> Basic:
        point = read_point(point)
        if (len(point) if isinstance(point, Tuple) else 0) != (self.dimension if self.dimension > 1 else 0):
            raise InvalidModel(f"this law has {self.dimension} coordinate(s), which {point} does not fit")
        return point

    def pmf(self, k: Any) -> Expr:
        """The probability of the value `k`."""
        return MassAt.assemble(self, self._point(k))

    def pdf(self, x: Any) -> Expr:
        """The density at `x`."""
        return DensityAt.assemble(self, self._point(x))

    def cdf(self, x: Any) -> Expr:
        """The probability of a value at most `x`."""
        return CdfAt.assemble(self, self._point(x))

    def quantile(self, q: Any) -> Expr:
        """The least value at which the cdf reaches `q`."""
        if self.dimension > 1:
            raise InvalidModel("a joint law has no quantiles: take the Law of one coordinate")
        return QuantileAt.assemble(self, read_expression(q))

    def mgf(self, t: Any) -> Expr:
        """The moment generating function, E[exp(t X)]."""
        if self.dimension > 1:
            raise InvalidModel("for a joint law, write E(exp(s * X + t * Y)) with its variables")
        return GeneratingFunctionAt.assemble(self, read_expression(t))

    def doit(self, **hints: Any) -> Basic:
        return upward.exact(self)

    def as_table(self, *names: Any, grid: bool = False) -> Table:
        """A finite law as a `Table` of values and probabilities. `names` head the coordinates' columns.

        With `grid=True`, a law of two coordinates is a two-way table with its margins.
        """
        if names and len(names) != self.dimension:
            raise InvalidModel(f"this law has {self.dimension} coordinate(s): give a name for each, or none")
        law = self if self.is_listed and not self.has(Noun) else upward.exact(self)
        if not isinstance(law, Distribution) or law.size is None:
            raise InvalidModel(f"{law} has no finite list of values, so it has no table: use .pmf or .cdf")
        if not law.is_listed:
            check_size(law.size, _MOST_WORKED_OUT, "masses", "ask for those that you need with .pmf")
        atoms, headings = law.table(), names or self._coordinate_names()
        if grid:
            return as_grid(atoms, headings)
        return Table([*headings, "probability"], as_rows(atoms), keys=self.dimension)

    def _coordinate_names(self) -> Sequence[Any]:
        return default_names(self.dimension)

    def _repr_markdown_(self) -> str | None:
        return upward.notebook().law_markdown(self)


class LawFunction(Noun, Scalar):
    """A law's mass, density, cdf, quantile or generating function at a point, with args (law, point)."""

    function: str
    meaning: str
    method: str  # of the law, which gives the formula

    def formula(self) -> Expr | None:
        return getattr(self.args[0], self.method)(self.args[1])

    def notation(self, pen: Pen) -> str:
        return pen.call(self.function, self.args)


class MassAt(LawFunction):
    function, meaning = "pmf", "the law's mass function"
    method = "mass_at"


class DensityAt(LawFunction):
    function, meaning = "pdf", "the law's density"
    method = "density_at"


class CdfAt(LawFunction):
    function, meaning = "cdf", "the law's distribution function"
    method = "cdf_at"


class GeneratingFunctionAt(LawFunction):
    function, meaning = "mgf", "the law's moment generating function"
    method = "mgf_at"


class QuantileAt(LawFunction):
    function, meaning = "quantile", "the least value at which the distribution function reaches the level"
    method = "quantile_at"

    @classmethod
    def assemble(cls, *args: Basic) -> Basic:
        level = args[1]
        if level.is_negative or (level - 1).is_positive:
            raise InvalidModel(f"a quantile's level must lie between 0 and 1, not at {level}")
        return cls.make(*args)
