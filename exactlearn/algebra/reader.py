"""Reads an expression into normal form, by one method for each kind of node: here, scalars and events."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import singledispatchmethod
from typing import Any

import sympy
from sympy import Basic, Dummy, Expr, Integral, Product, S, Sum, Symbol, Tuple
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom, BooleanFunction, to_nnf

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.branching import Branching, Indicator, Minimum, Surprisal
from exactlearn.model.cancellation import Cancelled
from exactlearn.model.distribution import LawFunction
from exactlearn.model.events import Event
from exactlearn.model.matrices import (
    OneByOne,
)
from exactlearn.model.named import Defined
from exactlearn.model.node import Noun
from exactlearn.model.queries import (
    Binder,
)
from exactlearn.model.random_vectors import RandomColumn
from exactlearn.model.reading import is_event, protect
from exactlearn.model.samples import Sample
from exactlearn.model.scope import sources
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.rationals import to_fmpq

from .derivatives import Partial
from .expectations import Expectations, Given, randomness
from .ring import unsupported
from .scalars import SIGNS, declared, has_indicator
from .terms import HALF, NONNEGATIVE, NONZERO, NOTHING, ONE, POSITIVE, Atom, Kind, Matrix, Value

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
    """The values of bound symbols. What is read where it `may_not_occur` need not be defined."""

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


class Reader(Expectations):
    def __init__(self, deadline: float) -> None:
        super().__init__(deadline)
        self.outermost = Scope()
        self.symbols: dict[Basic, Atom] = {}  # those in which bound indices have been written
        self.closed: tuple[type, ...] = ()  # kinds of node that are not opened, to find what a proof needs
        self.is_evaluating = False  # whether the engine is asked about whole nouns, sums and integrals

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
            return Value.of(to_fmpq(expr))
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
            shape = shape_in(expr) if expr.is_Matrix else None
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
    def _read_symbol(self, expr: Symbol | sympy.NumberSymbol, scope: Scope) -> Value:
        if expr in self.symbols:
            return self.symbols[expr].value
        return self.exp(ONE) if expr is S.Exp1 else self.symbol(expr)

    @_read.register
    def _read_indexed(self, expr: sympy.Indexed, scope: Scope) -> Value:
        def build(*positions: Value) -> Value:
            return self.atom(Kind.ENTRY, expr.base, positions, build, **declared(expr))

        return build(*(self.read(index, scope) for index in expr.indices))

    @_read.register
    def _read_sum_of_terms(self, expr: sympy.Add, scope: Scope) -> Value:
        return Value.total(self.read(term, scope) for term in expr.args)

    @_read.register
    def _read_product_of_factors(self, expr: sympy.Mul, scope: Scope) -> Value:
        guard = Value.product(
            self.read(factor, scope) for factor in expr.args if isinstance(factor, Indicator)
        )
        inner = scope if guard == ONE else scope.binding({}, True)
        others = (self.read(factor, inner) for factor in expr.args if not isinstance(factor, Indicator))
        return guard and guard * Value.product(others)

    @_read.register
    def _read_power(self, expr: sympy.Pow, scope: Scope) -> Value:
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
    def _read_function(self, expr: sympy.Function, scope: Scope) -> Any:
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
    def _read_unknown_function(self, expr: AppliedUndef, scope: Scope) -> Value:
        points = [self.node(arg, scope) for arg in expr.args]
        return self.unknown(expr.name, points, [], **declared(expr))

    @_read.register
    def _read_partial_derivative(self, expr: Partial, scope: Scope) -> Value:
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
    def _read_relation(self, expr: Relational, scope: Scope) -> Value:
        if expr.lhs.is_Matrix or not all(isinstance(side, Expr) for side in expr.args):
            return self._opaque(expr, scope)
        if expr.lhs.is_infinite or expr.rhs.is_infinite:
            return self.node(expr.func(*(side if side.is_infinite else S.Zero for side in expr.args)), scope)
        return self.indicator(self.read(expr.lhs, scope) - self.read(expr.rhs, scope), SIGNS[expr.rel_op])

    @_read.register
    def _read_connective(self, expr: BooleanFunction | BooleanAtom, scope: Scope) -> Value:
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
    def _read_membership(self, expr: sympy.Contains, scope: Scope) -> Value:
        if isinstance(expr.args[1], (sympy.Interval, sympy.FiniteSet)):
            return self.read(protect(expr.args[1].as_relational(expr.args[0])), scope)
        return self._opaque(expr, scope)

    @_read.register
    def _read_as_number(self, expr: Indicator | OneByOne, scope: Scope) -> Value:
        return self.read(expr.args[0], scope)

    @_read.register
    def _read_cases(self, expr: Branching, scope: Scope) -> Value:
        rest, parts, inner = ONE, [], scope.binding({}, True)
        for option, event in zip(expr.options, expr.events(), strict=True):
            if chance := rest and rest * self.read(event, inner):
                parts.append((chance, self.read(option, inner)))
                rest -= chance
        # Where no case holds it has no value, so the last one may serve there.
        return Value.total(chance * value for chance, value in parts) + (rest * parts[-1][1] if parts else 0)

    @_read.register
    def _read_extreme(self, expr: Minimum, scope: Scope) -> Value:
        best, *others = (self.read(arg, scope) for arg in expr.args)
        for other in others:
            best = (best + other - self.absolute(best - other) * expr.direction) * HALF
        return best

    @_read.register
    def _read_name(self, expr: Defined, scope: Scope) -> Any:
        if isinstance(expr, Cancelled):
            self.node(expr.parts[0], scope)
            return self.read(expr.neutral)
        return self.node(expr.definition, scope)


reads = vars(Reader)["_read"].register  # a method, for the nodes of its annotated type


def shape_in(expr: Expr) -> tuple[Expr, Expr]:
    rows, cols = (size if S(size).is_Atom else size.expand() for size in expr.shape)
    return S(rows), S(cols)


def _in_and_or(event: Basic) -> Basic:
    letters = [Dummy() for _ in event.args]
    return to_nnf(event.func(*letters)).xreplace(dict(zip(letters, event.args, strict=True)))
