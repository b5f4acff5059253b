"""What each name of a typed step is used as: random or fixed, whole or real, a set, a count or a density."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from exactlearn.model.distribution import Convention

from ..models.laws import conventions_for
from .randomness import random_keys
from .scripts import INDEX_LETTERS
from .shapes import Size, Slot, Typing, named_parts
from .terms import INFINITY, ONE, Key, Term, factors, free_keys, is_letter, minus, subterms, untyped
from .usage import Usage
from .writing import written, written_name

_FUNCTIONALS = frozenset(
    [*"DHIJQRVh", "KL", "ell", "l"]
)  # these take a conditioning bar, and are no densities
_CHANCES = frozenset([*"pqr", "theta", "gamma", "rho"])
_SIGNED = frozenset([*"abcxyzuXYZ", "rho", "mu"])
_POSITIVE = frozenset(["sigma", "tau", "lambda", "n", "N", "nu", "eta", "epsilon", "delta"])


@dataclass(frozen=True)
class Independence:
    """The stems of the variables that are independent, and of the families whose members have one law."""

    groups: tuple[frozenset[str], ...] = ()  # an empty one stands for all
    alike: tuple[frozenset[str], ...] = ()

    def holds(self, stem: str, is_alike: bool = False) -> bool:
        return any(not group or stem in group for group in (self.alike if is_alike else self.groups))


class Roles:
    def __init__(
        self, typing: Typing, terms: Sequence[Term], usage: Usage, independence: Independence
    ) -> None:
        self.typing, self.terms, self.independence = typing, terms, independence
        parts = self.parts = [part for each in terms for part in subterms(each)]
        self.random = random_keys(
            terms, usage, [slot.key for slot, kind in typing.kinds.items() if kind == "matrix"]
        )
        self.free = frozenset().union(*map(free_keys, terms)) - self.random
        binders = [part for part in parts if part.op in ("over", "integral")]
        self.sets = {part.args[2].label for part in binders if len(part.args) == 3}
        self.densities = {
            part.args[0].label
            for part in parts
            if part.op == "call"
            and part.args[0].label.stem not in _FUNCTIONALS
            and (part.label or (len(part.args) > 2 and part.args[0].label.stem in ("p", "q")))
        }
        moving = {part.args[0].label for part in parts if part.op in ("integral", "derivative")}
        series = [part for part in binders if part.label in ("sum", "prod")]
        self.counts = {key for part in series if len(part.args) == 4 for key in free_keys(part.args[3])}
        sizes = (
            size.root.value
            for side in typing.groups
            for each in side
            for p in subterms(each)
            for size in p.shape or [p.label] * isinstance(p.label, Size)
        )
        self.counts |= {key for size in sizes if isinstance(size, Term) for key in free_keys(size)}
        scripts = (
            at for part in parts if part.op in ("name", "entry") for at in part.args[part.op == "entry" :]
        )
        self.indices = {key for at in scripts for key in free_keys(at)} - moving
        guards = (part for series_ in series for part in subterms(series_) if part.op == "indicator")
        self.whole = (
            self.indices
            | {
                key
                for guard in guards
                for key in free_keys(guard)
                if key.stem in INDEX_LETTERS and not key.tag
            }
            | self.counts
            | {key for p in series if len(p.args) == 4 for key in free_keys(p.args[2])}
        )
        self.counts |= {Key("n"), Key("N")} - moving - self.random
        chosen = [p.args for p in parts if p.op == "function" and p.label == "binomial" and len(p.args) == 2]
        latin = {key for key in self.free - moving if len(key.stem) == 1}
        self.whole |= latin & {key for _, bottom in chosen for key in free_keys(bottom)}
        self.counts |= (latin - self.whole) & {key for top, _ in chosen for key in free_keys(top)}
        self.counts -= {part.args[0].label for part in series}
        compared = {
            key for part in parts if part.op == "query" and part.label[0] == "P" for key in free_keys(part)
        }
        usual = {part.label for part in parts if part.op == "name" and part.label.stem in _POSITIVE}
        usual -= {key for key in usual if key.stem in ("eta", "epsilon", "delta") and key != Key(key.stem)}
        thresholds = {
            key
            for part in parts
            if part.op == "relation" and part.label[0] == ">"
            for key in free_keys(part.args[1])
        }
        divisors = {key for part in parts if part.op == "divide" for key in free_keys(part.args[1])}
        divisors |= {key for part in parts if part.op == "power" for key in free_keys(part.args[0])}
        usual |= thresholds & divisors & compared  # as in Markov's inequality
        self.positive = (usual - self.random) | (set(_positive_keys(parts)) - (compared & self.random))

    @cached_property
    def has_masses_only(self) -> bool:
        """Whether all its questions are joint masses that it sums over, which are then read as densities."""
        queries = [part for part in self.parts if part.op == "query"]
        items = [item for query in queries for group in query.args for item in group.args]
        events = [event for item in items for event in (item.args if item.op == "and" else [item])]
        bound = {part.args[0][:3] for part in self.parts if part.op == "over"}
        is_plain = all(event.label == "=" and event.args[0].op == "name" for event in events)
        return (
            is_plain
            and all(query.label[0] == "P" for query in queries)
            and any(e.args[1][:3] in bound for e in events)
        )

    @cached_property
    def has_several_laws(self) -> bool:
        return len({part.label[1] for part in self.parts if part.op == "query"} - {""}) > 1

    @cached_property
    def random_slots(self) -> list[Slot]:
        named = (part for each in self.terms for part in named_parts(each))
        return list(dict.fromkeys(slot for slot in map(self.typing.slot, named) if slot.key in self.random))

    def range_of(self, series: Term) -> tuple[Term, Term] | Size | None:
        """Its limits or its length; None if it runs through a set. A bare index has its range elsewhere."""
        variable, _, *ends = series.args
        if len(ends) == 2:
            return ends[0], ends[1]
        if not ends or ends[0].op != "list":
            return None
        for part in self.parts:
            if part.op == "over" and len(part.args) == 4 and part.args[0][:3] == variable[:3]:
                return part.args[2], part.args[3]
        is_index = variable.label in self.indices or variable.label.stem in INDEX_LETTERS
        return ends[0].label if is_index else None

    def is_antiderivative(self, integral: Term) -> bool:
        """Unlike the total in the denominator of Bayes' rule."""
        variable, body, *ends = integral.args
        has_density = any(part.op == "call" and self.is_density(part) for part in subterms(body))
        return not (ends or variable.shape or has_density) and variable.label in self.free

    @cached_property
    def chances(self) -> set[Key]:
        """The letters that lie between 0 and 1: p in (1 - p)^k, and the ratio of a geometric series."""
        series = (
            p for p in self.parts if p.label == "sum" and len(p.args) == 4 and p.args[3][:2] == INFINITY[:2]
        )
        bases = [
            part.args[0]
            for each in series
            if all(part.label not in ("factorial", "Gamma") for part in subterms(each))
            for part in factors(each.args[1])
            if part.op == "power" and each.args[0].label in free_keys(part.args[1])
        ]
        bases += [
            p.args[0]
            for p in self.parts
            if p.op == "power" and p.args[0].op == "add" and free_keys(p.args[1])
        ]
        letters = (part for part in self.parts if is_letter(part) and part.label.stem in _CHANCES)
        return {x.label for x in letters if x in bases or minus(ONE, x) in bases} & self.free

    def is_density(self, call: Term) -> bool:
        return call.args[0].label in self.densities and bool(
            call.label or all(arg.op in ("name", "relation") for arg in call.args[1:])
        )

    def joint(self, head: Term, items: Sequence[Term]) -> Iterator[tuple[str, list[Term]]]:
        """The factors of a joint density, as names with points. The order of its variables does not count."""
        named = {}
        for item in items:
            is_equation = item.op == "relation" and item.label == "="
            name, value = item.args if is_equation else (item, item)
            label = written_name(name.label._replace(accent="")) if name.op == "name" else "?"
            indices = name.args if is_equation and name.op == "name" else ()
            named[label, written(name if is_equation else value)] = [*indices, value]
        subjects = (item.args[0] if item.op == "relation" else item for item in items)
        stems = {key.stem for subject in subjects for key in free_keys(untyped(subject))}
        is_product = any(
            stems <= group or {stem.upper() for stem in stems} <= group for group in self.independence.groups
        )
        order = sorted(named)
        for part in [[each] for each in order] if is_product else [order] * bool(order):
            title = f"{written_name(head.label)}[{' '.join(label for label, _ in part)}]"
            yield title, [*head.args, *(point for each in part for point in named[each])]


