"""Which symbols an assumption is meant for every value of, as i is in `z[i] > 0`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sympy import (
    And,
    Basic,
    Derivative,
    Dummy,
    Eq,
    FunctionMatrix,
    Indexed,
    Integral,
    Lambda,
    MatrixSlice,
    MatrixSymbol,
    Product,
    Sum,
    Symbol,
    Tuple,
)
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from exactlearn.model.matrices import Gradient, OverIndex
from exactlearn.model.random_vectors import UnlikeDraws
from exactlearn.model.structure import distinct_parts, model_parts


def places(part: Basic) -> Sequence[Basic]:
    """Where it reads indexed data, a matrix, or an unknown function."""
    if isinstance(part, MatrixSlice):
        return [start for start, stop, _ in part.args[1:] if stop - start == 1]
    if isinstance(part, (Indexed, MatrixElement)):
        return part.args[1:]
    return part.args if isinstance(part, AppliedUndef) else ()


def indices_in(expr: Basic, with_arguments: bool = False) -> set[Basic]:
    parts = (part for part in distinct_parts([expr]) if with_arguments or not isinstance(part, AppliedUndef))
    return Tuple(*(place for part in parts for place in places(part))).free_symbols & expr.free_symbols


def is_formula(assumption: Basic) -> bool:
    """Whether it reads f(x, y) = an expression in x and y."""
    if not (isinstance(assumption, Eq) and isinstance(applied := assumption.lhs, AppliedUndef)):
        return False
    points, formula = {*applied.args}, assumption.rhs
    is_plain = len(points) == len(applied.args) and all(
        isinstance(point, (Symbol, MatrixSymbol)) for point in points
    )
    return is_plain and not points.isdisjoint(formula.free_symbols) and not formula.has(applied.func)


def general_symbols(claims: Sequence[Basic], assumptions: Sequence[Basic]) -> set[Basic]:
    """Such a symbol is an index or an argument in each assumption that has it.

    Also it is bound in the claims; or it is not free in them, and is no particular point; or they
    differentiate a formula in it.
    """
    formulas = {x for a in assumptions if is_formula(a) for x in a.lhs.args}
    moving: set[Basic] = set()
    for part in model_parts(*claims):
        if isinstance(part, (Derivative, Gradient)):
            moving.update(
                [x for x, _ in part.variable_count] if isinstance(part, Derivative) else part.variables
            )
    # In any other equation, an argument may be a particular point, such as a root.
    points = Tuple(*(a for a in assumptions if a.is_Equality and not is_formula(a))).free_symbols
    arguments = set().union(*(indices_in(a, with_arguments=True) for a in assumptions)) - points
    absent = (
        arguments.union(_bound_in(assumptions), *map(indices_in, assumptions)) - Tuple(*claims).free_symbols
    )
    found = _bound_in(claims) | absent | (formulas & moving - points)
    for assumption in assumptions:
        found -= assumption.free_symbols - indices_in(assumption, with_arguments=True)
    return found & Tuple(*assumptions).free_symbols


def _bound_in(exprs: Sequence[Basic]) -> set[Basic]:
    bound: set[Basic] = set()
    for part in model_parts(*exprs):
        if isinstance(part, (Sum, Product, Integral)):
            bound.update(limits[0] for limits in part.limits)
        elif isinstance(part, (OverIndex, UnlikeDraws)):
            bound.add(part.args[1][0] if isinstance(part, OverIndex) else part.args[1])
    return bound


def conjuncts(assumptions: Iterable[Basic], general: set[Basic]) -> list[Basic]:
    """One by one, with a formula for every entry as one for its matrix."""
    return [_as_whole_matrix(part, general) for each in assumptions for part in And.make_args(each)]


def _as_whole_matrix(assumption: Basic, general: set[Basic]) -> Basic:
    """K[i, j] = f(i, j) for every i and j, as an equation for K."""
    for entry, formula in (assumption.args, assumption.args[::-1]) if isinstance(assumption, Eq) else ():
        if isinstance(entry, MatrixElement) and not formula.has(entry.parent):
            pairs = zip(entry.args[1:], entry.parent.shape, strict=True)
            letters = [Dummy(integer=True) if size == 1 and at == 0 else at for at, size in pairs]
            own = {letter for letter in letters if letter.is_Dummy or letter in general}
            own -= {x for x in own if False in (x.is_zero, x.is_positive, x.is_even, x.is_odd)}
            if len(own) == 2 and formula.free_symbols & general <= own:
                whole = Basic.__new__(FunctionMatrix, *entry.parent.shape, Lambda(tuple(letters), formula))
                return Eq(entry.parent, whole, evaluate=False)
    return assumption
