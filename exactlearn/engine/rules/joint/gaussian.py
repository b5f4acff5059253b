"""Laws, covariances and conditionals of jointly normal variables, and changes of their coordinates."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Basic, Eq, Expr, S, Tuple, exp, powsimp

from exactlearn.errors import Undefined
from exactlearn.kernel.rule import Workspace
from exactlearn.model.branching import Cases
from exactlearn.model.context import Context
from exactlearn.model.laws.finite import Dirac
from exactlearn.model.laws.joint import MultivariateNormal
from exactlearn.model.laws.lognormal import LogNormal
from exactlearn.model.laws.normal import Normal
from exactlearn.model.queries import Binder, Covariance, Expectation, Known, Law, Variance
from exactlearn.model.reading import coordinates
from exactlearn.model.scope import Substitution, sources
from exactlearn.model.structure import inner_nouns
from exactlearn.model.variables import Seal

from ..fresh_variables import FreshVariables, restated
from ..iterated import factors_of
from .family import (
    JointRule,
    Moments,
    NormalFamily,
    doubtful_divisors,
    holds,
    may_vanish,
    name_of,
    own_moments,
    vanishes,
)
from .forms import Form, bound_sides, conditions_of, is_twin, simplified, written


def linear_moments(question: Binder) -> Moments | None:
    """The moments of the body, if it is linear in normal variables and nothing is given."""
    if question.given or not (family := NormalFamily(question)).is_everything:
        return None
    parts = coordinates(question.body)
    return family.moments_of(parts) if all(family.degree(part) <= 1 for part in parts) else None


def is_linked(question: Binder) -> bool:
    """Whether it has a normal vector or a hierarchy, which one variable at a time would be slow on."""
    laws = [source.law for source in question.bound if isinstance(source, Seal)]
    deep = sum(isinstance(law, Normal) and bool(sources(law)) for law in laws) > 2
    return deep or any(isinstance(law, MultivariateNormal) for law in laws)


class LinearCovariance(JointRule):
    """Cov(a'X, b'X) = a' Cov(X) b"""

    applies_to = (Variance, Covariance)
    reason = "covariance is bilinear"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        moments = linear_moments(expr) if is_linked(expr) and not inner_nouns(expr) else None
        return moments and moments.rows[0][-1]


class LinearLaw(JointRule):
    """Law(A X + b) = Normal(A E[X] + b, A Cov(X) A')"""

    applies_to = Law
    reason = "a linear function of jointly normal variables is normal"

    @classmethod
    def rewrite(cls, expr: Law, work: Workspace) -> Basic | None:
        if (moments := linear_moments(expr)) is None:
            return None
        if all(vanishes(moments.variance(i), work.context) for i in range(expr.dimension)):
            return Dirac(tuple(moments.means) if expr.dimension > 1 else moments.means[0])
        if expr.dimension > 1:
            return MultivariateNormal.of(moments.means, moments.rows)
        if not holds(proper := moments.variance(0) > 0, work.context):
            if sources(proper):
                raise may_vanish(moments.variance(0))
            work.restrictions.append(proper)  # the answer's own condition as a law
        return Normal.of(moments.means[0], moments.variance(0))


def _equations(question: Binder, family: NormalFamily) -> Iterator[tuple[Basic, Expr | None, Expr]]:
    """Each condition, with the linear expression that it fixes, if any, and the value."""
    for item in sorted(conditions_of(question), key=is_twin, reverse=True):
        sides = (
            [item.args]
            if isinstance(item, Known)
            else [item.args, item.args[::-1]]
            if isinstance(item, Eq)
            else []
        )
        fixing = ((g, value) for g, value in sides if family.degree(g) == 1 and not question.random_in(value))
        yield item, *next(fixing, (None, S.Zero))


