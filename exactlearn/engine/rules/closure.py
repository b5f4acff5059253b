"""Sums and affine maps that stay in a named family."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from sympy import Add, Basic, Dummy, Expr, Ne, S
from sympy.core.relational import Relational

from exactlearn.errors import NoClosedForm
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.formulas import line
from exactlearn.model.laws.written import Written
from exactlearn.model.queries import Binder, Known, Law
from exactlearn.model.scope import Source, Substitution, sources
from exactlearn.model.statistics import OfSample
from exactlearn.model.structure import all_listable
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.model.working import Aside, Working
from exactlearn.numbers.polynomials import normal_form

from .algebra import fixed_and_random
from .fresh_variables import FreshVariables, restated
from .iterated import DeltaWindow
from .parameters import Parameters


def scaled(law: Distribution, slope: Expr, shift: Expr, context: Context) -> Distribution | None:
    """The named law of slope * X + shift, for a slope whose sign only the conditions may tell."""
    if slope.is_number:
        return law.scaled(slope, shift) if slope != 0 else None
    fixed = Parameters(slope, context)
    for side in (1, -1):
        if fixed.context.truth(side * fixed.hide(slope) > 0):
            size = Dummy(positive=True)
            found = law.scaled(side * size, shift)
            return found and Substitution({size: side * slope})(found)
    return law.scaled(slope, shift) if fixed.context.truth(Ne(fixed.hide(slope), 0)) else None


class AffineMap(Rule):
    """Law(a X + b) is in the family of X, where the family says so."""

    applies_to = Law
    reason = "an affine map keeps the law in its family"

    @classmethod
    def rewrite(cls, expr: Law, work: Workspace) -> Basic | None:
        if expr.given or len(expr.bound) != 1 or all_listable(expr.bound) or expr.dimension > 1:
            return None
        (seal,) = expr.bound
        if not isinstance(seal, Seal) or len(seal.names) > 1:
            return None
        found = line(expr.body, seal.variables[0])
        return found and scaled(seal.law, *found, work.context)


def _is_term(feature: Expr) -> bool:
    """Whether it is one node of the expression, and has no sum of its own to look into."""
    return not (feature.is_Mul or feature.is_Add or isinstance(feature, (Indicator, DeltaWindow, Cases)))


class _Terms:
    """How each variable enters the sums of a question: through which functions, with which coefficients."""

    def __init__(self, question: Binder) -> None:
        self.question = question
        self.uses: dict[Source, dict[Expr, dict[Basic, Expr]]] = defaultdict(lambda: defaultdict(dict))
        self.tied = set().union(*(source.parents for source in question.bound))
        for part in (question.body, *(c.bound if isinstance(c, Known) else c for c in question.given)):
            self._visit(part)

    def _bound_in(self, expr: Basic) -> list[Source]:
        return [source for source in sources(expr) if self.question.binds(source)]

    def _visit(self, expr: Basic) -> None:
        if not isinstance(expr, (Expr, Relational)):
            for arg in expr.args:
                self._visit(arg)
            return
        sides = zip(expr.args, (1, -1), strict=True) if expr.is_Relational else [(expr, 1)]
        for term in (sign * term for side, sign in sides for term in Add.make_args(side)):
            coefficient, feature = fixed_and_random(self.question, term)
            found = self._bound_in(feature)
            if len(found) == 1 and isinstance(found[0], Seal) and _is_term(feature):
                weights = self.uses[found[0]][feature]
                weights[expr] = weights.get(expr, S.Zero) + coefficient
            elif isinstance(feature, OfSample):
                self.tied.update(found)
            else:
                for arg in [feature] if feature.is_Add else feature.args:
                    self._visit(arg)

    def groups(self) -> Iterator[list[tuple[Expr, Expr]]]:
        """Functions of different variables, with weights, that are only ever used as one weighted sum."""
        alike = defaultdict(list)
        for source in self.question.bound:
            if source not in self.tied and len(self.uses.get(source, ())) == 1:
                ((feature, weights),) = self.uses[source].items()
                first = next(iter(weights.values()))
                if first != 0:
                    shape = frozenset((form, normal_form(weight / first)) for form, weight in weights.items())
                    alike[shape].append((feature, first))
        for members in alike.values():
            if len(members) > 1:
                yield sorted(
                    members,
                    key=lambda member: (not member[1].is_number, member[1].could_extract_minus_sign()),
                )


class MergeSummands(Rule):
    """g(a X + b Y) has the law of g(a W), for independent X and Y and a named law of W = X + (b/a) Y."""

    applies_to = Binder
    reason = "a sum of independent terms that stays in their family"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if len(expr.bound) < 2 or all_listable(expr.bound):
            return None
        for members in _Terms(expr).groups():
            for place, (first, unit) in enumerate(members[:-1]):
                if unit.is_number or work.context.truth(Ne(unit, 0)):
                    others = [(term, normal_form(weight / unit)) for term, weight in members[place + 1 :]]
                    if (right := cls._merged(expr, first, others, work)) is not None:
                        return right
        return None

    @staticmethod
    def _named_law(feature: Expr, work: Workspace) -> Distribution | None:
        """That of a function of one variable, given that variable's parents."""
        if isinstance(feature, RandomVariable):
            return feature.source.law if feature.source.law.dimension == 1 else None
        try:
            law = work.ask(Law.over(sources(feature), feature)) if len(sources(feature)) == 1 else None
        except NoClosedForm:
            return None
        return None if isinstance(law, Written) else law

    @classmethod
    def _merged(
        cls, expr: Binder, first: Expr, others: list[tuple[Expr, Expr]], work: Workspace
    ) -> Basic | None:
        law, terms = cls._named_law(first, work), {first: S.One}
        for feature, weight in others if law is not None else ():
            term = cls._named_law(feature, work)
            term = term and (term.scaled(weight, S.Zero) or scaled(term, weight, S.Zero, work.context))
            if law and term and (total := law.plus(term)) is not None:
                law, terms[feature] = total, weight
        if law is None or len(terms) == 1:
            return None
        (variable,) = FreshVariables(expr).draw(law)
        work.asides.append(Aside("write", variable, Add(*(weight * term for term, weight in terms.items()))))
        return restated(expr, Substitution(dict.fromkeys(terms, S.Zero) | {first: variable}))

    def working(self, step: Step) -> Working:
        variable = step.asides[0].left
        return Working(before=(*step.asides, Aside("then", Law(variable), variable.source.law)))
