"""The forms in which one result can stand in a document."""

from typing import Any, Unpack

from sympy import Basic, Integer, MatrixBase, Rational

from exactlearn import render
from exactlearn.engine import derive
from exactlearn.errors import InvalidModel, NoClosedForm, TooLarge
from exactlearn.kernel.derivation import Derivation
from exactlearn.model.pen import stacked_rows
from exactlearn.model.reading import read_query
from exactlearn.model.style import Style
from exactlearn.model.table import Table
from exactlearn.proof.verdict import Verdict
from exactlearn.render import to_latex
from exactlearn.render.blocks import Alignment, Block, Line, Sentence
from exactlearn.render.formula_printer import FormulaPrinter
from exactlearn.render.preamble import conventions, model_in_words, parts_of, with_phi
from exactlearn.render.rounding import USUAL_DIGITS, is_constant, rounded
from exactlearn.render.style import read_style

_ROUNDING = {"digits", "places"}


class Macro:
    """One result for `write_macros`, with options of its own: `Macro(P(X > 1), places=2, detail="steps")`."""

    def __init__(self, result: Any, **style: Unpack[Style]) -> None:
        read_style(style)
        if isinstance(result, Table) and (unknown := sorted(style.keys() - {"digits", "full"})):
            raise InvalidModel(f"a table takes digits= and full=, not {unknown[0]}=")
        self.result, self.style = result, style


def forms_of(result: Any, shared: Style) -> dict[str, str]:
    """The LaTeX of each form that the result has: exact, decimal, result, derivation or table."""
    style: Any = shared
    if isinstance(result, Macro):
        overruled = _ROUNDING if _ROUNDING & result.style.keys() else set()
        style = {name: value for name, value in shared.items() if name not in overruled} | result.style
        result = result.result
    if isinstance(result, Table):
        return {
            "table": result.latex(digits=style.get("digits", USUAL_DIGITS), full=style.get("full", False))
        }
    if isinstance(result, Verdict):
        if result.derivation is None:
            raise NoClosedForm(f"the claim is neither proved nor refuted: {result.reason}")
        return {"result": result.status, "derivation": render.latex(result.derivation, **style)}
    if isinstance(result, Derivation):
        return _derived(result, style)
    try:
        derivation = derive(result)
    except (NoClosedForm, TooLarge) as refusal:
        try:
            return _enclosed(read_query(result), style)
        except InvalidModel:  # it is not one number, so digits are no way out
            raise refusal from None
    return _derived(derivation, style)


def _derived(derivation: Derivation, style: Style) -> dict[str, str]:
    options = read_style(style)
    printer = FormulaPrinter(True, derivation.decimals, options=options).for_answer(options.full)
    value = derivation.value
    exact = printer.result(value if (normal := with_phi(value)) is None else normal)
    formulas = {"exact": exact, "result": exact}
    if found := _in_decimals(value, printer):
        sign, decimal = found
        formulas["decimal"] = decimal
        if isinstance(value, Rational) and printer.numerals.is_cut_short(value):
            formulas["result"] = decimal
        elif decimal != exact and not isinstance(value, Integer):
            formulas["result"] = f"{exact} {printer.relation(sign)} {decimal}"
    forms = {form: _mathematics(formula) for form, formula in formulas.items()}
    return forms | {"derivation": render.latex(derivation, **style)}


def _in_decimals(value: Basic, printer: FormulaPrinter) -> tuple[str, str] | None:
    """A real number, or a matrix of them, rounded."""
    is_matrix = isinstance(value, MatrixBase)
    entries = list(value) if is_matrix else [value]
    if not entries or not all(is_constant(e) and not e.is_infinite for e in entries):
        return None
    try:
        found = [rounded(e, printer.pen, printer.options.digits, printer.options.places) for e in entries]
    except (NoClosedForm, TooLarge, InvalidModel):  # the exact form stands alone
        return None
    if not is_matrix:
        return found[0]
    signs, cells = zip(*found, strict=True)
    rows = stacked_rows([" & ".join(cells[at : at + value.cols]) for at in range(0, len(cells), value.cols)])
    grid = rf"\left[\begin{{array}}{{@{{}}{'r' * value.cols}@{{}}}}{rows}\end{{array}}\right]"
    return "≈" if "≈" in signs else "=", grid


def _enclosed(query: Basic, style: Style) -> dict[str, str]:
    options = read_style(style)
    printer = FormulaPrinter(True, options=options)
    decimal = rounded(query, printer.pen, options.digits, options.places)[1]
    parts = parts_of(query)
    words = (*(model_in_words(parts, printer) if options.model else ()), *conventions(parts, printer))
    blocks: list[Block] = [Sentence(words)] if words else []
    blocks.append(Alignment((Line(printer(query), printer.relation("≈"), decimal, "from certified bounds"),)))
    return dict.fromkeys(("decimal", "result"), _mathematics(decimal)) | {
        "derivation": to_latex.write(blocks)
    }


def _mathematics(formula: str) -> str:
    return rf"\ensuremath{{{formula}}}"
