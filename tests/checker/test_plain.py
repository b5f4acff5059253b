"""Short arithmetic has the value that the general way gives it, and leaves every refusal to that way."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Rational

from exactlearn.checker.formulas import parse
from exactlearn.checker.judging.sides import evaluate, plain_value
from exactlearn.checker.models.declarations import Declarations
from exactlearn.checker.models.model_builder import FormulaSetting

FORMS = [
    *[
        "{0} + {1}",
        "{0} - ({1})",
        r"({0}) \cdot ({1})",
        "({0})({1})",
        r"\frac{{{0}}}{{{1}}}",
        "({0})^{{{1}}}",
    ],
    *[
        r"\binom{{{0}}}{{{1}}}",
        "({0})!",
        r"\sqrt{{{0}}}",
        r"\sqrt[3]{{{0}}}",
        r"\left|{0}\right|",
        "(-({0}))",
    ],
]
formulas = st.recursive(
    st.sampled_from(["0", "1", "2", "3", "4", "9", "(-2)", "250", "0.25", ".5", "2.0", "1.250"]),
    lambda parts: st.builds(str.format, st.sampled_from(FORMS), parts, parts),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(formulas)
def test_it_agrees_with_the_general_way(text):
    tree = parse(text)
    plain = plain_value(tree)
    assert plain is None or plain == evaluate(tree, FormulaSetting(Declarations()))


def test_it_works_out_each_kind_of_operation():
    tree = parse(r"\binom{5}{2} \cdot 2^{-2} - 3! + 2(0.25) + \sqrt{\frac{4}{9}} + |1 - 3|")
    assert plain_value(tree).value == Rational(-1, 3)


@pytest.mark.parametrize(
    "text",
    ["1/0", "0^0", "0^{-1}", r"\sqrt{-4}", r"\sqrt{2}", "(-1)!", "9^{9^9}", "x + 1", r"2\frac{1}{4}", r"5\%"],
)
def test_it_leaves_the_rest_alone(text):
    assert plain_value(parse(text)) is None
