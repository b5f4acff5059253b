"""Print Markdown tables of times, memory and ratios. Exit 1 if two answers differ or one of ours fails."""

import argparse
import compileall
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from .cases import PROBLEMS
from .options import Options

# In this order: the last groups import SymPy here, and a child's peak memory starts from its parent's.
GROUPS = {
    "ratio": "comparing.ratio",
    "reach": "comparing.reach",
    "features": "comparing.features",
    "targets": "targets.run",
    "checking": "checking.table.run",
    "course": "course.table.run",
    "proofs": "proofs.run",
    "steps": "steps.run",
    "planted": "planted.run",
    "documents": "documents.table.run",
}
PEERS = ("icepool", "lea", "math_verify")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add(
        "groups",
        nargs="*",
        metavar="GROUP",
        help=f"any of {', '.join(GROUPS)} FOLDER...; default: all but the last two",
    )
    add(
        "--only",
        nargs="+",
        default=[],
        metavar="PROBLEM",
        help=f"any of {', '.join(PROBLEMS)}; or, for the group course, such as B4",
    )
    add("--quick", action="store_true", help="ratio and reach, once each; a peer stops once it is beaten")
    add("--seed", type=int, default=1, help="draws the laws, classes and data")
    add("--repeats", type=int, default=3, help="timed runs, of which the median is shown")
    add("--limit", type=float, default=15, help="CPU seconds for one run of one problem")
    add("--steps", type=int, default=10_000, help="in a document for checking; the large ones have ten times")
    add("--no-peer", action="store_true", help="leave the other libraries out")
    add("--slips", type=int, default=100, help="planted in the documents, one at a time")
    add("--sample", type=int, default=100, help="random steps of the documents that go into the details")
    add("--details", type=Path, metavar="FILE", help="JSON lines: wrong steps, planted slips and the sample")
    add("--processes", type=int, help="that check the documents; default: one for each core")
    return parser


def main() -> int:
    parser = _parser()
    given = parser.parse_intermixed_args()
    folders: list[Path] = []
    if "documents" in given.groups:
        end = given.groups.index("documents") + 1
        given.groups, folders = given.groups[:end], [Path(name).resolve() for name in given.groups[end:]]
        if not folders or not all(folder.is_dir() for folder in folders):
            parser.error("only folders may follow documents, and at least one must")
    if unknown := [group for group in given.groups if group not in GROUPS]:
        parser.error(f"no group is named {unknown[0]}: choose from {', '.join(GROUPS)}, or use --only")
    if given.groups != ["course"] and (unknown := [name for name in given.only if name not in PROBLEMS]):
        parser.error(f"no problem is named {unknown[0]}: choose from {', '.join(PROBLEMS)}")
    if min(given.repeats, given.steps, given.limit) <= 0:
        parser.error("--repeats, --steps and --limit must be positive")
    if min(given.slips, given.sample) < 0 or (given.processes is not None and given.processes < 1):
        parser.error("--slips and --sample cannot be negative, and --processes must be positive")
    needs_peers = not given.no_peer and given.groups != ["documents"]
    if needs_peers and (missing := [name for name in PEERS if not find_spec(name)]):
        parser.error(f"{missing[0]} is missing: install the extra 'benchmarks', or pass --no-peer")
    repeats = 1 if given.quick else given.repeats
    options = Options(
        given.seed,
        repeats,
        given.limit,
        given.steps,
        not given.no_peer,
        given.quick,
        tuple(given.only),
        tuple(folders),
        given.slips,
        given.sample,
        given.details,
        given.processes,
    )
    # Idle BLAS threads spin after NumPy is imported, and would be charged to the problem.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # An installation compiles the package, and so should a checkout that is set to write no bytecode.
    for folder in import_module("exactlearn").__path__:
        compileall.compile_dir(folder, quiet=1)
    chosen = given.groups or list(GROUPS)[: 2 if given.quick else 3 if given.only else -2]
    outcomes = []
    for group in (group for group in GROUPS if group in chosen):
        print(f"\n## {group.capitalize()}\n", flush=True)
        module, _, function = GROUPS[group].rpartition(".")
        outcomes.append(getattr(import_module(f"benchmarks.{module}"), function)(options))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
