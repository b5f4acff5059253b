"""The atoms and the members of a finite sigma-algebra, as nouns whose values are sets of sets."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import chain, combinations
from typing import Any, Self

from sympy import Basic, FiniteSet, Integer, Tuple

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.limits.budget import over_budget, raised
from exactlearn.model.context import Context
from exactlearn.model.named import Computed, Defined, SetValued
from exactlearn.model.printing import Pen
from exactlearn.model.queries import Law
from exactlearn.model.reading import coordinates
from exactlearn.model.sigma import FiniteSpace, check_size, read_quantities

from .statements import columns, mentioned, read_algebra

_MOST_ATOMS = 10  # whose unions are listed

Labelled = Iterable[tuple[Basic, Hashable]]


def partition(labelled: Labelled) -> FiniteSet:
    """The sets of points that share a label."""
    blocks = defaultdict(list)
    for point, label in labelled:
        blocks[label].append(point)
    return FiniteSet(*(FiniteSet(*block) for block in blocks.values()))


class _Blocks(Computed, SetValued):
    """A partition into the points that no generator tells apart."""

    meaning = "grouping the points that no generator tells apart"
    checked_by = "enumeration"

    def labels(self, context: Context) -> dict[Basic, Hashable]:
        raise NotImplementedError

    def compute(self, context: Context) -> Basic:
        return partition(self.labels(context).items())

    def check(self, value: Basic, context: Context) -> bool:
        labels = self.labels(Context(context.conditions))
        points = [point for block in value.args for point in block.args]
        if len(points) != len(labels) or set(points) != set(labels):
            return False
        within = [{labels[point] for point in block.args} for block in value.args]
        return all(len(found) == 1 for found in within) and len(within) == len(set(labels.values()))


class BlocksOfSpace(_Blocks):
    text, latex = "atoms(%s)", r"\operatorname{atoms}\left(%s\right)"

    def labels(self, context: Context) -> dict[Basic, Hashable]:
        return self.args[0].labels


class BlocksOfLaw(_Blocks):
    """With args (the joint law of an outcome and the generators, the width of an outcome, their places)."""

    def _rows(self) -> list[tuple[tuple[Basic, ...], Basic]]:
        law = self.args[0]
        if law.size is None:
            raise NoClosedForm(f"the values of {law} cannot be listed, and so neither can the atoms")
        check_size(law.size, "this space")
        return [(coordinates(value), mass) for value, mass in law.table() if mass != 0]

    def labels(self, context: Context) -> dict[Basic, Hashable]:
        _, width, places = self.args
        labels: dict[Basic, Hashable] = {}
        for row, mass in self._rows():
            possible = context.truth(mass > 0)
            if possible is False:
                continue
            if possible is None:
                context.require(mass > 0)
            label = tuple(row[place] for place in places)
            if not all(value.is_Rational for value in (*label, *row[:width])):
                raise NoClosedForm(f"atoms are listed only for rational values, and one outcome has {row}")
            point = row[0] if width == 1 else Tuple(*row[:width])
            if labels.setdefault(point, label) != label:
                raise InvalidModel(
                    f"the outcome {point} does not fix the generators: add their variables to on="
                )
        return labels

    def check(self, value: Basic, context: Context) -> bool:
        settled = all(context.grants(mass > 0) or context.grants(mass <= 0) for _, mass in self._rows())
        return settled and super().check(value, context)

    def notation(self, pen: Pen) -> str:
        return pen.call("atoms", self.args[:1])


class Unions(Computed, SetValued):
    text, latex = "unions(%s)", r"\operatorname{unions}\left(%s\right)"
    meaning = "taking every union of atoms"
    checked_by = "enumeration"

    def compute(self, context: Context) -> Basic:
        atoms = [atom.args for atom in self.args[0].args]
        if 2 ** len(atoms) > (most := raised(2**_MOST_ATOMS)):
            raise over_budget(
                f"this sigma-algebra has 2^{len(atoms)} members, and the limit is {most:,}: "
                "ask for its Atoms instead",
                2 ** len(atoms),
                most,
            )
        check_size(sum(map(len, atoms)) * 2 ** (len(atoms) - 1), "the list of these members")
        choices = (chosen for count in range(len(atoms) + 1) for chosen in combinations(atoms, count))
        return FiniteSet(*(FiniteSet(*chain(*chosen)) for chosen in choices))

    def check(self, value: Basic, context: Context) -> bool:
        atoms, members = ({frozenset(each.args) for each in family.args} for family in (self.args[0], value))
        return len(members) == 2 ** len(atoms) and all(
            member == frozenset().union(*(atom for atom in atoms if atom <= member)) for member in members
        )


def _blocks(algebra: Any, on: Any) -> Basic:
    if isinstance(read_algebra(algebra), FiniteSpace):
        if on is not None:
            raise InvalidModel("a MeasurableSpace has its own points: leave out on=")
        return BlocksOfSpace.make(algebra)
    outcome = columns(mentioned(algebra) if on is None else read_quantities(on))
    if not outcome:
        raise InvalidModel("say what an outcome is: pass on= a variable, a sample or a list of them")
    generators = columns(algebra.args)
    joint = [*outcome, *(generator for generator in generators if generator not in outcome)]
    return BlocksOfLaw.make(Law(joint), Integer(len(outcome)), Tuple(*map(joint.index, generators)))


class Atoms(Defined, SetValued):
    """The least nonempty members of a finite sigma-algebra, each a set of outcomes.

    For `sigma(...)`, an outcome is a possible value of `on`: by default, of the variables and samples
    that the generators mention, each with its fellow coordinates.
    """

    text, latex = BlocksOfSpace.text, BlocksOfSpace.latex
    meaning = "the atoms come from the values of the generators"

    def __new__(cls, algebra: Any, on: Any = None) -> Self:
        return cls.make(_blocks(algebra, on), algebra)


class Members(Defined, SetValued):
    """All the sets in a finite sigma-algebra; `on` is as for `Atoms`."""

    text, latex = "members(%s)", r"\operatorname{members}\left(%s\right)"
    meaning = "the members are the unions of atoms"

    def __new__(cls, algebra: Any, on: Any = None) -> Self:
        return cls.make(Unions.make(_blocks(algebra, on)), algebra)
