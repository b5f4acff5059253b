"""Reads what the words, memberships and laws of a document say of its names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product

from exactlearn.errors import ExactLearnError

from ..formulas import Tree, parse
from ..models.laws import conventions_for
from .hypotheses import idempotent, orthonormal
from .lowering import Lowering
from .scripts import Choices
from .terms import (
    MOMENT,
    ONE,
    TWO,
    ZERO,
    Key,
    Relation,
    Term,
    free_keys,
    fresh,
    function,
    letter,
    minus,
    query,
    symmetric,
    term,
)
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
    rf"({_NAMES}) (?:(?:is|are|be|denotes?) |(?=an? ))(?:an? |the |two |some )?((?:{_WORD}){{0,5}}){_NOUN}\b"
)
_SYMMETRIC = re.compile(
    r"symmetric|covariance|correlation|precision|definite|diagonal|gram|kernel|hessian|projection|hat\b", re.I
)
_SPACE = re.compile(
    r"(?:\\math\w+\s*\{?\s*R\s*\}?|\\R|\\reals|\\RR|\\Re|R)(?:\s*\^\s*(?:\{(.{1,60})\}|(\w)))?"
)
_MOMENTS = re.compile(
    r"(?:^|[.:] |[Ll]et |[Ss]uppose |that |where )(<\d+>)[^<>.]{1,100}? "
    r"(?:mean|expectation|expected value) (?:<(\d+)>|(0|zero))"
    r"(?:,? and (?:[a-z]+ )?(?:variance|covariance(?: matrix)?) <(\d+)>)?"
)
_DEPENDS = re.compile(r"(<\d+>) (?:is a function of|depends on) (<\d+>)")
_RANDOM = re.compile(r"(<\d+>) (?:is|be) (?:an? |the )?random\b")
_DISCRETE = ("poi", "bin", "bern")  # whose masses have one convention
_GIVEN = re.compile(r"(?:\\(?:[bB]igg?|middle) ?)?(?:\||\\(?:mid|vert)\b)")
_PRODUCT = re.compile(r"\\times|×")


def term_of(text: str, parser: Callable[[str], Tree] = parse) -> Term | None:
    with suppress(ExactLearnError):
        lowering = Lowering(Choices())
        found = lowering(parser(text))
        return None if lowering.refusal else found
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

    words = _FORMULA.sub(numbered, _LINK.sub(r"\1", text.replace("<", r"\lt ")))
    for subject, mean, zero, variance in _MOMENTS.findall(words) if formulas else ():
        values = [term_of(formulas[int(k)].rpartition("=")[2]) if k else None for k in (mean, variance)]
        for each in _subjects(listed) if (listed := term_of(inside(subject)[0])) else ():
            yield from _moments(each, ZERO if zero else values[0], values[1])
    for names, _, among in (formula.partition("\\in") for formula in formulas):
        read_membership(names, among, usage)
    for pair in _DEPENDS.findall(words):
        for name, variable in product(*(_names_in(" ".join(inside(each))) for each in pair)):
            yield Relation(name, "=", term("call", name, variable, label=0))
    for formula in inside(" ".join(_RANDOM.findall(words))):
        for name in _names_in(formula):
            usage.note("random", name.label)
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


def read_membership(names: str, among: str, usage: Usage) -> None:
    if space := _SPACE.fullmatch(among.strip(" .,")):
        for name in _names_in(names):
            _note_sizes(name, space[1] or space[2] or "1", usage)


def _subjects(listed: Term) -> list[Term]:
    """X_1, ..., X_n stands for X_i."""
    items = listed.args if listed.op == "list" else (listed,)
    if letter("...") in items:
        return (
            [items[0].with_args([letter("i")])] if items[0].op == "name" and len(items[0].args) == 1 else []
        )
    return list(items)


def _moments(subject: Term, mean: Term | None, variance: Term | None) -> Iterator[Relation]:
    for name, value in (("E", mean), ("Var", variance)):
        yield from [Relation(query(name, subject), "=", value)] if value else ()


def read_law(written: str, law: Term, usage: Usage) -> Iterator[Relation]:
    """Notes what is random, and gives the law's moments and density. A normal law may be that of a vector."""
    head, *parameters = law.args if law.op == "call" else [law]
    name = head.label.stem if head.op == "name" else ""
    written, *conditions = _GIVEN.split(written)
    listed = term_of(written)
    for subject in _subjects(listed) if listed else ():
        if subject.op == "name":
            usage.note("random", subject.label)
            is_normal = name in ("N", "Normal", "MVN") and len(parameters) == 2
            is_known = is_normal or (len(name) > 2 and conventions_for(name, len(parameters)))
            named = law.with_args([letter("N") if is_normal else letter(name), *parameters])
            usage.note(
                "law", subject.label.stem.lower(), (subject, named) if is_known and parameters else None
            )
        if conditions:
            continue
        if name in ("N", "Normal", "MVN") and len(parameters) == 2:
            mean, spread = parameters
            yield from [symmetric(spread)] if spread.op == "name" and spread.label.stem[0].isupper() else ()
            yield from _moments(subject, mean, spread if spread.op != "number" or spread == ONE else None)
            head = letter("N")
        elif parameters and conventions_for(name, len(parameters)) and any(map(free_keys, parameters)):
            first, second = (function(MOMENT + name, order, *parameters) for order in (ONE, TWO))
            yield from _moments(subject, first, minus(second, term("power", first, TWO)))
        else:
            continue
        if subject.op == "name" and not subject.args and (len(name) > 2 or name == "N"):
            point = fresh(letter("x"), law)
            density = term("call", head, point, *parameters, label=0)
            yield Relation(
                term("call", Term("name", Key("f", tag=subject.label.stem)), point, label=0), "=", density
            )
            if name.lower().startswith(_DISCRETE):
                yield Relation(query("P", term("relation", subject, point, label="=")), "=", density)
