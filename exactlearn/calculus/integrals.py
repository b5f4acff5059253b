"""A definite integral: cut into smooth pieces, tested for existence, then looked up term by term.

What is not in the table is tried again after a change of variable.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from sympy import (
    Add,
    Contains,
    Dummy,
    Eq,
    Expr,
    FallingFactorial,
    Integral,
    Mod,
    Mul,
    Pow,
    S,
    binomial,
    ceiling,
    cos,
    cosh,
    erf,
    erfc,
    exp,
    expand_log,
    expand_power_base,
    expand_power_exp,
    factorial,
    floor,
    frac,
    gamma,
    log,
    lowergamma,
    powsimp,
    re,
    sin,
    sinh,
    tan,
    uppergamma,
)
from sympy.simplify.fu import TR8

from exactlearn.errors import NoClosedForm, Undefined
from exactlearn.model.branching import Cases, Indicator, Surprisal
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form
from exactlearn.symbolic.pieces import Piece, first_kink, inner_point, pieces, singular_parts
from exactlearn.symbolic.polynomials import by_kernel, linear, polynomial
from exactlearn.symbolic.signs import is_infinite

from . import exponential_forms, power_forms
from .cases import Case, K, Result, X, total
from .growth import T, Tail, approaching, combined_tail, divergence, integral_tail, limit_at_infinity
from .integrands import Integrand
from .last_resort import ask_sympy
from .series import summed
from .simplification import cancelled
from .steps import by_steps, without_compared_floors

FORMS: tuple[tuple[Callable[[Integrand], Result | None], str], ...] = (
    (power_forms.power_rule, "the power rule"),
    (power_forms.rational_function, "partial fractions"),
    (exponential_forms.exponential, "the integral of a polynomial times an exponential"),
    (exponential_forms.gaussian, "the Gaussian integral"),
    (exponential_forms.wave, "the integral of a sine or cosine, by parts"),
    (exponential_forms.gaussian_wave, "the Fourier transform of a Gaussian"),
    (exponential_forms.error_function, "integrating erf by parts"),
    (power_forms.power_of_linear, "the integral of a power"),
    (power_forms.gamma_form, "the gamma integral"),
    (power_forms.beta_form, "the beta integral"),
    (power_forms.incomplete_gamma, "the integral of an incomplete gamma function against a gamma density"),
)
_MOST_CHANGES = 2
_WAVE_PASSES = 3
_IF_VARYING = (ceiling, frac, Mod, Contains, uppergamma)
_SPELLINGS: dict[type, Callable[..., Expr]] = {
    erfc: lambda u: 1 - erf(u),
    sinh: lambda u: (exp(u) - exp(-u)) / 2,
    cosh: lambda u: (exp(u) + exp(-u)) / 2,
    tan: lambda u: sin(u) / cos(u),
    ceiling: lambda u: -floor(-u),
    frac: lambda u: u - floor(u),
    Mod: lambda u, m: u - m * floor(u / m),
    Contains: lambda u, within: Eq(floor(u), u) if within is S.Integers else Contains(u, within),
    uppergamma: lambda a, u: gamma(a) - lowergamma(a, u) if a.is_positive else uppergamma(a, u),
    FallingFactorial: lambda u, k: binomial(u, k) * factorial(k),
    Surprisal: lambda u: Cases([(-log(u), u <= 1)]),
    re: lambda u: u if u.is_Symbol else re(u),
}
_U = Dummy("u", positive=True)

Change = tuple[str, tuple[Expr, Expr, Expr]]


def in_table_functions(expr: Expr) -> Expr:
    """The expression in the few functions that the table knows."""
    if expr.has(*_SPELLINGS):
        expr = expr.replace(_is_respelled, lambda part: _SPELLINGS[type(part)](*part.args))
    return without_compared_floors(without_compared_floors(expr, X), K)


def _is_respelled(part: Expr) -> bool:
    return type(part) in _SPELLINGS and (not isinstance(part, _IF_VARYING) or part.has(X, K))


def definite(expr: Expr, low: Expr, high: Expr, known: Case) -> Result:
    if known.same(low, high):
        return Result(S.Zero, ("the range is empty",))
    if known.less(low, high):
        return _stretch(expr, low, high, known)
    backwards = _stretch(expr, high, low, known)
    return replace(backwards, value=-backwards.value)


def _stretch(expr: Expr, low: Expr, high: Expr, known: Case) -> Result:
    results = [_on_piece(piece, known) for piece in pieces(expr, X, low, high, known, smooth=True)]
    return total(results).after("splitting the range") if results[1:] else results[0]


def _on_piece(piece: Piece, known: Case) -> Result:
    low, high, expr, points = piece
    if steps := by_steps(expr, low, high, known, definite, summed):
        return steps
    if first_kink(expr, X):
        return ask_sympy(Integral(expr, (X, low, high)), known)
    if expr.has(S.NaN, S.ComplexInfinity):
        raise Undefined("the integrand has no value on part of the range")
    if expr is S.Zero or is_infinite(expr):
        return Result(expr)
    if expr.has(S.Infinity, S.NegativeInfinity) and expr.is_Mul and any(map(is_infinite, expr.args)):
        raise NoClosedForm("the integrand is infinite on part of the range")
    parts = singular_parts(expr, X) or {}
    if points is None or not all(isinstance(part, (Pow, log, lowergamma)) for part in parts):
        return ask_sympy(Integral(expr, (X, low, high)), known)
    for part in parts:
        _require_real(part, {X: inner_point(low, high)}, known)
    ends = [(end, side) for end, side in ((low, 1), (high, -1)) if _is_improper(end, points, known)]
    return _smooth(expr, low, high, ends, known)


def _is_improper(end: Expr, points: list[Expr], known: Case) -> bool:
    return is_infinite(end) or any(known.same(end, point) for point in points)


def _require_real(part: Expr, inside: dict[Expr, Expr], known: Case) -> None:
    if isinstance(part, lowergamma):
        if all(known.positive(substitute(arg, inside)) for arg in part.args):
            return
        raise NoClosedForm(
            "the integrand holds an incomplete gamma function of a number that is not positive"
        )
    if (part.is_Pow and part.exp.is_integer) or known.positive(substitute(part.args[0], inside)):
        return
    if isinstance(part, log) or (part.exp.is_Rational and part.exp.q % 2 == 0):
        raise Undefined("the integrand is not a real number on part of the range")
    raise NoClosedForm("the integrand holds a power of a number that is not positive")


def _logarithms_apart(expr: Expr, inside: Expr, known: Case) -> Expr:
    """The logarithm of a product as a sum. Its factors keep their signs on a smooth stretch."""

    def apart(arg: Expr) -> Expr | None:
        constant, varying = arg.as_independent(X, as_Add=False)
        logs = []
        for base, power in (factor.as_base_exp() for factor in Mul.make_args(varying)):
            side = known.sign(substitute(base, {X: inside}))
            if not side or (side < 0 and not power.is_Integer):
                return None
            logs.append(power * log(side * base))
            constant *= side**power if side < 0 else 1
        return Add(expand_log(log(constant)), *logs)

    products = [part for part in expr.atoms(log) if part.has(X) and not part.args[0].is_Add]
    found = {part: apart(part.args[0]) for part in sorted(products, key=str) if not linear(part.args[0], X)}
    return substitute(expr, {part: new for part, new in found.items() if new is not None})


def _smooth(expr: Expr, low: Expr, high: Expr, ends: list[tuple[Expr, int]], known: Case) -> Result:
    def tail(part: Expr, end: Expr, side: int) -> Tail:
        return integral_tail(approaching(part, X, end, side) / (1 if is_infinite(end) else T**2), known)

    expr = _logarithms_apart(expr, inner_point(low, high), known)
    terms = by_kernel(expr, X)
    for _ in range(_WAVE_PASSES if expr.has(sin, cos) else 0):  # products of waves become sums
        terms = by_kernel(Add(*(rational * TR8(kernel) for rational, kernel in terms)), X)
    separately = [[tail(rational * kernel, *end) for rational, kernel in terms] for end in ends]
    tails = [
        tail(expr, *end) if (joint := combined_tail(some)) is Tail.UNKNOWN else joint
        for end, some in zip(ends, separately, strict=True)
    ]
    if infinite := divergence(tails, known):
        return infinite
    if Tail.UNKNOWN not in tails and all(one.is_finite for some in separately for one in some):
        results = [_look_up(rational, kernel, low, high, known) for rational, kernel in terms]
        if all(results):
            return total(filter(None, results))
    if known.changes < _MOST_CHANGES and Tail.UNKNOWN not in tails:
        for reason, changed in changes_of_variable(expr, low, high, known):
            try:
                return definite(*changed, replace(known, changes=known.changes + 1)).after(reason)
            except NoClosedForm:
                continue
    return ask_sympy(Integral(expr, (X, low, high)), known)


def _look_up(rational: Expr, kernel: Expr, low: Expr, high: Expr, known: Case) -> Result | None:
    term = Integrand.of(rational, kernel, low, high, known)
    for form, reason in FORMS:
        if result := form(term):
            return replace(result, reasons=(reason,))
    return None


def _in_u(expr: Expr, old: Expr) -> Expr:
    """The new integrand, derivative included, where x is `old` of a positive u."""
    changed = expand_power_base(expand_power_exp(substitute(expr, {X: old}) * old.diff(_U)))
    return substitute(expand_log(changed), {_U: X})


def changes_of_variable(expr: Expr, low: Expr, high: Expr, known: Case) -> Iterator[Change]:
    """New integrals with the same value as one that is known to converge."""
    sums = [part.base for part in sorted(expr.atoms(Pow), key=str) if part.base.is_Add and part.base.has(X)]
    is_above_zero = expr.has(log(X)) and not known.less(low, S.Zero)
    if is_above_zero and not known.changes:
        changed = expand_log(substitute(expr, {X: exp(X)})) * exp(X)
        start = S.NegativeInfinity if known.zero(low) else log(low)
        yield "substituting u = log x", (changed, start, log(high))
    if not known.changes:
        yield from _by_distribution_function(expr, low, high, known)
    for base in sums[:2]:
        core = base.as_independent(X, as_Add=True)[1].as_independent(X, as_Add=False)[1]
        weights = polynomial(base, X) or []
        if isinstance(core, exp) and (line := linear(core.exp, X)) and (side := known.sign(line[0])):
            ends = (exp(side * end if is_infinite(end) else line[0] * end) for end in (low, high))
            yield "substituting for the exponential", (_in_u(expr, log(_U) / line[0]), next(ends), next(ends))
        elif len(weights) == 3 and not known.zero(weights[2]):
            yield from _powers(expr, normal_form(-weights[1] / (2 * weights[2])), S(2), low, high, known)
        elif core.is_Pow and core.base == X and not core.exp.has(X) and known.positive(core.exp):
            yield from _powers(expr, S.Zero, core.exp, low, high, known)


def _by_distribution_function(expr: Expr, low: Expr, high: Expr, known: Case) -> Iterator[Change]:
    """u = erf(...) beside its derivative, and by parts for a tail probability such as 1 - F(x)^n."""
    inner = [part for part in expr.atoms(erf) if part.has(X)]
    if len(inner) == 1 and (line := linear(inner[0].args[0], X)) and not known.zero(line[0]):
        changed = cancelled(powsimp(substitute(expr, {inner[0]: _U}) / inner[0].diff(X), combine="exp"))
        if not changed.has(X):
            ends = [
                known.sign(line[0]) * erf(e) if is_infinite(e) else inner[0].subs(X, e) for e in (low, high)
            ]
            yield "substituting for erf", (substitute(changed, {_U: X}), ends[0], ends[1])
    has_power = any(part.base.has(X) and not part.exp.is_number for part in expr.atoms(Pow))
    if is_infinite(low) == is_infinite(high) or not (inner or has_power or expr.has(lowergamma)):
        return
    if not expr.as_independent(X, as_Add=False)[1].is_Add:
        return
    distance = X - (high if is_infinite(low) else low)
    edges = (approaching(distance * expr, X, end, side) for end, side in ((low, 1), (high, -1)))
    if all(limit_at_infinity(edge, known) is S.Zero for edge in edges):
        slope = expr.diff(X)
        yield "integrating by parts", (-distance * powsimp(slope, combine="exp"), low, high)


def _powers(expr: Expr, centre: Expr, power: Expr, low: Expr, high: Expr, known: Case) -> Iterator[Change]:
    """u = |x - centre|^power on one side of the centre, or on both."""

    def on(side: int) -> Expr:
        moved = substitute(expr, {X: centre + side * X})
        tidied = {
            part: normal_form(part.base.expand()) ** part.exp for part in moved.atoms(Pow) if part.base.is_Add
        }
        return _in_u(substitute(moved, tidied), _U ** (1 / power))

    def at(end: Expr, side: int) -> Expr:
        if is_infinite(end):
            return S.Infinity
        return S.Zero if known.same(end, centre) else (side * (end - centre)) ** power

    reason = "substituting for the power"
    if not known.less(low, centre):
        yield reason, (on(1), at(low, 1), at(high, 1))
    elif not known.less(centre, high):
        yield reason, (on(-1), at(high, -1), at(low, -1))
    elif is_infinite(low) and is_infinite(high):
        yield reason, (on(1) + on(-1), S.Zero, S.Infinity)
    else:  # the two sides, each in a variable that runs from 0
        parts = (on(side) * Indicator(at(end, side) > X) for end, side in ((low, -1), (high, 1)))
        yield reason, (Add(*parts), S.Zero, S.Infinity)
