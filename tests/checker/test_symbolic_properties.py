"""Random steps whose truth is computed apart from the checker, and damaged documents."""

import json
import random
import re
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import exactlearn as el
from exactlearn.checker.symbolic.questions import Question
from exactlearn.checker.symbolic.roles import Independence
from exactlearn.checker.symbolic.statements import read_membership, term_of
from exactlearn.checker.symbolic.terms import Relation
from exactlearn.checker.symbolic.usage import Usage

SIZE = 3
SLIPS = st.integers(0, 4)  # which rewriting goes wrong, counted from 1; none if it is 0 or too late
LEAVES = {"scalar": ["a", "b", "c"], "matrix": ["A", "B", "M"], "sum": ["x_i", "y_i", "c"]}


class Node(NamedTuple):
    op: str
    args: tuple = ()


def node(op, *args):
    return Node(op, args)


def trees(family, *unary):
    return st.recursive(
        st.sampled_from(LEAVES[family]).map(Node),
        lambda inner: st.one_of(
            st.builds(node, st.sampled_from("+-**"), inner, inner),
            st.builds(node, st.sampled_from(unary), inner),
        ),
        max_leaves=3,
    )


def latex(tree):
    parts = [latex(arg) for arg in tree.args]
    tight = [f"({text})" if arg.args else text for arg, text in zip(tree.args, parts, strict=True)]
    match tree.op:
        case "+" | "-":
            return f"{parts[0]} {tree.op} {tight[1]}"
        case "*":
            # A letter before a bracket could be a function.
            return (r" \cdot " if tree.args[1].args else " ").join(tight)
        case "square":
            return f"{tight[0]}^2"
        case "transpose":
            return f"{tight[0]}^T"
        case "double":
            return f"2 {tight[0]}"
        case "half":
            return rf"\frac{{1}}{{2}} {tight[0]}"
        case "sum":
            return rf"\sum_{{i=1}}^n {tight[0]}"
    return tree.op


def value(tree, point, times):
    if not tree.args:
        return point[tree.op]
    x, y, *_ = [value(arg, point, times) for arg in tree.args] * 2
    return {
        "+": lambda: x + y,
        "-": lambda: x - y,
        "*": lambda: times(x, y),
        "square": lambda: times(x, x),
        "transpose": lambda: x.T,
        "double": lambda: 2 * x,
        "half": lambda: x / 2,
        "sum": lambda: np.sum(x * np.ones(SIZE, dtype=object)),
    }[tree.op]()


def rewritings(tree):
    """A law that applies at the root: its right result, and a slip that people make with it."""
    match tree:
        case Node("square", (Node("+" | "-" as op, (x, y)),)):
            squares = node("+", node("square", x), node("square", y))
            cross = node("+", node("*", x, y), node("*", y, x))
            return node(op, squares, cross), node(op, squares, node("*", x, y))
        case Node("square", (Node("double", (x,)),)):
            return node("double", node("double", node("square", x))), node("double", node("square", x))
        case Node("square", (Node("*", (x, y)) as product,)):
            return node("*", product, product), node("*", node("square", x), node("square", y))
        case Node("transpose", (Node("*", (x, y)),)):
            x, y = node("transpose", x), node("transpose", y)
            return node("*", y, x), node("*", x, y)
        case Node("*", (x, Node("+" | "-" as op, (y, z)))):
            return node(op, node("*", x, y), node("*", x, z)), node(op, node("*", x, y), node("*", z, x))
        case Node("*", (Node("+" | "-" as op, (x, y)), z)):
            return node(op, node("*", x, z), node("*", y, z)), node(op, node("*", x, z), y)
        case Node("-", (x, Node("-", (y, z)))):
            return node("+", node("-", x, y), z), node("-", node("-", x, y), z)
        case Node("sum", (Node("+" | "-" as op, (x, y)),)):
            x, y = node("sum", x), node("sum", y)
            return node(op, x, y), node(op, x, node("double", y))
        case Node("transpose" | "double" | "half" as linear, (Node("+" | "-" as op, (x, y)),)):
            return node(op, node(linear, x), node(linear, y)), node(op, node(linear, x), y)
        case Node("sum", (Node("c"),)):
            return node("*", Node("n"), Node("c")), Node("c")
        case Node("+", (x, y)):
            return node("+", y, x), node("-", y, x)
    return None


