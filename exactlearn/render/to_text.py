"""Blocks as plain text for a terminal."""

import textwrap
from collections.abc import Iterable

from exactlearn.model.escaping import visible, without_commands

from .blocks import Alignment, Block, Sentence, Tabular, Writers
from .line_breaking import TERMINAL_COLUMNS, break_text

_WIDEST_LEFT = 36
_GAP = 4  # between a formula and its reason, and the indent of a continued line


def write(blocks: Iterable[Block]) -> str:
    writers: Writers = {Sentence: _sentence, Alignment: _chain, Tabular: _table}
    written = (writers[type(block)](block) for block in blocks)
    return without_commands("\n\n".join("\n".join(line.rstrip() for line in lines) for lines in written))


def _wrapped(text: str, columns: int, indent: int = 0) -> list[str]:
    return textwrap.wrap(visible(text), columns, subsequent_indent=" " * indent, break_on_hyphens=False)


def _sentence(sentence: Sentence) -> list[str]:
    return _wrapped("".join(sentence.words), TERMINAL_COLUMNS)


def _broken(formula: str, columns: int) -> list[str]:
    first, *rest = break_text(visible(formula), columns - _GAP)
    return [first, *(" " * _GAP + piece for piece in rest)]


def _chain(chain: Alignment) -> list[str]:
    left_columns = max(len(visible(line.left)) for line in chain.lines)
    beside = left_columns <= _WIDEST_LEFT
    margin = left_columns + 1 if beside else _GAP
    rows: list[tuple[str, str]] = []
    for line in chain.lines:
        if line.left and not beside:
            rows += [(part, "") for part in _broken(line.left, TERMINAL_COLUMNS)]
        first, *rest = _broken(f"{line.relation} {line.right}", TERMINAL_COLUMNS - margin)
        rows.append(((visible(line.left) + " " if beside else "").rjust(margin) + first, ""))
        rows += [(" " * margin + part, "") for part in rest]
        rows[-1] = (rows[-1][0], visible(line.reason) and f"[{visible(line.reason)}]")
    return _with_reasons(rows, margin + _GAP)


def _with_reasons(rows: list[tuple[str, str]], indent: int) -> list[str]:
    """Reasons line up in a column. One that has no room there goes under its formula."""
    fitting = [len(row) for row, reason in rows if reason and len(row + reason) + _GAP <= TERMINAL_COLUMNS]
    column = max(fitting, default=0) + _GAP
    lines = []
    for row, reason in rows:
        start = min(column, TERMINAL_COLUMNS - len(reason))
        if len(row) + _GAP <= start:
            lines.append(row.ljust(start) + reason)
        else:
            lines += [row, *(" " * indent + part for part in _wrapped(reason, TERMINAL_COLUMNS - indent, 1))]
    return lines


def _table(table: Tabular) -> list[str]:
    rows = [[visible(cell) for cell in row] for row in table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    bar = 1 if table.sideways else len(widths) - 1
    lines = []
    for row in rows:
        cells = [cell.rjust(width) for cell, width in zip(row, widths, strict=True)]
        lines.append("  " + "  ".join([*cells[:bar], ":", *cells[bar:]]))
    lines.insert(len(rows) - 1 if table.sideways else 1, "  " + "-" * (len(lines[0]) - 2))
    return lines
