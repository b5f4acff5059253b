"""The table of inequalities. Each lemma gives its instances at the parts of a claim. These are trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations, islice, permutations
from typing import Any

from flint import fmpq
from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Dummy,
    Expr,
    Function,
    Integral,
    MatMul,
    Mul,
    Or,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    Trace,
    exp,
    log,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from exactlearn.algebra import Algebra
from exactlearn.algebra.derivatives import by_entries, entry_limits, entry_of
from exactlearn.algebra.expectations import randomness
from exactlearn.algebra.read_sums import as_indexed
from exactlearn.algebra.reader import Scope, is_owner
from exactlearn.algebra.terms import NEGATIVE, NONNEGATIVE, NOTHING, ONE, POSITIVE, Atom, Kind, Matrix, Value
from exactlearn.model.branching import Indicator, Minimum
from exactlearn.model.matrices import Dot, Norm, OneByOne
from exactlearn.model.named import Defined
from exactlearn.model.queries import Covariance, E, Expectation, Probability, Variance
from exactlearn.model.reading import is_event
from exactlearn.model.statistics import Extreme, SampleProduct, Total

_HALF = Value.of(fmpq(1, 2))
_MOST_ELEMENTS = 6
Instances = Iterator[Value]  # each is at least 0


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


def _halves(product: Expr) -> list[tuple[Expr, Expr]]:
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
            _halves(part.args[0])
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
        return [algebra.power(square, _HALF) for square in squares]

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
            squares = {f: measure(f * f) for f in [*list(functions)[:_MOST_ELEMENTS], *[ONE] * is_finite]}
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


def nonnegative_terms(claim: Instantiation) -> Instances:
    """A square, a variance, a measure of what is never negative, and v'Mv for a semidefinite M."""
    algebra = claim.algebra
    for part in claim.parts:
        if isinstance(part, (Variance, Probability, Abs)) or (part.is_Pow and part.exp.is_even):
            yield claim.read(part)
        if isinstance(part, Probability):
            yield 1 - claim.read(part)
    for each in claim.aggregates:
        if claim.is_nonnegative(each.body, each.scope):
            yield each.measure(algebra.read(each.body, each.scope))
    products = (part.args[0] for part in claim.parts if isinstance(part, (OneByOne, Trace)))
    vectors = [half for product in products for pair in _halves(product) for half in pair]
    vectors += [
        arg for part in claim.parts if isinstance(part, (Dot, Norm)) for arg in part.args if arg.is_Matrix
    ]
    for matrix, is_definite in algebra.semidefinite:
        for core in (matrix, *([algebra.inverse(matrix)] if is_definite else [])):
            columns = (algebra.read_matrix(vector, claim.scope) for vector in vectors)
            for column in (
                Matrix.of((), core.rows),
                *(column for column in columns if column.rows == core.rows),
            ):
                yield algebra.trace(algebra.multiply(algebra.transpose(column), core, column))


def cauchy_schwarz(claim: Instantiation) -> Instances:
    """<f, g>^2 <= <f, f> <g, g>"""
    for first, second, mixed in claim.gram_entries:
        yield first * second - mixed * mixed
        if roots := claim.roots(first * second):
            (bound,) = roots
            yield from (bound - mixed, bound + mixed)
            yield from [bound - claim.algebra.absolute(mixed)] if claim.has(Kind.BELOW) else []


def squared_distance(claim: Instantiation) -> Instances:
    """2 |<f, g>| <= <f, f> + <g, g>"""
    for first, second, mixed in claim.gram_entries:
        yield from (first + second - mixed * 2, first + second + mixed * 2)


