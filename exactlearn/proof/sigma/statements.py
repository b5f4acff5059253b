"""Claims about sigma-algebras: that something is measurable, and that a kernel is a posterior."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import prod
from typing import Any, Self

from sympy import Basic, Lambda, Set, Tuple

from exactlearn.errors import InvalidModel
from exactlearn.model.branching import Indicator
from exactlearn.model.context import Statement
from exactlearn.model.distribution import Distribution, equals
from exactlearn.model.draws import sample_size
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.printing import Pen
from exactlearn.model.reading import coordinates, is_event, protect, read_point
from exactlearn.model.samples import Sample
from exactlearn.model.scope import FREE, ancestry, check_names, in_order, sources, substitute
from exactlearn.model.sigma import (
    MOST_POINTS,
    FiniteSpace,
    Generated,
    SigmaAlgebra,
    as_number,
    check_size,
    read_quantities,
    sigma,
    write_generated,
)
from exactlearn.model.variables import RandomVariable, Seal


def columns(quantities: Iterable[Basic]) -> list[Basic]:
    """Numbers that say just what the quantities say: an event's indicator, and each draw of a sample."""
    found: list[Basic] = []
    for quantity in quantities:
        if not isinstance(quantity, Sample):
            found.append(as_number(quantity))
            continue
        size, values = sample_size(quantity), prod(seal.law.size or 2 for seal in quantity.seals)
        check_size(
            max(values, 2) ** min(size, MOST_POINTS.bit_length()), f"the space of the sample {quantity}"
        )
        found += [c for position in range(1, size + 1) for c in coordinates(quantity.draw(position))]
    return found


def mentioned(expr: Basic) -> list[Basic]:
    """The samples and variables in the expression, each variable with its fellow coordinates."""
    return [part for s in in_order(sources(expr)) for part in (s.variables if isinstance(s, Seal) else [s])]


def applied(function: Lambda, point: Iterable[Basic]) -> Basic:
    arguments = tuple(point)
    if len(function.variables) != len(arguments):
        raise InvalidModel(
            f"{function} takes {len(function.variables)} argument(s), and must take {len(arguments)}: "
            "one for each coordinate"
        )
    return substitute(protect(function.expr), dict(zip(function.variables, arguments, strict=True)))


def read_algebra(algebra: Any) -> SigmaAlgebra:
    if not isinstance(algebra, SigmaAlgebra):
        raise InvalidModel(f"{algebra} is not a sigma-algebra: write sigma(...) or MeasurableSpace(...)")
    return algebra


def _read_on_space(subject: Any, space: FiniteSpace) -> Basic:
    if isinstance(subject, FiniteSpace):
        if subject.labels.keys() != space.labels.keys():
            raise InvalidModel("these sigma-algebras are on different points: give both the same set")
        return subject
    if isinstance(subject, (list, tuple, set, frozenset, range, Set)):
        return space.read_subset(subject)
    if not isinstance(subject, Lambda) or sources(subject):
        raise InvalidModel(
            f"{subject} does not live on this space: give a subset, or a Lambda of a point's coordinates; "
            "for random variables use sigma(...)"
        )
    list(read_quantities(applied(subject, coordinates(next(iter(space.labels))))))  # refuses a misfit
    return protect(subject)


