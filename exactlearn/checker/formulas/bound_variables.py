"""The part of the builder that binds variables: sums, products, integrals, limits and dots."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sympy import (
    Derivative,
    Expr,
    Integer,
    Integral,
    Limit,
    Piecewise,
    Product,
    S,
    Subs,
    Sum,
    Symbol,
    ceiling,
    floor,
)
from sympy.core.function import AppliedUndef

from exactlearn.errors import TooLarge, Undefined
from exactlearn.model.node import Node

from . import tree as nodes
from .arithmetic import add, multiply, scalar, sign_of
from .patterns import pattern
from .tree import Differentiation, Evaluation, IntervalOf, Over, SetOf, Tree, Unreadable, has_dots, spelling

Combine = Callable[[Sequence[Any]], Any]  # `add` or `multiply`

MAX_TERMS = 20_000  # written out one by one, in all the sums and products of a formula


class VariableBuilder:
    bound: dict[str, Expr]
    terms_left: int

    def build(self, tree: Tree) -> Any:
        raise NotImplementedError

    def number(self, tree: Tree) -> Expr:
        return scalar(self.build(tree))

    @contextmanager
    def binding(self, variable: Tree, value: Expr) -> Iterator[None]:
        outer, self.bound = self.bound, {**self.bound, spelling(variable): value}
        try:
            yield
        finally:
            self.bound = outer

    def at(self, variable: Tree, value: Expr, body: Tree) -> Any:
        with self.binding(variable, value):
            return self.build(body)

    def in_terms_of(self, variable: Tree, body: Tree, **assumptions: bool) -> tuple[Expr, Symbol]:
        symbol = Symbol(spelling(variable), **(assumptions or {"real": True}))
        # A function's argument may hold a symbol of the same name, which must stay free.
        while any(value.has(symbol) for key, value in self.bound.items() if key != spelling(variable)):
            symbol = Symbol(symbol.name + "'", **symbol.assumptions0)
        return scalar(self.at(variable, symbol, body)), symbol

    def can_write_out(self, count: Expr) -> bool:
        if not count.is_Integer or count.p > self.terms_left:
            return False
        self.terms_left -= max(count.p, 0)
        return True

    def elements(self, items: Sequence[Tree]) -> list[Any]:
        """The values of a set's or a list's items, with those that its dots stand for."""
        if has_dots(items):
            before, term, last, after = pattern(items, self.build)
            if not last.is_Integer:
                raise Unreadable("it is not said how many items the dots stand for")
            if not self.can_write_out(last + 1):
                raise TooLarge(f"the dots stand for more than {MAX_TERMS:,} items")
            items = [*before, *(term(Integer(at)) for at in range(last + 1)), *after]
        return [self.build(item) for item in items]

    def combined(self, combine: Combine, items: Sequence[Tree]) -> Any:
        """The sum or product of the items, and of those that its dots stand for."""
        if not has_dots(items):
            return combine([self.build(item) for item in items])
        before, term, last, after = pattern(items, self.build)
        if self.can_write_out(last + 1):
            middle = [self.build(term(Integer(at))) for at in range(last + 1)]
        else:
            first, second = (self.number(term(Integer(at))) for at in range(2))
            if last is S.Infinity and (combine is multiply or sign_of(abs(second) - abs(first)) in (0, 1)):
                raise Unreadable("it is not said where the dots end")
            index = Symbol(f"k{len(self.bound)}'", integer=True)
            middle = [_unevaluated(combine)(self.number(term(index)), (index, 0, last))]
        return combine([*map(self.build, before), *middle, *map(self.build, after)])

    def whole_ends(self, interval: IntervalOf) -> tuple[Expr, Expr]:
        low, high = self.number(interval.low), self.number(interval.high)
        return low + int(interval.opening == "("), high - int(interval.closing == ")")

    def at_each(self, tree: Over, domain: SetOf) -> list[Any]:
        return [self.at(tree.variable, scalar(value), tree.body) for value in self.elements(domain.items)]

    def on_integration(self, tree: nodes.Integration) -> Any:
        if tree.low is None or tree.high is None:
            raise Unreadable("an integral lacks its two limits")
        function, symbol = self.in_terms_of(tree.variable, tree.body)
        if any(slope.has(Node, Piecewise, floor, ceiling) for slope in function.atoms(Derivative)):
            raise Unreadable("it is an integral with respect to a function that may jump")
        return Integral(function, (symbol, self.number(tree.low), self.number(tree.high)))

    def limit(self, variable: Tree, point: Expr, direction: str, body: Tree) -> Expr:
        function, symbol = self.in_terms_of(variable, body)
        if point.has(symbol):
            raise Unreadable("a variable tends to a point that depends on it")
        return Limit(function, symbol, point, direction)

    def on_evaluation(self, tree: Evaluation) -> Any:
        variable, body, low, high = tree.variable, tree.body, tree.low, tree.high
        if high is None:
            return self.at(variable, self.number(low), body)
        ends = []
        for end, direction in ((high, "-"), (low, "+")):
            point = self.number(end)
            try:
                value = None if point.is_infinite else self.at(variable, point, body)
            except Undefined:
                value = None
            ends.append(self.limit(variable, point, direction, body) if value is None else value)
        return add([ends[0], multiply([S.NegativeOne, ends[1]])])

    def on_differentiation(self, tree: Differentiation) -> Any:
        variable, exponent = tree.variable, S.One
        if isinstance(variable, nodes.Power) and nodes.is_integer(variable.exponent) and tree.order == 1:
            exponent, variable = self.number(variable.exponent), variable.base
        if (
            tree.is_gradient
            or not isinstance(variable, nodes.Name)
            or variable.font == "bold"
            or not exponent
        ):
            raise Unreadable("a derivative is worked out only in a single number")
        function, symbol = self.in_terms_of(variable, tree.body)
        has_unknown = any(call.has(symbol) for call in function.atoms(AppliedUndef))
        if has_unknown or not _is_explicit(tree.body, variable):
            raise Unreadable(f"it is not said how the formula depends on {spelling(variable)}")
        derivative = Derivative(function, (symbol, tree.order)) / (exponent * symbol ** (exponent - 1))
        point = self.bound.get(spelling(variable), symbol)
        return derivative if point == symbol else Subs(derivative, symbol, point)


def _is_explicit(body: Tree, variable: nodes.Name) -> bool:
    """Whether the variable stands in the body, and nothing else there may be it, as x_i may be x_1."""
    names = nodes.free_names(body)
    kin = [name for name in names if name.stem == variable.stem]
    is_apart = kin == [variable] or all(nodes.is_integer(name.subscript) for name in kin)
    return not names or (variable in names and is_apart)


def _unevaluated(combine: Combine) -> type[Expr]:
    return Sum if combine is add else Product


def series(combine: Combine) -> Callable[[VariableBuilder, Over], Any]:
    def meaning(builder: VariableBuilder, tree: Over) -> Any:
        if isinstance(tree.domain, SetOf):
            return combine(builder.at_each(tree, tree.domain))
        if not isinstance(tree.domain, IntervalOf):
            raise Unreadable("it is not said what an index runs over")
        low, high = builder.whole_ends(tree.domain)
        if any(end.is_number and end.is_finite and not end.is_Integer for end in (low, high)):
            raise Unreadable("a limit of a sum or product is not a whole number")
        if low.is_Integer and builder.can_write_out(high - low + 1):
            return combine([builder.at(tree.variable, Integer(k), tree.body) for k in range(low, high + 1)])
        function, index = builder.in_terms_of(tree.variable, tree.body, integer=True)
        return _unevaluated(combine)(function, (index, low, high))

    return meaning


def extreme(noun: Callable[..., Expr]) -> Callable[[VariableBuilder, Over], Expr]:
    def meaning(builder: VariableBuilder, tree: Over) -> Expr:
        if not isinstance(tree.domain, SetOf):
            raise Unreadable(f"the values that {tree.notation.name} runs over are not listed")
        return noun(*map(scalar, builder.at_each(tree, tree.domain)))

    return meaning


def limit(builder: VariableBuilder, tree: Over) -> Expr:
    assert isinstance(tree.domain, nodes.Towards)
    return builder.limit(tree.variable, builder.number(tree.domain.point), tree.domain.side, tree.body)
