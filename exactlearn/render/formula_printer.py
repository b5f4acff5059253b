"""Writes one formula at a time, in plain text or LaTeX, and keeps it to a length that can be read."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from sympy import (
    Abs,
    Add,
    And,
    AppliedPredicate,
    Basic,
    Contains,
    Equivalent,
    Expr,
    FiniteSet,
    ImmutableMatrix,
    Implies,
    Integral,
    Interval,
    Lambda,
    Limit,
    MatrixBase,
    MatrixSymbol,
    Max,
    Min,
    Mul,
    Not,
    Or,
    Piecewise,
    Pow,
    Rational,
    S,
    Symbol,
    Tuple,
    exp,
    factorial,
    log,
)
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.core.symbol import Str
from sympy.printing.latex import LatexPrinter
from sympy.printing.precedence import PRECEDENCE, precedence
from sympy.printing.str import StrPrinter

from exactlearn.errors import ExactLearnError
from exactlearn.model.branching import Cases, Select
from exactlearn.model.escaping import escape_latex
from exactlearn.model.events import Event
from exactlearn.model.matrices import EntrywiseDerivative, Gradient, OneByOne, OverIndex
from exactlearn.model.node import Node
from exactlearn.model.printing import Pen, abridged, stacked_rows
from exactlearn.model.queries import Known
from exactlearn.model.scope import substitute
from exactlearn.model.statistics import Statistic
from exactlearn.model.unknown_functions import Supremum
from exactlearn.model.working import Filled, WeightedSum

from . import arithmetic, matrices, operators
from .line_breaking import latex_share, text_share
from .numerals import ATOM, POWER, PRODUCT, SUM, Numerals, Printed
from .style import USUAL, Options

Formula: TypeAlias = Basic | Filled | WeightedSum

_RELATIONS = {"=": "=", "<": "<", ">": ">", "<=": r"\le", ">=": r"\ge", "!=": r"\ne", "~": r"\sim"} | {
    "≈": r"\approx",
    "in": r"\in",
}
_CONNECTIVES = {And: " and ", Or: " or ", Implies: " implies ", Equivalent: " if and only if "}
_SETS = {S.Naturals: "{1, 2, ...}", S.Naturals0: "{0, 1, 2, ...}"}
_MOST_PARTS, _DEEPEST = 600, 40  # of one formula; dots stand for what lies beyond
_LONGEST_LIST, _LONGEST_SUM, _LONGEST_ANSWER = 8, 12, 32
_WIDEST_UNBROKEN = 0.8  # of a line, for what LaTeX cannot break: fractions, roots, cases, matrices
_FLAT_CASES = {
    r"\begin{cases}": r"\{",
    r"\end{cases}": r"\}",
    r" \\[2pt] ": "; ",
    r" \\ ": "; ",
    " & ": r"\ ",
}


class _Borrowed:
    """SymPy's printer for the kinds that ours has no way of its own for. Their parts come back to ours."""

    printer: "FormulaPrinter"

    def outermost(self, expr: Any, **options: Any) -> str:
        return super()._print(expr, **options)  # type: ignore[misc]

    def _print(self, expr: Any, **options: Any) -> str:
        ours = isinstance(expr, Basic) and not options
        return self.printer.write(expr).text if ours else self.outermost(expr, **options)

    def parenthesize(self, item: Basic, level: int, *_: Any, strict: bool = False, **__: Any) -> str:
        return self.printer.parenthesize(item, level - strict)


class _BorrowedLatex(_Borrowed, LatexPrinter):
    pass


class _BorrowedText(_Borrowed, StrPrinter):
    pass


