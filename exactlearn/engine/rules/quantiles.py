"""Quantiles from the cdf: by exact comparisons on the integers, and by solving on each piece of a formula."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from sympy import Add, And, Basic, Dummy, Eq, Expr, Integer, Not, S, Tuple, default_sort_key

from exactlearn import calculus
from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.normal_form import tidy
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.distribution import CdfAt, Distribution, MassAt, QuantileAt
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.formulas import ByFormula
from exactlearn.model.laws.mixture import Mixture, unmixed
from exactlearn.model.laws.written import Written
from exactlearn.model.scope import substitute
from exactlearn.model.supports import coordinate_values
from exactlearn.model.variables import RandomVariable
from exactlearn.numbers.polynomials import is_zero
from exactlearn.symbolic.polynomials import polynomial
from exactlearn.symbolic.roots import roots
from exactlearn.symbolic.signs import solved

from .parameters import Parameters

if TYPE_CHECKING:
    from ..search import Search

_MOST_VALUES = 12
_FARTHEST = 2**64
_X = Dummy("x", real=True, dummy_index=3 * 10**6)

_Stretch = tuple[Expr, Expr, Expr]


class UpperQuantileAt(QuantileAt):
    """The greatest quantile at a level below 1. It is not the least if the cdf rests at the level."""

    function, meaning = "upper_quantile", "the distribution function never rests, so the quantile is unique"

    def formula(self) -> Expr | None:
        law = self.args[0]
        return QuantileAt.make(*self.args) if law.is_continuous and not isinstance(law, Written) else None


def reaches(total: Expr, question: QuantileAt) -> Basic:
    """Whether the quantile lies at or below a point where the cdf is `total`. Level 0 asks for some mass."""
    level = question.args[1]
    if isinstance(question, UpperQuantileAt) or level == 0:
        return total > level
    return total >= level if level.is_positive else (total >= level) & (total > 0)


def for_each_value(question: Basic) -> Basic | None:
    """The question at each value of a random parameter, if one has just a few."""
    for variable in sorted(question.free_symbols, key=default_sort_key):
        if isinstance(variable, RandomVariable) and 0 < (variable.source.law.size or 0) <= _MOST_VALUES:
            values = list(dict.fromkeys(coordinate_values(variable)))
            if all(value.is_number for value in values):
                events = [*(Eq(variable, value) for value in values[:-1]), S.true]
                return Cases(zip((substitute(question, {variable: v}) for v in values), events, strict=True))
    return None


class EachValue(Rule):
    """Q(law(T), u) = the sum of 1{T = t} Q(law(t), u), over the few values t of T."""

    applies_to = QuantileAt
    reason = "one case for each value of the parameter"

    @classmethod
    def rewrite(cls, expr: QuantileAt, work: Workspace) -> Basic | None:
        return for_each_value(expr)


def no_formula(question: QuantileAt) -> NoClosedForm:
    way_out = "give numbers for its symbols, and then " if question.free_symbols else ""
    return NoClosedForm(f"no rule gives {question} in closed form: {way_out}use enclose for its digits")


def _on_integers(law: Distribution) -> bool:
    return law.is_whole or (law.size is not None and all(value.is_integer for value, _ in law.table()))


def first_integer(question: QuantileAt, value: Callable[[Basic], Expr], context: Context) -> Integer:
    """The least integer at which the cdf reaches the level."""
    law = question.args[0]

    def is_reached(point: int) -> bool:
        held = context.truth(reaches(value(CdfAt.make(law, Integer(point))), question))
        if held is None:
            raise no_formula(question)
        return held

    origin = int(law.extent[0]) if law.extent[0].is_Integer else 0
    direction = -1 if is_reached(origin) else 1
    near, far = origin, origin + direction
    while is_reached(far) == (direction < 0):
        if abs(far - origin) > _FARTHEST:
            raise TooLarge(f"{question} lies too far out to find by comparisons: rescale the variable")
        near, far = far, origin + 2 * (far - origin)
    low, high = sorted((near, far))
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_reached(middle) else (middle, high)
    return Integer(high)


def _is_endless(law: Distribution, side: int, context: Context) -> bool:
    """Whether there is mass beyond every bound, below (side 0) or above (side 1)."""
    if not law.extent[side].is_infinite:
        return False
    if law.is_continuous and not isinstance(law, Written):
        return True
    if isinstance(law, ByFormula) and context.truth(law.weight(_beyond(law, side)) > 0):
        return True
    return not isinstance(law, Written) and context.truth(law.moment(2) > law.moment(1) ** 2) is True


def _beyond(law: Distribution, side: int) -> Expr:
    """Stands for every integer, or every real number, far out on one side."""
    step = Dummy("j", positive=True, **{"integer" if law.is_whole else "real": True})
    start = law.extent[1 - side]
    return (0 if start.is_infinite else start) + (step if side else -step)


class Endless(Rule):
    """Q(0) = -oo if F(x) > 0 for every x, and Q(1) = oo if F(x) < 1 for every x."""

    applies_to = QuantileAt
    reason = "there is mass beyond every bound"

    @classmethod
    def rewrite(cls, expr: QuantileAt, work: Workspace) -> Expr | None:
        (law, level), context = expr.args, work.context
        if level not in (0, 1):
            return None
        parts = (part for weight, part in unmixed(law) if context.truth(weight > 0))
        return law.extent[level] if any(_is_endless(part, int(level), context) for part in parts) else None


class FirstInteger(Rule):
    """Q(u) = k if F(k - 1) < u <= F(k), for a law on the integers."""

    applies_to = QuantileAt
    reason = "the distribution function passes the level here, and not one step before"

    @staticmethod
    def _fits(question: Basic) -> bool:
        return isinstance(question, QuantileAt) and all(
            _on_integers(law) for _, law in unmixed(question.args[0])
        )

    @classmethod
    def attempt(cls, expr: QuantileAt, search: Search) -> Step | None:
        if not cls._fits(expr):
            return None
        point = first_integer(expr, search.value, search.context)
        premises = tuple(search.derive(CdfAt.make(expr.args[0], k)) for k in (point - 1, point))
        return Step(expr, "=", point, cls(), premises=premises)

    def check(self, step: Step, context: Context) -> bool:
        if not (self._fits(step.left) and step.right.is_Integer):
            return False
        found = {premise.query: premise.value for premise in step.premises}
        totals = [found.get(CdfAt.make(step.left.args[0], k)) for k in (step.right - 1, step.right)]
        return None not in totals and [context.truth(reaches(t, step.left)) for t in totals] == [False, True]


def _only_root(
    formula: Expr, level: Expr, extent: tuple[Expr, Expr], context: Context, guesses: list[Expr]
) -> Expr | None:
    """The one solution strictly within the extent, given a context in which there is one."""
    low, high = extent

    def inside(point: Expr) -> bool | None:
        return context.truth(And(low.is_infinite or point > low, high.is_infinite or point < high))

    for guess in guesses:
        is_usable = guess.is_finite is not False and not is_undefined(guess) and inside(guess)
        if is_usable and is_zero(substitute(formula, {_X: guess}) - level):
            return guess
    try:
        found = [root for root in roots(formula, level, _X, extent) if not is_undefined(root.value)]
    except NoClosedForm:
        return None
    possible = []
    for root, guards in dict.fromkeys(found):
        exists = context.truth(And(*guards))
        within = exists is not False and inside(root)
        if exists and within:
            return root
        if within is not False:
            possible.append(root if exists else None)
    return possible[0] if len(possible) == 1 else None


class _Inversion:
    def __init__(self, question: QuantileAt, context: Context, value: Callable[[Basic], Expr]) -> None:
        self.question, self.evaluate, self.outer = question, value, context
        self.law = question.args[0]
        self.fixed = Parameters(question, context)
        self.level = self.fixed.hide(question.args[1])

    def _at(self, kind: type[CdfAt | MassAt], point: Expr) -> Expr:
        return self.fixed.hide(self.evaluate(kind.make(self.law, self.fixed.reveal(point))))

    def _reaches(self, total: Expr) -> Basic:
        return reaches(total, self.question.make(self.law, self.level))

    def _stretches(self) -> list[_Stretch]:
        parts = unmixed(self.law)
        context, cell = self.fixed.context, None
        if any(law.is_whole and law.size is None for _, law in parts):
            # Endlessly many steps: only the gap between two of them is looked at.
            cell = first_integer(self.question, self.evaluate, self.outer)
            terms = (w * CdfAt.make(law, cell - 1 if law.is_whole else _X) for w, law in parts)
            cdf = self.fixed.hide(self.evaluate(Add(*terms)))
        else:
            cdf = self._at(CdfAt, _X)
        if (found := calculus.stretches(cdf, _X, context)) is None:
            raise no_formula(self.question)
        if cell is None:
            return found
        if not all(low.is_number and high.is_number for low, high, _ in found):
            raise no_formula(self.question)
        clipped = ((max(low, cell - 1), min(high, cell), formula) for low, high, formula in found)
        return [stretch for stretch in clipped if stretch[0] < stretch[1]]

    def _within(self, stretch: _Stretch, top: Expr, context: Context) -> Iterator[tuple[Expr, Basic]]:
        """The cases for a level that the cdf reaches as it rises along the stretch."""
        low, high, formula = stretch
        bottom = S.Zero if low.is_infinite else self._at(CdfAt, low)
        for end, is_there in ((low, self.level <= bottom), (high, self.level >= top)):
            held = context.truth(is_there)
            if held or (held is None and (end.is_infinite or self.level.is_number)):
                yield end, S.true if held else is_there
            if held:
                return
        inside = Context([*context.conditions, self.level > bottom, self.level < top])
        guesses = [S.Zero, (low + high) / 2]
        if isinstance(self.law, Mixture) and self.law.moment_scales is not None:
            guesses.append(self.fixed.hide(self.law.moment(1)))
        guesses = [] if self.level.free_symbols else guesses
        branches: list[tuple[dict[Basic, Basic], Basic]] = [({}, S.true)]
        weights = polynomial(formula, _X) or []
        if len(weights) == 3 and inside.truth(is_line := Eq(weights[2], 0)) is None:
            branches.insert(0, (solved(is_line), is_line))
        for point, event in branches:
            there = Context([*inside.conditions, event])
            level, simpler, *ends = substitute(Tuple(self.level, formula, low, high), point)
            if (root := _only_root(simpler, level, (ends[0], ends[1]), there, guesses)) is None:
                raise no_formula(self.question)
            yield tidy(root, there), event
            inside.require(Not(event))

    def _cases(self) -> Iterator[tuple[Expr, Basic]]:
        context = Context(self.fixed.context.conditions)
        for stretch in self._stretches():
            _, high, formula = stretch
            total = S.One if high.is_infinite else self._at(CdfAt, high)
            top = total if high.is_infinite or self.law.is_continuous else total - self._at(MassAt, high)
            for height, rises in ((top, True), (total, False)):
                event = S.true if height == 1 else self._reaches(height)
                if (rises and not formula.has(_X)) or (held := context.truth(event)) is False:
                    continue
                there = Context([*context.conditions, event])
                for value, case in self._within(stretch, top, there) if rises else [(high, S.true)]:
                    yield value, case if held else event & case
                if held:
                    return
                context.require(Not(event))

    def quantile(self) -> Expr:
        if not (cases := list(self._cases())):
            raise no_formula(self.question)
        return self.fixed.reveal(Cases([*cases[:-1], (cases[-1][0], S.true)]))


class InvertCdf(Rule):
    """Q(u) = inf {x : F(x) >= u}: a root of F(x) = u where F rises, or the point of a jump."""

    applies_to = QuantileAt
    reason = "solving for the point at which the distribution function passes the level"

    @classmethod
    def rewrite(cls, expr: QuantileAt, work: Workspace) -> Basic:
        return _Inversion(expr, work.context, work.ask).quantile()


RULES: tuple[type[Rule], ...] = (EachValue, Endless, FirstInteger, InvertCdf)
