"""Joint laws of dependent variables: add one at a time, and forget what is no longer needed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from sympy import Basic, Tuple

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import SYMBOLIC_VALUES, check_count, check_table
from exactlearn.limits.guard import progress
from exactlearn.model.distribution import Distribution
from exactlearn.model.scope import substitute
from exactlearn.model.variables import Seal

from .columns import Array, Column, Scaled, concatenate, groups
from .convolution import ExponentLattice, law_factor
from .program import Program, evaluated, occurrences
from .table import Exponent, Table

Part = Seal | Table  # a variable, or a finished table of statistics that is independent of the rest
_FEW_CASES = 4  # values of the parents that are put into a law one by one


def _leaves(part: Part) -> Sequence[Basic]:
    if isinstance(part, Seal):
        return part.variables
    return [key for key in part.columns if not isinstance(key, Exponent)]


def _generation(part: Part) -> int:
    return part.generation if isinstance(part, Seal) else 0


def _ordered(exprs: Sequence[Basic], parts: Sequence[Part]) -> list[Part]:
    """Parents just before they are needed, and otherwise in order of appearance."""
    owners = {leaf: part for part in parts for leaf in _leaves(part)}
    mentioned = [owners[leaf] for leaf in occurrences(Tuple(*exprs), owners)]
    mentioned.sort(key=_generation)
    placed: dict[int, Part] = {}
    pending = mentioned[::-1]
    while pending:
        part = pending[-1]
        needed = occurrences(part.law, owners) if isinstance(part, Seal) and part.parents else ()
        if waiting := [owners[leaf] for leaf in needed if id(owners[leaf]) not in placed]:
            pending.extend(sorted(waiting, key=_generation))
        else:
            placed.setdefault(id(part), pending.pop())
    return list(placed.values())


def _law_table(seal: Seal, law: Distribution) -> Table:
    if law.size is None:
        raise NoClosedForm(
            f"{seal} ~ {law} has no finite table of values, and no other rule answers this question; "
            "polynomials in it have exact expectations"
        )
    draw, copies = law_factor(law, seal.variables)
    return draw if copies == 1 else ExponentLattice([(draw, copies)]).expanded()


def _rational_cases(seal: Seal, parents: Mapping[Basic, Column], rows: int) -> tuple[Table, Array] | None:
    """The law's atoms for all rows of parents at once, and how many each row has, if all is rational."""
    if seal.law.size is None or seal.law.size > rows or len(seal.names) > 1:
        return None
    size = len(atoms := seal.law.table())
    check_table(rows * size, 64)
    columns = evaluated([part for atom in atoms for part in atom], parents, rows)
    values, masses = concatenate(columns[::2]), concatenate(columns[1::2])
    if not isinstance(values, Scaled) or not isinstance(masses, Scaled):
        return None
    by_row = np.arange(rows * size).reshape(size, rows).T
    possible = masses.numbers[by_row] != 0
    table = Table({seal.variables[0]: values}, masses.numbers, masses.denominator)
    return table.take(by_row[possible]), possible.sum(axis=1)


def _extend(table: Table, seal: Seal, parents: Sequence[Basic]) -> Table:
    if not parents:
        return table.times(_law_table(seal, seal.law))
    columns = [table.defined(parent) for parent in parents]
    first, group = groups(columns, len(table))
    cases = {parent: column.take(first) for parent, column in zip(parents, columns, strict=True)}
    if len(first) > _FEW_CASES and (found := _rational_cases(seal, cases, len(first))):
        stacked, counts = found
        return table.followed_by(stacked, (np.cumsum(counts) - counts)[group], counts[group])
    check_count(len(first), SYMBOLIC_VALUES, "laws worked out one by one")
    laws = [
        substitute(seal.law, {p: c.at(row) for p, c in zip(parents, columns, strict=True)}) for row in first
    ]
    given = [_law_table(seal, law) for law in laws]
    counts = np.array([len(each) for each in given])
    return table.followed_by(Table.stacked(given), (np.cumsum(counts) - counts)[group], counts[group])


def joint_table(exprs: Sequence[Basic], parts: Sequence[Part]) -> Table:
    """The joint law of the expressions, with their positions as keys."""
    order = _ordered(exprs, parts)
    stages = {leaf: stage for stage, part in enumerate(order) for leaf in _leaves(part)}
    program = Program(exprs, stages)
    parents = [
        list(dict.fromkeys(occurrences(part.law, stages))) if isinstance(part, Seal) and part.parents else []
        for part in order
    ]
    for stage, leaves in enumerate(parents):
        for leaf in leaves:
            program.keep(leaf, stage)
    table = Table.certain()
    with progress(len(order), "variables") as advance:
        for stage, part in enumerate(order):
            table = _extend(table, part, parents[stage]) if isinstance(part, Seal) else table.times(part)
            table = table.with_columns(program.run(stage, table.columns, len(table))).merged()
            advance()
    outputs = (program.column(output, table.columns, len(table)) for output in program.outputs)
    return table.with_columns(dict(enumerate(outputs)))
