"""Findings as a page, or a part of one: each step typeset among its neighbours, with its source."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from markupsafe import Markup
from pylatexenc.latex2text import LatexNodes2Text

from exactlearn.model.escaping import inert
from exactlearn.render.mathml import as_source, typeset
from exactlearn.render.to_html import fill, prose

from ..findings import Claim
from ..formulas.notations import SPELLINGS
from ..items import Side
from .survey import Survey, hint, remarks, sentence, step, totals

_NEIGHBOURS = 3  # steps on either side
_WINDOW = 120  # characters of a source line, on either side
_OPENING = re.compile(r"(?:\s*(?:\$|\\[(\[]|\\begin\{[a-z]+\*?\}|\\label\{[^}]*\}|&))+\s*$")
_LAST_BREAK = re.compile(r".*\\(?:item\b|(?:begin|end|label|(?:sub)*section\*?)\{[^}]*\})|^#+ ")
_INLINE = re.compile(r"\$[^$]+\$|\\\(.+?\\\)")
# Typed as plain text, these would be set as products of letters, or lose part of an exponent.
_PLAIN = re.compile(r"\*\*|[<>!~]=|\^[(-]|\^\d\d|(?<![\\A-Za-z{])(?:sqrt|exp|log|ln|pi|sum)\b|(?<!\\)%")


class _Row(NamedTuple):
    left: Markup
    right: Markup
    is_marked: bool = False


class _Shown(NamedTuple):
    claim: Claim
    lead: Markup
    rows: list[_Row]
    remarks: list[tuple[str, str]]
    source: tuple[str, str, str]


def as_html(survey: Survey, shown: Collection[str], is_page: bool = True) -> str:
    """The listed steps: a page that needs no other file, or a part of one."""
    template, advice = ("check.html", hint(survey, shown)) if is_page else ("check_fragment.html", "")
    files = [(file, list(map(_shown, file.listed(shown)))) for file in survey.files]
    return fill(template, title="Checked steps", summary=totals(survey), hint=advice, files=files)


def _shown(claim: Claim) -> _Shown:
    labelled = {"finding": sentence(claim), **dict(remarks(claim))}
    if claim.declarations:
        labelled["declared"] = Markup("; ").join(_formula(text, False) for text in claim.declarations)
    return _Shown(
        claim, prose(_lead(claim), _unmarked), list(_rows(claim)), list(labelled.items()), _source(claim)
    )


def _lead(claim: Claim) -> str:
    """The words that lead up to the chain, unless they are cut inside a formula, or are another sentence."""
    words = _LAST_BREAK.sub("", _OPENING.sub("", claim.chain.before)) if claim.chain else ""
    return "" if re.search(r"\$|\\[()\[\]\\]|\.$", _INLINE.sub("", words)) else words.strip()


def _unmarked(words: str) -> str:
    if "\\" in words:
        with suppress(Exception):  # a command that lacks its argument
            return LatexNodes2Text().latex_to_text(words).replace("\xa0", " ").replace("\n", " ")
    return words.replace("~", " ")


def _rows(claim: Claim) -> Iterator[_Row]:
    chain, at = claim.chain, claim.position
    if chain is None:
        yield _Row(Markup(), as_source(step(claim)), True)
        return
    first, end = max(at - _NEIGHBOURS, 0), min(at + _NEIGHBOURS + 1, len(chain.signs))
    left = _side(chain.sides[0])
    if first:
        yield _Row(left, typeset(r"\quad\vdots"))
    for position in range(first, end):
        sign = chain.signs[position]
        usual = (
            sign.written
            if sign.relation in ("~", "other", ":=", "propto")
            else SPELLINGS[sign.relation].words[0]
        )
        right = typeset(f"{{}}{usual}{{}}") + _side(chain.sides[position + 1])
        yield _Row(Markup() if position else left, right, position == at)
    if end < len(chain.signs):
        yield _Row(Markup(), typeset(r"\quad\vdots"))


def _side(side: Side) -> Markup:
    return _formula(side.text, True) if side.text else as_source(side.written)


def _formula(text: str, display: bool) -> Markup:
    return as_source(text) if _PLAIN.search(text) else typeset(text, display=display)


def _source(claim: Claim) -> tuple[str, str, str]:
    """The source line before the sign, the sign, and the line after it."""
    line, start = claim.place.source_line, claim.column - 1
    end = start + (len(claim.relation) if claim.relation and line.startswith(claim.relation, start) else 1)
    before = ("…" if start > _WINDOW else "") + line[max(start - _WINDOW, 0) : start].lstrip()
    after = line[end : end + _WINDOW].rstrip() + ("…" if len(line) > end + _WINDOW else "")
    return inert(before), inert(line[start:end]), inert(after)
