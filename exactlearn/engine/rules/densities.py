"""Conditioning on the value of a variable that need not be finite, as a quotient of masses or densities."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import And, Basic, Dummy, Eq, Expr, Mul, Ne, Or, Pow, S, Tuple, binomial, factorial, gamma

from exactlearn.calculus import time_limit
from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.normal_form import tidy
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.context import Context
from exactlearn.model.laws.compound import Compound
from exactlearn.model.laws.formulas import ByFormula
from exactlearn.model.laws.written import Written
from exactlearn.model.queries import Binder, Expectation, Known, Law, Probability
from exactlearn.model.scope import Source, depth_of, lineage, move, sources, substitute
from exactlearn.model.structure import all_listable, integrand
from exactlearn.model.supports import is_whole
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.model.working import Working
from exactlearn.numbers.polynomials import coefficients

from ..integrability import Integrability
from ..piecewise import Row, described, rows_of, table_of
from .conditioning import event_of, knowns
from .delta_elimination import WIDTH
from .iterated import DeltaWindow, Iterated
from .parameters import Parameters


def by_width(value: Expr) -> dict[int, Expr]:
    """The parts of a value that are masses (0), densities (1), joint densities (2), and so on."""
    if not value.has(WIDTH):
        return {0: value} if value != 0 else {}
    if value.has(S.Infinity, S.NegativeInfinity) or (terms := coefficients(value, [WIDTH])) is None:
        raise NoClosedForm("a density on the way is infinite: condition on a value beside this one")
    return {power: coefficient for (power,), coefficient in terms.items()}


def stand_in(expr: Expr, name: str, index: int) -> Dummy:
    """A symbol for a value of the expression. A fixed index makes it the same when the step is checked."""
    kind = {"integer" if is_whole(expr) else "real": True}
    return Dummy(name, dummy_index=4 * 10**6 + index + 100 * depth_of(expr), **kind)


@dataclass(frozen=True)
class Evidence:
    """A question's conditions as one factor of the integrand."""

    question: Binder
    weight: Expr
    values: dict[Basic, Basic]  # what the symbols in the weight stand for
    has_windows: bool
    is_random: bool  # whether what is given is itself random, so that it need hold only almost surely

    @classmethod
    def of(cls, question: Binder) -> Evidence:
        factors, values = [], {}
        for item in And.make_args(event_of(question)):
            sides = (
                sorted(item.args, key=lambda side: not question.random_in(side))
                if isinstance(item, Eq)
                else []
            )
            is_value = sides and question.random_in(sides[0]) and not question.random_in(sides[1])
            factors.append(
                DeltaWindow.assemble(sides[0] - sides[1])
                if is_value and not is_whole(sides[0])
                else Indicator.assemble(item)
            )
        for index, known in enumerate(knowns(question)):
            if isinstance(known.bound, Source):
                raise NoClosedForm(
                    f"no rule conditions on the whole sample in {question}: condition on its statistics"
                )
            value = known.value
            if sources(value) and not isinstance(value, RandomVariable):
                value = stand_in(known.bound if known.is_twin else value, "uvw"[index % 3], index)
                values[value] = known.value
            factors.append(DeltaWindow.assemble(known.bound - value))
        has_windows = any(isinstance(factor, DeltaWindow) for factor in factors)
        return cls(
            question, Mul(*factors), values, has_windows, bool(sources(*(k.value for k in knowns(question))))
        )

    def joint(self, body: Expr, kind: type[Binder] = Iterated) -> Basic:
        """E[body; the conditions]"""
        return self.question.ask(kind, body * self.weight, [])

    def restored(self, value: Basic) -> Basic:
        events: dict[Basic, Basic] = {}
        for symbol, given in self.values.items():
            if isinstance(given, Indicator):
                events |= {Eq(symbol, 1): given.args[0], Eq(symbol, 0): ~given.args[0]}
        return substitute(value, events | self.values)

    def impossible(self) -> Undefined:
        return Undefined(
            f"{self.question} does not exist, because its condition has neither mass nor density: "
            "condition on a value that can occur, written as Eq(expression, value)"
        )


def quotient(top: Expr, bottom: Expr, evidence: Evidence, context: Context) -> tuple[Expr, Basic]:
    """The quotient of the leading parts, and the condition on the parameters under which it exists."""
    fixed = Parameters(Tuple(top, bottom), context)
    with_atoms = Tuple(*Tuple(top, bottom).atoms(Eq, Ne)).free_symbols
    loose = frozenset(symbol for symbol in evidence.values if not (symbol.is_integer or symbol in with_atoms))
    rows: list[tuple[Row, Expr]] = []
    possible, infinite = [], False
    for row in rows_of(fixed.hide(Tuple(top, bottom)), fixed.context, fixed.continuous | loose):
        inside = Context([*fixed.context.conditions, *row.path])
        if row.values[1].has(S.Infinity):
            infinite = True  # no version of the density is continuous there
        elif found := _leading_quotient(row.values[0], row.values[1], inside):
            rows.append((row, found[0]))
            possible.append(And(described(row.path, fixed.context), found[1]))
    if infinite and not rows:
        raise NoClosedForm(
            f"the density of what is given in {evidence.question} is infinite: condition beside it"
        )
    if not rows:
        raise evidence.impossible()
    value = evidence.restored(fixed.reveal(table_of(rows, fixed.context)))
    condition = Or(*possible)
    is_needed = not (evidence.is_random or fixed.symbols) and context.truth(condition) is not True
    return value, condition if is_needed else S.true


