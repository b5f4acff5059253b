"""Keeps a file of macros up to date, with each form in which a result can stand in a document.

A name is never typeset or run. It is looked up as a string less its backslashes, so that a document may
write `a_b` or `a\\_b`; no name has a backslash of its own, so two names never meet.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack

from sympy import Basic, Integer, MatrixBase, Rational

from exactlearn import render
from exactlearn.engine import derive
from exactlearn.errors import ExactLearnError, InvalidModel, NoClosedForm, StaleFile, TooLarge
from exactlearn.files import save
from exactlearn.kernel.derivation import Derivation, Style
from exactlearn.model.printing import stacked_rows
from exactlearn.model.reading import read_query
from exactlearn.model.table import Table
from exactlearn.proof.verdict import Verdict
from exactlearn.render import to_latex
from exactlearn.render.blocks import Alignment, Block, Line, Sentence
from exactlearn.render.formula_printer import FormulaPrinter
from exactlearn.render.preamble import conventions, model_in_words, parts_of, with_phi
from exactlearn.render.rounding import USUAL_DIGITS, is_constant, rounded
from exactlearn.render.style import read_style

_ROUNDING = {"digits", "places"}
_CHECK = "EXACTLEARN_CHECK"
_MARK = "% Written by exactlearn.write_macros."

_LONGEST_NAME = 200
_HEADING = "% Result: "
_PREAMBLE = (
    _MARK
    + r""" Do not edit: change the script and run it again.
