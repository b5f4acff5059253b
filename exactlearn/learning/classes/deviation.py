"""The thresholds' deviations under a continuous law, whose own laws are the same whichever it is."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from sympy import Expr

from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.kolmogorov import Kolmogorov, Smirnov
from exactlearn.model.samples import Sample
from exactlearn.model.scope import FREE, Substitution
from exactlearn.model.variables import Seal

_LAST = 10**6


class StatisticSeal(Seal):
    """A statistic known by its law alone. It takes its sample's name, so that the two never meet.

    Its origin holds that name, and what tells it from other such statistics.
    """

    def _describe(self, names: tuple[str, ...], law: Distribution, scope: int, origin: str) -> None:
        super()._describe(names, law, scope, origin)
        self.generation = _LAST  # the later of two claims gives the complaint

    def rewritten(self, rewrite: Substitution, scope: int) -> Seal:
        return StatisticSeal(self.names, rewrite(self.law), scope, self.origin)

    def claims(self) -> Iterable[tuple[object, object, str]]:
        name, sampled, _ = json.loads(self.origin)
        complaint = (
            "under a continuous law, the deviation's own law is known, but not its joint law with anything "
            "else of the same sample: ask about it alone, or give independent samples each a name="
        )
        yield ("sample", name) if name else ("sample of", tuple(sampled)), (self.origin, self.law), complaint

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return StatisticSeal, (self.names, self.law, self.scope, self.origin)


def deviation_variable(sample: Sample, against_ghost: bool) -> Expr:
    law = (Smirnov if against_ghost else Kolmogorov)(sample.n)
    identity = f"{sample.args[1]} {sample.primes} {sample.variables[0].name} {sample.seals[-1].law}"
    origin = json.dumps([sample.name, sample.seals[-1].names, identity])
    name = "D" + sample.primes + (f"_{sample.name}" if sample.name else "")
    return StatisticSeal((name,), law, FREE, origin).variables[0]
