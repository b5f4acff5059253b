"""Reads what the words, memberships and laws of a document say of its names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from exactlearn.errors import ExactLearnError

from ..formulas import parse
from ..items import Chain
from .hypotheses import idempotent, orthonormal, symmetric
from .lowering import Choices, Lowering
from .questions import Relation
from .terms import ONE, Term, query
from .usage import Usage

_LINK = re.compile(r"\[([^\[\]$]{1,80})\]\([^()\s]{1,200}\)")
_FORMULA = re.compile(r"\$\$?([^$]{1,400})\$\$?|\\\((.{1,400}?)\\\)")
_NAMES = r"(?:<\d+>(?:,? and |, )?){1,6}"
_NOUN = (
    r"(matri(?:x|ces)|vectors?|scalars?|constants?|(?:random )?variables?|functions?"
    r"|symmetric|orthogonal|idempotent|definite|diagonal)"
)
_WORD = r"(?!(?:of|and|with|in|by|for|to|that|the|from|on|where|not)\b)(?:[\w-]{1,20}|<\d+>(?:-\w+)?),? "
_NOUN_FIRST = re.compile(rf"((?:{_WORD}){{0,3}}){_NOUN} ({_NAMES})", re.IGNORECASE)
_NAME_FIRST = re.compile(
    rf"({_NAMES}) (?:is|are|be|denotes?) (?:an? |the |two |some )?((?:{_WORD}){{0,5}}){_NOUN}\b"
)
_SYMMETRIC = re.compile(
    r"symmetric|covariance|correlation|precision|definite|diagonal|gram|kernel|hessian|projection|hat\b", re.I
)
_SPACE = re.compile(
    r"(?:\\math\w+\s*\{?\s*R\s*\}?|\\R|\\reals|\\RR|\\Re|R)(?:\s*\^\s*(?:\{(.{1,60})\}|(\w)))?"
)
_PRODUCT = re.compile(r"\\times|×")


def term_of(text: str) -> Term | None:
    with suppress(ExactLearnError):
        return Lowering(Choices())(parse(text))
    return None


def _names_in(text: str) -> list[Term]:
    found = term_of(re.split(r"\\in\b|=|\\sim\b", text)[0])
    return (
        [part for part in (found.args if found.op == "list" else [found]) if part.op == "name"]
        if found
        else []
    )


def _note_sizes(name: Term, text: str, usage: Usage) -> None:
    sizes = [term_of(part) for part in _PRODUCT.split(text)]
    if None in sizes or len(sizes) > 2:
        return
    kind = (
        "scalar"
        if all(size == ONE for size in sizes)
        else "row"
        if sizes[0] == ONE
        else "column"
        if sizes[1:] in ([], [ONE])
        else "matrix"
    )
    usage.note("kind", name.label, kind)
    usage.note("sizes", name.label, [size for size in sizes if size != ONE])


def read_prose(text: str, usage: Usage) -> Iterator[Relation]:
    """Notes the types in a paragraph, and gives the properties of its matrices."""
    formulas: list[str] = []

    def numbered(found: re.Match[str]) -> str:
        formulas.append(found[1] or found[2])
        return f"<{len(formulas) - 1}>"

    def inside(words: str) -> list[str]:
        return [formulas[int(k)] for k in re.findall(r"<(\d+)>", words) if int(k) < len(formulas)]

    words = _FORMULA.sub(numbered, _LINK.sub(r"\1", text))
    phrases = [(m[3], m[1], m[2]) for m in _NOUN_FIRST.finditer(words)] if formulas else []
    for subjects, adjectives, noun in phrases + (_NAME_FIRST.findall(words) if formulas else []):
        noun, described = noun.lower(), f"{adjectives} {noun}".lower()
        for name in (name for formula in inside(subjects) for name in _names_in(formula)):
            if "random" in described:
                usage.note("random", name.label)
            elif re.search("constant|fixed|deterministic|scalar", described):
                usage.note("constant", name.label)
            if noun.startswith("function"):
                usage.note("function", name.label.stem)
            elif noun.startswith(("vector", "scalar", "matri")):
                usage.note(
                    "kind",
                    name.label,
                    "matrix"
                    if noun[0] == "m"
                    else "scalar"
                    if noun[0] == "s"
                    else "row"
                    if "row" in adjectives.split()
                    else "column",
                )
                for sizes in filter(_PRODUCT.search, inside(adjectives)):
                    _note_sizes(name, sizes, usage)
            if name.label.stem[0].isupper() and not noun.startswith(
                ("function", "vector", "random", "variable", "constant")
            ):
                yield from (
                    [symmetric(name)] if _SYMMETRIC.search(described) and "skew" not in described else ()
                )
                yield from [idempotent(name)] if re.search("idempotent|projection", described) else ()
                yield from (
                    [orthonormal(name)] if re.search(r"ortho(?:gonal|normal)(?! proj)", described) else ()
                )


def read_membership(chain: Chain, usage: Usage) -> None:
    if chain.signs[-1].written in (r"\in", "∈") and (space := _SPACE.fullmatch(chain.sides[-1].text)):
        for name in _names_in(chain.sides[0].text):
            _note_sizes(name, space[1] or space[2] or "1", usage)


def read_law(subject: Term, law: Term, usage: Usage) -> Iterator[Relation]:
    """Notes what is random, and gives the moments of a normal law, which may be that of a vector."""
    names = [part for part in (subject.args if subject.op == "list" else [subject]) if part.op == "name"]
    for name in names:
        usage.note("random", name.label)
    if law.op == "call" and law.args[0].label.stem in ("N", "Normal", "MVN") and len(law.args) == 3:
        mean, spread = law.args[1:]
        is_matrix = spread.op == "name" and spread.label.stem[0].isupper()
        yield from [symmetric(spread)] if is_matrix else ()
        for each in names if subject.op == "list" else [subject]:
            yield Relation(query("E", each), "=", mean)
            yield from (
                [Relation(query("Var", each), "=", spread)] if spread.op != "number" or spread == ONE else ()
            )
