"""The answer of `exactlearn eval`, as the lines of each format."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from sympy import Basic, Rational
from sympy.printing.str import StrPrinter

from exactlearn import render
from exactlearn.errors import ExactLearnError
from exactlearn.kernel.derivation import Derivation
from exactlearn.model.escaping import inert, inert_json
from exactlearn.numbers.digits import integer_text
from exactlearn.render.blocks import Alignment
from exactlearn.render.formula_printer import FormulaPrinter
from exactlearn.render.layout import lay_out
from exactlearn.render.numerals import is_long
from exactlearn.render.preamble import conditions_in_words
from exactlearn.render.rounding import Figures, between, exact_decimal, from_bounds, is_constant, significant

_FIGURES = 15  # of a decimal that is rounded
_GUARD_FIGURES = 5
_EXACT_DIGITS = 30  # above or below the bar of a fraction whose decimal, if it ends, is written out


class _Printer(StrPrinter):
    """SymPy's `str`, with FLINT's digits: Python's take quadratic time."""

    def _print_Rational(self, number: Rational) -> str:
        return integer_text(number.p) + (f"/{integer_text(number.q)}" if number.q != 1 else "")

    _print_Integer = _print_Rational


def _str(expr: Basic) -> str:
    return _Printer({"order": None}).doprint(expr)


def _exact_decimal(value: Basic) -> str | None:
    is_short = isinstance(value, Rational) and not is_long(value, _EXACT_DIGITS)
    return exact_decimal(value, 4 * _EXACT_DIGITS) if is_short else None


def _rounded_decimal(value: Basic) -> str | None:
    with suppress(ExactLearnError):  # not real, not finite, or not to be certified
        return _written(significant(value, _FIGURES)) if is_constant(value) else None
    return None


def _written(figures: Figures) -> str:
    return figures.text("e+%s" if figures.power > 0 else "e%s", smallest=-6)


def as_text(derivation: Derivation, notes: Sequence[str], steps: bool) -> list[str]:
    lines = render.text(derivation, full=True).split("\n") if steps else _answer(derivation)
    return [*map(inert, [*lines, *notes])]


def _answer(derivation: Derivation) -> Iterator[str]:
    value = derivation.value
    written = render.text_value(value, full=True)
    if exact := _exact_decimal(value):
        yield written if exact == written else f"{written} = {exact}"
    else:
        rounded = _rounded_decimal(value)
        yield f"{written} ~= {rounded}" if rounded else written
    if derivation.conditions:
        conditions = conditions_in_words(derivation.conditions, FormulaPrinter(False, derivation.decimals))
        yield f"This holds for {''.join(conditions)}."


def as_latex(derivation: Derivation, notes: Sequence[str], steps: bool) -> list[str]:
    working = render.latex(derivation if steps else replace(derivation, steps=()), full=True)
    return _document("Derivation" if steps else "Exact value", working, notes)


def _document(title: str, latex: str, notes: Sequence[str]) -> list[str]:
    body = "\n".join([latex, *(render.escape_latex(note) + "\n" for note in notes)])
    return [*map(inert, render.latex_document(title, body).splitlines())]


def as_json(derivation: Derivation, notes: Sequence[str], steps: bool) -> list[str]:
    value = derivation.value
    answer = {
        "value": _str(value),
        "latex": render.latex_value(value, full=True),
        "decimal": _exact_decimal(value) or _rounded_decimal(value),
    }
    conditions = {"conditions": list(map(_str, derivation.conditions))} if derivation.conditions else {}
    read = {"notes": list(notes)} if notes else {}
    return [inert_json(answer | conditions | read | ({"steps": list(_steps(derivation))} if steps else {}))]


def _steps(derivation: Derivation) -> Iterator[dict[str, str]]:
    """The lines of the derivation as the text shows them, lemmas first."""
    left = ""
    for block in lay_out(derivation, FormulaPrinter(False, derivation.decimals), full=True, model=False):
        for line in block.lines if isinstance(block, Alignment) else ():
            left = line.left or left
            yield {"left": left, "relation": line.relation, "right": line.right, "reason": line.reason}
            left = line.right


def in_digits(query: Basic, form: str, notes: Sequence[str], refusal: ExactLearnError) -> list[str]:
    """Certified digits of a value that has no closed form. Without them, the refusal stands."""
    from exactlearn.engine import enclose

    try:
        low, high = enclose(query, _FIGURES + _GUARD_FIGURES)
        decimal = _written(between(low, high, _FIGURES) or from_bounds(query, _FIGURES))
    except ExactLearnError:
        raise refusal from None
    notes = [*notes, "Note: no closed form was found, so these are certified digits."]
    if form == "json":
        bounds = [_str(low), _str(high)]
        return [
            inert_json({"value": None, "latex": None, "decimal": decimal, "bounds": bounds, "notes": notes})
        ]
    if form == "text":
        return [f"~= {decimal}", *map(inert, notes)]
    shown = rf"\[{render.latex_value(query)} \approx \text{{{decimal}}}\]"
    return _document("Certified digits", shown, notes)


WRITERS = {"text": as_text, "latex": as_latex, "json": as_json}
