"""Integration by substitution. A substitution is guessed by matching two integrals, and then checked."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from sympy import Basic, Dummy, Expr, Function, Integral, Pow, S, exp, log, sqrt

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.scope import substitute
from exactlearn.model.structure import distinct_parts
from exactlearn.numbers.polynomials import coefficients

from .assumptions import Assumptions
from .terms import NEGATIVE, POSITIVE, Kind

_MOST_GUESSES = 12


def _integrals(expr: Basic) -> list[Integral]:
    found = (part for part in distinct_parts([expr], (Integral,)) if isinstance(part, Integral))
    return [part for part in found if len(part.limits[-1]) == 3 and part.free_symbols <= expr.free_symbols]


def _opened(integral: Integral) -> tuple[Expr, Expr, Expr, Expr]:
    *inner, limits = integral.limits
    return Integral(integral.function, *inner) if inner else integral.function, *limits


def _arguments(body: Expr, x: Expr) -> list[Expr]:
    """What the integrand is a function of: x, and the arguments and bases that hold it."""
    outer = (part for part in distinct_parts([body]) if isinstance(part, (Function, Pow)))
    return [
        *dict.fromkeys(arg for part in outer for arg in part.args if isinstance(arg, Expr) and arg.has(x)),
        x,
    ]


def _guesses(source: Integral, target: Integral, y: Expr) -> Iterator[Expr]:
    """Expressions in y for the variable of the source."""
    (body, x, low, high), (other, own, start, stop) = _opened(source), _opened(target)
    if all(end.is_finite is not False for end in (low, high, start, stop)) and start != stop:
        yield from (a + (b - a) * (y - start) / (stop - start) for a, b in ((low, high), (high, low)))
    for u, v in product(_arguments(body, x), _arguments(substitute(other, {own: y}), y)):
        first, second = coefficients(u, [x]) or {}, coefficients(v, [y]) or {}
        if max(first, default=0) == (1,):
            yield (v - first.get((0,), 0)) / first[1,]
        elif max(first, default=0) == max(second, default=0) == (2,):
            scale = sqrt((second[2,] / first[2,]).factor())
            centres = [-terms.get((1,), 0) / (2 * terms[2,]) for terms in (first, second)]
            yield from (centres[0] + side * scale * (y - centres[1]) for side in (1, -1))
        elif max(line := coefficients(u, [log(x)]) or {}, default=0) == (1,) and not any(
            c.has(x) for c in line.values()
        ):
            yield exp((v - line.get((0,), 0)) / line[1,])


def _changed(algebra: Assumptions, source: Integral, target: Integral, y: Expr, guess: Expr) -> Expr | None:
    """The source over the target's range, if the guess is smooth and monotone there and takes end to end."""
    (body, x, *ends), (_, _, *own) = _opened(source), _opened(target)
    (point,), scope = algebra.ranged([(y, *own)], algebra.outermost.binding({}, True), Kind.POINT)
    slope = algebra.derivative(guess, y)
    side = algebra.sign(algebra.read(slope, scope))
    bases = [
        p.args[0]
        for p in guess.atoms(Pow, log)
        if p.has(y) and not (p.is_Pow and p.exp.is_Integer and p.exp > 0)
    ]
    is_elementary = {type(part) for part in guess.atoms(Function) if part.has(y)} <= {exp, log}
    if not is_elementary or not all(algebra.is_positive(algebra.read(base, scope)) for base in bases):
        return None

    def arrives(at: Expr, end: Expr, is_last: bool) -> bool:
        if not slope.has(y) and at.is_infinite:
            return side in (POSITIVE, NEGATIVE) and end == (at if side == POSITIVE else -at)
        image = guess.subs(y, at)
        if at.is_infinite or image.has(S.ComplexInfinity, S.NaN):
            image = guess.limit(y, at, "-" if is_last else "+") if algebra.runs_upwards(point) else S.NaN
        if end.is_infinite or image.has(S.Infinity, S.NegativeInfinity, S.ComplexInfinity, S.NaN):
            return bool(image == end)
        return algebra.is_zero(algebra.read(image) - algebra.read(end))

    for sign, images in ((1, ends), (-1, ends[::-1])):
        if (side in (POSITIVE, NEGATIVE) or not slope.has(y)) and all(
            map(arrives, own, images, (False, True))
        ):
            return sign * Integral(substitute(body, {x: guess}) * slope, (y, *own))
    return None


def substituted(algebra: Assumptions, side: Basic, other: Basic) -> Iterator[Basic]:
    """The side, with its integrals of one range taken over the range of one of the other side's."""
    sources = _integrals(side)
    for source, target in product(sources, _integrals(other)):
        y = Dummy("y", real=True)
        guesses = (guess for guess in _guesses(source, target, y) if guess.has(y) and guess != y)
        for guess in list(dict.fromkeys(guesses))[:_MOST_GUESSES]:
            with suppress(NoClosedForm, Undefined, NotImplementedError):
                if (changed := _changed(algebra, source, target, y, guess)) is not None:
                    yield side.xreplace({source: changed})
                    alike = [each for each in sources if each.limits[-1] == source.limits[-1]]
                    if len(alike) > 1:
                        yield side.xreplace(
                            {each: _changed(algebra, each, target, y, guess) for each in alike}
                        )
