"""A table of results as terminal text, Markdown or LaTeX."""

from collections.abc import Sequence
from types import ModuleType

from sympy import Basic, Expr, Float

from exactlearn.errors import ExactLearnError, InvalidModel
from exactlearn.model.escaping import escape_latex, visible, without_commands
from exactlearn.model.table import Cell, Table

from . import to_latex, to_markdown, to_text
from .blocks import Maths, Sentence
from .formula_printer import FormulaPrinter
from .rounding import is_constant, significant

_MOST_DIGITS = 50
_LONGEST_EXACT = 30  # characters of plain text, beside a decimal
_WIDEST_COLUMN = 80  # a longer cell runs over
_WRITERS: dict[str, ModuleType] = {"text": to_text, "markdown": to_markdown, "latex": to_latex}


def with_decimal(value: Basic, printer: FormulaPrinter, digits: int, keep: bool = False) -> str:
    """A constant has its decimal beside it, or in its place if it is long, unless we are to `keep` it."""
    if not is_constant(value) or isinstance(value, Float) or value.is_infinite:
        return printer(value)
    is_dropped = not (printer.full or keep) and _is_unwieldy(value)
    if value.is_Integer and not is_dropped:
        return printer(value)
    try:
        figures = significant(value, digits)
    except ExactLearnError:  # the exact form stands alone where digits cannot be certified
        return printer(value)
    decimal = figures.text(printer.pen.either("e%s", r" \times 10^{%s}"), -6, trim=figures.is_exact)
    sign = printer.relation("=" if figures.is_exact else "≈")
    return ("" if is_dropped else printer.result(value) + " ") + f"{sign} {decimal}"


def _is_unwieldy(value: Expr) -> bool:
    plain = FormulaPrinter(False)(value)
    return len(plain) > _LONGEST_EXACT or "..." in plain


def _cell(cell: Cell, form: str, printer: FormulaPrinter, digits: int) -> str:
    if not isinstance(cell, Basic):
        words = cell or ""
        return escape_latex(words) if form == "latex" else _prose(words, form)
    formula = with_decimal(cell, printer, digits)
    return f"${formula}$" if form == "latex" else _prose(Maths(formula), form)


def _prose(words: str, form: str) -> str:
    return visible(words) if form == "text" else to_markdown.write([Sentence((words,))]).strip()


def _grid(rows: Sequence[Sequence[str]], form: str) -> str:
    count = len(rows[0])
    if form == "markdown":
        lines = ["| " + " | ".join(row) + " |" for row in rows]
        return "\n".join([lines[0], "|" + ":--|" * count, *lines[1:]])
    if form == "latex":
        lines = [" & ".join(f"{{{cell}}}" for cell in row) + r" \\" for row in rows]
        opening = rf"\begin{{center}}\renewcommand{{\arraystretch}}{{1.5}}\begin{{tabular}}{{{'l' * count}}}"
        return "\n".join([opening, lines[0] + r" \hline", *lines[1:], r"\end{tabular}\end{center}"])
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    ruled = [rows[0], ["-" * width for width in widths], *rows[1:]]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in ruled)


def write(table: Table, form: str, digits: int, full: bool) -> str:
    if not (isinstance(digits, int) and 1 <= digits <= _MOST_DIGITS):
        raise InvalidModel(f"a table shows from 1 to {_MOST_DIGITS} digits, not {digits!r}")
    escape = to_markdown.escape if form == "markdown" else escape_latex
    printer = FormulaPrinter(form != "text", full=full, escape=escape)
    rows = [[_cell(cell, form, printer, digits) for cell in row] for row in (table.headings, *table.rows)]
    notes = [_WRITERS[form].write([Sentence((note,)) for note in table.notes])] if table.notes else []
    return "\n\n".join([without_commands(_grid(rows, form)), *notes])