def triangle(claim: Instantiation) -> Instances:
    """|f + g| <= |f| + |g| and its reverse; |sum of f| <= the sum of |f|; a 2-norm is at most the 1-norm."""
    algebra = claim.algebra
    for each in (each for each in claim.aggregates if isinstance(each.body, Abs)):
        value = algebra.read(each.body.args[0], each.scope)
        total, whole = each.measure(algebra.absolute(value)), each.measure(value)
        algebra.learn(total, NONNEGATIVE, always=True)
        yield from (total - whole, total + whole, total - algebra.absolute(whole))
        if each.measure.indices and all(index.kind is Kind.INDEX for index in each.measure.indices):
            square = each.measure(value * value)
            yield from (total * total - square, *(total - root for root in claim.roots(square)))
    for part in (part for part in claim.parts if isinstance(part, Abs) and part.args[0].is_Add):
        yield Value.total(algebra.absolute(claim.read(term)) for term in part.args[0].args) - claim.read(part)
    for part in (part for part in claim.parts if isinstance(part, Norm) and part.args[0].is_MatAdd):
        vector, order = part.args
        yield Value.total(claim.read(Norm(term, order)) for term in vector.args) - claim.read(part)
    for first, second, mixed in claim.gram_entries if claim.has(Kind.ROOT) else ():
        for side in (2, -2):
            lengths = claim.roots(first, second, first + second + mixed * side)
            yield from (Value.total(lengths) - length * 2 for length in lengths)


def jensen(claim: Instantiation) -> Instances:
    """phi(the mean of g) <= the mean of phi(g), for a convex phi and weights that are not negative."""
    algebra = claim.algebra
    for each in claim.aggregates:
        read = partial(algebra.read, scope=each.scope)
        curved = [p for p in outer_parts(each.body) if p.is_Pow or isinstance(p, (Function, Minimum))]
        points = [arg for part in curved for arg in part.args if isinstance(arg, Expr) and not arg.is_Matrix]
        points += [1 / part.args[0] for part in curved if isinstance(part, log)]
        for point in dict.fromkeys(point for point in points if each.measure.varies(read(point))):
            traits = {POSITIVE: {"positive": True}, NONNEGATIVE: {"nonnegative": True}}
            x = Dummy("x", real=True, **traits.get(algebra.sign(read(point)), {}))
            for function, weight in _weightings(each.body, point, x):
                inner = each.scope.binding({x: algebra.symbol(x)}, True)
                if each.measure.varies(algebra.read(function, inner)) or not claim.is_nonnegative(
                    weight, each.scope
                ):
                    continue
                side, mass = _curvature(function, x, algebra, inner), each.measure(read(weight))
                if side and algebra.is_nonzero(mass):
                    centre = each.measure(read(weight) * read(point)) * algebra.reciprocal(mass)
                    at_centre = algebra.read(function, each.scope.binding({x: centre}, True))
                    yield (each.measure(read(each.body)) - mass * at_centre) * side


def _weightings(body: Expr, point: Expr, x: Symbol) -> Iterator[tuple[Expr, Expr]]:
    """The body as phi(x) times a weight, with the point as a factor of one or of the other."""
    factors = Mul.make_args(body)
    for kept in dict.fromkeys([(), (point,) * (point in factors)]):
        replaced = [
            factor if factor in kept else factor.xreplace({point: x, 1 / point: 1 / x}) for factor in factors
        ]
        yield Mul(*(f for f in replaced if f.has(x))), Mul(*(f for f in replaced if not f.has(x)))


def _curvature(function: Expr, x: Symbol, algebra: Algebra, scope: Scope) -> int:
    """1 if it is convex, and -1 if it is concave, on the interval that x ranges over."""
    if isinstance(function, (Abs, Minimum)):
        is_affine = all(arg.is_polynomial(x) and not arg.diff(x).has(x) for arg in function.args)
        return is_affine * (1 if isinstance(function, Abs) else -function.direction)
    poles = [part.args[0] for part in function.atoms(log, Pow) if not (part.is_Pow and part.exp.is_positive)]
    poles += [part.base for part in function.atoms(Pow) if not part.exp.is_integer and not x.is_nonnegative]
    kinds = {type(part) for part in function.atoms(Function) - function.atoms(AppliedUndef)}
    is_smooth = kinds <= {exp, log} and not function.has(Minimum)
    if not (is_smooth and all(algebra.is_positive(algebra.read(pole, scope)) for pole in poles)):
        return 0
    sign = algebra.sign(algebra.read(algebra.derivative(algebra.derivative(function, x), x), scope))
    return 1 if not sign & NEGATIVE else -1 if not sign & POSITIVE else 0


