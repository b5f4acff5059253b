"""Whether an integral or a series converges at one of its ends."""

from __future__ import annotations

from enum import Enum

from sympy import Expr, Mul, S, cos, sin

from exactlearn.errors import Undefined
from exactlearn.symbolic.polynomials import linear

from .cases import Known
from .growth import T, growth
from .result import Result


class Tail(Enum):
    CONVERGES = "absolutely"
    CONDITIONAL = "only because its signs alternate"
    OSCILLATES = "without settling"
    UP = "to oo"
    DOWN = "to -oo"
    UNKNOWN = "unknown"

    @property
    def is_finite(self) -> bool:
        return self in (Tail.CONVERGES, Tail.CONDITIONAL)


def steady_tail(expr: Expr, known: Known) -> Tail:
    """For the integral or the sum of an expression in T up to infinity, by its leading term."""
    if (bound := growth(expr, known, sharp=False)) is not None and bound.is_summable(known):
        return Tail.CONVERGES
    if (found := growth(expr, known, sharp=True)) is None:
        return Tail.UNKNOWN
    if found.is_summable(known) or known.zero(found.coefficient):
        return Tail.CONVERGES
    return Tail.UNKNOWN if found.is_bound else Tail.UP if known.positive(found.coefficient) else Tail.DOWN


def alternating_tail(amplitude: Expr, known: Known) -> Tail:
    """Dirichlet's test, for a periodic factor of mean zero. An amplitude without waves is monotone."""
    steady = steady_tail(amplitude, known)
    if steady is Tail.CONVERGES:
        return steady
    if steady is Tail.UNKNOWN or amplitude.has(sin, cos) or not (found := growth(amplitude, known, True)):
        return Tail.UNKNOWN
    return Tail.CONDITIONAL if found.trend(known) < 0 else Tail.OSCILLATES


def integral_tail(expr: Expr, known: Known) -> Tail:
    for part in Mul.make_args(expr):
        wave, power = part.as_base_exp()
        line = linear(wave.args[0], T) if isinstance(wave, (sin, cos)) else None
        if line and power.is_Integer and power > 0 and not (rest := expr / part).has(sin, cos):
            if (steady := steady_tail(rest, known)) is Tail.CONVERGES:
                return steady
            if not known.zero(line[0]):
                return alternating_tail(rest, known) if power.is_odd else steady
    return steady_tail(expr, known)


def combined(tails: list[Tail]) -> Tail:
    """The tail of a sum of terms. It is unknown if they might cancel."""
    rest = [tail for tail in tails if tail is not Tail.CONVERGES]
    if len(rest) < 2:
        return rest[0] if rest else Tail.CONVERGES
    return rest[0] if len(set(rest)) == 1 and rest[0] in (Tail.UP, Tail.DOWN) else Tail.UNKNOWN


def divergence(tails: list[Tail], known: Known) -> Result | None:
    """The infinite value that these ends give, if they give one. Raises if there is no value."""
    if Tail.OSCILLATES in tails:
        raise Undefined("it oscillates without settling")
    if Tail.CONDITIONAL in tails and known.absolutely:
        raise Undefined("it does not converge absolutely")
    if Tail.UP in tails and Tail.DOWN in tails:
        raise Undefined("its positive and negative parts are both infinite")
    if Tail.UNKNOWN in tails or all(tail.is_finite for tail in tails):
        return None
    value = S.Infinity if Tail.UP in tails else S.NegativeInfinity
    return Result(value, ("it diverges, by comparison with its leading term",))
