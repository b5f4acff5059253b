"""Averages over one variable with a density or masses: by its law's formulas, or else by calculus."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import factorial
from typing import TYPE_CHECKING

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Dummy,
    Expr,
    Integral,
    Mul,
    Not,
    Or,
    Pow,
    S,
    Sum,
    Symbol,
    Tuple,
    exp,
    log,
    sift,
    sqrt,
)
from sympy.core.relational import Relational

from exactlearn import calculus
from exactlearn.errors import NoClosedForm
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.normal_form import agree
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.limits.budget import raised, roughly, share
from exactlearn.limits.clock import processor_time
from exactlearn.model.branching import Cases, Indicator, Maximum, Minimum
from exactlearn.model.context import Context
from exactlearn.model.laws.formulas import ByFormula, line
from exactlearn.model.laws.written import Written
from exactlearn.model.queries import Binder, Expectation, Probability
from exactlearn.model.scope import sources, substitute
from exactlearn.model.statistics import OfSample
from exactlearn.model.structure import all_listable
from exactlearn.model.supports import surely
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.model.working import Working

from .iterated import DeltaWindow, Elimination, Iterated, carried, factors_of, last_sources, may_iterate
from .parameters import Parameters, collected, first_unused, resolved, symbol_for, unused_letter

if TYPE_CHECKING:
    from ..search import Search

_MOST_CASES = 200
_SECONDS_FOR_ORDERS = 4  # after which no further order of integration is begun
_ORDERS_TRIED_UP_TO = 3  # with so few variables, another order of integration is tried if one fails


def _splits(question: Binder) -> Iterator[tuple[RandomVariable, Expr, Expr]]:
    """Each variable that can go next, with the factors free of it and those that hold it. Simplest first."""
    if all_listable(question.bound):
        return
    factors, found = factors_of(question), []
    for seal in reversed(last_sources(question)):
        if isinstance(seal, Seal) and isinstance(seal.law, ByFormula) and seal.law.size is None:
            random, fixed = sift(factors, lambda factor, seal=seal: seal in sources(factor), binary=True)
            if not any(part.has(DeltaWindow) or seal in sources(*part.atoms(OfSample)) for part in random):
                found.append((seal.variables[0], Mul(*fixed), Mul(*random)))
    yield from sorted(found, key=lambda split: split[2].count(split[0]))


class Collect(Rule):
    """E[c] = c, once no variable is left to average over."""

    applies_to = Iterated
    reason = "simplifying"
    tidies = True

    @classmethod
    def rewrite(cls, expr: Iterated, work: Workspace) -> Basic | None:
        return collected(expr.body, work.context) if expr.is_finished else None

    def check(self, step: Step, context: Context) -> bool:
        if not (isinstance(step.left, Iterated) and step.left.is_finished):
            return False
        found = collected(step.left.body, context)
        return bool(found == step.right) or agree(found, collected(step.right, context), context)


class GeneratingFunction(Elimination):
    """E[exp(tX)] = M(t)"""

    applies_to = Expectation
    reason = "the generating function of its law"

    @classmethod
    def eliminated(cls, expr: Binder, context: Context) -> Basic | None:
        for variable, fixed, random in _splits(expr):
            powers = [factor.as_base_exp() for factor in Mul.make_args(random)]
            if any(base.has(variable) or not surely(base > 0, context) for base, _ in powers):
                continue
            found = line(Add(*(exponent * log(base) for base, exponent in powers)), variable)
            value = variable.source.law.mgf_at(found[0]) if found and found[0] != 0 else None
            if found and value is not None and not value.has(Integral, Sum):
                return carried(expr, fixed * exp(found[1]) * resolved(value, context))
        return None


def interval(event: Basic, x: Expr, context: Context) -> tuple[list[Expr], list[Expr]] | None:
    """Lower and upper bounds on x that together say what the event does, but for their ends."""
    if isinstance(event, And):
        parts = [interval(part, x, context) for part in event.args]
        found = list(filter(None, parts))
        lows, highs = ([end for part in found for end in part[side]] for side in (0, 1))
        return (lows, highs) if len(found) == len(parts) else None
    if not isinstance(event, Relational) or event.rel_op in ("==", "!="):
        return None
    fixed, moving = (event.lts - event.gts).as_independent(x, as_Add=True)
    scale, core = moving.as_independent(x, as_Add=False)
    if straight := line(core, x):
        scale, fixed, core = scale * straight[0], fixed + scale * straight[1], x
    side = 1 if surely(scale > 0, context) else -1 if surely(scale < 0, context) else 0
    level = -fixed / scale if side else S.NaN
    if core == x and side:
        return ([], [level]) if side > 0 else ([level], [])
    if side > 0 and (isinstance(core, Abs) or (core.is_Pow and core.exp == 2)):
        radius = level if isinstance(core, Abs) else sqrt(resolved(Maximum(level, S.Zero), context))
        return interval(And(core.args[0] < radius, core.args[0] > -radius), x, context)
    return None


class ByCdf(Elimination):
    """P(a < X < b) = F(b) - F(a), for a continuous X."""

    reason = "the distribution function of its law"

    @classmethod
    def eliminated(cls, expr: Binder, context: Context) -> Basic | None:
        for variable, fixed, random in _splits(expr):
            law, factors = variable.source.law, Mul.make_args(random)
            if (
                not law.is_continuous
                or isinstance(law, Written)
                or not all(isinstance(f, Indicator) for f in factors)
            ):
                continue
            x = Dummy("x", real=True)
            event = substitute(And(*(factor.args[0] for factor in factors)), {variable: x})
            complement = And(*map(Not, event.args)) if isinstance(event, Or) else Not(event)
            for side, asked in ((1, event), (-1, complement)):
                if bounds := interval(asked, x, context):
                    low, high = Maximum(S.NegativeInfinity, *bounds[0]), Minimum(S.Infinity, *bounds[1])
                    chance = law.cdf_at(high) - law.cdf_at(low)
                    if all(bounds):
                        chance = Cases([(chance, low < high), (S.Zero, S.true)])
                    return carried(expr, fixed * resolved(chance if side > 0 else 1 - chance, context))
        return None


def _split(function: Expr, context: Context) -> Expr:
    """The logarithm or the power of a product of positive numbers, taken factor by factor."""
    powers = [factor.as_base_exp() for factor in Mul.make_args(function.args[0])]
    if not all(base.is_positive or context.truth(base > 0) for base, _ in powers):
        return function
    if function.is_Pow:
        return Mul(*(base ** (power * function.exp) for base, power in powers))
    return Add(*(power * log(base) for base, power in powers))


@dataclass(frozen=True)
class _Problem:
    """One variable's sum or integral, in plain symbols."""

    operation: Expr
    fixed: Expr
    parameters: Parameters

    @classmethod
    def of(cls, variable: RandomVariable, fixed: Expr, random: Expr, context: Context) -> _Problem:
        law = variable.source.law
        taken = {str(symbol) for symbol in Tuple(random, law).free_symbols}
        x = symbol_for(variable, -1, first_unused(taken, variable.name.lower(), *"txuvwyz", "xi"))
        function = substitute(random, {variable: x}) * law.weight(x)
        known = [factor.args[0] for factor in Mul.make_args(fixed) if isinstance(factor, Indicator)]
        known += [] if isinstance(law, Written) else [condition for condition, _ in law.requirements()]
        whole = Tuple(function, *law.extent)
        relevant = [c for c in known if c is not S.true and not c.free_symbols.isdisjoint(whole.free_symbols)]
        parameters = Parameters(whole, context, relevant)
        function, low, high = parameters.hide(whole)
        products = (
            part
            for part in function.atoms(log, Pow)
            if part.args[0].has(x) and (part.args[0].is_Mul or part.args[0].is_Pow)
        )
        function = substitute(function, {part: _split(part, parameters.context) for part in products})
        return cls((Sum if law.is_whole else Integral)(function, (x, low, high)), fixed, parameters)

    def body(self, value: Expr) -> Expr:
        return self.fixed * self.parameters.reveal(value)


