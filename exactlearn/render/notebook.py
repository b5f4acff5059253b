"""What Jupyter shows. Only the parts that appear are written, and nothing is evaluated."""

import sys
from typing import Any

from sympy import Basic, MatrixBase, Rational

from exactlearn.kernel.derivation import Derivation
from exactlearn.model.distribution import Distribution, as_grid, as_rows, default_names
from exactlearn.model.escaping import visible, without_commands
from exactlearn.model.laws.finite import Finite
from exactlearn.model.reading import read_query
from exactlearn.model.table import MOST_ROWS, Table, excerpt
from exactlearn.proof.verdict import Verdict

from . import to_markdown
from .blocks import Maths, Sentence, Words, listed
from .formula_printer import FormulaPrinter
from .result_tables import with_decimal

_DIGITS = 6
_MOST_ACROSS = 8  # values of each coordinate, in a joint law's grid
_MOST_ASSIGNED = 12  # symbols of a counterexample


def _printer(is_latex: bool, full: bool = False) -> FormulaPrinter:
    return FormulaPrinter(is_latex, full=full, escape=to_markdown.escape)


def _formula(value: Basic | MatrixBase, printer: FormulaPrinter) -> str:
    if isinstance(value, MatrixBase):
        return printer.result(value)
    if isinstance(value, Rational) and (value.q == 1 or printer.numerals.is_cut_short(value)):
        return printer.result(value)
    return with_decimal(value, printer.for_answer(printer.full), _DIGITS, keep=True)


def plain(value: Basic | MatrixBase, full: bool = False) -> str:
    return without_commands(visible(_formula(value, _printer(False, full))))


def typeset(value: Basic | MatrixBase) -> str:
    """Between dollar signs, in the spellings that MathJax and KaTeX share."""
    return _markdown((Maths(r"\displaystyle " + _formula(value, _printer(True))),))


def _markdown(words: Words) -> str:
    return to_markdown.write([Sentence(words)]).strip()


def law_markdown(law: Distribution) -> str | None:
    """The law's table, unless its masses would first have to be worked out at length."""
    if law.size is None or (law.size > MOST_ROWS and not law.is_listed):
        return None
    atoms = law.table() if law.is_listed else Finite.of(law.table()).table()
    is_small = law.dimension == 2 and len(atoms) <= _MOST_ACROSS**2
    if is_small and all(len({value[i] for value, _ in atoms}) <= _MOST_ACROSS for i in (0, 1)):
        table = as_grid(atoms, ("first", "second"))
    else:
        table = excerpt([*default_names(law.dimension), "probability"], as_rows(atoms))
    return ("" if law.is_listed else typeset(law) + "\n\n") + table.markdown()


def _verdict(verdict: Verdict, printer: FormulaPrinter) -> Words:
    """What follows the status."""

    def written(part: Any) -> str:
        return printer(part) if isinstance(part, Basic) else printer.pen.words(str(part))

    pairs = list((verdict.counterexample or {}).items())
    where: list[Words] = [
        (Maths(f"{written(key)} = {written(value)}"),) for key, value in pairs[:_MOST_ASSIGNED]
    ]
    where += [(f"{len(pairs) - len(where)} more",)] * (len(pairs) > len(where))
    fails = (". It fails at ", *listed(where)) if where else ()
    return Maths(written(verdict.claim)), *fails, f" ({verdict.reason})." if verdict.reason else "."


def verdict_markdown(verdict: Verdict) -> str:
    return f"**{verdict.status.title()}:** {_markdown(_verdict(verdict, _printer(True)))}"


def verdict_plain(verdict: Verdict) -> str:
    words = "".join(_verdict(verdict, _printer(False)))
    return without_commands(visible(f"{verdict.status.title()}: {words}"))


def _shell() -> Any:
    """The running IPython, if there is one."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _forms(thing: Any, full: bool) -> dict[str, str | None]:
    if full and isinstance(thing, Distribution) and thing.size is not None:
        thing = thing.as_table()
    if isinstance(thing, (Table, Derivation)):
        shown = thing.abridged() if isinstance(thing, Table) and not full else thing
        return {"text/plain": shown.text(full=full), "text/markdown": shown.markdown(full=full)}
    if isinstance(thing, Verdict):
        return {"text/plain": verdict_plain(thing), "text/markdown": verdict_markdown(thing)}
    if hasattr(thing, "_repr_html_"):
        return {"text/plain": repr(thing), "text/html": thing._repr_html_()}
    if not isinstance(thing, (Basic, MatrixBase)):
        thing = read_query(thing)
    if full:  # typeset, a long value would not wrap, and could not be copied
        return {"text/plain": plain(thing, full)}
    table = law_markdown(thing) if isinstance(thing, Distribution) else None
    return {"text/plain": plain(thing), "text/latex": typeset(thing), "text/markdown": table}


def show(thing: Any, *, full: bool = False) -> None:
    """Display a value, noun, law, table, derivation, verdict or report: typeset in a notebook, else printed.

    A number gets its decimal beside it. What is long is abbreviated, unless `full=True`: a fraction of
    100,000 digits appears as its leading digits and its size.
    """
    forms = {kind: text for kind, text in _forms(thing, full).items() if text is not None}
    if _shell() is None:
        print(forms["text/plain"])
    else:
        sys.modules["IPython"].display.display(forms, raw=True)


def init_notebook() -> None:
    """Make this notebook display every SymPy value as `show` does. Outside IPython it does nothing.

    Answers, and sums of nouns, are SymPy's own objects, which it otherwise writes out however long they are.
    """
    if (shell := _shell()) is not None:
        formatters = shell.display_formatter.formatters
        for kind in (Basic, MatrixBase):
            formatters["text/latex"].for_type(kind, typeset)
            formatters["text/plain"].for_type(kind, lambda value, printer, _: printer.text(plain(value)))
