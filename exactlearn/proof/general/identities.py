"""Identities between expectations that hold for every law. These checks are trusted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from sympy import Add, And, Basic, Dummy, Eq, Expr, Mul, Or, S, sift
from sympy.core.relational import Relational

from exactlearn.engine import CovarianceByMoments, IndependentFactors, Integrability
from exactlearn.kernel.derivation import Derivation, Step
from exactlearn.kernel.rule import Rule
from exactlearn.model.alpha_equivalence import same, signature
from exactlearn.model.branching import Choice, Indicator, Select
from exactlearn.model.cancellation import Cancelled
from exactlearn.model.context import Context
from exactlearn.model.named import Computed, Defined, unfolded
from exactlearn.model.queries import Covariance, Expectation, Probability, Variance
from exactlearn.model.reading import is_event
from exactlearn.model.samples import Sample
from exactlearn.model.scope import lineage, sources, substitute
from exactlearn.model.statistics import Draw, Total
from exactlearn.model.unknown_functions import Supremum
from exactlearn.model.variables import RandomVariable

from .arithmetic import Unknowns, multiplied_out
from .questions import Question, average, everywhere, is_known, opened, opened_average, parts


class Identity(Rule):
    """An equation that is applied at all the outermost places where it fits, in either direction."""

    @classmethod
    def at(cls, expr: Basic, finite: Integrability) -> Basic | None:
        raise NotImplementedError

    @classmethod
    def applied(cls, expr: Basic, finite: Integrability) -> Basic:
        return everywhere(expr, lambda part: cls.at(part, finite))

    def check(self, step: Step, context: Context) -> bool:
        finite, sides = Integrability(context), (step.left, step.right)
        return finite.holds(*sides, order=0) and any(
            same(self.applied(one, finite), other) for one, other in (sides, sides[::-1])
        )


class OnAverages(Identity):
    """An identity for E[body | given] with an integrable body, where no event is given."""

    @classmethod
    def on(cls, question: Question, finite: Integrability) -> Basic | None:
        raise NotImplementedError

    @classmethod
    def at(cls, expr: Basic, finite: Integrability) -> Basic | None:
        question = opened_average(expr)
        right = cls.on(question, finite) if question else None
        return right if right is not None and not same(right, expr) and finite.holds(right, order=0) else None


class Definitions(Identity):
    """A name = its definition."""

    reason = "by definition"

    @classmethod
    def at(cls, expr: Basic, finite: Integrability) -> Basic | None:
        if isinstance(expr, Eq) and expr.rhs.is_Atom and isinstance(choice := unfolded(expr.lhs), Choice):
            keys = (*choice.options, expr.rhs)
            if all(key.is_Rational for key in keys):
                events = zip(choice.options, selection_events(choice), strict=True)
                return cls.applied(Or(*(event for key, event in events if key == expr.rhs)), finite)
        if isinstance(expr, Cancelled) and finite.holds(expr, order=0):
            return expr.neutral
        if isinstance(expr, Supremum) and not expr.args[0].has(expr.functions):
            return expr.args[0]  # a class is never empty
        return cls.applied(expr.definition, finite) if isinstance(expr, Defined) else None


class CovarianceExpanded(Identity):
    """Cov(X, Y) = E[XY] - E[X] E[Y]"""

    def explain(self, step: Step) -> str:
        spread = next(part for part in parts(step.left) if isinstance(part, (Variance, Covariance)))
        return CovarianceByMoments().explain(replace(step, left=spread))

    @classmethod
    def at(cls, expr: Basic, finite: Integrability) -> Basic | None:
        return CovarianceByMoments.right_side(expr) if isinstance(expr, (Variance, Covariance)) else None


class GivenEvent(Identity):
    """E[X | A] = E[X 1_A] / P(A), wherever the left side is defined."""

    reason = "the definition of conditioning on an event"

    @classmethod
    def at(cls, expr: Basic, finite: Integrability) -> Basic | None:
        question = opened(expr) if isinstance(expr, (Expectation, Probability)) else None
        if question is None or not question.given or not all(map(is_event, question.given)):
            return None
        event = And(*question.given)
        if not finite.context.grants(Probability(event) > 0):
            return None
        joint = Indicator(question.body & event) if question.kind is Probability else None
        return average(joint or question.body * Indicator(event)) / Probability(event)


class Linearity(OnAverages):
    """E[aX + bY + c | G] = a E[X | G] + b E[Y | G] + c, where G determines a, b and c."""

    reason = "linearity"

    @classmethod
    def on(cls, question: Question, finite: Integrability) -> Basic | None:
        terms = []
        for term in Add.make_args(multiplied_out(question.integrand)):
            known, random = sift(Mul.make_args(term), lambda f: is_known(f, question.given), binary=True)
            if random and not finite.holds(term):
                return None
            terms.append(Mul(*known) * (average(Mul(*random), question.given) if random else 1))
        return Add(*terms)

    def explain(self, step: Step) -> str:
        conditional = any(question.given for question in filter(None, map(opened, parts(step.left))))
        return "linearity, and taking out what is known" if conditional else self.reason


class DropIndependent(OnAverages):
    """E[X | Z, G] = E[X | G], where G says all that Z and the rest have in common."""

    reason = "what is given is independent of it"

    @classmethod
    def on(cls, question: Question, finite: Integrability) -> Basic | None:
        kept = list(question.given)
        for item in question.given:
            others = tuple(other for other in kept if other is not item)
            rest = lineage(question.body, *others)
            own = sources(item)
            parents = frozenset().union(*(source.parents for source in own)) - own
            filtered_sizes = own.isdisjoint(rest) and all(is_known(parent, others) for parent in parents)
            if filtered_sizes or lineage(item).isdisjoint(rest):
                kept = list(others)
        return average(question.integrand, kept) if len(kept) < len(question.given) else None


class SameLaw(OnAverages):
    """E[f(X_1) + ... + f(X_n) | G] = n E[f(X) | G], where G knows neither the draws nor X."""

    reason = "each draw has the law of the sampled variables"

    @classmethod
    def on(cls, question: Question, finite: Integrability) -> Basic | None:
        body = question.integrand
        if isinstance(body, Total):
            sample, factor = body.sample, body.weight * body.sample.n
            others: Basic = body.bodies[0]
            fresh = body.at(_by_name(sample))[0]
        else:
            draws = [leaf for leaf in parts(body) if isinstance(leaf, Draw)]
            if len({(draw.sample, draw.position) for draw in draws}) != 1:
                return None
            sample, factor = draws[0].sample, S.One
            others = substitute(body, {draw: Dummy(real=True) for draw in draws})
            fresh = substitute(body, {draw: _by_name(sample)[draw.name] for draw in draws})
        own = {sample, *sources(sample.variables)}
        return (
            factor * average(fresh, question.given)
            if own.isdisjoint(lineage(others, *question.given))
            else None
        )


def _by_name(sample: Sample) -> dict[str, RandomVariable]:
    return {variable.name: variable for variable in sample.variables}


class Tower(OnAverages):
    """E[E[X | G] | H] = E[X | H], where G determines H."""

    reason = "the tower property"

    @classmethod
    def on(cls, question: Question, finite: Integrability) -> Basic | None:
        inner = opened_average(question.body)
        if inner is None or not all(is_known(item, inner.given) for item in question.given):
            return None
        return average(inner.integrand, question.given)


class PutBackKnown(OnAverages):
    """E[Z E[X | G] | H] = E[Z X | H], where G determines Z and H."""

    reason = "the tower property, with a factor that is known"

    @classmethod
    def on(cls, question: Question, finite: Integrability) -> Basic | None:
        for factor in question.body.args if question.body.is_Mul else ():
            if inner := opened_average(factor):
                rest = Mul(*(other for other in question.body.args if other is not factor))
                if all(is_known(item, inner.given) for item in (rest, *question.given)):
                    return average(rest * inner.integrand, question.given)
        return None


class Independence(OnAverages):
    """E[XY] = E[X] E[Y] and P(A, B) = P(A) P(B), where the two share no randomness."""

    reason = "independence"

    @classmethod
    def on(cls, question: Question, finite: Integrability) -> Basic | None:
        return IndependentFactors.formula(average(question.integrand, question.given))


def selection_events(selector: Select | Choice) -> Sequence[Basic]:
    """For each option, the event that it is the one taken."""
    if isinstance(selector, Select):
        return selector.events()
    scores = selector.args[0].args
    return [
        And(*(Relational(score, other, "<" if k < j else "<=") for k, other in enumerate(scores) if k != j))
        for j, score in enumerate(scores)
    ]


class ByCases(OnAverages):
    """E[r_I] = the sum of P(I = j) r_j, for values r_j that are known."""

    reason = "exactly one entry is selected"

    @classmethod
    def on(cls, question: Question, finite: Integrability) -> Basic | None:
        selector = question.body
        if not isinstance(selector, (Select, Choice)) or not is_known(selector.options, question.given):
            return None
        if isinstance(selector, Select) and not all(key.is_Rational for key in selector.args[1]):
            return None
        chances = (average(Indicator(event), question.given) for event in selection_events(selector))
        return Add(*map(Mul, chances, selector.options))


class ForAnyNumbers(Identity):
    """A noun such as a set of minimisers, worked out with the expectations in it as unknown numbers."""

    @classmethod
    def at(cls, expr: Basic, finite: Integrability) -> Basic | None:
        if not isinstance(expr, Computed) or isinstance(expr, Expr):
            return None
        unknowns = Unknowns()
        plain = expr.assemble(*map(unknowns.hide, expr.args))
        if not all(expr.free_symbols >= atom.free_symbols for atom in unknowns.atoms):
            return None  # an expectation depends on what is being minimised over
        return unknowns.reveal(plain.compute(finite.context))

    def explain(self, step: Step) -> str:
        return next(part.meaning for part in parts(step.left) if isinstance(part, Computed))


class KnownValues(Rule):
    """Equals may replace equals, inside an expectation or a supremum over a countable class too."""

    reason = "the laws give these values"

    @staticmethod
    def applied(expr: Basic, premises: Sequence[Derivation]) -> Basic:
        values = {signature(p.query): p.value for p in premises if not is_event(p.query)}
        return everywhere(expr, lambda part: values.get(signature(part))) if values else expr

    def check(self, step: Step, context: Context) -> bool:
        return Integrability(context).holds(step.left, order=0) and same(
            self.applied(step.left, step.premises), step.right
        )
