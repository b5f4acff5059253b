"""Putting values that have been found in place of nouns, and working out the arithmetic."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from sympy import Basic

from exactlearn.model.cancellation import without_cancelling
from exactlearn.model.context import Context
from exactlearn.model.derivation import Derivation, Step
from exactlearn.model.node import Noun
from exactlearn.model.queries import Binder
from exactlearn.model.samples import Sample
from exactlearn.model.scope import Source, substitute
from exactlearn.model.working import Filled, Working

from ..agreement import agree, tidy
from .base import Move

if TYPE_CHECKING:
    from ..search import Search


def inner_nouns(expr: Basic) -> list[Basic]:
    return outermost(expr, (Noun,))


def outermost(expr: Basic, kinds: tuple[type, ...]) -> list[Basic]:
    """The outermost parts of these kinds, strictly inside it or the laws that it binds, and in no noun."""
    closed = (Noun, *kinds)
    pending = list(expr.args)
    for source in expr.bound if isinstance(expr, Binder) else ():
        if isinstance(source, Sample):
            pending += [source.n, *(seal.law for seal in source.seals)]
        else:
            pending.append(source.law)
    pending.reverse()
    seen: dict[Basic, None] = {}
    while pending:
        part = pending.pop()
        if part.args and not isinstance(part, Source) and part not in seen:
            seen[part] = None
            pending.extend(() if isinstance(part, closed) else reversed(part.args))
    return [part for part in seen if isinstance(part, kinds)]


def is_evaluated(expr: Basic) -> bool:
    return not isinstance(expr, Noun) and not inner_nouns(expr)


def _filled(expr: Basic, premises: Iterable[Derivation]) -> Basic:
    """In the body of a question, a value may not cancel a factor that can be zero."""
    fill = without_cancelling if isinstance(expr, Binder) else substitute
    return fill(expr, {premise.query: premise.value for premise in premises})


class Substitute(Move):
    """Equals may replace equals."""

    reason = "substituting the values found"
    tidies = True
    checked_by = "algebra"

    @classmethod
    def attempt(cls, expr: Basic, search: Search) -> Step | None:
        return cls.replacing(expr, nouns, search) if (nouns := inner_nouns(expr)) else None

    @classmethod
    def replacing(cls, expr: Basic, parts: list[Basic], search: Search) -> Step:
        premises = tuple(map(search.derive, parts))
        right = _filled(expr, premises)
        return Step(expr, "=", tidy(right, search.context), cls(), premises=premises)

    def working(self, step: Step) -> Working:
        return Working(lines=() if isinstance(step.right, Noun) else (Filled(step.left, step.found),))

    def check(self, step: Step, context: Context) -> bool:
        return agree(_filled(step.left, step.premises), step.right, context)


class Arithmetic(Move):
    """The same value, in the form of an answer."""

    reason = "simplifying"
    tidies = True
    checked_by = "algebra"

    @classmethod
    def attempt(cls, expr: Basic, search: Search) -> Step | None:
        right = tidy(expr, search.context)
        return None if right == expr else Step(expr, "=", right, cls())

    def check(self, step: Step, context: Context) -> bool:
        return agree(step.left, step.right, context)
