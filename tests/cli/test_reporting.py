import json
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactlearn.checker.check import Report
from exactlearn.checker.findings import STATUSES, Claim
from exactlearn.checker.items import Place
from exactlearn.checker.reporting.survey import Survey
from exactlearn.checker.reporting.to_lines import as_github, as_json, as_text


def claim(source="$1+1 = 3$", status="wrong", path="a.md", line=2, cell=None, **words):
    place = Place(path, line, source.index("=") + 1, source, cell)
    return Claim(place, "1+1", "=", "3", status, **{"detail": "the left side is 2", **words})


def survey(*reports):
    whole = Survey()
    for report in reports:
        whole.add(report)
    return whole


def alone(one):
    return survey(Report((one,), one.place.path))


def test_a_report_reads_like_a_compiler():
    wrong = claim(slip="off by one", reading="log is to base 2", declarations=("n = 2", "m = 3"))
    report = Report((wrong, claim(status="ok", line=3)), "a.md")
    assert str(report).splitlines() == [
        "a.md:2:6: wrong: the left side is 2",
        "    2 | $1+1 = 3$",
        "      |      ^",
        "      likely slip: off by one",
        "      reading: log is to base 2",
        "      declared: n = 2; m = 3",
        "",
        "2 steps in 1 file: 1 ok, 0 rounded, 1 wrong, 0 unchecked.",
    ]


def test_a_side_on_another_line_is_quoted():
    assert "      step: 1+1 = 3" in as_text(alone(claim("  &= 3")), STATUSES)


def columns(text):
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(unicodedata.combining(character) > 0 for character in text)


padding = st.tuples(st.text("a \t漢😀\u0301\x1b\xa0\u202e#[", max_size=12), st.sampled_from([1, 5, 500]))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(padding, padding)
def test_the_caret_stands_under_the_sign_in_a_line_that_fits(before, after):
    _, source, caret, *_ = as_text(alone(claim(before[0] * before[1] + "=" + after[0] * after[1])), STATUSES)
    assert columns(source[: source.index("=")]) == caret.index("^")
    assert columns(source.replace("## [", "##[")) <= 102


pieces = [
    "::error::x",
    "##[error]",
    "##vso[",
    "#",
    "[",
    ":",
    " ",
    "\n",
    "\r",
    "\x1b[2J",
    "\x9b",
    "\u2028",
    "\udcff",
]
hostile = st.lists(st.sampled_from(pieces), min_size=1, max_size=5).map("".join)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(hostile)
def test_users_text_stays_text(text):
    place = Place(text, 1, 1, text)
    found = alone(Claim(place, text, text, text, "wrong", text, text, text, (text,)))
    annotation, summary = as_github(found, STATUSES, {"wrong"})
    assert re.fullmatch(r"::error file=[^:,]+,line=1,col=1,title=Step is wrong::.+", annotation)
    for line in [*as_text(found, STATUSES), *as_json(found), annotation.removeprefix("::"), summary]:
        assert line.isprintable() and not re.search(r"^\s*::|##(vso)?\[", line)
    (file,) = json.loads("\n".join(as_json(found)))["files"]
    assert file["path"] == file["claims"][0]["left"] == text


def test_annotations_are_escaped_as_github_asks():
    found = alone(claim(path="a,b:c%.md", detail="it is 50%, not %0A", slip="sign"))
    assert next(as_github(found, STATUSES, {"wrong"})) == (
        "::error file=a%2Cb%3Ac%25.md,line=2,col=6,title=Step is wrong::"
        "it is 50%25, not %250A%0Astep: 1+1 = 3%0Alikely slip: sign"
    )


def test_a_line_within_a_cell_is_not_given_as_a_line_of_the_file():
    found = alone(claim(path="a.ipynb", cell=3))
    assert next(as_text(found, STATUSES)).startswith("a.ipynb:cell 3:2:6: wrong")
    assert next(as_github(found, STATUSES, ())).startswith(
        "::notice file=a.ipynb,title=Step is wrong (cell 3%2C line 2)::"
    )


@pytest.mark.parametrize("order", [1, -1])
def test_an_included_step_keeps_the_verdict_from_its_context_that_says_most(order):
    def part(*statuses):
        return tuple(claim(status=status, path="part.tex", line=n) for n, status in enumerate(statuses, 1))

    reports = [
        Report(part("wrong", "wrong", "wrong"), "./part.tex"),
        Report(part("ok", "unchecked", "ok"), "one.tex"),
        Report(part("unchecked", "ok", "wrong"), "two.tex"),
    ]
    files = survey(*reports[::order]).files
    assert sorted([one.status for one in file.claims] for file in files) == [[], [], ["ok", "ok", "wrong"]]
