"""Order statistics, for any size of sample and any law, and the spacings of uniform and exponential ones."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate, combinations_with_replacement, pairwise
from math import comb

from flint import fmpq
from sympy import Add, Basic, Dummy, Eq, Expr, Integer, Mul, Not, S, Tuple, factorial, harmonic, sift
from sympy.core.symbol import Str

from exactlearn.limits.budget import MOST_DRAWS, check_count
from exactlearn.model.branching import Indicator
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.bounded import Beta, Uniform
from exactlearn.model.laws.countable import Geometric
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.formulas import choose, line
from exactlearn.model.laws.gamma import Exponential
from exactlearn.model.queries import Expectation, Probability
from exactlearn.model.samples import Sample
from exactlearn.model.scope import depth_of, substitute
from exactlearn.model.statistics import AtLeastScore, Ranked, Slot, Statistic, Total
from exactlearn.model.structure import integrand
from exactlearn.model.supports import is_whole, surely
from exactlearn.model.variables import Seal
from exactlearn.numbers.polynomials import coefficients, normal_form
from exactlearn.numbers.rationals import from_fmpq

from ...piecewise import described, rows_of
from ..iterated import Iterated, carried, factors_of, last_sources, may_iterate
from ..parameters import Parameters, collected
from .base import (
    ORDERED,
    ExpandingSubstitution,
    SampleRule,
    SampleView,
    by_feature,
    has_value,
    mentions,
    order_of,
)

_MOST_PAIRS = 40  # values of a finite law, for the joint table of its extremes


def uniform_rank(rank: Expr, n: Expr) -> Beta:
    """The law of an order statistic of uniform draws."""
    return Beta.make(rank, n - rank + 1)


def at_least(rank: Expr, n: Expr, chance: Expr) -> Expr:
    """The probability that so many of n draws fall where each falls with this chance."""
    return chance if chance in (0, 1) else uniform_rank(rank, n).cdf_inside(chance)


def ranks_in(view: SampleView, strictly: bool) -> list[Expr] | None:
    """The ranks in the question in increasing order, if the conditions settle it."""
    ranks = list(dict.fromkeys(order_of(leaf) for leaf in view.leaves if isinstance(leaf, ORDERED)))
    ranks = sorted(ranks, key=lambda rank, every=tuple(ranks): sum(view.holds(k <= rank) for k in every))  # type: ignore[misc]
    return ranks if all(view.holds(a < b if strictly else a <= b) for a, b in pairwise(ranks)) else None


def ordered_law(view: SampleView) -> Distribution | None:
    """The law of what is put in order, if that is one expression whose law is quick to find."""
    terms = {view.term(leaf) for leaf in view.leaves if isinstance(leaf, ORDERED)}
    if len(terms) != 1:
        return None
    (term,) = terms
    is_affine = any(
        (found := line(term, v)) and not Tuple(*found).has(*view.variables) for v in view.variables
    )
    return view.law_of(term) if is_affine or all(seal.law.is_table for seal in view.seals) else None


def in_gap(view: SampleView, ranks: list[Expr], gap: Expr) -> Basic | None:
    """The question in terms of the gap between two order statistics, if it needs no more."""
    lower = Dummy(real=True)
    values = {leaf: lower + (gap if order_of(leaf) == ranks[1] else 0) for leaf in view.leaves}
    right = view.replaced(values, ExpandingSubstitution)
    return None if lower in right.free_symbols else right


class OrderEvent(SampleRule):
    """P(X_(k) <= c) = P(Binomial(n, F(c)) >= k)"""

    applies_to = (Expectation, Probability)
    reason = "it says how many draws lie below a point, and that count is binomial"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        question = view.question
        if len(view.leaves) != 1 or not view.has_only(*ORDERED) or view.sample not in last_sources(question):
            return None
        own, others = sift(factors_of(question), lambda factor: mentions(factor, view.sample), binary=True)
        event = own[0].args[0] if len(own) == 1 and isinstance(own[0], Indicator) else S.true
        (leaf,) = view.leaves
        event = event.reversed if event.is_Relational and event.rhs == leaf else event
        if not event.is_Relational or event.lhs != leaf or question.random_in(event.rhs):
            return None
        term = view.term(leaf)
        up_to, below = (
            at_least(order_of(leaf), view.n, Probability.over(view.seals, side))
            for side in (term <= event.rhs, term < event.rhs)
        )
        chances = {"<=": up_to, "<": below, ">": 1 - up_to, ">=": 1 - below, "==": up_to - below}
        chance = chances.get(event.rel_op, 1 - up_to + below)
        return carried(question, Mul(*others) * chance) if may_iterate(question, view.context) else None


class UniformOrder(SampleRule):
    """U_(k) ~ Beta(k, n - k + 1), U_(k) - U_(j) ~ U_(k - j), and U_(j) / U_(k) ~ Beta(j, k - j)."""

    reason = "uniform order statistics, their gaps and their ratios have beta laws"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        if not view.has_only(*ORDERED) or not isinstance(law := ordered_law(view), Uniform):
            return None
        if (ranks := ranks_in(view, strictly=True)) is None:
            return None
        low, high = law.extent
        if len(ranks) == 2 and (right := in_gap(view, ranks, gap := Dummy(positive=True))) is not None:
            share = view.variable(uniform_rank(ranks[1] - ranks[0], view.n), "B")
            return substitute(right, {gap: (high - low) * share})
        values, width, size = {}, high - low, view.n
        for rank in reversed(ranks):  # below an order statistic, the draws are uniform again
            width *= view.variable(uniform_rank(rank, size), "B")
            values[rank], size = low + width, rank - 1
        return view.replaced({leaf: values[order_of(leaf)] for leaf in view.leaves})


class DiscreteOrder(SampleRule):
    """P(X_(k) = v) = P(X_(k) <= v) - P(X_(k) < v), and P(a <= min, max <= b) = P(a <= X <= b)^n."""

    reason = "the law of the order statistic, from the distribution function of one draw"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        if not view.has_only(*ORDERED) or (law := ordered_law(view)) is None:
            return None
        ranks = ranks_in(view, strictly=False) or []
        if isinstance(law, Geometric) and ranks == [1]:
            least = Geometric.make(1 - (1 - law.args[0]) ** view.n, *law.args[1:])
            return view.replaced(dict.fromkeys(view.leaves, view.variable(least, "M")))
        if law.size is None or not all(value.is_Rational for value, _ in law.table()):
            return None
        check_count(law.size, MOST_DRAWS, "values of an order statistic")
        values, masses = zip(*sorted(law.table(), key=lambda atom: atom[0]), strict=True)
        levels = [S.Zero, *map(normal_form, accumulate(masses[:-1])), S.One]
        if len(ranks) == 1:
            steps = pairwise(at_least(ranks[0], view.n, level) for level in levels)
            table = Finite.make(Tuple(*values), Tuple(*(above - below for below, above in steps)))
            return view.replaced(dict.fromkeys(view.leaves, view.variable(table, "M")))
        if ranks != [1, view.n] or law.size > _MOST_PAIRS:
            return None

        def within(i: int, j: int) -> Expr:
            return normal_form(levels[j + 1] - levels[i]) ** view.n if i <= j else S.Zero

        pairs = list(combinations_with_replacement(range(law.size), 2))
        table = Finite.make(
            Tuple(*(Tuple(values[i], values[j]) for i, j in pairs)),
            Tuple(
                *(within(i, j) - within(i + 1, j) - within(i, j - 1) + within(i + 1, j - 1) for i, j in pairs)
            ),
        )
        names = (f"min({view.sample})", f"max({view.sample})")
        ends = Seal(names, table, view.question.scope, f"extremes {view.sample.args[1]}").variables
        return view.replaced({leaf: ends[ranks.index(order_of(leaf))] for leaf in view.leaves})


class OrderStatisticDensity(SampleRule):
    """E[h(X_(k))] = E[h(X) b(F(X))], with b the density of the k-th least of n uniform draws.

    Where the law has an atom, b is averaged over the jump of F, which breaks ties at random.
    """

    applies_to = (Expectation, Probability)
    reason = "one draw, weighted by n times the chance that it has this rank"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        question = view.question
        if question.given or not view.has_only(AtLeastScore, *ORDERED):
            return None
        if len({(view.term(leaf), order_of(leaf)) for leaf in view.leaves}) != 1:
            return None
        first, n = view.leaves[0], view.n
        rank = order_of(first)
        _, chosen = view.sample.fresh_draw("*", question.scope)
        score, other = first.at(chosen)[0], view.term(first)
        body = substitute(integrand(question), {leaf: leaf.at(chosen)[-1] for leaf in view.leaves})
        kind = Iterated if has_value(question, view.context) else Expectation
        terms = [
            Indicator.assemble(event) * body * cls._weight(rank, n, below, tied)
            for event, below, tied in cls._levels(view, other, score)
        ]
        parts = [question.ask(kind, term) for term in terms]
        return collected(Add(*map(view.ask, parts)), view.context) if parts[1:] else parts[0]

    @staticmethod
    def _levels(view: SampleView, term: Expr, score: Expr) -> Iterator[tuple[Basic, Expr, Expr]]:
        """The cases of the score, each with the chances that another draw lies below it, and ties with it."""
        level = Dummy("s", dummy_index=7 * 10**6, **{"integer" if is_whole(term) else "real": True})
        tied = view.ask(Probability.over(view.seals, Eq(term, level)))
        # With no atoms, the score's own support rules out cases. With atoms, single levels matter.
        below = view.ask(Probability.over(view.seals, term < (score if tied == 0 else level)))
        fixed = Parameters(Tuple(below, tied), view.context)
        for row in rows_of(fixed.hide(Tuple(below, tied)), fixed.context, fixed.continuous):
            found = fixed.reveal(Tuple(described(row.path, fixed.context), *row.values))
            event, *chances = substitute(found, {level: score})
            if tied == 0 or not surely(Not(event), view.context):
                yield event, *chances

    @staticmethod
    def _weight(rank: Expr, n: Expr, below: Expr, tied: Expr) -> Expr:
        if tied != 0:
            return (at_least(rank, n, normal_form(below + tied)) - at_least(rank, n, below)) / tied
        ways = n if rank in (1, n) else rank * choose(n, rank)
        return ways * below ** (rank - 1) * (1 - below) ** (n - rank)


def _reciprocals(low: Expr, high: Expr, power: int) -> Expr:
    """The sum of 1 / j^power for low < j <= high."""
    if (high - low).is_Integer and (high.is_Integer or high - low < 10):
        check_count(int(high - low), 10 * MOST_DRAWS, "terms of a harmonic sum")
        if high.is_Integer and low >= 0:
            return from_fmpq(sum((fmpq(1, j**power) for j in range(low + 1, high + 1)), fmpq(0)))
        return Add(*((high - j) ** -power for j in range(high - low)))
    return harmonic(high, power) - harmonic(low, power)


def _gap_moment(low: Expr, high: Expr, order: int) -> Expr:
    """A moment of the sum of exponentials with rates from low + 1 to high, from its cumulants."""
    cumulants = [factorial(r) * _reciprocals(low, high, r + 1) for r in range(order)]
    moments = [S.One]
    for r in range(order):
        moments.append(Add(*(comb(r, j) * cumulants[j] * moments[r - j] for j in range(r + 1))))
    return moments[-1]


class ExponentialMoments(SampleRule):
    """X_(k) - X_(k - 1) ~ Exponential((n - k + 1) rate), independently for each k."""

    applies_to = Expectation
    reason = "the gaps between exponential order statistics are independent exponentials"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        question = view.question
        if view.sample not in last_sources(question) or not view.has_only(*ORDERED):
            return None
        if not isinstance(law := ordered_law(view), Exponential) or not (
            ranks := ranks_in(view, strictly=False)
        ):
            return None
        gaps = [Dummy(positive=True) for _ in ranks]
        values = {leaf: Add(*gaps[: ranks.index(order_of(leaf)) + 1]) / law.args[0] for leaf in view.leaves}
        terms = coefficients(substitute(question.body, values), gaps)
        if terms is None or not may_iterate(question, view.context):
            return None
        spans = [(view.n - upper, view.n - lower) for lower, upper in pairwise([S.Zero, *ranks])]
        products = (
            c * Mul(*(_gap_moment(*span, k) for span, k in zip(spans, powers, strict=True)))
            for powers, c in terms.items()
        )
        return carried(question, Add(*products))


class GivenExtreme(SampleRule):
    """Given an exponential sample's least draw, or a uniform one's extreme, the rest is such a sample."""

    reason = "given the extreme, the other draws are independent, with the law cut off there"

    @classmethod
    def on_sample(cls, view: SampleView) -> Basic | None:
        if len(view.variables) != 1 or not view.has_only(Total, *ORDERED):
            return None
        (x,), n = view.variables, view.n
        law, ranks = x.source.law, ranks_in(view, strictly=True)
        if not ranks or any(view.term(leaf) != x for leaf in view.leaves if isinstance(leaf, ORDERED)):
            return None
        has_sums = any(isinstance(leaf, Total) for leaf in view.leaves)
        if (has_sums and not view.holds(n >= 2)) or not isinstance(law, (Uniform, Exponential)):
            return None
        if isinstance(law, Exponential) and ranks[0] == 1:
            least = view.variable(Exponential.make(n * law.args[0]), "M")
            return cls._split(view, S.One, least, least, S.One)
        if isinstance(law, Exponential):
            if (
                has_sums
                or len(ranks) != 2
                or (right := in_gap(view, ranks, gap := Dummy(positive=True))) is None
            ):
                return None
            later = cls._on_rest(view.leaves[0], view.sample.resized(n - ranks[0]), ranks[1] - ranks[0])
            return substitute(right, {gap: later})
        low, high = law.extent
        if ranks[-1] != n and ranks[0] != 1:
            return None
        end, rank = (low, n) if ranks[-1] == n else (high, S.One)
        share = view.variable(uniform_rank(n, n), "B")  # how much of the interval the others may use
        return cls._split(view, rank, end + (low + high - 2 * end) * share, end * (1 - share), share)

    @staticmethod
    def _on_rest(leaf: Statistic, rest: Sample, rank: Expr) -> Expr:
        return Ranked.make(leaf.args[0], rest, leaf.bodies[0], rank)

    @classmethod
    def _split(cls, view: SampleView, rank: Expr, extreme: Expr, shift: Expr, slope: Expr) -> Basic:
        """The other draws are shift + slope * X, for a sample that is one smaller."""
        values = {}
        (key,) = view.draw
        for leaf in view.leaves:
            if isinstance(leaf, ORDERED) and order_of(leaf) == rank:
                values[leaf] = extreme
                continue
            rest = view.sample.resized(view.n - 1)
            if isinstance(leaf, ORDERED):
                values[leaf] = shift + slope * cls._on_rest(leaf, rest, order_of(leaf) - int(rank == 1))
                continue
            slot = leaf.slots[key]
            parts = by_feature(substitute(leaf.bodies[0], {slot: shift + slope * slot}), [slot])
            others = (c * (rest.n if f == 1 else _total(rest, f, slot)) for f, c in parts.items())
            values[leaf] = leaf.weight * Add(leaf.at({key: extreme})[0], *others)
        return view.replaced(values, ExpandingSubstitution)


def _total(sample: Sample, body: Expr, slot: Slot) -> Expr:
    scope = Integer(max(slot.scope, 1 + depth_of(substitute(body, {slot: Dummy()}))))
    return Total.make(scope, sample, substitute(body, {slot: Slot.make(scope, Str(slot.name))}))