def convexity(claim: Instantiation) -> Instances:
    """f(t a + (1 - t) b) <= t f(a) + (1 - t) f(b) and f(a) >= f(b) + f'(b)(a - b), for a convex f."""
    algebra = claim.algebra
    values = [part for part in claim.parts if isinstance(part, AppliedUndef) and algebra.is_convex(part)]
    for first, second in permutations(values, 2):
        (a,), (b,), t = first.args, second.args, Dummy("t", real=True)
        along = algebra.derivative(second.func(b + t * (a - b)), t)
        slope = algebra.read(along, claim.scope.binding({t: NOTHING}))
        yield claim.read(first) - claim.read(second) - slope
        span = algebra.read_matrix(a - b, claim.scope)
        for middle in (value for value in values if value not in (first, second)):
            part = algebra.read_matrix(middle.args[0] - b, claim.scope)
            for word, weight in islice(span, 1):
                share = algebra.simplified(part.terms.get(word, NOTHING) * algebra.reciprocal(weight))
                is_between = algebra.is_nonnegative(share) and algebra.is_nonnegative(1 - share)
                if is_between and algebra.is_zero_matrix(part - span * share):
                    yield share * claim.read(first) + (1 - share) * claim.read(second) - claim.read(middle)


def means(claim: Instantiation) -> Instances:
    """A geometric mean is at most the arithmetic one."""
    algebra = claim.algebra
    for part in claim.parts:
        if isinstance(part, Product) and len(part.limits) == 1:
            indices, inner = algebra.ranged(part.limits, claim.scope)
            count = algebra.length(indices[0])
            if count and algebra.is_positive(count) and claim.is_nonnegative(part.function, inner):
                mean = algebra.totals(indices, algebra.read(part.function, inner)) * algebra.reciprocal(count)
                yield mean - algebra.power(claim.read(part), algebra.reciprocal(count))
                yield algebra.power(mean, count) - claim.read(part)
        elif part.is_Add and all(claim.is_nonnegative(term, claim.scope) for term in part.args):
            terms = [claim.read(term) for term in part.args]
            mean = algebra.power(Value.product(terms), Value.of(fmpq(1, len(terms))))
            yield from (
                Value.total(terms) - mean * len(terms),
                Value.total(terms) ** len(terms) - (mean * len(terms)) ** len(terms),
            )


def tangent_to_exp(claim: Instantiation) -> Instances:
    """1 + x <= exp(x)"""
    for part in (part for part in claim.parts if isinstance(part, exp)):
        yield claim.read(part) - claim.read(part.args[0]) - 1


def tangent_to_log(claim: Instantiation) -> Instances:
    """1 - 1/x <= log(x) <= x - 1"""
    for part in (part for part in claim.parts if isinstance(part, log)):
        if claim.algebra.is_positive(x := claim.read(part.args[0])):
            yield from (x - 1 - claim.read(part), claim.read(part) - 1 + claim.algebra.reciprocal(x))


def _tails(claim: Instantiation) -> Iterator[tuple[Aggregate, Value, Value, Value]]:
    """P(X >= a) or P(X > a), with X and a."""
    for each in claim.aggregates:
        event = each.body.args[0] if isinstance(each.body, Indicator) else None
        if isinstance(event, Relational) and event.rel_op not in ("==", "!=") and not each.measure.indices:
            high, low = claim.read(event.gts), claim.read(event.lts)
            high, low = (-low, -high) if each.measure.varies(low) else (high, low)
            if not each.measure.varies(low):
                yield each, each.measure(claim.read(each.body)), high, low


