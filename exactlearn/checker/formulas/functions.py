"""The meanings of the usual functions, within their real domains."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import sympy
from flint import fmpz
from sympy import Basic, Expr, ImmutableMatrix, Integer, Rational, S, Tuple, log

from exactlearn.errors import TooLarge, Undefined
from exactlearn.model.branching import Maximum
from exactlearn.numbers.bit_size import check_growth

from .arithmetic import (
    MOST_BITS,
    MOST_ROOT_BITS,
    add,
    bits,
    check_size,
    defined,
    determinant,
    is_matrix,
    multiply,
    power,
    reciprocal,
    root,
    scalar,
    sign_of,
)
from .readings import may_be_in_degrees
from .shapes import Function, Meaning
from .tree import Application, Unreadable

if TYPE_CHECKING:
    from .builder import Builder

MOST_ARGUMENT_BITS = 1_000
MOST_FACTORS = 2_000  # that SymPy multiplies out one at a time
HYPERBOLIC_BITS = 19


def _operands(builder: Builder, tree: Application, count: int) -> list[Any]:
    values = builder.elements(tree.operands)
    if len(values) != count:
        raise Unreadable(f"{tree.notation.name} has the wrong number of arguments")
    return values


def of_values(function: Callable[..., Any], count: int = 1) -> Meaning:
    """The function of so many numbers, matrices, tuples or events. It must refuse those that do not suit."""
    return lambda builder, tree: function(*_operands(builder, tree, count))


def of_number(
    function: Callable[[Expr], Expr],
    domain: tuple[Expr, Expr] | None = None,
    bits: int = MOST_ARGUMENT_BITS,
    any_fraction: bool = False,
) -> Meaning:
    """The function of one number in a closed domain. It must be below 2**bits, or else `any_fraction`."""

    def meaning(builder: Builder, tree: Application) -> Expr:
        row, value = tree.notation, scalar(*_operands(builder, tree, 1))
        is_in_degrees = builder.reading.get("angle") and may_be_in_degrees(tree)
        family = row.family if is_in_degrees and isinstance(row, Function) else ""
        value = value * S.Pi / 180 if family == "circular" else value
        if not (any_fraction and value.is_Rational):
            check_size(value, bits, f"the argument of {row.name}")
        if domain and -1 in (sign_of(value - domain[0]), sign_of(domain[1] - value)):
            raise Undefined(f"the argument of {row.name} is outside its domain")
        value = defined(function(value))
        return value * 180 / S.Pi if family == "inverse circular" else value

    return meaning


def of_several(function: Callable[..., Expr]) -> Meaning:
    """The function of two or more numbers."""

    def meaning(builder: Builder, tree: Application) -> Expr:
        values = builder.elements(tree.operands)
        if len(values) < 2:
            raise Unreadable(f"it is not clear what {tree.notation.name} is taken over")
        return defined(function(*map(scalar, values)))

    return meaning


def logarithm(*bases: Expr) -> Meaning:
    """To the base in its subscript, or else to the one of these that the reading chooses."""

    def meaning(builder: Builder, tree: Application) -> Expr:
        (value,), usual = _operands(builder, tree, 1), bases[builder.reading.get(tree.notation.name, 0)]
        return _logarithm(value, builder.build(tree.subscript) if tree.subscript else S(usual))

    return meaning


def _is_natural(value: Expr) -> bool:
    return bool(value.is_Integer and value.p >= 0)


def factorial(value: Basic, step: int = 1) -> Expr:
    value = scalar(value)
    check_growth(sympy.factorial, (value,), MOST_BITS)
    if step == 1 and _is_natural(value):
        return Integer(int(fmpz.fac_ui(value.p)))
    if value.is_number and not (value.is_Integer and value.p >= 1 - step):
        raise Undefined("it is the factorial of something other than a natural number")
    return sympy.factorial(value) if step == 1 else sympy.factorial2(value)


def binomial(top: Basic, bottom: Basic) -> Expr:
    top, bottom = scalar(top), scalar(bottom)
    check_growth(sympy.binomial, (top, bottom), MOST_BITS)
    if _is_natural(top) and _is_natural(bottom) and max(top.p, bottom.p) < 2**63:
        return Integer(int(fmpz.bin_uiui(top.p, bottom.p)))
    if top.is_number and bottom.is_number and not bottom.is_Integer:
        raise Unreadable("a binomial coefficient chooses something other than a whole number")
    if bottom.is_Integer and bottom.p > (MOST_FACTORS if top.is_Rational else 20) and top.is_number:
        raise TooLarge("a binomial coefficient is too large to work with")
    return defined(sympy.binomial(top, bottom))


def permutations(top: Basic, bottom: Basic) -> Expr:
    return multiply([binomial(top, bottom), factorial(bottom)])


def absolute(value: Basic) -> Expr:
    if isinstance(value, ImmutableMatrix):
        return determinant(value) if value.is_square else _norm(value, Integer(2))
    known = sign_of(scalar(value))
    return sympy.Abs(value) if known is None else known * value


def norm(builder: Builder, tree: Application) -> Expr:
    (vector,) = _operands(builder, tree, 1)
    return _norm(vector, scalar(builder.build(tree.subscript)) if tree.subscript else Integer(2))


def _is_vector(value: Basic) -> bool:
    return isinstance(value, Tuple) or (isinstance(value, ImmutableMatrix) and 1 in value.shape)


def _norm(vector: Basic, order: Expr) -> Expr:
    if not _is_vector(vector):
        raise Unreadable("a norm is read only for a vector with its entries")
    sizes = [absolute(scalar(entry)) for entry in vector]
    if order is S.Infinity:
        return Maximum(*sizes)
    if not (order.is_Rational and order >= 1):
        raise Unreadable("it is not clear which norm is meant")
    return root(add([power(size, order) for size in sizes]), order)


def inner_product(builder: Builder, tree: Application) -> Expr:
    (pair,) = _operands(builder, tree, 1)
    vectors = (
        [each for each in pair if _is_vector(each)] if isinstance(pair, Tuple) and len(pair) == 2 else []
    )
    if tree.subscript or len(vectors) != 2 or len(vectors[0]) != len(vectors[1]):
        raise Unreadable("angle brackets are read only round two vectors of one length, with their entries")
    return add([multiply([scalar(left), scalar(right)]) for left, right in zip(*vectors, strict=True)])


def _logarithm(value: Basic, base: Expr) -> Expr:
    for part in (scalar(value), scalar(base)):
        if sign_of(part) in (0, -1):
            raise Undefined("it is the logarithm of a number that is not positive")
        if any(bits(each) > MOST_BITS // 20 for each in part.atoms(Rational)):
            raise TooLarge("the number in a logarithm is too large to work with")
    if base is S.Exp1:
        return defined(log(value))
    scale = reciprocal(log(base))
    if base.is_Integer and value.is_Rational and bits(value) < MOST_ROOT_BITS:
        return log(value.p, base) - log(value.q, base)
    return defined(log(value) * scale)


def gamma(value: Expr) -> Expr:
    check_growth(sympy.gamma, (value,), MOST_BITS)
    if _is_natural(value) and value:
        return factorial(value - 1)
    check_size(value, MOST_FACTORS.bit_length(), "the argument of Gamma")
    return sympy.gamma(value)


def of_whole_numbers(operation: Callable[..., int]) -> Callable[..., Expr]:
    def apply(*values: Expr) -> Expr:
        if not all(value.is_Integer for value in values):
            raise Unreadable("gcd and lcm are read only for whole numbers")
        for value in values:
            check_size(value, MOST_ARGUMENT_BITS, "the argument of gcd or lcm")
        return Integer(operation(*values))

    return apply


def rank(value: Basic) -> Expr:
    if not isinstance(value, ImmutableMatrix) or not all(
        entry.is_Rational and bits(entry) < 100 for entry in value
    ):
        raise Unreadable("a rank is read only for a matrix of short fractions")
    return Integer(value.to_DM().to_field().rank())


def transpose(value: Basic) -> ImmutableMatrix:
    if not isinstance(value, ImmutableMatrix):
        raise Unreadable("a prime stands on something other than a name or a matrix")
    return value.T


def entrywise_product(left: Basic, right: Basic) -> ImmutableMatrix:
    if not (is_matrix(left) and is_matrix(right) and left.shape == right.shape):
        raise Unreadable(
            "an entrywise product is read only for two matrices of one shape, with their entries"
        )
    return ImmutableMatrix(*left.shape, [multiply(pair) for pair in zip(left, right, strict=True)])
