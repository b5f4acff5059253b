"""Conditioning on a whole sample, through the statistics on which its likelihood depends."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from sympy import Add, And, Basic, Dummy, Eq, Expr, Integer, Integral, Mul, S, Sum, Tuple, log
from sympy.core.symbol import Str

from exactlearn.errors import NoClosedForm
from exactlearn.kernel.normal_form import tidy
from exactlearn.model.branching import Indicator, Maximum, Minimum
from exactlearn.model.distribution import Distribution
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.formulas import line
from exactlearn.model.laws.written import Written, written_law
from exactlearn.model.queries import Expectation, Known, Law
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Substitution, depth_of, sources, substitute
from exactlearn.model.statistics import Draw, Greatest, Slot, Smallest, Statistic, Total
from exactlearn.model.structure import integrand
from exactlearn.model.supports import surely
from exactlearn.model.variables import Seal

from ..fresh_variables import restated
from ..iterated import Iterated
from ..recognition import named_law
from .base import SampleRule, SampleView, by_feature

Rows = Counter[tuple[Expr, ...]]


class _Data:
    """The sample that is given: observed values, or a free sample whose statistics stand as symbols."""

    def __init__(self, view: SampleView, rest: list[Basic], rows: Rows | None, free: Sample | None) -> None:
        self.view, self.rest, self.rows, self.free = view, rest, rows, free
        self.statistics: dict[Basic, Basic] = {}

    @classmethod
    def of(cls, view: SampleView) -> _Data | None:
        items = [part for item in view.question.given for part in And.make_args(item)]
        for item in items:
            if isinstance(item, Known) and item.bound == view.sample and isinstance(item.value, Sample):
                return cls(view, [other for other in items if other is not item], None, item.value)
        seen, rest = {}, []
        for item in items:
            draw = item.lhs if isinstance(item, Eq) and item.rhs.is_number else None
            if (
                isinstance(draw, Draw)
                and draw.sample == view.sample
                and (draw.position, draw.name) not in seen
            ):
                seen[draw.position, draw.name] = item.rhs
            else:
                rest.append(item)
        if not seen or len(seen) != view.n * len(view.draw) or not all(i.is_Integer for i, _ in seen):
            return None
        rows = Counter(tuple(seen[Integer(i + 1), name] for name in view.draw) for i in range(view.n))
        return cls(view, rest, rows, None)

    def values(self, term: Expr) -> list[Expr]:
        """The term at each distinct observed row."""
        variables, rows = self.view.variables, self.rows or ()
        if term in variables:
            return [row[variables.index(term)] for row in rows]
        return [term.xreplace(dict(zip(variables, row, strict=True))) for row in rows]

    def statistic(self, kind: type[Statistic], term: Expr) -> Expr:
        if not term.has(*self.view.variables):
            return self.view.n * term if kind is Total else term
        if self.rows is not None and kind is Total:
            return Add(*map(Mul, self.values(term), self.rows.values()))
        if self.rows is not None:
            return (max if kind is Greatest else min)(self.values(term))
        scope = Integer(
            1 + depth_of(self.free, substitute(term, dict.fromkeys(self.view.variables, Dummy())))
        )
        slots = {variable: Slot.make(scope, Str(name)) for name, variable in self.view.draw.items()}
        statistic = kind.make(scope, self.free, substitute(term, slots))
        sign = "positive" if surely(term > 0, self.view.context) else "real"
        symbol = Dummy("s", dummy_index=6 * 10**6 + len(self.statistics), **{sign: True})
        return self.statistics.setdefault(statistic, symbol)

    def restored(self, expr: Basic) -> Basic:
        return substitute(expr, {symbol: statistic for statistic, symbol in self.statistics.items()})


class _Likelihood:
    """The likelihood but for factors free of the parameters: a formula, where each of `gaps` is >= 0."""

    def __init__(self, data: _Data, parameters: list[Basic]) -> None:
        self.data, self.parameters, self.variables = data, parameters, data.view.variables
        self.formula: Expr = S.One
        self.gaps: list[Expr] = []
        self.factorises = all(map(self._add, data.view.seals))

    def _add(self, seal: Seal) -> bool:
        law, x, data = seal.law, seal.variables[0], self.data
        if data.rows is None and not law.has(*self.parameters):
            return True
        if not (law.is_continuous or law.is_whole):
            return False
        if law.is_whole and not all(value.is_Integer for value in data.values(x)):
            return False
        ends = zip(law.extent, (1, -1), strict=True)
        gaps = [side * (x - end) for end, side in ends if not end.is_infinite]
        factors = Mul.make_args(law.weight(x))
        return (
            all(map(self._limit, gaps))
            and all(self._factor(factor) for factor in factors if factor.has(*self.parameters))
            and (data.rows is None or self._is_regular(law, x, factors))
        )

    def _is_regular(self, law: Distribution, x: Expr, factors: Iterable[Expr]) -> bool:
        """Whether no factor free of the parameters is zero or infinite at a value that was observed."""
        seen = self.data.values(x)
        bases = (factor.as_base_exp()[0] for factor in factors)
        fixed = Tuple(*(base for base in bases if base.has(x) and not base.has(*self.parameters)))
        if fixed.has(*(v for v in self.variables if v != x)):
            return False
        points = seen if isinstance(law, Written) else (min(seen), max(seen)) if fixed else ()
        return all(base.is_positive for point in points for base in substitute(fixed, {x: point}))

    def _limit(self, gap: Expr) -> bool:
        if self.data.rows is None and not gap.has(*self.parameters):
            return True
        shift, moving = gap.as_independent(*self.variables, as_Add=True)
        if moving.has(*self.parameters) or (
            self.data.rows and moving.free_symbols - Tuple(*self.variables).free_symbols
        ):
            return False
        is_upper = moving.could_extract_minus_sign()
        least = -self.data.statistic(Greatest, -moving) if is_upper else self.data.statistic(Smallest, moving)
        if not gap.has(*self.parameters):
            return self.data.view.holds(least + shift >= 0)
        self.gaps.append(least + shift)
        return True

    def _factor(self, factor: Expr) -> bool:
        base, power = factor.as_base_exp()
        if base.has(*self.variables):
            if base.has(*self.parameters) or not surely(base > 0, self.data.view.context):
                return False
            base, power = S.Exp1, power * log(base)
        if (
            base is S.Exp1
            and self.data.rows
            and any(
                v <= 0
                for f in power.atoms(log)
                if f.has(*self.variables)
                for v in self.data.values(f.args[0])
                if v.is_number
            )
        ):
            return False
        parts = by_feature(power, self.variables)
        if any(feature.has(*self.parameters) for feature in parts):
            return False
        if not base.has(*self.parameters):
            parts = {f: c.as_independent(*self.parameters, as_Add=True)[1] for f, c in parts.items()}
        self.formula *= base ** Add(*(c * self.data.statistic(Total, f) for f, c in parts.items() if c != 0))
        return True

    @property
    def possible(self) -> Expr:
        return Mul(*(Indicator.assemble(gap >= 0) for gap in self.gaps))


class SampleBayesRule(SampleRule):
    """p(theta | S) ~ p(theta) prod(f(X_i | theta)), in which the data enter through a few statistics."""

    reason = "Bayes' rule: the posterior is in proportion to the prior times the likelihood"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        question = view.question
        shared = [source for source in question.bound if source in view.sample.parents]
        if not question.given or not shared or (data := _Data.of(view)) is None:
            return None
        left = question.ask(type(question), question.body, data.rest)
        if view.sample in left.bound or not all(isinstance(source, Seal) for source in shared):
            return None
        likelihood = _Likelihood(data, [variable for seal in shared for variable in seal.variables])
        if not likelihood.factorises:
            return None
        if (redrawn := cls._redrawn(view, likelihood)) is not None:
            return restated(left, Substitution(redrawn))
        if data.rest or isinstance(question, Law):
            return None
        weight = data.restored(likelihood.formula * likelihood.possible)
        total = view.ask(question.ask(Iterated, weight, []))
        if data.rows is not None and not (total.is_finite is not False and view.holds(total > 0)):
            return None
        kind = Expectation if type(question) is Expectation else Iterated
        return question.ask(kind, integrand(question) * weight, []) / total

    @classmethod
    def _redrawn(cls, view: SampleView, likelihood: _Likelihood) -> dict[Basic, Basic] | None:
        """Each parameter with its posterior law given the earlier ones, of which the rest is averaged out."""
        above = view.question.random_in(*likelihood.parameters)
        seals = [s for s in view.question.bound if s in above and isinstance(s, Seal) and len(s.names) == 1]
        if len(seals) < len(above) or (len(seals) > 1 and likelihood.gaps):
            return None
        laws, formula = {}, likelihood.formula
        try:
            for seal in reversed(seals):
                if (law := cls._law(view, seal, formula, likelihood)) is None:
                    return None
                laws[seal] = likelihood.data.restored(law)
                if seal != seals[0]:
                    formula = view.ask(Iterated.over([seal], formula))
        except NoClosedForm:
            return None
        redrawn: dict[Basic, Basic] = {}
        for seal in seals:
            new = Seal(seal.names, substitute(laws[seal], redrawn), seal.scope, seal.origin)
            redrawn[seal.variables[0]] = new.variables[0]
        return redrawn

    @staticmethod
    def _law(view: SampleView, seal: Seal, formula: Expr, likelihood: _Likelihood) -> Distribution | None:
        prior, (theta,) = seal.law, seal.variables
        if prior.size is not None:
            values = [value for value, _ in prior.table()]
            masses = [
                mass * substitute(formula * likelihood.possible, {theta: value})
                for value, mass in prior.table()
            ]
            total = Add(*masses)
            if is_undefined(total) or (
                likelihood.data.rows and not any(view.holds(mass > 0) for mass in masses)
            ):
                return None
            return Finite.make(Tuple(*values), Tuple(*(mass / total for mass in masses)))
        if not (prior.is_continuous or prior.is_whole) or (prior.is_whole and likelihood.gaps):
            return None
        low, high = prior.extent
        kind = {"integer" if prior.is_whole else "positive" if low.is_nonnegative else "real": True}
        x = Dummy(theta.name, dummy_index=6 * 10**6 - 1, **kind)
        for gap in likelihood.gaps:
            slope, level = line(substitute(gap, {theta: x}), x) or (S.Zero, S.Zero)
            if slope.is_positive:
                low = tidy(Maximum(low, -level / slope), view.context)
            elif slope.is_negative:
                high = tidy(Minimum(high, -level / slope), view.context)
            else:
                return None
        if likelihood.data.rows and not view.holds(low < high):
            return None
        kernel = Mul(
            *(f for f in Mul.make_args(prior.weight(x) * substitute(formula, {theta: x})) if f.has(x))
        )
        if (law := named_law((kernel, low, high), x, prior)) is not None:
            is_proper = likelihood.data.rows is None or all(
                surely(c, view.context) for c, _ in law.requirements()
            )
            return law if is_proper else None
        if sources(kernel, low, high):
            return None
        total = view.ask((Sum if prior.is_whole else Integral)(kernel, (x, low, high)))
        return None if total in (0, S.Infinity) else written_law(kernel / total, x, low, high)
