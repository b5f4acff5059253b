"""Numerical values of integrals. They share no logic with the table."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import Any

from sympy import Abs, Expr, Heaviside, Mod, Pow, ceiling, cos, exp, floor, frac, log, pi, sign, sin, tan
from sympy.core.relational import Relational

from exactlearn.model.branching import Minimum

from .numerical import Approximation, Numeric, accelerated, compiled, safely, series

_GRID = 120
_PEAKS = 2
_STEPS = 96
_MOST_STEPS = 256


def _levels(expr: Expr, x: Expr) -> list[Expr]:
    """Functions that are whole numbers wherever the expression jumps."""
    found = [part.args[0] for part in expr.atoms(floor, ceiling, frac)]
    return [level for level in (*found, *(p.args[0] / p.args[1] for p in expr.atoms(Mod))) if level.has(x)]


def _switches(expr: Expr, x: Expr) -> list[Expr]:
    """Functions that are zero wherever the expression has a kink or a pole."""
    found = [part.lhs - part.rhs for part in expr.atoms(Relational)]
    found += [part.args[0] for part in expr.atoms(Abs, sign, Heaviside, log)]
    found += [part.base for part in expr.atoms(Pow) if not (part.exp.is_Integer and part.exp > 0)]
    found += [cos(part.args[0]) for part in expr.atoms(tan)]
    found += [sin(pi * level) for level in _levels(expr, x)]
    found += [a - b for part in expr.atoms(Minimum) for i, a in enumerate(part.args) for b in part.args[:i]]
    return [switch for switch in found if switch.has(x)]


def _grid(low: Any, high: Any, mp: Any) -> list[Any]:
    shares = [(step + mp.euler) / _GRID for step in range(_GRID)]
    reaches = [mp.exp(40 * (2 * share - 1) ** 3) * share for share in shares]
    if mp.isinf(low) and mp.isinf(high):
        return sorted([*reaches, *(-reach for reach in reaches)])
    if mp.isinf(low) or mp.isinf(high):
        return sorted(high - reach if mp.isinf(low) else low + reach for reach in reaches)
    return [low + (high - low) * share for share in (mp.mpf(10) ** -12, *shares, 1 - mp.mpf(10) ** -12)]


def _least(function: Numeric, left: Any, right: Any, rounds: int) -> Any:
    """Where a function with one trough is least."""
    for _ in range(rounds):
        one, other = left + (right - left) * 0.499, left + (right - left) * 0.501
        left, right = (left, other) if function(one) < function(other) else (one, right)
    return (left + right) / 2


def _zero(function: Numeric, left: Any, right: Any, mp: Any) -> Any:
    """Where the function changes its sign: the Illinois method, with halving in between for jumps."""
    at_left, at_right = function(left), function(right)
    for turn in range(3 * mp.prec):
        middle = (
            (left + right) / 2 if turn % 3 == 2 else left - at_left * (right - left) / (at_right - at_left)
        )
        here = function(middle)
        if not here or mp.isnan(here) or abs(right - left) <= 4 * mp.eps * abs(middle):
            break
        if (here > 0) == (at_right > 0):
            at_left /= 2
        else:
            left, at_left = right, at_right
        right, at_right = middle, here
    return middle


def _breaks(expr: Expr, x: Expr, low: Any, high: Any, mp: Any) -> list[Any]:
    """The ends, the peaks, and the points where a switch crosses zero or touches it."""
    grid, function = _grid(low, high, mp), compiled(expr, x, mp)
    found = []
    for switch in _switches(expr, x):
        level = compiled(switch, x, mp)

        def size(at: Any, level: Numeric = level) -> Any:
            return abs(safely(level, at, mp))

        values = [safely(level, at, mp) for at in grid]
        for place in range(len(grid) - 1):
            before, here, after = values[max(place - 1, 0)], values[place], values[place + 1]
            if here * after < 0:
                found.append(_zero(partial(safely, level, mp=mp), grid[place], grid[place + 1], mp))
            elif abs(before) > abs(here) < abs(after) and before * here > 0:
                found.append(_least(size, grid[place - 1], grid[place + 1], mp.prec))
    heights = [abs(safely(function, at, mp)) for at in grid]
    tops = [at for at in range(1, len(grid) - 1) if heights[at - 1] < heights[at] > heights[at + 1]]
    for top in sorted(tops, key=lambda at: -heights[at])[:_PEAKS]:
        peak = _least(lambda at: -abs(safely(function, at, mp)), grid[top - 1], grid[top + 1], 40)
        found += [] if any(abs(peak - point) < 1e-6 for point in found) else [peak]
    points = [low]
    for point in sorted(found) or [grid[len(grid) * 4 // 7]]:
        points += [point] if point - points[-1] > 1e-20 else []
    return [*points, high]


def _shells(function: Numeric, end: Any, side: int, mp: Any, depths: tuple[int, ...] = (11, 22)) -> list[Any]:
    """distance * f * log(distance), ever nearer an end. It dies away where the integral converges."""
    found = []
    for digits in depths:
        reach = mp.mpf(10) ** (digits if mp.isinf(end) else -digits)
        with mp.extradps(digits + 20):
            found.append(
                digits * reach * safely(function, -side * reach if mp.isinf(end) else end + side * reach, mp)
            )
    return found


def _dies_slowly(function: Numeric, end: Any, side: int, mp: Any) -> bool:
    """Shells that grow ever more slowly hold a small power, as those of x^-0.99 do, which wins in the end."""
    near, far, furthest = (abs(shell) for shell in _shells(function, end, side, mp, (11, 22, 44)))
    return bool(far > 1e-12 and furthest * near < 0.999 * far**2 and far > 0.99 * near)


def _peaks_far_out(expr: Expr, function: Numeric, left: Any, right: Any, mp: Any) -> bool:
    """A Gaussian in log(x) may still be growing at 10^22, and die away much later."""
    if not any(part.has(log) for part in expr.atoms(exp)):
        return False
    reach = mp.mpf(10) ** 100_000
    places = [reach if mp.isinf(right) else 0, 0 if left else 1 / reach]
    return all(abs(at * safely(function, at, mp)) < 1 for at in places if at)


def integral(expr: Expr, x: Expr, low: Any, high: Any, mp: Any, absolutely: bool) -> Approximation:
    if low >= high:
        found = integral(expr, x, high, low, mp, absolutely) if low > high else Approximation(mp.zero)
        return Approximation(-found.value, found.error, found.size)
    if (levels := _levels(expr, x)) and not levels[0].diff(x).has(x):
        return _stepwise(expr, x, levels, low, high, mp, absolutely)
    return _between(expr, x, low, high, mp, absolutely)


def _stepwise(
    expr: Expr, x: Expr, levels: list[Expr], low: Any, high: Any, mp: Any, absolutely: bool
) -> Approximation:
    """An integrand that jumps at equal distances, as a series over its steps."""
    level, function = compiled(levels[0], x, mp), compiled(expr, x, mp)
    origin, slope = level(mp.zero), level(mp.one) - level(mp.zero)
    is_smooth, doubts = len({level / levels[0] for level in levels} - {1, -1}) == 0, []
    is_smooth = is_smooth and not expr.has(Relational, Abs, Minimum, sign, Heaviside)

    def over_step(count: Any) -> Any:
        left, right = sorted((count + end - origin) / slope for end in (0, 1))
        left, right = max(left, low), min(right, high)
        if is_smooth and low < left < right < high:
            value, doubt = mp.quad(function, [left, right], method="gauss-legendre", error=True)
        else:
            found = _between(expr, x, left, right, mp, absolutely) if left < right else Approximation(mp.zero)
            value, doubt = found.value, found.error
        doubts.append(doubt)
        return value

    first, last = (
        end if mp.isinf(end) else mp.floor(end) for end in sorted(origin + slope * e for e in (low, high))
    )
    if last - first < _MOST_STEPS:
        terms = [over_step(first + step) for step in range(int(last - first) + 1)]
        return Approximation(mp.fsum(terms), mp.fsum(doubts), mp.fsum(map(abs, terms)))
    if not mp.isinf(last - first):
        found = series(over_step, first, last, mp, absolutely)
        return Approximation(found.value, found.error + mp.fsum(doubts), found.size)
    start = first if not mp.isinf(first) else last + 1 if not mp.isinf(last) else mp.zero
    sides = [(start, 1)] * mp.isinf(last) + [(start - 1, -1)] * mp.isinf(first)
    parts = []
    for at, side in sides:
        near, far = (abs(function((at + side * (10.0**k + 0.4) - origin) / slope)) * 10.0**k for k in (6, 12))
        if far > max(0.99 * near, 1e-12):
            return Approximation(mp.zero, mp.inf)
        parts.append(accelerated([over_step(at + side * step) for step in range(_STEPS)], mp))
    error = mp.fsum(doubts) + sum(part.error for part in parts)
    return Approximation(sum(part.value for part in parts), error, sum(part.size for part in parts))


def _between(expr: Expr, x: Expr, low: Any, high: Any, mp: Any, absolutely: bool) -> Approximation:
    function = compiled(expr, x, mp)
    value = error = size = mp.zero
    for left, right in pairwise(_breaks(expr, x, low, high, mp)):
        shells = [_shells(function, left, 1, mp), _shells(function, right, -1, mp)]
        frequencies = {wave.args[0].diff(x) for wave in expr.atoms(sin, cos) if wave.has(x)}
        waves = bool(frequencies) and (mp.isinf(left) or mp.isinf(right))
        if waves and not _dies_quickly(function, frequencies, left, right, mp):
            part = _oscillating(function, frequencies, left, right, mp, absolutely)
            value, error, size = value + part.value, error + part.error, size + abs(part.value)
        elif growing := [far for near, far in shells if abs(far) > max(abs(near) * 0.99, 1e-12)]:
            is_slow = _dies_slowly(function, left, 1, mp) or _dies_slowly(function, right, -1, mp)
            if is_slow or _peaks_far_out(expr, function, left, right, mp):
                return Approximation(mp.zero, mp.inf)
            value += sum(mp.sign(far) * mp.inf for far in growing)
        else:
            found, doubt = _quadrature(partial(_off_ends, function, left, right, mp), [left, right], mp)
            value, size = value + found, size + abs(found)
            # The nodes come within 10^-29 of an end, so the shells are carried on to there.
            error += doubt + sum(abs(far) * min(1, abs(far / (near or 1)) ** 0.6) for near, far in shells)
    return Approximation(value, error, size)


def _quadrature(function: Numeric, ends: list[Any], mp: Any) -> tuple[Any, Any]:
    """mpmath's estimate of the error means something only for a value near 1."""
    value, error = mp.quad(function, ends, error=True)
    if not value or not mp.isfinite(value) or 1e-6 < abs(value) < 1e3:
        return value, error
    share, error = mp.quad(lambda at: function(at) / value, ends, error=True)
    return share * value, error * abs(value)


