"""The range of a term: the least one for finite laws, and a safe one for others, however it is spelt."""

from __future__ import annotations

from sympy import Basic, Eq, Expr

from exactlearn.engine import exact
from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.model.context import Context
from exactlearn.model.queries import Law
from exactlearn.model.reading import protect
from exactlearn.model.scope import lineage
from exactlearn.model.supports import Supports, surely
from exactlearn.model.variables import Seal
from exactlearn.symbolic.ranges import Range

from .spelling import with_plain_kinks


def listed_values(expr: Expr) -> list[Expr] | None:
    """The values of a function of variables with finite laws."""
    if not all(isinstance(source, Seal) and source.law.is_table for source in lineage(expr)):
        return None
    try:
        law = exact(Law(expr))
    except (NoClosedForm, TooLarge):
        return None
    if not getattr(law, "size", None):
        return None
    return [protect(value) for value, mass in law.table() if mass != 0]


class _ByLaws(Supports):
    def by_parts(self, expr: Basic) -> Range:
        if values := listed_values(expr):
            return self.hull((value, value) for value in values)
        return super().by_parts(expr)

    def whole(self, expr: Expr) -> Range:
        return self(with_plain_kinks(expr))


def range_of(expr: Expr) -> Range:
    return _ByLaws().whole(expr)


def is_binary(expr: Expr) -> bool:
    """Whether it is surely 0 or 1."""
    values = listed_values(expr) or [expr]
    return all(surely(Eq(value, 0) | Eq(value, 1), Context()) for value in values)
