"""The findings of one run, file by file, with each step once; and the words that its reports share."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..findings import STATUSES, Claim, Status, tally
from ..formulas.readings import READINGS

if TYPE_CHECKING:
    from ..check import Report

_WEIGHTS: dict[Status, int] = {"unchecked": 0, "ok": 1, "rounded": 2, "wrong": 3}
_LONGEST_QUOTE = 100
_HAS_LAW = re.compile(r"\\sim|[~∼]")


@dataclass
class FileReport:
    path: str
    claims: Sequence[Claim] = ()
    error: str = ""  # why the file could not be used
    is_included: bool = False  # whether the claims were judged as part of another file

    def listed(self, shown: Collection[str]) -> Iterator[Claim]:
        """The steps whose outcome is `shown`, and those that the author must hear of in any case."""
        told: set[tuple[str, str]] = set()
        for claim in self.claims:
            untold = _reread_laws(claim) - told
            told |= untold
            if "all" in shown or claim.outcome in (*shown, "skipped") or _needs(claim) or untold:
                yield claim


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

    @property
    def coverage(self) -> dict[str, int]:
        """The summary's `unchecked` is split here into its four outcomes."""
        counts = Counter(claim.outcome for file in self._files.values() for claim in file.claims)
        return {outcome: counts[outcome] for outcome in (*STATUSES, "definition", "condition", "skipped")}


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


def _reread_laws(claim: Claim) -> set[tuple[str, str]]:
    """If a step holds only under a law's later convention, each of its laws with that convention."""
    if claim.status not in ("ok", "rounded") or not claim.reading:
        return set()
    conventions = set(claim.reading.split(", and ")).difference(*READINGS.values())
    laws = list(filter(_HAS_LAW.search, claim.declarations)) or claim.declarations
    return {(law, convention) for law in laws for convention in conventions}


def _needs(claim: Claim) -> str:
    return claim.needs if claim.outcome == "unchecked" else ""


def sentence(claim: Claim) -> str:
    if _needs(claim) not in claim.detail:
        return f"holds if {claim.needs}"
    holds = "the step holds under the reading below" if claim.reading else "the step holds"
    return claim.detail or (holds if claim.status == "ok" else step(claim))


def step(claim: Claim) -> str:
    return " ".join(filter(None, map(_quoted, (claim.left, claim.relation, claim.right))))


def remarks(claim: Claim) -> Iterator[tuple[str, str]]:
    """What follows the sentence, each with its label."""
    if claim.detail and _needs(claim) not in claim.detail:
        yield "as it stands", claim.detail
    if claim.status == "ok" and claim.evidence == "tested":
        yield "evidence", "tested in random instances, not proved"
    if claim.slip:
        yield "likely slip", claim.slip
    if claim.reading:
        yield "reading", claim.reading
    if claim.declarations:
        yield "declared", "; ".join(map(_quoted, claim.declarations))


def totals(survey: Survey) -> str:
    counts, unusable = survey.coverage, len(survey.unusable)
    claims, others = sum(counts[status] for status in STATUSES), counts["definition"] + counts["condition"]
    verdicts = ", ".join(f"{counts[status]:,} {status}" for status in STATUSES)
    if others:
        verdicts += f", and {_counted(others, 'definition')} or condition{'' if others == 1 else 's'}"
    files = _counted(len(survey.files) - unusable, "file")
    sentences = [f"{_counted(claims + others, 'step')} in {files}: {verdicts}."]
    if counts["unchecked"]:
        judged = claims - counts["unchecked"]
        percent = min(max(round(100 * judged / claims), 1), 99) if judged else 0  # 0 and 100 are exact
        sentences.append(f"{percent}% of the claims were judged.")
    if skipped := counts["skipped"]:
        sentences.append(
            f"{_counted(skipped, 'passage')} or file{' was' if skipped == 1 else 's were'} skipped."
        )
    if unusable:
        sentences.append(f"{_counted(unusable, 'path')} could not be used.")
    return " ".join(sentences)


def hint(survey: Survey, shown: Collection[str]) -> str:
    is_due = "unchecked" not in shown and any(
        claim.outcome == "unchecked" and not claim.needs for file in survey.files for claim in file.claims
    )
    return "Add --show unchecked to see what was not checked, and why." if is_due else ""


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _quoted(source: str) -> str:
    text, half = " ".join(source.split()), _LONGEST_QUOTE // 2
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:half]} ... {text[-half:]}"
