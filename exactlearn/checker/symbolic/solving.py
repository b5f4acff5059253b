"""Steps from one equation to the next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice

from ..findings import Finding
from ..items import Chain
from . import cues
from .derivatives import with_definitions
from .edits import edits
from .facts import Fact, Rule
from .forms import Background
from .rewriting import Form
from .scripts import INDEX_LETTERS
from .steps import Verdict, ok
from .terms import (
    HALF,
    IDENTITY,
    MINUS_ONE,
    ONE,
    TWO,
    ZERO,
    Relation,
    free_keys,
    function,
    has,
    has_decimals,
    minus,
    subterms,
    term,
)

_MOST_EDITS = 60


def _solution(claim: Relation, earlier: Fact) -> Relation | None:
    """The earlier equation with the claim's value put in. An estimate may be marked, as in λ̂."""
    for name, value in (claim.sides, claim[::-2]):
        base = name.args[0] if name.op == "power" and name.args[1] == TWO else name
        if (
            base.op != "name"
            or base.label in free_keys(value)
            or claim.sign != "="
            or earlier.relation.sign != "="
        ):
            continue
        names = [
            p
            for side in earlier.relation.sides
            for p in subterms(side)
            if p.op == "name" and p.label in earlier.keys
        ]
        kin = (
            p
            for p in names
            if p.label.stem == base.label.stem and p.label not in free_keys(value) and p.args == base.args
        )
        if unknown := (base if base in names else next(kin, None)):
            rule = Rule(unknown, value if base is name else term("power", value, HALF), frozenset(), earlier)
            return Form(earlier.relation).then(rule).claim
    return None


def _on_both_sides(claim: Relation, earlier: Relation) -> Iterator[Relation]:
    """That the claim's gap is the one between a function's values at the earlier sides."""
    changes = [
        lambda x: function("log", x),
        lambda x: function("exp", x),
        lambda x: term("power", x, TWO),
        lambda x: term("power", x, HALF),
        lambda x: term("divide", ONE, x),
    ]
    for change in changes if claim.sign == earlier.sign == "=" else ():
        if all(side.op != "number" or side.label for side in earlier.sides):
            for left, right in (claim.sides, claim[::-2]):
                yield Relation(minus(left, right), "=", minus(change(earlier.left), change(earlier.right)))


def _is_only_solution(claim: Relation, earlier: Relation) -> bool:
    """Unlike x = 2 for x² = 4. A Greek letter or an s under a square is a scale, and so positive."""
    name, value = claim.sides if claim.left.op in ("name", "power") else claim[::-2]
    stems = {key.stem for key in free_keys(name)} - set(INDEX_LETTERS)
    holders = [
        part
        for side in earlier.sides
        for part in subterms(side)
        if not stems.isdisjoint(key.stem for key in free_keys(part))
    ]
    is_one_to_one = not any(
        part.op == "call" or (part.op == "function" and part.label not in ("log", "exp")) for part in holders
    )
    is_signed = stems <= set("xyztuvw") and term("power", name, TWO) in holders
    is_trivial = value == ZERO or value.op == "name"
    if any(has(part, "transpose") for part in holders):
        is_one_to_one &= has(value, "divide") or MINUS_ONE in subterms(value)
    return (
        is_one_to_one
        and not (is_signed or is_trivial)
        and free_keys(value) <= {*earlier.keys, IDENTITY.label}
    )


def follows(claim: Relation, earlier: Sequence[Fact], background: Background, chain: Chain) -> Verdict | None:
    keys = claim.keys
    is_joined = chain.link or chain.is_displayed or cues.is_solved(chain) or cues.is_concluded(chain)
    for fact in earlier if is_joined else ():
        if with_definitions([claim], [fact.relation]) != [claim]:
            continue
        if not keys & fact.keys or len(keys - fact.keys) > 1:
            continue
        if keys <= fact.keys and background.question(claim, [fact.relation]).is_proved(
            is_quick=claim.sign == "="
        ):
            return ok([fact])
        if (
            (solved := _solution(claim, fact))
            and solved != fact.relation
            and _is_only_solution(claim, fact.relation)
            and background.question(solved).is_proved()
        ):
            return ok([fact])
        if (
            keys <= fact.keys
            and (chain.link or cues.is_solved(chain))
            and any(background.question(each).is_proved() for each in _on_both_sides(claim, fact.relation))
        ):
            return ok([fact])
    return None


def solution_slip(
    claim: Relation, earlier: Sequence[Fact], background: Background, chain: Chain
) -> Verdict | None:
    """A value that is said to solve the equation before it, and that does so only after a small edit."""
    if not earlier or not cues.is_only_solved(chain):
        return None
    fact = earlier[0]
    is_rounded = any(map(has_decimals, (*claim.sides, *fact.relation.sides)))
    if (
        is_rounded
        or not free_keys(claim.right) <= fact.keys
        or (solved := _solution(claim, fact)) is None
        or claim.left.op not in ("name", "power")
    ):
        return None
    problem = background.question(solved).problem
    if solved.has("call", "query", "derivative") or not (problem and problem.is_refuted):
        return None
    for edit in islice(edits(claim.right, fact.relation.left), _MOST_EDITS):
        mended = _solution(Relation(claim.left, "=", edit.applied(claim.right)), fact)
        # A matrix is often symmetric without a word of it.
        if mended and edit.kind != "transpose" and background.question(mended).is_proved():
            return Verdict(
                Finding("wrong", "it does not solve the equation before it", edit.words(claim.right)), (fact,)
            )
    return None
