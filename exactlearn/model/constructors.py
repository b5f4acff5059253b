"""What SymPy's constructors would give, built at once where their attempts to simplify must fail.

Each attempt takes about a millisecond, which is more than the rest of a small question.
"""

from collections.abc import Sequence

from sympy import Abs, Add, And, Basic, Expr, Mul, S
from sympy.core.relational import Relational

from exactlearn.decide.logic import COMPARISONS

from .node import Noun, Scalar

_LIMITING_FACTS = ("extended_nonnegative", "extended_nonpositive", "zero", "rational")


def _is_leaf(expr: Basic) -> bool:
    return (expr.is_Symbol or isinstance(expr, Scalar)) and bool(expr.is_extended_real) and not expr.is_number


def _is_plain(expr: Basic) -> bool:
    """Whether it is made of fractions and real unknowns by sums, products, powers and absolute values."""
    if expr.is_Add or expr.is_Mul or type(expr) is Abs:
        return all(map(_is_plain, expr.args))
    if expr.is_Pow:
        return expr.exp.is_Integer and expr.exp.p > 0 and _is_plain(expr.base)
    return expr.is_Rational or _is_leaf(expr)


def _is_unlimited(factor: Basic) -> bool:
    unlisted = None if factor.is_Symbol else True  # a symbol lists all its facts; a node may work out more
    return _is_leaf(factor) and all(factor._assumptions.get(f, unlisted) is None for f in _LIMITING_FACTS)


def _has_unlimited_term(expr: Expr) -> bool:
    """Whether some term is a multiple of unknowns about which SymPy knows only that they are real."""
    terms = (Mul.make_args(term.as_coeff_Mul()[1]) for term in Add.make_args(expr))
    signed = ([factor for factor in factors if not _is_any_size(factor)] for factors in terms)
    return any(factors and all(map(_is_unlimited, factors)) for factors in signed)


def _is_any_size(expr: Expr) -> bool:
    return type(expr) is Abs and _has_unlimited_term(expr.args[0])


def comparison(kind: type[Relational], left: Basic, right: Basic) -> Basic:
    """`kind(left, right)`."""
    if left.is_Rational and right.is_Rational:
        return S.true if COMPARISONS[kind.rel_op](left.p * right.q, right.p * left.q) else S.false
    if not (_is_plain(left) and _is_plain(right)):
        return kind(left, right)
    other, number = (right, left) if left.is_Rational else (left, right)
    if number.is_Rational:
        is_open = _has_unlimited_term(other) or (number.p > 0 and _is_any_size(other))
    else:
        is_open = _has_unlimited_term(left - right)
    return kind(left, right, evaluate=False) if is_open else kind(left, right)


def absolute_value(expr: Expr) -> Expr:
    """`Abs(expr)`."""
    if not (expr.is_Add and _is_plain(expr) and _has_unlimited_term(expr)):
        return Abs(expr)
    # SymPy chooses the sign by sorting, which is slow on nouns and shows in no answer.
    keeps_sign = any(isinstance(term.as_coeff_Mul()[1], Noun) for term in expr.args)
    return Abs(expr if keeps_sign or not expr.could_extract_minus_sign() else -expr, evaluate=False)


def sorted_conjunction(events: Sequence[Basic]) -> Basic:
    """`And(*events)`, for events in SymPy's order, of which none repeats or negates another."""
    if len(events) == 1:
        return events[0]
    conjunction = Basic.__new__(And, *events)
    conjunction._argset = frozenset(events)
    return conjunction
