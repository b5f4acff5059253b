"""What a verdict on a symbolic step says besides its status."""

import json
import re
from fractions import Fraction
from pathlib import Path

import pytest

import exactlearn as el

CASES = list(map(json.loads, Path(__file__).with_name("symbolic.jsonl").read_text("utf-8").splitlines()))
SYMPY_SPELLING = re.compile(
    r"\*\*|\w\*\w|\b(?:Matrix\w*|Symbol|Rational|Sum|Integral|Derivative|Piecewise|Abs|Eq|Dummy\w*|z?oo|nan)\b"
)


def last_step(text):
    return el.check(text, "md").claims[-1]


@pytest.mark.parametrize(
    ("step", "slip"),
    [
        (r"x^2 - 2\mu x = (x-\mu)^2 + \mu^2", r"`+\mu^2` should be `-\mu^2`"),
        (r"\sum_{i=1}^n (x_i - \mu) = \sum_{i=1}^n x_i - \mu", r"`-\mu` should be `-n \mu`"),
        (r"\|u - v\|^2 = \|u\|^2 + 2u^Tv + \|v\|^2", "`+2 u^T v` should be `-2 u^T v`"),
        (
            r"\sum_{k=1}^n a_{k-1} = \sum_{j=0}^{n} a_j",
            r"`\sum_{j=0}^{n} a_j` should be `\sum_{j=0}^{n - 1} a_j`",
        ),
        (r"ax + b = c \implies x = (c + b)/a", "`c + b` should be `c - b`"),
    ],
)
def test_a_slip_quotes_the_edit_that_mends_the_step(step, slip):
    claim = last_step(f"$${step}$$")
    assert (claim.status, claim.slip, claim.needs, claim.evidence) == ("wrong", slip, "", "")


@pytest.mark.parametrize(
    ("step", "needs"),
    [
        (r"\nabla_x x^TAx = 2Ax", "A is symmetric"),
        ("Var(X+Y) = Var(X) + Var(Y)", "X and Y are independent"),
        ("E[XY] = E[X]E[Y]", "X and Y are independent"),
        ("E[(a+X)^2] = a^2 + E[X^2]", "X has mean 0"),
        (r"\|Qx\|^2 = x^TQ^TQx = x^Tx", "Q has orthonormal columns"),
        (r"\sum_{i=1}^n w_i(x_i + c) = \sum_{i=1}^n w_i x_i + c", r"\sum_{i=1}^{n} w_i = 1"),
    ],
)
def test_a_missing_hypothesis_is_named_and_is_no_slip(step, needs):
    claim = last_step(f"$${step}$$")
    assert (claim.status, claim.needs, claim.slip) == ("unchecked", needs, "")


@pytest.mark.parametrize(
    "text",
    [
        r"Let $A$ be a symmetric matrix. Then $$\nabla_x x^TAx = 2Ax$$",
        "Let $X$ and $Y$ be independent. Then $$Var(X+Y) = Var(X) + Var(Y)$$",
        "Suppose $E[X] = 0$. Then $$E[(a+X)^2] = a^2 + E[X^2]$$",
    ],
)
def test_a_stated_hypothesis_is_not_asked_for(text):
    claim = last_step(text)
    assert (claim.status, claim.needs) == ("ok", "")


@pytest.mark.parametrize(
    ("text", "kind", "outcome"),
    [
        ("Let $r = y - Xw$.", "definition", "definition"),
        ("We solve $$ax + b = c$$", "condition", "condition"),
        ("$$E[XY] = E[X]E[Y]$$", "claim", "unchecked"),
        ("$$(AB)^T = B^TA^T$$", "claim", "ok"),
    ],
)
def test_definitions_and_conditions_are_told_from_claims(text, kind, outcome):
    claim = last_step(text)
    assert (claim.kind, claim.outcome) == (kind, outcome)


@pytest.mark.parametrize(
    ("step", "evidence"),
    [
        (r"\|u - v\|^2 = \|u\|^2 - 2u^Tv + \|v\|^2", "proved"),
        (r"\arg\max_t \prod_{i=1}^n p(x_i|t) = \arg\max_t \sum_{i=1}^n \log p(x_i|t)", "tested"),
    ],
)
def test_evidence_tells_a_proof_from_instances(step, evidence):
    claim = last_step(f"$${step}$$")
    assert (claim.status, claim.evidence) == ("ok", evidence)


@pytest.mark.parametrize(
    ("step", "used"),
    [
        ("uv = a^2 - b^2", {"u = a + b", "v = a - b"}),
        ("u^2 = a^2 + 2ab + b^2", {"u = a + b"}),
        ("(u+v)^2 = u^2 + 2uv + v^2", set()),
    ],
)
def test_declarations_are_the_equations_that_the_proof_used(step, used):
    claim = last_step(f"Let $u = a + b$, $v = a - b$ and $w = 3c$. Then $${step}$$")
    assert (claim.status, set(claim.declarations)) == ("ok", used)


@pytest.mark.parametrize(
    ("step", "sides"),
    [
        (r"x^2 - 2\mu x = (x-\mu)^2 + \mu^2", lambda x, mu: (x**2 - 2 * mu * x, (x - mu) ** 2 + mu**2)),
        (
            r"\sum_{i=1}^n (x_i - \mu) = \sum_{i=1}^n x_i - \mu",
            lambda n, mu, **xs: (sum(xs.values()) - n * mu, sum(xs.values()) - mu),
        ),
        (r"\int_0^\infty x e^{-\beta x}dx = \frac{1}{\beta^3}", lambda beta: (beta**-2, beta**-3)),
    ],
)
def test_a_counterexample_can_be_checked_by_hand(step, sides):
    detail = last_step(f"$${step}$$").detail
    found = re.fullmatch(r"at (.+) the left side is (\S+), and the right side is (\S+)", detail)
    assert found, detail
    point = {name: Fraction(value) for name, value in re.findall(r"(\w+) = ([-\d/]+)", found[1])}
    left, right = sides(**point)
    assert left != right and (Fraction(found[2]), Fraction(found[3])) == (left, right)


def test_a_counterexample_writes_vectors_as_columns():
    detail = last_step(r"$$\|u - v\|^2 = \|u\|^2 + 2u^Tv + \|v\|^2$$").detail
    assert re.match(r"at u = \[[-\d/]+(; [-\d/]+)+\], v = \[", detail)


@pytest.mark.parametrize("text", [case["text"] for case in CASES if case["expect"] == "wrong"])
def test_an_accusation_gives_its_reason_in_the_authors_notation(text):
    for claim in el.check(text, "md").claims:
        assert claim.detail or claim.status != "wrong"
        assert not SYMPY_SPELLING.search(f"{claim.detail} {claim.slip} {claim.needs}")


def test_what_follows_from_a_slip_is_not_accused_again():
    text = r"$$g(t) = (a+tv)^2 = a^2 - 2tav + t^2v^2$$ Differentiating, we get $$g'(t) = -2av + 2tv^2$$"
    assert [claim.status for claim in el.check(text).claims] == ["unchecked", "wrong", "unchecked"]
