"""The algebra of expectations: constants, linearity, independence and moments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sympy import Add, And, Basic, Expr, Integral, Mul, S, Sum, sift

from exactlearn.errors import Undefined
from exactlearn.kernel.derivation import Step
from exactlearn.kernel.rule import Rule, Workspace
from exactlearn.limits.budget import MOST_DRAWS
from exactlearn.model.context import Context
from exactlearn.model.draws import sample_leaves, write_out_draws
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.written import Written
from exactlearn.model.named import Defined
from exactlearn.model.queries import Binder, Expectation, Known, KnownTwin, Law, Probability, Variance
from exactlearn.model.scope import Source, depth_of, move, sources
from exactlearn.model.statistics import Draw, SampleProduct, Total
from exactlearn.model.structure import (
    all_listable,
    independent_groups,
    inner_nouns,
    integrand,
    is_evaluated,
    is_listable,
)
from exactlearn.model.variables import RandomVariable, Seal
from exactlearn.numbers.polynomials import coefficients, normal_form

from .iterated import Elimination, carried, is_underway, last_sources
from .parameters import resolved

_LONG_TABLE = 64  # past this many atoms, a named law's moment formula reads better than its table
_LONG_CHAIN = 20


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


def _is_finite(value: Basic) -> bool:
    return not value.has(S.Infinity, S.NegativeInfinity, S.NaN, S.ComplexInfinity)


def fixed_and_random(question: Binder, term: Expr) -> tuple[Expr, Expr]:
    """A product's factors that the question does not average over, and those that it does."""
    random, fixed = sift(Mul.make_args(term), lambda factor: bool(question.random_in(factor)), binary=True)
    return Mul(*fixed), Mul(*random)


class Constant(Rule):
    """E[c] = c"""

    applies_to = Binder
    reason = "nothing in it is left to average over"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        always_possible = all(
            item is S.true or (isinstance(item, Known) and item.is_twin) for item in expr.given
        )
        if expr.random_in(expr.body) or not always_possible:
            return None
        return Finite.of([(expr.body, S.One)]) if isinstance(expr, Law) else integrand(expr)


class OnFiniteParts(Rule):
    """A theorem that needs each expectation on its right side to exist and be finite."""

    @classmethod
    def formula(cls, expr: Any) -> Basic | None:
        raise NotImplementedError

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        if (right := cls.formula(expr)) is None:
            return None
        try:
            values = list(map(work.ask, [right] if isinstance(right, Binder) else inner_nouns(right)))
        except Undefined:
            return None
        return right if all(_is_finite(value) and is_evaluated(value) for value in values) else None


def _is_along_a_chain(question: Binder) -> bool:
    """One pass along a long finite chain is quicker than a pass for each term of a sum."""
    is_long = any(source.generation > _LONG_CHAIN for source in question.bound)
    return is_long and len(Add.make_args(question.body)) > _LONG_CHAIN and all_listable(question.bound)


class Linearity(OnFiniteParts):
    """E[aX + bY + c] = a E[X] + b E[Y] + c"""

    applies_to = Expectation
    reason = "linearity of expectation"

    @classmethod
    def formula(cls, expr: Expectation) -> Basic | None:
        if expr.given or is_underway(expr) or _is_along_a_chain(expr):
            return None
        terms = []
        for term in Add.make_args(expr.body):
            fixed, random = fixed_and_random(expr, term)
            terms.append(fixed if random is S.One else fixed * expr.ask(Expectation, random))
        right = Add(*terms)
        return None if right == expr else right


class DivergentTerm(Rule):
    """Linearity where one term may diverge, or where several diverge the same way."""

    applies_to = Expectation
    reason = "linearity, since no two terms diverge in opposite ways"

    @classmethod
    def rewrite(cls, expr: Expectation, work: Workspace) -> Basic | None:
        if all_listable(expr.bound) or (right := Linearity.formula(expr)) is None:
            return None
        if not all(fixed_and_random(expr, term)[0].is_Rational for term in Add.make_args(expr.body)):
            return None
        values, refusals = [], []
        for term in Add.make_args(right):
            try:
                values.append(work.ask(term))
            except Undefined as refusal:
                refusals.append(refusal)
        divergent = [value for value in values if not _is_finite(value)]
        if len(refusals) == 1 and not divergent:
            raise refusals[0]
        add_up = len(divergent) == 1 or set(divergent) in ({S.Infinity}, {S.NegativeInfinity})
        return right if add_up and not refusals and all(map(is_evaluated, values)) else None


