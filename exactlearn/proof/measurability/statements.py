"""Claims about the measurability of a learning rule, and the claims that their proofs pass through."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, Self

from sympy import (
    And,
    Basic,
    Complement,
    Contains,
    Dummy,
    FunctionClass,
    Intersection,
    Lambda,
    Not,
    Or,
    S,
    Set,
    Symbol,
    Tuple,
    Union,
)
from sympy.core.symbol import Str

from exactlearn.errors import InvalidModel
from exactlearn.model.context import Statement
from exactlearn.model.node import Node
from exactlearn.model.printing import Pen
from exactlearn.model.reading import is_event, protect, read_expression
from exactlearn.model.scope import ancestry, check_names, sources, substitute
from exactlearn.model.statistics import Slot
from exactlearn.model.variables import RandomVariable


class NonBorelSet(Node, Set):
    """A set of real numbers of which only one thing is known: it is not a Borel set."""

    is_empty = is_finite_set = False

    def __new__(cls, name: str) -> Self:
        if not (isinstance(name, str) and name and name.isprintable()):
            raise InvalidModel(f'NonBorelSet takes a name, as in NonBorelSet("N"); got {name!r}')
        return cls.make(Str(name))

    def _contains(self, other: Basic) -> None:
        return None

    def notation(self, pen: Pen) -> str:
        return pen.name(self.args[0].name)


class SolvesSystem(Node):
    """A noun with args (M, b, i) whose value is entry i of M^-1 b."""


def _read_rule(rule: Any) -> Lambda:
    rule = getattr(rule, "as_predictor", rule)
    x = Symbol("x", real=True)
    if isinstance(rule, FunctionClass):
        return Lambda(x, rule(x))
    if callable(rule) and not isinstance(rule, Basic):
        raise InvalidModel("a Python function cannot be a rule: write SymPy's Lambda(x, expression)")
    if not isinstance(rule, Lambda):
        body = read_expression(rule)
        return Lambda(Dummy("x", real=True) if any(s.name == "x" for s in body.atoms(Symbol)) else x, body)
    if is_event(rule.expr):
        raise InvalidModel(f"{rule} gives an event, not a number: wrap its body in Indicator(...)")
    plain = {v: Dummy(v.name, real=True) for v in rule.variables if isinstance(v, RandomVariable)}
    return Lambda(tuple(plain.get(v, v) for v in rule.variables), substitute(protect(rule.expr), plain))


def _membership(point: Basic, region: Basic) -> Basic:
    """Unions, intersections and complements of sets as or, and and not."""
    if isinstance(region, (Union, Intersection)):
        return (Or if isinstance(region, Union) else And)(*(_membership(point, part) for part in region.args))
    if isinstance(region, Complement):
        return And(_membership(point, region.args[0]), Not(_membership(point, region.args[1])))
    return Contains(point, region)


class OfRule(Statement):
    """A claim about a predictor that depends on data."""

    is_joint: bool
    is_about_all_data = True  # so its derivation does not open with the laws

    def __new__(cls, rule: Any) -> Self:
        function = _read_rule(rule)
        compound = [event for event in function.atoms(Contains) if event.args[1].has(NonBorelSet)]
        function = function.xreplace({event: _membership(*event.args) for event in compound})
        check_names(ancestry(sources(function)))
        return cls.make(function)

    @property
    def evaluation(self) -> MeasurableMap:
        """The same claim, about the rule's prediction."""
        (rule,) = self.args
        return MeasurableMap.of(rule.expr, Tuple(*rule.variables), self.is_joint)

    def _written(self, pen: Pen) -> str:
        (rule,) = self.args
        return "T" + pen.round("d, " + pen.list(rule.variables)) + " = " + pen(rule.expr)


class JointlyMeasurable(OfRule):
    """That the prediction is defined for, and Borel in, all real data and features together."""

    is_joint = True

    def notation(self, pen: Pen) -> str:
        return self._written(pen) + pen.words(" is jointly measurable")


class MeasurableSections(OfRule):
    """That for each fixed dataset the prediction is a Borel function of the features."""

    is_joint = False

    def notation(self, pen: Pen) -> str:
        return self._written(pen) + pen.words(" is measurable for each fixed dataset")


class MeasurableMap(Statement):
    """That a real number, a matrix or an event is defined and Borel wherever a guard holds.

    The args are (expression, variables, whether the data vary too, guard, draws). The draws are pairs
    (scope, sample) for the statistics that the expression stands in, and serve only to write it.
    """

    @classmethod
    def of(cls, expr: Basic, variables: Tuple, with_data: bool) -> Self:
        return cls.make(expr, variables, S(with_data), S.true, Tuple())

    @property
    def expr(self) -> Basic:
        return self.args[0]

    @property
    def variables(self) -> Tuple:
        return self.args[1]

    @property
    def with_data(self) -> bool:
        return self.args[2] is S.true

    @property
    def guard(self) -> Basic:
        return self.args[3]

    @property
    def draws(self) -> Tuple:
        return self.args[4]

    def varies(self, part: Basic) -> bool:
        return self.has_variables(part) or (self.with_data and has_data(part))

    def has_variables(self, part: Basic) -> bool:
        return not part.free_symbols.isdisjoint(self.variables)

    def notation(self, pen: Pen) -> str:
        with ExitStack() as stack:
            for index, (scope, sample) in zip("ijklmn", self.draws, strict=False):
                stack.enter_context(pen.drawing(scope.p, (sample, "1" if sample.n == 1 else index)))
            written = pen.curly(pen(self.expr)) if is_event(self.expr) else pen(self.expr)
            where = "" if self.guard is S.true else pen.words(" on ") + pen.curly(pen(self.guard))
        used = [] if self.with_data else [v for v in self.variables if v in self.expr.free_symbols]
        varying = pen.round(pen.list(used)) if len(used) > 1 else pen.list(used)
        return written + pen.words(" is measurable in " if used else " is measurable") + varying + where


def subject(claim: Basic) -> Basic:
    """A claim about a rule is a claim about its prediction."""
    return claim.evaluation if isinstance(claim, OfRule) else claim


def free_slots(expr: Basic) -> list[Slot]:
    """The current draws of the statistics around the expression that it mentions."""
    return [symbol for symbol in expr.free_symbols if isinstance(symbol, Slot)]


def has_data(expr: Basic) -> bool:
    return bool(sources(expr) or free_slots(expr))
