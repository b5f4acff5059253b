"""One term of a series, taken apart for the table, and the test of its convergence."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import permutations

from sympy import Abs, Add, Expr, Ge, Mul, S, binomial, exp, factorial, gamma

from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.polynomials import linear

from .cases import Known
from .existence import Tail, alternating_tail, steady_tail
from .factorials import gamma_quotient, rising
from .growth import T, growth
from .result import K

_MOST_PAIRED = 12


@dataclass
class Summand:
    """rational(k) * product of base**(slope k + offset) * product of Gamma(arg)**power * others."""

    low: Expr
    high: Expr
    known: Known
    rational: Expr
    geometric: list[tuple[Expr, Expr, Expr]] = field(default_factory=list)
    gammas: dict[Expr, int] = field(default_factory=dict)
    others: Expr = S.One

    @classmethod
    def of(cls, rational: Expr, kernel: Expr, low: Expr, high: Expr, known: Known) -> Summand:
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


def _is_tame(expr: Expr, known: Known) -> bool:
    """Whether it lies between two powers of k."""
    found = growth(substitute(expr, {K: T}), known, sharp=False)
    return found is not None and all(power is S.Zero and logs <= 1 for power, logs in found.rates)
