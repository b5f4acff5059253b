"""Counts the verdicts on each folder, then plants slips one at a time and counts those that are caught.

Continued lines are taken in the order of a hash of their place and the seed, leaving out those already wrong.
A slip is caught if its step, or the next of the chain, becomes wrong.
"""

import json
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any, NamedTuple

from exactlearn.checker.check import check_file
from exactlearn.checker.documents import format_of
from exactlearn.checker.findings import STATUSES, Claim

from ..options import Options, headings, row
from .slips import KINDS, Line, continued_lines, draw_slip

Position = tuple[Path, int | None, int, int]  # a file, cell, line and column
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*\n")


class Checked(NamedTuple):
    """A document, with the files that it includes."""

    folder: Path
    files: tuple[Path, ...]  # its own first
    claims: tuple[Claim, ...] = ()
    seconds: float = 0
    failure: str = ""


@dataclass(frozen=True)
class Trial:
    folder: Path
    document: Path
    later: tuple[Path, ...]  # included files whose steps all come after the slip
    position: Position
    text: str  # of the file or cell, with the slip
    before: tuple[Claim, ...]  # the step and the next of its chain, if the checker saw them
    kind: str
    original: str
    altered: str


def _check(folder: Path, document: Path) -> Checked:
    start = process_time()
    try:
        report = check_file(document, [str(folder)])
    except Exception as error:
        return Checked(folder, (document,), failure=f"{type(error).__name__}: {error}")
    files = (document, *(Path(path).resolve() for path in report.included))
    return Checked(
        folder, files, tuple(c for c in report.claims if c.outcome != "skipped"), process_time() - start
    )


def _check_all(folders: Sequence[Path], pool: Executor) -> list[Checked]:
    """A chapter is checked only as part of its main file."""
    found = {p: f for f in folders for p in sorted(f.rglob("*")) if format_of(p) and p.is_file()}
    mains = [p for p in found if re.search(rb"(?m)^\s*\\documentclass(?!.*subfiles)", p.read_bytes())]
    checked = list(pool.map(_check, [found[p] for p in mains], mains))
    rest = sorted(set(found).difference(*(each.files for each in checked)))
    checked += pool.map(_check, [found[p] for p in rest], rest)
    chapters = {path for each in checked for path in each.files[1:]}
    return [each for each in checked if each.files[0] not in chapters]


def _position(claim: Claim) -> Position:
    return Path(claim.place.path).resolve(), claim.place.cell, claim.line, claim.column


def _step_and_next(claims: Sequence[Claim], position: Position) -> tuple[Claim, ...]:
    for at, claim in enumerate(claims):
        if (claim.line, claim.column) == position[2:] and _position(claim) == position:
            return tuple(each for each in claims[at : at + 2] if each.chain == claim.chain)
    return ()


def _texts(path: Path) -> dict[int | None, str]:
    """By cell. Bytes that are not UTF-8 survive being written back."""
    text = path.read_text("utf-8-sig", "surrogateescape")
    if path.suffix != ".ipynb":
        return {None: text}
    cells = enumerate(json.loads(text).get("cells", ()), 1)
    return {number: "".join(cell["source"]) for number, cell in cells if cell["cell_type"] == "markdown"}


def _rank(seed: int, folder: Path, position: Position) -> bytes:
    """The same wherever the folder lies."""
    name = position[0].as_posix().removeprefix(folder.parent.as_posix())
    return sha256(f"{seed} {name} {position[1:]}".encode(errors="replace")).digest()


def _trials(checked: Sequence[Checked], seed: int) -> Iterator[Trial]:
    lines: dict[bytes, tuple[Checked, Position, str, Line]] = {}
    for each in checked:
        for path in (path for path in each.files if not each.failure and path.is_relative_to(each.folder)):
            for cell, text in _texts(path).items():
                for line in continued_lines(text):
                    column = line.sign - text.rfind("\n", 0, line.sign)
                    position = path, cell, text.count("\n", 0, line.sign) + 1, column
                    lines[_rank(seed, each.folder, position)] = each, position, text, line
    for rank, (each, position, text, line) in sorted(lines.items()):
        before, side = _step_and_next(each.claims, position), text[line.start : line.end]
        slip = draw_slip(side, Random(rank))
        if slip and not (before and before[0].status == "wrong"):
            order = list(dict.fromkeys(_position(claim)[0] for claim in each.claims))
            after = order[order.index(position[0]) + 1 :] if before else []
            later = tuple(
                path
                for path in after
                if not re.search(rb"\\(input|include\b|\w*import|subfile)", path.read_bytes())
            )
            altered = slip.made_in(side)
            text = text[: line.start] + altered + text[line.end :]
            yield Trial(each.folder, each.files[0], later, position, text, before, slip.kind, side, altered)


def _after(trial: Trial) -> tuple[tuple[Claim, ...], str]:
    """The text is cut a paragraph after the chain, unless that changes how the chain is read."""
    if trial.before and (chain := trial.before[0].chain):
        end = len("\n".join(trial.text.split("\n")[: chain.signs[-1].place.line]))
        breaks = [found.start() for found in _PARAGRAPH_BREAK.finditer(trial.text, end)]
        steps, failure = _in_copy(trial, trial.text[: breaks[1]] if breaks[1:] else trial.text, True)
        if (
            steps
            and (cut := steps[0].chain)
            and (len(cut.signs), cut.scope) == (len(chain.signs), chain.scope)
        ):
            return steps, failure
    return _in_copy(trial, trial.text, False)


