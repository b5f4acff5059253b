"""Sums, products and integrals that hold nouns or random variables. Their index never leaves them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from sympy import (
    And,
    Basic,
    Contains,
    Derivative,
    Dummy,
    Eq,
    Expr,
    Integral,
    Limit,
    Ne,
    Not,
    Or,
    Product,
    S,
    Subs,
    Sum,
    Symbol,
    Tuple,
)
from sympy.core.relational import Relational

from exactlearn.calculus.entries import limit
from exactlearn.calculus.sites import BINDING, peeled, range_of
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.branching import Indicator
from exactlearn.model.context import Context
from exactlearn.model.laws.formulas import line
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder
from exactlearn.model.scope import indices_of, sources, substitute
from exactlearn.model.structure import all_listable, inner_nouns, outermost

from ..boundaries import confirm_absent, within
from ..piecewise import where
from .substitution import Substitute

if TYPE_CHECKING:
    from ..search import Search

_OPERATIONS = (*BINDING, Derivative, Subs)


def has_indexed_nouns(expr: Basic) -> bool:
    """Whether it is a sum, product, integral or limit with a noun that depends on its index."""
    if not isinstance(expr, BINDING):
        return False
    return any(not noun.free_symbols.isdisjoint(indices_of(expr)) for noun in inner_nouns(expr))


class _Term:
    """The body of an operation, in an index that declares nothing but its kind, and the index's range."""

    def __init__(self, operation: Expr, context: Context) -> None:
        body, (index, *self.ends) = peeled(operation)
        kind = {"real" if isinstance(operation, Integral) else "integer": True}
        self.operation, self.index = operation, Symbol(index.name, **kind)
        if self.index in Tuple(operation, *context.conditions, *context.facts).free_symbols:
            self.index = Dummy(index.name, dummy_index=6 * 10**6 + len(operation.atoms(Dummy)), **kind)
        self.body = substitute(body, {index: self.index})
        claims = And.make_args(range_of(operation, self.index, *self.ends))
        self.range = [claim for claim in claims if not (claim.has(Noun) or sources(claim) or claim is S.true)]
        self.context = Context([*context.conditions, *context.facts, *self.range])

    def needs(self, conditions: tuple[Basic, ...]) -> Iterator[Basic]:
        """What the parameters must meet for the conditions to hold all along the range."""
        for condition in (condition for condition in conditions if not self.context.grants(condition)):
            if self.index not in condition.free_symbols:
                yield condition
                continue
            is_comparison = isinstance(condition, Relational) and not Tuple(*self.ends).has(Noun)
            is_linear = is_comparison and line(condition.lhs - condition.rhs, self.index) is not None
            if is_linear and isinstance(condition, Ne) and isinstance(self.operation, Integral):
                continue  # one point adds nothing to an integral
            at_ends = [substitute(condition, {self.index: end}) for end in self.ends] if is_linear else []
            need = And(*at_ends) if at_ends and condition.rel_op not in ("==", "!=") else S.false
            if need is S.false or sources(need):
                raise NoClosedForm(
                    f"the terms of {self.operation} are known only where {condition}: narrow its range"
                )
            yield need if isinstance(self.operation, Integral) else Or(self.ends[1] < self.ends[0], need)

    def with_body(self, body: Basic) -> Expr:
        return self.operation.func(body, (self.index, *self.ends))


class _Approach(_Term):
    """The body of a limit, which must exist close to the point. With no side named, either will do."""

    def __init__(self, operation: Limit, context: Context) -> None:
        body, index, self.point, direction = operation.args
        self.operation, self.index, self.range, self.direction = operation, index, [], str(direction)
        if index in Tuple(self.point, *context.conditions, *context.facts).free_symbols:
            self.index = Dummy(index.name, dummy_index=6 * 10**6, **index.assumptions0)
        self.body = substitute(body, {index: self.index})
        self.context = Context([*context.conditions, *context.facts])

    def needs(self, conditions: tuple[Basic, ...]) -> Iterator[Basic]:
        open_ = [condition for condition in conditions if not self.context.grants(condition)]
        yield from (condition for condition in open_ if self.index not in condition.free_symbols)
        near = [c for c in open_ if self.index in c.free_symbols and not isinstance(c, Contains)]
        for direction in (self.direction, *(() if self.direction == "-" else "+-")) if near else ():
            with suppress(Undefined):
                chance = limit(Indicator(And(*near)), self.index, self.point, direction, self.context).value
                if chance != 0:
                    self.direction = direction
                    yield where(Eq(chance, 1), self.context)
                    return
        if near:
            raise Undefined(f"{self.operation} does not exist: near that point it is false that {And(*near)}")

    def with_body(self, body: Basic) -> Expr:
        return Limit(body, self.index, self.point, self.direction)


class TermByTerm(Rule):
    """Equals may replace equals under a sum or an integral, if they are equal all along its range."""

    reason = "the value of each term"
    has_cases = True

    @staticmethod
    def _term(expr: Basic, context: Context) -> _Term | None:
        if isinstance(expr, Binder) or not expr.has(*BINDING):
            return None
        operations = [expr] if isinstance(expr, BINDING) else outermost(expr, BINDING)
        operation = next(filter(has_indexed_nouns, operations), None)
        return operation and (_Approach if isinstance(operation, Limit) else _Term)(operation, context)

    @classmethod
    def attempt(cls, expr: Basic, search: Search) -> Step | None:
        if (term := cls._term(expr, search.context)) is None:
            return None
        premise = search.within(term.context).answer(term.body)
        try:
            needs = tuple(need for need in term.needs(premise.conditions) if need is not S.true)
        except Undefined:
            confirm_absent(term.body, search.within(term.context), Not(And(*premise.conditions)))
            raise
        for need in needs:
            search.context.require(need)
        right = substitute(expr, {term.operation: term.with_body(premise.value)})
        return Step(expr, "=", right, cls(), needs, (within(premise, term.range),))

    def check(self, step: Step, context: Context) -> bool:
        term = self._term(step.left, context)
        return term is not None and any(
            premise.query == term.body
            and all(map(context.grants, term.needs(premise.conditions)))
            and substitute(step.left, {term.operation: term.with_body(premise.value)}) == step.right
            for premise in step.premises
        )


class OperationsFirst(Substitute):
    """An operation inside a question is carried out before any rule looks into the question."""

    applies_to = Binder

    @classmethod
    def attempt(cls, expr: Binder, search: Search) -> Step | None:
        has_any = expr.has(*_OPERATIONS) or any(source.has_operations for source in expr.bound)
        if not has_any:
            return None
        if not (operations := outermost(expr, _OPERATIONS)):
            return Substitute.attempt(expr, search)
        try:
            return cls.replacing(expr, operations, search)
        except NoClosedForm:
            if all_listable(expr.bound) and all(map(_is_plain_at_each_outcome, operations)):
                return None  # each outcome gives a finite sum, or a derivative in a parameter
            raise


def _is_plain_at_each_outcome(operation: Basic) -> bool:
    if isinstance(operation, Derivative):
        return not sources(*operation.variables)
    is_sum = isinstance(operation, (Sum, Product)) and not has_indexed_nouns(operation)
    return is_sum and not Tuple(*operation.limits).has(S.Infinity, S.NegativeInfinity)