% Needs amsmath and amssymb. Use \elexact{name}, \eldecimal{name}, \elresult{name},
% \elderivation{name} and \eltable{name}.
\ExplSyntaxOn
\cs_gset:Npn \__exactlearn_letter:n #1 { \str_if_eq:eeF { \tl_to_str:n {#1} } { \c_backslash_str } {#1} }
\cs_gset:Npn \__exactlearn_key:nn #1#2
  { g__exactlearn_ #1 : \str_map_function:nN {#2} \__exactlearn_letter:n }
\cs_gset_protected:Npn \__exactlearn_error:n #1
  { \PackageError { exactlearn } { \tl_to_str:n {#1} } { See~the~script~that~writes~the~results. } }
\cs_gset_protected:Npn \__exactlearn_use:nn #1#2
  {
    \cs_if_exist_use:cF { \__exactlearn_key:nn {#1} {#2} }
      {
        \cs_if_exist:cTF { \__exactlearn_key:nn { forms } {#2} }
          {
            \exp_args:Ne \__exactlearn_error:n
              {
                Result~'\tl_to_str:n {#2}'~has~no~form~'#1',~only~
                \use:c { \__exactlearn_key:nn { forms } {#2} }
              }
          }
          { \__exactlearn_error:n { No~result~is~named~'#2' } }
        \mbox { \bfseries ?? }
      }
  }
\cs_gset_protected:Npn \eldefine #1#2#3
  {
    \tl_set:Nn \l_tmpa_tl {#3}
    \cs_if_exist:cT { \__exactlearn_key:nn {#1} {#2} }
      {
        \tl_if_eq:cNF { \__exactlearn_key:nn {#1} {#2} } \l_tmpa_tl
          { \__exactlearn_error:n { Two~files~give~different~results~the~name~'#2' } }
      }
    \cs_gset_eq:cN { \__exactlearn_key:nn {#1} {#2} } \l_tmpa_tl
  }
\clist_map_inline:nn { exact, decimal, result, derivation, table }
  { \cs_gset_protected:cpn { el #1 } { \__exactlearn_use:nn {#1} } }
\ExplSyntaxOff
"""
)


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


def write_macros(
    path: str | os.PathLike[str], results: Mapping[str, Any], *, check: bool = False, **style: Unpack[Style]
) -> list[str]:
    r"""Write named results to a `.tex` file, and give the names of those that changed.

    A document that inputs the file has `\elexact{name}`, `\eldecimal{name}`, `\elresult{name}` (both) and
    `\elderivation{name}`. A result is a query, a derivation, a verdict, a table (`\eltable{name}`) or a
    `Macro`. The other options are those of `Derivation.latex`.

    With `check=True`, or `EXACTLEARN_CHECK=1` in the environment, nothing is written, and a file that is out
    of date raises `StaleFile`.
    """
    if not isinstance(path, (str, os.PathLike)) or not isinstance(results, Mapping):
        raise InvalidModel('give a file and named results: write_macros("results.tex", {"mean": E(X)})')
    read_style(style)
    for name in results:
        _check_name(name)
    file = Path(path).expanduser()
    old = _read(file)
    new = _file_text({name: _forms(name, result, style) for name, result in results.items()})
    if old.rstrip() == new.rstrip():
        return []
    changes = _changes(_sections(old), _sections(new))
    if check or os.environ.get(_CHECK, "").strip().lower() not in ("", "0", "false", "no", "off"):
        found = ", ".join(f"{name!r} ({how})" for name, how in changes.items())
        state = "stale" if old else "missing or empty"
        raise StaleFile(
            f"{file} is {state}: {found or 'its opening definitions differ'}. "
            f"Run the script without check=True or {_CHECK}, and commit the file."
        )
    try:
        save(new.encode(), file)
    except OSError as error:
        raise ExactLearnError(f"cannot write to {file}: {error.strerror}. Name another file.") from None
    return list(changes)


def _read(file: Path) -> str:
    """The file as it stands, with any line endings; empty if there is none."""
    try:
        text = file.read_text("utf-8-sig", errors="replace") if file.is_file() else ""
    except OSError as error:
        raise ExactLearnError(f"cannot read {file}: {error.strerror}. Name another file.") from None
    if text.strip() and not _is_ours(text):
        raise InvalidModel(
            f"{file} was not written by write_macros, and would be lost: give the results a file of their "
            r"own, and \input it"
        )
    return text


def _forms(name: str, result: Any, style: Style) -> dict[str, str]:
    try:
        return forms_of(result, style)
    except ExactLearnError as error:
        error.args = (f"result {name!r}: {error}",)
        raise


def _changes(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    return {
        name: "new" if name not in old else "removed" if name not in new else "changed"
        for name in sorted({*old, *new})
        if old.get(name) != new.get(name)
    }


def _is_ours(text: str) -> bool:
    """Notes into which the macros were pasted have more than comments before or after them."""
    before, mark, rest = text.partition(_MARK)
    first, last = (re.sub(r"(?m)^\s*%.*", "", part).strip() for part in (before, rest))
    return bool(mark) and not first and last.endswith(("}%", r"\ExplSyntaxOff"))


def _check_name(name: Any) -> None:
    if not isinstance(name, str) or not 0 < len(name) <= _LONGEST_NAME:
        raise InvalidModel(f"a result's name is text of 1 to {_LONGEST_NAME} characters, not {name!r}")
    if "\\" in name or not name.isprintable() or name != " ".join(name.split()):
        raise InvalidModel(
            f"LaTeX could not tell the name {name!r} from others: leave out backslashes, control "
            "characters, and spaces that are doubled or at either end"
        )


def _file_text(results: Mapping[str, Mapping[str, str]]) -> str:
    """The definitions of each result's forms, in the order of the names."""
    lines = []
    for name, forms in sorted(results.items()):
        spelled = re.sub(r"[#$%&_{}^~]", r"\\\g<0>", name)
        lines.append(_HEADING + name)
        for form, body in {"forms": ", ".join(sorted(forms)), **forms}.items():
            lines.append(rf"\eldefine{{{form}}}{{{spelled}}}{{{body.strip()}}}%")
    return _PREAMBLE + "".join(f"{line}\n" for line in lines)


def _sections(text: str) -> dict[str, str]:
    """What a file says under each name."""
    parts = (part.partition("\n") for part in text.split(f"\n{_HEADING}")[1:])
    return {name: body.rstrip() for name, _, body in parts}