class NormalConditional(JointRule):
    """Given Y = y, X is normal with mean E X + Cov(X, Y) (y - E Y) / Var Y, and so on for each condition."""

    reason = "given linear conditions, jointly normal variables are normal about their regression"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if not expr.given or not (family := NormalFamily(expr)).seals:
            return None
        conditions = list(_equations(expr, family))
        if not (observed := [condition for condition in conditions if condition[1] is not None]):
            return None
        others = [item for item, fixed, _ in conditions if fixed is None]
        if any(isinstance(item, Eq) and all(map(expr.random_in, item.args)) for item in others):
            return None  # with a value put in, a null event would pass for a value to condition on
        forms = family.found_in([expr.body, *bound_sides(others)])

        def answer(moments: Moments, start: int) -> Basic:
            for place, (item, _, value) in enumerate(observed[start:], len(forms) + start):
                spread, gap = moments.variance(place), simplified(value - moments.means[place])
                if vanishes(spread, work.context):
                    work.restrictions.extend(
                        () if is_twin(item) else cls._on_support(expr, gap, work.context)
                    )
                    continue
                # Where the variance is 0, so are the gap and the covariances, and finite gains do no harm.
                is_sure = is_twin(item) or gap == 0
                gains = (simplified(entry / spread) for entry in moments.rows[place])
                if not holds(spread > 0, work.context) and not (
                    is_sure and not doubtful_divisors(Tuple(*gains), work.context)
                ):
                    if is_sure and not isinstance(expr, Law):
                        after = place - len(forms) + 1
                        informed = answer(moments.given(place, value), after)
                        return Cases([(informed, spread > 0), (answer(moments, after), S.true)])
                    if sources(spread):
                        raise may_vanish(spread)
                    work.restrictions.append(spread > 0)  # else the value has no density
                moments = moments.given(place, value)
            drawn = moments.first(len(forms)).drawn(
                FreshVariables(expr, family.seals), list(map(name_of, forms)), work.context
            )
            return restated(expr, family.replacing(dict(zip(forms, drawn, strict=True))), others)

        return answer(family.moments_of([*map(written, forms), *(fixed for _, fixed, _ in observed)]), 0)

    @staticmethod
    def _on_support(question: Binder, gap: Expr, context: Context) -> list[Basic]:
        """What it takes for a condition that the others determine to agree with them."""
        if holds(agrees := Eq(gap, 0), context):
            return []
        if sources(gap) or context.truth(agrees) is False:
            raise Undefined(
                f"{question} does not exist, because the values given lie off the support of a singular "
                "normal law: drop the condition that the others determine"
            )
        return [agrees]


class Regression(JointRule):
    """g(A X) has the law of g(Y), where each Y_j is normal given those before; the non-polynomial first."""

    reason = "in terms of the linear forms that matter, each normal given those before it"

    @staticmethod
    def _awkward(expr: Binder, family: NormalFamily) -> list[Form]:
        factors = factors_of(expr) if isinstance(expr, Expectation) else [expr.body]
        return family.found_in(
            [*bound_sides(expr.given), *(f for f in factors if not family.is_polynomial(f))]
        )

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if len((family := NormalFamily(expr)).places) < 2:
            return None
        forms = family.found_in([*bound_sides(expr.given), expr.body])
        awkward = [form for form in cls._awkward(expr, family) if form in forms]
        forms = list(dict.fromkeys([*awkward, *forms]))
        behind = expr.random_in(*map(written, awkward)).intersection(family.seals)
        is_shorter = len(forms) < len(family.places) or len(awkward) < len(behind)
        if not (family.has_vector or is_shorter):
            return None
        moments = family.moments(forms)
        drawn = moments.one_by_one(
            FreshVariables(expr, family.seals), list(map(name_of, forms)), work.context
        )
        right = restated(expr, family.replacing(dict(zip(forms, drawn, strict=True))))
        # Only a step that leaves fewer variables, in all or behind the awkward forms, is progress.
        fewer = len(NormalFamily(right).places) < len(family.places)
        plainer = len(right.random_in(*drawn[: len(awkward)])) < len(behind)
        return right if family.has_vector or fewer or plainer else None


class NormalCoordinates(JointRule):
    """p(X) = prod(p(X_j | X_1, ..., X_(j - 1))), for a normal vector whose parameters are random."""

    reason = "each coordinate of a normal vector is normal given those before it"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        for seal in expr.bound:
            if isinstance(seal, Seal) and len(seal.names) > 1 and (own := own_moments(seal.law)):
                drawn = own.one_by_one(FreshVariables(expr, [seal]), seal.names, work.context)
                return restated(expr, Substitution(dict(zip(seal.variables, drawn, strict=True))))
        return None


class LogNormalProduct(JointRule):
    """Law(X^a Y^b) = Law(exp(a U + b V)), for log-normal X and Y with the logarithms U and V."""

    applies_to = Law
    reason = "a log-normal variable is the exponential of a normal one"

    @classmethod
    def rewrite(cls, expr: Law, work: Workspace) -> Basic | None:
        seals = [seal for seal in expr.bound if isinstance(seal, Seal) and isinstance(seal.law, LogNormal)]
        if expr.given or not expr.body.is_Mul or len(seals) < 2 or expr.random_in(*(s.law for s in seals)):
            return None
        names = FreshVariables(expr)
        logs = Substitution({seal.variables[0]: exp(*names.draw(seal.law.of_log)) for seal in seals})
        return expr.ask(Law, powsimp(logs(expr.body), combine="exp"))