def _leading_quotient(top: Expr, bottom: Expr, context: Context) -> tuple[Expr, Basic] | None:
    if top.has(S.Infinity, S.NegativeInfinity) and len(by_width(bottom)) == 1:
        return tidy(substitute(top, {WIDTH: S.One}), context), S.true
    tops, cases = by_width(top), []
    for power, mass in sorted(by_width(bottom).items()):
        positive = is_positive(mass, context)
        if positive is not S.false:
            cases.append((tidy(tops.get(power, S.Zero) / mass, context), positive))
        if positive is S.true:
            break
    if not cases:
        return None
    return Cases([*cases[:-1], (cases[-1][0], S.true)]), Or(*(event for _, event in cases))


def is_positive(mass: Expr, context: Context) -> Basic:
    """The condition for a mass or a density, which is never negative, not to be zero."""
    doubtful = []
    for factor in Mul.make_args(mass):
        base, power = factor.as_base_exp()
        if isinstance(base, (gamma, factorial, binomial)) or base is S.Exp1 or power.is_negative:
            continue
        if (nonzero := context.truth(Ne(base, 0))) is False and power.is_positive:
            return S.false
        doubtful += [] if nonzero else [Ne(base, 0) if power.is_positive else Ne(factor, 0)]
    return And(*doubtful)


def has_infinite_conditions(question: Binder) -> bool:
    return bool(question.given) and not all_listable(question.random_in(*question.given))


class ByDensity(Rule):
    """E[h | g = v] = E[h; g near v] / P(g near v), as the window closes."""

    applies_to = (Expectation, Probability)
    reason = "conditioning on a window, as it closes"
    tidies = True

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if not has_infinite_conditions(expr) or not (evidence := Evidence.of(expr)).has_windows:
            return None
        bottom = work.ask(evidence.joint(S.One))
        _, condition = quotient(bottom, bottom, evidence, work.context)
        work.context.require(condition)  # at once, since the numerator may need it
        work.required += [] if condition is S.true else And.make_args(condition)
        top = work.ask(
            evidence.joint(integrand(expr), Expectation if type(expr) is Expectation else Iterated)
        )
        return quotient(top, bottom, evidence, work.context)[0]

    def working(self, step: Step) -> Working:
        bottom, top = step.premises[0], step.premises[-1]
        return Working(lines=(Mul(top.query, Pow(bottom.query, -1, evaluate=False), evaluate=False),))


class ByPosterior(Rule):
    """E[h(T) | data] is the mean of h under the posterior of T, where that is a named law."""

    applies_to = (Expectation, Probability)
    needs_named_law = True

    def explain(self, step: Step) -> str:
        return "a variable with a prime has the posterior law"

    @staticmethod
    def _target(expr: Binder) -> Seal | None:
        present = [source for source in sources(expr.body) if expr.binds(source)]
        if len(present) != 1 or not isinstance(seal := present[0], Seal) or not has_infinite_conditions(expr):
            return None
        is_named = isinstance(seal.law, ByFormula) and seal.law.size is None
        return (
            seal
            if is_named and seal not in sources(*expr.given) and seal in expr.random_in(*expr.given)
            else None
        )

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if (seal := cls._target(expr)) is None:
            return None
        try:
            with time_limit(0):
                law = work.ask(expr.ask(Law, seal.variables[0]))
        except NoClosedForm:
            return None
        if cls.needs_named_law and (not isinstance(law, ByFormula) or isinstance(law, Written)):
            return None
        redrawn = Seal((f"{seal.names[0]}'",), law, seal.scope, seal.origin).variables[0]
        return expr.ask(type(expr), substitute(expr.body, {seal.variables[0]: redrawn}), [])


class ByMarginal(ByPosterior):
    """E[h(X)] is the mean of h under the marginal law of X, where a random count is among its parameters."""

    needs_named_law = False

    def explain(self, step: Step) -> str:
        return "a variable with a prime has the marginal law"

    @staticmethod
    def _target(expr: Binder) -> Seal | None:
        present = [source for source in sources(expr.body) if expr.binds(source)]
        if (
            len(present) != 1
            or not isinstance(seal := present[0], Seal)
            or expr.given
            or expr.has(DeltaWindow)
        ):
            return None
        parents = [parent for parent in seal.parents if expr.binds(parent) and isinstance(parent, Seal)]
        has_counts = any(parent.law.is_whole and parent.law.size is None for parent in parents)
        return seal if has_counts and (seal.law.is_continuous or isinstance(seal.law, Compound)) else None


class TotalExpectation(Rule):
    """E[E[X | G]] = E[X], for an integrable X."""

    applies_to = Expectation
    reason = "the law of total expectation"

    @classmethod
    def rewrite(cls, expr: Expectation, work: Workspace) -> Basic | None:
        inner = expr.body
        if (
            expr.given
            or not isinstance(inner, (Expectation, Probability))
            or not has_infinite_conditions(inner)
        ):
            return None
        known = (move(item, inner.bound, expr.scope) for item in inner.given)
        if not all(isinstance(item, Known) and item.bound == item.value for item in known):
            return None
        if not all(map(inner.binds, lineage(inner.body))) or not Integrability(work.context).holds(
            integrand(inner)
        ):
            return None
        return expr.ask(type(inner), move(inner.body, inner.bound, expr.scope))
