"""Findings line by line: as a compiler gives them, as JSON, and as commands to GitHub."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate

from exactlearn.model.escaping import inert, inert_json

from ..findings import Claim
from .survey import Survey, remarks, sentence, step, totals

_WINDOW = 88  # columns of a source line
_CUT = "..."
_BOLD = "1"
_COLOURS = {"ok": "1;32", "rounded": "1;33", "wrong": "1;31", "unchecked": "1;36"}
_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def as_text(survey: Survey, shown: Collection[str], colour: bool = False) -> Iterator[str]:
    """The listed steps, and then the summary."""
    for file in survey.files:
        for claim in file.listed(shown):
            yield from _finding(file.path, claim, colour)
            yield ""
    yield totals(survey)


def _finding(path: str, claim: Claim, colour: bool) -> Iterator[str]:
    def styled(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if colour else text

    place, style = claim.place, _COLOURS[claim.status]
    cell = "" if place.cell is None else f"cell {place.cell}:"
    where = inert((f"{path}:" if path else "") + f"{cell}{place.line}:{place.column}:")
    yield f"{styled(where, _BOLD)} {styled(claim.outcome + ':', style)} {inert(sentence(claim))}"
    excerpt, indent = _excerpt(place.source_line, place.column - 1)
    number = f"{place.line:5}"
    margin = " " * len(number)
    yield f"{number} | {excerpt}"
    yield f"{margin} | {' ' * indent}{styled('^', style)}"
    if claim.left not in excerpt or claim.right not in excerpt:
        yield f"{margin} step: {inert(step(claim))}"
    for label, remark in remarks(claim):
        yield f"{margin} {label}: {inert(remark)}"


def _excerpt(line: str, at: int) -> tuple[str, int]:
    """The part of the line round an index, and the number of columns before that index."""
    from rich.cells import cell_len

    def fitting(text: str, columns: int) -> int:
        """How many characters fit. An escape or a wide character takes several columns."""
        if text.isascii() and text.isprintable():
            return min(len(text), columns)
        return bisect_right(list(accumulate(cell_len(inert(character)) for character in text)), columns)

    before, after = line[max(at - _WINDOW, 0) : at], line[at : at + _WINDOW]
    start = at - fitting(before[::-1], max(_WINDOW // 2, _WINDOW - cell_len(inert(after))))
    lead = (_CUT if start else "") + line[start:at]
    indent = cell_len(inert(lead))
    end = at + fitting(after, _WINDOW + (len(_CUT) if start else 0) - indent)
    return inert(lead + line[at:end] + (_CUT if end < len(line) else "")).rstrip(), indent


def as_json(survey: Survey) -> Iterator[str]:
    files = survey.files
    yield '{"files": ['
    for position, file in enumerate(files, 1):
        error = f', "error": {inert_json(file.error)}' if file.error else ""
        yield f' {{"path": {inert_json(file.path)}{error}, "claims": ['
        for number, claim in enumerate(file.claims, 1):
            yield f"  {inert_json(_fields(claim))}{',' if number < len(file.claims) else ''}"
        yield " ]}," if position < len(files) else " ]}"
    yield f'], "summary": {inert_json(survey.summary)}, "coverage": {inert_json(survey.coverage)}}}'


def _fields(claim: Claim) -> dict[str, object]:
    optional = {
        "slip": claim.slip,
        "reading": claim.reading,
        "declarations": claim.declarations,
        "evidence": claim.evidence if claim.status == "ok" else "",
        "needs": claim.needs,
    }
    return {
        **({} if claim.place.cell is None else {"cell": claim.place.cell}),
        "line": claim.line,
        "column": claim.column,
        "left": claim.left,
        "relation": claim.relation,
        "right": claim.right,
        "status": claim.status,
        "kind": claim.kind,
        "detail": claim.detail,
        **{name: value for name, value in optional.items() if value},
    }


def as_github(survey: Survey, shown: Collection[str], failing: Collection[str]) -> Iterator[str]:
    """An annotation for each listed step: an error if its status is `failing`."""
    for file in survey.files:
        if file.error:
            yield _command("error", {"file": file.path, "title": "Not checked"}, [file.error])
        for claim in file.listed(shown):
            yield _annotation("error" if claim.status in failing else "notice", file.path, claim)
    yield totals(survey)


def _annotation(level: str, path: str, claim: Claim) -> str:
    title = f"Step is {claim.status}" if claim.outcome == claim.status else claim.outcome.capitalize()
    if claim.place.cell is None:
        place = {"line": str(claim.line), "col": str(claim.column)}
    else:  # GitHub would count the line in the notebook's JSON
        place, title = {}, f"{title} (cell {claim.place.cell}, line {claim.line})"
    labelled = (f"{label}: {remark}" for label, remark in remarks(claim))
    lines = [sentence(claim), f"step: {step(claim)}", *labelled]
    return _command(level, {"file": path, **place, "title": title}, lines)


def _command(level: str, properties: dict[str, str], lines: Iterable[str]) -> str:
    listed = ",".join(f"{name}={value.translate(_PROPERTY_ESCAPES)}" for name, value in properties.items())
    message = "\n".join(map(inert, lines)).translate(_MESSAGE_ESCAPES)
    return f"::{level} {inert(listed)}::{message}"
