"""What a document's words and notation have shown of its names, and so how likely each type is."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..formulas import Tree, lone_names, spelling
from ..formulas import tree as nodes
from ..formulas.notations import PRIME
from ..formulas.tree import Name, stem_of, walk
from ..items import Scope, reaches
from .lowering import Choices
from .shapes import LAYOUT, ROWS, Costs, Kind, Slot, data_matrices, named_parts, whole_of
from .terms import CONSTANTS, MINUS_ONE, Key, Term, factors, free_keys, has, is_letter, subterms

_FUNCTION_LETTERS = frozenset("f g h F G H L J R ell phi varphi psi Phi Psi Gamma B I O o K".split())  # noqa: SIM905
_SCALAR_LETTERS = frozenset(
    "n N m M k K i j l t c d p lambda sigma tau eta gamma alpha rho nu kappa delta ± ...".split()  # noqa: SIM905
)
_NOISE = frozenset(["epsilon", "xi", "zeta", *"XYZ"])
_MATRIX_FUNCTIONS = ("inner", "norm", "trace", "det", "rank", "diag", "entrywise product")
_SMALL_T = re.compile(r"([A-Za-z])\}?\^\{?t\}?\s*(?:\\\w+\{)?\1(?![A-Za-z_^])|(\([^()]{3,20}\))\s*\2\^t\b")
_ADJACENT_PRIME = re.compile(r"([A-Za-z])\}?'\s*(?:\\\w+\{)?\1(?![A-Za-z_'])|\)'|\)\^\{?\\prime")


@dataclass
class Usage:
    """Each note is on a name, under a heading such as "kind" or "random", and holds within a scope."""

    scope: Scope = ()
    notes: dict[tuple[str, Any], tuple[Any, Scope]] = field(default_factory=dict)

    def note(self, heading: str, name: Any, value: Any = True) -> None:
        self.notes[heading, name] = value, self.scope

    def current(self, heading: str, name: Any = None) -> Any:
        value, scope = self.notes.get((heading, name), (None, ()))
        return value if reaches(scope, self.scope) else None

    def ever(self, heading: str, name: Any = None) -> Any:
        return self.notes.get((heading, name), (None,))[0]

    # Notation.

    def observe_text(self, text: str) -> None:
        if _ADJACENT_PRIME.search(text) and not re.search(r"\^\s*\{?\s*(?:T|\\top)|[fgh]'\s*\(", text):
            self.note("primes", None)
        if _SMALL_T.search(text):
            self.note("small t", None)

    def observe(self, whole: Term) -> None:
        """Notes the names that are transposed, averaged or applied, and the range of each index."""
        for part in subterms(whole):
            if part.op == "transpose" or (part.op == "function" and part.label in _MATRIX_FUNCTIONS[:4]):
                for inner in part.args[: 2 if part.label == "inner" else 1]:
                    if inner.op in ("name", "call"):
                        self.note("array", _key(inner))
            elif part.op == "query":
                for key in sure_variables(part):
                    self.note("random", key)
            elif part.op == "call" and all(arg.op in ("name", "number") for arg in part.args):
                self.note("function", part.args[0].label.stem)
            elif part.op == "over" and len(part.args) == 4 and part.label in ("sum", "prod"):
                self.note("range", part.args[0], part.args[2:])

    def readings(self, trees: Sequence[Tree]) -> Iterator[Choices]:
        """The usual ways of reading brackets, primes and a raised T in these sides, the likeliest first."""
        lone = frozenset().union(*map(lone_names, trees))
        parts = [part for tree in trees for part in walk(tree)]
        calls = [p for p in parts if isinstance(p, (nodes.Call, nodes.RaisedCall)) and len(p.arguments) == 1]
        applied = {
            spelling(call.name) for call in calls if isinstance(call.arguments[0], (Name, nodes.Numeral))
        }
        likely, doubtful = set(), set()
        for call in calls:
            name, stem, inside = spelling(call.name), call.name.stem, call.arguments[0]
            is_function = (
                self.current("function", stem)
                or stem in _FUNCTION_LETTERS
                or (len(stem) > 2 and call.name.font == "upright")
            )
            is_array = self.ever("array", Key(stem, call.name.accent, call.name.font)) and not self.current(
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
            if (self.ever("array", Key("T")) and each == "T")
            or (not is_number[each] and (each == "T" or self.ever("small t")))
        )
        has_primes = any(isinstance(p, Name) and p.primes == 1 for p in parts)
        is_marked = any(isinstance(p, nodes.Application) and p.notation is PRIME for p in parts)
        primes = has_primes and bool(is_marked or self.ever("primes")) and "T" not in map(stem_of, exponents)
        usual = Choices({}, frozenset(likely), primes, marks if raised else ("T",))
        yield usual
        yield from [replace(usual, factors=frozenset(likely ^ doubtful))] if doubtful else ()
        yield from [replace(usual, primes_transpose=not primes)] if has_primes else ()
        yield from [replace(usual, transposes=tuple(raised))] if len(marks) < len(raised) else ()

    # Types.

    def costs(self, terms: Sequence[Term], slot: Callable[[Term], Slot]) -> dict[Slot, Costs]:
        """For each name that need not be a scalar."""
        parts = [part for each in terms for part in subterms(each)]
        slots = list(dict.fromkeys(slot(part) for each in terms for part in named_parts(each)))
        arrays = {slot(p) for part in parts for p in _array_operands(part) if p.op in ("name", "call")}
        scalars = {slot(p) for part in parts for p in _scalar_operands(part) if p.op in ("name", "call")}
        scalars |= {
            slot(p) for part in parts if part.op == "name" for at in part.args for p in named_parts(at)
        }
        for variable in (part.args[0] for part in parts if part.op == "derivative"):
            arrays.update(whole for whole in whole_of(variable.label) if whole in slots)
        is_known = any(
            each.key.font == "bold"
            or self.ever("array", each.key)
            or self.ever("kind", each.key) in ("column", "row", "matrix")
            for each in slots
            if each not in scalars
        )
        is_linear_algebra = bool(arrays) or any(
            p.op == "transpose" or (p.op == "function" and p.label in _MATRIX_FUNCTIONS) for p in parts
        )
        capitals = [each for each in slots if each.key.stem[0].isupper() and each not in scalars]
        summands = (
            f
            for part in parts
            if part.op == "add"
            for arg in part.args
            for f in factors(arg)
            if f.op == "name"
        )
        is_hinted = len(capitals) > 1 and any(_is_identity(slot(each)) for each in summands)
        is_hinted |= (
            bool(capitals)
            and bool(self.current("matrices"))
            and not has(Term("list", None, tuple(terms)), "query")
        )
        if not (is_linear_algebra or is_known or is_hinted):
            return {LAYOUT: {"column": 0}}
        found: dict[Slot, Costs] = (
            {LAYOUT: {"column": 0, "row": 0.01}}
            if any(p.op == "derivative" for p in parts)
            else {LAYOUT: {"column": 0}}
        )
        for each in slots:
            if each.key.stem not in (*CONSTANTS[2:], "0", "1") and (each not in scalars or each in arrays):
                found[each] = self._costs(each, each in arrays, is_linear_algebra or is_hinted)
        for entry in slots:
            for whole in (whole for whole in whole_of(entry.key) if whole in found and entry in found):
                kind: Kind = "matrix" if entry.key.tag == "#,#" else "column"
                if (
                    found[entry].get("scalar", 9) < 1.1
                    and kind in found[whole]
                    and (whole in arrays or whole.key.font)
                ):
                    found[whole] = {**found[whole], kind: min(found[whole].values()) - 0.5}
                    found[entry] = {**found[entry], "scalar": -0.5}
            if any(matrix in found for matrix in data_matrices(entry.key)):
                found[ROWS] = {"scalar": 0, "row": 0.01, "column": 0.02}
        return found

    def _costs(self, slot: Slot, is_array: bool, is_linear_algebra: bool) -> Costs:
        key = slot.key
        costs: dict[Kind, float]
        if _is_identity(slot):
            return {"identity": 0, "scalar": 3}
        if key.stem[0].isupper() and (len(key.stem) == 1 or key.stem[1:].islower()):
            costs = {"matrix": 0, "column": 0.9, "scalar": 1, "row": 2.5}
            costs["scalar"] -= 0.6 * bool(key.tag) + 2 * (key.tag == "#,#")
        else:
            costs = {"column": 0, "scalar": 0.3, "row": 1.5, "matrix": 2.5}
            costs["scalar"] -= 0.6 * (bool(key.tag) or (len(key.stem) > 1 and key.stem.isupper()))
        if key.font == "bold":
            costs["scalar"] += 3
        elif key.stem in _SCALAR_LETTERS or key.stem in CONSTANTS or slot.is_called or not is_linear_algebra:
            costs["scalar"] -= 2
        costs["scalar"] += (
            3 * bool(self.current("array", key)) + 1.5 * bool(self.ever("array", key)) + 6 * is_array
        )
        if kind := self.ever("kind", key):
            costs[kind] -= 4 if self.current("kind", key) else 1
        least = min(costs.values())
        return {kind: cost - least for kind, cost in costs.items()}

    # Randomness.

    def random_keys(self, terms: Sequence[Term], matrices: Collection[Key] = ()) -> set[Key]:
        """The names that E, Var and P average over: known to be random, or seen only inside them."""
        queries = [part for each in terms for part in subterms(each) if part.op == "query"]
        if not queries:
            return set()
        outside = {_key(part) for each in terms for part in _values(each, enters_queries=False)}
        found = {key for query in queries for key in sure_variables(query)}
        for query in queries:
            names = list(_values(query.args[0]))
            keys = [_key(part) for part in names]
            found |= {key for key in keys if self.current("random", key)}
            found |= {
                _key(part)
                for part in names
                if _key(part) not in outside
                and (part.op == "name" or part.args[0].label.accent)
                and not self.current("constant", _key(part))
                and _may_be_random(_key(part))
                and _key(part) not in matrices
            }
            if found.isdisjoint(keys):
                inside = [key for key in keys if key not in outside]
                likely = [key for key in inside if key.stem not in _SCALAR_LETTERS] or inside
                found |= set(likely or (key for key in keys if key.stem in _NOISE))
        return found & frozenset().union(*map(free_keys, terms))


def _may_be_random(key: Key) -> bool:
    return (
        key.stem in _NOISE
        or key.stem in "uvxyz"
        or bool(key.accent)
        or (key.stem in "DFGHLQRSTUVW" and len(key.stem) == 1)
    )


def _key(part: Term) -> Key:
    return part.args[0].label if part.op == "call" else part.label


def _is_identity(slot: Slot) -> bool:
    return (
        slot.key.stem in ("I", "Id")
        and not (slot.is_called or slot.key.accent)
        and len(slot.indices) < 2
        and (slot.key.tag in ("", "#") or slot.key.tag.islower())
    )


def _values(whole: Term, enters_queries: bool = True) -> Iterator[Term]:
    """The names and calls that are not bound, and are no indices or limits."""
    if whole.op == "call" or (whole.op == "name" and whole.label.stem not in (*CONSTANTS, "0", "1", "·")):
        yield whole
    if whole.op in ("over", "integral", "at"):
        yield from (part for part in _values(whole.args[1], enters_queries) if part != whole.args[0])
    elif whole.op != "name" and (enters_queries or whole.op != "query"):
        for arg in whole.args[whole.op == "call" : 1 if whole.op == "entry" else None]:
            yield from _values(arg, enters_queries)


def sure_variables(query: Term) -> Iterator[Key]:
    """What is averaged alone or conditioned on, and the left sides of events."""
    for item in (*query.args[0].args, *query.args[1].args):
        pending = [item]
        while pending:
            part = pending.pop()
            if part.op in ("and", "or", "not", "transpose", "negative"):
                pending += part.args
            elif part.op == "power":
                pending.append(part.args[0])
            elif part.op == "relation":
                capitals = [side for side in part.args if side.op == "name" and side.label.stem[0].isupper()]
                pending += capitals[:1] or part.args[: part.label == "="]
            elif part.op == "name" and (
                part.label.stem[0].isupper()
                or part.label.accent
                or part.label.stem in ("epsilon", *"uvwxyz")
                or item in query.args[1].args
            ):
                yield part.label


def _array_operands(part: Term) -> Sequence[Term]:
    if part.op == "transpose" or (part.op == "function" and part.label in ("trace", "det", "rank", "norm")):
        return part.args[:1]
    if part.op == "entry" or (part.op == "derivative" and part.label and is_letter(part.args[0])):
        return part.args[:1]
    if part.op == "call" and part.args[0].label.stem == "N" and len(part.args) == 4:
        return [
            p
            for p in subterms(part.args[3])
            if p.op == "name" and p.label.stem in ("Sigma", "Lambda", "I", "V", "P", "C")
        ]
    if part.op == "power" and part.args[1] == MINUS_ONE and part.args[0].op == "name":
        return part.args[:1] if part.args[0].label.stem[0].isupper() else ()
    return part.args if part.op == "function" and part.label == "inner" else ()


def _scalar_operands(part: Term) -> Iterator[Term]:
    if part.op in ("divide", "power") or (part.op == "over" and len(part.args) == 4):
        for operand in part.args[1:] if part.op != "over" else (part.args[0], *part.args[2:]):
            for each in operand.args if operand.op == "add" else [operand]:
                found = [f.args[0] if f.op == "power" else f for f in factors(each)]
                yield from (
                    found
                    if all(
                        f.op in ("name", "number") and not (f.op == "name" and f.label.primes) for f in found
                    )
                    else ()
                )
