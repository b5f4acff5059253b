import json
import math
import shutil
import subprocess
from decimal import Decimal

import pytest

RISK = "E[(Y-c)^2]", "--let", r"Y \sim N(2,1)"


def answer(run, *arguments):
    status, printed, errors = run("eval", *arguments, "--format", "json")
    assert (status, errors) == (0, "")
    return json.loads(printed)


@pytest.mark.parametrize(
    ("formula", "value", "decimal"),
    [
        ("9/32", "9/32", "0.28125"),
        ("-2/3", "-2/3", "-0.666666666666667"),
        ("-2^2", "-4", "-4"),
        ("1 - 1", "0", "0"),
        (r"-\sqrt{2}", "-sqrt(2)", "-1.41421356237310"),
        ("10^{-20}/3", "1/300000000000000000000", "3.33333333333333e-21"),
        ("1 - 10^{-20}/3", "299999999999999999999/300000000000000000000", "1.00000000000000"),
        ("-x", "-x", None),
    ],
)
def test_value_and_decimal(run, formula, value, decimal):
    found = answer(run, formula)
    assert set(found) == {"value", "latex", "decimal"}
    assert (found["value"], found["decimal"]) == (value, decimal)


def test_declarations_repeat(run):
    lets = "--let", "p = 0.25", "--let", r"K \sim \operatorname{Binomial}(2, p)"
    assert answer(run, "P(K=1)", *lets) == {"value": "3/8", "latex": r"\frac{3}{8}", "decimal": "0.375"}
    assert run("eval", "P(K=1)", *lets)[1].splitlines()[0] == "3/8 = 0.375"


def test_conditions_and_notes_are_stated(run):
    question = "E[X]", "--let", r"X \sim \operatorname{Bernoulli}(p)"
    assert run("eval", *question)[1].splitlines() == ["p", "This holds for 0 <= p <= 1."]
    assert sorted(answer(run, *question)["conditions"]) == ["p <= 1", "p >= 0"]
    assert "variance" in run("eval", "E[Y^2]", "--let", r"Y \sim N(0,4)")[1]


def test_steps_lead_to_the_answer(run):
    value = run("eval", *RISK)[1].splitlines()[0]
    assert answer(run, *RISK, "--steps")["steps"][-1]["right"].endswith(value)
    working = run("eval", *RISK, "--steps")[1]
    assert "E[" in working and value in working


def test_a_long_answer_is_printed_whole(run):
    found = answer(run, "10^{100000} + 1")
    assert found["value"] == "1" + "0" * 99_999 + "1"
    assert Decimal(found["decimal"]) == Decimal("1e100000")
    assert found["value"] in run("eval", "10^{100000} + 1")[1]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("options", [[], ["--steps"]])
def test_latex_compiles(run, tmp_path, options):
    (tmp_path / "a.tex").write_text(run("eval", *RISK, *options, "--format", "latex")[1])
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "a.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60).returncode == 0


@pytest.mark.parametrize(
    "arguments",
    [["1/0"], ["2 +"], [""], ["9^{9^{9^9}}"], ["--stpes"], ["1", "--let", "?"], ["\x1b[2J ##[x]"]],
)
def test_a_refusal_is_a_message(run, arguments):
    status, printed, errors = run("eval", *arguments)
    assert (status, printed) == (2, "")
    assert "Error: " in errors and not any(part in errors for part in ("a fault in", "\x1b", "##["))


def test_certified_digits_stand_in_for_a_closed_form(run):
    question = r"E[\sqrt{X}]", "--let", r"X \sim Poisson(3)"
    expected = sum(math.sqrt(k) * 3**k / math.factorial(k) for k in range(60)) * math.exp(-3)
    found = answer(run, *question)
    assert found["value"] is None and float(found["decimal"]) == pytest.approx(expected, rel=1e-13)
    assert run("eval", *question)[1].startswith(f"~= {found['decimal']}\nNote: no closed form")


@pytest.mark.parametrize("law", ["Rademacher", "Rad", r"\mathrm{Rademacher}"])
def test_a_law_without_parameters_needs_no_brackets(run, law):
    assert answer(run, "E[(s+2)^2]", "--let", rf"s \sim {law}")["value"] == "5"


@pytest.mark.parametrize(
    ("formula", "law"),
    [
        (r"E[\frac{X^2}{X}]", "Poisson(2)"),
        ("P(X/X = 1)", "Bernoulli(1/3)"),
        ("E[1/X - 1/X]", "Bernoulli(1/3)"),
        ("E[X] + 1 - E[X]", "Cauchy(0,1)"),
        (r"0 \cdot E[X]", "Cauchy(0,1)"),
        (r"\frac{Var(X)}{Var(X)}", "t_2"),
        (r"\frac{E[X]}{E[X]}", "Bernoulli(0)"),
        (r"E[(\sqrt{X})^2]", "N(0,1)"),
    ],
)
def test_what_does_not_exist_does_not_cancel(run, formula, law):
    status, printed, errors = run("eval", formula, "--let", rf"X \sim {law}")
    assert status and not printed and "does not exist" in errors
    assert answer(run, formula, "--let", r"X \sim U(1,2)")["value"]
