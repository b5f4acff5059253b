"""The table of inequalities. Each lemma gives its instances at the parts of a claim. These are trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, permutations
from typing import Any

from flint import fmpq
from sympy import (
    Abs,
    Add,
    And,
    Dummy,
    Expr,
    Function,
    Mul,
    Or,
    Pow,
    Product,
    Symbol,
    Trace,
    exp,
    log,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from exactlearn.algebra import Algebra
from exactlearn.algebra.reader import Scope
from exactlearn.algebra.terms import NEGATIVE, NONNEGATIVE, NOTHING, ONE, POSITIVE, Kind, Matrix, Value
from exactlearn.model.branching import Indicator, Minimum
from exactlearn.model.matrices import Dot, Norm, OneByOne
from exactlearn.model.queries import Probability, Variance

from .measures import MOST_ELEMENTS, Aggregate, Instantiation, halves, outer_parts

Instances = Iterator[Value]  # each is at least 0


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
    vectors = [half for product in products for pair in halves(product) for half in pair]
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
    poles += [
        part.base
        for part in function.atoms(Pow)
        if not (part.exp.is_integer or (part.base == x and x.is_nonnegative))
    ]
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
    bounds = [part for part in claim.parts if part.is_Atom and not part.is_Matrix][:MOST_ELEMENTS]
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
