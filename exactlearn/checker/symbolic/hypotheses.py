"""The usual hypotheses that an author may have in mind without stating them."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from .questions import Question
from .randomness import random_keys
from .rewriting import distance
from .roles import Independence
from .terms import (
    IDENTITY,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Relation,
    Term,
    free_keys,
    letter,
    minus,
    query,
    subterms,
    symmetric,
    term,
)
from .writing import listed, written

_ALL = (frozenset[str](),)


class Hypothesis(NamedTuple):
    words: str
    given: tuple[Relation, ...] = ()
    independence: Independence | None = None


def idempotent(matrix: Term) -> Relation:
    return Relation(term("multiply", matrix, matrix), "=", matrix)


def orthonormal(matrix: Term) -> Relation:
    return Relation(term("multiply", term("transpose", matrix), matrix), "=", IDENTITY)


def usual_hypotheses(question: Question) -> Iterator[Hypothesis]:
    sides, typing = question.claim.sides, question.typing
    if typing is None:
        return
    parts = list(dict.fromkeys(part for side in sides for part in subterms(side)))
    names = [part for part in parts if part.op == "name"]
    matrices = [name for name in names if typing.kinds.get(typing.slot(name)) == "matrix"]
    matrices = [
        name for name in matrices if name.label.stem[0].isupper() or question.usage.is_array(name.label)
    ]
    random = random_keys(sides, question.usage, [matrix.label for matrix in matrices])
    variables = list({name.label: name for name in names if name.label in random}.values())
    shapes = {name: typing.shape_of(typing.slot(name)) for name in matrices}
    squares = [name for name, shape in shapes.items() if shape and shape[0].root is shape[1].root]
    yield from (Hypothesis(f"{written(matrix)} is symmetric", (symmetric(matrix),)) for matrix in squares)
    for pair in combinations(squares, 2):
        yield Hypothesis(f"{listed(list(pair))} are symmetric", tuple(map(symmetric, pair)))
    if variables:
        subject = listed(variables) if len(variables) > 1 else f"the {written(variables[0])}"
        yield Hypothesis(f"{subject} are independent", (), Independence(_ALL))
        if any(name.args for name in variables):
            yield Hypothesis(
                f"{subject} are independent and identically distributed", (), Independence(_ALL, _ALL)
            )
    for name in variables:
        yield Hypothesis(f"{written(name)} has mean 0", (Relation(query("E", name), "=", ZERO),))
    inverted = {p for part in parts if part.op == "power" for p in subterms(part.args[0])}
    for matrix in matrices:
        label = written(matrix)
        is_repeated = any([*subterms(side)].count(matrix) > 1 for side in sides) or matrix in inverted
        if matrix in squares and is_repeated:
            yield Hypothesis(f"{label} is idempotent", (idempotent(matrix),))
            yield Hypothesis(f"{label} is an orthogonal projection", (symmetric(matrix), idempotent(matrix)))
        if is_repeated or distance(question.claim):
            yield Hypothesis(f"{label} has orthonormal columns", (orthonormal(matrix),))
            yield Hypothesis(f"{label} has orthonormal rows", (orthonormal(term("transpose", matrix)),))
        if matrix in inverted:
            undone = term("multiply", term("power", matrix, MINUS_ONE), matrix)
            yield Hypothesis(f"{label} is invertible", (Relation(undone, "=", IDENTITY),))
    for series in (part for part in parts if part.op in ("over", "integral") and part.label in ("sum", None)):
        index = series.args[0].label
        weights = (
            p
            for p in subterms(series.args[1])
            if p.op in ("name", "call") and p != series.args[0] and index in free_keys(p)
        )
        for weight in dict.fromkeys(weights):
            whole = series.with_args([series.args[0], weight, *series.args[2:]])
            for value in (ONE, ZERO):
                yield Hypothesis(f"{written(whole)} = {written(value)}", (Relation(whole, "=", value),))
    if letter("p") in names and letter("q") in names:
        yield Hypothesis("q = 1 - p", (Relation(letter("q"), "=", minus(ONE, letter("p"))),))
    for name in (p.args[0] for p in parts if p.op == "power" and p.args[1] == TWO and p.args[0].op == "name"):
        square = term("power", name, TWO)
        if name.label.stem in "ij" and not name.args:
            yield Hypothesis(
                f"{written(name)} is the imaginary unit", (Relation(square, "=", term("negative", ONE)),)
            )
