"""Matrices of any size, their entries, and indexed data."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import (
    Basic,
    BlockDiagMatrix,
    BlockMatrix,
    Determinant,
    DiagMatrix,
    HadamardProduct,
    Identity,
    Indexed,
    IndexedBase,
    KroneckerProduct,
    MatAdd,
    MatMul,
    MatPow,
    MatrixSlice,
    Mul,
    OneMatrix,
    S,
    Trace,
    Transpose,
    Tuple,
    ZeroMatrix,
    default_sort_key,
)
from sympy.matrices.expressions.matexpr import MatrixElement

from . import arithmetic
from .numerals import ATOM, POWER, PRODUCT, SUM, Printed

if TYPE_CHECKING:
    from .formula_printer import FormulaPrinter

_NAMED = {Trace: "tr", Determinant: "det", DiagMatrix: "diag", BlockDiagMatrix: "diag"}
_SIGNS = {HadamardProduct: (" .* ", r" \odot "), KroneckerProduct: (" (x) ", r" \otimes ")}


def write(printer: FormulaPrinter, expr: Basic) -> Printed | None:
    pen = printer.pen
    if isinstance(expr, MatAdd):
        return arithmetic.added(printer, sorted(expr.args, key=_place_in_sum))
    if isinstance(expr, MatMul):
        return _product(printer, expr)
    if isinstance(expr, Transpose):
        return _with_superscript(printer, expr.arg, pen.either(".T", r"^{\top}"))
    if isinstance(expr, MatPow):
        power = printer.write(expr.exp)
        plain = power.text if expr.exp.is_Integer else printer.bracketed(power, POWER)
        return _with_superscript(printer, expr.base, pen.either(f"^{plain}", f"^{{{power.text}}}"))
    if type(expr) in _NAMED:
        return Printed(pen.call(_NAMED[type(expr)], expr.args))
    if type(expr) in _SIGNS:
        factors = (printer.parenthesize(factor, PRODUCT) for factor in expr.args)
        return Printed(pen.either(*_SIGNS[type(expr)]).join(factors), SUM)
    if isinstance(expr, BlockMatrix):
        return printer.write(expr.blocks)
    if isinstance(expr, (Identity, OneMatrix, ZeroMatrix)):
        return _constant(printer, expr)
    return _part(printer, expr)


def _place_in_sum(term: Basic) -> tuple[object, ...]:
    """y - X w, I + A, A + u v' and X'X + lambda I."""
    factors = [factor for factor in (term.args if term.is_MatMul else [term]) if factor.is_Matrix]
    is_identity = isinstance(factors[-1], Identity)
    rank = (-1 if term == factors[-1] else 1) if is_identity else 0
    return arithmetic.is_negative(term), rank, len(factors), [*map(default_sort_key, factors)]


def _product(printer: FormulaPrinter, product: MatMul) -> Printed:
    scale = Mul(*(factor for factor in product.args if not factor.is_Matrix))
    size = -scale if arithmetic.is_negative(scale) else scale
    factors = [printer.write(factor) for factor in product.args if factor.is_Matrix]
    written = arithmetic.multiplied(printer, factors if size is S.One else [printer.write(size), *factors])
    return written if size is scale else Printed("-" + printer.bracketed(written, SUM), SUM)


def _with_superscript(printer: FormulaPrinter, base: Basic, superscript: str) -> Printed:
    level = ATOM if superscript == ".T" else POWER
    return Printed(arithmetic.as_base(printer, printer.parenthesize(base, POWER)) + superscript, level)


def _constant(printer: FormulaPrinter, matrix: Identity | OneMatrix | ZeroMatrix) -> Printed:
    pen, (rows, columns) = printer.pen, map(printer, matrix.shape)
    if isinstance(matrix, ZeroMatrix):
        return Printed(pen.either("0", r"\mathbf{0}"))
    if isinstance(matrix, Identity):
        return Printed(pen.either("I", f"I_{{{rows}}}"))
    if not pen.is_latex:
        return Printed(f"ones({rows}, {columns})")
    column, row = rf"\mathbf{{1}}_{{{rows}}}", rf"\mathbf{{1}}_{{{columns}}}^{{\top}}"
    if matrix.cols == 1:
        return Printed(column)
    return Printed(row, POWER) if matrix.rows == 1 else Printed(f"{column} {row}", PRODUCT)


def _part(printer: FormulaPrinter, expr: Basic) -> Printed | None:
    """An entry, a row, a column or a block. A column's entries take one index."""
    if isinstance(expr, IndexedBase):
        return printer.write(expr.label)
    if isinstance(expr, Indexed):
        whole, places = expr.base, [*map(printer, expr.indices)]
    elif isinstance(expr, MatrixElement):
        whole, places = expr.parent, [*map(printer, expr.args[1 : 2 if expr.parent.cols == 1 else 3])]
    elif isinstance(expr, MatrixSlice):
        whole = expr.parent
        places = [_range(printer, ends, size) for ends, size in zip(expr.args[1:], whole.shape, strict=True)]
    else:
        return None
    name = printer.parenthesize(whole, POWER)
    if not printer.pen.is_latex:
        return Printed(f"{name}[{', '.join(places)}]")
    name = printer.pen.round(name) if "_" in name and not name.endswith(")") else name
    return Printed(f"{name}_{{{','.join(places)}}}")


def _range(printer: FormulaPrinter, ends: Tuple, size: Basic) -> str:
    start, stop, step = ends
    if stop - start == 1:
        return printer(start)
    if (start, stop, step) == (0, size, 1):
        return ":"
    return ":".join(map(printer, (start, stop) if step == 1 else (start, stop, step)))
