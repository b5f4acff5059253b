"""The sum of a random number of draws."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import Add, Basic, Eq, Expr, S, Tuple, bell

from exactlearn.errors import InvalidModel, NoClosedForm

from ..branching import Cases, Indicator, Maximum
from ..distribution import Distribution, Requirement
from ..queries import average_over
from ..reading import read_expression
from .counts import count, falling
from .finite import Dirac
from .mixture import Mixture


class Compound(Distribution):
    """The law of the sum of `n` independent draws from a law, where `n` may be random, and may be 0."""

    def __new__(cls, n: Any, law: Distribution) -> Compound:
        if not isinstance(law, Distribution) or law.dimension > 1:
            raise InvalidModel(
                "Compound takes the number of terms, and then the law of one, such as Poisson(2)"
            )
        return cls.assemble(read_expression(n), law)

    def requirements(self) -> Iterable[Requirement]:
        yield count(self.args[0], "the number of terms")

    @property
    def moment_scales(self) -> tuple[Expr, ...] | None:
        n, law = self.args
        each = law.moment_scales or law.extent
        return None if any(size.is_infinite for size in each) else (n, *(n * size for size in each))

    def moment(self, order: int) -> Expr:
        n, law = self.args
        moments = [law.moment(k) for k in range(1, order + 1)]
        if any(moment.has(S.Infinity, S.NaN) for moment in moments):
            return Cases([(S.Zero, Eq(n, 0)), (moments[-1], S.true)])
        return Add(*(falling(n, j) * bell(order, j, moments) for j in range(order + 1)))

    def mgf_at(self, t: Expr) -> Expr:
        return self.args[1].mgf_at(t) ** self.args[0]

    def mass_at(self, point: Basic) -> Expr:
        return average_over(self, "S", lambda total: Indicator(Eq(total, point)))

    def cdf_at(self, point: Basic) -> Expr:
        return average_over(self, "S", lambda total: Indicator(total <= point))

    def density_at(self, point: Expr) -> Expr:
        raise NoClosedForm(
            f"{self} may have an atom: for its density, take the Law of a variable that has it"
        )

    def as_mixture(self) -> Mixture | None:
        """No term, or else a named law, if sums of this law have one."""
        n, law = self.args
        if (named := law.repeated(Maximum(n, S.One))) is None:
            return None
        weights = Tuple(Indicator.assemble(Eq(n, 0)), Indicator.assemble(n > 0))
        return Mixture.make(weights, Tuple(Dirac.make(S.Zero), named))
