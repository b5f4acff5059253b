"""One term of a series, taken apart for the table; the test of its convergence; and long numerical sums."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import permutations

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly
from sympy import Abs, Add, Expr, Ge, Mul, Pow, S, binomial, exp, factorial, gamma

from exactlearn.limits.budget import over_budget, roughly, share
from exactlearn.model.scope import substitute
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import normal_form
from exactlearn.numbers.rationals import from_fmpq, to_fmpq
from exactlearn.symbolic.polynomials import is_rational, linear, polynomial

from .cases import Case, K
from .growth import T, Tail, alternating_tail, growth, steady_tail
from .simplification import gamma_quotient, rising

_MOST_PAIRED = 12
_MOST_BITS = 12_000_000


@dataclass
class Summand:
    """rational(k) * product of base**(slope k + offset) * product of Gamma(arg)**power * others."""

    low: Expr
    high: Expr
    known: Case
    rational: Expr
    geometric: list[tuple[Expr, Expr, Expr]] = field(default_factory=list)
    gammas: dict[Expr, int] = field(default_factory=dict)
    others: Expr = S.One

    @classmethod
    def of(cls, rational: Expr, kernel: Expr, low: Expr, high: Expr, known: Case) -> Summand:
        term = cls(low, high, known, rational)
        for part in Mul.make_args(kernel):
            term._take(part)
        term._pair_off()
        term.gammas = {arg: power for arg, power in term.gammas.items() if power}
        return term

    def _take(self, part: Expr) -> None:
        base, power = part.as_base_exp()
        if not part.has(K):
            self.rational *= part
        elif not base.has(K) and (line := linear(power, K)):
            slope, offset = line
            self.geometric.append((base, slope, offset) if slope.is_Integer else (base**slope, S.One, S.Zero))
            self.rational *= 1 if slope.is_Integer else base**offset
        elif isinstance(base, (gamma, factorial, binomial)) and power.is_Integer:
            top, bottom = base.args[0] + int(not isinstance(base, gamma)), base.args[-1]
            below = [bottom + 1, top - bottom] if isinstance(base, binomial) else []
            if not all(self._is_line(arg) for arg in (top, *below)) or not self._stays_positive(top):
                self.others *= part
                return
            for arg, count in ((top, power), *((arg, -power) for arg in below)):
                if arg.has(K):
                    self.gammas[arg] = self.gammas.get(arg, 0) + int(count)
                else:
                    self.rational *= gamma_quotient([arg], []) ** count
        else:
            self.others *= part

    def _pair_off(self) -> None:
        """Gamma(k + 3) / Gamma(k + 1) is a polynomial."""
        for top, bottom in permutations(self.gammas, 2):
            count, gap = min(self.gammas[top], -self.gammas[bottom]), top - bottom
            if count > 0 and gap.is_Integer and abs(gap) <= _MOST_PAIRED:
                self.rational *= rising(bottom, int(gap)) ** count
                self.gammas[top] -= count
                self.gammas[bottom] += count

    @staticmethod
    def _is_line(arg: Expr) -> bool:
        return not arg.has(K) or bool((line := linear(arg, K)) and line[0].is_Integer)

    def _stays_positive(self, arg: Expr) -> bool:
        slope = (linear(arg, K) or (S.Zero,))[0]
        return self.known.positive(substitute(arg, {K: self.high if slope < 0 else self.low}))

    @property
    def ratio(self) -> Expr:
        return normal_form(Mul(*(base**slope for base, slope, _ in self.geometric)))

    def geometric_at(self, index: Expr) -> Expr:
        return substitute(
            Mul(*(b ** (slope * K + offset) for b, slope, offset in self.geometric)), {K: index}
        )

    def tail(self) -> Tail:
        """The ratio test by Stirling's formula; where that is silent, the leading term."""
        known = self.known
        lines = [(arg.diff(K), arg.xreplace({K: S.Zero}), power) for arg, power in self.gammas.items()]
        if any(slope < 0 for slope, _, _ in lines):
            ends = any(power < 0 and slope < 0 and offset.is_integer for slope, offset, power in lines)
            return Tail.CONVERGES if ends and self.others is S.One else Tail.UNKNOWN
        weight = sum(slope * power for slope, _, power in lines)
        ratio = self.ratio * Mul(*(slope ** (slope * power) for slope, _, power in lines))
        degree = Add(*((offset - S.Half) * power for _, offset, power in lines))
        amplitude = substitute(self.rational * self.others, {K: T}) * T**degree
        if self.others is not S.One and (self.others.has(exp) or not _is_tame(self.others, known)):
            return Tail.UNKNOWN if lines else steady_tail(amplitude * self.geometric_at(T), known)
        is_plain = known.proves(Ge(ratio, 0, evaluate=False))
        size = ratio if is_plain else Abs(ratio, evaluate=bool(ratio.is_number))
        if weight < 0 or (weight == 0 and known.positive(1 - size)) or known.zero(ratio):
            return Tail.CONVERGES
        amplitude *= self.geometric_at(S.Zero)
        if weight > 0 or not known.zero(ratio - known.sign(ratio)):
            amplitude *= exp(T)  # stands for any growth that is faster than every power
        return steady_tail(amplitude, known) if known.positive(ratio) else alternating_tail(amplitude, known)


