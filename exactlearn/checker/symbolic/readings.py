"""The usual ways of reading brackets, primes and a raised T."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..formulas import Tree, lone_names, spelling
from ..formulas import tree as nodes
from ..formulas.notations import PRIME
from ..formulas.readings import may_be_binomial
from ..formulas.tree import Name, stem_of, walk
from .scripts import Choices
from .terms import Key
from .usage import Usage

_FUNCTION_LETTERS = frozenset("f g h F G H L J R ell phi varphi psi Phi Psi Gamma B I O o K".split())  # noqa: SIM905


def readings(trees: Sequence[Tree], usage: Usage) -> Iterator[Choices]:
    """Those of these sides, the likeliest first."""
    lone = frozenset().union(*map(lone_names, trees))
    parts = [part for tree in trees for part in walk(tree)]
    calls = [p for p in parts if isinstance(p, (nodes.Call, nodes.RaisedCall)) and len(p.arguments) == 1]
    applied = {spelling(call.name) for call in calls if isinstance(call.arguments[0], (Name, nodes.Numeral))}
    likely, doubtful = set(), set()
    for call in calls:
        name, stem, inside = spelling(call.name), call.name.stem, call.arguments[0]
        is_function = (
            usage.current("function", stem)
            or stem in _FUNCTION_LETTERS
            or (len(stem) > 2 and call.name.font == "upright")
        )
        is_array = usage.ever("array", Key(stem, call.name.accent, call.name.font)) and not usage.current(
            "function", stem
        )
        if isinstance(inside, (*nodes.EVENTS, nodes.Given)):
            continue
        is_function = is_function or (stem in ("p", "q") and (name not in lone or name in applied))
        if name in lone and not (name in applied and is_function):
            likely.add(name)
        elif name not in applied:
            likely |= {name} if is_array or not is_function else set()
            doubtful.add(name)
        if name in lone and is_function:
            doubtful.add(name)
    exponents = [p.exponent for p in parts if isinstance(p, (nodes.Power, nodes.RaisedCall))]
    raised = [each for each in "Tt" if Name(each) in exponents]
    is_number = {each: parts.count(Name(each)) > exponents.count(Name(each)) for each in raised}
    marks = tuple(
        each
        for each in raised
        if (usage.ever("array", Key("T")) and each == "T")
        or (not is_number[each] and (each == "T" or usage.ever("small t")))
    )
    primed = [p for p in parts if isinstance(p, nodes.Application) and p.notation is PRIME]
    is_marked = any(not _is_a_function(each) for each in primed)
    has_primes = bool(primed) or any(isinstance(p, Name) and p.primes == 1 for p in parts)
    has_transposes = "T" in map(stem_of, exponents) and not is_marked
    primes = has_primes and bool(is_marked or usage.ever("primes")) and not has_transposes
    tops = [p.rows[0][0] for p in parts if isinstance(p, nodes.MatrixOf) and may_be_binomial(p)]
    is_counted = any(stem_of(p) in ("n", "N", "m") for top in tops for p in (top, *nodes.children(top)[:1]))
    usual = Choices(
        {"column": 1} if is_counted else {}, frozenset(likely), primes, marks if raised else ("T",)
    )
    yield usual
    yield from [replace(usual, reading={})] if is_counted else ()
    yield from [replace(usual, factors=frozenset(likely ^ doubtful))] if doubtful else ()
    yield from [replace(usual, primes_transpose=not primes)] if has_primes else ()
    yield from [replace(usual, transposes=tuple(raised))] if len(marks) < len(raised) else ()


def _is_a_function(primed: Tree) -> bool:
    """Whether a bracket with a prime holds what is more often differentiated than transposed."""
    return any(
        (isinstance(part, nodes.Power) and part.base == Name("e"))
        or (isinstance(part, nodes.Application) and part.notation.name in ("exp", "log", "ln"))
        for part in walk(primed)
    )
