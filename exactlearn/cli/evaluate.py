"""`exactlearn eval`."""

import re
from dataclasses import replace
from enum import StrEnum, auto
from typing import Annotated

import typer

from .output import Budget, stream

# A formula may begin with a minus sign, so the parser must let unknown options through.
SETTINGS = {"ignore_unknown_options": True}


class Format(StrEnum):
    text = auto()
    latex = auto()
    json = auto()


def evaluate(
    formula: Annotated[
        str, typer.Argument(metavar="FORMULA", help="In LaTeX or plain typing, such as 'E[(Y-c)^2]'.")
    ],
    declarations: Annotated[
        list[str] | None,
        typer.Option("--let", metavar="DECLARATION", help=r"Such as 'Y \sim N(2,1)' or 'n = 2'. May repeat."),
    ] = None,
    steps: Annotated[bool, typer.Option("--steps", help="Show the derivation.")] = False,
    form: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="LaTeX is a whole document.")
    ] = Format.text,
    factor: Budget = 1,
) -> None:
    """Give the exact value of a formula."""
    if re.match("--[a-z]{2}", formula):
        raise typer.BadParameter(f"there is no option {formula!r}. If it is a formula, put it in brackets.")

    from exactlearn.limits.budget import budget

    with budget(factor):
        _answer(formula, declarations or [], steps, form)


def _answer(formula: str, declarations: list[str], steps: bool, form: Format) -> None:
    from exactlearn.checker.questions import read_question
    from exactlearn.engine import derive
    from exactlearn.errors import NoClosedForm

    from .answers import WRITERS, in_digits

    question = read_question(formula, declarations)
    notes = [f"Note: {note}." for note in question.notes]
    try:
        derivation = derive(question.query, question.assuming)
    except NoClosedForm as refusal:
        stream(in_digits(question.query, form, notes, refusal))
        return
    derivation = replace(derivation, decimals=max(derivation.decimals, question.decimals))
    stream(WRITERS[form](derivation, notes, steps))
