"""The right-hand sides of the tail inequalities, in the letters that their derivations use."""

from __future__ import annotations

from flint import arb
from sympy import Basic, Eq, Function, Or, S, exp, log

from exactlearn.model.context import Context
from exactlearn.numbers.balls import ball
from exactlearn.numbers.polynomials import normal_form
from exactlearn.numbers.powers import exponential

from .entropy import binary_entropy, first_that_holds
from .formulas import Hypothesis, Spelt, letters, n

_MOST_BITS = 2_000_000
t, a, b, v, w, p, mu = letters("t a b v w p mu")
_BEYOND: Hypothesis = (t > 0, "a tail that starts at a positive distance t beyond the mean")


class MarkovFormula(Spelt):
    title = "Markov's inequality"
    letters = (mu, a, b)
    hypotheses = (
        (b >= 0, "an upper tail of a quantity whose least value b is nonnegative"),
        (a > 0, "a positive level a"),
    )
    shape = mu / a


class ChebyshevFormula(Spelt):
    title = "Chebyshev's inequality"
    letters, hypotheses, shape = (v, t), (_BEYOND,), v / t**2


class CantelliFormula(ChebyshevFormula):
    title = "Cantelli's inequality"
    shape = v / (v + t**2)


class HoeffdingFormula(Spelt):
    title = "Hoeffding's inequality"
    letters, hypotheses, shape = (t, w), (_BEYOND,), exp(-2 * t**2 / w)

    def value(self, context: Context) -> Basic:
        return first_that_holds(context, (lambda: S.Zero, Eq(self.args[1], 0)), (self.shaped, S.true))


class BernsteinFormula(Spelt):
    title = "Bernstein's inequality"
    letters, hypotheses, shape = (t, v, b), (_BEYOND,), exp(-(t**2) / (2 * v + 2 * b * t / 3))

    def value(self, context: Context) -> Basic:
        return first_that_holds(context, (lambda: S.Zero, Eq(self.args[2], 0)), (self.shaped, S.true))


class ChernoffFormula(Spelt):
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
