"""`exactlearn check`."""

import os
from collections.abc import Collection, Iterator
from enum import StrEnum, auto
from typing import TYPE_CHECKING, Annotated

import typer

from .output import (
    UNUSABLE,
    WRONG,
    Budget,
    Output,
    check_replaceable,
    complain,
    deliver,
    remark,
    stream,
    wants_colour,
)

if TYPE_CHECKING:
    from exactlearn.checker.reporting.survey import Survey


class Format(StrEnum):
    text = auto()
    json = auto()
    github = auto()
    html = auto()


class Listed(StrEnum):
    ok = auto()
    rounded = auto()
    wrong = auto()
    unchecked = auto()
    all = auto()


def check(
    paths: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH...",
            help="Files (.tex, .md, .Rmd, .qmd, .ipynb, .txt), folders of them, or - for standard input.",
        ),
    ],
    form: Annotated[
        Format,
        typer.Option("--format", case_sensitive=False, help="JSON holds every step. HTML is one page."),
    ] = Format.text,
    output: Output = None,
    strict: Annotated[bool, typer.Option("--strict", help="Let a rounded step fail the run too.")] = False,
    show: Annotated[
        list[Listed] | None,
        typer.Option(
            "--show",
            case_sensitive=False,
            help="List these steps too, with their reasons; all adds definitions.",
        ),
    ] = None,
    factor: Budget = 1,
) -> None:
    """Find the wrong steps in notes, solutions and notebooks."""
    check_replaceable(output)

    from exactlearn.checker.reporting.survey import totals
    from exactlearn.limits.budget import budget

    from .paths import survey_paths

    with budget(factor):
        survey = survey_paths(paths, output)
    if output and os.path.realpath(output) in (os.path.realpath(file.path) for file in survey.files):
        raise typer.BadParameter(f"the report would replace {str(output)!r}, which is being checked.")
    counts = survey.summary
    failing = {"wrong", "rounded"} if strict else {"wrong"}
    shown = failing.union(Listed if Listed.all in (show or ()) else show or ())
    for file in survey.unusable:
        complain(f"{file.path}: {file.error}")
    lines = _lines(survey, form, shown, failing, colour=not output and wants_colour())
    if output:
        deliver("".join(f"{line}\n" for line in lines), output)
        remark(f"{totals(survey)} Wrote {output}.")
    else:
        stream(lines)
    if survey.unusable:
        raise typer.Exit(UNUSABLE)
    if any(counts[status] for status in failing):
        raise typer.Exit(WRONG)


def _lines(
    survey: "Survey", form: Format, shown: Collection[str], failing: Collection[str], colour: bool
) -> Iterator[str]:
    from exactlearn.checker.reporting.survey import hint
    from exactlearn.checker.reporting.to_lines import as_github, as_json, as_text

    if form is Format.json:
        yield from as_json(survey)
    elif form is Format.github:
        yield from as_github(survey, shown, failing)
    elif form is Format.html:
        from exactlearn.checker.reporting.to_html import as_html

        yield as_html(survey, shown)
    else:
        yield from as_text(survey, shown, colour)
        if advice := hint(survey, shown):
            yield advice
