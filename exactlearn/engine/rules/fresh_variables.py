"""New bound variables, and a question restated in them."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from sympy import Basic, S

from exactlearn.model.distribution import Distribution
from exactlearn.model.queries import Binder, Known, KnownTwin
from exactlearn.model.variables import RandomVariable, Seal


class FreshVariables:
    """Makes bound variables, under names that the question does not use or has `released`."""

    def __init__(self, question: Binder, released: Iterable[Seal] = ()) -> None:
        self.scope = question.scope
        kept = set(question.bound).difference(released)
        self.used = {name for source in question.bound for name in str(source).split()}
        self.reusable = self.used.difference(*(str(source).split() for source in kept))
        self.used |= set(map(str, question.free_symbols))

    def _name(self, wanted: str) -> str:
        if not wanted or wanted in self.used - self.reusable:
            spare = (*"WVUTRQ", *(f"W_{i}" for i in range(1, len(self.used) + 2)))
            wanted = next(name for name in spare if name not in self.used)
        self.reusable.discard(wanted)
        self.used.add(wanted)
        return wanted

    def draw(self, law: Distribution, *wanted: str) -> tuple[RandomVariable, ...]:
        return Seal(tuple(map(self._name, wanted or [""])), law, self.scope, "derived").variables


def restated(
    question: Binder, replace: Callable[[Basic], Basic], given: Iterable[Basic] | None = None
) -> Basic:
    """The question with its bound side rewritten, under its own conditions or those `given`."""
    items = (
        (KnownTwin if item.is_twin else Known).make(replace(item.bound), item.value)
        if isinstance(item, Known)
        else replace(item)
        for item in (question.given if given is None else given)
    )
    return question.ask(
        type(question), replace(question.body), (item for item in items if item is not S.true)
    )
