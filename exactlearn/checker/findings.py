"""What the checker found."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from .items import Chain, Place

Status = Literal["ok", "rounded", "wrong", "unchecked"]
STATUSES: tuple[Status, ...] = ("ok", "rounded", "wrong", "unchecked")


@dataclass(frozen=True, slots=True)
class Finding:
    """The verdict on one step."""

    status: Status
    detail: str = ""  # one sentence: the right value, a counterexample, or why it was not checked
    slip: str = ""  # the likely slip, where one fits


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

    @property
    def line(self) -> int:
        return self.place.line

    @property
    def column(self) -> int:
        return self.place.column


def tally(claims: Iterable[Claim]) -> dict[str, int]:
    counts = Counter(claim.status for claim in claims)
    return {status: counts[status] for status in STATUSES}


@dataclass(frozen=True, repr=False)
class Report:
    """The claims of one document, in reading order."""

    claims: tuple[Claim, ...]
    path: str = ""
    included: tuple[str, ...] = ()  # the files that were checked as part of it
    errors: tuple[tuple[str, str], ...] = ()  # each included file that could not be read, and why

    @property
    def ok(self) -> bool:
        """Whether no step is wrong, and every included file could be read."""
        return not self.errors and all(claim.status != "wrong" for claim in self.claims)

    @property
    def summary(self) -> dict[str, int]:
        return tally(self.claims)

    def __repr__(self) -> str:
        """The wrong steps and the summary, as the command prints them."""
        from .reporting import Survey, as_text
        from .reporting.escaping import inert

        survey = Survey()
        survey.add(self)
        errors = (inert(f"{path}: {error}") for path, error in self.errors)
        return "\n".join([*errors, *as_text(survey, {"wrong"})])

    def _repr_html_(self) -> str:
        from .reporting.to_html import html_fragment

        return html_fragment(self)
