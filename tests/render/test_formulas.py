import re
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Add, Eq, Function, Matrix, Max, Piecewise, Rational, Symbol, log, sqrt, symbols

import exactlearn as el
from exactlearn.model.reading import protect
from exactlearn.model.working import Filled, WeightedSum
from exactlearn.render import escape_latex, latex_value, text_value
from exactlearn.render.formula_printer import FormulaPrinter

R = Rational
a, p, x, y, z = symbols("a p x y z", real=True)


@pytest.mark.parametrize(
    ("formula", "text", "latex"),
    [
        (Filled((x - a) ** 2, {x: R(-1)}), "(-1 - a)^2", None),
        (Filled((a - x) ** 2, {x: R(-1)}), "(a - (-1))^2", "(a - (-1))^{2}"),
        (Filled(x * y, {x: R(3, 10), y: R(7, 10)}), "0.3(0.7)", "0.3(0.7)"),
        (Filled(x**2, {x: R(1, 3)}), "(1/3)^2", r"\left(\frac{1}{3}\right)^{2}"),
        (Filled(x / y, {x: R(1, 3), y: R(2, 3)}), "(1/3)/(2/3)", r"\frac{\frac{1}{3}}{\frac{2}{3}}"),
        (Filled(x - y, {y: 1 - p}), "x - (1 - p)", "x - (1 - p)"),
        (Filled(protect(Piecewise((a, Eq(x, 0)), (2 * x, True))), {x: R(1)}), "2(1)", "2(1)"),
        (WeightedSum(((R(1, 4), R(3, 4)), (R(3, 4), R(1, 4)))), "0.25(0.75) + 0.75(0.25)", None),
        (
            WeightedSum(((R(3, 10), Filled(abs(x - R(3, 10)), {x: R(1)})),)),
            "0.3|1 - 0.3|",
            r"0.3\left|1 - 0.3\right|",
        ),
        (
            WeightedSum(((R(9, 16), R(1, 4)), (R(3, 8), R(-1)), (R(1, 16), None))),
            "(9/16)(0.25) + (6/16)(-1) + 1/16",
            r"\frac{9}{16}(0.25) + \frac{6}{16}(-1) + \frac{1}{16}",
        ),
    ],
)
def test_workings_are_written_as_they_stand(formula, text, latex):
    assert FormulaPrinter(False, decimals=2)(formula) == text
    assert latex is None or FormulaPrinter(True, decimals=2)(formula) == latex


@pytest.mark.parametrize(
    ("value", "text", "latex"),
    [
        (R(-39, 128), "-39/128", r"-\frac{39}{128}"),
        (2 * p - 2 * p**2, "2p - 2p^2", "2p - 2p^{2}"),
        (abs(x) / sqrt(y), "|x|/sqrt(y)", r"\frac{\left|x\right|}{\sqrt{y}}"),
        (-log(x), "-log(x)", r"-\log(x)"),
        (x <= Max(1, y), "x <= max(1, y)", r"x \le \max(1, y)"),
        (Matrix([[1, 2], [3, 4]]), "[[1, 2], [3, 4]]", r"\begin{bmatrix}1 & 2 \\ 3 & 4\end{bmatrix}"),
        (Function("f%")(Symbol("\\x")), "f%(\\x)", r"\text{f\%}(\text{\textbackslash{}x})"),
        (
            el.Finite({0: "9/16", 1: "3/8", 2: "1/16"}),
            "Finite({0: 9/16, 1: 6/16, 2: 1/16})",
            r"\left\{0 \mapsto \frac{9}{16}, 1 \mapsto \frac{6}{16}, 2 \mapsto \frac{1}{16}\right\}",
        ),
    ],
)
def test_values(value, text, latex):
    assert (text_value(value), latex_value(value)) == (text, latex)


def test_a_long_fraction_shows_true_digits_and_its_size():
    just_under_one = 1 - R(1, 10**5000)
    assert text_value(just_under_one) == "0.999999999999... (a fraction of 5000 digits over 5001)"
    assert text_value(just_under_one, full=True) == "9" * 5000 + "/1" + "0" * 5000
    assert text_value(-R(2, 3 * 10**60)).startswith("-6.66666666666... * 10^-61 (")
    assert text_value(R(10**60)) == "1 * 10^60 (an integer of 61 digits)"


def test_long_sums_and_matrices_count_what_they_leave_out():
    total = Add(*(x**k for k in range(100)))
    assert text_value(total) == "x^99 + x^98 + x^97 + x^96 + x^95 + x^94 + ... (93 more) + 1"
    assert text_value(total, full=True).count("+") == 99
    assert text_value(Matrix(range(50))) == "[[0], [1], [2], [3], [... (45 more)], [49]]"


def test_names_stay_text():
    assert text_value(Symbol("a\x1b[2J\n")) == r"a\x1b[2J\n"
    assert escape_latex("é_θ 中") == r"\'e\_\ensuremath{\theta} (U+4E2D)"


def arithmetic_of(text):
    """The value of written arithmetic, by Python's rules of precedence."""
    python = re.sub(r"(?<=[\d)])\(", "*(", text).replace("^", "**")
    return eval(re.sub(r"[\d.]+", r"Fraction('\g<0>')", python), {"Fraction": Fraction})


numbers = st.builds(R, st.integers(-9, 9), st.sampled_from([1, 2, 3, 10]))
expressions = st.recursive(
    st.sampled_from([x, y, z]) | numbers,
    lambda parts: (
        st.builds(lambda u, v: u + v, parts, parts)
        | st.builds(lambda u, v: u - v, parts, parts)
        | st.builds(lambda u, v: u * v, parts, parts)
        | st.builds(lambda u, v: u / (v**2 + 1), parts, parts)
        | st.builds(lambda u, k: u**k, parts, st.integers(2, 3))
    ),
    max_leaves=6,
)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(expressions, numbers, numbers, numbers, st.integers(0, 1))
def test_brackets_keep_the_value(expr, first, second, third, decimals):
    values = {x: first, y: second, z: third}
    expected = expr.xreplace(values)
    written = FormulaPrinter(False, decimals, full=True)(Filled(expr, values))
    assert arithmetic_of(written) == Fraction(expected.p, expected.q)
