"""How unlikely each type is for each name of a step, by its notation and by what the text has said."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from .shapes import LAYOUT, ROWS, Costs, Kind, Slot, data_matrices, named_parts, whole_of
from .terms import CONSTANTS, IDENTITY, MINUS_ONE, Term, factors, has, is_letter, letter, subterms
from .usage import MATRIX_FUNCTIONS, SCALAR_LETTERS, Usage


def costs_of(terms: Sequence[Term], slot: Callable[[Term], Slot], usage: Usage) -> dict[Slot, Costs]:
    """For each name that need not be a scalar."""
    parts = [part for each in terms for part in subterms(each)]
    slots = list(dict.fromkeys(slot(part) for each in terms for part in named_parts(each)))
    arrays = {slot(p) for part in parts for p in _array_operands(part) if p.op in ("name", "call")}
    scalars = {slot(p) for part in parts for p in _scalar_operands(part) if p.op in ("name", "call")}
    scalars |= {slot(p) for part in parts if part.op == "name" for at in part.args for p in named_parts(at)}
    for variable in (part.args[0] for part in parts if part.op == "derivative"):
        arrays.update(whole for whole in whole_of(variable.label) if whole in slots)
    is_known = any(
        each.key.font == "bold"
        or usage.ever("array", each.key)
        or usage.ever("kind", each.key) in ("column", "row", "matrix")
        for each in slots
        if each not in scalars
    )
    is_linear_algebra = bool(arrays) or any(
        p.op == "transpose" or (p.op == "function" and p.label in MATRIX_FUNCTIONS) for p in parts
    )
    capitals = [each for each in slots if each.key.stem[0].isupper() and each not in scalars]
    summands = (
        f for part in parts if part.op == "add" for arg in part.args for f in factors(arg) if f.op == "name"
    )
    is_hinted = len(capitals) > 1 and any(_is_identity(slot(each)) for each in summands)
    capitals += [each for each in slots if each.key.stem in "ABCD" and usage.current("matrices")]
    is_hinted |= (
        bool(capitals)
        and bool(usage.current("matrices"))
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
            found[each] = _costs(each, usage, each in arrays, is_linear_algebra or is_hinted)
    for entry in slots:
        for whole in (whole for whole in whole_of(entry.key) if whole in found and entry in found):
            kind: Kind = "matrix" if entry.key.tag == "#,#" else "column"
            if (
                found[entry].get("scalar", 9) < 1.1
                and kind in found[whole]
                and (whole in arrays or whole.key.font or (kind == "matrix" and is_linear_algebra))
            ):
                found[whole] = {**found[whole], kind: min(found[whole].values()) - 0.5}
                found[entry] = {**found[entry], "scalar": -0.5}
        if any(matrix in found for matrix in data_matrices(entry.key)):
            found[ROWS] = {"scalar": 0, "row": 0.01, "column": 0.02}
    return found


def _costs(slot: Slot, usage: Usage, is_array: bool, is_linear_algebra: bool) -> Costs:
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
    elif key.stem in SCALAR_LETTERS or key.stem in CONSTANTS or slot.is_called or not is_linear_algebra:
        costs["scalar"] -= 2
    costs["scalar"] += (
        3 * bool(usage.current("array", key)) + 1.5 * bool(usage.ever("array", key)) + 6 * is_array
    )
    if kind := usage.ever("kind", key):
        costs[kind] -= 4 if usage.current("kind", key) else 1
    least = min(costs.values())
    return {kind: cost - least for kind, cost in costs.items()}


def _is_identity(slot: Slot) -> bool:
    return (
        slot.key.stem in ("I", "Id")
        and not (slot.is_called or slot.key.accent)
        and len(slot.indices) < 2
        and (slot.key.tag in ("", "#") or slot.key.tag.islower())
    )


def _array_operands(part: Term) -> Sequence[Term]:
    if part.op == "transpose" or (part.op == "function" and part.label in ("trace", "det", "rank", "norm")):
        return part.args[:1]
    if part.op == "entry" and part.args[0].op in ("power", "multiply"):
        return [each for each in part.args[0].args if each.op == "name" and each.label.stem[0].isupper()]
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
    if part.op == "add" and IDENTITY in (factor for arg in part.args for factor in factors(arg)):
        return [arg for arg in part.args if arg == letter("K")]  # a kernel matrix, and no count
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
