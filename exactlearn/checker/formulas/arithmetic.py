"""Exact operations that refuse what is undefined, not real or too large, before SymPy starts on it."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from math import isqrt
from typing import Any

import sympy
from flint import arb, fmpq, fmpz
from sympy import Add, Basic, Expr, ImmutableMatrix, Integer, Mul, Pow, Rational, S, log

from exactlearn.decide import sign
from exactlearn.errors import NoClosedForm, TooLarge, Undefined
from exactlearn.limits.budget import check_bits
from exactlearn.model.cancellation import kept_in_product, kept_in_sum
from exactlearn.numbers.balls import ball
from exactlearn.numbers.bit_size import check_growth
from exactlearn.numbers.rationals import from_fmpq, to_fmpq

from .tree import Unreadable

MOST_BITS = 1_000_000  # about 300,000 digits
MOST_ROOT_BITS = 4_000  # SymPy factors whatever stands under a root
MOST_EXPONENT_BITS = 20  # where the power is not a fraction
MOST_ROWS = 30
MOST_SYMBOLIC_ROWS = 4
_FACTORED_BITS = 128
_TWO = Integer(2)


def bits(value: Rational) -> int:
    return max(value.p.bit_length(), value.q.bit_length())


def is_matrix(value: Basic) -> bool:
    return isinstance(value, ImmutableMatrix)


def scalar(value: Basic) -> Expr:
    if not isinstance(value, Expr) or value.is_Matrix:
        raise Unreadable("a matrix, list or event stands where a number is needed")
    return value


def defined(value: Any) -> Any:
    if isinstance(value, Expr) and not isinstance(value, Rational):
        if value.has(S.NaN, S.ComplexInfinity, sympy.AccumBounds):
            raise Undefined("it has no value")
        if value.has(S.ImaginaryUnit):
            raise Undefined("it is not a real number")
    return value


def sign_of(value: Expr) -> int | None:
    """The sign of a constant that is cheap to enclose."""
    if value.is_Rational or (value.is_number and not value.has(sympy.Sum, sympy.Integral, sympy.Product)):
        return sign(value)
    return None


def check_size(value: Expr, limit: int, what: str) -> None:
    """Refuses a constant beyond 2**limit, on which SymPy's own numerical tests would not end."""
    if value.is_Rational:
        too_large = value.p.bit_length() - value.q.bit_length() > limit
    else:
        try:
            too_large = value.is_number and abs(ball(value, 64)).upper() > arb(2) ** limit
        except NoClosedForm:
            return
    if too_large:
        raise TooLarge(f"{what} is too large to work with")


def _fold(operation: Callable[[fmpq, fmpq], fmpq], values: Sequence[Rational]) -> Rational:
    """Neighbours are combined in rounds, so that long numbers meet only at the end."""
    numbers = [fmpq(value.p, value.q) for value in values]
    while len(numbers) > 1:
        numbers = [*map(operation, numbers[::2], numbers[1::2]), *numbers[len(numbers) & ~1 :]]
        check_bits(max(map(fmpq.height_bits, numbers)), "a number", MOST_BITS)
    return from_fmpq(numbers[0])


def _are_rational(values: Sequence[Basic]) -> bool:
    return all(isinstance(value, Rational) for value in values)


def add(terms: Sequence[Any]) -> Any:
    if _are_rational(terms):
        return _fold(operator.add, terms) if terms else S.Zero
    if all(isinstance(term, ImmutableMatrix) and term.shape == terms[0].shape for term in terms):
        return reduce(operator.add, terms)
    return kept_in_sum(defined(Add(*map(scalar, terms))), *terms)


def multiply(factors: Sequence[Any]) -> Any:
    if _are_rational(factors):
        return _fold(operator.mul, factors) if factors else S.One
    matrices = [factor for factor in factors if is_matrix(factor)]
    numbers = [scalar(factor) for factor in factors if not is_matrix(factor)]
    check_bits(
        sum(bits(part) for each in numbers for part in Mul.make_args(each) if part.is_Rational),
        "a product",
        2 * MOST_BITS,
    )
    coefficient = kept_in_product(defined(Mul(*numbers)), *numbers)
    if not matrices:
        return coefficient
    if any(symbol.name[0].isupper() for symbol in coefficient.free_symbols):
        raise Unreadable("a capital letter beside a matrix may be a matrix too")
    product = reduce(_matrix_product, matrices) * coefficient
    return product[0, 0] if product.shape == (1, 1) else product


def _matrix_product(left: ImmutableMatrix, right: ImmutableMatrix) -> ImmutableMatrix:
    if left.cols != right.rows:
        raise Unreadable("the shapes of two matrices do not fit")
    for matrix in (left, right):
        _check_entries(matrix)
    return left * right


def _check_entries(matrix: ImmutableMatrix) -> None:
    size = 0
    for entry in matrix:
        for part in sympy.preorder_traversal(entry):
            size += bits(part) if part.is_Rational else 500
            if size > MOST_BITS // 4:
                raise TooLarge("the entries of a matrix grow too long")


