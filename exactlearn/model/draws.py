"""Takes single draws out of a sample, as plain variables that are independent of the rest of it."""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Basic, Tuple

from exactlearn.errors import NoClosedForm
from exactlearn.limits.budget import MOST_DRAWS, check_count

from .branching import Minimum
from .samples import Sample
from .scope import Substitution, ancestry, sources
from .statistics import AtLeastScore, Draw, OfSample, Ranked, Statistic, Total
from .structure import distinct_parts
from .variables import Seal


def sample_size(sample: Sample) -> int:
    if not sample.n.is_Integer:
        raise NoClosedForm(
            f"no rule answers this for a sample of symbolic size {sample.n}: give the size as a number, "
            "or ask about a polynomial in sums and means"
        )
    return sample.n.p


def sample_leaves(exprs: Iterable[Basic], scopes: Iterable[int]) -> list[OfSample]:
    """The draws and statistics of the samples in these scopes, outer ones before those inside them."""
    wanted = frozenset(scopes)
    return [
        leaf for leaf in distinct_parts(exprs) if isinstance(leaf, OfSample) and leaf.sample.scope in wanted
    ]


def leaves_of(sample: Sample, expr: Basic) -> list[OfSample]:
    """The sample's draws and statistics in the expression and in the laws of its variables."""
    laws = [seal.law for seal in ancestry(sources(*expr.args)) if isinstance(seal, Seal) and seal.parents]
    return [leaf for leaf in sample_leaves([expr, *laws], [sample.scope]) if leaf.sample == sample]


def _against_own_extreme(event: Basic) -> Basic:
    """X = max(X, M) says that X >= M, and likewise for the other comparisons."""
    for claim in (event, event.reversed):
        draw, extreme = claim.args
        if isinstance(extreme, Minimum) and draw in extreme.args:
            others = extreme.assemble(*(arg for arg in extreme.args if arg != draw))
            wins, reaches, misses = (
                (draw <= others, "<=", ">") if extreme.direction > 0 else (draw >= others, ">=", "<")
            )
            return (
                wins
                if claim.rel_op in ("==", reaches)
                else ~wins
                if claim.rel_op in ("!=", misses)
                else event
            )
    return event


class _Separation(Substitution):
    def __init__(self, sample: Sample, positions: Iterable[int]) -> None:
        super().__init__()
        self.sample = sample
        self.draws = {i: sample.fresh_draw(str(i), sample.scope)[1] for i in sorted(positions)}

    def _compound(self, expr: Basic) -> Basic:
        if isinstance(expr, Draw) and expr.sample == self.sample:
            return self.draws[expr.position.p][expr.name]
        new = super()._compound(expr)
        if new is not expr and new.is_Relational:
            return _against_own_extreme(new)
        if not (isinstance(new, Statistic) and new.sample == self.sample):
            return new
        rows = [new.at(draw) for draw in self.draws.values()]
        if (left := self.sample.n - len(rows)) != 0:
            kind = Total if isinstance(new, Total) else type(new)
            rows.append(Tuple(kind.make(new.args[0], self.sample.resized(left), *new.bodies)))
        return new.combine(rows)


def write_out_draws(expr: Basic, sample: Sample, every: bool = False, leaves_some: bool = False) -> Basic:
    """The expression with variables for the draws that it names, or for every draw.

    `leaves_some` says that the sample is known to have more draws than those named.
    """
    leaves = leaves_of(sample, expr)
    positions = {leaf.position for leaf in leaves if isinstance(leaf, Draw)}
    if symbolic := [position for position in positions if not position.is_Integer]:
        raise NoClosedForm(f"the position {symbolic[0]} of a draw must be a number")
    if every or any(isinstance(leaf, (Ranked, AtLeastScore)) for leaf in leaves):
        check_count(sample_size(sample), MOST_DRAWS, "draws written out one by one")
        positions = set(range(1, sample_size(sample) + 1))
    elif not leaves_some and not all(isinstance(leaf, (Draw, Total)) for leaf in leaves):
        sample_size(sample)  # the other draws might be none, and then have no extreme
    return _Separation(sample, map(int, positions))(expr)
