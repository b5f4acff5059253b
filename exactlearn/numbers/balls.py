"""Certified enclosures of constants. Overlapping balls compare False both ways: never negate a comparison."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, reduce
from operator import add, ge, gt, le, lt, mul
from threading import RLock
from typing import Any

import sympy
from flint import acb, arb, ctx, fmpz_poly
from sympy import And, AtomicExpr, Basic, CRootOf, Dummy, Expr, Not, Or, S
from sympy.core.relational import Relational

from exactlearn.errors import NoClosedForm, TooLarge

from .functions import FUNCTIONS, row_of
from .rationals import to_fmpq

_PRECISION_LOCK = RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Hold FLINT's precision, which all threads share, at `bits`."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


class Enclosed(AtomicExpr):
    """A finite real constant that is known only through balls."""

    is_commutative = is_real = is_number = True

    def enclosure(self, bits: int) -> arb:
        """A ball that contains it, and that shrinks as `bits` grows."""
        raise NotImplementedError

    def _eval_evalf(self, precision: int) -> None:
        return None  # SymPy would decide comparisons by the digits


def ball(expr: Expr, bits: int, at: Mapping[Expr, arb] | None = None) -> arb:
    """A ball that contains the real `expr`, with its symbols `at` these balls and `bits` of precision.

    Where that precision cannot tell whether a part is defined, the ball is not finite, and all its
    comparisons are False.
    """
    with precision(bits):
        return _enclose(expr, dict(at or {}))


def _enclose(expr: Expr, known: dict[Expr, arb]) -> arb:
    if expr.is_Rational:
        return arb(to_fmpq(expr))
    if expr in known:
        return known[expr]
    kind = type(expr)
    if expr in _CONSTANTS:
        value = _CONSTANTS[expr]()
    elif isinstance(expr, CRootOf):
        value = _root(expr)
    elif isinstance(expr, Enclosed):
        value = expr.enclosure(ctx.prec)
    elif kind is sympy.Piecewise:
        options = open_options(expr, lambda gap: side_of(_enclose(gap, known)))
        value = reduce(arb.union, [_enclose(option, known) for option in options] or [arb.nan()])
    elif kind is sympy.Pow and expr.exp.is_Integer:
        base = _enclose(expr.base, known)
        value = base ** int(expr.exp) if base.is_finite() else arb.nan()
    elif kind is sympy.hyper:
        rows: Any = ([_enclose(parameter, known) for parameter in row] for row in (expr.ap, expr.bq))
        value = _enclose(expr.argument, known).hypgeom(*rows)
    elif kind in _ARITHMETIC or kind in FUNCTIONS:
        args = [_enclose(arg, known) for arg in expr.args]
        value = _applied(kind, args) if all(arg.is_finite() for arg in args) else arb.nan()
        if not value.is_finite() and _is_outside_domain(expr, args):
            raise _not_real(kind.__name__)
    else:
        raise NoClosedForm(
            f"No certified digits can be computed for a term of type {kind.__name__}. "
            "Give every symbol a value, and use finite real numbers and standard functions."
        )
    known[expr] = value
    return value


def _applied(kind: type, args: list[arb]) -> arb:
    if function := _ARITHMETIC.get(kind) or FUNCTIONS[kind].ball:
        return function(*args)
    letters, definition = _definition(kind)
    return _enclose(definition, dict(zip(letters, args, strict=False)))


@cache
def _definition(kind: type) -> tuple[list[Dummy], Expr]:
    row: Any = FUNCTIONS[kind]
    letters = [Dummy(real=True) for _ in range(row.arity)]
    return letters, row.definition(*letters)


def _is_outside_domain(expr: Expr, args: list[arb]) -> bool:
    if expr.is_Pow:
        return args[0] < 0 and not args[1].contains_integer()
    row = row_of(expr)
    limits = row.domain.limits() if row.domain and not row.is_wider else []
    return any(_FAILS[relation](arg, int(end)) for arg in args for relation, end in limits)


def floor_below(value: arb) -> int:
    """An integer that is at most every point of the ball."""
    if (found := value.lower().floor().unique_fmpz()) is None:
        raise NoClosedForm("a bound on a number is not finite")
    return int(found)


def _root(root: CRootOf) -> arb:
    roots: Any = fmpz_poly([int(weight) for weight in reversed(root.poly.all_coeffs())]).complex_roots()
    real = sorted((z.real for z, _ in roots if z.imag.is_zero()), key=arb.mid)
    if root.index >= len(real):
        raise _not_real("root")
    return real[root.index]


def _not_real(name: str) -> NoClosedForm:
    return NoClosedForm(f"A term ({name}) is not a real number. Keep its argument within its real domain.")


_CONSTANTS: dict[Expr, Callable[[], arb]] = {
    S.Pi: arb.pi,
    S.Exp1: arb.const_e,
    S.EulerGamma: arb.const_euler,
    S.Catalan: arb.const_catalan,
    S.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
}

_ARITHMETIC: dict[type, Callable[..., arb]] = {
    sympy.Add: lambda *args: reduce(add, args),
    sympy.Mul: lambda *args: reduce(mul, args),
    sympy.Pow: pow,
}
_FAILS = {">": le, ">=": lt, "<": ge, "<=": gt}


def side_of(value: arb | acb) -> int | None:
    """The sign of the real part, if the whole ball has one."""
    return 1 if value.real > 0 else -1 if value.real < 0 else 0 if value.is_zero() else None


def holds_by_signs(event: Basic, sign: Callable[[Expr], int | None]) -> bool | None:
    """Whether the event holds, given the sign of the difference in each of its comparisons."""
    if event is S.true or event is S.false:
        return bool(event)
    if isinstance(event, Relational):
        found = sign(event.lhs - event.rhs)
        return None if found is None else bool(event.func(found, 0))
    if not isinstance(event, (And, Or, Not)):
        raise NoClosedForm(f"No certified digits can be computed for the event {event}. Use comparisons.")
    verdicts = [holds_by_signs(part, sign) for part in event.args]
    if isinstance(event, Not):
        return None if verdicts[0] is None else not verdicts[0]
    decisive = isinstance(event, Or)
    return decisive if decisive in verdicts else None if None in verdicts else not decisive


def open_options(table: Expr, sign: Callable[[Expr], int | None]) -> list[Expr]:
    """The options of a `Piecewise` that may apply; none if it may have no value."""
    options = []
    for option, event in table.args:
        if (verdict := holds_by_signs(event, sign)) is not False:
            options.append(option)
        if verdict:
            return options
    return []


def holds_on_range(event: Basic, x: Expr, low: int, high: int) -> bool | None:
    """True if the event holds at every x from low to high, False if at none; None if balls cannot tell."""
    bits = 96 + 2 * high.bit_length()
    with precision(bits):
        span = {x: arb(low).union(arb(high))}
    try:
        return holds_by_signs(event, lambda gap: side_of(ball(gap, bits, span)))
    except (NoClosedForm, TooLarge):
        return None
