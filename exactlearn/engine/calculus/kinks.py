"""Where an expression changes its formula or stops being continuous."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from sympy import (
    Abs,
    Basic,
    Expr,
    Function,
    Heaviside,
    Poly,
    Pow,
    S,
    acos,
    asin,
    atan,
    ceiling,
    cos,
    erf,
    erfinv,
    exp,
    floor,
    log,
    lowergamma,
    pi,
    sign,
    sin,
    sqrt,
    tan,
)
from sympy.core.relational import Relational

from exactlearn.errors import NoClosedForm
from exactlearn.model.branching import Branching, Cases, Indicator, Minimum
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form

from .cases import Known, is_infinite
from .shapes import factors, is_rational, linear, polynomial

MOST_PERIODS = 200
_MONOTONE = {  # the inverse and the range
    atan: (tan, -pi / 2, pi / 2),
    asin: (sin, -pi / 2, pi / 2),
    acos: (cos, S.Zero, pi),
    erf: (erfinv, S.NegativeOne, S.One),
    erfinv: (erf, S.NegativeInfinity, S.Infinity),
}


@dataclass(frozen=True)
class Kink:
    """A part whose formula depends only on the sign of `switch`."""

    part: Basic
    switch: Expr
    formula: Callable[[int], Basic]

    def removed(self, expr: Expr, at: dict[Basic, Basic], known: Known) -> Expr:
        """The expression on a stretch where the switch has the sign that it has at this point."""
        value = substitute(self.switch, at)
        if self.formula(0) == self.formula(-1):
            found = int(known.positive(value))
        elif self.formula(0) == self.formula(1) or not isinstance(self.part, (Relational, sign, Heaviside)):
            found = -1 if known.positive(-value) else 1
        elif self.formula(1) == self.formula(-1):
            found = int(not known.zero(value))
        else:
            found = known.sign(value)
        return substitute(expr, {self.part: self.formula(found)})


def guards_first(part: Basic) -> tuple[bool, int]:
    """An indicator may rule out a stretch on which other factors, or more involved ones, are undefined."""
    if not isinstance(part, (Indicator, Relational)):
        return True, 0
    return False, sum(
        not (inner.is_Pow and inner.exp.is_Integer and inner.exp > 0) for inner in part.atoms(Pow, Function)
    )


def first_kink(expr: Basic, x: Expr, deciding: bool = False) -> Kink | None:
    """An innermost kink. The events of a table come before its options, which they may rule out."""
    if not deciding and not expr.has(x):
        return None
    if isinstance(expr, Branching) and not isinstance(expr, Cases):
        table = Cases(zip(expr.options, expr.events(), strict=True))
        return Kink(expr, S.One, lambda _: table)
    if isinstance(expr, Cases):
        return first_kink(expr.events()[0], x, deciding=True)
    for arg in sorted(expr.args, key=guards_first):
        if kink := first_kink(arg, x, deciding and not isinstance(expr, Relational)):
            return kink
    if isinstance(expr, Relational) and any(map(is_infinite, expr.args)):
        if any(side.has(S.Infinity, S.NegativeInfinity) and not is_infinite(side) for side in expr.args):
            raise NoClosedForm(f"no rule tells where {expr}")
        finite = expr.func(*(side if is_infinite(side) else S.Zero for side in expr.args))
        return Kink(expr, S.One, lambda _: finite)
    if isinstance(expr, Relational):
        return Kink(expr, expr.lhs - expr.rhs, lambda found: expr.func(found, 0))
    if isinstance(expr, Abs):
        return Kink(expr, expr.args[0], lambda found: (found or 1) * expr.args[0])
    if isinstance(expr, (sign, Heaviside)):
        return Kink(expr, expr.args[0], lambda found: expr.func(found, *expr.args[1:]))
    if isinstance(expr, Minimum):
        one, other, *rest = expr.args
        switch = expr.direction * (one - other)
        return Kink(expr, switch, lambda found: expr.assemble(other if found > 0 else one, *rest))
    return None


def inner_point(low: Expr, high: Expr) -> Expr:
    if is_infinite(low):
        return S.Zero if is_infinite(high) else high - 1
    return low + 1 if is_infinite(high) else (low + high) / 2


def crossings(expr: Expr, x: Expr, low: Expr, high: Expr, known: Known) -> list[Expr] | None:
    """Points that include all of the range's at which the expression is zero or jumps; None if unknown."""

    def of_all(*parts: Expr) -> list[Expr] | None:
        found = [crossings(part, x, low, high, known) for part in parts]
        return None if None in found else [point for points in found for point in points or ()]

    if not expr.has(x):
        return []
    if isinstance(expr, exp):
        return [] if polynomial(expr.exp, x) else _edges(expr.exp, x, of_all)
    if expr.is_Mul or expr.is_Pow:
        return of_all(*expr.args) if expr.is_Mul else of_all(expr.base)
    if (weights := polynomial(expr, x)) is not None:
        if len(weights) <= 2 or len(found := factors(expr, x)[1]) == 1 == found[0][1]:
            return _roots(weights, x, known)
        return of_all(*(factor for factor, _ in found))
    if is_rational(expr, x):
        return of_all(*normal_form(expr).as_numer_denom())
    if isinstance(expr, (sin, cos)):
        return _wave_zeros(expr, x, low, high)
    constant, rest = expr.as_independent(x, as_Add=True)
    scale, core = rest.as_independent(x, as_Add=False)
    level = -constant / scale
    if isinstance(core, log) and not known.zero(scale):
        return of_all(core.args[0], core.args[0] - exp(level))
    if type(core) in _MONOTONE and not known.zero(scale):
        (inverse, least, most), inner = _MONOTONE[type(core)], core.args[0]
        levels = [inverse(level)] if known.less(least, level) and known.less(level, most) else []
        levels += [-1, 1] if isinstance(core, (asin, acos, erfinv)) else []
        return of_all(*(inner - at for at in levels)) if levels else _edges(inner, x, of_all)
    if (isinstance(core, exp) or core.is_Pow) and not known.zero(scale):
        base, power = core.as_base_exp()
        if not base.has(x) and known.positive(base):
            return of_all(power * log(base) - log(level)) if known.positive(level) else of_all(exp(power))
        if not power.has(x) and not known.zero(power):
            if known.zero(level) or (not power.is_integer and known.positive(-level)):
                return of_all(base)
            size = (known.sign(level) * level) ** (1 / power)
            return of_all(base, base - size, base + size)
    return [] if expr.is_positive or expr.is_negative else None


