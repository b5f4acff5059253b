"""The report as a document to read: each problem, then each result with its derivation."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from exactlearn import render

from .recalling import Reader
from .report import Entry, Report, Section

_TITLE = "Worked examples"
_PREFACE = (
    "Each value is computed exactly from a model, and each step of its derivation is checked again by "
    "other means. A figure marked printed stands in the text that the example comes from. One marked ours "
    "was added here, and worked out without the library."
)


@dataclass(frozen=True)
class _Markup:
    chapter: str
    section: str
    result: str  # takes the number, the claim and the verdict
    strong: str
    figure: Callable[[str], str]
    escape: Callable[[str], str]
    derivation: Callable[..., str]


def _latex_figure(printed: str) -> str:
    """The figure with its fractions and decimals as they were printed."""
    spellings = {
        "{": r"\{",
        "}": r"\}",
        "*": "",
        ":": r"\mapsto ",
        ",": r",\allowbreak\ ",
        "lambda": r"\lambda ",
    }
    return "$" + re.sub("|".join(map(re.escape, spellings)), lambda found: spellings[found[0]], printed) + "$"


_LATEX = _Markup(
    chapter=r"\section{%s}",
    section=r"\subsection{%s}",
    # A heading of the lowest rank keeps the claim on the same page as its working.
    result=r"\subsubsection*{\raggedright Result %d. \textmd{%s (%s).}}",
    strong=r"\textbf{%s}",
    figure=_latex_figure,
    escape=render.escape_latex,
    derivation=render.latex,
)
_MARKDOWN = _Markup(
    chapter="## %s",
    section="### %s",
    result="**Result %d.** %s (%s).",
    strong="**%s**",
    figure="`{}`".format,
    escape=lambda words: re.sub(r"[\\`*_$<\[\]]", r"\\\g<0>", words),
    derivation=render.markdown,
)


def as_latex(report: Report) -> str:
    return render.latex_document(_TITLE, _body(report, _LATEX))


def as_markdown(report: Report) -> str:
    return f"# {_TITLE}\n\n{_body(report, _MARKDOWN)}\n---\n\n{report.summary}\n"


def as_html(report: Report) -> str:
    from exactlearn.render import to_html

    def worked(section: Section) -> Iterator[tuple[Entry, str, str]]:
        for entry, working in _workings(section, to_html.derivation):
            printed = entry.result.printed
            yield (
                entry,
                printed
                if entry.verdict
                else to_html.prose(_latex_figure(printed).replace(r"\allowbreak\ ", "$ $")),
                working,
            )

    return to_html.fill("reproduce.html", title=_TITLE, preface=_PREFACE, report=report, worked=worked) + "\n"


def _body(report: Report, markup: _Markup) -> str:
    paragraphs = [f"{_PREFACE} {markup.strong % report.summary}"]
    for chapter in report.chapters:
        paragraphs.append(markup.chapter % chapter.title)
        for section in chapter.sections:
            paragraphs += _section(section, markup)
    return "\n\n".join(paragraph.strip() for paragraph in paragraphs) + "\n"


def _section(section: Section, markup: _Markup) -> Iterator[str]:
    yield markup.section % section.title
    yield section.statement
    for entry, working in _workings(section, markup.derivation):
        result, outcome = entry.result, entry.outcome
        printed = result.printed if entry.verdict else markup.figure(result.printed)
        yield markup.result % (entry.number, result.claim, f"{entry.source}: {printed}")
        if not outcome.ok:
            yield f"{markup.strong % 'Failed:'} {markup.escape(outcome.fault)}"
        if working:
            yield working


def _workings(section: Section, write: Callable[..., str]) -> Iterator[tuple[Entry, str]]:
    """Each entry with its derivation, if it has one, less what the reader has seen already."""
    reader = Reader()
    for entry in section.entries:
        if derivation := entry.outcome.derivation:
            yield (
                entry,
                write(reader.shortened(derivation, entry.number), model=reader.needs_model(derivation)),
            )
        else:
            yield entry, ""
