"""SymPy's operations over the extended reals, where a value may also be undefined."""

from __future__ import annotations

from sympy import Abs, And, Basic, Contains, Eq, Lambda, Mod, Mul, S, Set, log, sift
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.relational import Relational

from exactlearn.errors import Undefined
from exactlearn.numbers.bit_size import check_growth

from .branching import Branching, Cases, Indicator
from .constructors import absolute_value, comparison
from .node import Node

_NOT_REAL = frozenset([S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity])


def rebuilt(expr: Basic, args: list[Basic]) -> Basic:
    """The same operation on new args, over the extended reals."""
    if isinstance(expr, Node):
        return expr.assemble(*args)
    if isinstance(expr, log) and args[0] is S.Zero:
        return S.NegativeInfinity
    if isinstance(expr, (Set, Contains)) and (table := next(filter(_is_table_of_sets, args), None)):
        options = [
            rebuilt(expr, [option if arg is table else arg for arg in args]) for option in table.options
        ]
        by_cases = table.with_options(
            map(Indicator.assemble, options) if isinstance(expr, Contains) else options
        )
        return Eq(by_cases, 1, evaluate=False) if isinstance(expr, Contains) else by_cases
    # SymPy gives sign(1/0) a size, raises at 1 % 0, and writes 0**-k as zoo**k.
    if expr.is_Function and (S.ComplexInfinity in args or (isinstance(expr, Mod) and args[1] is S.Zero)):
        return S.NaN
    if expr.is_Pow and args[0] is S.Zero and args[1].free_symbols and args[1].could_extract_minus_sign():
        return Cases([(S.One, Eq(args[1], 0)), (S.Zero, args[1] > 0)])
    if isinstance(expr, Relational) and any(map(is_undefined, args)):
        raise Undefined(
            f"a side of {expr} does not exist at a possible outcome: exclude that outcome with given= "
            "or with a Piecewise"
        )
    if isinstance(expr, (Relational, Abs)) and any(arg.args and arg.has(ExprWithLimits) for arg in args):
        return expr.func(*args, evaluate=False)  # SymPy would try to sum or integrate numerically
    if isinstance(expr, Relational) and any(isinstance(arg, Node) for arg in args) and args[0] != args[1]:
        return expr.func(*args, evaluate=False)
    if isinstance(expr, Relational):
        return comparison(type(expr), *args)
    if type(expr) is Abs:
        return absolute_value(*args)
    if (expr.is_Add or expr.is_Mul) and (table := _twice_infinite(args)):  # SymPy would cancel it
        return table.with_options(
            rebuilt(expr, [a.xreplace({table: o}) for a in args]) for o in table.options
        )
    if expr.is_Mul and not _NOT_REAL.isdisjoint(args):
        guards, rest = sift(args, lambda arg: isinstance(arg, Indicator), binary=True)
        if guards:  # or a rule would take the constant outside its guard
            return Cases([(Mul(*rest), And(*(guard.args[0] for guard in guards))), (S.Zero, S.true)])
    check_growth(expr.func, args)
    return expr.func(*args)


def _twice_infinite(args: list[Basic]) -> Branching | None:
    """A table with an infinite value that is a factor of two of the args, or a divisor."""
    factors = (factor.base if factor.is_Pow else factor for arg in args for factor in Mul.make_args(arg))
    tables = [factor for factor in factors if isinstance(factor, Branching)]
    repeated = (
        (table for table in tables if tables.count(table) > 1) if len(set(tables)) < len(tables) else ()
    )
    return next((table for table in repeated if table.options.has(S.Infinity, S.NegativeInfinity)), None)


def _is_table_of_sets(expr: Basic) -> bool:
    return isinstance(expr, Branching) and any(
        isinstance(o, Set) or _is_table_of_sets(o) for o in expr.options
    )


def is_undefined(value: Basic) -> bool:
    """Whether the value is NaN, the result of a division by zero, or not real."""
    if value.is_Rational or isinstance(value, Lambda):
        return False
    if value.is_number:
        return value.has(S.NaN, S.ComplexInfinity) or value.is_extended_real is False
    return any(map(is_undefined, value.args)) if value.is_Add or value.is_Mul else False


def is_not_real(number: Basic) -> bool:
    """Whether a constant is shown to be undefined or infinite. Of erfinv(1/2), SymPy cannot say."""
    return not number.is_Rational and (is_undefined(number) or bool(number.is_infinite))
