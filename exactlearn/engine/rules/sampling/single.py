"""Single draws beside a sample's statistics, and the sizes at which there are no other draws."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import Add, Basic, Dummy, Eq, Expr, S, Symbol, Tuple
from sympy.core.relational import Relational

from exactlearn.errors import InvalidModel, NoClosedForm, Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.normal_form import agree
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.draws import leaves_of, sample_leaves, write_out_draws
from exactlearn.model.laws.bounded import Uniform
from exactlearn.model.named import Defined
from exactlearn.model.queries import Binder, Expectation, Known, Law, Probability
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Substitution, sources, substitute
from exactlearn.model.statistics import Draw, Slot, Statistic, Total
from exactlearn.model.structure import all_listable, is_listable
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.polynomials import coefficients

from ...integrability import Integrability
from ..fresh_variables import restated
from ..parameters import collected
from .base import ORDERED, SampleRule, SampleView, by_feature, has_value, order_of
from .sums import quadratics_of_normal

if TYPE_CHECKING:
    from ...search import Search

_MOST_WRITTEN_OUT = 6
# How many draws there are besides those set apart. A fixed index makes it the same when a step is checked.
_OTHERS = Dummy("m", integer=True, positive=True, dummy_index=5 * 10**6)


class Exchangeable(SampleRule):
    """E[t(X_1) | sum of t] = the mean of t, since every draw has the same conditional mean."""

    applies_to = Expectation
    reason = "the condition treats all draws alike, so each has the same conditional mean"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        question = view.question
        draws = leaves_of(view.sample, Tuple(question.body))
        seen = leaves_of(view.sample, Tuple(*question.given))
        if not (
            draws and seen and all(isinstance(leaf, Draw) for leaf in draws) and all(map(view.is_plain, seen))
        ):
            return None
        is_direct = sources(question.body) == {view.sample} and all(
            view.sample not in s.parents for s in question.bound
        )
        if len({leaf.position for leaf in draws}) > 1 or not is_direct:
            return None
        wanted = by_feature(substitute(question.body, {d: view.draw[d.name] for d in draws}), view.variables)
        means = {view.term(leaf): leaf / (leaf.weight * view.n) for leaf in seen if isinstance(leaf, Total)}
        means[S.One] = S.One
        if not means.keys() >= wanted.keys() or not Integrability(view.context).holds(question.body):
            return None
        return question.ask(Expectation, Add(*(c * means[feature] for feature, c in wanted.items())))


class JointAverage(Rule):
    """E[E[g(X, S) | S]] = E[g(X, S)], for a statistic that changes with X: the sample must go first."""

    applies_to = Expectation
    reason = "averaging over the sample and the test point together"

    @classmethod
    def rewrite(cls, expr: Expectation, work: Workspace) -> Basic | None:
        inner = expr.body.definition if isinstance(expr.body, Defined) else expr.body
        if expr.given or not isinstance(inner, (Expectation, Probability)):
            return None
        if all_listable([*expr.bound, *inner.bound]) or not all(isinstance(c, Known) for c in inner.given):
            return None
        lift = Substitution(scopes=dict.fromkeys(inner.bound, expr.scope))
        if any(
            lift(c.bound) != c.value or not isinstance(c.value, (Sample, RandomVariable)) for c in inner.given
        ):
            return None
        known = sources(*(c.value for c in inner.given))
        fresh = set(map(lift, inner.bound)) - known
        body = lift(inner.body)
        changing = sources(
            *(part for leaf in sample_leaves([body], [expr.scope]) for part in getattr(leaf, "bodies", ()))
        )
        is_whole = all(len(getattr(source, "names", "S")) == 1 for source in known)
        if fresh.isdisjoint(changing) or not fresh.isdisjoint(expr.bound) or not is_whole:
            return None
        merged = expr.ask(type(inner), body)
        return merged if has_value(merged, work.context) else None


class DistributionFree(SampleRule):
    """P(comparisons of draws from one continuous law) = P(the same for uniform draws)"""

    applies_to = Probability
    reason = "only the order of the draws matters, and it is the same for every continuous law"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        question, uniform = view.question, Uniform.make(S.Zero, S.One)
        groups = [source.seals if isinstance(source, Sample) else (source,) for source in question.bound]
        laws = {seal.law for seals in groups for seal in seals}
        if len(laws) != 1 or uniform in laws or not (law := laws.pop()).is_continuous or sources(question):
            return None
        parts = Tuple(question.body, *question.given)
        comparisons = [c for c in parts.atoms(Relational) if all(map(cls._is_a_draw, c.args))]
        if sources(substitute(parts, {c: Dummy() > 0 for c in comparisons})):
            return None
        return substitute(question, {law: uniform})

    @staticmethod
    def _is_a_draw(side: Expr) -> bool:
        return isinstance(side, (RandomVariable, Draw)) or (
            isinstance(side, ORDERED) and isinstance(side.bodies[0], Slot)
        )


def _set_apart(view: SampleView) -> int:
    """How many draws the rules will take out of the sample, needing at least one more to be left."""
    question, leaves = view.question, view.leaves
    positions = {leaf.position for leaf in leaves if isinstance(leaf, Draw)}
    statistics = [leaf for leaf in leaves if isinstance(leaf, Statistic)]
    are_sums = all(isinstance(leaf, Total) for leaf in statistics)
    if not statistics or (
        are_sums
        and isinstance(question, Expectation)
        and not any(isinstance(leaf, Statistic) for leaf in leaves_of(view.sample, Tuple(*question.given)))
        and coefficients(question.body, statistics) is not None
    ):
        return 0
    if positions:
        return len(positions)
    if are_sums:
        return int(quadratics_of_normal(view) is not None)
    kinds = {order_of(leaf) if isinstance(leaf, ORDERED) else None for leaf in statistics}
    return int(len(kinds) > 1 and all(seal.law.is_continuous for seal in view.seals))


class SplitOnSize(SampleRule):
    """q(n) = q(k) if n = k, else q(k + m) for m >= 1, where a rule takes k named draws out of the sample."""

    reason = "the least size of sample is a case of its own"
    tidies = True
    for_draws = True

    @classmethod
    def _least(cls, view: SampleView) -> int:
        if (
            not isinstance(view.n.as_coeff_Add()[1], Symbol)
            or any(isinstance(leaf, Draw) for leaf in view.leaves) != cls.for_draws
        ):
            return 0
        least = _set_apart(view)
        return least if least and not view.holds(view.n > least) and view.holds(view.n >= least) else 0

    @staticmethod
    def _cases(view: SampleView, least: int) -> list[Basic]:
        extra, symbol = view.n.as_coeff_Add()
        return [substitute(view.question, {symbol: size - extra}) for size in (S(least), least + _OTHERS)]

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        if isinstance(view.question, Law) or not (least := cls._least(view)):
            return None
        special, general = map(view.ask, cls._cases(view, least))
        general = substitute(general, {_OTHERS: view.n - least})
        return collected(Cases([(special, Eq(view.n, least)), (general, S.true)]), view.context)

    @classmethod
    def attempt(cls, expr: Binder, search: Search) -> Step | None:
        for sample in cls.samples(expr):
            view = SampleView(expr, sample, Workspace(search.context, search.derive))
            if (least := cls._least(view)) and not cls._has_cases(view, least):
                search.context.restrict(view.n > least)
        return super().attempt(expr, search)

    @classmethod
    def _has_cases(cls, view: SampleView, least: int) -> bool:
        """False where the answer is to be stated for greater sizes only, which leaves no formula wrong.

        A law has no cases; a quotient such as Student's has no value for one draw; and where the cases
        hold under different conditions, the general formula may serve for both.
        """
        if isinstance(view.question, Law):
            return False
        context, before = view.context, view.context.conditions
        try:
            special, general = cls._cases(view, least)
            if special.has(S.NaN, S.ComplexInfinity):
                return False
            special = view.ask(special)
            for_special, context.conditions = context.conditions, before
            general = view.ask(general)
            if for_special == context.conditions == before:
                return True
            if agree(substitute(general, {_OTHERS: S.Zero}), special, Context(for_special)):
                return False
        except (Undefined, InvalidModel):
            return False
        except NoClosedForm:
            raise NoClosedForm(
                f"no rule gives {view.question} for every {view.n}: assume {view.n} > {least}, "
                "or give the size as a number"
            ) from None
        finally:
            context.conditions = before
        raise NoClosedForm(f"{view.question} needs a case for {view.n} = {least}: assume {view.n} > {least}")


class SplitOnSingleDraw(SplitOnSize):
    """q(n) = q(1) if n = 1, else q(1 + m) for m >= 1, where a rule on statistics needs a second draw."""

    for_draws = False


class SeparateNamedDraws(SampleRule):
    """A sample of n draws = the k that the question names, and an independent sample of n - k."""

    reason = "each draw has the law of the sampled variables, and is independent of the others"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        positions = {leaf.position for leaf in view.leaves if isinstance(leaf, Draw)}
        if not positions or view.n.is_Integer or not view.holds(view.n > len(positions)):
            return None
        if any(isinstance(c, Known) and isinstance(c.bound, Sample) for c in view.question.given):
            return None
        return write_out_draws(restated(view.question, lambda part: part), view.sample, leaves_some=True)


class TabulateStatistics(SampleRule):
    """g(T(S), Y) has the law of g(W, Y), where W has the table of T(S), for a finite S independent of Y."""

    reason = "the joint law of the finite sample's statistics"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        if not is_listable(view.sample) or not view.has_only(Statistic):
            return None
        if view.question.random_in(*view.leaves) != {view.sample} or sources(*view.leaves) != {view.sample}:
            return None
        if view.sample.parents:
            return None
        law = view.ask(Law.over([view.sample], Tuple(*view.leaves) if view.leaves[1:] else view.leaves[0]))
        seal = Seal(tuple(map(str, view.leaves)), law, view.question.scope, f"table {view.sample.args[1]}")
        return view.replaced(dict(zip(view.leaves, seal.variables, strict=True)))


class WriteOutDraws(SampleRule):
    """g(S) = g(X_1, ..., X_n), for a few draws."""

    reason = "writing out every draw"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        if not view.leaves:
            return None
        if not view.n.is_Integer or view.n > _MOST_WRITTEN_OUT:
            raise NoClosedForm(
                f"no rule gives the law of {', '.join(map(str, view.leaves))} for {view.n} draws: ask for "
                f"moments of sums, or about a sample of at most {_MOST_WRITTEN_OUT} draws"
            )
        return write_out_draws(restated(view.question, lambda part: part), view.sample, every=True)
