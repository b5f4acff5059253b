"""The sums that have a known form. An infinite one is looked up only once it is known to converge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from math import comb

from sympy import (
    Add,
    Expr,
    Mul,
    Pow,
    S,
    exp,
    factorial,
    harmonic,
    log,
    lowergamma,
    polygamma,
    uppergamma,
    zeta,
)

from exactlearn.limits.budget import check_bits
from exactlearn.model.scope import substitute
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.polynomials import partial_fractions, polynomial, polynomial_at, shifted
from exactlearn.symbolic.signs import is_infinite

from .cases import K
from .power_forms import beta_share
from .simplification import gamma_quotient, rising
from .summands import Summand, term_by_term

FEW = 200  # terms that may be missing at an end
_MOST_MISSING = 5_000  # the same, where each is a plain power
_MOST_ABSORBED = 8


def falling(weights: list[Expr]) -> list[Expr]:
    """The coefficients of a polynomial on 1, j, j(j-1), ..."""
    found, stirling = [S.Zero] * len(weights), [1]
    for weight in weights:
        for m, count in enumerate(stirling):
            found[m] += count * weight
        stirling = [m * a + b for m, (a, b) in enumerate(zip([*stirling, 0], [0, *stirling], strict=True))]
    return found


def _polynomial_sum(weights: list[Expr], low: Expr, high: Expr) -> Expr:
    return Add(
        *(
            weight * (rising(high + 1 - m, m + 1) - rising(low - m, m + 1)) / (m + 1)
            for m, weight in enumerate(falling(weights))
        )
    )


def _is_plain(term: Summand) -> bool:
    return not term.gammas and term.others is S.One


def faulhaber(term: Summand) -> Expr | None:
    """The sum of k(k-1)...(k-m+1) over k < n is n(n-1)...(n-m)/(m+1)."""
    weights = polynomial(term.rational, K)
    if (
        not _is_plain(term)
        or weights is None
        or is_infinite(term.high)
        or not term.known.zero(term.ratio - 1)
    ):
        return None
    return term.geometric_at(S.Zero) * _polynomial_sum(weights, term.low, term.high)


def geometric(term: Summand) -> Expr | None:
    """P(k) r^k is the difference of Q(k) r^k, where r Q(k+1) - Q(k) = P(k)."""
    weights, ratio = polynomial(term.rational, K), term.ratio
    if not _is_plain(term) or weights is None or term.known.zero(ratio - 1):
        return None
    found = [S.Zero] * len(weights)
    for j in reversed(range(len(weights))):
        carried = Add(*(comb(i, j) * found[i] for i in range(j + 1, len(weights))))
        found[j] = normal_form((weights[j] - ratio * carried) / (ratio - 1))
    first, last = (
        S.Zero if is_infinite(end) else polynomial_at(found, end) * term.geometric_at(end)
        for end in (term.low, term.high + 1)
    )
    return last - first


def _power_tail(power: Expr, start: Expr) -> Expr:
    """The sum of 1/j^power over j = start, start + 1, ...; at power 1, up to an infinite constant."""
    if start.is_number:
        check_bits(int(abs(start) * (abs(power) if power.is_number else 1)) * 300, "a harmonic number")
    if start.is_integer:
        return -harmonic(start - 1) if power == 1 else zeta(power) - harmonic(start - 1, power)
    if power == 1:
        return -polygamma(0, start) - S.EulerGamma
    return (2**power - 1) * zeta(power) if start == S.Half else zeta(power, start)


def _simple_fractions(term: Summand) -> tuple[list[Expr], list[tuple[Expr, Expr, int]]] | None:
    """A polynomial and triples (c, a, m) for c/(k + a)^m, where each k + a is positive."""
    if not _is_plain(term) or (split := partial_fractions(term.rational, K, term.known)) is None:
        return None
    found = [(top, bottom - K, power) for top, bottom, power in split[1]]
    if any(shift.has(K) or not term.known.positive(term.low + shift) for _, shift, _ in found):
        return None
    return polynomial(split[0], K) or [], found


def telescoping(term: Summand) -> Expr | None:
    """Partial fractions whose poles differ by whole numbers cancel; what is left is a p-series."""
    if (
        not _is_plain(term)
        or not term.known.zero(term.ratio - 1)
        or (split := _simple_fractions(term)) is None
    ):
        return None
    if len(split[1]) == 1 and term.high.is_Integer and (value := term_by_term(term)) is not None:
        return value  # far quicker than SymPy's harmonic numbers
    parts = [] if is_infinite(term.high) else [_polynomial_sum(split[0], term.low, term.high)]
    families: dict[tuple[Expr, int], Expr] = {}
    ends = [(end, side) for end, side in ((term.low, 1), (term.high + 1, -1)) if not is_infinite(end)]
    for weight, shift, power in sorted(split[1], key=lambda found: found[1].as_coeff_Add()[0]):
        near = (a for a, m in families if m == power and (shift - a).is_Integer and 0 <= shift - a <= FEW)
        least = next(near, shift)
        families[least, power] = families.get((least, power), S.Zero) + weight
        steps = range(shift - least)
        parts += [-side * weight / (end + least + i) ** power for end, side in ends for i in steps]
    for (shift, power), weight in families.items():
        if (weight := normal_form(weight)) is not S.Zero:
            parts += [side * weight * _power_tail(S(power), end + shift) for end, side in ends]
    return term.geometric_at(S.Zero) * Add(*parts)


def p_series(term: Summand) -> Expr | None:
    """The sum of 1/k^s over k >= 1 is zeta(s), and over k <= n it is the harmonic number H(n, s)."""
    (base, power), weights = term.others.as_base_exp(), polynomial(term.rational, K)
    if term.gammas or term.geometric or weights is None or power.has(K) or (shift := base - K).has(K):
        return None
    if not term.known.positive(start := term.low + shift):
        return None
    orders = [(weight, -power - j) for j, weight in enumerate(shifted(weights, -shift)) if weight]
    if is_infinite(term.high):
        return Add(*(weight * _power_tail(order, start) for weight, order in orders))
    if not start.is_integer or term.high.is_number:
        return None
    return Add(*(w * (harmonic(term.high + shift, s) - harmonic(start - 1, s)) for w, s in orders))


def logarithmic(term: Summand) -> Expr | None:
    """The sum of x^k/k over k >= 1 is -log(1 - x)."""
    if not is_infinite(term.high) or not term.geometric or (split := _simple_fractions(term)) is None:
        return None
    ratio, known = term.ratio, term.known
    if known.zero(ratio - 1) or known.zero(ratio):
        return None
    parts = [geometric(replace(term, rational=polynomial_at(split[0], K)))]
    for weight, shift, power in split[1]:
        start = term.low + shift
        if not start.is_Integer or start > _MOST_MISSING or (power > 1 and ratio != -1):
            return None
        whole = -log(1 - ratio) if power == 1 else (S(2) ** (1 - power) - 1) * zeta(power)
        missing = Add(*(ratio**j / S(j) ** power for j in range(1, start)))
        parts.append(weight * term.geometric_at(-shift) * (whole - missing))
    return Add(*parts)


def over_factorial(term: Summand) -> tuple[Expr, list[Expr], dict[Expr, int]] | None:
    """The term as P(j)/j! in j = k + shift: (shift, P, the other gamma functions in j)."""
    arg = next((arg for arg, power in term.gammas.items() if power == -1 and not (arg - K).has(K)), None)
    if arg is None or term.others is not S.One:
        return None
    rest = {other: power for other, power in term.gammas.items() if other != arg}
    rational = term.rational
    for _ in range(_MOST_ABSORBED):
        if polynomial(rational, K) is None:  # 1/((j + 1) j!) is 1/(j + 1)!
            rational, arg = normal_form(rational * arg), arg + 1
    shift = arg - K - 1
    if (weights := polynomial(rational, K)) is None or not (term.low + shift).is_integer:
        return None
    return shift, shifted(weights, -shift), {substitute(g, {K: K - shift}): p for g, p in rest.items()}


def _missing(count: Expr, term: Summand) -> range | None:
    if count.is_Integer:
        return range(count) if count <= FEW else None
    return None if term.known.positive(count) else range(0)


def _from_zero(
    term: Summand,
    shift: Expr,
    weights: list[Expr],
    moment: Callable[[int], Expr],
    above: Callable[[int], Expr],
) -> Expr | None:
    """The sum of P(j) above(j) r^j / j!, from the sums `moment(m)` in which P(j) is j(j-1)...(j-m+1)."""
    missing = _missing(term.low + shift, term)
    if not is_infinite(term.high):
        return None
    head = S.Zero if missing is not None else term_by_term(replace(term, low=-shift, high=term.low - 1))
    if head is None:
        return None
    # With r = 0 a negative power of r would have no value, so that is a case of its own.
    if any(term.known.positive(s * shift - o) and term.known.zero(b) for b, s, o in term.geometric):
        return None
    whole = Add(*(w * term.geometric_at(m - shift) * moment(m) for m, w in enumerate(falling(weights)) if w))
    left_out = (
        polynomial_at(weights, S(j)) * above(j) * term.geometric_at(j - shift) / factorial(j)
        for j in missing or ()
    )
    return whole - head - Add(*left_out)


def exponential_series(term: Summand) -> Expr | None:
    """The sum of j(j-1)...(j-m+1) x^j/j! is x^m exp(x)."""
    if (found := over_factorial(term)) is None or found[2]:
        return None
    return _from_zero(term, *found[:2], lambda _: exp(term.ratio), lambda _: S.One)


def negative_binomial(term: Summand) -> Expr | None:
    """The sum of j(j-1)...(j-m+1) Gamma(r+j) x^j/j! is Gamma(r+m) x^m/(1-x)^(r+m)."""
    if (found := over_factorial(term)) is None or list(found[2].values()) != [1]:
        return None
    order, rest = next(iter(found[2])) - K, normal_form(1 - term.ratio)
    if order.has(K) or not term.known.positive(order) or not term.known.positive(rest):
        return None
    whole = gamma_quotient([order], [])
    return _from_zero(
        term,
        *found[:2],
        lambda m: whole * rising(order, m) / rest ** (order + m),
        lambda j: whole * rising(order, j),
    )


def binomial_parts(term: Summand) -> tuple[Expr, list[Expr], Expr, Expr, Expr, Expr] | None:
    """The term as c P(j) x^j y^(n-j) / (j! (n-j)!) in j = k + shift: (shift, P, n, x, y, c)."""
    if (found := over_factorial(term)) is None or list(found[2].values()) != [-1]:
        return None
    (shift, weights, rest), known = found, term.known
    size = next(iter(rest)) + K - 1
    if size.has(K) or not size.is_integer or known.positive(-size):
        return None
    x = Mul(*(base**slope for base, slope, _ in term.geometric if slope > 0))
    y = Mul(*(base**-slope for base, slope, _ in term.geometric if slope < 0))
    scale = S.One
    for base, slope, offset in term.geometric:
        power = normal_form(offset + slope * (-shift if slope > 0 else size - shift))
        if known.positive(-power) and known.zero(base):
            return None
        scale *= base**power
    return shift, weights, size, x, y, scale


def binomial_theorem(term: Summand) -> Expr | None:
    """The sum of j(j-1)...(j-m+1) C(n, j) x^j y^(n-j) is n(n-1)...(n-m+1) x^m (x+y)^(n-m)."""
    if (found := binomial_parts(term)) is None:
        return None
    (shift, weights, size, x, y, scale), known = found, term.known
    first = _missing(term.low + shift, term)
    last = range(0) if is_infinite(term.high) else _missing(size - term.high - shift, term)
    if first is None or last is None:
        return None
    both = normal_form(x + y)
    check_growth(Pow, [both, size])

    def part(m: int, others: Expr) -> Expr:
        """n(n-1)...(n-m+1) others^(n-m), which is 0 for n < m even if `others` is."""
        if known.proves(size >= m) or not known.zero(others):
            return rising(size - m + 1, m) * others ** (size - m)
        return rising(size - m + 1, m) * others ** (size - m) if known.positive(size - m + 1) else S.Zero

    whole = Add(*(w * x**m * part(m, both) for m, w in enumerate(falling(weights)) if w))
    whole -= Add(*(polynomial_at(weights, S(j)) * x**j * part(j, y) / factorial(j) for j in first))
    whole -= Add(*(polynomial_at(weights, size - j) * y**j * part(j, x) / factorial(j) for j in last))
    return scale * whole / gamma_quotient([size + 1], [])


def gamma_ratio(term: Summand) -> Expr | None:
    """Gamma(k+a)/Gamma(k+c) is the difference of Gamma(k+a) / ((a-c+1) Gamma(k+c-1))."""
    weights = polynomial(term.rational, K)
    if weights is None or term.others is not S.One or sorted(term.gammas.values()) != [-1, 1]:
        return None
    c, a = (arg - K for arg in sorted(term.gammas, key=term.gammas.__getitem__))
    if a.has(K) or c.has(K) or not term.known.zero(term.ratio - 1):
        return None
    parts = []
    # The falling powers of -(k+a) are, but for their signs, the factors that raise Gamma(k+a).
    for m, weight in enumerate(falling(shifted(weights, -a, S.NegativeOne))):
        if weight and term.known.zero(a + m - c + 1):
            return None
        for end, side in ((term.high + 1, 1), (term.low, -1)):
            if weight and not is_infinite(end):
                quotient = gamma_quotient([end + a + m], [end + c - 1])
                parts.append(side * (-1) ** m * weight * quotient / (a + m - c + 1))
    return term.geometric_at(S.Zero) * Add(*parts)


def _is_complete(term: Summand) -> bool:
    """Whether a factorial in the denominator makes every term beyond the range zero."""

    def stops(slope: int, beyond: Expr) -> bool:
        args = [arg for arg, power in term.gammas.items() if power < 0 and arg.diff(K) == slope]
        if is_infinite(beyond):
            return True
        values = [substitute(arg, {K: beyond}) for arg in args]
        return S.Zero in values or any(v.is_integer and not term.known.positive(v) for v in values)

    return stops(1, term.low - 1) and stops(-1, term.high + 1)


def vandermonde(term: Summand) -> Expr | None:
    """The sum of C(a, j) C(b, n-j) is C(a+b, n), also for negative a and b: the beta-binomial sum."""
    listed = [(arg, S(power) / abs(power)) for arg, power in term.gammas.items() for _ in range(abs(power))]
    ups, downs = (
        sorted(((arg - slope * K, side) for arg, side in listed if arg.diff(K) == slope), key=_whole_first)
        for slope in (1, -1)
    )
    weights, known = polynomial(term.rational, K), term.known
    if (len(listed), len(ups), len(downs)) != (4, 2, 2) or weights is None or term.others is not S.One:
        return None
    shift, kind = ups[0][0] - 1, ups[1][1]
    n, up, down = downs[0][0] + shift - 1, ups[1][0] - shift, downs[1][0] + shift
    if (ups[0][1], downs[0][1], downs[1][1]) != (-1, -1, kind) or not (shift.is_integer and n.is_integer):
        return None
    a, b = (up, down - n) if kind > 0 else (down - 1, up + n - 1)
    needs = [n + 1, a, b] if kind > 0 else [n + 1, a + 1, b + 1, a + b - n + 1]
    if not known.zero(term.ratio - 1) or not _is_complete(term) or not all(map(known.positive, needs)):
        return None
    parts = []
    for m, weight in enumerate(falling(shifted(weights, -shift))):
        if kind > 0:
            whole = gamma_quotient([a + m, b, a + b + n], [a + b + m, n + 1])
        elif known.positive(a + b - m + 1):
            whole = rising(a - m + 1, m) * gamma_quotient(
                [a + b - m + 1], [n + 1, a + b - n + 1, a + 1, b + 1]
            )
        else:
            continue  # then m > n
        parts.append(weight * rising(n - m + 1, m) * whole)
    return term.geometric_at(S.Zero) * Add(*parts)


def _whole_first(pair: tuple[Expr, Expr]) -> tuple[Expr, bool, bool]:
    return pair[1], not pair[0].is_integer, not pair[0].is_number


def _over_gamma(top: Expr, order: Expr) -> Expr:
    """top / (order - 1)!, with no pole at order 0 that a common denominator could turn into 0 * oo."""
    return top / factorial(order - 1) if order.is_positive else top * order / factorial(order)


def poisson_tail(term: Summand) -> Expr | None:
    """The sum of x^j/j! over j >= s is exp(x) lowergamma(s, x) / (s-1)!."""
    if (found := over_factorial(term)) is None or found[2] or not term.known.positive(x := term.ratio):
        return None
    parts = []
    for m, weight in enumerate(falling(found[1])):
        start, stop = (end + found[0] - m for end in (term.low, term.high + 1))
        if not weight or not term.known.less(S.Zero, stop):
            continue
        is_cut = term.known.positive(start)
        if is_infinite(stop):
            share = lowergamma(start, x) / factorial(start - 1) if is_cut else S.One
        else:
            share = _over_gamma(uppergamma(stop, x), stop)
            share -= _over_gamma(uppergamma(start, x), start) if is_cut else 0
        parts.append(weight * term.geometric_at(m - found[0]) * exp(x) * share)
    return Add(*parts)


def negative_binomial_tail(term: Summand) -> Expr | None:
    """The terms with j >= s have the share I_x(s, r) of the sum of Gamma(r+j) x^j/j!."""
    if (found := over_factorial(term)) is None or list(found[2].values()) != [1]:
        return None
    order, x, known = next(iter(found[2])) - K, term.ratio, term.known
    if order.has(K) or not all(map(known.positive, (order, x, rest := normal_form(1 - x)))):
        return None

    def share(start: Expr, m: int) -> Expr:
        if is_infinite(start):
            return S.Zero
        return beta_share(start, order + m, x, known) if known.positive(start) else S.One

    return Add(
        *(
            Mul(
                weight, term.geometric_at(m - found[0]), gamma_quotient([order + m], []), rest ** -(order + m)
            )
            * (share(term.low + found[0] - m, m) - share(term.high + 1 + found[0] - m, m))
            for m, weight in enumerate(falling(found[1]))
            if weight
        )
    )


def binomial_tail(term: Summand) -> Expr | None:
    """The terms with j >= s have the share I_p(s, n-s+1) of the sum of C(n, j) p^j (1-p)^(n-j)."""
    if (found := binomial_parts(term)) is None:
        return None
    (shift, weights, size, x, y, scale), known = found, term.known
    if known.positive(-x) or known.positive(-y) or not known.positive(both := normal_form(x + y)):
        return None

    def share(start: Expr, m: int) -> Expr:
        if known.less(size, start):
            return S.Zero
        is_cut = known.positive(start - m)
        return beta_share(start - m, size - start + 1, normal_form(x / both), known) if is_cut else S.One

    return scale * Add(
        *(
            Mul(weight, x**m, both ** (size - m), gamma_quotient([], [size - m + 1]))
            * (share(term.low + shift, m) - share(term.high + 1 + shift, m))
            for m, weight in enumerate(falling(weights))
            if weight and known.positive(size - m + 1)
        )
    )
