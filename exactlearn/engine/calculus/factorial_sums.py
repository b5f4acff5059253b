"""Sums whose terms hold several factorials, and the tails of the Poisson and binomial series."""

from __future__ import annotations

from sympy import Add, Expr, Mul, S, exp, factorial, lowergamma, uppergamma

from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.polynomials import polynomial, shifted

from .beta_forms import beta_share
from .cases import is_infinite
from .factorials import gamma_quotient, rising
from .result import K
from .series_forms import binomial_parts, falling, over_factorial
from .summands import Summand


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
