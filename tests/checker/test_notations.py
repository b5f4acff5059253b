"""A notation is one row of one table."""

from typing import get_type_hints

import pytest
import sympy
from sympy import ImmutableMatrix, Integer

from exactlearn import E, check
from exactlearn.checker.documents import split_chains
from exactlearn.checker.formulas import Builder, bound_variables, notations, parse, parse_condition
from exactlearn.checker.formulas import tree as nodes
from exactlearn.checker.formulas.arithmetic import is_matrix
from exactlearn.checker.formulas.functions import of_number, of_values
from exactlearn.checker.formulas.notations import SPELLINGS, TABLE
from exactlearn.checker.formulas.shapes import (
    Command,
    Fence,
    Function,
    Infix,
    LargeOperator,
    LetterFunction,
    NamedConstant,
    Postfix,
    Query,
    Superscript,
    Unread,
)


def matrix(entries):
    return rf"\begin{{pmatrix}}{entries}\end{{pmatrix}}"


def statuses(document):
    return [claim.status for claim in check(document, "md").claims][-1:]


def common_divisor(builder, tree):
    return Integer(sympy.igcd(*builder.at_each(tree, tree.domain)))


# Each row with a side that uses it, and that side's value.
NEW_ROWS = [
    (
        Function("relu", "relu ReLU", of_number(lambda x: (x + abs(x)) / 2)),
        r"\operatorname{ReLU}(2-5) + relu(4)",
        "4",
    ),
    (LetterFunction("zeta", "zeta", of_number(sympy.zeta)), r"\zeta(2)", r"\pi^2/6"),
    (
        NamedConstant("golden", r"\golden", lambda builder, tree: (1 + sympy.sqrt(5)) / 2),
        r"2\golden - \sqrt5",
        "1",
    ),
    (
        Fence("fraction", r"\ulcorner \urcorner ⌜ ⌝", of_values(sympy.frac)),
        r"\ulcorner 7/2 \urcorner + ⌜1/4⌝",
        "3/4",
    ),
    (
        Command("multiset", r"\multichoose", of_values(lambda n, k: sympy.binomial(n + k - 1, k), 2)),
        r"\multichoose{3}{1+1}",
        "6",
    ),
    (Command("half", r"\half", of_values(lambda x: x / 2), terminal="UNARY"), r"\half{3+5}", "4"),
    (Postfix("permille", "‰", of_values(lambda x: x / 1000)), "5‰", "1/200"),
    (Infix("least", r"\sqcap ⊓", of_values(sympy.Min, 2)), r"1 + 7 \sqcap 3 ⊓ 5", "4"),
    (
        Superscript("pseudoinverse", r"^† \dagger", ImmutableMatrix.pinv, is_matrix),
        matrix("1 & 1") + r"^\dagger",
        matrix(r"1/2 \\ 1/2"),
    ),
    (LargeOperator("gcd", r"\biggcd", common_divisor), r"\biggcd_{k \in \{2, 3\}} 6k", "6"),
    (
        LargeOperator("mean", r"\avg", bound_variables.extreme(lambda *v: sum(v) / len(v))),
        r"\avg_{k = 1, 2, 6} k",
        "3",
    ),
    (Query("second moment", "MS", lambda x, given: E(x**2, given)), r"\operatorname{MS}(X \mid X > 0)", "2"),
]


@pytest.mark.parametrize(("row", "side", "value"), NEW_ROWS, ids=[row.name for row, _, _ in NEW_ROWS])
def test_a_new_row_is_read_by_check(row, side, value, monkeypatch):
    model = r"Let $X \sim \text{Bin}(2, 1/2)$. "
    right, wrong = (f"{model}Then ${side} = {factor}{value}$." for factor in ("", r"3 \cdot "))
    assert statuses(right) == ["unchecked"]
    for spelling, new in notations.by_spelling([row]).items():
        monkeypatch.setitem(SPELLINGS, spelling, new)
    assert statuses(right) + statuses(wrong) == ["ok", "wrong"]


@pytest.mark.parametrize(
    ("step", "status"),
    [
        (r"\operatorname{logit}(0.75) = \ln 3", "ok"),
        (r"logit(0.9) = 2.197", "rounded"),
        (r"\text{logit}(0.25) = \ln 3", "wrong"),
        (r"logit(1) = 0", "unchecked"),
        (r"logit(0) = 0", "unchecked"),
        (r"logit(2) = 0", "unchecked"),
        (r"\Phi^{-1}(0.975) = 1.96", "rounded"),
        (r"\operatorname{probit}(0.5) = 0.69", "unchecked"),
        (r"\operatorname{sech} 1 = 0.648", "rounded"),
        (r"\csch 1 = 0.648", "wrong"),
        (r"\csch 0 = 0", "unchecked"),
        (matrix("1 & 2") + r"\odot" + matrix("3 & 4") + "=" + matrix("3 & 8"), "ok"),
        (matrix("1 & 2") + "⊙" + matrix("3 & 4") + "=" + matrix("3 & 6"), "wrong"),
        (matrix("1 & 2") + r"\odot" + matrix(r"3 \\ 4") + "= 11", "unchecked"),
        (r"2 \odot 3 = 7", "unchecked"),
    ],
)
def test_steps_in_rarer_notation(step, status):
    assert statuses(f"${step}$") == [status]


def test_no_spelling_has_two_rows():
    assert sum(len(row.words) for row in TABLE) == len(SPELLINGS)


@pytest.mark.parametrize("name", ["=", "<", "<=", ">", ">=", "!="])
def test_a_relation_is_the_same_between_sides_and_inside_an_event(name):
    for spelling in SPELLINGS[name].words:
        (chain,) = split_chains(f"a {spelling} b")
        assert chain.signs[0].relation == name
        assert parse_condition(f"a {spelling} b").signs == (name,)


def test_unread_notation_is_never_dropped():
    for spelling in (
        word for row in TABLE if isinstance(row, Unread) and row.role != "gap" for word in row.words
    ):
        with pytest.raises(nodes.Unreadable):
            parse(f"2 {spelling} 3")


def test_each_method_of_the_builder_takes_the_node_that_it_is_named_for():
    kinds = {k.method: k for k in vars(nodes).values() if isinstance(k, type) and hasattr(k, "method")}
    for method in (name for name in dir(Builder) if name.startswith("on_")):
        assert issubclass(kinds[method], get_type_hints(getattr(Builder, method))["tree"])
