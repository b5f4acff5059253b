"""An expression in one variable, split into intervals on which it has one formula."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy
from sympy import Add, Basic, Contains, Expr, Function, Pow, S, log
from sympy.core.relational import Relational

from exactlearn.decide.cases import Fork, Kink, as_cases
from exactlearn.numbers.functions import FUNCTIONS

from .polynomials import is_rational
from .roots import Unsolved, roots
from .signs import SignOracle, is_infinite

_SMOOTH = (
    Add,
    sympy.Mul,
    *(kind for kind, row in FUNCTIONS.items() if row.is_total and row.shape == "smooth"),
)
_OF_TWO = (sympy.lowergamma, sympy.uppergamma)
_ON_UNIT_INTERVAL = (sympy.asin, sympy.acos, sympy.erfinv)


class Piece(NamedTuple):
    low: Expr
    high: Expr
    formula: Expr  # on the open interval; it keeps any kink whose place is not known
    singularities: list[Expr] | None = None  # none lies inside; None if they are not known


def inner_point(low: Expr, high: Expr) -> Expr:
    if is_infinite(low):
        return S.Zero if is_infinite(high) else high - 1
    return low + 1 if is_infinite(high) else (low + high) / 2


def _is_guard(part: Basic) -> bool:
    return isinstance(part, Relational) or getattr(part, "is_guard", False)


def _guards_first(part: Basic) -> tuple[bool, int]:
    """An indicator may rule out a piece on which other factors, or more involved ones, are undefined."""
    if not _is_guard(part):
        return True, 0
    return False, sum(
        not (inner.is_Pow and inner.exp.is_Integer and inner.exp > 0) for inner in part.atoms(Pow, Function)
    )


def first_kink(expr: Basic, x: Expr, deciding: bool = False) -> Kink | None:
    """An innermost kink in x. The test of a table comes before its options, which it may rule out."""
    if not deciding and not expr.has(x):
        return None
    found = None if _is_guard(expr) else as_cases(expr)
    if isinstance(found, Fork):
        return first_kink(found.test, x, deciding=True)
    if found and found.switch is S.One:
        return found
    for arg in sorted(expr.args, key=_guards_first):
        if kink := first_kink(arg, x, deciding and not isinstance(expr, Relational)):
            return kink
    found = found or as_cases(expr)
    return found if isinstance(found, Kink) else None


def first_comparison(expr: Basic) -> Basic | None:
    """An innermost comparison in any symbols, in the same order."""
    if not expr.has(Relational, Contains):
        return None
    if not _is_guard(expr) and isinstance(found := as_cases(expr), Fork):
        return first_comparison(found.test)
    for arg in sorted(expr.args, key=_guards_first):
        if (inner := first_comparison(arg)) is not None:
            return inner
    return expr if isinstance(expr, (Relational, Contains)) else None


def formula_at(kink: Kink, point: dict[Basic, Basic], known: SignOracle) -> Basic:
    """The formula that the kink follows at a point, found with as few questions as possible."""
    value = known.substitute(kink.switch, point)
    if kink.at == kink.below:
        return kink.above if known.positive(value) else kink.below
    if kink.at == kink.above:
        return kink.below if known.positive(-value) else kink.above
    return kink.formula(int(not known.zero(value)) if kink.below == kink.above else known.sign(value))


def singular_parts(expr: Expr, x: Expr) -> dict[Expr, Expr] | None:
    """The parts that may fail to be smooth, each with an expression that is zero wherever it starts to.

    None if the expression holds a function that is not known to be smooth elsewhere.
    """
    if expr == x or not expr.has(x):
        return {}
    if isinstance(expr, _SMOOTH) or (expr.is_Pow and expr.exp.is_positive and is_rational(x**expr.exp, x)):
        own = {}
    elif isinstance(expr, (Pow, log)) or (isinstance(expr, _OF_TWO) and not expr.args[0].has(x)):
        own = {expr: expr.args[isinstance(expr, _OF_TWO)]}
    elif isinstance(expr, (sympy.tan, *_ON_UNIT_INTERVAL)):
        (inner,) = expr.args
        own = {expr: sympy.cos(inner) if isinstance(expr, sympy.tan) else (1 - inner) * (1 + inner)}
    else:
        return None
    found: dict[Expr, Expr] = {}
    for arg in expr.args:
        if (parts := singular_parts(arg, x)) is None:
            return None
        found |= parts
    return found | own


def _zeros(exprs: Sequence[Expr], x: Expr, low: Expr, high: Expr, known: SignOracle) -> list[Expr] | None:
    try:
        return [root.value for expr in exprs for root in roots(expr, S.Zero, x, (low, high), known)]
    except Unsolved:
        return None


def crossings(expr: Expr, x: Expr, low: Expr, high: Expr, known: SignOracle) -> list[Expr] | None:
    """Points that include all of the range's at which the expression is zero or jumps; None if unknown."""
    parts = singular_parts(expr, x)
    found = None if parts is None else _zeros([*parts.values(), expr], x, low, high, known)
    return [] if found is None and (expr.is_positive or expr.is_negative) else found


def _next_kinks(piece: Piece, x: Expr) -> list[Kink]:
    """The first kink. Of a sum, which may have hundreds, that of each term if no parameter is involved."""
    if piece.formula.is_Add and piece.low.is_number and piece.high.is_number:
        kinks = [kink for term in Add.make_args(piece.formula) if (kink := first_kink(term, x))]
        if all(kink.switch.free_symbols <= {x} for kink in kinks):
            return kinks
    return [kink] if (kink := first_kink(piece.formula, x)) else []


def _first_inside(points: list[Expr], piece: Piece, known: SignOracle) -> Expr | None:
    return next((p for p in points if known.less(piece.low, p) and known.less(p, piece.high)), None)


def _simplified(piece: Piece, x: Expr, known: SignOracle) -> tuple[Piece, Expr | None]:
    """The piece without the kinks that keep one formula on it, and a point at which another does not."""
    low, high = piece.low, piece.high
    while kinks := _next_kinks(piece, x):
        cuts, formulas = [], {}
        for kink in kinks:
            if (points := crossings(kink.switch, x, low, high, known)) is None:
                continue
            if (cut := _first_inside(points, piece, known)) is None:
                formulas[kink.part] = formula_at(kink, {x: inner_point(low, high)}, known)
            else:
                cuts.append(cut)
        piece = Piece(low, high, known.substitute(piece.formula, formulas))
        if cuts:
            return piece, sorted(cuts, key=sympy.N)[len(cuts) // 2] if cuts[1:] else cuts[0]
        if not formulas:
            break
    return piece, None


def pieces(
    expr: Expr, x: Expr, low: Expr, high: Expr, known: SignOracle, smooth: bool = False
) -> Iterator[Piece]:
    """They cover the range in order, but for their ends. With `smooth`, singularities are ends as well."""
    pending = [Piece(low, high, expr)]
    while pending:
        piece, cut = _simplified(pending.pop(), x, known)
        if smooth and cut is None and (parts := singular_parts(piece.formula, x)) is not None:
            found = [_zeros([margin], x, piece.low, piece.high, known) for margin in parts.values()]
            points = [point for some in found for point in some or ()]
            cut = _first_inside(points, piece, known)
            piece = piece._replace(singularities=None if None in found else points)
        if cut is None:
            yield piece
        else:
            pending += [Piece(cut, piece.high, piece.formula), Piece(piece.low, cut, piece.formula)]
