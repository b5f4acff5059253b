"""Sides that are short arithmetic on written numbers, worked out in FLINT and handed to SymPy once."""

import operator
from collections.abc import Callable
from math import comb, factorial, isqrt

from flint import fmpq

from exactlearn.numbers.rationals import from_fmpq

from ..formulas import Tree
from ..formulas import tree as nodes
from ..formulas.notations import ABS, BINOMIAL, FACTORIAL, ROOT
from ..formulas.numerals import read_numeral
from .rounding import Decimal
from .sides import Value

# Far below the limits of `evaluate`, so that it alone refuses anything.
_MOST_DIGITS = 100
_MOST_BITS = 2_000
_LARGEST_COUNT = 200


class _NotPlain(Exception):
    pass


def plain_value(tree: Tree) -> Value | None:
    """What `evaluate` gives under any reading and declarations, or None if only `evaluate` can tell."""
    decimals: dict[Decimal, int] = {}
    try:
        return Value(from_fmpq(_worked_out(tree, decimals)), decimals)
    except (_NotPlain, ZeroDivisionError):
        return None


def _worked_out(tree: Tree, decimals: dict[Decimal, int]) -> fmpq:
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


def _numeral(text: str, decimals: dict[Decimal, int]) -> fmpq:
    if len(text) > _MOST_DIGITS or "e" in text:
        raise _NotPlain
    if text.isdigit():
        return fmpq(int(text))
    value, unit, digits, _ = read_numeral(text)
    decimals[Decimal(value, unit)] = digits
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
    nodes.Round: operator.pos,
    nodes.Negative: operator.neg,
    nodes.Addition: operator.add,
    nodes.Multiplication: operator.mul,
    nodes.Juxtaposition: operator.mul,
    nodes.Quotient: operator.truediv,
    nodes.Power: _power,
    ROOT: _root,
    ABS: abs,
    FACTORIAL: lambda n: fmpq(factorial(_count(n))),
    BINOMIAL: lambda n, k: fmpq(comb(_count(n), _count(k))),
}