def rewritten(tree, slips):
    tree = Node(tree.op, tuple(rewritten(arg, slips) for arg in tree.args))
    options = rewritings(tree)
    return options[next(slips, False)] if options else tree


def is_identity(left, right, family):
    generator = random.Random(0)

    def draw(*shape):
        entries = [Fraction(generator.randint(-999, 999), 7) for _ in range(int(np.prod(shape)))]
        return np.array(entries, dtype=object).reshape(shape) if shape else entries[0]

    point = {name: draw() for name in "abc"} | {name: draw(SIZE, SIZE) for name in "ABM"}
    point |= {"x_i": draw(SIZE), "y_i": draw(SIZE), "n": Fraction(SIZE)}
    times = np.matmul if family == "matrix" else np.multiply
    return bool(np.all(value(left, point, times) == value(right, point, times)))


def assert_no_false_verdict(family, left, slip):
    right = rewritten(left, iter([count == slip for count in range(1, 5)]))
    opening = r"Let $A, B, M \in \mathbb{R}^{n \times n}$. " if family == "matrix" else ""
    text = f"{opening}$$g = {latex(left)} = {latex(right)}$$"
    claim = el.check(text, "md").claims[-1]
    assert claim.status != ("wrong" if is_identity(left, right, family) else "ok"), text
    assert "exactlearn failed" not in claim.detail, text


def products(family, *unary):
    parts = trees(family, *unary)
    sums = st.builds(node, st.sampled_from("+-"), parts, parts)
    return st.builds(node, st.just("*"), parts, sums) | st.builds(node, st.sampled_from(unary), sums)


@settings(max_examples=60)
@given(products("scalar", "square", "double", "half"), SLIPS)
def test_scalar_steps(tree, slip):
    assert_no_false_verdict("scalar", tree, slip)


@given(products("matrix", "transpose", "square", "double"), SLIPS)
def test_matrix_steps(tree, slip):
    assert_no_false_verdict("matrix", tree, slip)


@given(products("sum", "square", "double"), SLIPS)
def test_steps_on_sums(tree, slip):
    assert_no_false_verdict("sum", node("sum", tree), slip)


TOKEN = re.compile(r"\\[A-Za-z]+|\\.|[A-Za-z]{2,}|.", re.DOTALL)
DOCUMENTS = [
    TOKEN.findall(json.loads(line)["text"])
    for line in Path(__file__).with_name("symbolic.jsonl").read_text("utf-8").splitlines()
]
PIECES = r"""
    0 1 - = < ' ! | , x n i X ^T ^{-1} ^0 _i _{i+1} _{} () (x) (x,y) /0 E[X] 0.5 10^{9}
    \sum \sum_i \prod_j \int \nabla \partial \log \infty \bar \hat \le \propto \pm \dots \max \det
"""


def mutated(seed):
    generator = random.Random(seed)
    tokens = list(generator.choice(DOCUMENTS))
    for _ in range(generator.randint(1, 3)):
        # Unbalanced brackets would stop most documents before the judge sees them.
        place = generator.choice([i for i, token in enumerate(tokens) if token not in "${}()[] \n"])
        other = generator.choice([token for token in tokens if token not in "${}()[] \n"])
        piece = generator.choice(PIECES.split()) + " "
        tokens[place] = generator.choice(["", piece, f"{tokens[place]} {piece}", f"{other} "])
    return "".join(tokens)


@pytest.mark.parametrize("seed", range(120))
def test_a_damaged_document_does_not_break_the_judge(seed):
    text = mutated(seed)
    assert not [c.detail for c in el.check(text, "md").claims if "exactlearn failed" in c.detail], text


@given(
    st.sampled_from(["scalar", "matrix", "sum"]).flatmap(
        lambda family: st.tuples(st.just(family), products(family, "square", "double"))
    ),
    SLIPS,
)
def test_floats_agree_with_exact_arithmetic(drawn, slip):
    family, left = drawn
    left = node("sum", left) if family == "sum" else left
    right = rewritten(left, iter([count == slip for count in range(1, 5)]))
    usage = Usage()
    for name in "ABM" if family == "matrix" else ():
        read_membership(name, r"\mathbb{R}^{n \times n}", usage)
    question = Question(Relation(term_of(latex(left)), "=", term_of(latex(right))), usage, Independence())
    assert question.agreement == is_identity(left, right, family)
