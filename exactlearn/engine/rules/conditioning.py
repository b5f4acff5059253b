"""Rules that remove conditions, or bring them into a form that a table can meet."""

from __future__ import annotations

from sympy import And, Basic, Eq, Integer

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.branching import Indicator
from exactlearn.model.context import Context
from exactlearn.model.node import Node
from exactlearn.model.queries import Binder, Expectation, Known, KnownTwin, Probability
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Substitution, depth_of, substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.structure import all_listable, independent_groups, integrand
from exactlearn.model.variables import RandomVariable
from exactlearn.model.working import Filled, Working

from ..finite.tabulate import count_of, draw_values


def knowns(question: Binder) -> list[Known]:
    return [item for item in question.given if isinstance(item, Known)]


def event_of(question: Binder) -> Basic:
    """All the conditions that are events, as one."""
    return And(*(item for item in question.given if not isinstance(item, Known)))


def impossible(question: Binder) -> Undefined:
    return Undefined(
        f"{question} does not exist, because its condition has probability 0: condition on something "
        "that can happen"
    )


class FixedValue(Rule):
    """Given g = v: for a number v that is an event, and for an unknown v it is a case for each value."""

    applies_to = Binder
    reason = "the condition fixes a value"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        given = [cls._restated(expr, part) for item in expr.given for part in cls._parts(item)]
        changed = set(given) != {part for item in expr.given for part in cls._parts(item)}
        return expr.ask(type(expr), expr.body, given) if changed else None

    @staticmethod
    def _parts(item: Basic) -> tuple[Basic, ...]:
        return item.args if isinstance(item, And) else (item,)

    @staticmethod
    def _restated(question: Binder, item: Basic) -> Basic:
        if isinstance(item, Known) and item.value.is_number:
            return Eq(item.bound, item.value)
        for side, value in (item.args, item.args[::-1]) if isinstance(item, Eq) else ():
            settled = all(question.random_in(symbol) for symbol in side.free_symbols)
            if settled and question.random_in(side) and value.free_symbols and not question.random_in(value):
                return Known.make(side, value)
        return item


class TakeOutKnown(Rule):
    """E[f(X, Z) | Z] = E[f(X, z) | Z] at z = Z"""

    applies_to = Binder
    reason = "what is given counts as a constant"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        fixed = [
            known
            for known in knowns(expr)
            if isinstance(known.bound, (RandomVariable, Sample, OfSample)) and known.is_twin
        ]
        values = {known.bound: known.value for known in fixed}
        if not values:
            return None
        replace = Substitution(values)

        def restated(item: Basic) -> Basic:
            if item not in fixed:
                return replace(item)
            # The condition itself stays, on a source whose own parents are now constants too.
            if isinstance(item.bound, RandomVariable):
                return KnownTwin.make(item.bound.of(replace(item.bound.source)), item.value)
            own = {key: value for key, value in values.items() if key != item.bound}
            return KnownTwin.make(substitute(item.bound, own), item.value)

        right = expr.ask(type(expr), replace(expr.body), map(restated, expr.given))
        unchanged = right.body == expr.body and [c.args for c in right.given] == [c.args for c in expr.given]
        return None if unchanged else right


class DropIndependent(Rule):
    """E[X | Z] = E[X], where Z is independent of X and of the other conditions."""

    applies_to = Binder
    reason = "an independent condition changes nothing"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if not knowns(expr):
            return None
        dropped = [
            item
            for group in independent_groups(expr, [expr.body, *expr.given])
            if all(isinstance(item, Known) and item.is_twin for item in group)
            for item in group
        ]
        kept = [item for item in expr.given if item not in dropped]
        return expr.ask(type(expr), expr.body, kept) if dropped else None


class Sufficiency(Rule):
    """The order of exchangeable draws says nothing about what they share."""

    applies_to = Binder
    reason = "only the counts of the draws matter, not their order"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        known = next((item for item in knowns(expr) if isinstance(item.bound, Sample)), None)
        if known is None:
            return None
        others = [item for item in expr.given if item is not known]
        ancestors = expr.random_in(known.bound)
        if known.bound in expr.random_in(expr.body, *others) or not all_listable(ancestors):
            raise NoClosedForm(
                f"no rule conditions on the whole sample in {expr}: condition on its statistics"
            )
        scope = Integer(1 + depth_of(expr))
        counts = [
            Known.make(count_of(known.bound, scope, values), count_of(known.value, scope, values))
            for values in draw_values(known.bound, frozenset(source.scope for source in ancestors))
        ]
        return expr.ask(type(expr), expr.body, [*others, *counts[1:]])


class Quotient(Rule):
    """E[X | A] = E[X 1_A] / P(A), where P(A) > 0."""

    applies_to = (Expectation, Probability)
    reason = "the definition of conditioning on an event"

    @classmethod
    def formula(cls, expr: Binder) -> Basic | None:
        if not expr.given or knowns(expr):
            return None
        event = event_of(expr)
        joint = And(expr.body, event) if isinstance(expr, Probability) else expr.body * Indicator(event)
        return expr.ask(type(expr), joint, []) / expr.ask(Probability, event, [])

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if (right := cls.formula(expr)) is not None:
            work.required += require_possible(
                expr, work.ask(expr.ask(Probability, event_of(expr), [])), work.context
            )
        return right


class ObservedValues(Quotient):
    """E[g(X) | X = x] = g(x), where P(X = x) > 0."""

    reason = "the condition fixes every variable in it"

    @classmethod
    def formula(cls, expr: Binder) -> Basic | None:
        if not expr.given or knowns(expr):
            return None
        values = cls._observed(expr)
        mentioned = (s for s in expr.body.free_symbols if expr.random_in(s))
        return substitute(integrand(expr), values) if all(s in values for s in mentioned) else None

    def working(self, step: Step) -> Working:
        return Working(lines=(Filled(integrand(step.left), self._observed(step.left)),))

    @staticmethod
    def _observed(question: Binder) -> dict[Basic, Basic]:
        equations = (part for part in And.make_args(event_of(question)) if isinstance(part, Eq))
        return {e.lhs: e.rhs for e in equations if isinstance(e.lhs, RandomVariable) and e.rhs.is_number}


def _is_random(mass: Basic) -> bool:
    return any(isinstance(symbol, Node) for symbol in mass.free_symbols)


def is_possible(mass: Basic, context: Context) -> bool:
    """Whether the conditions make the mass positive; a random one is left to each of its outcomes."""
    return _is_random(mass) or context.grants(mass > 0)


def require_possible(question: Binder, mass: Basic, context: Context) -> tuple[Basic, ...]:
    """Restricts the answer to where the condition has mass, and gives the hypothesis if one is needed."""
    if _is_random(mass):
        return ()
    positive = context.truth(mass > 0)
    if positive is False:
        raise impossible(question)
    if positive:
        return ()
    context.require(mass > 0)
    return (mass > 0,)
