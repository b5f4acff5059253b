"""What the command line asks of every group, and how a group prints its table."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    seed: int
    repeats: int
    limit: float  # CPU seconds for one run
    steps: int
    peers: bool
    quick: bool
    only: tuple[str, ...]  # names of problems; none means all
    folders: tuple[Path, ...]  # of documents
    slips: int
    sample: int
    details: Path | None
    processes: int | None

    def wants(self, problem: str) -> bool:
        return not self.only or problem in self.only


def row(*cells: str) -> None:
    print("|", " | ".join(cell.replace("|", r"\|") for cell in cells), "|", flush=True)


def headings(*names: str) -> None:
    """A heading that ends with a colon has its column set to the right."""
    row(*(name.removesuffix(":") for name in names))
    print("|" + "".join("--:|" if name.endswith(":") else "---|" for name in names))
