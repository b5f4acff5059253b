"""The sums, integrals, means and inner products in a claim, at which the lemmas are taken."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations

from sympy import (
    Abs,
    Basic,
    Expr,
    Function,
    Integral,
    MatMul,
    Mul,
    S,
    Sum,
    Trace,
)

from exactlearn.algebra import Algebra
from exactlearn.algebra.derivatives import by_entries, entry_limits
from exactlearn.algebra.expectations import randomness
from exactlearn.algebra.read_sums import as_indexed
from exactlearn.algebra.reader import Scope, is_owner
from exactlearn.algebra.terms import HALF, NONNEGATIVE, ONE, Atom, Kind, Value
from exactlearn.model.branching import Indicator, Minimum
from exactlearn.model.matrices import Dot, Norm, OneByOne, entry_of
from exactlearn.model.named import Defined
from exactlearn.model.queries import Covariance, E, Expectation, Probability, Variance
from exactlearn.model.reading import is_event
from exactlearn.model.statistics import Extreme, SampleProduct, Total

MOST_ELEMENTS = 6


@dataclass(frozen=True)
class Measure:
    """A sum or an integral over an upward range, or an expectation: a positive linear map."""

    algebra: Algebra = field(compare=False)
    indices: tuple[Atom, ...] = ()
    given: frozenset[Basic] = frozenset()

    def __call__(self, value: Value) -> Value:
        return (
            self.algebra.totals(self.indices, value)
            if self.indices
            else self.algebra.expect(value, self.given)
        )

    def varies(self, value: Value) -> bool:
        return (
            not value.free.isdisjoint(self.indices) if self.indices else not randomness(value) <= self.given
        )


@dataclass
class Aggregate:
    """A measure of a body. The `elements` are functions that it is an inner product of."""

    measure: Measure
    body: Expr
    scope: Scope
    elements: list[Expr] = field(default_factory=list)


def unfolded(expr: Basic) -> Basic:
    """In plain sums, products and roots."""
    if isinstance(expr, Defined):
        return unfolded(expr.definition)
    if isinstance(expr, (Total, SampleProduct, Extreme)):
        return as_indexed(expr)
    return by_entries(expr) if isinstance(expr, Norm) and expr.args[1] not in (2, S.Infinity) else expr


def outer_parts(expr: Basic) -> Iterator[Basic]:
    """The scalar parts that are in no sum, integral or expectation, outermost first."""
    yield (expr := unfolded(expr))
    if expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, (Function, Minimum)):
        for arg in expr.args:
            yield from outer_parts(arg) if isinstance(arg, Expr) and not arg.is_Matrix else ()


def halves(product: Expr) -> list[tuple[Expr, Expr]]:
    """The ways to write a 1 by 1 product, or a trace, as an inner product."""
    factors = [factor for factor in MatMul.make_args(product) if factor.is_Matrix]
    return [(MatMul(*factors[:cut]).T, MatMul(*factors[cut:])) for cut in range(len(factors) - 1, 0, -1)]


def aggregates(part: Basic, algebra: Algebra, scope: Scope) -> Iterator[Aggregate]:
    if isinstance(part, (Sum, Integral)) and all(len(limits) == 3 for limits in part.limits):
        indices, inner = algebra.ranged(
            part.limits[::-1], scope, Kind.INDEX if isinstance(part, Sum) else Kind.POINT
        )
        if all(map(algebra.runs_upwards, indices)):
            yield Aggregate(Measure(algebra, tuple(indices)), part.function, inner)
    elif isinstance(part, (Expectation, Probability, Variance, Covariance)) and (opened := part.opened()):
        body, given = opened
        if all(is_owner(item) and not is_event(item) for item in given):
            pair = body if isinstance(part, Covariance) else [body] * 2 * isinstance(part, Variance)
            centred = [each - E(each, given) for each in pair]
            body = Mul(*centred) if centred else Indicator(body) if isinstance(part, Probability) else body
            yield Aggregate(Measure(algebra, given=frozenset(given)), body, scope, centred)
    elif isinstance(part, (Norm, Dot, OneByOne, Trace)):
        pairs = (
            halves(part.args[0])
            if isinstance(part, (OneByOne, Trace))
            else [(part.args[0], part.args[isinstance(part, Dot)])]
        )
        for pair in pairs:
            place, limits = entry_limits(pair[0])
            indices, inner = algebra.ranged(limits, scope)
            entries = [
                entry_of(side, *place) for side in (*pair, *(t for s in pair if s.is_MatAdd for t in s.args))
            ]
            yield Aggregate(Measure(algebra, tuple(indices)), Mul(*entries[:2]), inner, entries)


class Instantiation:
    """The parts of a claim, at which the lemmas are taken."""

    def __init__(
        self, algebra: Algebra, sides: Iterable[Basic], scope: Scope, is_nonnegative: Callable[..., bool]
    ) -> None:
        self.algebra, self.scope, self.is_nonnegative = algebra, scope, is_nonnegative
        self.parts = list(dict.fromkeys(part for side in sides for part in outer_parts(side)))
        self.read = partial(algebra.read, scope=scope)
        self.atoms = frozenset().union(*(self.read(side).free for side in sides))

    @cached_property
    def aggregates(self) -> list[Aggregate]:
        return [found for part in self.parts for found in aggregates(part, self.algebra, self.scope)]

    def roots(self, *squares: Value) -> list[Value]:
        """Of values that are never negative; none, if that would bring in a root that the claim lacks."""
        algebra, known = self.algebra, {atom.args[0] for atom in self.atoms if atom.kind is Kind.ROOT}
        odd = (part for square in squares for part, power in algebra.factor(square)[1].items() if power % 2)
        if not known or not all(part in known or -part in known for part in odd):
            return []
        for square in squares:
            algebra.learn(square, NONNEGATIVE, always=True)
        return [algebra.power(square, HALF) for square in squares]

    def has(self, kind: Kind) -> bool:
        return any(atom.kind is kind for atom in self.atoms)

    @cached_property
    def gram_entries(self) -> list[tuple[Value, Value, Value]]:
        """<f, f>, <g, g> and <f, g>, for pairs of functions under one measure."""
        elements: dict[Measure, dict[Value, None]] = {}
        for each in self.aggregates:
            values = (self.algebra.read(element, each.scope) for element in each.elements or _elements(each))
            elements.setdefault(each.measure, {}).update(dict.fromkeys(filter(each.measure.varies, values)))
        found = []
        for measure, functions in elements.items():
            is_finite = all(self.algebra.length(index) is not None for index in measure.indices)
            squares = {f: measure(f * f) for f in [*list(functions)[:MOST_ELEMENTS], *[ONE] * is_finite]}
            found += [(squares[f], squares[g], measure(f * g)) for f, g in combinations(squares, 2)]
        return found


def _elements(aggregate: Aggregate) -> Iterator[Expr]:
    """The root of a square and its terms, and the factors of a product."""
    body = aggregate.body
    inner = body.args[0] if isinstance(body, Abs) else body
    factors = [
        f
        for f in Mul.make_args(inner)
        if aggregate.measure.varies(aggregate.measure.algebra.read(f, aggregate.scope))
    ]
    if all(factor.is_Pow and factor.exp.is_even for factor in factors):
        root = Mul(*(factor.base ** (factor.exp / 2) for factor in factors))
        yield from (root, *(root.args if root.is_Add else ()))
        return
    for part in (part for f in factors for part in (f, Mul(*(other for other in factors if other is not f)))):
        yield Abs(part) if inner is not body else part
