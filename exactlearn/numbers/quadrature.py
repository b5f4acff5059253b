"""Certified integrals of one variable. A result shows that they converge absolutely."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from flint import acb, arb, ctx
from sympy import Add, Dummy, Expr, Mul, S, cos, erf, erfc, exp, expand, expand_mul, pi, sin
from sympy.simplify.fu import TR8

from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.limits.budget import over_budget
from exactlearn.limits.clock import processor_time

from .analytic import ComplexFunction, extension
from .balls import ball, floor_below, precision, side_of
from .special import NOWHERE
from .tail_bounds import far_bound, near_bound, within

_DISTANCE = Dummy("s", positive=True)
_DEPTH = Dummy("u", real=True)
_DEEPEST = 2**22
_GUARD_BITS = 64
_MOST_BITS = 1_750
_MOST_DOUBLINGS = 3
_WAVE_PASSES = 3
_PATIENCE = 7  # the depth to which waves are followed
_MOST_EVALUATIONS = 300_000
_SAMPLED_DEPTHS = (0, 1, 2, 3, 4, 6, 8, 12, 16, 24)
NO_BOUND = "no bound shows that it converges absolutely at one of its ends, so it may not exist"
_NOT_FINITE = "it may be infinite or not real somewhere inside its range: split the range there"


def check_time(deadline: float) -> None:
    if processor_time() > deadline:
        raise over_budget("certified digits take too long here: ask for fewer digits")


@dataclass(frozen=True)
class Goal:
    bits: int
    deadline: float

    def share(self, size: arb) -> arb:
        return (size * arb((1, -self.bits))).abs_upper()

    def check_reach(self) -> None:
        """FLINT cannot be interrupted while it finds the nodes of a quadrature rule."""
        if self.bits > _MOST_BITS:
            raise TooLarge("quadrature gives a few hundred digits at most: ask for fewer digits")

    def integral(self, function: ComplexFunction, low: arb, high: arb, tolerance: arb) -> arb:
        self.check_reach()

        def integrand(z: acb, analytic: bool) -> acb:
            if processor_time() > self.deadline:
                return acb(0)  # this ends the work at once, and the result is thrown away
            return NOWHERE if analytic and z.imag.is_zero() else function(z)

        try:
            value = acb.integral(
                integrand,
                low,
                high,
                rel_tol=self.share(arb(1)),
                abs_tol=tolerance,
                eval_limit=_MOST_EVALUATIONS,
                depth_limit=_MOST_EVALUATIONS // 10,
                use_heap=True,
            )
        except SystemError as error:  # FLINT wraps what the integrand raised, such as the end of the time
            while isinstance(cause := error.__cause__, SystemError):
                error = cause
            raise cause or error from None
        check_time(self.deadline)
        if not value.is_finite():
            raise NoClosedForm(_NOT_FINITE)
        return value.real


@dataclass(frozen=True)
class _Part:
    """The real part of an integral from zero to `length` or without end, and a bound on what is left out."""

    function: ComplexFunction
    length: arb | None = None
    beyond: Callable[[arb], arb] = lambda _: arb(0)

    def size(self) -> arb:
        """A guess, which only steers the work."""
        points = [self.length * k / 7 for k in range(1, 7)] if self.length is not None else _SAMPLED_DEPTHS
        values = [self.function(acb(point)).abs_lower() for point in points]
        return max((v for v in values if v.is_finite()), default=arb(0)) * (self.length or 1)

    def cut(self, tolerance: arb) -> tuple[arb, arb]:
        """Where to stop, and a bound on the rest."""
        if self.length is not None:
            return self.length, self.beyond(self.length)
        depth = 1
        while not (rest := self.beyond(arb(depth))) <= tolerance:
            depth += 1 + depth // 4
            if depth > _DEEPEST:
                raise NoClosedForm(NO_BOUND)
        return arb(depth), rest


def _from_end(expr: Expr, x: Expr, end: Expr, step: Expr) -> Expr:
    """The integrand at end + step * s. Sums are multiplied out, so that what vanishes there shows it."""
    moved = expr.xreplace({x: end + step * _DISTANCE})
    return moved.replace(lambda part: part.is_Add and part.is_polynomial(_DISTANCE) is True, expand)


def _near(expr: Expr) -> _Part:
    """For s from 0 to 1."""
    function = extension(expr, _DISTANCE)
    if function(within(arb((1, -20)), is_real=False)).is_finite():
        return _Part(function, arb(1))
    stretched = (expr * _DISTANCE).xreplace({_DISTANCE: exp(-_DEPTH)})
    return _Part(extension(stretched, _DEPTH), beyond=lambda depth: near_bound(expr, _DISTANCE, depth))


def _far(expr: Expr) -> _Part:
    """For s from 1 on."""
    stretched = (expr * _DISTANCE).xreplace({_DISTANCE: exp(_DEPTH)})
    return _Part(extension(stretched, _DEPTH), beyond=lambda depth: far_bound(expr, _DISTANCE, depth))


def _wave(term: Expr, bits: int) -> _Part | None:
    """An amplitude times one wave, from 1 on. The path turns upwards, where the wave dies out."""
    waves = [f for f in Mul.make_args(term) if isinstance(f, (sin, cos)) and f.has(_DISTANCE)]
    if len(waves) != 1 or (slope := waves[0].args[0].diff(_DISTANCE)).has(_DISTANCE):
        return None
    frequency = ball(slope, ctx.prec)
    if frequency.contains(0):
        return None
    amplitude, side = term / waves[0], 1 if frequency > 0 else -1
    height = -floor_below(-bits / abs(frequency))
    corners = (8 * height * 4**step for step in range(_MOST_DOUBLINGS))
    bounds = ((corner, far_bound(amplitude, _DISTANCE, arb(corner).log(), height)) for corner in corners)
    corner, along = next(((c, bound) for c, bound in bounds if bound.is_finite()), (0, None))
    if along is None:
        return None
    phase = waves[0].args[0] - (pi / 2 if isinstance(waves[0], sin) else 0)
    whole, size, angle = (extension(expr, _DISTANCE) for expr in (term, amplitude, side * phase))

    def path(t: acb) -> acb:
        z = corner + acb(0, height) * t
        upwards = acb(0, height) * size(z) * (acb(0, 1) * angle(z)).exp()
        return (corner - 1) * whole(1 + (corner - 1) * t) + upwards

    return _Part(path, arb(1), lambda _: (along * (-abs(frequency) * height).exp()).upper())


def _by_complements(expr: Expr) -> Expr:
    """With erfc for an erf that nears 1 or -1, so that a small tail is not a difference of large numbers."""

    def complement(argument: Expr) -> Expr:
        slope = argument.diff(_DISTANCE)
        side = side_of(ball(slope, ctx.prec)) if slope.is_number else None
        return side * (1 - erfc(side * argument, evaluate=False)) if side else erf(argument)

    return expr.replace(erf, complement)


def _far_parts(expr: Expr, bits: int) -> list[_Part]:
    """Waves that fade only like a power are taken one by one, since there are too many to follow."""
    if expr.has(sin, cos) and not far_bound(expr, _DISTANCE, arb(_PATIENCE)) < arb((1, -bits)):
        spread = expr
        for _ in range(_WAVE_PASSES):
            spread = TR8(expand_mul(spread, deep=False))
        terms = Add.make_args(expand_mul(spread, deep=False))
        waves = {term: part for term in terms if (part := _wave(term, bits))}
        if waves:
            return [*waves.values(), _far(Add(*(term for term in terms if term not in waves)))]
    return [_far(expr)]


def _parts(expr: Expr, x: Expr, low: Expr, high: Expr, bits: int) -> list[_Part]:
    if low is S.NegativeInfinity or high is S.Infinity:
        moved = _from_end(expr, x, *((low, S.One) if high is S.Infinity else (high, S.NegativeOne)))
        return [_near(moved), *_far_parts(_by_complements(moved), bits)]
    half = (high - low) / 2
    return [_near(half * _from_end(expr, x, end, step)) for end, step in ((low, half), (high, -half))]


def _total(parts: list[_Part], goal: Goal) -> arb | None:
    """None if cancellation near an end calls for more working precision."""
    size = max((part.size().mid() for part in parts), default=arb(0))
    size = size if size > 0 else goal.share(arb(1))
    tolerance = goal.share(size)
    cuts = [part.cut(tolerance) for part in parts]
    ends = (
        part.function(acb(end)) for part, (end, _) in zip(parts, cuts, strict=True) if part.length is None
    )
    if not all(value.rad() <= tolerance or value.rel_accuracy_bits() > goal.bits for value in ends):
        return None
    total = arb(0)
    for part, (end, rest) in zip(parts, cuts, strict=True):
        total += goal.integral(part.function, arb(0), end, tolerance) + arb(0, rest)
        tolerance = max(tolerance, goal.share(total.abs_lower()))
    return total


def integral(stretches: Sequence[tuple[Expr, Expr, Expr]], x: Expr, goal: Goal) -> arb:
    """Over stretches (low, high, formula), each with a finite end, and singular at its ends at most."""
    goal.check_reach()
    for doublings in range(1, _MOST_DOUBLINGS + 2):
        with precision((goal.bits << doublings) + _GUARD_BITS):
            parts = [part for low, high, expr in stretches for part in _parts(expr, x, low, high, goal.bits)]
            if (total := _total(parts, goal)) is not None:
                return total
    raise NoClosedForm(_NOT_FINITE)
