"""Steps with symbols on their sides: identities, and counterexamples to false ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from sympy import (
    Basic,
    Dummy,
    Expr,
    I,
    Pow,
    Rational,
    Symbol,
    Tuple,
    binomial,
    count_ops,
    expand,
    expand_func,
    factorial,
    gamma,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from exactlearn import decide
from exactlearn.errors import ExactLearnError
from exactlearn.model.context import Context
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.reading import protect
from exactlearn.model.scope import FREE, substitute
from exactlearn.numbers.polynomials import is_zero

Point = dict[Symbol, Expr]

_COUNTS = "ijklmnrKMN"
_WHOLE = (3, 5, 7, 4, 11, 6, 2)
_FRACTIONS = tuple(Rational(top, bottom) for top, bottom in ((1, 3), (1, 5), (2, 7), (3, 4), (5, 11), (7, 8)))
_SHORT_ENOUGH_TO_EXPAND = 80


@dataclass(frozen=True)
class Trial:
    point: Point
    left: Expr
    right: Expr
    holds: bool


def _regions(symbols: Sequence[Symbol]) -> Iterator[Point]:
    """Points in each of the ranges that a writer may have had in mind without saying so."""
    for start in range(3):
        for style in ("probabilities", "whole", "large", "negative"):
            whole, small = (
                cycle(_WHOLE[start:] + _WHOLE[:start]),
                cycle(_FRACTIONS[start:] + _FRACTIONS[:start]),
            )
            point = {}
            for symbol in symbols if start != 1 else symbols[::-1]:
                if style == "whole" or (symbol.name[0] in _COUNTS and symbol.name[1:2] in ("", "_")):
                    point[symbol] = Rational(next(whole))
                else:
                    point[symbol] = {"probabilities": 0, "large": 2, "negative": -2}[style] + next(small)
            yield point


def trials(left: Expr, right: Expr, conditions: Sequence[Basic]) -> list[Trial]:
    """Both sides at points where the conditions hold and the sides exist."""
    symbols = sorted(
        left.free_symbols | right.free_symbols | {s for c in conditions for s in c.free_symbols}, key=str
    )
    if not all(symbol.is_Symbol for symbol in symbols) or left.has(AppliedUndef) or right.has(AppliedUndef):
        return []
    points = list(_regions(symbols))
    points += (
        [{symbol: found.get(symbol, _FRACTIONS[0]) for symbol in symbols}]
        if conditions and (found := decide.find_point(conditions))
        else []
    )
    done = []
    for point in points:
        try:
            if not all(decide.truth(substitute(condition, point)) for condition in conditions):
                continue
            values = [substitute(protect(side), point) for side in (left, right)]
        except (ExactLearnError, TypeError, ValueError, ZeroDivisionError):
            continue
        order = (
            None
            if any(map(is_undefined, values))
            else 0
            if values[0] == values[1]
            else decide.sign(values[0] - values[1])
        )
        if order is not None:
            done.append(Trial(point, values[0], values[1], order == 0))
    return done


def holds_by_convention(left: Expr, right: Expr) -> bool:
    """Whether the step is right if q is 1 - p, or i the imaginary unit."""
    named = {str(symbol): symbol for symbol in left.free_symbols | right.free_symbols}
    conventions = [{named["q"]: 1 - named["p"]}] if {"p", "q"} <= named.keys() else []
    conventions += [{named[unit]: I} for unit in "ij" if unit in named]
    gap = left - right
    return any(
        count_ops(gap) > _SHORT_ENOUGH_TO_EXPAND or is_zero(expand(gap.xreplace(c))) for c in conventions
    )


def is_identity(left: Expr, right: Expr, conditions: Sequence[Basic]) -> bool:
    if left == right or is_zero(left - right):
        return True
    context = Context(conditions)
    return bool(conditions) and is_zero(context.resolve(protect(left - right)))


def is_identity_where_positive(left: Expr, right: Expr) -> bool:
    """By the laws of powers, logarithms and factorials."""
    gap = left - right
    exponents = [power.exp for power in gap.atoms(Pow) if power.exp.is_Rational]
    if count_ops(gap) > _SHORT_ENOUGH_TO_EXPAND or any(abs(exponent) > 20 for exponent in exponents):
        return False
    gap = gap.xreplace({s: Dummy(positive=True) for s in gap.free_symbols if s.is_Symbol})
    if gap.has(factorial, binomial, gamma):
        gap = gap.rewrite(gamma)
        if any(abs(each.args[0].as_coeff_Add()[0]) > 50 for each in gap.atoms(gamma)):
            return False
        gap = expand_func(gap)
    return is_zero(expand(gap, multinomial=False, mul=False, force=False))


def always_holds(left: Expr, relation: str, right: Expr, conditions: Sequence[Basic]) -> bool:
    claim = Relational(left, right, {"=": "=="}.get(relation, relation))
    return Context(conditions).truth(claim) is True


def is_proved(left: Expr, right: Expr, conditions: Sequence[Basic], held_in_trials: bool) -> bool:
    """The slower proofs of an identity. One for positive values stands if no other value went against it."""
    return (held_in_trials and is_identity_where_positive(left, right)) or always_holds(
        left, "=", right, conditions
    )


def agree_at_every_draw(pairs: Sequence[tuple[Expr, Expr]]) -> bool:
    """Whether random expressions are the same function of the draws."""
    from exactlearn.model.draws import sample_leaves, write_out_draws

    for left, right in pairs:
        sides = protect(Tuple(left, right))
        for sample in {leaf.sample for leaf in sample_leaves(sides, [FREE])}:
            sides = write_out_draws(sides, sample, every=sample.n.is_Integer)
        if not is_zero(sides[0] - sides[1]) and not always_holds(sides[0], "=", sides[1], ()):
            return False
    return True
