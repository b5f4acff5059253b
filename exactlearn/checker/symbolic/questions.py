"""One relation between terms, with what it may assume, under the likely types of its names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any

from exactlearn.limits.budget import seconds_of
from exactlearn.limits.guard import within

from ..formulas import Unreadable
from .cancellation import cancelled
from .conditionals import with_plain_conditions
from .counterexamples import UNSPECIFIC, described
from .derivatives import with_dependence
from .estimates import TRIALS, agreement
from .expressions import Expressions
from .problems import FAILURES, QUICK_SECONDS, Problem, attempt
from .roles import Independence, Roles
from .shapes import LAYOUT, ROWS, Costs, Kind, Size, Slot, Typing, named_parts, size_of, slots_of, typings
from .terms import Key, Relation, Term, free_keys, letter, subterms, term
from .type_costs import costs_of
from .usage import Usage

MISFIT = "its shapes do not fit, however its names are typed"
_MOST_TYPINGS = 5
_COUNTS = [letter(stem) for stem in "nNmMKdpk"]


@dataclass
class Question:
    claim: Relation
    usage: Usage
    independence: Independence
    given: Sequence[Relation] = ()
    kinds: Mapping[Slot, Kind] | None = None  # if they are known from a step much like it

    @cached_property
    def _terms(self) -> list[Term]:
        sides = [side for each in (self.claim, *self.given) for side in each.sides]
        return with_dependence(with_plain_conditions(sides))

    def _sized(self, typing: Typing) -> Typing:
        for each, shape in typing.shapes.items():
            sizes = (size for size in shape or () if not size.is_one)
            for size, declared in zip(sizes, self.usage.current("sizes", each.key) or (), strict=False):
                size.unify(size_of(declared))
        _name_a_size(typing, frozenset().union(*map(free_keys, self._terms)))
        return typing

    def _typings(self, costs: Mapping[Slot, Costs] | None = None) -> Iterator[Typing]:
        terms, slot = self._terms, slots_of(self._terms)
        groups = list(zip(terms[::2], terms[1::2], strict=True))
        costs = costs or _only(self.kinds) or costs_of(terms, slot, self.usage)
        return map(self._sized, islice(typings(groups, costs, slot), _MOST_TYPINGS))

    @cached_property
    def typing(self) -> Typing | None:
        """The likeliest."""
        return attempt(QUICK_SECONDS, lambda: next(self._typings(), None))

    def _agreement(self, typing: Typing, trials: range = TRIALS, is_formal: bool = False) -> bool | None:
        signs = [each.sign for each in (self.claim, *self.given)]
        symmetric = [each.right.label for each in self.given if each.left == term("transpose", each.right)]
        return attempt(
            QUICK_SECONDS,
            lambda: agreement(
                Roles(typing, self._terms, self.usage, self.independence),
                signs,
                symmetric,
                trials,
                is_formal,
            ),
        )

    @cached_property
    def _layouts(self) -> list[Typing]:
        """The likeliest types, with the other layouts of gradients and of data."""
        if self.typing is None:
            return []
        kinds, parts = self.typing.kinds, (part for side in self.typing.groups[0] for part in subterms(side))
        if ROWS not in kinds and not any(part.op == "derivative" and part.shape for part in parts):
            return []
        others = (
            {**kinds, slot: kind}
            for slot in (LAYOUT, ROWS)
            if slot in kinds
            for kind in ("row", "column", "scalar")
        )
        found = (
            attempt(QUICK_SECONDS, partial(next, self._typings(_only(each)), None))
            for each in others
            if each != kinds and each[LAYOUT] != "scalar"
        )
        return list(filter(None, found))

    @cached_property
    def _agreements(self) -> list[bool | None]:
        first = self._agreement(self.typing) if self.typing else None
        return [first, *map(self._agreement, () if first else self._layouts)]

    @property
    def agreement(self) -> bool | None:
        """Whether it holds in floats under the likeliest types, if they show it."""
        return any(self._agreements) or (None if None in self._agreements else False)

    @cached_property
    def fails_formally(self) -> bool:
        """With its endless sums and integrals of unknown functions cut off."""
        return self.typing is not None and self._agreement(self.typing, is_formal=True) is False

    @property
    def fails_in_floats(self) -> bool:
        """For probabilities and for larger numbers alike."""
        typing = self.typing
        found = [typing and self._agreement(typing, range(trial, trial + 1)) for trial in TRIALS]
        return False in found and True not in found

    def _problem(self, typing: Typing, is_whole: bool = False) -> Problem:
        signs = [each.sign for each in (self.claim, *self.given)]
        first, *others = typing.groups
        groups = [first if is_whole or signs[0] != "=" else cancelled(*first), *others]
        relations = [Relation(left, sign, right) for (left, right), sign in zip(groups, signs, strict=True)]
        return Problem(Expressions(typing, self._terms, self.usage, self.independence), relations)

    @cached_property
    def _likeliest(self) -> Problem | str:
        try:
            found = (self._problem(typing) for typing in ([self.typing] if self.typing else self._typings()))
            return within(seconds_of(QUICK_SECONDS), lambda: next(found, MISFIT))
        except FAILURES as error:
            return str(error) if isinstance(error, Unreadable) else "it could not be worked out"

    @property
    def problem(self) -> Problem | None:
        """Under the likeliest types."""
        return None if isinstance(self._likeliest, str) else self._likeliest

    @property
    def refusal(self) -> str:
        """What in it is not read, if anything."""
        return self._likeliest if isinstance(self._likeliest, str) else ""

    @property
    def is_refuted(self) -> bool:
        return self.problem is not None and self.problem.is_refuted

    def slots(self, kind: Kind) -> set[Slot]:
        """Those of this kind, under the likeliest types."""
        typing = self.typing
        parts = (part for side in self._terms for part in named_parts(side))
        return (
            {s for s in map(typing.slot, parts) if typing.kinds.get(s, "scalar") == kind} if typing else set()
        )

    def has_arrays_as_scalars(self) -> bool:
        """Whether its likeliest types let several declared vectors or matrices commute."""
        if self.problem is None:
            return False
        parts = (part for side in self.problem.typing.groups[0] for part in subterms(side))
        arrays = {p.label: p.shape for p in parts if p.op == "name" and self.usage.is_array(p.label)}
        return len(arrays) > 1 and not all(arrays.values())

    def _is_proved_under(self, typing: Typing, is_quick: bool = True) -> bool:
        if self._agreement(typing) is False:
            return False
        problem = attempt(QUICK_SECONDS, lambda: self._problem(typing))
        return problem is not None and problem.is_proved(is_quick)

    def is_proved(self, is_quick: bool = True) -> bool:
        """Under the likeliest types, with either layout of gradients and of data."""
        if self.agreement is False or self.problem is None:
            return False
        if self._agreements[0] is not False and self.problem.is_proved(is_quick):
            return True
        return any(self._is_proved_under(typing, is_quick) for typing in self._layouts)

    def is_proved_otherwise(self) -> bool:
        """Under some less likely types."""
        return any(map(self._is_proved_under, islice(self._typings(), 1, None)))

    def counterexample(self) -> str:
        """For one that is refuted. Nothing, if it holds once its shared factors are put back."""
        typing = self.problem and self.problem.typing
        whole = attempt(QUICK_SECONDS, lambda: self._problem(typing, is_whole=True)) if typing else None
        if whole is None or not whole.trials:
            return UNSPECIFIC
        return described(whole) if whole.is_refuted else UNSPECIFIC if self.agreement is False else ""


def _only(kinds: Mapping[Slot, Any] | None) -> dict[Slot, Costs]:
    return {slot: {kind: 0} for slot, kind in (kinds or {}).items()}


def _name_a_size(typing: Typing, free: frozenset[Key]) -> None:
    """A size that matters, as in a trace or a sum with no range, is the count that the step is written in."""
    parts = [part for group in typing.groups for side in group for part in subterms(side)]
    sizes: list[Size] = [part.label for part in parts if isinstance(part.label, Size)]
    sizes += [p.args[0].shape[0] for p in parts if p.label in ("trace", "det", "abs") and p.args[0].shape]
    sizes += [part.shape[0] for part in parts if part.op == "name" and part.label.stem == "1"]
    unnamed = list(dict.fromkeys(size.root for size in sizes if size.root.value is None))
    counts = (each for each in _COUNTS if each.label in free and typing.shape_of(typing.slot(each)) is None)
    count = min(counts, key=[size.root.value for size in sizes].__contains__, default=None)
    if unnamed and count and (len(unnamed) == 1 or count.label.stem in "nN"):
        is_a_value = count.label.stem in "pk" and any(part.op == "over" for part in parts)
        unnamed[0].unify(Size(None if is_a_value else count))