def _is_tame(expr: Expr, known: Case) -> bool:
    """Whether it lies between two powers of k."""
    found = growth(substitute(expr, {K: T}), known, sharp=False)
    return found is not None and all(power is S.Zero and logs <= 1 for power, logs in found.rates)


def _quotient(expr: Expr) -> tuple[fmpz_poly, fmpz_poly] | None:
    """A rational function of the index, if its coefficients are rational."""
    found = []
    for part in expr.as_numer_denom():
        if (weights := polynomial(part, K)) is None or not all(weight.is_Rational for weight in weights):
            return None
        found.append(fmpq_poly([to_fmpq(weight) for weight in weights]))
    top, bottom = found
    return top.numer() * bottom.denom(), bottom.numer() * top.denom()


def term_by_term(term: Summand) -> Expr | None:
    """Adds the two halves of the range in turn, so that few of the products are of long numbers."""
    if not (term.low.is_Integer and term.high.is_Integer) or term.others is not S.One:
        return None
    low, high = int(term.low), int(term.high)
    for arg in term.gammas:  # a factorial in the denominator may end the range early
        slope, offset = arg.diff(K), arg.xreplace({K: S.Zero})
        if not offset.is_Rational:
            return None
        if offset.is_Integer and slope > 0:
            low = max(low, int(-offset // slope) + 1)
        elif offset.is_Integer:
            high = min(high, int((offset - 1) // -slope))
    if low > high:
        return S.Zero
    scale, rational = normal_form(term.rational).as_independent(K, as_Add=False)
    step = Mul(term.ratio, *(rising(arg, int(arg.diff(K))) ** power for arg, power in term.gammas.items()))
    weight, ratio = (_quotient(part) if is_rational(part, K) else None for part in (rational, step))
    if weight is None or ratio is None:
        return None
    polynomials = (*weight, *ratio)
    each = sum(max(abs(p(low)), abs(p(high))).bit_length() for p in polynomials)
    if (needed := (high - low) * each) > (limit := int(_MOST_BITS * share())):
        message = f"this needs {roughly(needed)} bits in the terms of a sum, and the limit is {limit:,}"
        raise over_budget(f"{message}: use a shorter range, or try enclose", needed, limit)

    def between(start: int, stop: int) -> tuple[fmpz, fmpz, fmpz]:
        """(p, q, t): the ratios multiply to p/q, and the terms add up to t/q times the first kernel."""
        if stop - start == 1:
            top, bottom, up, down = (p(start) for p in polynomials)
            down = down if start < high else fmpz(1)
            return up * bottom, down * bottom, top * down
        (p, q, t), (r, s, u) = between(start, middle := (start + stop) // 2), between(middle, stop)
        return p * r, q * s, t * s + p * u

    _, bottom, top = between(low, high + 1)
    if not bottom:
        return None
    for base, slope, offset in term.geometric:
        check_growth(Pow, [base, slope * low + offset])
    first = Mul(*(gamma_quotient([substitute(g, {K: S(low)})], []) ** k for g, k in term.gammas.items()))
    number, rest = (scale * first * term.geometric_at(S(low))).as_coeff_Mul(rational=True)
    return from_fmpq(fmpq(top, bottom) * to_fmpq(number)) * rest
