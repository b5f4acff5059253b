"""The leading term of an expression near a point, and from it limits and tests of convergence."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from functools import reduce

from sympy import (
    Abs,
    Add,
    Dummy,
    Expr,
    Mul,
    Pow,
    S,
    atan,
    cos,
    erf,
    exp,
    expand_log,
    expand_mul,
    expand_multinomial,
    gamma,
    log,
    lowergamma,
    pi,
    sin,
    sqrt,
)

from exactlearn.errors import Undefined
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.polynomials import is_rational, linear, polynomial
from exactlearn.symbolic.signs import is_infinite

from .cases import Case, Result

T = Dummy("t", positive=True)  # always on its way to infinity

Scale = tuple[Expr, Expr]  # (p, q) stands for t**p * log(t)**q
_POWER: Scale = (S.Zero, S.One)
_LOG_POWER: Scale = (S.Zero, S.Half)  # stands for log(log(t)), and ranks as that does
_MOST_DERIVATIVES = 6
_SLOPE_AT_ZERO = {sin: S.One, atan: S.One, erf: 2 / sqrt(pi)}
_AT_INFINITY = {atan: pi / 2, erf: S.One}


class _NoLeadingTerm(Exception):
    """The leading terms cancel, or a function is not in the table."""


@dataclass(frozen=True)
class Growth:
    """coefficient * exp(sum of rate * scale). If `is_bound`, the expression is only O() of that."""

    coefficient: Expr
    rates: dict[Scale, Expr] = field(default_factory=dict)
    is_bound: bool = False

    def __mul__(self, other: Growth) -> Growth:
        rates = {s: self.rates.get(s, S.Zero) + other.rates.get(s, S.Zero) for s in self.rates | other.rates}
        return Growth(self.coefficient * other.coefficient, rates, self.is_bound or other.is_bound)

    def __pow__(self, power: Expr) -> Growth:
        rates = {scale: rate * power for scale, rate in self.rates.items()}
        return Growth(self.coefficient**power, rates, self.is_bound)

    def _ranked(self, known: Case) -> list[Expr]:
        """The rates, that of the fastest scale first."""
        ranked: list[tuple[Scale, Expr]] = []
        for scale, rate in self.rates.items():
            orders = [
                known.sign(other[0] - scale[0]) or known.sign(other[1] - scale[1]) for other, _ in ranked
            ]
            place = orders.count(1)
            if 0 in orders:
                rate += ranked.pop(place)[1]
            ranked.insert(place, (scale, rate))
        return [rate for _, rate in ranked]

    def trend(self, known: Case) -> int:
        """1 if it grows without bound, -1 if it dies away, 0 if it settles."""
        for rate in self._ranked(known):
            if known.positive(-rate):
                return -1
            if not known.zero(rate):
                return 1
        return 0

    def is_summable(self, known: Case) -> bool:
        """Whether its integral up to infinity is finite: whether it is below 1/(t log t)."""
        return (self * Growth(S.One, {_POWER: S.One, _LOG_POWER: S.One})).trend(known) < 0


class _Reader:
    """Unless `sharp`, a leading coefficient may be zero for some parameters, which asks fewer questions."""

    def __init__(self, known: Case) -> None:
        self.known = known
        self.derivatives = 0

    def read(self, expr: Expr, sharp: bool) -> Growth:
        if not expr.has(T):
            return Growth(expr)
        if expr == T:
            return Growth(S.One, {_POWER: S.One})
        if expr.is_Mul:
            return reduce(Growth.__mul__, (self.read(arg, sharp) for arg in expr.args))
        if expr.is_Add:
            return self._quotient(expr, sharp) if is_rational(expr, T) else self._sum(expr, sharp)
        if isinstance(expr, exp):
            return self._exponential(expr.exp)
        if isinstance(expr, Pow):
            return self._power(expr.base, expr.exp, sharp)
        if isinstance(expr, log):
            return self._logarithm(expr.args[0])
        if isinstance(expr, Abs):
            inner = self.read(expr.args[0], sharp)
            return Growth(Abs(inner.coefficient), inner.rates, inner.is_bound)
        if isinstance(expr, (sin, cos, atan, erf)):
            return self._bounded(expr)
        if isinstance(expr, lowergamma) and not (order := expr.args[0]).has(T):
            if (end := self.limit(expr.args[1])) is S.Infinity or not self.known.zero(end):
                return Growth(gamma(order) if end is S.Infinity else lowergamma(order, end))
            return Growth(1 / order) * self.exact(expr.args[1]) ** order
        raise _NoLeadingTerm

    def exact(self, expr: Expr) -> Growth:
        found = self.read(expr, sharp=True)
        if found.is_bound or self.known.zero(found.coefficient):
            raise _NoLeadingTerm
        return found

    def limit(self, expr: Expr) -> Expr:
        if expr.is_Add and not is_rational(expr, T):
            parts = [self.limit(arg) for arg in expr.args]
            if len(infinite := set(filter(is_infinite, parts))) < 2:
                return infinite.pop() if infinite else Add(*parts)
        found = self.read(expr, sharp=False)
        if found.coefficient is S.Zero or (trend := found.trend(self.known)) < 0:
            return S.Zero
        if trend == 0 and not found.is_bound:
            return found.coefficient
        return self.known.sign(self.exact(expr).coefficient) * S.Infinity

    def _quotient(self, expr: Expr, sharp: bool) -> Growth:
        top, bottom = expr.as_numer_denom()
        if (weights := polynomial(top, T)) is None:
            raise _NoLeadingTerm
        while sharp and len(weights) > 1 and self.known.zero(weights[-1]):
            weights.pop()
        leading = Growth(weights[-1], {_POWER: S(len(weights) - 1)})
        return leading * (self.exact(bottom) if bottom.has(T) else Growth(bottom)) ** S.NegativeOne

    def _sum(self, expr: Expr, sharp: bool) -> Growth:
        parts = [self.read(arg, sharp) for arg in expr.args]
        parts = [part for part in parts if not (sharp and self.known.zero(part.coefficient))]
        if not parts:
            return Growth(S.Zero)
        best = parts[0]
        for part in parts[1:]:
            order = (part * best**S.NegativeOne).trend(self.known)
            if order == 0:
                best = Growth(best.coefficient + part.coefficient, best.rates, best.is_bound or part.is_bound)
            elif order > 0:
                best = part
        if normal_form(best.coefficient) is S.Zero or (sharp and self.known.zero(best.coefficient)):
            is_vanishing = not best.is_bound and best.trend(self.known) <= 0
            return (is_vanishing and self._by_derivative(expr)) or Growth(S.One, best.rates, is_bound=True)
        return best

    def _by_derivative(self, expr: Expr) -> Growth | None:
        """L'Hôpital's rule, for a sum that tends to 0: its leading term is the integral of its slope's."""
        self.derivatives += 1
        if self.derivatives > _MOST_DERIVATIVES:
            return None
        slope = self.read(expr.diff(T), sharp=True)
        rates = {scale: rate for scale, rate in slope.rates.items() if rate is not S.Zero}
        if slope.is_bound or not all(p.is_Rational and q.is_Rational for p, q in rates):
            return None
        power, logs = max(rates, default=_POWER)
        if power > 0 and logs == 0 and not self.known.zero(rates[power, logs]):
            return slope * Growth(1 / (power * rates[power, logs]), {_POWER: 1 - power})
        if (power, logs) == _POWER and self.known.positive(-1 - (rate := rates.get(_POWER, S.Zero))):
            return slope * Growth(1 / (rate + 1), {_POWER: S.One})
        return None

    def _power(self, base: Expr, power: Expr, sharp: bool) -> Growth:
        if power.is_Integer and power > 0:
            return self.read(base, sharp) ** power
        found = self.exact(base)
        if not power.has(T) and (power.is_integer or self.known.positive(found.coefficient)):
            return found**power
        if self.known.positive(found.coefficient):
            return self._exponential(power * log(base))
        if not base.has(T):
            return Growth(S.One, self._exponential(power * log(-base)).rates, is_bound=True)
        raise _NoLeadingTerm

    def _exponential(self, exponent: Expr) -> Growth:
        found = Growth(S.One)
        weights = polynomial(exponent, T)
        terms = (
            [w * T**j for j, w in enumerate(weights)]
            if weights
            else Add.make_args(expand_mul(expand_multinomial(expand_log(exponent))))
        )
        for term in terms:
            rate, scale = term.as_independent(T, as_Add=False)
            if term.has(T) and _is_monomial(scale) and (inner := self.exact(scale)).trend(self.known) > 0:
                key = (inner.rates.get(_POWER, S.Zero), inner.rates.get(_LOG_POWER, S.Zero))
                if key[0] is S.Zero and not self.known.less(S.Half, key[1]):
                    raise _NoLeadingTerm
                found *= Growth(S.One, {key: rate * inner.coefficient})
            elif is_infinite(value := self.limit(term)):
                raise _NoLeadingTerm
            else:
                found *= Growth(exp(value))
        return found

    def _logarithm(self, arg: Expr) -> Growth:
        inner = self.exact(arg)
        rates = {scale: rate for scale, rate in inner.rates.items() if not self.known.zero(rate)}
        if _LOG_POWER in rates and len(rates) == 1:
            raise _NoLeadingTerm
        if rates:
            rates.pop(_LOG_POWER, None)
            return (
                self.exact(Add(*(rate * T**p * log(T) ** q for (p, q), rate in rates.items())))
                if (set(rates) != {_POWER})
                else Growth(rates[_POWER], {_LOG_POWER: S.One})
            )
        if self.known.zero(inner.coefficient - 1):
            return self.read(arg - 1, sharp=True)
        return Growth(log(inner.coefficient))

    def _bounded(self, expr: Expr) -> Growth:
        kind, value = type(expr), self.limit(expr.args[0])
        if is_infinite(value):
            if kind in _AT_INFINITY:
                return Growth(_AT_INFINITY[kind] * (1 if value is S.Infinity else -1))
            return Growth(S.One, is_bound=True)
        if not self.known.zero(kind(value)):
            return Growth(kind(value))
        slope = _SLOPE_AT_ZERO[kind] if kind in _AT_INFINITY else cos(value) if kind is sin else -sin(value)
        return Growth(slope) * self.read(expr.args[0] - value, sharp=True)