def _edges(expr: Expr, x: Expr, of_all: Callable[..., list[Expr] | None]) -> list[Expr] | None:
    found = fragile_parts(expr, x)
    return None if found is None else of_all(*map(fragile_argument, found))


def _roots(weights: list[Expr], x: Expr, known: Known) -> list[Expr] | None:
    while len(weights) > 1 and known.zero(weights[-1]):
        weights = weights[:-1]
    if len(weights) <= 2:
        return [normal_form(-weights[0] / slope) for slope in weights[1:]]
    if len(weights) == 3:
        centre = normal_form(-weights[1] / (2 * weights[2]))
        square = normal_form(centre**2 - weights[0] / weights[2])
        if square.is_nonpositive:  # its root would be imaginary wherever it is not 0
            return [centre] if known.zero(square) else []
        return [] if known.positive(-square) else [centre - sqrt(square), centre + sqrt(square)]
    if not any(weights[1:-1]):
        level, degree = -weights[0] / weights[-1], len(weights) - 1
        side = known.sign(level)
        root = (side * level) ** (S.One / degree)
        return [side * root] if degree % 2 else [-root, root] if side >= 0 else []
    if all(weight.is_Rational for weight in weights):
        return list(Poly(weights[::-1], x).real_roots())
    return None


def _wave_zeros(wave: Expr, x: Expr, low: Expr, high: Expr) -> list[Expr] | None:
    if (line := linear(wave.args[0], x)) is None or is_infinite(low) or is_infinite(high):
        return None
    slope, phase = line[0], line[1] + (pi / 2 if isinstance(wave, cos) else 0)
    turns = [(slope * end + phase) / pi for end in (low, high)]
    if not all(turn.is_number for turn in turns) or abs(turns[1] - turns[0]) > MOST_PERIODS:
        return None
    return [(n * pi - phase) / slope for n in range(floor(min(turns)), ceiling(max(turns)) + 1)]


def fragile_argument(part: Expr) -> Expr:
    return part.args[isinstance(part, lowergamma)]


def fragile_parts(expr: Expr, x: Expr) -> list[Expr] | None:
    """The powers and logarithms that may fail where their argument is zero or negative.

    Elsewhere the expression is continuous. None if it holds a function that is not known to be.
    """
    if expr == x or not expr.has(x):
        return []
    if isinstance(expr, lowergamma) and not expr.args[0].has(x):
        inner = fragile_parts(expr.args[1], x)
        return None if inner is None else [*inner, expr]
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, (exp, log, sin, cos, erf, atan))):
        return None
    found = [fragile_parts(arg, x) for arg in expr.args]
    if None in found:
        return None
    is_fragile = isinstance(expr, log) or (
        expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0 and is_rational(x**expr.exp, x))
    )
    return [*(part for parts in found for part in parts or ()), *([expr] if is_fragile else [])]
