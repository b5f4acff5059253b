"""The joint law of some expressions in finite variables and samples."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from sympy import And, Basic, Eq, Expr, Tuple

from exactlearn.errors import NoClosedForm
from exactlearn.model.branching import Indicator
from exactlearn.model.draws import sample_leaves, sample_size, write_out_draws
from exactlearn.model.samples import Sample
from exactlearn.model.scope import TEMPLATE, Source, ancestry, in_order, sources, substitute
from exactlearn.model.statistics import AtLeastScore, Draw, Statistic, Total
from exactlearn.model.variables import Seal

from .columns import Scaled
from .convolution import law_factor
from .meet_in_the_middle import Halves
from .nested_sums import Fold
from .network import Part, joint_table
from .recurrence import mean_by_recurrence
from .sums import Block, Summand, blocks, decoded, encode, fold, from_counts, order_statistic, rank_of
from .table import Table


@dataclass(frozen=True)
class _Problem:
    """Expressions in variables, and in statistics of samples that are independent of all else."""

    exprs: Sequence[Basic]
    found: Sequence[Summand | Table]
    seals: Sequence[Seal]

    @cached_property
    def fold(self) -> Fold | None:
        summands = [part for part in self.found if isinstance(part, Summand)]
        return (
            Fold.if_quicker(self.exprs, summands)
            if len(summands) == len(self.found) and not self.seals
            else None
        )

    @cached_property
    def parts(self) -> list[Part | Block]:
        summands = [part for part in self.found if isinstance(part, Summand)]
        parts: list[Part] = [part for part in self.found if isinstance(part, Table)]
        linked = {parent for seal in self.seals for parent in seal.parents}
        for seal in self.seals:
            may_add = len(self.seals) + len(self.found) > 1 or seal.law.summands()
            if may_add and not seal.parents and seal not in linked and seal.law.size:
                draw, copies = law_factor(seal.law, seal.variables)
                if all(isinstance(column, Scaled) for column in draw.columns.values()):
                    summands.append(Summand(draw, copies, seal.variables))
                    continue
            parts.append(seal)
        laws = (seal.law for seal in self.seals if seal.parents)
        return [*parts, *(blocks([*self.exprs, *laws], summands) if summands else ())]

    def table(self) -> Table:
        if self.fold:
            return self.fold.table()
        return joint_table(self.exprs, [p.table() if isinstance(p, Block) else p for p in self.parts])

    def mean(self) -> Expr | None:
        """The mean of the one expression, if there is a quicker way to it than the table."""
        (expr,) = self.exprs
        if not all(isinstance(part, Summand) and part.is_plain for part in self.found):
            return None
        if len(self.found) == 1 and not self.seals:
            halves = Halves.if_quicker(expr, cast(Summand, self.found[0]))
            if halves and (not self.fold or halves.beats(self.fold.rows)):
                return halves.mean()
        if self.fold or len(self.parts) != 1 or not isinstance(block := self.parts[0], Block):
            return None
        return mean_by_recurrence(expr, block)


def tabulate(exprs: Sequence[Basic], scopes: frozenset[int]) -> Table:
    """The joint law, keyed by position. Sources in these scopes are random; all else is a parameter."""
    problem = _reduced(exprs, scopes)
    return problem if isinstance(problem, Table) else problem.table()


def mean_or_table(expr: Basic, scopes: frozenset[int]) -> Expr | Table:
    """The mean if it can be had without the law, and otherwise the law."""
    problem = _reduced([expr], scopes)
    if isinstance(problem, Table):
        return problem
    mean = problem.mean()
    return problem.table() if mean is None else mean


def _reduced(exprs: Sequence[Basic], scopes: frozenset[int]) -> _Problem | Table:
    random = [source for source in ancestry(sources(*exprs)) if source.scope in scopes]
    seals = [source for source in random if isinstance(source, Seal)]
    leaves = sample_leaves([*exprs, *(seal.law for seal in seals if seal.parents)], scopes)
    for leaf in leaves:
        if isinstance(leaf, Draw):
            return _reduced(write_out_draws(Tuple(*exprs), leaf.sample).args, scopes)
    statistics = [leaf for leaf in leaves if isinstance(leaf, Statistic) and not leaf.free_slots]
    if entangled := _entangled(statistics, seals):
        return _by_cases(entangled[0], exprs, scopes)
    for statistic in statistics:
        if any(source.scope in scopes for source in sources(*statistic.args[2:])):
            return _reduced(_unnested(statistic, Tuple(*exprs)).args, scopes)
    if stuck := next((leaf for leaf in leaves if not isinstance(leaf, Statistic) or leaf.free_slots), None):
        return _reduced(write_out_draws(Tuple(*exprs), stuck.sample, every=True).args, scopes)
    by_sample = defaultdict(list)
    for statistic in statistics:
        by_sample[statistic.sample].append(statistic)
    found = [_sample_part(sample, mine) for sample, mine in by_sample.items()]
    return _Problem(exprs, found, seals)


def _entangled(statistics: Sequence[Statistic], seals: Sequence[Seal]) -> list[Seal]:
    """The variables that keep a sample from being independent of everything else."""
    involved: set[Source] = set()
    for statistic in statistics:
        involved |= statistic.sample.parents | sources(*statistic.args[2:])
    return [seal for seal in seals if seal in involved]


def _by_cases(seal: Seal, exprs: Sequence[Basic], scopes: frozenset[int]) -> Table:
    """The law of total probability, over the values of one variable."""
    variables, cases = _cases(seal, scopes)
    tables = []
    for values, mass in cases:
        if mass != 0:
            fixed = substitute(Tuple(*exprs), dict(zip(variables, values, strict=True)))
            case = tabulate([*fixed, mass], scopes).reweighted(len(exprs))
            tables += [case] if len(case) else []
    return Table.stacked(tables).merged()


def _cases(seal: Seal, scopes: frozenset[int]) -> tuple[Sequence[Basic], list[tuple[Sequence[Basic], Expr]]]:
    """The variables of the seal, or of an ancestor if need be, and their values with a weight for each."""
    parents = [parent for parent in in_order(seal.parents) if parent.scope in scopes]
    variables = seal.variables
    if any(isinstance(parent, Sample) for parent in parents):
        # Its table may hold statistics, and putting those into another sample would tie the two.
        possible = [values for values, _ in tabulate(variables, scopes).atoms(range(len(variables)))]
        if not all(value.is_number for values in possible for value in values):
            raise NoClosedForm(
                f"a sample is tied to {seal}, whose values are symbolic: give numbers for them"
            )
        return variables, [(values, Indicator(And(*map(Eq, variables, values)))) for values in possible]
    if seal.law.size is not None:
        return variables, [(v.args if isinstance(v, Tuple) else [v], mass) for v, mass in seal.law.table()]
    if not parents:
        raise NoClosedForm(f"a sample is tied to {seal} ~ {seal.law}, which has no finite table of values")
    return _cases(cast(Seal, parents[0]), scopes)


def draw_values(sample: Sample, scopes: frozenset[int]) -> list[tuple[Basic, ...]]:
    """The values that one draw can take."""
    table = tabulate(sample.templates.args, scopes | {TEMPLATE})
    return [values for values, _ in table.atoms(range(len(sample.templates)))]


def count_of(sample: Sample, scope: Basic, values: Sequence[Basic]) -> Basic:
    """How many of the draws have these values."""
    slots = Total.make(scope, sample).slots.values()
    return Total.make(scope, sample, Indicator(And(*map(Eq, slots, values))))


def _unnested(statistic: Statistic, exprs: Tuple) -> Tuple:
    """Rewrites a statistic whose body holds another, by the counts of each possible draw if it can."""
    sample = statistic.sample
    possible = [] if isinstance(statistic, AtLeastScore) else draw_values(sample, frozenset())
    if not possible or not all(value.is_number for values in possible for value in values):
        return write_out_draws(exprs, sample, every=True)
    counts = [count_of(sample, statistic.args[0], values) for values in possible]
    bodies = [statistic.at(dict(zip(statistic.slots, values, strict=True)))[0] for values in possible]
    return substitute(exprs, {statistic: from_counts(statistic, list(zip(bodies, counts, strict=True)))})


def _sample_part(sample: Sample, statistics: Sequence[Statistic]) -> Summand | Table:
    n = sample_size(sample)
    templates = {template.name: template for template in sample.templates}
    bodies = [body for statistic in statistics for body in statistic.at(templates)]
    draw = tabulate(bodies, frozenset([TEMPLATE]))
    rank = rank_of(statistics[0]) if len(bodies) == 1 and not draw.exponents else None
    if rank and isinstance(draw.columns[0], Scaled):
        return order_statistic(draw.with_columns({statistics[0]: draw.columns[0]}), statistics[0], n, rank)
    columns = (draw.columns[place] for place in range(len(bodies)))
    at_draw = {statistic: [next(columns) for _ in statistic.bodies] for statistic in statistics}
    encodings = {statistic: encode(statistic, mine) for statistic, mine in at_draw.items()}
    pieces = {(s, i): piece for s, encoding in encodings.items() for i, piece in enumerate(encoding.pieces)}
    if any(encoding.combine for encoding in encodings.values()):
        table = fold(draw.with_columns(pieces), n, encodings)
        return table.with_columns(decoded(table, encodings))
    sums = dict.fromkeys(s for s in statistics if isinstance(s, Total) and isinstance(at_draw[s][0], Scaled))
    keyed = {key[0] if key[0] in sums else key: piece for key, piece in pieces.items()}
    return Summand(
        draw.with_columns(keyed), n, [*sums], {s: e for s, e in encodings.items() if s not in sums}
    )
