"""Judges a chain under the usual reading that fails fewest steps, and holds each law to that reading."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, product

from ..formulas import READINGS, Tree, ambiguities
from ..formulas.numerals import WrittenDecimal
from ..items import Chain
from ..models.model_builder import FormulaSetting
from .steps import ChainJudge, Judged, unchecked

MOST_READINGS = 48
_HELD = ("ok", "rounded")


def _failures(steps: Sequence[Judged]) -> int:
    # A reading under which a step cannot be judged has not made it hold.
    return sum(step.finding.status not in _HELD for step in steps)


def judge_chain(
    chain: Chain,
    trees: Sequence[Tree | Exception],
    setting: FormulaSetting,
    rounded_earlier: Collection[WrittenDecimal],
) -> tuple[list[Judged], str, dict[str, int]]:
    """The verdicts, the reading in words if it is not the first, and the reading itself."""
    spent: dict[int, float] = {}
    first = ChainJudge(chain, trees, setting, rounded_earlier, spent).judge()
    if not setting.conventions_met and all(step.finding.status == "ok" for step in first):
        return first, "", {}
    kinds = sorted(frozenset().union(*(ambiguities(tree) for tree in trees if isinstance(tree, Tree))))
    options: dict[str, Sequence[str]] = {kind: READINGS[kind] for kind in kinds}
    if any(step.declarations for step in first) or not any(step.is_refused for step in first):
        options |= setting.conventions_met  # else each would be refused as slowly

    @cache
    def under(choice: tuple[int, ...]) -> list[Judged]:
        moved = replace(setting, reading=dict(zip(options, choice, strict=True)), conventions_met={})
        return ChainJudge(chain, trees, moved, rounded_earlier, spent).judge() if any(choice) else first

    choices = sorted(islice(product(*(range(len(words)) for words in options.values())), 10_000), key=sum)
    tried = choices[: MOST_READINGS if _failures(first) else 1]
    best = min(tried, key=lambda each: _failures(under(each)))
    steps, reading = list(under(best)), dict(zip(options, best, strict=True))
    for place, step in enumerate(steps):
        if step.finding.status == "wrong" and any(under(each)[place].may_hold for each in tried):
            steps[place] = replace(unchecked("it may hold under another reading"), is_settled=True)
    for place, kind in enumerate(options):
        if kind in setting.conventions_met and any(
            step.finding.status in _HELD and step.declarations for step in steps
        ):
            others = {
                words: under((*best[:place], at, *best[place + 1 :]))
                for at, words in enumerate(options[kind])
            }
            _settle(steps, others, options[kind][best[place]] if best[place] else "")
    words = ", and ".join(options[kind][index] for kind, index in reading.items() if index)
    return steps, words, reading if words else {}


def _settle(steps: Sequence[Judged], by_convention: Mapping[str, Sequence[Judged]], taken: str) -> None:
    """Rules out each convention under which a step that holds would be wrong."""
    for words, others in by_convention.items():
        for step, other in zip(steps, others, strict=True):
            if step.finding.status in _HELD and other.finding.status not in _HELD and not other.may_hold:
                for law in (each for each in step.declarations if each.kind in ("law", "sample")):
                    law.reading.ruled_out.add(words)
                    law.reading.words = taken or law.reading.words