def _off_ends(function: Numeric, left: Any, right: Any, mp: Any, at: Any) -> Any:
    """Rounding may put a node on a singular end, or past it, where it carries no weight."""
    value = safely(function, at, mp)
    return mp.zero if not mp.isfinite(value) and min(at - left, right - at) < 1e-12 else value


def _dies_quickly(function: Numeric, frequencies: set[Expr], left: Any, right: Any, mp: Any) -> bool:
    """Whether a wave is gone within a few periods, so that plain quadrature can follow it."""
    if not all(frequency.is_number for frequency in frequencies):
        return all(abs(_shells(function, e, s, mp)[1]) <= 1e-60 for e, s in ((left, 1), (right, -1)))
    start, side = (left, 1) if mp.isinf(right) else (right, -1)
    step = side * mp.pi / max(abs(compiled(frequency, None, mp)(0)) for frequency in frequencies)
    near, *far = (
        max(abs(safely(function, start + step * (count + j / 7), mp)) for j in range(1, 8))
        for count in (0, 12, 48, 10**6)
    )
    return all(size < 1e-14 * near for size in far)


def _oscillating(
    function: Numeric, frequencies: set[Expr], left: Any, right: Any, mp: Any, absolutely: bool
) -> Approximation:
    """A slowly dying wave up to infinity, as a series over its half periods."""
    if not all(frequency.is_number for frequency in frequencies):
        return Approximation(mp.zero, mp.inf)
    start, side = (left, 1) if mp.isinf(right) else (right, -1)
    step = side * mp.pi / min(abs(compiled(frequency, None, mp)(0)) for frequency in frequencies)

    def half_period(count: Any) -> Any:
        ends = sorted([start + count * step, start + (count + 1) * step])
        return mp.quad(function, ends, method="gauss-legendre" if count else "tanh-sinh", maxdegree=4)

    far = [max(abs(function(start + step * (10**k + j / 7))) for j in range(7)) * 10**k for k in (6, 12)]
    if far[1] > far[0] * (0.99 if absolutely else 0.99e6):
        return Approximation(mp.zero, mp.inf)
    return accelerated([half_period(count) for count in range(48)], mp)
