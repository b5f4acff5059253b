"""The report as a document, with each result's derivation; or as a list, for a terminal or a program."""

import json
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pylatexenc.latex2text import LatexNodes2Text

from exactlearn import render

from .back_references import Reader
from .report import Entry, Reproduction, Section

_TITLE = "Worked examples"
_PREFACE = (
    "Each value is computed exactly from a model, and each step of its derivation is checked again by "
    "other means. A figure marked printed stands in the text that the example comes from. One marked ours "
    "was added here, and worked out without the library."
)
_COLUMNS = 100
_ALIGNED = 62  # a longer claim does not push the others' values to the right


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


def as_latex(report: Reproduction) -> str:
    return render.latex_document(_TITLE, _body(report, _LATEX))


def as_markdown(report: Reproduction) -> str:
    return f"# {_TITLE}\n\n{_body(report, _MARKDOWN)}\n---\n\n{report.summary}\n"


def as_html(report: Reproduction) -> str:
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


def _body(report: Reproduction, markup: _Markup) -> str:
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


def _plain(prose: str) -> str:
    return LatexNodes2Text().latex_to_text(prose)


def _computed(entry: Entry) -> str | None:
    return entry.verdict or (None if entry.outcome.value is None else str(entry.outcome.value))


def as_json(report: Reproduction) -> str:
    results = [
        {
            "example": chapter.name,
            "claim": f"{section.title}. {_plain(entry.result.claim)}",
            "printed": entry.result.printed,
            "computed": _computed(entry),
            "ok": entry.outcome.ok,
            "ours": entry.result.ours,
            "fault": entry.outcome.fault,
        }
        for chapter, section, entry in report.walk()
    ]
    return json.dumps({"results": results}, indent=2) + "\n"


def as_text(report: Reproduction) -> str:
    lines = []
    for chapter in report.chapters:
        heading = f"{chapter.title} ({chapter.name})"
        lines += [heading, "=" * len(heading), ""]
        for section in chapter.sections:
            lines += [textwrap.fill(_plain(f"{section.title}. {section.statement}"), _COLUMNS), ""]
            widths = [len(_plain(entry.result.claim)) for entry in section.entries]
            width = max((width for width in widths if width <= _ALIGNED), default=0)
            lines += [line for entry in section.entries for line in _lines(entry, width)]
            lines.append("")
    return "\n".join([*lines, report.summary, ""])


def _lines(entry: Entry, width: int) -> Iterator[str]:
    result, outcome = entry.result, entry.outcome
    start = f"  {'ok' if outcome.ok else 'FAIL':4}  {_plain(result.claim):{width}}  "
    computed = entry.verdict or ("no value" if outcome.value is None else render.text_value(outcome.value))
    printed = f"({entry.source}: {result.printed})"
    indent = " " * 8
    if len(line := f"{start}{computed:7}  {printed}") <= _COLUMNS:
        yield line
    else:
        yield from (start.rstrip(), f"{indent}  {computed}", f"{indent}  {printed}")
    if not outcome.ok:
        yield f"{indent}Failed: {outcome.fault}"
        if outcome.derivation:
            yield textwrap.indent(render.text(outcome.derivation), indent)
