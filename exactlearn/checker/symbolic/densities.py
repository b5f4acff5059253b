"""What sums and integrals of densities mean: totals, marginals, means and distribution functions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from .conditionals import asked, asking, conjuncts, given, is_chance, is_density, members, without_case
from .terms import (
    EVERYWHERE,
    INFINITY,
    ONE,
    ZERO,
    Key,
    Meaning,
    Term,
    all_keys,
    factors,
    free_keys,
    fresh,
    has,
    letter,
    minus,
    query,
    substituted,
    subterms,
    term,
)
from .usage import Usage

DENSITY_OF_F = "f is the density of F"


def is_total(part: Term) -> bool:
    """Whether it is a sum or an integral over all the values of its variable."""
    is_linear = part.op == "integral" or (part.op == "over" and part.label == "sum")
    if is_linear and len(part.args) == 3:
        key = part.args[2].label
        return (
            isinstance(key, Key)
            and not key.tag
            and (
                key.font in ("script", "blackboard")
                or key.stem in ("Omega", "Theta", part.args[0].label.stem.upper())
            )
        )
    return is_linear and part.args[2:] in ((), EVERYWHERE)


def _owners(density: Term) -> dict[Term, Term]:
    """For a density or a mass, each point with the variable whose value it is."""
    if is_chance(density):
        parts = conjuncts(density.args[0].args)
        return (
            {part.args[1]: part.args[0] for part in parts} if all(part.label == "=" for part in parts) else {}
        )
    if (
        density.op != "call"
        or density.args[0].label.stem not in ("f", "p", "q")
        or density.args[0].label.accent
    ):
        return {}
    tag, points = (
        density.args[0].label.tag,
        density.args[1 : density.label + 1] if density.label else density.args[1:],
    )
    letters = tag.partition("|")[0].replace(",", "")
    if any(point.op != "name" for point in points):
        return {}
    if len(letters) == len(points) and letters.isupper():
        return dict(zip(points, map(letter, letters), strict=True))
    return {x: x._replace(label=x.label._replace(stem=x.label.stem.upper())) for x in points if not tag}


def is_first(stem: str, words: str) -> bool:
    """Whether a plain F, f or μ belongs to this variable: to X, if the text has one."""
    return stem.upper() == "X" or not re.search(r"(?<![A-Za-z\\])X(?![A-Za-z])", words)


def _as_means(whole: Term, means: Sequence[Term], words: str) -> Iterator[Term]:
    """∫ g(x) f_X(x) dx as E[g(X)]. A plain f or q is a density only if the step has such a mean."""
    bound, body = [], whole
    while is_total(body):
        bound.append(body.args[0])
        body = body.args[1]
    parts = body.args if body.op == "multiply" else (body,)
    averaged = frozenset().union(*map(free_keys, means))
    for place, density in enumerate(parts):
        owners, rest = _owners(density), term("multiply", *parts[:place], *parts[place + 1 :])
        if not owners or set(owners) != set(bound):
            continue
        head = None if is_chance(density) else density.args[0].label
        is_named = head is None or bool(head.tag)
        values = {x: owner if is_named or owner.label in averaged else x for x, owner in owners.items()}
        if head and head.stem == "f" and not (is_named or all(is_first(x.label.stem, words) for x in owners)):
            continue
        # A variable that no mean has may stand free on the other side.
        values = {
            x: fresh(x, whole, *means) if v is x and x.label not in averaged else v for x, v in values.items()
        }
        labels = [mean.label[1] for mean in means if head and head.stem in mean.label[1]]
        if head and not (
            is_named or head.stem == "p" or labels or all(v.label in averaged for v in values.values())
        ):
            continue
        if not rest.args:
            yield ONE
            return
        # E[Y | X = x] is the value of E[Y | X].
        rest = substituted(
            rest,
            {
                term("relation", owner, x, label="="): owner
                for x, owner in owners.items()
                if _conditions_on(rest, owner, x)
            },
        )
        if any(part.op == "query" and free_keys(part) & {x.label for x in bound} for part in subterms(rest)):
            continue
        conditions = density.args[1].args if head is None else _given(density) if density.label else ()
        yield term(
            "query",
            term("list", substituted(rest, values)),
            term("list", *conditions),
            label=("E", next(iter(labels), "")),
        )


def _conditions_on(whole: Term, owner: Term, point: Term) -> bool:
    """Whether `owner = point` stands in it only as a condition."""
    event = term("relation", owner, point, label="=")
    conditions = [item for part in subterms(whole) if part.op == "query" for item in part.args[1].args]
    return conditions.count(event) == list(subterms(whole)).count(event)


def _given(density: Term) -> Iterator[Term]:
    """The conditions of f_{Y|X}(y|x), or of p(y|x)."""
    owners, points = (
        density.args[0].label.tag.partition("|")[2].replace(",", ""),
        density.args[density.label + 1 :],
    )
    if len(owners) == len(points):
        return (
            term("relation", letter(owner), x, label="=") for owner, x in zip(owners, points, strict=True)
        )
    return iter(points)


def totals(left: Term, right: Term, words: str) -> Iterator[Term]:
    """Sums and integrals that are 1: those of the densities that stand in the step's own."""
    for whole in filter(is_total, (part for side in (left, right) for part in subterms(side))):
        variable, body, *ends = whole.args
        for factor in factors(body):
            if list(_owners(factor)) == [variable] and (
                is_chance(factor) or factor.args[0].label != Key("f") or "densit" in words
            ):
                yield whole.with_args([variable, factor, *ends])


