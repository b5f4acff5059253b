"""Probabilities, densities and means, as what they ask and what they are given."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .terms import EVENTS, ONE, TWO, Key, Term, free_keys, letter, mapped, subterms, term, unread

DOTS = letter("...")
_PARAMETERS = frozenset("theta phi beta alpha lambda mu sigma Sigma eta pi tau w".split())  # noqa: SIM905
_SCALES = ("sigma", "tau", "s", "S")
_DENSITIES = ("p", "q", "f", "pi")


def is_chance(part: Term) -> bool:
    return part.op == "query" and part.label[0] == "P"


def is_density(part: Term) -> bool:
    """One that is known by its arguments, unlike f_X."""
    return part.op == "call" and part.args[0].label in map(Key, _DENSITIES)


def conjuncts(events: Sequence[Term]) -> list[Term]:
    return [part for event in events for part in (conjuncts(event.args) if event.op == "and" else [event])]


def asked(part: Term) -> list[Term]:
    if part.op == "query":
        return conjuncts(part.args[0].args)
    return list(part.args[1 : part.label + 1] if part.label else part.args[1:])


def given(part: Term) -> list[Term]:
    if part.op == "query":
        return conjuncts(part.args[1].args)
    return list(part.args[part.label + 1 :] if part.label else ())


def asking(part: Term, items: Sequence[Term], conditions: Sequence[Term]) -> Term:
    """One of the same kind, with other arguments."""
    if part.op == "call":
        return term("call", part.args[0], *items, *conditions, label=len(items) if conditions else 0)
    bodies = [term("and", *items)] if is_chance(part) and len(items) > 1 else items
    return part.with_args([term("list", *bodies), term("list", *conditions)])


def without_case(product: Term) -> Iterator[tuple[Term, Term]]:
    """For P(A | C) P(C), P(A, C) or E[X | C] P(C): the case C, and the total over all such cases."""
    parts = product.args if product.op == "multiply" else (product,)
    if len(parts) == 1 and (is_chance(product) or is_density(product)) and len(asked(product)) > 1:
        for case in asked(product):
            yield case, asking(product, [each for each in asked(product) if each != case], given(product))
    for weight, other in (parts, parts[::-1]) if len(parts) == 2 else ():
        is_linear = is_density(other) or (other.op == "query" and other.label[0] in ("P", "E"))
        if is_linear and (is_chance(weight) or is_density(weight)) and len(cases := asked(weight)) == 1:
            rest = [each for each in given(other) if each != cases[0]]
            if cases[0] in given(other) and all(map(is_parameter, {*rest} ^ {*given(weight)})):
                yield cases[0], asking(other, asked(other), rest)


def is_parameter(item: Term) -> bool:
    stems = {key.stem for key in free_keys(item)} - set("ijk")
    return item.op not in EVENTS and bool(stems) and stems <= _PARAMETERS


def members(items: Sequence[Term]) -> tuple[Term, Term] | None:
    """For x_1, ..., x_n: x_i and n."""
    first, last = items[0], items[-1]
    if DOTS in items and first.op == last.op == "name" and first.label == last.label and first.args == (ONE,):
        return first.with_args([letter("i")]), last.args[0]
    return None


def with_plain_conditions(terms: Sequence[Term]) -> list[Term]:
    """A mean is conditioned on variables. What is none, such as X_1, ..., X_k, is taken for a new one."""
    names = {part for each in terms for part in subterms(each) if part.op == "name"}

    def variable(item: Term) -> Term:
        base, exponent = item.args if item.op == "power" else (ONE, ONE)
        is_one_to_one = exponent == letter("n") or (
            exponent == TWO and base.op == "name" and base.label.stem in _SCALES
        )
        item = base if is_one_to_one else item
        kin = [name for name in names if item.op == "name" and name.label == item.label]
        is_plain = len(kin) == 1 or (kin and not any(free_keys(at) for name in kin for at in name.args))
        return item if item.op in EVENTS or is_plain else unread(item)

    def changed(part: Term) -> Term:
        if part.op != "query" or is_chance(part) or not (conditions := part.args[1]).args:
            return part
        found = [unread(conditions)] if DOTS in conditions.args else map(variable, conditions.args)
        return part.with_args([part.args[0], term("list", *found)])

    return [mapped(each, changed) if any(p.op == "query" for p in subterms(each)) else each for each in terms]
