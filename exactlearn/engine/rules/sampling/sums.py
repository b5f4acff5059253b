"""Sums and products over a sample, as one variable with a known law."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from sympy import Add, And, Basic, Dummy, Expr, Mul, S, Symbol, Tuple, exp, log, sift, sqrt

from exactlearn.limits.budget import MOST_DRAWS, check_count
from exactlearn.model.branching import Indicator
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.bounded import Uniform, UniformSum
from exactlearn.model.laws.counts import Binomial
from exactlearn.model.laws.gamma import ChiSquared
from exactlearn.model.laws.normal import Normal
from exactlearn.model.laws.symmetric import StudentT
from exactlearn.model.laws.written import Density
from exactlearn.model.queries import Binder, Expectation, Law, Probability
from exactlearn.model.scope import lineage, substitute
from exactlearn.model.statistics import SampleProduct, Statistic, Total
from exactlearn.model.supports import surely
from exactlearn.numbers.polynomials import coefficients

from ...integrability import Integrability
from ..fresh_variables import restated
from ..iterated import carried, factors_of, last_sources, may_iterate
from .base import ORDERED, ExpandingSubstitution, SampleRule, SampleView, by_feature, mentions, order_of

_MOST_FACTORS = 8


class SplitSums(SampleRule):
    """sum((X_i - mean)^2) = sum(X_i^2) - 2 mean sum(X_i) + n mean^2"""

    reason = "taking out of the sum what is the same for all draws"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        for leaf in view.leaves:
            if not isinstance(leaf, Total) or leaf.free_slots or view.is_plain(leaf):
                continue
            # Inner statistics are hidden, since they may use the same slots for their own draws.
            inner = {s: Dummy() for s in leaf.bodies[0].atoms(Statistic) if not s.free_slots}
            parts = by_feature(substitute(leaf.bodies[0], inner), list(leaf.slots.values()))
            if not any(f.has(*inner.values()) or view.sample in lineage(f) for f in parts):
                sums = (c * (view.n if f == 1 else Total.make(*leaf.args[:2], f)) for f, c in parts.items())
                total = substitute(Add(*sums), {symbol: s for s, symbol in inner.items()})
                return view.replaced({leaf: leaf.weight * total})
        return None


class Factorise(SampleRule):
    """E[f(X_1) ... f(X_n)] = E[f(X)]^n, for a product that may be written as exp(sum) or with extremes."""

    applies_to = (Expectation, Probability)
    reason = "the draws are independent, with one law"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        question = view.question
        if view.sample not in last_sources(question) or not view.has_only(Total, SampleProduct, *ORDERED):
            return None
        own, others = sift(factors_of(question), lambda factor: mentions(factor, view.sample), binary=True)
        choices = [cls._terms(view, factor) for factor in own]
        if not all(choices) or len(own) > _MOST_FACTORS or not may_iterate(question, view.context):
            return None
        if any(len(terms) > 1 for terms in choices) and not all(isinstance(f, Indicator) for f in own):
            return None  # the terms of a difference might both diverge
        terms = []
        for choice in product(*choices):
            each = Mul(*(each for _, each in choice))
            factors = Mul.make_args(each)
            if all(isinstance(factor, Indicator) for factor in factors):
                each = Probability.over(view.seals, And(*(factor.args[0] for factor in factors)))
            elif each != 1:
                each = Expectation.over(view.seals, each)
            terms.append(Mul(*(fixed for fixed, _ in choice)) * each**view.n)
        return carried(question, Mul(*others) * Add(*terms))

    @classmethod
    def _terms(cls, view: SampleView, factor: Expr) -> list[tuple[Expr, Expr]]:
        """The factor as one product over the draws, or as 1 less such a product."""
        if found := cls._of_one_draw(view, factor):
            return [found]
        found = (
            cls._of_one_draw(view, Indicator.assemble(~factor.args[0]))
            if isinstance(factor, Indicator)
            else None
        )
        return [(S.One, S.One), (S.NegativeOne, found[1])] if found else []

    @staticmethod
    def _of_one_draw(view: SampleView, factor: Expr) -> tuple[Expr, Expr] | None:
        """The factor as a constant times a product over the draws of one term."""
        if isinstance(factor, Indicator):
            event = factor.args[0]
            if not event.is_Relational or event.rel_op in ("==", "!="):
                return None
            for leaf, other, rank in ((event.lts, event.gts, view.n), (event.gts, event.lts, 1)):
                if (
                    isinstance(leaf, ORDERED)
                    and order_of(leaf) == rank
                    and not view.question.random_in(other)
                ):
                    return S.One, Indicator.assemble(substitute(event, {leaf: view.term(leaf)}))
            return None
        base, power = factor.as_base_exp()
        if isinstance(base, SampleProduct) and not mentions(power, view.sample):
            term = view.term(base)  # with both signs and an infinite mean, the product has no mean
            is_safe = surely(term > 0, view.context) or (
                power.is_Integer and Integrability(view.context).holds(term**power)
            )
            return (S.One, term**power) if is_safe else None
        totals = [leaf for leaf in view.leaves if isinstance(leaf, Total)]
        terms = None if mentions(base, view.sample) else coefficients(power, totals)
        if not terms or max(map(sum, terms)) != 1 or mentions(Tuple(*terms.values()), view.sample):
            return None
        each = Add(
            *(
                c * t.weight * view.term(t)
                for k, c in terms.items()
                for t, i in zip(totals, k, strict=True)
                if i
            )
        )
        is_safe = surely(base > 0, view.context)
        return (base ** terms.get((0,) * len(totals), S.Zero), base**each) if is_safe else None


def _core(view: SampleView, term: Expr) -> tuple[Expr, Expr, Expr]:
    """(a, t, b) such that the term is a t + b, with a and b the same for all draws."""
    shift, moving = term.as_independent(*view.variables, as_Add=True)
    slope, core = moving.as_independent(*view.variables, as_Add=False)
    return slope, core, shift


class TwoValued(SampleRule):
    """sum(t(X_i)) = n a + (b - a) K, with K binomial, if t is a or b; likewise each symmetric statistic."""

    reason = "the number of draws that give the second value is binomial"

    @staticmethod
    def _candidates(view: SampleView) -> Iterator[Expr]:
        terms = Tuple(*map(view.term, view.leaves))
        yield from (v for v in view.variables if terms.has(v))
        yield from sorted(terms.atoms(Indicator), key=Basic.sort_key)
        if len(set(terms)) == 1 and all(seal.law.is_table for seal in view.seals):
            yield terms[0]

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        if not view.has_only(Total, SampleProduct, *ORDERED):
            return None
        for switch in cls._candidates(view):
            x = Dummy(real=True)
            terms = substitute(Tuple(*map(view.term, view.leaves)), {switch: x})
            if terms.has(*view.variables) or not terms.has(x) or (found := cls._two(view, switch)) is None:
                continue
            count = view.variable(Binomial.make(view.n, found[2]), "K")
            first, second = (substitute(terms, {x: value}) for value in found[:2])
            rows = zip(view.leaves, first, second, strict=True)
            values = {leaf: cls._from_count(view, leaf, a, b, count) for leaf, a, b in rows}
            if None not in values.values() and not Tuple(first, second).has(
                S.Infinity, -S.Infinity, S.ComplexInfinity
            ):
                return view.replaced(values)
            view.asides.clear()
        return None

    @staticmethod
    def _two(view: SampleView, switch: Expr) -> tuple[Expr, Expr, Expr] | None:
        """The two values, and the probability of the second."""
        if isinstance(switch, Indicator):
            return S.Zero, S.One, view.ask(Probability.over(view.seals, switch.args[0]))
        law = view.law_of(switch)
        if law is None or law.size != 2:
            return None
        (first, _), (second, chance) = law.table()
        return first, second, chance

    @staticmethod
    def _from_count(view: SampleView, leaf: Statistic, a: Expr, b: Expr, count: Expr) -> Expr | None:
        if isinstance(leaf, Total):
            return leaf.weight * view.n * a + leaf.weight * (b - a) * count
        if isinstance(leaf, SampleProduct):
            return a ** (view.n - count) * b**count
        if view.holds(a <= b):
            return a + (b - a) * Indicator.assemble(count > view.n - order_of(leaf))
        return a + (b - a) * Indicator.assemble(count >= order_of(leaf)) if view.holds(a >= b) else None


class SumLaw(SampleRule):
    """sum(a t(X_i) + b) = a W + n b, where W has the named law of a sum of n draws of t(X)."""

    reason = "the law of a sum of independent draws"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        if not view.has_only(Total, SampleProduct):
            return None
        terms = {}
        for leaf in view.leaves:
            term = view.term(leaf)
            if isinstance(leaf, SampleProduct) and not surely(term > 0, view.context):
                return None
            terms[leaf] = _core(
                view,
                term if isinstance(leaf, Total) else term.args[0] if isinstance(term, exp) else log(term),
            )
        cores = {core for _, core, _ in terms.values()}
        if len(cores) > 1 or (total := cls._total(view, *cores)) is None:
            return None
        sums = {leaf: slope * total + view.n * shift for leaf, (slope, _, shift) in terms.items()}
        return view.replaced({k: k.weight * s if isinstance(k, Total) else exp(s) for k, s in sums.items()})

    @staticmethod
    def _total(view: SampleView, core: Expr) -> Expr | None:
        if not core.has(*view.variables):
            return view.n * core
        for side in (-1, 1) if isinstance(core, log) else (1,):
            law: Distribution | None = view.law_of(side * core)
            if law is not None and (total := law if view.n == 1 else law.repeated(view.n)) is not None:
                return side * view.variable(total, "W")
            if isinstance(law, Uniform) and view.n.is_Integer:
                check_count(view.n.p, MOST_DRAWS, "pieces of a density")
                total, (low, high) = UniformSum.make(view.n), law.extent
                if isinstance(view.question, Law):
                    total = Density.make(total.weight(Density.point), *total.extent)
                return side * (view.n * low + (high - low) * view.variable(total, "W"))
        return None


def quadratics_of_normal(view: SampleView) -> tuple[Normal, list[dict[tuple[int, ...], Expr]]] | None:
    """The law and the coefficients, if every statistic sums a quadratic in one normal variable."""
    if not view.has_only(Total):
        return None
    terms = Tuple(*map(view.term, view.leaves))
    used = [variable for variable in view.variables if terms.has(variable)]
    found = [coefficients(term, used) for term in terms] if len(used) == 1 else [None]
    if None in found or max((max(c, default=(0,)) for c in found if c), default=(0,)) != (2,):
        return None
    law = used[0].source.law
    is_own = used[0].source.parents.isdisjoint(view.seals)
    return (law, [c or {} for c in found]) if isinstance(law, Normal) and is_own else None


class NormalSample(SampleRule):
    """mean = m + s Z / sqrt(n), and sum((X_i - mean)^2) / s^2 ~ ChiSquared(n - 1), independently of Z."""

    reason = (
        "a normal sample's mean is independent of its sum of squares about the mean, which is chi-squared"
    )

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        if (found := quadratics_of_normal(view)) is None or not view.holds(view.n >= 2):
            return None
        (centre, _, std), n = found[0].args, view.n
        z, q, t = Dummy(real=True), Dummy(positive=True), Dummy(real=True)
        # Positive symbols let roots split and cancel.
        freedom = Dummy(positive=True, integer=True) if isinstance(n, Symbol) else n - 1
        mean = centre + std * z / sqrt(n)
        sums = [n, n * mean, n * mean**2 + std**2 * q]
        values = {
            leaf: leaf.weight * Add(*(c * sums[power] for (power,), c in terms.items()))
            for leaf, terms in zip(view.leaves, found[1], strict=True)
        }
        right = view.replaced(values, ExpandingSubstitution)
        if right.has(z) and right.has(q) and not _in_laws(right, z, q):
            shifted = {n: freedom + 1} if isinstance(n, Symbol) and len(view.question.bound) == 1 else {}
            degrees = freedom if shifted else n - 1
            ratio = restated(right, ExpandingSubstitution({z: t * sqrt(q) / sqrt(degrees), **shifted}))
            if not ratio.has(q):
                back = {freedom: n - 1} if shifted else {}
                return substitute(ratio, {t: view.variable(StudentT.make(n - 1), "T"), **back})
        laws = {z: (Normal.of(S.Zero, S.One), "Z"), q: (ChiSquared.make(n - 1), "Q")}
        return substitute(
            right, {s: view.variable(*law) for s, law in laws.items() if s in right.free_symbols}
        )


def _in_laws(question: Binder, *symbols: Basic) -> bool:
    return any(source.law.has(*symbols) for source in question.bound if hasattr(source, "law"))