def conventions_of(call: Term) -> Sequence[Convention]:
    """For a density that is written with its law's name, as in Bin(k; n, p), the meanings of that name."""
    head, point, *parameters = call.args
    stem = head.label.stem
    is_named = is_normal(call) or (parameters and len(stem) > 2 and not point.shape)
    return (
        conventions_for(stem, len(parameters)) if is_named and not head.label.tag and call.label < 2 else ()
    )


def is_normal(call: Term) -> bool:
    return call.args[0].label.stem == "N" and len(call.args) == 4


def _positive_keys(parts: Sequence[Term]) -> Iterator[Key]:
    """Each name that is a factor under a root or a logarithm."""
    for part in parts:
        is_power = part.op == "power" and not _is_whole(part.args[1])
        if is_power or (part.op == "function" and part.label in ("log", "lg", "Gamma")):
            for factor in factors(part.args[0]):
                is_even = (
                    factor.op == "power" and factor.args[1].op == "number" and factor.args[1].label % 2 == 0
                )
                if is_even and factor.args[0].op == "name" and factor.args[0].label.stem in _SIGNED:
                    continue
                base = factor.args[0] if factor.op == "power" else factor
                base = base.args[1] if base.op == "over" and base.label == "prod" else base
                for each in factors(base):
                    each = each.args[0] if each.op == "power" else each
                    if each.op in ("name", "call"):
                        yield (each.args[0] if each.op == "call" else each).label


def _is_whole(exponent: Term) -> bool:
    size = exponent.args[0] if exponent.op == "negative" else exponent
    return size.op == "number" and size.label.denominator == 1
