"""`exactlearn reproduce`."""

from enum import StrEnum, auto
from typing import Annotated

import typer

from exactlearn.worked_examples import NAMES

from .output import WRONG, Output, check_replaceable, deliver, remark


class Format(StrEnum):
    text = auto()
    json = auto()
    latex = auto()
    markdown = auto()
    html = auto()


def _chosen(names: list[str]) -> list[str]:
    for name in names:
        if name.lower() not in NAMES:
            raise typer.BadParameter(f"no example is named {name!r}. Choose from {', '.join(NAMES)}.")
    return list(dict.fromkeys(name.lower() for name in names or NAMES))


def reproduce(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME",
            help=f"Any of {', '.join(NAMES)}. Default: all.",
            autocompletion=lambda: list(NAMES),
        ),
    ] = None,
    form: Annotated[
        Format,
        typer.Option("--format", case_sensitive=False, help="LaTeX, Markdown and HTML hold the derivations."),
    ] = Format.text,
    output: Output = None,
) -> None:
    """Check the worked examples against their printed figures."""
    chosen = _chosen(names or [])
    check_replaceable(output)

    from .reproduction import WRITERS, check_examples

    report = check_examples(chosen)
    deliver(WRITERS[form](report), output)
    if output:
        remark(f"{report.summary} Wrote {output}.")
    if report.failures:
        raise typer.Exit(WRONG)