def _is_monomial(expr: Expr) -> bool:
    """Whether it is exactly a constant times t**p * log(t)**q."""
    if expr.is_Pow:
        return not expr.exp.has(T) and _is_monomial(expr.base)
    return (
        expr in (T, log(T))
        or not expr.has(T)
        or (isinstance(expr, Mul) and all(map(_is_monomial, expr.args)))
    )


def approaching(expr: Expr, x: Expr, point: Expr, side: int) -> Expr:
    """The expression in T, as x nears the point from above (side 1) or from below (side -1)."""
    return substitute(expr, {x: -side * T if is_infinite(point) else point + side / T})


def growth(expr: Expr, known: Case, sharp: bool) -> Growth | None:
    try:
        return _Reader(known).read(expr, sharp)
    except _NoLeadingTerm:
        return None


def limit_at_infinity(expr: Expr, known: Case) -> Expr | None:
    try:
        return _Reader(known).limit(expr)
    except _NoLeadingTerm:
        return None


def leading_sign(expr: Expr, known: Case) -> int | None:
    """The sign that the expression has from some point on."""
    found = growth(expr, known, sharp=True)
    return None if found is None or found.is_bound else known.sign(found.coefficient)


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


def steady_tail(expr: Expr, known: Case) -> Tail:
    """For the integral or the sum of an expression in T up to infinity, by its leading term."""
    if (bound := growth(expr, known, sharp=False)) is not None and bound.is_summable(known):
        return Tail.CONVERGES
    if (found := growth(expr, known, sharp=True)) is None:
        return Tail.UNKNOWN
    if found.is_summable(known) or known.zero(found.coefficient):
        return Tail.CONVERGES
    return Tail.UNKNOWN if found.is_bound else Tail.UP if known.positive(found.coefficient) else Tail.DOWN


