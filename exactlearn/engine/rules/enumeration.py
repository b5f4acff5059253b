"""Questions about finite laws, answered from a joint table and rechecked by plain enumeration."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from typing import TYPE_CHECKING

from sympy import Abs, Add, And, Basic, Eq, Expr, Mul, Pow, S, Symbol, Tuple, sift

from exactlearn.errors import NoClosedForm, TooLarge, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.normal_form import agree, tidy
from exactlearn.kernel.rule import Rule
from exactlearn.limits.budget import budget
from exactlearn.model.branching import Cases, Indicator, Minimum
from exactlearn.model.context import Context
from exactlearn.model.laws.finite import Finite
from exactlearn.model.queries import Binder, Expectation, Law, Probability
from exactlearn.model.samples import Sample
from exactlearn.model.scope import TEMPLATE, Source, substitute
from exactlearn.model.statistics import OfSample, Total
from exactlearn.model.structure import all_listable, integrand
from exactlearn.model.variables import RandomVariable
from exactlearn.model.working import Aside, Filled, Outcomes, WeightedSum, Working
from exactlearn.numbers.polynomials import is_zero, normal_form

from .. import reference
from ..finite.extremes import mean_of_extreme
from ..finite.program import occurrences
from ..finite.table import Table, weighted_sum
from ..finite.tabulate import mean_or_table, tabulate
from ..piecewise import rows_of
from .conditioning import event_of, impossible, is_possible, knowns, require_possible
from .iterated import DeltaWindow

if TYPE_CHECKING:
    from ..search import Search

_ROWS = 12  # the longest table that is shown
_JOINT_ROWS = 8  # and the longest with several variables
_OUTCOMES_TRIED = 100_000
_POLYNOMIALS = 2
_SHOWN_OUTCOMES = 500  # with more, a derivation gives no table of the values
_SHARE_FOR_SHOW = 0.03  # of the budget, for a table that only a derivation needs
_PLAIN_SLOPE = 100  # the greatest denominator

Rows = Iterable[tuple[tuple[Basic, ...], Expr]]


def _size(source: Source) -> int:
    """A bound on the number of outcomes that matter, for deciding what is worth showing."""
    if not isinstance(source, Sample):
        return source.law.size or _ROWS
    atoms = prod(map(_size, source.seals))
    return (source.n.p + 1) ** min(atoms - 1, 20)


def is_small(question: Binder, outcomes: int = 2_000) -> bool:
    return all_listable(question.bound) and prod(map(_size, question.bound)) <= outcomes


def _outcomes(exprs: Sequence[Basic], question: Binder, limit: int) -> Outcomes | None:
    table = tabulate(exprs, frozenset([question.scope]))
    if len(table) > _ROWS * limit:
        return None
    atoms = table.atoms(range(len(exprs)))
    return Outcomes(tuple(exprs), *zip(*atoms, strict=True)) if len(atoms) <= limit else None


def _generating_polynomials(question: Binder, leaves: Sequence[Basic]) -> Iterator[Aside]:
    z = Symbol("z")
    for leaf in leaves if len(leaves) <= _POLYNOMIALS else ():
        if isinstance(leaf, Total) and question.random_in(leaf) == {leaf.sample}:
            templates = {template.name: template for template in leaf.sample.templates}
            if question.random_in(*leaf.bodies) or prod(map(_size, leaf.sample.seals)) > _ROWS:
                continue
            atoms = tabulate(leaf.at(templates).args, frozenset([TEMPLATE])).atoms([0])
            base = Add(*(Mul(mass, z**value) for (value,), mass in atoms))
            total = Total.make(*leaf.args)
            yield Aside(
                "The law of the sum is read off its generating polynomial",
                question.ask(Expectation, Pow(z, total, evaluate=False)),
                Pow(base, leaf.sample.n, evaluate=False),
            )


def _leaves(question: Binder, expr: Basic) -> list[Basic]:
    random = {
        s for s in expr.free_symbols if isinstance(s, (RandomVariable, OfSample)) and question.random_in(s)
    }
    return sorted(set(occurrences(expr, random)), key=lambda leaf: (len(str(leaf)), str(leaf)))


def leaf_outcomes(question: Binder, expr: Basic) -> Outcomes | None:
    """The joint table of the variables and statistics in the expression, if it is short."""
    leaves = _leaves(question, expr)
    if not leaves or not is_small(question, _OUTCOMES_TRIED):
        return None
    try:
        return _outcomes(leaves, question, _ROWS if len(leaves) == 1 else _JOINT_ROWS)
    except Undefined:  # a statistic may not exist where the expression does not use it
        return None


def show_outcomes(question: Binder, values: int) -> Working:
    """By the outcomes of the variables if they are few, else by the values of the integrand."""
    body = integrand(question)
    leaves, table = _leaves(question, body), leaf_outcomes(question, body)
    if table is None and values <= _ROWS and not isinstance(question, Probability):
        leaves, table = [body], _outcomes([body], question, _ROWS)
    if table is None:
        return Working(before=tuple(_generating_polynomials(question, leaves)))
    terms: list[tuple[Basic, Basic | Filled | None]] = []
    for row, mass in zip(table.rows, table.masses, strict=True):
        values_here = dict(zip(leaves, row, strict=True))
        if leaves == [body]:
            terms.append((mass, row[0]))
        elif (decided := _guard(body, values_here)) is S.One:
            terms.append((mass, None))
        elif decided is not S.Zero:
            terms.append((mass, Filled(decided, values_here)))
    return Working(before=(table,), lines=(WeightedSum(tuple(terms)),) if terms else ())


def _guard(body: Basic, values: dict[Basic, Basic]) -> Basic:
    """The integrand with its indicator factors worked out at one outcome."""
    guards, rest = sift(Mul.make_args(body), lambda factor: isinstance(factor, Indicator), binary=True)
    held = substitute(Mul(*guards), values)
    return held if held is S.Zero else held * Mul(*rest)


def _plain_rows(exprs: Sequence[Basic], question: Binder) -> Rows:
    return reference.joint_law(exprs, frozenset([question.scope])).items()


@dataclass(frozen=True)
class Enumeration(Rule):
    """E[g] = the sum of g times its probability."""

    applies_to = (Expectation, Probability)
    tidies = True

    values: int | None  # how many the integrand takes, if its law was tabulated
    checked_by = "enumeration"

    @classmethod
    def attempt(cls, expr: Binder, search: Search) -> Step | None:
        if not all_listable(expr.bound) or expr.has(DeltaWindow):
            return None
        if (
            not is_small(expr, _SHOWN_OUTCOMES)
            and (mean := mean_of_extreme(expr.body, expr.bound)) is not None
        ):
            return Step(expr, "=", mean, cls(_SHOWN_OUTCOMES))
        table = mean_or_table(integrand(expr), frozenset([expr.scope]))
        if not isinstance(table, Table):
            return Step(expr, "=", table, cls(None))
        return Step(expr, "=", tidy(table.expectation(0), search.context), cls(len(table)))

    def explain(self, step: Step) -> str:
        if isinstance(integrand(step.left), Indicator):
            return "adding the probabilities of the outcomes in the event"
        return "each value times its probability"

    def working(self, step: Step) -> Working:
        values = self.values or _SHOWN_OUTCOMES
        if self.values is None and isinstance(step.left, Expectation):
            with suppress(TooLarge), budget(_SHARE_FOR_SHOW):
                values = len(tabulate([step.left.body], frozenset([step.left.scope])))
        return show_outcomes(step.left, values)

    def check(self, step: Step, context: Context) -> bool:
        question = step.left
        if not isinstance(question, self.applies_to) or question.given:
            return False
        rows = _plain_rows([integrand(question)], question)
        mean = weighted_sum((value, mass) for (value,), mass in rows)
        if mean.has(S.Infinity, S.NegativeInfinity):  # where it is infinite can be said in many ways
            cases = rows_of(Tuple(tidy(mean, context), step.right), context)
            return all(
                agree(c.values[0], c.values[1], Context([*context.conditions, *c.path])) for c in cases
            )
        return agree(mean, step.right, context)


class ManyForms(Enumeration):
    """The same for the greatest of many sums of variables, which the other rules would search in vain."""

    applies_to = (Expectation,)  # type: ignore[assignment]

    @classmethod
    def attempt(cls, expr: Binder, search: Search) -> Step | None:
        if expr.given or not isinstance(expr.body, Minimum) or is_small(expr, _SHOWN_OUTCOMES):
            return None
        if all(len(arg.args) < 2 and not isinstance(arg, Abs) for arg in expr.body.args):
            return None
        with suppress(TooLarge):
            if (mean := mean_of_extreme(expr.body, expr.bound)) is not None:
                return Step(expr, "=", mean, cls(_SHOWN_OUTCOMES))
        return None


class ConditionalTable(Rule):
    """For each value of what is given, the masses that agree with it, scaled to total 1."""

    applies_to = Binder
    tidies = True
    checked_by = "enumeration"

    @classmethod
    def attempt(cls, expr: Binder, search: Search) -> Step | None:
        if (not expr.given and not isinstance(expr, Law)) or not all_listable(expr.bound):
            return None
        exprs = cls._columns(expr)
        table = tabulate(exprs, frozenset([expr.scope])).reweighted(0)
        rows = table.atoms(range(1, len(exprs))) if len(table) else []
        hypotheses: list[Basic] = []

        def require(mass: Expr) -> None:
            hypotheses.extend(require_possible(expr, mass, search.context))

        value = tidy(cls._answer(expr, rows, require), search.context)
        return Step(expr, "=", value, cls(), tuple(hypotheses))

    def explain(self, step: Step) -> str:
        if step.left.given:
            return "keeping the outcomes that meet the condition, and scaling their masses to total 1"
        return "adding the probabilities of the outcomes that give each value"

    def working(self, step: Step) -> Working:
        table = leaf_outcomes(step.left, Tuple(*self._columns(step.left)))
        return Working(before=(table,) if table else ())

    def check(self, step: Step, context: Context) -> bool:
        question = step.left
        if not isinstance(question, (Expectation, Probability, Law)):
            return False
        kept = defaultdict(list)
        for (indicator, *values), mass in _plain_rows(self._columns(question), question):
            if indicator != 0:
                kept[tuple(values)].append(indicator * mass)
        masses: list[Expr] = []
        value = self._answer(
            question, [(row, normal_form(Add(*m))) for row, m in kept.items()], masses.append
        )
        return all(is_possible(mass, context) for mass in masses) and agree(
            tidy(value, context), step.right, context
        )

    @staticmethod
    def _columns(question: Binder) -> list[Basic]:
        body = integrand(question)
        coordinates = body.args if isinstance(body, Tuple) else [body]
        return [Indicator(event_of(question)), *(known.bound for known in knowns(question)), *coordinates]

    @staticmethod
    def _answer(question: Binder, rows: Rows, require: Callable[[Expr], None]) -> Basic:
        given = [known.value for known in knowns(question)]
        by_given = defaultdict(list)
        for row, mass in rows:
            value = row[len(given) :]
            by_given[row[: len(given)]].append((value[0] if len(value) == 1 else Tuple(*value), mass))
        if not by_given:
            raise impossible(question)
        if not all(value.is_number for point in by_given for value in point):
            raise NoClosedForm(f"what is given in {question} takes symbolic values: give numbers for them")
        laws = {}
        for point, _ in Finite.of((Tuple(*point), S.One) for point in by_given).table():
            total = normal_form(Add(*(mass for _, mass in by_given[point.args])))
            if not given:
                require(total)
            laws[point.args] = [(value, normal_form(mass / total)) for value, mass in by_given[point.args]]
        if len(laws) != len(by_given):
            raise NoClosedForm(f"what is given in {question} takes one value in two forms: simplify it")
        twins = all(known.is_twin for known in knowns(question))
        if not isinstance(question, Law):
            means = {point: normal_form(weighted_sum(law)) for point, law in laws.items()}
            line = _line(given[0], means) if twins and len(given) == 1 else None
            return _function(given, means, twins) if line is None else line
        masses = {point: dict(Finite.of(law).table()) for point, law in laws.items()}
        return Finite.of(
            (value, _function(given, {point: law.get(value, S.Zero) for point, law in masses.items()}, twins))
            for value in {value for law in masses.values() for value in law}
        )


def _function(variables: Sequence[Basic], table: dict[tuple[Basic, ...], Expr], total: bool) -> Expr:
    """The function with these values; `total` says that the variables take no others."""
    start, *rest = table.values()
    if not variables or (total and all(is_zero(value - start) for value in rest)):
        return start
    return Cases((value, And(*map(Eq, variables, point))) for point, value in table.items())


def _line(variable: Basic, table: dict[tuple[Basic, ...], Expr]) -> Expr | None:
    """The line through the values, if there is one."""
    ((first,), start), *rest = table.items()
    if not rest or any(value.has(S.Infinity, S.NegativeInfinity) for value in table.values()):
        return None
    slope = normal_form((rest[0][1] - start) / (rest[0][0][0] - first))
    if len(table) == 2 and slope.is_Rational and slope.q > _PLAIN_SLOPE:
        return None  # any two points lie on a line, and this one says less than they do
    fits = all(is_zero(start + slope * (point - first) - value) for (point,), value in rest)
    return start + slope * (variable - first) if fits else None
