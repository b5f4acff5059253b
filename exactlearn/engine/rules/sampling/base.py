"""What the rules on samples share: a view of one sample, and rules that lean on smaller questions."""

from __future__ import annotations

from functools import cached_property
from typing import Any, ClassVar

from sympy import Add, Basic, Expr, S, Tuple, expand_mul, expand_multinomial, factor_terms

from exactlearn import calculus
from exactlearn.errors import NoClosedForm
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.draws import leaves_of
from exactlearn.model.queries import Binder, Expectation, Known, Law, Probability
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Substitution, depth_of, lineage, sources
from exactlearn.model.statistics import Greatest, OfSample, Ranked, Smallest, Statistic
from exactlearn.model.structure import all_listable
from exactlearn.model.supports import surely
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.model.working import Aside
from exactlearn.numbers.polynomials import normal_form

from ...integrability import Integrability
from ..fresh_variables import FreshVariables, restated

ORDERED = (Greatest, Smallest, Ranked)


def order_of(leaf: Statistic) -> Expr:
    return leaf.rank if isinstance(leaf, Ranked) else leaf.sample.n if isinstance(leaf, Greatest) else S.One


def by_feature(expr: Expr, variables: list[Basic]) -> dict[Expr, Expr]:
    """The expression as a sum of functions of the variables, each with a coefficient free of them."""
    parts: dict[Expr, Expr] = {}
    for term in Add.make_args(expand_mul(expand_multinomial(expr))):
        coefficient, feature = term.as_independent(*variables, as_Add=False)
        parts[feature] = parts.get(feature, S.Zero) + coefficient
    return parts


class ExpandingSubstitution(Substitution):
    """Multiplies out each sum that it changes, so that a variable which cancels is gone."""

    def _compound(self, expr: Basic) -> Basic:
        new = super()._compound(expr)
        if new is expr or not (new.is_Add or new.is_Relational):
            return new
        if new.is_Add:
            return factor_terms(normal_form(new))
        is_two_sided = all(old != side for old, side in zip(expr.args, new.args, strict=True))
        return new.func(normal_form(new.lhs - new.rhs), 0) if is_two_sided else new


class SampleView:
    """One bound sample of a question, with one draw of it as plain variables."""

    def __init__(self, question: Binder, sample: Sample, work: Workspace) -> None:
        self.question, self.sample, self.context, self.ask = question, sample, work.context, work.ask
        self.n = sample.n
        self.asides: list[Aside] = []

    @cached_property
    def leaves(self) -> list[Any]:
        return leaves_of(self.sample, self.question)

    @cached_property
    def _draw(self) -> tuple[list[Seal], dict[str, RandomVariable]]:
        return self.sample.fresh_draw("", 1 + depth_of(self.question))

    @property
    def seals(self) -> list[Seal]:
        return self._draw[0]

    @property
    def draw(self) -> dict[str, RandomVariable]:
        return self._draw[1]

    @property
    def variables(self) -> list[Any]:
        return list(self.draw.values())

    def term(self, leaf: Statistic) -> Expr:
        """What one draw gives the statistic."""
        return leaf.at(self.draw)[0]

    def is_plain(self, leaf: OfSample) -> bool:
        """Whether it is a statistic whose terms are independent, given everything but the sample."""
        return (
            isinstance(leaf, Statistic) and not leaf.free_slots and self.sample not in lineage(*leaf.bodies)
        )

    def has_only(self, *kinds: type) -> bool:
        """Whether the sample has a draw, and the question sees it only through such statistics."""
        given_whole = any(isinstance(c, Known) and c.bound == self.sample for c in self.question.given)
        fits = all(self.is_plain(leaf) and isinstance(leaf, kinds) for leaf in self.leaves)
        return bool(self.leaves) and fits and not given_whole and self.holds(self.n >= 1)

    def holds(self, claim: Basic) -> bool:
        return self.context.truth(claim) is True

    def law_of(self, term: Expr) -> Distribution | None:
        """The law of a function of one draw, given everything but the sample."""
        if (
            term in self.variables
            and len(term.source.names) == 1
            and term.source.parents.isdisjoint(self.seals)
        ):
            return term.source.law
        try:
            with calculus.time_limit(0):
                return self.ask(Law.over(self.seals, term))
        except NoClosedForm:
            return None

    def variable(self, law: Distribution, letter: str) -> RandomVariable:
        """A new bound variable, whose law the step will state."""
        (variable,) = FreshVariables(self.question).draw(law, letter)
        while any(str(aside.left.body) == variable.name for aside in self.asides):
            (variable,) = FreshVariables(self.question).draw(law, letter := letter + "'")
        self.asides.append(Aside("with", Law(variable), law))
        return variable

    def replaced(self, values: dict[Basic, Basic], kind: type[Substitution] = Substitution) -> Basic:
        return restated(self.question, kind(values))


def mentions(expr: Basic, source: Basic) -> bool:
    return source in sources(Tuple(expr))


class SampleRule(Rule):
    """A rule about one sample of a question, which is tried on each in turn."""

    applies_to: ClassVar[Any] = (Expectation, Probability, Law)

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        raise NotImplementedError

    @classmethod
    def samples(cls, expr: Binder) -> list[Sample]:
        """None for a finite question, which tables answer."""
        samples = [source for source in reversed(expr.bound) if isinstance(source, Sample)]
        return samples if samples and not all_listable(expr.bound) else []

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        for sample in cls.samples(expr):
            if (right := cls.on_sample(view := SampleView(expr, sample, work))) is not None:
                work.asides += view.asides
                return right
        return None


def has_value(question: Binder, context: Context) -> bool:
    """Whether the integrand is known to be integrable, or never negative."""
    if type(question) is not Expectation or Integrability(context).holds(question.body):
        return True
    return surely(question.body >= 0, context)