def _marginals(whole: Term, others: Sequence[Term]) -> Iterator[Meaning]:
    """A density or a chance among the others, as the total of the joint one over this variable."""
    variable, body, *ends = whole.args
    inside = list(subterms(body))
    heads = {p.args[0] for p in inside if p.op == "call" and variable in p.args[1:] and len(p.args) > 2}
    events = [e for p in inside if is_chance(p) for e in conjuncts([*p.args[0].args, *p.args[1].args])]
    event = next((e for e in events if e.label == "=" and e.args[1] == variable and whole.op == "over"), None)
    for part in (part for part in others if variable.label not in all_keys(part)):
        if part.op == "call" and part.args[0] in heads and part.args[0].label.stem in ("p", "q", "f"):
            joint = term("call", part.args[0], variable, *part.args[1:], label=part.label and part.label + 1)
            yield part, whole.with_args([variable, joint, *ends]), "a marginal density"
        elif event and is_chance(part) and event.args[0].label not in free_keys(part):
            joint = part.with_args([term("list", term("and", event, *part.args[0].args)), part.args[1]])
            yield part, whole.with_args([variable, joint, *ends]), "the law of total probability"


def _over_all_cases(whole: Term) -> Iterator[Meaning]:
    """The sum of P(A | C_j) P(C_j) over a whole family."""
    is_whole = len(whole.args) == 2 or (whole.args[2] in (ZERO, ONE) and whole.args[-1].op == "name")
    for case, total in without_case(whole.args[1]) if whole.label == "sum" and is_whole else ():
        if whole.args[0].label in free_keys(case) - free_keys(total):
            yield whole, total, "the law of total probability"


def _of_declared_laws(parts: Sequence[Term], usage: Usage) -> Iterator[Meaning]:
    """p(y | θ) is the density of the law of y, if that law is in terms of what is given."""
    counts = [letter("N")] if letter("N") in parts and letter("n") not in parts else []
    for part in parts:
        if not (is_density(part) or is_chance(part)):
            continue
        items, conditions = asked(part), given(part)
        sample = members(items)
        item = sample[0] if sample else items[0]
        name, point = item.args if item.op == "relation" and item.label == "=" else (item, item)
        declared = (
            name.op == "name"
            and (sample or len(items) == 1)
            and usage.current("law", name.label.stem.lower())
        )
        if not declared or (is_chance(part) and name is point):
            continue
        subject, law = declared
        stems = {key.stem.lower() for key in free_keys(law)}
        if any(
            each.op == "relation"
            or not {key.stem.lower() for key in free_keys(each)} - {"i", "n", "..."} <= stems
            for each in conditions
        ):
            continue
        if subject.args and not name.args and name.label.stem.islower():  # the whole sample
            sample = (
                subject._replace(label=subject.label._replace(stem=name.label.stem)),
                (*counts, letter("n"))[0],
            )
            yield part, _density_of(law, sample[0], sample[1]), "the declared law"
            yield part, _density_of(law, point), "the declared law"
        elif len(subject.args) in (0, len(name.args)):
            law = substituted(law, dict(zip(subject.args, name.args, strict=False)))
            yield part, _density_of(law, point, sample and sample[1]), "the declared law"


