from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Lambda, Symbol, exp, pi, sqrt
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, P, Var, derive, rv
from exactlearn.render.formula_printer import FormulaPrinter
from exactlearn.render.rounding import between, of_fraction, rounded, significant

X = rv("X", el.Bernoulli(0.25))
PEN = FormulaPrinter(False).pen


def answer(query, **style):
    return derive(query).text(detail="answer", model=False, **style)


def test_each_level_of_detail_leaves_out_more_and_keeps_the_conditions():
    V = rv("V", el.Bernoulli(Symbol("p")))
    steps = derive(Var(el.Sample(V, 3).mean(V)))
    short, middle, long = (steps.text(detail=detail) for detail in ("answer", "steps", "working"))
    assert ["probability" in text for text in (short, middle, long)] == [False, False, True]
    assert ["Var(V)/3" in text for text in (short, middle, long)] == [False, True, True]
    assert all("0 <= p <= 1" in text for text in (short, middle, long))
    assert long == steps.text()
    assert "It is false that" in el.prove(Var(V) <= R(1, 5)).derivation.text(detail="answer")


@pytest.mark.parametrize(
    ("style", "text"),
    [
        ({}, "3/16 = 0.1875"),
        ({"numbers": "decimals"}, "0.1875"),
        ({"numbers": "fractions"}, "3/16"),
        ({"places": 3}, "3/16 ~= 0.188"),
        ({"numbers": "decimals", "digits": 2}, "0.1875 ~= 0.19"),
    ],
)
def test_decimals_or_fractions(style, text):
    assert answer(Var(X), **style) == f"Var(X) = {text}"


def test_the_working_follows_the_choice_of_numbers():
    assert "0." not in derive(Var(X)).text(numbers="fractions")
    assert "/" not in derive(Var(rv("Y", el.Bernoulli("1/8")))).text(numbers="decimals")


def test_notation():
    steps = derive(E(X * el.Indicator(X > 0)) + P(X > 0) + Var(X))
    notation = r"\mathbb{E}(X), \Pr[A]; \mathrm{var}\{X\} \mathbb{I}"
    for written in (r"\mathbb{E}(", r"\operatorname{Pr}[X > 0]", r"\mathrm{var}\{X\}", r"\mathbb{I}\{X"):
        assert written in steps.latex(notation=notation)
    assert r"\mathrm{Pr}[" in steps.markdown(notation=notation)
    text = steps.text(notation=notation)
    assert "Pr[X > 0]" in text and "E[" not in text and "P(" not in text


@pytest.mark.parametrize(
    "style",
    [
        {"detail": "brief"},
        {"colour": 1},
        {"digits": 0},
        {"places": 2.5},
        {"digits": 2, "places": 2},
        {"notation": r"\input{x}"},
        {"notation": r"\mathbb{1}"},
        {"notation": "P Pr"},
        {"notation": ["E"]},
    ],
)
def test_bad_options_are_refused(style):
    with pytest.raises(el.InvalidModel):
        derive(E(X)).latex(**style)


@pytest.mark.parametrize(
    ("value", "digits", "places", "expected"),
    [
        (R(1, 8), None, 2, ("≈", "0.13")),
        (R(1, 4), None, 3, ("=", "0.250")),
        (R("0.99996"), 4, None, ("≈", "1.000")),
        (R(1200), 2, None, ("=", "1200")),
        (R(1234), 2, None, ("≈", "1.2 * 10^3")),
        (R(0), 3, None, ("=", "0")),
        (-pi / 10**6, None, 2, ("≈", "0.00")),
        (exp(-20), 3, None, ("≈", "2.06 * 10^-9")),
        (R(1, 8) - exp(-100), None, 2, ("≈", "0.12")),
        (10**30 * sqrt(2), None, 1, ("≈", "1414213562373095048801688724209.7")),
    ],
)
def test_rounding(value, digits, places, expected):
    assert rounded(value, PEN, digits, places) == expected


@given(st.integers(-(10**6), 10**6), st.sampled_from([1, 3, 7, 8, 40, 10**5, 10**13]), st.integers(1, 7))
def test_rounding_agrees_with_the_decimal_module(top, bottom, digits):
    sign, text = rounded(R(top, bottom), PEN, digits, None)
    expected = Context(prec=digits, rounding=ROUND_HALF_UP).divide(top, bottom)
    assert Decimal(text.replace(" * 10^", "e")) == expected
    assert (sign == "=") == (R(*expected.as_integer_ratio()) == R(top, bottom))


@given(st.integers(-(10**40), 10**40), st.integers(1, 10**40), st.integers(1, 20), st.booleans())
def test_figures_agree_with_the_decimal_module(top, bottom, digits, cut_off):
    expected = Context(prec=digits, rounding=ROUND_DOWN if cut_off else ROUND_HALF_UP).divide(top, bottom)
    assert Decimal(of_fraction(R(top, bottom), digits, cut_off).text()) == expected


def test_digits_beside_a_tie_are_certified():
    assert between(R("0.12499"), R("0.12501"), 2) is None
    assert [significant(R(1, 8) + side * exp(-200), 2).text() for side in (-1, 1)] == ["0.12", "0.13"]
    assert of_fraction(R("0.99996"), 4, cut_off=True).text(dots="...") == "0.9999..."


def test_the_identity_function_is_not_taken_for_a_number():
    x = Symbol("x")
    assert "->" in answer(Lambda(x, x), digits=3)


def test_markdown_prose_is_escaped_in_ascii():
    written = el.Table(["a"], [[1]], notes=["A | x**2 <b>"]).markdown()
    assert r"A \| x\*\*2 &lt;b&gt;" in written
