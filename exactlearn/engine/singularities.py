"""The parameters at which a formula has no value, and the few points that they may come to."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import sympy
from sympy import And, Basic, Eq, Expr, Ge, Gt, Indexed, Mul, Ne, Not, Or, S, Symbol

from exactlearn import decide
from exactlearn.decide.unknowns import facts, sign_limits, unknowns
from exactlearn.errors import InvalidModel, Undefined
from exactlearn.model.branching import Cases, Indicator, Surprisal
from exactlearn.model.cancellation import without_cancelling
from exactlearn.model.context import Context
from exactlearn.model.node import Noun
from exactlearn.model.scope import Source, indices_of, substitute
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.signs import solved

_MOST_POINTS = 4  # with more, a condition is taken to fail on a whole region
_WITH_POLES = (sympy.gamma, sympy.loggamma, sympy.lowergamma, sympy.beta)  # at 0, in the first argument

Guards = tuple[tuple[Basic, bool], ...]  # the events that lead to a branch, with their truth there


@dataclass(frozen=True)
class Case:
    """A value for each of some parameters, perhaps in terms of the others."""

    values: tuple[tuple[Symbol, Expr], ...]

    @property
    def event(self) -> Basic:
        return And(*(Eq(symbol, value, evaluate=False) for symbol, value in self.values))

    def at(self, expr: Basic) -> Basic:
        return without_cancelling(expr, dict(self.values))

    def defined_at(self, expr: Basic) -> Basic | None:
        """None if it has no meaning here."""
        try:
            return self.at(expr)
        except (InvalidModel, Undefined):
            return None

    def context(self, conditions: Iterable[Basic]) -> Context:
        """What the conditions, and the signs that the parameters declare, say here of the others."""
        signs = (
            (Gt if is_strict else Ge)(side * value, 0)
            for symbol, value in self.values
            for side, is_strict in sign_limits(facts(symbol))
        )
        there = (self.defined_at(condition) for condition in conditions)
        return Context([*(condition for condition in there if condition is not None), *signs])


def parameters_of(query: Basic) -> set[Basic]:
    return {symbol for symbol in query.free_symbols if isinstance(symbol, (Symbol, Indexed))}


def _factors(expr: Expr, surely: bool = False) -> list[Expr]:
    """Those of its factors that may, or surely do, make it vanish where they do."""
    powers = (factor.as_base_exp() for factor in Mul.make_args(normal_form(expr)))
    return [
        b
        for b, power in powers
        if b.free_symbols and (power.is_positive if surely else not power.is_negative)
    ]


class Singularities:
    """Collects the conditions under which formulas have values, but for those that are known to hold."""

    def __init__(
        self, parameters: Collection[Basic], context: Context, values: Mapping[Basic, Basic]
    ) -> None:
        self.parameters, self.context, self.values = set(parameters), context, values
        strict = (c for c in context.conditions if getattr(c, "rel_op", "") in ("<", ">", "!="))
        gaps = (c.lhs - c.rhs for c in strict if not c.has(S.Infinity, S.NegativeInfinity))
        self.granted: dict[Basic, bool] = {
            Ne(factor, 0, evaluate=False): True for gap in gaps for factor in _factors(gap, surely=True)
        }

    def needs(self, exprs: Iterable[Basic], of: Literal["query", "value", "step"] = "value") -> list[Basic]:
        """In a query, log(0) is -oo. In a step, any infinity counts, since a later step may lose it."""
        found: dict[Basic, None] = {}
        seen: set[tuple[Basic, Guards]] = set()
        pending: list[tuple[Basic, Guards]] = [(expr, ()) for expr in exprs]
        while pending:
            expr, guards = item = pending.pop()
            if not expr.args or item in seen or isinstance(expr, Source) or indices_of(expr):
                continue
            seen.add(item)
            for need in self._own(expr, of):
                if not self._holds(need):
                    escapes = (Not(event) if is_so else event for event, is_so in guards)
                    found[Or(*escapes, need)] = None
            pending.extend(self._parts(expr, guards) if of != "query" or not isinstance(expr, Noun) else ())
        return [need for need in found if not self._holds(need)]

    def _holds(self, need: Basic) -> bool:
        if need not in self.granted:
            self.granted[need] = self.context.grants(need)
        return self.granted[need]

    def _is_parametric(self, expr: Basic) -> bool:
        return bool(expr.free_symbols) and expr.free_symbols <= self.parameters and not expr.has(Noun)

    def _held(self, event: Basic) -> Guards:
        return tuple((part, True) for part in And.make_args(event) if self._is_parametric(part))

    def _parts(self, expr: Basic, guards: Guards) -> Iterator[tuple[Basic, Guards]]:
        if isinstance(expr, Cases):
            for event, option in zip(*expr.args, strict=True):
                yield event, guards
                yield option, (*guards, *self._held(event))
                guards += ((event, False),) if self._is_parametric(event) else ()
            return
        if isinstance(expr, (And, Or)):  # one clause may settle it, as in t >= 0 and sqrt(t) < 1
            settling = [arg for arg in expr.args if self._is_parametric(arg) and not self.needs([arg])]
            inside = (*guards, *((arg, isinstance(expr, And)) for arg in settling))
            yield from ((arg, guards if arg in settling else inside) for arg in expr.args)
            return
        events = [arg.args[0] for arg in expr.args if isinstance(arg, Indicator)] if expr.is_Mul else []
        inside = (*guards, *(guard for event in events for guard in self._held(event)))
        yield from ((arg, guards if isinstance(arg, Indicator) else inside) for arg in expr.args)

    def _own(self, expr: Basic, of: str) -> Iterator[Basic]:
        """What the outermost operation needs of its argument."""
        if isinstance(expr, Cases) and expr.events()[-1] is not S.true and self._is_parametric(expr.args[0]):
            yield Or(*expr.events())
        if of == "step" and isinstance(expr, (sympy.erfinv, sympy.atanh)) and self._is_parametric(expr):
            yield from (Ne(expr.args[0], end) for end in (-1, 1))
        if expr.is_Pow:
            if (expr.exp.is_integer and expr.exp.is_nonnegative) or expr.is_Matrix:
                return
        elif not isinstance(expr, (sympy.log, Surprisal, sympy.Mod, sympy.factorial, *_WITH_POLES)):
            return
        argument = expr.args[isinstance(expr, sympy.Mod)]
        argument = substitute(argument, self.values) if argument.has(Noun) else argument
        if expr.is_Pow and argument is S.Zero and self._is_parametric(expr.exp):
            yield expr.exp >= 0
        is_plain = argument.is_positive and not isinstance(expr, Surprisal)
        if is_plain or not self._is_parametric(argument) or argument.has(S.Infinity):
            return
        if isinstance(expr, (sympy.Mod, sympy.factorial, *_WITH_POLES)):
            yield Ne(argument + int(isinstance(expr, sympy.factorial)), 0)
            return
        if not expr.is_Pow or (expr.exp.is_Rational and not expr.exp.is_Integer):
            yield Ge(argument, 0, evaluate=False)
        if isinstance(expr, Surprisal):
            yield argument <= 1
        exponent = expr.exp if expr.is_Pow else S.Zero if of == "query" else S.NegativeOne
        for factor in () if exponent.is_nonnegative else _factors(argument):
            need = Ne(factor, 0, evaluate=False)
            may_spare = not self._holds(need) and self._is_parametric(exponent)
            yield Or(need, exponent >= 0) if may_spare else need


def edges(conditions: Iterable[Basic], parameters: Iterable[Basic]) -> list[Case]:
    """The cases in which a condition such as p <= 1 only just holds, or a parameter is 0."""
    closed = (condition for condition in conditions if getattr(condition, "rel_op", "") in ("<=", ">="))
    points = [solved(Eq(*condition.args, evaluate=False)) for condition in closed]
    points += [{symbol: S.Zero} for symbol in sorted(parameters, key=str) if symbol.is_zero is None]
    return list(dict.fromkeys(Case(tuple(point.items())) for point in points if point))[:_MOST_POINTS]


def cases_without(need: Basic, conditions: Iterable[Basic]) -> list[Case]:
    """The cases in which the conditions hold and the need does not; none, if they are more than a few."""
    failing = Context([*conditions, Not(need)])
    cases: list[Case] = []
    while (sample := decide.find_point(failing.conditions)) is not None:
        if len(cases) == _MOST_POINTS or not sample.keys() >= set(unknowns([need])):
            return []
        cases.append(_widest(need, sample, failing))
        failing.require(Not(cases[-1].event))
    return cases


def _widest(need: Basic, sample: Mapping[Expr, Expr], failing: Context) -> Case:
    """A case that holds the sample point, and fixes as few parameters as it can."""
    symbols = sorted(unknowns([need]), key=str)
    clauses = [clause for clause in Or.make_args(need) if isinstance(clause, Ne)]
    lines = (solved(Eq(*clause.args, evaluate=False)) for clause in clauses)
    single = (*(tuple(line.items()) for line in lines if line), *(((s, sample[s]),) for s in symbols))
    for case in map(Case, single):
        there = [case.defined_at(clause) for clause in clauses or [need]]
        is_failing = any(c is S.false or (c is not None and failing.truth(case.event)) for c in there)
        if is_failing and substitute(case.event, sample) is S.true:
            return case
    return Case(tuple((symbol, sample[symbol]) for symbol in symbols))
