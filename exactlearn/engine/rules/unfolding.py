"""Removes a variable by the cases of its law: a single value, a few values, or a mixture's components."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sympy import Add, Basic, Complement, Contains, Expr, FiniteSet, Interval, Range, Tuple, Union

from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.limits.budget import MOST_DRAWS, check_count
from exactlearn.model.laws.compound import Compound
from exactlearn.model.laws.finite import Dirac
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.queries import Binder, Expectation, Probability
from exactlearn.model.reading import protect
from exactlearn.model.scope import Substitution, substitute
from exactlearn.model.structure import all_listable, integrand
from exactlearn.model.variables import Seal

from .fresh_variables import restated
from .iterated import DeltaWindow, Iterated, carried, last_sources, may_iterate, unconditioned

_FEW = 12
_PLAIN_SETS = (Interval, FiniteSet, Union, Range, Complement)


def point_of(seal: Seal, value: Basic) -> dict[Basic, Basic]:
    return dict(zip(seal.variables, value if isinstance(value, Tuple) else [value], strict=True))


class Alias(Rule):
    """g(X) = g(c), for X ~ Dirac(c)."""

    applies_to = Binder
    reason = "a variable with one value is that value"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        seal = next((s for s in expr.bound if isinstance(s, Seal) and isinstance(s.law, Dirac)), None)
        is_long = any(isinstance(s, Seal) and (s.law.size or 0) > MOST_DRAWS for s in expr.bound)
        if seal is None or (all_listable(expr.bound) and not is_long):
            return None
        return restated(expr, Substitution(point_of(seal, seal.law.args[0])))


class Membership(Rule):
    """X in [a, b] = (a <= X and X <= b), and likewise for other plain sets."""

    applies_to = Binder
    reason = "writing the set as comparisons"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        claims = [claim for claim in expr.atoms(Contains) if isinstance(claim.args[1], _PLAIN_SETS)]
        if not claims or all_listable(expr.bound) or any(isinstance(c.args[0], Tuple) for c in claims):
            return None
        right = restated(expr, Substitution({c: protect(c.args[1].as_relational(c.args[0])) for c in claims}))
        return None if right == expr else right


class _TotalProbability(Rule):
    """E[g] = the sum over the cases of E[weight * g]. It needs no hypothesis, but to be written as one."""

    applies_to = (Expectation, Probability)

    @classmethod
    def cases(cls, expr: Binder) -> Iterable[tuple[Expr, dict[Basic, Basic]]] | None:
        raise NotImplementedError

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if all_listable(expr.bound) or (cases := cls.cases(expr)) is None:
            return None
        terms = [weight * substitute(integrand(expr), values) for weight, values in cases if weight != 0]
        if not may_iterate(expr, work.context):
            return Add(*(expr.ask(Expectation, term) for term in terms))
        if (
            expr.given
            or (len(terms) > _FEW and not expr.has(DeltaWindow))
            or all(all_listable(expr.random_in(term)) for term in terms)
        ):
            return carried(expr, Add(*terms))
        return Add(*(expr.ask(Iterated, term) for term in terms))


class SumOut(_TotalProbability):
    """E[f(K, Z)] = the sum of E[P(K = k | Z) f(k, Z)], for a finite K among variables that are not."""

    reason = "summing over the values of a finite variable"

    @staticmethod
    def _candidates(expr: Binder) -> Iterator[Seal]:
        ordered = dict.fromkeys([*last_sources(expr), *unconditioned(expr)])
        return (source for source in ordered if isinstance(source, Seal) and source.law.size)

    @classmethod
    def cases(cls, expr: Binder) -> Iterable[tuple[Expr, dict[Basic, Basic]]] | None:
        if (seal := next(cls._candidates(expr), None)) is None:
            return None
        check_count(seal.law.size or 0, MOST_DRAWS, "terms written out one by one")
        return [(mass, point_of(seal, value)) for value, mass in seal.law.table()]


class SumOutFew(SumOut):
    """A short table goes before any integral, which is then one with numbers in it."""

    @staticmethod
    def _candidates(expr: Binder) -> Iterator[Seal]:
        return (seal for seal in SumOut._candidates(expr) if (seal.law.size or 0) <= _FEW)


class SplitMixture(_TotalProbability):
    """E[g(X)] = the sum of w_j E[g(X_j)], where X_j has the j-th component of the mixture as its law."""

    reason = "one term for each component of the mixture, by its number"

    @classmethod
    def cases(cls, expr: Binder) -> Iterable[tuple[Expr, dict[Basic, Basic]]] | None:
        laws = ((s, s.law) for s in unconditioned(expr) if isinstance(s, Seal))
        mixed = ((s, law.as_mixture() if isinstance(law, Compound) else law) for s, law in laws)
        seal, mixture = next(((s, law) for s, law in mixed if isinstance(law, Mixture)), (None, None))
        if seal is None or mixture is None:
            return None
        cases = []
        for place, (weight, law) in enumerate(mixture.components, start=1):
            names = tuple(f"{name}{',' if '_' in name else '_'}{place}" for name in seal.names)
            component = Seal(names, law, seal.scope, f"component {seal.origin}")
            cases.append((weight, dict(zip(seal.variables, component.variables, strict=True))))
        return cases
