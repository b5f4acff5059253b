"""The value of one side of a step. Short arithmetic on written numbers is worked out in FLINT alone."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from math import comb, factorial, isqrt
from typing import TypeVar

from flint import fmpq
from sympy import Basic, Derivative, Integral, Limit, MatrixBase, Product, Sum
from sympy.core.function import AppliedUndef

from exactlearn.calculus.worker import time_limit
from exactlearn.errors import ExactLearnError, TooLarge, Undefined
from exactlearn.limits.budget import budget, seconds_of
from exactlearn.limits.guard import within
from exactlearn.model.extended_reals import is_undefined
from exactlearn.model.node import Node
from exactlearn.numbers.rationals import from_fmpq

from ..formulas import Tree
from ..formulas import tree as nodes
from ..formulas.notations import ABS, BINOMIAL, FACTORIAL, ROOT
from ..formulas.numerals import WrittenDecimal, read_numeral
from ..models.declarations import Declaration
from ..models.model_builder import FormulaSetting, ModelBuilder

Answer = TypeVar("Answer")
Conditions = tuple[Basic, ...]

_SHARE_OF_BUDGET = 0.1  # a document has many steps, and none may take more than a few seconds
_SECONDS, _SECONDS_WITH_SYMBOLS = 2.5, 1.5
ENCLOSED_DIGITS = 22
_MOST_INTEGRATED = 2
_NAMED = (Integral, Sum, Product, Limit, Derivative)
# Far below the limits of `evaluate`, so that it alone refuses anything.
_MOST_DIGITS = 100
_MOST_BITS = 2_000
_LARGEST_COUNT = 200


@dataclass(frozen=True, slots=True)
class Value:
    value: Basic
    decimals: Mapping[WrittenDecimal, int]  # those written in it, with their significant digits
    declarations: tuple[Declaration, ...] = ()
    conditions: Conditions = ()
    is_modelled: bool = False  # whether it rests on a declared law
    is_calculus: bool = False


def _asked_once(
    setting: FormulaSetting, question: Hashable, seconds: float, ask: Callable[[], Answer]
) -> Answer:
    """A side is met again in the next step and under other readings, and a refusal can take seconds."""

    answers = setting.known.answers
    if question not in answers:
        try:
            with budget(_SHARE_OF_BUDGET), time_limit(seconds_of(seconds) / 2):
                answers[question] = within(seconds_of(seconds), ask)
        except ExactLearnError as refusal:
            answers[question] = refusal
    if isinstance(answers[question], Exception):
        raise answers[question]
    return answers[question]


def worked_out(expr: Basic, assumptions: Conditions, setting: FormulaSetting) -> tuple[Basic, Conditions]:
    from exactlearn.engine import derive

    seconds = _SECONDS_WITH_SYMBOLS if expr.free_symbols else _SECONDS
    derivation = _asked_once(setting, (expr, assumptions), seconds, lambda: derive(expr, assumptions))
    return derivation.value, derivation.conditions


def evaluate(tree: Tree, setting: FormulaSetting) -> Value:
    builder = ModelBuilder(setting)
    expr = builder.build(tree)
    if expr.is_Rational:
        return Value(expr, builder.decimals, tuple(builder.used))
    conditions = builder.assumptions(expr)
    is_calculus = expr.has(*_NAMED)
    if not builder.used and (expr.free_symbols or expr.has(AppliedUndef)):  # left to the judge of steps
        return Value(expr, builder.decimals, (), conditions, False, is_calculus)
    if setting.bound is not None:
        if len(builder.families) > _MOST_INTEGRATED:
            raise TooLarge("it has too many variables to bound quickly")
        from exactlearn.engine import enclose

        expr = _asked_once(setting, expr, _SECONDS, lambda: enclose(expr, ENCLOSED_DIGITS))[setting.bound]
    elif is_calculus or expr.has(Node) or (expr.is_Matrix and not isinstance(expr, MatrixBase)):
        expr, conditions = worked_out(expr, conditions, setting)
    if is_undefined(expr):
        raise Undefined("it has no real value")
    return Value(expr, builder.decimals, tuple(builder.used), conditions, builder.is_modelled, is_calculus)


class _NotPlain(Exception):
    pass


def plain_value(tree: Tree) -> Value | None:
    """What `evaluate` gives under any reading and declarations, or None if only `evaluate` can tell."""
    decimals: dict[WrittenDecimal, int] = {}
    try:
        return Value(from_fmpq(_worked_out(tree, decimals)), decimals)
    except (_NotPlain, ZeroDivisionError):
        return None


def _worked_out(tree: Tree, decimals: dict[WrittenDecimal, int]) -> fmpq:
    if isinstance(tree, nodes.Numeral):
        return _numeral(tree.text, decimals)
    kind = tree.notation if isinstance(tree, nodes.Application) else type(tree)
    if kind not in _OPERATIONS:
        raise _NotPlain
    operation, (first, *others) = _OPERATIONS[kind], nodes.children(tree)
    value = _worked_out(first, decimals)
    if not others:
        return operation(value)
    for operand in others:
        value = operation(value, _worked_out(operand, decimals))
        if value.height_bits() > _MOST_BITS:
            raise _NotPlain
    return value


def _numeral(text: str, decimals: dict[WrittenDecimal, int]) -> fmpq:
    if len(text) > _MOST_DIGITS or "e" in text:
        raise _NotPlain
    if text.isdigit():
        return fmpq(int(text))
    value, unit, digits, _ = read_numeral(text)
    decimals[WrittenDecimal(value, unit)] = digits
    return fmpq(value.p, value.q)


def _count(value: fmpq) -> int:
    if value.q != 1 or not 0 <= value.p <= _LARGEST_COUNT:
        raise _NotPlain
    return int(value.p)


def _power(base: fmpq, exponent: fmpq) -> fmpq:
    if not base:
        raise _NotPlain
    return base ** _count(exponent) if exponent >= 0 else 1 / base ** _count(-exponent)


def _root(value: fmpq, index: fmpq) -> fmpq:
    root = fmpq(isqrt(abs(int(value.p))), isqrt(int(value.q)))
    if index != 2 or root * root != value:
        raise _NotPlain
    return root


_OPERATIONS: dict[object, Callable[..., fmpq]] = {
    nodes.InRound: operator.pos,
    nodes.Negative: operator.neg,
    nodes.Addition: operator.add,
    nodes.Multiplication: operator.mul,
    nodes.Juxtaposition: operator.mul,
    nodes.Division: operator.truediv,
    nodes.Power: _power,
    ROOT: _root,
    ABS: abs,
    FACTORIAL: lambda n: fmpq(factorial(_count(n))),
    BINOMIAL: lambda n, k: fmpq(comb(_count(n), _count(k))),
}
