"""How many ways a class can label points: the growth function and the VC dimension."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from math import comb
from typing import Any

from sympy import And, Basic, Contains, Dummy, Eq, Expr, Integer, Lambda, Not, S, Symbol, Tuple
from sympy.core.relational import Relational

from exactlearn import decide
from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.limits.clock import processor_time
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Cases, public_form
from exactlearn.model.context import Context
from exactlearn.model.named import Computed
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.reading import read_expression
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.reading import is_list

from ..dictionaries import Dictionary
from ..loss_properties import all_or_nothing_costs
from ..predictors import apply
from .base import InfiniteClass, LossClass, read_class
from .labellings import (
    MOST_TRIED,
    LabellingCount,
    check_binary,
    count_by_members,
    count_labellings,
    value_table,
)
from .line import Intervals, Thresholds
from .points import is_continuous, read_points

_SECONDS = 10
_MOST_WORK = 10_000_000
_WAY_OUT = "list the points that may be used, with domain=[...]"


def _outside_comparisons(expr: Basic) -> set[Basic]:
    if isinstance(expr, Relational):
        return set()
    return set().union(*map(_outside_comparisons, expr.args)) if expr.args else expr.free_symbols


def cells(entries: Dictionary) -> list[Tuple]:
    """A point of each part of the real space on which every entry is constant."""
    width = max((len(f.variables) for f in entries if isinstance(f, Lambda)), default=1)
    x = [Dummy("x", real=True) for _ in range(width)]
    bodies = Tuple(*(apply(entry, x) for entry in entries.entries))
    if _outside_comparisons(bodies) or not bodies.free_symbols <= set(x):
        raise NoClosedForm(
            f"the entries of {entries} are not numbers chosen by comparisons of the features alone, "
            f"so their domain is not known: {_WAY_OUT}"
        )
    parts: list[list[Basic]] = [[]]
    deadline = processor_time() + raised(_SECONDS)
    for relation in sorted(map(public_form, bodies.atoms(Relational)), key=str):
        split = []
        for part in parts:
            if processor_time() > deadline:
                raise over_budget(f"the entries of {entries} cut the space into too many parts: {_WAY_OUT}")
            is_cut = decide.truth(relation, part) is None
            split += [[*part, relation], [*part, Not(relation)]] if is_cut else [part]
        parts = split
    points = []
    for part in parts:
        if (found := decide.find_point(part) if part else {}) is not None:
            points.append(Tuple(*(found.get(coordinate, S.Zero) for coordinate in x)))
        elif decide.satisfiable(part) is not False:
            raise NoClosedForm(f"cannot tell whether any point has {And(*part)}: {_WAY_OUT}")
    return points


class ValueColumns:
    """The points that a dictionary tells apart, each with the entries' values there."""

    def __init__(self, entries: Dictionary, points: Sequence[Tuple]) -> None:
        self.table = list(dict.fromkeys(value_table(entries, points)))
        codes: dict[Basic, int] = {}
        columns = (
            [codes.setdefault(v, len(codes)) for v in column] for column in zip(*self.table, strict=True)
        )
        self.points = dict(zip(map(tuple, columns), points, strict=True))
        self.values = len(codes)

    def most_labellings(self, n: int) -> tuple[int, list[Tuple]]:
        """The most labellings of at most n points, and points that have them."""
        n = min(n, len(self.points))
        ceiling, work = min(len(self.table), self.values**n), 0
        best: tuple[int, tuple[tuple[int, ...], ...]] = 0, ()
        for chosen in combinations(self.points, n):
            if (count := len(set(zip(*chosen, strict=True)))) > best[0]:
                best = count, chosen
            if count == ceiling:
                break
            if (work := work + (len(self.table) + 5) * (n + 2)) > 5 * raised(_MOST_WORK):
                raise over_budget(
                    f"there are {comb(len(self.points), n):,} sets of {n} points to try: narrow domain="
                )
        return best[0], [self.points[column] for column in best[1]]

    def shattered(self) -> list[Tuple]:
        """A largest set that is shattered."""
        check_binary(self.table)
        found: list[Tuple] = []
        while 2 ** (size := len(found) + 1) <= len(self.table):
            count, points = self.most_labellings(size)
            if count < 2**size:
                break
            found = points
        return found


def _read_domain(domain: Any) -> Tuple:
    return Tuple(*(() if domain is None else read_points(domain)))


def _classifiers(functions: Basic) -> Basic:
    """The class itself; for 0-1 losses the predictors, since a wrong outcome only flips a label."""
    if not isinstance(functions, LossClass):
        return functions
    if all_or_nothing_costs(functions.args[1], Context()) != (0, 1):
        raise NoClosedForm(f"the capacity of {functions} is known for zero_one: otherwise give the rows")
    return functions.members


