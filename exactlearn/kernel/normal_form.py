"""The form in which values are given, and whether two values are the same."""

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    FiniteSet,
    MatrixBase,
    Mul,
    Pow,
    S,
    Tuple,
    binomial,
    exp,
    factorial,
    gamma,
    log,
    ordered,
)

from exactlearn.calculus.simplification import cancelled
from exactlearn.model.branching import Cases, Surprisal
from exactlearn.model.context import Context
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.finite import Finite
from exactlearn.model.node import Noun
from exactlearn.model.scope import sources, substitute
from exactlearn.numbers.polynomials import coefficients, is_zero, normal_form
from exactlearn.numbers.quotients import is_arithmetic, leaves

_INFINITIES = (S.Infinity, S.NegativeInfinity)


def tidy(value: Basic, context: Context) -> Basic:
    if value.is_Rational:
        return value
    if isinstance(value, MatrixBase):
        if all(entry.is_Rational for entry in value.values()):
            return value
        return value.applyfunc(lambda entry: tidy(entry, context))
    if isinstance(value, Finite):
        return Finite.of((tidy(point, context), tidy(mass, context)) for point, mass in value.table())
    if isinstance(value, (Tuple, FiniteSet)):
        return value.func(*(tidy(arg, context) for arg in value.args))
    if isinstance(value, Expr) and not value.is_Matrix:
        if all(leaf.is_Symbol for leaf in leaves([value])):
            return normal_form(value)
        resolved = context.resolve(_one_table(value, context))
        resolved = unnested(resolved) if isinstance(resolved, Cases) and not sources(resolved) else resolved
        if resolved.has(*_INFINITIES):
            return _absorbed(resolved, context)
        if (grouped := _by_logarithms(resolved)) is not None:
            return grouped
        return cancelled(resolved) if _has_powers(resolved) else normal_form(resolved)
    return value


def unnested(table: Cases) -> Expr:
    rows = []
    for option, event in zip(table.options, table.events(), strict=True):
        inner = unnested(option) if isinstance(option, Cases) and option.events()[-1] is S.true else None
        pairs = (
            zip(inner.options, inner.events(), strict=True)
            if isinstance(inner, Cases)
            else [(option, S.true)]
        )
        rows += [(value, And(event, further)) for value, further in pairs]
    return table if len(rows) == len(table.options) else Cases(rows)


def _by_logarithms(value: Expr) -> Expr | None:
    """One term for each logarithm of a variable: it may be infinite, and p*oo - oo has no value."""
    logarithms = list(
        ordered(leaf for leaf in leaves([value]) if isinstance(leaf, (log, Surprisal)) and sources(leaf))
    )
    if not (logarithms and (terms := coefficients(value, logarithms))):
        return None
    return Add(
        *(normal_form(weight) * Mul(*map(Pow, logarithms, powers)) for powers, weight in terms.items())
    )


def _has_powers(value: Expr) -> bool:
    """Whether it has exponentials or factorials of symbols, outside any noun."""
    if value.has(Noun) or not value.free_symbols:
        return False
    return value.has(exp, gamma, factorial, binomial) or any(not p.exp.is_Integer for p in value.atoms(Pow))


def _absorbed(value: Expr, context: Context) -> Expr:
    """oo for oo - m**2 and for oo*rate, which SymPy keeps unless its own assumptions settle them."""
    if isinstance(value, Cases):
        return value.with_options(tidy(option, context) for option in value.options)
    if not (value.is_Add or value.is_Mul):
        return value
    parts = [_absorbed(arg, context) for arg in value.args]
    finite = [part for part in parts if not part.has(*_INFINITIES)]
    infinite = value.func(*(part for part in parts if part.has(*_INFINITIES)))
    if infinite in _INFINITIES:
        if value.is_Add or context.truth(Mul(*finite) > 0):
            return infinite
        if context.truth(Mul(*finite) < 0):
            return -infinite
        if Mul(*finite).is_polynomial():  # what has no weight counts for nothing, even if it is infinite
            sides = [(infinite, Mul(*finite) > 0), (-infinite, Mul(*finite) < 0), (S.Zero, S.true)]
            return context.resolve(Cases(sides))
    return _one_table(value.func(*parts), context)


def _one_table(value: Expr, context: Context) -> Expr:
    """Arithmetic on tables with the same cases, done case by case."""
    tables = [leaf for leaf in leaves([value]) if isinstance(leaf, Cases)] if is_arithmetic(value) else []
    if not tables or len({table.args[0] for table in tables}) > 1:
        return value
    rows = (
        dict(zip(tables, options, strict=True)) for options in zip(*(t.options for t in tables), strict=True)
    )
    return tables[0].with_options(tidy(substitute(value, row), context) for row in rows)


def agree(first: Basic, second: Basic, context: Context) -> bool:
    """Whether the values are shown to be equal wherever the conditions hold."""
    if first == second:
        return True
    if isinstance(first, (MatrixBase, Tuple, Distribution)) or isinstance(second, (MatrixBase, Tuple)):
        ones, others = ((x.flat() if isinstance(x, MatrixBase) else x.args) for x in (first, second))
        alike = type(first) is type(second) and getattr(first, "shape", 0) == getattr(second, "shape", 0)
        alike = alike and len(ones) == len(others)
        return alike and all(agree(one, other, context) for one, other in zip(ones, others, strict=True))
    if not (isinstance(first, Expr) and isinstance(second, Expr)) or (
        first.is_Rational and second.is_Rational
    ):
        return tidy(first, context) == second
    return (
        is_zero(first - second)
        or tidy(first, context) == second
        or is_zero(context.resolve(first) - context.resolve(second))
        or context.truth(Eq(first, second, evaluate=False)) is True
    )
