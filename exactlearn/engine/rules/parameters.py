"""Plain symbols in place of the random variables that a calculation holds fixed."""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Basic, Dummy, Expr

from exactlearn.model.branching import Cases, Indicator, Minimum
from exactlearn.model.context import Context, is_fact
from exactlearn.model.queries import Binder
from exactlearn.model.scope import substitute
from exactlearn.model.supports import is_whole, supports_in
from exactlearn.model.variables import RandomVariable

from ..piecewise import flattened

_FIRST_INDEX = 2 * 10**6  # fixed indices make the symbols the same when a step is checked


def symbol_for(leaf: Basic, index: int, name: str = "") -> Dummy:
    """A symbol that tells SymPy whether the variable is whole, and its sign."""
    law = leaf.source.law if isinstance(leaf, RandomVariable) and leaf.source.law.dimension == 1 else None
    low = law.extent[0] if law is not None and (law.is_continuous or law.is_whole) else None
    signs = {}
    if law is not None and low is not None and low.is_nonnegative:
        signs = {"positive": True} if law.is_continuous or low.is_positive else {"nonnegative": True}
    kind = {"integer" if is_whole(leaf) else "real": True}
    return Dummy(name or getattr(leaf, "name", "s"), dummy_index=_FIRST_INDEX + index, **kind, **signs)


def first_unused(taken: set[str], *preferred: str) -> str:
    spare = (f"t_{i}" for i in range(len(taken) + 1))
    return next(name for name in (*preferred, *spare) if name not in taken)


def unused_letter(question: Binder, wanted: str) -> str:
    """A name for a variable of integration that nothing in the question has."""
    taken = {*map(str, question.bound), *(getattr(symbol, "name", "") for symbol in question.free_symbols)}
    return first_unused({*taken, "d", "e"}, wanted, *"txuvwyz")


class Parameters:
    """The context holds the variables' supports, and whatever else is `known` of them."""

    def __init__(self, expr: Basic, context: Context, known: Iterable[Basic] = ()) -> None:
        known = [claim for claim in known if not is_fact(claim)]
        supports = supports_in([expr, *known], context)
        leaves = sorted(supports, key=lambda leaf: leaf.sort_key())
        self.symbols = {leaf: symbol_for(leaf, index) for index, leaf in enumerate(leaves)}
        self.continuous = frozenset(
            symbol
            for leaf, symbol in self.symbols.items()
            if isinstance(leaf, RandomVariable) and leaf.source.law.is_continuous
        )
        self.context = Context([*context.conditions, *map(self.hide, (*supports.values(), *known))])

    def hide(self, expr: Basic) -> Basic:
        return substitute(expr, self.symbols)

    def reveal(self, expr: Basic) -> Basic:
        return substitute(expr, {symbol: leaf for leaf, symbol in self.symbols.items()})


def resolved(expr: Expr, context: Context) -> Expr:
    """The expression without the cases that the conditions and the variables' supports decide."""
    if not expr.has(Cases, Indicator, Minimum):
        return expr
    fixed = Parameters(expr, context)
    return fixed.reveal(fixed.context.resolve(fixed.hide(expr)))


def collected(expr: Expr, context: Context) -> Expr:
    """The expression in the form of an answer, with at most one table of cases."""
    fixed = Parameters(expr, context)
    return fixed.reveal(flattened(fixed.hide(expr), fixed.context, fixed.continuous))
