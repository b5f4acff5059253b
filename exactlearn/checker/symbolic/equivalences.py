"""Relations weaker than equality, as equations: proportional, equal up to a constant, or with one optimum."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .conditionals import is_parameter
from .scripts import INDEX_LETTERS
from .terms import (
    ZERO,
    Relation,
    Term,
    factors,
    free_keys,
    function,
    mapped,
    minus,
    substituted,
    subterms,
    term,
)

_CONSTANT_LETTERS = ("C", "c", "K")


def _moved(side: Term, variables: Sequence[Term], mark: str) -> Term:
    """At other values of the variables, and of their entries."""
    entries = {
        part.label
        for part in subterms(side)
        for x in variables
        if part.op == "name" and not x.args and part.label._replace(font=x.label.font, tag="") == x.label
        if part.label.tag in ("#", "^#") and part.args[0].op != "number"
    }
    side = mapped(
        side,
        lambda p: (
            p._replace(label=p.label._replace(accent=mark)) if p.op == "name" and p.label in entries else p
        ),
    )
    return substituted(side, {x: x._replace(label=x.label._replace(accent=mark)) for x in variables})


def _change(side: Term, variables: Sequence[Term], mark: str = "check") -> Term:
    return minus(side, _moved(side, variables, mark))


def _has_constant(side: Term, other: Term) -> bool:
    """Whether it ends in + C or + const. A letter that the other side has too may be a particular number."""
    last = side.args[-1] if side.op == "add" else ZERO
    if last.op != "name":
        return False
    is_lettered = last.label.stem in _CONSTANT_LETTERS and last.label not in free_keys(other)
    return is_lettered or last.label.stem.lower().startswith("const")


def is_up_to_a_constant(claim: Relation) -> bool:
    left, sign, right = claim
    return sign == "propto" or (sign == "=" and (_has_constant(left, right) or _has_constant(right, left)))


def _kept(side: Term) -> Iterator[Term]:
    """The terms and factors that an author kept."""
    has_exponential = any(part.label == "exp" for part in (side, *side.args * (side.op == "multiply")))
    if side.op in ("add", "negative") or has_exponential:
        yield from (part for arg in side.args for part in _kept(arg))
    elif free_keys(side) and not _has_constant(term("add", side), ZERO):
        yield side


def likely_variables(claim: Relation) -> list[Term]:
    """The names in every term or factor of the right side, which is what remains when constants go."""
    right = claim.right
    parts = factors(right) if claim.sign == "propto" else [right]
    kept = [free_keys(each) for part in parts for each in _kept(part)]
    keys = free_keys(claim.left).intersection(*kept) if kept else ()
    names = (part for part in subterms(right) if part.op == "name" and part.label in keys)
    plain = (
        Term("name", each.label._replace(tag="")) if each.args and each.args[0].op != "number" else each
        for each in names
    )
    return sorted(
        {each for each in plain if each.label.stem not in INDEX_LETTERS},
        key=lambda each: (not is_parameter(each), each),
    )


def has_variables(claim: Relation, variables: Sequence[Term]) -> bool:
    return any(_moved(side, variables, "check") != side for side in claim.sides)


def as_equation(claim: Relation, variables: Sequence[Term]) -> Relation:
    """The ratio or the difference of the sides is the same at two values of their variables."""
    left, sign, right = claim
    if not (is_up_to_a_constant(claim) and has_variables(claim, variables)):
        return Relation(left, "=", right) if sign == "propto" else claim
    if sign == "=":
        return Relation(_change(left, variables), sign, _change(right, variables))
    one, other = (term("multiply", a, _moved(b, variables, "check")) for a, b in (claim.sides, claim[::-2]))
    return Relation(one, "=", other)


def _objective(side: Term) -> tuple[list[Term], Term]:
    """The variables of an argmax, and what it maximises."""
    variables, body = [], side
    while body.op == "over" and body.label == side.label:
        variables.append(body.args[0])
        body = body.args[1]
    return variables, term("negative", body) if side.label == "argmin" else body


def _is_product(objective: Term) -> bool:
    return any(part.label in ("prod", "exp") or part.op == "call" for part in factors(objective))


def same_optimum(claim: Relation) -> list[tuple[Relation, Relation]]:
    """That one objective is an affine function of the other or of its logarithm; and an increasing one."""
    left, sign, right = claim
    if sign != "=" or not all(side.label in ("argmin", "argmax") for side in (left, right)):
        return []
    (variables, one), (others, other) = _objective(left), _objective(right)
    if variables != others or left.args[2:] != right.args[2:]:
        return []
    pairs = [(one, other)]
    pairs += [
        (function("log", a), b)
        for a, b in ((one, other), (other, one))
        if _is_product(a) and a.op != "negative"
    ]
    found = []
    for pair in pairs:
        (a, b), (c, d) = ([_change(each, variables, mark) for each in pair] for mark in ("check", "breve"))
        is_affine = Relation(term("multiply", a, d), "=", term("multiply", c, b))
        found.append((is_affine, Relation(term("multiply", a, b), ">=", ZERO)))
    return found
