"""Best actions that a law gives directly: quantiles under a pinball loss, modes under the 0-1 loss."""

from __future__ import annotations

from itertools import chain, count

from sympy import (
    Abs,
    Basic,
    Contains,
    Expr,
    FiniteSet,
    Integer,
    Interval,
    S,
    Set,
    ceiling,
    floor,
)

from exactlearn import decide
from exactlearn.engine.rules.quantiles.questions import UpperQuantileAt, unmixed
from exactlearn.errors import NoClosedForm, TooLarge
from exactlearn.model.branching import Cases, Maximum, Minimum
from exactlearn.model.context import Context
from exactlearn.model.laws.base import Distribution, QuantileAt
from exactlearn.model.laws.countable import Poisson, Waiting
from exactlearn.model.laws.counts import Binomial
from exactlearn.model.named import Computed, SetValued
from exactlearn.model.queries import average_over

from .minimisers import nearest

_MOST_VALUES = 1_000


class Between(Computed, SetValued):
    """The best actions under a pinball loss, with args (least quantile, greatest quantile, size, actions)."""

    text = "nearest([%s, %s], if %s is finite, in %s)"
    latex = (
        r"\operatorname{nearest}\left(\left[%s, %s\right], \text{ if } %s \text{ is finite, in } %s\right)"
    )
    meaning = "the risk falls up to the first quantile and rises after the last, unless it is always infinite"

    def compute(self, context: Context) -> Basic:
        low, high, size, actions = self.args
        best = nearest(low, high, actions, context)
        sizes = (
            [*zip(size.options, size.events(), strict=True)] if isinstance(size, Cases) else [(size, S.true)]
        )
        if any(value.has(S.Infinity) and value is not S.Infinity for value, _ in sizes):
            raise NoClosedForm(f"cannot tell whether the mean {size} is finite: give numbers for its symbols")
        return Cases((actions if value is S.Infinity else best, event) for value, event in sizes)


def best_quantiles(law: Distribution, level: Expr, actions: Interval) -> Set:
    size = S.One if _has_a_mean(law) else average_over(law, "T", Abs)
    return Between.make(QuantileAt.make(law, level), UpperQuantileAt.make(law, level), size, actions)


def _has_a_mean(law: Distribution) -> bool:
    return law.sizes is not None or not any(end.is_infinite for end in law.extent)


def _peak(law: Distribution) -> Expr | None:
    """The number c such that the mass at k exceeds that at k - 1 just when k < c, and ties when k = c."""
    if isinstance(law, Poisson):
        return law.args[0]
    if isinstance(law, Binomial):
        return (law.args[0] + 1) * law.args[1]
    if isinstance(law, Waiting):
        successes, p, start = law.parts
        return start + (successes - 1) * (1 - p) / p
    return None


def modes(law: Distribution, actions: Set) -> Set:
    """The most probable of the actions, for a law whose atoms cannot be listed."""
    low, high = law.extent
    if actions == S.Reals and (peak := _peak(law)) is not None:
        return FiniteSet(*(Minimum(high, Maximum(low, end)) for end in (ceiling(peak) - 1, floor(peak))))
    parts = [(weight, part) for weight, part in unmixed(law) if not part.is_continuous]
    starts = [part.extent[0] for _, part in parts if part.size is None]
    if law.free_symbols or not all(start.is_Integer for start in starts):
        raise NoClosedForm(f"cannot find the most probable values of {law}: give a finite set as over=")
    listed = [value for _, part in parts if part.size is not None for value, _ in part.table()]
    unseen, best = sum(weight for weight, _ in parts), S.Zero
    found: list[Expr] = []
    others = (k for k in map(Integer, count(min(starts))) if k not in listed)
    for _, point in zip(range(_MOST_VALUES), chain(dict.fromkeys(listed), others), strict=False):
        mass = law.mass_at(point)
        unseen -= mass
        order = _sign(mass - best, law) if Contains(point, actions) is S.true else -1
        if order >= 0 and mass != 0:
            best, found = mass, [point] if order else [*found, point]
        if _sign(unseen - best, law) < 0 or (point not in listed and point >= actions.sup):
            return FiniteSet(*found) if found else actions
    raise TooLarge(f"the most probable value of {law} is not among its first {_MOST_VALUES:,}: narrow over=")


def _sign(difference: Basic, law: Distribution) -> int:
    if (order := decide.sign(difference)) is None:
        raise NoClosedForm(f"cannot compare the masses of {law}: give a finite set as over=")
    return order
