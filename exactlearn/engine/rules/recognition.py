"""From a mass function or a density, known up to a constant factor, to a law."""

from __future__ import annotations

from typing import Any

from sympy import (
    Add,
    Basic,
    Contains,
    Dummy,
    Expr,
    Mul,
    Pow,
    S,
    Tuple,
    binomial,
    ceiling,
    default_sort_key,
    exp,
    factorial,
    floor,
    gamma,
    log,
)

from exactlearn import calculus
from exactlearn.calculus.simplification import rising
from exactlearn.model.branching import Cases, Indicator
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.laws.formulas import Continuous, OnIntegers, families, line, within
from exactlearn.model.scope import substitute
from exactlearn.numbers.polynomials import normal_form

from ..piecewise import flattened, rows_of

# A formula, which may have cases, and the ends of the range where it is not 0.
Shape = tuple[Expr, Expr, Expr]


def shape_on_line(kernel: Expr, x: Expr, context: Context) -> Shape | None:
    """None if the kernel is zero almost everywhere."""
    if (found := calculus.stretches(kernel, x, context)) is None:
        return flattened(kernel, context, frozenset([x])), S.NegativeInfinity, S.Infinity
    found = [(low, high, flattened(_knowing_sign(formula, x, low), context)) for low, high, formula in found]
    places = [place for place, (_, _, formula) in enumerate(found) if formula != 0]
    if not places:
        return None
    *first, (_, high, last) = kept = found[places[0] : places[-1] + 1]
    return Cases([*((formula, x <= end) for _, end, formula in first), (last, S.true)]), kept[0][0], high


def _knowing_sign(formula: Expr, x: Expr, low: Expr) -> Expr:
    """Lets SymPy simplify powers of x, where x is positive."""
    positive = Dummy(positive=True)
    return substitute(substitute(formula, {x: positive}), {positive: x}) if low.is_nonnegative else formula


def shape_on_integers(kernel: Expr, k: Expr, context: Context) -> Shape | None:
    rows = [row for row in rows_of(Tuple(kernel), context) if row.values[0] != 0]
    if not rows:
        return None
    lines = (line(claim.lhs - claim.rhs, k) for row in rows for claim in row.path if claim.is_Relational)
    edges = {-found[1] / found[0] for found in lines if found and found[0].is_number and found[0] != 0}
    candidates = sorted(
        {end + step for e in edges for end in _whole(e, context) for step in (-1, 0, 1)}, key=default_sort_key
    )
    low, high = S.NegativeInfinity, S.Infinity
    for end in candidates:
        if (low.is_infinite or context.truth(end > low)) and all(
            _implied(k >= end, row.path, context) for row in rows
        ):
            low = end
        if (high.is_infinite or context.truth(end < high)) and all(
            _implied(k <= end, row.path, context) for row in rows
        ):
            high = end
    return flattened(kernel, Context([*context.conditions, *within(k, low, high)])), low, high


def _whole(edge: Expr, context: Context) -> tuple[Expr, ...]:
    is_whole = edge.is_integer or context.truth(Contains(edge, S.Integers))
    return (edge,) if is_whole else (floor(edge), ceiling(edge))


def _implied(claim: Basic, path: tuple[Basic, ...], context: Context) -> bool:
    return Context([*context.conditions, *path]).truth(claim) is True


def _log_derivative(formula: Expr, x: Expr) -> Expr:
    terms = []
    for factor in Mul.make_args(formula):
        base, power = factor.as_base_exp()
        terms += [power * base.diff(x) / base] if base.has(x) else []
        terms += [power.diff(x) * log(base)] if power.has(x) else []
    return normal_form(Add(*terms))


def _mass_ratio(formula: Expr, k: Expr) -> Expr:
    """formula(k + 1) / formula(k), with its factorials cancelled."""
    ratios = []
    for factor in Mul.make_args(formula):
        base, power = factor.as_base_exp()
        if not base.has(k):
            ratios.append(base ** normal_form(substitute(power, {k: k + 1}) - power))
        elif isinstance(base, binomial):
            top, bottom = base.args
            ratios.append((_rise(top + 1, k) / _rise(bottom + 1, k) / _rise(top - bottom + 1, k)) ** power)
        elif isinstance(base, (factorial, gamma)):
            ratios.append(_rise(base.args[0] + int(isinstance(base, factorial)), k) ** power)
        else:
            ratios.append(_ratio_of_sums(factor, k))
    return normal_form(Mul(*ratios))


def _ratio_of_sums(factor: Expr, k: Expr) -> Expr:
    """With a symbol for each b**k, so that a power which all the terms share cancels."""
    symbols: dict[Expr, Dummy] = {}

    def hidden(expr: Expr) -> Expr:
        powers = ((part, part.as_base_exp()) for part in expr.atoms(Pow, exp))
        lines = ((part, base, line(power, k)) for part, (base, power) in powers if power.has(k))
        return expr.xreplace(
            {
                part: symbols.setdefault(base, Dummy()) ** found[0] * base ** found[1]
                for part, base, found in lines
                if found and found[0].is_Integer and not base.has(k)
            }
        )

    ratio = normal_form(hidden(substitute(factor, {k: k + 1})) / hidden(factor))
    return ratio.xreplace({symbol: base**k for base, symbol in symbols.items()})


def _rise(argument: Expr, k: Expr) -> Expr:
    step = normal_form(substitute(argument, {k: k + 1}) - argument)
    return rising(argument, int(step)) if step.is_Integer else gamma(argument + step) / gamma(argument)


def _prior_first(kind: type[Distribution], prior: Distribution | None) -> list[Any]:
    return sorted(families(kind), key=lambda family: family is not type(prior))


def named_law(shape: Shape, x: Expr, prior: Distribution | None) -> Distribution | None:
    """The named law whose weight is proportional to the formula; of the prior's family, if that fits."""
    formula, low, high = shape
    if formula.has(Cases, Indicator):
        return None
    if x.is_integer:
        ratio = _mass_ratio(formula, x)
        laws = (kind.from_mass_ratio(ratio, x, low, high) for kind in _prior_first(OnIntegers, prior))
    else:
        score = _log_derivative(formula, x)
        laws = (kind.from_log_derivative(score, x, low, high) for kind in _prior_first(Continuous, prior))
    return next((law for law in laws if law is not None and not any(map(is_undefined, law.args))), None)
