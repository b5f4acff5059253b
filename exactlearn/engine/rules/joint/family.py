"""The jointly normal variables of a question, and the linear algebra on their means and covariances."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from sympy import Add, Basic, Expr, ImmutableMatrix, Ne, Pow, S, Tuple, default_sort_key, sqrt

from exactlearn.errors import NoClosedForm
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.context import Context
from exactlearn.model.laws.joint import MultivariateNormal
from exactlearn.model.laws.normal import Normal
from exactlearn.model.queries import Binder, Law
from exactlearn.model.scope import sources
from exactlearn.model.structure import inner_nouns
from exactlearn.model.supports import surely
from exactlearn.model.variables import Seal
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.matrices import product

from ..fresh_variables import FreshVariables
from .forms import Form, Forms, simplified


class JointRule(Rule):
    """A rule whose working states the laws of the variables that it brings in."""

    applies_to: ClassVar[Any] = Binder

    def working(self, step: Step) -> Working:
        questions = [step.right] if isinstance(step.right, Binder) else inner_nouns(step.right)
        bound = (source for question in questions for source in getattr(question, "bound", ()))
        new = [source for source in dict.fromkeys(bound) if source not in step.left.bound]
        drawn = {
            s: Tuple(*s.variables) if len(s.names) > 1 else s.variables[0] for s in new if isinstance(s, Seal)
        }
        return Working(before=tuple(Aside("with", Law.over([s], body), s.law) for s, body in drawn.items()))


def holds(claim: Basic, context: Context) -> bool:
    return surely(claim, context) if sources(claim) else context.truth(claim) is True


def vanishes(variance: Expr, context: Context) -> bool:
    return variance == 0 or (not variance.is_positive and holds(variance <= 0, context))


def doubtful_divisors(value: Basic, context: Context) -> list[Expr]:
    divisors = (power.base for power in value.atoms(Pow) if power.exp.is_negative)
    return sorted((d for d in divisors if not holds(Ne(d, 0), context)), key=default_sort_key)


def may_vanish(variance: Expr) -> NoClosedForm:
    return NoClosedForm(f"the answer takes another form where {variance} is 0: assume {variance > 0}")


def _normal(mean: Expr, variance: Expr, names: FreshVariables, wanted: str, context: Context) -> Expr:
    """A new normal quantity, whose variance may be 0."""
    if holds(variance > 0, context):
        return names.draw(Normal.of(mean, variance), wanted)[0]
    if vanishes(variance, context):
        return mean
    return mean + sqrt(variance) * names.draw(Normal.of(S.Zero, S.One))[0]


def name_of(form: Form) -> str:
    return form[0][0].name if len(form) == 1 else ""


@dataclass(frozen=True)
class Moments:
    """The means and covariances of some jointly normal quantities."""

    means: Sequence[Expr]
    rows: Sequence[Sequence[Expr]]

    def variance(self, place: int) -> Expr:
        return self.rows[place][place]

    def given(self, place: int, value: Expr) -> Moments:
        """The same, once a quantity of positive variance is known."""
        pivot, gap = self.rows[place], value - self.means[place]
        gains = {i: simplified(entry / pivot[place]) for i, entry in enumerate(pivot) if entry is not S.Zero}
        means, rows = list(self.means), list(map(list, self.rows))
        for i, gain in gains.items():
            means[i] = simplified(means[i] + gain * gap)
            for j in gains:
                rows[i][j] = rows[j][i] if j < i else simplified(rows[i][j] - gain * pivot[j])
        return Moments(means, rows)

    def first(self, count: int) -> Moments:
        return Moments(self.means[:count], [row[:count] for row in self.rows[:count]])

    def drawn(self, names: FreshVariables, wanted: Sequence[str], context: Context) -> Sequence[Expr]:
        """New variables with these moments."""
        if len(wanted) < 2:
            return [_normal(self.means[0], self.variance(0), names, name, context) for name in wanted]
        return names.draw(MultivariateNormal.of(self.means, self.rows), *wanted)

    def one_by_one(self, names: FreshVariables, wanted: Sequence[str], context: Context) -> list[Expr]:
        """New scalar variables with these moments, each normal given those before it."""
        moments, values, waiting = self, {}, list(range(len(wanted)))
        while waiting:
            spreads = {i: moments.variance(i) for i in waiting}
            plain = (i for i, v in spreads.items() if holds(v > 0, context) or vanishes(v, context))
            place = next(plain, waiting[0])
            waiting.remove(place)
            spread = spreads[place]
            values[place] = _normal(moments.means[place], spread, names, wanted[place], context)
            if any(moments.rows[place][i] != 0 for i in waiting) and not vanishes(spread, context):
                if not holds(spread > 0, context):
                    raise may_vanish(spread)
                moments = moments.given(place, values[place])
        return [values[place] for place in range(len(wanted))]


def own_moments(law: Basic) -> Moments | None:
    if isinstance(law, Normal):
        return Moments(law.args[:1], [law.args[1:2]])
    if isinstance(law, MultivariateNormal):
        return Moments(law.args[0].args, [row.args for row in law.args[1]])
    return None


class NormalFamily(Forms):
    """The normal variables whose means are linear in one another, and whose spreads are fixed."""

    def __init__(self, question: Binder) -> None:
        super().__init__(question)
        self.own: dict[Seal, Moments] = {}
        for seal in question.bound:
            own = own_moments(seal.law) if isinstance(seal, Seal) else None
            is_linear = own is not None and all(self.degree(mean) <= 1 for mean in own.means)
            if own and is_linear and all(self.is_fixed(entry) for row in own.rows for entry in row):
                self.add(seal)
                self.own[seal] = own

    @property
    def is_everything(self) -> bool:
        return bool(self.seals) and len(self.seals) == len(self.question.bound)

    @property
    def has_vector(self) -> bool:
        return len(self.places) > len(self.seals)

    def moments(self, forms: Sequence[Form]) -> Moments:
        """Each form is traced back, through the means, to the independent noise of each variable."""
        if not forms:
            return Moments([], [])
        loads = [[S.Zero] * len(forms) for _ in self.places]
        means: list[list[Expr]] = [[] for _ in forms]
        for k, form in enumerate(forms):
            for variable, weight in form:
                loads[self.places[variable]][k] = weight
        spread = list(loads)
        for seal in reversed(self.seals):
            own, places = self.own[seal], [self.places[variable] for variable in seal.variables]
            for place, mean in zip(places, own.means, strict=True):
                parents, constant = self.linear(mean)
                for k, load in enumerate(loads[place]):
                    if load is not S.Zero:
                        means[k].append(load * constant)
                        for parent, weight in parents:
                            row = loads[self.places[parent]]
                            row[k] = simplified(row[k] + load * weight)
            block = product(ImmutableMatrix(own.rows), ImmutableMatrix([loads[place] for place in places]))
            for place, row in zip(places, block.tolist(), strict=True):
                spread[place] = row
        covariance = product(ImmutableMatrix(loads).T, ImmutableMatrix(spread))
        return Moments([simplified(Add(*terms)) for terms in means], covariance.tolist())

    def moments_of(self, exprs: Iterable[Expr]) -> Moments:
        """The same for linear expressions, which may have constant terms."""
        parts = list(map(self.linear, exprs))
        found = self.moments([form for form, _ in parts])
        return Moments([simplified(m + c) for m, (_, c) in zip(found.means, parts, strict=True)], found.rows)
