"""`Sample(variables, n, index=i)`: independent draws whose laws depend on their number."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sympy import Add, Basic, Expr, Mul, Product, S, Sum, Tuple

from exactlearn.errors import InvalidModel
from exactlearn.limits.budget import MOST_DRAWS, check_count

from .branching import Maximum, Minimum
from .random_vectors import IndexedExtreme, UnlikeDraw, UnlikeDraws, is_index
from .reading import read_expression
from .scope import FREE, Substitution, in_order, sources, substitute
from .variables import RandomVariable, Seal


class _AsVariables(Substitution):
    def _compound(self, expr: Basic) -> Basic:
        if not isinstance(expr, UnlikeDraw):
            return super()._compound(expr)
        (seal, place, *_), position = expr.args[0].args, expr.args[1]
        names = tuple(
            f"{name.removesuffix(str(seal.law.args[1]))}{str(position).lstrip('_')}" for name in seal.names
        )
        return Seal(names, self(seal.law.at(position)), FREE).variables[place]


def as_variables(expr: Basic) -> Basic:
    """With each unlike draw as a variable of its own. Positions that are written apart must differ."""
    return _AsVariables()(expr)


class UnlikeSample:
    """Its statistics are plain sums, products and extremes over the index, which runs from 1 to `n`."""

    def __init__(self, variables: Sequence[RandomVariable], n: Expr, index: Any, name: str | None) -> None:
        if not is_index(index) or n.has(index):
            raise InvalidModel(
                f"index= takes an integer Symbol that is not in the size, and {index} is not one"
            )
        if sources(n) or n.is_integer is False or n.is_positive is False:
            raise InvalidModel(f"a sample's size must be a whole number of at least 1, not {n}")
        check_count(n.p if n.is_Integer else 0, MOST_DRAWS, "unlike draws")
        self.variables, self.n, self.index = Tuple(*variables), n, index
        self._draws: dict[Basic, Basic] = {}
        for seal in in_order(sources(self.variables)):
            names = tuple(f"{each}_{name + ',' if name else ''}{index}" for each in seal.names)
            whole = Seal(names, UnlikeDraws.make(substitute(seal.law, self._draws), index, n), FREE)
            self._draws.update(
                zip(seal.variables, (UnlikeDraw.make(v, index) for v in whole.variables), strict=True)
            )

    def _at(self, expr: Basic, position: Expr) -> Basic:
        """With a number for `n`, the draws are variables of their own."""
        drawn = substitute(substitute(expr, self._draws), {self.index: position})
        return as_variables(drawn) if self.n.is_Integer else drawn

    def _statistic(self, expr: Any, listed: Any, indexed: Any) -> Expr:
        body = read_expression(expr)
        if self.n.is_Integer:
            return listed(*(self._at(body, S(k + 1)) for k in range(self.n)))
        return indexed(substitute(body, self._draws), Tuple(self.index, S.One, self.n))

    def sum(self, expr: Any) -> Expr:
        """The sum of the expression over the draws."""
        return self._statistic(expr, Add, Sum)

    def mean(self, expr: Any) -> Expr:
        """The average of the expression over the draws."""
        return self.sum(expr) / self.n

    def product(self, expr: Any) -> Expr:
        """The product of the expression over the draws."""
        return self._statistic(expr, Mul, Product)

    def max(self, expr: Any) -> Expr:
        """The greatest value of the expression among the draws."""
        return self._statistic(expr, Maximum, lambda *args: IndexedExtreme.make(*args, S.One))

    def min(self, expr: Any) -> Expr:
        """The least value of the expression among the draws."""
        return self._statistic(expr, Minimum, lambda *args: IndexedExtreme.make(*args, S.NegativeOne))

    def draw(self, i: Any) -> Any:
        """The i-th draw, counted from 1: a variable, or a `Tuple` of them."""
        position = read_expression(i)
        if (
            (self.n.is_Integer and not position.is_Integer)
            or (position - 1).is_negative
            or (position - self.n).is_positive
        ):
            raise InvalidModel(f"the draws are counted from 1 to {self.n}, so there is no number {position}")
        drawn = self._at(self.variables, position)
        return drawn[0] if len(drawn) == 1 else drawn
