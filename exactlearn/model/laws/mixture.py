"""A random choice between laws."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Self

from sympy import Add, Basic, Eq, Expr, Or, S, Tuple

from exactlearn.errors import InvalidModel
from exactlearn.numbers.reading import read_list

from ..branching import Maximum, Minimum
from ..distribution import Atoms, Distribution, Requirement
from ..printing import Pen
from ..reading import read_expression
from ..scope import Guarded, Substitution, sources
from .finite import Finite, mass_requirements


class Mixture(Distribution, Guarded):
    """The law of a draw from one of several laws, chosen with these weights: `[(weight, law), ...]`."""

    def __new__(cls, components: Iterable[tuple[Any, Distribution]]) -> Mixture:
        pairs = read_list(components, "(weight, law) pairs")
        if not pairs or not all(
            isinstance(pair, (tuple, list)) and len(pair) == 2 and isinstance(pair[1], Distribution)
            for pair in pairs
        ):
            raise InvalidModel("Mixture takes a list of (weight, law) pairs")
        weights, laws = zip(*pairs, strict=True)
        if len({law.dimension for law in laws}) > 1:
            raise InvalidModel("the laws of a mixture must all have the same number of coordinates")
        return cls.assemble(Tuple(*map(read_expression, weights)), Tuple(*laws)).written_with(weights)

    @classmethod
    def assemble(cls, *args: Basic) -> Self:
        """Drops weights of 0, as substitution does: a variable must stay itself when it is rewritten."""
        pairs = list(zip(*args, strict=True))
        kept = [pair for pair in pairs if pair[0] is not S.Zero] or pairs
        return super().assemble(Tuple(*(weight for weight, _ in kept)), Tuple(*(law for _, law in kept)))

    @property
    def components(self) -> list[tuple[Expr, Distribution]]:
        return [(weight, law) for weight, law in zip(*self.args, strict=True) if weight != 0]

    def requirements(self) -> Iterable[Requirement]:
        yield from mass_requirements(self.args[0], "weights")
        for weight, law in self.components:
            for condition, complaint in law.requirements():
                yield Or(Eq(weight, 0), condition) if sources(weight) else condition, complaint

    def substituted(self, rewrite: Substitution) -> Basic:
        weights = map(rewrite, self.args[0])
        kept = [(w, rewrite(law)) for w, law in zip(weights, self.args[1], strict=True) if w is not S.Zero]
        return self.assemble(Tuple(*(w for w, _ in kept)), Tuple(*(law for _, law in kept)))

    @property
    def dimension(self) -> int:
        return self.args[1][0].dimension

    @property
    def size(self) -> int | None:
        sizes = [law.size for _, law in self.components]
        return None if None in sizes else sum(filter(None, sizes))

    @property
    def is_table(self) -> bool:
        return all(law.is_table for _, law in self.components)

    @property
    def extent(self) -> tuple[Expr, Expr]:
        lows, highs = zip(*(law.extent for _, law in self.components), strict=True)
        return Minimum(*lows), Maximum(*highs)

    @property
    def moment_scales(self) -> tuple[Expr, ...] | None:
        found = [law.moment_scales or law.extent for _, law in self.components]
        return None if any(size.is_infinite for part in found for size in part) else sum(found, ())

    def table(self) -> Atoms:
        weighted = ((value, weight * mass) for weight, law in self.components for value, mass in law.table())
        return Finite.of(weighted).table()

    def _average(self, quantity: Callable[[Distribution], Expr]) -> Expr:
        return Add(*(weight * quantity(law) for weight, law in self.components))

    def moment(self, order: int) -> Expr:
        return self._average(lambda law: law.moment(order))

    def mgf_at(self, t: Expr) -> Expr:
        return self._average(lambda law: law.mgf_at(t))

    def mass_at(self, point: Basic) -> Expr:
        return self._average(lambda law: law.mass_at(point))

    def density_at(self, point: Expr) -> Expr:
        return self._average(lambda law: law.density_at(point))

    def cdf_at(self, point: Basic) -> Expr:
        return self._average(lambda law: law.cdf_at(point))

    def notation(self, pen: Pen) -> str:
        def part(law: Distribution) -> str:
            return pen.round(pen(law)) if isinstance(law, Mixture) else pen(law)

        return " + ".join(pen.factor(w) + pen.either("*", r"\,") + part(law) for w, law in self.components)


def unmixed(law: Distribution) -> list[tuple[Expr, Distribution]]:
    """The law as a weighted list of laws that are not mixtures."""
    if not isinstance(law, Mixture):
        return [(S.One, law)]
    return [(weight * share, part) for weight, inner in law.components for share, part in unmixed(inner)]
