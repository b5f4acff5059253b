"""Where an expression is defined, and where it is smooth. The table of functions says so for each one."""

from collections.abc import Collection, Iterable

from sympy import Abs, Add, And, Basic, Contains, Expr, Ge, Gt, Mul, Ne, Or, Piecewise, S
from sympy.core.relational import Relational

from exactlearn.numbers.functions import row_of

from .signs import sign
from .unknowns import is_transparent, is_unknown

_STRICT = {">=": ">", "<=": "<"}


def sufficient(expr: Basic) -> list[Basic] | None:
    """Unevaluated conditions under which the outermost operation is finite and real; None if none are known.

    Where `is_exact`, they are necessary too.
    """
    if type(expr) in (Add, Mul):
        return []
    if expr.is_Pow:
        base, exponent = expr.args
        if exponent.is_integer:
            return [] if exponent.is_nonnegative else [Ne(base, 0, evaluate=False)]
        return [(Ge if exponent.is_positive else Gt)(base, 0, evaluate=False)]
    row = row_of(expr)
    if row.domain is None:
        return None
    found = [Relational(arg, end, op, evaluate=False) for arg in expr.args for op, end in row.domain.limits()]
    return found + ([Ne(row.poles(*expr.args), 0, evaluate=False)] if row.poles else [])


def is_exact(expr: Basic) -> bool:
    """Whether the outermost operation has no finite real value outside what `sufficient` gives."""
    if expr.is_Pow:
        return bool(expr.exp.is_Rational or (expr.exp.is_integer and expr.exp.is_nonnegative))
    row = row_of(expr)
    return type(expr) in (Add, Mul) or (row.domain is not None and not row.is_wider)


def necessary(expr: Basic, is_finite: bool) -> Basic | None:
    """What the outermost operation needs for a finite real value, or else for any; None if not known."""
    if is_exact(expr):
        needs = sufficient(expr) or []
        return And(*(evaluated(need, is_closed=not (is_finite or expr.is_Pow)) for need in needs))
    if not expr.is_Pow:
        return None
    base, exponent = expr.args
    real = S.true if exponent.is_integer else Or(Ge(base, 0), Contains(exponent, S.Integers))
    return And(
        real,
        S.true if exponent.is_nonnegative else Or(evaluated(Ne(base, 0, evaluate=False)), Ge(exponent, 0)),
    )


def evaluated(condition: Basic, is_closed: bool = False) -> Basic:
    """The condition as SymPy would build it. `is_closed` adds the ends, where a function is infinite."""
    side, end = condition.args
    if isinstance(condition, Ne):
        return Ne(side.args[0] if isinstance(side, Abs) else side, end)
    return Relational(side, end, condition.rel_op[0] + "=" if is_closed else condition.rel_op)


def needed_parts(exprs: Iterable[Basic]) -> list[Basic]:
    """The subexpressions that have a value wherever the expressions do, innermost first."""
    found: dict[Basic, None] = {}

    def visit(node: Basic) -> None:
        if node not in found and not node.is_Rational:
            for arg in node.args if is_transparent(node) and type(node) is not Piecewise else ():
                visit(arg)
            found[node] = None

    for expr in exprs:
        visit(expr)
    return list(found)


def domain(exprs: Iterable[Basic]) -> list[Basic]:
    """Comparisons with 0 that hold wherever the expressions are finite and real."""
    needs = (need for part in needed_parts(exprs) if is_exact(part) for need in sufficient(part) or ())
    return [need.func(need.lhs - need.rhs, 0, evaluate=False) if need.rhs else need for need in needs]


def smoothness(expr: Expr, granted: Collection[Basic] = ()) -> list[Basic] | None:
    """Conditions that make the expression smooth in its unknowns and `granted` parts, if any are known."""
    if expr.is_Rational or expr in granted or is_unknown(expr):
        return []
    if not expr.free_symbols and expr.is_number:
        return None if sign(expr) is None or not expr.is_finite else []
    own = sufficient(expr) if row_of(expr).shape == "smooth" else None
    if own is None or None in (inner := [smoothness(arg, granted) for arg in expr.args]):
        return None
    if expr.is_Pow and not expr.exp.is_Integer:  # it must be smooth in the exponent too
        own = [Gt(expr.base, 0, evaluate=False)]
    inside = [Relational(*need.args, _STRICT.get(need.rel_op, need.rel_op), evaluate=False) for need in own]
    return list(dict.fromkeys(condition for part in (*inner, inside) for condition in part or ()))