def _columns(functions: Any, domain: Tuple) -> ValueColumns:
    if isinstance(functions, Dictionary):
        return ValueColumns(functions, domain.args or cells(functions))
    return ValueColumns(functions.on(domain), domain.args)


class Growth(Computed, Scalar):
    """`Growth(F, points)` counts the labellings of the points, and `Growth(F, n)` is the most on n points.

    Those n points are any real ones, or come from `domain`.
    """

    # args: (class, n, domain)
    text, latex = "Growth(%s, %s)", r"\Pi_{%s}\left(%s\right)"
    is_integer = is_positive = True

    @guarded
    def __new__(cls, functions: Any, n: Any, domain: Any = None) -> Expr:
        read = read_class(functions)
        if isinstance(n, Sample) or is_list(n):
            if domain is not None:
                raise InvalidModel("domain= goes with a number of points: leave it out when you list them")
            on_line = isinstance(read, InfiniteClass) and read.width == 1
            if not (isinstance(n, Sample) and on_line and is_continuous(n.variables)):
                return LabellingCount(read, n)
            n = n.n  # the draws are almost surely different
        return cls.assemble(read, read_expression(n), _read_domain(domain))

    @classmethod
    def assemble(cls, *args: Basic) -> Expr:
        if args[1].is_integer is False or args[1].is_negative:
            raise InvalidModel(f"Growth takes a whole number of points, or a list of points; got {args[1]}")
        return cls.make(*args)

    @property
    def meaning(self) -> str:  # type: ignore[override]
        functions = _classifiers(self.args[0])
        by_formula = isinstance(functions, InfiniteClass) and not self.args[2]
        return functions.counting if by_formula else "trying each set of points that the entries tell apart"

    @property
    def parts(self) -> tuple[Basic, ...]:
        return self.args[:2]

    def compute(self, context: Context) -> Basic:
        functions, n, domain = self.args
        if not ((n.is_integer and n.is_nonnegative) or sources(n)):
            context.require(Contains(n, S.Integers) & (n >= 0))
        if n.is_zero:
            return S.One
        if not (domain or isinstance(functions, Dictionary)):
            formula = _classifiers(functions).growth(n)
            holds_at_zero = isinstance(_classifiers(functions), (Thresholds, Intervals))
            if holds_at_zero or context.truth(n >= 1):
                return formula
            return Cases([(S.One, Eq(n, 0)), (formula, S.true)])
        columns = _columns(functions, domain)
        if n.is_Integer:
            return Integer(columns.most_labellings(int(n))[0])
        counts = [1]
        while counts[-1] < len(columns.table):
            counts.append(columns.most_labellings(len(counts))[0])
        early = [(Integer(count), Eq(n, size)) for size, count in enumerate(counts[:-1])]
        return Cases([*early, (Integer(counts[-1]), S.true)])

    def check(self, value: Basic, context: Context) -> bool:
        """A formula must also agree with a count of members on a few points."""
        functions, n, domain = self.args
        if isinstance(functions, InfiniteClass) and not (domain or functions.free_symbols):
            size = min(int(n), MOST_TRIED) if n.is_Integer and n > 0 else 5
            if functions.width <= size and functions.growth(Integer(size)) != count_by_members(
                functions, functions.general_position(size)
            ):
                return False
        return super().check(value, context)


class VCDimension(Computed, Scalar):
    """The size of the largest set that the class shatters: of any real points, or from `domain`."""

    is_integer = is_nonnegative = True

    @guarded
    def __new__(cls, functions: Any, domain: Any = None) -> VCDimension:
        return cls.make(read_class(functions), _read_domain(domain))

    def _by_theorem(self) -> InfiniteClass | None:
        functions, domain = self.args
        return None if domain or isinstance(functions, Dictionary) else _classifiers(functions)

    @property
    def meaning(self) -> str:  # type: ignore[override]
        known = self._by_theorem()
        return "these points are shattered, and no larger set is" if known is None else known.shattering

    def notation(self, pen: Pen) -> str:
        return pen.call("VC", self.args[:1])

    def compute(self, context: Context) -> Basic:
        known = self._by_theorem()
        return Integer(len(_columns(*self.args).shattered())) if known is None else known.dimension

    def check(self, value: Basic, context: Context) -> bool:
        if (known := self._by_theorem()) is None:
            points = _columns(*self.args).shattered()
            return bool(
                len(points) == value and (not points or count_labellings(self.args[0], points) == 2**value)
            )
        if not value.is_Integer:
            return super().check(value, context)
        return bool(known.growth(value) == 2**value and known.growth(value + 1) < 2 ** (value + 1))

    def working(self, value: Basic) -> Working:
        if self._by_theorem() is not None or value == 0:
            return Working()
        points = (point[0] if len(point) == 1 else point for point in _columns(*self.args).shattered())
        return Working(before=(Aside("with the points", Symbol("x"), Tuple(*points)),))
