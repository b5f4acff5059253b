import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import ROUND_HALF_UP, Context, Decimal

import pytest
import sympy as sp
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

from exactlearn.errors import NoClosedForm
from exactlearn.numbers.balls import ball, precision
from exactlearn.numbers.digits import (
    allow_printing,
    decimal_text,
    integer_text,
    leading_digits,
    terminating_places,
)

x = sp.Symbol("x")


def agrees(constant):
    expected = constant.evalf(50)
    with precision(200):
        return expected.is_real and abs(ball(constant, 200) - arb(str(expected))) < arb("1e-40")


@pytest.mark.parametrize("function", [sp.Add, sp.Mul, sp.Pow], ids=lambda f: f.__name__)
def test_arithmetic_agrees_with_mpmath_or_is_refused(function):
    checked = 0
    points = [Rational(2, 7), Rational(9, 7), Rational(-2, 7), Rational(-16, 7)]
    for point, other in zip(points * 2, [Rational(5, 3)] * 4 + [Rational(-5, 3)] * 4, strict=True):
        constant = function(point, other, evaluate=False)
        try:
            finite = ball(constant, 200).is_finite()
        except NoClosedForm:
            continue
        if finite:
            assert agrees(constant), constant
            checked += 1
    assert checked


def test_constants_and_roots():
    roots = [sp.CRootOf(x**5 - 4 * x + 1, k) for k in range(3)]
    assert all(map(agrees, [sp.pi, sp.E, sp.EulerGamma, sp.Catalan, sp.GoldenRatio, *roots]))


@pytest.mark.parametrize(
    "other",
    [x, sp.I, sp.oo, sp.acos(2), sp.sqrt(3 - sp.pi), sp.Function("f")(1), sp.CRootOf(x**5 - x - 1, 2)],
)
def test_no_ball(other):
    with pytest.raises(NoClosedForm):
        ball(other, 64)


def test_threads_keep_their_precision():
    before, sizes = ctx.prec, [30, 3000] * 50
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda bits: ball(sp.exp(sp.pi) + sp.log(3), bits).rel_accuracy_bits(), sizes)
    assert all(abs(got - bits) < 10 for got, bits in zip(found, sizes, strict=True))
    assert ctx.prec == before


@given(st.integers(-(10**9), 10**9).filter(bool), st.sampled_from([1, 3, 8, 200, 7**9]), st.integers(1, 8))
def test_rounding_agrees_with_decimal(top, bottom, digits):
    value = Rational(top, bottom)
    mantissa, power = leading_digits(value, digits)
    assert Decimal(mantissa).scaleb(power) == Context(digits, ROUND_HALF_UP).divide(top, bottom)
    assert 1 <= abs(Decimal(mantissa)) < 10
    fixed = Context(60).divide(top, bottom).quantize(Decimal(10) ** (1 - digits), ROUND_HALF_UP)
    assert decimal_text(value, digits - 1) == f"{fixed + 0:f}"


@given(st.integers(0, 400), st.integers(0, 400))
def test_terminating_places(twos, fives):
    assert terminating_places(Rational(1, 2**twos * 5**fives)) == max(twos, fives)
    assert terminating_places(Rational(1, 3 * 2**twos * 5**fives)) is None


def test_leading_digits():
    assert leading_digits(-100 * sp.pi) == ("-3.14159265359", 2)
    assert leading_digits(1 - sp.exp(-100), 3) == ("1.00", 0)
    assert leading_digits(sp.exp(-(10**6)), 5) == ("3.2968", -434295)
    assert leading_digits(sp.log(6) - sp.log(2) - sp.log(3)) == ("0", 0)
    assert leading_digits(Rational(1, 3 * 10**9000), 2) == ("3.3", -9001)


def test_long_integers_print():
    limit = sys.get_int_max_str_digits()
    try:
        sys.set_int_max_str_digits(4300)
        assert integer_text(-(10**5000)) == "-1" + "0" * 5000
        allow_printing(x + Rational(1, 10**5000))
        assert sys.get_int_max_str_digits() == 5001
    finally:
        sys.set_int_max_str_digits(limit)