class IndependentFactors(OnFiniteParts):
    """E[XY] = E[X] E[Y] and P(A, B) = P(A) P(B), where the two share no randomness."""

    applies_to = (Expectation, Probability)
    reason = "independence"

    @classmethod
    def formula(cls, expr: Binder) -> Basic | None:
        join = And if isinstance(expr, Probability) else Mul
        if expr.given or is_underway(expr) or not isinstance(expr.body, join):
            return None
        groups = independent_groups(expr, expr.body.args)
        return Mul(*(expr.ask(type(expr), join(*group)) for group in groups)) if len(groups) > 1 else None


class VarianceOfSum(OnFiniteParts):
    """Var(aX + bY + c) = a^2 Var(X) + b^2 Var(Y) for independent X and Y, such as a sample's draws."""

    applies_to = Variance
    reason = "the variances of independent terms add"

    @classmethod
    def formula(cls, expr: Variance) -> Basic | None:
        if expr.given or inner_nouns(expr):
            return None
        random = [term for term in Add.make_args(expr.body) if expr.random_in(term)]
        right = Add(*(cls._of_group(expr, Add(*group)) for group in independent_groups(expr, random)))
        fixed_part = expr.body - Add(*random)
        return None if right == expr or not _is_finite(fixed_part) else right

    @staticmethod
    def _of_group(question: Variance, group: Expr) -> Expr:
        factor, term = fixed_and_random(question, group)
        if isinstance(term, Total) and question.random_in(term) == {term.sample} - sources(*term.bodies):
            seals, draw = term.sample.fresh_draw("", 1 + depth_of(question))
            return (factor * term.weight) ** 2 * term.sample.n * Variance.over(seals, term.at(draw)[0])
        return factor**2 * question.ask(Variance, term)


class SquareAboutMean(OnFiniteParts):
    """E[(aY + b)^2] = a^2 Var(Y) + (a E[Y] + b)^2"""

    applies_to = Expectation
    reason = "the variance plus the squared mean"

    @classmethod
    def formula(cls, expr: Expectation) -> Basic | None:
        if expr.given or not (expr.body.is_Pow and expr.body.exp == 2) or len(expr.bound) != 1:
            return None
        (source,) = expr.bound
        variables = getattr(source, "variables", ())
        if is_listable(source) or len(variables) != 1 or not isinstance(variables, tuple):
            return None
        terms = coefficients(expr.body.base, variables)
        if terms is None or max(terms) != (1,):
            return None
        if LawVariance.right_side(expr.ask(Variance, variables[0])) is None:
            return None
        slope, mean = terms[1,], expr.ask(Expectation, variables[0])
        return slope**2 * expr.ask(Variance, variables[0]) + (slope * mean + terms.get((0,), 0)) ** 2


class ProductOfDraws(OnFiniteParts):
    """E[f(X_1) ... f(X_n)] = E[f(X)]^n"""

    applies_to = Expectation
    reason = "the draws are independent, with one law"

    @classmethod
    def formula(cls, expr: Expectation) -> Basic | None:
        product = expr.body
        if expr.given or not isinstance(product, SampleProduct) or expr.bound != (product.sample,):
            return None
        if product.sample in sources(*product.bodies):
            return None
        seals, draw = product.sample.fresh_draw("", 1 + depth_of(expr))
        return Expectation.over(seals, product.at(draw)[0]) ** product.sample.n


class Tower(Rule):
    """E[E_sigma[g(sigma, S)]] = E[g(sigma, S)], for finite laws and an inner average over its own noise."""

    applies_to = Expectation
    reason = "the tower property"

    @classmethod
    def rewrite(cls, expr: Expectation, work: Workspace) -> Basic | None:
        body = expr.body.definition if isinstance(expr.body, Defined) else expr.body
        factor, inner = body.as_coeff_Mul()
        if expr.given or not isinstance(inner, Expectation) or inner.given or not expr.random_in(inner):
            return None
        noise = all(isinstance(source, Seal) and source.origin for source in inner.bound)
        merged = expr.ask(Expectation, move(inner.body, inner.bound, expr.scope))
        distinct = len(merged.bound) == len(expr.bound) + len(inner.bound)
        return factor * merged if noise and distinct and all_listable(merged.bound) else None


class SeparateDraws(Rule):
    """g(X_i, S) = g(X, X and the other n - 1 draws), for X independent of those and with their law."""

    applies_to = Binder
    reason = "each draw has the law of the sampled variables, and is independent of the others"

    @classmethod
    def rewrite(cls, expr: Binder, work: Workspace) -> Basic | None:
        draws = [leaf for leaf in sample_leaves(expr.args, [expr.scope]) if isinstance(leaf, Draw)]
        if not draws:
            return None
        given = (KnownTwin.make(*c.args) if isinstance(c, Known) and c.is_twin else c for c in expr.given)
        return write_out_draws(expr.ask(type(expr), expr.body, given), draws[0].sample)