class Measurable(Statement):
    """That a random quantity, event or sample is measurable, or that a sigma-algebra lies inside another.

    Under `sigma(...)` this is meant almost surely: outcomes of probability zero do not count. On a
    `MeasurableSpace` the subject is a subset, or a `Lambda` of a point's coordinates.
    """

    def __new__(cls, subject: Any, algebra: Any) -> Self:
        if isinstance(read_algebra(algebra), FiniteSpace):
            return cls.make(_read_on_space(subject, algebra), algebra)
        parts = list(read_quantities(subject))
        check_names(ancestry(sources(*parts, algebra)))
        if isinstance(subject, Generated):
            return cls.make(subject, algebra)
        return cls.make(parts[0] if len(parts) == 1 else Tuple(*parts), algebra)

    @property
    def subject(self) -> Basic:
        return self.args[0]

    @property
    def algebra(self) -> SigmaAlgebra:
        return self.args[1]

    def notation(self, pen: Pen) -> str:
        subject, algebra = self.args
        if isinstance(subject, SigmaAlgebra):
            return pen(subject) + pen.either(" ⊆ ", r" \subseteq ") + pen(algebra)
        if is_event(subject) or (isinstance(subject, Tuple) and isinstance(algebra, FiniteSpace)):
            members = pen(subject) if is_event(subject) else pen.list(subject)
            return pen.curly(members) + pen.either(" ∈ ", r" \in ") + pen(algebra)
        if isinstance(subject, Lambda):
            arguments = subject.variables[0] if len(subject.variables) == 1 else Tuple(*subject.variables)
            written = pen(arguments) + pen.either(" ↦ ", r" \mapsto ") + pen(subject.expr)
        else:
            written = pen(subject)
        return written + pen.words(" is measurable under ") + pen(algebra)


def _read_kernel(kernel: Any, given: Any) -> Distribution:
    if isinstance(kernel, (Lambda, Mapping)):
        if isinstance(given, Generated) and len(given.args) > 1:
            raise InvalidModel("a sigma-algebra has no order for the kernel's arguments: pass given= a list")
        observed = columns(read_quantities(given))
        if isinstance(kernel, Lambda):
            kernel = applied(kernel, observed)
        else:
            points = [Tuple(*coordinates(read_point(key))) for key in kernel]
            if any(len(point) != len(observed) for point in points):
                raise InvalidModel(f"each key of the kernel must have {len(observed)} coordinate(s)")
            weights = (Indicator(equals(Tuple(*observed), point)) for point in points)
            kernel = Mixture(list(zip(weights, kernel.values(), strict=True)))
    if not isinstance(kernel, Distribution):
        raise InvalidModel(
            f"{kernel} is not a kernel: give a law, a Lambda that returns a law, or {{observed value: law}}"
        )
    return kernel


def _draw(kernel: Distribution, targets: Tuple, observed: Tuple) -> Tuple:
    """Variables with the kernel as their law, named after the targets."""
    found = ancestry(sources(kernel, targets, observed))
    check_names(found)
    taken = {name for source in found for name, _, _ in source.claims()}
    names = []
    for target in targets:
        name = (target.name if isinstance(target, RandomVariable) else "T") + "'"
        while name in taken:
            name += "'"
        taken.add(name)
        names.append(name)
    return Tuple(*Seal(tuple(names), kernel, FREE, origin="kernel").variables)


class PosteriorVersion(Statement):
    """That the kernel K is a version of the law of the target T given Y.

    K must depend on Y alone, and P(T in A, Y in B) = E[K(Y, A) 1{Y in B}] for all sets A and B. It is a
    law whose parameters may be random, a `Lambda` of Y that returns a law, or `{value of Y: law}`.
    """

    # args: (a draw from the kernel, targets, observed)

    def __new__(cls, kernel: Any, target: Any, given: Any) -> Self:
        sigma(given)  # refuses what is not random
        law = _read_kernel(kernel, given)
        targets, observed = Tuple(*columns(read_quantities(target))), Tuple(*read_quantities(given))
        if law.dimension != len(targets):
            raise InvalidModel(f"the kernel has {law.dimension} coordinate(s), and the target {len(targets)}")
        return cls.make(_draw(law, targets, observed), targets, observed)

    @property
    def kernel(self) -> Distribution:
        return self.args[0][0].source.law

    def notation(self, pen: Pen) -> str:
        _, targets, observed = self.args
        given = (write_generated(pen, [part]) if is_event(part) else pen(part) for part in observed)
        inside = pen.list(targets) + pen.either(" | ", r" \mid ") + (", ".join(given) or pen(sigma()))
        posterior = pen.either("Law", r"\mathcal{L}") + pen.round(inside)
        return pen(self.kernel) + pen.words(" is a version of ") + posterior