def _density_of(law: Term, point: Term, count: Term | None = None) -> Term:
    density = term("call", law.args[0], point, *law.args[1:], label=0)
    return term("over", point.args[0], density, ONE, count, label="prod") if count else density


def _on_its_domain(whole: Term) -> Iterator[Meaning]:
    """An explicit integrand with no limits, as in a gamma or beta integral, is taken where it is real."""
    x, body = whole.args[:2]
    if whole.op != "integral" or whole.args[2:] or has(body, "call", "transpose") or x.label.font:
        return
    bases = [p.args[0] for p in subterms(body) if p.op == "power" and free_keys(p.args[1]) - {x.label}]
    is_positive = x in bases or x.label.stem in ("lambda", "tau", "sigma")
    ends = (ZERO, ONE) if minus(ONE, x) in bases else (ZERO, INFINITY) if is_positive else EVERYWHERE
    if ends[1] == ONE or any(part.label == "exp" for part in subterms(body)):
        yield whole, whole.with_args([x, body, *ends]), "an integral with no limits is over all values"


def _at_most(owner: Term, point: Term) -> Term:
    if point in EVERYWHERE:
        return ONE if point == INFINITY else ZERO
    return query("P", term("relation", owner, point, label="<="))


def _distribution_functions(parts: Sequence[Term], words: str) -> Iterator[Meaning]:
    """F, as a probability and as the integral of f."""
    chances = [part for part in parts if is_chance(part)]
    averaged = {key.stem for part in chances for key in free_keys(part) if key.stem.isupper()} - {"F", "G"}
    heads = {part.args[0] for part in parts if part.op == "call" and len(part.args) == 2}

    def owner(head: Term) -> Term | None:
        tag = head.label.tag
        stems = [tag.upper()] if len(tag) == 1 and tag.isalpha() else [] if tag else list(averaged)
        is_known = len(stems) == 1 and not head.label.accent and (tag or is_first(stems[0], words))
        return letter(stems[0]) if is_known else None

    for part in parts:
        if part.op == "call" and part.args[0] in heads and part.args[0].label.stem == "F":
            head, point = part.args[:2]
            density, u = head._replace(label=head.label._replace(stem="f")), fresh(letter("u"), point)
            if variable := owner(head):
                yield part, _at_most(variable, point), "the definition of F"
            if density in heads and "survival" not in words:
                area = term("integral", u, term("call", density, u, label=0), EVERYWHERE[0], point)
                yield part, area, DENSITY_OF_F
        elif part.op == "call" and part.args[0] in heads and part.args[0].label.stem in "fp":
            variable = owner(part.args[0]) if any(asked(each)[0].label == "=" for each in chances) else None
            if variable:
                yield (
                    part,
                    query("P", term("relation", variable, part.args[1], label="=")),
                    "the definition of a mass",
                )
        elif part.op == "integral" and len(part.args) == 4 and list(_owners(part.args[1])) == [part.args[0]]:
            variable = owner(part.args[1].args[0]) if chances and part.args[1].op == "call" else None
            if variable:
                low, high = (_at_most(variable, end) for end in part.args[2:])
                yield part, minus(high, low), "the definition of a density"
    for part in chances:
        first, *others = asked(part)
        if any(each.op == "relation" and each.label != "=" for each in given(part)):
            ratio = (asking(part, [*events, *given(part)], []) for events in (asked(part), []))
            yield part, term("divide", *ratio), "the definition of conditional probability"
        if [each.label for each in asked(part)] == ["<", "<="] and first.args[1] == others[0].args[0]:
            upper, lower = (
                term("relation", first.args[1], end, label="<=") for end in (others[0].args[1], first.args[0])
            )
            gap = minus(*(asking(part, [each], given(part)) for each in (upper, lower)))
            yield part, gap, "the ends of an interval are in order"


def meanings(sides: Sequence[Sequence[Term]], words: str, usage: Usage) -> Iterator[Meaning]:
    """From the parts of each side."""
    parts = list(dict.fromkeys([*sides[0], *sides[1]]))
    yield from _of_declared_laws(parts, usage)
    yield from _distribution_functions(parts, words)
    for own, others in (sides, sides[::-1]):
        for whole in (part for part in own if part.op == "over"):
            yield from _over_all_cases(whole)
        for whole in filter(is_total, own):
            for mean in _as_means(whole, [part for part in parts if part.op == "query"], words):
                yield whole, mean, "the definition of a mean"
            yield from _marginals(whole, others)
            yield from _on_its_domain(whole)
