"""The joint law of the counts of several categories."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations_with_replacement, pairwise, product
from math import comb, factorial, prod
from typing import Any

from sympy import Add, And, Basic, Contains, Eq, Expr, Mul, S, Tuple
from sympy.functions.combinatorial.numbers import stirling

from exactlearn.errors import InvalidModel
from exactlearn.numbers.reading import read_list

from ..distribution import Atoms, Counterparts, Distribution, Requirement
from ..reading import read_expression
from .counts import Counting, count, falling
from .finite import Finite, mass_requirements
from .formulas import choose, on_support


def compositions(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    """Every way to write the total as an ordered sum of so many whole numbers."""
    for cuts in combinations_with_replacement(range(total + 1), parts - 1):
        yield tuple(end - start for start, end in pairwise((0, *cuts, total)))


class Multinomial(Counting):
    """The joint law of the counts of each category in `n` independent trials."""

    counterparts = Counterparts(
        scipy=lambda stats, n, p: stats.multinomial(n, p),
        sympy={"Multinomial": lambda n, p: Multinomial(n, list(p))},
    )
    sizing = slice(1)
    is_whole = True

    def __new__(cls, n: Any, probabilities: Iterable[Any]) -> Multinomial:
        probabilities = read_list(probabilities, "probabilities")
        if len(probabilities) < 2:
            raise InvalidModel("Multinomial takes the probabilities of at least two categories")
        masses = Tuple(*map(read_expression, probabilities))
        return cls.assemble(read_expression(n), masses).written_with(probabilities)

    def requirements(self) -> Iterable[Requirement]:
        return [
            count(self.args[0], "the number of trials"),
            *mass_requirements(self.args[1], "probabilities"),
        ]

    @property
    def dimension(self) -> int:
        return len(self.args[1])

    @property
    def size(self) -> int | None:
        n = self.args[0]
        return comb(n.p + self.dimension - 1, n.p) if n.is_Integer else None

    @property
    def extent(self) -> tuple[Expr, Expr]:
        return S.Zero, self.args[0]

    def support(self, point: Sequence[Expr]) -> Basic:
        return And(Eq(Add(*point), self.args[0]), *(k >= 0 for k in point))

    def mixed_moment(self, powers: Sequence[int]) -> Expr:
        n, masses = self.args
        return Add(
            *(
                falling(n, sum(orders)) * Mul(*map(stirling, powers, orders), *map(pow, masses, orders))
                for orders in product(*(range(min(power, 1), power + 1) for power in powers))
            )
        )

    def mass_at(self, point: Basic) -> Expr:
        n, masses = self.args
        inside = And(self.support(point), *(Contains(k, S.Integers) for k in point))
        ways = (choose(n - Add(*point[:i]), k) for i, k in enumerate(point[:-1]))
        return on_support(inside, lambda: Mul(*ways, *map(pow, masses, point)))

    def table(self) -> Atoms:
        n, masses = self.args
        return [
            (Tuple(*counts), factorial(n) // prod(map(factorial, counts)) * Mul(*map(pow, masses, counts)))
            for counts in compositions(n.p, self.dimension)
        ]

    def summands(self) -> tuple[Distribution, int] | None:
        n, masses = self.args
        units = (Tuple(*(int(i == j) for j in range(self.dimension))) for i in range(self.dimension))
        return (Finite.of(zip(units, masses, strict=True)), n.p) if n.is_Integer and n > 0 else None
