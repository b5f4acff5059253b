import json
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from exactlearn.checker.check import Report
from exactlearn.checker.documents.macros import Macro
from exactlearn.checker.findings import STATUSES, Claim
from exactlearn.checker.items import Place
from exactlearn.checker.redaction import Redactor
from exactlearn.checker.reporting.survey import Survey, hint, totals
from exactlearn.checker.reporting.to_html import as_html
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


MIXED = (
    claim(status="ok", line=1, detail="", evidence="tested"),
    claim(status="unchecked", line=2, needs="X and Y are uncorrelated"),
    claim(status="unchecked", line=3),
    claim(status="unchecked", line=4, kind="definition"),
    claim(status="unchecked", line=5, kind="condition"),
    Claim(Place("a.md", 6, 1, r"\loop"), r"\loop", "", "", "unchecked", "the macro never ends"),
)


def listed(claims, *shown):
    lines = as_text(survey(Report(claims, "a.md")), shown)
    return [(int(line.split(":")[1]), line.split(": ")[1]) for line in lines if line.startswith("a.md")]


def test_only_claims_count_as_unchecked_in_the_summary_line():
    assert totals(survey(Report(MIXED, "a.md"))) == (
        "5 steps in 1 file: 1 ok, 0 rounded, 0 wrong, 2 unchecked, and 2 definitions or conditions. "
        "33% of the claims were judged. 1 passage or file was skipped."
    )
    assert not hint(survey(Report(MIXED[3:], "a.md")), ())


@pytest.mark.parametrize(("ok", "unchecked", "share"), [(300, 1, 99), (1, 300, 1), (0, 1, 0), (236, 80, 75)])
def test_the_share_judged_is_never_rounded_to_all_or_none(ok, unchecked, share):
    claims = (claim(status="ok"),) * ok + (claim(status="unchecked"),) * unchecked
    assert totals(survey(Report(claims, "a.md"))).endswith(f". {share}% of the claims were judged.")


def test_definitions_are_listed_only_with_everything():
    assert listed(MIXED) == [(2, "unchecked"), (6, "skipped")]
    assert listed(MIXED, "unchecked") == [(2, "unchecked"), (3, "unchecked"), (6, "skipped")]
    assert listed(MIXED, "all")[3:] == [(4, "definition"), (5, "condition"), (6, "skipped")]


def test_every_report_gives_the_missing_hypothesis_and_what_was_skipped():
    found = survey(Report(MIXED, "a.md"))
    notices = "\n".join(as_github(found, {"wrong"}, {"wrong"}))
    for report in ("\n".join(as_text(found, {"wrong"})), notices, as_html(found, {"wrong"})):
        assert "holds if X and Y are uncorrelated" in report and "the macro never ends" in report
    assert "::error" not in notices


def test_a_tested_step_says_so():
    assert "      evidence: tested in random instances, not proved" in as_text(alone(MIXED[0]), {"ok"})


def test_json_gives_kinds_and_keeps_its_summary():
    report = json.loads("".join(as_json(survey(Report(MIXED, "a.md")))))
    claims = report["files"][0]["claims"]
    assert [one["kind"] for one in claims[2:5]] == ["claim", "definition", "condition"]
    assert (claims[0]["evidence"], claims[1]["needs"]) == ("tested", "X and Y are uncorrelated")
    assert not {"evidence", "needs"} & set(claims[2])
    assert (report["summary"]["unchecked"], report["coverage"]["unchecked"]) == (5, 2)


def test_a_later_reading_of_a_law_is_told_once_for_each_declaration():
    def held(line, reading, *declarations):
        return claim(status="ok", line=line, reading=reading, declarations=declarations)

    first, second, mean = r"X \sim Exp(2)", r"Y \sim Exp(3)", "Exp with its mean"
    claims = (
        held(1, "log to base 2", first),
        held(2, mean, first),
        held(3, f"log to base 2, and {mean}", first, "n = 2"),
        held(4, mean, second),
    )
    assert listed(claims) == [(2, "ok"), (4, "ok")]


def test_a_lent_word_is_kept_out_of_the_missing_hypothesis():
    needing = claim(status="unchecked", needs="secret is symmetric")
    assert Redactor([Macro("secret")]).claim(needing).needs == "[...] is symmetric"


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
