"""Checks a document: each chain is judged under what has been declared, and may then declare more."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from exactlearn.errors import ExactLearnError, InvalidModel
from exactlearn.model.escaping import inert

from .documents import Project, format_named, format_of, guess_format, read_items
from .documents.project import OUTSIDE
from .findings import Claim, tally
from .formulas import Tree, parse, written_number
from .formulas.numerals import WrittenDecimal
from .formulas.tree import Name
from .items import Chain, Directive, Heading, Item, Place, Prose, Skipped, Table
from .judging.choice_of_reading import judge_chain
from .judging.kinds import kind_of
from .judging.steps import JUDGED, reason_of
from .models import cues
from .models.declaration_reader import DeclarationReader
from .models.model_builder import FormulaSetting
from .redaction import Redactor
from .reporting.survey import Survey
from .reporting.to_lines import as_text
from .symbolic.cues import reasons_for
from .symbolic.document import SymbolicJudge

_AHEAD = 6  # items, among which a chain's reasons are sought

# A code page is only presumed. These signs have one code in the usual pages, and others may be misread.
_UNSURE = r"[^\x00-\x7f\xa0×÷·²³¼½¾–—…‘’“”„«»]"
_UNSURE_WITHIN = re.compile(rf"{_UNSURE}|\s[²³]")
_UNSURE_BEFORE = re.compile(rf"(?:\d\s*{_UNSURE}\S{{0,2}}\s*|{_UNSURE})(?:\$|\\\()*\Z")
_UNSURE_AFTER = re.compile(rf"(?:\$|\\\))*{_UNSURE}")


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
        errors = (inert(f"{path}: {error}") for path, error in self.errors)
        return "\n".join([*errors, *as_text(Survey(self), {"wrong"})])

    def _repr_html_(self) -> str:
        from .reporting.to_html import as_html  # its templates and MathML are slow to load

        return as_html(Survey(self), {"wrong"}, is_page=False)


def parsed(text: str) -> Tree | Exception:
    try:
        return parse(text)
    except ExactLearnError as error:
        return error


def _not_read(place: Place, written: str, reason: str) -> Claim:
    return Claim(place, written, "", "", "unchecked", reason)


class _Checker:
    def __init__(self) -> None:
        self.reader = DeclarationReader()
        self.symbolic = SymbolicJudge()
        self.rounded: set[WrittenDecimal] = set()
        self.ahead: Sequence[Item] = ()
        self.directives: list[Directive] = []  # they wait for the text that they belong to

    def claims(self, items: Sequence[Item]) -> Iterator[Claim]:
        for place, item in enumerate(items, 1):
            self.ahead = items[place : place + _AHEAD]
            if self.directives and isinstance(item, (Chain, Prose, Table)):
                self.reader.enter(self.reader.scopes.towards(item.scope))
                self.symbolic.usage.scope = item.scope
            if not isinstance(item, (Directive, Skipped)):
                yield from self._obey()
            yield from self._item(item)
        yield from self._obey()

    def _item(self, item: Item) -> Iterator[Claim]:
        if isinstance(item, Chain):
            yield from self._chain(item)
        elif isinstance(item, Prose):
            self.reader.paragraph(item)
            self.symbolic.prose(item)
            for figure in cues.rough_figures(item.text):
                self._note_rounded(parsed(figure), {})
        elif isinstance(item, Table):
            self.reader.table(item)
        elif isinstance(item, Heading):
            self.reader.heading()
            self.rounded.clear()
        elif isinstance(item, Skipped):
            yield _not_read(item.place, item.written, item.reason)
        elif isinstance(item, Directive):
            self.directives.append(item)

    def _note_rounded(self, tree: Tree | Exception, reading: Mapping[str, int]) -> None:
        if isinstance(tree, Tree) and (number := written_number(tree, reading)):
            self.rounded.add(WrittenDecimal(abs(number.value), number.unit))

    def _obey(self) -> Iterator[Claim]:
        directives, self.directives = self.directives, []
        for each in directives:
            try:
                self.reader.obey(each.kind, each.text, each.chains)
                if each.kind == "assume":
                    self.symbolic.assume(each.text)
            except ExactLearnError as error:
                yield _not_read(each.place, each.text, f"the directive was not followed: {reason_of(error)}")

    def _chain(self, chain: Chain) -> Iterator[Claim]:
        self.reader.reach(chain)
        trees = [parsed(side.text) for side in chain.sides]
        steps, words, reading = judge_chain(chain, trees, FormulaSetting(self.reader.known), self.rounded)
        reasons = (
            (each, [parsed(side.text) for side in each.sides]) for each in reasons_for(chain, self.ahead)
        )
        symbolic = self.symbolic.chain(chain, trees, steps, self.reader.known, reasons)
        for place, (sign, step) in enumerate(zip(chain.signs, steps, strict=True)):
            finding, right = step.finding, trees[place + 1]
            if verdict := symbolic.get(place):
                finding = verdict.finding
            elif sign.relation not in JUDGED:
                continue
            if finding.status == "rounded":
                self._note_rounded(right, reading)
            settled = ", and ".join(
                dict.fromkeys(d.reading.words for d in step.declarations if d.reading.words)
            )
            judged = finding.status != "unchecked"
            kind = "claim" if judged else kind_of(chain, place, trees, self.reader.known)
            yield Claim(
                sign.place,
                chain.sides[place].written,
                sign.written,
                chain.sides[place + 1].written,
                finding.status,
                finding.detail,
                finding.slip,
                (verdict.reading if verdict else words or settled) if judged else "",
                tuple(each.text for each in (verdict.used if verdict else step.declarations))
                if judged
                else (),
                chain,
                place,
                "claim" if judged or finding.needs else finding.kind if kind == "claim" else kind,
                (finding.evidence or "proved") if finding.status == "ok" else "",
                finding.needs,
            )
        if steps[0].finding.status != "unchecked" and trees[0] in (Name("e"), Name("pi")):
            return  # it gave the constant's value
        exact = not words and all(step.finding.status in ("ok", "unchecked") for step in steps)
        with suppress(ExactLearnError):
            self.reader.declare(chain, [t if isinstance(t, Tree) else None for t in trees], exact)


def check(text: str, format: str | None = None, *, path: str = "") -> Report:
    """Judges every step of every chain of relations in a document.

    `format` is "md", "tex", "ipynb" or "txt"; by default it is told from the text.
    """
    if not isinstance(text, str):
        raise InvalidModel(
            "check takes a document's text: for a file, pass Path(...).read_text(), or use the command"
        )
    kind = guess_format(text) if format is None else format_named(format)
    if kind is None:
        raise InvalidModel(f"there is no format {format!r}: use md, tex, ipynb or txt")
    return _check(text, kind, Project(path))


def check_file(path: str | Path, named: Sequence[str] | None = None) -> Report:
    """`named` holds the paths that the user gave, if they are not just this one."""
    project = Project(str(path), named)
    if not project.is_inside(path):
        return Report(
            (_not_read(Place(str(path), 1, 1, ""), "", f"it links to a file that {OUTSIDE}"),), str(path)
        )
    text = project.read(str(path))
    return _check(text, format_of(path) or guess_format(text), project)


def check_content(content: bytes, path: str, named: Sequence[str]) -> Report:
    project = Project(path, named)
    text = project.decode(content, path)
    return _check(text, guess_format(text), project)


def _check(text: str, kind: str, project: Project) -> Report:
    checker = _Checker()
    claims = list(checker.claims(list(read_items(text, kind, project.path, project))))
    redactor = Redactor(project.lent & project.macros.used)
    return Report(
        tuple(redactor.claim(_unless_misread(c, project.code_pages.get(c.place.path))) for c in claims),
        project.path,
        tuple(project.included),
        tuple((redactor.text(path, text), error) for path, error in project.errors.items()),
    )


def _unless_misread(claim: Claim, code_page: str | None) -> Claim:
    if code_page and claim.chain and claim.status != "unchecked":
        sides = claim.chain.sides[max(claim.position - 1, 0) : claim.position + 3]
        within = " ".join([*(side.written for side in sides), *claim.declarations])
        before, after = claim.chain.before, claim.chain.after
        if _UNSURE_WITHIN.search(within) or _UNSURE_BEFORE.search(before) or _UNSURE_AFTER.match(after):
            reason = (
                f"it may be misread, as the file was only presumed to be in {code_page}; save it as UTF-8"
            )
            return replace(claim, status="unchecked", detail=reason, slip="", reading="", declarations=())
    return claim
