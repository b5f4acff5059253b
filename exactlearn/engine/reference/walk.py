"""Turns expressions into a program that makes their random choices one after another."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial, reduce
from typing import Any

from flint import fmpq
from sympy import Add, And, Basic, Expr, Mul, Or, S, Tuple

from exactlearn.errors import InvalidModel, NoClosedForm
from exactlearn.model.branching import Maximum, Minimum
from exactlearn.model.distribution import Distribution
from exactlearn.model.laws.finite import Finite
from exactlearn.model.laws.mixture import Mixture
from exactlearn.model.samples import Sample
from exactlearn.model.scope import TEMPLATE, Source, ancestry, in_order, sources
from exactlearn.model.statistics import AtLeastScore, Draw, OfSample, Ranked, Slot, Statistic
from exactlearn.model.variables import RandomVariable, Seal

from .datasets import Row, Table, add, combine, multisets, summarise, whole_number
from .masses import RATIONAL, SYMBOLIC, Effort, Masses
from .program import Cell, Program
from .values import (
    Value,
    any_undefined,
    arithmetic,
    from_sympy,
    is_gate,
    operands,
    operation,
    product,
    to_sympy,
)

_ASSOCIATIVE = (Add, And, Or, Minimum, Maximum)

# A value is filed under a variable, a slot or a statistic; or under (sample, position) for a draw, and
# (sample, None) for the multiset of the draws that no position names.
Key = Any


class ImproperLaw(InvalidModel):
    """Users' laws are checked when they are built, so this shows a fault in a law's own table."""


def joint_law(exprs: Sequence[Basic], scopes: frozenset[int]) -> dict[tuple[Basic, ...], Expr]:
    """The joint law of expressions or events. Sources outside these scopes are symbolic parameters.

    A value that does not exist is NaN.
    """
    masses = Masses(Effort())
    table = Walk(exprs, scopes, {}, masses).law()
    rational = [mass for mass in table.values() if isinstance(mass, fmpq)]
    if len(rational) == len(table) and sum(rational) != 1:
        raise ImproperLaw("the masses in a law's table do not total 1")
    masses.effort.spend(len(table) * (1 + len(exprs)) * RATIONAL)
    law = {tuple(map(to_sympy, row)): masses.write(mass) for row, mass in table.items()}
    return {row: mass for row, mass in law.items() if mass is not S.Zero}


def _parts(exprs: Iterable[Basic]) -> Iterator[Basic]:
    """Every subexpression once, from left to right, without entering a source."""
    seen, pending = set(), list(exprs)[::-1]
    while pending:
        if (expr := pending.pop()) not in seen:
            seen.add(expr)
            yield expr
            if not isinstance(expr, Source):
                pending.extend(reversed(expr.args))


def _parameters(law: Basic) -> list[Basic]:
    if not isinstance(law, (Distribution, Tuple)):
        return [law]
    return [parameter for arg in law.args for parameter in _parameters(arg)]


def _filled(law: Basic, values: Iterator[Value]) -> Basic:
    """The law with these parameters, not yet checked."""
    if isinstance(law, Distribution):
        return law.make(*(_filled(arg, values) for arg in law.args))
    return Tuple(*(_filled(arg, values) for arg in law)) if isinstance(law, Tuple) else to_sympy(next(values))


def _atoms(law: Distribution, effort: Effort) -> Iterator[tuple[Row, Expr]]:
    # A component without weight may be meaningless, so a mixture is taken apart before it is checked.
    if isinstance(law, Mixture) and not any_undefined(law.args[0]):
        for weight, component in law.components:
            yield from ((row, weight * mass) for row, mass in _atoms(component, effort))
        return
    if any_undefined(_parameters(law)):
        yield (S.NaN,) * law.dimension, S.One
        return
    law = law.assemble(*law.args)
    if law.size is None:
        raise NoClosedForm(f"the values of {law} cannot be listed, so enumeration cannot recheck this")
    digits = 0 if isinstance(law, Finite) else law.size  # a counting law's masses grow with its size
    effort.spend(SYMBOLIC + law.size * (SYMBOLIC // 5 + digits // 10))
    for value, mass in law.table():
        yield tuple(map(from_sympy, value if isinstance(value, Tuple) else [value])), mass


class Walk:
    def __init__(
        self, exprs: Sequence[Basic], scopes: frozenset[int], fixed: Mapping[Key, Value], masses: Masses
    ) -> None:
        self.exprs, self.scopes, self.masses, self.effort = exprs, scopes, masses, masses.effort
        self.program = Program(self.effort)
        self.cells: dict[Key, Cell] = {key: self.program.constant(value) for key, value in fixed.items()}
        self.draws: dict[Sample, list[Key]] = {}  # of the samples that are not summarised
        self.summaries: set[Basic] = set()
        random = [source for source in ancestry(sources(*exprs)) if source.scope in scopes]
        laws = [source.law for source in random if isinstance(source, Seal)]
        self.leaves = [part for part in _parts([*exprs, *laws]) if isinstance(part, OfSample)]

    def law(self) -> Table:
        for source in self._schedule():
            if isinstance(source, Sample):
                self._draw_sample(source)
            elif isinstance(source, Seal):
                inputs = [self._cell(parameter) for parameter in _parameters(source.law)]
                cells = self.program.choose(partial(self._table, source.law), inputs, len(source.names))
                self.cells.update(zip(source.variables, cells, strict=True))
        return self.program.run([self._cell(expr) for expr in self.exprs])

    def _schedule(self) -> list[Source]:
        """Each source just after those that it needs, so that few values are held at a time."""
        mentioned = [part for part in _parts(self.exprs) if isinstance(part, Source)]
        pending = sorted(mentioned, key=lambda source: source.generation)[::-1]
        order: dict[Source, None] = {}
        while pending:
            source = pending[-1]
            random = source.scope in self.scopes and source not in order
            needed = self._needed(source) if random else ()
            if waiting := [each for each in needed if each.scope in self.scopes and each not in order]:
                pending.extend(in_order(waiting))
            elif pending.pop() is source and random:
                order[source] = None
        return list(order)

    def _needed(self, source: Source) -> frozenset[Source]:
        if not isinstance(source, Sample):
            return source.parents
        inside = sources(*(leaf for leaf in self.leaves if leaf.sample == source))
        return source.parents.union(
            each for each in inside if not any(isinstance(one, Sample) for one in ancestry([each]))
        )

    def _table(self, law: Distribution, parameters: Row) -> Table:
        table: Table = {}
        for row, mass in _atoms(_filled(law, iter(parameters)), self.effort):
            if mass is not S.Zero:
                add(table, row, self.masses.read(mass))
        return table

    def _draw_sample(self, sample: Sample) -> None:
        leaves = [leaf for leaf in self.leaves if leaf.sample == sample]
        statistics = [leaf for leaf in leaves if isinstance(leaf, Statistic)]
        laws = [seal.law for seal in sample.seals]
        shared = [v for v in _parts(laws) if isinstance(v, RandomVariable) and v in self.cells]
        known: dict[Row, Table] = {}

        def one_draw(values: Row) -> Table:
            if values not in known:
                fixed = dict(zip(shared, values, strict=True))
                walk = Walk(sample.templates.args, frozenset([TEMPLATE]), fixed, self.masses)
                known[values] = walk.law()
            return known[values]

        size = whole_number(from_sympy(sample.n), "the size of a sample") if statistics else 0
        if leaves and len(statistics) == len(leaves) and all(map(self._stands_alone, statistics)):
            keys = [*shared, *self._reads(body for each in statistics for body in each.bodies)]

            def summary(values: Row) -> Table:
                atoms: Table = {}
                outside = dict(zip(keys, values, strict=True))
                for draw, mass in one_draw(values[: len(shared)]).items():
                    add(atoms, tuple(self._row(each, draw, outside) for each in statistics), mass)
                return summarise(statistics, atoms, size, self.effort)

            cells = self.program.choose(summary, [self.cells[key] for key in keys], len(statistics))
            self.cells.update(zip(statistics, cells, strict=True))
            self.summaries.update(statistics)
            return

        positions = self._positions(sample, leaves)

        def single(values: Row) -> Table:
            return {(draw,): mass for draw, mass in one_draw(values).items()}

        def others(values: Row) -> Table:
            draws, masses = zip(*one_draw(values).items(), strict=True)
            return {
                (tuple((draws[atom], count) for atom, count in zip(drawn, counts, strict=True)),): mass
                for drawn, counts, mass in multisets(masses, size - len(positions), self.effort)
            }

        self.draws[sample] = [(sample, place) for place in [*positions, *[None] * (size > len(positions))]]
        for key in self.draws[sample]:
            inputs = [self.cells[variable] for variable in shared]
            (self.cells[key],) = self.program.choose(others if key[1] is None else single, inputs, 1)

    def _positions(self, sample: Sample, leaves: Sequence[OfSample]) -> Sequence[int]:
        """The draws whose place in the sample matters."""
        named = {leaf.position for leaf in leaves if isinstance(leaf, Draw)}
        if all(each.is_Integer for each in named) and not any(isinstance(s, AtLeastScore) for s in leaves):
            return sorted(map(int, named))
        size = whole_number(from_sympy(sample.n), "the size of a sample")
        self.effort.spend(size * SYMBOLIC)
        return range(1, size + 1)

    def _stands_alone(self, statistic: Statistic) -> bool:
        """Whether all that its bodies mention, apart from its own draw, has been chosen already."""
        inside = sources(*statistic.args[2:])
        chosen = {key.source for key in self.cells if isinstance(key, RandomVariable)}
        chosen.update(self.draws, (each.sample for each in self.summaries))
        return (
            not statistic.free_slots
            and not (isinstance(statistic, Ranked) and sources(statistic.rank))
            and all(source in chosen for source in inside if source.scope in self.scopes)
        )

    def _reads(self, exprs: Iterable[Basic]) -> list[Key]:
        """The random values on which the expressions depend."""
        keys: dict[Key, None] = {}
        for part in _parts(exprs):
            if part in self.summaries or (isinstance(part, RandomVariable) and part in self.cells):
                keys[part] = None
            elif isinstance(part, Draw) and part.position.is_Integer and part.sample in self.draws:
                keys[part.sample, part.position.p] = None
            elif isinstance(part, OfSample):
                keys.update(dict.fromkeys(self.draws.get(part.sample, ())))
        return list(keys)

    def _cell(self, expr: Basic) -> Cell:
        if expr not in self.cells:
            self.cells[expr] = self._compile(expr)
        return self.cells[expr]

    def _compile(self, expr: Basic) -> Cell:
        if isinstance(expr, (OfSample, RandomVariable)) or not sources(expr):
            keys = self._reads([expr])
            if not keys:
                return self.program.constant(self._evaluate(expr, {}))
            return self.program.compute(
                lambda values: self._evaluate(expr, dict(zip(keys, values, strict=True))),
                [self.cells[key] for key in keys],
            )
        if isinstance(expr, _ASSOCIATIVE):
            return self._chain(operation(expr), expr.args)
        if isinstance(expr, Mul):
            gates, rest = [f for f in expr.args if is_gate(f)], [f for f in expr.args if not is_gate(f)]
            groups = [(partial(product, [0, 1]), gates), (partial(arithmetic, Mul), rest)]
            cells = [self._chain(*group) for group in groups if group[1]]
            return cells[0] if len(cells) == 1 else self.program.compute(partial(product, [0]), cells)
        return self.program.compute(operation(expr), [self._cell(each) for each in operands(expr)])

    def _chain(self, fold: Any, terms: Sequence[Basic]) -> Cell:
        """Takes each term in as soon as it is known, so that its variables can be dropped."""
        cells = sorted(map(self._cell, terms), key=lambda cell: cell.stage)
        return reduce(lambda so_far, cell: self.program.compute(fold, [so_far, cell]), cells)

    def _evaluate(self, expr: Basic, values: Mapping[Key, Value]) -> Value:
        if expr in values:
            return values[expr]
        if not expr.args or isinstance(expr, (RandomVariable, Slot, Source)):
            return from_sympy(expr)
        if isinstance(expr, Draw) and expr.sample in self.draws:
            position = self._evaluate(expr.position, values)
            if position is not S.NaN:
                whole_number(position, "the position of a draw")
            draw = values.get((expr.sample, position))
            names = [template.name for template in expr.sample.templates]
            return S.NaN if draw is None else draw[names.index(expr.name)]
        if isinstance(expr, Statistic):
            return self._statistic(expr, values)
        inputs = [self._evaluate(each, values) for each in operands(expr)]
        self.effort.spend(SYMBOLIC if any(isinstance(v, Expr) for v in inputs) else 2 * RATIONAL)
        return operation(expr)(inputs)

    def _row(self, statistic: Statistic, draw: Row, values: Mapping[Key, Value]) -> Row:
        inside = {**values, **dict(zip(statistic.slots.values(), draw, strict=True))}
        self.effort.spend(4 * RATIONAL)
        return tuple(self._evaluate(body, inside) for body in statistic.bodies)

    def _statistic(self, statistic: Statistic, values: Mapping[Key, Value]) -> Value:
        rank = [self._evaluate(statistic.rank, values)] if isinstance(statistic, Ranked) else []
        if statistic.sample not in self.draws:
            args = [*self._row(statistic, tuple(statistic.slots.values()), values), *rank]
            if any_undefined(args):
                return S.NaN
            return statistic.assemble(*statistic.args[:2], *map(to_sympy, args))
        dataset: list[tuple[Row, int]] = []
        for key in self.draws[statistic.sample]:
            dataset.extend(values[key] if key[1] is None else [(values[key], 1)])
        rows = [self._row(statistic, draw, values) for draw, _ in dataset]
        return S.NaN if any_undefined(rank) else combine(statistic, rows, [n for _, n in dataset], *rank)
