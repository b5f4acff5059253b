"""Reads an expression into normal form: one method for each kind of node."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, singledispatchmethod
from typing import Any

import sympy
from flint import fmpq
from sympy import Basic, Dummy, Expr, Integral, Product, S, Sum, Symbol, Tuple
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom, BooleanFunction, to_nnf
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.branching import Branching, Indicator, Maximum, Minimum, Surprisal
from exactlearn.model.cancellation import Cancelled
from exactlearn.model.distribution import LawFunction
from exactlearn.model.events import Event
from exactlearn.model.matrices import (
    Dot,
    EntrywiseDerivative,
    Gradient,
    Hessian,
    MatrixSum,
    Norm,
    OneByOne,
    primed,
    typed,
)
from exactlearn.model.named import Defined
from exactlearn.model.node import Noun
from exactlearn.model.queries import (
    Binder,
    Covariance,
    Expectation,
    MatrixCovariance,
    MatrixExpectation,
    Probability,
    Variance,
)
from exactlearn.model.random_vectors import IndexedExtreme, RandomColumn, UnlikeDraw
from exactlearn.model.reading import is_event, protect
from exactlearn.model.samples import Sample
from exactlearn.model.scope import lineage, sources, substitute
from exactlearn.model.statistics import Draw, Extreme, Greatest, SampleProduct, Statistic, Total
from exactlearn.model.unknown_functions import Member, MemberValue, Supremum
from exactlearn.model.variables import RandomVariable, Seal

from .derivatives import Differential, Partial, by_entries, entry_of
from .expectations import Expectations, Given, randomness
from .ring import unsupported
from .scalars import SIGNS, declared, has_indicator
from .terms import NONNEGATIVE, NONZERO, NOTHING, ONE, POSITIVE, Atom, Kind, Matrix, Value

_HALF = Value.of(fmpq(1, 2))
_AVERAGES = (Expectation, Probability, Variance, Covariance, MatrixExpectation, MatrixCovariance)
_OWNERS = (RandomVariable, RandomColumn, Sample, Event)
_gamma, _exp, _sin, _cos = sympy.gamma, sympy.exp, sympy.sin, sympy.cos
# Functions that are written in others.
_SPELT: dict[type, Callable[..., Expr]] = {
    sympy.factorial: lambda n: _gamma(n + 1, evaluate=False),
    sympy.beta: lambda a, b: _gamma(a) * _gamma(b) / _gamma(a + b),
    sympy.loggamma: lambda x: sympy.log(_gamma(x)),
    sympy.erfc: lambda x: 1 - sympy.erf(x),
    sympy.cosh: lambda x: (_exp(x) + _exp(-x)) / 2,
    sympy.sinh: lambda x: (_exp(x) - _exp(-x)) / 2,
    sympy.tanh: lambda x: (_exp(2 * x) - 1) / (_exp(2 * x) + 1),
    sympy.coth: lambda x: (_exp(2 * x) + 1) / (_exp(2 * x) - 1),
    sympy.tan: lambda x: _sin(x) / _cos(x),
    sympy.cot: lambda x: _cos(x) / _sin(x),
    sympy.sec: lambda x: 1 / _cos(x),
    sympy.csc: lambda x: 1 / _sin(x),
    sympy.KroneckerDelta: lambda i, j: Indicator.make(sympy.Eq(i, j, evaluate=False)),
    sympy.sign: lambda x: (
        Indicator(sympy.Gt(x, 0, evaluate=False)) - Indicator(sympy.Lt(x, 0, evaluate=False))
    ),
    sympy.Heaviside: lambda x, at=S.Half: Indicator(x > 0) + at * Indicator(sympy.Eq(x, 0)),
    Surprisal: lambda p: -sympy.log(p),
    sympy.UnevaluatedExpr: lambda x: x,
    sympy.conjugate: lambda x: x,
    sympy.re: lambda x: x,
    sympy.im: lambda x: S.Zero,
}


@dataclass
class Scope:
    """The values of bound symbols. What is read where it `may_not_occur`, as in a case, need not be defined."""

    values: Mapping[Basic, Any] = field(default_factory=dict)
    may_not_occur: bool = False
    maybe_empty: frozenset[Atom] = frozenset()  # the indices whose ranges may have no point
    memo: dict[Basic, Any] = field(default_factory=dict)

    def binding(
        self, values: Mapping[Basic, Any], may_not_occur: bool = False, empty: Iterable[Atom] = ()
    ) -> Scope:
        return Scope(
            {**self.values, **values}, self.may_not_occur or may_not_occur, self.maybe_empty.union(empty)
        )

    def occurs_with(self, item: Value | Matrix) -> bool:
        """Whether the claim has no value unless this part has one, at each point of its indices."""
        return not self.may_not_occur and self.maybe_empty <= item.free

    @property
    def atoms(self) -> frozenset[Atom]:
        return frozenset().union(*(value.free for value in self.values.values()))


def is_owner(expr: Basic) -> bool:
    """Whether it is a variable, a random column, a sample or a named event."""
    return isinstance(expr, _OWNERS)


def owners_in(expr: Basic) -> Given:
    if is_owner(expr) or isinstance(expr, Binder):
        found = (s.variables if isinstance(s, Seal) else [s] for s in sources(expr) if not is_owner(expr))
        return frozenset([expr] if is_owner(expr) else (owner for each in found for owner in each))
    return frozenset().union(*map(owners_in, expr.args))


def in_index(statistic: Statistic) -> tuple[Expr, Tuple]:
    """The term of a statistic, and the limits of its index."""
    index = Dummy("i", integer=True, dummy_index=8 * 10**6 + statistic.scope)
    draws = {name: Draw.make(statistic.sample, index, slot.args[1]) for name, slot in statistic.slots.items()}
    return statistic.at(draws)[0], Tuple(index, S.One, statistic.sample.n)


class Reader(Expectations):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self.outermost = Scope()
        self.symbols: dict[Basic, Atom] = {}  # those in which bound indices have been written
        self.closed: tuple[type, ...] = ()  # kinds of node that are not opened, to find what a proof needs
        self.is_evaluating = False  # whether the engine is asked about whole nouns, sums and integrals
        self.conditions: dict[Basic, None] = {}  # events that are conditioned on

    def write_matrix(self, matrix: Matrix) -> Expr:
        raise NotImplementedError

    def read(self, expr: Basic, scope: Scope | None = None) -> Value:
        found = self.node(expr, scope)
        return found if isinstance(found, Value) else self.trace(found)

    def read_matrix(self, expr: Basic, scope: Scope | None = None) -> Matrix:
        found = self.node(expr, scope)
        return found if isinstance(found, Matrix) else Matrix.of((), S.One) * found

    def node(self, expr: Basic, scope: Scope | None = None) -> Any:
        """A `Matrix` for a matrix, and for an event its indicator."""
        if expr.is_Rational:
            return Value.of(fmpq(expr.p, expr.q))
        scope = scope or self.outermost
        if expr in scope.values:
            return scope.values[expr]
        if expr not in scope.memo:
            if expr.is_Matrix and scope.values and Tuple(*expr.shape).has(*scope.values):
                raise unsupported(f"{expr}, whose size varies")
            found = (
                self._opaque(expr, scope) if isinstance(expr, self.closed) else self._evaluated(expr, scope)
            )
            scope.memo[expr] = self._read(expr, scope) if found is None else found
        return scope.memo[expr]

    def size(self, size: Expr) -> Value:
        if (value := self.read(size)).atoms and size not in self.memos["size"]:
            self.learn(value - 1, NONNEGATIVE)
            self.memos["size"][size] = True
        return value

    def defined_if(self, value: Value, sign: int, scope: Scope) -> None:
        """A claim is only about the values at which its sides exist."""
        if value.atoms and scope.occurs_with(value):
            self.learn(value, sign)

    def _evaluated(self, expr: Basic, scope: Scope) -> Any:
        is_wanted = isinstance(expr, LawFunction) or (
            self.is_evaluating and isinstance(expr, (Noun, Sum, Product, Integral, sympy.Limit))
        )
        if is_wanted and self.ask is not None and (value := self.ask(expr)) is not None:
            with suppress(NoClosedForm):
                return self.node(value, scope)
        return None

    def _opaque(self, expr: Basic, scope: Scope) -> Any:
        if not (isinstance(expr, Expr) or is_event(expr)) or expr.is_infinite or expr is S.NaN:
            raise unsupported(expr)
        inside = tuple(key for key in scope.values if expr.has(key))

        def build(*values: Any) -> Any:
            traits = {"limit": 2, "sign": NONNEGATIVE} if is_event(expr) else {}
            shape = _shape(expr) if expr.is_Matrix else None
            random = owners_in(expr).union(*map(randomness, values))
            return self.atom(Kind.OPAQUE, (expr, inside), values, build, shape=shape, random=random, **traits)

        return build(*(scope.values[key] for key in inside))

    @singledispatchmethod
    def _read(self, expr: Basic, scope: Scope) -> Any:
        return self._spelt(expr, scope)

    def _spelt(self, expr: Basic, scope: Scope) -> Any:
        if type(expr) in _SPELT:
            return self.node(protect(_SPELT[type(expr)](*expr.args)), scope)
        return self._opaque(expr, scope)

    # Scalars.

    @_read.register
    def _(self, expr: Symbol | sympy.NumberSymbol, scope: Scope) -> Value:
        if expr in self.symbols:
            return self.symbols[expr].value
        return self.exp(ONE) if expr is S.Exp1 else self.symbol(expr)

    @_read.register
    def _(self, expr: sympy.Indexed, scope: Scope) -> Value:
        def build(*positions: Value) -> Value:
            return self.atom(Kind.ENTRY, expr.base, positions, build, **declared(expr))

        return build(*(self.read(index, scope) for index in expr.indices))

    @_read.register
    def _(self, expr: sympy.Add, scope: Scope) -> Value:
        return Value.total(self.read(term, scope) for term in expr.args)

    @_read.register
    def _(self, expr: sympy.Mul, scope: Scope) -> Value:
        guard = Value.product(
            self.read(factor, scope) for factor in expr.args if isinstance(factor, Indicator)
        )
        inner = scope if guard == ONE else scope.binding({}, True)
        others = (self.read(factor, inner) for factor in expr.args if not isinstance(factor, Indicator))
        return guard and guard * Value.product(others)

    @_read.register
    def _(self, expr: sympy.Pow, scope: Scope) -> Value:
        base, exponent = self.read(expr.base, scope), self.read(expr.exp, scope)
        if exponent.constant is not None and exponent.whole is None:
            self.defined_if(base, NONNEGATIVE, scope)
        if exponent.constant is not None and exponent.offset < 0:
            self._dividing(base, scope)
        return self.power(base, exponent)

    def _dividing(self, divisor: Value, scope: Scope) -> None:
        self.defined_if(divisor, NONZERO, scope)
        if has_indicator(divisor) and not self.is_continuous(divisor):
            raise unsupported("a division by what may be 0 in a whole case")

    @_read.register
    def _(self, expr: sympy.Function, scope: Scope) -> Any:
        kind = type(expr)
        if kind in _SPELT or not all(isinstance(arg, Expr) for arg in expr.args):
            return self._spelt(expr, scope)
        if kind in (_sin, _cos) and (expanded := sympy.expand_trig(kind(expr.args[0].expand()))) != expr:
            return self.node(expanded, scope)
        args = [self.read(arg, scope) for arg in expr.args]
        if kind is sympy.log:
            self.defined_if(args[0], POSITIVE, scope)
        if kind is sympy.binomial and self.is_positive(args[0] + 1):
            with suppress(Undefined):
                divisor = self.gamma(args[1] + 1) * self.gamma(args[0] - args[1] + 1)
                return self.gamma(args[0] + 1) * self.reciprocal(divisor)
        if kind in (sympy.binomial, sympy.ff, sympy.rf) and 0 <= (count := args[1].whole or -1) <= 50:
            steps = Value.product(args[0] + (k if kind is sympy.rf else -k) for k in range(count))
            return steps * (self.reciprocal(self.gamma(args[1] + 1)) if kind is sympy.binomial else ONE)
        if kind in (sympy.rf, sympy.ff) and self.is_positive(
            top := args[0] + (args[1] if kind is sympy.rf else 1)
        ):
            return self.gamma(top) * self.reciprocal(self.gamma(top - args[1]))
        own = {sympy.log: self.log, _exp: self.exp, _gamma: self.gamma, sympy.Abs: self.absolute}.get(kind)
        return own(*args) if own else self.function(kind, *args)

    @_read.register
    def _(self, expr: AppliedUndef, scope: Scope) -> Value:
        points = [self.node(arg, scope) for arg in expr.args]
        return self.unknown(expr.name, points, [], **declared(expr))

    @_read.register
    def _(self, expr: Partial, scope: Scope) -> Value:
        name, points, taken = expr.args
        places = [(int(slot), self.read(row, scope), self.read(col, scope)) for slot, row, col in taken]
        return self.unknown(name.name, [self.node(point, scope) for point in points], places)

    def unknown(
        self, name: Any, points: list[Any], taken: list[tuple[int, Value, Value]], **traits: Any
    ) -> Value:
        """The order of partial derivatives does not matter."""
        taken = sorted(taken, key=lambda place: (place[0], *(sorted(at.terms.items()) for at in place[1:])))

        def build(*args: Any) -> Value:
            places = zip(
                [slot for slot, *_ in taken], args[len(points) :: 2], args[len(points) + 1 :: 2], strict=True
            )
            return self.unknown(name, list(args[: len(points)]), list(places), **traits)

        label = name, len(points), tuple(slot for slot, *_ in taken)
        return self.atom(
            Kind.UNKNOWN, label, [*points, *(at for _, *place in taken for at in place)], build, **traits
        )

    # Events and cases.

    @_read.register
    def _(self, expr: Relational, scope: Scope) -> Value:
        if expr.lhs.is_Matrix or not all(isinstance(side, Expr) for side in expr.args):
            return self._opaque(expr, scope)
        if expr.lhs.is_infinite or expr.rhs.is_infinite:
            return self.node(expr.func(*(side if side.is_infinite else S.Zero for side in expr.args)), scope)
        return self.indicator(self.read(expr.lhs, scope) - self.read(expr.rhs, scope), SIGNS[expr.rel_op])

    @_read.register
    def _(self, expr: BooleanFunction | BooleanAtom, scope: Scope) -> Value:
        if isinstance(expr, BooleanAtom):
            return ONE if expr else NOTHING
        if not isinstance(expr, (sympy.And, sympy.Or, sympy.Not)):
            return self.node(_in_and_or(expr), scope)
        parts = [self.read(arg, scope.binding({}, True)) for arg in expr.args]
        if isinstance(expr, sympy.And):
            return Value.product(parts)
        none = Value.product(1 - part for part in parts)
        return none if isinstance(expr, sympy.Not) else 1 - none

    @_read.register
    def _(self, expr: sympy.Contains, scope: Scope) -> Value:
        if isinstance(expr.args[1], (sympy.Interval, sympy.FiniteSet)):
            return self.read(protect(expr.args[1].as_relational(expr.args[0])), scope)
        return self._opaque(expr, scope)

    @_read.register
    def _(self, expr: Indicator | OneByOne, scope: Scope) -> Value:
        return self.read(expr.args[0], scope)

    @_read.register
    def _(self, expr: Branching, scope: Scope) -> Value:
        rest, parts, inner = ONE, [], scope.binding({}, True)
        for option, event in zip(expr.options, expr.events(), strict=True):
            if chance := rest and rest * self.read(event, inner):
                parts.append((chance, self.read(option, inner)))
                rest -= chance
        # Where no case holds it has no value, so the last one may serve there.
        return Value.total(chance * value for chance, value in parts) + (rest * parts[-1][1] if parts else 0)

    @_read.register
    def _(self, expr: Minimum, scope: Scope) -> Value:
        best, *others = (self.read(arg, scope) for arg in expr.args)
        for other in others:
            best = (best + other - self.absolute(best - other) * expr.direction) * _HALF
        return best

    @_read.register
    def _(self, expr: Defined, scope: Scope) -> Any:
        if isinstance(expr, Cancelled):
            self.node(expr.parts[0], scope)
            return self.read(expr.neutral)
        return self.node(expr.definition, scope)

    # Sums, products, integrals and extremes.

    def ranged(
        self, limits: Iterable[Tuple], scope: Scope, kind: Kind = Kind.INDEX
    ) -> tuple[list[Atom], Scope]:
        """An index for each of the limits, the outermost first, and the scope inside them."""
        indices = []
        for symbol, *ends in limits:
            low, high = (self._end(end, scope) for end in ends)
            indices.append(index := self.index(low, high, scope.atoms, kind))
            scope = scope.binding(
                {symbol: index.value}, False, [index] * (not self.runs_upwards(index, True))
            )
        return indices, scope

    def _end(self, end: Expr, scope: Scope) -> Value:
        if end in (S.Infinity, S.NegativeInfinity):
            return self.infinity.value * (1 if end is S.Infinity else -1)
        return self.simplified(self.read(end, scope))

    @_read.register
    def _(self, expr: Sum | Product | Integral | MatrixSum, scope: Scope) -> Any:
        body, *inner, limits = expr.args
        body = type(expr)(body, *inner) if inner else body
        if len(limits) < 3:  # an antiderivative is an integral from some fixed point
            start = Dummy("c", real=True, dummy_index=8 * 10**6 - 1)
            limits = Tuple(limits[0], start, limits[-1])
        kind = Kind.POINT if isinstance(expr, Integral) else Kind.INDEX
        (index,), inside = self.ranged([limits], scope, kind)
        count = (self.length(index) or ONE * _HALF).whole if kind is Kind.INDEX else None
        if count is not None and 0 <= count <= 50 and not expr.is_Matrix:
            terms = (self.read(body, scope.binding({limits[0]: index.args[0] + k})) for k in range(count))
            return (Value.product if isinstance(expr, Product) else Value.total)(terms)
        if expr.is_Matrix:
            return self.matrix_total([index], self.read_matrix(body, inside))
        return (self.product if isinstance(expr, Product) else self.totals)([index], self.read(body, inside))

    @_read.register
    def _(self, expr: IndexedExtreme, scope: Scope) -> Value:
        term, limits, side = expr.args
        if (count := limits[2] - limits[1] + 1).is_Integer and count <= 4:
            terms = (substitute(term, {limits[0]: limits[1] + k}) for k in range(count))
            return self.read((Maximum if side > 0 else Minimum)(*terms), scope)
        indices, inside = self.ranged([limits], scope)
        return self.greatest(indices, self.read(term, inside) * int(side)) * int(side)

    @_read.register
    def _(self, expr: Statistic, scope: Scope) -> Value:
        if not isinstance(expr, (Total, SampleProduct, Extreme)):
            return self._opaque(expr, scope)
        self.size(expr.sample.n)
        return self.read(as_indexed(expr), scope)

    @_read.register
    def _(self, expr: Supremum, scope: Scope) -> Value:
        indices, inside = self.over_class(expr, scope)
        return self.greatest(indices, self.read(expr.args[0], inside))

    def over_class(self, supremum: Supremum, scope: Scope) -> tuple[list[Atom], Scope]:
        """A class is a range of unknown length."""
        count = self.intern(Kind.OPAQUE, (supremum.functions, ()), (), None, sign=POSITIVE, is_integer=True)
        index = self.index(ONE, count.value, scope.atoms)
        return [index], scope.binding({Member.make(supremum.functions): index.value})

    @_read.register
    def _(self, expr: MemberValue, scope: Scope) -> Value:
        value = self.unknown(expr.functions, [self.read(arg, scope) for arg in expr.args], [])
        if (bound := expr.functions.bound) is not None and value.atom is not None:
            value.atom.facts = (self.read(bound) - value, self.read(bound) + value)
        return value

    # Derivatives.

    def closed_form(self, expr: Expr, moving: Basic) -> Expr:
        """Found with the moving symbol renamed, since an assumption may fix its value."""
        twin = primed(moving)
        question = substitute(expr, {moving: twin})
        bound = {
            s: self.intern(Kind.SYMBOL, s, (), None, **declared(s)).value
            for s in question.free_symbols
            if s.is_Dummy
        }
        is_evaluating, self.is_evaluating = self.is_evaluating, self.ask is not None
        try:
            value = self.node(question, Scope(bound))
        finally:
            self.is_evaluating = is_evaluating
        written = typed(self.write(value) if isinstance(value, Value) else self.write_matrix(value))
        unbounded = (part for part in written.atoms(Sum) if Tuple(*part.limits).has(S.Infinity))
        if any(
            part.has(twin, getattr(twin, "label", twin))
            for part in (*written.atoms(Noun, Integral), *unbounded)
        ):
            raise unsupported(f"the derivative of {expr}")
        return substitute(written, {twin: moving})

    def derivative(self, expr: Expr, variable: Expr) -> Expr:
        if isinstance(variable, (AppliedUndef, sympy.Derivative)):  # as in SymPy's own chain rule
            x = Dummy("x", real=True)
            return sympy.Subs(self.derivative(expr.xreplace({variable: x}), x), x, variable)
        return Differential(variable, self.closed_form)(expr)

    @_read.register
    def _(self, expr: sympy.Derivative | EntrywiseDerivative, scope: Scope) -> Any:
        body, scope = expr.args[0], self._differentiating(expr.args[0], scope)
        for variable, count in expr.args[1:]:
            if not count.is_Integer:
                return self._opaque(expr, scope)
            for _ in range(count):
                body = self.derivative(self._without_derivatives(body), variable)
        return self.node(body, scope)

    def _differentiating(self, function: Expr, scope: Scope) -> Scope:
        """The function must be defined, but a formula for its derivative may divide by more."""
        if not function.has(Noun, Integral):
            with suppress(NoClosedForm):
                self.node(function, scope)
        return scope.binding({}, True)

    def _without_derivatives(self, expr: Expr) -> Expr:
        while isinstance(expr, sympy.Derivative) and all(
            count.is_Integer for _, count in expr.variable_count
        ):
            expr, variables = self._without_derivatives(expr.expr), expr.variables
            for variable in variables:
                expr = self.derivative(expr, variable)
        return expr

    @_read.register
    def _(self, expr: Gradient, scope: Scope) -> Matrix:
        function, variable, point = expr.args
        if point != variable:
            pairs = (
                zip(variable, point, strict=True)
                if isinstance(variable, sympy.MatrixBase)
                else [(variable, point)]
            )
            scope = scope.binding({old: self.node(new, scope) for old, new in pairs})
        scope = self._differentiating(function, scope)
        order = 2 if isinstance(expr, Hessian) else 1
        if isinstance(variable, sympy.MatrixBase):
            rows = [[self.derivative(function, x) for x in row] for row in variable.tolist()]
            rows = [[self.derivative(row[0], x) for x in variable] for row in rows] if order == 2 else rows
            return self.listed([[self.read(entry, scope) for entry in row] for row in rows])

        def slope(row: Expr, column: Expr) -> Expr:
            places = [(row, S.Zero), (column, S.Zero)] if order == 2 else [(row, column)]
            found = function
            for place in places:
                found = self.derivative(found, entry_of(variable, *place))
            return found

        return self._from_entries(expr, slope, scope)

    @_read.register
    def _(self, expr: sympy.Subs, scope: Scope) -> Any:
        values = {old: self.node(new, scope) for old, new in zip(expr.variables, expr.point, strict=True)}
        return self.node(expr.expr, scope.binding(values))

    # Matrices.

    def _from_entries(self, expr: Expr, entry: Callable[[Expr, Expr], Expr], scope: Scope) -> Matrix:
        shape = _shape(expr)
        place = [S.Zero if size == 1 else Dummy("k", integer=True) for size in shape]
        indices, positions = [], []
        for at, size in zip(place, shape, strict=True):
            if at.is_Dummy:
                indices.append(self.index(ONE, self.size(size), scope.atoms))
                scope = scope.binding({at: indices[-1].value - 1})
            positions.append(indices[-1].value if at.is_Dummy else ONE)
        return self.matrix_total(indices, self.placed(self.read(entry(*place), scope), shape, *positions))

    def _position(self, size: Expr, at: Expr, scope: Scope) -> Value:
        position = self.read(at, scope) + 1
        if position.atoms and scope.atoms.isdisjoint(position.atoms):
            self.defined_if(position - 1, NONNEGATIVE, scope)
            self.defined_if(self.size(size) - position, NONNEGATIVE, scope)
        return position

    @_read.register
    def _(self, expr: sympy.MatrixSymbol | RandomColumn, scope: Scope) -> Matrix:
        for size in (shape := _shape(expr)):
            self.size(size)
        return self.atom(Kind.MATRIX, expr, (), None, shape=shape, random=owners_in(expr))

    @_read.register
    def _(self, expr: sympy.Identity | sympy.ZeroMatrix | sympy.OneMatrix, scope: Scope) -> Matrix:
        rows, cols = _shape(expr)
        if isinstance(expr, sympy.OneMatrix):
            return self.multiply(self.unit(rows, None), self.unit(cols, None, True))
        return Matrix.of((), rows) if expr.is_Identity else Matrix(rows, cols)

    @_read.register
    def _(self, expr: sympy.ImmutableDenseMatrix | sympy.ImmutableSparseMatrix, scope: Scope) -> Matrix:
        return self.listed([[self.read(entry, scope) for entry in row] for row in expr.tolist()])

    @_read.register
    def _(self, expr: sympy.MatAdd, scope: Scope) -> Matrix:
        return Matrix(*_shape(expr), (term for arg in expr.args for term in self.read_matrix(arg, scope)))

    @_read.register
    def _(self, expr: sympy.MatMul, scope: Scope) -> Matrix:
        scale = Value.product(self.read(arg, scope) for arg in expr.args if not arg.is_Matrix)
        return self.multiply(*(self.read_matrix(arg, scope) for arg in expr.args if arg.is_Matrix)) * scale

    @_read.register
    def _(self, expr: sympy.Transpose | sympy.Adjoint, scope: Scope) -> Matrix:
        return self.transpose(self.read_matrix(expr.arg, scope))

    @_read.register
    def _(self, expr: sympy.MatPow, scope: Scope) -> Matrix:
        base, exponent = expr.base, self.read(expr.exp, scope)
        if isinstance(base, sympy.DiagMatrix):
            return self._diagonal(base, lambda entry: entry**expr.exp, scope)
        if (
            isinstance(base, sympy.MatMul)
            and expr.exp == -1
            and all(f.rows == f.cols for f in base.args if f.is_Matrix)
        ):
            return self.node(
                sympy.MatMul(*(sympy.Inverse(f) if f.is_Matrix else 1 / f for f in base.args[::-1])), scope
            )
        matrix = self.read_matrix(base, scope)
        if expr.exp.is_negative and (base.rows == 1 or self.is_listed(matrix)):
            self._dividing(self.determinant(matrix), scope)
        elif expr.exp.is_negative and not self.is_invertible(matrix):
            if scope.occurs_with(matrix) or self.is_nonzero(self.determinant(matrix)):
                self.note_invertible(matrix)
            elif any(len(word) < 2 for word in matrix.terms):  # so it is invertible almost everywhere
                self.divisors[matrix] = None
            else:
                raise unsupported(f"{expr}, which may not exist")
        return self.matrix_power(matrix, exponent)

    @_read.register
    def _(self, expr: sympy.Trace, scope: Scope) -> Value:
        return self.trace(self.read_matrix(expr.arg, scope))

    @_read.register
    def _(self, expr: sympy.Determinant, scope: Scope) -> Value:
        matrix = expr.arg
        if isinstance(matrix, sympy.DiagMatrix):
            index = Dummy("k", integer=True)
            return self.read(Product(_component(matrix.args[0], index), (index, 0, matrix.rows - 1)), scope)
        if isinstance(matrix, sympy.MatMul) and all(f.rows == f.cols for f in matrix.args if f.is_Matrix):
            parts = (sympy.Determinant(f) if f.is_Matrix else f**matrix.rows for f in matrix.args)
            return Value.product(self.read(part, scope) for part in parts)
        return self.determinant(self.read_matrix(matrix, scope))

    @_read.register
    def _(self, expr: MatrixElement, scope: Scope) -> Value:
        matrix = self.read_matrix(expr.parent, scope)
        return self.entry(
            matrix, *(self._position(*pair, scope) for pair in zip(matrix.shape, expr.args[1:], strict=True))
        )

    @_read.register
    def _(self, expr: sympy.MatrixSlice, scope: Scope) -> Matrix:
        matrix, cuts = self.read_matrix(expr.parent, scope), []
        for (start, stop, step), size in zip((expr.rowslice, expr.colslice), matrix.shape, strict=True):
            before, length, after = (S(part).expand() for part in (start, stop - start, size - stop))
            if step != 1:
                return self._opaque(expr, scope)
            if length == 1:
                cuts.append(self.unit(size, self._position(size, start, scope)))
            else:
                cuts.append(self.blocks([part for part in (before, length, after) if part != 0])[before != 0])
        return self.multiply(self.transpose(cuts[0]), matrix, cuts[1])

    @_read.register
    def _(self, expr: sympy.BlockMatrix, scope: Scope) -> Matrix:
        rows, cols = (
            self.blocks([S(s).expand() for s in sizes]) for sizes in (expr.rowblocksizes, expr.colblocksizes)
        )
        cells = ((row, expr.blocks[i, j], col) for i, row in enumerate(rows) for j, col in enumerate(cols))
        parts = (
            self.multiply(row, self.read_matrix(cell, scope), self.transpose(col)) for row, cell, col in cells
        )
        return Matrix(*_shape(expr), (term for part in parts for term in part))

    def _diagonal(self, expr: sympy.DiagMatrix, function: Callable[[Expr], Expr], scope: Scope) -> Matrix:
        (size, _), at = _shape(expr), Dummy("k", integer=True)
        index = self.index(ONE, self.size(size), scope.atoms)
        entry = self.read(function(_component(expr.args[0], at)), scope.binding({at: index.value - 1}))
        return self.matrix_total([index], self.placed(entry, (size, size), index.value, index.value))

    @_read.register
    def _(self, expr: sympy.DiagMatrix, scope: Scope) -> Matrix:
        return self._diagonal(expr, lambda entry: entry, scope)

    @_read.register
    def _(self, expr: sympy.HadamardProduct, scope: Scope) -> Matrix:
        return self._from_entries(
            expr, lambda *at: sympy.Mul(*(entry_of(arg, *at) for arg in expr.args)), scope
        )

    @_read.register
    def _(self, expr: sympy.FunctionMatrix, scope: Scope) -> Matrix:
        return self._from_entries(expr, expr.lamda, scope)

    @_read.register
    def _(self, expr: ElementwiseApplyFunction, scope: Scope) -> Matrix:
        return self._from_entries(expr, lambda *at: protect(expr.function(entry_of(expr.expr, *at))), scope)

    @_read.register
    def _(self, expr: Dot, scope: Scope) -> Value:
        first, second = (self.read_matrix(arg, scope) for arg in expr.args)
        return self.trace(self.multiply(self.transpose(first), second))

    @_read.register
    def _(self, expr: Norm, scope: Scope) -> Value:
        vector, order = expr.args
        if order is S.Infinity:
            index = Dummy("k", integer=True)
            size = sympy.Abs(_component(vector, index - 1), evaluate=False)
            return self.read(
                IndexedExtreme.make(size, Tuple(index, 1, vector.rows * vector.cols), S.One), scope
            )
        if order != 2:
            return self.read(by_entries(expr), scope)
        square = self.read(Dot.make(vector, vector), scope)
        self.learn(square, NONNEGATIVE, always=True)
        return self.power(square, _HALF)

    # Random variables.

    def variable(self, variable: Basic) -> Value:
        if isinstance(variable, Event):
            traits = {"limit": 2, "sign": NONNEGATIVE, "is_integer": True}
            return self.atom(Kind.VARIABLE, variable, (), None, random=frozenset([variable]), **traits)
        atom = self.intern(Kind.VARIABLE, variable, (), None, random=frozenset([variable]))
        return self._supported(atom, variable.source.law)

    def _supported(self, atom: Atom, law: Any, scope: Scope | None = None) -> Value:
        """The variable's value, with what its law says of its range."""
        if atom not in self.memos["support"] and law.dimension == 1:
            self.memos["support"][atom] = True
            is_open = law.is_continuous or getattr(getattr(law, "interval", None), "is_open", False)
            for end, side in zip(law.extent, (1, -1), strict=True):
                with suppress(NoClosedForm):
                    gap = (atom.value - self.read(end, scope)) * side
                    self.learn(gap, POSITIVE if is_open else NONNEGATIVE)
        return self.value_of(atom)

    @_read.register
    def _(self, expr: RandomVariable | Event, scope: Scope) -> Value:
        return self.variable(expr)

    @_read.register
    def _(self, expr: Draw | UnlikeDraw, scope: Scope) -> Value:
        owner, name = expr.args[0], expr.name if isinstance(expr, Draw) else ""

        def build(position: Value) -> Value:
            atom = self.intern(Kind.DRAW, (owner, name), [position], build, random=frozenset([owner]))
            if name:
                law = next(variable for variable in owner.variables if variable.name == name).source.law
                return self.value_of(atom) if sources(law) else self._supported(atom, law)
            law, index, _ = owner.source.law.args
            return self._supported(atom, law, Scope({index: position}, True))

        position = self.read(expr.args[1], scope)
        if position.atoms and scope.atoms.isdisjoint(position.atoms):
            self.defined_if(position - 1, NONNEGATIVE, scope)
            self.defined_if(
                self.size(owner.n if name else owner.source.law.args[2]) - position, NONNEGATIVE, scope
            )
        return build(position)

    @_read.register
    def _(self, expr: Binder, scope: Scope) -> Any:
        opened = expr.opened() if isinstance(expr, _AVERAGES) else None
        laws = (seal.law for source in expr.bound for seal in getattr(source, "seals", [source]))
        if opened is None or any(not law.free_symbols.isdisjoint(scope.values) for law in laws):
            return self._opaque(expr, scope)
        body, items = opened
        events = [item for item in items if is_event(item)]
        given = frozenset(i.args[0] if isinstance(i, Indicator) else i for i in items if not is_event(i))
        laws = (seal.law for source in lineage(*events) for seal in getattr(source, "seals", [source]))
        if not all(map(is_owner, given)) or (
            Tuple(*events).has(sympy.Eq) and any(x.is_continuous for x in laws)
        ):
            return self._opaque(expr, scope)
        weight = Value.product(self.read(event, scope) for event in events)
        chance = self.expect(weight, given)
        if events:
            self.conditions[sympy.And(*events)] = None
            self._dividing(chance, scope)
        return self._average(
            expr,
            body,
            scope.binding({}, bool(events)),
            partial(self._mean, weight * self.reciprocal(chance), given),
        )

    def _mean(self, weight: Value, given: Given, item: Any) -> Any:
        return (self.expect if isinstance(item, Value) else self.expect_matrix)(item * weight, given)

    def _average(self, expr: Binder, body: Basic, scope: Scope, mean: Callable[[Any], Any]) -> Any:
        if isinstance(expr, (Expectation, Probability, MatrixExpectation)):
            return mean(self.node(body, scope))
        first, second = (
            self.read_matrix(part, scope) for part in (body if isinstance(body, Tuple) else [body] * 2)
        )
        second = self.transpose(second)
        found = mean(self.multiply(first, second)) - self.multiply(mean(first), mean(second))
        if isinstance(expr, Variance):
            self.learn(self.trace(found), NONNEGATIVE)
        return found if expr.is_Matrix else self.trace(found)


def as_indexed(statistic: Statistic) -> Expr:
    """A sum, product or extreme over the draws, with an index."""
    term, limits = in_index(statistic)
    if isinstance(statistic, Extreme):
        return IndexedExtreme.make(term, limits, S.One if isinstance(statistic, Greatest) else S.NegativeOne)
    return statistic.weight * Sum(term, limits) if isinstance(statistic, Total) else Product(term, limits)


def _shape(expr: Expr) -> tuple[Expr, Expr]:
    rows, cols = (size if S(size).is_Atom else size.expand() for size in expr.shape)
    return S(rows), S(cols)


def _component(vector: Expr, position: Expr) -> Expr:
    return entry_of(vector, *((position, 0) if vector.cols == 1 else (0, position)))


def _in_and_or(event: Basic) -> Basic:
    letters = [Dummy() for _ in event.args]
    return to_nnf(event.func(*letters)).xreplace(dict(zip(letters, event.args, strict=True)))