def _leaves(expr: Basic) -> Iterator[Basic]:
    if isinstance(expr, (RandomVariable, OfSample)):
        yield expr
    else:
        for arg in expr.args:
            yield from _leaves(arg)


def _check_cases(variable: RandomVariable, integrand: Expr) -> None:
    """Each order of the points at which it jumps is a case, and so is each side of another comparison."""
    compared = {frozenset(_leaves(claim)) for claim in integrand.atoms(Relational)}
    jumps = {parts for parts in compared if variable in parts and len(parts) == 2}
    others = {parts for parts in compared if parts and variable not in parts}
    if len(jumps) > 2 and (cases := factorial(len(jumps)) << len(others)) > raised(_MOST_CASES):
        raise NoClosedForm(
            f"the average over {variable} depends on how it compares with {len(jumps)} other random "
            f"quantities, in about {roughly(cases)} cases: use fewer variables, or a law with finitely "
            "many values"
        )


@dataclass(frozen=True)
class IntegrateOut(Rule):
    """E[g(X, Z)] = E[the sum or integral of g(x, Z) f(x | Z)]. Its check is numerical."""

    applies_to = (Expectation, Probability)

    variable: RandomVariable
    result: calculus.Result
    problem: _Problem

    @classmethod
    def attempt(cls, expr: Binder, search: Search) -> Step | None:
        splits = list(_splits(expr))
        if not splits or not may_iterate(expr, search.context):
            return None
        if len(expr.bound) == 1 or len(expr.bound) > _ORDERS_TRIED_UP_TO:
            return cls._step(expr, splits[0], search)
        refusals = []
        deadline = processor_time() + _SECONDS_FOR_ORDERS * share()
        for seconds in dict.fromkeys([0, calculus.seconds_allowed()]):  # SymPy is asked only at the end
            for split in splits[:1] if seconds else splits:
                try:
                    with calculus.time_limit(seconds):
                        step = cls._step(expr, split, search)
                        search.derive(step.right)
                    return step
                except NoClosedForm as refusal:
                    if processor_time() > deadline:
                        raise
                    refusals.append(refusal)
        if any(isinstance(seal, Seal) and seal.law.size for seal in expr.bound):
            return None  # with numbers for a finite variable, it may have a closed form
        raise refusals[-1]

    @classmethod
    def _step(cls, expr: Binder, split: tuple[RandomVariable, Expr, Expr], search: Search) -> Step:
        _check_cases(split[0], split[2])
        problem = _Problem.of(*split, search.context)
        result = search.calculate(problem.operation, problem.parameters.context, absolutely=True)
        return Step(expr, "=", carried(expr, problem.body(result.value)), cls(split[0], result, problem))

    def explain(self, step: Step) -> str:
        way = (
            "integrating against the density"
            if self.variable.source.law.is_continuous
            else "summing against the masses"
        )
        return f"{way}: {self.result.reason}" if self.result.reason else way

    def working(self, step: Step) -> Working:
        operation, reveal = self.problem.operation, self.problem.parameters.reveal
        x, low, high = operation.limits[0]
        letter = Symbol(unused_letter(step.left, x.name))
        written = operation.func(
            substitute(reveal(operation.function), {x: letter}), (letter, reveal(low), reveal(high))
        )
        whole = self.problem.fixed * written
        return Working(
            lines=(
                step.left.ask(Expectation, whole) if step.left.given or len(step.left.bound) > 1 else whole,
            )
        )

    def check(self, step: Step, context: Context) -> bool:
        if not isinstance(step.left, self.applies_to) or not may_iterate(step.left, context):
            return False
        split = next((split for split in _splits(step.left) if split[0] == self.variable), None)
        if split is None:
            return False
        problem = _Problem.of(*split, context)
        return bool(carried(step.left, problem.body(self.result.value)) == step.right) and calculus.confirmed(
            problem.operation, self.result.value, problem.parameters.context, absolutely=True
        )
