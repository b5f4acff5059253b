"""Dirichlet shares and multinomial counts, and the posterior of the one given the other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sympy import Add, And, Basic, Contains, Eq, Expr, Integer, Mul, Or, S, Tuple

from exactlearn.errors import NoClosedForm
from exactlearn.kernel.rule import Workspace
from exactlearn.model.branching import Indicator
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.bounded import Beta
from exactlearn.model.laws.counts import Binomial
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.joint import Dirichlet
from exactlearn.model.laws.multinomial import Multinomial
from exactlearn.model.queries import Binder, Expectation, Known, Law
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Substitution, depth_of, sources
from exactlearn.model.structure import all_listable
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.polynomials import coefficients

from ...finite.tabulate import count_of
from ..conditioning import impossible
from ..fresh_variables import FreshVariables, restated
from ..iterated import Elimination, carried, last_sources
from .family import JointRule, holds
from .forms import Forms, bound_sides, conditions_of, is_twin, simplified

_LONGEST_TABLE = 2_000


def share_seals(question: Binder) -> Iterator[Seal]:
    """The seals that divide a whole into parts, but for counts that a short table serves."""
    for seal in question.bound:
        law = seal.law if isinstance(seal, Seal) else None
        if isinstance(law, Dirichlet) or (
            isinstance(law, Multinomial)
            and ((law.size or 0) > _LONGEST_TABLE or not all_listable(question.bound))
        ):
            yield seal


class MixedMoments(Elimination):
    """E[sum of c_k X^k] = sum of c_k m_k, where k lists a power for each share or count."""

    applies_to = Expectation
    reason = "the mixed moments of the law"

    @classmethod
    def eliminated(cls, expr: Binder, context: Context) -> Basic | None:
        for seal in share_seals(expr):
            if seal in last_sources(expr) and (terms := coefficients(expr.body, seal.variables)) is not None:
                return carried(expr, Add(*(c * seal.law.mixed_moment(powers) for powers, c in terms.items())))
        return None


class MultinomialGenerating(Elimination):
    """E[the product of z_i^X_i] = (the sum of p_i z_i)^n"""

    applies_to = Expectation
    reason = "the generating function of the multinomial law"

    @classmethod
    def eliminated(cls, expr: Binder, context: Context) -> Basic | None:
        seal = next(share_seals(expr), None)
        if seal is None or expr.given or len(expr.bound) > 1 or not isinstance(seal.law, Multinomial):
            return None
        reader, outside, bases = Forms(expr, [seal]), S.One, dict.fromkeys(seal.variables, S.One)
        for base, power in (factor.as_base_exp() for factor in Mul.make_args(expr.body)):
            if not (base.is_positive and reader.is_fixed(base) and reader.degree(power) <= 1):
                return None
            form, constant = reader.linear(power)
            outside *= base**constant
            for variable, weight in form:
                bases[variable] *= base**weight
        trials, masses = seal.law.args
        return outside * Add(*map(Mul, masses, bases.values())) ** trials


class MergedCategories(JointRule):
    """(X_1 + X_2, X_3, ...) has the law of the same family with the weights (w_1 + w_2, w_3, ...)."""

    applies_to = Law
    reason = "merging categories keeps the law in its family"

    @classmethod
    def rewrite(cls, expr: Law, work: Workspace) -> Basic | None:
        seal = next(share_seals(expr), None)
        if seal is None or expr.given or len(expr.bound) > 1 or expr.dimension == 1:
            return None
        groups = [Add.make_args(part) for part in expr.body]
        members = [member for group in groups for member in group]
        if len(members) != len(seal.names) or set(members) != set(seal.variables):
            return None
        weights = (Add(*(seal.law.args[-1][member.args[1]] for member in group)) for group in groups)
        return seal.law.make(*seal.law.args[:-1], Tuple(*weights))


class StickBreaking(JointRule):
    """X_k = B_k (1 - X_1 - ... - X_(k - 1)) for beta B_k; a count is binomial in the trials that are left.

    Categories that the question does not tell apart are merged first.
    """

    reason = "each category takes its part of what those before it leave"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if (seal := next(share_seals(expr), None)) is None:
            return None
        reader = Forms(expr, [seal])
        forms = reader.found_in([*bound_sides(expr.given), expr.body])
        columns = list(map(dict, forms))
        alike: dict[tuple[Expr, ...], list[RandomVariable]] = defaultdict(list)
        for variable in dict.fromkeys([*(v for form in forms for v, _ in form), *seal.variables]):
            alike[tuple(column.get(variable, S.Zero) for column in columns)].append(variable)
        parts = list(cls._parts(seal.law, list(alike.values()), FreshVariables(expr, [seal])))
        values = {
            form: Add(*(weights[k] * part for weights, part in zip(alike, parts, strict=True)))
            for k, form in enumerate(forms)
        }
        tidied = {form: simplified(value) if value.is_Add else value for form, value in values.items()}
        return restated(expr, reader.replacing(tidied))

    @staticmethod
    def _parts(
        law: Distribution, groups: Sequence[Sequence[RandomVariable]], names: FreshVariables
    ) -> Iterator[Expr]:
        weights = [Add(*(law.args[-1][member.args[1]] for member in group)) for group in groups]
        left = S.One if isinstance(law, Dirichlet) else law.args[0]
        for place, (group, weight) in enumerate(zip(groups[:-1], weights, strict=False)):
            name = group[0].name if len(group) == 1 else ""
            if isinstance(law, Dirichlet):
                (share,) = names.draw(Beta.make(weight, Add(*weights[place + 1 :])), "" if place else name)
                yield left * share
                left *= 1 - share
            else:
                chance = simplified(weight / (1 - Add(*weights[:place]))) if weight != 0 else weight
                (count,) = names.draw(Binomial.make(left, chance), name)
                yield count
                left -= count
        yield left


class StickBreakingGiven(StickBreaking):
    """The same under conditions, where it is tried before they are removed."""

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        return super().rewrite(expr, work) if expr.given else None


def _priors(question: Binder) -> list[Seal]:
    return [
        s for s in share_seals(question) if isinstance(s.law, Dirichlet) and not question.random_in(s.law)
    ]


def _redrawn(
    question: Binder, prior: Seal, totals: dict[RandomVariable, Expr], trials: Expr
) -> dict[Basic, Basic]:
    """A share that is not asked about takes the remaining trials, so that random counts visibly add up."""
    if spare := [share for share in prior.variables if not question.body.has(share)]:
        totals = totals | {
            spare[-1]: totals[spare[-1]] + Add(*prior.law.args[0], trials) - Add(*totals.values())
        }
    posterior = FreshVariables(question, [prior]).draw(Dirichlet.make(Tuple(*totals.values())), *prior.names)
    return dict(zip(prior.variables, posterior, strict=True))


class DirichletPosterior(JointRule):
    """Law(p | counts) = Dirichlet(a + counts), for p ~ Dirichlet(a)."""

    reason = "the counts add to the concentrations of a Dirichlet prior"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        items = conditions_of(expr)
        seen: dict[Basic, Basic] = {}
        for item in items:
            if isinstance(item, (Known, Eq)) and not expr.random_in(item.args[1]):
                seen.setdefault(item.args[0], item)
        for prior in _priors(expr):
            totals = dict(zip(prior.variables, prior.law.args[0], strict=True))
            values: dict[Basic, Basic] = {}
            trials = S.Zero
            for child in (s for s in expr.bound if isinstance(s, Seal) and prior in s.parents):
                if (found := cls._counts(expr, child, prior, seen)) is None:
                    continue
                point, counts, possible = found
                trials += child.law.args[0] if isinstance(child.law, Multinomial) else 1
                if not all(is_twin(seen[v]) for v in child.variables if v in seen):
                    work.restrictions += cls._required(expr, possible, work.context)
                values.update(zip(child.variables, point, strict=True))
                for share, count in counts:
                    totals[share] += count
            if values:
                used = {seen[variable] for variable in values if variable in seen}
                replace = Substitution(values | _redrawn(expr, prior, totals, trials))
                return restated(expr, replace, (item for item in items if item not in used))
        return None

    @staticmethod
    def _counts(
        question: Binder, child: Seal, prior: Seal, seen: dict[Basic, Basic]
    ) -> tuple[list[Expr], list[tuple[Basic, Expr]], Basic] | None:
        """The observed value of a draw, how often it shows each share, and when it can occur."""
        law, point = child.law, [seen[v].args[1] if v in seen else None for v in child.variables]
        if not isinstance(law, (Multinomial, Finite)) or question.random_in(law.args[0]):
            return None
        if not set(law.args[1]) <= set(prior.variables):
            return None
        if isinstance(law, Multinomial) and sum(k is None for k in point) <= 1:
            rest = law.args[0] - Add(*(k for k in point if k is not None))
            point = [rest if k is None else k for k in point]
            possible = And(law.support(point), *(Contains(k, S.Integers) for k in point))
            return point, list(zip(law.args[1], point, strict=True)), possible
        if isinstance(law, Multinomial) or len(point) > 1 or point[0] is None:
            return None
        if not all(value.is_number for value in law.args[0]):
            return None
        events = [Eq(point[0], value) for value in law.args[0]]
        return point, list(zip(law.args[1], map(Indicator.assemble, events), strict=True)), Or(*events)

    @staticmethod
    def _required(question: Binder, possible: Basic, context: Context) -> list[Basic]:
        if holds(possible, context):
            return []
        if sources(possible):
            raise NoClosedForm(f"cannot show that what is given in {question} can occur: give numbers")
        if context.truth(possible) is False:
            raise impossible(question)
        return list(And.make_args(possible))


class DirichletSamplePosterior(JointRule):
    """Law(p | S) = Dirichlet(a + the counts in S), for a whole sample of categories."""

    reason = DirichletPosterior.reason

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        known = next((c for c in expr.given if is_twin(c) and isinstance(c.bound, Sample)), None)
        if known is None or len(known.bound.templates) > 1 or len(known.bound.parents) != 1:
            return None
        (prior,), law = known.bound.parents, known.bound.templates[0].source.law
        others = [item for item in expr.given if item is not known]
        if prior not in _priors(expr) or known.bound in expr.random_in(expr.body, *others):
            return None
        if not (isinstance(law, Finite) and set(law.args[1]) <= set(prior.variables)):
            return None
        if not all(value.is_number for value in law.args[0]):
            return None
        totals = dict(zip(prior.variables, prior.law.args[0], strict=True))
        for value, share in law.table():
            totals[share] += count_of(known.value, Integer(1 + depth_of(expr)), Tuple(value))
        return restated(expr, Substitution(_redrawn(expr, prior, totals, known.bound.n)), others)
