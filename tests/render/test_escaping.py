"""Users' text stays text, in LaTeX and in what a terminal or a CI runner reads."""

import os
import re
import shutil
import subprocess
from contextlib import suppress

import pytest
from sympy import Symbol, stats

import exactlearn as el
from exactlearn import E, render, rv

needs_latex = pytest.mark.skipif(shutil.which("pdflatex") is None, reason="pdflatex is not installed")
COMMON = "5 °C ± 1, 100 €, £2, 3 µm ½ ⅓ m² ‰ № ≤ → √ αβγ Ωμέγα «ą» „ș“ ẽ Съешь ещё, Україна"


def log_of(folder, document):
    (folder / "a.tex").write_text(document, "ascii")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "a.tex"]
    subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    return (folder / "a.log").read_text("latin-1")


def test_latex_keeps_common_signs():
    assert "(U+" not in el.Table(["a"], [[COMMON]]).latex()


@needs_latex
def test_every_character_compiles_wherever_it_stands(tmp_path):
    characters = [c for c in map(chr, range(0x3000)) if not render.escape_latex(c).startswith("(U+")]
    derivation = el.derive(E(rv("Оценка°", el.Bernoulli("1/3")) * Symbol("µ € ж")))
    el.write_macros(tmp_path / "results.tex", {"d": derivation, "t": el.Table([COMMON], [[Symbol(COMMON)]])})
    lines = [render.escape_latex(f"{c}a") + r"\par" for c in characters]
    body = "\n".join([r"\input{results}\elderivation{d}\eltable{t}", derivation.latex(), *lines])
    log = log_of(tmp_path, render.latex_document(COMMON, body))
    assert len(characters) > 700 and not re.findall("^!.*|Missing character.*", log, re.MULTILINE)


@needs_latex
def test_cyrillic_letters_are_not_joined_into_others(tmp_path):
    letters = "абвгдеёжзийклмнопрстуфхцчшщъыьэюяј"
    words = [a + b for a in letters for b in letters]
    boxes = "\n".join(rf"\setbox0\hbox{{{render.escape_latex(w + w.upper())}}}\showbox0 " for w in words)
    log = log_of(tmp_path, render.latex_document("", r"\showboxdepth1 \showboxbreadth99 " + boxes))
    assert log.count("\n.\\wncyr ") == 4 * len(words) and "(ligature" not in log


@pytest.mark.parametrize("text", ["::error::x", " ::stop", "a\n::error::x", "##[error]x", "\x1b[2J"])
def test_no_printed_form_steers_a_terminal_or_a_runner(text, capsys):
    table, symbol = el.Table([text], [[text], [Symbol(text)]], [text]), Symbol(text)
    query = E(symbol * rv("X", el.Bernoulli("1/2")))
    el.show(symbol)
    derivation = el.derive(query)
    forms = [
        form for thing in (table, derivation) for form in (thing.text(), thing.markdown(), thing.latex())
    ]
    forms += [repr(el.Data({text: [text]})), render.text_value(symbol), capsys.readouterr().out]
    with suppress(el.InvalidModel):
        forms.append(repr(el.simulate(E(rv(text, el.Bernoulli("1/2"))), runs=100)))
    for form in forms:
        assert not re.search(r"^\s*::|##\[|\x1b", form, re.MULTILINE)


CODE = "__import__('os').environ.__setitem__('WAS_RUN', '1') or 1"
X, p = rv("X", el.Bernoulli("1/2")), Symbol("p")
TASK = el.Task(None, X, el.squared)
USES = [
    lambda: el.Data([[CODE]]).rows(),
    lambda: el.Data([[CODE]] * 200).as_table(),
    lambda: el.Data([["a"]], codes={"a": CODE}),
    lambda: el.Data({"a": [1]})[CODE],
    lambda: el.Finite.two_way([[1]], rows=[CODE], columns=[CODE]),
    lambda: el.Finite.two_way([["T", CODE], [CODE, CODE]]),
    lambda: el.Finite.from_table([[CODE, CODE]]),
    lambda: el.Table([CODE], [[CODE]], [CODE]).latex(),
    lambda: el.Table(["a"], [[(CODE, 1)]]),
    lambda: el.Table(["a"], [[1]])[CODE],
    lambda: el.Table(["a"], [[1]]).column(CODE),
    lambda: el.show(CODE),
    lambda: el.show([CODE]),
    lambda: el.simulate(CODE),
    lambda: el.simulate(E(X), CODE, CODE),
    lambda: el.write_macros("r.tex", {"a": CODE, CODE: 1}),
    lambda: el.write_macros("r.tex", {"a": el.Macro([CODE])}),
    lambda: el.write_macros("r.tex", {"a": 1}, notation=CODE),
    lambda: el.to_scipy(CODE),
    lambda: el.from_sympy(CODE),
    lambda: el.from_sympy(stats.Normal(CODE, 0, 1) + 1),
    lambda: el.plot_law(CODE),
    lambda: el.plot_law(X, between=(CODE, CODE), label=CODE),
    lambda: el.plot_sweep(CODE, {p: [1]}),
    lambda: el.plot_sweep({"a": CODE}, {p: [1]}),
    lambda: el.plot_sweep(lambda p: CODE, {"p": [1]}),
    lambda: el.plot_sweep(E(p * X), {p: [CODE]}),
    lambda: el.plot_sweep(E(p * X), {CODE: [1]}),
    lambda: el.plot_tail(CODE, {p: [1]}),
    lambda: el.plot_tail(p < X, {p: CODE}),
    lambda: el.plot_risks(TASK, [CODE]),
    lambda: el.plot_learning_curve(TASK, CODE, [1]),
    lambda: el.plot_learning_curve(TASK, lambda S: S.mean(X), [CODE]),
    lambda: el.plot_learning_curve(TASK, lambda S: CODE, [1], of=lambda rule: CODE),
    lambda: el.check(f"${CODE} = 1$ <!-- exactlearn: let a = {CODE} -->"),
]


@pytest.mark.parametrize("use", USES)
def test_no_text_is_run(use, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WAS_RUN", "0")
    with suppress(el.ExactLearnError):
        use()
    assert os.environ["WAS_RUN"] == "0"
