import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sympy import Matrix, Symbol
from sympy import Rational as R

import exactlearn as el
from exactlearn import E, P, Var, rv, write_macros

X = rv("X", el.Bernoulli(0.25))
PAGE = (Path(__file__).parents[2] / "docs" / "notes.md").read_text("utf-8")
needs_latex = pytest.mark.skipif(shutil.which("pdflatex") is None, reason="pdflatex is not installed")


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.delenv("EXACTLEARN_CHECK", raising=False)
    return tmp_path / "results.tex"


def compiled(folder, document):
    """The errors that pdflatex reports, and all that it prints."""
    (folder / "notes.tex").write_text(document, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "notes.tex"]
    env = os.environ | {"max_print_line": "1000"}
    run = subprocess.run(command, cwd=folder, env=env, capture_output=True, errors="replace", timeout=120)
    return re.findall("^! (.*)", run.stdout, re.MULTILINE), run.stdout


def article(body):
    preamble = r"\documentclass{article}\usepackage{amsmath,amssymb}\input{results}"
    return preamble + r"\begin{document}" + body + r"\end{document}"


def test_the_forms_of_a_result(file):
    bound = el.Macro(el.HoldoutBound(600, 192, "1/40"), places=7)
    results = {"v": Var(X), "bound": bound, "m": Matrix([[R(2, 3), 1]])}
    assert write_macros(file, results, digits=3) == ["bound", "m", "v"]
    text = file.read_text()
    assert r"{exact}{v}{\ensuremath{\frac{3}{16}}}" in text
    assert r"{result}{v}{\ensuremath{\frac{3}{16} \approx 0.188}}" in text
    assert r"{decimal}{bound}{\ensuremath{0.3589768}}" in text  # the 0.975 quantile of Beta(193, 408)
    assert "{exact}{bound}" not in text
    assert "0.667 & 1" in text


def test_a_current_file_is_left_alone_whatever_its_line_endings(file):
    write_macros(file, {"a": E(X), "b": Var(X)})
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    os.utime(file, (1, 1))
    for check in (True, False):
        assert write_macros(file, {"b": Var(X), "a": E(X)}, check=check) == []
    assert file.stat().st_mtime == 1


@pytest.mark.parametrize("by_argument", [True, False])
def test_a_check_names_the_stale_results_and_writes_nothing(file, monkeypatch, by_argument):
    write_macros(file, {"a": 1, "b": 2, "c": 3})
    before = file.read_bytes()
    monkeypatch.setenv("EXACTLEARN_CHECK", "0" if by_argument else "1")
    with pytest.raises(el.StaleFile, match=r": 'b' \(changed\), 'c' \(removed\), 'd' \(new\)\."):
        write_macros(file, {"a": 1, "b": 5, "d": 3}, check=by_argument)
    with pytest.raises(el.StaleFile, match="missing"):
        write_macros(file.with_name("other.tex"), {"a": 1}, check=by_argument)
    assert file.read_bytes() == before and list(file.parent.iterdir()) == [file]


@pytest.mark.parametrize("around", ["My notes\n%s", "%s\\begin{document}Notes\\end{document}\n"])
def test_notes_into_which_the_macros_were_pasted_are_not_replaced(file, around):
    write_macros(file, {"a": 1})
    file.write_text(notes := around % file.read_text())
    with pytest.raises(el.InvalidModel, match="would be lost"):
        write_macros(file, {"a": 2})
    assert file.read_text() == notes


def test_a_failure_loses_nothing(file, monkeypatch):
    write_macros(file, {"a": 1})
    before = file.read_bytes()
    with pytest.raises(el.Undefined, match="result 'b'"):
        write_macros(file, {"a": 2, "b": E(X, given=X > 1)})

    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(el.ExactLearnError, match="No space"):
        write_macros(file, {"a": 2})
    assert file.read_bytes() == before and list(file.parent.iterdir()) == [file]


def test_the_notes_themselves_are_not_overwritten(file):
    file.write_text("Lecture 1")
    with pytest.raises(el.InvalidModel, match="would be lost"):
        write_macros(file, {"a": 1})
    assert file.read_text() == "Lecture 1"


@pytest.mark.parametrize("name", ["", "a  b", " a", "a\nb", r"a\_b", 3])
def test_names_that_could_collide_are_refused(file, name):
    with pytest.raises(el.InvalidModel, match="name"):
        write_macros(file, {name: 1})


@needs_latex
def test_each_name_finds_its_own_result_and_no_other(file):
    names = ["a_b", "a b", "ab", "aB", "a1", "a%b", "a&b", "a_b&c", "a#{$^^~", "a}", "é"]
    results = {name: Symbol(f"n{index}") for index, name in enumerate(names)}
    odd = rv("a_b&5%", el.Bernoulli("1/3"))
    others = {"odd": P(odd > 0), "claim": el.prove(Var(X) < 1), "table": el.Table(["a_b"], [[R(1, 3)]])}
    write_macros(file, results | others | {"matrix": Matrix([R(1, 3), 1])})
    write_macros(file.with_name("second.tex"), {"odd": 2})
    typed = [re.sub("[%#{}^]", r"\\\g<0>", name) for name in names] + [r"a\_b&c"]
    lookups = "".join(rf"{{\def\ensuremath#1{{\typeout{{found #1}}}}\elexact{{{name}}}}}" for name in typed)
    uses = r"\elderivation{odd} $\elresult{odd}$ \elderivation{claim} \eltable{table} \elresult{matrix}"
    mistakes = r"\elexact{a_c} \eldecimal{ab} \input{results} \input{second}"
    errors, printed = compiled(file.parent, article(lookups + uses + mistakes))
    assert re.findall(r"found n_\{(\d+)\}", printed) == [*map(str, range(len(names))), "7"]
    assert list(dict.fromkeys(error.removeprefix("Package exactlearn Error: ") for error in errors)) == [
        "No result is named 'a_c'.",
        "Result 'ab' has no form 'decimal', only derivation, exact, result.",
        "Two files give different results the name 'odd'.",
    ]


@needs_latex
def test_the_manuals_file_compiles_and_is_the_same_under_another_hash_seed(file, monkeypatch):
    script, document = (re.search(f"```{kind}\n(.*?)```", PAGE, re.DOTALL)[1] for kind in ("python", "latex"))
    monkeypatch.chdir(file.parent)
    exec(script, {})
    env = os.environ | {"PYTHONHASHSEED": "12345", "EXACTLEARN_CHECK": "1"}
    subprocess.run([sys.executable, "-c", script], env=env, check=True, timeout=120)
    assert compiled(file.parent, document)[0] == []
