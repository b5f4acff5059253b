import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from sympy import Eq

import exactlearn as el
from exactlearn.cli.reproduction import WRITERS, check_examples
from exactlearn.worked_examples import NAMES, dictionaries
from exactlearn.worked_examples.results import Figure

needs_tex = pytest.mark.skipif(
    not shutil.which("pdflatex"), reason="pdflatex is not installed (Debian: texlive-latex-recommended)"
)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and permissions")


@pytest.fixture(scope="module")
def report():
    return check_examples(NAMES)


def use_results(monkeypatch, *results):
    problem = replace(dictionaries.selector(), results=list(results))
    monkeypatch.setattr(dictionaries, "EXAMPLE", replace(dictionaries.EXAMPLE, problems=[problem]))


@pytest.fixture
def risk(monkeypatch):
    """Cuts the dictionaries down to one result."""
    (result,) = [result for result in dictionaries.selector().results if result.printed == "0.375"]
    use_results(monkeypatch, result)
    return result


def compile_latex(document, folder):
    (folder / "report.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def test_with_no_name_every_example_is_reproduced(run):
    status, out, err = run("reproduce", "--format", "json")
    results = json.loads(out)["results"]
    assert (status, err) == (0, "")
    assert tuple(dict.fromkeys(result["example"] for result in results)) == NAMES
    assert all(result["ok"] is True and result["claim"] and "$" not in result["claim"] for result in results)
    assert ("39/128 = 0.3046875", "39/128") in [(result["printed"], result["computed"]) for result in results]


def test_names_ignore_case_and_repeats(run, risk):
    status, out, _ = run("reproduce", "Dictionaries", "dictionaries", "--format", "JSON")
    assert status == 0 and [result["computed"] for result in json.loads(out)["results"]] == ["3/8"]


@pytest.mark.parametrize("form", ["text", "latex", "markdown"])
def test_each_format_shows_every_result(report, form):
    written = WRITERS[form](report)
    assert written.count("(printed: ") + written.count("(ours: ") == len(list(report.walk()))
    assert report.summary in written and "Failed" not in written


@pytest.mark.parametrize("form", WRITERS)
def test_a_changed_figure_exits_1_and_says_why(run, risk, monkeypatch, form):
    assert run("reproduce", "dictionaries", "--format", form)[0] == 0
    use_results(monkeypatch, replace(risk, printed="0.37500000000000000001"))
    status, out, _ = run("reproduce", "dictionaries", "--format", form)
    assert status == 1 and "0.37500000000000000001" in out and "differs" in out


@pytest.mark.parametrize("form", WRITERS)
def test_a_refused_result_exits_1_and_the_rest_still_run(run, risk, monkeypatch, form):
    X = el.rv("X", el.Bernoulli(0.5))
    use_results(monkeypatch, Figure("Nothing", "0", el.E(X, given=Eq(X, 2))), risk)
    status, out, _ = run("reproduce", "dictionaries", "--format", form)
    assert status == 1 and "Nothing" in out and "0.375" in out


@pytest.mark.parametrize("form", ["latex", "markdown"])
def test_what_was_worked_out_is_referred_to(run, risk, monkeypatch, form):
    once = run("reproduce", "dictionaries", "--format", form)[1]
    use_results(monkeypatch, risk, replace(risk, query=2 * risk.query, printed="0.75"))
    twice = run("reproduce", "dictionaries", "--format", form)[1]
    assert "as in result 1" in twice and "as in result" not in once
    assert twice.count("Bernoulli") == once.count("Bernoulli") > 0


@needs_tex
def test_the_latex_compiles_with_no_overfull_line(report, tmp_path):
    log = compile_latex(WRITERS["latex"](report), tmp_path)
    assert [line for line in log.splitlines() if "Overfull" in line] == []
    assert (tmp_path / "report.pdf").stat().st_size > 0


@needs_tex
def test_the_latex_of_a_failure_compiles(run, risk, monkeypatch, tmp_path):
    use_results(monkeypatch, replace(risk, printed="0.376"), replace(risk, printed="{0: 0.5}"))
    assert "Overfull" not in compile_latex(run("reproduce", "dictionaries", "--format", "latex")[1], tmp_path)


def test_an_unknown_name_lists_the_known_ones(run):
    status, out, err = run("reproduce", "errors", "ghost")
    assert (status, out) == (2, "") and all(name in err for name in ("ghost", *NAMES))


@pytest.mark.parametrize("arguments", [["reproduce", "--format", "pdf"], ["reproduce", "-o"], ["repro"]])
def test_bad_arguments_exit_2(run, arguments):
    status, out, err = run(*arguments)
    assert (status, out) == (2, "") and "Error" in err


def test_a_file_gets_what_would_be_printed(run, risk, tmp_path):
    status, out, err = run("reproduce", "dictionaries", "-o", tmp_path / "out.txt")
    assert (status, out) == (0, "") and "out.txt" in err
    assert (tmp_path / "out.txt").read_text(encoding="utf-8") == run("reproduce", "dictionaries")[1]
    assert os.listdir(tmp_path) == ["out.txt"]


@pytest.mark.parametrize("name", ["missing/out.txt", "."])
def test_a_place_that_cannot_be_written_exits_2(run, risk, tmp_path, name):
    status, _, err = run("reproduce", "dictionaries", "-o", tmp_path / name)
    assert status == 2 and "cannot write" in err and not os.listdir(tmp_path)


@pytest.mark.parametrize("form", WRITERS)
def test_only_a_report_is_replaced(run, risk, tmp_path, form):
    out = tmp_path / "out"
    assert [run("reproduce", "dictionaries", "--format", form, "-o", out)[0] for _ in range(2)] == [0, 0]
    out.write_text(notes := "My notes\n" + out.read_text("utf-8"), "utf-8")
    assert run("reproduce", "dictionaries", "--format", form, "-o", out)[0] == 2
    assert out.read_text("utf-8") == notes


def test_a_failed_write_leaves_the_old_file(run, risk, tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    run("reproduce", "dictionaries", "--format", "json", "-o", tmp_path / "out.txt")
    old = (tmp_path / "out.txt").read_text()
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    status, _, err = run("reproduce", "dictionaries", "-o", tmp_path / "out.txt")
    assert status == 2 and "No space" in err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.txt", old)]


@posix_only
def test_a_link_and_its_file_keep_their_nature(run, risk, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    assert run("reproduce", "dictionaries", "-o", link)[0] == 0
    assert link.is_symlink() and "0.375" in target.read_text() and target.stat().st_mode & 0o777 == 0o600


@posix_only
def test_a_closed_pipe_is_no_error():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "exactlearn", "reproduce", "errors"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, timeout=120)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_version(run):
    assert run("--version") == (0, f"exactlearn {el.__version__}\n", "")


@pytest.mark.parametrize("arguments", [["--help"], ["reproduce", "--help"]])
def test_help_does_not_import_sympy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "exactlearn", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    assert "reproduce" in done.stdout and "typer" in done.stderr and "sympy" not in done.stderr