def alternating_tail(amplitude: Expr, known: Case) -> Tail:
    """Dirichlet's test, for a periodic factor of mean zero. An amplitude without waves is monotone."""
    steady = steady_tail(amplitude, known)
    if steady is Tail.CONVERGES:
        return steady
    if steady is Tail.UNKNOWN or amplitude.has(sin, cos) or not (found := growth(amplitude, known, True)):
        return Tail.UNKNOWN
    return Tail.CONDITIONAL if found.trend(known) < 0 else Tail.OSCILLATES


def integral_tail(expr: Expr, known: Case) -> Tail:
    for part in Mul.make_args(expr):
        wave, power = part.as_base_exp()
        line = linear(wave.args[0], T) if isinstance(wave, (sin, cos)) else None
        if line and power.is_Integer and power > 0 and not (rest := expr / part).has(sin, cos):
            if (steady := steady_tail(rest, known)) is Tail.CONVERGES:
                return steady
            if not known.zero(line[0]):
                return alternating_tail(rest, known) if power.is_odd else steady
    return steady_tail(expr, known)


def combined_tail(tails: list[Tail]) -> Tail:
    """The tail of a sum of terms. It is unknown if they might cancel."""
    rest = [tail for tail in tails if tail is not Tail.CONVERGES]
    if len(rest) < 2:
        return rest[0] if rest else Tail.CONVERGES
    return rest[0] if len(set(rest)) == 1 and rest[0] in (Tail.UP, Tail.DOWN) else Tail.UNKNOWN


def divergence(tails: list[Tail], known: Case) -> Result | None:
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
