"""Bounds on the probability that one quantity lies far from its mean. None is cut off at 1."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, ClassVar

from flint import arb
from sympy import Add, Basic, Eq, Expr, Function, Or, S, Tuple, exp, log

from exactlearn.engine import exact
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge, Undefined
from exactlearn.limits.guard import guarded
from exactlearn.model.branching import Cases, Maximum, Minimum
from exactlearn.model.context import Context
from exactlearn.model.kinks import with_plain_kinks
from exactlearn.model.named import Defined
from exactlearn.model.node import Scalar
from exactlearn.model.printing import Pen
from exactlearn.model.queries import E, P, Var
from exactlearn.model.reading import read_expression
from exactlearn.model.scope import sources
from exactlearn.model.supports import Supports, surely
from exactlearn.numbers.balls import ball
from exactlearn.numbers.polynomials import normal_form
from exactlearn.numbers.powers import exponential
from exactlearn.symbolic.ranges import Range, is_bounded

from .entropy import binary_entropy, first_that_holds
from .events import Tails, Terms, independent_terms, range_of, read_inequality, read_tails, split
from .formulas import DisplayedFormula, Hypothesis, letters, n

_MOST_BITS = 2_000_000
t, a, b, v, w, p, mu = letters("t a b v w p mu")
_BEYOND: Hypothesis = (t > 0, "a tail that starts at a positive distance t beyond the mean")


class MarkovFormula(DisplayedFormula):
    title = "Markov's inequality"
    letters = (mu, a, b)
    hypotheses = (
        (b >= 0, "an upper tail of a quantity whose least value b is nonnegative"),
        (a > 0, "a positive level a"),
    )
    shape = mu / a


class ChebyshevFormula(DisplayedFormula):
    title = "Chebyshev's inequality"
    letters, hypotheses, shape = (v, t), (_BEYOND,), v / t**2


class CantelliFormula(ChebyshevFormula):
    title = "Cantelli's inequality"
    shape = v / (v + t**2)


class HoeffdingFormula(DisplayedFormula):
    title = "Hoeffding's inequality"
    letters, hypotheses, shape = (t, w), (_BEYOND,), exp(-2 * t**2 / w)

    def value(self, context: Context) -> Basic:
        return first_that_holds(context, (lambda: S.Zero, Eq(self.args[1], 0)), (self.shaped, S.true))


class BernsteinFormula(DisplayedFormula):
    title = "Bernstein's inequality"
    letters, hypotheses, shape = (t, v, b), (_BEYOND,), exp(-(t**2) / (2 * v + 2 * b * t / 3))

    def value(self, context: Context) -> Basic:
        return first_that_holds(context, (lambda: S.Zero, Eq(self.args[2], 0)), (self.shaped, S.true))


class ChernoffFormula(DisplayedFormula):
    title = "the Chernoff bound"
    letters, hypotheses, shape = (n, p, t), (_BEYOND,), exp(-n * Function("kl")(p + t, p))

    def value(self, context: Context) -> Basic:
        count, mean, gap = self.args
        level = normal_form(mean + gap)
        impossible = [claim for claim in (Eq(mean, 0), level > 1) if context.truth(claim) is not False]
        return first_that_holds(
            context,
            (lambda: S.Zero, S.true if context.truth(Eq(mean, 0)) else Or(*impossible)),
            (
                lambda: exponential(count * log(mean), _MOST_BITS) if count.is_number else mean**count,
                Eq(level, 1),
            ),
            (lambda: exponential(-count * binary_entropy(level, mean), _MOST_BITS), S.true),
        )

    def enclosure(self, bits: int) -> arb:
        count, mean, gap = self.args
        return ball(exp(-count * binary_entropy(mean + gap, mean), evaluate=False), bits)


class TailBound(Defined, Scalar):
    """With args (definition, the probability that it bounds)."""

    title: ClassVar[str]

    @classmethod
    @guarded
    def of(cls, definition: Expr, event: Basic) -> Any:
        return cls.make(definition, P(event))

    @property
    def probability(self) -> Expr:
        return self.parts[0]

    @property
    def subjects(self) -> tuple[Basic, ...]:
        return (self.probability,)

    def notation(self, pen: Pen) -> str:
        return pen.operator(type(self).__name__) + pen.round(self.probability.inside(pen))


def _finite(moment: Expr, quantity: Expr, what: str, title: str) -> Expr:
    """The moment, once it is known not to be infinite or undefined."""
    if is_bounded(range_of(quantity)):
        return moment
    try:
        is_finite = not exact(moment).is_infinite
    except Undefined:  # with parameters, it may exist under the assumptions that come later
        is_finite = bool(moment.free_symbols)
    except (NoClosedForm, TooLarge):  # enclose may yet find it
        is_finite = True
    if not is_finite:
        raise InvalidModel(f"{title} needs a finite {what}, and {quantity} has none: use P(event) itself")
    return moment


def bounded_range(body: Expr, within: Any, title: str) -> Range:
    """The range of one term: the user's, once checked, or else the one that its law gives."""
    found = range_of(body)
    if within is None:
        if not is_bounded(found):
            raise InvalidModel(
                f"{title} needs bounded terms, and no bound on {body} is known: if it has one, "
                "pass within=(low, high); else try Chebyshev"
            )
        return found
    if not (isinstance(within, (tuple, list, Tuple)) and len(within) == 2):
        raise InvalidModel(f"within= takes the two ends of each term's range, as in (0, 1), and got {within}")
    low, high = map(read_expression, within)
    if sources(low, high) or not is_bounded((low, high)):
        raise InvalidModel(f"{title} needs bounded terms: give within= two finite ends that are not random")
    context, spelt = Context(), with_plain_kinks(body)
    is_plain = is_bounded(found) and context.truth((low <= found[0]) & (found[1] <= high))
    if not (is_plain or surely((spelt >= low) & (spelt <= high), context)):
        raise InvalidModel(
            f"{title} needs bounded terms, and {body} is not known to stay in [{low}, {high}]: "
            "widen within=, or leave it out"
        )
    return low, high