def markov(claim: Instantiation) -> Instances:
    """phi(a) P(X >= a) <= E[phi(X)], where phi rises and is not negative: x, or exp(s x)."""
    algebra = claim.algebra
    symbols = [
        atom.value for atom in sorted(claim.atoms) if atom.kind is Kind.SYMBOL and atom.sign == POSITIVE
    ]
    for each, chance, high, low in _tails(claim):
        if algebra.is_nonnegative(high):
            yield each.measure(high) - chance * low
        for rate in [*symbols, ONE] if claim.has(Kind.EXP) else ():
            yield each.measure(algebra.exp(rate * (high - low))) - chance


def chebyshev(claim: Instantiation) -> Instances:
    """a^2 P(X >= a) <= E[X^2], for a >= 0."""
    for each, chance, high, low in _tails(claim):
        if claim.algebra.is_nonnegative(low):
            yield each.measure(high * high) - chance * low * low


def union_bound(claim: Instantiation) -> Instances:
    """The chance that some of the events occurs is at most the sum of their chances."""
    algebra = claim.algebra
    for each in (each for each in claim.aggregates if isinstance(each.body, Indicator)):
        event, value = each.body.args[0], algebra.read(each.body, each.scope)
        for union in (event, Or(*(~part for part in And.make_args(event)))):
            if isinstance(union, Or):
                total = Value.total(algebra.read(part, each.scope) for part in union.args)
                yield each.measure(total - (value if union is event else 1 - value))
        for atom in (atom for atom in value.atoms if atom.kind is Kind.PRODUCT and atom.is_indicator):
            indices, holds = algebra.opened(atom, value.free)
            yield each.measure(algebra.totals(indices, 1 - holds) - 1 + atom.value)


def greatest_term(claim: Instantiation) -> Instances:
    """No term is above the greatest."""
    algebra = claim.algebra
    places = {p for atom in claim.atoms for p in atom.positions} | {
        v for v in claim.scope.values.values() if isinstance(v, Value)
    }
    for atom in (atom for atom in sorted(claim.atoms) if atom.kind is Kind.GREATEST):
        (index,), term = algebra.opened(atom, claim.atoms | claim.scope.atoms)
        for place in sorted(places, key=lambda p: sorted(p.atoms)):
            if place.is_integer and algebra.within(index, place) == ONE:
                yield atom.value - algebra.substitute(term, {index: place})


def bounded_terms(claim: Instantiation) -> Instances:
    """The measure of w (b - f), for weights w and a bound b on f."""
    bounds = [part for part in claim.parts if part.is_Atom and not part.is_Matrix][:_MOST_ELEMENTS]
    for each in claim.aggregates:
        for term in Add.make_args(each.body):
            for factor in (f for f in Mul.make_args(term) if f.is_symbol):
                weight = Mul(*(other for other in Mul.make_args(term) if other is not factor))
                gaps = (weight * side * (bound - factor) for bound in bounds for side in (1, -1))
                for gap in (gap for gap in gaps if claim.is_nonnegative(gap, each.scope)):
                    yield each.measure(claim.algebra.read(gap, each.scope))


LEMMAS: dict[str, Callable[[Instantiation], Any]] = {
    "a nonnegative term is left out": nonnegative_terms,
    "Markov's inequality": markov,
    "Chebyshev's inequality": chebyshev,
    "the union bound": union_bound,
    "1 + x <= exp(x)": tangent_to_exp,
    "log(x) <= x - 1": tangent_to_log,
    "no term is above the greatest": greatest_term,
    "convexity": convexity,
    "the triangle inequality": triangle,
    "Jensen's inequality": jensen,
    "the Cauchy-Schwarz inequality": cauchy_schwarz,
    "the inequality of arithmetic and geometric means": means,
    "a square is not negative": squared_distance,
    "each term is bounded": bounded_terms,
}
