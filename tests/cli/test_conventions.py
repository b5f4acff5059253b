"""What any command is expected to offer: completion, a pre-commit hook, a step for CI, and NO_COLOR."""

import io
import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

from exactlearn.checker.documents import format_of
from exactlearn.cli import paths
from exactlearn.limits import guard

ROOT = Path(__file__).parents[2]
(HOOK,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text("utf-8"))
COLOUR = re.compile(r"\x1b\[(\d+;)*[349]\d(;\d+)*m")


@pytest.fixture
def documented():
    """The manual's pre-commit configuration and its workflow."""
    page = (ROOT / "docs/install.md").read_text("utf-8")
    return [yaml.safe_load(block) for block in re.findall(r"^```yaml\n(.*?)^```", page, re.S | re.M)]


@pytest.fixture
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes").mkdir()
    Path("notes/right.md").write_text("$1/2 + 1/4 = 3/4$\n")
    Path("notes/wrong.md").write_text("$1/2 + 1/4 = 2/6$\n")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("re", ["reproduce"]), ("check --st", ["--strict"]), ("check --format g", ["github"])],
)
def test_the_shell_is_told_how_to_complete_a_word(run, monkeypatch, typed, offered):
    monkeypatch.setenv("_EXACTLEARN_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", f"exactlearn {typed}")
    monkeypatch.setenv("COMP_CWORD", str(len(typed.split())))
    status, out, _ = run()
    assert (status, out.split()) == (0, offered)


def test_help_offers_completion(run):
    assert "--install-completion" in run("--help")[1]


def test_the_hook_passes_a_right_file_and_stops_a_wrong_one(run, notes, documented):
    (configured,) = documented[0]["repos"][0]["hooks"]
    program, *arguments = shlex.split(HOOK["entry"]) + configured["args"]
    assert (program, configured["id"]) == ("exactlearn", HOOK["id"])
    assert run(*arguments, "notes/right.md")[0] == 0
    assert run(*arguments, "notes/right.md", "notes/wrong.md")[0] == 1


def test_the_hook_is_given_only_files_that_can_be_checked():
    documents = ["a.tex", "b/c.md", "d.Rmd", "e.qmd", "f.ipynb", "G.TEX"]
    others = ["a.pdf", "a.tex.bak", "run.cmd", "requirements.txt"]
    assert [name for name in documents + others if re.search(HOOK["files"], name)] == documents
    assert all(map(format_of, documents))


def test_the_documented_workflow_annotates_a_wrong_step(run, notes, documented):
    _, *arguments = shlex.split(documented[1]["jobs"]["check"]["steps"][-1]["run"])
    status, out, _ = run(*arguments)
    assert status == 1 and out.startswith(f"::error file={Path('notes/wrong.md')},line=1,")


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_progress_bars_have_no_colour_when_it_is_declined(notes, monkeypatch, no_colour):
    screen = io.StringIO()
    screen.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(guard, "_QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("NO_COLOR", no_colour)
    paths.survey_paths(["notes"])
    with guard.progress(4, "adding up") as advance:
        advance(2)
    shown = screen.getvalue()
    assert "wrong.md" in shown and "adding up" in shown
    assert bool(COLOUR.search(shown)) == (not no_colour)
