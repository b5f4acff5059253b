"""Steps that rest on the usual meaning of a notation, or on a hypothesis in the words near them."""

from pathlib import Path

import pytest

import exactlearn as el


def passages(name):
    lines = Path(__file__).with_name("passages").joinpath(name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def claims(text):
    return [claim for claim in el.check(text, "md").claims if claim.kind == "claim"]


@pytest.mark.parametrize("text", passages("proved.txt"), ids=lambda text: text[:60])
def test_every_step_of_a_right_passage_is_ok(text):
    assert {claim.status for claim in claims(text)} == {"ok"}


@pytest.mark.parametrize("text", passages("right.txt"), ids=lambda text: text[:60])
def test_a_letter_with_another_meaning_raises_no_alarm(text):
    assert el.check(text, "md").ok


@pytest.mark.parametrize("text", passages("false.txt"), ids=lambda text: text[:60])
def test_no_convention_makes_a_false_last_step_ok(text):
    assert el.check(text, "md").claims[-1].status in ("wrong", "unchecked")


@pytest.mark.parametrize(
    ("step", "needs", "words"),
    [
        (
            r"P(I) = P(I|V)P(V) + P(I|W)P(W)",
            "exactly one of V and W holds",
            "By the law of total probability,",
        ),
        (
            r"P(F \cup G | H) = P(F|H) + P(G|H)",
            "F and G are disjoint",
            "$F$ and $G$ are mutually exclusive, so",
        ),
        (r"p(x|y,z) = p(x|z)", "x is independent of y given z", "$X$ and $Y$ are independent given $Z$, so"),
        (r"p(x_3|x_1,x_2) = p(x_3|x_2)", "x_3 is independent of x_1 given x_2", "By the Markov property,"),
        (r"P(Z < z) = 1 - P(Z > z)", "the variables are continuous", "$Z$ is continuous, so"),
        (r"P(Y \ge 1) = 1 - P(Y = 0)", "Y is a count", "$Y$ is Poisson, so"),
        (r"E[X] = \int_0^2 x f(x) dx", "x lies between 0 and 2", "The density is 0 outside $[0, 2]$, so"),
        (
            r"\frac{\partial L}{\partial w} = \frac{\partial L}{\partial z} \frac{\partial z}{\partial w}",
            "the chain rule has no other terms",
            "By the chain rule,",
        ),
    ],
)
def test_a_hypothesis_is_needed_until_the_words_state_it(step, needs, words):
    (bare,), stated = claims(f"${step}$"), claims(f"{words} ${step}$")[-1]
    assert (bare.status, bare.needs) == ("unchecked", needs)
    assert stated.status == "ok" and needs in stated.declarations


@pytest.mark.parametrize(
    ("text", "slip"),
    [
        (r"$\sum_j P(B|C_j)P(C_j) + P(A) = P(B) - P(A)$", "`-P(A)` should be `+P(A)`"),
        (
            r"Let $p(\theta) \propto \theta^{a-1}$ and $p(y|\theta) \propto \theta^y$. "
            r"Then $p(\theta|y) \propto p(y|\theta)p(\theta) \propto \theta^{y+a}$.",
            r"`\theta^{y + a}` should be `\theta^{y + a - 1}`",
        ),
        (r"$g = \sum_{k=0}^\infty h_k(a + b) = a\sum_{k=0}^\infty h_k - b\sum_{k=0}^\infty h_k$", None),
        (r"$g = \sum_{j=1}^n x_j^2 = \|x\|_3^2$", None),
        (r"$h = E[aY + Z | \mathcal F_n] = a E[Y | \mathcal F_n] - E[Z | \mathcal F_n]$", None),
    ],
)
def test_a_slip_is_found_under_a_convention(text, slip):
    last = claims(text)[-1]
    assert last.status == "wrong" and last.slip == (slip or last.slip) != ""


def test_a_step_that_is_not_proved_names_the_part_that_is_not_read():
    (claim,) = claims(r"$2 |\{j : x_j = y\}| = \sum_j x_j$")
    assert (claim.status, claim.detail) == ("unchecked", "a part of it is not a value")
