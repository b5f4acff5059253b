"""What the checker found."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from .items import Chain, Place

Status = Literal["ok", "rounded", "wrong", "unchecked"]
Kind = Literal["claim", "definition", "condition"]
Evidence = Literal["", "proved", "tested"]
STATUSES: tuple[Status, ...] = ("ok", "rounded", "wrong", "unchecked")


@dataclass(frozen=True, slots=True)
class Finding:
    """The verdict on one step."""

    status: Status
    detail: str = ""  # one sentence: the right value, a counterexample, or why it was not checked
    slip: str = ""  # the likely slip, where one fits
    kind: Kind = "claim"
    evidence: Evidence = ""  # of an `ok`; nothing stands for "proved"
    needs: str = ""  # the usual hypothesis under which it holds, such as "X and Y are independent"


@dataclass(frozen=True, slots=True)
class Claim:
    """One step of a document, with its verdict. Its place is that of the relation sign."""

    place: Place
    left: str
    relation: str
    right: str
    status: Status
    detail: str = ""
    slip: str = ""
    reading: str = ""  # how ambiguous notation was taken, if not in the first way
    declarations: tuple[str, ...] = ()  # those that the verdict rests on, as written
    chain: Chain | None = field(default=None, repr=False, compare=False)  # the one it stands in
    position: int = field(default=0, repr=False, compare=False)  # of its sign in that chain
    kind: Kind = "claim"
    evidence: Evidence = ""  # of an `ok`
    needs: str = ""  # the usual hypothesis under which an unchecked step holds

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def column(self) -> int:
        return self.place.column

    @property
    def outcome(self) -> str:
        """The status, unless nothing was claimed or read: then "definition", "condition" or "skipped"."""
        if self.status != "unchecked":
            return self.status
        if not self.relation and self.chain is None:
            return "skipped"
        return "unchecked" if self.kind == "claim" else self.kind


def tally(claims: Iterable[Claim]) -> dict[str, int]:
    counts = Counter(claim.status for claim in claims)
    return {status: counts[status] for status in STATUSES}