def square_matrix(value: Basic) -> ImmutableMatrix:
    if not isinstance(value, ImmutableMatrix) or not value.is_square:
        raise Unreadable("a square matrix with its entries is needed")
    if value.rows > MOST_SYMBOLIC_ROWS and not _are_rational(list(value)):
        raise TooLarge(f"a matrix of formulas has more than {MOST_SYMBOLIC_ROWS} rows")
    _check_entries(value)
    return value


def determinant(value: Basic) -> Expr:
    matrix = square_matrix(value)
    return matrix.det() if _are_rational(list(matrix)) else matrix.det(method="laplace")


def _matrix_power(matrix: ImmutableMatrix, exponent: Expr) -> ImmutableMatrix:
    if not exponent.is_Integer:
        raise Unreadable("a matrix is raised to something other than a whole number")
    check_size(exponent, 20, "the power of a matrix")
    if exponent < 0:
        scale = reciprocal(determinant(matrix))
        matrix = matrix.inv() if _are_rational(list(matrix)) else matrix.adjugate(method="laplace") * scale
    result = ImmutableMatrix.eye(matrix.rows)
    for digit in f"{abs(exponent.p):b}":
        result = _matrix_product(result, result)
        result = _matrix_product(result, matrix) if digit == "1" else result
    return result


def reciprocal(value: Basic) -> Expr:
    if sign_of(scalar(value)) == 0:
        raise Undefined("it divides by zero")
    return from_fmpq(1 / to_fmpq(value)) if value.is_Rational else kept_in_product(1 / value, value)


def power(base: Any, exponent: Basic) -> Any:
    exponent = scalar(exponent)
    if isinstance(base, ImmutableMatrix):
        return _matrix_power(square_matrix(base), exponent)
    if base is S.Exp1:
        return exponential(exponent)
    base_sign = sign_of(scalar(base))
    if base_sign == 0 and sign_of(exponent) in (0, -1):
        raise Undefined("0^0 has no agreed value" if exponent == 0 else "it divides by zero")
    if base_sign == -1 and exponent.is_number and exponent.is_integer is False:
        raise Undefined("a root or power of a negative number is not real")
    check_growth(Pow, (base, exponent), MOST_BITS)
    if base.is_Rational and exponent.is_Integer and exponent.p.bit_length() < 32:
        return from_fmpq(to_fmpq(base) ** exponent.p)
    if exponent is S.Half and base.is_Integer and base.p > 0 and isqrt(base.p) ** 2 == base.p:
        return Integer(isqrt(base.p))
    if base in (0, 1, -1):
        return defined(base**exponent)
    check_size(exponent, MOST_EXPONENT_BITS, "an exponent")
    constant = exponent.as_coeff_Add()[0]
    check_growth(Pow, (base, constant), MOST_BITS)
    under_root = max((bits(part) for part in base.atoms(Rational)), default=0)
    if exponent.is_Rational and exponent.q > 1 and under_root * exponent.q > MOST_ROOT_BITS:
        return _high_root(base, exponent)
    value = kept_in_product(defined(base**exponent), base)
    check_size(value, MOST_BITS, "a power")
    return value


def _high_root(base: Expr, exponent: Rational) -> Expr:
    """Prime by prime: for 12**0.123456789, SymPy would work out 2**246913578 * 3**123456789."""
    if not base.is_Rational or bits(base) > _FACTORED_BITS:
        if (
            exponent.q > MOST_ROOT_BITS // 10
            or not base.is_Add
            or max(map(bits, base.atoms(Rational))) > MOST_ROOT_BITS
        ):
            raise TooLarge("a root is too large to work with")
        return base**exponent
    primes = [*fmpz(base.p).factor(), *((prime, -count) for prime, count in fmpz(base.q).factor())]
    return Mul(*(Integer(int(prime)) ** (count * exponent) for prime, count in primes))


def exponential(exponent: Basic) -> Expr:
    """SymPy turns exp(c log b) into b**c at once, so those terms take the guarded way."""
    factors, rest = [], []
    for term in Add.make_args(scalar(exponent)):
        coefficient, factor = term.as_coeff_Mul()
        if isinstance(factor, log):
            factors.append(power(factor.args[0], coefficient))
        else:
            rest.append(term)
    for inner in (part for term in rest for part in term.atoms(Add) if part.has(log)):
        if any(
            bits(each) > 10
            for term in inner.args
            if (each := term.as_coeff_Mul()[0]).is_Rational and term.has(log)
        ):
            raise TooLarge("an exponent is too large to work with")
    remainder = Add(*rest)
    check_size(remainder, MOST_EXPONENT_BITS, "an exponent")
    return multiply([*factors, defined(sympy.exp(remainder))])


def root(value: Basic, index: Basic = _TWO) -> Expr:
    exponent = reciprocal(index)
    if index.is_odd and sign_of(scalar(value)) == -1:
        return -power(-value, exponent)
    return power(scalar(value), exponent)