def _in_copy(trial: Trial, text: str, is_cut: bool) -> tuple[tuple[Claim, ...], str]:
    original, cell, line, column = trial.position
    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve() / trial.folder.name
        shutil.copytree(trial.folder, folder, ignore=shutil.ignore_patterns(".*", "*.pdf", "*.png", "*.jpg"))
        path, document = (folder / each.relative_to(trial.folder) for each in (original, trial.document))
        if cell is not None:
            notebook = json.loads(path.read_bytes())
            notebook["cells"][cell - 1]["source"] = text
            text = json.dumps({**notebook, "cells": notebook["cells"][: cell + 1 if is_cut else None]})
        path.write_text(text, "utf-8", "surrogateescape")
        for later in trial.later if is_cut else ():
            if later.is_relative_to(trial.folder):
                (folder / later.relative_to(trial.folder)).write_text("")
        checked = _check(folder, document)
        return _step_and_next(checked.claims, (path, cell, line, column)), checked.failure


def _outcome(before: Sequence[Claim], after: Sequence[Claim]) -> str:
    were_wrong = {at for at, claim in enumerate(before) if claim.status == "wrong"}
    if any(claim.status == "wrong" and at not in were_wrong for at, claim in enumerate(after)):
        return "caught"
    return "ok" if after and after[0].status in ("ok", "rounded") else "unchecked"


def _where(position: Position) -> dict[str, Any]:
    return {"file": str(position[0]), **dict(zip(("cell", "line", "column"), position[1:], strict=True))}


def _verdict(claim: Claim) -> dict[str, Any]:
    names = "left", "relation", "right", "status", "kind", "detail", "slip", "evidence", "needs", "reading"
    return {name: value for name in names if (value := getattr(claim, name))}


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else ""


def _unaltered(checked: Sequence[Checked], options: Options) -> Iterator[dict[str, Any]]:
    # Two main files may share a chapter, and the signs in one macro share a place.
    steps = {
        (_rank(options.seed, e.folder, _position(c)), c.position): (e.folder, c)
        for e in checked
        for c in e.claims
    }
    headings("Folder", "Steps:", "Claims:", "Ok:", "Rounded:", "Wrong:", "Unchecked:", "Steps per second:")
    groups = {folder.name: {folder} for folder in options.folders}
    for name, folders in {**groups, **({"All": set(options.folders)} if len(groups) > 1 else {})}.items():
        own = [claim for folder, claim in steps.values() if folder in folders]
        counts = Counter(claim.outcome for claim in own if claim.outcome in STATUSES)
        seconds = sum(each.seconds for each in checked if each.folder in folders)
        figures = len(own), counts.total(), *(counts[status] for status in STATUSES)
        row(name, *map(str, figures), f"{len(own) / seconds:.0f}" if seconds else "")
    wrong = [claim for _, claim in steps.values() if claim.status == "wrong"]
    sample = [steps[rank][1] for rank in sorted(steps)[: options.sample]]
    for record, claims in (("wrong", wrong), ("sample", sample)):
        yield from ({"record": record, **_where(_position(claim)), **_verdict(claim)} for claim in claims)
    yield from (
        {"record": "failure", "file": str(e.files[0]), "error": e.failure} for e in checked if e.failure
    )


def _planted(checked: Sequence[Checked], options: Options, pool: Executor) -> Iterator[dict[str, Any]]:
    trials = list(islice(_trials(checked, options.seed), options.slips))
    totals = defaultdict[str, Counter[str]](Counter)
    for trial, (after, failure) in zip(trials, pool.map(_after, trials), strict=True):
        outcome, was_ok = _outcome(trial.before, after), trial.before and trial.before[0].status == "ok"
        for name in (trial.kind, "All", *(["Where the original is ok"] if was_ok else [])):
            totals[name][outcome] += 1
        yield {
            "record": "failure" if failure else "slip",
            **_where(trial.position),
            **{name: getattr(trial, name) for name in ("kind", "original", "altered")},
            **({"error": failure} if failure else {"outcome": outcome}),
            "before": list(map(_verdict, trial.before)),
            "after": list(map(_verdict, after)),
        }
    print()
    headings("Slip", "Planted:", "Caught:", "Came out ok:", "Unchecked:", "Share caught:")
    for name in (*KINDS, "All", "Where the original is ok"):
        counts = totals[name]
        figures = counts.total(), counts["caught"], counts["ok"], counts["unchecked"]
        row(name, *map(str, figures), _share(counts["caught"], counts.total()))


def run(options: Options) -> bool:
    with ProcessPoolExecutor(options.processes) as pool:
        checked = _check_all(options.folders, pool)
        records = [
            *_unaltered(checked, options),
            *(_planted(checked, options, pool) if options.slips else ()),
        ]
    if options.details:
        options.details.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    failures = [record for record in records if record["record"] == "failure"]
    for failure in failures:
        print(f"\n{failure['file']} failed: {failure['error']}")
    return not failures