class FormulaPrinter:
    """The printer that nouns' `notation` methods write with. With `full`, nothing is left out."""

    def __init__(
        self,
        is_latex: bool,
        decimals: int = 0,
        full: bool = False,
        escape: Callable[[str], str] = escape_latex,
        options: Options = USUAL,
    ) -> None:
        self.full, self.escape, self.options = full, escape, options
        self.signs = options.notation
        self.longest_list = None if full else _LONGEST_LIST
        self.longest_sum = None if full else _LONGEST_SUM
        self.pen = Pen(self, is_latex)
        self.numerals = Numerals(self.pen, decimals, full, options)
        self.share = latex_share if is_latex else text_share
        self.values: Mapping[Basic, Basic] = {}
        self.kinds: set[type] = set()  # of the nouns written so far
        self._borrowed: _Borrowed = _BorrowedLatex() if is_latex else _BorrowedText()
        self._borrowed.printer = self
        self._parts = self._depth = 0

    def __call__(self, formula: Formula) -> str:
        return self.write(formula).text

    _print = __call__

    def parenthesize(self, part: Basic, level: int) -> str:
        return self.bracketed(self.write(part), level)

    def bracketed(self, written: Printed, level: int) -> str:
        """The formula, in brackets unless it holds together more tightly than the level."""
        return written.text if written.level > level else self.pen.round(written.text)

    def fits_unbroken(self, text: str) -> bool:
        return not self.pen.is_latex or self.share(text) <= _WIDEST_UNBROKEN

    def relation(self, sign: str) -> str:
        if sign in _RELATIONS:
            return self.pen.either("~=" if sign == "≈" else sign, _RELATIONS[sign])
        return self.pen.either(sign, rf"\mathrel{{{self.pen.words(sign)}}}")

    def result(self, value: Basic | MatrixBase) -> str:
        value = ImmutableMatrix(value) if isinstance(value, MatrixBase) else value
        return self.numerals.result(value) if isinstance(value, Rational) else self(value)

    def column(self, entries: Sequence[Formula], is_working: bool = True) -> list[Printed]:
        """Entries whose numbers are written alike."""
        numbers = iter(self.numerals.column([e for e in entries if isinstance(e, Rational)], is_working))
        return [next(numbers) if isinstance(entry, Rational) else self.write(entry) for entry in entries]

    def alike(self, entries: Sequence[Basic]) -> list[str]:
        return [written.text for written in self.column(entries, is_working=False)]

    def for_answer(self, full: bool) -> "FormulaPrinter":
        """A printer like this one that leaves out less, or nothing."""
        printer = FormulaPrinter(self.pen.is_latex, self.numerals.decimals, full, self.escape, self.options)
        printer.longest_sum = None if full else _LONGEST_ANSWER
        return printer

    def write(self, formula: Formula) -> Printed:
        self._parts = self._parts + 1 if self._depth else 0
        if not self.full and (self._parts > _MOST_PARTS or self._depth > _DEEPEST):
            return Printed(self.pen.either("...", r"{\cdots}"))
        self._depth += 1
        try:
            if isinstance(formula, WeightedSum):
                return self._weighted_sum(formula)
            if isinstance(formula, Filled):
                return self._with_values(formula.expr, formula.values)
            if self.values and formula in self.values:
                return self._with_values(self.values[formula], {})
            return self._expression(formula)
        finally:
            self._depth -= 1

    def _with_values(self, expr: Basic, values: Mapping[Basic, Basic]) -> Printed:
        outer, self.values = self.values, values
        try:
            return self.write(expr)
        finally:
            self.values = outer

    def _weighted_sum(self, total: WeightedSum) -> Printed:
        first, hidden, last = abridged(total.terms, self.longest_list)
        shown = [*first, *last]
        weights = self.column([weight for weight, _ in shown])
        values = iter(self.column([value for _, value in shown if value is not None]))
        terms = []
        for written, (weight, value) in zip(weights, shown, strict=True):
            if value is not None:
                certain = weight is S.One and len(shown) == 1
                written = next(values) if certain else arithmetic.multiplied(self, [written, next(values)])
            terms.append(self.bracketed(written, SUM) if len(shown) > 1 else written.text)
        terms[len(first) : len(first)] = [self.pen.gap(hidden)] if hidden else []
        return Printed(" + ".join(terms) or "0", SUM)

    def _expression(self, expr: Basic) -> Printed:
        if isinstance(expr, Node):
            return self._noun(expr)
        if isinstance(expr, Rational):
            return self.numerals.number(expr)
        if isinstance(expr, Expr) and not expr.is_Matrix:
            if isinstance(expr, Add):
                return arithmetic.write_sum(self, expr)
            if isinstance(expr, Mul):
                return arithmetic.write_product(self, expr)
            if isinstance(expr, Pow):
                return arithmetic.write_power(self, expr)
        if isinstance(expr, Piecewise):
            options, events = zip(*(pair.args for pair in expr.args), strict=True)
            return self._noun(Cases.make(Tuple(*events), Tuple(*options)))
        if (statement := self._statement(expr)) is not None:
            return Printed(statement, PRECEDENCE["Relational"])
        if (term := self._term(expr)) is not None:
            return Printed(term)
        if written := matrices.write(self, expr) or operators.write(self, expr):
            return written
        text = self._borrowed.outermost(expr)
        if self.pen.is_latex and isinstance(expr, (Integral, Limit)):
            return Printed(text, arithmetic.OPEN_ENDED)
        return Printed(text, SUM if text.startswith("-") or expr.is_Matrix else precedence(expr))

    def _noun(self, noun: Node) -> Printed:
        if isinstance(noun, Known) and self.values:
            plain, filled = self._with_values(noun.value, {}).text, self(noun.value)
            if plain != filled:
                return Printed(f"{self(noun.bound)} = {filled}")
        if (
            isinstance(noun, (Cases, Select))
            and self.values
            and (taken := self._option_taken(noun)) is not None
        ):
            return self.write(taken)
        if isinstance(noun, OneByOne):  # beside other factors, its own must stay together
            text, level = self.write(noun.args[0])
            return Printed(text, arithmetic.OPEN_ENDED if level == PRODUCT else level)
        self.kinds.add(type(noun))
        text = noun.notation(self.pen)
        if text.startswith(r"\begin{cases}"):
            if self.fits_unbroken(text):
                return Printed(text, SUM - 1)  # what follows would seem part of a case
            # Cases inside it that were stacked become part of the same line.
            for stacked, flat in _FLAT_CASES.items():
                text = text.replace(stacked, flat)
        if isinstance(noun, EntrywiseDerivative):
            return Printed(text, arithmetic.OPEN_ENDED if self.pen.is_latex else SUM)
        if isinstance(noun, (OverIndex, Supremum, Gradient)) or (
            isinstance(noun, Statistic) and precedence(noun) == SUM
        ):
            return Printed(text, arithmetic.OPEN_ENDED if self.pen.is_latex else ATOM)
        return Printed(text, precedence(noun))

    def _option_taken(self, cases: Cases | Select) -> Basic | None:
        """The case that the values decide on: nobody writes "if 0 = 1"."""
        for option, event in zip(cases.options, cases.events(), strict=True):
            try:
                holds = substitute(event, self.values)
            except ExactLearnError:
                return None
            if holds is not S.false:
                return option if holds is S.true else None
        return None

    def _statement(self, expr: Basic) -> str | None:
        pen = self.pen
        if isinstance(expr, Relational):
            return f"{self(expr.lhs)} {self.relation(expr.rel_op.replace('==', '='))} {self(expr.rhs)}"
        if isinstance(expr, Contains):
            return f"{self(expr.args[0])} {self.relation('in')} {self(expr.args[1])}"
        if isinstance(expr, AppliedPredicate):
            quality = expr.function.name.replace("_", " ").replace("fullrank", "of full rank")
            return pen.list(expr.arguments) + pen.words(f" is {quality}")
        if isinstance(expr, Not):
            event = self(expr.args[0])
            return pen.words("not ") + (event if isinstance(expr.args[0], Event) else pen.round(event))
        if type(expr) in _CONNECTIVES:
            parts = pen.each(
                expr.args if isinstance(expr, Implies) else sorted(expr.args, key=Basic.sort_key),
                lambda part: pen.round(self(part)) if type(part) in _CONNECTIVES else self(part),
            )
            return pen.words(_CONNECTIVES[type(expr)]).join(parts)
        if isinstance(expr, Lambda):
            argument = expr.signature[0] if len(expr.signature) == 1 else expr.signature
            return self(argument) + pen.either(" -> ", r" \mapsto ") + self(expr.expr)
        return None

    def _term(self, expr: Basic) -> str | None:
        pen = self.pen
        if isinstance(expr, (Symbol, MatrixSymbol, Str)):
            return pen.name(expr.name)
        if isinstance(expr, AppliedUndef):
            return pen.name(expr.name) + pen.round(pen.list(expr.args))
        if isinstance(expr, Abs):
            return pen.either("|%s|", r"\left|%s\right|") % self(arithmetic.inside_bars(expr.args[0]))
        if isinstance(expr, (Min, Max, log, exp)):
            return pen.either("", "\\") + type(expr).__name__.lower() + pen.round(pen.list(expr.args))
        if isinstance(expr, Tuple):
            return pen.round(pen.list(expr.args))
        if isinstance(expr, FiniteSet):
            return pen.curly(pen.list(sorted(expr.args, key=lambda member: member.sort_key())))
        if isinstance(expr, Interval) and not pen.is_latex and expr != S.Reals:
            opening, closing = "(" if expr.left_open else "[", ")" if expr.right_open else "]"
            return opening + pen.list([expr.start, expr.end]) + closing
        if isinstance(expr, factorial) and not pen.is_latex:
            return self.parenthesize(expr.args[0], POWER) + "!"
        if isinstance(expr, MatrixBase):
            return self._matrix(expr)
        if expr in _SETS:
            return pen.either(_SETS[expr], pen.curly(_SETS[expr][1:-4] + r"\ldots"))
        return None

    def _matrix(self, matrix: MatrixBase) -> str:
        pen = self.pen

        def row(index: int) -> Sequence[str]:
            return pen.each(range(matrix.cols), lambda column: self(matrix[index, column]))

        first, hidden, last = abridged(range(matrix.rows), self.longest_list)
        rows = [*map(row, first), *([[pen.gap(hidden)]] if hidden else []), *map(row, last)]
        if pen.is_latex and matrix.cols <= _LONGEST_LIST + 2 and len(rows) <= 2 * _LONGEST_LIST:
            cells = stacked_rows([" & ".join(row) for row in rows])
            if self.fits_unbroken(grid := rf"\begin{{bmatrix}}{cells}\end{{bmatrix}}"):
                return grid
        return pen.square(", ".join(pen.square(", ".join(cells)) for cells in rows))
