"""Nouns in a branch or under an index. Each is evaluated under the conditions that hold there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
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
    Mul,
    Ne,
    Not,
    Or,
    Product,
    S,
    Subs,
    Sum,
    Symbol,
    Tuple,
    sift,
)
from sympy.core.relational import Relational

from exactlearn.calculus.entries import BINDING, limit, peeled, range_of
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.context import Context
from exactlearn.model.laws.formulas import line
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder
from exactlearn.model.scope import Source, indices_of, sources, substitute
from exactlearn.model.structure import all_listable, inner_nouns, outermost

from ..boundaries import confirm_absent, within
from ..piecewise import where
from .substitution import Substitute

if TYPE_CHECKING:
    from ..search import Search

_OPERATIONS = (*BINDING, Derivative, Subs)


def guarded_parts(expr: Basic) -> Iterator[tuple[Basic, Cases]]:
    """The outermost parts that hold nouns behind events that are not random, each as a table."""
    if not expr.args or isinstance(expr, (Noun, Source)) or indices_of(expr):
        return
    guards, rest = sift(expr.args if expr.is_Mul else (), lambda a: isinstance(a, Indicator), binary=True)
    table = Cases([(Mul(*rest), And(*(g.args[0] for g in guards))), (S.Zero, S.true)]) if guards else expr
    if isinstance(table, Cases) and not sources(table.args[0]) and table.options.has(Noun):
        yield expr, table
    else:
        yield from (found for arg in expr.args for found in guarded_parts(arg))


def _branches(table: Cases, context: Context) -> Iterator[tuple[Basic, Basic | None]]:
    """Each option, with the event that it is taken; or with None, if it never is."""
    earlier: list[Basic] = []
    for event, option in zip(*table.args, strict=True):
        taken = And(event, *earlier)
        yield option, None if context.truth(taken) is False else taken
        earlier.append(Not(event))


class CaseByCase(Rule):
    """(q if A, else r) = (v if A, else w), where q = v given A, and r = w otherwise."""

    reason = "the value in each case"
    has_cases = True

    @staticmethod
    def _result(table: Cases, premises: Sequence[Derivation], context: Context) -> tuple[Basic, list[Basic]]:
        """The table of values, and what each needs where its branch is taken."""
        options, needs, found = [], [], iter(premises)
        for option, taken in _branches(table, context):
            if taken is None or not option.has(Noun):
                options.append(S.Zero if taken is None else option)
                continue
            premise, there = next(found, None), Context([*context.conditions, *context.facts, taken])
            if premise is None or premise.query != option:
                return S.NaN, []
            options.append(premise.value)
            needs += [Or(Not(taken), need) for need in premise.conditions if not there.grants(need)]
        return table.with_options(options), needs

    @classmethod
    def attempt(cls, expr: Basic, search: Search) -> Step | None:
        if (found := next(guarded_parts(expr), None)) is None:
            return None
        (part, table), context = found, search.context
        if deciding := inner_nouns(Tuple(table.args[0])):
            return Substitute.replacing(expr, deciding, search)
        premises = []
        for option, taken in _branches(table, context):
            if taken is not None and option.has(Noun):
                inner = search.within(Context([*context.conditions, *context.facts, taken]))
                value = inner.derive(option)
                own = inner.context.conditions + inner.context.facts
                premises.append(within(replace(value, conditions=own), And.make_args(taken)))
                context.restrictions += tuple(Or(Not(taken), need) for need in inner.context.restrictions)
        values, needs = cls._result(table, premises, context)
        for need in needs:
            context.require(need)
        return Step(expr, "=", substitute(expr, {part: values}), cls(), tuple(needs), tuple(premises))

    def check(self, step: Step, context: Context) -> bool:
        if (found := next(guarded_parts(step.left), None)) is None:
            return False
        values, needs = self._result(found[1], step.premises, context)
        return all(map(context.grants, needs)) and substitute(step.left, {found[0]: values}) == step.right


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
