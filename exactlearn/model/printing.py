"""What a noun needs in order to describe itself once, for both plain text and LaTeX."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from sympy import Basic, Eq, Ne, Symbol, latex
from sympy.logic.boolalg import And, Or
from sympy.printing.latex import greek_letters_set
from sympy.printing.precedence import PRECEDENCE

from .escaping import escape_latex

Item = TypeVar("Item")

_MATHEMATICAL_NAME = re.compile(r"([A-Za-z]+)('{0,4})(\d{0,12}|_[A-Za-z0-9,]{1,16})('{0,4})")
_TALL = re.compile(r"\\(frac|sum|prod|int|begin|middle|binom|left)")
_LONGEST_WORD = 30  # a longer name is written in pieces, between which a line may break


def latex_name(name: str, escape: Callable[[str], str] = escape_latex) -> str:
    """A user's name in mathematics: X, theta_1 and T' as symbols, anything else as text."""
    if match := _MATHEMATICAL_NAME.fullmatch(name):
        stem, early, subscript, late = match.groups()
        if len(stem) == 1 or stem.lower() in greek_letters_set:
            return latex(Symbol(stem)) + early + late + (f"_{{{subscript.lstrip('_')}}}" if subscript else "")
    step = _LONGEST_WORD // 5 if "(U+" in escape(name) else _LONGEST_WORD
    return "".join(rf"\text{{{escape(name[at : at + step])}}}" for at in range(0, len(name) or 1, step))


def stacked_rows(rows: Sequence[str]) -> str:
    """The rows of a LaTeX array, spaced so that fractions do not touch."""
    return (r" \\[2pt] " if any(r"\frac" in row for row in rows) else r" \\ ").join(rows)


def abridged(items: Sequence[Item], limit: int | None) -> tuple[Sequence[Item], int, Sequence[Item]]:
    """The first items, how many are left out after them, and the last."""
    if limit is None or len(items) <= limit:
        return items, 0, ()
    return items[: limit // 2], len(items) - limit // 2 - 1, items[-1:]


class Sign(NamedTuple):
    """How E, P or the like is written. Without an opening bracket of its own, it has the usual one."""

    text: str
    latex: str
    opening: str


_USUAL_SIGNS = {
    "E": Sign("E", "E", "["),
    "P": Sign("P", "P", "("),
    "Var": Sign("Var", r"\operatorname{Var}", "("),
    "Cov": Sign("Cov", r"\operatorname{Cov}", "("),
    "1": Sign("1", r"\mathbf{1}", "{"),
}


class Pen:
    """Writes the parts of a noun with the SymPy printer that asked for the whole."""

    def __init__(self, printer: Any, is_latex: bool) -> None:
        self.printer = printer
        self.is_latex = is_latex
        # SymPy's own printers have none of these: they write everything, for pdflatex.
        self.limit: int | None = getattr(printer, "longest_list", None)
        self.escape: Callable[[str], str] = getattr(printer, "escape", escape_latex)
        self.signs: Mapping[str, Sign] = getattr(printer, "signs", {})

    def __call__(self, part: Basic) -> str:
        if not self.is_latex and isinstance(part, (Eq, Ne)):
            return f"{self(part.lhs)} {'=' if isinstance(part, Eq) else '!='} {self(part.rhs)}"
        if isinstance(part, And):
            events = self.each(part.args, lambda e: self.round(self(e)) if isinstance(e, Or) else self(e))
            return self.either(", ", r",\, ").join(events)
        return self.printer._print(part)

    def either(self, text: str, latex: str) -> str:
        return latex if self.is_latex else text

    def name(self, name: str) -> str:
        return latex_name(name, self.escape) if self.is_latex else name

    def operator(self, name: str) -> str:
        return self.either(name, rf"\operatorname{{{name}}}")

    def words(self, words: str) -> str:
        return self.either(words, rf"\text{{{self.escape(words)}}}")

    def factor(self, part: Basic) -> str:
        """The part, in brackets if it is a sum."""
        return self.printer.parenthesize(part, PRECEDENCE["Add"])

    def gap(self, count: int) -> str:
        """What stands for so many items that are left out."""
        return self.either(f"... ({count} more)", rf"\cdots\text{{({count} more)}}")

    def each(
        self, items: Iterable[Item], write: Callable[[Item], str], limit: int | None = None
    ) -> Sequence[str]:
        """The items as written, with a gap in the middle if they pass the limit: by default, a list's."""
        first, hidden, last = abridged(tuple(items), limit or self.limit)
        return [*map(write, first), *([self.gap(hidden)] if hidden else []), *map(write, last)]

    def alike(self, parts: Sequence[Basic]) -> Sequence[str]:
        """Parts that will be compared, which a derivation puts over one denominator."""
        return self.printer.alike(parts) if hasattr(self.printer, "alike") else [*map(self, parts)]

    def list(self, parts: Iterable[Basic]) -> str:
        return ", ".join(self.each(parts, self))

    def _between(self, opening: str, inside: str, closing: str) -> str:
        if self.is_latex and _TALL.search(inside):
            return rf"\left{opening}{inside}\right{closing}"
        return opening + inside + closing

    def round(self, inside: str) -> str:
        return self._between("(", inside, ")")

    def square(self, inside: str) -> str:
        return self._between("[", inside, "]")

    def curly(self, inside: str) -> str:
        return self._between(self.either("{", r"\{"), inside, self.either("}", r"\}"))

    def applied(self, name: str, inside: str) -> str:
        """E, P, Var, Cov or the indicator 1 of something, in the reader's notation."""
        usual = _USUAL_SIGNS[name]
        sign = self.signs.get(name, usual)
        brackets = {"(": self.round, "[": self.square, "{": self.curly}[sign.opening or usual.opening]
        return self.either(sign.text, sign.latex) + brackets(inside)

    def call(self, name: str, parts: Iterable[Basic]) -> str:
        return self.operator(name) + self.round(self.list(parts))

    def cases(self, rows: Iterable[tuple[str, str]], count: int = 0) -> str:
        """Values beside the circumstances in which they hold. Given their count, many are cut short."""
        if self.limit is not None and count > self.limit:
            shown = self.limit // 2
            rows = [*islice(rows, shown), (self.gap(count - shown), "")]
        if self.is_latex:
            return r"\begin{cases}" + stacked_rows([f"{a} & {b}" for a, b in rows]) + r"\end{cases}"
        return "{" + "; ".join(f"{a} {b}" for a, b in rows) + "}"

    @property
    def draws(self) -> dict[int, Any]:
        """For each statistic being written, by its scope, how its current draw is written."""
        return self.printer.__dict__.setdefault("_draws", {})

    @contextmanager
    def drawing(self, scope: int, notation: Any) -> Iterator[None]:
        outer = dict(self.draws)
        self.draws[scope] = notation
        try:
            yield
        finally:
            self.printer._draws = outer
