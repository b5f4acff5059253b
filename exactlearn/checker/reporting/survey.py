"""The findings of one run, file by file, with each step once; and the words that its reports share."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..findings import Claim, Status, tally

if TYPE_CHECKING:
    from ..check import Report

_WEIGHTS: dict[Status, int] = {"unchecked": 0, "ok": 1, "rounded": 2, "wrong": 3}
_LONGEST_QUOTE = 100


@dataclass
class FileReport:
    path: str
    claims: Sequence[Claim] = ()
    error: str = ""  # why the file could not be used
    is_included: bool = False  # whether the claims were judged as part of another file


class Survey:
    """A file that another includes is judged there, where its macros and declarations are known."""

    def __init__(self, *reports: Report) -> None:
        self._files: dict[str, FileReport] = {}
        for report in reports:
            self.add(report)

    def add(self, report: Report) -> None:
        by_path: dict[str, list[Claim]] = {path: [] for path in (report.path, *report.included)}
        for claim in report.claims:
            by_path.setdefault(claim.place.path, []).append(claim)
        own = self._file(report.path)
        for path, claims in by_path.items():
            file = self._file(path)
            if file is not own:
                file.claims = _merged(file.claims, claims) if file.is_included else claims
                file.is_included = True
            elif not file.is_included:
                file.claims = _merged(file.claims, claims) if file.claims else claims
        for path, error in report.errors:
            self.refuse(path, error)

    def refuse(self, path: str, error: str) -> None:
        self._file(path).error = error

    def _file(self, path: str) -> FileReport:
        return self._files.setdefault(os.path.realpath(path), FileReport(path))

    @property
    def files(self) -> list[FileReport]:
        return list(self._files.values())

    @property
    def unusable(self) -> list[FileReport]:
        return [file for file in self._files.values() if file.error]

    @property
    def summary(self) -> dict[str, int]:
        return tally(claim for file in self._files.values() for claim in file.claims)


def _merged(earlier: Sequence[Claim], later: Sequence[Claim]) -> list[Claim]:
    """Two readings of one file. Each step keeps the verdict that says most."""
    kept = dict(_by_position(earlier))
    for position, claim in _by_position(later):
        if position not in kept or _WEIGHTS[claim.status] > _WEIGHTS[kept[position].status]:
            kept[position] = claim
    return [kept[position] for position in sorted(kept)]


def _by_position(claims: Sequence[Claim]) -> Iterator[tuple[tuple[int, ...], Claim]]:
    seen: Counter[tuple[int, ...]] = Counter()  # one macro may hold several signs
    for claim in claims:
        place = (claim.place.cell or 0, claim.line, claim.column)
        seen[place] += 1
        yield (*place, seen[place]), claim


def sentence(claim: Claim) -> str:
    return claim.detail or ("the step holds" if claim.status == "ok" else step(claim))


def step(claim: Claim) -> str:
    return " ".join(filter(None, map(_quoted, (claim.left, claim.relation, claim.right))))


def remarks(claim: Claim) -> Iterator[tuple[str, str]]:
    """What follows the sentence, each with its label."""
    if claim.slip:
        yield "likely slip", claim.slip
    if claim.reading:
        yield "reading", claim.reading
    if claim.declarations:
        yield "declared", "; ".join(map(_quoted, claim.declarations))


def totals(survey: Survey) -> str:
    counts = survey.summary
    unusable = len(survey.unusable)
    steps, files = _counted(sum(counts.values()), "step"), _counted(len(survey.files) - unusable, "file")
    verdicts = ", ".join(f"{count:,} {status}" for status, count in counts.items())
    left_out = f" {_counted(unusable, 'path')} could not be used." if unusable else ""
    return f"{steps} in {files}: {verdicts}.{left_out}"


def hint(survey: Survey, shown: Collection[str]) -> str:
    is_due = survey.summary["unchecked"] and "unchecked" not in shown
    return "Add --show unchecked to see what was not checked, and why." if is_due else ""


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _quoted(source: str) -> str:
    text, half = " ".join(source.split()), _LONGEST_QUOTE // 2
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:half]} ... {text[-half:]}"