def _read_sum(event: Any, within: Any, title: str) -> tuple[Tails, list[tuple[Terms, Range]], Expr]:
    """The tails, the kinds of term with their ranges, and the mean."""
    tails = read_tails(event, title)
    kinds = independent_terms(tails.quantity, title)
    ranged = [(kind, bounded_range(kind.body, within, title)) for kind in kinds]
    return tails, ranged, Add(*(kind.count * kind.scale * E(kind.body) for kind in kinds))


class Markov(TailBound):
    """P(Z >= a) <= E[Z]/a. Z is the quantity as written if that is nonnegative, and else its random part."""

    title = MarkovFormula.title
    meaning = "Markov: P(Z >= a) <= mu/a, for Z >= b >= 0 with mean mu, and a > 0"

    @guarded
    def __new__(cls, event: Any) -> Markov:
        written, level = read_inequality(event, cls.title)
        random, constant = split(written)
        least = range_of(random)[0]
        if constant == 0 and not least.is_nonnegative:  # the range is only a bound, as for U - U**2
            with suppress(NoClosedForm, TooLarge):
                chance = exact(P(random < 0))
                if chance == 0 or (chance.free_symbols and least.is_infinite):
                    least = Cases([(S.Zero, Eq(chance, 0)), (S.NegativeOne, S.true)])
        if least.is_infinite:
            if not surely(written >= 0, Context()):
                raise InvalidModel(
                    f"{cls.title} needs an upper tail of a nonnegative quantity, and {written} is not known "
                    "to be nonnegative: take its absolute value or its square"
                )
            least = -constant
        as_written = exact(least + constant) >= 0 if constant != 0 else S.false
        holds = Context().truth(as_written)
        quantity = written if holds else random
        mean = _finite(E(quantity), quantity, "mean", cls.title)
        if holds:
            return cls.of(MarkovFormula.make(mean, level, least + constant), event)
        kept = Cases([(constant, as_written), (S.Zero, S.true)]) if holds is None else S.Zero
        return cls.of(MarkovFormula.make(mean + kept, level - constant + kept, least + kept), event)


