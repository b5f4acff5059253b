"""What each operation means at one outcome. Rationals are Python's; every other value is SymPy's."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from sympy import Abs, Add, And, Basic, Contains, Mul, Not, Or, Pow, Rational, S, Tuple, ceiling, floor
from sympy.core.relational import Relational

from exactlearn.decide import sign
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.model.branching import Cases, Choice, Indicator, Maximum, Minimum, Select
from exactlearn.model.extended_reals import is_undefined, rebuilt

Value = Any  # an int, a Fraction or a SymPy object
Operation = Callable[[Sequence[Value]], Value]

_MAX_POWER_BITS = 50_000_000
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ON_RATIONALS: dict[type, Operation] = {
    Add: lambda values: sum(values[1:], values[0]),
    Mul: lambda values: math.prod(values[1:], start=values[0]),
    Minimum: min,
    Maximum: max,
    Abs: lambda values: abs(values[0]),
    floor: lambda values: math.floor(values[0]),
    ceiling: lambda values: math.ceil(values[0]),
}


def is_rational(value: Value) -> bool:
    return type(value) is int or type(value) is Fraction


def all_rational(values: Sequence[Value]) -> bool:
    return all(map(is_rational, values))


def any_undefined(values: Sequence[Value]) -> bool:
    return any(value is S.NaN for value in values)


def from_sympy(value: Basic) -> Value:
    if value.is_Rational:
        return value.p if value.q == 1 else Fraction(value.p, value.q)
    return S.NaN if is_undefined(value) else value


def to_sympy(value: Value) -> Basic:
    return Rational(value.numerator, value.denominator) if is_rational(value) else value


def is_gate(factor: Basic) -> bool:
    """Whether a 0 from this factor outweighs an undefined or infinite one."""
    return isinstance(factor, Indicator)


def operands(expr: Basic) -> Sequence[Basic]:
    if isinstance(expr, (Cases, Choice)):
        return [*expr.args[0], *expr.args[1]]
    if isinstance(expr, Select):
        return [expr.args[0], *expr.args[1], *expr.args[2]]
    return expr.args


def operation(expr: Basic) -> Operation:
    """The function that takes the values of the operands to the value of the expression."""
    if isinstance(expr, Relational):
        return partial(compare, expr.rel_op)
    if isinstance(expr, Mul):
        return partial(product, [place for place, factor in enumerate(expr.args) if is_gate(factor)])
    if type(expr) in _ON_RATIONALS:
        return partial(arithmetic, type(expr))
    return _SPECIAL.get(type(expr)) or partial(_in_sympy, expr)


def arithmetic(kind: type, values: Sequence[Value]) -> Value:
    if all_rational(values):
        return _ON_RATIONALS[kind](values)
    return S.NaN if any_undefined(values) else from_sympy(kind(*map(to_sympy, values)))


def product(gates: Sequence[int], values: Sequence[Value]) -> Value:
    return 0 if any(values[place] == 0 for place in gates) else arithmetic(Mul, values)


def compare(relation: str, values: Sequence[Value]) -> Value:
    if all_rational(values):
        return S.true if _COMPARISONS[relation](*values) else S.false
    if any_undefined(values):
        return S.NaN
    left, right = map(to_sympy, values)
    if not all(side.is_number and not side.is_infinite for side in (left, right)):
        return Relational(left, right, relation)
    if (order := sign(left - right)) is None:
        raise NoClosedForm(f"cannot tell whether {left} and {right} differ: simplify them")
    return compare(relation, [order, 0])


def _power(values: Sequence[Value]) -> Value:
    base, exponent = values
    if any_undefined(values):
        return S.NaN
    if all_rational(values):
        if (max(abs(base.numerator), base.denominator).bit_length() - 1) * abs(exponent) > _MAX_POWER_BITS:
            raise TooLarge("a power here has too many digits to recheck: use a smaller exponent")
        if exponent.denominator == 1:
            whole = exponent.numerator
            return base**whole if whole >= 0 else Fraction(base) ** whole if base else S.NaN
    return from_sympy(Pow(to_sympy(base), to_sympy(exponent)))


def _connective(kind: type, values: Sequence[Value]) -> Value:
    decisive, neutral = (S.false, S.true) if kind is And else (S.true, S.false)
    if any(value is decisive for value in values):
        return decisive
    undecided = [value for value in values if value is not neutral]
    return S.NaN if any_undefined(undecided) else kind(*undecided) if undecided else neutral


def _indicator(values: Sequence[Value]) -> Value:
    (event,) = values
    return S.NaN if event is S.NaN else from_sympy(Indicator.assemble(event))


def _halves(values: Sequence[Value]) -> tuple[Sequence[Value], Sequence[Value]]:
    return values[: len(values) // 2], values[len(values) // 2 :]


def _tuple(values: Sequence[Value]) -> Tuple:
    return Tuple(*map(to_sympy, values))


def _cases(values: Sequence[Value]) -> Value:
    pairs: list[tuple[Basic, Basic]] = []
    for event, option in zip(*_halves(values), strict=True):
        if event is S.NaN:
            break
        if event is S.true and not pairs:
            return option
        if event is not S.false:
            pairs.append((to_sympy(option), event))
    return Cases(pairs) if pairs else S.NaN


def _select(values: Sequence[Value]) -> Value:
    index, (keys, options) = values[0], _halves(values[1:])
    if index in keys:
        return options[keys.index(index)]
    try:
        return from_sympy(Select.assemble(to_sympy(index), _tuple(keys), _tuple(options)))
    except InvalidModel:
        return S.NaN


def _choice(values: Sequence[Value]) -> Value:
    scores, options = _halves(values)
    if all_rational(scores):
        return options[scores.index(min(scores))]
    if any_undefined(scores):
        return S.NaN
    beats_later = [
        _connective(And, [compare("<=", [score, later]) for later in scores[place + 1 :]])
        for place, score in enumerate(scores)
    ]
    if all(event is S.true or event is S.false for event in beats_later):
        return options[beats_later.index(S.true)]
    return from_sympy(Choice.assemble(_tuple(scores), _tuple(options)))


def _in_sympy(expr: Basic, values: Sequence[Value]) -> Value:
    if any_undefined(values):
        return S.NaN
    try:
        return from_sympy(rebuilt(expr, list(map(to_sympy, values))))
    except (ValueError, TypeError, ZeroDivisionError):  # SymPy's ways of saying "outside the domain"
        return S.NaN


_SPECIAL: dict[type, Operation] = {
    Pow: _power,
    And: partial(_connective, And),
    Or: partial(_connective, Or),
    Not: lambda values: S.NaN if any_undefined(values) else Not(values[0]),
    Contains: lambda values: S.NaN if any_undefined(values) else values[1].contains(to_sympy(values[0])),
    Indicator: _indicator,
    Cases: _cases,
    Select: _select,
    Choice: _choice,
}


def first_least(scores: Sequence[Value], options: Sequence[Value]) -> Value:
    return _choice([*scores, *options])


def power(base: Value, exponent: int) -> Value:
    return _power([base, exponent])
