"""Which files `check` reads, quotes and replaces."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import exactlearn as el

FORMS = ["text", "json", "github", "html"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")


@pytest.fixture
def check(run, write):
    """Writes the files, and gives the status, the verdicts and the errors."""

    def check(files, *paths):
        for name, text in files.items():
            write(name, text)
        status, out, errors = run("check", *(paths or ["main.tex"]), "--format", "json")
        claims = [claim for file in json.loads(out)["files"] for claim in file["claims"]]
        return status, [(claim["left"], claim["status"]) for claim in claims], errors

    return check


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("target", ["a.md", "part.tex", "marks.csv", pytest.param("link", marks=posix_only)])
def test_a_report_replaces_no_document(run, write, form, target):
    write("main.tex", r"$1+1=2$ \input{part}")
    for name in ("a.md", "part.tex", "marks.csv"):
        write(name, "my notes")
    if target == "link":
        Path("link").symlink_to("a.md")
    status, _, errors = run("check", "--format", form, "-o", target, "main.tex")
    assert (status, Path(target).read_text()) == (2, "my notes") and "Name a new file" in errors


def test_an_empty_chapter_is_not_replaced(run, write):
    assert run("check", write("main.tex", r"\input{part}"), "-o", write("part.tex", ""))[0] == 2
    assert not Path("part.tex").read_text()


@pytest.mark.parametrize("form", FORMS)
def test_a_rerun_replaces_its_report_until_that_becomes_notes(run, write, form):
    write("a.md", "Let $n = 2$. Then\n$$n + 1\n= 4$$ and $1/3 = 0.33$ and $x = y$.")
    write("b.ipynb", "{")
    command = ["check", ".", "--format", form, "--show", "all", "-o", "report.txt"]
    first, again = ((*run(*command), Path("report.txt").read_text("utf-8")) for _ in range(2))
    assert first == again and "Wrote" in again[2]
    for notes in (f"# To do\n{first[3]}", f"{first[3]}Ask Ann.\n"):
        write("report.txt", notes)
        assert run(*command)[0] == 2 and Path("report.txt").read_text("utf-8") == notes


@pytest.mark.parametrize("form", ["text", "markdown", "latex", "html"])
def test_worked_examples_with_notes_added_are_not_replaced(run, form, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["reproduce", "reconstruction", "--format", form, "-o", "report"]
    assert run(*command)[0] == run(*command)[0] == 0
    Path("report").write_text(notes := Path("report").read_text("utf-8") + "My own solution.\n", "utf-8")
    assert run(*command)[0] == 2 and Path("report").read_text("utf-8") == notes


# Each file says which it is. The expected files are those that pdflatex reads.
TREE = ["b", "ch/b", "ch/c", "ch/sub/b", "ch/sub/d", "top"]
INCLUSIONS = [
    (r"\input{ch/a}", r"\input{b}", "b"),
    (r"\include{ch/a}", r"\input ch/b ", "ch/b"),
    (r"\def\dir{ch}\input{\dir/a.tex}", r"\newcommand{\get}[1]{\input{ch/#1}}\get{c}", "ch/c"),
    (r"\makeatletter\def\input@path{{ch/}}\makeatother\input{a}", r"\input{b}", "b"),
    (r"\input{ch/a}", r"\IfFileExists{no.tex}{\input{no}}{}\InputIfFileExists{top}{}{}", "top"),
    (r"\import{ch/}{a}", r"\input{b}", "ch/b"),
    (r"\import{ch}{a}", r"\input{top}", "top"),
    (r"\import{ch/}{a}", r"\subimport{sub/}{b}", "ch/sub/b"),
    (r"\subimport*{ch/}{a.tex}", r"\import{ch/sub/}{d}", "ch/sub/d"),
    (r"\subfile{ch/a}", r"\documentclass[../main]{subfiles}\begin{document}\input{b}\end{document}", "ch/b"),
]


def tree(main, chapter):
    files = {
        f"{name}.tex": rf"\typeout{{read {name}.}} ${number} = {number}$" for number, name in enumerate(TREE)
    }
    preamble = r"\IfFileExists{subfiles.sty}{\usepackage{subfiles}}{}"
    document = rf"\documentclass{{article}}{preamble}\begin{{document}}{main}\end{{document}}"
    return files | {"main.tex": document, "ch/a.tex": chapter}


@pytest.mark.parametrize(("main", "chapter", "expected"), INCLUSIONS)
def test_files_are_found_as_latex_finds_them(check, main, chapter, expected):
    assert check(tree(main, chapter)) == (0, [(str(TREE.index(expected)), "ok")], "")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize(("main", "chapter", "expected"), INCLUSIONS)
def test_latex_reads_those_files(write, main, chapter, expected):
    if re.search("import|subfile", main) and subprocess.run(["kpsewhich", "subfiles.sty"]).returncode:
        pytest.skip("the subfiles and import packages are not installed")
    for name, text in tree(main, chapter).items():
        write(name, text)
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "main.tex"]
    printed = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    assert re.findall(r"^read (\S+)\.$", printed, re.MULTILINE) == [expected]


@pytest.mark.parametrize("paths", [["."], ["ch/a.tex"], ["ch/a.tex", "main.tex"]])
def test_a_chapter_finds_files_from_the_main_folder(check, paths):
    files = {"main.tex": r"\input{ch/a}", "ch/a.tex": r"\input{ch/b}", "ch/b.tex": "$1+1=3$"}
    assert check(files, *paths) == (1, [("1+1", "wrong")], "")


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "was not found"),
        ({"ch/a.tex": r"\input{b}", "ch/b.tex": "$1=1$"}, "line 1 of ch/a.tex"),
        ({"ch/a.tex": "\0\1"}, "save it as UTF-8"),
        ({"ch/a.tex": r"\input{main}"}, "cycle"),
    ],
)
def test_a_chapter_that_cannot_be_read_does_not_pass(check, files, cause):
    status, claims, errors = check(files | {"main.tex": r"\input{ch/a} $2+2=4$"})
    assert status == 2 and ("2+2", "ok") in claims and cause in errors.replace(os.sep, "/")
    report = el.check(r"\input{ch/a}", path="main.tex")
    assert not report.ok and cause in repr(report).replace(os.sep, "/")


@pytest.mark.parametrize("name", ["a\0b", "\ud800", "a" * 5_000, "", "|ls", "-help", r"\unknown"])
def test_an_odd_name_is_a_missing_file(write, name):
    assert "was not found" in el.check(rf"\input{{{name}}}", "tex").errors[0][1]


def test_an_inclusion_can_be_ignored(check):
    assert check({"main.tex": "% exactlearn: ignore\n\\input{made}\n$1+1=3$"}) == (1, [("1+1", "wrong")], "")


@pytest.mark.skipif(not shutil.which("kpsewhich"), reason="TeX is not installed")
def test_a_file_of_tex_s_own_is_not_missing(check):
    assert check({"main.tex": r"\input{glyphtounicode} $1+1=2$"}) == (0, [("1+1", "ok")], "")


EXAM = r"""\newcommand{\two}{2} \def\word{SECRET} \def\name{\text{SECRET}} \def\unknown{\SECRET}
\def\pin{987654} \def\law{X \sim N(\pin, 1)} \def\sign{\overset{SECRET}{=}} \def\endless{\SECRETS}
\def\SECRETS#1{}
SECRET $1+1=3$ % exactlearn: let SECRET
"""
USES = r"""$\two + 1 = 4$, $\word = 1$, $1 + \name = 1$, $\name^2 = 2\name = \name + \name$, $\unknown = 1$,
$\pin + 0 = 1$, $\pin + 1 = 1$, $1 \sign 2$, $1 = \endless$. Let $\law$. Then $E[X] = 0$.
Let $a = \pin$. Then $a + a - a = 0$."""


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "command",
    [
        r"\input{../private/exam}",
        r"\import{../private/}{exam}",
        r"\input{../private/nested}",
        r"\input{../private/exam}\input{\word}",
        r"\input{.hidden}",
        pytest.param(r"\input{link}", marks=posix_only),
    ],
)
def test_an_outside_file_lends_its_macros_and_is_not_quoted(run, write, form, command):
    write("../private/nested.tex", r"\input{../private/exam} \input{SECRET}")
    write(".hidden", EXAM)
    exam = write("../private/exam.tex", EXAM)
    if "link" in command:
        Path("link.tex").symlink_to(exam)
    write("a.tex", f"{command}\n{USES}")
    _, out, errors = run("check", ".", "--format", form, "--show", "all")
    assert "the left side is 3" in out
    assert not re.search("secret|98765", re.sub("<.*?>", "", out) + errors, re.IGNORECASE)


def test_outside_steps_are_checked_only_when_named(check):
    files = {
        "main.tex": r"Let $X \sim N(0,1)$. \input{../b/new} $E[X] = 5$",
        "../b/new.tex": r"Let $X \sim N(5,1)$.",
    }
    assert [status for _, status in check(files)[1]] == ["unchecked", "unchecked"]
    assert check(files, "main.tex", "../b")[:2] == (0, [("E[X]", "ok")])


def test_a_chapter_in_a_named_folder_finds_files_from_there(check):
    assert check({"../b/ch/a.tex": r"\input{ch/b}", "../b/ch/b.tex": "$1+1=3$"}, "../b")[0] == 1


def test_a_named_file_brings_its_folder(check):
    assert check({"../b/main.tex": r"\input{ch/a}", "../b/ch/a.tex": "$1+1=3$"}, "../b/main.tex")[0] == 1


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Café $2+2=5$", "latin-1"),
        ("Größe: $3 × 4 = 13$", "latin-1"),
        ("$12 ÷ 4 = 2²$", "cp1252"),
        ("“$½ – ¼ = ½$”", "cp1252"),
        ("Пусть так, и $2+2=5$", "cp1251"),
        ("Пусть $2 − 2 = 5$", "utf-16"),
    ],
)
def test_other_encodings_read_as_utf8_does(run, write, text, encoding):
    write("main.tex", r"\input{one}")
    clean, other = (run("check", write("one.tex", text, each), "main.tex") for each in ("utf-8", encoding))
    assert clean == other and clean[0] == 1


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("$2π = 6.28$", "mac_roman"),
        ("2 × $3 = 6$", "cp850"),
        ("√$4 = 2$", "cp866"),
        ("2 × 3 = 6", "shift_jis"),
    ],
)
def test_a_misread_sign_makes_no_step_wrong(run, write, text, encoding):
    status, out, _ = run("check", write("a.md", text, encoding), "--show", "all")
    assert status == 0 and "save it as UTF-8" in out