class Chebyshev(TailBound):
    """P(|Z - E[Z]| >= t) <= Var(Z)/t^2. One tail gets the same bound; of two, the nearer gives t."""

    title = ChebyshevFormula.title
    meaning = "Chebyshev: P(|Z - E[Z]| >= t) <= v/t^2, for a finite variance v; t reaches the nearer tail"

    @guarded
    def __new__(cls, event: Any) -> Chebyshev:
        tails = read_tails(event, cls.title)
        variance = _finite(Var(tails.quantity), tails.quantity, "variance", cls.title)
        return cls.of(ChebyshevFormula.make(variance, Minimum(*tails.gaps(E(tails.quantity)))), event)


class Cantelli(TailBound):
    """P(Z - E[Z] >= t) <= Var(Z)/(Var(Z) + t^2), for each tail."""

    title = CantelliFormula.title
    meaning = "Cantelli, for each tail: P(Z - E[Z] >= t) <= v/(v + t^2), for a finite variance v"

    @guarded
    def __new__(cls, event: Any) -> Cantelli:
        tails = read_tails(event, cls.title)
        variance = _finite(Var(tails.quantity), tails.quantity, "variance", cls.title)
        return cls.of(
            Add(*(CantelliFormula.make(variance, gap) for gap in tails.gaps(E(tails.quantity)))), event
        )


class Hoeffding(TailBound):
    """P(Z - E[Z] >= t) <= exp(-2 t^2 / sum (b_i - a_i)^2) per tail, with independent terms in [a_i, b_i].

    The ranges come from the laws, unless `within=(low, high)` gives one for what is summed or averaged.
    """

    title = HoeffdingFormula.title
    meaning = (
        "Hoeffding, for each tail at a distance t from the mean of a sum of independent bounded terms; "
        "w adds up the squared widths of their ranges"
    )

    @guarded
    def __new__(cls, event: Any, within: Any = None) -> Hoeffding:
        tails, kinds, mean = _read_sum(event, within, cls.title)
        widths = Add(*(kind.count * (kind.scale * (high - low)) ** 2 for kind, (low, high) in kinds))
        return cls.of(Add(*(HoeffdingFormula.make(gap, widths) for gap in tails.gaps(mean))), event)


class Bernstein(TailBound):
    """P(Z - E[Z] >= t) <= exp(-t^2 / (2 Var(Z) + 2bt/3)) for each tail.

    The terms are independent, and each is within b of its own mean. `within=` is as for `Hoeffding`.
    """

    title = BernsteinFormula.title
    meaning = (
        "Bernstein, for each tail at a distance t from the mean of a sum with variance v, whose independent "
        "terms stay within b of their means"
    )

    @guarded
    def __new__(cls, event: Any, within: Any = None) -> Bernstein:
        tails, kinds, mean = _read_sum(event, within, cls.title)
        variance = Add(*(kind.count * kind.scale**2 * Var(kind.body) for kind, _ in kinds))
        reach = Maximum(
            *(
                abs(kind.scale) * Maximum(high - E(kind.body), E(kind.body) - low)
                for kind, (low, high) in kinds
            )
        )
        return cls.of(Add(*(BernsteinFormula.make(gap, variance, reach) for gap in tails.gaps(mean))), event)


class Chernoff(TailBound):
    """P(mean >= p + t) <= exp(-n kl(p + t || p)) for each tail, with n independent terms in [0, 1].

    Terms in another range are first rescaled to [0, 1]. `within=` is as for `Hoeffding`.
    """

    title = ChernoffFormula.title
    meaning = (
        "Chernoff, for each tail of the average of n independent terms scaled to [0, 1], with mean p; kl is "
        "the relative entropy of two Bernoulli laws, and a lower tail is the upper tail of 1 minus the terms"
    )

    @guarded
    def __new__(cls, event: Any, within: Any = None) -> Chernoff:
        tails, kinds, mean = _read_sum(event, within, cls.title)
        count = Add(*(kind.count for kind, _ in kinds))
        low, high = Supports().hull(
            (kind.scale * end, kind.scale * end) for kind, ends in kinds for end in ends
        )
        if not (high - low).is_positive:  # any range holds a constant
            high = Cases([(low + 1, Eq(low, high)), (high, S.true)])
        span = count * (high - low)
        shares = {1: (mean - count * low) / span, -1: (count * high - mean) / span}
        sides = zip(tails.levels, tails.gaps(mean), strict=True)
        return cls.of(
            Add(*(ChernoffFormula.make(count, shares[side], gap / span) for (side, _), gap in sides)), event
        )
