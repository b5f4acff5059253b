"""Finds a chain of steps from an expression to its value. Nothing here needs to be trusted."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from dataclasses import replace

from sympy import Basic, Expr, MatrixSymbol, S

from exactlearn import calculus
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder
from exactlearn.model.structure import inner_nouns

from .boundaries import completed, despite
from .rules import BEFORE_PARTS, ON_PLAIN_EXPRESSIONS, WITH_PARTS_KNOWN
from .rules.normal_forms import is_algebraic
from .rules.substitution import Arithmetic, Substitute
from .validity import check_answer, check_consistent, check_defined, require_valid


class Search:
    is_algebraic = False  # whether the model has a part that only the normal forms know

    def __init__(self, context: Context) -> None:
        self.context = context
        self.found: dict[Basic, Derivation] = {}
        self.domain: list[Basic] = []  # conditions for the bodies of questions to exist, which no rule needs

    def assume(self, assumption: Basic) -> None:
        """Adds an assumption to the context: evaluated if it can be, and otherwise as it stands."""
        if is_algebraic(assumption) or (assumption.has(MatrixSymbol) and assumption.is_Relational):
            self.is_algebraic = True
            self.context.require(assumption)
            return
        try:
            self.context.require(self.value(assumption))
        except NoClosedForm:
            self.context.require(assumption)

    def within(self, context: Context) -> Search:
        """A search of the same kind, under other conditions."""
        other = copy(self)
        Search.__init__(other, Context([*context.conditions, *context.facts]))
        return other

    def answer(self, query: Basic, depth: int = 0) -> Derivation:
        """The derivation of a whole query, with the conditions under which its value is right."""
        context = self.context
        decimals = require_valid(query, self)
        check_consistent(context)
        stated = context.conditions
        try:
            general = self.derive(query, tidied=True)
            parts = (self.found[noun].value for noun in inner_nouns(query) if noun in self.found)
            for value in (general.value, *(() if isinstance(query, Noun) else parts)):  # 0 * a part hides it
                check_answer(query, value, self)
        except Undefined as refusal:
            return replace(despite(refusal, query, self, stated, depth), decimals=decimals)
        general = replace(general, conditions=context.conditions + context.facts, decimals=decimals)
        derivation = completed(general, self, stated, depth)
        if derivation.conditions != stated + context.facts:
            check_consistent(Context(derivation.conditions))
        return derivation

    def value(self, expr: Basic) -> Basic:
        return self.derive(expr).value

    def calculate(self, problem: Expr, context: Context, absolutely: bool = False) -> calculus.Result:
        """One integral, sum, product or limit with no noun in it."""
        return calculus.evaluated(problem, context, absolutely)

    def derive(self, expr: Basic, tidied: bool = False) -> Derivation:
        if expr in self.found:
            return self.found[expr]
        if expr is S.NaN or expr is S.ComplexInfinity:
            raise Undefined(
                f"the question is {expr}, from a division by zero or a value outside a function's domain"
            )
        if isinstance(expr, Binder) and not (self.is_algebraic and is_algebraic(expr)):
            check_defined(expr, self)
        steps: list[Step] = []
        current = expr
        while step := self._next_step(current):
            if is_undefined(step.right):
                raise Undefined(
                    f"{expr} does not exist: it comes to {step.right}, through a division by zero, "
                    "infinity minus infinity, or a value outside a function's domain"
                )
            steps.append(replace(step, conditions=self.context.conditions))
            current = step.right
            if step.rule.is_final:
                break
        is_tidy = steps[-1].rule.tidies if steps else not tidied
        if not is_tidy and (step := Arithmetic.attempt(current, self)):
            steps.append(replace(step, conditions=self.context.conditions))
            current = step.right
        self.found[expr] = derivation = Derivation(expr, tuple(steps), current)
        return derivation

    def _first(self, moves: Iterable[type[Rule]], expr: Basic) -> Step | None:
        steps = (move.attempt(expr, self) for move in moves if isinstance(expr, move.applies_to))
        return next(filter(None, steps), None)

    def _next_step(self, expr: Basic) -> Step | None:
        if expr.is_Rational:
            return None
        step = self._first(BEFORE_PARTS, expr) or Substitute.attempt(expr, self)
        if step or not isinstance(expr, Noun):
            return step or self._first(ON_PLAIN_EXPRESSIONS, expr)
        if step := self._first(WITH_PARTS_KNOWN, expr):
            return step
        raise NoClosedForm(f"no rule gives the value of {expr}")
