"""The law of D = sup |F_n - F| for n draws from a continuous law."""

from __future__ import annotations

from collections.abc import Iterator
from math import comb, factorial
from typing import Any

from flint import fmpq, fmpq_poly, fmpz, fmpz_poly
from sympy import Add, Expr, Rational

from exactlearn.limits.budget import over_budget, raised

from .rationals import from_fmpq, to_fmpq

_MOST_WORK = 4 * 10**12
_MOST_FOR_ONE_PIECE = 150
MOST_FOR_ALL_PIECES = 60


def _scaled_cdf(n: int, p: Any, q: int, piece: int) -> Any:
    """(nq)^n P(D < t/n) for t = p/q, where piece = floor(2t). `p` is an integer or a variable.

    With A_t(z) the sum over j <= t of (j - t)^j z^j / j!, the chance is n!/n^n [z^n] A_t^2 / A_2t.
    """
    if piece >= n:  # from 1/2 on, the two sides cannot both be crossed: twice Smirnov's one-sided tail
        terms = range(1, n - piece // 2)
        tail = sum(p * (p + j * q) ** (j - 1) * ((n - j) * q - p) ** (n - j) * comb(n, j) for j in terms)
        return (n * q) ** n - 2 * (tail + (n * q - p) ** n)
    half = [(j * q - p) ** j for j in range(piece // 2 + 1)]
    whole = [(j * q - 2 * p) ** j for j in range(piece + 1)]
    found: list[Any] = []
    for m in range(n + 1):
        splits = range(max(0, m - piece // 2), min(m, piece // 2) + 1)
        total = sum(half[j] * half[m - j] * comb(m, j) for j in splits)
        ways = fmpz(1)
        for j in range(1, min(m, piece) + 1):
            ways = ways * (m - j + 1) // j
            total -= whole[j] * ways * found[m - j]
        found.append(total)
    return found[n]


def cdf(n: int, level: Rational) -> Rational:
    """P(D < level), for a level between 0 and 1."""
    t = to_fmpq(level) * n
    piece, bits = int((2 * t).floor()), (n * int(t.q)).bit_length()
    if (needed := (n * bits) ** 2 * (piece + 8) ** 2) > (limit := raised(_MOST_WORK)) * (
        1 if piece < n else 100
    ):
        raise over_budget(
            f"the exact law of the deviation at n = {n:,} is too long a fraction at this level: "
            "take a smaller n or a level with fewer digits, or use the DKW bound",
            needed,
            limit * (1 if piece < n else 100),
        )
    return from_fmpq(fmpq(_scaled_cdf(n, t.p, int(t.q), piece), (n * t.q) ** n))


def _piece(n: int, piece: int) -> fmpq_poly:
    in_t = fmpq_poly(fmpz_poly(_scaled_cdf(n, fmpz_poly([0, 1]), 1, piece)))
    return in_t(fmpq_poly([0, n])) / n**n


def _pieces(n: int) -> Iterator[tuple[fmpq, fmpq, fmpq_poly]]:
    check_size(n, MOST_FOR_ALL_PIECES)
    return ((fmpq(k, 2 * n), fmpq(k + 1, 2 * n), _piece(n, k)) for k in range(1, 2 * n))


def check_size(n: int, most: int) -> None:
    if n > (limit := raised(most)):
        raise over_budget(
            f"the deviation's law is written as polynomials up to n = {limit}, and n is {n:,}: "
            "ask for a probability at a rational level",
            n,
            limit,
        )


def formula(n: int, piece: int, level: Expr, is_density: bool = False) -> Expr:
    """The cdf or the density at a level between piece/2n and (piece + 1)/2n."""
    check_size(n, _MOST_FOR_ONE_PIECE)
    polynomial = _piece(n, piece).derivative() if is_density else _piece(n, piece)
    return Add(*(from_fmpq(weight) * level**power for power, weight in enumerate(polynomial.coeffs())))


def moment(n: int, order: int) -> Rational:
    total = fmpq(0)
    for low, high, polynomial in _pieces(n):
        area = polynomial.derivative().left_shift(order).integral()
        total += area(high) - area(low)
    return from_fmpq(total)


def cdf_by_counting(n: int, level: Rational) -> Rational:
    """P(D < level) from the definition: follows how many draws lie to the left, from bound to bound."""
    d = to_fmpq(level)
    opens = [fmpq(i, n) - d for i in range(1, n + 1)]  # the i-th least draw lies after this
    closes = [fmpq(i, n) + d for i in range(n)]  # and before this
    volumes, least, most, now = fmpq_poly([1]), 0, 0, fmpq(0)
    for time in sorted({fmpq(1), *(bound for bound in opens + closes if 0 < bound < 1)}):
        while most < n and opens[most] <= now:
            most += 1
        room = most - least + 1
        arrivals = fmpq_poly([(time - now) ** j / factorial(j) for j in range(room)])
        volumes, now = (volumes * arrivals).truncate(max(room, 0)), time
        while least < n and closes[least] <= now:
            volumes, least = volumes.right_shift(1), least + 1
    return from_fmpq(volumes[n - least] * factorial(n))


def pieces_agree(n: int) -> bool:
    """Whether each polynomial meets the count from the definition at a point of its piece."""
    inside = (((2 * low + high) / 3, polynomial) for low, high, polynomial in _pieces(n))
    return all(from_fmpq(polynomial(d)) == cdf_by_counting(n, from_fmpq(d)) for d, polynomial in inside)
