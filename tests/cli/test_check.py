import io
import json
import os
import re
import select
import subprocess
import sys
from pathlib import Path

import pytest

from exactlearn.checker import check

RIGHT, WRONG, ROUNDED = "$2+2 = 4$\n", "So $0.1875+0.1875 = 0.385$.\n", "$1/3 = 0.333$\n"
UNCHECKED = "$9^{9^{9^9}} = 7$\n"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and terminals")


def statuses(printed):
    files = json.loads(printed)["files"]
    return [(Path(file["path"]).as_posix(), [claim["status"] for claim in file["claims"]]) for file in files]


def test_json_has_the_documented_shape(run, write):
    status, printed, _ = run("check", write("notes.md", "\n" + WRONG), "--format", "json")
    step = {"line": 2, "column": 19, "left": "0.1875+0.1875", "relation": "=", "right": "0.385"}
    assert status == 1
    summary = {"ok": 0, "rounded": 0, "wrong": 1, "unchecked": 0}
    assert json.loads(printed) == {
        "files": [
            {
                "path": "notes.md",
                "claims": [{**step, "status": "wrong", "kind": "claim", "detail": "the left side is 0.375"}],
            }
        ],
        "summary": summary,
        "coverage": {**summary, "definition": 0, "condition": 0, "skipped": 0},
    }


@pytest.mark.parametrize(
    ("text", "options", "status", "listed"),
    [
        (RIGHT + ROUNDED + UNCHECKED, [], 0, []),
        (RIGHT + WRONG, [], 1, ["wrong"]),
        (ROUNDED + UNCHECKED, ["--strict"], 1, ["rounded"]),
        (RIGHT + UNCHECKED, ["--show", "unchecked"], 0, ["unchecked"]),
        (RIGHT + ROUNDED + UNCHECKED, ["--show", "all"], 0, ["ok", "rounded", "unchecked"]),
        ("", [], 0, []),
    ],
)
def test_what_is_listed_and_what_fails(run, write, text, options, status, listed):
    code, printed, errors = run("check", write("a.md", text), *options)
    assert (code, errors) == (status, "")
    assert [line.split(": ")[1] for line in printed.splitlines() if line.startswith("a.md")] == listed
    assert f"{text.count(UNCHECKED)} unchecked." in printed


def test_a_folder_is_walked_in_order_without_what_tools_leave_there(run, write):
    for name in (".git/a.md", "node_modules/a.md", "b/.ipynb_checkpoints/a.md", "._a.md", "a.py"):
        write(f"notes/{name}", WRONG)
    for name in ("venv/pyvenv.cfg", "venv/lib/a.md", "conda/conda-meta/history", "conda/a.md"):
        write(f"notes/{name}", WRONG)
    for name in ("c.MD", "b/z.tex", "a.txt"):
        write(f"notes/{name}", RIGHT)
    status, printed, _ = run("check", "notes", "./notes/a.txt", "--format", "json")
    assert status == 0
    assert statuses(printed) == [(f"notes/{name}", ["ok"]) for name in ("a.txt", "b/z.tex", "c.MD")]


@pytest.mark.parametrize("part", ["a", "z"])
def test_an_included_file_is_reported_once_with_the_macros_of_its_document(run, write, part):
    write("main.tex", r"\newcommand{\two}{2} $1+1=2$ \input{" + part + "}")
    write(f"{part}.tex", r"$\two + 1 = 4$")
    _, printed, _ = run("check", ".", "--format", "json")
    assert sorted(statuses(printed)) == sorted([("main.tex", ["ok"]), (f"{part}.tex", ["wrong"])])


def test_unusable_paths_are_named_and_the_rest_is_checked(run, write):
    write("empty/a.py", "")
    causes = {"missing.md": "no such file", write("a.pdf", ""): ".tex", "empty": "holds no"}
    causes[write("broken.ipynb", "{")] = "notebook"
    status, printed, errors = run("check", *causes, write("a.md", WRONG), "--format", "json")
    files = {file["path"]: file for file in json.loads(printed)["files"]}
    assert status == 2 and files["a.md"]["claims"][0]["status"] == "wrong"
    for path, cause in causes.items():
        assert cause in files[path]["error"].lower() and errors.count(path) == 1


def test_a_fault_in_one_file_is_reported_for_that_file(run, write, monkeypatch):
    real = check.check_file
    monkeypatch.setattr(check, "check_file", lambda path, _: 1 / 0 if path == "a.md" else real(path))
    status, printed, errors = run("check", write("a.md", RIGHT), write("b.md", RIGHT), "--format", "github")
    assert status == 2 and errors.startswith("Error: a.md: a fault in exactlearn (ZeroDivisionError")
    assert printed.startswith("::error file=a.md,") and "1 ok" in printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_standard_input(run, monkeypatch, encoding):
    content = "é $2+2 = 5$\r\n".encode(encoding)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    status, printed, _ = run("check", "-")
    assert status == 1 and printed.startswith("<stdin>:1:8: wrong")


def test_standard_input_in_another_encoding_is_refused(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(RIGHT.encode("utf-32-le"))))
    status, _, errors = run("check", "-")
    assert status == 2 and "save it as UTF-8" in errors


def test_a_notebook_names_its_cell(run, write):
    cells = [{"cell_type": "markdown", "source": source} for source in (["Hello"], ["Then\n", WRONG])]
    _, printed, _ = run("check", write("a.ipynb", json.dumps({"cells": cells})), "--format", "json")
    (claim,) = json.loads(printed)["files"][0]["claims"]
    assert (claim["cell"], claim["line"]) == (2, 2)


@posix_only
def test_a_pipe_in_a_folder_is_not_waited_for(run, write):
    write("a.md", RIGHT)
    os.mkfifo("b.md")
    assert statuses(run("check", ".", "--format", "json")[1]) == [("a.md", ["ok"])]


@posix_only
@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_progress_and_colour_unless_it_is_declined(write, no_colour):
    write("[red]a.md", WRONG)
    write("b.md", RIGHT)
    screen, terminal = os.openpty()
    command = [sys.executable, "-c", "from exactlearn.cli import main; main()", "check", "."]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": no_colour}
    subprocess.run(command, stdout=terminal, stderr=terminal, env=environment, timeout=60)
    shown = ""
    while "unchecked." not in shown and select.select([screen], [], [], 5)[0]:
        shown += os.read(screen, 65536).decode(errors="replace")
    os.close(screen)
    os.close(terminal)
    assert "1/2" in shown and shown.count("[red]a.md") == 2
    assert bool(re.search(r"\x1b\[[\d;]*3\dm", shown)) == (not no_colour)
