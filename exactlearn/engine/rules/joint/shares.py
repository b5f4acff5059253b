"""Dirichlet shares and multinomial counts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sympy import Add, Basic, Expr, Mul, S, Tuple

from exactlearn.model.context import Context
from exactlearn.model.laws.base import Distribution
from exactlearn.model.laws.bounded import Beta
from exactlearn.model.laws.counts import Binomial
from exactlearn.model.laws.joint import Dirichlet
from exactlearn.model.laws.multinomial import Multinomial
from exactlearn.model.queries import Binder, Expectation, Law
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.polynomials import coefficients

from ..base import all_listable
from ..iterated import Elimination, carried, last_sources
from ..reduction import FreshVariables, restated
from .family import JointRule
from .forms import Forms, bound_sides, neat

_LONGEST_TABLE = 2_000


def divided(question: Binder) -> Iterator[Seal]:
    """The seals that divide a whole into parts, but for counts that a short table serves."""
    for seal in question.bound:
        law = seal.law if isinstance(seal, Seal) else None
        if isinstance(law, Dirichlet) or (
            isinstance(law, Multinomial)
            and ((law.size or 0) > _LONGEST_TABLE or not all_listable(question.bound))
        ):
            yield seal


class MixedMoments(Elimination):
    applies_to = Expectation
    reason = "the mixed moments of the law"

    @classmethod
    def rewrite(cls, expr: Binder, context: Context) -> Basic | None:
        for seal in divided(expr):
            if seal in last_sources(expr) and (terms := coefficients(expr.body, seal.variables)) is not None:
                return carried(expr, Add(*(c * seal.law.mixed_moment(powers) for powers, c in terms.items())))
        return None


class CountsGenerating(Elimination):
    """E[the product of z_i^X_i] = (the sum of p_i z_i)^n"""

    applies_to = Expectation
    reason = "the generating function of the multinomial law"

    @classmethod
    def rewrite(cls, expr: Binder, context: Context) -> Basic | None:
        seal = next(divided(expr), None)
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
    applies_to = Law
    reason = "merging categories keeps the law in its family"

    @classmethod
    def rewrite(cls, expr: Law, context: Context, needs: list[Basic]) -> Basic | None:
        seal = next(divided(expr), None)
        if seal is None or expr.given or len(expr.bound) > 1 or expr.dimension == 1:
            return None
        groups = [Add.make_args(part) for part in expr.body]
        members = [member for group in groups for member in group]
        if len(members) != len(seal.names) or set(members) != set(seal.variables):
            return None
        weights = (Add(*(seal.law.args[-1][member.args[1]] for member in group)) for group in groups)
        return seal.law.make(*seal.law.args[:-1], Tuple(*weights))


class OneAtATime(JointRule):
    """Categories that the question does not tell apart are merged, and each takes part of what is left."""

    reason = "each category takes its part of what those before it leave"

    @classmethod
    def rewrite(cls, expr: Binder, context: Context, needs: list[Basic]) -> Basic | None:
        if (seal := next(divided(expr), None)) is None:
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
        tidied = {form: neat(value) if value.is_Add else value for form, value in values.items()}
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
                chance = neat(weight / (1 - Add(*weights[:place]))) if weight != 0 else weight
                (count,) = names.draw(Binomial.make(left, chance), name)
                yield count
                left -= count
        yield left


class OneAtATimeGiven(OneAtATime):
    @classmethod
    def rewrite(cls, expr: Binder, context: Context, needs: list[Basic]) -> Basic | None:
        return super().rewrite(expr, context, needs) if expr.given else None
