"""Makes explicit what a derivative is taken in, and which names move with it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from ..formulas import Unreadable
from .terms import (
    BINDERS,
    HALF,
    MINUS_ONE,
    TWO,
    Key,
    Relation,
    Term,
    free_keys,
    fresh,
    has,
    is_letter,
    letter,
    mapped,
    minus,
    substituted,
    subterms,
    term,
)
from .writing import written


def _in_a_member(part: Term) -> Term:
    """The derivative in the vector μ_k, as one in a new name that moves just that member."""
    variable, body = part.args
    if variable.label.font != "bold" or len(variable.args) != 1 or variable.label not in free_keys(body):
        return part
    name = fresh(letter("·"), part)

    def moved(each: Term) -> Term:
        if each[:2] != variable[:2] or each == variable:
            return name if each == variable else each
        is_it = term("indicator", term("relation", *each.args, *variable.args, label="="))
        return term("add", each, term("multiply", is_it, minus(name, variable)))

    is_rebound = any(each.op in BINDERS and each.args[0] in variable.args for each in subterms(body))
    return part if is_rebound else term("at", name, part.with_args([name, mapped(body, moved)]), variable)


def _in_a_name(part: Term) -> Term:
    """∂/∂σ² becomes a derivative in a new name, taken at σ²."""
    if part.op != "derivative" or part.args[0].op == "name":
        return _in_a_member(part) if part.op == "derivative" else part
    variable, body = part.args
    if variable.op == "transpose":
        inner = _in_a_name(part.with_args([variable.args[0], body]))
        return inner if body.op == "derivative" else term("transpose", inner)
    if body.op == "transpose" and body.args[0].op == "derivative":
        body = body.args[0]
    name = fresh(letter("·"), part)
    values = {variable: name}
    if variable.op == "power" and variable.args[1] == TWO:
        values[variable.args[0]] = term("power", name, HALF)
    elif variable.op == "power" and variable.args[1] == MINUS_ONE:
        values[variable.args[0]] = term("power", name, MINUS_ONE)
    if variable.op != "call" and free_keys(variable) & free_keys(substituted(body, values)):
        raise Unreadable(f"the derivative in {written(variable)} is not read")
    return term("at", name, part.with_args([name, substituted(body, values)]), variable)


def with_dependence(terms: Sequence[Term]) -> list[Term]:
    """A formula that does not show the variable of its derivative depends on it through each of its names."""
    if not any(has(each, "derivative") for each in terms):
        return list(terms)
    terms = [mapped(each, _in_a_name) for each in terms]
    moving: dict[Key, list[Term]] = {}
    for variable, body in (part.args for each in terms for part in subterms(each) if part.op == "derivative"):
        if all(key.stem != variable.label.stem for key in free_keys(body)):
            parts = list(subterms(body))
            heads = [part.args[0].label for part in parts if part.op == "call"]
            indices = {
                key for part in parts if part.op == "name" for at in part.args for key in free_keys(at)
            }
            for key in heads or free_keys(body) - indices:
                moving[key] = list(dict.fromkeys([*moving.get(key, ()), variable]))

    return [_as_functions(each, moving) for each in terms]


def with_definitions(relations: Sequence[Relation], facts: Iterable[Relation]) -> list[Relation]:
    """A name that the facts give in terms of what the first relation varies is a function of that."""
    parts = [part for side in relations[0].sides for part in subterms(side)]
    varied = [([p.args[0]], p.args[1]) for p in parts if p.op in ("derivative", "over", "integral")]
    varied += [([Term("name", key) for key in _averaged(p)], p.args[0]) for p in parts if p.op == "query"]
    moving: dict[Key, list[Term]] = {}
    for name, value in {f.left: f.right for f in facts if f.sign == "=" and is_letter(f.left)}.items():
        for variables, body in varied:
            if name.label in free_keys(body) and variables != [name]:
                found = (x for x in variables if x != name and x.label in _outside_means(value))
                moving[name.label] = list(dict.fromkeys([*moving.get(name.label, ()), *found]))
    moving = {key: variables for key, variables in moving.items() if variables}
    return [Relation(_as_functions(a, moving), sign, _as_functions(b, moving)) for a, sign, b in relations]


def _averaged(query: Term) -> list[Key]:
    return sorted(key for key in free_keys(query.args[0]) if key.stem in "XYZ" and not key.tag)


def _outside_means(value: Term) -> frozenset[Key]:
    return free_keys(mapped(value, lambda part: TWO if part.op == "query" else part))


def _as_functions(whole: Term, moving: Mapping[Key, Sequence[Term]]) -> Term:
    def moved(part: Term) -> Term:
        if part.op == "name":
            return term("call", part, *moving[part.label], label=0) if part.label in moving else part
        if part.op == "call":
            return part.with_args(
                [part.args[0], *map(moved, part.args[1:]), *moving.get(part.args[0].label, ())]
            )
        if part.op in ("derivative", "over", "integral", "at"):
            return part.with_args([part.args[0], *map(moved, part.args[1:])])
        return part.with_args(map(moved, part.args))

    return moved(whole) if moving else whole
