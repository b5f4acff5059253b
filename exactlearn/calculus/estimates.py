"""Numerical values of sums, products and limits. They share no logic with the table."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

from .numerical import Numeric

_TERMS = 256
MOST_TERMS = 20_000


@dataclass(frozen=True)
class Approximation:
    """A value, which is NaN if there seems to be none, and a guess at its error."""

    value: Any
    error: Any = 0
    size: Any = 0  # that of the parts that were added up, against which the error is judged


def safely(function: Numeric, at: Any, mp: Any) -> Any:
    try:
        value = function(at)
    except (ZeroDivisionError, ValueError):
        return mp.nan
    return mp.nan if mp.im(value) else mp.re(value)


def accelerated(terms: list[Any], mp: Any) -> Approximation:
    """The sum of a series from its first terms: as it stands, or by Levin's or Richardson's method."""
    sums, size = list(accumulate(terms)), max(map(abs, terms))
    half = len(terms) // 2
    found = [Approximation(sums[-1], 100 * mp.fsum(map(abs, terms[half:])), size)]
    with mp.extradps(40):
        steps = range(half // 4, half, max(1, half // 16))
        guesses = [_extrapolated([(2 * n, sums[2 * n - 1]) for n in some], mp) for some in (steps, steps[1:])]
        found.append(Approximation(guesses[0], 100 * abs(guesses[0] - guesses[1]), size))
        if all(terms[half : half + 22]):
            guesses = [_levin(terms, sums, half, order, mp) for order in (6, 8, 20)]
            found += [Approximation(b, 100 * abs(a - b), size) for a, b in pairwise(guesses)]
    return min(found, key=lambda estimate: estimate.error)


def _extrapolated(points: list[tuple[int, Any]], mp: Any) -> Any:
    """The value at infinity of the polynomial in 1/n through the points."""
    return mp.fsum(value * mp.fprod(mp.mpf(n) / (n - m) for m, _ in points if m != n) for n, value in points)


def _levin(terms: list[Any], sums: list[Any], start: int, order: int, mp: Any) -> Any:
    places = range(start, start + order + 1)
    weights = [(-1) ** n * mp.binomial(order, n - start) * (n + 1) ** (order - 2) / terms[n] for n in places]
    return mp.fdot(weights, sums[start : start + order + 1]) / (mp.fsum(weights) or mp.nan)


def _bulk(term: Numeric, low: Any, high: Any, mp: Any) -> tuple[Any, Any] | None:
    """A short range outside which the terms of a long sum seem to be negligible."""
    places = [low + mp.floor((high - low) * step / _TERMS) for step in range(_TERMS + 1)]
    sizes = [abs(safely(term, place, mp)) for place in places]
    least = max(sizes) * 1e-25
    kept = [step for step, size in enumerate(sizes) if not size <= least]
    if not kept:
        return None
    start, end = places[max(kept[0] - 1, 0)], places[min(kept[-1] + 1, _TERMS)]
    return (start, end) if end - start < MOST_TERMS else None


def series(term: Numeric, low: Any, high: Any, mp: Any, absolutely: bool) -> Approximation:
    if high - low < MOST_TERMS:
        terms = [safely(term, low + step, mp) for step in range(int(high - low) + 1)]
        return Approximation(mp.fsum(terms), 0, mp.fsum(map(abs, terms)))
    if mp.isinf(low):
        top = -mp.one if mp.isinf(high) else high
        one = series(lambda k: term(-k), -top, mp.inf, mp, absolutely)
        other = series(term, top + 1, high, mp, absolutely) if mp.isinf(high) else Approximation(mp.zero)
        return Approximation(one.value + other.value, one.error + other.error, one.size + other.size)
    if not mp.isinf(high) and (bulk := _bulk(term, low, high, mp)):
        return series(term, *bulk, mp, absolutely)
    if not mp.isinf(high):  # Euler and Maclaurin's formula between the two ends, which are added up
        edge = mp.fsum(term(low + step) + term(high - step) for step in range(_TERMS))
        inner = [low + _TERMS, high - _TERMS]
        middle, doubt = mp.sumem(term, inner, error=True)
        return Approximation(edge + middle, doubt, abs(edge + middle))
    with mp.extradps(40):
        (near, _), (far, following) = (
            [digits * 10**digits * safely(term, low + 10**digits + step, mp) for step in (0, 1)]
            for digits in (11, 22)
        )
        if abs(far) > max(abs(near) * 0.99, 1e-12):
            if far * following > 0:
                return Approximation(mp.sign(far) * mp.inf)
            if absolutely or abs(far) > abs(near) * 0.99e11:
                return Approximation(mp.nan)
        terms = [safely(term, low + step, mp) for step in range(_TERMS)]
        while abs(terms[-1]) > abs(terms[len(terms) * 3 // 4]) and len(terms) < MOST_TERMS:
            terms += [safely(term, low + step, mp) for step in range(len(terms), 4 * len(terms))]
        return accelerated(terms, mp)


def product(factor: Numeric, low: Any, high: Any, mp: Any) -> Approximation:
    if high - low < MOST_TERMS:
        return Approximation(mp.fprod(safely(factor, low + step, mp) for step in range(int(high - low) + 1)))
    found = series(lambda k: mp.log(factor(k)), low, high, mp, absolutely=False)
    if mp.isnan(found.value):
        return Approximation(mp.zero, mp.inf)
    value = mp.exp(found.value)
    return Approximation(value, found.error and value * found.error)


def limit(function: Numeric, point: Any, side: int, mp: Any) -> Approximation:
    values = []
    with mp.extradps(400):
        for digits in (20, 40, 41, 80):
            reach = mp.e * 10**digits
            values.append(safely(function, -side * reach if mp.isinf(point) else point + side / reach, mp))
    first, second, _, last = values
    if all(abs(b) > abs(a) and a * b > 0 for a, b in pairwise(values)) and abs(last - second) > max(
        abs(second - first) * 0.99, 0.1
    ):
        return Approximation(mp.sign(last) * mp.inf)
    return Approximation(last, 10 * max(abs(last - value) for value in values[1:]), mp.mpf(10) ** -6)
