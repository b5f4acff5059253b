"""Expectations of polynomials, by averaging over one source at a time, given all the others."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Add, Basic, Expr, Integral, Mul, S, Sum, sift

from exactlearn.errors import Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.limits.budget import MOST_DRAWS
from exactlearn.model.context import Context
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.written import Written
from exactlearn.model.queries import Binder, Expectation, Variance
from exactlearn.model.scope import Source
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.polynomials import coefficients, normal_form

from .iterated import Elimination, carried, last_sources
from .parameters import resolved

_LONG_TABLE = 64  # past this many atoms, a named law's moment formula reads better than its table


def _has_moment_formula(seal: Source) -> bool:
    if not isinstance(seal, Seal) or seal.law.dimension > 1 or isinstance(seal.law, Written):
        return False
    return seal.law.size is None or (seal.law.size > _LONG_TABLE and not isinstance(seal.law, Finite))


def is_finite(moment: Expr) -> bool:
    return not moment.has(S.Infinity, S.NegativeInfinity, S.NaN, S.ComplexInfinity, Integral, Sum)


class LawVariance(Rule):
    """Var(X) = m_2 - m_1^2, from the moments of the law of X."""

    applies_to = Variance
    reason = "the variance of its law"

    @classmethod
    def rewrite(cls, expr: Variance, work: Workspace) -> Basic | None:
        variable = expr.body
        if expr.given or not isinstance(variable, RandomVariable) or expr.bound != (variable.source,):
            return None
        law = variable.source.law
        if not _has_moment_formula(variable.source) or isinstance(law, Binder):
            return None
        first, second = law.moment(1), law.moment(2)
        return normal_form(second - first**2) if is_finite(second) else None


class VariableMoments(Elimination):
    """E[sum of c_k Y^k] = E[sum of c_k m_k], with m_k the k-th moment of the law of Y."""

    applies_to = Expectation

    @staticmethod
    def _chosen(expr: Binder) -> list[RandomVariable]:
        variables = [seal.variables[0] for seal in last_sources(expr) if _has_moment_formula(seal)]
        variables = [variable for variable in variables if highest_power(expr.body, [variable]) <= MOST_DRAWS]
        if len(variables) < 2 or coefficients(expr.body, variables) is None:
            return [variable for variable in variables if coefficients(expr.body, [variable]) is not None]
        return variables

    @classmethod
    def eliminated(cls, expr: Binder, context: Context) -> Basic | None:
        if expr.body.has(S.Infinity, S.NegativeInfinity) or not (variables := cls._chosen(expr)):
            return None
        # The other factors stay as they are: later rules look for windows and indicators among them.
        others, polynomial = sift(
            Mul.make_args(expr.body), lambda f: f.free_symbols.isdisjoint(variables), binary=True
        )
        terms = coefficients(Mul(*polynomial), variables) or {}
        moments = [
            {k: resolved(variable.source.law.moment(k), context) for k in {powers[i] for powers in terms}}
            for i, variable in enumerate(variables)
        ]
        is_one_moment = list(terms.values()) == [1] and len(expr.bound) == 1 and not others
        is_one_moment &= not any(moment.has(Integral, Sum) for moment in moments[0].values())
        if not is_one_moment and not all(is_finite(m) for found in moments for m in found.values()):
            return None
        if S.NaN in moments[0].values():
            raise Undefined(f"{expr} does not exist: the tails of {variables[0].source.law} are too heavy")
        products = (c * Mul(*map(dict.get, moments, powers)) for powers, c in terms.items())
        return carried(expr, Mul(*others) * Add(*products))

    def explain(self, step: Step) -> str:
        return (
            "the mean of its law" if isinstance(step.left.body, RandomVariable) else "the moments of the law"
        )


def highest_power(expr: Basic, leaves: Sequence[Basic]) -> int:
    """A bound on the degree of the expression in the leaves, if it is a polynomial in them."""
    if expr in leaves:
        return 1
    if expr.is_Pow and expr.exp.is_Integer:
        return abs(expr.exp.p) * highest_power(expr.base, leaves)
    degrees = [highest_power(arg, leaves) for arg in expr.args] if expr.is_Add or expr.is_Mul else [0]
    return sum(degrees) if expr.is_Mul else max(degrees)
